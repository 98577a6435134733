//! Where arguments and results go, once they are split into register-sized parts.

mod convention;

use ir_core::layout::align_up;
use ir_core::{Align, Attr, AttrKind, AttrSetData, Context, SignatureData, Type};
use smallvec::SmallVec;

pub(crate) use convention::{CALLEE_SAVED, INT_ARGUMENTS, Rules, Stack, check_bundles};

use crate::mir::{Bank, Reg, RegSet};

pub(crate) const XMM_ARGUMENT_COUNT: u32 = 8;
const INT_RESULTS: [Reg; 3] = [Reg::RAX, Reg::RDX, Reg::RCX];
pub(crate) const WORD_ALIGN: Align = Align::from_log2(3).unwrap();
pub(crate) const STACK_ALIGN: Align = Align::from_log2(4).unwrap();

/// Marks the first of several parts that travel together, and gives their size: an `i128`, which is all in registers
/// or all on the stack, or the lanes of one `ymm` or `zmm` register.
pub(crate) const GROUP_MARK: AttrKind = AttrKind::AlignStack;
/// The attributes that decide where or how an argument is passed.
const PASSING_ATTRS: [AttrKind; 4] = [AttrKind::ByVal, AttrKind::Nest, AttrKind::SignExt, AttrKind::ZeroExt];
const FOREIGN_ATTRS: [AttrKind; 5] =
    [AttrKind::SwiftSelf, AttrKind::SwiftError, AttrKind::SwiftAsync, AttrKind::InAlloca, AttrKind::Preallocated];

/// Where an argument or result is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Register(Reg),
    /// In these 128 bits of a wide register, counting from its xmm register.
    Lane(Reg, u8),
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

/// How many parts share the register of a part that has these attributes.
pub(crate) fn lane_count(attrs: &AttrSetData) -> u8 {
    match attrs.int(GROUP_MARK) {
        Some(32) => 2,
        Some(64) => 4,
        _ => 1,
    }
}

/// Whether an attribute decides where or how an argument is passed.
pub(crate) fn is_passing_attr(attr: &Attr) -> bool {
    attr.kind().is_some_and(|kind| PASSING_ATTRS.contains(&kind))
}

/// Of an argument's attributes at a call and in its callee, the first set that says how it is passed, or else the
/// call's.
pub(crate) fn passing_attrs<'a>(mut sets: impl Iterator<Item = &'a AttrSetData>) -> &'a AttrSetData {
    let site: &AttrSetData = sets.next().expect("a call has attributes of its own");
    let says_how = |attrs: &&AttrSetData| PASSING_ATTRS.into_iter().any(|kind| attrs.has(kind));
    std::iter::once(site).chain(sets).find(says_how).unwrap_or(site)
}

/// Hands out the places of a call's arguments, in order.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Arguments {
    pub rules: &'static Rules,
    is_variadic: bool,
    pub ints_used: usize,
    pub xmms_used: u32,
    pub stack_size: u64,
    /// What the stack pointer must be a multiple of at the call.
    pub stack_align: Align,
    /// Some argument is in a `ymm` or `zmm` register.
    pub has_lanes: bool,
    /// The place of the last part, and how many more of its group follow it there.
    group: (Place, u8),
}

impl Default for Arguments {
    fn default() -> Self {
        Self {
            rules: &Rules::C,
            is_variadic: false,
            ints_used: 0,
            xmms_used: 0,
            stack_size: 0,
            stack_align: STACK_ALIGN,
            has_lanes: false,
            group: (Place::X87, 0),
        }
    }
}

impl Arguments {
    const MAX_STACK_SIZE: u64 = 1 << 29;
    const MAX_STACK_ALIGN: u64 = 1 << 12;

    /// Before the first argument of a function or a call.
    #[inline]
    pub fn new(context: &Context, signature: &SignatureData) -> Result<Self, String> {
        let rules: &Rules = Rules::of(context, signature)?;
        let stack_size: u64 = if rules.stack == Stack::Windows { 8 * rules.int_arguments.len() as u64 } else { 0 };
        Ok(Self { rules, is_variadic: context.function_parts(signature.ty).variadic, stack_size, ..Self::default() })
    }

    pub fn is_variadic(&self) -> bool {
        self.is_variadic
    }

    /// The bytes that the callee takes off the stack. With the return address they are a multiple of 16.
    pub fn popped(&self) -> u64 {
        if self.rules.stack == Stack::CalleePops { align_up(self.stack_size + 8, STACK_ALIGN) - 8 } else { 0 }
    }

