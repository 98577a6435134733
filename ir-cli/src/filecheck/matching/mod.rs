//! Runs the directives over the input, in the order and the regions that their kinds ask for.
//!
//! The labels are found first, and cut the input into blocks; a failure ends only its own block. In a block each
//! ordered directive searches on from the last match. The DAG directives before it match first, in any order, and the
//! NOT directives last, in the gaps that this leaves.

mod finder;
mod search;

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::HashMap;

pub use finder::Expansion;

use super::arguments::Arguments;
use super::syntax::pattern::Matcher;
use super::syntax::{CheckFile, Directive, Fault, Kind};
use super::text::Text;
use super::variables::Variables;
use finder::Finder;

/// What came of one search.
pub(super) struct Finding<'a> {
    pub directive: &'a Directive<'a>,
    /// The match, or without one the region that was searched.
    pub span: Range<usize>,
    pub verdict: Verdict,
    /// Filled in for a failure.
    pub expansion: Expansion,
}

/// Whether a search went as its directive asks.
pub(super) enum Verdict {
    Matched,
    /// A NOT directive found nothing.
    Absent,
    /// A DAG match was passed over, as it overlaps an earlier one.
    Discarded,
    /// Nothing was found, after this many matches of a COUNT directive.
    Missing {
        earlier_matches: usize,
    },
    /// A NEXT, SAME or EMPTY directive matched on the wrong line.
    Misplaced {
        previous_end: usize,
    },
    /// A NOT directive matched.
    Excluded,
    /// The pattern could not be filled in.
    Invalid(Fault),
}

/// A directive has failed, and a finding says how.
struct Failed;

type Checked<T = ()> = Result<T, Failed>;

struct Checker<'a, 'v> {
    finder: Finder<'a, 'v>,
    input: &'v [u8],
    implicit: &'v [Directive<'v>],
    arguments: &'v Arguments,
    /// The NOT directives that wait for the next match to end their region.
    exclusions: Vec<&'v Directive<'v>>,
    findings: Vec<Finding<'v>>,
}

/// The matches of a run of DAG directives.
#[derive(Default)]
struct DagGroup<'v> {
    /// Ends and starts, in that order.
    taken: BTreeSet<(usize, usize)>,
    /// Where the last search for each fixed text ended, so that n equal directives don't take n² searches.
    resume: HashMap<&'v [u8], usize>,
}

/// Checks the input. The findings are the failures, and under `-v` and `-vv` the other searches too.
pub(super) fn check<'v>(
    file: &'v CheckFile<'v>,
    input: &'v Text,
    variables: &'v mut Variables,
    arguments: &'v Arguments,
) -> Vec<Finding<'v>> {
    let (input, implicit) = (input.bytes(), &file.implicit);
    let mut finder = Finder::new(input, variables);
    if arguments.ignore_case {
        finder.ignore_case();
    }
    let mut checker = Checker { finder, input, implicit, arguments, exclusions: Vec::new(), findings: Vec::new() };
    checker.check_blocks(&file.directives).ok();
    checker.findings
}

impl Finding<'_> {
    pub fn is_failure(&self) -> bool {
        self.verdict.least_verbosity() == 0
    }
}

impl Verdict {
    fn least_verbosity(&self) -> u8 {
        match self {
            Verdict::Missing { .. } | Verdict::Misplaced { .. } | Verdict::Excluded | Verdict::Invalid(_) => 0,
            Verdict::Matched => 1,
            Verdict::Absent | Verdict::Discarded => 2,
        }
    }
}

