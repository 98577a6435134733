//! The table of passes. A new pass is one row here.

use ir_core::{Opcode, OpcodeSet};

use super::{FunctionPass, ModulePass};
use crate::interprocedural::inline::Policy;
use crate::{dump, interprocedural, scalar};

/// Every pass, in the order that `-print-passes` lists them.
#[rustfmt::skip]
pub static PASSES: &[Pass] = &[
    function::<scalar::BreakCriticalEdges>("break-crit-edges", "Put a block on each critical edge").class("BreakCriticalEdgesPass"),
    function::<scalar::Mem2Reg>("mem2reg", "Turn stack slots that are loaded and stored whole into values").needs(&[Opcode::Alloca]).class("PromotePass"),
    function::<scalar::Sccp>("sccp", "Propagate constants, ranges and copies along the edges that can be taken").class("SCCPPass"),
    function::<scalar::SimplifyCfg>("simplifycfg", "Merge blocks, and simplify or remove branches").params(&["switch-to-lookup"]).class("SimplifyCFGPass"),
    function::<scalar::Sroa>("sroa", "Cut stack slots into scalars, and turn those into values").needs(&[Opcode::Alloca]).params(&["modify-cfg", "preserve-cfg"]).class("SROAPass"),
    function::<scalar::InstSimplify>("instsimplify", "Replace instructions with constants or values that exist already").class("InstSimplifyPass"),
    function::<scalar::InstCombine>("instcombine", "Rewrite instructions into their simplest form").class("InstCombinePass"),
    function::<scalar::EarlyCse>("early-cse", "Reuse equal instructions, and loads that no write comes between").params(&["memssa"]).class("EarlyCSEPass"),
    function::<scalar::Gvn>("gvn", "Reuse equal instructions and loads, by alias analysis and branch conditions").params(&["combine"]).class("GVNPass"),
    function::<scalar::JumpThreading>("jump-threading", "Send an edge past a branch whose outcome it decides").class("JumpThreadingPass"),
    function::<scalar::ForwardCopies>("memcpyopt", "Read from the source of a copy instead of its target").needs(&[Opcode::Alloca]).class("MemCpyOptPass"),
    function::<scalar::DeadStores>("dse", "Remove stores that nothing reads").class("DSEPass"),
    function::<scalar::LoopSimplify>("loop-simplify", "Give each loop a block that only leads into it").class("LoopSimplifyPass"),
    function::<scalar::LoopRotate>("loop-rotate", "Move a loop's test from its top to its bottom").class("LoopRotatePass"),
    function::<scalar::Licm>("licm", "Move invariant code out of loops, and keep what they load in registers").class("LICMPass"),
    function::<scalar::IndVars>("indvars", "Widen loop counters that are extended to index with").class("IndVarSimplifyPass"),
    function::<scalar::LoopIdiom>("loop-idiom", "Replace loops that only count, fill or copy").class("LoopIdiomRecognizePass"),
    function::<scalar::SelectOptimize>("select-optimize", "Branch where a select would make each round of a loop wait for memory").needs(&[Opcode::Select]).class("SelectOptimizePass"),
    function::<scalar::LoopUnroll>("loop-unroll-full", "Unroll loops that run a few times").class("LoopFullUnrollPass"),
    function::<scalar::LoopVectorize>("loop-vectorize", "Do several rounds of a simple loop at once, in vectors").needs(&[Opcode::Phi]),
    function::<scalar::Reassociate>("reassociate", "Shorten long chains of sums and bitwise operations").class("ReassociatePass"),
    function::<scalar::Dce>("dce", "Remove instructions that have no effect and no user").class("DCEPass"),
    function::<scalar::Adce>("adce", "Remove all that no effect depends on, branches and cycles of phis too").class("ADCEPass"),
    function::<scalar::TailCallElim>("tailcallelim", "Turn tail recursion into loops, and mark tail calls").needs(&[Opcode::Call]).class("TailCallElimPass"),
    function::<scalar::LowerExpect>("lower-expect", "Turn llvm.expect into branch weights").needs(&[Opcode::Call]).class("LowerExpectIntrinsicPass"),
    function::<scalar::LowerConstantIntrinsics>("lower-constant-intrinsics", "Answer llvm.is.constant and llvm.objectsize").needs(&[Opcode::Call]),

    row("inline", PassKind::Inliner(Policy::Profitable), "Replace calls by the callee's code or value, callees first").params(&["threshold=", "percent-outside-loops=", "before-globaldce", "only-mandatory"]).class("InlinerPass"),
    row("always-inline", PassKind::Inliner(Policy::Mandatory), "Inline the calls that are marked alwaysinline").class("AlwaysInlinerPass").required(),
    module("ipsccp", interprocedural::ipsccp::run, "Propagate constants into internal functions, out of returns and through variables").class("IPSCCPPass"),
    module("globaldce", interprocedural::globaldce::run, "Delete the functions and variables that nothing can reach").class("GlobalDCEPass"),
    module("elim-avail-extern", interprocedural::globaldce::drop_available_bodies, "Drop the bodies of available_externally functions").class("EliminateAvailableExternallyPass"),
    module("globalopt", interprocedural::globalopt::run, "Make unwritten variables constant, and drop writes to unread ones").class("GlobalOptPass"),
    module("deadargelim", interprocedural::deadargelim::run, "Remove the unused parameters and results of internal functions").class("DeadArgumentEliminationPass"),
    module("function-attrs", interprocedural::function_attrs::run, "Infer what functions can't do, callees first").class("PostOrderFunctionAttrsPass"),
    module("strip-debug", interprocedural::strip_debug, "Remove all debug info").required(),

    row("verify", PassKind::Verify, "Stop if the IR is invalid").required(),
    function::<dump::PrintDominators>("print<domtree>", "Print the dominator tree").class("DominatorTreePrinterPass").required(),
    function::<dump::PrintLoops>("print<loops>", "Print the loops").class("LoopPrinterPass").required(),
    function::<dump::PrintLiveness>("print<liveness>", "Print the values that are live into and out of each block").class("LivenessPrinterPass").required(),
    function::<scalar::sccp::PrintLattice>("print<sccp>", "Print what sccp knows about each value").class("SCCPPrinterPass").required(),
    function::<dump::DotCfg>("dot-cfg", "Print the control-flow graph for Graphviz").class("CFGPrinterPass").required(),
];

