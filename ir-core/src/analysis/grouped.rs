//! Many short lists in one allocation.

/// A list of items for each key from zero up.
#[derive(Clone, Debug)]
pub struct Grouped<T> {
    /// Key `k` has the items from `starts[k]` to `starts[k + 1]`.
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T> Default for Grouped<T> {
    fn default() -> Self {
        Self { starts: Vec::new(), items: Vec::new() }
    }
}

impl<T: Copy> Grouped<T> {
    /// Groups `pairs` by their keys, which are below `key_count`. Items of one key keep their order.
    pub fn new(key_count: usize, pairs: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let mut grouped = Self::default();
        grouped.rebuild(key_count, pairs);
        grouped
    }

    /// As [`Self::new`], reusing this one's memory.
    pub fn rebuild(&mut self, key_count: usize, pairs: impl Iterator<Item = (usize, T)> + Clone) {
        self.starts.clear();
        self.starts.resize(key_count + 2, 0);
        self.items.clear();
        let Some((_, filler)) = pairs.clone().next() else { return };
        pairs.clone().for_each(|(key, _)| self.starts[key + 2] += 1);
        for key in 2..self.starts.len() {
            self.starts[key] += self.starts[key - 1];
        }
        self.items.resize(self.starts[key_count + 1] as usize, filler);
        pairs.for_each(|(key, item)| {
            self.items[self.starts[key + 1] as usize] = item;
            self.starts[key + 1] += 1;
        });
    }

    /// The items of one key; none for a key beyond the last.
    #[inline]
    pub fn get(&self, key: usize) -> &[T] {
        self.span(key..key + 1)
    }

    /// The items of consecutive keys.
    #[inline]
    pub fn span(&self, keys: std::ops::Range<usize>) -> &[T] {
        self.starts.get(keys.end).map_or(&[], |&end| &self.items[self.starts[keys.start] as usize..end as usize])
    }
}
