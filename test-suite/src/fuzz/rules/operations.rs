//! What each operation does to one lane, as the language reference says.

use super::syntax::{Inst, float_bits, float_value, mask};
use crate::fuzz::sign_extend;
use crate::fuzz::types::Type;

/// Why an operation gives no value.
#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    Poison,
    Undefined,
    /// Several results are right, as with the bits of a NaN.
    Ambiguous,
}

pub type Outcome = Result<u128, Stop>;
/// An operation on up to three operands that are not poison.
pub type Operation<'a> = Box<dyn Fn([u128; 3]) -> Outcome + 'a>;

/// The operation of an instruction whose first operand is a `source`.
pub fn operation<'a>(inst: &'a Inst, source: &Type) -> Option<Operation<'a>> {
    let result: Type = match inst.operation {
        "icmp" | "fcmp" => Type::Int(1),
        _ if inst.ty == Type::Void => source.clone(),
        _ => inst.ty.scalar().clone(),
    };
    let (bits, result_bits): (u32, u32) = (source.bits(), result.bits());
    let inner: Operation = match source {
        Type::Float(_) => float_operation(inst, bits, &result)?,
        _ => integer_operation(inst, inst.operation, bits).or_else(|| integer_cast(inst, bits, result_bits))?,
    };
    Some(Box::new(move |operands| Ok(inner(operands)? & mask(result_bits))))
}

fn poison_if(is_poison: bool, value: u128) -> Outcome {
    if is_poison { Err(Stop::Poison) } else { Ok(value) }
}

/// The wrapped result of `add`, `sub` or `mul`, and whether it overflows as unsigned and as signed.
pub fn with_overflow(name: &str, bits: u32) -> Option<impl Fn(u128, u128) -> (u128, bool, bool) + use<>> {
    type Pair = (fn(u128, u128) -> (u128, bool), fn(i128, i128) -> Option<i128>);
    let (unsigned, signed): Pair = match name {
        "add" => (u128::overflowing_add, i128::checked_add),
        "sub" => (u128::overflowing_sub, i128::checked_sub),
        "mul" => (u128::overflowing_mul, i128::checked_mul),
        _ => return None,
    };
    Some(move |left: u128, right: u128| {
        let (result, carries) = unsigned(left, right);
        let exact: Option<i128> = signed(as_signed(left, bits), as_signed(right, bits));
        (result & mask(bits), carries || result > mask(bits), exact != Some(as_signed(result, bits)))
    })
}

pub fn as_signed(value: u128, bits: u32) -> i128 {
    sign_extend(value.cast_signed(), bits)
}

/// An operation or an intrinsic on integers of `bits` bits. Its result may have junk above them.
pub fn integer_operation<'a>(inst: &'a Inst, name: &'a str, bits: u32) -> Option<Operation<'a>> {
    let [nuw, nsw, exact, disjoint] = ["nuw", "nsw", "exact", "disjoint"].map(|flag| inst.flags.contains(&flag));
    let signed = move |value: u128| as_signed(value, bits);
    let amount = move |value: u128| poison_if(value >= bits.into(), value);
    Some(match name {
        "add" | "sub" | "mul" => {
            let compute = with_overflow(name, bits)?;
            Box::new(move |[x, y, _]| {
                let (result, carries, overflows) = compute(x, y);
                poison_if((nuw && carries) || (nsw && overflows), result)
            })
        }
        "and" => Box::new(|[x, y, _]| Ok(x & y)),
        "or" => Box::new(move |[x, y, _]| poison_if(disjoint && x & y != 0, x | y)),
        "xor" => Box::new(|[x, y, _]| Ok(x ^ y)),
        "shl" => Box::new(move |[x, y, _]| {
            let result: u128 = x << amount(y)? & mask(bits);
            poison_if((nuw && result >> y != x) || (nsw && signed(result) >> y != signed(x)), result)
        }),
        "lshr" => Box::new(move |[x, y, _]| poison_if(x >> amount(y)? << y != x && exact, x >> y)),
        "ashr" => Box::new(move |[x, y, _]| poison_if(x >> amount(y)? << y != x && exact, (signed(x) >> y) as u128)),
        "udiv" | "urem" | "sdiv" | "srem" => division(name, exact, bits),
        "icmp" => comparison(inst, bits)?,
        "umin" => Box::new(|[x, y, _]| Ok(x.min(y))),
        "umax" => Box::new(|[x, y, _]| Ok(x.max(y))),
        "smin" => Box::new(move |[x, y, _]| Ok(signed(x).min(signed(y)) as u128)),
        "smax" => Box::new(move |[x, y, _]| Ok(signed(x).max(signed(y)) as u128)),
        "ucmp" => Box::new(|[x, y, _]| Ok(x.cmp(&y) as i128 as u128)),
        "scmp" => Box::new(move |[x, y, _]| Ok(signed(x).cmp(&signed(y)) as i128 as u128)),
        _ => bit_operation(name, bits).or_else(|| saturating(name, bits))?,
    })
}

