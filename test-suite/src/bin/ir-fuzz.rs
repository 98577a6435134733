//! Runs one of the hunts of [`test_suite::fuzz`] at length.

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use test_suite::fuzz::{Findings, csmith, programs, rules, stress};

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
    /// Small random functions and variations of the tests of the rewrite rules, run before and after ir-opt
    Rules,
    /// Every function of one or two integer instructions, run before and after ir-opt. It takes no seeds
    AllPairs {
        /// The width of the integers
        #[arg(value_parser = clap::value_parser!(u32).range(1..=6))]
        bits: u32,
    },
    /// Random C programs, compared with LLVM and gcc
    Csmith,
    /// Random functions from llvm-stress, which must be optimized and compiled
    Stress,
}

fn main() -> ExitCode {
    let Arguments { hunt, first, count } = Arguments::parse();
    let seeds = first..first + count;
    let findings: Findings = match hunt {
        Hunt::Programs { reference } => programs::hunt(seeds, reference),
        Hunt::Print => {
            print!("{}", programs::module(seeds));
            return ExitCode::SUCCESS;
        }
        Hunt::Rules => rules::hunt(seeds),
        Hunt::AllPairs { bits } => rules::exhaust(bits),
        Hunt::Csmith => csmith::hunt(seeds),
        Hunt::Stress => stress::hunt(seeds),
    };
    println!("{findings}");
    ExitCode::from(u8::from(!findings.faults.is_empty()))
}
