//! The folder against the host's own arithmetic: exhaustive at small widths, seeded at large ones.

use super::*;
use crate::{FloatPredicate, GlobalData, GlobalKind, IntPredicate, Intrinsic, Variable, sign_extend};

fn apply(module: &Module, op: Op, ty: Type, operands: &[Constant]) -> Constant {
    fold(module, op, Flags::NONE, ty, operands).unwrap_or_else(|| panic!("{op:?} of {operands:?} did not fold"))
}

fn random_words() -> impl Iterator<Item = u64> {
    let next = |state: &u64| Some(state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407));
    std::iter::successors(Some(1), next).map(|state| (state ^ state >> 29) >> (state >> 58))
}

/// What the host gives at `bits` bits, with `None` for poison.
fn expected(op: Op, bits: u32, left: u128, right: u128) -> Option<u128> {
    let signed = |value: u128| (value << (128 - bits)) as i128 >> (128 - bits);
    let amount = (right < bits.into()).then_some(right as u32);
    let overflows = signed(left) == i128::MIN >> (128 - bits) && signed(right) == -1;
    Some(match op {
        Op::Add => left.wrapping_add(right),
        Op::Sub => left.wrapping_sub(right),
        Op::Mul => left.wrapping_mul(right),
        Op::And => left & right,
        Op::Or => left | right,
        Op::Xor => left ^ right,
        Op::Shl => left << amount?,
        Op::LShr => left >> amount?,
        Op::AShr => (signed(left) >> amount?) as u128,
        Op::UDiv => left.checked_div(right)?,
        Op::URem => left.checked_rem(right)?,
        _ if overflows => return None,
        Op::SDiv => signed(left).checked_div(signed(right))? as u128,
        _ => signed(left).checked_rem(signed(right))? as u128,
    })
}

#[test]
fn binary_operations_agree_with_the_host() {
    use Op::*;
    let module = Module::new();
    let wide: Vec<u128> =
        random_words().zip(random_words().skip(99)).map(|(a, b)| (a as u128) << 64 | b as u128).take(12).collect();
    for bits in [1, 2, 3, 4, 5, 32, 63, 64, 65, 127, 128] {
        let ty = Type::int(bits);
        let mask = u128::MAX >> (128 - bits);
        let int = |value: u128| module.context.int_from_words(ty, &[value as u64, (value >> 64) as u64]);
        let edges = [mask, mask / 2, mask / 2 + 1, bits.into(), (bits - 1).into()];
        let values: Vec<u128> = (0..32).chain(edges).chain(wide.iter().copied()).map(|value| value & mask).collect();
        for op in [Add, Sub, Mul, And, Or, Xor, Shl, LShr, AShr, UDiv, URem, SDiv, SRem] {
            for (&left, &right) in values.iter().flat_map(|left| values.iter().map(move |right| (left, right))) {
                let wanted = expected(op, bits, left, right).map_or(module.context.poison(ty), int);
                assert_eq!(apply(&module, op, ty, &[int(left), int(right)]), wanted, "{op:?} i{bits} {left} {right}");
            }
        }
    }
}

#[test]
fn integer_intrinsics_agree_with_the_host() {
    let context = &Context::default();
    let int = |value: u64| context.int(Type::I64, value as i64);
    let pair_type = context.struct_type(&[Type::I64, Type::I1], false);
    let values: Vec<u64> = [0, 1, 64, u64::MAX, 1 << 63].into_iter().chain(random_words().take(25)).collect();
    for (&a, &b) in values.iter().flat_map(|a| values.iter().map(move |b| (a, b))) {
        let (signed_a, signed_b) = (a as i64, b as i64);
        for (which, arguments, wanted) in [
            (Intrinsic::Ctpop, vec![int(a)], a.count_ones().into()),
            (Intrinsic::Ctlz, vec![int(a), Constant::FALSE], a.leading_zeros().into()),
            (Intrinsic::Cttz, vec![int(a), Constant::FALSE], a.trailing_zeros().into()),
            (Intrinsic::Abs, vec![int(a), Constant::FALSE], signed_a.unsigned_abs()),
            (Intrinsic::BSwap, vec![int(a)], a.swap_bytes()),
            (Intrinsic::BitReverse, vec![int(a)], a.reverse_bits()),
            (Intrinsic::FShl, vec![int(a), int(a), int(b)], a.rotate_left(b as u32)),
            (Intrinsic::FShr, vec![int(a), int(a), int(b)], a.rotate_right(b as u32)),
            (Intrinsic::SMin, vec![int(a), int(b)], signed_a.min(signed_b) as u64),
            (Intrinsic::UMax, vec![int(a), int(b)], a.max(b)),
            (Intrinsic::SCmp, vec![int(a), int(b)], signed_a.cmp(&signed_b) as u64),
            (Intrinsic::SAddSat, vec![int(a), int(b)], signed_a.saturating_add(signed_b) as u64),
            (Intrinsic::USubSat, vec![int(a), int(b)], a.saturating_sub(b)),
        ] {
            assert_eq!(intrinsic(context, which, Type::I64, &arguments), Some(int(wanted)), "{which:?} {a} {b}");
        }
        for (which, (wanted, overflows)) in [
            (Intrinsic::UMulOverflow, a.overflowing_mul(b)),
            (Intrinsic::USubOverflow, a.overflowing_sub(b)),
            (Intrinsic::SMulOverflow, (a.wrapping_mul(b), signed_a.checked_mul(signed_b).is_none())),
        ] {
            let wanted = context.aggregate(pair_type, &[int(wanted), Constant::bool(overflows)]);
            assert_eq!(intrinsic(context, which, pair_type, &[int(a), int(b)]), Some(wanted), "{which:?} {a} {b}");
        }
    }
}

