//! What passes tell the user: statistics, remarks and printed analyses.

use std::collections::BTreeMap;

use ir_core::{Global, Md, Notes, Offset};
use regex::Regex;

/// Whether a remark tells of a transformation or of a reason against one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RemarkKind {
    Passed,
    Missed,
}

/// A decision that a pass explains.
#[derive(Clone, Debug)]
pub struct Remark {
    pub kind: RemarkKind,
    pub pass: &'static str,
    /// One word for the sort of decision, for scripts.
    pub name: &'static str,
    pub function: Global,
    pub message: String,
    /// The instruction's debug location, or [`Md::NULL`].
    pub location: Md,
    /// Where the instruction is in the source text.
    pub offset: Offset,
}

/// Collects what passes report. It keeps only what the user asked for, so reporting costs nothing otherwise.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The pass that is running.
    pub(crate) pass: &'static str,
    /// By pass and description. `None` unless statistics are wanted.
    pub(crate) statistics: Option<BTreeMap<(&'static str, &'static str), u64>>,
    /// For each [`RemarkKind`], the passes whose remarks are wanted.
    pub(crate) remark_filters: [Option<Regex>; 2],
    pub(crate) remarks: Vec<Remark>,
    /// What `print<...>` passes write.
    pub text: Vec<u8>,
}

impl Report {
    /// Adds to the statistic that `description` names, as in `count("instructions removed", 3)`.
    #[inline]
    pub fn count(&mut self, description: &'static str, amount: usize) {
        if let Some(statistics) = self.statistics.as_mut().filter(|_| amount > 0) {
            *statistics.entry((self.pass, description)).or_default() += amount as u64;
        }
    }

    /// Explains a decision about the instruction of `function` that has these notes.
    #[inline]
    pub fn remark(
        &mut self,
        kind: RemarkKind,
        name: &'static str,
        function: Global,
        notes: &Notes,
        message: impl FnOnce() -> String,
    ) {
        if self.remark_filters[kind as usize].as_ref().is_some_and(|filter| filter.is_match(self.pass)) {
            let (pass, message, location, offset) = (self.pass, message(), notes.location, notes.offset);
            self.remarks.push(Remark { kind, pass, name, function, message, location, offset });
        }
    }
}
