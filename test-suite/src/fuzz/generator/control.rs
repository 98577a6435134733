//! Statements, and the branches, switches and exceptions that join them.

use std::collections::BTreeSet;
use std::ops::Range;

use fastrand::Rng;

use super::Generator;
use super::builder::{Label, Value};
use crate::fuzz::types::{I1, I32, Type};

pub type Statement = fn(&mut Generator<'_>);

/// The statements that hold no others.
const SIMPLE: [Statement; 15] = [
    |this| this.assign(),
    |this| this.store_to_region(),
    |this| this.bulk_write(),
    |this| this.pattern(),
    |this| this.pattern(),
    |this| this.overlapping_accesses(),
    |this| this.hashing(),
    |this| this.hashing(),
    |this| this.call_statement(),
    |this| this.leave_early(),
    |this| this.report(),
    |this| this.write_through_kept_pointer(),
    |this| this.array_loop(),
    |this| this.kernel(),
    |this| this.kernel(),
];
const COMPOUND: [Statement; 8] = [
    |this| this.conditional(),
    |this| this.conditional(),
    |this| this.switch(),
    |this| this.counted_loop(),
    |this| this.counted_loop(),
    |this| this.tangle(),
    |this| this.with_temporary_region(),
    |this| this.with_handler(),
];

/// How many kinds of compound statement a program has.
const FAVOURITES: usize = 4;

/// The compound and then the simple statements that a program favours.
pub fn taste(rng: &mut Rng) -> Vec<Statement> {
    let favourites = (0..FAVOURITES).map(|_| crate::fuzz::pick(rng, &COMPOUND)).collect::<Vec<Statement>>();
    let simple = (0..5).map(|_| crate::fuzz::pick(rng, &SIMPLE));
    favourites.into_iter().chain(simple).chain([SIMPLE[0], SIMPLE[0], SIMPLE[0], SIMPLE[1]]).collect()
}

impl Generator<'_> {
    pub(super) fn statements(&mut self, count: u32) {
        for _ in 0..count {
            self.optional(|this| {
                let first: usize = if this.frame.scope.nesting_left == 0 { FAVOURITES } else { 0 };
                crate::fuzz::pick(&mut this.rng, &this.taste[first..])(this)
            });
        }
    }

    /// A few statements, one level further in.
    pub(super) fn block_of_statements(&mut self) {
        let (outer, count): (u32, u32) =
            (self.frame.scope.nesting_left, if self.one_in(100) { 20 } else { self.pick(&[0, 1, 1, 1, 2, 2, 3]) });
        self.frame.scope.nesting_left = outer.saturating_sub(1);
        self.statements(count);
        self.frame.scope.nesting_left = outer;
    }

    /// Makes the checksum depend on a value, through the function's first variable.
    pub(super) fn accumulate(&mut self, value: &Value) {
        let hash = self.frame.scope.variables[0].clone();
        let old: Value = self.read(&hash);
        let new: Value = self.mix(&old, value);
        self.perform(format!("store {new}, {}", hash.address));
    }

    fn report(&mut self) {
        let ty: Type = self.any_type();
        let value: Value = self.expression(&ty);
        if self.frame.is_discreet || self.rng.bool() { self.accumulate(&value) } else { self.observe(&value) }
    }

    pub(super) fn condition(&mut self) -> Value {
        let depth: u32 = self.rng.u32(1..3);
        let condition: Value = self.value(&I1, depth);
        if !self.one_in(10) {
            return condition;
        }
        let expected: Value = self.constant(&I1);
        self.intrinsic("expect", &I1, &[&condition, &expected])
    }

    fn conditional(&mut self) {
        let (condition, [then, otherwise, join]) = (self.condition(), self.labels());
        let has_else: bool = self.rng.bool();
        self.branch(&condition, then, if has_else { otherwise } else { join });
        self.arm(then, join, |this| {
            if this.one_in(8) {
                this.intrinsic("assume", &Type::Void, &[&condition]);
            }
            this.block_of_statements();
        });
        if has_else {
            self.arm(otherwise, join, Self::block_of_statements);
        }
        self.begin(join);
    }

    /// A `break`, a `continue`, a `return` or a `throw` under a condition.
    fn leave_early(&mut self) {
        let (first, second): (Value, Value) = (self.condition(), self.condition());
        let (condition, [leave, stay]) = (self.binary("and", &first, &second), self.labels());
        self.branch(&condition, leave, stay);
        self.begin(leave);
        self.scoped(|this| match this.rng.u32(..6) {
            0 => this.return_any(),
            kind if kind == 1 || (kind < 4 && this.frame.scope.landing_pad.is_some()) => this.throw(),
            _ => {
                let exit: Label = crate::fuzz::pick(&mut this.rng, &this.frame.scope.exits);
                this.jump(exit);
            }
        });
        self.begin(stay);
    }

    fn throw(&mut self) {
        self.call_or_invoke(&Type::Void, "", "void @throw()");
        self.perform("unreachable".into());
    }

    fn with_handler(&mut self) {
        // The C personality enters every pad, whatever its clause.
        let clause: &str = self.pick(&["cleanup", "catch ptr null", "cleanup catch ptr null"]);
        self.catching(
            clause,
            |this| {
                this.call_statement();
                this.block_of_statements();
                this.leave_early();
            },
            |this, exception| {
                this.block_of_statements();
                if clause == "cleanup" || this.one_in(6) {
                    let [unreachable] = this.labels();
                    this.perform(format!("resume {exception}"));
                    this.begin(unreachable);
                }
            },
        );
    }

    /// Writes `body`, whose exceptions go to `handler`.
    pub(super) fn catching(
        &mut self,
        clause: &str,
        body: impl FnOnce(&mut Self),
        handler: impl FnOnce(&mut Self, &Value),
    ) {
        let [pad, join] = self.labels();
        self.frame.has_pads = true;
        self.scoped(|this| {
            this.frame.scope.landing_pad = Some(pad);
            body(this);
        });
        self.jump(join);
        self.arm(pad, join, |this| {
            let ty = Type::Struct([Type::Ptr, I32].into());
            let exception: Value = this.emit(&ty, format!("landingpad {ty} {clause}"));
            handler(this, &exception);
        });
        self.begin(join);
    }

    fn switch(&mut self) {
        let (ty, [join]): (Type, [Label; 1]) = (self.any_type(), self.labels());
        let inputs: Vec<(Value, Label)> =
            if self.one_in(3) { self.lookup_arms(ty, join) } else { self.statement_arms(&ty, join) };
        self.begin(join);
        let chosen: Value = self.phi(&inputs);
        self.offer(&chosen);
        self.accumulate(&chosen);
    }

    /// A switch whose arms run statements, and may fall through. Gives the inputs for a phi in `join`.
    fn statement_arms(&mut self, ty: &Type, join: Label) -> Vec<(Value, Label)> {
        let arms: Vec<Label> = self.some_labels(1..5);
        self.dispatch(arms[0], |this, _| this.pick(&arms));
        let mut inputs: Vec<(Value, Label)> = Vec::new();
        for (index, &arm) in arms.iter().enumerate() {
            let next: Option<Label> = arms.get(index + 1).copied().filter(|_| self.one_in(6));
            let input: (Value, Label) = self.arm(arm, next.unwrap_or(join), |this| {
                this.block_of_statements();
                this.operand(ty, 0)
            });
            inputs.extend(next.is_none().then_some(input));
        }
        inputs
    }

    /// A switch that only picks a constant. If cases and results go in step, it can become arithmetic.
    fn lookup_arms(&mut self, ty: Type, join: Label) -> Vec<(Value, Label)> {
        let (ty, arms): (Type, Vec<Label>) =
            (if self.rng.bool() { self.integer_type() } else { ty }, self.some_labels(1..12));
        let slope: Option<usize> = (ty.is_integral() && self.one_in(3)).then(|| self.rng.usize(..3));
        self.dispatch(
            arms[0],
            |this, case| if slope.is_some() { arms[(case + 1) % arms.len()] } else { this.pick(&arms) },
        );
        let result = |this: &mut Self, index: usize| match slope {
            Some(slope) => Value::splat(&ty, (slope * index + 1) % (1 << ty.scalar().bits().min(7))),
            None => this.constant(&ty),
        };
        arms.iter().enumerate().map(|(index, &arm)| self.arm(arm, join, |this| result(this, index))).collect()
    }

    /// Ends the block with a `switch`, whose cases go where `target` says for their position.
    fn dispatch(&mut self, default: Label, mut target: impl FnMut(&mut Self, usize) -> Label) {
        let (subject, cases): (Value, Vec<i128>) = self.switch_subject();
        let entry = |(index, case): (usize, &i128)| format!(" {} {case}, label {}", subject.ty, target(self, index));
        let table: String = cases.iter().enumerate().map(entry).collect();
        self.perform(format!("switch {subject}, label {default} [{table} ]"));
    }

    fn some_labels(&mut self, count: Range<usize>) -> Vec<Label> {
        (0..self.rng.usize(count)).map(|_| self.labels::<1>()[0]).collect()
    }

    /// A value, and cases that it is likely to hit.
    fn switch_subject(&mut self) -> (Value, Vec<i128>) {
        let ty: Type = self.integer_type();
        let (mut subject, bits): (Value, u32) = (self.expression(&ty), ty.bits().min(128));
        let (mut first, spread) = (0, self.pick(&[2u32, 4, 8, 16, 40, 100]).min(1 << bits.min(8)));
        if !self.one_in(4) {
            subject = self.below(&subject, spread);
        }
        if self.one_in(3) {
            first = crate::fuzz::telling_integer(&mut self.rng, bits.min(126));
            subject = self.with_number("add", &subject, first);
        }
        let (count, is_dense): (u32, bool) = (self.rng.u32(..=spread.min(20)), self.one_in(3));
        let offsets = (0..=count).map(|index| i128::from(if is_dense { index } else { self.rng.u32(..=spread) }));
        let cases: BTreeSet<i128> = offsets.map(|offset| crate::fuzz::sign_extend(first + offset, bits)).collect();
        (subject, cases.into_iter().collect())
    }

    /// Blocks that jump to each other at random until the fuel runs out, so most loops among them have several entries.
    fn tangle(&mut self) {
        let Some(rounds) = self.affordable_rounds(12) else { return };
        let (fuel, [exit]) = (self.declare_variable(&Value::new(&I32, rounds)), self.labels());
        let blocks: Vec<Label> = self.some_labels(2..5);
        self.jump_to_any(&blocks);
        for &block in &blocks {
            self.begin(block);
            self.scoped(|this| {
                this.frame.scope.rounds *= rounds;
                this.frame.scope.exits.push(exit);
                let (old, [go_on]) = (this.read(&fuel), this.labels());
                let left: Value = this.with_number("add nsw", &old, -1);
                this.perform(format!("store {left}, {}", fuel.address));
                let is_empty: Value = this.compare("eq", &old, &Value::zero(&I32));
                this.branch(&is_empty, exit, go_on);
                this.begin(go_on);
                this.block_of_statements();
                this.jump_to_any(&blocks);
            });
        }
        self.begin(exit);
    }

    fn jump_to_any(&mut self, blocks: &[Label]) {
        let (condition, [first, second]) = (self.condition(), [(); 2].map(|()| self.pick(blocks)));
        if !self.one_in(8) {
            self.branch(&condition, first, second);
            return;
        }
        let address = |label: Label| Value::new(&Type::Ptr, format!("blockaddress({}, {label})", self.frame.name));
        let target: Value = self.select(&condition, &address(first), &address(second));
        self.perform(format!("indirectbr {target}, [label {first}, label {second}]"));
    }
}
