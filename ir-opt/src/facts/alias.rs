//! Whether two accesses may touch the same memory, and whether an instruction may read or write a location.
//!
//! It tells apart constant offsets from one pointer, distinct objects, objects whose address does not escape from the
//! function, `noalias` parameters, and types. A value is taken to be the same in both accesses, so a caller that looks
//! around a loop must ask about an address that the loop does not change.

use ir_core::analysis::CallAttrs;
use ir_core::{
    AttrKind, Block, Body, Context, EntityRef, Flags, GlobalKind, HashMap, Inst, Intrinsic, KnownAttachment, Md,
    MemoryAccess, MemoryEffects, MemoryLocation, Op, Ordering, Properties, Type, Value, fold,
};

use super::pointer::{MAX_ADDRESS_STEPS, constant_step, param_attrs, split_pointer};
use super::{Subject, tbaa};

/// Some bytes of memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Location {
    /// The bytes start `offset` bytes from here.
    pub base: Value,
    pub offset: i64,
    /// `None` for anywhere in the object.
    pub size: Option<u64>,
    /// What `base` is computed from, as far as that can be seen.
    pub object: Value,
    /// How far into `object` the bytes start at least, if that is known.
    least_offset: Option<i64>,
    tag: Md,
}

impl Location {
    pub fn new(context: &Context, body: &Body, pointer: Value, size: Option<u64>) -> Self {
        let (base, offset) = split_pointer(context, body, pointer);
        let (mut object, mut least_offset): (Value, Option<i64>) = (base, Some(offset));
        for _ in 0..MAX_ADDRESS_STEPS {
            let Some(step) = object.as_inst().filter(|&inst| matches!(body[inst].op, Op::GetElementPtr(_))) else {
                break;
            };
            let least: Option<i64> = constant_step(context, body, step).or(only_advances(body, step).then_some(0));
            (object, least_offset) =
                (body.operands(step)[0], least_offset.zip(least).and_then(|(a, b)| a.checked_add(b)));
        }
        if let Some(constant) = object.as_constant() {
            let (global, step) = fold::split_address(context, constant);
            (object, least_offset) = (global.into(), least_offset.and_then(|least| least.checked_add(step)));
        }
        Self { base, offset, size, object, least_offset, tag: Md::NULL }
    }

    /// What a load or a store accesses.
    pub fn accessed_by(context: &Context, body: &Body, inst: Inst) -> Option<Self> {
        let (pointer, ty): (Value, Type) = access_of(context, body, inst)?;
        Some(Self::new(context, body, pointer, context.store_size_of(ty)).typed_as(context, body, inst))
    }

    /// The same bytes, for an access of the type that a load or a store has.
    pub fn typed_as(self, context: &Context, body: &Body, access: Inst) -> Self {
        Self {
            tag: context.attachment(body.notes(access).attachments, KnownAttachment::Tbaa).unwrap_or_default(),
            ..self
        }
    }

    /// The same bytes, for an access of any type.
    pub fn untyped(self) -> Self {
        Self { tag: Md::NULL, ..self }
    }

    /// Whether every byte of `inner` is certainly one of these.
    pub fn covers(&self, inner: &Self) -> bool {
        let distance: Option<u64> = inner.offset.checked_sub(self.offset).and_then(|distance| distance.try_into().ok());
        let end: Option<u64> = distance.zip(inner.size).and_then(|(distance, size)| distance.checked_add(size));
        self.base == inner.base && end.zip(self.size).is_some_and(|(end, size)| end <= size)
    }

    /// Whether these bytes are at a fixed place in their object, and end before `other` can begin.
    fn precedes(&self, other: &Self) -> bool {
        let start: Option<i64> = if self.base == other.base {
            Some(other.offset)
        } else {
            other.least_offset.filter(|_| self.base == other.object)
        };
        let fits = |(size, start): (u64, i64)| {
            start.checked_sub(self.offset).is_some_and(|room| room >= 0 && room as u64 >= size)
        };
        other.size.is_some() && self.size.zip(start).is_some_and(fits)
    }
}

/// The address and the type of a load or a store.
#[inline]
pub(crate) fn access_of(context: &Context, body: &Body, inst: Inst) -> Option<(Value, Type)> {
    match (body[inst].op, body.operands(inst)) {
        (Op::Load(_), &[pointer]) => Some((pointer, body[inst].ty)),
        (Op::Store(_), &[value, pointer]) => Some((pointer, body.value_type(context, value))),
        _ => None,
    }
}

/// Whether a call may leave behind a pointer through which an argument's object can be accessed. To learn its address
/// is not enough for that.
fn may_keep_access(call: CallAttrs<'_>, index: usize) -> bool {
    const PROVENANCE: u64 = 0b1100_1100;
    let keeps_none =
        |attrs: &ir_core::AttrSetData| attrs.int(AttrKind::Captures).is_some_and(|captures| captures & PROVENANCE == 0);
    call.may_capture(index) && !call.param_attrs(index).any(keeps_none)
}

