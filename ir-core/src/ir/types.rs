//! Types. An id tells its kind, and for integers, floats and pointers everything else too, without the context.

use std::fmt;
use std::sync::OnceLock;

use crate::layout::TypeLayout;
use crate::{Context, Symbol};

const KIND_SHIFT: u32 = 28;
const PAYLOAD_MASK: u32 = (1 << KIND_SHIFT) - 1;

const PRIMITIVE: u32 = 0;
const INT: u32 = 1;
const FLOAT: u32 = 2;
const PTR: u32 = 3;
const VECTOR: u32 = 4;
const ARRAY: u32 = 5;
const STRUCT: u32 = 6;
const FUNCTION: u32 = 7;
const TARGET: u32 = 8;

keywords! {
    /// The floating-point types.
    pub enum FloatKind {
        Half = 0 "half",
        BFloat = 1 "bfloat",
        Float = 2 "float",
        Double = 3 "double",
        X86Fp80 = 4 "x86_fp80",
        Fp128 = 5 "fp128",
        PpcFp128 = 6 "ppc_fp128",
    }
}

impl FloatKind {
    /// The number of bits in a value.
    pub const fn bits(self) -> u32 {
        match self {
            Self::Half | Self::BFloat => 16,
            Self::Float => 32,
            Self::Double => 64,
            Self::X86Fp80 => 80,
            Self::Fp128 | Self::PpcFp128 => 128,
        }
    }
}

keywords! {
    /// The types that are one keyword and hold no number.
    pub enum Primitive {
        Void = 0 "void",
        Label = 1 "label",
        Metadata = 2 "metadata",
        Token = 3 "token",
        X86Amx = 4 "x86_amx",
    }
}

/// A type. Equal types have equal ids.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Type(u32);

impl Type {
    /// The widest integer type, as in LLVM.
    pub const MAX_INT_BITS: u32 = 1 << 23;
    /// The highest address space, as in LLVM.
    pub const MAX_ADDRESS_SPACE: u32 = (1 << 24) - 1;

    pub const VOID: Self = Self::primitive(Primitive::Void);
    pub const LABEL: Self = Self::primitive(Primitive::Label);
    pub const METADATA: Self = Self::primitive(Primitive::Metadata);
    pub const TOKEN: Self = Self::primitive(Primitive::Token);
    pub const I1: Self = Self::int(1);
    pub const I8: Self = Self::int(8);
    pub const I16: Self = Self::int(16);
    pub const I32: Self = Self::int(32);
    pub const I64: Self = Self::int(64);
    pub const I128: Self = Self::int(128);
    pub const HALF: Self = Self::float(FloatKind::Half);
    pub const FLOAT: Self = Self::float(FloatKind::Float);
    pub const DOUBLE: Self = Self::float(FloatKind::Double);
    pub const X86_FP80: Self = Self::float(FloatKind::X86Fp80);
    pub const FP128: Self = Self::float(FloatKind::Fp128);
    pub const PTR: Self = Self::pointer(0);

    const fn pack(kind: u32, payload: u32) -> Self {
        debug_assert!(payload <= PAYLOAD_MASK);
        Self(kind << KIND_SHIFT | payload)
    }

    const fn kind(self) -> u32 {
        self.0 >> KIND_SHIFT
    }

    const fn payload(self) -> u32 {
        self.0 & PAYLOAD_MASK
    }

    /// `void`, `label` and their like.
    pub const fn primitive(primitive: Primitive) -> Self {
        Self::pack(PRIMITIVE, primitive as u32)
    }

    /// `iN`, for `bits` from 1 to [`Self::MAX_INT_BITS`].
    pub const fn int(bits: u32) -> Self {
        Self::pack(INT, bits)
    }

    /// A floating-point type.
    pub const fn float(kind: FloatKind) -> Self {
        Self::pack(FLOAT, kind as u32)
    }

    /// `ptr addrspace(N)`.
    pub const fn pointer(address_space: u32) -> Self {
        Self::pack(PTR, address_space)
    }

    pub const fn is_int(self) -> bool {
        self.kind() == INT
    }

    pub const fn is_float(self) -> bool {
        self.kind() == FLOAT
    }

    pub const fn is_ptr(self) -> bool {
        self.kind() == PTR
    }

    /// An integer, a float or a pointer.
    pub const fn is_scalar(self) -> bool {
        matches!(self.kind(), INT | FLOAT | PTR)
    }

    /// A fixed or scalable vector.
    pub const fn is_vector(self) -> bool {
        self.kind() == VECTOR
    }

    pub const fn is_array(self) -> bool {
        self.kind() == ARRAY
    }

    /// A literal or identified struct.
    pub const fn is_struct(self) -> bool {
        self.kind() == STRUCT
    }

    /// An array or a struct.
    pub const fn is_aggregate(self) -> bool {
        matches!(self.kind(), ARRAY | STRUCT)
    }

    pub const fn is_function(self) -> bool {
        self.kind() == FUNCTION
    }

