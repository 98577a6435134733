//! Strongly connected components of a graph of globals, by Tarjan's algorithm without recursion. Linear time.

use ir_core::{EntityRef, Global};

const NONE: u32 = u32::MAX;

/// The globals that some roots reach, grouped into cycles.
pub(crate) struct Components {
    /// Each component follows those that it has edges to, and its members are in postorder.
    pub order: Vec<Global>,
    /// Each global's component, numbered in that order.
    ids: Vec<u32>,
}

/// A global whose edges are being followed.
struct Frame<Edges> {
    global: Global,
    edges: Edges,
    /// The lowest visit number that it is known to reach in an unfinished component.
    lowest: u32,
}

impl Components {
    /// The components that `roots` reach along `edges`, among globals whose indices are below `global_count`.
    pub fn new<Edges: Iterator<Item = Global>>(
        global_count: usize,
        roots: &[Global],
        edges: impl Fn(Global) -> Edges,
    ) -> Self {
        let mut components = Self { order: Vec::with_capacity(roots.len()), ids: vec![NONE; global_count] };
        let mut visits: Vec<u32> = vec![NONE; global_count];
        let mut frames: Vec<Frame<Edges>> = Vec::new();
        let mut unassigned: Vec<Global> = Vec::new();
        let (mut roots, mut visit_count) = (roots.iter().copied(), 0);
        loop {
            match frames.last_mut().map_or_else(|| roots.next(), |frame| frame.edges.next()) {
                Some(global) if visits[global.index()] == NONE => {
                    visits[global.index()] = visit_count;
                    frames.push(Frame { global, edges: edges(global), lowest: visit_count });
                    visit_count += 1;
                }
                Some(global) => {
                    if let Some(frame) = frames.last_mut().filter(|_| components.ids[global.index()] == NONE) {
                        frame.lowest = frame.lowest.min(visits[global.index()]);
                    }
                }
                None => {
                    let Some(Frame { global, lowest, .. }) = frames.pop() else { return components };
                    unassigned.push(global);
                    if lowest == visits[global.index()] {
                        let size: usize = unassigned.iter().rev().take_while(|it| visits[it.index()] >= lowest).count();
                        components.add(unassigned.drain(unassigned.len() - size..));
                    } else if let Some(parent) = frames.last_mut() {
                        parent.lowest = parent.lowest.min(lowest);
                    }
                }
            }
        }
    }

    fn add(&mut self, members: impl Iterator<Item = Global>) {
        let id = self.order.len() as u32;
        for member in members {
            self.ids[member.index()] = id;
            self.order.push(member);
        }
    }

    /// Whether two globals, which must have been reached, are in one component.
    pub fn are_together(&self, first: Global, second: Global) -> bool {
        self.ids[first.index()] == self.ids[second.index()]
    }

    /// The members of each component.
    pub fn groups(&self) -> impl Iterator<Item = &[Global]> {
        self.order.chunk_by(|&first, &second| self.are_together(first, second))
    }
}
