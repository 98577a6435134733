//! Widens a 32-bit loop counter that is extended to 64 bits, so that the extension leaves the loop.
//!
//! ```text
//! %i = phi i32 [0, %entry], [%next, %loop]        %w = phi i64 [0, %entry], [%w.next, %loop]
//! %index = sext i32 %i to i64               =>    %w.next = add nsw i64 %w, 1
//! %next = add nsw i32 %i, 1                       %next = trunc nsw i64 %w.next to i32
//! ```
//!
//! The counter's other users get a truncation, which costs nothing. Linear time.

use ir_core::analysis::Loop;
use ir_core::edit::Forwarding;
use ir_core::{Block, Body, EntityRef, Flags, Inst, InstList, Module, Op, Type, Value};
use smallvec::SmallVec;

use super::Nest;
use crate::pass::{Changed, FunctionPass, Job};
use crate::rewrite::Insertions;

#[derive(Default)]
pub(crate) struct IndVars {
    /// Each sign extension from 32 to 64 bits in a loop, after its operand.
    extensions: Vec<(Inst, Inst)>,
    is_extended: Vec<bool>,
    /// The wide value for each narrow one that has got one.
    widened: Vec<Option<Inst>>,
    insertions: Insertions,
}

/// A phi that gets `start` from `entry`, and along every other edge itself plus a constant.
struct Counter {
    phi: Inst,
    next: Inst,
    step: i64,
    start: Value,
    entry: Block,
}

impl FunctionPass for IndVars {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        Nest::run(body, job, |nest, body, job| {
            self.find_extensions(nest, body);
            let mut count: usize = 0;
            for current in nest.loops.all().filter(|_| !self.extensions.is_empty()).collect::<Vec<Loop>>() {
                let header: Block = nest.loops.header(current);
                let counters = body.phis(header).filter_map(|phi| counter(job.module, nest, body, current, phi));
                let is_wanted =
                    |counter: &Counter| self.is_extended[counter.phi.index()] || self.is_extended[counter.next.index()];
                for counter in counters.filter(is_wanted).collect::<SmallVec<[Counter; 2]>>() {
                    self.widen(job.module, body, header, &counter);
                    count += 1;
                }
            }
            if count > 0 {
                self.finish(job.module, body);
            }
            job.report.count("counters widened", count);
            Changed::Instructions.when(count > 0)
        })
    }
}

fn counter(module: &Module, nest: &Nest, body: &Body, current: Loop, phi: Inst) -> Option<Counter> {
    let can_hold_code = |&entry: &Block| matches!(body[body.terminator(entry)].op, Op::Br | Op::Switch);
    let entry: Block = super::only(nest.entries(current))
        .filter(|entry| can_hold_code(entry) && !body.is_pad(nest.loops.header(current)))?;
    let (start, _) = body.pairs(phi).find(|&(_, from)| from == entry).filter(|_| body[phi].ty == Type::I32)?;
    let mut later = body.pairs(phi).filter(|&(_, from)| from != entry).map(|(input, _)| input);
    let next: Inst = later.next()?.as_inst().filter(|&next| later.all(|input| input == next.into()))?;
    let (Op::Add, &[previous, step]) = (body[next].op, body.operands(next)) else { return None };
    let step: i64 =
        module.context.as_signed(step).filter(|_| previous == phi.into() && body[next].flags.contains(Flags::NSW))?;
    Some(Counter { phi, next, step, start, entry })
}

impl IndVars {
    fn find_extensions(&mut self, nest: &Nest, body: &Body) {
        self.extensions.clear();
        self.widened.clear();
        self.widened.resize(body.inst_count(), None);
        self.is_extended.clear();
        self.is_extended.resize(body.inst_count(), false);
        for &inst in
            nest.loops.all().flat_map(|current| nest.loops.own_blocks(current)).flat_map(|&block| &body[block].insts)
        {
            let is_signed: bool =
                body[inst].op == Op::SExt || (body[inst].op == Op::ZExt && body[inst].flags == Flags::NNEG);
            if is_signed
                && body[inst].ty == Type::I64
                && let Some(narrow) = body.operands(inst)[0].as_inst()
            {
                self.extensions.push((narrow, inst));
                self.is_extended[narrow.index()] = true;
            }
        }
    }

    /// Makes the wide counter, and turns the narrow phi and its increment into truncations of it.
    fn widen(
        &mut self,
        module: &Module,
        body: &mut Body,
        header: Block,
        &Counter { phi, next, step, start, entry }: &Counter,
    ) {
        let sources: SmallVec<[Block; 4]> = body.targets(phi).into();
        let wide: Inst = body.create_like(phi, Op::Phi, Type::I64, Flags::NONE, &[], &[]);
        let start: Value =
            self.insertions.at(module, body, body.terminator(entry)).value(Op::SExt, Type::I64, &[start]);
        let step: Value = module.context.int(Type::I64, step).into();
        let wide_next: Inst =
            self.insertions.at(module, body, next).inst(Op::Add, Type::I64, Flags::NSW, &[wide.into(), step]);
        let inputs: SmallVec<[Value; 4]> =
            sources.iter().map(|&from| if from == entry { start } else { wide_next.into() }).collect();
        body.set_operands(wide, &inputs, &sources);
        body.rewrite(next, Op::Trunc, Flags::NSW, &[wide_next.into()], &[]);
        body.rewrite(phi, Op::Trunc, Flags::NSW, &[wide.into()], &[]);
        (self.widened[phi.index()], self.widened[next.index()]) = (Some(wide), Some(wide_next));

        let insts: &mut InstList = &mut body[header].insts;
        insts.iter_mut().filter(|inst| **inst == phi).take(1).for_each(|inst| *inst = wide);
        let after_phis: usize = body.phi_prefix(header).len();
        body[header].insts.insert(after_phis, phi);
    }

    fn finish(&mut self, module: &Module, body: &mut Body) {
        let mut forwarding = Forwarding::default();
        for &(narrow, extension) in &self.extensions {
            if let Some(wide) = self.widened[narrow.index()] {
                forwarding.insert(extension, wide.into());
                body.remove(extension);
            }
        }
        self.insertions.apply(body);
        body.sweep(&module.context, &mut forwarding);
    }
}
