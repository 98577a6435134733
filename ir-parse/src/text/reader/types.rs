//! Types.

use ir_core::{Primitive, Type, TypeKind};
use smallvec::SmallVec;

use super::{Brackets, Reader, top};
use crate::limits::MAX_VECTOR_LENGTH;
use crate::text::entity::Entity;
use crate::text::lexer::Span;
use crate::text::{Fallible, Fault, error, undefined, unsupported};

impl Reader<'_> {
    /// `%name = type ...`, which gives a struct its fields or another type a second name.
    pub fn define_type(&mut self, name: Span, ty: Type) -> Fallible {
        let Some(&named) = self.symbols.types.get(&self.name(name)?) else {
            self.entity = Entity::TypeAlias(ty);
            return Ok(());
        };
        match self.context.type_kind(ty) {
            TypeKind::Struct { fields, packed } if self.context.set_struct_body(named, fields, packed) => Ok(()),
            _ => Err(error(name.start, format!("the definition of `{}` must end with its fields", self.text(name)))),
        }
    }

    pub fn named_type(&self, name: Span) -> Fallible<Type> {
        let found: Option<&Type> = self.symbols.types.get(&self.name(name)?);
        found.copied().ok_or_else(|| self.undefined_type(name))
    }

    /// In a function, this is more often a value or a block whose type has been left out.
    #[cold]
    fn undefined_type(&self, span: Span) -> Fault {
        let (fault, text) = (undefined(self.source, span, "type", self.symbols.types.keys()), self.text(span));
        match self.name(span).ok().and_then(|name| self.locals.type_of(&name)) {
            Some(ty) => {
                let fault: Fault = error(span.start, format!("expected a type, found `{text}`"));
                fault.with_note(format!("an operand has its type before it: `{} {text}`", self.show(ty))).into()
            }
            None if self.function.is_open && fault.notes.is_empty() => fault
                .with_note(format!("an operand has its type before it, as in `i32 {text}` or `label {text}`"))
                .into(),
            None => fault,
        }
    }

    #[inline]
    pub fn push_type(&mut self, ty: Type) {
        self.types.push(ty);
    }

    pub fn array_type(&self, length: Span, at: u32, element: Type) -> Fallible<Type> {
        if !can_be_member(element) || element == Type::primitive(Primitive::X86Amx) {
            return Err(self.misplaced_type(at, element, "an element of an array"));
        }
        Ok(self.context.array_type(element, self.unsigned(length, "the length of an array")?))
    }

    pub fn vector_type(&self, scale: Option<Span>, length: Span, at: u32, element: Type) -> Fallible<Type> {
        if !element.is_scalar() && !matches!(self.context.type_kind(element), TypeKind::Target { .. }) {
            let fault: Fault = self.misplaced_type(at, element, "an element of a vector");
            return Err(fault.with_note("a vector holds integers, floats or pointers").into());
        }
        match (scale, self.unsigned(length, "the length of a vector")?) {
            (_, 0) => Err(error(length.start, "a vector needs at least one element")),
            (_, count) if count > MAX_VECTOR_LENGTH => {
                Err(unsupported(length.start, format!("a vector is limited to {MAX_VECTOR_LENGTH} elements")))
            }
            (None, count) => Ok(self.context.vector_type(element, count)),
            (Some(word), count) => {
                self.expect_word(word, "vscale").map(|()| self.context.scalable_vector_type(element, count))
            }
        }
    }

    pub fn struct_type(&mut self, at: u32, count: u32, brackets: Brackets) -> Fallible<Type> {
        let start: usize = top(&self.types, count);
        if let Some(&field) = self.types[start..].iter().find(|&&field| !can_be_member(field)) {
            return Err(self.misplaced_type(at, field, "a field of a struct"));
        }
        let ty: Type = self.context.struct_type(&self.types[start..], brackets == Brackets::PackedStruct);
        self.types.truncate(start);
        Ok(ty)
    }

    pub fn function_type(&mut self, at: u32, result: Type, (count, variadic): (u32, bool)) -> Fallible<Type> {
        let start: usize = top(&self.types, count);
        self.check_result_type(at, result)?;
        self.types[start..].iter().try_for_each(|&param| self.check_parameter_type(at, param))?;
        let ty: Type = self.context.function_type(result, &self.types[start..], variadic);
        self.types.truncate(start);
        Ok(ty)
    }

    #[inline]
    pub(super) fn check_result_type(&self, at: u32, ty: Type) -> Fallible {
        if ty.is_function() || ty == Type::LABEL || ty == Type::METADATA {
            return Err(self.misplaced_type(at, ty, "the result of a function"));
        }
        Ok(())
    }

    #[inline]
    pub(super) fn check_parameter_type(&self, at: u32, ty: Type) -> Fallible {
        if ty.is_function() || ty == Type::VOID || ty == Type::LABEL {
            return Err(self.misplaced_type(at, ty, "a parameter"));
        }
        Ok(())
    }

    /// Counts one more type among the parameters of a `target` type.
    pub fn count_target_type(&self, at: u32, (types, numbers): (u32, u32)) -> Fallible<(u32, u32)> {
        if numbers > 0 {
            Err(error(at, "a target type lists its types before its numbers"))
        } else {
            Ok((types + 1, 0))
        }
    }

    pub fn target_type(&mut self, name: Span, (types, numbers): (u32, u32)) -> Fallible<Type> {
        let (first_type, first_word): (usize, usize) = (top(&self.types, types), top(&self.words, numbers));
        let numbers = self.words[first_word..].iter().map(|&word| self.unsigned(word, "a parameter of a target type"));
        let numbers: SmallVec<[u32; 8]> = numbers.collect::<Fallible<_>>()?;
        let ty: Type = self.context.target_type(self.symbol(name), &self.types[first_type..], &numbers);
        self.types.truncate(first_type);
        self.words.truncate(first_word);
        Ok(ty)
    }

    /// The older `i8*`, whose pointee begins at `at`.
    pub fn typed_pointer(&self, at: u32, address_space: u32) -> Fallible<Type> {
        if self.source[at as usize..].starts_with(b"ptr") {
            return Err(error(at, "`ptr*` is not a type").with_note("write `ptr`, which points to anything").into());
        }
        Ok(Type::pointer(address_space))
    }

    /// `ptr addrspace(1)`.
    pub fn pointer_in(&self, at: u32, ty: Type, address_space: u32) -> Fallible<Type> {
        if ty != Type::PTR {
            return Err(error(at, format!("`{}` has no address space: only `ptr` does", self.show(ty))));
        }
        Ok(Type::pointer(address_space))
    }

    pub fn address_space(&self, number: Span) -> Fallible<u32> {
        self.bounded(number, "an address space", Type::MAX_ADDRESS_SPACE.into()).map(|space| space as u32)
    }

    /// `addrspace("A")`, which the data layout gives a number.
    pub fn symbolic_address_space(&self, letter: Span) -> Fallible<u32> {
        let layout = self.context.data_layout();
        match &*self.string(letter) {
            b"A" => Ok(layout.alloca_address_space),
            b"G" => Ok(layout.globals_address_space),
            b"P" => Ok(layout.program_address_space),
            _ => Err(error(letter.start, r#"an address space is a number, "A", "G" or "P""#)),
        }
    }

    #[cold]
    pub(super) fn misplaced_type(&self, at: u32, ty: Type, role: &str) -> Fault {
        let fault: Fault = error(at, format!("`{}` can't be the type of {role}", self.show(ty)));
        if ty.is_function() { fault.with_note("a function's address has the type `ptr`").into() } else { fault }
    }
}

fn can_be_member(ty: Type) -> bool {
    !ty.is_function() && ty != Type::TOKEN
}
