//! Gives each operand of inline assembly its place. Registers are fixed here, so the allocator sees an ordinary call.

use iced_x86::Register;
use ir_core::{AttrKind, Constant, Context, Inst, Module, SignatureData, Type, Value, zero_extend};

use super::constraint::{Constraint, Constraints, Direction, GENERAL};
use crate::abi::bank_of;
use crate::assembler::Referent;
use crate::legalize::{is_legal, is_short_float};
use crate::mir::x86::Condition;
use crate::mir::{Bank, Reg, RegSet};
use crate::object::symbol_offset;
use crate::select::Selector;
use crate::target::is_segment_pointer;

/// The numbers of the registers of a bank, with those last that a function must save.
const PREFERENCE: [u32; 16] = [0, 1, 2, 6, 7, 8, 9, 10, 11, 3, 12, 13, 14, 15, 5, 4];
const X87_DEPTH: u32 = 8;
const MAX_ALTERNATIVES: usize = 30;

/// Where an operand is while the text runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    /// [`Reg::NONE`] until one is chosen.
    Register(Reg),
    /// In memory; with a register to hold the address, if that needs one.
    Memory(Option<Reg>),
    /// In a register that the allocator does not know.
    Untracked(Register),
    /// At this depth of the x87 stack.
    Stack(u32),
    Number(i64),
    Symbol(Referent, i64),
    Flags(Condition),
    /// The target of `callbr` that has this index.
    Target(usize),
}

/// One operand.
#[derive(Clone, Copy, Debug)]
pub(super) struct Operand<'a> {
    pub constraint: Constraint<'a>,
    /// Of the operand itself, even if the call has a pointer to it.
    pub ty: Type,
    pub argument: Option<Value>,
    /// Which of the call's results it is.
    pub result: Option<u32>,
    /// How many parts it has. A vector for a `ymm` or `zmm` register has several, which follow each other.
    pub lanes: u8,
    /// The parts of an input after `argument`.
    pub upper_lanes: &'a [Value],
    pub place: Place,
}

impl Operand<'_> {
    pub fn is_input(&self) -> bool {
        self.constraint.direction == Direction::Input
    }

    pub fn is_output(&self) -> bool {
        self.constraint.direction == Direction::Output
    }

    fn refusal(&self, why: &str) -> String {
        format!("inline assembly whose constraint `{}` {why}", self.constraint.text.escape_ascii())
    }
}

impl<'a> Selector<'a> {
    /// The first set of alternative constraints that can be met, and the operands with their places under it.
    pub(super) fn place_operands(
        &self,
        call: Inst,
        text: &'a [u8],
    ) -> Result<(Constraints<'a>, Vec<Operand<'a>>), String> {
        let attempt = |alternative: usize| {
            let constraints: Constraints<'a> = Constraints::parse(text, alternative);
            self.meet_constraints(call, &constraints).map(|operands| (constraints, operands))
        };
        let others = 1..Constraints::alternative_count(text).min(MAX_ALTERNATIVES);
        attempt(0).or_else(|refusal| others.map(attempt).find(Result::is_ok).unwrap_or(Err(refusal)))
    }

