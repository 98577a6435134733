//! Exception handling: landing pads, funclets, and the edges that lead into them.

use super::{BodyChecker, Site};
use crate::verify::checker::Check;
use crate::{Block, ConstantKind, Inst, Op, Properties, Type, Value};

/// The deepest nesting of funclets. Beyond it, they are taken to contain each other.
const DEEPEST_FUNCLET: usize = 1000;

impl BodyChecker<'_, '_> {
    pub(super) fn exception_handling(&mut self, site: &Site<'_>) -> Check {
        let has_personality: bool = self.module.function(self.function).personality.is_some();
        ensure!(has_personality, "`{}` needs a function that has a `personality`", site.name());
        let wanted: Type = match (site.op, site.operands, site.targets) {
            (Op::LandingPad(is_cleanup), clauses, []) => {
                ensure!(is_cleanup || !clauses.is_empty(), "a `landingpad` needs `cleanup` or at least one clause");
                self.landing_pad(site)?;
                site.result
            }
            (Op::Resume, [_], []) => self.same_exception_type(site.types[0]).map(|()| Type::VOID)?,
            (Op::CatchSwitch(unwinds), &[parent], targets) if targets.len() > usize::from(unwinds) => {
                let (handlers, unwind) = targets.split_at(targets.len() - usize::from(unwinds));
                let is_handler = |&block: &Block| self.first_op(block) == Op::CatchPad;
                ensure!(
                    handlers.iter().all(is_handler),
                    "each handler of a `catchswitch` must begin with a `catchpad`"
                );
                self.funclet_edges(unwind)?;
                self.nested_pad(site, parent)?
            }
            (Op::CleanupPad, &[parent, ..], []) => self.nested_pad(site, parent)?,
            (Op::CatchPad, &[parent, ..], []) => self.catch_pad(site, parent)?,
            (Op::CatchRet, &[pad], [_]) => {
                ensure!(matches!(self.definition(pad), Some((_, Op::CatchPad))), "`catchret` must leave a `catchpad`");
                Type::VOID
            }
            (Op::CleanupRet, &[pad], [] | [_]) => {
                ensure!(
                    matches!(self.definition(pad), Some((_, Op::CleanupPad))),
                    "`cleanupret` must leave a `cleanuppad`"
                );
                self.funclet_edges(site.targets)?;
                Type::VOID
            }
            _ => return site.malformed(),
        };
        self.expect_type("the result", site.result, wanted)
    }

    /// The first instruction of a block that is not a phi.
    fn first_inst(&self, block: Block) -> Inst {
        let insts: &[Inst] = &self.body[block].insts;
        insts[insts.partition_point(|&inst| matches!(self.body[inst].op, Op::Phi))]
    }

    fn first_op(&self, block: Block) -> Op {
        self.body[self.first_inst(block)].op
    }

    /// Checks the unwind target of an `invoke`.
    pub(super) fn unwind_edge(&self, target: Block) -> Check {
        if self.first_op(target).is(Properties::PAD) {
            return Ok(());
        }
        let message: String =
            format!("the unwind target {} must begin with a pad, such as `landingpad`", self.show_block(target));
        self.fail_beside(message, self.first_inst(target), "it begins here")
    }

    fn funclet_edges(&self, unwind: &[Block]) -> Check {
        let is_funclet = |&block: &Block| matches!(self.first_op(block), Op::CatchSwitch(_) | Op::CleanupPad);
        ensure!(unwind.iter().all(is_funclet), "a funclet must unwind to a `catchswitch` or a `cleanuppad`");
        Ok(())
    }

    fn same_exception_type(&mut self, ty: Type) -> Check {
        let first: Type = *self.exception_type.get_or_insert(ty);
        ensure!(ty != Type::VOID, "an exception can't have type `void`");
        ensure!(
            ty == first,
            "this exception has type {}, but an earlier one in the function has {}",
            self.show(ty),
            self.show(first)
        );
        Ok(())
    }

