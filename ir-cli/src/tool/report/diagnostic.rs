//! The libraries' diagnostics as messages about an input.

use std::ops::Range;

use ir_core::{Diagnostic, Place, Severity};

use super::{Level, Report};
use crate::ir_text;
use crate::tool::{Exit, Input, Outcome};

/// More errors than this are counted, not shown.
const MOST_SHOWN_ERRORS: usize = 20;

impl Input {
    /// Prints diagnostics about this input. Any error makes it invalid; failing that, it may be unsupported.
    pub fn report(&self, diagnostics: &[Diagnostic]) -> Outcome {
        let mut errors: usize = 0;
        for diagnostic in diagnostics {
            errors += usize::from(diagnostic.severity != Severity::Warning);
            if errors <= MOST_SHOWN_ERRORS {
                Report::from_diagnostic(diagnostic, self).emit();
            }
        }
        if errors > MOST_SHOWN_ERRORS {
            Report::error(format!("{} more errors are not shown", errors - MOST_SHOWN_ERRORS)).in_file(self).emit();
        }
        match errors {
            0 => Ok(()),
            _ if diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error) => Err(Exit::Invalid),
            _ => Err(Exit::Unsupported),
        }
    }

    /// Prints the diagnostics of a step that has failed, and gives the exit code: `.map_err(|found|
    /// input.fail(&found))`.
    pub fn fail(&self, diagnostics: &[Diagnostic]) -> Exit {
        self.report(diagnostics).err().unwrap_or(Exit::Invalid)
    }

    /// The token of IR that begins at `offset`.
    pub fn token_at(&self, offset: u32) -> Range<usize> {
        let start: usize = self.bytes().len().min(offset as usize);
        start..start + ir_text::token_length(&self.bytes()[start..])
    }
}

impl<'a> Report<'a> {
    /// The message for a diagnostic whose offsets point into `input`.
    pub fn from_diagnostic(diagnostic: &Diagnostic, input: &'a Input) -> Report<'a> {
        let level: Level = if diagnostic.severity == Severity::Warning { Level::Warning } else { Level::Error };
        let mut report = Report::new(level, &diagnostic.message).in_file(input);
        report.notes.clone_from(&diagnostic.notes);
        let Some(offset) = diagnostic.offset else {
            report.message.extend(diagnostic.place.as_deref().map(describe));
            return report;
        };
        let token: Range<usize> = input.token_at(offset);
        let end: usize = diagnostic.length.map_or(token.end, |length| token.start + length as usize);
        let within = diagnostic.place.as_deref().and_then(|place| Some((&place.function, place.block.as_ref()?)));
        let within: String =
            within.map(|(function, block)| format!("in {function}, block {block}")).unwrap_or_default();
        report = report.label(input, token.start..end, &within);
        diagnostic
            .labels
            .iter()
            .fold(report, |report, label| report.label(input, input.token_at(label.offset), &label.message))
    }
}

fn describe(place: &Place) -> String {
    let block: String = place.block.iter().map(|block| format!(", block {block}")).collect();
    let instruction: String = place.instruction.iter().map(|text| format!(", at `{}`", text.trim())).collect();
    format!(" (in {}{block}{instruction})", place.function)
}
