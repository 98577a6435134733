//! A function's own side of the calling convention: its parameters, its returns and its stack protector.

use std::ops::Range;

use ir_core::{AttrKind, AttrSetData, Block, HashMap, Inst, Op, Opcode, SignatureData, Type, TypeKind, Value};
use smallvec::SmallVec;

use super::Selector;
use super::control::Dispatch;
use super::operand::Extension;
use crate::abi::{self, Arguments, Place, ResultPlaces, Rules, Stack, WORD_ALIGN};
use crate::mir::x86::{self, Condition};
use crate::mir::{Address, Anchor, Kind, Reg, RegSet, Size, SlotPurpose};
use crate::target::Features;

/// Where the thread's control block keeps the stack protector's guard.
const GUARD: Address = Address::anchored(Anchor::THREAD).plus(0x28);
/// The smallest character array that `ssp` protects, unless an attribute says otherwise.
const DEFAULT_PROTECTED_BYTES: u64 = 8;

/// What selection keeps about the function as a whole.
#[derive(Default)]
pub(super) struct Entry {
    places: SmallVec<[Place; 8]>,
    /// What the named parameters have taken.
    pub arguments: Arguments,
    /// The offset of each `byval` parameter among the stack arguments.
    pub copied_params: HashMap<Inst, i32>,
    /// The parameter whose value the function must also return.
    pub result_pointer: Option<Inst>,
    pub save_area: Option<Address>,
    /// The registers that a `musttail` call passes on as variable arguments, and where each is kept until then.
    pub forwarded: Vec<(Reg, Reg)>,
    /// The stack protector's copy of the guard.
    pub guard: Option<Address>,
    pub dispatch: Option<Dispatch>,
    pub newest_x87_slot: Option<Anchor>,
    /// The epochs during which each `alloca` is in use, where that is known.
    pub lifetimes: HashMap<Inst, Range<u32>>,
}

