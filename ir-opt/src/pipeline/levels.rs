//! The pipelines of `-O0` to `-O3`.

/// The names that `default<...>` takes.
pub(super) const NAMES: [&str; 6] = ["O0", "O1", "O2", "O3", "Os", "Oz"];

/// Runs on each function before it is inlined anywhere, and again once calls have been inlined into it.
const SIMPLIFY: &str = "sroa,gvn<combine>,jump-threading,simplifycfg";
/// Runs once on the functions that are left.
const FINISH: &str = "loop-rotate,licm,indvars,loop-unroll-full,loop-idiom,memcpyopt,sroa,gvn<combine>,\
                      dse,simplifycfg<switch-to-lookup>,select-optimize";

/// The pipeline of a level.
pub(super) fn pipeline(level: &str) -> Option<String> {
    let threshold: i64 = match level {
        "O0" => return Some("always-inline".into()),
        "O1" | "O2" => 225,
        "O3" => 250,
        "Os" => 50,
        "Oz" => 5,
        _ => return None,
    };
    let (percent, extra): (i64, &str) = if level == "O3" { (100, "deadargelim,") } else { (30, "") };
    Some(format!(
        "function(lower-expect,{SIMPLIFY}),globalopt,function-attrs,\
         cgscc(inline<threshold={threshold};percent-outside-loops={percent}>,if-inlined({SIMPLIFY})),elim-avail-extern,globaldce,{extra}\
         function(lower-constant-intrinsics,{FINISH},tailcallelim)"
    ))
}