fn division(name: &str, exact: bool, bits: u32) -> Operation<'static> {
    let (is_signed, is_quotient): (bool, bool) = (name.starts_with('s'), name.ends_with("div"));
    Box::new(move |[x, y, _]| {
        let (left, right): (i128, i128) = (as_signed(x, bits), as_signed(y, bits));
        if y == 0 || (is_signed && right == -1 && x == 1 << (bits - 1)) {
            return Err(Stop::Undefined);
        }
        let (quotient, rest) =
            if is_signed { ((left / right) as u128, (left % right) as u128) } else { (x / y, x % y) };
        poison_if(exact && rest != 0, if is_quotient { quotient } else { rest })
    })
}

/// Which of less, equal and greater a predicate accepts.
fn accepted_orders(relation: &str) -> Option<[bool; 3]> {
    let relations: [&str; 8] = ["no", "lt", "eq", "le", "gt", "ne", "ge", "rd"];
    relations.iter().position(|&other| other == relation).map(|set| [1, 2, 4].map(|bit| set & bit != 0))
}

fn comparison(inst: &Inst, bits: u32) -> Option<Operation<'static>> {
    let accepted: [bool; 3] = accepted_orders(inst.predicate.trim_start_matches(['u', 's']))?;
    let (sign, needs_same_sign): (u128, bool) = (1 << (bits - 1), inst.flags.contains(&"samesign"));
    let bias: u128 = if inst.predicate.starts_with('s') { sign } else { 0 };
    Some(Box::new(move |[x, y, _]| {
        let holds: bool = accepted[((x ^ bias).cmp(&(y ^ bias)) as i8 + 1) as usize];
        poison_if(needs_same_sign && (x ^ y) & sign != 0, holds.into())
    }))
}

fn bit_operation(name: &str, bits: u32) -> Option<Operation<'static>> {
    let spare: u32 = 128 - bits;
    let funnel = move |high: u128, low: u128, up: u32| high.unbounded_shl(up) | low.unbounded_shr(bits - up);
    Some(match name {
        "expect" => Box::new(|[x, ..]| Ok(x)),
        "ctpop" => Box::new(|[x, ..]| Ok(x.count_ones().into())),
        "ctlz" => Box::new(move |[x, edge, _]| poison_if(edge == 1 && x == 0, (x.leading_zeros() - spare).into())),
        "cttz" => Box::new(move |[x, edge, _]| poison_if(edge == 1 && x == 0, x.trailing_zeros().min(bits).into())),
        "abs" => Box::new(move |[x, edge, _]| {
            poison_if(edge == 1 && x == 1 << (bits - 1), as_signed(x, bits).unsigned_abs())
        }),
        "bswap" => Box::new(move |[x, ..]| Ok(x.swap_bytes() >> spare)),
        "bitreverse" => Box::new(move |[x, ..]| Ok(x.reverse_bits() >> spare)),
        "fshl" => Box::new(move |[x, y, by]| Ok(funnel(x, y, (by % u128::from(bits)) as u32))),
        "fshr" => Box::new(move |[x, y, by]| Ok(funnel(x, y, bits - (by % u128::from(bits)) as u32))),
        _ => return None,
    })
}

