//! Atomic operations. Every x86 load acquires and every store releases, so only updates and `seq_cst` need more.

use iced_x86::Code;
use ir_core::{Inst, Ordering, RmwOp, SyncScope, Type, Value};

use super::Selector;
use super::build::size_of;
use crate::mir::x86::{self, Condition, Encoding, Special};
use crate::mir::{Address, Reg, Rm, Size};

impl Selector<'_> {
    pub(super) fn select_fence(&mut self, ordering: Ordering, scope: SyncScope) {
        let is_single_thread: bool =
            self.context.sync_scope_name(scope).is_some_and(|name| self.context.bytes(name) == b"singlethread");
        if ordering == Ordering::SeqCst && !is_single_thread {
            self.effect(Encoding::of(Code::Mfence), Reg::NONE, Rm::None, 0);
        }
    }

    pub(super) fn select_compare_exchange(&mut self, inst: Inst) {
        let operands: &[Value] = self.body.operands(inst);
        let ty: Type = self.type_of(operands[1]);
        let (address, new) = (self.address(operands[0]), self.reg(operands[2]));
        self.move_value_to(Reg::RAX, operands[1], ty);
        self.effect(
            Encoding::sized(&x86::CMPXCHG, size_of(ty)).reversed().special(Special::LockedRax),
            new,
            address,
            0,
        );
        self.set_result(inst, 0, Reg::RAX, ty);
        if self.needed_result(inst, 1).is_some() {
            let succeeded: Reg = self.flag(Condition::Equal);
            self.set_result(inst, 1, succeeded, Type::I1);
        }
    }

    /// The updates that are one instruction. Legalization has made loops of the others.
    pub(super) fn select_atomic_update(&mut self, inst: Inst, operation: RmwOp) -> Reg {
        let operands: &[Value] = self.body.operands(inst);
        match operation {
            RmwOp::Xchg => self.exchange(&x86::XCHG, operands[0], operands[1]),
            _ if self.state(inst).is_needed => self.exchange(&x86::XADD, operands[0], operands[1]),
            _ => {
                self.update_memory(&x86::ADD, Special::Locked, operands[0], operands[1]);
                Reg::NONE
            }
        }
    }

    /// Does an `xchg` or an `xadd`, and gives the old value.
    pub(super) fn exchange(&mut self, family: &x86::Family, pointer: Value, value: Value) -> Reg {
        let ty: Type = self.type_of(value);
        let (size, address): (Size, Address) = (size_of(ty), self.address(pointer));
        self.move_value_to(Reg::RAX, value, ty);
        self.effect(Encoding::sized(family, size).reversed().special(Special::LockedRax), Reg::RAX, address, 0);
        self.copy_of(Reg::RAX, size)
    }
}
