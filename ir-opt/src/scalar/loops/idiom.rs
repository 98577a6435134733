//! Replaces a loop that only counts, fills or copies with its last round and a `memset` or `memcpy`.
//!
//! ```text
//! for (i = 0; i < n; i++) a[i] = 0;       =>      memset(a, 0, n * sizeof *a); i = n;
//! ```
//!
//! It takes the rotated loops that have no branch inside, and whose phis all move by a constant step. Linear time.

use ir_core::analysis::Loop;
use ir_core::edit::Forwarding;
use ir_core::{Block, Body, Constant, Context, Inst, Intrinsic, Op, Type, Value, fold};

use super::Nest;
use super::counted::{StraightLoop, Trip};
use crate::facts::alias::{Aliases, Location, access_of};
use crate::facts::{Subject, allows_builtins};
use crate::pass::{Changed, FunctionPass, Job};
use crate::rewrite::{Emitter, Insertions};

#[derive(Default)]
pub(crate) struct LoopIdiom {
    aliases: Aliases,
    insertions: Insertions,
    forwarding: Forwarding,
}

/// A countable loop that does nothing but perhaps store.
struct Idiom {
    shape: StraightLoop,
    trip: Trip,
    bulk: Option<Bulk>,
}

/// The intrinsic that stands for a store, with the byte to fill with or the address to copy from.
#[derive(Clone, Copy)]
struct Bulk {
    store: Inst,
    intrinsic: Intrinsic,
    source: Value,
}

impl FunctionPass for LoopIdiom {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        Nest::run(body, job, |nest, body, job| {
            let subject = job.subject(body);
            let mut idioms: Vec<Idiom> = nest.loops.all().filter_map(|it| Idiom::of(subject, nest, it)).collect();
            if idioms.iter().filter_map(|idiom| idiom.bulk).any(|bulk| bulk.intrinsic == Intrinsic::MemCpy) {
                self.aliases.prepare(subject, nest.cfg.reverse_postorder());
                idioms.retain(|idiom| !idiom.may_overlap(subject, &mut self.aliases));
            }
            for idiom in &mut idioms {
                let anchor: Inst = body.terminator(idiom.shape.entry);
                idiom.replace(&mut self.insertions.at(job.module, body, anchor), &mut self.forwarding);
            }
            if !idioms.is_empty() {
                self.insertions.apply(body);
                body.prune_cfg(job.context);
                body.sweep(job.context, &mut self.forwarding);
            }
            job.report.count("loops replaced", idioms.len());
            Changed::ControlFlow.when(!idioms.is_empty())
        })
    }
}

impl Idiom {
    fn of(subject: Subject<'_>, nest: &Nest, current: Loop) -> Option<Self> {
        let Subject { module, body, .. } = subject;
        let preheader: Block = nest.preheader(body, current).filter(|_| nest.loops.is_leaf(current))?;
        let shape = StraightLoop::new(&module.context, body, preheader, nest.loops.own_blocks(current))?;
        let is_idle = |inst: Inst| match body[inst].op {
            Op::Br => true,
            Op::Alloca(..) => false,
            _ => module.is_removable(body, inst) || module.called_intrinsic(body, inst) == Some(Intrinsic::Assume),
        };
        let mut effects = shape.insts.iter().copied().filter(|&inst| !is_idle(inst));
        let bulk: Option<Bulk> = match (effects.next(), effects.next()) {
            (None, _) => None,
            (Some(store), None) => Some(Bulk::of(subject, &shape, store)?),
            _ => return None,
        };
        let trip: Trip = shape.trip(&module.context, body).filter(|trip| trip.is_exact(bulk.iter().len()))?;
        (body.phis(shape.header).count() == shape.counters.len()).then_some(Self { shape, trip, bulk })
    }

    fn may_overlap(&self, subject: Subject<'_>, aliases: &mut Aliases) -> bool {
        let Some(Bulk { store, intrinsic: Intrinsic::MemCpy, source }) = self.bulk else { return false };
        let (context, body): (&Context, &Body) = (&subject.module.context, subject.body);
        let whole_object = |address: Value| Location::new(context, body, self.shape.first_base(body, address), None);
        aliases.may_alias(subject, &whole_object(source), &whole_object(body.operands(store)[1]))
    }

    fn replace(&mut self, emitter: &mut Emitter<'_>, forwarding: &mut Forwarding) {
        let shape: &mut StraightLoop = &mut self.shape;
        let later: Value = shape.later_rounds(emitter, self.trip);
        if let Some(Bulk { store, intrinsic, source }) = self.bulk {
            let &[value, target] = emitter.body.operands(store) else { return };
            let rounds: Value = emitter.with_number(Op::Add, later, 1);
            let length: Value =
                emitter.with_number(Op::Mul, rounds, (emitter.context.scalar_bits(emitter.type_of(value)) / 8).into());
            let [target, source] = [target, source].map(|address| shape.first_value(emitter, address));
            emitter.intrinsic(intrinsic, Type::VOID, &[target, source, length, Constant::FALSE.into()]);
            emitter.body.remove(store);
        }
        for counter in &shape.counters {
            forwarding.insert(counter.phi, counter.after(emitter, later));
            emitter.body.remove(counter.phi);
        }
        emitter.body.make_jump(emitter.context, emitter.body.terminator(shape.latch), shape.exit);
    }
}

impl Bulk {
    fn of(Subject { module, function, body }: Subject<'_>, shape: &StraightLoop, store: Inst) -> Option<Self> {
        let context: &Context = &module.context;
        let walks = |access: Inst| {
            let (address, ty) = access_of(context, body, access)
                .filter(|_| body[access].op.access().is_some_and(|access| access.is_plain()))?;
            let size: u64 =
                context.size_of(ty).filter(|&size| ty.is_scalar() && 8 * size == context.scalar_bits(ty).into())?;
            (body.value_type(context, address) == Type::PTR && shape.stride(context, body, address)? == size as i64)
                .then_some((address, size))
        };
        let (_, size) = walks(store).filter(|_| matches!(body[store].op, Op::Store(_)))?;
        let value: Value = body.operands(store)[0];
        let mut readers = shape.insts.iter().copied().filter(|&inst| {
            module.may_read(body, inst) && module.called_intrinsic(body, inst) != Some(Intrinsic::Assume)
        });
        if !allows_builtins(module, function)
            || [&b"memset"[..], b"memcpy", b"memmove"].contains(&module.name(function))
        {
            return None;
        }
        let (intrinsic, source): (Intrinsic, Value) = match (readers.next(), readers.next(), value.as_constant()) {
            (None, _, Some(constant)) => {
                let byte = |offset: u64| fold::read(context, Type::I8, constant, offset);
                (1..size).all(|offset| byte(offset) == byte(0)).then_some((Intrinsic::MemSet, byte(0)?.into()))?
            }
            (None, _, None) if body.value_type(context, value) == Type::I8 && shape.inside(value).is_none() => {
                (Intrinsic::MemSet, value)
            }
            (Some(load), None, None) if value == load.into() => (Intrinsic::MemCpy, walks(load)?.0),
            _ => return None,
        };
        Some(Self { store, intrinsic, source })
    }
}