fn saturating(name: &str, bits: u32) -> Option<Operation<'static>> {
    let (sign, operation): (&str, &str) = name.strip_suffix(".sat")?.split_at(1);
    let (is_signed, goes_down, is_shift): (bool, bool, bool) = (sign == "s", operation == "sub", operation == "shl");
    let compute = with_overflow(if is_shift { "mul" } else { operation }, bits)?;
    Some(Box::new(move |[x, y, _]| {
        let (result, carries, overflows) = match is_shift {
            true => {
                let result: u128 = x << poison_if(y >= bits.into(), y)? & mask(bits);
                (result, result >> y != x, as_signed(result, bits) >> y != as_signed(x, bits))
            }
            false => compute(x, y),
        };
        Ok(match is_signed {
            true if overflows => mask(bits) / 2 + (x >> (bits - 1)),
            false if carries => mask(bits) * u128::from(!goes_down),
            _ => result,
        })
    }))
}

fn integer_cast(inst: &Inst, bits: u32, result_bits: u32) -> Option<Operation<'static>> {
    let [nuw, nsw, nneg] = ["nuw", "nsw", "nneg"].map(|flag| inst.flags.contains(&flag));
    let signed = move |value: u128| as_signed(value, bits);
    let float =
        move |single: f32, double: f64| float_bits(if result_bits == 32 { single.into() } else { double }, result_bits);
    Some(match inst.operation {
        "trunc" => Box::new(move |[x, ..]| {
            poison_if((nuw && x > mask(result_bits)) || (nsw && as_signed(x, result_bits) != signed(x)), x)
        }),
        "zext" | "ptrtoint" | "inttoptr" => Box::new(move |[x, ..]| poison_if(nneg && signed(x) < 0, x)),
        "sext" => Box::new(move |[x, ..]| Ok(signed(x) as u128)),
        "uitofp" => Box::new(move |[x, ..]| poison_if(nneg && signed(x) < 0, float(x as f32, x as f64))),
        "sitofp" => Box::new(move |[x, ..]| Ok(float(signed(x) as f32, signed(x) as f64))),
        _ => return None,
    })
}

/// What `nnan`, `ninf` and `nsz` make of an operand or a result.
pub fn fast_math(inst: &Inst) -> impl Fn(f64) -> Result<f64, Stop> + Copy + use<> {
    let [nnan, ninf, nsz] = ["nnan", "ninf", "nsz"].map(|flag| inst.flags.contains(&flag));
    move |value: f64| match () {
        _ if (nnan && value.is_nan()) || (ninf && value.is_infinite()) => Err(Stop::Poison),
        _ if nsz && value == 0.0 => Err(Stop::Ambiguous),
        _ => Ok(value),
    }
}

fn float_operation<'a>(inst: &'a Inst, bits: u32, result: &Type) -> Option<Operation<'a>> {
    let (admit, count, result_bits) = (fast_math(inst), inst.operands.len(), result.bits());
    let read = move |operands: [u128; 3]| {
        let values: [f64; 3] = operands.map(|operand| float_value(operand, bits));
        values[..count].iter().try_for_each(|&value| admit(value).map(drop)).map(|()| values)
    };
    if inst.operation == "is.fpclass" {
        return Some(Box::new(move |[x, classes, _]| Ok(classes >> float_class(x, bits)? & 1)));
    }
    if result.is_integral() {
        let convert = float_to_integer(inst, result_bits)?;
        return Some(Box::new(move |operands| convert(read(operands)?)));
    }
    let compute: fn([f64; 3]) -> Option<f64> = float_function(inst.operation, bits)?;
    Some(Box::new(move |operands| {
        let rounded: u128 = float_bits(compute(read(operands)?).ok_or(Stop::Ambiguous)?, result_bits);
        admit(float_value(rounded, result_bits)).map(|_| rounded)
    }))
}

