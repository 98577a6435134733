//! What an instruction may do besides giving its result.
//!
//! A call is judged by the attributes of its site and of its callee. These are promises that hold for whichever
//! definition the linker picks, so linkage plays no part here.

use crate::ir::SignatureEntry;
use crate::{
    AttrKind, AttrSetData, Body, Constant, ConstantKind, Global, Inst, Intrinsic, MemoryAccess, MemoryEffects, Module,
    Op, Properties, SignatureData, Value,
};

/// The attributes of a call site together with those of the function that it names.
#[derive(Clone, Copy)]
pub struct CallAttrs<'a> {
    module: &'a Module,
    site: &'a SignatureEntry,
    callee: Option<&'a SignatureEntry>,
}

impl<'a> CallAttrs<'a> {
    /// Whether the site or the callee has this function attribute.
    #[inline]
    pub fn has(self, kind: AttrKind) -> bool {
        (self.site.kinds | self.callee.map_or(0, |callee| callee.kinds)) & 1 << kind as u32 != 0
    }

    /// The function attributes of the site, then of the callee.
    #[inline]
    pub fn function_attrs(self) -> impl Iterator<Item = &'a AttrSetData> {
        self.signatures().map(move |signature| self.module.context.attrs(signature.function_attrs))
    }

    /// An argument's attributes at the site, then in the callee.
    #[inline]
    pub fn param_attrs(self, index: usize) -> impl Iterator<Item = &'a AttrSetData> {
        self.signatures().map(move |signature| self.module.context.attrs(signature.param(index)))
    }

    /// The result's attributes at the site, then in the callee.
    #[inline]
    pub fn result_attrs(self) -> impl Iterator<Item = &'a AttrSetData> {
        self.signatures().map(move |signature| self.module.context.attrs(signature.result_attrs))
    }

    /// Whether the site or the callee gives an argument this attribute.
    pub fn param_has(self, index: usize, kind: AttrKind) -> bool {
        self.param_attrs(index).any(|attrs| attrs.has(kind))
    }

    /// Whether the call may keep or return a copy of a pointer argument, or learn its address.
    pub fn may_capture(self, index: usize) -> bool {
        !self.param_attrs(index).any(|attrs| attrs.int(AttrKind::Captures) == Some(0) || attrs.has(AttrKind::ByVal))
    }

    /// The memory that the call may access. The copy made for a `byval` argument reads argument memory.
    #[inline]
    pub fn memory(self) -> MemoryEffects {
        let Self { site, callee, .. } = self;
        let effects: MemoryEffects = match callee {
            Some(callee) if site.data.bundles.is_empty() => site.memory.intersection(callee.memory),
            Some(callee) => site.memory.intersection(callee.memory.union(self.bundle_effects())),
            None => site.memory,
        };
        let copies: bool = site.copies_argument || callee.is_some_and(|callee| callee.copies_argument);
        let read: MemoryAccess = if copies { MemoryAccess::Read } else { MemoryAccess::None };
        effects.union(MemoryEffects::NONE.with(crate::MemoryLocation::Argument, read))
    }

    /// An operand bundle may do what the callee does not.
    fn bundle_effects(self) -> MemoryEffects {
        let bundles = self.site.data.bundles.iter().map(|bundle| match self.module.context.bytes(bundle.tag) {
            b"convergencectrl" | b"kcfi" | b"ptrauth" => MemoryEffects::NONE,
            b"deopt" | b"funclet" => MemoryEffects::everywhere(MemoryAccess::Read),
            _ => MemoryEffects::ANY,
        });
        bundles.fold(MemoryEffects::NONE, MemoryEffects::union)
    }

    #[inline]
    fn signatures(self) -> impl Iterator<Item = &'a SignatureData> {
        std::iter::once(self.site).chain(self.callee).map(|entry| &entry.data)
    }
}

