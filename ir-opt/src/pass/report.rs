//! What passes tell the user: statistics, remarks and printed analyses.

use std::collections::BTreeMap;
use std::fmt;
use std::time::{Duration, Instant};

use ir_core::{Global, Md, Module, Notes, Offset, print};
use regex::Regex;

use crate::Options;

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
    pass: &'static str,
    /// By pass and description. `None` unless statistics are wanted.
    statistics: Option<BTreeMap<(&'static str, &'static str), u64>>,
    /// For each [`RemarkKind`], the passes whose remarks are wanted.
    remark_filters: [Option<Regex>; 2],
    remarks: Vec<Remark>,
    /// By pass. `None` unless times are wanted.
    times: Option<BTreeMap<&'static str, Duration>>,
    /// What `print<...>` passes write.
    pub text: Vec<u8>,
}

/// A function's name as dumps and remarks give it.
pub fn display_name(module: &Module, function: Global) -> String {
    print::global_name(module, function).trim_start_matches('@').trim_matches('"').into()
}

/// For passes.
impl Report {
    /// Writes a line of a printed analysis.
    pub fn line(&mut self, line: fmt::Arguments<'_>) {
        self.text.extend(line.to_string().bytes().chain([b'\n']));
    }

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

/// For the pipeline and its user.
impl Report {
    pub(crate) fn new(options: &Options) -> Self {
        Self {
            statistics: options.statistics.then(BTreeMap::new),
            times: options.timing.then(BTreeMap::new),
            remark_filters: [options.passed_remarks.clone(), options.missed_remarks.clone()],
            ..Self::default()
        }
    }

    /// Each pass, what it counted and how many, in alphabetical order.
    pub fn statistics(&self) -> impl Iterator<Item = (&'static str, &'static str, u64)> {
        self.statistics.iter().flatten().map(|(&(pass, description), &count)| (pass, description, count))
    }

    /// How long each pass took on all threads together.
    pub fn times(&self) -> impl Iterator<Item = (&'static str, Duration)> {
        self.times.iter().flatten().map(|(&pass, &time)| (pass, time))
    }

    /// The remarks, in the order in which one thread would have made them.
    pub fn remarks(&self) -> &[Remark] {
        &self.remarks
    }

    /// Does some work, whose time and reports go to `pass`.
    #[inline]
    pub(crate) fn during<T>(&mut self, pass: &'static str, work: impl FnOnce(&mut Self) -> T) -> T {
        self.pass = pass;
        let start: Option<Instant> = self.times.as_ref().map(|_| Instant::now());
        let result: T = work(self);
        if let Some((times, start)) = self.times.as_mut().zip(start) {
            *times.entry(pass).or_default() += start.elapsed();
        }
        result
    }

    /// Takes out what has been reported, if there may be anything.
    pub(crate) fn take(&mut self) -> Option<Box<Self>> {
        use std::mem::take;
        let is_empty: bool =
            self.statistics.is_none() && self.times.is_none() && self.remarks.is_empty() && self.text.is_empty();
        (!is_empty).then(|| {
            let (statistics, times) = (self.statistics.as_mut().map(take), self.times.as_mut().map(take));
            Box::new(Self {
                statistics,
                times,
                remarks: take(&mut self.remarks),
                text: take(&mut self.text),
                ..Self::default()
            })
        })
    }

    /// Adds what [`Self::take`] has given.
    pub(crate) fn absorb(&mut self, other: Option<Box<Self>>) {
        let Some(mut other) = other else { return };
        for (key, count) in other.statistics.into_iter().flatten() {
            *self.statistics.get_or_insert_default().entry(key).or_default() += count;
        }
        for (pass, time) in other.times.into_iter().flatten() {
            *self.times.get_or_insert_default().entry(pass).or_default() += time;
        }
        self.remarks.append(&mut other.remarks);
        self.text.append(&mut other.text);
    }
}
