//! Matches the lines of an old item with those of the new, and with them its locals.
//!
//! Lines of one shape are many, so shapes alone would line up the wrong loads. A first alignment only collects votes on
//! which local is which. A second one, in which paired locals count, gives the result.

use std::hash::Hash;

use foldhash::HashMap;
use ir_core::alignment::{self, Match};

use super::Side;
use super::pairing::Pairing;
use super::shape::{Local, Shaped, hash_all};

/// One of the two items.
#[derive(Clone, Copy)]
struct Version<'a> {
    side: &'a Side<'a>,
    item: &'a Shaped<'a>,
}

/// The lines that are the same but for the items that they refer to, in order.
pub fn match_lines(old_side: &Side, new_side: &Side, (old, new): Match) -> Vec<Match> {
    let old = Version { side: old_side, item: &old_side.shaped[old] };
    let new = Version { side: new_side, item: &new_side.shaped[new] };
    let lines = 0..old.item.lines.len();
    // Locals are indexed in order, so in two functions that differ only in names the indices are equal.
    if old.item.shape == new.item.shape
        && lines.clone().all(|line| old.item.locals_in(line).eq(new.item.locals_in(line)))
    {
        return lines.map(|line| (line, line)).collect();
    }
    if old.item.locals.is_empty() || new.item.locals.is_empty() {
        return align(old, new, |_| 0, |_| 0);
    }
    let mut locals: Pairing = pair_locals(old, new);
    let mut matches: Vec<Match> =
        align(old, new, |local| locals.new_of(local), |local| locals.old_of(local).and(Some(local)));
    locals.elect(matches.iter().flat_map(|&lines| locals_of(old, new, lines)).collect());
    matches.retain(|&lines| locals_of(old, new, lines).all(|pair| locals.has(pair)));
    matches
}

fn pair_locals(old: Version, new: Version) -> Pairing {
    let mut locals = Pairing::new(old.item.locals.len(), new.item.locals.len());
    for parameter in (0..).take_while(|&index| old.is_parameter(index) && new.is_parameter(index)) {
        locals.join((parameter, parameter));
    }
    let matches: Vec<Match> = align(old, new, |local| old.definition(local), |local| new.definition(local));
    let by_shape: Vec<Match> = fill_gaps(&matches, old.keys(|_| 0), new.keys(|_| 0));
    let mut votes: Vec<Match> = by_shape.iter().flat_map(|&lines| locals_of(old, new, lines)).collect();
    if old.item.locals.len() != new.item.locals.len() {
        // A new value beside its like is lined up wrongly half the time, and only the uses can tell.
        let (old_used, new_used): (Vec<bool>, Vec<bool>) = (old.used_locals(), new.used_locals());
        votes.retain(|&(before, after)| old_used[before] == new_used[after]);
    }
    votes.extend(namesakes(&old.item.locals, &new.item.locals).flat_map(|pair| [pair, pair]));
    // An instruction that has changed a flag or a type is still the same value to its users, unless another is.
    let (alike, mut changed): (Vec<Match>, Vec<Match>) =
        votes.into_iter().partition(|&(before, after)| old.definition(before) == new.definition(after));
    changed.retain(|&(before, after)| old.opcode(before) == new.opcode(after));
    locals.elect(alike);
    locals.elect(changed);
    locals
}

/// Matches lines by their shapes and a key for each local. Lines whose items look alike too are matched first.
fn align<K: Hash>(
    old: Version,
    new: Version,
    old_key: impl Fn(usize) -> K,
    new_key: impl Fn(usize) -> K,
) -> Vec<Match> {
    let (old_keys, new_keys): (Vec<u64>, Vec<u64>) = (old.keys(old_key), new.keys(new_key));
    let surest: Vec<Match> = alignment::matches(old.with_items(&old_keys), new.with_items(&new_keys));
    fill_gaps(&surest, old_keys, new_keys)
}

/// Adds to `matches` the equal keys that lie in the gaps between them.
fn fill_gaps(matches: &[Match], old_keys: Vec<u64>, new_keys: Vec<u64>) -> Vec<Match> {
    let mut all: Vec<Match> = matches.to_vec();
    for (old, new) in alignment::gaps(matches, (old_keys.len(), new_keys.len())) {
        if !old.is_empty() && !new.is_empty() {
            let found =
                alignment::matches(old_keys[old.clone()].iter().copied(), new_keys[new.clone()].iter().copied());
            all.extend(found.into_iter().map(|(before, after)| (old.start + before, new.start + after)));
        }
    }
    all.sort_unstable();
    all
}

fn locals_of(old: Version, new: Version, (before, after): Match) -> impl Iterator<Item = Match> {
    old.item.locals_in(before).zip(new.item.locals_in(after))
}

/// The locals that have the same name in both, other than a number.
fn namesakes(old: &[Local], new: &[Local]) -> impl Iterator<Item = Match> {
    let named = new.iter().zip(0..).filter(|(local, _)| !local.is_numbered());
    let by_name: HashMap<&str, usize> = named.map(|(local, index)| (local.name.as_ref(), index)).collect();
    old.iter().enumerate().filter_map(move |(index, local)| Some((index, *by_name.get(local.name.as_ref())?)))
}

impl Version<'_> {
    /// For each line, a hash of its shape and its locals' keys.
    fn keys<K: Hash>(self, key: impl Fn(usize) -> K) -> Vec<u64> {
        let lines = self.item.lines.iter().enumerate();
        lines.map(|(index, line)| hash_all([line.shape, hash_all(self.item.locals_in(index).map(&key))])).collect()
    }

    /// `keys` with the shapes of each line's items mixed in.
    fn with_items(self, keys: &[u64]) -> impl Iterator<Item = u64> {
        let shapes = move |line: usize| self.item.items(line..line + 1).map(move |item| self.side.shaped[item].shape);
        keys.iter().enumerate().map(move |(line, &key)| hash_all(shapes(line).chain([key])))
    }

    /// For each local, whether a line other than its definition names it.
    fn used_locals(self) -> Vec<bool> {
        let mut is_used: Vec<bool> = vec![false; self.item.locals.len()];
        for line in 0..self.item.lines.len() {
            self.item.locals_in(line).for_each(|local| is_used[local] |= self.item.locals[local].line != line);
        }
        is_used
    }

    fn is_parameter(self, local: usize) -> bool {
        self.item.locals.get(local).is_some_and(|local| local.line == 0)
    }

    /// The shape of the line that defines a local, or `None` for a parameter.
    fn definition(self, local: usize) -> Option<u64> {
        (!self.is_parameter(local)).then(|| self.item.lines[self.item.locals[local].line].shape)
    }

    fn opcode(&self, local: usize) -> Option<&str> {
        let (_, instruction) = self.item.lines[self.item.locals[local].line].text.split_once(" = ")?;
        instruction.split(' ').find(|word| !word.ends_with("tail"))
    }
}
