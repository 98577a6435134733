//! Constants in registers. They are made where they are used, or for a use in a loop, just before that loop; the
//! allocator moves them back if it has no register to keep them in.

use iced_x86::Code;
use ir_core::{Align, Block, Constant, ConstantExpr, ConstantKind, Global, HashMap, Op, TlsModel, Type, zero_extend};

use super::Selector;
use super::build::size_of;
use crate::abi::{CALLEE_SAVED, bank_of};
use crate::assembler::{Reach, Reference, Referent};
use crate::mir::x86::{self, Encoding, Special};
use crate::mir::{Address, Anchor, AnchorData, Bank, CallInfo, Callee, Kind, MachineInst, Reg, RegSet, Rm, Size};
use crate::object::{constant_bytes, symbol_offset};

/// The furthest that an address may be from its symbol and still be sure to fit a relocation.
pub(super) const MAX_SYMBOL_OFFSET: i64 = 1 << 24;

/// The constants that loops want made in an earlier block.
#[derive(Default)]
pub(super) struct Hoisted {
    regs: HashMap<(Block, Constant), Reg>,
    pending: HashMap<Block, Vec<MachineInst>>,
}

impl Hoisted {
    pub fn clear(&mut self) {
        self.regs.clear();
        self.pending.clear();
    }
}

