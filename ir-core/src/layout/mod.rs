//! Sizes, alignments and offsets of types, by the module's data layout.

mod spec;

pub use spec::DataLayout;

use crate::{Align, Context, Type, TypeKind, Value};

/// How a sized type lies in memory.
#[derive(Clone, Debug)]
pub(crate) struct TypeLayout {
    extent: Extent,
    field_offsets: Box<[u64]>,
}

/// The size and alignment of a type. Sizes that overflow stick at `u64::MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    /// How many bytes a store writes.
    pub store_size: u64,
    /// The alignment that the ABI requires.
    pub align: Align,
    /// The sizes are multiplied by `vscale`.
    pub scalable: bool,
}

impl Extent {
    /// The distance between two elements of an array.
    #[inline]
    pub fn size(self) -> u64 {
        align_up(self.store_size, self.align)
    }
}

/// `offset`, rounded up to a multiple of `align`.
#[inline]
pub fn align_up(offset: u64, align: Align) -> u64 {
    offset.checked_add(align.bytes() - 1).map_or(u64::MAX, |end| end & !(align.bytes() - 1))
}

/// What one index of a `getelementptr` adds to the address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GepStep {
    /// This many bytes, wrapping.
    Bytes(i64),
    /// The sign-extended index times this many bytes. The index may be a vector or an unusual constant.
    Scaled(Value, u64),
    /// An amount that depends on `vscale`.
    Unknown,
}

impl Context {
    pub fn data_layout(&self) -> &DataLayout {
        &self.data_layout
    }

    /// Changes the data layout, and with it the layout of every type.
    pub fn set_data_layout(&mut self, layout: DataLayout) {
        self.data_layout = layout;
        for index in 0..self.types.len() as u32 {
            self.types.get_mut(index).map(|entry| entry.layout.take());
        }
    }

    /// The size and alignment of a type, unless it is unsized.
    #[inline]
    pub fn extent(&self, ty: Type) -> Option<Extent> {
        if ty.is_scalar() {
            let store_size: u64 = self.scalar_bits(ty).div_ceil(8).into();
            return Some(Extent { store_size, align: self.data_layout.scalar_alignment(ty).abi, scalable: false });
        }
        self.type_layout(ty).map(|layout| layout.extent)
    }

    /// The distance between two elements of an array of `ty`, unless that is unknown or depends on `vscale`.
    #[inline]
    pub fn size_of(&self, ty: Type) -> Option<u64> {
        self.extent(ty).filter(|extent| !extent.scalable).map(Extent::size)
    }

    /// How many bytes a store of `ty` writes, unless that is unknown or depends on `vscale`.
    #[inline]
    pub fn store_size_of(&self, ty: Type) -> Option<u64> {
        self.extent(ty).filter(|extent| !extent.scalable).map(|extent| extent.store_size)
    }

    /// The alignment that the ABI requires of a type; 1 for an unsized one.
    pub fn align_of(&self, ty: Type) -> Align {
        self.extent(ty).map_or(Align::ONE, |extent| extent.align)
    }

    /// The alignment that an `alloca` or a global of this type gets by default.
    pub fn preferred_align_of(&self, ty: Type) -> Align {
        match self.type_kind(ty) {
            _ if ty.is_scalar() => self.data_layout.scalar_alignment(ty).preferred,
            TypeKind::Array { element, .. } => self.preferred_align_of(element),
            TypeKind::Vector { element, length, .. } => {
                self.data_layout.vector_alignment(u64::from(self.scalar_bits(element)) * u64::from(length)).preferred
            }
            TypeKind::Struct { .. } => self.align_of(ty).max(self.data_layout.aggregate.preferred),
            _ => self.align_of(ty),
        }
    }

    /// The number of bits in an integer, float or pointer; 0 for any other type.
    #[inline]
    pub fn scalar_bits(&self, ty: Type) -> u32 {
        match self.type_kind(ty) {
            TypeKind::Int(bits) => bits,
            TypeKind::Float(kind) => kind.bits(),
            TypeKind::Ptr(address_space) => self.data_layout.pointer_bits(address_space),
            _ => 0,
        }
    }

    /// The offset of each field of a sized struct; nothing for any other type.
    #[inline]
    pub fn field_offsets(&self, ty: Type) -> &[u64] {
        self.type_layout(ty).map_or(&[], |layout| &layout.field_offsets)
    }

    /// The offset of a struct's field or an array's element.
    pub fn member_offset(&self, ty: Type, index: u64) -> Option<u64> {
        match self.type_kind(ty) {
            TypeKind::Array { element, .. } => self.size_of(element)?.checked_mul(index),
            _ => self.field_offsets(ty).get(usize::try_from(index).ok()?).copied(),
        }
    }