    fn meet_constraints(&self, call: Inst, constraints: &Constraints<'a>) -> Result<Vec<Operand<'a>>, String> {
        let mut operands: Vec<Operand<'a>> = self.list_operands(call, constraints);
        choose_masks(&mut operands, constraints.clobbered_masks);
        let mut next_depth: u32 = operands
            .iter()
            .filter(|operand| operand.is_input())
            .filter_map(|input| fixed_depth(input, &operands))
            .max()
            .map_or(0, |depth| depth + 1);
        for index in 0..operands.len() {
            let operand: Operand<'a> = operands[index];
            let is_tied: bool = operands.iter().any(|other| other.constraint.tie == Some(index));
            operands[index].place = match (operand.constraint.direction, operand.constraint.tie) {
                (Direction::Label, _) => Some(operand.place),
                (Direction::Input, Some(output)) => operands
                    .get(output)
                    .filter(|output| output.is_output() && self.can_share(&operand, output))
                    .map(|output| output.place),
                _ => self.kind_of_place(&operand, is_tied, &mut next_depth),
            }
            .filter(|&place| self.fits(call, &operand, place))
            .ok_or_else(|| {
                operand.refusal(&format!("is given this `{}`", ir_core::print::ty(self.input.module, operand.ty)))
            })?;
        }
        choose_registers(&mut operands, constraints.clobbers)?;
        Ok(operands)
    }

    fn list_operands(&self, call: Inst, constraints: &Constraints<'a>) -> Vec<Operand<'a>> {
        let signature: &SignatureData = self.context.signature_data(self.body[call].op.signature().expect("a call"));
        // The signature still has the types from before legalization.
        let written = self.context.function_parts(signature.ty);
        let lanes_of = |ty: Option<Type>| {
            ty.filter(|ty| ty.is_vector())
                .and_then(|ty| self.context.size_of(ty))
                .map_or(1, |size| (size / 16).max(1) as u8)
        };
        let (mut arguments, mut argument_indices) = (self.body.arguments(self.context, call), 0..);
        let (mut results, mut written_results) =
            ((0..).zip(self.result_types(self.body[call].ty)), self.result_types(written.result).into_iter());
        let mut targets = 1..;
        let operand = |&constraint: &Constraint<'a>| {
            let mut operand = Operand {
                constraint,
                ty: Type::VOID,
                argument: None,
                result: None,
                lanes: 1,
                upper_lanes: &[],
                place: Place::Number(0),
            };
            match constraint.direction {
                Direction::Label => operand.place = Place::Target(targets.next().unwrap_or_default()),
                Direction::Output if !constraint.is_indirect => {
                    (operand.result, operand.ty) =
                        results.next().map_or((None, Type::VOID), |(index, ty)| (Some(index), ty));
                    operand.lanes = lanes_of(written_results.next());
                    (1..operand.lanes).for_each(|_| _ = results.next());
                }
                _ => {
                    let index: usize = argument_indices.next().unwrap_or_default();
                    operand.lanes = lanes_of(written.params.get(index).copied());
                    let value: Value = arguments.split_off_first().copied().unwrap_or(Constant::NULL.into());
                    operand.upper_lanes = arguments.split_off(..usize::from(operand.lanes - 1)).unwrap_or_default();
                    let pointee: Option<Type> = self.context.attrs(signature.param(index)).ty(AttrKind::ElementType);
                    operand.argument = Some(value);
                    (operand.ty, operand.lanes) = pointee
                        .map_or((self.type_of(value), operand.lanes), |ty| self.held_as(ty, constraint.direction));
                }
            }
            operand
        };
        constraints.operands.iter().map(operand).collect()
    }

    /// The type and the number of the parts in which a register holds what an indirect operand points to.
    fn held_as(&self, ty: Type, direction: Direction) -> (Type, u8) {
        match self.context.store_size_of(ty).filter(|_| ty.is_vector() || ty.is_int()) {
            Some(16) => (Type::FP128, 1),
            Some(size @ (32 | 64)) if direction == Direction::Output => (Type::FP128, size as u8 / 16),
            _ => (ty, 1),
        }
    }

    /// The best sort of place that an operand's constraint allows.
    fn kind_of_place(&self, operand: &Operand<'_>, is_tied: bool, next_depth: &mut u32) -> Option<Place> {
        let constraint: &Constraint<'_> = &operand.constraint;
        let constant: Option<Constant> =
            operand.argument.and_then(Value::as_constant).filter(|_| !constraint.is_indirect);
        let in_memory = |pointer: Value| Place::Memory((!self.needs_no_register(pointer)).then_some(Reg::NONE));
        let suits_register: bool = suits_register(operand, constraint.registers);
        Some(match (constraint.condition, constraint.stack, operand.argument) {
            (Some(condition), ..) => Place::Flags(condition),
            (.., Some(pointer))
                if constraint.is_indirect && is_segment_pointer(self.context, self.type_of(pointer)) =>
            {
                return None;
            }
            _ if let Some(place) = constant.and_then(|constant| immediate(self.input.module, constraint, constant)) => {
                place
            }
            (.., Some(pointer))
                if constraint.is_address
                    || (constraint.is_indirect && constraint.allows_memory && !(is_tied && suits_register)) =>
            {
                in_memory(pointer)
            }
            (_, Some(Some(depth)), _) => Place::Stack(depth),
            (_, Some(None), _) if operand.is_input() => Place::Stack(std::mem::replace(next_depth, *next_depth + 1)),
            _ if suits_register => Place::Register(Reg::NONE),
            _ if let Some(register) = constraint.untracked => Place::Untracked(register),
            _ if constraint.allows_memory && !constraint.is_indirect => Place::Memory(None),
            _ => return None,
        })
    }

    /// Whether an input can be put where the output is that it is tied to.
    fn can_share(&self, input: &Operand<'_>, output: &Operand<'_>) -> bool {
        let size = |operand: &Operand<'_>| self.context.size_of(operand.ty).map(|size| size * u64::from(operand.lanes));
        match output.place {
            Place::Memory(_) => {
                output.constraint.is_indirect && !is_short_float(input.ty) && size(input) <= size(output)
            }
            Place::Register(_) => suits_register(input, output.constraint.registers),
            _ => true,
        }
    }

    /// Whether we can move an operand to or from a place.
    fn fits(&self, call: Inst, operand: &Operand<'_>, place: Place) -> bool {
        let is_value: bool = is_value(operand.ty) && operand.lanes == 1;
        let is_unused = |first: u32| {
            (first..first + u32::from(operand.lanes)).all(|index| self.needed_result(call, index).is_none())
        };
        match place {
            Place::Untracked(register) if register.is_k() => is_value && operand.ty.is_int(),
            Place::Untracked(_) => operand.result.is_some_and(is_unused) && !self.body[call].op.is_terminator(),
            Place::Stack(depth) => {
                depth < X87_DEPTH && matches!(operand.ty, Type::FLOAT | Type::DOUBLE | Type::X86_FP80)
            }
            Place::Flags(_) => operand.is_output() && is_value && operand.ty.is_int(),
            Place::Memory(_) => operand.constraint.tie.is_some() || operand.constraint.is_indirect || is_value,
            Place::Register(_) | Place::Number(_) | Place::Symbol(..) | Place::Target(_) => true,
        }
    }

    /// Whether a pointer is a fixed place in the frame, or can be reached from `rip`.
    fn needs_no_register(&self, pointer: Value) -> bool {
        pointer.as_inst().is_some_and(|inst| self.is_static_alloca(inst)) || self.near_symbol(pointer).is_some()
    }

    /// The symbol and the offset that a pointer is, if that can be reached from `rip`.
    pub(super) fn near_symbol(&self, pointer: Value) -> Option<(Referent, i64)> {
        let module: &Module = self.input.module;
        let (Some(referent @ Referent::Global(global)), offset) = symbol_offset(module, pointer.as_constant()?)? else {
            return None;
        };
        (module[global].thread_local.is_none() && self.input.target.is_local(module, global))
            .then_some((referent, offset))
    }
}

fn immediate(module: &Module, constraint: &Constraint<'_>, constant: Constant) -> Option<Place> {
    let context: &Context = &module.context;
    let bits: u32 = context.scalar_bits(context.constant_type(constant));
    match symbol_offset(module, constant)? {
        (Some(referent), offset) => constraint.allows_symbol().then_some(Place::Symbol(referent, offset)),
        (None, number) if bits == 1 => constraint.immediate(number & 1, number as u64 & 1).map(Place::Number),
        (None, number) => constraint.immediate(number, zero_extend(number as u64, bits)).map(Place::Number),
    }
}

/// The depth that an input's constraint, or that of its output, gives it on the x87 stack.
fn fixed_depth(input: &Operand<'_>, operands: &[Operand<'_>]) -> Option<u32> {
    input.constraint.tie.and_then(|output| operands.get(output)).unwrap_or(input).constraint.stack?
}

