//! Hands inline assembly to its assembler, now that the frame and the blocks have their places.

use ir_core::{Block, Diagnostic, EntityRef};

use super::Emitter;
use super::instruction::register;
use crate::assembler::Referent;
use crate::inline_asm::{Argument, assemble_inline};
use crate::mir::{Address, Assembly, AssemblyOperand, CallId, CallInfo, Callee, Reg, Size};

impl Emitter<'_> {
    /// Emits a call of inline assembly, which may jump to `targets`.
    pub(super) fn assembly(&mut self, call: CallId, targets: &[Block]) {
        let CallInfo { callee: Callee::Assembly(id), reads, clobbers, .. } = self.function.calls[call] else {
            unreachable!("the callee is not assembly")
        };
        let assembly: &Assembly = &self.function.assemblies[id];
        self.flags_describe = None;
        let argument = |operand: &AssemblyOperand| match *operand {
            AssemblyOperand::Known(argument) => argument,
            AssemblyOperand::InFrame(address) => {
                let place: Address = self.frame.address(address.anchor).plus(address.displacement);
                Argument::Memory(register(place.base, Size::B64), place.displacement.into())
            }
            AssemblyOperand::Target(index) => Argument::Target(Referent::Label(self.labels[targets[index].index()])),
        };
        let arguments: Vec<Argument> = assembly.operands.iter().map(argument).collect();
        let result: Result<(), Diagnostic> =
            if self.function.frame.frame_pointer && (reads | clobbers).contains(Reg::RBP) {
                Err(Diagnostic::unsupported(
                    "inline assembly that takes `rbp`, which is the frame pointer here, is not supported",
                ))
            } else {
                assemble_inline(self.context, self.assembler, &assembly.asm, &arguments, assembly.unique)
            };
        result.unwrap_or_else(|fault| self.assembler.refuse(fault.at(assembly.offset)));
    }
}
