//! Which loops can be vectorized: what they access, what they sum up, and how many rounds go into a vector.

use ir_core::analysis::Cfg;
use ir_core::{Block, Body, Context, Flags, Inst, Intrinsic, Module, Op, Properties, Type, Value};
use smallvec::SmallVec;

use crate::facts::Subject;
use crate::facts::alias::access_of;
use crate::rewrite::Emitter;
use crate::scalar::loops::counted::{StraightLoop, Trip, input};
use crate::scalar::loops::only;

/// The widest values of a round should fill two registers, and must not take more than four.
const USUAL_BITS: u32 = 256;
const MAX_BITS: u32 = 512;
pub(super) const REGISTER_BITS: u32 = 128;
/// Each new edge takes time in proportion to those of the blocks at its ends.
const MAX_EDGES: usize = 64;

/// A loop that may be vectorized.
pub(super) struct Plan {
    pub shape: StraightLoop,
    pub trip: Trip,
    pub accesses: SmallVec<[MemoryUse; 4]>,
    pub reductions: SmallVec<[Reduction; 1]>,
    /// The instructions that hold a reduction's running result.
    pub accumulators: SmallVec<[(Inst, usize); 4]>,
    pub lanes: u32,
    /// Whether the vectors may do every round.
    pub may_skip_loop: bool,
}

/// A load or a store.
#[derive(Clone, Copy)]
pub(super) struct MemoryUse {
    pub inst: Inst,
    pub address: Value,
    pub ty: Type,
    pub size: i64,
    /// If not, it is a load from the same place in every round.
    pub walks: bool,
    pub is_store: bool,
}

/// A phi that combines a value from each round, in an order that does not matter.
#[derive(Clone, Copy)]
pub(super) struct Reduction {
    pub phi: Inst,
    pub start: Value,
    pub next: Value,
    /// What combines the lanes in the end.
    pub kind: Intrinsic,
}

/// Whether SSE has lanes of this type.
pub(super) fn is_element(ty: Type) -> bool {
    matches!(ty, Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::FLOAT | Type::DOUBLE | Type::PTR)
}

impl Plan {
    /// The plans for the blocks that branch to themselves.
    pub fn all(subject: Subject<'_>, cfg: &Cfg) -> Vec<Self> {
        let loops = cfg.reverse_postorder().iter().filter(|&&block| subject.body.successors(block).contains(&block));
        loops.filter_map(|&block| Self::new(subject, cfg, block)).collect()
    }

    fn new(Subject { module, body, .. }: Subject<'_>, cfg: &Cfg, block: Block) -> Option<Self> {
        let context: &Context = &module.context;
        let entry: Block = only(cfg.predecessors(block).iter().copied().filter(|&from| from != block))
            .filter(|&entry| matches!(body[body.terminator(entry)].op, Op::Br | Op::Switch))
            .filter(|&entry| body.successors(entry).len() <= MAX_EDGES)?;
        let mut shape = StraightLoop::new(context, body, entry, &[block])?;
        shape.admit_extensions(context, body);
        let trip: Trip = shape.trip(context, body)?;
        let (reductions, accumulators) = (SmallVec::new(), SmallVec::new());
        let mut plan =
            Self { shape, trip, accesses: SmallVec::new(), reductions, accumulators, lanes: 0, may_skip_loop: false };
        for inst in plan.shape.insts.clone() {
            plan.note_effects(module, body, inst)?;
            plan.note_accumulation(module, body, inst)?;
        }
        let is_complete = |(index, reduction): (usize, &Reduction)| {
            plan.reduction_of(reduction.next) == Some(index) && reduction.kind != Intrinsic::Other
        };
        plan.reductions.iter().enumerate().all(is_complete).then_some(())?;
        plan.lanes = plan.choose_lanes(context, body)?;
        let stores: usize = plan.accesses.iter().filter(|access| access.is_store).count();
        // A loop that follows at once must keep its single way in.
        let exit: Block = plan.shape.exit;
        plan.may_skip_loop = trip.is_exact(stores)
            && cfg.predecessors(exit).len() <= MAX_EDGES
            && !body.successors(exit).contains(&exit);
        (stores + plan.reductions.len() > 0).then_some(plan)
    }

    /// The reduction whose running result a value is.
    pub fn reduction_of(&self, value: Value) -> Option<usize> {
        self.accumulators.iter().find(|&&(inst, _)| value == inst.into()).map(|&(_, reduction)| reduction)
    }

    /// Lists an access, and fails at any other effect.
    fn note_effects(&mut self, module: &Module, body: &Body, inst: Inst) -> Option<()> {
        let (context, op): (&Context, Op) = (&module.context, body[inst].op);
        let Some((address, ty)) = access_of(context, body, inst) else {
            let is_harmless: bool = op.is(Properties::PURE)
                || matches!(op, Op::Phi | Op::Br)
                || module.called_intrinsic(body, inst) == Some(Intrinsic::Assume)
                || module.is_speculatable(body, inst);
            return is_harmless.then_some(());
        };
        (op.access()?.is_plain() && is_element(ty) && body.value_type(context, address) == Type::PTR).then_some(())?;
        let (size, is_store): (i64, bool) = ((context.scalar_bits(ty) / 8).into(), matches!(op, Op::Store(_)));
        let stride: i64 = self.shape.stride(context, body, address)?;
        self.accesses.push(MemoryUse { inst, address, ty, size, walks: stride == size, is_store });
        (context.size_of(ty) == Some(size as u64) && (stride == size || (stride == 0 && !is_store))).then_some(())
    }

