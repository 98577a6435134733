//! Constants. The constructors give LLVM's canonical form, so equal values have equal ids.

use smallvec::SmallVec;

use crate::{Constant, Context, Flags, Global, Md, Op, Symbol, Type, TypeKind, Value};

/// A constant, taken apart. Its type is [`Context::constant_type`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ConstantKind<'a> {
    /// An integer of at most 64 bits, zero-extended.
    Int(u64),
    /// A wider integer, zero-extended to whole words, least significant first.
    WideInt(&'a [u64]),
    /// The bits of a float in its own format.
    Float(u128),
    /// `null`, `none` or `zeroinitializer`. Never an integer or a float.
    Zero,
    Undef,
    Poison,
    Global(Global),
    /// An array of `i8` that is not all zero.
    Bytes(&'a [u8]),
    /// The members of any other struct, array or vector.
    Aggregate(&'a [Constant]),
    /// A vector whose elements are all this one, which is not zero, undef or poison.
    Splat(Constant),
    Expr(&'a ConstantExpr),
    /// The block of this function that has this [`crate::BlockData::address_label`]. The block may have been deleted.
    BlockAddress(Global, Symbol),
    DsoLocalEquivalent(Global),
    NoCfi(Global),
    /// The operands of `ptrauth`.
    PtrAuth(&'a [Constant]),
    /// The callee of a call to inline assembly, of type `ptr`.
    InlineAsm(&'a InlineAsm),
    /// An argument of type `metadata`.
    Metadata(Md),
}

/// An operation on constants that only the linker or loader can finish.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ConstantExpr {
    pub op: Op,
    pub flags: Flags,
    /// As for the instruction.
    pub operands: SmallVec<[Constant; 4]>,
    /// The `inrange` bounds of a `getelementptr`.
    pub in_range: Option<(i64, i64)>,
}

/// The text and constraints of an `asm` callee.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct InlineAsm {
    pub text: Symbol,
    pub constraints: Symbol,
    pub side_effect: bool,
    pub align_stack: bool,
    pub intel_dialect: bool,
    pub unwind: bool,
}

pub(crate) struct ConstantEntry {
    ty: Type,
    shape: Shape,
}

/// The owned form of a [`ConstantKind`].
enum Shape {
    Plain(ConstantKind<'static>),
    WideInt(Box<[u64]>),
    Bytes(Box<[u8]>),
    Aggregate(Box<[Constant]>),
    PtrAuth(Box<[Constant]>),
    Expr(Box<ConstantExpr>),
    InlineAsm(InlineAsm),
}

impl Shape {
    #[inline]
    fn view(&self) -> ConstantKind<'_> {
        match self {
            Self::Plain(kind) => *kind,
            Self::WideInt(words) => ConstantKind::WideInt(words),
            Self::Bytes(bytes) => ConstantKind::Bytes(bytes),
            Self::Aggregate(members) => ConstantKind::Aggregate(members),
            Self::PtrAuth(operands) => ConstantKind::PtrAuth(operands),
            Self::Expr(expr) => ConstantKind::Expr(expr),
            Self::InlineAsm(asm) => ConstantKind::InlineAsm(asm),
        }
    }
}

/// The low `bits` bits of `value`, for `bits` from 1 to 64.
#[inline]
pub const fn zero_extend(value: u64, bits: u32) -> u64 {
    value & u64::MAX >> (64 - bits)
}

/// The low `bits` bits of `value` as a signed number, for `bits` from 1 to 64.
#[inline]
pub const fn sign_extend(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

/// Constructors.
impl Context {
    fn intern_constant(&self, ty: Type, kind: ConstantKind<'_>, shape: impl FnOnce() -> Shape) -> Constant {
        let matches = |entry: &ConstantEntry| entry.ty == ty && entry.shape.view() == kind;
        Constant::interned(self.constants.intern((ty, kind), matches, || ConstantEntry { ty, shape: shape() }))
    }

    fn intern_plain(&self, ty: Type, kind: ConstantKind<'static>) -> Constant {
        self.intern_constant(ty, kind, || Shape::Plain(kind))
    }

    /// `value`, truncated or sign-extended to the integer type `ty`. For a vector type, in every element.
    #[inline]
    pub fn int(&self, ty: Type, value: i64) -> Constant {
        match ty.int_bits() {
            Some(bits @ ..=64) => Constant::small_int(ty, sign_extend(value as u64, bits))
                .unwrap_or_else(|| self.intern_plain(ty, ConstantKind::Int(zero_extend(value as u64, bits)))),
            _ => self.wide_or_vector_int(ty, value),
        }
    }

    fn wide_or_vector_int(&self, ty: Type, value: i64) -> Constant {
        let Some(bits) = ty.int_bits() else {
            assert!(ty.is_vector(), "{ty:?} is not an integer type");
            return self.splat(ty, self.int(self.scalar_type(ty), value));
        };
        let mut words: SmallVec<[u64; 4]> = SmallVec::from_elem((value >> 63) as u64, bits.div_ceil(64) as usize);
        words[0] = value as u64;
        self.int_from_words(ty, &words)
    }

    /// `words`, least significant first, truncated or zero-extended to the integer type `ty`.
    pub fn int_from_words(&self, ty: Type, words: &[u64]) -> Constant {
        let bits: u32 = ty.int_bits().expect("an integer type");
        if bits <= 64 {
            return self.int(ty, words.first().map_or(0, |&word| word as i64));
        }
        let count = bits.div_ceil(64) as usize;
        let mut words: SmallVec<[u64; 4]> = words.iter().copied().chain(std::iter::repeat(0)).take(count).collect();
        words[count - 1] = zero_extend(words[count - 1], (bits - 1) % 64 + 1);
        self.intern_constant(ty, ConstantKind::WideInt(&words), || Shape::WideInt(words[..].into()))
    }

    /// The float of type `ty` that has these bits.
    pub fn float(&self, ty: Type, bits: u128) -> Constant {
        self.intern_plain(ty, ConstantKind::Float(bits))
    }

    /// The value of any type whose bits are all zero.
    pub fn zero(&self, ty: Type) -> Constant {
        match ty {
            Type::PTR => Constant::NULL,
            _ if ty.is_int() => self.int(ty, 0),
            _ if ty.is_float() => self.float(ty, 0),
            _ => self.intern_plain(ty, ConstantKind::Zero),
        }
    }

    pub fn undef(&self, ty: Type) -> Constant {
        self.intern_plain(ty, ConstantKind::Undef)
    }

    pub fn poison(&self, ty: Type) -> Constant {
        self.intern_plain(ty, ConstantKind::Poison)
    }

    /// The address of a global, as the pointer type `ty`; see also [`crate::Module::address_of`].
    #[inline]
    pub fn global_address(&self, ty: Type, global: Global) -> Constant {
        if ty == Type::PTR { Constant::global(global) } else { self.intern_plain(ty, ConstantKind::Global(global)) }
    }

    /// An array of `i8`.
    pub fn byte_array(&self, bytes: &[u8]) -> Constant {
        let ty: Type = self.array_type(Type::I8, bytes.len() as u64);
        if bytes.iter().all(|&byte| byte == 0) {
            return self.zero(ty);
        }
        self.intern_constant(ty, ConstantKind::Bytes(bytes), || Shape::Bytes(bytes.into()))
    }

    /// The vector of type `ty` whose elements are all `element`.
    pub fn splat(&self, ty: Type, element: Constant) -> Constant {
        match self.constant_kind(element) {
            ConstantKind::Undef => self.undef(ty),
            ConstantKind::Poison => self.poison(ty),
            _ if self.is_zero(element) => self.zero(ty),
            _ => self.intern_plain(ty, ConstantKind::Splat(element)),
        }
    }

    /// The struct, array or vector of type `ty` that has these members, whose number and types must fit.
    pub fn aggregate(&self, ty: Type, members: &[Constant]) -> Constant {
        let all_are = |kind: ConstantKind<'_>| members.iter().all(|&member| self.constant_kind(member) == kind);
        if members.iter().all(|&member| self.is_zero(member)) {
            return self.zero(ty);
        }
        if all_are(ConstantKind::Undef) {
            return self.undef(ty);
        }
        if all_are(ConstantKind::Poison) {
            return self.poison(ty);
        }
        if ty.is_vector() && members.iter().all(|&member| member == members[0]) {
            return self.splat(ty, members[0]);
        }
        if let TypeKind::Array { element: Type::I8, .. } = self.type_kind(ty) {
            let bytes = members.iter().map(|&member| self.as_unsigned(member).map(|byte| byte as u8));
            if let Some(bytes) = bytes.collect::<Option<Vec<u8>>>() {
                return self.byte_array(&bytes);
            }
        }
        self.intern_constant(ty, ConstantKind::Aggregate(members), || Shape::Aggregate(members.into()))
    }

    /// A well-typed expression with result type `ty`. A cast or `getelementptr` that changes nothing is its operand.
    pub fn expr(&self, ty: Type, expr: ConstantExpr) -> Constant {
        let changes_nothing: bool = match expr.op {
            Op::BitCast => true,
            Op::GetElementPtr(_) => {
                expr.in_range.is_none() && expr.operands[1..].iter().all(|&index| self.is_zero(index))
            }
            _ => false,
        };
        if changes_nothing && self.constant_type(expr.operands[0]) == ty {
            return expr.operands[0];
        }
        self.intern_constant(ty, ConstantKind::Expr(&expr), || Shape::Expr(Box::new(expr.clone())))
    }

    /// What the `blockaddress` of a deleted block becomes, as in LLVM: `inttoptr (i32 1 to ptr)`.
    pub fn deleted_block_address(&self, ty: Type) -> Constant {
        let operands: SmallVec<[Constant; 4]> = SmallVec::from_slice(&[self.int(Type::I32, 1)]);
        self.expr(ty, ConstantExpr { op: Op::IntToPtr, flags: Flags::NONE, operands, in_range: None })
    }

    /// The constant of type `ty` that [`Self::constant_kind`] takes apart into `kind`.
    pub fn constant(&self, ty: Type, kind: ConstantKind<'_>) -> Constant {
        use ConstantKind as Kind;
        match kind {
            Kind::Int(value) => self.int_from_words(ty, &[value]),
            Kind::WideInt(words) => self.int_from_words(ty, words),
            Kind::Float(bits) => self.float(ty, bits),
            Kind::Zero => self.zero(ty),
            Kind::Undef => self.undef(ty),
            Kind::Poison => self.poison(ty),
            Kind::Global(global) => self.global_address(ty, global),
            Kind::Bytes(bytes) => self.byte_array(bytes),
            Kind::Aggregate(members) => self.aggregate(ty, members),
            Kind::Splat(element) => self.splat(ty, element),
            Kind::Expr(expr) => self.expr(ty, expr.clone()),
            Kind::BlockAddress(function, label) => self.intern_plain(ty, Kind::BlockAddress(function, label)),
            Kind::DsoLocalEquivalent(global) => self.intern_plain(ty, Kind::DsoLocalEquivalent(global)),
            Kind::NoCfi(global) => self.intern_plain(ty, Kind::NoCfi(global)),
            Kind::PtrAuth(operands) => self.intern_constant(ty, kind, || Shape::PtrAuth(operands.into())),
            Kind::InlineAsm(asm) => self.intern_constant(ty, kind, || Shape::InlineAsm(*asm)),
            Kind::Metadata(md) => self.intern_plain(ty, Kind::Metadata(md)),
        }
    }
}

/// Queries. Those that take a [`Value`] say no to one that is not a constant.
impl Context {
    /// Takes a constant apart.
    #[inline]
    pub fn constant_kind(&self, constant: Constant) -> ConstantKind<'_> {
        if let Some((ty, value)) = constant.as_small_int() {
            return ConstantKind::Int(zero_extend(value as u64, ty.int_bits().unwrap_or(64)));
        }
        match constant.table_index() {
            Some(index) => self.constants.get(index as u32).shape.view(),
            None => constant.as_plain_global().map_or(ConstantKind::Zero, ConstantKind::Global),
        }
    }

    #[inline]
    pub fn constant_type(&self, constant: Constant) -> Type {
        match constant.table_index() {
            Some(index) => self.constants.get(index as u32).ty,
            None => constant.as_small_int().map_or(Type::PTR, |(ty, _)| ty),
        }
    }

    /// One more than the largest [`Constant::table_index`].
    pub fn constant_count(&self) -> usize {
        self.constants.len()
    }

    /// The zero-extended value of an integer constant of at most 64 bits.
    #[inline]
    pub fn as_unsigned(&self, value: impl Into<Value>) -> Option<u64> {
        match self.constant_kind(value.into().as_constant()?) {
            ConstantKind::Int(value) => Some(value),
            _ => None,
        }
    }

    /// The sign-extended value of an integer constant of at most 64 bits.
    #[inline]
    pub fn as_signed(&self, value: impl Into<Value>) -> Option<i64> {
        let constant: Constant = value.into().as_constant()?;
        match constant.as_small_int() {
            Some((_, value)) => Some(value),
            None => Some(sign_extend(self.as_unsigned(constant)?, self.constant_type(constant).int_bits()?)),
        }
    }

    /// The sign-extended value of an integer constant of any width.
    pub fn as_big_signed(&self, constant: Constant) -> Option<num_bigint::BigInt> {
        crate::fold::signed(self, constant)
    }

    /// The global whose address this is.
    #[inline]
    pub fn as_global(&self, value: impl Into<Value>) -> Option<Global> {
        let constant: Constant = value.into().as_constant()?;
        constant.as_plain_global().or_else(|| match self.constants.get(constant.table_index()? as u32).shape {
            Shape::Plain(ConstantKind::Global(global)) => Some(global),
            _ => None,
        })
    }

    /// Whether every bit is zero.
    #[inline]
    pub fn is_zero(&self, value: impl Into<Value>) -> bool {
        value.into().as_constant().is_some_and(|constant| match self.constant_kind(constant) {
            ConstantKind::Int(0) | ConstantKind::Float(0) | ConstantKind::Zero => true,
            ConstantKind::WideInt(words) => words.iter().all(|&word| word == 0),
            _ => false,
        })
    }

    #[inline]
    pub fn is_undef_or_poison(&self, value: impl Into<Value>) -> bool {
        let kind: Option<ConstantKind<'_>> = value.into().as_constant().map(|constant| self.constant_kind(constant));
        matches!(kind, Some(ConstantKind::Undef | ConstantKind::Poison))
    }

    /// A member of a constant struct, array or fixed vector.
    pub fn constant_member(&self, constant: Constant, index: u64) -> Option<Constant> {
        let ty: Type = self.constant_type(constant);
        if index >= self.member_count(ty)? {
            return None;
        }
        match self.constant_kind(constant) {
            ConstantKind::Aggregate(members) => Some(members[index as usize]),
            ConstantKind::Bytes(bytes) => Some(self.int(Type::I8, bytes[index as usize].into())),
            ConstantKind::Splat(element) => Some(element),
            kind @ (ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison) => {
                Some(self.constant(self.member_type(ty, index)?, kind))
            }
            _ => None,
        }
    }

    /// The constants that this one is directly made of.
    #[inline]
    pub fn constant_operands(&self, constant: Constant) -> &[Constant] {
        match constant.table_index().map(|index| &self.constants.get(index as u32).shape) {
            Some(Shape::Aggregate(members) | Shape::PtrAuth(members)) => members,
            Some(Shape::Plain(ConstantKind::Splat(element))) => std::slice::from_ref(element),
            Some(Shape::Expr(expr)) => &expr.operands,
            _ => &[],
        }
    }
}
