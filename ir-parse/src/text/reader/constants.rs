//! Operands: a value is read without its type, and takes its meaning from the type that is written before it.

use std::borrow::Cow;

use ir_core::{Constant, ConstantKind, Diagnostic, Global, InlineAsm, Severity, Symbol, Type, TypeKind, Value};
use smallvec::SmallVec;

use super::{Reader, top};
use crate::text::entity::Deferred;
use crate::text::lexer::{Literal, Name, Span};
use crate::text::link::address_label;
use crate::text::{Fallible, Fault, error, undefined};

const ASM_OPTIONS: [&str; 4] = ["sideeffect", "alignstack", "inteldialect", "unwind"];

/// A value whose type is not known yet.
#[derive(Clone, Copy, Debug)]
pub enum Operand {
    Local(Span),
    Global(Span),
    Integer(Span),
    Float(Span),
    Literal(Literal),
    /// `c"..."`.
    Bytes(Span),
    /// This many members are on top of the stack of values.
    Aggregate(Brackets, u32),
    Splat(Constant),
    BlockAddress(Global, Symbol),
    DsoLocalEquivalent(Global),
    NoCfi(Global),
    /// A constant that says what its type is.
    Constant(Constant),
}

/// What is around the members of an aggregate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Brackets {
    Array,
    Vector,
    Struct,
    PackedStruct,
}

/// A value, its type, and where it is written.
#[derive(Clone, Copy, Debug)]
pub struct Typed {
    pub ty: Type,
    pub value: Value,
    pub at: u32,
}