impl<'a> Selector<'a> {
    pub(super) fn own_signature(&self) -> &'a SignatureData {
        self.context.signature_data(self.input.interface.signature)
    }

    /// The types of the values that a function of this result type returns.
    pub(super) fn result_types(&self, result: Type) -> SmallVec<[Type; 4]> {
        match self.context.type_kind(result) {
            TypeKind::Struct { fields, .. } => fields.into(),
            _ => SmallVec::from_iter((result != Type::VOID).then_some(result)),
        }
    }

    pub(super) fn result_places(&self, signature: &SignatureData) -> ResultPlaces {
        let types: SmallVec<[Type; 4]> = self.result_types(self.context.function_parts(signature.ty).result);
        let lanes: u8 = if types.len() > 1 { abi::lane_count(self.context.attrs(signature.result_attrs)) } else { 1 };
        abi::result_places(&types, lanes).expect("legalization returns the rest through memory")
    }

    /// Finds where the parameters are, before any code is selected.
    pub(super) fn plan_entry(&mut self) -> Result<(), String> {
        let signature: &SignatureData = self.own_signature();
        self.entry.arguments = Arguments::new(self.context, signature)?;
        for (index, &param) in self.input.interface.params.iter().enumerate() {
            let attrs: &AttrSetData = self.context.attrs(signature.param(index));
            let place: Place = self.entry.arguments.next(self.context, self.body[param].ty, attrs)?;
            if let Place::Copied { offset, .. } = place {
                self.entry.copied_params.insert(param, offset);
            }
            if attrs.has(AttrKind::StructRet) {
                self.entry.result_pointer = Some(param);
            }
            self.entry.places.push(place);
        }
        let results: RegSet = abi::registers_of(&self.result_places(signature));
        let pointer: RegSet = self.entry.result_pointer.map_or(RegSet::EMPTY, |_| Reg::RAX.into());
        let rules: &Rules = self.entry.arguments.rules;
        if rules.preserved.contains(Reg::XMM0) && !rules.preserved.contains(Reg::R11) && self.has(Features::AVX) {
            return Err("a `preserve_allcc` function with AVX".into());
        }
        self.out.frame.preserved = rules.preserved & !(results | pointer);
        self.out.frame.popped = self.entry.arguments.popped() as u16;
        // Such a function may run where there is no red zone.
        self.out.frame.makes_calls |= rules.stack == Stack::Windows;
        if self.input.options.level > 0 && self.body.opcodes().contains(Opcode::Alloca) {
            self.entry.lifetimes = self.find_lifetimes();
        }
        if self.needs_stack_protector() {
            self.entry.guard = Some(Address::anchored(self.out.new_slot(8, WORD_ALIGN, SlotPurpose::Guard)));
        }
        Ok(())
    }

    /// Takes the parameters that the function has turned out to need.
    pub(super) fn select_entry(&mut self) {
        let (signature, places) = (self.own_signature(), std::mem::take(&mut self.entry.places));
        self.location = ir_core::Md::NULL;
        for (reg, kept) in std::mem::take(&mut self.entry.forwarded) {
            self.copy(kept, reg, Size::B64);
        }
        self.save_variable_arguments();
        self.cover_false_paths();
        for (index, (&param, place)) in self.input.interface.params.iter().zip(places).enumerate() {
            let (Some(home), ty) = (self.needed_result(param, 0), self.body[param].ty) else { continue };
            let value: Reg = match place {
                Place::Register(reg) => reg,
                Place::Stack(offset) => self.load(ty, Address::anchored(Anchor::INCOMING).plus(offset)),
                Place::Lane(reg, lane) => self.extract_lane(reg, lane),
                Place::Copied { .. } | Place::X87 => continue,
            };
            self.receive(home, value, ty, self.context.attrs(signature.param(index)));
        }
        if self.entry.arguments.has_lanes {
            self.clear_upper_lanes();
        }
        if let Some(copy) = self.entry.guard {
            let guard: Reg = self.load_int(Size::B64, GUARD);
            self.store_int(Size::B64, copy, guard);
        }
    }

    /// Takes a parameter or a result from where the convention put it.
    pub(super) fn receive(&mut self, home: Reg, mut value: Reg, ty: Type, attrs: &AttrSetData) {
        if ty == Type::I1 && !attrs.has(AttrKind::ZeroExt) {
            let byte: Reg = if value.is_physical() { self.copy_of(value, Size::B32) } else { value };
            value = self.low_bit(byte);
        }
        self.move_to(home, value, ty);
    }

    pub(super) fn select_return(&mut self, values: &[Value]) {
        if self.input.module.function_attrs(self.input.function).has(AttrKind::Naked) {
            return self.push_bare(Kind::Unreachable);
        }
        self.check_guard();
        let signature: &SignatureData = self.own_signature();
        let mut places: ResultPlaces = self.result_places(signature);
        let mut values: SmallVec<[Value; 4]> = values.into();
        if let Some(pointer) = self.entry.result_pointer.filter(|_| values.is_empty()) {
            places.push(Place::Register(Reg::RAX));
            values.push(pointer.into());
        }
        let is_signed: bool = self.context.attrs(signature.result_attrs).has(AttrKind::SignExt);
        let extension = |ty: Type| (ty == Type::I1 && is_signed).then_some(Extension::Sign);
        let moves = values.iter().zip(&places).filter_map(|(&value, place)| match *place {
            Place::Register(reg) => Some((reg, value, extension(self.type_of(value)))),
            _ => None,
        });
        self.fill_registers(&moves.collect::<SmallVec<[super::call::RegisterMove; 4]>>());
        self.fill_lanes(values.iter().zip(&places));
        for (&value, _) in values.iter().zip(&places).rev().filter(|(_, place)| **place == Place::X87) {
            self.push_x87(value);
        }
        self.push_bare(Kind::Return(abi::registers_of(&places)));
    }

    /// Calls `__stack_chk_fail` if the function has a stack protector and its guard has been overwritten.
    pub(super) fn check_guard(&mut self) {
        let Some(copy) = self.entry.guard else { return };
        let (intact, smashed): (Block, Block) = (self.new_block(1.0), self.new_block(0.0));
        self.out.blocks[smashed].cold = true;
        let guard: Reg = self.load_int(Size::B64, GUARD);
        self.effect(x86::CMP.reg_rm(Size::B64), guard, copy, 0);
        self.branch(Condition::Equal, 1.0, intact, smashed);
        self.label(smashed);
        self.call_runtime("__stack_chk_fail", &[]);
        self.push_bare(Kind::Unreachable);
        self.label(intact);
    }

    /// `sspstrong` protects every frame that has a local in memory, and `ssp` those with a buffer of characters.
    fn needs_stack_protector(&self) -> bool {
        let attrs: &AttrSetData = self.input.module.function_attrs(self.input.function);
        if attrs.has(AttrKind::SspReq) || !(attrs.has(AttrKind::Ssp) || attrs.has(AttrKind::SspStrong)) {
            return attrs.has(AttrKind::SspReq);
        }
        let stated: Option<&[u8]> = attrs.string(self.context, "stack-protector-buffer-size");
        let least: u64 =
            stated.and_then(|text| str::from_utf8(text).ok()?.parse().ok()).unwrap_or(DEFAULT_PROTECTED_BYTES);
        self.body.insts().any(|inst| {
            let Op::Alloca(ty, _) = self.body[inst].op else { return false };
            let is_single: bool = self.context.as_unsigned(self.body.operands(inst)[0]) == Some(1);
            attrs.has(AttrKind::SspStrong) || !is_single || self.holds_buffer(ty, least)
        })
    }

    fn holds_buffer(&self, ty: Type, least: u64) -> bool {
        match self.context.type_kind(ty) {
            TypeKind::Array { element: Type::I8, length } => length >= least,
            TypeKind::Array { element, .. } => self.holds_buffer(element, least),
            // A field that is too small to hold one is not opened, which bounds the search by the size of the frame.
            TypeKind::Struct { fields, .. } => fields
                .iter()
                .any(|&field| self.context.size_of(field) >= Some(least.max(1)) && self.holds_buffer(field, least)),
            _ => false,
        }
    }
}
