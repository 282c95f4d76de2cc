//! The rows of a run: as a table and as JSON.

use std::{fs, thread};

use serde::{Deserialize, Serialize};

use crate::{error::Result, flags::Flags, groups::GROUPS, row::Row};

const HEADINGS: [&str; 7] = ["what", "spritecast", "against", "ratio", "target", "", "note"];
/// The last column, which is not padded.
const NOTE: usize = 6;

#[derive(Serialize, Deserialize)]
pub struct Report {
    pub conditions: String,
    pub sections: Vec<Section>,
}

/// What one group measured.
#[derive(Serialize, Deserialize)]
pub struct Section {
    pub name: String,
    pub title: String,
    pub rows: Vec<Row>,
    pub failure: Option<String>,
}

/// The machine, and the flags that change the figures.
pub fn conditions(flags: &Flags) -> String {
    let info = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = info.lines().find_map(|line| Some(line.strip_prefix("model name")?.split_once(':')?.1.trim()));
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let mut parts = vec![format!("{cores} cores of {}", model.unwrap_or(std::env::consts::ARCH))];
    parts.push(format!("seed {}", flags.seed));
    parts.extend(flags.size.iter().map(|size| {
        format!("{} as {}×{} with {} of {} px", size.name, size.width, size.height, size.objects, size.sprite_size)
    }));
    parts.extend(flags.art.as_ref().map(|_| "other art".into()));
    parts.extend(flags.quick.then(|| "a quick run".into()));
    parts.join(", ")
}

impl Report {
    /// This report, with the sections of `older` that did not run again.
    pub fn merged_with(mut self, older: Option<Self>) -> Self {
        self.sections.extend(older.into_iter().flat_map(|older| older.sections));
        let mut newest = |name| Some(self.sections.remove(self.sections.iter().position(|part| part.name == name)?));
        Self { sections: GROUPS.iter().filter_map(|group| newest(group.name)).collect(), ..self }
    }

    pub fn json(&self) -> Result<String> {
        Ok(serde_json::to_string_pretty(self)? + "\n")
    }

    fn rows(&self) -> impl Iterator<Item = &Row> {
        self.sections.iter().flat_map(|section| &section.rows)
    }

    /// A heading and a table for each group, in Markdown.
    pub fn markdown(&self) -> String {
        let count = |met| self.rows().filter(|row| row.met() == Some(met)).count();
        let summary = format!("{} targets met, {} missed. Measured on {}.", count(true), count(false), self.conditions);
        self.sections.iter().fold(summary, |text, section| format!("{text}\n\n{}", section.markdown()))
    }
}

impl Section {
    /// The table has only the columns that it uses, and is padded so that it also reads well in a terminal.
    fn markdown(&self) -> String {
        let rows: Vec<_> = self.rows.iter().map(Row::cells).collect();
        let width =
            |column: usize| rows.iter().map(|cells| cells[column].chars().count()).max().filter(|&most| most > 0);
        let padded = |column: usize| {
            Some((
                column,
                if column == NOTE { width(column)?.min(1) } else { width(column)? }.max(HEADINGS[column].len()),
            ))
        };
        let columns: Vec<_> = (0..HEADINGS.len()).filter_map(padded).collect();
        let line = |cell: &dyn Fn(usize, usize) -> String| {
            columns.iter().map(|&(column, width)| format!("| {:width$} ", cell(column, width))).collect::<String>()
                + "|"
        };
        let mut lines = vec![format!("### {} (`{}`)\n", self.title, self.name)];
        if !rows.is_empty() {
            lines.extend([line(&|column, _| HEADINGS[column].into()), line(&|_, width| "-".repeat(width))]);
            lines.extend(rows.iter().map(|cells| line(&|column, _| cells[column].clone())));
        }
        lines.extend(self.failure.as_ref().map(|_| "\nThis group **failed** before its end.".into()));
        lines.join("\n")
    }
}
