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

use std::collections::HashSet;
use std::ops::Range;

use fastrand::Rng;

use super::shrink::shrink;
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
/// What ends the first line of each function. Some rules depend on the processor.
const ATTRIBUTES: &str = ") \"target-features\"=\"+sse2\" {";

/// Checks a function for each seed: a random one, or a variation of one from the RUN-line tests of the rules.
pub fn hunt(seeds: Range<u64>) -> Findings {
    let (mut findings, originals) = (Findings::default(), mutate::originals());
    for batch in batches(seeds, BATCH as u64) {
        if findings.has_enough() {
            break;
        }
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
    while functions.peek().is_some() && !findings.has_enough() {
        check(&mut findings, &functions.by_ref().take(BATCH).collect::<Vec<String>>(), &PIPELINES[..2]);
    }
    findings
}

/// Checks functions that are all named `@f`.
fn check(findings: &mut Findings, functions: &[String], pipelines: &[&str]) {
    let mut undecided: HashSet<usize> = HashSet::new();
    for passes in pipelines {
        let command: String = pipelines::command(&[passes.to_string()]);
        let Ok(results) = optimize(&command, functions) else { return report_crash(findings, &command, functions) };
        for (index, (source, result)) in functions.iter().zip(results).enumerate() {
            match refinement::judge(source, &result) {
                Verdict::Refines => {}
                Verdict::Unknown => _ = undecided.insert(index),
                Verdict::Differs(example) => {
                    report(findings, &command, &functions[index..=index], &format!("{result}{example}"))
                }
            }
        }
    }
    findings.undecided += undecided.len();
    findings.checked += functions.len() - undecided.len();
}

fn report_crash(findings: &mut Findings, command: &str, functions: &[String]) {
    let few: Vec<String> = shrink(functions.to_vec(), |some| optimize(command, some).is_err());
    let run: Run = optimize(command, &few).expect_err("shrinking keeps the failure");
    report(findings, command, &few, &run.to_string());
}

fn report(findings: &mut Findings, command: &str, sources: &[String], outcome: &str) {
    if !findings.has_enough() {
        let name = format!("rules-{}.ll", findings.faults.len());
        findings.report(&name, &module(sources), &format!("`{command}` on\n{}gave\n{outcome}", sources.concat()));
    }
}

fn optimize(command: &str, functions: &[String]) -> Result<Vec<String>, Run> {
    let folder = Folder::new();
    folder.write("rules.ll", module(functions));
    let run: Run = run_limited(&folder, &format!("{command} rules.ll"));
    let results: Vec<String> = syntax::definitions(&run.stdout).map(String::from).collect();
    if run.code == 0 && results.len() == functions.len() { Ok(results) } else { Err(run) }
}

fn module(functions: &[String]) -> String {
    let complete = |(index, text): (usize, &String)| {
        text.replacen("@f(", &format!("@f{index}("), 1).replacen(") {", ATTRIBUTES, 1)
    };
    functions.iter().enumerate().map(complete).chain([DECLARATIONS.into()]).collect()
}