/// Whether a `getelementptr` adds nothing negative.
fn only_advances(body: &Body, step: Inst) -> bool {
    let is_extended =
        |index: Value| index.as_inst().is_some_and(|index| body[index].op == Op::ZExt && body[index].ty == Type::I64);
    let flags: Flags = body[step].flags;
    flags.contains(Flags::NUW | Flags::NUSW)
        || (flags.contains(Flags::NUSW) && matches!(*body.operands(step), [_, index] if is_extended(index)))
}

/// What is known of the object that a pointer is computed from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// An `alloca`, a new allocation, or a `noalias` or `byval` parameter, with whether its address escapes.
    Local(bool),
    Global,
    Parameter,
    /// A pointer from memory, a call, a phi and so on, which can't be to a local object that does not escape.
    Outside,
    Unknown,
}

/// Answers queries about one body, after [`Self::prepare`]. Edits that make no address escape leave it valid.
#[derive(Default)]
pub(crate) struct Aliases {
    /// For each instruction, the local object that it points into.
    roots: Vec<Option<Inst>>,
    escapes: Vec<bool>,
    tag_verdicts: HashMap<(Md, Md), bool>,
}

impl Aliases {
    /// Finds the local objects and which of them escape. `blocks` are in an order in which operands come first.
    pub fn prepare(&mut self, subject: Subject<'_>, blocks: &[Block]) {
        let body: &Body = subject.body;
        self.tag_verdicts.clear();
        self.roots.clear();
        self.escapes.clear();
        body.params().for_each(|param| self.note_if_local(subject, param));
        for &block in blocks {
            for &inst in &body[block].insts {
                if !self.roots.is_empty() && body[inst].op != Op::Phi {
                    self.note_uses(subject, inst);
                }
                if body[inst].ty == Type::PTR {
                    self.note_if_local(subject, inst);
                }
            }
        }
        if !self.roots.is_empty() {
            blocks.iter().flat_map(|&block| body.phis(block)).for_each(|phi| self.note_uses(subject, phi));
        }
    }

    /// Whether two locations may share a byte.
    pub fn may_alias(&mut self, subject: Subject<'_>, first: &Location, second: &Location) -> bool {
        if first.object == second.object {
            if first.precedes(second) || second.precedes(first) {
                return false;
            }
            // Code that puns types through one pointer gets what it plainly means.
            if first.base == second.base {
                return true;
            }
        } else {
            use Origin::*;
            match (self.origin(subject, first.object), self.origin(subject, second.object)) {
                (Unknown, _) | (_, Unknown) => {}
                (Local(false), _) | (_, Local(false)) | (Global, Global) => return false,
                (Local(_), Local(_) | Global | Parameter) | (Global | Parameter, Local(_)) => return false,
                _ => {}
            }
        }
        let (tags, context): ((Md, Md), &Context) = ((first.tag, second.tag), &subject.module.context);
        tags.0.is_null()
            || tags.1.is_null()
            || tags.0 == tags.1
            || *self.tag_verdicts.entry(tags).or_insert_with(|| tbaa::may_alias(context, tags.0, tags.1))
    }

    /// Whether an instruction may change what a load from `location` gives.
    pub fn may_write(&mut self, subject: Subject<'_>, inst: Inst, location: &Location) -> bool {
        self.may_access(subject, inst, location, MemoryAccess::Write)
    }

    /// Whether an instruction may see what is at `location`, or let another thread see it.
    pub fn may_read(&mut self, subject: Subject<'_>, inst: Inst, location: &Location) -> bool {
        self.may_access(subject, inst, location, MemoryAccess::Read)
    }

    /// Whether only this function, and the calls that it passes the address to, can reach a location.
    pub fn is_private(&self, subject: Subject<'_>, location: &Location) -> bool {
        self.origin(subject, location.object) == Origin::Local(false)
    }

    fn may_access(&mut self, subject: Subject<'_>, inst: Inst, location: &Location, wanted: MemoryAccess) -> bool {
        let Subject { module, body, .. } = subject;
        match body[inst].op {
            op @ (Op::Load(access) | Op::Store(access)) => {
                let is_wanted: bool = matches!(op, Op::Store(_)) == (wanted == MemoryAccess::Write);
                let overlaps = |own: Location| self.may_alias(subject, &own, location);
                (is_wanted && Location::accessed_by(&module.context, body, inst).is_none_or(overlaps))
                    || (access.ordering > Ordering::Unordered && !self.is_private(subject, location))
            }
            op => match module.call_attrs(body, inst) {
                Some(call) => self.call_may_access(subject, inst, call, location, wanted),
                None => op.is(Properties::READS | Properties::WRITES),
            },
        }
    }