#[test]
fn floats_agree_with_the_host() {
    let module = Module::new();
    let context = &module.context;
    let double = |value: f64| context.float(Type::DOUBLE, value.to_bits().into());
    let values = [0.0, -0.0, 1.0, -2.5, 0.1, 1e300, 5e-324, 3e9, f64::INFINITY];
    for (a, b) in values.into_iter().flat_map(|a| values.map(|b| (a, b))) {
        for (op, wanted) in [(Op::FAdd, a + b), (Op::FSub, a - b), (Op::FMul, a * b), (Op::FDiv, a / b)] {
            let result = apply(&module, op, Type::DOUBLE, &[double(a), double(b)]);
            let unordered = apply(&module, Op::FCmp(FloatPredicate::Uno), Type::I1, &[result, result]);
            assert_eq!(unordered, Constant::bool(wanted.is_nan()));
            assert!(wanted.is_nan() || result == double(wanted), "{op:?} {a} {b}");
        }
        let single = context.float(Type::FLOAT, (a as f32).to_bits().into());
        assert_eq!(apply(&module, Op::FpTrunc, Type::FLOAT, &[double(a)]), single);
        let truncated = if a.abs() < 2e9 { context.int(Type::I32, a as i64) } else { context.poison(Type::I32) };
        assert_eq!(apply(&module, Op::FpToSi, Type::I32, &[double(a)]), truncated);
    }
    for word in random_words().take(100) {
        let int = context.int(Type::I64, word as i64);
        assert_eq!(apply(&module, Op::UiToFp, Type::DOUBLE, &[int]), double(word as f64));
        let narrow = apply(&module, Op::Trunc, Type::I16, &[int]);
        assert_eq!(apply(&module, Op::SiToFp, Type::DOUBLE, &[narrow]), double(sign_extend(word, 16) as f64));
    }
}

#[test]
fn loads_cross_members_and_padding() {
    let mut module = Module::new();
    let context = &module.context;
    let ty = context.struct_type(&[Type::I8, Type::I16, context.array_type(Type::I8, 4)], false);
    let members = [context.int(Type::I8, 1), context.int(Type::I16, 0x0403), context.byte_array(&[5, 6, 7, 8])];
    let variable =
        Variable { initializer: Some(context.aggregate(ty, &members)), constant: true, ..Variable::default() };
    let global = module.add_global(GlobalData::new(None, ty, GlobalKind::Variable(variable)));
    let context = &module.context;
    let at = |offset| {
        apply(
            &module,
            Op::GetElementPtr(Type::I8),
            Type::PTR,
            &[module.address_of(global), context.int(Type::I64, offset)],
        )
    };
    assert_eq!(load(&module, Type::I64, at(0)), Some(context.int(Type::I64, 0x0807_0605_0403_0001)));
    assert_eq!(load(&module, Type::I16, at(3)), Some(context.int(Type::I16, 0x0504)));
    assert_eq!(load(&module, Type::I16, at(7)), None);
    assert_eq!(load(&module, Type::I8, at(-1)), None);

    let compare = |predicate, left, right| fold(&module, Op::ICmp(predicate), Flags::NONE, Type::I1, &[left, right]);
    assert_eq!(compare(IntPredicate::Ult, at(1), at(8)), Some(Constant::TRUE));
    assert_eq!(compare(IntPredicate::Eq, at(1), Constant::NULL), Some(Constant::FALSE));
    assert_eq!(compare(IntPredicate::Eq, at(99), Constant::NULL), None);
}