/// The bit that stands for a float's class in `llvm.is.fpclass`.
fn float_class(pattern: u128, bits: u32) -> Outcome {
    let value: f64 = Some(float_value(pattern, bits)).filter(|value| !value.is_nan()).ok_or(Stop::Ambiguous)?;
    let least_normal: f64 = if bits == 32 { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE };
    let magnitude: u128 = [value != 0.0, value.abs() >= least_normal, value.is_infinite()].map(u128::from).iter().sum();
    Ok(if value.is_sign_negative() { 5 - magnitude } else { 6 + magnitude })
}

/// A `double` has so many more bits than a `float` that these, but for `fma`, may be rounded twice.
fn float_function(name: &str, bits: u32) -> Option<fn([f64; 3]) -> Option<f64>> {
    Some(match name {
        "fpext" | "fptrunc" => |[x, ..]| Some(x),
        "fneg" => |[x, ..]| Some(-x),
        "fadd" => |[x, y, _]| Some(x + y),
        "fsub" => |[x, y, _]| Some(x - y),
        "fmul" => |[x, y, _]| Some(x * y),
        "fdiv" => |[x, y, _]| Some(x / y),
        "frem" => |[x, y, _]| Some(x % y),
        "fabs" => |[x, ..]| Some(x.abs()),
        "sqrt" => |[x, ..]| Some(x.sqrt()),
        "floor" => |[x, ..]| Some(x.floor()),
        "ceil" => |[x, ..]| Some(x.ceil()),
        "ftrunc" => |[x, ..]| Some(x.trunc()),
        "round" => |[x, ..]| Some(x.round()),
        "rint" | "nearbyint" | "roundeven" => |[x, ..]| Some(x.round_ties_even()),
        "copysign" => |[x, y, _]| (!y.is_nan()).then(|| x.copysign(y)),
        "fma" if bits == 32 => |[x, y, z]| Some((x as f32).mul_add(y as f32, z as f32).into()),
        "fma" => |[x, y, z]| Some(x.mul_add(y, z)),
        // It may be fused or not. These leave out the inputs for which that matters.
        "fmuladd" if bits == 32 => |values| {
            let [x, y, z] = values.map(|value| value as f32);
            Some(x * y + z).filter(|sum| sum.to_bits() == x.mul_add(y, z).to_bits()).map(f64::from)
        },
        "fmuladd" => |[x, y, z]| Some(x * y + z).filter(|sum| sum.to_bits() == x.mul_add(y, z).to_bits()),
        "minnum" => |[x, y, _]| (x != 0.0 || y != 0.0).then(|| x.min(y)),
        "maxnum" => |[x, y, _]| (x != 0.0 || y != 0.0).then(|| x.max(y)),
        "minimum" => {
            |[x, y, _]| Some(if x.is_nan() || y.is_nan() { f64::NAN } else { std::cmp::min_by(x, y, f64::total_cmp) })
        }
        "maximum" => {
            |[x, y, _]| Some(if x.is_nan() || y.is_nan() { f64::NAN } else { std::cmp::max_by(x, y, f64::total_cmp) })
        }
        _ => return None,
    })
}

fn float_to_integer(inst: &Inst, bits: u32) -> Option<Box<dyn Fn([f64; 3]) -> Outcome>> {
    let (half, highest): (f64, i128) = (2f64.powi(bits as i32 - 1), (mask(bits) / 2) as i128);
    Some(match inst.operation {
        "fptosi" => Box::new(move |[x, ..]| poison_if(!(-half..half).contains(&x.trunc()), x as i128 as u128)),
        "fptoui" => Box::new(move |[x, ..]| poison_if(!(0.0..2.0 * half).contains(&x.trunc()), x as u128)),
        "fptosi.sat" => Box::new(move |[x, ..]| Ok((x as i128).clamp(-highest - 1, highest) as u128)),
        "fptoui.sat" => Box::new(move |[x, ..]| Ok((x as u128).min(mask(bits)))),
        "fcmp" => {
            let (accepted, if_unordered) =
                (accepted_orders(inst.predicate.get(1..)?)?, inst.predicate.starts_with('u'));
            Box::new(move |[x, y, _]| {
                Ok(x.partial_cmp(&y).map_or(if_unordered, |order| accepted[(order as i8 + 1) as usize]).into())
            })
        }
        _ => return None,
    })
}
