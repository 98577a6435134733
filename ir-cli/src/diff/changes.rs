//! Turns a comparison into what is reported: for each item that differs, hunks of lines with their context.

use std::ops::Range;

use foldhash::HashSet;
use ir_core::alignment::{self, Match};
use serde::Serialize;

use super::Side;
use super::items::{Comparison, Pair};
use super::listing::{Item, Kind};
use crate::ir_text;

/// The definition of an item is quoted beside a line up to this length.
const MOST_QUOTED_BYTES: usize = 400;

/// An item that differs.
#[derive(Serialize)]
pub struct Change<'a> {
    pub kind: Kind,
    pub name: String,
    pub status: Status,
    /// For an anonymous item, something with a name that leads to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub used_by: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instructions: Option<Counts>,
    pub hunks: Vec<Hunk<'a>>,
}

/// What became of an item or a line.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Same,
    Removed,
    Added,
    Changed,
}

/// Numbers of instructions.
#[derive(Clone, Copy, Serialize)]
pub struct Counts {
    pub before: usize,
    pub after: usize,
}

/// Changed lines that lie close together, with their context.
#[derive(Serialize)]
pub struct Hunk<'a> {
    /// The block of the first changed line.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub block: Option<&'a str>,
    /// Where it begins in each module as printed, or 0 in one that lacks the item.
    pub old_line: usize,
    pub new_line: usize,
    pub lines: Vec<Row>,
}

/// A line of a hunk. One that is the same is spelled as in the new module.
#[derive(Serialize)]
pub struct Row {
    pub status: Status,
    pub text: String,
}

/// Some lines of an item, or none of an item that this module lacks.
#[derive(Clone)]
struct Stretch<'a> {
    side: &'a Side<'a>,
    item: Option<usize>,
    lines: Range<usize>,
}

/// The items that differ, by kind and then in the modules' order. `only` is as for [`Comparison::new`].
pub fn collect<'a>(comparison: &Comparison<'a>, only: &[String], context: usize) -> Vec<Change<'a>> {
    let Comparison { old, new, pairing, pairs, .. } = comparison;
    // An anonymous item without a partner is used only by changed lines, which quote it.
    let stands_alone = |item: &Item| match only {
        [] => !item.is_anonymous || matches!(item.kind, Kind::Global | Kind::Function),
        _ => only.iter().any(|name| name == item.name),
    };
    let removed =
        (0..old.shaped.len()).filter(|&item| pairing.new_of(item).is_none() && stands_alone(&old.listing.items[item]));
    let added =
        (0..new.shaped.len()).filter(|&item| pairing.old_of(item).is_none() && stands_alone(&new.listing.items[item]));
    let changed = pairs.iter().filter(|Pair { items: (before, after), matches }| {
        matches.len() < old.shaped[*before].lines.len().max(new.shaped[*after].lines.len())
    });
    let mut all: Vec<(Option<usize>, Option<usize>, &[Match])> = Vec::new();
    all.extend(removed.map(|item| (Some(item), None, &[][..])));
    all.extend(changed.map(|pair| (Some(pair.items.0), Some(pair.items.1), pair.matches.as_slice())));
    all.extend(added.map(|item| (None, Some(item), &[][..])));
    all.sort_by_key(|&(before, after, _)| after.or(before));
    let describe = |(before, after, matches)| {
        comparison.change(Stretch::whole(old, before), Stretch::whole(new, after), matches, context)
    };
    let mut changes: Vec<Change> = all.into_iter().filter_map(describe).collect();
    changes.sort_by_key(|change| change.kind);
    changes
}

