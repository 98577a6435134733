//! Works out which item of the old module is which of the new.
//!
//! Items whose names mean something are paired by name. Each pair's matching lines then vote for pairing the anonymous
//! items that they refer to, those are compared in turn, and so on until no vote is left. The modules are the same if
//! every line has a match that refers to the partners of its own items. So a wrong guess here can lengthen a report,
//! but not hide a difference; and a changed node is reported once, not at each of its users.

use foldhash::HashMap;
use ir_core::alignment::{self, Match};
use ir_core::parallel;

use super::listing::Kind;
use super::pairing::Pairing;
use super::shape::Shaped;
use super::{Side, lines};

/// Two items that stand for each other.
pub struct Pair {
    pub items: Match,
    /// Their lines that are the same.
    pub matches: Vec<Match>,
}

/// The result of comparing two modules.
pub struct Comparison<'a> {
    pub old: &'a Side<'a>,
    pub new: &'a Side<'a>,
    pub pairing: Pairing,
    pub pairs: Vec<Pair>,
    /// For an anonymous item of the new module, a function or other named item that leads to it.
    pub users: Vec<Option<u32>>,
    /// Votes for pairing items of different shapes, which wait until no others are left.
    doubtful: Vec<Match>,
}

impl<'a> Comparison<'a> {
    /// Compares the items with these names and all anonymous items that they lead to, or with no names everything.
    pub fn new(old: &'a Side<'a>, new: &'a Side<'a>, only: &[String]) -> Comparison<'a> {
        let (pairing, users) = (Pairing::new(old.shaped.len(), new.shaped.len()), vec![None; new.shaped.len()]);
        let mut comparison = Comparison { old, new, pairing, pairs: Vec::new(), users, doubtful: Vec::new() };
        if only.is_empty() {
            comparison
                .follow(comparison.namesakes().filter(|&(item, _)| !old.listing.items[item].is_anonymous).collect());
            comparison.follow_unreached();
        } else {
            comparison
                .follow(only.iter().filter_map(|name| old.listing.find(name).zip(new.listing.find(name))).collect());
        }
        let Comparison { pairs, pairing, .. } = &mut comparison;
        for Pair { items: (before, after), matches } in pairs {
            let (before, after): (&Shaped, &Shaped) = (&old.shaped[*before], &new.shaped[*after]);
            matches.retain(|&lines| items_of(before, after, lines).all(|items| pairing.has(items)));
        }
        comparison
    }

    fn namesakes(&self) -> impl Iterator<Item = Match> {
        self.old
            .listing
            .items
            .iter()
            .enumerate()
            .filter_map(|(index, item)| Some((index, self.new.listing.find(item.name)?)))
    }

    /// Pairs the anonymous globals that nothing has led to: by name and shape, then by shape, then by name.
    fn follow_unreached(&mut self) {
        let (old, new): (&Side, &Side) = (self.old, self.new);
        let is_global =
            |side: &Side, item: usize| matches!(side.listing.items[item].kind, Kind::Global | Kind::Function);
        let open = (0..old.shaped.len()).filter(|&item| is_global(old, item) && self.pairing.new_of(item).is_none());
        let open: Vec<usize> = open.collect();
        let namesakes = open.iter().filter_map(|&item| Some((item, new.listing.find(old.listing.items[item].name)?)));
        let (alike, changed): (Vec<Match>, Vec<Match>) = namesakes.partition(|&pair| self.is_alike(pair));
        self.follow(alike);

        let mut by_shape: HashMap<u64, Vec<usize>> = HashMap::default();
        for item in
            (0..new.shaped.len()).rev().filter(|&item| is_global(new, item) && self.pairing.old_of(item).is_none())
        {
            by_shape.entry(new.shaped[item].shape).or_default().push(item);
        }
        let open = open.iter().filter(|&&item| self.pairing.new_of(item).is_none());
        self.follow(open.filter_map(|&item| Some((item, by_shape.get_mut(&old.shaped[item].shape)?.pop()?))).collect());
        self.follow(changed);
    }

    /// Pairs and compares these items, then those that they vote for, and so on.
    fn follow(&mut self, mut votes: Vec<Match>) {
        loop {
            let mut elected: Vec<Match> = self.pairing.elect(votes);
            if elected.is_empty() {
                elected = self.pairing.elect(std::mem::take(&mut self.doubtful));
            }
            if elected.is_empty() {
                return;
            }
            let weight = |&(old, _): &Match| self.old.shaped[old].lines.len();
            let compared: Vec<(Pair, Vec<Match>)> =
                parallel::map(elected, weight, || (), |(), items| self.compare(items));
            votes = Vec::new();
            for (pair, cast) in compared {
                let user: u32 = self.users[pair.items.1].unwrap_or(pair.items.1 as u32);
                for vote in cast {
                    self.users[vote.1].get_or_insert(user);
                    if self.is_alike(vote) { votes.push(vote) } else { self.doubtful.push(vote) }
                }
                self.pairs.push(pair);
            }
        }
    }

    /// Matches the lines of two items, and gives their votes on the items that are still free.
    fn compare(&self, items: Match) -> (Pair, Vec<Match>) {
        let (old, new): (&Shaped, &Shaped) = (&self.old.shaped[items.0], &self.new.shaped[items.1]);
        let matches: Vec<Match> = lines::match_lines(self.old, self.new, items);
        let votes = matches.iter().flat_map(|&lines| items_of(old, new, lines));
        let mut votes: Vec<Match> = votes.filter(|&vote| self.pairing.is_open(vote)).collect();
        // Lines that have changed, such as a list with one more member, still refer to many of the same items.
        for (before, after) in alignment::gaps(&matches, (old.lines.len(), new.lines.len())) {
            let (before, after): (Vec<usize>, Vec<usize>) = (old.items(before).collect(), new.items(after).collect());
            let found: Vec<Match> = alignment::matches(
                before.iter().map(|&item| self.old.shaped[item].shape),
                after.iter().map(|&item| self.new.shaped[item].shape),
            );
            votes.extend(found.into_iter().map(|(left, right)| (before[left], after[right])));
        }
        (Pair { items, matches }, votes)
    }

    fn is_alike(&self, (old, new): Match) -> bool {
        self.old.shaped[old].shape == self.new.shaped[new].shape
    }
}

fn items_of(old: &Shaped, new: &Shaped, (before, after): Match) -> impl Iterator<Item = Match> {
    old.items(before..before + 1).zip(new.items(after..after + 1))
}