    /// The width of an integer type.
    pub const fn int_bits(self) -> Option<u32> {
        if self.is_int() { Some(self.payload()) } else { None }
    }

    /// Which floating-point type this is.
    pub const fn float_kind(self) -> Option<FloatKind> {
        if self.is_float() { Some(FloatKind::ALL[self.payload() as usize]) } else { None }
    }

    /// The address space of a pointer type.
    pub const fn address_space(self) -> Option<u32> {
        if self.is_ptr() { Some(self.payload()) } else { None }
    }

    /// For a type that is stored in the context, a key for dense side tables. Nothing may be ordered by it.
    pub const fn table_index(self) -> Option<usize> {
        if self.kind() >= VECTOR { Some(self.payload() as usize) } else { None }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind() {
            PRIMITIVE => formatter.write_str(Primitive::ALL[self.payload() as usize].spelling()),
            INT => write!(formatter, "i{}", self.payload()),
            FLOAT => formatter.write_str(FloatKind::ALL[self.payload() as usize].spelling()),
            PTR => formatter.write_str("ptr"),
            _ => write!(formatter, "type{}", self.payload()),
        }
    }
}

/// What identifies a struct: `%name`, or `%7`, which the printer numbers afresh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StructName {
    Named(Symbol),
    Numbered(u32),
}

/// A type, taken apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind<'a> {
    Primitive(Primitive),
    Int(u32),
    Float(FloatKind),
    /// A pointer into this address space.
    Ptr(u32),
    Vector {
        element: Type,
        length: u32,
        scalable: bool,
    },
    Array {
        element: Type,
        length: u64,
    },
    /// A literal struct, or an identified one that has a body; see [`Context::struct_name`].
    Struct {
        fields: &'a [Type],
        packed: bool,
    },
    /// An identified struct without a body.
    Opaque,
    Function(FunctionType<'a>),
    Target {
        name: Symbol,
        types: &'a [Type],
        ints: &'a [u32],
    },
}

/// The parts of a function type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionType<'a> {
    pub result: Type,
    pub params: &'a [Type],
    pub variadic: bool,
}

pub(crate) struct TypeEntry {
    shape: Shape,
    pub layout: OnceLock<Option<TypeLayout>>,
}

/// The owned form of a [`TypeKind`].
enum Shape {
    Plain(TypeKind<'static>),
    Struct(Box<[Type]>, bool),
    Identified(StructName, OnceLock<(Box<[Type]>, bool)>),
    Function(Type, Box<[Type]>, bool),
    Target(Symbol, Box<[Type]>, Box<[u32]>),
}

impl Shape {
    #[inline]
    fn view(&self) -> TypeKind<'_> {
        match self {
            Self::Plain(kind) => *kind,
            Self::Struct(fields, packed) => TypeKind::Struct { fields, packed: *packed },
            Self::Identified(_, body) => {
                body.get().map_or(TypeKind::Opaque, |(fields, packed)| TypeKind::Struct { fields, packed: *packed })
            }
            Self::Function(result, params, variadic) => {
                TypeKind::Function(FunctionType { result: *result, params, variadic: *variadic })
            }
            Self::Target(name, types, ints) => TypeKind::Target { name: *name, types, ints },
        }
    }
}

impl Context {
    fn intern_type(&self, tag: u32, kind: TypeKind<'_>, shape: impl FnOnce() -> Shape) -> Type {
        let matches = |entry: &TypeEntry| !matches!(entry.shape, Shape::Identified(..)) && entry.shape.view() == kind;
        Type::pack(tag, self.types.intern(kind, matches, || TypeEntry { shape: shape(), layout: OnceLock::new() }))
    }

    /// `<length x element>`.
    pub fn vector_type(&self, element: Type, length: u32) -> Type {
        let kind = TypeKind::Vector { element, length, scalable: false };
        self.intern_type(VECTOR, kind, || Shape::Plain(kind))
    }

    /// `<vscale x length x element>`.
    pub fn scalable_vector_type(&self, element: Type, length: u32) -> Type {
        let kind = TypeKind::Vector { element, length, scalable: true };
        self.intern_type(VECTOR, kind, || Shape::Plain(kind))
    }

    /// `[length x element]`.
    pub fn array_type(&self, element: Type, length: u64) -> Type {
        let kind = TypeKind::Array { element, length };
        self.intern_type(ARRAY, kind, || Shape::Plain(kind))
    }

    /// A literal struct.
    pub fn struct_type(&self, fields: &[Type], packed: bool) -> Type {
        self.intern_type(STRUCT, TypeKind::Struct { fields, packed }, || Shape::Struct(fields.into(), packed))
    }

    /// `result (params)`.
    pub fn function_type(&self, result: Type, params: &[Type], variadic: bool) -> Type {
        let kind = TypeKind::Function(FunctionType { result, params, variadic });
        self.intern_type(FUNCTION, kind, || Shape::Function(result, params.into(), variadic))
    }

