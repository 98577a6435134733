//! Calls of the C library's math functions that are sure to leave `errno` alone.

use ir_core::{AttrKind, Body, ConstantKind, Inst, Op, Type, Value};

use super::Subject;

/// Arguments up to this size give a normal result from `exp`, `sinh` and their like.
const SAFE_DOUBLE_EXPONENT: f64 = 700.0;
const SAFE_FLOAT_EXPONENT: f64 = 80.0;

/// Whether `inst` calls such a function with constants that cause no domain, pole or range error.
#[inline]
pub(crate) fn is_quiet_math_call(subject: Subject<'_>, inst: Inst) -> bool {
    let body: &Body = subject.body;
    matches!((body[inst].op, body[inst].ty), (Op::Call(..), Type::FLOAT | Type::DOUBLE))
        && is_quiet(subject, inst).unwrap_or(false)
}

fn is_quiet(Subject { module, function, body }: Subject<'_>, call: Inst) -> Option<bool> {
    let ty: Type = body[call].ty;
    let number = |&argument: &Value| match module.context.constant_kind(argument.as_constant()?) {
        _ if body.value_type(&module.context, argument) != ty => None,
        ConstantKind::Float(bits) if ty == Type::FLOAT => Some(f64::from(f32::from_bits(bits as u32))),
        ConstantKind::Float(bits) => Some(f64::from_bits(bits as u64)),
        _ => None,
    };
    let arguments: Vec<f64> = body.arguments(&module.context, call).iter().map(number).collect::<Option<_>>()?;
    let (callee, attrs) = (module.direct_callee(body, call)?, module.call_attrs(body, call)?);
    let is_builtin: bool = module[callee].is_declaration()
        && !attrs.has(AttrKind::NoBuiltin)
        && !attrs.has(AttrKind::StrictFp)
        && super::allows_builtins(module, function);
    let (name, largest): (&[u8], f64) = match ty {
        Type::FLOAT => (module.name(callee).strip_suffix(b"f")?, SAFE_FLOAT_EXPONENT),
        _ => (module.name(callee), SAFE_DOUBLE_EXPONENT),
    };
    let is_quiet: bool = match (name, &arguments[..]) {
        (b"log" | b"log2" | b"log10", &[x]) => x > 0.0,
        (b"sqrt", &[x]) => x >= 0.0,
        (b"cos", &[x]) => !x.is_infinite(),
        (b"acos", &[x]) => x.abs() <= 1.0,
        (b"exp" | b"exp2" | b"cosh", &[x]) => x.abs() <= largest,
        (b"fmod", &[x, y]) => x.is_nan() || y.is_nan() || (x.is_finite() && y != 0.0),
        (b"pow", &[x, y]) => x == 1.0 || y == 0.0 || y == 1.0,
        _ => false,
    };
    Some(is_builtin && is_quiet)
}
