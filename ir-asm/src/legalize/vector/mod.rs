//! Vectors: from operations on whole vectors to SSE instructions on the registers that hold them.
//!
//! A *packed* vector lies in 128-bit parts as it would in memory, with junk in the last part's spare lanes. A packed
//! vector of `i1`, a *mask*, has a lane of all ones or all zeros for each element, as wide as LLVM passes it. Any other
//! vector is the parts of its elements. An operation that has no good SSE sequence is done element by element.

mod arithmetic;
mod compare;
mod convert;
mod elements;
mod idioms;
mod intrinsic;
mod memory;
mod native;
mod passing;
mod saturate;
mod shuffle;
mod x86;

use ir_core::layout::GepStep;
use ir_core::{EntityRef, Op, Properties, Type, Value};

pub(super) use idioms::Recipe;
pub(crate) use native::{Native, Operands, Outcome};
pub(super) use passing::Width;
pub(super) use saturate::Clamp;
pub(super) use x86::is_x86_computation;

use super::shape::{MAX_INT_BITS, Shape};
use super::{Legalizer, Operation, Parts};
use crate::target::Features;

/// The type of a part of a packed vector. Selection only has to move it, which it does as for an `fp128`.
pub(super) const XMM: Type = Type::FP128;
const XMM_BITS: u32 = 128;
const MAX_LENGTH: u32 = 1 << 10;
const MAX_BITS: u64 = 1 << 16;

/// The registers of a packed vector.
#[derive(Clone)]
pub(super) struct Lanes {
    /// The width of one lane.
    bits: u32,
    count: u32,
    parts: Parts,
}

/// What is known of a vector from the operation that made it.
pub(super) enum Known {
    /// All its elements are equal.
    Uniform,
    /// It is this mask, in lanes of another width, which its users may well want.
    Mask(Lanes),
}

