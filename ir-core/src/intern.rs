//! A table that gives equal items the same index, shared by all threads.
//!
//! Items are only ever appended, so reading takes no lock. Interning first tries a small per-thread cache, whose
//! entries are guesses that are checked against the table, and then locks one of many shards. Indices depend on timing,
//! so nothing may be ordered by them.

use std::cell::Cell;
use std::hash::{BuildHasher, Hash};

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use parking_lot::Mutex;

const SHARDS: usize = 32;
const CACHE_ENTRIES: usize = 8192;

#[derive(Clone, Copy)]
struct Slot {
    hash: u32,
    index: u32,
}

/// Spreads a hash that is stored in 32 bits over a whole word, since hashbrown reads both ends of it.
#[inline]
pub fn widen_hash(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

thread_local! {
    static RECENT: [Cell<Slot>; CACHE_ENTRIES] =
        const { [const { Cell::new(Slot { hash: 0, index: 0 }) }; CACHE_ENTRIES] };
}

/// Each shard has a cache line to itself.
#[derive(Default)]
#[repr(align(64))]
struct Shard(Mutex<HashTable<Slot>>);

pub(crate) struct Interner<T> {
    /// The items from before the last [`Self::settle`], which are quicker to reach.
    settled: Vec<T>,
    later: boxcar::Vec<T>,
    shards: Box<[Shard; SHARDS]>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { settled: Vec::new(), later: boxcar::Vec::new(), shards: Box::default() }
    }
}

impl<T> Interner<T> {
    /// The index of the item that `matches`, which is made if there is none. Matching items must have equal keys.
    #[inline]
    pub fn intern(&self, key: impl Hash, matches: impl Fn(&T) -> bool, make: impl FnOnce() -> T) -> u32 {
        let full_hash: u64 = crate::FastHasher::default().hash_one(key);
        let hash = full_hash as u32;
        let is_wanted = |slot: &Slot| slot.hash == hash && self.find(slot.index).is_some_and(&matches);
        let cache_index: usize = hash as usize % CACHE_ENTRIES;
        let guess: Slot = RECENT.with(|recent| recent[cache_index].get());
        if is_wanted(&guess) {
            return guess.index;
        }
        let mut shard = self.shards[(full_hash >> 32) as usize % SHARDS].0.lock();
        let slot: Slot = match shard.entry(widen_hash(hash), is_wanted, |slot| widen_hash(slot.hash)) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => *entry.insert(Slot { hash, index: self.push(make()) }).get(),
        };
        RECENT.with(|recent| recent[cache_index].set(slot));
        slot.index
    }

    /// Appends an item that is never shared. No `matches` given to [`Self::intern`] may accept it.
    pub fn push(&self, item: T) -> u32 {
        (self.settled.len() + self.later.push(item)) as u32
    }

    #[inline]
    pub fn get(&self, index: u32) -> &T {
        self.settled.get(index as usize).unwrap_or_else(|| &self.later[index as usize - self.settled.len()])
    }

    #[inline]
    fn find(&self, index: u32) -> Option<&T> {
        self.settled.get(index as usize).or_else(|| self.later.get(index as usize - self.settled.len()))
    }

    pub fn get_mut(&mut self, index: u32) -> Option<&mut T> {
        match (index as usize).checked_sub(self.settled.len()) {
            Some(index) => self.later.get_mut(index),
            None => self.settled.get_mut(index as usize),
        }
    }

    pub fn settle(&mut self) {
        self.settled.extend(std::mem::take(&mut self.later));
    }

    pub fn len(&self) -> usize {
        self.settled.len() + self.later.count()
    }
}

impl<T: Hash + Eq + Clone> Interner<T> {
    pub fn intern_value(&self, value: &T) -> u32 {
        self.intern(value, |item| item == value, || value.clone())
    }
}

impl<T: Hash + Eq + Clone> Interner<Box<[T]>> {
    pub fn intern_slice(&self, slice: &[T]) -> u32 {
        self.intern(slice, |item| **item == *slice, || slice.into())
    }
}
