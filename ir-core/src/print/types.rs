//! Types, and the definitions of identified structs.

use super::writer::{Cached, Writer};
use crate::{StructName, Type, TypeKind};

impl Writer<'_> {
    #[inline]
    pub fn ty(&mut self, ty: Type) {
        match ty {
            Type::PTR => self.put("ptr"),
            Type::I32 => self.put("i32"),
            Type::I64 => self.put("i64"),
            Type::I8 => self.put("i8"),
            _ => self.less_common_type(ty),
        }
    }

    fn less_common_type(&mut self, ty: Type) {
        let Some(index) = ty.table_index() else { return self.type_structure(ty) };
        let sigil: &str = self.slots.type_sigil.unwrap_or("%");
        self.cached(Cached::Type, index, |writer| match writer.context.struct_name(ty) {
            Some(StructName::Named(name)) => writer.name(sigil, name),
            Some(StructName::Numbered(as_read)) => {
                writer.enclosed(sigil, writer.slots.struct_numbers.get(&ty).copied().unwrap_or(as_read), "");
            }
            None => writer.type_structure(ty),
        });
    }

    /// `%name = type {...}`.
    pub fn struct_definition(&mut self, ty: Type) {
        self.ty(ty);
        self.put(" = type ");
        self.type_structure(ty);
        self.put("\n");
    }

    fn type_structure(&mut self, ty: Type) {
        match self.context.type_kind(ty) {
            TypeKind::Primitive(primitive) => self.put(primitive.spelling()),
            TypeKind::Int(bits) => self.enclosed("i", bits, ""),
            TypeKind::Float(kind) => self.put(kind.spelling()),
            TypeKind::Ptr(0) => self.put("ptr"),
            TypeKind::Ptr(address_space) => self.enclosed("ptr addrspace(", address_space, ")"),
            TypeKind::Vector { element, length, scalable } => {
                self.enclosed(if scalable { "<vscale x " } else { "<" }, length, " x ");
                self.ty(element);
                self.put(">");
            }
            TypeKind::Array { element, length } => {
                self.enclosed("[", length, " x ");
                self.ty(element);
                self.put("]");
            }
            TypeKind::Struct { fields, .. } => self.struct_members(ty, fields, Self::ty),
            TypeKind::Opaque => self.put("opaque"),
            TypeKind::Function(function) => {
                self.ty(function.result);
                self.put(" (");
                self.list(function.params.iter().copied(), Self::ty);
                self.close_parameters(function);
            }
            TypeKind::Target { name, types, ints } => {
                self.labelled_string("target(", Some(name));
                for &parameter in types {
                    self.put(", ");
                    self.ty(parameter);
                }
                ints.iter().for_each(|&parameter| self.enclosed(", ", parameter, ""));
                self.put(")");
            }
        }
    }

    /// The fields of the struct type `ty`, or the members of a constant of that type, in their brackets.
    pub fn struct_members<T: Copy>(&mut self, ty: Type, members: &[T], write: impl FnMut(&mut Self, T)) {
        let packed: bool = matches!(self.context.type_kind(ty), TypeKind::Struct { packed: true, .. });
        self.put(if packed { "<{" } else { "{" });
        self.put_if(!members.is_empty(), " ");
        self.list(members.iter().copied(), write);
        self.put_if(!members.is_empty(), " ");
        self.put(if packed { "}>" } else { "}" });
    }

    /// The `...` of a variadic function, and the closing parenthesis.
    pub fn close_parameters(&mut self, function: crate::FunctionType<'_>) {
        self.put_if(function.variadic && !function.params.is_empty(), ", ");
        self.put(if function.variadic { "...)" } else { ")" });
    }
}