fn is_value(ty: Type) -> bool {
    is_legal(ty) && !matches!(ty, Type::VOID | Type::METADATA)
}

/// Whether one of these registers can hold an operand.
fn suits_register(operand: &Operand<'_>, registers: RegSet) -> bool {
    match operand.ty {
        Type::X86_FP80 => false,
        Type::FP128 => registers.mask(Bank::Xmm) != 0,
        ty => registers != RegSet::EMPTY && is_value(ty) && !(operand.constraint.is_indirect && is_short_float(ty)),
    }
}

/// Gives each operand that wants any mask register one of its own, while there are some.
fn choose_masks(operands: &mut [Operand<'_>], clobbered: u8) {
    let named: Vec<Register> = operands.iter().filter_map(|operand| operand.constraint.untracked).collect();
    let unclobbered = (1..8).filter(|number| clobbered >> number & 1 == 0).map(|number: u32| Register::K0 + number);
    let wanting = operands.iter_mut().filter(|operand| operand.constraint.allows_mask);
    wanting
        .zip(unclobbered.filter(|mask| !named.contains(mask)))
        .for_each(|(operand, mask)| operand.constraint.untracked = Some(mask));
}

/// The operands with the fewest registers to choose from go first. An input and an output share one only when no
/// other is left.
fn choose_registers(operands: &mut [Operand<'_>], clobbers: RegSet) -> Result<(), String> {
    let choices = |operand: &Operand<'_>| match operand.place {
        Place::Memory(Some(_)) => GENERAL,
        Place::Register(_) if operand.constraint.tie.is_none() => {
            let of_own_bank: RegSet = operand.constraint.registers & RegSet::from_mask(bank_of(operand.ty), u16::MAX);
            if of_own_bank == RegSet::EMPTY { operand.constraint.registers } else { of_own_bank }
        }
        _ => RegSet::EMPTY,
    };
    let mut order: Vec<usize> =
        (0..operands.len()).filter(|&index| choices(&operands[index]) != RegSet::EMPTY).collect();
    order.sort_by_key(|&index| choices(&operands[index]).len());
    let (mut read, mut written) = (RegSet::EMPTY, RegSet::EMPTY);
    for index in order {
        let (operand, allowed): (Operand<'_>, RegSet) = (operands[index], choices(&operands[index]));
        let is_pointer: bool = matches!(operand.place, Place::Memory(_));
        let is_tied: bool = operands.iter().any(|other| other.constraint.tie == Some(index));
        let is_read: bool = operand.is_input() || is_pointer || is_tied || operand.constraint.is_early;
        let is_written: bool = operand.is_output() && !is_pointer;
        let when = |holds: bool, set: RegSet| if holds { set } else { RegSet::EMPTY };
        let taken: RegSet = when(is_read, read) | when(is_written, written) | when(allowed.len() > 1, clobbers);
        let reg: Reg = first_of(allowed & !(taken | read | written))
            .or_else(|| first_of(allowed & !taken))
            .ok_or_else(|| operand.refusal("finds no free register"))?;
        read |= when(is_read, reg.into());
        written |= when(is_written, reg.into());
        let place: Place = if is_pointer { Place::Memory(Some(reg)) } else { Place::Register(reg) };
        operands[index].place = place;
        operands.iter_mut().filter(|other| other.constraint.tie == Some(index)).for_each(|input| input.place = place);
    }
    Ok(())
}

fn first_of(set: RegSet) -> Option<Reg> {
    let mut all =
        [Bank::Int, Bank::Xmm].into_iter().flat_map(|bank| PREFERENCE.map(|number| Reg::physical(bank, number)));
    all.find(|&reg| set.contains(reg))
}
