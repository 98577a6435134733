//! Hunts for miscompiles and crashes with random input. `ir-fuzz` runs them at length, and the tests run a slice.
//!
//! Each hunt drives the built tools as a user would, and shares no code with them.

pub mod csmith;
mod generator;
mod pipelines;
pub mod programs;
pub mod rules;
mod samples;
mod shrink;
pub mod stress;
mod types;

use std::ops::Range;
use std::path::PathBuf;
use std::{fmt, fs};

pub use samples::*;

pub use self::pipelines::PASSES;
use crate::{Folder, Run, target_folder};

/// LLVM's code generator at its quickest, for a file or a pipe.
const LLC: &str = "llc -O0 -relocation-model=pic -filetype=obj";
/// The processor time that any one tool may take.
const TOOL_SECONDS: u32 = 30;

/// A hunt stops after this many faults, since one cause tends to show again and again and shrinking is slow.
const MAX_FAULTS: usize = 5;

/// What a hunt found.
#[derive(Debug, Default)]
pub struct Findings {
    /// The seeds that were checked.
    pub checked: usize,
    /// The seeds that have no right answer, because the references fail, disagree or run too long.
    pub undecided: usize,
    /// A description of each fault, with the file that shows it.
    pub faults: Vec<String>,
}

impl Findings {
    /// Asserts that nothing was found, and that at least `least` seeds were checked.
    #[track_caller]
    pub fn assert_clean(&self, least: usize) {
        assert!(self.faults.is_empty() && self.checked >= least, "{self}\n{}", self.faults.join("\n"));
    }

    fn has_enough(&self) -> bool {
        self.faults.len() >= MAX_FAULTS
    }

    /// Tells of a fault at once, and keeps its input under `name`.
    fn report(&mut self, name: &str, input: &str, description: &str) {
        let path: PathBuf = kept_folder("faults").join(name);
        fs::write(&path, input).expect(name);
        let fault = format!("{}: {description}", path.display());
        println!("{fault}");
        self.faults.push(fault);
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} checked, {} undecided, {} faults", self.checked, self.undecided, self.faults.len())
    }
}

/// A folder under `target/fuzz`, for files that outlive a run.
fn kept_folder(name: &str) -> PathBuf {
    let folder: PathBuf = target_folder().join("fuzz").join(name);
    fs::create_dir_all(&folder).expect(name);
    folder
}

/// Runs a command in which nothing can hang.
fn run_limited(folder: &Folder, command: &str) -> Run {
    folder.shell_with_llvm(&format!("export LLVM_DISABLE_SYMBOLIZATION=1; ulimit -c 0 -t {TOOL_SECONDS}; {command}"))
}

/// Links `objects` and runs the program for at most `seconds` of processor time, which a busy machine does not shorten.
fn link_and_run(objects: &str, seconds: u32) -> String {
    format!("cc {objects} -lm -o program && (ulimit -t {seconds}; exec ./program)")
}

/// The seeds in groups that share a module, so that each tool starts once for many.
fn batches(seeds: Range<u64>, size: u64) -> impl Iterator<Item = Vec<u64>> {
    seeds.clone().step_by(size as usize).map(move |first| (first..seeds.end.min(first + size)).collect())
}

/// The items, with commas between them.
fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<String>>().join(", ")
}
