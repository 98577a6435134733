//! A map from the numbers in the text, which are nearly always dense but need not be.

use ir_core::HashMap;

/// A table for the low numbers, and a hash map for any others.
pub struct Numbered<T> {
    dense: Vec<Option<T>>,
    sparse: HashMap<u32, T>,
}

impl<T: Copy> Numbered<T> {
    /// A map for about `count` numbers.
    pub fn new(count: usize) -> Self {
        Self { dense: vec![None; count + count / 4], sparse: HashMap::default() }
    }

    #[inline]
    pub fn get(&self, number: u32) -> Option<T> {
        self.dense.get(number as usize).copied().unwrap_or_else(|| self.sparse.get(&number).copied())
    }

    /// Returns what the number stood for before.
    #[inline]
    pub fn insert(&mut self, number: u32, value: T) -> Option<T> {
        match self.dense.get_mut(number as usize) {
            Some(entry) => entry.replace(value),
            None => self.sparse.insert(number, value),
        }
    }

    /// Whether `number` is higher than all that are in the map. This is slow, and only for messages.
    pub fn is_beyond(&self, number: u32) -> bool {
        self.dense.iter().skip(number as usize).all(Option::is_none) && self.sparse.keys().all(|&other| other < number)
    }

    /// The same numbers with other values.
    pub fn map<U>(self, convert: impl Fn(T) -> U) -> Numbered<U> {
        Numbered {
            dense: self.dense.into_iter().map(|entry| entry.map(&convert)).collect(),
            sparse: self.sparse.into_iter().map(|(number, value)| (number, convert(value))).collect(),
        }
    }
}
