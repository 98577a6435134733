//! Machine code as text, for `-print-after` and for the allocation checker's reports.

use std::fmt::{self, Display, Formatter};

use super::x86::Immediate;
use super::{Address, Anchor, Bank, Function, Kind, MachineInst, Reg, Rm};

const LOW_REGISTERS: [&str; 8] = ["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi"];

impl Display for Reg {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match (self.virtual_index(), self.slot(), LOW_REGISTERS.get(self.number() as usize)) {
            (Some(index), ..) => write!(out, "v{index}"),
            (_, Some(slot), _) => write!(out, "[{slot}]"),
            _ if self.physical_bank() == Bank::Xmm => write!(out, "xmm{}", self.number()),
            (.., Some(name)) => out.write_str(name),
            _ => write!(out, "r{}", self.number()),
        }
    }
}

impl Display for Address {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let parts: [Option<String>; 4] = [
            (self.anchor != Anchor::NONE).then(|| self.anchor.to_string()),
            (self.base != Reg::NONE).then(|| self.base.to_string()),
            (self.index != Reg::NONE).then(|| format!("{}*{}", self.index, self.scale)),
            (self.displacement != 0).then(|| self.displacement.to_string()),
        ];
        write!(out, "[{}]", parts.into_iter().flatten().collect::<Vec<String>>().join(" + "))
    }
}

impl Display for MachineInst {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        if self.dst != Reg::NONE {
            write!(out, "{} = ", self.dst)?;
        }
        let mut operands: Vec<String> = Vec::from_iter((self.src != Reg::NONE).then(|| self.src.to_string()));
        match self.rm {
            Rm::None => {}
            Rm::Reg(reg) => operands.push(reg.to_string()),
            Rm::Memory(address) => operands.push(address.to_string()),
        }
        match self.kind {
            Kind::Label(block) => write!(out, "{block}:"),
            Kind::Nothing => out.write_str("nothing"),
            Kind::Plain(encoding, immediate) => {
                operands.extend((encoding.immediate != Immediate::None).then(|| immediate.to_string()));
                out.write_str(&format!("{:?}", encoding.code).to_lowercase())
            }
            Kind::Copy(_) => out.write_str("copy"),
            Kind::Number(low, high) | Kind::NumberKeepingFlags(low, high) => {
                write!(out, "{}", (u64::from(high) << 32 | u64::from(low)) as i64)
            }
            Kind::Undefined => out.write_str("undefined"),
            Kind::Call(_) => out.write_str("call"),
            Kind::Jump(target) => write!(out, "jump {target}"),
            Kind::Branch { condition, targets: [taken, other], .. } => {
                write!(out, "if {condition:?} {taken} else {other}")
            }
            Kind::JumpIndirect(_) => out.write_str("jump to"),
            Kind::Invoke(_, [normal, unwind]) => write!(out, "invoke to {normal} unwind {unwind}"),
            Kind::CallBranch(..) => out.write_str("call and branch"),
            Kind::TailCall(_) => out.write_str("tail call"),
            Kind::Return(_) => out.write_str("return"),
            Kind::Unreachable => out.write_str("unreachable"),
        }?;
        if operands.is_empty() { Ok(()) } else { write!(out, " {}", operands.join(", ")) }
    }
}

impl Display for Function {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        self.insts.iter().try_for_each(|inst| match inst.kind {
            Kind::Label(block) => writeln!(out, "{inst}  ; frequency {:.3}", self.blocks[block].frequency),
            _ => writeln!(out, "  {inst}"),
        })
    }
}