/// Effects.
impl Module {
    /// The attributes of a `call`, `invoke` or `callbr`.
    #[inline]
    pub fn call_attrs(&self, body: &Body, inst: Inst) -> Option<CallAttrs<'_>> {
        let site: &SignatureEntry = self.context.signature_entry(body[inst].op.signature()?);
        let named = body.operands(inst).last().and_then(|&callee| self[self.context.as_global(callee)?].as_function());
        let callee: Option<&SignatureEntry> = named.map(|function| self.context.signature_entry(function.signature));
        Some(CallAttrs { module: self, site, callee: callee.filter(|callee| callee.data.ty == site.data.ty) })
    }

    /// The attributes that `call` would have if it called `function`.
    pub fn call_attrs_for(&self, body: &Body, call: Inst, function: Global) -> CallAttrs<'_> {
        let site: &SignatureEntry = self.context.signature_entry(body[call].op.signature().expect("it is a call"));
        CallAttrs { module: self, site, callee: Some(self.context.signature_entry(self.function(function).signature)) }
    }

    /// The `alloca` whose lifetime `inst` starts or ends.
    #[inline]
    pub fn marked_object(&self, body: &Body, inst: Inst) -> Option<Inst> {
        if !matches!(self.called_intrinsic(body, inst)?, Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) {
            return None;
        }
        let object: Inst = body.arguments(&self.context, inst).last()?.as_inst()?;
        (matches!(body[object].op, Op::Alloca(..)) && !body[inst].op.is_terminator()).then_some(object)
    }

    /// Whether the instruction may read memory. A volatile or ordered store counts, since it orders other accesses.
    #[inline]
    pub fn may_read(&self, body: &Body, inst: Inst) -> bool {
        match body[inst].op {
            Op::Store(access) => !access.is_unordered(),
            op if !op.is(Properties::READS) => false,
            _ => self.call_attrs(body, inst).is_none_or(|call| call.memory().may_read()),
        }
    }

    /// Whether the instruction may write memory. A volatile or ordered load counts, since it orders other accesses.
    #[inline]
    pub fn may_write(&self, body: &Body, inst: Inst) -> bool {
        match body[inst].op {
            Op::Load(access) => !access.is_unordered(),
            op if !op.is(Properties::WRITES) => false,
            _ => self
                .call_attrs(body, inst)
                .is_none_or(|call| call.memory().may_write() || self.has_hidden_effect(body, inst)),
        }
    }

    /// Whether an exception may come out of the instruction. For an `invoke`, whether it may take its unwind edge.
    #[inline]
    pub fn may_unwind(&self, body: &Body, inst: Inst) -> bool {
        match body[inst].op {
            Op::Resume | Op::CleanupRet | Op::CatchSwitch(_) => true,
            _ => self.call_attrs(body, inst).is_some_and(|call| !call.has(AttrKind::NoUnwind)),
        }
    }

    /// Whether the instruction may run for ever or end the program.
    #[inline]
    pub fn may_not_return(&self, body: &Body, inst: Inst) -> bool {
        match body[inst].op {
            Op::Store(access) => access.volatile,
            _ => self.call_attrs(body, inst).is_some_and(|call| !call.has(AttrKind::WillReturn)),
        }
    }

    /// Whether the next instruction is sure to run once this one has begun.
    #[inline]
    pub fn always_continues(&self, body: &Body, inst: Inst) -> bool {
        !self.may_unwind(body, inst) && !self.may_not_return(body, inst)
    }

    /// Whether the instruction may be removed when nothing uses its result. A parameter may not.
    #[inline]
    pub fn is_removable(&self, body: &Body, inst: Inst) -> bool {
        match body[inst].op {
            Op::Phi | Op::Alloca(..) => true,
            Op::Load(access) => access.is_unordered(),
            Op::Call(..) => self.is_removable_call(body, inst),
            op => op.is(Properties::PURE),
        }
    }

    /// Whether the instruction may run where it would not have, given only that its operands are available. Whoever
    /// moves it drops the attributes and metadata that make a wrong result undefined, such as `noundef`.
    pub fn is_speculatable(&self, body: &Body, inst: Inst) -> bool {
        let divisor = || self.context.as_signed(body.operands(inst)[1]);
        match body[inst].op {
            Op::UDiv | Op::URem => divisor().is_some_and(|divisor| divisor != 0),
            Op::SDiv | Op::SRem => divisor().is_some_and(|divisor| divisor != 0 && divisor != -1),
            Op::Call(..) => self.call_attrs(body, inst).is_some_and(|call| {
                call.has(AttrKind::Speculatable)
                    && !call.has(AttrKind::Convergent)
                    && call.memory() == MemoryEffects::NONE
            }),
            op => op.is(Properties::PURE),
        }
    }

    /// Whether a call is sure to return, and writes nothing.
    pub fn only_returns(&self, body: &Body, call: Inst) -> bool {
        self.call_attrs(body, call)
            .is_some_and(|attrs| attrs.has(AttrKind::WillReturn) && attrs.has(AttrKind::NoUnwind))
            && !self.may_write(body, call)
    }

    fn is_removable_call(&self, body: &Body, inst: Inst) -> bool {
        let Some(call) = self.call_attrs(body, inst) else { return false };
        let last_argument = || body.arguments(&self.context, inst).last().copied();
        match self.called_intrinsic(body, inst) {
            Some(Intrinsic::Assume) => {
                call.site.data.bundles.is_empty() && last_argument() == Some(Constant::TRUE.into())
            }
            Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => {
                last_argument().is_some_and(|object: Value| self.context.is_undef_or_poison(object))
            }
            // These claim to write only so that they keep their place.
            Some(Intrinsic::StackSave | Intrinsic::LaunderInvariantGroup) => true,
            _ if matches!(body[inst].op, Op::Call(_, crate::TailKind::MustTail)) => false,
            Some(Intrinsic::Other) if self.may_drop_exceptions(body, inst) => true,
            _ => self.only_returns(body, inst),
        }
    }

    /// Whether a call runs inline assembly that is marked `sideeffect`.
    fn has_hidden_effect(&self, body: &Body, call: Inst) -> bool {
        let callee = body.callee(call).and_then(Value::as_constant).map(|callee| self.context.constant_kind(callee));
        matches!(callee, Some(ConstantKind::InlineAsm(asm)) if asm.side_effect)
    }
}
