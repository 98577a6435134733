//! The second phase: one rebuild of the caller's blocks that carries out every decision of a round.
//!
//! A block with a planned call is listed afresh. Copied code goes where the call was, and the rest of the block goes
//! on wherever that code ends, so a callee of one block leaves the graph as it was. Phis learn their new sources in
//! one pass at the end.

use ir_core::edit::Forwarding;
use ir_core::{AttrKind, Block, Body, EntityRef, Flags, Inst, InstList, Op, Opcode, PackedOption, Type, Value};

use super::Session;
use super::copy::{Copier, Destination, Template};
use super::decide::{Planned, Replacement, Site};
use super::summary::Summary;
use super::unwind::Pads;
use crate::pass::{Changed, Job};

#[derive(Default)]
pub(super) struct Splicer {
    /// By the call's index.
    replacements: Vec<Option<Planned>>,
    /// For each old block, the block that now ends in its terminator, if that is another.
    tails: Vec<PackedOption<Block>>,
    forwarding: Forwarding,
    pads: Pads,
    copier: Copier,
    /// The `alloca`s for the top of the entry block, last first.
    allocas: Vec<Inst>,
    may_have_dead_blocks: bool,
}

impl Splicer {
    /// Carries out and empties `plan`, and adds the copied calls that deserve another look to `sites`.
    pub fn splice(
        &mut self,
        session: &Session,
        body: &mut Body,
        job: &Job<'_>,
        plan: &mut Vec<Planned>,
        sites: &mut Vec<Site>,
    ) -> Changed {
        let old_block_count: usize = body.block_count();
        let has_invokes: bool = plan.iter().any(|planned| body[planned.call].op.is_terminator());
        self.prepare(session, body, job, plan);
        let old_layout: Vec<Block> = std::mem::take(&mut body.layout);
        for &block in &old_layout {
            body.layout.push(block);
            let start: Block = self.pads.handler(block).inspect(|&handler| body.layout.push(handler)).unwrap_or(block);
            let is_planned = |inst: &Inst| self.replacements.get(inst.index()).is_some_and(Option::is_some);
            let has_plans: bool = body[start].insts.iter().any(is_planned);
            let tail: Block = if has_plans { self.rebuild(session, body, job, start, sites) } else { start };
            self.tails[block.index()] = (tail != block).then_some(tail).into();
        }
        if body.block_count() > old_block_count && body.opcodes().contains(Opcode::Phi) {
            self.rename_sources(body, &old_layout);
        }
        self.may_have_dead_blocks |= self.pads.finish(body);
        self.copier.attach_records(body);
        let entry: Block = body.entry();
        body[entry].insts.insert_many(0, self.allocas.drain(..).rev());
        body.sweep(job.context, &mut self.forwarding);
        if std::mem::take(&mut self.may_have_dead_blocks) {
            body.prune_cfg(job.context);
        }
        Changed::Instructions | Changed::ControlFlow.when(has_invokes || body.block_count() > old_block_count)
    }

    fn prepare(&mut self, session: &Session, body: &mut Body, job: &Job<'_>, plan: &mut Vec<Planned>) {
        self.tails.clear();
        self.tails.resize(body.block_count(), None.into());
        self.replacements.resize_with(self.replacements.len().max(body.inst_count()), || None);
        for planned in plan.drain(..) {
            let call: Inst = planned.call;
            if let (Replacement::Inline { callee, .. }, Some(pad)) =
                (&planned.replacement, unwind_target(job, body, call))
            {
                let code = job.module.body(*callee);
                let summary: &Summary = session.summary(job.module, *callee, &code, &mut self.copier.residue);
                if summary.details(job.module, Some(*callee), &code).resumes {
                    self.pads.cut(body, pad);
                }
            }
            self.replacements[call.index()] = Some(planned);
        }
    }

