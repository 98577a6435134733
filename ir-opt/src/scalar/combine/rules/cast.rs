//! Casts between integers, pointers and bit patterns.

use ir_core::{Flags, Inst, InstData, Op, Type, Value, fold, zero_extend};

use super::{Combiner, is_register_width};

impl Combiner<'_> {
    pub(super) fn cast(&mut self, inst: Inst) -> Option<Value> {
        let (InstData { op, ty, flags, .. }, operand) = (self.body[inst], self.body.operands(inst)[0]);
        let is_pointer_sized = |ty: Type| ty.int_bits() == Some(self.context.scalar_bits(Type::PTR));
        match (op, self.parts(operand)) {
            (Op::BitCast, _) if self.type_of(operand) == ty => Some(operand),
            (Op::BitCast, (Op::BitCast, &[x])) if (ty.is_scalar() || ty.is_vector()) => self.make_cast(op, ty, x),
            (Op::IntToPtr, (Op::PtrToInt, &[x])) => {
                (self.type_of(x) == ty && ty == Type::PTR && is_pointer_sized(self.type_of(operand))).then_some(x)
            }
            (Op::PtrToInt, (Op::IntToPtr, &[x])) => {
                (self.type_of(x) == ty && self.type_of(operand) == Type::PTR && is_pointer_sized(ty)).then_some(x)
            }
            // cast (a ? c : d) => a ? cast c : cast d
            (_, (Op::Select, &[condition, c, d]))
                if ty.is_int() && self.has_one_use(operand) && self.number(c).and(self.number(d)).is_some() =>
            {
                let arms: [Value; 2] = [self.make_cast(op, ty, c)?, self.make_cast(op, ty, d)?];
                self.make(Op::Select, ty, Flags::NONE, &[condition, arms[0], arms[1]])
            }
            // A signed conversion is the cheaper one.
            (Op::UiToFp, _) if flags == Flags::NNEG || self.is_non_negative(operand) => {
                self.make_cast(Op::SiToFp, ty, operand)
            }
            _ if !ty.is_int() => None,
            (Op::Trunc, _) => self.truncate(ty, flags, operand),
            (Op::ZExt | Op::SExt, _) => self.extend(op, ty, flags, operand),
            _ => None,
        }
    }

    fn extend(&mut self, op: Op, ty: Type, flags: Flags, operand: Value) -> Option<Value> {
        let narrow: u32 = self.type_of(operand).int_bits()?;
        match self.parts(operand) {
            // ext (ext x) => ext x
            (inner, &[x]) if inner == op || inner == Op::ZExt => self.make(inner, ty, self.flags_of(operand), &[x]),
            // ext (trunc x) => x, if that lost nothing
            (Op::Trunc, &[x]) if self.has_flag(operand, if op == Op::ZExt { Flags::NUW } else { Flags::NSW }) => {
                self.resize(op, ty, x)
            }
            (Op::Trunc, &[x]) if flags == Flags::NNEG && self.has_flag(operand, Flags::NSW) => {
                self.resize(Op::SExt, ty, x)
            }
            // sext (trunc x + c) => x + sext c, if neither step wraps, as with a widened loop counter
            (Op::Add, &[x, y])
                if (op == Op::SExt || flags == Flags::NNEG)
                    && self.has_flag(operand, Flags::NSW)
                    && self.has_one_use(operand)
                    && y.is_constant()
                    && self.has_flag(x, Flags::NSW)
                    && self.unary(x, Op::Trunc).is_some_and(|wide| self.type_of(wide) == ty) =>
            {
                let operands: [Value; 2] = [self.make_cast(Op::SExt, ty, x)?, self.make_cast(Op::SExt, ty, y)?];
                self.make(Op::Add, ty, Flags::NSW, &operands)
            }
            // zext (trunc x) => x & low bits
            (Op::Trunc, &[x]) if op == Op::ZExt && self.type_of(x) == ty && ty.int_bits()? <= 64 => {
                let mask: u64 = zero_extend(u64::MAX, narrow);
                let is_clear: bool = self.known_bits(x).zeros | mask == zero_extend(u64::MAX, ty.int_bits()?);
                // From 32 bits, the two casts are one move.
                if is_clear {
                    Some(x)
                } else {
                    (narrow != 32).then(|| self.make_with_number(Op::And, Flags::NONE, x, mask))?
                }
            }
            _ if op == Op::SExt && self.is_non_negative(operand) => self.make(Op::ZExt, ty, Flags::NNEG, &[operand]),
            _ => None,
        }
    }

    /// An integer, truncated or extended by `extension` to `ty`.
    fn resize(&mut self, extension: Op, ty: Type, value: Value) -> Option<Value> {
        self.make_cast(if self.type_of(value).int_bits() > ty.int_bits() { Op::Trunc } else { extension }, ty, value)
    }

    fn truncate(&mut self, ty: Type, flags: Flags, operand: Value) -> Option<Value> {
        let (bits, wide): (u32, u32) = (ty.int_bits()?, self.type_of(operand).int_bits()?);
        let stripped: Value = if wide <= 64 { self.strip(operand, zero_extend(u64::MAX, bits)) } else { operand };
        match self.parts(operand) {
            (Op::Trunc, &[x]) => self.make(Op::Trunc, ty, flags & self.flags_of(operand), &[x]),
            (extension @ (Op::ZExt | Op::SExt), &[x]) => self.resize(extension, ty, x),
            _ if stripped != operand => self.make_cast(Op::Trunc, ty, stripped),
            // trunc (x op y) => trunc x op trunc y, where x and y need several registers
            (op @ (Op::Add | Op::Sub | Op::And | Op::Or | Op::Xor), &[x, y])
                if wide > 64 && self.has_one_use(operand) && (is_register_width(ty) || ty == Type::I1) =>
            {
                let (x, y): (Value, Value) = (self.make_cast(Op::Trunc, ty, x)?, self.make_cast(Op::Trunc, ty, y)?);
                self.make_binary(op, x, y)
            }
            // trunc (x << c) => 0, if all of x is shifted out
            (Op::Shl, &[_, amount]) if self.wide_number(amount) >= Some(bits.into()) => Some(self.int(ty, 0)),
            (_, &[_, _]) => self.narrow_tree(ty, operand),
            _ => None,
        }
    }

    /// A constant of any width that is less than 2^64.
    fn wide_number(&self, value: Value) -> Option<u64> {
        match self.context.constant_kind(value.as_constant()?) {
            ir_core::ConstantKind::WideInt([low, high @ ..]) => high.iter().all(|&word| word == 0).then_some(*low),
            _ => self.number(value),
        }
    }

    /// The value of type `ty` that `extension` makes `value` of, if that is at hand.
    pub(super) fn narrowed(&self, value: Value, extension: Op, ty: Type) -> Option<Value> {
        let Some(constant) = value.as_constant() else {
            let is_alike = |op: Op| op == extension || (op == Op::ZExt && self.has_flag(value, Flags::NNEG));
            return if let (op, &[x]) = self.parts(value) {
                (is_alike(op) && self.type_of(x) == ty).then_some(x)
            } else {
                None
            };
        };
        let narrow = fold::fold(self.module, Op::Trunc, Flags::NONE, ty, &[constant])?;
        (fold::fold(self.module, extension, Flags::NONE, self.type_of(value), &[narrow]) == Some(constant))
            .then_some(narrow.into())
    }
}