impl Selector<'_> {
    /// A register that holds a constant, which in a loop may have been made before it.
    pub(super) fn constant_reg(&mut self, constant: Constant) -> Reg {
        let Some(home) = self.input.profile.constant_home(self.block) else { return self.make_constant(constant) };
        if let Some(&reg) = self.scratch.hoisted.regs.get(&(home, constant)) {
            return reg;
        }
        let start: usize = self.out.insts.len();
        let reg: Reg = self.make_constant(constant);
        // A short number costs no more to make than to copy, which is what most uses would do with it.
        if let [only] = self.out.insts[start..]
            && !matches!(only.kind, Kind::Number(_, 0))
            && let Some(recipe) = only.recomputation()
        {
            self.out.insts.pop();
            self.scratch.hoisted.regs.insert((home, constant), reg);
            self.scratch
                .hoisted
                .pending
                .entry(home)
                .or_default()
                .push(MachineInst { location: ir_core::Md::NULL, ..recipe });
            // It outlives this instruction, so `move_to` must not take it for a temporary.
            self.first_fresh = self.out.banks.len();
        }
        reg
    }

    /// Makes the constants that the loops after the current block asked for. Leaves the flags alone.
    pub(super) fn define_hoisted_constants(&mut self) {
        if !self.scratch.hoisted.pending.is_empty() {
            self.out.insts.extend(self.scratch.hoisted.pending.remove(&self.block).into_iter().flatten());
        }
    }

    /// Makes a constant here, in a new register. May change the flags.
    pub(super) fn make_constant(&mut self, constant: Constant) -> Reg {
        let ty: Type = self.context.constant_type(constant);
        match self.context.constant_kind(constant) {
            _ if ty == Type::X86_FP80 => self.x87_constant(constant),
            _ if bank_of(ty) == Bank::Xmm => self.make_xmm_constant(constant, ty),
            ConstantKind::Int(number) => self.number(number),
            ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => self.number(0),
            kind => match (symbol_offset(self.input.module, constant), kind) {
                (Some((None, number)), _) => {
                    self.number(zero_extend(number as u64, ty.int_bits().unwrap_or(64).min(64)))
                }
                (Some((Some(referent), offset)), _) if ty != Type::I1 => {
                    let address: Address = self.symbol_address(referent, offset);
                    self.address_reg(address)
                }
                (_, ConstantKind::Expr(expr)) => self.make_expression(expr, ty),
                _ => self.refuse(format!("the constant `{}`", ir_core::print::constant(self.input.module, constant))),
            },
        }
    }

    /// Computes a constant expression that no relocation can stand for.
    fn make_expression(&mut self, expr: &ConstantExpr, ty: Type) -> Reg {
        let first: Constant = expr.operands[0];
        let alu: &x86::Alu = match expr.op {
            _ if !expr.operands.iter().all(|&operand| self.is_word(self.context.constant_type(operand))) => {
                return self.refuse("a constant expression on anything but pointers and integers of up to 64 bits");
            }
            Op::Add => &x86::ADD,
            Op::Sub => &x86::SUB,
            Op::Xor => &x86::XOR,
            Op::GetElementPtr(source) => {
                let base: Reg = self.make_constant(first);
                let address: Address = self.add_steps(Address::of(base), source, &expr.operands[1..]);
                return self.address_reg(address);
            }
            _ => return self.select_int_cast(expr.op, first.into(), ty),
        };
        let (left, right) = (self.make_constant(first), self.make_constant(expr.operands[1]));
        self.alu(alu, size_of(ty).at_least_32(), left, right)
    }

    fn is_word(&self, ty: Type) -> bool {
        ty.is_ptr() || matches!(ty, Type::I8 | Type::I16 | Type::I32 | Type::I64)
    }

    fn make_xmm_constant(&mut self, constant: Constant, ty: Type) -> Reg {
        if self.context.is_zero(constant) || self.context.is_undef_or_poison(constant) {
            return self.zero_xmm();
        }
        let Some(address) = self.pooled(constant) else {
            return self.refuse("a floating-point or vector constant that depends on an address");
        };
        let encoding: Encoding = super::memory::xmm_load(ty, Align::at_least(16));
        self.xmm(encoding.special(Special::Constant), Reg::NONE, address, 0)
    }

    pub(super) fn zero_xmm(&mut self) -> Reg {
        self.xmm(Encoding::of(Code::Xorps_xmm_xmmm128).special(Special::SelfOperands), Reg::NONE, Rm::None, 0)
    }

    /// Where a constant is in memory, if an instruction had better read it from there than from a register.
    pub(super) fn constant_operand(&mut self, constant: Constant) -> Option<Address> {
        let is_pooled: bool =
            bank_of(self.context.constant_type(constant)) == Bank::Xmm && !self.context.is_zero(constant);
        is_pooled.then(|| self.pooled(constant)).flatten()
    }

    /// The address of a constant's bytes, unless it depends on an address itself.
    pub(super) fn pooled(&mut self, constant: Constant) -> Option<Address> {
        let mut bytes: Vec<u8> = constant_bytes(self.input.module, constant)?;
        bytes.resize(bytes.len().next_power_of_two().max(4), 0);
        Some(self.pooled_bytes(&bytes))
    }

    /// The address of read-only bytes, aligned to their number.
    pub(super) fn pooled_bytes(&mut self, bytes: &[u8]) -> Address {
        let referent: Referent = self.assembler.constant(bytes, Align::at_least(bytes.len() as u64));
        self.relocated(referent, Reach::Relative)
    }

    pub(super) fn relocated(&mut self, referent: Referent, reach: Reach) -> Address {
        Address::anchored(self.out.anchors.push(AnchorData::Symbol(Reference { referent, addend: 0, reach })))
    }

    /// The address of a symbol plus an offset.
    pub(super) fn symbol_address(&mut self, referent: Referent, offset: i64) -> Address {
        let module = self.input.module;
        let address: Address = match referent {
            Referent::Global(global) if module[global].thread_local.is_some() => self.thread_local_address(global),
            Referent::Global(global) if !self.input.target.is_local(module, global) => {
                let slot: Address = self.relocated(referent, Reach::Got);
                Address::of(self.int(x86::MOV.reg_rm(Size::B64).special(Special::Constant), Reg::NONE, slot, 0))
            }
            _ => self.relocated(referent, Reach::Relative),
        };
        self.displaced(address, offset)
    }

    fn thread_local_address(&mut self, global: Global) -> Address {
        let model: TlsModel = self.input.target.tls_model(self.input.module, global);
        if model < TlsModel::InitialExec {
            let call = CallInfo::new(Callee::ThreadLocal(global), RegSet::EMPTY, !CALLEE_SAVED);
            self.push_call(call, Rm::None);
            return Address::of(self.copy_of(Reg::RAX, Size::B64));
        }
        let thread: Reg = self.load_int(Size::B64, Address::anchored(Anchor::THREAD));
        if model == TlsModel::LocalExec {
            return Address { base: thread, ..self.relocated(Referent::Global(global), Reach::TpOffset) };
        }
        let slot: Address = self.relocated(Referent::Global(global), Reach::GotTpOffset);
        Address::of(self.alu(&x86::ADD, Size::B64, thread, slot))
    }
}
