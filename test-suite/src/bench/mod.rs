//! The benchmark: our tools beside LLVM's on real programs, as whole processes. `ir-bench` runs it.
//!
//! [`corpus`] turns the programs into IR, [`jobs`] says what is timed, and [`report`] and [`chart`] show the ratios.

pub mod chart;
pub mod corpus;
pub mod jobs;
pub mod report;
mod timing;

use corpus::Program;
use jobs::{Job, Output};
use timing::{Cost, best_of_each};

use crate::Folder;

/// Something measured of our tools, and the same of LLVM's.
#[derive(Clone, Copy, Debug)]
pub struct Pair<T> {
    pub ours: T,
    pub llvm: T,
}

/// The figures of one job on one program.
pub struct Measurement<'a> {
    pub job: &'static Job,
    /// `None` for a job that brings its own input.
    pub program: Option<&'a Program>,
    pub cost: Pair<Cost>,
    /// For a job that compiles, the seconds that the program then runs, and its bytes of code and constants.
    pub product: Option<Pair<(f64, f64)>>,
}

/// Times a job, or says that LLVM's command fails: `llvm-diff` crashes on some modules. Panics if ours fails, or if the
/// two compiled programs print different things.
pub fn measure<'a>(job: &'static Job, program: Option<&'a Program>) -> Option<Measurement<'a>> {
    let folder = Folder::new();
    if let Some((program, flavor)) = program.zip(job.flavor) {
        std::os::unix::fs::symlink(program.module(flavor), folder.path().join("in.ll")).expect("a link can be made");
    }
    folder.shell_with_llvm(job.preparation).success();
    let Some(cost) = best_of_each(&folder, job.commands) else {
        eprintln!("{:9} {:10} left out: LLVM's command fails", job.name, program.map_or("", |program| &program.name));
        return None;
    };
    let product = program.filter(|_| job.output == Output::Objects).map(|program| run_objects(&folder, program));
    Some(Measurement { job, program, cost, product })
}

fn run_objects(folder: &Folder, program: &Program) -> Pair<(f64, f64)> {
    let link = |name: &str| -> f64 {
        let flags: String = program.link.join(" ");
        let table: String = folder.shell(&format!("cc {name}.o -o {name} {flags} && size {name}.o")).success();
        table.split_whitespace().find_map(|word| word.parse().ok()).expect("`size` prints the text's size first")
    };
    let sizes = Pair { ours: link("ours"), llvm: link("llvm") };
    let runs: Pair<Cost> =
        best_of_each(folder, Pair { ours: "./ours >ours.txt", llvm: "./llvm >llvm.txt" }).expect("LLVM's program runs");
    assert_eq!(folder.read("ours.txt"), folder.read("llvm.txt"), "{} is compiled wrongly", program.name);
    Pair { ours: (runs.ours.wall, sizes.ours), llvm: (runs.llvm.wall, sizes.llvm) }
}

fn geometric_mean(values: impl Iterator<Item = f64>) -> f64 {
    let logarithms: Vec<f64> = values.map(f64::ln).collect();
    (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp()
}
