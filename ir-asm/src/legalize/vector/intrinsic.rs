//! The target-independent intrinsics on vectors.

use iced_x86::Code::{self, *};
use ir_core::{Flags, IntPredicate, Intrinsic, Op, Type, Value};

use super::native::{for_width, repeated};
use super::shuffle::lane_pattern;
use super::{Native, Operands, XMM};
use crate::legalize::shape::Shape;
use crate::legalize::{Legalizer, is_short_float};
use crate::target::Features;

/// The one instruction that does an intrinsic in lanes of this width, and the feature that it needs.
fn instruction_for(intrinsic: Intrinsic, bits: u32) -> Option<(Native, Features)> {
    use Intrinsic::*;
    use Operands::{Commutative, Separate, Tied};
    let ([bytes, words, dwords, qwords], operands): ([Code; 4], Operands) = match intrinsic {
        SMax => ([Pmaxsb_xmm_xmmm128, Pmaxsw_xmm_xmmm128, Pmaxsd_xmm_xmmm128, INVALID], Commutative),
        SMin => ([Pminsb_xmm_xmmm128, Pminsw_xmm_xmmm128, Pminsd_xmm_xmmm128, INVALID], Commutative),
        UMax => ([Pmaxub_xmm_xmmm128, Pmaxuw_xmm_xmmm128, Pmaxud_xmm_xmmm128, INVALID], Commutative),
        UMin => ([Pminub_xmm_xmmm128, Pminuw_xmm_xmmm128, Pminud_xmm_xmmm128, INVALID], Commutative),
        SAddSat => ([Paddsb_xmm_xmmm128, Paddsw_xmm_xmmm128, INVALID, INVALID], Commutative),
        UAddSat => ([Paddusb_xmm_xmmm128, Paddusw_xmm_xmmm128, INVALID, INVALID], Commutative),
        SSubSat => ([Psubsb_xmm_xmmm128, Psubsw_xmm_xmmm128, INVALID, INVALID], Tied),
        USubSat => ([Psubusb_xmm_xmmm128, Psubusw_xmm_xmmm128, INVALID, INVALID], Tied),
        Abs => ([Pabsb_xmm_xmmm128, Pabsw_xmm_xmmm128, Pabsd_xmm_xmmm128, INVALID], Separate),
        Sqrt => ([INVALID, INVALID, Sqrtps_xmm_xmmm128, Sqrtpd_xmm_xmmm128], Separate),
        _ => {
            let code: Code = for_width(&[INVALID, INVALID, Roundps_xmm_xmmm128_imm8, Roundpd_xmm_xmmm128_imm8], bits);
            let round: Native = Native::new(code, Separate).with(crate::mir::x86::rounding_mode(intrinsic)?);
            return (code != INVALID).then_some((round, Features::SSE41));
        }
    };
    let needed: Features = match (intrinsic, bits) {
        (SMax | SMin, 8 | 32) | (UMax | UMin, 16 | 32) => Features::SSE41,
        (Abs, _) => Features::SSSE3,
        _ => Features::empty(),
    };
    let code: Code = for_width(&[bytes, words, dwords, qwords], bits);
    (code != INVALID).then_some((Native::new(code, operands), needed))
}

/// How a reduction combines two values.
#[derive(Clone, Copy)]
enum Step {
    Operation(Op),
    Call(Intrinsic),
}

fn reduction_step(intrinsic: Intrinsic) -> Option<Step> {
    use Intrinsic::*;
    Some(match intrinsic {
        ReduceAdd => Step::Operation(Op::Add),
        ReduceMul => Step::Operation(Op::Mul),
        ReduceAnd => Step::Operation(Op::And),
        ReduceOr => Step::Operation(Op::Or),
        ReduceXor => Step::Operation(Op::Xor),
        ReduceFAdd => Step::Operation(Op::FAdd),
        ReduceFMul => Step::Operation(Op::FMul),
        ReduceSMax => Step::Call(SMax),
        ReduceSMin => Step::Call(SMin),
        ReduceUMax => Step::Call(UMax),
        ReduceUMin => Step::Call(UMin),
        ReduceFMax => Step::Call(MaxNum),
        ReduceFMin => Step::Call(MinNum),
        ReduceFMaximum => Step::Call(Maximum),
        ReduceFMinimum => Step::Call(Minimum),
        _ => return None,
    })
}

