//! Chains of vector operations that one instruction does. Front ends spell some of SSE's own functions this way.
//!
//! The earlier links of a chain have been expanded by the time that its last is seen. Selection drops them if unused.

use iced_x86::Code::{self, *};
use ir_core::{Flags, IntPredicate, Op, Properties, Type, Value};

use super::Lanes;
use crate::legalize::shape::Shape;
use crate::legalize::{Legalizer, Operation, Parts};
use crate::target::Features;

/// A vector is put together anew from a chain of up to this many insertions.
const MAX_INSERTIONS: u32 = 32;

/// The operation that made a value, with its operands. The last fills the places that are left.
pub(in crate::legalize) type Recipe = (Op, [Value; 3]);

impl Legalizer<'_> {
    pub(super) fn note_recipe(&mut self, result: Value, Operation { op, operands, .. }: Operation<'_>) {
        if op.is(Properties::BINARY | Properties::CAST)
            || matches!(op, Op::ICmp(_) | Op::InsertElement | Op::ExtractElement)
        {
            self.recipes.insert(result, (op, std::array::from_fn(|index| operands[index.min(operands.len() - 1)])));
        }
    }

    /// The result of an operation that ends such a chain.
    pub(super) fn idiom(&mut self, Operation { op, ty, operands }: Operation<'_>) -> Option<Value> {
        let is_packed = |value: &Value| self.shape(self.type_of(*value)) == Shape::Packed;
        match (op, operands) {
            (Op::InsertElement, &[vector, element, index]) if is_packed(&vector) => {
                self.assemble([vector, element, index], ty)
            }
            _ if !operands.iter().all(is_packed) => None,
            (Op::Trunc, &[wide]) if self.is_mask(ty) => self.signs_of(self.shifted(wide, self.bits_of(wide) - 1)?),
            (Op::Trunc, &[wide]) => {
                self.high_product(wide, ty).or_else(|| self.average(wide, ty)).or_else(|| self.pack_clamped(wide, ty))
            }
            (Op::ICmp(IntPredicate::Slt), &[value, zero]) if self.context.is_zero(zero) => self.signs_of(value),
            (Op::BitCast, &[mask]) if ty.is_int() && self.is_mask(self.type_of(mask)) => self.gather_signs(mask, ty),
            (Op::Mul, &[left, right]) if self.element_bits(ty) == 64 => self.dword_product([left, right]),
            (Op::Mul, &[left, right]) if self.element_bits(ty) == 32 && !self.has(Features::SSE41) => {
                self.word_product([left, right], ty)
            }
            _ => None,
        }
    }

    fn made_by(&self, vector: Value, op: Op) -> Option<[Value; 2]> {
        self.recipes.get(&vector).filter(|recipe| recipe.0 == op).map(|&(_, [first, second, _])| [first, second])
    }

    /// `x`, if `vector` is `x op number`.
    fn with_uniform(&self, vector: Value, op: Op, number: u64) -> Option<Value> {
        self.made_by(vector, op)
            .filter(|&[_, right]| self.uniform_constant(right) == Some(number))
            .map(|[left, _]| left)
    }

    fn shifted(&self, vector: Value, count: u32) -> Option<Value> {
        [Op::LShr, Op::AShr].into_iter().find_map(|op| self.with_uniform(vector, op, count.into()))
    }

    /// The two vectors of type `ty` that `extension` makes these of.
    fn before_extension(&self, wide: [Value; 2], extension: Op, ty: Type) -> Option<[Value; 2]> {
        let [left, right] = wide.map(|wide| match wide.as_constant() {
            Some(constant) => {
                let cast = |op: Op, to: Type, from| ir_core::fold::fold(self.module, op, Flags::NONE, to, &[from]);
                let narrow = cast(Op::Trunc, ty, constant)?;
                (cast(extension, self.type_of(wide), narrow) == Some(constant)).then_some(narrow.into())
            }
            None => self.made_by(wide, extension).map(|[narrow, _]| narrow).filter(|&it| self.type_of(it) == ty),
        });
        Some([left?, right?])
    }

    /// A vector whose every element has been inserted, as by `_mm_set_ps`. It may be a broadcast or a shuffle.
    fn assemble(&mut self, last: [Value; 3], ty: Type) -> Option<Value> {
        let length: u32 = Some(self.length(ty)).filter(|&length| length <= MAX_INSERTIONS)?;
        let earlier =
            |later: &[Value; 3]| self.recipes.get(&later[0]).filter(|it| it.0 == Op::InsertElement).map(|it| it.1);
        let mut elements: Vec<Option<Value>> = vec![None; length as usize];
        for [_, element, index] in std::iter::successors(Some(last), earlier).take(length as usize) {
            elements.get_mut(usize::try_from(self.context.as_unsigned(index)?).ok()?)?.get_or_insert(element);
        }
        let elements: Vec<Value> = elements.into_iter().collect::<Option<_>>()?;
        let source: Option<Value> = self
            .made_by(elements[0], Op::ExtractElement)
            .map(|[source, _]| source)
            .filter(|&it| self.type_of(it) == ty);
        let lane_of = |&element: &Value| {
            let [vector, index] = self.made_by(element, Op::ExtractElement)?;
            self.context
                .as_unsigned(index)
                .filter(|&index| Some(vector) == source && index < length.into())
                .map(|index| Some(index as u32))
        };
        Some(match (source, elements.iter().map(lane_of).collect::<Option<Vec<Option<u32>>>>()) {
            (Some(source), Some(lanes)) => self.shuffle([source; 2], &lanes),
            _ if elements.iter().all(|&element| element == elements[0]) => self.broadcast(elements[0], length),
            _ => self.vector_of(ty, &elements),
        })
    }

    /// The mask that a vector is the sign extension of.
    fn signs_of(&self, vector: Value) -> Option<Value> {
        self.made_by(vector, Op::SExt).map(|[mask, _]| mask).filter(|&mask| self.is_mask(self.type_of(mask)))
    }

    /// `bitcast (x < 0)`
    fn gather_signs(&mut self, mask: Value, ty: Type) -> Option<Value> {
        let [value, zero] = self.made_by(mask, Op::ICmp(IntPredicate::Slt))?;
        let is_direct: bool =
            self.shape(self.type_of(value)) == Shape::Packed && matches!(self.bits_of(value), 8 | 32 | 64);
        (is_direct && self.context.is_zero(zero)).then(|| {
            let lanes: Lanes = self.lanes(value);
            self.sign_bits(&lanes, ty)
        })
    }

    /// Two factors as vectors of 16-bit lanes, and the instruction that gives the high halves of their products.
    fn word_factors(&self, factors: [Value; 2]) -> Option<([Value; 2], Code)> {
        let words: Type = self.context.with_scalar_type(self.type_of(factors[0]), Type::I16);
        [(Op::SExt, Pmulhw_xmm_xmmm128), (Op::ZExt, Pmulhuw_xmm_xmmm128)]
            .into_iter()
            .find_map(|(extension, code)| Some((self.before_extension(factors, extension, words)?, code)))
    }

    fn pairwise(&mut self, code: Code, operands: [Value; 2]) -> Value {
        let ty: Type = self.type_of(operands[0]);
        self.per_register(ty, operands, |legalizer, [left, right]| legalizer.sse_commutative(code, left, right))
    }

    /// `trunc ((ext x * ext y) >> 16)`
    fn high_product(&mut self, wide: Value, ty: Type) -> Option<Value> {
        let product: Value =
            self.shifted(wide, 16).filter(|_| self.element_bits(ty) == 16 && self.bits_of(wide) >= 32)?;
        let (factors, code) = self.word_factors(self.made_by(product, Op::Mul)?)?;
        Some(self.pairwise(code, factors))
    }

    /// `ext x * ext y` from 16-bit lanes, whose low and high halves are interleaved.
    fn word_product(&mut self, factors: [Value; 2], ty: Type) -> Option<Value> {
        let (factors, code) = self.word_factors(factors)?;
        let [low, high] = [Pmullw_xmm_xmmm128, code].map(|code| self.pairwise(code, factors));
        let (low, mut high): (Lanes, _) = (self.lanes(low), self.parts(high).into_iter());
        let parts: Parts = self.doubled(&low, |_, _| high.next().expect("both have as many registers")).parts;
        Some(self.join(ty, &parts))
    }

    /// `(x & 0xffffffff) * (y & 0xffffffff)`
    fn dword_product(&mut self, factors: [Value; 2]) -> Option<Value> {
        let [left, right] = factors.map(|factor| self.with_uniform(factor, Op::And, u32::MAX.into()));
        Some(self.pairwise(Pmuludq_xmm_xmmm128, [left?, right?]))
    }

    /// `trunc ((zext x + zext y + 1) >> 1)`
    fn average(&mut self, wide: Value, ty: Type) -> Option<Value> {
        let code: Code = match self.element_bits(ty) {
            8 => Pavgb_xmm_xmmm128,
            16 => Pavgw_xmm_xmmm128,
            _ => return None,
        };
        let sum: Value = self.with_uniform(self.with_uniform(wide, Op::LShr, 1)?, Op::Add, 1)?;
        let terms: [Value; 2] = self.before_extension(self.made_by(sum, Op::Add)?, Op::ZExt, ty)?;
        Some(self.pairwise(code, terms))
    }
}
