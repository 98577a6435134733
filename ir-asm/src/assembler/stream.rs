//! The code of one section while it is being assembled, and the choice between short and near jumps.
//!
//! Jumps and padding are kept out of the bytes, as gaps whose sizes are settled at the end. Every jump starts short, and
//! each round lengthens those that don't reach. A chain of jumps that push each other out of range could need a round
//! for each link, so after a few rounds a jump stays short only if it reaches whatever the other gaps become.

use iced_x86::ConditionCode;
use ir_core::{Align, EntityRef};
use object::elf;

use crate::object::{Content, Fixup, Label, Padding, Reach, Reference, Referent};

const EXACT_ROUNDS: usize = 8;
const SHORT_JUMP_BYTES: u32 = 2;

/// The instructions that do nothing, by their length less one.
const NOPS: [&[u8]; 10] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0x00],
    &[0x0f, 0x1f, 0x40, 0x00],
    &[0x0f, 0x1f, 0x44, 0x00, 0x00],
    &[0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00],
    &[0x0f, 0x1f, 0x80, 0x00, 0x00, 0x00, 0x00],
    &[0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
    &[0x66, 0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
    &[0x66, 0x2e, 0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
];

/// A place in a stream, before the gaps have sizes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Position {
    pub stream: u32,
    /// Without the gaps.
    pub offset: u32,
    pub gaps_before: u32,
}

/// What a gap holds.
#[derive(Clone, Copy, Debug)]
pub enum Filling {
    Jump(Option<ConditionCode>, Label),
    Padding(Padding),
}

impl Filling {
    fn largest_size(self) -> u32 {
        match self {
            Self::Jump(None, _) => 5,
            Self::Jump(Some(_), _) => 6,
            Self::Padding(padding) => padding.size_at(1).max(padding.max_skip.min((1 << padding.log2) - 1)),
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Gap {
    offset: u32,
    size: u32,
    filling: Filling,
}

/// The content of one section, and the gaps in it.
#[derive(Debug, Default)]
pub struct Stream {
    /// The index of the fragment that this becomes.
    pub index: u32,
    pub content: Content,
    pub align: Align,
    /// No less than all padding can come to.
    pub largest_padding: u64,
    gaps: Vec<Gap>,
    /// The total size of the first `n` gaps.
    growth: Vec<u32>,
}

impl Stream {
    #[inline]
    pub fn position(&self) -> Position {
        Position { stream: self.index, offset: self.content.size() as u32, gaps_before: self.gaps.len() as u32 }
    }

    #[inline]
    pub fn push_gap(&mut self, filling: Filling) {
        self.gaps.push(Gap { offset: self.content.filled().len() as u32, size: SHORT_JUMP_BYTES, filling });
    }

    /// Where a position ends up. The gaps must have been measured.
    #[inline]
    pub fn final_offset(&self, position: Position) -> u32 {
        position.offset + self.growth[position.gaps_before as usize]
    }

    /// Settles the size of each gap, given where the labels are.
    pub fn relax(&mut self, labels: &[Position]) {
        for _ in 0..EXACT_ROUNDS {
            self.measure();
            if !self.lengthen_jumps(labels) {
                return;
            }
        }
        for (index, gap) in self.gaps.iter().enumerate() {
            self.growth[index + 1] = self.growth[index] + gap.filling.largest_size();
        }
        self.lengthen_jumps(labels);
        self.measure();
    }

    fn measure(&mut self) {
        let mut total: u32 = 0;
        self.growth.clear();
        self.growth.push(0);
        self.growth.extend(self.gaps.iter_mut().map(|gap| {
            if let Filling::Padding(padding) = gap.filling {
                gap.size = padding.size_at(gap.offset + total);
            }
            total += gap.size;
            total
        }));
    }

    /// Makes near the short jumps that don't reach, and says whether there were any.
    fn lengthen_jumps(&mut self, labels: &[Position]) -> bool {
        let mut changed: bool = false;
        for index in 0..self.gaps.len() {
            if let Gap { size: SHORT_JUMP_BYTES, filling: filling @ Filling::Jump(_, label), .. } = self.gaps[index]
                && self.displacement(index, labels[label.index()]).is_none_or(|bytes| i8::try_from(bytes).is_err())
            {
                self.gaps[index].size = filling.largest_size();
                changed = true;
            }
        }
        changed
    }

    /// The distance from the end of a gap to a position, if that is in this stream.
    #[inline]
    fn displacement(&self, gap: usize, target: Position) -> Option<i32> {
        let end: u32 = self.gaps[gap].offset + self.growth[gap + 1];
        (target.stream == self.index).then(|| self.final_offset(target).wrapping_sub(end) as i32)
    }

    /// The content with its gaps filled.
    pub fn fill(&mut self, labels: &[Position]) -> Content {
        let source: &Content = &self.content;
        let mut result = Content {
            bytes: Vec::with_capacity(source.bytes.len() + self.growth[self.gaps.len()] as usize),
            fixups: Vec::with_capacity(source.fixups.len()),
            trailing_zeros: source.trailing_zeros,
            listing: None,
        };
        let mut fixups = source.fixups.iter().peekable();
        let mut copied: usize = 0;
        for index in 0..=self.gaps.len() {
            let end: usize = self.gaps.get(index).map_or(source.bytes.len(), |gap| gap.offset as usize);
            result.bytes.extend_from_slice(&source.bytes[copied..end]);
            copied = end;
            while let Some(&fixup) = fixups.next_if(|fixup| (fixup.offset as usize) < end) {
                result.fixups.push(Fixup { offset: fixup.offset + self.growth[index], ..fixup });
            }
            if index < self.gaps.len() {
                self.fill_gap(index, labels, &mut result);
            }
        }
        result.listing = self.content.listing.as_mut().map(std::mem::take);
        result
    }

    fn fill_gap(&self, index: usize, labels: &[Position], result: &mut Content) {
        let Gap { size, filling, .. } = self.gaps[index];
        let bytes: &mut Vec<u8> = &mut result.bytes;
        let (condition, label) = match filling {
            Filling::Jump(condition, label) => (condition, label),
            Filling::Padding(Padding { fill: Some(byte), .. }) => {
                return bytes.resize(bytes.len() + size as usize, byte);
            }
            Filling::Padding(_) => return push_nops(bytes, size as usize),
        };
        let displacement: Option<i32> = self.displacement(index, labels[label.index()]);
        let value: [u8; 4] = displacement.unwrap_or(0).to_le_bytes();
        let condition: Option<u8> = condition.map(|condition| condition as u8 - ConditionCode::o as u8);
        match (condition, size) {
            (None, SHORT_JUMP_BYTES) => bytes.extend([0xeb, value[0]]),
            (Some(condition), SHORT_JUMP_BYTES) => bytes.extend([0x70 | condition, value[0]]),
            (None, _) => bytes.extend([0xe9].into_iter().chain(value)),
            (Some(condition), _) => bytes.extend([0x0f, 0x80 | condition].into_iter().chain(value)),
        }
        if displacement.is_none() {
            let value = Reference { referent: Referent::Label(label), addend: -4, reach: Reach::Relative }.into();
            result.fixups.push(Fixup {
                offset: bytes.len() as u32 - 4,
                size: 4,
                kind: elf::R_X86_64_PC32 as u8,
                value,
            });
        }
    }

    /// Empties the stream, keeping its memory.
    pub fn clear(&mut self) {
        self.content.bytes.clear();
        self.content.fixups.clear();
        self.content.trailing_zeros = 0;
        self.content.listing.as_mut().map(Vec::clear);
        self.largest_padding = 0;
        self.gaps.clear();
    }
}

/// Appends `count` bytes of instructions that do nothing.
pub fn push_nops(bytes: &mut Vec<u8>, mut count: usize) {
    while count > 0 {
        let nop: &[u8] = NOPS[count.min(NOPS.len()) - 1];
        bytes.extend_from_slice(nop);
        count -= nop.len();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each jump skips the next one and is at the very end of its range, so the last pushes all the others over.
    #[test]
    fn a_long_chain_of_borderline_jumps_lands_on_its_labels() {
        const JUMPS: usize = 100;
        let mut stream = Stream::default();
        let (mut starts, mut labels) = (Vec::new(), Vec::new());
        for index in 0..JUMPS {
            starts.push(stream.position());
            stream.push_gap(Filling::Jump(None, Label::new(index)));
            if index > 0 {
                labels.push(stream.position());
            }
            stream.content.slice(&[0x90; 125]);
        }
        stream.content.slice(&[0x90; 100]);
        labels.push(stream.position());

        stream.relax(&labels);
        let bytes = stream.fill(&labels).bytes;

        for (&start, &label) in starts.iter().zip(&labels) {
            let start = stream.final_offset(start) as usize;
            assert_eq!(bytes[start], 0xe9);
            let displacement = u32::from_le_bytes(bytes[start + 1..start + 5].try_into().unwrap());
            assert_eq!(start as u32 + 5 + displacement, stream.final_offset(label));
        }
    }
}