impl<'a> Comparison<'a> {
    fn change(&self, old: Stretch<'a>, new: Stretch<'a>, matches: &[Match], context: usize) -> Option<Change<'a>> {
        let (item, status): (&Item, Status) = match (old.item(), new.item()) {
            (Some(_), Some(item)) => (item, Status::Changed),
            (None, Some(item)) => (item, Status::Added),
            (item, None) => (item?, Status::Removed),
        };
        let (before, after) =
            (old.item().and_then(Item::instruction_count), new.item().and_then(Item::instruction_count));
        let gaps: Vec<(Range<usize>, Range<usize>)> =
            alignment::gaps(matches, (old.lines.end, new.lines.end)).collect();
        let near = gaps.chunk_by(|(_, first), (_, second)| second.start - first.end <= context.saturating_mul(2));
        Some(Change {
            kind: item.kind,
            name: ir_text::unmarked(item.name),
            status,
            used_by: new.item.and_then(|item| self.users[item]).map(|user| self.new.listing.items[user as usize].name),
            instructions: before.or(after).map(|_| Counts { before: before.unwrap_or(0), after: after.unwrap_or(0) }),
            hunks: near.map(|gaps| self.hunk(&old, &new, gaps, context)).collect(),
        })
    }

    fn hunk(
        &self,
        old: &Stretch<'a>,
        new: &Stretch<'a>,
        gaps: &[(Range<usize>, Range<usize>)],
        context: usize,
    ) -> Hunk<'a> {
        let (first_old, first_new): &(Range<usize>, Range<usize>) = &gaps[0];
        let lead: usize = context.min(first_new.start);
        let mut lines: Vec<Row> = Vec::new();
        let mut next: usize = first_new.start - lead;
        for (before, after) in gaps {
            lines.extend(new.part(next..after.start).rows(Status::Same, |_| false));
            lines.extend(self.changed_rows(&old.part(before.clone()), &new.part(after.clone())));
            next = after.end;
        }
        lines.extend(new.part(next..new.lines.end.min(next.saturating_add(context))).rows(Status::Same, |_| false));
        Hunk {
            block: if first_new.is_empty() { old.block_at(first_old.start) } else { new.block_at(first_new.start) },
            old_line: old.printed_line(first_old.start - lead),
            new_line: new.printed_line(first_new.start - lead),
            lines,
        }
    }

    /// The rows for lines that have replaced others. The difference may lie in the items that they refer to, which the
    /// numbers don't show, so such items are quoted: those without a partner, and where lines are replaced one for
    /// one, those whose partner is not here. Debug info that merely comes or goes with its line is not quoted.
    fn changed_rows(&self, old: &Stretch, new: &Stretch) -> Vec<Row> {
        let (old_items, new_items): (HashSet<usize>, HashSet<usize>) = (old.referred_items(), new.referred_items());
        let is_one_sided: bool = old.lines.is_empty() || new.lines.is_empty();
        let is_worth_quoting = |item: &Item, partner: Option<usize>, opposite: &HashSet<usize>| match partner {
            Some(partner) => old.lines.len() == new.lines.len() && !opposite.contains(&partner),
            None => !(is_one_sided && item.kind == Kind::Metadata && item.text.contains("!DI")),
        };
        let removed = old.rows(Status::Removed, |item| {
            is_worth_quoting(&self.old.listing.items[item], self.pairing.new_of(item), &new_items)
        });
        let added = new.rows(Status::Added, |item| {
            is_worth_quoting(&self.new.listing.items[item], self.pairing.old_of(item), &old_items)
        });
        removed.chain(added).collect()
    }
}

impl<'a> Stretch<'a> {
    fn whole(side: &'a Side<'a>, item: Option<usize>) -> Stretch<'a> {
        Stretch { side, item, lines: 0..item.map_or(0, |item| side.shaped[item].lines.len()) }
    }

    fn part(&self, lines: Range<usize>) -> Stretch<'a> {
        Stretch { lines, ..*self }
    }

    fn item(&self) -> Option<&'a Item<'a>> {
        self.item.map(|item| &self.side.listing.items[item])
    }

    fn referred_items(&self) -> HashSet<usize> {
        self.item.iter().flat_map(|&item| self.side.shaped[item].items(self.lines.clone())).collect()
    }

    fn block_at(&self, line: usize) -> Option<&'a str> {
        self.side.shaped[self.item?].block_of(line)
    }

    fn printed_line(&self, line: usize) -> usize {
        let offset = |item: usize| self.side.shaped[item].lines.get(line).map_or(0, |line| line.offset as usize);
        self.item.map_or(0, |item| self.side.listing.items[item].line + offset(item))
    }

    /// Its lines as rows, with the definitions of the items that `is_quoted` picks as a comment.
    fn rows(&self, status: Status, is_quoted: impl Fn(usize) -> bool) -> impl Iterator<Item = Row> {
        let lines = self.item.into_iter().flat_map(|item| self.lines.clone().map(move |line| (item, line)));
        lines.filter_map(move |(item, line)| {
            let shaped = &self.side.shaped[item];
            let mut text: String =
                Some(shaped.lines[line].text).filter(|text| !text.is_empty()).map(ir_text::unmarked)?;
            let mut seen: HashSet<usize> = HashSet::from_iter([item]);
            for quoted in shaped.items(line..line + 1).filter(|&other| is_quoted(other) && seen.insert(other)) {
                let definition: &str = self.side.shaped[quoted].lines[0].text;
                let shown: &str = &definition[..definition.floor_char_boundary(MOST_QUOTED_BYTES)];
                let cut: &str = if shown.len() < definition.len() { "..." } else { "" };
                text += &format!("  ; {}{cut}", ir_text::unmarked(shown));
            }
            Some(Row { status, text })
        })
    }
}
