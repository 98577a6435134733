//! How numbers become bytes, and the codes that the writer and the reader share. No code here ever changes.

use ir_core::{Attachments, Flags, Op, Type};

/// All of an instruction but its operands, targets, name and debug location. A body repeats few of them many times.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Shape {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    pub attachments: Attachments,
    pub operands: u32,
    pub targets: u32,
}

/// The tags of a reference to a type.
pub mod type_tag {
    pub const TABLE: u8 = 0;
    pub const INT: u8 = 1;
    pub const POINTER: u8 = 2;
    /// Twice the wire number of a primitive, or that of a float and one more.
    pub const KEYWORD: u8 = 3;
}

/// The kinds of entry in the table of types.
pub mod type_code {
    pub const VECTOR: u64 = 0;
    pub const SCALABLE_VECTOR: u64 = 1;
    pub const ARRAY: u64 = 2;
    pub const STRUCT: u64 = 3;
    pub const NAMED_STRUCT: u64 = 4;
    pub const NUMBERED_STRUCT: u64 = 5;
    pub const FUNCTION: u64 = 6;
    pub const TARGET: u64 = 7;
}

/// What follows the name of a struct.
pub mod struct_code {
    pub const OPAQUE: u64 = 0;
    pub const PLAIN: u64 = 1;
    pub const PACKED: u64 = 2;
}

/// The tags of a reference to a constant.
pub mod constant_tag {
    pub const TABLE: u8 = 0;
    /// The address of a global, as a `ptr`.
    pub const GLOBAL: u8 = 1;
    /// One less than the width, which is at most 64. The signed value follows.
    pub const INT: u8 = 2;
    /// A reference to metadata follows.
    pub const METADATA: u8 = 3;
}

/// The kinds of entry in the table of constants.
pub mod constant_code {
    pub const ZERO: u64 = 0;
    pub const UNDEF: u64 = 1;
    pub const POISON: u64 = 2;
    pub const WIDE_INT: u64 = 3;
    pub const FLOAT: u64 = 4;
    pub const GLOBAL: u64 = 5;
    pub const BYTES: u64 = 6;
    pub const AGGREGATE: u64 = 7;
    pub const SPLAT: u64 = 8;
    pub const EXPRESSION: u64 = 9;
    pub const BLOCK_ADDRESS: u64 = 10;
    pub const DSO_LOCAL_EQUIVALENT: u64 = 11;
    pub const NO_CFI: u64 = 12;
    pub const PTR_AUTH: u64 = 13;
    pub const INLINE_ASM: u64 = 14;
}

/// The tags of a reference to metadata.
pub mod metadata_tag {
    /// Zero for null, and otherwise one more than the signed distance from a base.
    pub const NODE: u8 = 0;
    pub const STRING: u8 = 1;
    pub const NUMBER: u8 = 2;
    /// A reference to a constant follows.
    pub const CONSTANT: u8 = 3;
}

/// The tags of a step in the table of nodes.
pub mod node_tag {
    /// The next node, which has this form.
    pub const NEW: u8 = 0;
    /// The next node, whose content comes later.
    pub const RESERVE: u8 = 1;
    /// The content, in this form, of the reserved node whose distance follows.
    pub const FILL: u8 = 2;
    /// The next form.
    pub const FORM: u8 = 3;
}

/// The kinds of global.
pub mod global_code {
    pub const VARIABLE: u64 = 0;
    pub const FUNCTION: u64 = 1;
    pub const ALIAS: u64 = 2;
    pub const IFUNC: u64 = 3;
}

/// The kinds of operand of a debug record.
pub mod record_code {
    pub const VALUE: u64 = 0;
    pub const LIST: u64 = 1;
    pub const METADATA: u64 = 2;
}

/// A signed number as an unsigned one that is small when its magnitude is.
#[inline]
pub fn zigzag(number: i64) -> u64 {
    (number << 1 ^ number >> 63) as u64
}

#[inline]
pub fn unzigzag(number: u64) -> i64 {
    (number >> 1) as i64 ^ -((number & 1) as i64)
}

/// Bytes that are being written.
#[derive(Default)]
pub struct Sink(pub Vec<u8>);

impl Sink {
    /// Seven bits to a byte, lowest first. The top bit says that more follow.
    #[inline]
    pub fn number(&mut self, number: impl Into<u64>) {
        let mut number: u64 = number.into();
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    #[inline]
    pub fn count(&mut self, count: usize) {
        self.number(count as u64);
    }

    #[inline]
    pub fn signed(&mut self, number: i64) {
        self.number(zigzag(number));
    }

    /// As [`Self::number`] for `number * 4 + tag`, which may need 66 bits.
    #[inline]
    pub fn tagged(&mut self, tag: u8, number: impl Into<u64>) {
        let number: u64 = number.into();
        self.0.push(tag | (number as u8 & 0x1f) << 2 | u8::from(number >= 0x20) << 7);
        if number >= 0x20 {
            self.number(number >> 5);
        }
    }

    /// Zero for nothing, and otherwise one more than the number.
    pub fn optional(&mut self, number: Option<u32>) {
        self.number(number.map_or(0, |number| u64::from(number) + 1));
    }

    /// A number with one bit for each flag, lowest first.
    pub fn flags<const COUNT: usize>(&mut self, flags: [bool; COUNT]) {
        self.number(flags.iter().rev().fold(0, |bits: u64, &flag| bits << 1 | u64::from(flag)));
    }

    /// A length, and that many bytes.
    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.count(bytes.len());
        self.0.extend_from_slice(bytes);
    }
}