impl Legalizer<'_> {
    /// Expands an intrinsic on vectors, unless its expansion for scalars serves for them too.
    pub(in crate::legalize) fn expand_vector_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        ty: Type,
        arguments: &[Value],
    ) -> Option<Value> {
        use Intrinsic::*;
        if let Some(step) = reduction_step(intrinsic) {
            return Some(self.reduce(step, arguments));
        }
        let length: u32 = self.length(ty);
        match intrinsic {
            MaskedLoad | MaskedStore | MaskedGather | MaskedScatter | MaskedExpandLoad | MaskedCompressStore => {
                Some(self.access_under_mask(intrinsic, ty, arguments))
            }
            CttzElements => Some(self.first_nonzero_element(arguments[0], ty)),
            StepVector => Some(self.step_vector(ty)),
            ActiveLaneMask => {
                let [base, end] = [0, 1].map(|index| self.broadcast(arguments[index], length));
                let (left, steps) =
                    (self.intrinsic(USubSat, self.type_of(end), &[end, base]), self.step_vector(self.type_of(end)));
                Some(self.compare(IntPredicate::Ult, steps, left))
            }
            VectorReverse => Some(self.shuffle([arguments[0]; 2], &(0..length).rev().map(Some).collect::<Vec<_>>())),
            VectorExtract => Some(self.slice(arguments[0], self.context.as_unsigned(arguments[1])? as u32, length)),
            VectorInsert => {
                let (mut elements, new) = (self.elements(arguments[0]), self.elements(arguments[1]));
                let start = self.context.as_unsigned(arguments[2])? as usize;
                elements.iter_mut().skip(start).zip(new).for_each(|(element, new)| *element = new);
                Some(self.vector_of(ty, &elements))
            }
            Other
            | Expect
            | ExpectWithProbability
            | ArithmeticFence
            | FakeUse
            | IsConstant
            | Guard
            | Deoptimize
            | LocalEscape
            | Annotation => None,
            _ if !self.type_of(*arguments.first()?).is_vector() => None,
            _ => self.expand_elementwise(intrinsic, ty, arguments),
        }
    }

    /// The index of the first element that is not zero, or else the length.
    fn first_nonzero_element(&mut self, vector: Value, ty: Type) -> Value {
        let own: Type = self.type_of(vector);
        let is_mask: bool = self.context.scalar_type(own) == Type::I1;
        let mask: Value = if is_mask { vector } else { self.compare_with(IntPredicate::Ne, vector, 0) };
        let bits: Value = self.cast(Op::BitCast, mask, Type::int(self.length(own)));
        let index: Value = self.intrinsic(Intrinsic::Cttz, self.type_of(bits), &[bits, self.int(Type::I1, 0)]);
        self.resize(Op::ZExt, index, ty)
    }

    fn expand_elementwise(&mut self, intrinsic: Intrinsic, ty: Type, arguments: &[Value]) -> Option<Value> {
        use Intrinsic::*;
        let (first, bits) = (arguments[0], self.bits_of(arguments[0]));
        let element: Type = self.context.scalar_type(self.type_of(first));
        if self.shape(self.type_of(first)) != Shape::Packed || element == Type::I1 || is_short_float(element) {
            return Some(self.call_per_element(intrinsic, ty, arguments));
        }
        if let Some((native, _)) = instruction_for(intrinsic, bits).filter(|&(_, needed)| self.has(needed)) {
            return Some(match native.operands {
                Operands::Separate => {
                    self.per_register(ty, [first], |legalizer, parts| legalizer.native(native, XMM, &parts))
                }
                _ => self
                    .per_register(ty, [first, arguments[1]], |legalizer, parts| legalizer.native(native, XMM, &parts)),
            });
        }
        let magnitudes: Value = self.register(!repeated(bits, 1 << (bits - 1)));
        Some(match intrinsic {
            FAbs => self.per_register(ty, [first], |legalizer, [part]| legalizer.and_registers(part, magnitudes)),
            CopySign => self.per_register(ty, [first, arguments[1]], |legalizer, [magnitude, sign]| {
                legalizer.blend(magnitudes, magnitude, sign)
            }),
            Fma if self.has(Features::FMA) => return None,
            BSwap => {
                let pattern = lane_pattern(8, |byte| Some(byte ^ (bits / 8 - 1)));
                self.per_register(ty, [first], |legalizer, [part]| legalizer.permute(part, pattern))
            }
            SMax | SMin | UMax | UMin | Abs | SCmp | UCmp | SAddSat | UAddSat | SSubSat | USubSat | SShlSat
            | UShlSat | SAddOverflow | UAddOverflow | SSubOverflow | USubOverflow | FShl | FShr | Ctpop
            | BitReverse | FMulAdd | Canonicalize | MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum
            | IsFpClass | FpToSiSat | FpToUiSat => return None,
            _ => self.call_per_element(intrinsic, ty, arguments),
        })
    }

    /// Calls an intrinsic for each element. Its result is a vector, or a pair of them.
    fn call_per_element(&mut self, intrinsic: Intrinsic, ty: Type, arguments: &[Value]) -> Value {
        let context = self.context;
        let vectors: Vec<Type> = if ty.is_struct() { context.type_operands(ty).collect() } else { vec![ty] };
        let scalars: Vec<Type> = vectors.iter().map(|&vector| context.scalar_type(vector)).collect();
        let result: Type = if ty.is_struct() { context.struct_type(&scalars, false) } else { scalars[0] };
        let results: Vec<Value> = self.per_element(vectors[0], arguments, |legalizer, arguments| {
            legalizer.intrinsic(intrinsic, result, arguments)
        });
        if !ty.is_struct() {
            return self.vector_of(ty, &results);
        }
        let column = |(index, vector): (u32, Type)| {
            let elements: Vec<Value> = results.iter().map(|&result| self.member(result, index)).collect();
            self.vector_of(vector, &elements)
        };
        let columns: Vec<Value> = (0..).zip(vectors).map(column).collect();
        self.aggregate(ty, &columns)
    }

    fn step_vector(&mut self, ty: Type) -> Value {
        let element: Type = self.context.scalar_type(ty);
        let steps: Vec<Value> = (0..self.length(ty)).map(|index| self.int(element, index.into())).collect();
        self.vector_of(ty, &steps)
    }

    /// `length` elements of a vector, from `start` on.
    pub(super) fn slice(&mut self, vector: Value, start: u32, length: u32) -> Value {
        let end: u32 = self.length(self.type_of(vector));
        let choices: Vec<Option<u32>> =
            (0..length).map(|index| start.checked_add(index).filter(|&index| index < end)).collect();
        self.shuffle([vector; 2], &choices)
    }

    /// Combines the halves of a vector for as long as that is allowed, and then what is left, in order.
    fn reduce(&mut self, step: Step, arguments: &[Value]) -> Value {
        let (mut vector, start) = (arguments[arguments.len() - 1], &arguments[..arguments.len() - 1]);
        if self.is_mask(self.type_of(vector)) {
            return self.reduce_mask(step, vector);
        }
        let combine = |legalizer: &mut Self, left: Value, right: Value| match step {
            Step::Operation(op) => legalizer.binary(op, left, right),
            Step::Call(intrinsic) => legalizer.intrinsic(intrinsic, legalizer.type_of(left), &[left, right]),
        };
        let may_reorder: bool = start.is_empty() || self.body[self.origin].flags.contains(Flags::REASSOC);
        let mut length: u32 = self.length(self.type_of(vector));
        while may_reorder && length.is_multiple_of(2) && length > 2 {
            length /= 2;
            let [low, high] = [0, length].map(|start| self.slice(vector, start, length));
            vector = combine(self, low, high);
        }
        let values = start.iter().copied().chain(self.elements(vector));
        values.reduce(|left, right| combine(self, left, right)).expect("a vector has an element")
    }

    fn reduce_mask(&mut self, step: Step, mask: Value) -> Value {
        let bits: Value = self.cast(Op::BitCast, mask, self.int_of_same_size(self.type_of(mask)));
        match step {
            Step::Operation(Op::Add | Op::Xor) => {
                let count: Value = self.intrinsic(Intrinsic::Ctpop, self.type_of(bits), &[bits]);
                self.cast(Op::Trunc, count, Type::I1)
            }
            Step::Operation(Op::Or) | Step::Call(Intrinsic::UMax | Intrinsic::SMin) => {
                self.compare_with(IntPredicate::Ne, bits, 0)
            }
            _ => self.compare_with(IntPredicate::Eq, bits, -1),
        }
    }
}
