//! Runs one of the hunts of [`test_suite::fuzz`] at length.

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use test_suite::fuzz::{Findings, csmith, programs, stress};

/// Hunt for miscompiles and crashes. The inputs that show a fault are kept in target/fuzz/faults
#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    hunt: Hunt,
    /// The first seed
    #[arg(long, global = true, default_value_t = 0)]
    first: u64,
    /// How many seeds to try
    #[arg(long, global = true, default_value_t = 1000)]
    count: u64,
}

#[derive(Subcommand)]
enum Hunt {
    /// Random IR programs, through passes in any order and both levels of ir-asm
    Programs {
        /// What says which output is right
        #[arg(long, value_enum, default_value_t = programs::Reference::Llvm)]
        reference: programs::Reference,
    },
    /// Print the module of random IR programs for the seeds
    Print,
    /// Random C programs, compared with LLVM and gcc
    Csmith,
    /// Random functions from llvm-stress, which must be optimized and compiled
    Stress,
}

fn main() -> ExitCode {
    let Arguments { hunt, first, count } = Arguments::parse();
    let seeds = first..first + count;
    let findings: Findings = match hunt {
        Hunt::Programs { reference } => programs::hunt(seeds.clone(), reference),
        Hunt::Print => {
            print!("{}", programs::module(seeds));
            return ExitCode::SUCCESS;
        }
        Hunt::Csmith => csmith::hunt(seeds.clone()),
        Hunt::Stress => stress::hunt(seeds.clone()),
    };
    println!("seeds {seeds:?}: {findings}");
    ExitCode::from(u8::from(!findings.faults.is_empty()))
}
