//! The module-level names that the stages so far have defined. Readers on all threads share them.

use std::sync::atomic::{AtomicU32, Ordering};

use ir_core::{AttrSet, Comdat, EntityRef, Global, HashMap, Md, Type};

use super::lexer::Name;
use super::link::Numbered;

const UNUSED: u32 = u32::MAX;

#[derive(Default)]
pub struct Symbols<'a> {
    pub types: HashMap<Name<'a>, Type>,
    pub comdats: HashMap<Name<'a>, Comdat>,
    pub groups: HashMap<u32, AttrSet>,
    pub globals: HashMap<Name<'a>, Global>,
    /// Absent until the numbered metadata has been linked.
    pub nodes: Option<Numbered<Md>>,
    /// For each global, the first place where its address is written as a pointer in address space 0.
    first_plain_use: Vec<AtomicU32>,
}

impl Symbols<'_> {
    /// Makes room for `count` globals.
    pub fn reserve_globals(&mut self, count: usize) {
        self.globals.reserve(count);
        self.first_plain_use.resize_with(count, || AtomicU32::new(UNUSED));
    }

    #[inline]
    pub fn note_plain_use(&self, global: Global, at: u32) {
        // Reading first keeps the cache line shared between the threads.
        if let Some(first) = self.first_plain_use.get(global.index()).filter(|first| at < first.load(Ordering::Relaxed))
        {
            first.fetch_min(at, Ordering::Relaxed);
        }
    }

    /// The earliest place given to [`Self::note_plain_use`].
    pub fn first_plain_use(&self, global: Global) -> Option<u32> {
        Some(self.first_plain_use.get(global.index())?.load(Ordering::Relaxed)).filter(|&at| at != UNUSED)
    }
}
