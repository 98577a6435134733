//! When each `alloca` is in use, going by its lifetime markers, so that those never in use together can share memory.
//!
//! Time is counted in epochs, which grow along the order of selection. An `alloca`'s lifetime is the one stretch that
//! covers every path from a `lifetime.start` to a `lifetime.end`.

use std::ops::Range;

use ir_core::{Block, EntityRef, HashMap, Inst, Intrinsic, Op};

use super::Selector;

/// The blocks that the walks for one function may visit, for each block that it has.
const VISITS_PER_BLOCK: usize = 16;

#[derive(Clone, Copy)]
struct Marker {
    alloca: Inst,
    epoch: u32,
    block: Block,
    is_start: bool,
}

impl Selector<'_> {
    /// The lifetime of each `alloca` that has a known one.
    pub(super) fn find_lifetimes(&self) -> HashMap<Inst, Range<u32>> {
        let mut markers: Vec<Marker> = self.lifetime_markers().unwrap_or_default();
        markers.sort_by_key(|marker| marker.alloca);
        let mut visitors: Vec<Option<Inst>> = vec![None; if markers.is_empty() { 0 } else { self.body.block_count() }];
        let mut budget: usize = VISITS_PER_BLOCK * self.body.layout.len();
        let groups = markers.chunk_by(|first, second| first.alloca == second.alloca);
        groups.filter_map(|group| Some((group[0].alloca, self.lifetime(group, &mut visitors, &mut budget)?))).collect()
    }

    /// Every marker in order of time, unless one might be about any `alloca`.
    fn lifetime_markers(&self) -> Option<Vec<Marker>> {
        let mut markers: Vec<Marker> = Vec::new();
        for &block in self.input.cfg.reverse_postorder() {
            for &inst in &self.body[block].insts {
                let intrinsic: Option<Intrinsic> = self.input.module.called_intrinsic(self.body, inst);
                let Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) = intrinsic else { continue };
                let Some(alloca) = self.body.arguments(self.context, inst).last()?.as_inst() else { continue };
                let Op::Alloca(..) = self.body[alloca].op else { return None };
                let is_start: bool = intrinsic == Some(Intrinsic::LifetimeStart);
                markers.push(Marker { alloca, epoch: self.state(inst).epoch, block, is_start });
            }
        }
        Some(markers)
    }

    /// Walks from each start among one `alloca`'s markers. `visitors` has the last `alloca` that visited each block.
    fn lifetime(&self, markers: &[Marker], visitors: &mut [Option<Inst>], budget: &mut usize) -> Option<Range<u32>> {
        let starts = markers.iter().filter(|marker| marker.is_start);
        let mut pending: Vec<(Block, u32)> = starts.map(|start| (start.block, start.epoch)).collect();
        let mut lifetime: Range<u32> = pending.first().map(|&(_, epoch)| epoch..epoch)?;
        while let Some((block, from)) = pending.pop() {
            *budget = budget.checked_sub(1)?;
            let later: &[Marker] = &markers[markers.partition_point(|marker| marker.epoch < from)..];
            let end = later.iter().take_while(|marker| marker.block == block).find(|marker| !marker.is_start);
            let until: u32 = end.map_or(self.state(self.body.terminator(block)).epoch, |end| end.epoch);
            lifetime = lifetime.start.min(from)..lifetime.end.max(until + 1);
            for &next in self.body.successors(block).iter().filter(|_| end.is_none()) {
                if visitors[next.index()].replace(markers[0].alloca) != Some(markers[0].alloca) {
                    pending.push((next, self.state(self.body[next].insts[0]).epoch));
                }
            }
        }
        Some(lifetime)
    }
}
