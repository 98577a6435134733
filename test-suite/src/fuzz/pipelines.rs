//! Pipelines made of whatever passes `ir-opt` lists, so that a new pass is tried without a change here.

use std::sync::LazyLock;

use fastrand::Rng;

use super::pick;
use crate::{Run, tool};

/// Each pass that changes code, and again with each parameter that takes no number.
pub static PASSES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let listing: String = Run::of(tool("ir-opt").arg("-print-passes")).success();
    let mut passes: Vec<String> = Vec::new();
    for (name, summary) in listing.lines().filter_map(|line| line.strip_prefix("  ")?.split_once(' ')) {
        if !name.starts_with("print<") && !matches!(name, "dot-cfg" | "verify") {
            let params: &str = summary.rsplit_once(" <").map_or("", |(_, params)| params.trim_end_matches('>'));
            let switches = params.split(';').filter(|param| !param.is_empty() && !param.ends_with('='));
            passes.extend(switches.map(|switch| format!("{name}<{switch}>")).chain([name.to_owned()]));
        }
    }
    passes
});

/// Passes in any order. Most have little to do until slots are values and loops are rotated, so that comes early.
pub fn random(rng: &mut Rng) -> Vec<String> {
    let mut passes: Vec<String> = (0..rng.usize(4..24)).map(|_| pick(rng, &PASSES)).collect();
    passes.insert(rng.usize(..3), pick(rng, &["mem2reg", "sroa", "sroa,simplifycfg,loop-rotate"]).into());
    passes
}

/// The command that runs `passes` and checks what each leaves.
pub fn command(passes: &[String]) -> String {
    format!("ir-opt -j1 -verify-each -passes='{}'", if passes.is_empty() { "verify".into() } else { passes.join(",") })
}
