//! `call`, `invoke` and `callbr`.

use ir_core::{
    AttrSet, Bundle, ConstantKind, Context, Convention, Flags, Global, Intrinsic, Op, Opcode, Signature, SignatureData,
    Symbol, TailKind, Type, Value,
};

use super::metadata::Member;
use super::{Meta, Operand, Operation, Reader, Typed, placeholder};
use crate::text::entity::Deferred;
use crate::text::lexer::{Literal, Name, Span};
use crate::text::{Fallible, Fault, error, unsupported};

/// The call that is being read, or the signature in a function's header.
pub(super) struct CallDraft {
    pub signature: SignatureData,
    /// The type before the callee: that of the result, or that of the whole function.
    pub result: Type,
    /// The types of the arguments so far.
    pub types: Vec<Type>,
    /// The arguments of type `metadata`.
    pub metadata: Vec<Member>,
    at: u32,
    opcode: Opcode,
    tail: TailKind,
    flags: Flags,
    address_space: Option<u32>,
    callee: (u32, Operand),
}

impl Default for CallDraft {
    fn default() -> Self {
        Self {
            signature: SignatureData::new(Type::VOID),
            result: Type::VOID,
            types: Vec::new(),
            metadata: Vec::new(),
            at: 0,
            opcode: Opcode::Call,
            tail: TailKind::None,
            flags: Flags::NONE,
            address_space: None,
            callee: (0, Operand::Literal(Literal::Null)),
        }
    }
}

impl CallDraft {
    #[inline]
    pub fn reset(&mut self) {
        (self.signature.convention, self.signature.function_attrs) = (Convention::C, AttrSet::EMPTY);
        self.signature.param_attrs.clear();
        self.signature.bundles.clear();
        self.types.clear();
        self.metadata.clear();
        (self.flags, self.address_space) = (Flags::NONE, None);
    }
}

