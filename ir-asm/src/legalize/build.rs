//! Making new instructions. All but [`Legalizer::append`] legalize what they make, and fold what is trivial.

use ir_core::{
    Access, Align, Allocation, Block, Constant, ConstantKind, Flags, FloatPredicate, Inst, IntPredicate, Intrinsic, Op,
    Properties, TailKind, Type, Value,
};
use smallvec::SmallVec;

use super::{Legalizer, Operation, Parts};

impl Legalizer<'_> {
    pub(super) fn type_of(&self, value: Value) -> Type {
        self.body.value_type(self.context, value)
    }

    /// The width of an integer or a float, or of each that is in a vector.
    pub(super) fn bits_of(&self, value: Value) -> u32 {
        self.element_bits(self.type_of(value))
    }

    /// Stands for the result of an instruction that has none.
    pub(super) fn nothing(&self) -> Value {
        Constant::NULL.into()
    }

    pub(super) fn int(&self, ty: Type, value: i64) -> Value {
        self.context.int(ty, value).into()
    }

    /// The integer of type `ty` that has these words, lowest first.
    pub(super) fn number(&self, ty: Type, words: &[u64]) -> Value {
        self.in_every_element(ty, self.context.int_from_words(self.context.scalar_type(ty), words))
    }

    /// A scalar as it is, or in every element if `ty` is a vector.
    pub(super) fn in_every_element(&self, ty: Type, scalar: Constant) -> Value {
        if ty.is_vector() { self.context.splat(ty, scalar) } else { scalar }.into()
    }

    /// The integer of type `ty` whose lowest `count` bits are set.
    pub(super) fn low_mask(&self, ty: Type, count: u32) -> Value {
        let word = |index: u32| u64::MAX >> (64 - (count - 64 * index).min(64));
        self.number(ty, &(0..count.div_ceil(64)).map(word).collect::<SmallVec<[u64; 4]>>())
    }

    /// The integer of type `ty` that has only this bit set.
    pub(super) fn single_bit(&self, ty: Type, bit: u32) -> Value {
        let word = |index: u32| u64::from(index == bit / 64) << (bit % 64);
        self.number(ty, &(0..=bit / 64).map(word).collect::<SmallVec<[u64; 4]>>())
    }

    /// Appends an instruction that is legal as it is.
    pub(super) fn append(&mut self, op: Op, ty: Type, flags: Flags, operands: &[Value], targets: &[Block]) -> Inst {
        let inst: Inst = self.body.create_like(self.origin, op, ty, flags, operands, targets);
        self.order.push(inst);
        inst
    }

    /// Appends an instruction that has a result of each of these legal types, and gives those.
    pub(super) fn append_with_results(&mut self, op: Op, types: &[Type], flags: Flags, operands: &[Value]) -> Parts {
        let inst: Inst = self.append(op, self.context.struct_type(types, false), flags, operands, &[]);
        self.results_of(inst, types)
    }

    pub(super) fn results_of(&mut self, inst: Inst, types: &[Type]) -> Parts {
        let result = |(index, &ty): (i64, &Type)| {
            self.append(Op::ExtractValue, ty, Flags::NONE, &[inst.into(), self.int(Type::I32, index)], &[]).into()
        };
        (0..).zip(types).map(result).collect()
    }

    /// Appends whatever it takes to do an operation, and gives its result.
    pub(super) fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let operation = Operation { op, ty, operands };
        match self.simplified(operation) {
            Some(value) => value,
            None if self.refusal.is_some() => self.context.poison(ty).into(),
            None if self.support.has(self.body, operation) => self.append(op, ty, Flags::NONE, operands, &[]).into(),
            None => self.expand(operation),
        }
    }

    fn simplified(&self, Operation { op, ty, operands }: Operation<'_>) -> Option<Value> {
        let is_zero = |value: Value| self.context.is_zero(value);
        match (op, operands) {
            (Op::Add | Op::Or | Op::Xor, &[zero, other] | &[other, zero]) if is_zero(zero) => Some(other),
            (Op::Sub | Op::Shl | Op::LShr | Op::AShr, &[other, zero]) if is_zero(zero) => Some(other),
            (Op::And | Op::Mul, &[zero, _] | &[_, zero]) | (Op::Shl | Op::LShr | Op::AShr, &[zero, _])
                if is_zero(zero) =>
            {
                Some(zero)
            }
            (Op::Select, &[_, if_true, if_false]) if if_true == if_false => Some(if_true),
            _ if !op.is(Properties::PURE) => None,
            _ if !self.folds_floats && (ty.is_float() || self.type_of(operands[0]).is_float()) => None,
            _ => {
                let constants: SmallVec<[Constant; 4]> =
                    operands.iter().map(|operand| operand.as_constant()).collect::<Option<_>>()?;
                // An expansion may compute poison that it then ignores, and what it ignores must not spread.
                let is_number = |&constant: &Constant| {
                    !self.context.is_undef_or_poison(constant) && self.context.constant_operands(constant).is_empty()
                };
                let is_plain = |folded: &Constant| match self.context.constant_kind(*folded) {
                    ConstantKind::Splat(_) | ConstantKind::Aggregate(_) if ty.is_vector() => {
                        self.context.constant_operands(*folded).iter().all(is_number)
                    }
                    _ => is_number(folded),
                };
                ir_core::fold::fold(self.module, op, Flags::NONE, ty, &constants).filter(is_plain).map(Value::from)
            }
        }
    }

    pub(super) fn binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.emit(op, self.type_of(left), &[left, right])
    }

    /// A binary operation whose right operand is a small constant.
    pub(super) fn binary_with(&mut self, op: Op, left: Value, right: impl Into<i64>) -> Value {
        self.binary(op, left, self.int(self.type_of(left), right.into()))
    }

    pub(super) fn compare(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.emit(Op::ICmp(predicate), self.context.with_scalar_type(self.type_of(left), Type::I1), &[left, right])
    }

    pub(super) fn compare_with(&mut self, predicate: IntPredicate, left: Value, right: i64) -> Value {
        self.compare(predicate, left, self.int(self.type_of(left), right))
    }

    pub(super) fn compare_floats(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        self.emit(Op::FCmp(predicate), self.context.with_scalar_type(self.type_of(left), Type::I1), &[left, right])
    }

    pub(super) fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(Op::Select, self.type_of(if_true), &[condition, if_true, if_false])
    }

    /// A cast, which is nothing if the type is right already.
    pub(super) fn cast(&mut self, op: Op, value: Value, ty: Type) -> Value {
        if self.type_of(value) == ty { value } else { self.emit(op, ty, &[value]) }
    }

    /// An integer truncated to `ty`, or extended to it by `extension`.
    pub(super) fn resize(&mut self, extension: Op, value: Value, ty: Type) -> Value {
        self.cast(if self.element_bits(ty) < self.bits_of(value) { Op::Trunc } else { extension }, value, ty)
    }

    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, ty: Type, arguments: &[Value]) -> Value {
        let params: SmallVec<[Type; 4]> = arguments.iter().map(|&argument| self.type_of(argument)).collect();
        let (function, signature) = self.module.declare_intrinsic(intrinsic, ty, &params);
        let operands: Parts = arguments.iter().copied().chain([self.module.address_of(function).into()]).collect();
        self.emit(Op::Call(signature, TailKind::None), ty, &operands)
    }

    /// The address `bytes` past `pointer`.
    pub(super) fn offset(&mut self, pointer: Value, bytes: u64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let operands: [Value; 2] = [pointer, self.int(Type::I64, bytes as i64)];
        self.append(Op::GetElementPtr(Type::I8), self.type_of(pointer), Flags::NONE, &operands, &[]).into()
    }

    /// Loads a value from `bytes` past an address that is accessed in this manner.
    pub(super) fn load_at(&mut self, ty: Type, pointer: Value, bytes: u64, access: Access) -> Value {
        let address: Value = self.offset(pointer, bytes);
        self.emit(Op::Load(Access { align: access.align.at_offset(bytes), ..access }), ty, &[address])
    }

    /// Stores a value `bytes` past an address that is accessed in this manner.
    pub(super) fn store_at(&mut self, value: Value, pointer: Value, bytes: u64, access: Access) {
        let address: Value = self.offset(pointer, bytes);
        self.emit(Op::Store(Access { align: access.align.at_offset(bytes), ..access }), Type::VOID, &[value, address]);
    }

    /// A new piece of the frame that can hold a value of type `ty`.
    pub(super) fn temporary(&mut self, ty: Type) -> Value {
        self.aligned_temporary(ty, Self::TEMPORARY.align)
    }

    pub(super) fn aligned_temporary(&mut self, ty: Type, align: Align) -> Value {
        let op = Op::Alloca(ty, Allocation::plain(align.max(Self::TEMPORARY.align)));
        let alloca: Inst = self.body.create(op, Type::PTR, Flags::NONE, &[self.int(Type::I32, 1)], &[]);
        self.temporaries.push(alloca);
        alloca.into()
    }

    /// The manner in which a [`Self::temporary`] is accessed.
    pub(super) const TEMPORARY: Access = Access::plain(Align::from_log2(4).unwrap());

    /// Ends the current block with a terminator, and goes on in `next`, which must be new.
    pub(super) fn end_block(&mut self, op: Op, ty: Type, operands: &[Value], targets: &[Block], next: Block) -> Inst {
        let terminator: Inst = self.append(op, ty, Flags::NONE, operands, targets);
        self.body[self.block].insts = self.order.drain(..).collect();
        self.block = next;
        terminator
    }

    /// A loop over legal values, which begin as `initial`. `step` gives their next values and whether to stop, and the
    /// result is the values that it stopped with.
    pub(super) fn repeat(
        &mut self,
        initial: &[Value],
        step: impl FnOnce(&mut Self, &[Value]) -> (Parts, Value),
    ) -> Parts {
        let (before, header, after) = (self.block, self.body.append_block(), self.body.append_block());
        self.end_block(Op::Br, Type::VOID, &[], &[header], header);
        let phis: SmallVec<[Inst; 4]> =
            initial.iter().map(|&value| self.append(Op::Phi, self.type_of(value), Flags::NONE, &[], &[])).collect();
        let (next, stops) = step(self, &phis.iter().map(|&phi| phi.into()).collect::<Parts>());
        for ((&phi, &first), &later) in phis.iter().zip(initial).zip(&next) {
            self.body.set_operands(phi, &[first, later], &[before, self.block]);
        }
        self.end_block(Op::Br, Type::VOID, &[stops], &[after, header], after);
        next
    }
}