/// What is wrong with a file whose checksum matches. Behind a thin pointer, so that results fit in registers.
#[derive(Clone, Copy, Debug)]
pub struct Damage(pub &'static &'static str);

pub type Decoded<T = ()> = Result<T, Damage>;

pub const ENDS_EARLY: Damage = Damage(&"a part of it ends too early");
pub const OUT_OF_RANGE: Damage = Damage(&"a number is out of range");
pub const UNKNOWN_CODE: Damage = Damage(&"it holds an unknown code");
pub const DANGLING: Damage = Damage(&"it refers to something that it does not define");

/// Bytes that are being read. Each method undoes the one of [`Sink`] that has its name.
#[derive(Clone, Copy, Default)]
pub struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    #[inline]
    fn byte(&mut self) -> Decoded<u8> {
        self.0.split_off_first().copied().ok_or(ENDS_EARLY)
    }

    #[inline(always)]
    pub fn number(&mut self) -> Decoded<u64> {
        match *self.0 {
            [low @ ..0x80, ref rest @ ..] => {
                self.0 = rest;
                Ok(low.into())
            }
            [low, high @ ..0x80, ref rest @ ..] => {
                self.0 = rest;
                Ok(u64::from(low & 0x7f) | u64::from(high) << 7)
            }
            _ => {
                let (number, rest) = self.long_number()?;
                *self = rest;
                Ok(number)
            }
        }
    }

    /// Takes the cursor by value, so that the caller's can stay in registers.
    fn long_number(mut self) -> Decoded<(u64, Self)> {
        let mut number: u128 = 0;
        for shift in (0..64).step_by(7) {
            let byte: u8 = self.byte()?;
            number |= u128::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok((narrow(number)?, self));
            }
        }
        Err(OUT_OF_RANGE)
    }

    /// A number that must fit a narrower type.
    #[inline]
    pub fn small<T: TryFrom<u64>>(&mut self) -> Decoded<T> {
        narrow(self.number()?)
    }

    /// The length of a list whose items each take a byte or more, so it is safe to make room for them.
    #[inline]
    pub fn count(&mut self) -> Decoded<usize> {
        let count: usize = self.small()?;
        if count <= self.0.len() { Ok(count) } else { Err(ENDS_EARLY) }
    }

    #[inline]
    pub fn signed(&mut self) -> Decoded<i64> {
        self.number().map(unzigzag)
    }

    #[inline]
    pub fn tagged(&mut self) -> Decoded<(u8, u64)> {
        let first: u8 = self.byte()?;
        let high: u64 = if first < 0x80 { 0 } else { self.number()?.checked_mul(0x20).ok_or(OUT_OF_RANGE)? };
        Ok((first & 3, high | u64::from(first >> 2 & 0x1f)))
    }

    pub fn optional(&mut self) -> Decoded<Option<u32>> {
        self.number()?.checked_sub(1).map(narrow).transpose()
    }

    pub fn flags<const COUNT: usize>(&mut self) -> Decoded<[bool; COUNT]> {
        let bits: u64 = self.number()?;
        if bits >> COUNT == 0 { Ok(std::array::from_fn(|bit| bits >> bit & 1 != 0)) } else { Err(UNKNOWN_CODE) }
    }

    #[inline]
    pub fn bytes(&mut self) -> Decoded<&'a [u8]> {
        let length: usize = self.small()?;
        self.take(length)
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> Decoded<&'a [u8]> {
        self.0.split_off(..length).ok_or(ENDS_EARLY)
    }

    /// What has the next number as its wire number.
    #[inline]
    pub fn keyword<T>(&mut self, from_wire: impl FnOnce(u32) -> Option<T>) -> Decoded<T> {
        from_wire(self.small()?).ok_or(UNKNOWN_CODE)
    }

    pub fn optional_keyword<T>(&mut self, from_wire: impl FnOnce(u32) -> Option<T>) -> Decoded<Option<T>> {
        self.optional()?.map(|number| from_wire(number).ok_or(UNKNOWN_CODE)).transpose()
    }

    /// The entry of `table` that the next number names.
    #[inline]
    pub fn entry<T: Copy>(&mut self, table: &[T]) -> Decoded<T> {
        lookup(table, self.number()?)
    }

    /// A count, and that many items.
    pub fn list<T, List: FromIterator<T>>(&mut self, mut item: impl FnMut(&mut Self) -> Decoded<T>) -> Decoded<List> {
        (0..self.count()?).map(|_| item(self)).collect()
    }

    pub fn finish(self) -> Decoded {
        if self.0.is_empty() { Ok(()) } else { Err(Damage(&"a part of it is longer than its content")) }
    }
}

#[inline]
pub fn narrow<Wide, T: TryFrom<Wide>>(number: Wide) -> Decoded<T> {
    T::try_from(number).map_err(|_| OUT_OF_RANGE)
}

#[inline]
pub fn lookup<T: Copy>(table: &[T], index: u64) -> Decoded<T> {
    usize::try_from(index).ok().and_then(|index| table.get(index)).copied().ok_or(DANGLING)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_length_come_back() {
        for number in (0..64).flat_map(|bit| [1u64 << bit, (1 << bit) - 1]).chain([u64::MAX]) {
            let mut sink = Sink::default();
            sink.number(number);
            sink.tagged(3, number);
            sink.signed(number as i64);
            let mut cursor = Cursor(&sink.0);
            assert_eq!(cursor.number().unwrap(), number);
            assert_eq!(cursor.tagged().unwrap(), (3, number));
            assert_eq!(cursor.signed().unwrap(), number as i64);
            cursor.finish().unwrap();
        }
    }
}
