//! The shape of a body, which must hold before its graph can be built.

use cranelift_entity::EntityRef;

use super::BodyChecker;
use crate::verify::checker::{Check, fault};
use crate::{AttrKind, Block, Body, Inst, InstData, Op, Properties, Type, Value};

impl BodyChecker<'_, '_> {
    /// Checks the structure, and notes where each instruction is. The error is located.
    pub(super) fn structure(&mut self) -> Check {
        let body: &Body = self.body;
        self.parameters_and_layout().map_err(|error| self.locate(error, None, None))?;
        for &block in &body.layout {
            let insts: &[Inst] = &body[block].insts;
            for (index, &inst) in insts.iter().enumerate() {
                self.listing(block, insts, index).map_err(|error| self.locate(error, Some(block), Some(inst)))?;
            }
            if !insts.last().is_some_and(|&last| body[last].op.is_terminator()) {
                let mut error =
                    fault(format_args!("the block {} does not end in a terminator", self.show_block(block)));
                error
                    .notes
                    .push("end it with `br`, `ret` or `unreachable`: control never falls into the next block".into());
                return Err(self.locate(error, Some(block), insts.last().copied()));
            }
        }
        self.restricted_values()
    }

    /// Checks the uses of the parameters of a `naked` function, and of `swifterror` slots.
    fn restricted_values(&self) -> Check {
        let body: &Body = self.body;
        let is_naked: bool = self.module.function_attrs(self.function).has(AttrKind::Naked);
        if !is_naked && !self.has_swift_error && !body.params().any(|param| self.is_swift_error(param.into())) {
            return Ok(());
        }
        let check_use = |user: Inst, index: usize, value: Value| -> Check {
            let Some(used) = value.as_inst().filter(|used| used.index() < body.inst_count()) else { return Ok(()) };
            ensure!(!is_naked || body[used].op != Op::Param, "a `naked` function can't use its parameters");
            let passes_it_on = |signature| {
                self.context.attrs(self.context.signature_data(signature).param(index)).has(AttrKind::SwiftError)
            };
            let is_allowed: bool = matches!((body[user].op, index), (Op::Load(_), 0) | (Op::Store(_), 1))
                || body[user].op.signature().is_some_and(passes_it_on);
            ensure!(
                is_allowed || !self.is_swift_error(value),
                "a `swifterror` slot can only be loaded, stored to, or passed as `swifterror`"
            );
            Ok(())
        };
        body.insts().try_for_each(|user| {
            let mut operands = body.operands(user).iter().enumerate();
            operands
                .try_for_each(|(index, &value)| check_use(user, index, value))
                .map_err(|error| self.locate(error, None, Some(user)))
        })
    }

    fn parameters_and_layout(&mut self) -> Check {
        let body: &Body = self.body;
        let params: &[Type] = self.context.function_parts(self.module[self.function].value_type).params;
        let are_params = body.params().map(|param| (body[param].op == Op::Param).then_some(body[param].ty));
        ensure!(are_params.eq(params.iter().copied().map(Some)), "the body's parameters are not those of the function");
        ensure!(!body.layout.is_empty(), "a function's body needs at least one block");
        ensure!(body[body.entry()].address_label.is_none(), "`blockaddress` can't name the entry block");

        let scratch = &mut self.scratch;
        scratch.places.clear();
        scratch.places.resize(params.len(), (body.entry().into(), 0));
        scratch.places.resize(body.inst_count(), (None.into(), 0));
        scratch.is_listed.clear();
        scratch.is_listed.resize(body.block_count(), false);
        for block in &body.layout {
            ensure!(!std::mem::replace(&mut scratch.is_listed[block.index()], true), "the layout lists a block twice");
        }
        Ok(())
    }

    /// Checks that the instruction at `index` of a block may be there, and that its targets exist.
    #[inline]
    fn listing(&mut self, block: Block, insts: &[Inst], index: usize) -> Check {
        let (body, inst): (&Body, Inst) = (self.body, insts[index]);
        let InstData { op, .. } = body[inst];
        let earlier = std::mem::replace(&mut self.scratch.places[inst.index()], (block.into(), index as u32 + 1));
        ensure!(earlier.0.is_none(), "this instruction is listed twice");
        ensure!(!matches!(op, Op::Param | Op::Removed), "a block lists a parameter or a removed instruction");
        ensure!(body.opcodes().contains(op.opcode()), "the body's summary of its opcodes lacks this one");
        if (matches!(op, Op::Phi) || op.is(Properties::PAD))
            && index > 0
            && !matches!(body[insts[index - 1]].op, Op::Phi)
        {
            let message: String =
                format!("a `{}` must be at the start of its block, after nothing but phis", op.opcode().spelling());
            return self.fail_beside(message, insts[index - 1], "this is not a phi");
        }
        self.has_swift_error |= matches!(op, Op::Alloca(_, allocation) if allocation.swifterror);
        let is_terminator: bool = op.is_terminator();
        if is_terminator && index + 1 < insts.len() {
            return self.fail_beside(
                "a terminator is in the middle of a block".into(),
                insts[index + 1],
                "this follows it",
            );
        }
        for &target in body.targets(inst) {
            ensure!(is_terminator || matches!(op, Op::Phi), "`{}` can't have targets", op.opcode().spelling());
            ensure!(
                self.scratch.is_listed.get(target.index()) == Some(&true),
                "this names a block that has been removed"
            );
            if is_terminator && target == body.entry() {
                let mut error =
                    fault(format_args!("nothing may branch to the entry block {}", self.show_block(target)));
                error.notes.push("add a new first block that only branches to this one".into());
                return Err(error);
            }
        }
        Ok(())
    }
}