    fn call_may_access(
        &mut self,
        subject: Subject<'_>,
        inst: Inst,
        call: CallAttrs<'_>,
        location: &Location,
        wanted: MemoryAccess,
    ) -> bool {
        let Subject { module, body, .. } = subject;
        let (context, effects): (&Context, MemoryEffects) = (&module.context, call.memory());
        let allows = |kind: MemoryLocation| effects.get(kind) as u8 & wanted as u8 != 0;
        let may_be_errno: bool = allows(MemoryLocation::Errno) && location.size.is_none_or(|size| size <= 4);
        if ((allows(MemoryLocation::Other) || may_be_errno) && !self.is_private(subject, location))
            || call.has(AttrKind::ReturnsTwice)
        {
            return true;
        }
        let arguments: &[Value] = body.arguments(context, inst);
        let size: Option<u64> = match module.called_intrinsic(body, inst) {
            Some(Intrinsic::MemCpy | Intrinsic::MemMove | Intrinsic::MemSet) => context.as_unsigned(arguments[2]),
            // It ends the life of dynamic `alloca`s, whose addresses it is not given.
            Some(Intrinsic::StackRestore) => return true,
            _ => None,
        };
        let forbidding: AttrKind = if wanted == MemoryAccess::Write { AttrKind::ReadOnly } else { AttrKind::WriteOnly };
        allows(MemoryLocation::Argument)
            && arguments.iter().enumerate().any(|(index, &argument)| {
                context.scalar_type(body.value_type(context, argument)).is_ptr()
                    && (call.param_has(index, AttrKind::ByVal)
                        || !call.param_attrs(index).any(|attrs| attrs.has(forbidding) || attrs.has(AttrKind::ReadNone)))
                    && self.may_alias(subject, &Location::new(context, body, argument, size), location)
            })
    }

    fn origin(&self, subject: Subject<'_>, object: Value) -> Origin {
        let Some(inst) = object.as_inst() else {
            return match subject.module.context.as_global(object).map(|global| &subject.module[global].kind) {
                Some(GlobalKind::Variable(_) | GlobalKind::Function(_)) => Origin::Global,
                _ => Origin::Outside,
            };
        };
        match subject.body[inst].op {
            Op::GetElementPtr(_) | Op::Removed => Origin::Unknown,
            _ if self.root(object) == Some(inst) => Origin::Local(self.escapes[inst.index()]),
            Op::Param => Origin::Parameter,
            _ => Origin::Outside,
        }
    }

    #[inline]
    fn root(&self, value: Value) -> Option<Inst> {
        *self.roots.get(value.as_inst()?.index())?
    }

    #[inline]
    fn note_if_local(&mut self, subject: Subject<'_>, inst: Inst) {
        let Subject { module, function, body } = subject;
        let is_local: bool = match body[inst].op {
            Op::Alloca(..) => true,
            Op::Param => param_attrs(module, function, body, inst)
                .is_some_and(|attrs| attrs.has(AttrKind::NoAlias) || attrs.has(AttrKind::ByVal)),
            _ => module
                .call_attrs(body, inst)
                .is_some_and(|call| call.result_attrs().any(|attrs| attrs.has(AttrKind::NoAlias))),
        };
        if is_local {
            self.roots.resize(body.inst_count() + 1, None);
            self.escapes.resize(body.inst_count(), false);
            self.roots[inst.index()] = Some(inst);
        }
    }

    #[inline]
    fn note_uses(&mut self, subject: Subject<'_>, user: Inst) {
        let Subject { module, body, .. } = subject;
        if !body.has_operand(user, |operand| self.roots[operand.index_or(self.roots.len() - 1)].is_some()) {
            return;
        }
        for (index, &operand) in body.operands(user).iter().enumerate() {
            let Some(root) = self.root(operand) else { continue };
            let is_harmless: bool = match body[user].op {
                Op::GetElementPtr(_) if body[user].ty == Type::PTR => {
                    self.roots[user.index()] = Some(root);
                    true
                }
                Op::Load(access) => !access.volatile,
                Op::Store(access) => !access.volatile && index == 1,
                Op::ICmp(_) => true,
                _ => module.call_attrs(body, user).is_some_and(|call| {
                    index < body.arguments(&module.context, user).len() && !may_keep_access(call, index)
                }),
            };
            self.escapes[root.index()] |= !is_harmless;
        }
    }
}

/// Whether what a load reads stays the same for as long as the function runs.
pub(crate) fn reads_constant_memory(subject: Subject<'_>, load: Inst, location: &Location) -> bool {
    let Subject { module, function, body } = subject;
    let is_constant: bool = match location.object.as_inst() {
        Some(inst) => param_attrs(module, function, body, inst)
            .is_some_and(|attrs| attrs.has(AttrKind::NoAlias) && attrs.has(AttrKind::ReadOnly)),
        None => module
            .context
            .as_global(location.object)
            .and_then(|global| module[global].as_variable())
            .is_some_and(|variable| variable.constant),
    };
    is_constant || module.context.attachment(body.notes(load).attachments, KnownAttachment::InvariantLoad).is_some()
}
