//! Turns the drafts of numbered metadata into nodes, so that equal nodes become one, as they do in LLVM.
//!
//! A node can only be interned after the nodes in it. Distinct nodes don't have to wait, since they get their ids up
//! front, and so does one node of each remaining cycle. What is left is acyclic: one serial walk finds each draft's
//! height in it, and then the drafts of each height are interned in parallel. Linear time, and no recursion.

use ir_core::analysis::Grouped;
use ir_core::{Context, Diagnostic, Md, Module, Node, parallel};

use super::drafts::{Batch, Draft, Link, Target};
use super::numbered::Numbered;
use crate::text::{Fallible, Fault, error, gather};

/// How many drafts are one job.
const DRAFTS_PER_JOB: usize = 1024;
const UNVISITED: u32 = u32::MAX;
const ON_PATH: u32 = u32::MAX - 1;

/// The node that each number stands for. The module learns where each is written.
pub fn link_nodes(module: &mut Module, batches: &[Batch]) -> Result<Numbered<Md>, Vec<Diagnostic>> {
    let (graph, numbers): (Graph<'_>, Numbered<u32>) = Graph::new(batches)?;
    let mut linker = Linker::new(&module.context, graph);
    let heights: Vec<u32> = linker.find_heights();
    // The reserved nodes are filled last, when everything that they refer to is known.
    let last: usize = heights.iter().max().map_or(0, |&highest| highest as usize + 1);
    let stage = |id: usize| if linker.nodes[id].is_null() { heights[id] as usize } else { last };
    let stages: Grouped<u32> = Grouped::new(last + 1, (0..heights.len()).map(|id| (stage(id), id as u32)));
    (0..=last).for_each(|stage| linker.build_all(stages.get(stage)));
    let offsets = linker.graph.drafts().zip(&linker.nodes).filter_map(|(draft, &md)| Some((md, draft.name?.1)));
    module.node_offsets.reserve(linker.nodes.len());
    module.node_offsets.extend(offsets);
    Ok(numbers.map(|id| linker.nodes[id as usize]))
}

#[cold]
pub fn undefined_node<T: Copy>(at: u32, number: u32, defined: &Numbered<T>) -> Fault {
    let mut fault: Fault = error(at, format!("metadata `!{number}` is not defined"));
    fault
        .notes
        .extend(defined.is_beyond(number).then(|| "nor is any higher number: is the file cut short?".to_owned()));
    fault
}

/// All drafts under one numbering, in source order, with their links resolved to it.
struct Graph<'a> {
    batches: &'a [Batch],
    /// The id of each batch's first draft.
    first_ids: Vec<u32>,
    batch_of: Vec<u32>,
    /// For each batch, the id that each of its links refers to.
    targets: Vec<Vec<u32>>,
}

impl<'a> Graph<'a> {
    /// The graph, and the id of each number.
    fn new(batches: &'a [Batch]) -> Result<(Self, Numbered<u32>), Vec<Diagnostic>> {
        let mut graph = Self { batches, first_ids: Vec::new(), batch_of: Vec::new(), targets: Vec::new() };
        for (index, batch) in (0..).zip(batches) {
            graph.first_ids.push(graph.batch_of.len() as u32);
            graph.batch_of.resize(graph.batch_of.len() + batch.drafts.len(), index);
        }
        let numbers: Numbered<u32> = graph.number().map_err(|fault| vec![*fault])?;
        let resolve = |(): &mut (), (batch, &first_id): (&Batch, &u32)| -> Fallible<Vec<u32>> {
            let mut targets: Vec<u32> = Vec::with_capacity(batch.links.len());
            for link in &batch.links {
                targets.push(match link.target {
                    Target::Inline(index) => first_id + index,
                    Target::Numbered(number) => {
                        numbers.get(number).ok_or_else(|| undefined_node(link.at, number, &numbers))?
                    }
                });
            }
            Ok(targets)
        };
        let jobs = batches.iter().zip(&graph.first_ids);
        graph.targets = gather(parallel::map(jobs, |(batch, _)| batch.links.len() / 16, || (), resolve))?;
        Ok((graph, numbers))
    }

    fn number(&self) -> Fallible<Numbered<u32>> {
        let mut numbers: Numbered<u32> = Numbered::new(self.batch_of.len());
        for (id, draft) in (0..).zip(self.drafts()) {
            if let Some((number, at)) = draft.name
                && let Some(earlier) = numbers.insert(number, id)
            {
                let first: Option<u32> = self.draft(earlier).name.map(|(_, at)| at);
                return Err(error(at, format!("metadata `!{number}` is defined twice"))
                    .with_label(first, "first defined here")
                    .into());
            }
        }
        Ok(numbers)
    }

