//! The typing rules of the operations that only compute, which instructions and constant expressions share.

use super::checker::{Check, Checker, fault};
use crate::{Constant, ConstantKind, Flags, Op, Properties, Type, TypeKind, Value};

/// What a scalar, or each element of a vector, must be.
#[derive(Clone, Copy, PartialEq)]
enum Class {
    Int,
    Float,
    Pointer,
}

impl Class {
    #[inline]
    fn holds(self, scalar: Type) -> bool {
        match self {
            Self::Int => scalar.is_int(),
            Self::Float => scalar.is_float(),
            Self::Pointer => scalar.is_ptr(),
        }
    }

    fn plural(self) -> &'static str {
        match self {
            Self::Int => "integers",
            Self::Float => "floating-point numbers",
            Self::Pointer => "pointers",
        }
    }
}

impl Checker<'_> {
    /// Checks the flags of an operation whose result has type `result`.
    #[inline]
    pub fn flags(&self, op: Op, flags: Flags, result: Type) -> Check {
        if flags.is_empty() {
            return Ok(());
        }
        let name: &str = op.opcode().spelling();
        ensure!(op.opcode().allowed_flags().contains(flags), "`{name}` has a flag that it can't have");
        ensure!(
            flags.contains(Flags::NUSW) || !flags.contains(Flags::INBOUNDS),
            "`inbounds` lacks the `nusw` it implies"
        );
        if flags.intersects(Flags::FAST) && matches!(op, Op::Phi | Op::Select | Op::Call(..)) {
            ensure!(
                self.holds_floats(result),
                "fast-math flags need a floating-point result, not {}",
                self.show(result)
            );
        }
        Ok(())
    }

    /// Whether a type is a float, or a vector, an array or a uniform literal struct of them.
    pub fn holds_floats(&self, ty: Type) -> bool {
        match self.context.type_kind(ty) {
            TypeKind::Array { element, .. } => self.holds_floats(element),
            TypeKind::Struct { fields: &[first, ref others @ ..], .. } if self.context.struct_name(ty).is_none() => {
                self.context.scalar_type(first).is_float() && others.iter().all(|&other| other == first)
            }
            _ => self.context.scalar_type(ty).is_float(),
        }
    }

    /// Checks an operation on `operands`, whose types are `types`.
    #[inline]
    pub fn operation(&mut self, op: Op, result: Type, operands: &[Value], types: &[Type]) -> Check {
        let wanted: Type = match (op, types) {
            (Op::GetElementPtr(source), &[_, ..]) => self.element_address(source, operands, types)?,
            (Op::ICmp(_) | Op::FCmp(_), &[left, right]) => self.comparison(op, left, right)?,
            (Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem, &[left, right]) => {
                self.binary(op, Class::Float, left, right)?
            }
            (_, &[left, right]) if op.is(Properties::BINARY) => self.binary(op, Class::Int, left, right)?,
            (_, &[from]) if op.is(Properties::CAST) => return self.cast(op, from, result),
            (Op::FNeg, &[operand]) => self.binary(op, Class::Float, operand, operand)?,
            (Op::Freeze, &[operand]) => operand,
            (Op::Select, &[condition, first, second]) => self.select(condition, first, second)?,
            (Op::ExtractElement, &[vector, index]) => self.element(vector, index)?,
            (Op::InsertElement, &[vector, element, index]) => {
                self.expect_type("the inserted element", element, self.element(vector, index)?)?;
                vector
            }
            (Op::ShuffleVector, &[first, second, _]) => self.shuffle(first, second, operands[2])?,
            (Op::ExtractValue, &[aggregate, _, ..]) => self.member(aggregate, &operands[1..])?,
            (Op::InsertValue, &[aggregate, member, _, ..]) => {
                self.expect_type("the inserted member", member, self.member(aggregate, &operands[2..])?)?;
                aggregate
            }
            _ => fail!("`{}` can't have {} operands", op.opcode().spelling(), types.len()),
        };
        self.expect_type("the result", result, wanted)
    }

    #[inline]
    fn expect_class(&self, op: Op, class: Class, ty: Type) -> Check {
        if class.holds(self.context.scalar_type(ty)) {
            return Ok(());
        }
        let name: &str = op.opcode().spelling();
        let mut error = fault(format_args!("`{name}` works on {}, not on {}", class.plural(), self.show(ty)));
        let counterpart: Option<&str> = match op {
            _ if !self.context.scalar_type(ty).is_float() && class == Class::Int => None,
            _ if !self.context.scalar_type(ty).is_int() && class == Class::Float => None,
            Op::FAdd | Op::FSub | Op::FMul => name.strip_prefix('f'),
            Op::Add => Some("fadd"),
            Op::Sub => Some("fsub"),
            Op::Mul => Some("fmul"),
            Op::SDiv | Op::UDiv => Some("fdiv"),
            Op::ICmp(_) => Some("fcmp"),
            Op::FCmp(_) => Some("icmp"),
            _ => None,
        };
        error.notes.extend(counterpart.map(|other| format!("use `{other}` for this type")));
        Err(error)
    }

    #[inline]
    fn binary(&self, op: Op, class: Class, left: Type, right: Type) -> Check<Type> {
        self.expect_class(op, class, left)?;
        self.expect_type("the second operand", right, left)?;
        Ok(left)
    }

    #[inline]
    fn comparison(&self, op: Op, left: Type, right: Type) -> Check<Type> {
        let class: Class = match op {
            Op::FCmp(_) => Class::Float,
            _ if self.context.scalar_type(left).is_ptr() => Class::Pointer,
            _ => Class::Int,
        };
        Ok(self.context.with_scalar_type(self.binary(op, class, left, right)?, Type::I1))
    }

    fn select(&self, condition: Type, first: Type, second: Type) -> Check<Type> {
        self.expect_type("the value for false", second, first)?;
        ensure!(first != Type::TOKEN, "`select` can't choose between tokens");
        if condition != Type::I1 {
            self.expect_type("the condition", condition, self.context.with_scalar_type(first, Type::I1))?;
        }
        Ok(first)
    }

    fn cast(&self, op: Op, from: Type, to: Type) -> Check {
        let Some(reason) = self.why_not_cast(op, from, to) else { return Ok(()) };
        fail!("`{}` can't convert {} to {}: {reason}", op.opcode().spelling(), self.show(from), self.show(to))
    }

    fn why_not_cast(&self, op: Op, from: Type, to: Type) -> Option<String> {
        let context = self.context;
        let (source, target): (Type, Type) = (context.scalar_type(from), context.scalar_type(to));
        let (takes, gives): (Class, Class) = match op {
            Op::Trunc | Op::ZExt | Op::SExt => (Class::Int, Class::Int),
            Op::FpTrunc | Op::FpExt => (Class::Float, Class::Float),
            Op::FpToUi | Op::FpToSi => (Class::Float, Class::Int),
            Op::UiToFp | Op::SiToFp => (Class::Int, Class::Float),
            Op::PtrToInt | Op::PtrToAddr => (Class::Pointer, Class::Int),
            Op::IntToPtr => (Class::Int, Class::Pointer),
            Op::AddrSpaceCast => (Class::Pointer, Class::Pointer),
            _ => return self.why_not_bitcast(from, to).map(String::from),
        };
        if !takes.holds(source) || !gives.holds(target) {
            return Some(format!("it converts {} to {}", takes.plural(), gives.plural()));
        }
        let (source_bits, target_bits): (u32, u32) = (context.scalar_bits(source), context.scalar_bits(target));
        let reason: &str = match op {
            _ if self.shape(from) != self.shape(to) => "both must have the same number of elements",
            Op::Trunc | Op::FpTrunc if target_bits >= source_bits => "the result must be narrower",
            Op::ZExt | Op::SExt | Op::FpExt if target_bits <= source_bits => "the result must be wider",
            Op::AddrSpaceCast if source == target => "the address spaces must differ",
            Op::PtrToAddr
                if source.address_space().map(|space| context.data_layout().index_bits(space)) != Some(target_bits) =>
            {
                "the result must be as wide as an address"
            }
            _ => return None,
        };
        Some(reason.into())
    }

    fn why_not_bitcast(&self, from: Type, to: Type) -> Option<&'static str> {
        const X86_AMX_BITS: u64 = 8192;
        let (source, target): (Type, Type) = (self.context.scalar_type(from), self.context.scalar_type(to));
        let size = |ty: Type, scalar: Type| -> (u64, bool) {
            let (length, scalable) = self.shape(ty).unwrap_or((1, false));
            let is_tile: bool = self.context.type_kind(ty) == TypeKind::Primitive(crate::Primitive::X86Amx);
            (
                if is_tile { X86_AMX_BITS } else { u64::from(length) * u64::from(self.context.scalar_bits(scalar)) },
                scalable,
            )
        };
        Some(match (source.is_ptr(), target.is_ptr()) {
            (true, false) => "use `ptrtoint`",
            (false, true) => "use `inttoptr`",
            (true, true) if source != target => "use `addrspacecast`",
            _ if from.is_aggregate() || to.is_aggregate() => "it does not work on arrays and structs",
            _ if size(from, source) != size(to, target) => "their sizes differ",
            _ if size(from, source).0 == 0 && self.target_name(from).is_none() => "they have no size",
            _ if size(from, source).0 == 0 && from != to => "a target's type converts to no other",
            _ => return None,
        })
    }

    /// The result type of a `getelementptr`.
    #[inline]
    fn element_address(&mut self, source: Type, operands: &[Value], types: &[Type]) -> Check<Type> {
        let context = self.context;
        let pointer: Type = context.scalar_type(types[0]);
        self.expect_pointer("the base of `getelementptr`", pointer)?;
        self.ty(source)?;
        if !source.is_scalar() && context.size_of(source).is_none() {
            self.expect_sized("the source element type", source)?;
            ensure!(!source.is_struct() || !self.is_scalable(source), "`getelementptr` can't index a scalable struct");
        }
        let (mut result, mut current): (Type, Type) = (types[0], source);
        for (position, (&index, &ty)) in operands.iter().zip(types).enumerate().skip(1) {
            ensure!(context.scalar_type(ty).is_int(), "an index has type {}, but must be an integer", self.show(ty));
            if ty.is_vector() {
                let is_same_length: bool = !result.is_vector() || self.shape(result) == self.shape(ty);
                ensure!(is_same_length, "the vector operands of `getelementptr` differ in length");
                result = context.with_scalar_type(ty, pointer);
            }
            if position > 1 {
                current = self.indexed_type(current, index, ty)?;
            }
        }
        Ok(result)
    }

    #[inline]
    fn indexed_type(&self, outer: Type, index: Value, index_type: Type) -> Check<Type> {
        match self.context.type_kind(outer) {
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => Ok(element),
            TypeKind::Struct { fields, .. } => {
                let is_i32: bool = self.context.scalar_type(index_type) == Type::I32;
                let is_fixed: bool = self.shape(index_type).is_none_or(|(_, scalable)| !scalable);
                let Some(field) = self.context.field_index(index).filter(|_| is_i32 && is_fixed) else {
                    fail!("an index into the struct {} must be an `i32` constant", self.show(outer));
                };
                let Some(&ty) = fields.get(field as usize) else {
                    fail!("{} has no field {field}; the first is field 0", self.show(outer));
                };
                Ok(ty)
            }
            _ => fail!("there is one index too many: {} has no members", self.show(outer)),
        }
    }

    /// The type that the indices of an `extractvalue` or `insertvalue` select.
    fn member(&self, aggregate: Type, indices: &[Value]) -> Check<Type> {
        let context = self.context;
        indices.iter().try_fold(aggregate, |outer: Type, &index| {
            ensure!(outer.is_aggregate(), "{} is not an array or a struct, so it has no members", self.show(outer));
            let is_i32 = |&constant: &Constant| context.constant_type(constant) == Type::I32;
            let Some(index) = index.as_constant().filter(is_i32).and_then(|index| context.as_unsigned(index)) else {
                fail!("the index of a member must be an `i32` constant");
            };
            let member = context.member_type(outer, index).filter(|_| Some(index) < context.member_count(outer));
            member.ok_or_else(|| fault(format_args!("{} has no member {index}", self.show(outer))))
        })
    }

    fn element(&self, vector: Type, index: Type) -> Check<Type> {
        ensure!(vector.is_vector(), "{} is not a vector", self.show(vector));
        ensure!(index.is_int(), "the index has type {}, but must be an integer", self.show(index));
        Ok(self.context.scalar_type(vector))
    }

    fn shuffle(&self, first: Type, second: Type, mask: Value) -> Check<Type> {
        let context = self.context;
        let Some((length, scalable)) = self.shape(first) else { fail!("{} is not a vector", self.show(first)) };
        self.expect_type("the second vector", second, first)?;
        let Some(mask) = mask.as_constant() else { fail!("the mask of `shufflevector` must be a constant") };
        let ty: Type = context.constant_type(mask);
        let is_mask: bool =
            context.scalar_type(ty) == Type::I32 && self.shape(ty).is_some_and(|shape| shape.1 == scalable);
        ensure!(is_mask, "the mask of `shufflevector` must be a vector of `i32`, not {}", self.show(ty));
        let is_index = |&member: &Constant| {
            context.is_undef_or_poison(member)
                || context.as_unsigned(member).is_some_and(|at| at < 2 * u64::from(length))
        };
        let selects: bool = match context.constant_kind(mask) {
            ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => true,
            ConstantKind::Aggregate(_) | ConstantKind::Splat(_) => {
                !scalable && context.constant_operands(mask).iter().all(is_index)
            }
            _ => false,
        };
        ensure!(selects, "each element of the mask must be `poison` or a number below {}", 2 * u64::from(length));
        Ok(context.with_scalar_type(ty, context.scalar_type(first)))
    }
}