    /// Follows the running results, and fails where one is used for anything but to make the next.
    fn note_accumulation(&mut self, module: &Module, body: &Body, inst: Inst) -> Option<()> {
        if body[inst].op == Op::Phi {
            if self.shape.counter(inst).is_none() {
                let (start, next) = (input(body, inst, self.shape.entry)?, input(body, inst, self.shape.latch)?);
                self.accumulators.push((inst, self.reductions.len()));
                self.reductions.push(Reduction { phi: inst, start, next, kind: Intrinsic::Other });
            }
            return is_element(body[inst].ty).then_some(());
        }
        let inputs: SmallVec<[Option<usize>; 4]> =
            body.operands(inst).iter().map(|&it| self.reduction_of(it)).collect();
        let reduction: usize = match (body[inst].op, &inputs[..]) {
            _ if inputs.iter().all(Option::is_none) => return Some(()),
            (Op::Select, &[None, Some(first), Some(second)]) if first == second => first,
            (Op::Sub | Op::FSub, &[None, _]) => return None,
            (_, &[Some(only), None] | &[None, Some(only)] | &[Some(only), None, None] | &[None, Some(only), None]) => {
                let (kind, known) = (reduction_kind(module, body, inst)?, &mut self.reductions[only].kind);
                [Intrinsic::Other, kind].contains(&std::mem::replace(known, kind)).then_some(only)?
            }
            _ => return None,
        };
        self.accumulators.push((inst, reduction));
        Some(())
    }

    fn choose_lanes(&self, context: &Context, body: &Body) -> Option<u32> {
        let walking = self.accesses.iter().filter(|access| access.walks).map(|access| access.ty);
        let narrowest: u32 = walking.clone().map(|ty| context.scalar_bits(ty)).min()?;
        let floats = self.shape.insts.iter().map(|&inst| body[inst].ty).filter(|ty| ty.is_float());
        let sums = self.reductions.iter().map(|reduction| body[reduction.phi].ty);
        let widest: u32 = walking.chain(floats).chain(sums).map(|ty| context.scalar_bits(ty)).max()?;
        // Short loops over bytes and halfwords are common, so those get no more than one register.
        let usual: u32 = if narrowest < 32 { 0 } else { USUAL_BITS / widest };
        Some(usual.max(REGISTER_BITS / narrowest).min(MAX_BITS / widest)).filter(|lanes| lanes.is_power_of_two())
    }
}

fn reduction_kind(module: &Module, body: &Body, inst: Inst) -> Option<Intrinsic> {
    use Intrinsic::*;
    Some(match (body[inst].op, module.called_intrinsic(body, inst)) {
        (Op::Add | Op::Sub, _) => ReduceAdd,
        (Op::And, _) => ReduceAnd,
        (Op::Or, _) => ReduceOr,
        (Op::Xor, _) => ReduceXor,
        (Op::FAdd | Op::FSub, _) if body[inst].flags.contains(Flags::REASSOC) => ReduceFAdd,
        (_, Some(SMin)) => ReduceSMin,
        (_, Some(SMax)) => ReduceSMax,
        (_, Some(UMin)) => ReduceUMin,
        (_, Some(UMax)) => ReduceUMax,
        _ => return None,
    })
}

impl Reduction {
    /// What the lanes begin with, if the first value must only count once.
    pub fn identity(self, context: &Context, ty: Type) -> Option<Value> {
        match self.kind {
            Intrinsic::ReduceAdd | Intrinsic::ReduceXor => Some(context.zero(ty).into()),
            Intrinsic::ReduceFAdd => Some(context.float(ty, 1 << (context.scalar_bits(ty) - 1)).into()),
            _ => None,
        }
    }

    /// Combines the lanes and the first value.
    pub fn finish(self, emitter: &mut Emitter<'_>, lanes: Value) -> Value {
        let ty: Type = emitter.body[self.phi].ty;
        if self.kind == Intrinsic::ReduceFAdd {
            let sum: Inst = emitter.intrinsic(self.kind, ty, &[self.start, lanes]);
            emitter.body.set_flags(sum, Flags::REASSOC);
            return sum.into();
        }
        let combined: Value = emitter.intrinsic(self.kind, ty, &[lanes]).into();
        match self.kind {
            Intrinsic::ReduceAdd => emitter.value(Op::Add, ty, &[self.start, combined]),
            Intrinsic::ReduceXor => emitter.value(Op::Xor, ty, &[self.start, combined]),
            _ => combined,
        }
    }
}
