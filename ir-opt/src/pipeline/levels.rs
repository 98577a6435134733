//! The pipelines of `-O0` to `-O3`.

/// The names that `default<...>` takes.
pub(super) const NAMES: [&str; 6] = ["O0", "O1", "O2", "O3", "Os", "Oz"];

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
    Some(format!(
        "globaldce,function(sroa,sccp,simplifycfg),cgscc(inline<threshold={threshold}>,if-inlined(sroa,sccp,simplifycfg,dce)),globaldce"
    ))
}