    fn landing_pad(&mut self, site: &Site<'_>) -> Check {
        self.same_exception_type(site.result)?;
        for (&clause, &ty) in site.operands.iter().zip(site.types) {
            let is_filter: bool = ty.is_array() && !self.context.is_undef_or_poison(clause);
            let is_clause: bool = clause.is_constant() && (ty.is_ptr() || is_filter);
            ensure!(is_clause, "a clause must be a constant: a pointer after `catch`, or an array after `filter`");
        }
        self.reached_by_unwinding(site)
    }

    fn reached_by_unwinding(&self, site: &Site<'_>) -> Check {
        ensure!(site.block != self.body.entry(), "the entry block can't begin with `{}`", site.name());
        for &source in self.cfg().predecessors(site.block) {
            let terminator: Inst = self.body.terminator(source);
            let unwinds_here: bool = match (self.body[terminator].op, self.body.targets(terminator)) {
                (Op::Invoke(_), &[normal, _]) => normal != site.block,
                (Op::CleanupRet, _) => true,
                (Op::CatchSwitch(true), targets) => targets.last() == Some(&site.block),
                _ => false,
            };
            if !unwinds_here {
                let message: String = format!("`{}` can only be reached by unwinding", site.name());
                return self.fail_beside(message, terminator, "this branches to it");
            }
        }
        Ok(())
    }

    /// Checks a `catchswitch` or a `cleanuppad`.
    fn nested_pad(&self, site: &Site<'_>, parent: Value) -> Check<Type> {
        let is_none: bool = site.types[0] == Type::TOKEN
            && parent.as_constant().is_some_and(|constant| self.context.constant_kind(constant) == ConstantKind::Zero);
        let is_pad: bool = matches!(self.definition(parent), Some((_, Op::CatchPad | Op::CleanupPad)));
        ensure!(is_none || is_pad, "`{}` must be within `none`, a `catchpad` or a `cleanuppad`", site.name());
        self.reached_by_unwinding(site)?;
        for &source in self.cfg().predecessors(site.block) {
            let terminator: Inst = self.body.terminator(source);
            let mut exited =
                std::iter::successors(self.funclet_of(terminator), |&pad| self.parent_pad(pad)).take(DEEPEST_FUNCLET);
            // An edge may leave any number of pads, but enters only this one.
            let stop: Option<Inst> = exited.find(|&pad| pad == site.inst || parent == pad.into());
            let is_intrinsic: bool = self.module.called_intrinsic(self.body, terminator).is_some();
            if stop != parent.as_inst() && !is_intrinsic {
                return self.fail_beside(
                    "this pad can't handle that exception".into(),
                    terminator,
                    "it is raised here",
                );
            }
        }
        Ok(Type::TOKEN)
    }

    fn catch_pad(&self, site: &Site<'_>, parent: Value) -> Check<Type> {
        let Some((switch, Op::CatchSwitch(_))) = self.definition(parent) else {
            fail!("a `catchpad` must be within a `catchswitch`");
        };
        let sources: &[Block] = self.cfg().predecessors(site.block);
        let is_reached_rightly: bool = sources.iter().all(|&source| self.body.terminator(source) == switch);
        ensure!(
            is_reached_rightly && site.block != self.body.entry(),
            "a `catchpad` can only be reached from its `catchswitch`"
        );
        Ok(Type::TOKEN)
    }

    /// The innermost pad that an unwinding terminator is in.
    fn funclet_of(&self, terminator: Inst) -> Option<Inst> {
        let signature = match self.body[terminator].op {
            Op::CatchSwitch(_) => return Some(terminator),
            Op::Invoke(signature) => self.context.signature_data(signature),
            _ => return self.parent_pad(terminator),
        };
        let position: usize =
            signature.bundles.iter().position(|bundle| self.context.bytes(bundle.tag) == b"funclet")?;
        let from_end: usize = signature.bundles[position..].iter().map(|bundle| bundle.operand_count as usize).sum();
        self.body.operands(terminator).iter().nth_back(from_end)?.as_inst()
    }

    fn parent_pad(&self, pad: Inst) -> Option<Inst> {
        self.body.operands(pad).first()?.as_inst().filter(|parent| (parent.as_u32() as usize) < self.body.inst_count())
    }
}
