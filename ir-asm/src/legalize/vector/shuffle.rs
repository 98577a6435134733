//! Shuffles. Each register of the result is described byte by byte, and matched against what SSE can do, cheapest
//! first. The last resorts can do any shuffle with SSE2 alone.

use iced_x86::Code::*;
use ir_core::{Type, Value};
use smallvec::SmallVec;

use super::native::{UNPACK_HIGH, UNPACK_LOW, for_width, repeated};
use super::{Known, Lanes, Native, Operands, XMM, XMM_BITS};
use crate::legalize::shape::Shape;
use crate::legalize::{Legalizer, Parts};
use crate::target::Features;

/// For each byte of a register, which byte of its sources it is, if that matters. Each source has 16.
pub(super) type Pattern = [Option<u32>; 16];
/// The same for wider lanes.
type Choices = SmallVec<[Option<u32>; 8]>;

/// The pattern in which `source` says which lane of this width each lane is.
pub(super) fn lane_pattern(bits: u32, source: impl Fn(u32) -> Option<u32>) -> Pattern {
    let width: u32 = bits / 8;
    std::array::from_fn(|byte| source(byte as u32 / width).map(|lane| lane * width + byte as u32 % width))
}

/// The lanes that a pattern chooses, if it moves whole lanes of this width.
fn whole_lanes(pattern: Pattern, bits: u32) -> Option<Choices> {
    let first_source = |bytes: &[Option<u32>]| bytes.iter().flatten().next().map(|byte| byte / (bits / 8));
    let lanes: Choices = pattern.chunks(bits as usize / 8).map(first_source).collect();
    fits(pattern, 2, lane_pattern(bits, |lane| lanes[lane as usize])).then_some(lanes)
}

/// Whether `offered` gives what `wanted` asks for. If there is one source, it stands for both of `offered`'s.
fn fits(wanted: Pattern, sources: u32, offered: Pattern) -> bool {
    std::iter::zip(wanted, offered)
        .all(|(wanted, offered)| wanted.is_none() || wanted == offered.map(|byte| byte % (16 * sources)))
}

/// The immediate that chooses these four lanes, each among four.
fn order(lanes: &[Option<u32>]) -> u8 {
    (0..).zip(lanes).map(|(index, lane)| (lane.unwrap_or(index) as u8 % 4) << (2 * index)).sum()
}

/// The at most two different values among `choices`.
fn two_at_most(mut choices: impl Iterator<Item = u32>) -> Option<[u32; 2]> {
    let first: u32 = choices.next().unwrap_or(0);
    let second: u32 = choices.find(|&choice| choice != first).unwrap_or(first);
    choices.all(|choice| choice == first || choice == second).then_some([first, second])
}

/// The register that has ones in the bytes for which `is_set` holds.
fn byte_mask(is_set: impl Fn(usize) -> bool) -> u128 {
    u128::from_le_bytes(std::array::from_fn(|byte| if is_set(byte) { u8::MAX } else { 0 }))
}

