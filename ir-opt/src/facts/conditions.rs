//! What a branch condition says about other values, once it is known to be true or false.

use ir_core::{Body, Constant, Inst, IntPredicate, Op, Type, Value};
use smallvec::{SmallVec, smallvec};

/// How many parts of one condition are looked at.
const MAX_PARTS: usize = 8;

/// `subject predicate other` holds.
#[derive(Clone, Copy)]
pub(crate) struct Relation {
    pub subject: Inst,
    pub predicate: IntPredicate,
    pub other: Value,
}

/// Calls `found` with each relation that follows from the `i1` value `condition` being `outcome`.
pub(crate) fn implied_relations(body: &Body, condition: Value, outcome: bool, mut found: impl FnMut(Relation)) {
    let mut pending: SmallVec<[(Value, bool); 4]> = smallvec![(condition, outcome)];
    for _ in 0..MAX_PARTS {
        let Some((part, outcome)) = pending.pop() else { return };
        let Some(part) = part.as_inst() else { continue };
        found(Relation { subject: part, predicate: IntPredicate::Eq, other: Constant::bool(outcome).into() });
        let is = |value: Value, wanted: bool| value == Constant::bool(wanted).into();
        match (body[part].op, body.operands(part), outcome) {
            (Op::ICmp(predicate), &[left, right], _) => {
                let predicate: IntPredicate = if outcome { predicate } else { predicate.inverse() };
                for (subject, predicate, other) in [(left, predicate, right), (right, predicate.swapped(), left)] {
                    subject.as_inst().into_iter().for_each(|subject| found(Relation { subject, predicate, other }));
                }
            }
            (Op::And, &[first, second], true) | (Op::Or, &[first, second], false) => {
                pending.extend([(first, outcome), (second, outcome)])
            }
            (Op::Xor, &[inner, ones], _) if is(ones, true) => pending.push((inner, !outcome)),
            (Op::Select, &[first, second, other], _) if is(other, !outcome) => {
                pending.extend([(first, true), (second, outcome)])
            }
            (Op::Select, &[first, other, second], _) if is(other, !outcome) => {
                pending.extend([(first, false), (second, outcome)])
            }
            _ => {}
        }
        debug_assert!(body[part].ty == Type::I1);
    }
}

/// The condition of the `br` that ends `from`, and its value on the edge to `to`, if only one edge goes there.
#[inline]
pub(crate) fn edge_condition(body: &Body, from: ir_core::Block, to: ir_core::Block) -> Option<(Value, bool)> {
    let branch: Inst = body.terminator(from);
    match (body[branch].op, body.targets(branch)) {
        (Op::Br, &[if_true, if_false]) if if_true != if_false => Some((body.operands(branch)[0], to == if_true)),
        _ => None,
    }
}

/// Whether `subject predicate other` holds, if the `known` relations of that subject decide it.
#[inline]
pub(crate) fn decide(known: impl Iterator<Item = Relation>, predicate: IntPredicate, other: Value) -> Option<bool> {
    let relevant = known.filter(|relation| relation.other == other);
    let possible: u8 = relevant.map(|relation| outcomes(relation.predicate)).reduce(|first, second| first & second)?;
    let (holds, fails): (bool, bool) = (possible & outcomes(predicate) != 0, possible & !outcomes(predicate) != 0);
    (holds != fails).then_some(holds)
}

/// The set of outcomes that satisfy a predicate. Two numbers are equal, or one of four pairs of a signed and an
/// unsigned order.
fn outcomes(predicate: IntPredicate) -> u8 {
    const EQUAL: u8 = 0b10000;
    match predicate {
        IntPredicate::Eq => EQUAL,
        IntPredicate::Ult => 0b0011,
        IntPredicate::Ugt => 0b1100,
        IntPredicate::Slt => 0b0101,
        IntPredicate::Sgt => 0b1010,
        _ => 0b11111 & !outcomes(predicate.inverse()),
    }
}
