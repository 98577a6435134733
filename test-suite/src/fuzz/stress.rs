//! Random functions from `llvm-stress`. They can't be run, so `ir-opt` only has to leave IR that LLVM accepts, and
//! `ir-asm` to write an object or to refuse.

use std::ops::Range;

use fastrand::Rng;

use super::shrink::shrink;
use super::{Findings, batches, pick, pipelines, run_limited};
use crate::{Folder, Run};

const BATCH: u64 = 25;
/// The exit code for valid IR that a tool does not support.
const REFUSED: i32 = 3;

/// Checks the function of each seed.
pub fn hunt(seeds: Range<u64>) -> Findings {
    let (mut findings, folder) = (Findings::default(), Folder::new());
    for batch in batches(seeds, BATCH) {
        if findings.has_enough() {
            break;
        }
        let mut rng = Rng::with_seed(batch[0]);
        let size: u32 = pick(&mut rng, &[30, 100, 300]);
        let function = |seed: &u64| run_limited(&folder, &format!("llvm-stress -seed={seed} -size={size}")).success();
        let functions: Vec<(u64, String)> = batch.iter().map(|seed| (*seed, function(seed))).collect();
        for route in routes(&mut rng) {
            if failure(&folder, &route, &functions).is_some() {
                let few = shrink(functions.clone(), |some| failure(&folder, &route, some).is_some());
                let run: Run = failure(&folder, &route, &few).expect("shrinking keeps the failure");
                let description = format!("`{route}` gave {run}");
                findings.report(&format!("stress-{}.ll", few[0].0), &folder.read("stress.ll"), &description);
            }
        }
        findings.checked += batch.len();
    }
    findings
}

/// The commands that must succeed on `stress.ll`.
fn routes(rng: &mut Rng) -> Vec<String> {
    let cpu: &str = pick(rng, &["x86-64", "x86-64-v2", "x86-64-v3"]);
    let compile = |level: &str, input: &str| {
        format!("ir-asm -j1 {level} -mcpu={cpu} -verify-machineinstrs {input} -o stress.o || test $? = {REFUSED}")
    };
    let optimized = [vec!["default<O2>".into()], pipelines::random(rng)].map(|passes| {
        let optimize = format!("{} stress.ll -o optimized.ll", pipelines::command(&passes));
        format!("{optimize} && llvm-as optimized.ll -o /dev/null && ({})", compile("-O2", "optimized.ll"))
    });
    [compile("-O0", "stress.ll"), compile("-O2", "stress.ll")].into_iter().chain(optimized).collect()
}

fn failure(folder: &Folder, route: &str, functions: &[(u64, String)]) -> Option<Run> {
    folder.write("stress.ll", functions.iter().map(|(_, text)| text.as_str()).collect::<String>());
    Some(run_limited(folder, route)).filter(|run| run.code != 0)
}