impl Legalizer<'_> {
    pub(super) fn vector_shape(&self, ty: Type) -> Shape {
        let Some((element, length)) = self.context.fixed_vector(ty) else { return Shape::Unsupported };
        let bits: u32 = self.context.scalar_bits(element);
        match self.shape(element) {
            Shape::Unsupported => Shape::Unsupported,
            _ if self.exceeded_vector_limit(ty).is_some() => Shape::Unsupported,
            Shape::Legal if length > 1 && bits <= 64 => Shape::Packed,
            _ => Shape::Elements,
        }
    }

    /// The limit that a fixed vector is beyond, if any, and its unit.
    pub(super) fn exceeded_vector_limit(&self, ty: Type) -> Option<(u64, &'static str)> {
        let (element, length): (Type, u32) = self.context.fixed_vector(ty)?;
        if length > MAX_LENGTH {
            return Some((MAX_LENGTH.into(), "elements"));
        }
        let limit: u64 = if self.is_bit_packed(ty) { MAX_INT_BITS.into() } else { MAX_BITS };
        (u64::from(self.context.scalar_bits(element)) * u64::from(length) > limit).then_some((limit, "bits"))
    }

    /// How many registers a packed vector takes.
    pub(super) fn register_count(&self, ty: Type) -> usize {
        (self.lane_bits(ty) * self.length(ty)).div_ceil(XMM_BITS) as usize
    }

    /// Expands a pure operation that takes or gives a vector.
    pub(super) fn expand_vector(&mut self, operation: Operation<'_>) -> Value {
        let first_new: usize = self.body.inst_count();
        let result: Value = self.idiom(operation).unwrap_or_else(|| self.expand_vector_plainly(operation));
        // An older value may also be used where these operands are not at hand.
        if result.as_inst().is_some_and(|handle| handle.index() >= first_new) {
            self.note_recipe(result, operation);
        }
        result
    }

    fn expand_vector_plainly(&mut self, operation: Operation<'_>) -> Value {
        let Operation { op, ty, operands } = operation;
        let is_packed: bool = self.shape(ty) == Shape::Packed;
        let packed: Option<Value> = match op {
            Op::BitCast => return self.bitcast_vector(operands[0], ty),
            Op::ExtractElement => return self.extract_element(operands[0], operands[1]),
            Op::InsertElement => return self.insert_element(operands[0], operands[1], operands[2]),
            Op::ShuffleVector => return self.expand_shuffle(ty, operands),
            Op::Freeze => return self.expand_per_part(operation),
            _ if !is_packed => None,
            Op::Select => Some(self.select_lanes(operands[0], operands[1], operands[2])),
            Op::GetElementPtr(source) => self.vector_addresses(source, ty, operands),
            _ if self.shape(self.type_of(operands[0])) != Shape::Packed => None,
            Op::ICmp(predicate) => Some(self.compare_int_lanes(predicate, ty, operands)),
            Op::FCmp(predicate) => self.compare_float_lanes(predicate, ty, operands),
            _ if op.is(Properties::CAST) => self.convert_lanes(op, operands[0], ty),
            _ => self.packed_arithmetic(operation),
        };
        let element: Type = self.context.scalar_type(ty);
        packed.unwrap_or_else(|| {
            self.map_elements(ty, operands, |legalizer, operands| legalizer.emit(op, element, operands))
        })
    }

    /// The vector of type `ty` whose elements `compute` makes from those of the operands.
    pub(super) fn map_elements(
        &mut self,
        ty: Type,
        operands: &[Value],
        compute: impl FnMut(&mut Self, &[Value]) -> Value,
    ) -> Value {
        let results: Vec<Value> = self.per_element(ty, operands, compute);
        self.vector_of(ty, &results)
    }

    /// Calls `compute` for each element of `ty`, with that element of each operand that is a vector.
    fn per_element(
        &mut self,
        ty: Type,
        operands: &[Value],
        mut compute: impl FnMut(&mut Self, &[Value]) -> Value,
    ) -> Vec<Value> {
        let length = self.length(ty) as usize;
        let column = |&operand: &Value| {
            if self.type_of(operand).is_vector() { self.elements(operand) } else { vec![operand; length] }
        };
        let columns: Vec<Vec<Value>> = operands.iter().map(column).collect();
        (0..length).map(|index| compute(self, &columns.iter().map(|column| column[index]).collect::<Parts>())).collect()
    }

    /// A `getelementptr` that gives a vector, as sums of integers.
    fn vector_addresses(&mut self, source: Type, ty: Type, operands: &[Value]) -> Option<Value> {
        let (context, words) = (self.context, self.context.with_scalar_type(ty, Type::I64));
        let base: Value = self.broadcast(operands[0], self.length(ty));
        let mut sum: Value = self.cast(Op::PtrToInt, base, words);
        for step in context.gep_steps(source, &operands[1..]) {
            let offset: Value = match step {
                GepStep::Bytes(bytes) => self.int(words, bytes),
                GepStep::Scaled(index, stride) => {
                    let index: Value = self.broadcast(index, self.length(ty));
                    let index: Value = self.resize(Op::SExt, index, words);
                    self.binary_with(Op::Mul, index, stride as i64)
                }
                GepStep::Unknown => return None,
            };
            sum = self.binary(Op::Add, sum, offset);
        }
        Some(self.cast(Op::IntToPtr, sum, ty))
    }

    pub(super) fn has(&self, features: Features) -> bool {
        self.support.features.contains(features)
    }

    fn length(&self, ty: Type) -> u32 {
        self.context.fixed_vector(ty).map_or(1, |(_, length)| length)
    }

    pub(super) fn element_bits(&self, ty: Type) -> u32 {
        self.context.scalar_bits(self.context.scalar_type(ty))
    }

    fn is_mask(&self, ty: Type) -> bool {
        ty.is_vector() && self.context.scalar_type(ty) == Type::I1
    }

    /// Whether this is a vector whose elements share bytes in memory.
    fn is_bit_packed(&self, ty: Type) -> bool {
        ty.is_vector() && !self.element_bits(ty).is_multiple_of(8)
    }

    /// The width of the lanes that hold a packed vector.
    fn lane_bits(&self, ty: Type) -> u32 {
        match self.element_bits(ty) {
            1 => (XMM_BITS / self.length(ty).next_power_of_two()).clamp(8, 64),
            bits => bits,
        }
    }

    fn lanes(&mut self, vector: Value) -> Lanes {
        let ty: Type = self.type_of(vector);
        Lanes { bits: self.lane_bits(ty), count: self.length(ty), parts: self.parts(vector) }
    }

    /// The packed vector whose each register `compute` makes from the same register of each operand.
    fn per_register<const N: usize>(
        &mut self,
        ty: Type,
        operands: [Value; N],
        mut compute: impl FnMut(&mut Self, [Value; N]) -> Value,
    ) -> Value {
        let sources: [Parts; N] = operands.map(|operand| self.parts(operand));
        let parts: Parts =
            (0..sources[0].len()).map(|index| compute(self, sources.each_ref().map(|parts| parts[index]))).collect();
        self.join(ty, &parts)
    }
}
