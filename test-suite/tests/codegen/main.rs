//! Seeded programs that are compiled, linked with `cc` and run.

mod abi;
mod loops;
mod operations;
mod pressure;
mod vectors;

use test_suite::{Folder, seeds};

/// Compiles `program.ll` at both levels with the allocation checker on, links it with `extra`, and gives the outputs.
fn run_at_both_levels(folder: &Folder, flags: &str, extra: &str) -> [String; 2] {
    ["-O0", "-O2"].map(|level| {
        let compile = format!("ir-asm {level} {flags} -verify-machineinstrs program.ll -o program.o");
        folder.shell(&format!("{compile} && cc program.o {extra} -o program && ./program")).success()
    })
}
