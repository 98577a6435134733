//! The pipelines of `-O0` to `-O3`.

/// The names that `default<...>` takes.
pub(super) const NAMES: [&str; 6] = ["O0", "O1", "O2", "O3", "Os", "Oz"];

/// Runs on each function first, so that the inliner sees the arguments of calls and how likely they are.
const PREPARE: &str = "lower-expect,sroa";
/// Runs on each function after calls have been inlined into it, and before it is inlined anywhere.
const SIMPLIFY: &str = "if-inlined(sroa),gvn<combine>,jump-threading,simplifycfg";
/// Runs once on the functions that are left.
const FINISH: &str = "memcpyopt,loop-rotate,licm,indvars,loop-unroll-full,loop-idiom,sroa,gvn<combine>,\
                      dse,simplifycfg<switch-to-lookup>,loop-vectorize,select-optimize,reassociate";

/// The pipeline of a level.
pub(super) fn pipeline(level: &str) -> Option<String> {
    let (threshold, percent_outside_loops): (u32, u32) = match level {
        "O0" => return Some("always-inline".into()),
        "O1" | "O2" => (225, 30),
        "O3" => (250, 100),
        "Os" => (50, 100),
        "Oz" => (5, 100),
        _ => return None,
    };
    // It changes too little on real programs to repay its time at the usual levels.
    let prototypes: &str = if matches!(level, "O1" | "O2") { "" } else { "deadargelim," };
    Some(format!(
        "function({PREPARE}),globalopt,\
         cgscc(inline<threshold={threshold};percent-outside-loops={percent_outside_loops};before-globaldce>,{SIMPLIFY}),\
         elim-avail-extern,globaldce,{prototypes}function-attrs,\
         function(lower-constant-intrinsics,{FINISH},tailcallelim)"
    ))
}
