//! Writes the table and the plot into the docs, and keeps their rows in `published.json`.

use std::fs;

use crate::{error::Result, paths::checkout_path, plot, report::Report};

const PAGE: &str = "docs/performance.md";
const PLOT: &str = "docs/images/performance.svg";
const ROWS: &str = "tests/bench/published.json";
/// The table replaces what stands between these marks in the page.
const MARKS: [&str; 2] = ["<!-- table -->", "<!-- end of table -->"];

/// The report that the docs show.
pub fn read() -> Result<Option<Report>> {
    let unreadable = |error| format!("{ROWS} does not parse ({error}); delete it, and run all groups");
    Ok(fs::read(checkout_path(ROWS)).ok().map(|json| serde_json::from_slice(&json)).transpose().map_err(unreadable)?)
}

pub fn write(report: &Report) -> Result<()> {
    let (page, [start, end]) = (fs::read_to_string(checkout_path(PAGE))?, MARKS);
    let around = page.split_once(start).and_then(|(before, rest)| Some((before, rest.split_once(end)?.1)));
    let (before, after) = around.ok_or_else(|| format!("{PAGE} lacks {start} and {end}; put them back"))?;
    fs::write(checkout_path(PAGE), format!("{before}{start}\n\n{}\n\n{end}{after}", report.markdown()))?;
    fs::write(checkout_path(PLOT), plot::svg(&report.sections))?;
    Ok(fs::write(checkout_path(ROWS), report.json()?)?)
}
