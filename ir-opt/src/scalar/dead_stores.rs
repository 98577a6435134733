//! Dead store elimination: removes a write whose bytes are written again, or cease to exist, before anything reads
//! them.
//!
//! ```text
//! store i32 1, ptr %p             =>      store i32 2, ptr %p
//! store i32 2, ptr %p
//! ```
//!
//! Scans each block backwards with a short list of the bytes that are dead. Linear time.

use ir_core::edit::Forwarding;
use ir_core::{Block, Body, Constant, Inst, Intrinsic, Module, Op, Properties, Value};

use crate::facts::Subject;
use crate::facts::alias::{Aliases, Location};
use crate::pass::{Changed, FunctionPass, Job};

const MAX_TRACKED: usize = 16;

#[derive(Default)]
pub(crate) struct DeadStores {
    aliases: Aliases,
    /// What nothing reads from the current place on. A location without a size is a whole stack slot.
    dead: Vec<Location>,
    doomed: Vec<Inst>,
}

impl FunctionPass for DeadStores {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        let cfg = job.cfg(body);
        let subject = job.subject(body);
        self.aliases.prepare(subject, cfg.reverse_postorder());
        cfg.reverse_postorder().iter().for_each(|&block| self.scan(subject, block));
        job.report.count("stores removed", self.doomed.len());
        if self.doomed.is_empty() {
            return Changed::Nothing;
        }
        self.doomed.drain(..).for_each(|inst| body.remove(inst));
        body.sweep(job.context, &mut Forwarding::default());
        Changed::Instructions
    }
}

impl DeadStores {
    fn scan(&mut self, subject: Subject<'_>, block: Block) {
        let Subject { module, body, .. } = subject;
        self.dead.clear();
        if body[body.terminator(block)].op == Op::Ret {
            let slots = body[body.entry()]
                .insts
                .iter()
                .take(MAX_TRACKED / 2)
                .filter(|&&inst| matches!(body[inst].op, Op::Alloca(..)));
            self.dead.extend(slots.map(|&slot| Location::new(&module.context, body, slot.into(), None)));
        }
        for &inst in
            body[block].insts.iter().rev().filter(|&&inst| body[inst].op.is(Properties::READS | Properties::WRITES))
        {
            if let Some(slot) = module.marked_object(body, inst) {
                self.add(Location::new(&module.context, body, slot.into(), None));
                continue;
            }
            let written: Option<Location> = written_location(module, body, inst);
            let is_covered = |written: &Location| {
                self.dead
                    .iter()
                    .any(|dead| if dead.size.is_none() { dead.object == written.object } else { dead.covers(written) })
            };
            if written.as_ref().is_some_and(is_covered) {
                self.doomed.push(inst);
                continue;
            }
            if let Some(written) = written.filter(|written| written.size.is_some()) {
                self.add(written);
            }
            if module.may_read(body, inst) {
                self.dead.retain(|dead| !self.aliases.may_read(subject, inst, dead));
            }
            if !module.always_continues(body, inst) {
                // The later store may never happen. A call that unwinds out of the function at least ends its slots.
                let is_slot =
                    |object: Value| object.as_inst().is_some_and(|inst| matches!(body[inst].op, Op::Alloca(..)));
                self.dead.retain(|dead| is_slot(dead.object) && self.aliases.is_private(subject, dead));
            }
        }
    }

    fn add(&mut self, location: Location) {
        if self.dead.len() == MAX_TRACKED {
            self.dead.remove(0);
        }
        self.dead.push(location);
    }
}

/// What a plain store, copy or fill writes.
fn written_location(module: &Module, body: &Body, inst: Inst) -> Option<Location> {
    let context = &module.context;
    match (body[inst].op, body.operands(inst)) {
        (Op::Store(access), _) if access.is_plain() => {
            Location::accessed_by(context, body, inst).map(Location::untyped)
        }
        (Op::Call(..), &[target, _, length, volatile, _]) if volatile == Constant::FALSE.into() => {
            matches!(module.called_intrinsic(body, inst)?, Intrinsic::MemCpy | Intrinsic::MemMove | Intrinsic::MemSet)
                .then(|| Location::new(context, body, target, context.as_unsigned(length)))
        }
        _ => None,
    }
}
