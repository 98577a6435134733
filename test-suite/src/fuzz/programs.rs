//! Runs the [generated](super::generator) programs after each kind of treatment, and compares their checksums.
//!
//! Many seeds share a module, so that each tool and the linker start once for all. A failure is narrowed to one seed,
//! then to the passes that it needs, and then to the parts of the program that it needs.

use std::collections::HashSet;
use std::ops::Range;

use fastrand::Rng;

use super::generator::{self, Part, Program, RUNTIME};
use super::shrink::shrink;
use super::{Findings, LLC, batches, link_and_run, pick, pipelines, run_limited};
use crate::{Folder, Run};

const BATCH: u64 = 20;
const RUN_SECONDS: u32 = 2;
/// How many passes each batch tries alone. They take turns.
const SINGLE_PASSES: usize = 2;
const CPUS: [&str; 5] = ["x86-64", "x86-64", "x86-64-v2", "native", "native"];
#[rustfmt::skip]
const EXTRA_FLAGS: [&str; 12] = [
    "", "", "", "", "", "", "", "", " -frame-pointer=all", " -function-sections -data-sections",
    " -filetype=asm", " -filetype=asm -x86-asm-syntax=intel",
];
const LLVM_PASSES: [&str; 4] = [
    "debugify",
    "function(mem2reg),debugify",
    "default<O2>",
    "function(sroa,simplifycfg,lcssa),cgscc(function-attrs),debugify",
];

/// What says which output is right.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Reference {
    /// llc -O0
    Llvm,
    /// ir-asm -O0, which is quicker and needs no LLVM
    Unoptimized,
}

/// One way from a module to an object.
#[derive(Clone)]
struct Route {
    /// LLVM's passes, which run first. They bring shapes and annotations that ours never make.
    llvm_passes: Option<&'static str>,
    passes: Vec<String>,
    /// The flags of `ir-asm`.
    flags: String,
}

struct Hunt {
    folder: Folder,
    reference: Reference,
    findings: Findings,
}

/// Checks the program of each seed.
pub fn hunt(seeds: Range<u64>, reference: Reference) -> Findings {
    let mut hunt = Hunt { folder: Folder::new(), reference, findings: Findings::default() };
    hunt.folder.write("runtime.c", RUNTIME).shell("cc -c -O1 -fexceptions runtime.c").success();
    for batch in batches(seeds, BATCH) {
        hunt.check(&batch, &routes(batch[0] / BATCH, reference));
    }
    hunt.findings
}

/// The programs of some seeds, in one module.
pub fn module(seeds: impl IntoIterator<Item = u64>) -> String {
    generator::module(&seeds.into_iter().map(|seed| Program::new(seed, &HashSet::new())).collect::<Vec<Program>>())
}

/// The routes of the batch with this number.
fn routes(number: u64, reference: Reference) -> Vec<Route> {
    let mut rng = Rng::with_seed(number);
    let promotion = || vec!["mem2reg".to_owned()];
    let level: &str = pick(&mut rng, &["O2", "O2", "O2", "O3", "Os"]);
    let mut routes: Vec<(Vec<String>, &str)> = vec![
        (Vec::new(), "-O0"),
        (promotion(), "-O2"),
        (vec![format!("default<{level}>")], "-O2"),
        (pipelines::random(&mut rng), "-O2"),
        (pipelines::random(&mut rng), "-O0"),
    ];
    for turn in (number as usize * SINGLE_PASSES..).take(SINGLE_PASSES) {
        let pass: String = pipelines::PASSES[turn % pipelines::PASSES.len()].clone();
        routes.push((if rng.bool() { vec![pass] } else { [promotion(), vec![pass]].concat() }, "-O0"));
    }
    let route = |(passes, level): (Vec<String>, &str)| {
        let (cpu, extra): (&str, &str) = (pick(&mut rng, &CPUS), pick(&mut rng, &EXTRA_FLAGS));
        Route { llvm_passes: None, passes, flags: format!("{level} -mcpu={cpu}{extra}") }
    };
    let mut routes: Vec<Route> = routes.into_iter().map(route).collect();
    if reference == Reference::Llvm {
        routes.push(Route { llvm_passes: Some(pick(&mut rng, &LLVM_PASSES)), ..pick(&mut rng, &routes[1..4]) });
    }
    routes
}