    fn drafts(&self) -> impl Iterator<Item = &'a Draft> {
        self.batches.iter().flat_map(|batch| &batch.drafts)
    }

    /// A draft's batch, and its position there.
    #[inline]
    fn locate(&self, id: u32) -> (usize, usize) {
        let batch = self.batch_of[id as usize] as usize;
        (batch, (id - self.first_ids[batch]) as usize)
    }

    fn draft(&self, id: u32) -> &'a Draft {
        let (batch, index): (usize, usize) = self.locate(id);
        &self.batches[batch].drafts[index]
    }

    #[inline]
    fn targets(&self, id: u32) -> &[u32] {
        let (batch, index): (usize, usize) = self.locate(id);
        &self.targets[batch][self.batches[batch].link_range(index)]
    }
}

struct Linker<'a> {
    context: &'a Context,
    graph: Graph<'a>,
    /// Each draft's node. Null until it is reserved or interned.
    nodes: Vec<Md>,
}

impl<'a> Linker<'a> {
    fn new(context: &'a Context, graph: Graph<'a>) -> Self {
        let mut nodes: Vec<Md> = Vec::with_capacity(graph.batch_of.len());
        nodes.extend(graph.drafts().map(|draft| if draft.distinct { context.reserve_node() } else { Md::NULL }));
        Self { context, graph, nodes }
    }

    /// The length of the longest chain of unreserved nodes in each draft. Reserves the nodes that close cycles.
    fn find_heights(&mut self) -> Vec<u32> {
        let mut heights: Vec<u32> = self.nodes.iter().map(|node| if node.is_null() { UNVISITED } else { 0 }).collect();
        // Each draft on the path, with the targets that are still to be seen and its height so far.
        let mut path: Vec<(u32, &[u32], u32)> = Vec::new();
        for root in 0..heights.len() as u32 {
            if heights[root as usize] == UNVISITED {
                heights[root as usize] = ON_PATH;
                path.push((root, self.graph.targets(root), 1));
            }
            while let Some((id, targets, height)) = path.last_mut() {
                let [target, rest @ ..] = *targets else {
                    heights[*id as usize] = if self.nodes[*id as usize].is_null() { *height } else { 0 };
                    path.pop();
                    continue;
                };
                match heights[*target as usize] {
                    UNVISITED => {
                        heights[*target as usize] = ON_PATH;
                        path.push((*target, self.graph.targets(*target), 1));
                    }
                    ON_PATH => {
                        if self.nodes[*target as usize].is_null() {
                            self.nodes[*target as usize] = self.context.reserve_node();
                        }
                        *targets = rest;
                    }
                    below => (*targets, *height) = (rest, (below + 1).max(*height)),
                }
            }
        }
        heights
    }

    /// Builds drafts whose targets all have their nodes.
    fn build_all(&mut self, ids: &[u32]) {
        let job = |row: &mut Vec<Md>, ids: &[u32]| ids.iter().map(|&id| self.build(id, row)).collect::<Vec<Md>>();
        let built: Vec<Vec<Md>> = parallel::map(ids.chunks(DRAFTS_PER_JOB), |ids| ids.len(), Vec::new, job);
        for (&id, node) in ids.iter().zip(built.into_iter().flatten()) {
            self.nodes[id as usize] = node;
        }
    }

    fn build(&self, id: u32, row: &mut Vec<Md>) -> Md {
        let (batch, index): (usize, usize) = self.graph.locate(id);
        let (targets, batch): (&[u32], &Batch) = (self.graph.targets(id), &self.graph.batches[batch]);
        let (draft, links): (Draft, &[Link]) = (batch.drafts[index], &batch.links[batch.link_range(index)]);
        row.clear();
        row.extend_from_slice(batch.fields(index));
        for (link, &target) in links.iter().zip(targets) {
            row[link.position as usize] = self.nodes[target as usize];
        }
        let reserved: Md = self.nodes[id as usize];
        if reserved.is_null() {
            return self.context.node(draft.kind, row);
        }
        // As in LLVM, a node that contains itself is distinct.
        let distinct: bool = draft.distinct || targets.contains(&id);
        self.context.define_node(reserved, Node { kind: draft.kind, distinct, fields: row[..].into() });
        reserved
    }
}
