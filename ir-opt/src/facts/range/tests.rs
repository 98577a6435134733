//! Every pair of three-bit ranges, against the folder's results for their members.

use ir_core::{Flags, IntPredicate, Intrinsic, Module, Op, Type, fold, sign_extend};

use super::IntRange;

const BITS: u32 = 3;

fn members(range: IntRange) -> impl Iterator<Item = u64> + Clone {
    (0..1 << BITS).filter(move |&value| range.contains(value))
}

fn pairs() -> impl Iterator<Item = (IntRange, IntRange)> {
    let all = || (0..8).flat_map(|first| (0..8).map(move |last| IntRange::between(first, last, BITS)));
    all().flat_map(move |left| all().map(move |right| (left, right)))
}

fn member_pairs(left: IntRange, right: IntRange) -> impl Iterator<Item = (u64, u64)> {
    members(left).flat_map(move |a| members(right).map(move |b| (a, b)))
}

#[test]
fn set_operations_lose_no_member() {
    for (left, right) in pairs() {
        assert!(members(left).chain(members(right)).all(|value| left.union(right).contains(value)));
        let shared: Vec<u64> = members(left).filter(|&value| right.contains(value)).collect();
        assert_eq!(left.intersection(right).is_some(), !shared.is_empty());
        assert!(shared.iter().all(|&value| left.intersection(right).unwrap().contains(value)));
        assert!(
            left.exact_union(right)
                .into_iter()
                .flat_map(members)
                .all(|value| left.contains(value) || right.contains(value))
        );
    }
}

#[test]
fn a_test_accepts_just_the_members() {
    for (range, _) in pairs() {
        let Some((offset, predicate, bound)) = range.as_test() else { continue };
        assert!(
            (0..8)
                .all(|value| fold::compare_ints(predicate, (value + offset) % 8, bound, BITS) == range.contains(value)),
            "{range}"
        );
    }
}

#[test]
fn comparisons_are_decided_exactly_when_all_members_agree() {
    for ((left, right), &predicate) in
        pairs().flat_map(|pair| IntPredicate::ALL.iter().map(move |predicate| (pair, predicate)))
    {
        let outcomes: Vec<bool> =
            member_pairs(left, right).map(|(a, b)| fold::compare_ints(predicate, a, b, BITS)).collect();
        let wanted = outcomes.iter().all(|&outcome| outcome == outcomes[0]).then_some(outcomes[0]);
        assert_eq!(left.compare(predicate, right), wanted, "{left} {predicate:?} {right}");
    }
}

#[test]
fn results_stay_in_their_range() {
    use Op::*;
    let (module, ty) = (Module::new(), Type::int(BITS));
    let int = |value: u64| module.context.int(ty, value as i64);
    for op in [Add, Sub, Mul, Shl, UDiv, SDiv, URem, SRem, LShr, AShr, And, Or, Xor] {
        let result = |a, b| module.context.as_unsigned(fold::fold(&module, op, Flags::NONE, ty, &[int(a), int(b)])?);
        let table: Vec<Option<u64>> = (0..64).map(|index| result(index / 8, index % 8)).collect();
        for (left, right) in pairs() {
            let can_wrap = op.opcode().allowed_flags() == Flags::NO_WRAP;
            let proven = if can_wrap { left.no_wrap_flags(op, right) } else { Flags::NONE };
            for (a, b) in member_pairs(left, right) {
                let Some(result) = table[(a * 8 + b) as usize] else { continue };
                let held = if can_wrap { flags_that_hold(op, a, b, result) } else { Flags::NONE };
                assert!(held.contains(proven), "{left} {op:?} {right}");
                assert!(
                    [Flags::NONE, held].iter().all(|&flags| left.binary(op, flags, right).contains(result)),
                    "{left} {op:?} {right}"
                );
            }
        }
    }
}

#[test]
fn leading_zeros_stay_in_their_range() {
    for (range, _) in pairs() {
        let counts = range.intrinsic(Intrinsic::Ctlz, range, BITS);
        assert!(members(range).all(|value| counts.contains((value.leading_zeros() + BITS - 64).into())), "{range}");
    }
}

fn flags_that_hold(op: Op, a: u64, b: u64, result: u64) -> Flags {
    let is_exact = |read: fn(u64) -> i64| {
        read(result)
            == match op {
                Op::Add => read(a) + read(b),
                Op::Sub => read(a) - read(b),
                Op::Mul => read(a) * read(b),
                _ => read(a) << b,
            }
    };
    let mut flags = Flags::NONE;
    flags.set(Flags::NUW, is_exact(|value| value as i64));
    flags.set(Flags::NSW, is_exact(|value| sign_extend(value, BITS)));
    flags
}
