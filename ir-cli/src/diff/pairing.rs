//! A one-to-one correspondence between things of the old module and things of the new, decided by votes.

use std::cmp::Reverse;

use ir_core::alignment::Match;

/// Which old index goes with which new one.
pub struct Pairing {
    new_of_old: Vec<Option<u32>>,
    old_of_new: Vec<Option<u32>>,
}

impl Pairing {
    /// No pairs yet, among this many old and new things.
    pub fn new(old_count: usize, new_count: usize) -> Pairing {
        Pairing { new_of_old: vec![None; old_count], old_of_new: vec![None; new_count] }
    }

    pub fn new_of(&self, old: usize) -> Option<usize> {
        self.new_of_old[old].map(|new| new as usize)
    }

    pub fn old_of(&self, new: usize) -> Option<usize> {
        self.old_of_new[new].map(|old| old as usize)
    }

    pub fn has(&self, (old, new): Match) -> bool {
        self.new_of(old) == Some(new)
    }

    /// Whether neither has a partner yet.
    pub fn is_open(&self, (old, new): Match) -> bool {
        self.new_of_old[old].is_none() && self.old_of_new[new].is_none()
    }

    /// Pairs two things if both are free, and says whether they were.
    pub fn join(&mut self, (old, new): Match) -> bool {
        let is_open: bool = self.is_open((old, new));
        if is_open {
            (self.new_of_old[old], self.old_of_new[new]) = (Some(new as u32), Some(old as u32));
        }
        is_open
    }

    /// Makes the pairs that `votes` name, those with the most votes first, and gives the ones that it made.
    pub fn elect(&mut self, mut votes: Vec<Match>) -> Vec<Match> {
        votes.sort_unstable();
        let mut tallies: Vec<&[Match]> = votes.chunk_by(Match::eq).collect();
        tallies.sort_by_key(|tally| Reverse(tally.len()));
        tallies.iter().map(|tally| tally[0]).filter(|&pair| self.join(pair)).collect()
    }
}