impl Reader<'_> {
    #[inline]
    pub fn begin_call(&mut self, at: u32, tail: TailKind, opcode: Opcode) {
        self.call.reset();
        (self.call.at, self.call.tail, self.call.opcode) = (at, tail, opcode);
    }

    pub fn add_call_flag(&mut self, flag: Flags) {
        self.call.flags |= flag;
    }

    pub fn set_convention(&mut self, convention: Convention) {
        self.call.signature.convention = convention;
    }

    pub fn set_call_address_space(&mut self, space: u32) {
        self.call.address_space = Some(space);
    }

    #[inline]
    pub fn callee(&mut self, result: Type, at: u32, callee: Operand) -> Fallible {
        (self.call.result, self.call.callee) = (result, (at, callee));
        self.call.signature.result_attrs = self.take_attributes(at)?;
        Ok(())
    }

    #[inline]
    pub fn argument(&mut self, ty: Type, at: u32, operand: Operand) -> Fallible {
        let argument: Typed = self.typed(ty, at, operand)?;
        self.push_operand(argument);
        self.push_parameter(at, ty)
    }

    pub fn metadata_argument(&mut self, at: u32, meta: Meta) -> Fallible {
        let value: Value = match meta {
            Meta::Local(value) => value,
            _ => self.context.constant(Type::METADATA, ConstantKind::Metadata(meta.known().unwrap_or_default())).into(),
        };
        self.call.metadata.push(Member { at, meta });
        self.function.operands.push(value);
        self.push_parameter(at, Type::METADATA)
    }

    pub fn label_argument(at: u32) -> Fault {
        error(at, "a block can't be an argument").with_note("pass its `blockaddress`").into()
    }

    /// Adds a parameter or argument, with the attributes that have gathered.
    #[inline]
    pub(super) fn push_parameter(&mut self, at: u32, ty: Type) -> Fallible {
        let attrs: AttrSet = self.take_attributes(at)?;
        // Empty sets at the end are left out, as they are in an interned signature.
        if attrs != AttrSet::EMPTY {
            self.call.signature.param_attrs.resize(self.call.types.len(), AttrSet::EMPTY);
            self.call.signature.param_attrs.push(attrs);
        }
        self.call.types.push(ty);
        Ok(())
    }

    /// `forwards` is whether the arguments end in `...`.
    #[inline]
    pub fn finish_arguments(&mut self, forwards: bool) -> Fallible {
        let CallDraft { at, result, tail, .. } = self.call;
        if forwards != (tail == TailKind::MustTail && self.is_in_variadic_function()) {
            return Err(error(
                at,
                "a `musttail` call in a variadic function ends its arguments with `...`, and no other does",
            ));
        }
        self.call.signature.ty = if result.is_function() {
            result
        } else {
            self.check_result_type(at, result)?;
            self.context.function_type(result, &self.call.types, false)
        };
        self.call.signature.function_attrs = self.take_function_attributes();
        Ok(())
    }

    pub fn bundle(&mut self, tag: Span, operand_count: u32) {
        let bundle = Bundle { tag: self.symbol(tag), operand_count };
        self.call.signature.bundles.push(bundle);
    }

    /// Ends a call whose targets are those of `shape`.
    pub fn call(&mut self, shape: Opcode) -> Fallible<Operation> {
        let CallDraft { at, opcode, tail, flags, .. } = self.call;
        if opcode != shape || (opcode != Opcode::Call && tail != TailKind::None) {
            return Err(misshapen_call(at, opcode));
        }
        if !self.call.metadata.is_empty() {
            if let (Operand::Global(name), true) = (self.call.callee.1, opcode == Opcode::Call)
                && self.debug_call(at, name)?
            {
                self.function.operands.clear();
                return Ok(Operation::void(Op::Removed));
            }
            if let Some(list) = self.call.metadata.iter().find(|argument| matches!(argument.meta, Meta::ArgList(_))) {
                return Err(unsupported(
                    list.at,
                    "a `DIArgList` is only supported in debug records and `llvm.dbg` calls",
                ));
            }
        }
        let callee: Value = self.resolve_callee()?;
        self.function.operands.push(callee);
        let signature: Signature = self.context.signature(&self.call.signature);
        let op: Op = match opcode {
            Opcode::Invoke => Op::Invoke(signature),
            Opcode::CallBr => Op::CallBr(signature),
            _ => Op::Call(signature, tail),
        };
        let CallDraft { result, .. } = self.call;
        Ok(Operation {
            op,
            ty: if result.is_function() { self.context.function_parts(result).result } else { result },
            flags,
        })
    }

    fn resolve_callee(&mut self) -> Fallible<Value> {
        let (at, callee): (u32, Operand) = self.call.callee;
        let ty = Type::pointer(self.call.address_space.unwrap_or(self.context.data_layout().program_address_space));
        match callee {
            Operand::Global(name) => {
                let global: Global = self.called_global(name)?;
                self.pointer_to(global, ty, at, ConstantKind::Global).map(Value::from)
            }
            Operand::Constant(asm) if matches!(self.context.constant_kind(asm), ConstantKind::InlineAsm(_)) => {
                Ok(asm.into())
            }
            _ => self.typed(ty, at, callee).map(|callee| callee.value),
        }
    }

    /// The global of this name. An intrinsic needs no declaration: it gets one with the type of the call.
    fn called_global(&mut self, span: Span) -> Fallible<Global> {
        let name: Name<'_> = self.name(span)?;
        match (self.symbols.globals.get(&name), &name) {
            (Some(&global), _) => Ok(global),
            (None, Name::Text(text)) if text.starts_with(b"llvm.") => Ok(self.declare_intrinsic(span.start, text)),
            _ => self.global(span),
        }
    }

    /// The name may lack the suffixes that stand for its types.
    fn declare_intrinsic(&mut self, at: u32, written: &[u8]) -> Global {
        let (context, ty): (&Context, Type) = (self.context, self.call.signature.ty);
        let known: Option<Intrinsic> = Intrinsic::from_name(written);
        let full_name = known.and_then(|known| Some(known.full_name(context, &known.overloads(context, ty)?)));
        let name: Symbol = context.symbol(full_name.as_deref().unwrap_or(written));
        let global: Global = self.module.find_or_queue(name, || placeholder(Some(name)));
        self.deferred.push(Deferred::Undeclared { global, ty, at });
        global
    }
}

#[cold]
fn misshapen_call(at: u32, opcode: Opcode) -> Fault {
    match opcode {
        Opcode::Invoke => {
            error(at, "an `invoke` has no tail marker, and ends in `to label %normal unwind label %handler`")
        }
        Opcode::CallBr => {
            error(at, "a `callbr` has no tail marker, and ends in `to label %default [label %other, ...]`")
        }
        _ => {
            error(at, "a `call` has no targets").with_note("a call that may unwind to a handler is an `invoke`").into()
        }
    }
}