    /// What each index of a valid `getelementptr` into `source` adds to the address.
    #[inline]
    pub fn gep_steps<I: Copy + Into<Value>>(&self, source: Type, indices: &[I]) -> impl Iterator<Item = GepStep> {
        let mut outer: Option<Type> = None;
        indices.iter().map(move |&index| {
            let index: Value = index.into();
            if let Some(ty) = outer.filter(|ty| ty.is_struct()) {
                let field: u64 = self.field_index(index).unwrap_or(0);
                outer = self.member_type(ty, field);
                let offset: Option<u64> = self.size_of(ty).and_then(|_| self.member_offset(ty, field));
                return offset.map_or(GepStep::Unknown, |offset| GepStep::Bytes(offset as i64));
            }
            let element: Type = outer.and_then(|ty| self.member_type(ty, 0)).unwrap_or(source);
            // A vector's elements are packed, unlike an array's.
            let in_vector: bool = outer.replace(element).is_some_and(Type::is_vector);
            match (self.as_signed(index), if in_vector { self.store_size_of(element) } else { self.size_of(element) }) {
                (Some(0), _) | (_, Some(0)) => GepStep::Bytes(0),
                (_, None) => GepStep::Unknown,
                (Some(count), Some(size)) => GepStep::Bytes(count.wrapping_mul(size as i64)),
                (None, Some(size)) => GepStep::Scaled(index, size),
            }
        })
    }

    /// What a valid `getelementptr` adds to the address, wrapping at 64 bits, if that is constant.
    #[inline]
    pub fn gep_offset<I: Copy + Into<Value>>(&self, source: Type, indices: &[I]) -> Option<i64> {
        self.gep_steps(source, indices).try_fold(0, |sum: i64, step| match step {
            GepStep::Bytes(bytes) => Some(sum.wrapping_add(bytes)),
            GepStep::Scaled(..) | GepStep::Unknown => None,
        })
    }

    /// The field that a `getelementptr` index selects: an integer constant, or a splat of one.
    pub fn field_index(&self, index: Value) -> Option<u64> {
        self.as_unsigned(index).or_else(|| match self.constant_kind(index.as_constant()?) {
            crate::ConstantKind::Zero => Some(0),
            crate::ConstantKind::Splat(element) => self.as_unsigned(element),
            _ => None,
        })
    }

    #[inline]
    fn type_layout(&self, ty: Type) -> Option<&TypeLayout> {
        let cache = &self.types.get(ty.table_index()? as u32).layout;
        cache.get_or_init(|| self.compute_layout(ty)).as_ref()
    }

    fn compute_layout(&self, ty: Type) -> Option<TypeLayout> {
        let extent: Extent = match self.type_kind(ty) {
            TypeKind::Vector { element, length, scalable } => {
                let bits: u64 = u64::from(self.scalar_bits(element)) * u64::from(length);
                Extent { store_size: bits.div_ceil(8), align: self.data_layout.vector_alignment(bits).abi, scalable }
            }
            TypeKind::Array { element, length } => {
                let element: Extent = self.extent(element)?;
                Extent { store_size: element.size().saturating_mul(length), ..element }
            }
            TypeKind::Struct { fields, packed } => return self.compute_struct_layout(fields, packed),
            // Only its own target knows how large such a type is, so its size is never used as a number.
            TypeKind::Target { .. } => Extent { store_size: 8, align: self.align_of(Type::PTR), scalable: true },
            _ => return None,
        };
        Some(TypeLayout { extent, field_offsets: Box::default() })
    }

    fn compute_struct_layout(&self, fields: &[Type], packed: bool) -> Option<TypeLayout> {
        let mut whole = Extent { store_size: 0, align: Align::ONE, scalable: false };
        let mut field_offsets: Vec<u64> = Vec::with_capacity(fields.len());
        for &field in fields {
            let field: Extent = self.extent(field)?;
            let align: Align = if packed { Align::ONE } else { field.align };
            let offset: u64 = align_up(whole.store_size, align);
            field_offsets.push(offset);
            whole.store_size = offset.saturating_add(field.size());
            whole.align = whole.align.max(align);
            whole.scalable |= field.scalable;
        }
        whole.store_size = whole.size();
        if !packed {
            whole.align = whole.align.max(self.data_layout.aggregate.abi);
        }
        Some(TypeLayout { extent: whole, field_offsets: field_offsets.into() })
    }
}