    /// `target("name", types, ints)`.
    pub fn target_type(&self, name: Symbol, types: &[Type], ints: &[u32]) -> Type {
        let kind = TypeKind::Target { name, types, ints };
        self.intern_type(TARGET, kind, || Shape::Target(name, types.into(), ints.into()))
    }

    /// The identified struct of this name, which is opaque until [`Self::set_struct_body`].
    pub fn identified_struct(&self, name: StructName) -> Type {
        let matches = |entry: &TypeEntry| matches!(entry.shape, Shape::Identified(other, _) if other == name);
        let make = || TypeEntry { shape: Shape::Identified(name, OnceLock::new()), layout: OnceLock::new() };
        Type::pack(STRUCT, self.types.intern(name, matches, make))
    }

    /// Gives an identified struct its fields, and returns false if it has some already. Sizes are computed by
    /// recursion, so the caller must refuse types that contain themselves or nest very deeply before asking for one.
    pub fn set_struct_body(&self, ty: Type, fields: &[Type], packed: bool) -> bool {
        match &self.types.get(ty.payload()).shape {
            Shape::Identified(_, body) => body.set((fields.into(), packed)).is_ok(),
            _ => false,
        }
    }

    /// The name of an identified struct.
    pub fn struct_name(&self, ty: Type) -> Option<StructName> {
        match self.types.get(ty.table_index()? as u32).shape {
            Shape::Identified(name, _) => Some(name),
            _ => None,
        }
    }

    /// Takes a type apart.
    #[inline]
    pub fn type_kind(&self, ty: Type) -> TypeKind<'_> {
        match ty.kind() {
            PRIMITIVE => TypeKind::Primitive(Primitive::ALL[ty.payload() as usize]),
            INT => TypeKind::Int(ty.payload()),
            FLOAT => TypeKind::Float(FloatKind::ALL[ty.payload() as usize]),
            PTR => TypeKind::Ptr(ty.payload()),
            _ => self.types.get(ty.payload()).shape.view(),
        }
    }

    /// The types that this one is directly made of.
    pub fn type_operands(&self, ty: Type) -> impl DoubleEndedIterator<Item = Type> {
        let (first, rest): (Option<Type>, &[Type]) = match self.type_kind(ty) {
            TypeKind::Vector { element, .. } | TypeKind::Array { element, .. } => (Some(element), &[]),
            TypeKind::Struct { fields: types, .. } | TypeKind::Target { types, .. } => (None, types),
            TypeKind::Function(function) => (Some(function.result), function.params),
            _ => (None, &[]),
        };
        first.into_iter().chain(rest.iter().copied())
    }

    /// One more than the largest [`Type::table_index`].
    pub fn type_count(&self) -> usize {
        self.types.len()
    }

    /// The parts of `ty`, which must be a function type.
    #[inline]
    pub fn function_parts(&self, ty: Type) -> FunctionType<'_> {
        match self.type_kind(ty) {
            TypeKind::Function(parts) => parts,
            _ => panic!("{ty:?} is not a function type"),
        }
    }

    /// The element type and length of a fixed vector.
    #[inline]
    pub fn fixed_vector(&self, ty: Type) -> Option<(Type, u32)> {
        match ty.is_vector().then(|| self.type_kind(ty))? {
            TypeKind::Vector { element, length, scalable: false } => Some((element, length)),
            _ => None,
        }
    }

    /// A vector's element type; any other type is its own.
    #[inline]
    pub fn scalar_type(&self, ty: Type) -> Type {
        match ty.is_vector().then(|| self.type_kind(ty)) {
            Some(TypeKind::Vector { element, .. }) => element,
            _ => ty,
        }
    }

    /// `scalar` in the shape of `ty`: a vector of the same length if `ty` is a vector.
    #[inline]
    pub fn with_scalar_type(&self, ty: Type, scalar: Type) -> Type {
        match ty.is_vector().then(|| self.type_kind(ty)) {
            Some(TypeKind::Vector { length, scalable: false, .. }) => self.vector_type(scalar, length),
            Some(TypeKind::Vector { length, .. }) => self.scalable_vector_type(scalar, length),
            _ => scalar,
        }
    }

    /// How many members a struct, an array or a fixed vector has.
    pub fn member_count(&self, ty: Type) -> Option<u64> {
        match self.type_kind(ty) {
            TypeKind::Struct { fields, .. } => Some(fields.len() as u64),
            TypeKind::Array { length, .. } => Some(length),
            TypeKind::Vector { length, scalable: false, .. } => Some(length.into()),
            _ => None,
        }
    }

    /// The type of a struct's field, or of any element of an array or vector, whatever its length.
    #[inline]
    pub fn member_type(&self, ty: Type, index: u64) -> Option<Type> {
        match self.type_kind(ty) {
            TypeKind::Struct { fields, .. } => fields.get(usize::try_from(index).ok()?).copied(),
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => Some(element),
            _ => None,
        }
    }
}
