//! What each type may be made of, and the questions about types that other checks ask.

use super::checker::{Check, Checker};
use crate::{Primitive, Type, TypeKind};

const X86_AMX: Type = Type::primitive(Primitive::X86Amx);

/// Whether an instruction's result or a constant may have this type.
pub fn is_value_type(ty: Type) -> bool {
    !matches!(ty, Type::VOID | Type::LABEL | Type::METADATA) && !ty.is_function()
}

impl Checker<'_> {
    #[inline]
    pub fn ty(&mut self, ty: Type) -> Check {
        match ty.table_index() {
            Some(index) if !self.valid.types.contains(index) => self.compound_type(ty, index),
            _ => Ok(()),
        }
    }

    fn compound_type(&mut self, ty: Type, index: usize) -> Check {
        let context = self.context;
        context.type_operands(ty).try_for_each(|inner| self.ty(inner))?;
        match context.type_kind(ty) {
            TypeKind::Vector { element, length, .. } => {
                ensure!(length > 0, "a vector can't have zero elements");
                let is_element: bool =
                    element.is_scalar() || self.target_name(element) == Some(b"llvm.test.vectorelement");
                ensure!(
                    is_element,
                    "a vector's elements must be integers, floats or pointers, not {}",
                    self.show(element)
                );
            }
            TypeKind::Array { element, .. } => {
                let is_element: bool = is_value_type(element) && element != Type::TOKEN && element != X86_AMX;
                ensure!(is_element, "an array can't hold {}", self.show(element));
            }
            TypeKind::Struct { fields, .. } => {
                for &field in fields {
                    ensure!(is_value_type(field) && field != Type::TOKEN, "a struct can't hold {}", self.show(field));
                }
            }
            TypeKind::Function(function) => {
                let result: Type = function.result;
                ensure!(result == Type::VOID || is_value_type(result), "a function can't return {}", self.show(result));
                for &param in function.params {
                    ensure!(
                        param == Type::METADATA || is_value_type(param),
                        "a parameter can't be {}",
                        self.show(param)
                    );
                }
            }
            TypeKind::Target { name, types, ints } => {
                let counts: Option<(usize, usize)> = match context.bytes(name) {
                    b"aarch64.svcount" => Some((0, 0)),
                    b"riscv.vector.tuple" => Some((1, 1)),
                    b"amdgcn.named.barrier" => Some((0, 1)),
                    _ => None,
                };
                let fits: bool = counts.is_none_or(|counts| counts == (types.len(), ints.len()));
                ensure!(fits, "{} has the wrong number of parameters", self.show(ty));
            }
            _ => {}
        }
        self.valid.types.insert(index);
        Ok(())
    }

    /// The name of a `target(...)` type.
    pub fn target_name(&self, ty: Type) -> Option<&[u8]> {
        if let TypeKind::Target { name, .. } = self.context.type_kind(ty) {
            Some(self.context.bytes(name))
        } else {
            None
        }
    }

    /// Whether a value of this type can be in memory. A scalable struct can if it holds only equal vectors.
    pub fn is_sized(&self, ty: Type) -> bool {
        match (self.context.extent(ty), self.context.type_kind(ty)) {
            (Some(extent), TypeKind::Struct { fields, .. }) if extent.scalable && self.holds_scalable_vector(ty) => {
                fields.iter().all(|&field| field == fields[0] && field.is_vector())
            }
            (extent, _) => extent.is_some() || ty == X86_AMX,
        }
    }

    /// Whether the size of a type depends on `vscale`.
    pub fn is_scalable(&self, ty: Type) -> bool {
        self.context.extent(ty).is_some_and(|extent| extent.scalable) && self.holds_scalable_vector(ty)
    }

    /// Follows only the first member whose size is unknown, so that the time is bounded by the depth of the type.
    fn holds_scalable_vector(&self, ty: Type) -> bool {
        match self.context.type_kind(ty) {
            TypeKind::Vector { scalable, .. } => scalable,
            TypeKind::Target { name, .. } => {
                matches!(self.context.bytes(name), b"aarch64.svcount" | b"riscv.vector.tuple")
            }
            _ => {
                let unknown = self.context.type_operands(ty).find(|&inner| self.context.size_of(inner).is_none());
                unknown.is_some_and(|inner| self.holds_scalable_vector(inner))
            }
        }
    }

    /// Whether only an intrinsic may take or return this type.
    pub fn is_for_intrinsics(ty: Type) -> bool {
        matches!(ty, Type::TOKEN | Type::METADATA | X86_AMX)
    }

    /// The length of a vector and whether it is scalable; nothing for any other type.
    #[inline]
    pub fn shape(&self, ty: Type) -> Option<(u32, bool)> {
        match ty.is_vector().then(|| self.context.type_kind(ty))? {
            TypeKind::Vector { length, scalable, .. } => Some((length, scalable)),
            _ => None,
        }
    }
}