    /// Lists the instructions of `block` again with the replacements among them. Returns the block that they end in.
    fn rebuild(
        &mut self,
        session: &Session,
        body: &mut Body,
        job: &Job<'_>,
        block: Block,
        sites: &mut Vec<Site>,
    ) -> Block {
        let mut current: Block = block;
        let insts: InstList = std::mem::take(&mut body[block].insts);
        body[block].insts.reserve(insts.len());
        for inst in insts {
            if current != block && block == body.entry() && is_static_alloca(body, inst) {
                // It would be a dynamic one outside the entry block.
                self.allocas.push(inst);
                continue;
            }
            body[current].insts.push(inst);
            if let Some(Planned { call, replacement, origin }) =
                self.replacements.get_mut(inst.index()).and_then(Option::take)
            {
                current = self.replace(session, body, job, Site { call, block: current, origin }, replacement, sites);
            }
        }
        current
    }

    /// Puts a replacement after a call, which is the last in its block, and removes it. Returns the block to go on in.
    fn replace(
        &mut self,
        session: &Session,
        body: &mut Body,
        job: &Job<'_>,
        site: Site,
        replacement: Replacement,
        sites: &mut Vec<Site>,
    ) -> Block {
        let (module, call) = (job.module, site.call);
        let (end, result): (Block, Option<Value>) = match replacement {
            Replacement::Constant(constant) => (site.block, Some(constant.into())),
            Replacement::Inline { callee, features_differ } => {
                let code = module.body(callee);
                let summary: &Summary = session.summary(module, callee, &code, &mut self.copier.residue);
                let template = Template { features_differ, ..Template::new(module, Some(callee), &code, summary) };
                self.copy(body, job, site, template, sites)
            }
            Replacement::Dispatch(code) => {
                let summary = Summary::new(module, None, &code, &mut self.copier.residue, 0);
                self.copy(body, job, site, Template::new(module, None, &code, &summary), sites)
            }
        };
        if body[call].ty != Type::VOID {
            // In unreachable code a call may be given its own result.
            let result: Option<Value> = result.map(|it| self.forwarding.resolve(it)).filter(|&it| it != call.into());
            self.forwarding.insert(call, result.unwrap_or_else(|| job.context.poison(body[call].ty).into()));
        }
        if let &[normal, pad] = body.targets(call) {
            let jump: Inst = body.create_like(call, Op::Br, Type::VOID, Flags::NONE, &[], &[normal]);
            body[end].insts.push(jump);
            self.pads.replace_edge(end, pad, &mut self.copier.exits);
        }
        body.remove(call);
        end
    }

    fn copy(
        &mut self,
        body: &mut Body,
        job: &Job<'_>,
        site: Site,
        template: Template<'_>,
        sites: &mut Vec<Site>,
    ) -> (Block, Option<Value>) {
        self.forwarding.resolve_operands(body, site.call);
        let pad: Option<Block> = unwind_target(job, body, site.call);
        let destination = Destination {
            module: job.module,
            function: job.function,
            site,
            pad,
            handler: pad.and_then(|pad| self.pads.handler(pad)),
            // At -O0 nothing would make use of them.
            wants_lifetimes: !job.attrs.has(AttrKind::OptNone),
        };
        let copied = self.copier.copy(body, destination, template);
        self.allocas.extend(self.copier.allocas.drain(..).rev());
        sites.append(&mut self.copier.sites);
        self.may_have_dead_blocks |= !copied.returns;
        (copied.end, copied.result)
    }

    fn rename_sources(&self, body: &mut Body, old_layout: &[Block]) {
        for &block in old_layout {
            for index in 0..body.phi_prefix(block).len() {
                let phi: Inst = body[block].insts[index];
                for source in body.targets_mut(phi) {
                    *source = self.tails[source.index()].expand().unwrap_or(*source);
                }
            }
        }
    }
}

/// The pad that exceptions from the code in place of `call` must go to.
fn unwind_target(job: &Job<'_>, body: &Body, call: Inst) -> Option<Block> {
    body.targets(call).get(1).copied().filter(|_| job.module.may_unwind(body, call))
}

fn is_static_alloca(body: &Body, inst: Inst) -> bool {
    matches!(body[inst].op, Op::Alloca(_, allocation) if !allocation.inalloca) && body.operands(inst)[0].is_constant()
}