/// One row of the table.
#[derive(Debug)]
pub struct Pass {
    /// LLVM's name for it.
    pub name: &'static str,
    pub summary: &'static str,
    pub kind: PassKind,
    /// What `name<...>` may hold. One that ends in `=` takes a number.
    pub params: &'static [&'static str],
    /// A body that holds none of these is skipped.
    pub(crate) needs: Option<OpcodeSet>,
    /// It runs on `optnone` functions too, and bisection does not count it.
    pub(crate) is_required: bool,
    class: Option<&'static str>,
}

/// What a pass runs on, and its code.
#[derive(Clone, Copy, Debug)]
pub enum PassKind {
    Module(ModulePass),
    /// Makes one thread's instance.
    Function(fn() -> Box<dyn FunctionPass>),
    /// Runs on each function, callees first.
    Inliner(Policy),
    /// Checks the whole module.
    Verify,
}

const fn row(name: &'static str, kind: PassKind, summary: &'static str) -> Pass {
    Pass { name, summary, kind, params: &[], needs: None, is_required: false, class: None }
}

const fn module(name: &'static str, run: ModulePass, summary: &'static str) -> Pass {
    row(name, PassKind::Module(run), summary)
}

const fn function<P: FunctionPass + Default + 'static>(name: &'static str, summary: &'static str) -> Pass {
    row(name, PassKind::Function(|| Box::<P>::default()), summary)
}

impl Pass {
    /// Names the opcodes without any of which the pass has nothing to do.
    const fn needs(self, opcodes: &[Opcode]) -> Self {
        Self { needs: Some(OpcodeSet::of(opcodes)), ..self }
    }

    /// Names the parameters that the pass accepts.
    const fn params(self, params: &'static [&'static str]) -> Self {
        Self { params, ..self }
    }

    /// Gives the name in LLVM's banners, where that does not follow from the pass's own.
    const fn class(self, class: &'static str) -> Self {
        Self { class: Some(class), ..self }
    }

    const fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    /// What the banners of dumps call it, such as `LoopRotatePass` for `loop-rotate`.
    pub(crate) fn class_name(&self) -> String {
        let capitalized = |word: &str| word[..1].to_uppercase() + &word[1..];
        self.class.map_or_else(|| self.name.split('-').map(capitalized).collect::<String>() + "Pass", String::from)
    }

    /// Whether the function passes that follow it run interleaved with it.
    pub(crate) fn may_lead_function_passes(&self) -> bool {
        matches!(self.kind, PassKind::Function(_) | PassKind::Inliner(Policy::Profitable))
    }
}