impl Route {
    fn command(&self) -> String {
        let assemble: &str = if self.flags.contains("=asm") { " | as" } else { "" };
        let compile = format!("ir-asm -j1 -verify-machineinstrs {}{assemble} -o program.o", self.flags);
        let prepare: Option<String> = self.llvm_passes.map(|passes| format!("opt -S -passes='{passes}'"));
        let optimize: Option<String> = (!self.passes.is_empty()).then(|| pipelines::command(&self.passes) + " -b");
        let stages: Vec<String> = [prepare, optimize, Some(compile)].into_iter().flatten().collect();
        format!("< program.ll {}", stages.join(" | "))
    }
}

impl Hunt {
    fn check(&mut self, seeds: &[u64], routes: &[Route]) {
        if self.findings.has_enough() {
            return;
        }
        self.folder.write("program.ll", module(seeds.iter().copied()));
        let expected: Run = self.expected();
        let failure: Option<&Route> = routes.iter().find(|route| expected.code != 0 || self.fails(route, &expected));
        match (failure, seeds) {
            (None, _) => self.findings.checked += seeds.len(),
            (Some(route), &[seed]) if self.is_trusted(&expected, route) => self.narrow(seed, route.clone()),
            (Some(_), &[seed]) => {
                println!("seed {seed} has no reference");
                self.findings.undecided += 1;
            }
            (Some(route), _) => {
                let before: usize = self.findings.faults.len() + self.findings.undecided;
                seeds.chunks(seeds.len().div_ceil(4)).for_each(|fewer| self.check(fewer, routes));
                if self.findings.faults.len() + self.findings.undecided == before && !self.findings.has_enough() {
                    let description = format!("`{}` fails on these seeds together", route.command());
                    self.findings.report(&format!("programs-{}.ll", seeds[0]), &module(seeds.to_vec()), &description);
                }
            }
        }
    }

    fn run(&self, compile: &str) -> Run {
        run_limited(&self.folder, &format!("{compile} && {}", link_and_run("program.o runtime.o", RUN_SECONDS)))
    }

    fn expected(&self) -> Run {
        self.run(&match self.reference {
            Reference::Llvm => format!("{LLC} program.ll -o program.o"),
            Reference::Unoptimized => "ir-asm -j1 -O0 program.ll -o program.o".into(),
        })
    }

    /// LLVM has faults too, so it has to agree with itself when it optimizes. Our own failure is always a fault.
    fn is_trusted(&self, expected: &Run, route: &Route) -> bool {
        let passes: &str = route.llvm_passes.unwrap_or("verify");
        let optimize =
            format!("opt -passes='{passes}' program.ll | llc -O1 -relocation-model=pic -filetype=obj -o program.o");
        self.reference == Reference::Unoptimized
            || (expected.code == 0 && self.run(&optimize).stdout == expected.stdout)
    }

    fn fails(&self, route: &Route, expected: &Run) -> bool {
        let run: Run = self.run(&route.command());
        run.code != 0 || run.stdout != expected.stdout
    }

    /// Reports the failure of the seed that is in `program.ll`, with as few passes and as little code as will show it.
    fn narrow(&mut self, seed: u64, mut route: Route) {
        let expected: Run = self.expected();
        route.passes = shrink(route.passes.clone(), |passes| {
            self.fails(&Route { passes: passes.into(), ..route.clone() }, &expected)
        });
        let text: String = self.shrink_program(seed, &route);
        self.folder.write("program.ll", &text);
        let (expected, run): (Run, Run) = (self.expected(), self.run(&route.command()));
        let description = format!("`{}` should give {}but gave {run}", route.command(), expected.stdout);
        self.findings.report(&format!("programs-{seed}.ll"), &text, &description);
        self.findings.checked += 1;
    }

    fn shrink_program(&self, seed: u64, route: &Route) -> String {
        let mut omitted: HashSet<Part> = HashSet::new();
        let without = |omitted: &HashSet<Part>| generator::module(&[Program::new(seed, omitted)]);
        // A part comes before those inside it, so large ones go first and take theirs along.
        let mut tried: HashSet<Part> = HashSet::new();
        while let Some(&part) = Program::new(seed, &omitted).parts.iter().find(|part| !tried.contains(part)) {
            tried.insert(part);
            omitted.insert(part);
            self.folder.write("program.ll", without(&omitted));
            let expected: Run = self.expected();
            if expected.code != 0 || !self.fails(route, &expected) {
                omitted.remove(&part);
            }
        }
        without(&omitted)
    }
}
