//! The System V calling convention, for values that are already split into register-sized parts.

use ir_core::layout::align_up;
use ir_core::{Align, Attr, AttrKind, AttrSetData, Context, Convention, Type};
use smallvec::SmallVec;

use crate::mir::{Bank, Reg, RegSet};

pub(crate) const INT_ARGUMENTS: [Reg; 6] = [Reg::RDI, Reg::RSI, Reg::RDX, Reg::RCX, Reg::R8, Reg::R9];
pub(crate) const XMM_ARGUMENT_COUNT: u32 = 8;
const INT_RESULTS: [Reg; 3] = [Reg::RAX, Reg::RDX, Reg::RCX];
/// `rbx`, `rsp`, `rbp` and `r12` to `r15`.
pub(crate) const CALLEE_SAVED: RegSet = RegSet::from_mask(Bank::Int, 0b1111_0000_0011_1000);
pub(crate) const WORD_ALIGN: Align = Align::from_log2(3).unwrap();
pub(crate) const STACK_ALIGN: Align = Align::from_log2(4).unwrap();

/// Marks the low half of an `i128`, which travels with the next argument: both in registers or both on the stack.
pub(crate) const PAIR_MARK: AttrKind = AttrKind::AlignStack;
/// The attributes that decide where or how an argument is passed.
const PASSING_ATTRS: [AttrKind; 4] = [AttrKind::ByVal, AttrKind::Nest, AttrKind::SignExt, AttrKind::ZeroExt];
const FOREIGN_ATTRS: [AttrKind; 5] =
    [AttrKind::SwiftSelf, AttrKind::SwiftError, AttrKind::SwiftAsync, AttrKind::InAlloca, AttrKind::Preallocated];

/// Where an argument or result is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Register(Reg),
    /// At this offset among the stack arguments.
    Stack(i32),
    /// A `byval` copy of `size` bytes at this offset.
    Copied {
        offset: i32,
        size: u64,
    },
    /// On the x87 stack, first result on top.
    X87,
}

/// The bank that holds a legal type other than `x86_fp80`, which is kept in memory.
#[inline]
pub(crate) fn bank_of(ty: Type) -> Bank {
    if ty.is_float() { Bank::Xmm } else { Bank::Int }
}

/// The registers that a function of this convention leaves unchanged, apart from its results.
pub(crate) fn preserved(convention: Convention) -> Result<RegSet, String> {
    match convention {
        Convention::C | Convention::FAST | Convention::COLD | Convention::X86_64_SYSV => Ok(CALLEE_SAVED),
        Convention::PRESERVE_MOST => Ok(RegSet::from_mask(Bank::Int, u16::MAX) & !RegSet::from(Reg::R11)),
        Convention(number) => Err(format!(
            "the calling convention `{}`",
            convention.spelling().map_or(format!("cc {number}"), String::from)
        )),
    }
}

/// Whether an attribute decides where or how an argument is passed.
pub(crate) fn is_passing_attr(attr: &Attr) -> bool {
    attr.kind().is_some_and(|kind| PASSING_ATTRS.contains(&kind))
}

/// Of an argument's attributes at a call and in its callee, the first set that says how it is passed, or else the call's.
pub(crate) fn passing_attrs<'a>(mut sets: impl Iterator<Item = &'a AttrSetData>) -> &'a AttrSetData {
    let site: &AttrSetData = sets.next().expect("a call has attributes of its own");
    let says_how = |attrs: &&AttrSetData| PASSING_ATTRS.into_iter().any(|kind| attrs.has(kind));
    std::iter::once(site).chain(sets).find(says_how).unwrap_or(site)
}

/// Hands out the places of a call's arguments, in order.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Arguments {
    pub ints_used: usize,
    pub xmms_used: u32,
    pub stack_size: u64,
    /// The low half of a pair has just gone on the stack.
    pair_on_stack: bool,
}

impl Arguments {
    const MAX_STACK_SIZE: u64 = 1 << 29;

    pub fn next(&mut self, context: &Context, ty: Type, attrs: &AttrSetData) -> Result<Place, String> {
        if let Some(foreign) = FOREIGN_ATTRS.into_iter().find(|&kind| attrs.has(kind)) {
            return Err(format!("the attribute `{}`", foreign.spelling()));
        }
        if let Some(copied) = attrs.ty(AttrKind::ByVal) {
            let align: Align = attrs.int(AttrKind::Align).map_or(context.align_of(copied), Align::at_least);
            let size: u64 = context.size_of(copied).ok_or("a `byval` argument of unknown size")?;
            return Ok(Place::Copied { offset: self.reserve(size, align.max(WORD_ALIGN))?, size });
        }
        if attrs.has(AttrKind::Nest) {
            return Ok(Place::Register(Reg::R10));
        }
        if bank_of(ty) == Bank::Int {
            let needed: usize = if ty == Type::I64 && attrs.has(PAIR_MARK) { 2 } else { 1 };
            if !std::mem::take(&mut self.pair_on_stack) && self.ints_used + needed <= INT_ARGUMENTS.len() {
                self.ints_used += 1;
                return Ok(Place::Register(INT_ARGUMENTS[self.ints_used - 1]));
            }
            self.pair_on_stack = needed == 2;
            return self.reserve(8, if needed == 2 { STACK_ALIGN } else { WORD_ALIGN }).map(Place::Stack);
        }
        if ty != Type::X86_FP80 && self.xmms_used < XMM_ARGUMENT_COUNT {
            self.xmms_used += 1;
            return Ok(Place::Register(Reg::physical(Bank::Xmm, self.xmms_used - 1)));
        }
        let is_wide: bool = context.scalar_bits(ty) > 64;
        if is_wide { self.reserve(16, STACK_ALIGN) } else { self.reserve(8, WORD_ALIGN) }.map(Place::Stack)
    }

    fn reserve(&mut self, size: u64, align: Align) -> Result<i32, String> {
        if align > STACK_ALIGN {
            return Err("a `byval` argument aligned to more than 16 bytes".into());
        }
        let offset: u64 = align_up(self.stack_size, align);
        self.stack_size = align_up(offset.saturating_add(size.max(1)), WORD_ALIGN);
        if self.stack_size > Self::MAX_STACK_SIZE {
            return Err("more than 512 MiB of arguments".into());
        }
        Ok(offset as i32)
    }
}

/// The places of a function's results.
pub(crate) type ResultPlaces = SmallVec<[Place; 4]>;

/// The places of results of these types, unless they are too many and must go through memory.
pub(crate) fn result_places(types: &[Type]) -> Option<ResultPlaces> {
    let (mut ints, mut xmms, mut x87s) = (INT_RESULTS.into_iter(), 0..4, 0..2);
    let place = |&ty: &Type| match bank_of(ty) {
        Bank::Int => ints.next().map(Place::Register),
        Bank::Xmm if ty == Type::X86_FP80 => x87s.next().map(|_| Place::X87),
        Bank::Xmm => {
            // The parts of a vector, which have this type, may take two registers more.
            let number: u32 = xmms.next().filter(|&number| number < 2 || ty == Type::FP128)?;
            Some(Place::Register(Reg::physical(Bank::Xmm, number)))
        }
    };
    types.iter().map(place).collect()
}

/// The registers among `places`.
pub(crate) fn registers_of(places: &[Place]) -> RegSet {
    places
        .iter()
        .fold(RegSet::EMPTY, |set, place| if let Place::Register(reg) = *place { set | reg.into() } else { set })
}
