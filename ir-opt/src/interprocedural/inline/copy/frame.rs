//! The callee's frame in the caller: arguments, `byval` copies, `alloca`s and their lifetimes.

use ir_core::{
    Align, Allocation, Attr, AttrKind, AttrSet, Body, Constant, EntityRef, Flags, Inst, Intrinsic, Md, Name, Notes, Op,
    SignatureData, TailKind, Type, Value,
};
use smallvec::SmallVec;

use crate::interprocedural::inline::residue::Fact;

use super::Copy;

impl Copy<'_> {
    /// Gives each parameter its value, which for `byval` is a new `alloca`.
    pub(super) fn pass_arguments(&mut self) -> SmallVec<[Fact; 8]> {
        let params = self.from.body.params();
        let pass = |param: Inst| {
            let mut value: Value = self.body.operands(self.to.site.call)[param.index()];
            if let Some((ty, align)) = self.by_value(param) {
                let op = Op::Alloca(ty, Allocation::plain(self.context.preferred_align_of(ty).max(align)));
                let copy: Inst =
                    self.body.create(op, Type::PTR, Flags::NONE, &[self.context.int(Type::I32, 1).into()], &[]);
                self.body.notes_mut(copy).name = value.as_inst().map_or(Name::NONE, |it| self.body.notes(it).name);
                self.scratch.allocas.push(copy);
                self.scratch.scoped.push(copy);
                // A tail call could not be given its address.
                self.tail = TailKind::None;
                value = copy.into();
            }
            self.scratch.values[param.index()] = Some(value);
            value.as_constant().map_or(Fact::Unknown, Fact::Constant)
        };
        params.map(pass).collect()
    }

    /// The type and alignment of a `byval` parameter.
    fn by_value(&self, param: Inst) -> Option<(Type, Align)> {
        let signature: &SignatureData =
            self.context.signature_data(self.to.module.function(self.from.function?).signature);
        let attrs = self.context.attrs(signature.param(param.index()));
        Some((attrs.ty(AttrKind::ByVal)?, attrs.int(AttrKind::Align).and_then(Align::new).unwrap_or(Align::ONE)))
    }

    pub(super) fn copy_by_value_arguments(&mut self) {
        for param in self.from.body.params() {
            let (Some((ty, _)), Some(copy)) = (self.by_value(param), self.value(param.into()).as_inst()) else {
                continue;
            };
            let Op::Alloca(_, Allocation { align, .. }) = self.body[copy].op else { continue };
            let size: Constant = self.context.int(Type::I64, self.context.store_size_of(ty).unwrap_or(0) as i64);
            let source: Value = self.body.operands(self.to.site.call)[param.index()];
            let call: Inst =
                self.call(Intrinsic::MemCpy, Type::VOID, &[copy.into(), source, size.into(), Constant::FALSE.into()]);
            if let Op::Call(plain, tail) = self.body[call].op {
                let aligned: AttrSet = self.context.attr_set(&[Attr::Int(AttrKind::Align, align.bytes())]);
                let data =
                    SignatureData { param_attrs: [aligned][..].into(), ..self.context.signature_data(plain).clone() };
                self.body.set_op(call, Op::Call(self.context.signature(&data), tail));
            }
        }
    }

    /// Copies the static `alloca`s, which belong in the caller's entry block.
    pub(super) fn hoist_allocas(&mut self) {
        let (code, by_value_count): (&Body, usize) = (self.from.body, self.scratch.allocas.len());
        for &alloca in code[code.entry()].insts.iter().filter(|&&inst| matches!(code[inst].op, Op::Alloca(..))) {
            let Some(size) = self.scratch.residue.static_size(self.callee(), code.entry(), alloca) else { continue };
            let count: Option<Value> = self.scratch.residue.constant(code.operands(alloca)[0]).map(Value::from);
            let copy: Inst = self.body.create(code[alloca].op, code[alloca].ty, Flags::NONE, count.as_slice(), &[]);
            *self.body.notes_mut(copy) = Notes { location: Md::NULL, ..self.notes(alloca) };
            self.scratch.values[alloca.index()] = Some(copy.into());
            self.scratch.allocas.push(copy);
            let is_swifterror: bool = matches!(code[alloca].op, Op::Alloca(_, allocation) if allocation.swifterror);
            if size > 0 && !is_swifterror && self.from.details.marked.binary_search(&alloca).is_err() {
                self.scratch.scoped.push(copy);
            }
        }
        self.scratch.allocas.rotate_left(by_value_count);
    }

    pub(super) fn mark_lifetimes(&mut self, marker: Intrinsic) {
        for index in 0..if self.to.wants_lifetimes { self.scratch.scoped.len() } else { 0 } {
            self.call(marker, Type::VOID, &[self.scratch.scoped[index].into()]);
        }
    }

    /// Appends a call of an intrinsic.
    pub(super) fn call(&mut self, intrinsic: Intrinsic, result: Type, arguments: &[Value]) -> Inst {
        let call: Inst =
            self.body.create_intrinsic_call(self.to.module, self.to.site.call, intrinsic, result, arguments);
        self.body[self.current].insts.push(call);
        call
    }
}