    pub fn next(&mut self, context: &Context, ty: Type, attrs: &AttrSetData) -> Result<Place, String> {
        if let Some(foreign) = FOREIGN_ATTRS.into_iter().find(|&kind| attrs.has(kind)) {
            return Err(format!("the attribute `{}`", foreign.spelling()));
        }
        if attrs.has(AttrKind::Nest) {
            return Ok(Place::Register(Reg::R10));
        }
        if self.rules.stack == Stack::Windows {
            return self.next_by_position(context, ty, attrs);
        }
        if let Some(copied) = attrs.ty(AttrKind::ByVal) {
            let align: Align = attrs.int(AttrKind::Align).map_or(context.align_of(copied), Align::at_least);
            let size: u64 = context.size_of(copied).ok_or("a `byval` argument of unknown size")?;
            return Ok(Place::Copied { offset: self.reserve(size, align.max(WORD_ALIGN))?, size });
        }
        match bank_of(ty) {
            _ if self.group.1 > 0 => Ok(self.next_in_group(context.scalar_bits(ty) as i32 / 8)),
            Bank::Int => self.next_int(if ty == Type::I64 && attrs.has(GROUP_MARK) { 2 } else { 1 }),
            Bank::Xmm => self.next_float(ty, if ty == Type::FP128 { lane_count(attrs) } else { 1 }),
        }
    }

    fn next_int(&mut self, words: u8) -> Result<Place, String> {
        if self.ints_used + usize::from(words) <= self.rules.int_arguments.len() {
            self.ints_used += 1;
            return Ok(Place::Register(self.rules.int_arguments[self.ints_used - 1]));
        }
        self.reserve_group(words, 8)
    }

    fn next_float(&mut self, ty: Type, lanes: u8) -> Result<Place, String> {
        // A variadic function saves only the xmm registers.
        if ty == Type::X86_FP80 || self.xmms_used == XMM_ARGUMENT_COUNT || (lanes > 1 && self.is_variadic) {
            return self.reserve_group(lanes, if matches!(ty, Type::X86_FP80 | Type::FP128) { 16 } else { 8 });
        }
        let reg = Reg::physical(Bank::Xmm, self.xmms_used);
        self.xmms_used += 1;
        self.has_lanes |= lanes > 1;
        self.group = (Place::Lane(reg, 0), lanes - 1);
        Ok(Place::Register(reg))
    }

    fn next_in_group(&mut self, part_size: i32) -> Place {
        let place: Place = match self.group.0 {
            Place::Lane(reg, lane) => Place::Lane(reg, lane + 1),
            Place::Stack(offset) => Place::Stack(offset + part_size),
            other => other,
        };
        self.group = (place, self.group.1 - 1);
        place
    }

    fn next_by_position(&mut self, context: &Context, ty: Type, attrs: &AttrSetData) -> Result<Place, String> {
        if attrs.has(AttrKind::ByVal) || attrs.has(GROUP_MARK) || context.scalar_bits(ty) > 64 {
            return Err("a `win64cc` argument that is `byval` or has more than 64 bits".into());
        }
        let position: usize = self.ints_used;
        self.ints_used += 1;
        match (self.rules.int_arguments.get(position), bank_of(ty)) {
            (Some(&reg), Bank::Int) => Ok(Place::Register(reg)),
            (Some(_), Bank::Xmm) => Ok(Place::Register(Reg::physical(Bank::Xmm, position as u32))),
            (None, _) => self.reserve_group(1, 8),
        }
    }

    /// Makes room on the stack for `count` parts, aligned to their whole size, and gives the place of the first.
    fn reserve_group(&mut self, count: u8, part_size: u64) -> Result<Place, String> {
        let size: u64 = u64::from(count) * part_size;
        self.group = (Place::Stack(self.reserve(size, Align::at_least(size))?), count - 1);
        Ok(self.group.0)
    }

    fn reserve(&mut self, size: u64, align: Align) -> Result<i32, String> {
        let offset: u64 = align_up(self.stack_size, align);
        self.stack_size = align_up(offset.saturating_add(size.max(1)), WORD_ALIGN);
        self.stack_align = self.stack_align.max(align);
        match self.rules.stack {
            Stack::Unused => Err("a `preserve_nonecc` argument after the first ten, or on the stack".into()),
            Stack::CalleePops if self.popped() > u16::MAX.into() => {
                Err("more than 64 KiB of `tailcc` arguments".into())
            }
            _ if self.stack_size > Self::MAX_STACK_SIZE => Err("more than 512 MiB of arguments".into()),
            _ if align.bytes() > Self::MAX_STACK_ALIGN => Err("an argument aligned to more than 4 KiB".into()),
            _ => Ok(offset as i32),
        }
    }
}

/// The places of a function's results.
pub(crate) type ResultPlaces = SmallVec<[Place; 4]>;

/// The places of results of these types, unless they are too many and must go through memory. Each xmm register takes
/// `lanes` of them.
pub(crate) fn result_places(types: &[Type], lanes: u8) -> Option<ResultPlaces> {
    let (mut ints, mut xmm_parts, mut x87s) = (INT_RESULTS.into_iter(), 0..4 * lanes, 0..2);
    let place = |&ty: &Type| match bank_of(ty) {
        Bank::Int => ints.next().map(Place::Register),
        Bank::Xmm if ty == Type::X86_FP80 => x87s.next().map(|_| Place::X87),
        Bank::Xmm => {
            // The parts of a vector, which have this type, may take two registers more.
            let index: u8 = xmm_parts.next().filter(|&index| index < 2 || ty == Type::FP128)?;
            let reg = Reg::physical(Bank::Xmm, (index / lanes).into());
            Some(if index.is_multiple_of(lanes) { Place::Register(reg) } else { Place::Lane(reg, index % lanes) })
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
