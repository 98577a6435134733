//! The three forms of the report: a unified diff, a table of instruction counts, and JSON.

use std::fmt::Write;

use serde::Serialize;

use super::changes::{Change, Counts, Hunk, Status};
use super::listing::Kind;
use crate::tool::output::Color;

/// A name longer than this does not widen the table's first column.
const MOST_NAME_WIDTH: usize = 60;

/// All that there is to say about two modules.
#[derive(Serialize)]
pub struct Summary<'a> {
    pub old: &'a str,
    pub new: &'a str,
    pub identical: bool,
    /// In all the functions that were compared.
    pub instructions: Counts,
    pub changes: Vec<Change<'a>>,
}

impl Summary<'_> {
    /// The unified diff, which is empty if there is no difference.
    pub fn unified(&self, has_color: bool) -> String {
        if self.identical {
            return String::new();
        }
        let mut text: String = format!("--- {}\n+++ {}\n", self.old, self.new);
        for (change, hunk) in self.changes.iter().flat_map(|change| change.hunks.iter().map(move |hunk| (change, hunk)))
        {
            writeln!(text, "{}", Color::Cyan.paint_if(has_color, &header(change, hunk))).ok();
            for row in &hunk.lines {
                text += &match row.status {
                    Status::Removed => Color::Red.paint_if(has_color, &format!("-{}", row.text)),
                    Status::Added => Color::Green.paint_if(has_color, &format!("+{}", row.text)),
                    Status::Same | Status::Changed => format!(" {}", row.text),
                };
                text.push('\n');
            }
        }
        text
    }

    /// The instruction counts of the functions that differ, and of all together.
    pub fn table(&self) -> String {
        let mut rows: Vec<(&str, Counts)> =
            self.changes.iter().filter_map(|change| Some((change.name.as_str(), change.instructions?))).collect();
        let others: usize = self.changes.len() - rows.len();
        rows.push(("total", self.instructions));
        let width: usize =
            rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0).clamp("function".len(), MOST_NAME_WIDTH);
        let mut text: String = format!("{:width$} {:>8} {:>8} {:>8}\n", "function", "before", "after", "change");
        for (name, Counts { before, after }) in rows {
            writeln!(text, "{name:width$} {before:8} {after:8} {:+8}", after as isize - before as isize).ok();
        }
        if others > 0 {
            writeln!(text, "other items that differ: {others}").ok();
        }
        text
    }

    /// One object, on one line.
    pub fn json(&self) -> String {
        serde_json::to_string(self).expect("strings and numbers are valid JSON") + "\n"
    }
}

fn header(change: &Change, hunk: &Hunk) -> String {
    let count = |absent: Status| hunk.lines.iter().filter(|row| row.status != absent).count();
    let (old_count, new_count): (usize, usize) = (count(Status::Added), count(Status::Removed));
    let kind: &str = match change.kind {
        Kind::Type => "type ",
        Kind::Attributes => "attributes ",
        Kind::Metadata => "metadata ",
        Kind::Module | Kind::Comdat | Kind::Global | Kind::Function => "",
    };
    let mut text: String =
        format!("@@ -{},{old_count} +{},{new_count} @@ {kind}{}", hunk.old_line, hunk.new_line, change.name);
    text.extend(hunk.block.map(|block| format!(", block %{block}")));
    text.extend(change.used_by.map(|user| format!(", used by {user}")));
    text
}
