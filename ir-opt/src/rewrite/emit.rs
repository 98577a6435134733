//! Making instructions, and putting them into their blocks in one batch.

use ir_core::analysis::Grouped;
use ir_core::{
    Access, Align, Block, Body, Constant, Context, EntityRef, Flags, Inst, InstList, IntPredicate, Intrinsic, Module,
    Op, Type, Value, fold,
};
use smallvec::SmallVec;

use crate::facts::range::IntRange;

/// New instructions that wait to be put before old ones.
#[derive(Default)]
pub(crate) struct Insertions {
    pending: Vec<(Inst, Inst)>,
    by_anchor: Grouped<Inst>,
    rebuilt: Vec<Inst>,
}

impl Insertions {
    /// Notes that `new` goes before `anchor`, which is in a block, and after what is already noted to go there.
    pub fn before(&mut self, anchor: Inst, new: Inst) {
        self.pending.push((anchor, new));
    }

    /// An emitter whose instructions go before `anchor`.
    pub fn at<'a>(&'a mut self, module: &'a Module, body: &'a mut Body, anchor: Inst) -> Emitter<'a> {
        Emitter { module, context: &module.context, body, anchor, insertions: self }
    }

    /// Hands over the new instructions, for a caller that puts them in place itself.
    pub fn take(&mut self) -> impl Iterator<Item = Inst> {
        self.pending.drain(..).map(|(_, new)| new)
    }

    /// Carries out the insertions. It must come before the sweep if an anchor has been removed.
    pub fn apply(&mut self, body: &mut Body) {
        if self.pending.is_empty() {
            return;
        }
        self.by_anchor.rebuild(body.inst_count(), self.pending.iter().map(|&(anchor, new)| (anchor.index(), new)));
        self.pending.clear();
        for position in 0..body.layout.len() {
            let block: Block = body.layout[position];
            let insts: &mut InstList = &mut body[block].insts;
            if insts.iter().any(|inst| !self.by_anchor.get(inst.index()).is_empty()) {
                for inst in insts.drain(..) {
                    self.rebuilt.extend(self.by_anchor.get(inst.index()).iter().chain([&inst]));
                }
                insts.extend(self.rebuilt.drain(..));
            }
        }
    }
}

/// Makes instructions before an anchor, with its debug location. An operation on constants is folded instead.
pub(crate) struct Emitter<'a> {
    pub module: &'a Module,
    pub context: &'a Context,
    pub body: &'a mut Body,
    pub anchor: Inst,
    insertions: &'a mut Insertions,
}

impl Emitter<'_> {
    /// A new instruction, whatever its operands.
    pub fn inst(&mut self, op: Op, ty: Type, flags: Flags, operands: &[Value]) -> Inst {
        let inst: Inst = self.body.create_like(self.anchor, op, ty, flags, operands, &[]);
        self.insertions.before(self.anchor, inst);
        inst
    }

    /// The value of an operation without flags.
    pub fn value(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let constants: Option<SmallVec<[Constant; 4]>> = operands.iter().map(|operand| operand.as_constant()).collect();
        match constants.and_then(|constants| fold::fold(self.module, op, Flags::NONE, ty, &constants)) {
            Some(constant) => constant.into(),
            None => self.inst(op, ty, Flags::NONE, operands).into(),
        }
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.body.value_type(self.context, value)
    }

    /// A binary operation with a number on the right.
    pub fn with_number(&mut self, op: Op, left: Value, right: i64) -> Value {
        let ty: Type = self.type_of(left);
        self.value(op, ty, &[left, self.context.int(ty, right).into()])
    }

    /// A comparison of scalars.
    pub fn compare(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.value(Op::ICmp(predicate), Type::I1, &[left, right])
    }

    /// Whether the integer `value` is in `range`.
    pub fn test_range(&mut self, value: Value, range: IntRange) -> Value {
        let Some((offset, predicate, bound)) = range.as_test() else { return Constant::TRUE.into() };
        let shifted: Value = if offset == 0 { value } else { self.with_number(Op::Add, value, offset as i64) };
        self.compare(predicate, shifted, self.context.int(self.type_of(value), bound as i64).into())
    }

    /// An integer, truncated or zero-extended to `ty`.
    pub fn resize(&mut self, value: Value, ty: Type) -> Value {
        match self.type_of(value).int_bits().cmp(&ty.int_bits()) {
            std::cmp::Ordering::Less => self.value(Op::ZExt, ty, &[value]),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.value(Op::Trunc, ty, &[value]),
        }
    }

    /// The address `offset` bytes further into the object that `base` points into.
    pub fn advance(&mut self, base: Value, offset: u64) -> Value {
        if offset == 0 {
            return base;
        }
        let (ty, offset): (Type, Value) = (self.type_of(base), self.context.int(Type::I64, offset as i64).into());
        self.inst(Op::GetElementPtr(Type::I8), ty, Flags::INBOUNDS_NUSW, &[base, offset]).into()
    }

    /// A call of an intrinsic.
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, ty: Type, arguments: &[Value]) -> Inst {
        let call: Inst = self.body.create_intrinsic_call(self.module, self.anchor, intrinsic, ty, arguments);
        self.insertions.before(self.anchor, call);
        call
    }

    /// Puts all that has been made at the end of a block, instead of before the anchor.
    pub fn append_to(&mut self, block: Block) {
        self.body[block].insts.extend(self.insertions.take());
    }

    /// A load that is neither volatile nor atomic.
    pub fn load(&mut self, ty: Type, address: Value, align: Align) -> Inst {
        self.inst(Op::Load(Access::plain(align)), ty, Flags::NONE, &[address])
    }

    /// A store that is neither volatile nor atomic.
    pub fn store(&mut self, value: Value, address: Value, align: Align) -> Inst {
        self.inst(Op::Store(Access::plain(align)), Type::VOID, Flags::NONE, &[value, address])
    }
}
