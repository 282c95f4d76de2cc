//! The ratios to the peers, as bars on a logarithmic axis.

use crate::{
    report::Section,
    row::{Row, Target, format_number},
};

const WIDTH: f64 = 860.0;
const LINE: f64 = 22.0;
/// Where the axis starts and ends.
const AXIS: [f64; 2] = [250.0, 590.0];
const TOP: f64 = 62.0;
const MET: &str = "#2a7fb8";
const MISSED: &str = "#d9730d";

struct Bar<'a> {
    row: &'a Row,
    peer: &'a str,
    times: f64,
    target: f64,
}

fn bar(row: &Row) -> Option<Bar<'_>> {
    let (baseline, Target::TimesLess(target)) = (row.against.as_ref().filter(|baseline| baseline.peer)?, row.target)
    else {
        return None;
    };
    Some(Bar { row, peer: baseline.name.split(',').next()?, times: baseline.value / row.value, target })
}

fn text(x: f64, y: f64, style: &str, words: &str) -> String {
    let words = words.replace('&', "&amp;").replace('<', "&lt;").replace('`', "");
    format!("<text x=\"{x:.1}\" y=\"{y:.1}\" {style}>{words}</text>\n")
}

fn rect(x: f64, y: f64, width: f64, height: f64, fill: &str) -> String {
    format!("<rect x=\"{x:.1}\" y=\"{y:.1}\" width=\"{width:.1}\" height=\"{height:.1}\" fill=\"{fill}\"/>\n")
}

pub fn svg(sections: &[Section]) -> String {
    let parts = sections.iter().map(|section| (section, section.rows.iter().filter_map(bar).collect::<Vec<_>>()));
    let parts: Vec<_> = parts.filter(|(_, bars)| !bars.is_empty()).collect();
    let ratios = parts.iter().flat_map(|(_, bars)| bars).flat_map(|bar| [bar.times, bar.target]);
    let (low, high) = ratios.fold((1.0f64, 10.0f64), |(low, high), ratio| (low.min(ratio), high.max(ratio)));
    let x_of = |ratio: f64| AXIS[0] + (AXIS[1] - AXIS[0]) * (ratio / low).ln() / (high / low).ln();

    let (mut body, mut y) = (String::new(), TOP);
    for (section, bars) in &parts {
        body += &text(16.0, y + 18.0, "font-weight=\"bold\"", &section.title);
        y += LINE + 4.0;
        for Bar { row, peer, times, target } in bars {
            let (color, [from, to]) = (if row.met() == Some(true) { MET } else { MISSED }, [1.0, *times].map(x_of));
            body += &text(AXIS[0] - 10.0, y + 14.0, "text-anchor=\"end\"", &row.what);
            body += &rect(from.min(to), y + 3.0, (to - from).abs(), LINE - 8.0, color);
            body += &rect(x_of(*target) - 1.0, y, 2.0, LINE - 2.0, "#111");
            let words = format!("{}×, against {peer}", format_number(*times));
            body += &text(to.max(x_of(*target)) + 8.0, y + 14.0, "", &words);
            y += LINE;
        }
    }
    let mut grid = String::new();
    for ratio in [0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0] {
        if (low..=high).contains(&ratio) {
            grid += &rect(x_of(ratio) - 0.5, TOP + LINE, 1.0, y - TOP - LINE + 4.0, "#ddd");
            grid += &text(x_of(ratio), y + 20.0, "text-anchor=\"middle\" fill=\"#555\"", &format!("{ratio}×"));
        }
    }
    let height = y + 32.0;
    let title = "How many times less spritecast takes than the best peer";
    let legend = "A black mark is the target. Blue bars meet it, and orange bars miss it. The axis is logarithmic.";
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{height}\" viewBox=\"0 0 {WIDTH} {height}\" \
         font-family=\"sans-serif\" font-size=\"13\" fill=\"#111\">\n{}{}{}{grid}{body}</svg>\n",
        rect(0.0, 0.0, WIDTH, height, "#fff"),
        text(16.0, 28.0, "font-size=\"17\" font-weight=\"bold\"", title),
        text(16.0, 48.0, "fill=\"#555\"", legend),
    )
}
