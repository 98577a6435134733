//! Passes that change nothing and print an analysis.

use std::collections::BTreeSet;

use ir_core::analysis::{Cfg, Loop};
use ir_core::print::Namer;
use ir_core::{Block, Body, EntityRef, Inst, Op};

use crate::pass::{Changed, FunctionPass, Job, display_name};

/// Deeper levels of a tree are indented no further, so that the text stays in proportion to the function.
const MAX_INDENT: usize = 64;

/// `print<domtree>`: each block under its immediate dominator.
#[derive(Default)]
pub(crate) struct PrintDominators;

impl FunctionPass for PrintDominators {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        let (dominators, mut namer) = (job.dominators(body), Namer::new(job.module, body));
        job.report.line(format_args!("DominatorTree for function: {}", display_name(job.module, job.function)));
        for &block in dominators.preorder() {
            let level: usize = dominators.depth(block) as usize + 1;
            job.report.line(format_args!("{}[{level}] {}", indent(2 * level), namer.block(block)));
        }
        Changed::Nothing
    }
}

/// `print<loops>`: each loop's blocks, with the loops inside it below.
#[derive(Default)]
pub(crate) struct PrintLoops;

impl FunctionPass for PrintLoops {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        let (loops, dominators, mut namer) = (job.loops(body), job.dominators(body), Namer::new(job.module, body));
        job.report.line(format_args!("Loop info for function '{}':", display_name(job.module, job.function)));
        let outermost =
            dominators.preorder().iter().filter(|&&block| loops.depth(block) == 1 && loops.is_header(block));
        let nested = outermost.filter_map(|&header| loops.innermost(header)).flat_map(|outer| loops.blocks(outer));
        for current in nested.filter(|&&block| loops.is_header(block)).filter_map(|&header| loops.innermost(header)) {
            let header: Block = loops.header(current);
            let describe = |&block: &Block| {
                let successors: &[Block] = body.successors(block);
                let leaves = |current: Loop| successors.iter().any(|&to| !loops.contains(current, to));
                let roles = [
                    (block == header, "<header>"),
                    (successors.contains(&header), "<latch>"),
                    (leaves(current), "<exiting>"),
                ];
                namer.block(block) + &roles.iter().filter(|role| role.0).map(|role| role.1).collect::<String>()
            };
            let blocks: String = loops.blocks(current).iter().map(describe).collect::<Vec<String>>().join(",");
            let depth = loops.depth(header) as usize;
            job.report.line(format_args!("{}Loop at depth {depth} containing: {blocks}", indent(4 * (depth - 1))));
        }
        Changed::Nothing
    }
}

/// `print<liveness>`: the values that are live at the start and at the end of each reachable block. A phi uses its
/// input at the end of the block that it comes from.
#[derive(Default)]
pub(crate) struct PrintLiveness;

impl FunctionPass for PrintLiveness {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        let (cfg, positions) = (job.cfg(body), job.positions(body));
        let mut live: Vec<[BTreeSet<Inst>; 2]> = vec![Default::default(); body.block_count()];
        for &block in cfg.reverse_postorder() {
            for &user in &body[block].insts {
                for (index, value) in
                    body.operands(user).iter().enumerate().filter_map(|(at, it)| Some((at, it.as_inst()?)))
                {
                    let source: Option<Block> = (body[user].op == Op::Phi).then(|| body.targets(user)[index]);
                    if let Some(source) = source {
                        live[source.index()][1].insert(value);
                    }
                    extend_back(&cfg, &mut live, value, positions.block(value), source.unwrap_or(block));
                }
            }
        }
        let mut namer = Namer::new(job.module, body);
        job.report.line(format_args!("Liveness for function: {}", display_name(job.module, job.function)));
        for &block in body.layout.iter().filter(|&&block| cfg.is_reachable(block)) {
            let [at_start, at_end] = live[block.index()]
                .each_ref()
                .map(|values| values.iter().map(|&value| namer.value(value)).collect::<Vec<String>>().join(", "));
            job.report.line(format_args!("  {}: in {{{at_start}}} out {{{at_end}}}", namer.block(block)));
        }
        Changed::Nothing
    }
}

/// Makes `value` live on every path from the block that defines it, if any, to a use in `user`.
fn extend_back(cfg: &Cfg, live: &mut [[BTreeSet<Inst>; 2]], value: Inst, home: Option<Block>, user: Block) {
    let mut pending: Vec<Block> = vec![user];
    while let Some(block) = pending.pop() {
        if Some(block) != home && cfg.is_reachable(block) && live[block.index()][0].insert(value) {
            for &source in cfg.predecessors(block) {
                live[source.index()][1].insert(value);
                pending.push(source);
            }
        }
    }
}

/// `dot-cfg`: the blocks and their edges, for Graphviz.
#[derive(Default)]
pub(crate) struct DotCfg;

impl FunctionPass for DotCfg {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        let mut namer = Namer::new(job.module, body);
        let title: String = escaped(&format!("CFG for '{}' function", display_name(job.module, job.function)));
        job.report.line(format_args!(
            "digraph \"{title}\" {{\n  label=\"{title}\";\n  node [shape=box, fontname=monospace];"
        ));
        let numbers: Vec<u32> = body.layout_positions();
        let node = |block: Block| format!("block{}", numbers[block.index()]);
        for &block in &body.layout {
            let mut label: String = escaped(&namer.block(block)) + ":\\l";
            label.extend(
                body[block].insts.iter().map(|&inst| format!("  {}\\l", escaped(namer.instruction(inst).trim()))),
            );
            job.report.line(format_args!("  {} [label=\"{label}\"];", node(block)));
            let terminator: Inst = body.terminator(block);
            for (index, target) in body.targets(terminator).iter().enumerate() {
                let condition: String = match (body[terminator].op, body.operands(terminator), index) {
                    (Op::Br, [_], _) => ["T", "F"][index].into(),
                    (Op::Switch, _, 0) => "default".into(),
                    (Op::Switch, cases, _) => namer.value(cases[index]),
                    (Op::Invoke(_), _, 1) => "unwind".into(),
                    _ => String::new(),
                };
                job.report.line(format_args!("  {} -> {} [label=\"{condition}\"];", node(block), node(*target)));
            }
        }
        job.report.line(format_args!("}}"));
        Changed::Nothing
    }
}

fn indent(width: usize) -> String {
    " ".repeat(width.min(MAX_INDENT))
}

/// Text for a quoted string of Graphviz.
fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
