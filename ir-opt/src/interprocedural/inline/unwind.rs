//! Where exceptions go when an `invoke` is inlined.
//!
//! The callee's calls become invokes of the caller's landing pad, and its own pads also take that pad's clauses. Its
//! `resume`s jump to the code after the caller's `landingpad`, which is cut off into a block of its own for that. Many
//! invokes may share a pad, so the new edges are collected and each pad's phis are rebuilt once.

use ir_core::analysis::Grouped;
use ir_core::{Block, Body, EntityRef, Flags, HashMap, Inst, InstData, Op, Value};
use smallvec::SmallVec;

/// The ways out of one inlined callee by exception.
#[derive(Default)]
pub(super) struct Exits {
    /// The blocks that end in a new invoke of the pad.
    pub invokes: Vec<Block>,
    /// The blocks that ended in a `resume`, each with its exception.
    pub resumes: Vec<(Block, Value)>,
}

#[derive(Default)]
pub(super) struct Pads {
    /// For each pad that has been cut, the block with its code.
    handlers: HashMap<Block, Block>,
    /// For each inlined invoke, its pad and the block that phis now name as the source of its edges.
    sites: Vec<(Block, Block)>,
    /// The new edges, each with the index of that source.
    invokes: Vec<(usize, Block)>,
    resumes: Vec<(usize, (Block, Value))>,
}

/// The `landingpad` of a block that has one.
pub(super) fn landing_pad(body: &Body, pad: Block) -> Inst {
    body[pad].insts[body.phi_prefix(pad).len()]
}

impl Pads {
    /// Cuts a pad after its `landingpad`, unless that has been done. The new block is not yet in the layout.
    ///
    /// The pad gets copies of its phis and its `landingpad`. The originals become phis of the new block, which merge
    /// the copies with the resumes, so their users need no change.
    pub fn cut(&mut self, body: &mut Body, pad: Block) {
        if self.handlers.contains_key(&pad) {
            return;
        }
        let (last, head_length): (Inst, usize) = (landing_pad(body, pad), body.phi_prefix(pad).len() + 1);
        let handler: Block = body.create_block();
        body[handler].insts = std::mem::take(&mut body[pad].insts);
        if body[pad].name != ir_core::Name::NONE {
            let name: Vec<u8> = body.name_bytes(body[pad].name).to_vec();
            body[handler].name = body.add_name(&[&name, b".body"]);
        }
        for index in 0..head_length {
            let original: Inst = body[handler].insts[index];
            let InstData { op, ty, flags, .. } = body[original];
            let (operands, targets): (Vec<Value>, Vec<Block>) =
                (body.operands(original).into(), body.targets(original).into());
            let copy: Inst = body.create(op, ty, flags, &operands, &targets);
            *body.notes_mut(copy) = std::mem::take(body.notes_mut(original));
            body.rewrite(original, Op::Phi, Flags::NONE, &[], &[]);
            body[pad].insts.push(copy);
        }
        if body.has_names() {
            body.notes_mut(last).name = body.add_name(&[b"eh.lpad-body"]);
        }
        let jump: Inst =
            body.create_like(landing_pad(body, pad), Op::Br, ir_core::Type::VOID, Flags::NONE, &[], &[handler]);
        body[pad].insts.push(jump);
        self.handlers.insert(pad, handler);
    }

    /// The block with the code of a pad that has been cut.
    pub fn handler(&self, pad: Block) -> Option<Block> {
        if self.handlers.is_empty() { None } else { self.handlers.get(&pad).copied() }
    }

    /// Notes that the edge from `source` to `pad` has been replaced by `exits`.
    pub fn replace_edge(&mut self, source: Block, pad: Block, exits: &mut Exits) {
        self.sites.push((pad, source));
        self.invokes.extend(exits.invokes.drain(..).map(|block| (source.index(), block)));
        self.resumes.extend(exits.resumes.drain(..).map(|resume| (source.index(), resume)));
    }

    /// Brings the phis up to date, and returns whether any pad may have become unreachable.
    pub fn finish(&mut self, body: &mut Body) -> bool {
        if self.sites.is_empty() {
            return false;
        }
        let Self { handlers, mut sites, invokes, resumes } = std::mem::take(self);
        let invokes: Grouped<Block> = Grouped::new(body.block_count(), invokes.iter().copied());
        let resumes: Grouped<(Block, Value)> = Grouped::new(body.block_count(), resumes.iter().copied());
        sites.sort_unstable();
        for sites in sites.chunk_by(|first, second| first.0 == second.0) {
            let pad: Block = sites[0].0;
            if let Some(&handler) = handlers.get(&pad) {
                merge_resumes(body, pad, handler, sites, &resumes);
            }
            for index in 0..body.phi_prefix(pad).len() {
                let phi: Inst = body[pad].insts[index];
                let mut pairs: Vec<(Value, Block)> = Vec::new();
                for (value, source) in body.pairs(phi) {
                    match sites.binary_search(&(pad, source)) {
                        Ok(_) => pairs.extend(invokes.get(source.index()).iter().map(|&block| (value, block))),
                        Err(_) => pairs.push((value, source)),
                    }
                }
                set_pairs(body, phi, pairs);
            }
        }
        sites.iter().any(|&(_, source)| invokes.get(source.index()).is_empty())
    }
}

/// Fills in the phis of `handler`: what `pad` computes, or what it would have computed for each `resume`.
fn merge_resumes(
    body: &mut Body,
    pad: Block,
    handler: Block,
    sites: &[(Block, Block)],
    resumes: &Grouped<(Block, Value)>,
) {
    for index in 0..body[pad].insts.len() - 1 {
        let (head, merge): (Inst, Inst) = (body[pad].insts[index], body[handler].insts[index]);
        let mut pairs: Vec<(Value, Block)> = vec![(head.into(), pad)];
        if body[head].op == Op::Phi {
            for (value, source) in body.pairs(head) {
                pairs.extend(resumes.get(source.index()).iter().map(|&(block, _)| (value, block)));
            }
        } else {
            let thrown = sites.iter().flat_map(|&(_, source)| resumes.get(source.index()));
            pairs.extend(thrown.map(|&(block, exception)| (exception, block)));
        }
        set_pairs(body, merge, pairs);
    }
}

fn set_pairs(body: &mut Body, phi: Inst, pairs: Vec<(Value, Block)>) {
    let (values, blocks): (SmallVec<[Value; 8]>, SmallVec<[Block; 8]>) = pairs.into_iter().unzip();
    body.set_operands(phi, &values, &blocks);
}
