//! Constants.

use num_bigint::BigUint;

use super::text;
use super::writer::{Cached, Writer};
use crate::{
    Constant, ConstantExpr, ConstantKind, FloatKind, Global, InlineAsm, Op, Properties, Symbol, Type, sign_extend,
};

impl Writer<'_> {
    pub fn typed_constant(&mut self, constant: Constant) {
        self.ty(self.context.constant_type(constant));
        self.put(" ");
        self.constant(constant);
    }

    /// A constant as an operand, which is likely to come up again.
    #[inline]
    pub fn constant_operand(&mut self, constant: Constant) {
        match constant.table_index() {
            Some(index) => self.cached(Cached::Constant, index, |writer| writer.constant(constant)),
            None => self.constant(constant),
        }
    }

    pub fn constant(&mut self, constant: Constant) {
        let ty: Type = self.context.constant_type(constant);
        match self.context.constant_kind(constant) {
            ConstantKind::Int(value) if ty == Type::I1 => self.put(if value == 0 { "false" } else { "true" }),
            ConstantKind::Int(value) => self.number(sign_extend(value, ty.int_bits().unwrap_or(64))),
            ConstantKind::WideInt(_) => self.put(&self.context.as_big_signed(constant).unwrap_or_default().to_string()),
            ConstantKind::Float(bits) => self.float(ty.float_kind().unwrap_or(FloatKind::Double), bits),
            ConstantKind::Zero if ty.is_ptr() => self.put("null"),
            ConstantKind::Zero if ty == Type::TOKEN => self.put("none"),
            ConstantKind::Zero => self.put("zeroinitializer"),
            ConstantKind::Undef => self.put("undef"),
            ConstantKind::Poison => self.put("poison"),
            ConstantKind::Global(global) => self.global_name(global),
            ConstantKind::Bytes(bytes) => {
                self.put("c");
                text::put_quoted(&mut self.out, bytes);
            }
            ConstantKind::Aggregate(members) if ty.is_struct() => {
                self.struct_members(ty, members, Self::typed_constant)
            }
            ConstantKind::Aggregate(members) if ty.is_array() => self.constant_list("[", members.iter().copied(), "]"),
            ConstantKind::Aggregate(members) => self.constant_list("<", members.iter().copied(), ">"),
            ConstantKind::Splat(element) => self.splat(ty, element),
            ConstantKind::Expr(expr) => self.expression(ty, expr),
            ConstantKind::BlockAddress(function, label) => self.block_address(ty, function, label),
            ConstantKind::DsoLocalEquivalent(global) => {
                self.put("dso_local_equivalent ");
                self.global_name(global);
            }
            ConstantKind::NoCfi(global) => {
                self.put("no_cfi ");
                self.global_name(global);
            }
            ConstantKind::PtrAuth(operands) => {
                let needed: usize =
                    operands.iter().rposition(|&operand| !self.context.is_zero(operand)).unwrap_or(0) + 1;
                self.constant_list("ptrauth (", operands.iter().copied().take(needed.max(2)), ")");
            }
            ConstantKind::InlineAsm(asm) => self.inline_asm(asm),
            ConstantKind::Metadata(md) => self.metadata(md),
        }
    }

    pub fn constant_list(&mut self, open: &str, members: impl IntoIterator<Item = Constant>, close: &str) {
        self.put(open);
        self.list(members, Self::typed_constant);
        self.put(close);
    }

    fn float(&mut self, kind: FloatKind, bits: u128) {
        let (low, high) = (bits as u64, (bits >> 64) as u64);
        let (prefix, parts): (&str, &[(u64, u32)]) = match kind {
            FloatKind::Float => return self.double(widen_float(low as u32)),
            FloatKind::Double => return self.double(low),
            FloatKind::Half => ("0xH", &[(low, 4)]),
            FloatKind::BFloat => ("0xR", &[(low, 4)]),
            FloatKind::X86Fp80 => ("0xK", &[(high, 4), (low, 16)]),
            FloatKind::Fp128 => ("0xL", &[(low, 16), (high, 16)]),
            FloatKind::PpcFp128 => ("0xM", &[(low, 16), (high, 16)]),
        };
        self.put(prefix);
        parts.iter().for_each(|&(number, digits)| text::put_hex(&mut self.out, number, digits));
    }

    /// Six significant digits if they give the same number back, and otherwise the bits.
    fn double(&mut self, bits: u64) {
        let value = f64::from_bits(bits);
        match value.is_finite().then(|| six_digits(value)).filter(|decimal| decimal.parse() == Ok(value)) {
            Some(decimal) => self.put(&decimal),
            None => {
                self.put("0x");
                text::put_hex(&mut self.out, bits, bits.ilog2() / 4 + 1);
            }
        }
    }

    fn splat(&mut self, ty: Type, element: Constant) {
        let is_number: bool = matches!(
            self.context.constant_kind(element),
            ConstantKind::Int(_) | ConstantKind::WideInt(_) | ConstantKind::Float(_)
        );
        match self.context.fixed_vector(ty) {
            Some((_, length @ ..=LONGEST_LISTED_SPLAT)) if !is_number => {
                self.constant_list("<", std::iter::repeat_n(element, length as usize), ">");
            }
            _ => self.constant_list("splat (", [element], ")"),
        }
    }

    fn expression(&mut self, ty: Type, expr: &ConstantExpr) {
        self.put(expr.op.opcode().spelling());
        self.flags(expr.flags);
        if let Some((start, end)) = expr.in_range {
            self.enclosed(" inrange(", start, ", ");
            self.enclosed("", end, ")");
        }
        self.put(" (");
        if let Op::GetElementPtr(source) = expr.op {
            self.ty(source);
            self.put(", ");
        }
        self.list(expr.operands.iter().copied(), Self::typed_constant);
        if expr.op.is(Properties::CAST) {
            self.put(" to ");
            self.ty(ty);
        }
        self.put(")");
    }

    fn block_address(&mut self, ty: Type, function: Global, label: Symbol) {
        let text: Option<&Vec<u8>> = self.slots.block_addresses.get(&(function, label));
        if text.is_none() && self.slots.is_whole_module {
            return self.constant(self.context.deleted_block_address(ty));
        }
        self.put("blockaddress(");
        self.global_name(function);
        self.put(", ");
        match text {
            Some(text) => self.out.extend_from_slice(text),
            // Only in a dump or a message. The label of a block that has no name is a zero byte and a number.
            None => match self.context.bytes(label) {
                [0, digits @ ..] => self.out.extend([b"%", digits].concat()),
                _ => self.name("%", label),
            },
        }
        self.put(")");
    }

    fn inline_asm(&mut self, asm: &InlineAsm) {
        self.put("asm ");
        self.put_if(asm.side_effect, "sideeffect ");
        self.put_if(asm.align_stack, "alignstack ");
        self.put_if(asm.intel_dialect, "inteldialect ");
        self.put_if(asm.unwind, "unwind ");
        self.quoted(asm.text);
        self.put(", ");
        self.quoted(asm.constraints);
    }
}