impl<'v> Checker<'_, 'v> {
    /// Stops at a label that is missing, since no later block has a known start.
    fn check_blocks(&mut self, mut directives: &'v [Directive<'v>]) -> Checked {
        let (mut start, end): (usize, usize) = (0, self.input.len());
        while let Some(label) = directives.iter().position(|directive| directive.kind == Kind::Label) {
            let label_end: usize = self.require(&directives[label], start..end, 0)?.end;
            self.check_in_turn(&directives[..=label], start..label_end).ok();
            if self.arguments.enable_var_scope {
                self.finder.variables.end_scope();
            }
            (directives, start) = (&directives[label + 1..], label_end);
        }
        let last_ordered: Option<usize> = directives.iter().rposition(|directive| directive.kind.is_ordered());
        let (directives, trailing) = directives.split_at(last_ordered.map_or(0, |index| index + 1));
        start = self.check_in_turn(directives, start..end)?;
        start = self.check_unordered(trailing, start..end)?;
        self.check_exclusions(start..end)
    }

    /// Checks directives of which the last is an ordered one, and gives the end of its match.
    fn check_in_turn(&mut self, directives: &'v [Directive<'v>], mut region: Range<usize>) -> Checked<usize> {
        let runs = directives.split_inclusive(|directive| directive.kind.is_ordered());
        for (ordered, unordered) in runs.filter_map(<[Directive]>::split_last) {
            region.start = self.check_unordered(unordered, region.clone())?;
            region.start = self.check_ordered(ordered, region.clone())?;
        }
        Ok(region.start)
    }

    /// Matches a directive other than NOT and DAG, and gives the end of its match.
    fn check_ordered(&mut self, directive: &'v Directive<'v>, region: Range<usize>) -> Checked<usize> {
        let first: Range<usize> = self.require(directive, region.clone(), 0)?;
        let gap: Range<usize> = region.start..first.start;
        let is_placed: bool = match directive.kind {
            Kind::Next | Kind::Empty => line_endings(&self.input[gap.clone()]) == 1,
            Kind::Same => line_endings(&self.input[gap.clone()]) == 0,
            Kind::Count(_) | Kind::Label | Kind::Not | Kind::Dag => true,
        };
        if !is_placed {
            return Err(self.fail(directive, first, Verdict::Misplaced { previous_end: region.start }));
        }
        let mut last: Range<usize> = first;
        self.note(directive, last.clone(), Verdict::Matched);
        for earlier_matches in 1..if let Kind::Count(count) = directive.kind { count } else { 1 } {
            let next: Range<usize> = self.require(directive, last.end..region.end, earlier_matches)?;
            if std::mem::replace(&mut last, next) == last {
                // The same empty match would be found for the rest of the count.
                break;
            }
            self.note(directive, last.clone(), Verdict::Matched);
        }
        self.check_exclusions(gap)?;
        Ok(last.end)
    }

    /// Matches the DAG directives of a run of DAG and NOT directives, and gives the end of the last match. The NOT
    /// directives after the last DAG are left in `exclusions`.
    fn check_unordered(&mut self, directives: &'v [Directive<'v>], mut region: Range<usize>) -> Checked<usize> {
        self.exclusions.clear();
        self.exclusions.extend(self.implicit);
        for run in directives.chunk_by(|left, right| left.kind == right.kind) {
            if run[0].kind == Kind::Not {
                self.exclusions.extend(run);
                continue;
            }
            let mut group = DagGroup::default();
            let (mut first_start, mut last_end): (usize, usize) = (region.end, region.start);
            for directive in run {
                let found: Range<usize> = self.check_dag(directive, region.clone(), &mut group)?;
                (first_start, last_end) = (first_start.min(found.start), last_end.max(found.end));
                self.note(directive, found, Verdict::Matched);
            }
            self.check_exclusions(region.start..first_start)?;
            region.start = last_end;
        }
        Ok(region.start)
    }

    /// The first match that overlaps none in `group`.
    fn check_dag(
        &mut self,
        directive: &'v Directive<'v>,
        mut region: Range<usize>,
        group: &mut DagGroup<'v>,
    ) -> Checked<Range<usize>> {
        if self.arguments.allow_deprecated_dag_overlap {
            return self.require(directive, region, 0);
        }
        let resume: &mut usize = match directive.pieces.as_slice() {
            [piece] if let Matcher::Text(text) = piece.matcher => group.resume.entry(text).or_insert(region.start),
            _ => &mut region.start,
        };
        loop {
            let found: Range<usize> = self.require(directive, *resume..region.end, 0)?;
            match group.taken.range((found.start + 1, 0)..).next() {
                Some(&(end, start)) if start < found.end => *resume = end,
                _ => {
                    group.taken.insert((found.end, found.start));
                    *resume = found.end;
                    return Ok(found);
                }
            }
            self.note(directive, found, Verdict::Discarded);
        }
    }

    /// Checks that none of the waiting NOT directives matches in `region`. Each one that does is a failure.
    fn check_exclusions(&mut self, region: Range<usize>) -> Checked {
        let mut checked: Checked = Ok(());
        for index in 0..self.exclusions.len() {
            let directive: &Directive = self.exclusions[index];
            match self.finder.find(directive, region.clone()) {
                Ok(None) => self.note(directive, region.clone(), Verdict::Absent),
                Ok(Some(found)) => checked = Err(self.fail(directive, found, Verdict::Excluded)),
                Err(fault) => checked = Err(self.fail(directive, region.clone(), Verdict::Invalid(fault))),
            }
        }
        self.exclusions.clear();
        checked
    }

    fn require(
        &mut self,
        directive: &'v Directive,
        region: Range<usize>,
        earlier_matches: usize,
    ) -> Checked<Range<usize>> {
        match self.finder.find(directive, region.clone()) {
            Ok(Some(found)) => Ok(found),
            Ok(None) => Err(self.fail(directive, region, Verdict::Missing { earlier_matches })),
            Err(fault) => Err(self.fail(directive, region, Verdict::Invalid(fault))),
        }
    }

    fn fail(&mut self, directive: &'v Directive, span: Range<usize>, verdict: Verdict) -> Failed {
        self.findings.push(Finding { directive, span, verdict, expansion: self.finder.expand(directive) });
        Failed
    }

    fn note(&mut self, directive: &'v Directive, span: Range<usize>, verdict: Verdict) {
        if self.arguments.verbosity >= verdict.least_verbosity() {
            self.findings.push(Finding { directive, span, verdict, expansion: Expansion::default() });
        }
    }
}

/// How many line endings `text` holds, counted no further than 2. A lone `\r` is one, and so is `\n\r`.
fn line_endings(mut text: &[u8]) -> usize {
    let mut count: usize = 0;
    while count < 2
        && let Some(index) = memchr::memchr2(b'\n', b'\r', text)
    {
        let is_pair: bool = text[index..].starts_with(b"\n\r") || text[index..].starts_with(b"\r\n");
        text = &text[index + 1 + usize::from(is_pair)..];
        count += 1;
    }
    count
}
