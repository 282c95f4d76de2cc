//! The rows of a run: as a table and as JSON.

use std::{fs, thread};

use serde::{Deserialize, Serialize};

use crate::{error::Result, flags::Flags, groups::GROUPS, row::Row};

const HEADINGS: [&str; 7] = ["what", "spritecast", "against", "ratio", "target", "", "note"];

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

    /// The table in Markdown, padded so that it also reads well in a terminal.
    pub fn markdown(&self) -> String {
        let mut lines = vec![HEADINGS.map(String::from)];
        let heading =
            |text: String| std::array::from_fn(|column| if column == 0 { text.clone() } else { String::new() });
        for section in &self.sections {
            lines.push(heading(format!("**{}** (`{}`)", section.title, section.name)));
            lines.extend(section.rows.iter().map(Row::cells));
            lines.extend(section.failure.as_ref().map(|_| heading("**failed** before its end".into())));
        }
        let mut widths: [usize; 7] = std::array::from_fn(|column| {
            lines.iter().map(|cells| cells[column].chars().count()).max().unwrap_or_default().max(3)
        });
        widths[6] = HEADINGS[6].len();
        lines.insert(1, widths.map(|width| "-".repeat(width)));
        let line = |cells: &[String; 7]| {
            cells.iter().zip(widths).map(|(cell, width)| format!("| {cell:width$} ")).collect::<String>() + "|\n"
        };
        let count = |met| self.rows().filter(|row| row.met() == Some(met)).count();
        let table: String = lines.iter().map(line).collect();
        format!("{table}\n{} targets met, {} missed. Measured on {}.", count(true), count(false), self.conditions)
    }
}
