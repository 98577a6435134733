//! What a pass is, and what it is given.
//!
//! A pass only transforms. Scheduling, timing, dumps and verification come from the one loop that runs every pass.

mod analyses;
mod report;
mod table;

use std::rc::Rc;

use ir_core::analysis::{Cfg, Dominators, Loops, Positions, Users};
use ir_core::{AttrSetData, Body, Context, Global, Module};

use crate::facts::Subject;
pub(crate) use analyses::Analyses;
pub use report::{Remark, RemarkKind, Report, display_name};
pub use table::{PASSES, Pass, PassKind};

/// A pass over one function. Each thread makes one and runs it on many functions, so its fields are scratch that
/// keeps its memory. Nothing left in them may affect the next function.
pub trait FunctionPass {
    /// Transforms a valid body, which may have unreachable blocks, and leaves it valid and swept.
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed;
}

/// A pass over the whole module. It leaves `optnone` bodies alone where [`ModuleJob::may_optimize`] says so.
pub type ModulePass = fn(&mut Module, &mut ModuleJob<'_>) -> Changed;

/// How much a pass changed, which says what analyses are stale. Combine with `|`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[must_use]
pub enum Changed {
    #[default]
    Nothing,
    /// Every block and edge is as it was.
    Instructions,
    ControlFlow,
}

impl Changed {
    /// This much if `condition` holds, and otherwise nothing.
    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::Nothing }
    }

    /// Whether anything changed.
    pub fn any(self) -> bool {
        self != Self::Nothing
    }
}

impl std::ops::BitOr for Changed {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.max(other)
    }
}

impl std::ops::BitOrAssign for Changed {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

/// What is written between the angle brackets of `name<first;second=2>`. The pass's row lists what may be.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Params(pub(crate) Vec<(&'static str, Option<i64>)>);

impl Params {
    /// Whether the parameter is given.
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|&(given, _)| given == name)
    }

    /// The number in the last `name=number`.
    pub fn number(&self, name: &str) -> Option<i64> {
        self.0.iter().rfind(|&&(given, _)| given == name)?.1
    }
}

/// What a function pass has besides the body.
///
/// An analysis is computed when first asked for, and kept from pass to pass until one reports a change that it depends
/// on. A pass that asks again after changing the body calls [`Self::invalidate`] first.
pub struct Job<'a> {
    /// Other threads are changing the other bodies, and this thread holds its own, so `module.body` is off limits.
    pub module: &'a Module,
    pub context: &'a Context,
    pub function: Global,
    /// The function's attributes. Unlike the module's copy, these include what inlining has changed.
    pub attrs: &'a AttrSetData,
    pub params: &'a Params,
    pub report: &'a mut Report,
    pub(crate) analyses: &'a mut Analyses,
}

impl<'a> Job<'a> {
    /// The function with its body, for queries about values and memory.
    pub(crate) fn subject<'body>(&self, body: &'body Body) -> Subject<'body>
    where
        'a: 'body,
    {
        Subject { module: self.module, function: self.function, body }
    }

    /// Predecessors and block orders.
    pub fn cfg(&mut self, body: &Body) -> Rc<Cfg> {
        self.analyses.cfg(body)
    }

    /// The dominator tree.
    pub fn dominators(&mut self, body: &Body) -> Rc<Dominators> {
        self.analyses.dominators(body)
    }

    /// The natural loops.
    pub fn loops(&mut self, body: &Body) -> Rc<Loops> {
        self.analyses.loops(body)
    }

    /// The users of each instruction.
    pub fn users(&mut self, body: &Body) -> Rc<Users> {
        self.analyses.users(body)
    }

    /// The block of each instruction, and its index there.
    pub fn positions(&mut self, body: &Body) -> Rc<Positions> {
        self.analyses.positions(body)
    }

    /// Drops the analyses that a change has made stale. The pass still reports the change when it returns.
    pub fn invalidate(&mut self, changed: Changed) {
        self.analyses.invalidate(changed);
    }
}

/// What a module pass has besides the module.
pub struct ModuleJob<'a> {
    pub params: &'a Params,
    pub report: &'a mut Report,
    pub(crate) ignore_optnone: bool,
}

impl ModuleJob<'_> {
    /// Whether passes may change the body of `function`, or conclude anything from it.
    pub fn may_optimize(&self, module: &Module, function: Global) -> bool {
        self.ignore_optnone || !module.function_attrs(function).has(ir_core::AttrKind::OptNone)
    }

    /// The functions whose bodies say what a call does: no other definition can take their place, and they may be
    /// optimized.
    pub fn exact_definitions(&self, module: &Module) -> Vec<Global> {
        let is_replaceable: bool = module.has_semantic_interposition();
        let is_exact = |&function: &Global| {
            let attrs: &AttrSetData = module.function_attrs(function);
            module[function].linkage.is_exact()
                && (!is_replaceable || module[function].is_dso_local())
                && !attrs.has(ir_core::AttrKind::Naked)
                && !attrs.has(ir_core::AttrKind::PresplitCoroutine)
                && self.may_optimize(module, function)
        };
        module.definitions().filter(is_exact).collect()
    }
}