impl Reader<'_> {
    #[inline]
    pub fn typed(&mut self, ty: Type, at: u32, operand: Operand) -> Fallible<Typed> {
        match operand {
            Operand::Local(name) => self.typed_local(ty, name),
            Operand::Integer(digits) => self.typed_integer(ty, digits),
            _ => Ok(Typed { ty, value: self.other_constant(ty, at, operand)?.into(), at }),
        }
    }

    #[inline(always)]
    pub fn typed_local(&mut self, ty: Type, name: Span) -> Fallible<Typed> {
        Ok(Typed { ty, value: self.use_value(name, ty)?.into(), at: name.start })
    }

    #[inline(always)]
    pub fn typed_integer(&self, ty: Type, digits: Span) -> Fallible<Typed> {
        Ok(Typed { ty, value: self.integer(ty, digits)?.into(), at: digits.start })
    }

    /// A constant that is written without a type.
    pub fn self_typed(&self, at: u32, constant: Constant) -> Typed {
        Typed { ty: self.context.constant_type(constant), value: constant.into(), at }
    }

    #[inline]
    pub fn push_value(&mut self, value: Typed) {
        self.values.push(value);
    }

    pub fn constant(&self, typed: Typed) -> Fallible<Constant> {
        typed.value.as_constant().ok_or_else(|| error(typed.at, "a constant can't contain a function's local value"))
    }

    /// Takes the last `count` values, which must be constants.
    pub(super) fn pop_constants(&mut self, count: u32) -> Fallible<SmallVec<[Constant; 4]>> {
        let start: usize = top(&self.values, count);
        let constants = self.values[start..].iter().map(|&typed| self.constant(typed)).collect();
        self.values.truncate(start);
        constants
    }

    fn other_constant(&mut self, ty: Type, at: u32, operand: Operand) -> Fallible<Constant> {
        if ty.is_function() {
            return Err(self.misplaced_type(at, ty, "a value"));
        }
        match operand {
            Operand::Local(_) | Operand::Integer(_) => unreachable!("`typed` resolves the common operands"),
            Operand::Global(name) => {
                self.global(name).and_then(|global| self.pointer_to(global, ty, at, ConstantKind::Global))
            }
            Operand::Float(span) => self.float(ty, span),
            Operand::Literal(literal) => self.literal(ty, at, literal),
            Operand::Bytes(string) => self.bytes(ty, at, string),
            Operand::Aggregate(brackets, count) => self.aggregate(ty, at, brackets, count),
            Operand::Splat(element) if ty.is_vector() => {
                self.check_type(self.self_typed(at, element), self.context.scalar_type(ty))?;
                Ok(self.context.splat(ty, element))
            }
            Operand::Splat(_) => Err(self.wrong_type(at, "a `splat`", ty)),
            Operand::BlockAddress(function, label) => {
                self.pointer_to(function, ty, at, |function| ConstantKind::BlockAddress(function, label))
            }
            Operand::DsoLocalEquivalent(global) => self.pointer_to(global, ty, at, ConstantKind::DsoLocalEquivalent),
            Operand::NoCfi(global) => self.pointer_to(global, ty, at, ConstantKind::NoCfi),
            Operand::Constant(constant) => self.check_type(self.self_typed(at, constant), ty).map(|()| constant),
        }
    }

    /// The global that `@name` is, where it is not a callee.
    pub fn global(&mut self, span: Span) -> Fallible<Global> {
        let name: Name<'_> = self.name(span)?;
        let Some(&global) = self.symbols.globals.get(&name) else {
            return Err(undefined(self.source, span, "global", self.symbols.globals.keys()));
        };
        if matches!(name, Name::Text(text) if text.starts_with(b"llvm.")) {
            self.deferred.push(Deferred::IntrinsicAddress(global));
        }
        Ok(global)
    }

    /// A constant that points into `global`. The global may not have been read yet, so its address space is checked
    /// later.
    pub(super) fn pointer_to(
        &mut self,
        global: Global,
        ty: Type,
        at: u32,
        kind: impl FnOnce(Global) -> ConstantKind<'static>,
    ) -> Fallible<Constant> {
        match ty.address_space() {
            None => {
                return Err(self.wrong_type(at, "the address of a global", ty).with_note("its type is `ptr`").into());
            }
            Some(0) => self.symbols.note_plain_use(global, at),
            Some(_) => self.deferred.push(Deferred::AddressUse { global, ty, at }),
        }
        Ok(self.context.constant(ty, kind(global)))
    }

    fn literal(&self, ty: Type, at: u32, literal: Literal) -> Fallible<Constant> {
        match literal {
            Literal::True | Literal::False if ty == Type::I1 => Ok(Constant::bool(literal == Literal::True)),
            Literal::True | Literal::False => Err(self.wrong_type(at, "an `i1` constant", ty)),
            Literal::Null if !ty.is_ptr() => Err(self.wrong_type(at, "the null pointer", ty)),
            Literal::None if ty != Type::TOKEN => Err(self.wrong_type(at, "the token `none`", ty)),
            Literal::Null | Literal::None => Ok(self.context.zero(ty)),
            _ if self.context.type_kind(ty) == TypeKind::Opaque => Err(self.misplaced_type(at, ty, "a constant")),
            Literal::ZeroInitializer => Ok(self.context.zero(ty)),
            Literal::Undef => Ok(self.context.undef(ty)),
            Literal::Poison => Ok(self.context.poison(ty)),
        }
    }

    fn bytes(&mut self, ty: Type, at: u32, string: Span) -> Fallible<Constant> {
        let bytes: Cow<'_, [u8]> = self.string(string);
        let constant: Constant = self.context.byte_array(&bytes);
        let escape: Option<(u32, String)> = bytes.contains(&b'\\').then(|| c_escape(self.source, string)).flatten();
        if self.context.constant_type(constant) != ty {
            let fault: Fault = self.wrong_type(at, &format!("a string of {} bytes", bytes.len()), ty);
            return Err(match escape {
                Some((offset, note)) => fault.with_label(offset, "this is two bytes").with_note(note).into(),
                None => fault.with_note(format!("its type is `[{} x i8]`; no zero byte is added", bytes.len())).into(),
            });
        }
        if let Some((offset, note)) = escape {
            let warning = Diagnostic::new(Severity::Warning, "this is read as a backslash and a second byte");
            self.warn(Diagnostic { length: Some(2), ..warning.at(offset).with_note(note) });
        }
        Ok(constant)
    }

    fn aggregate(&mut self, ty: Type, at: u32, brackets: Brackets, count: u32) -> Fallible<Constant> {
        let (fits, what): (bool, &str) = match (brackets, self.context.type_kind(ty)) {
            (Brackets::Array, _) => (ty.is_array(), "an array"),
            (Brackets::Vector, _) => (self.context.fixed_vector(ty).is_some(), "a vector"),
            (Brackets::Struct, kind) => (matches!(kind, TypeKind::Struct { packed: false, .. }), "an unpacked struct"),
            (Brackets::PackedStruct, kind) => {
                (matches!(kind, TypeKind::Struct { packed: true, .. }), "a packed struct")
            }
        };
        if !fits {
            return Err(self.wrong_type(at, what, ty));
        }
        if let Some(expected) = self.context.member_count(ty).filter(|&expected| expected != count.into()) {
            return Err(error(at, format!("`{}` has {expected} members, but this has {count}", self.show(ty))));
        }
        for (index, &member) in (0..).zip(&self.values[top(&self.values, count)..]) {
            self.check_type(member, self.context.member_type(ty, index).unwrap_or(member.ty))?;
        }
        let members: SmallVec<[Constant; 4]> = self.pop_constants(count)?;
        // As in LLVM, `[]` is poison, and prints as such.
        Ok(if count == 0 && ty.is_array() { self.context.poison(ty) } else { self.context.aggregate(ty, &members) })
    }

    pub fn block_address(&mut self, function: Span, block: Span) -> Fallible<Operand> {
        let (function, name): (Global, Name<'_>) = (self.global(function)?, self.name(block)?);
        self.deferred.push(Deferred::BlockAddress { function, block });
        Ok(Operand::BlockAddress(function, address_label(self.context, &name)))
    }

    /// `dso_local_equivalent @f` or `no_cfi @f`.
    pub fn wrapped_global(&mut self, wrapper: Span, name: Span) -> Fallible<Operand> {
        let global: Global = self.global(name)?;
        Ok(if wrapper.of(self.source) == b"no_cfi" {
            Operand::NoCfi(global)
        } else {
            Operand::DsoLocalEquivalent(global)
        })
    }

    /// The bit for a word after `asm`.
    pub fn asm_option(&self, word: Span) -> Fallible<u32> {
        self.keyword(word, "an option of `asm`", &[0, 1, 2, 3], |bit| ASM_OPTIONS[bit]).map(|bit| 1 << bit)
    }

    pub fn inline_asm(&self, options: u32, text: Span, constraints: Span) -> Operand {
        let [side_effect, align_stack, intel_dialect, unwind] = [0, 1, 2, 3].map(|bit| options >> bit & 1 != 0);
        let (text, constraints): (Symbol, Symbol) = (self.symbol(text), self.symbol(constraints));
        let asm = InlineAsm { text, constraints, side_effect, align_stack, intel_dialect, unwind };
        Operand::Constant(self.context.constant(Type::PTR, ConstantKind::InlineAsm(&asm)))
    }

    pub(super) fn check_type(&self, typed: Typed, expected: Type) -> Fallible {
        if typed.ty == expected {
            return Ok(());
        }
        Err(self.wrong_type(typed.at, &format!("a constant of type `{}`", self.show(typed.ty)), expected))
    }

    #[cold]
    pub(super) fn wrong_type(&self, at: u32, found: &str, expected: Type) -> Fault {
        error(at, format!("expected a value of type `{}`, found {found}", self.show(expected)))
    }
}

/// The first escape in a string that C has and LLVM does not, and how to write it instead.
fn c_escape(source: &[u8], string: Span) -> Option<(u32, String)> {
    let mut bytes = (string.start..).zip(string.of(source));
    loop {
        let (offset, _) = bytes.find(|&(_, &byte)| byte == b'\\')?;
        let letter = char::from(*bytes.next()?.1);
        let code: &str = match letter {
            'n' => "0A",
            't' => "09",
            'r' => "0D",
            '0' if !source[offset as usize + 2].is_ascii_hexdigit() => "00",
            _ => continue,
        };
        return Some((
            offset,
            format!("an escape is a backslash and two hexadecimal digits: for `\\{letter}` write `\\{code}`"),
        ));
    }
}