impl Legalizer<'_> {
    pub(super) fn expand_shuffle(&mut self, ty: Type, operands: &[Value]) -> Value {
        let length: u32 = self.length(self.type_of(operands[0]));
        let choice = |index: u32| {
            let chosen = self.context.as_unsigned(self.constant_element(operands[2], index)?)? as u32;
            (!self.context.is_undef_or_poison(operands[usize::from(chosen >= length)])).then_some(chosen)
        };
        let choices: Vec<Option<u32>> = (0..self.length(ty)).map(choice).collect();
        self.shuffle([operands[0], operands[1]], &choices)
    }

    /// The vector of the chosen elements of two others.
    pub(super) fn shuffle(&mut self, sources: [Value; 2], choices: &[Option<u32>]) -> Value {
        let from: Type = self.type_of(sources[0]);
        let ty: Type = self.context.vector_type(self.context.scalar_type(from), choices.len() as u32);
        if self.shape(ty) != Shape::Packed || self.shape(from) != Shape::Packed {
            let elements: Vec<Value> = sources.map(|source| self.elements(source)).concat();
            let chosen: Vec<Value> = choices.iter().map(|choice| elements[choice.unwrap_or(0) as usize]).collect();
            return self.vector_of(ty, &chosen);
        }
        let (bits, is_mask) = (self.lane_bits(ty), self.is_mask(ty));
        let [first, second]: [Lanes; 2] =
            sources.map(|source| if is_mask { self.mask_lanes(source, bits) } else { self.lanes(source) });
        let spare: u32 = first.parts.len() as u32 * (XMM_BITS / bits) - first.count;
        let registers: Parts = first.parts.into_iter().chain(second.parts).collect();
        let part = |choices: &[Option<u32>]| {
            // Even a poison element of a mask must be all ones or all zeros.
            let choice = |lane: u32| choices.get(lane as usize)?.or(is_mask.then_some(0));
            let past_spare = |lane: u32| if lane < first.count { lane } else { lane + spare };
            self.gather_bytes(&registers, lane_pattern(bits, |lane| choice(lane).map(past_spare)))
        };
        let parts: Parts = choices.chunks((XMM_BITS / bits) as usize).map(part).collect();
        let result: Value = self.join(ty, &parts);
        if choices[0].is_some() && choices.iter().all(|&choice| choice == choices[0]) {
            self.known.insert(result, Known::Uniform);
        }
        result
    }

    /// A register made of the bytes of any number of others.
    fn gather_bytes(&mut self, registers: &[Value], pattern: Pattern) -> Value {
        let mut used: SmallVec<[u32; 16]> = pattern.iter().flatten().map(|byte| byte / 16).collect();
        used.sort_unstable();
        used.dedup();
        let (mut result, mut done): (Value, Pattern) = (self.register(0), [None; 16]);
        for pair in used.chunks(2) {
            let within = |byte: u32| Some(pair.iter().position(|&used| used == byte / 16)? as u32 * 16 + byte % 16);
            let own: Pattern = pattern.map(|byte| within(byte?));
            let next: Value =
                self.shuffle_registers(registers[pair[0] as usize], registers[pair[pair.len() - 1] as usize], own);
            let merged: Pattern = std::array::from_fn(|byte| own[byte].map(|_| 16 + byte as u32).or(done[byte]));
            result = self.shuffle_registers(result, next, merged);
            done = merged.map(|byte| byte.map(|byte| byte % 16));
        }
        result
    }

    /// A register made of the bytes of two others.
    pub(super) fn shuffle_registers(&mut self, first: Value, second: Value, pattern: Pattern) -> Value {
        let only = |source: u32| pattern.map(|byte| byte.filter(|byte| byte / 16 == source).map(|byte| byte % 16));
        let [from_first, from_second]: [Pattern; 2] = [only(0), only(1)];
        if first == second || from_second == [None; 16] {
            return self.permute(first, pattern.map(|byte| byte.map(|byte| byte % 16)));
        }
        if from_first == [None; 16] {
            return self.permute(second, from_second);
        }
        for (low, high, pattern) in [(first, second, pattern), (second, first, pattern.map(|byte| Some(byte? ^ 16)))] {
            let direct = self.interleave(low, high, 2, pattern).or_else(|| self.merge_dwords(low, high, pattern));
            if let Some(result) = direct.or_else(|| self.pack_or_align(low, high, 2, pattern)) {
                return result;
            }
        }
        let (first, second) = (self.permute(first, from_first), self.permute(second, from_second));
        let in_place: Pattern = std::array::from_fn(|byte| Some(pattern[byte]? / 16 * 16 + byte as u32));
        match whole_lanes(in_place, 16).filter(|_| self.has(Features::SSE41)) {
            Some(words) => {
                let taken: u32 = (0..).zip(words).map(|(index, word)| u32::from(word >= Some(8)) << index).sum();
                self.sse_with(Pblendw_xmm_xmmm128_imm8, &[first, second], taken)
            }
            None => self.blend(self.register(byte_mask(|byte| from_second[byte].is_some())), second, first),
        }
    }

    /// The unpacking instructions, which take lanes from each source in turn.
    fn interleave(&mut self, low: Value, high: Value, sources: u32, pattern: Pattern) -> Option<Value> {
        let mut candidates = [64, 32, 16, 8].into_iter().flat_map(|bits| [(bits, 0), (bits, 1)]);
        let (bits, half) = candidates.find(|&(bits, half)| {
            let count: u32 = XMM_BITS / bits;
            fits(pattern, sources, lane_pattern(bits, |lane| Some(lane % 2 * count + half * count / 2 + lane / 2)))
        })?;
        Some(self.sse(for_width(if half == 0 { &UNPACK_LOW } else { &UNPACK_HIGH }, bits), low, high))
    }

    /// The shuffles of 32-bit lanes that replace the first, or that take at most two lanes from each source.
    fn merge_dwords(&mut self, low: Value, high: Value, pattern: Pattern) -> Option<Value> {
        let lanes: Choices = whole_lanes(pattern, 32)?;
        if fits(pattern, 2, lane_pattern(32, |lane| Some(if lane == 0 { 4 } else { lane }))) {
            return Some(self.native(Native::new(Movss_xmm_xmmm32, Operands::TiedRegisters), XMM, &[low, high]));
        }
        if (0..).zip(&lanes).all(|(index, lane)| lane.is_none_or(|lane| lane / 4 == index / 2)) {
            return Some(self.sse_with(Shufps_xmm_xmmm128_imm8, &[low, high], order(&lanes).into()));
        }
        // With the sources exchanged, one instruction may yet do.
        if (0..).zip(&lanes).all(|(index, lane)| lane.is_none_or(|lane| lane / 4 != index / 2)) {
            return None;
        }
        let from = |source: u32| two_at_most(lanes.iter().flatten().copied().filter(|lane| lane / 4 == source));
        let picked: Choices = from(0)?.into_iter().chain(from(1)?).map(Some).collect();
        let both: Value = self.sse_with(Shufps_xmm_xmmm128_imm8, &[low, high], order(&picked).into());
        let position = |lane: u32| picked.iter().position(|&picked| picked == lanes[lane as usize]);
        Some(self.permute(both, lane_pattern(32, |lane| position(lane).map(|position| position as u32))))
    }

    /// Every other byte or word of the two sources, or 16 bytes in a row.
    fn pack_or_align(&mut self, low: Value, high: Value, sources: u32, pattern: Pattern) -> Option<Value> {
        if let Some(start) = (1..16).find(|&start| fits(pattern, sources, lane_pattern(8, |byte| Some(start + byte)))) {
            if self.has(Features::SSSE3) {
                return Some(self.sse_with(Palignr_xmm_xmmm128_imm8, &[high, low], start));
            }
            let [low, high] =
                [(Psrldq_xmm_imm8, low, start), (Pslldq_xmm_imm8, high, 16 - start)].map(|(code, source, count)| {
                    if self.context.is_zero(source) { source } else { self.sse_with(code, &[source], count) }
                });
            return Some(self.or_registers(low, high));
        }
        let (bits, odd) = [(8, 0), (8, 1), (16, 0), (16, 1)]
            .into_iter()
            .find(|&(bits, odd)| fits(pattern, sources, lane_pattern(bits, |lane| Some(2 * lane + odd))))?;
        // The packing instructions saturate, so each lane is first extended over its neighbour.
        let mut extend = |source: Value| match (bits, odd) {
            (8, 0) => self.and_registers(source, self.register(repeated(16, 0xff))),
            (8, _) => self.sse_with(Psrlw_xmm_imm8, &[source], 8),
            _ => {
                let raised: Value = if odd == 0 { self.sse_with(Pslld_xmm_imm8, &[source], 16) } else { source };
                self.sse_with(Psrad_xmm_imm8, &[raised], 16)
            }
        };
        let first: Value = extend(low);
        let second: Value = if high == low { first } else { extend(high) };
        Some(self.sse(if bits == 8 { Packuswb_xmm_xmmm128 } else { Packssdw_xmm_xmmm128 }, first, second))
    }

    /// A register made of the bytes of one other.
    pub(super) fn permute(&mut self, source: Value, pattern: Pattern) -> Value {
        if let Some(bytes) = self.constant_bits(source).map(u128::to_le_bytes) {
            return self.register(u128::from_le_bytes(pattern.map(|byte| byte.map_or(0, |byte| bytes[byte as usize]))));
        }
        if fits(pattern, 1, lane_pattern(8, Some)) {
            return source;
        }
        if let Some(lanes) = whole_lanes(pattern, 32) {
            return self.sse_permute(Pshufd_xmm_xmmm128_imm8, source, order(&lanes));
        }
        for count in 1..16 {
            if fits(pattern, 2, lane_pattern(8, |byte| Some(byte + count))) {
                return self.sse_with(Psrldq_xmm_imm8, &[source], count);
            }
            if fits(pattern, 1, lane_pattern(8, |byte| byte.checked_sub(count))) {
                return self.sse_with(Pslldq_xmm_imm8, &[source], count);
            }
        }
        if let Some(result) = self.interleave(source, source, 1, pattern) {
            return result;
        }
        if self.has(Features::SSSE3) {
            let control: u128 = u128::from_le_bytes(pattern.map(|byte| byte.unwrap_or(0) as u8));
            return self.sse(Pshufb_xmm_xmmm128, source, self.register(control));
        }
        match whole_lanes(pattern, 16) {
            Some(words) => self.permute_words(source, &words),
            None => {
                self.pack_or_align(source, source, 1, pattern).unwrap_or_else(|| self.permute_bytes(source, pattern))
            }
        }
    }

    /// Brings to each half the two 32-bit lanes that it needs, and orders the words within the halves.
    fn permute_words(&mut self, source: Value, words: &[Option<u32>]) -> Value {
        let needs = |half: usize| {
            let (mut dwords, own) = (words[4 * half..][..4].iter().flatten().map(|word| word / 2), 2 * half as u32);
            if dwords.clone().all(|dword| dword / 2 == own / 2) {
                Some([own, own + 1])
            } else {
                two_at_most(&mut dwords)
            }
        };
        let (Some(low), Some(high)) = (needs(0), needs(1)) else {
            // Either half of the source is only two such lanes.
            let [from_low, from_high] = [0, 1].map(|half| {
                let words: Choices = words.iter().map(|word| word.filter(|word| word / 4 == half)).collect();
                self.permute_words(source, &words)
            });
            return self.blend(self.register(byte_mask(|byte| words[byte / 2] >= Some(4))), from_high, from_low);
        };
        let mut result: Value =
            self.permute(source, lane_pattern(32, |lane| Some([low, high].as_flattened()[lane as usize])));
        for (code, dwords, words) in
            [(Pshuflw_xmm_xmmm128_imm8, low, &words[..4]), (Pshufhw_xmm_xmmm128_imm8, high, &words[4..])]
        {
            let position = |word: u32| 2 * u32::from(word / 2 != dwords[0]) + word % 2;
            let positions: Choices = words.iter().map(|word| word.map(position)).collect();
            if order(&positions) != order(&[None; 4]) {
                result = self.sse_permute(code, result, order(&positions));
            }
        }
        result
    }

    /// Doubles each byte into a word, and shuffles the words: once for the even bytes and once for the odd.
    fn permute_bytes(&mut self, source: Value, pattern: Pattern) -> Value {
        if fits(pattern, 1, lane_pattern(8, |byte| Some(byte ^ 1))) {
            let [raised, lowered] = [Psllw_xmm_imm8, Psrlw_xmm_imm8].map(|code| self.sse_with(code, &[source], 8));
            return self.or_registers(raised, lowered);
        }
        // Reversing the bytes of wider lanes is reversing their words, and then the bytes of those.
        if let Some(words) = whole_lanes(std::array::from_fn(|byte| pattern[byte ^ 1]), 16) {
            let ordered: Value = self.permute_words(source, &words);
            return self.permute_bytes(ordered, lane_pattern(8, |byte| Some(byte ^ 1)));
        }
        let [low, high] = [UNPACK_LOW[0], UNPACK_HIGH[0]].map(|code| self.sse(code, source, source));
        let [even, odd] = [0, 1].map(|odd| lane_pattern(16, |word| pattern[(2 * word + odd) as usize]));
        let even_bytes: Value = self.shuffle_registers(low, high, even);
        if fits(odd, 2, even) {
            return even_bytes;
        }
        let odd_bytes: Value = self.shuffle_registers(low, high, odd);
        self.blend(self.register(repeated(16, 0xff)), even_bytes, odd_bytes)
    }
}
