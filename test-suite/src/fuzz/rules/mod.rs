//! Checks the folder and the rewrite rules: a small function may only be more defined after `ir-opt` than before.
//!
//! Both versions are read and run by an evaluator that knows poison, undef and every flag, and that shares no code with
//! the tools. Narrow functions are run on every input, and wider ones on the inputs at which operations change.

mod enumerate;
mod evaluate;
mod mutate;
mod operations;
mod random;
mod refinement;
mod syntax;

use std::ops::Range;

use fastrand::Rng;

use super::{Findings, batches, pick, pipelines, run_limited};
use crate::{Folder, Run};
use refinement::Verdict;

const BATCH: usize = 4000;
/// What holds the rules, and the folder's other users. Each batch goes through the first and one of the others.
const PIPELINES: [&str; 7] = [
    "gvn<combine>",
    "sccp",
    "sccp,instsimplify",
    "instcombine,instcombine",
    "simplifycfg,instcombine,sccp",
    "jump-threading,early-cse",
    "default<O2>",
];
const DECLARATIONS: &str = "declare void @use(...)\n";

/// Checks a function for each seed: a random one, or a variation of one from the RUN-line tests of the rules.
pub fn hunt(seeds: Range<u64>) -> Findings {
    let (mut findings, originals) = (Findings::default(), mutate::originals());
    for batch in batches(seeds, BATCH as u64) {
        let function = |&seed: &u64| {
            let mut rng = Rng::with_seed(seed);
            if seed % 3 == 0 { mutate::variation(&mut rng, &originals) } else { random::function(&mut rng) }
        };
        let other: &str = pick(&mut Rng::with_seed(batch[0]), &PIPELINES[1..]);
        check(&mut findings, &batch.iter().map(function).collect::<Vec<String>>(), &[PIPELINES[0], other]);
    }
    findings
}

/// Checks every function of one or two instructions on integers of `bits` bits.
pub fn exhaust(bits: u32) -> Findings {
    let (mut findings, mut functions) = (Findings::default(), enumerate::functions(bits).peekable());
    while functions.peek().is_some() {
        check(&mut findings, &functions.by_ref().take(BATCH).collect::<Vec<String>>(), &PIPELINES[..2]);
    }
    findings
}

/// Checks functions that are all named `@f`.
fn check(findings: &mut Findings, functions: &[String], pipelines: &[&str]) {
    let mut is_undecided: Vec<bool> = vec![false; functions.len()];
    for passes in pipelines {
        let command: String = pipelines::command(&[passes.to_string()]);
        let mut report = |source: &str, problem: String| {
            if !findings.has_enough() {
                let name = format!("rules-{}.ll", findings.faults.len());
                findings.report(
                    &name,
                    &format!("{DECLARATIONS}{source}"),
                    &format!("`{command}` on\n{source}{problem}"),
                );
            }
        };
        match optimize(&command, functions) {
            Ok(results) => {
                for ((source, result), is_undecided) in functions.iter().zip(results).zip(&mut is_undecided) {
                    match refinement::judge(source, &result) {
                        Verdict::Refines => {}
                        Verdict::Unknown => *is_undecided = true,
                        Verdict::Differs(example) => report(source, format!("gave\n{result}{example}")),
                    }
                }
            }
            Err(_) => {
                let few: Vec<String> =
                    super::shrink::shrink(functions.to_vec(), |some| optimize(&command, some).is_err());
                report(
                    &few.concat(),
                    optimize(&command, &few).err().map(|run| format!("gave {run}")).unwrap_or_default(),
                );
            }
        }
    }
    let undecided: usize = is_undecided.iter().filter(|&&is_undecided| is_undecided).count();
    findings.undecided += undecided;
    findings.checked += functions.len() - undecided;
}

fn optimize(command: &str, functions: &[String]) -> Result<Vec<String>, Run> {
    let named = functions.iter().enumerate().map(|(index, text)| text.replacen("@f(", &format!("@f{index}("), 1));
    let folder = Folder::new();
    folder.write("rules.ll", named.chain([DECLARATIONS.into()]).collect::<String>());
    let run: Run = run_limited(&folder, &format!("{command} rules.ll"));
    let results: Vec<String> = syntax::definitions(&run.stdout).map(String::from).collect();
    if run.code == 0 && results.len() == functions.len() { Ok(results) } else { Err(run) }
}
