//! Attributes and calling conventions.

use super::writer::{Cached, Writer};
use crate::{
    ALLOC_KIND_NAMES, Attr, AttrKind, AttrSet, CAPTURE_NAMES, Constant, Convention, FLOAT_CLASS_NAMES, MemoryAccess,
    MemoryEffects, MemoryLocation,
};

impl Writer<'_> {
    /// The attributes of a parameter or a result, each after a space.
    #[inline]
    pub fn attributes(&mut self, set: AttrSet) {
        if set != AttrSet::EMPTY {
            self.cached(Cached::AttrSet, set.index(), |writer| {
                writer.put(" ");
                writer.joined(" ", writer.context.attrs(set).iter(), Self::attribute);
            });
        }
    }

    /// ` #7`, if the set is a group.
    pub fn group_reference(&mut self, set: AttrSet) {
        if let Some(number) = self.slots.group_number(set) {
            self.enclosed(" #", number, "");
        }
    }

    /// The comment before a function, which leaves out string attributes.
    pub fn attribute_comment(&mut self, set: AttrSet) {
        let mut keywords = self.context.attrs(set).iter().filter(|attr| attr.kind().is_some()).peekable();
        if keywords.peek().is_some() {
            self.put("; Function Attrs: ");
            self.joined(" ", keywords, Self::attribute);
            self.put("\n");
        }
    }

    pub fn attribute_groups(&mut self) {
        self.put_if(!self.slots.groups.is_empty(), "\n");
        for (number, &set) in self.slots.groups.iter().enumerate() {
            self.enclosed("attributes #", number, " = { ");
            self.joined(" ", self.context.attrs(set).iter(), |writer, attr| match *attr {
                Attr::Int(kind @ (AttrKind::Align | AttrKind::AlignStack), bytes) => {
                    writer.put(kind.spelling());
                    writer.enclosed("=", bytes, "");
                }
                _ => writer.attribute(attr),
            });
            self.put(" }\n");
        }
    }

    /// A space and the convention, unless it is the default.
    pub fn convention(&mut self, convention: Convention) {
        if convention != Convention::C {
            self.put(" ");
            match convention.spelling() {
                Some(keyword) => self.put(keyword),
                None if (Convention::RISCV_VLS.0..Convention::RISCV_VLS.0 + 12).contains(&convention.0) => {
                    self.enclosed("riscv_vls_cc(", 32u32 << (convention.0 - Convention::RISCV_VLS.0), ")");
                }
                None => self.enclosed("cc", convention.0, ""),
            }
        }
    }

    fn attribute(&mut self, attr: &Attr) {
        self.put(attr.kind().map_or("", AttrKind::spelling));
        match *attr {
            Attr::Flag(_) | Attr::Int(AttrKind::UwTable, 2) => {}
            Attr::Int(AttrKind::Align, bytes) => self.enclosed(" ", bytes, ""),
            Attr::Int(kind, number) => self.parenthesized(|writer| writer.numeric_argument(kind, number)),
            Attr::Type(_, ty) => self.parenthesized(|writer| writer.ty(ty)),
            Attr::Ranges(kind, ref ranges) => self.parenthesized(|writer| {
                writer.list(ranges.iter().copied(), |writer, range| writer.range(kind, range));
            }),
            Attr::String(key, value) => {
                self.quoted(key);
                self.labelled_string("=", Some(value).filter(|&value| !self.context.bytes(value).is_empty()));
            }
        }
    }

    fn parenthesized(&mut self, write: impl FnOnce(&mut Self)) {
        self.put("(");
        write(self);
        self.put(")");
    }

    fn numeric_argument(&mut self, kind: AttrKind, number: u64) {
        let (high, low) = ((number >> 32) as u32, number as u32);
        match kind {
            AttrKind::AllocKind => {
                self.put("\"");
                self.flag_names(",", ALLOC_KIND_NAMES, number);
                self.put("\"");
            }
            AttrKind::AllocSize if low == u32::MAX => self.number(high),
            AttrKind::AllocSize | AttrKind::VScaleRange => self.joined(",", [high, low], Self::number),
            AttrKind::Captures => self.captures(number >> 4 & 15, number & 15),
            AttrKind::Memory => self.memory(MemoryEffects(number as u16)),
            AttrKind::NoFpClass => drop(self.flag_names(" ", FLOAT_CLASS_NAMES, number)),
            AttrKind::UwTable => self.put("sync"),
            _ => self.number(number),
        }
    }

    fn range(&mut self, kind: AttrKind, (start, end): (Constant, Constant)) {
        let bound = |writer: &mut Self, bound: Constant| match writer.context.as_signed(bound) {
            Some(number) => writer.number(number),
            None => writer.constant(bound),
        };
        if kind == AttrKind::Range {
            self.ty(self.context.constant_type(start));
            self.put(" ");
            self.list([start, end], bound);
        } else {
            self.parenthesized(|writer| writer.list([start, end], bound));
        }
    }

    fn captures(&mut self, other: u64, returned: u64) {
        let components = |writer: &mut Self, bits: u64| {
            writer.put_if(bits == 0, "none");
            writer.flag_names(", ", CAPTURE_NAMES, bits);
        };
        if other != 0 || returned == 0 {
            components(self, other);
        }
        if returned != other {
            self.put(if other != 0 { ", ret: " } else { "ret: " });
            components(self, returned);
        }
    }

    fn memory(&mut self, effects: MemoryEffects) {
        let default: MemoryAccess = effects.get(MemoryLocation::Other);
        let shows_default: bool = default != MemoryAccess::None || effects == MemoryEffects::NONE;
        let exceptions = MemoryLocation::ALL.iter().copied().filter(|&location| effects.get(location) != default);
        self.list(shows_default.then_some(MemoryLocation::Other).into_iter().chain(exceptions), |writer, location| {
            writer.put(location.spelling());
            writer.put_if(location != MemoryLocation::Other, ": ");
            writer.put(effects.get(location).spelling());
        });
    }
}