/// LLVM lists the elements of some splats. A longer one than this stays `splat (...)`, which means the same.
pub const LONGEST_LISTED_SPLAT: u32 = 1 << 16;

/// A finite number in six significant digits. LLVM cuts the exact value down to about twenty bits before it rounds,
/// which may leave no digit to round by: that is why it can't print 1e-6, which is a little less, in decimal.
fn six_digits(value: f64) -> String {
    const DIGITS: usize = 6;
    const KEPT_BITS: u64 = 20;
    let sign: &str = if value.is_sign_negative() { "-" } else { "" };
    if value == 0.0 {
        return format!("{sign}0.000000e+00");
    }
    let (field, fraction): (i32, u64) = ((value.abs().to_bits() >> 52) as i32, value.to_bits() & ((1 << 52) - 1));
    let significand: u64 = fraction | u64::from(field > 0) << 52;
    let twos: i32 = field.max(1) - 1075 + significand.trailing_zeros() as i32;
    let odd = BigUint::from(significand >> significand.trailing_zeros());
    // The value is `exact` times ten to the power of `twos.min(0)`.
    let exact: BigUint = odd * BigUint::from(if twos < 0 { 5u8 } else { 2 }).pow(twos.unsigned_abs());
    let cut = (exact.bits().saturating_sub(KEPT_BITS) * 59 / 196) as usize;
    let all: String = exact.to_string();
    let kept: &str = &all[..all.len() - cut];
    let leading: u32 =
        kept.bytes().chain([b'0'; DIGITS]).take(DIGITS + 1).fold(0, |sum, digit| 10 * sum + u32::from(digit - b'0'));
    let rounded: String = ((leading + 5) / 10).to_string();
    let exponent: i32 = twos.min(0) + (all.len() + rounded.len() - DIGITS) as i32 - 1;
    format!("{sign}{}.{}0e{exponent:+03}", &rounded[..1], &rounded[1..DIGITS])
}

/// The bits of the `double` that equals a `float`. A NaN keeps its payload and stays signalling.
fn widen_float(bits: u32) -> u64 {
    if !f32::from_bits(bits).is_nan() {
        return f64::from(f32::from_bits(bits)).to_bits();
    }
    u64::from(bits >> 31) << 63 | 0x7ff << 52 | u64::from(bits & 0x7f_ffff) << 29
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounds_to_six_digits_as_llvm_does() {
        let texts = [1.0, -0.1, 1e100, 1e-6, 1e-28, 5e-324, -0.0].map(six_digits).join(" ");
        assert_eq!(
            texts,
            "1.000000e+00 -1.000000e-01 1.000000e+100 9.999990e-07 1.000000e-28 4.940660e-324 -0.000000e+00"
        );
    }
}
