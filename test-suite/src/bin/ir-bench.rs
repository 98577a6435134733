//! Runs the benchmark of [`test_suite::bench`].

use std::path::PathBuf;

use clap::Parser;
use clap::builder::PossibleValuesParser;
use test_suite::bench::corpus::{self, Program};
use test_suite::bench::jobs::{JOBS, Job};
use test_suite::bench::{Measurement, chart, measure, report};

/// Time the tools beside LLVM's, and print the ratios as Markdown. Missing modules are made in target/corpus
#[derive(Parser)]
struct Arguments {
    /// Just these jobs
    #[arg(value_parser = PossibleValuesParser::new(JOBS.iter().map(|job| job.name)))]
    jobs: Vec<String>,
    /// Just these programs
    #[arg(long, num_args = 1.., value_name = "NAME", value_parser = program_names())]
    only: Vec<String>,
    /// Draw compile time against run time in this SVG file, from the jobs O0 and O2
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

fn main() -> std::io::Result<()> {
    corpus::act_as_compiler_if_asked();
    let Arguments { jobs, only, chart } = Arguments::parse();
    let is_wanted = |names: &[String], name: &str| names.is_empty() || names.iter().any(|it| it == name);
    let programs: Vec<Program> = corpus::programs().into_iter().filter(|it| is_wanted(&only, &it.name)).collect();
    let inputs = |job: &Job| match job.flavor {
        Some(_) => programs.iter().map(Some).collect(),
        None => vec![None],
    };
    let all: Vec<Measurement<'_>> = (JOBS.iter().filter(|job| is_wanted(&jobs, job.name)))
        .flat_map(|job| inputs(job).into_iter().filter_map(move |program| measure(job, program)))
        .inspect(|measurement| eprintln!("{}", measurement.summary()))
        .collect();
    print!("{}", report::by_job(&all));
    if is_wanted(&jobs, "O2") {
        print!("\n{}", report::by_program(&all, "O2"));
    }
    chart.map_or(Ok(()), |path| std::fs::write(path, chart::draw(&all)))
}

fn program_names() -> PossibleValuesParser {
    PossibleValuesParser::new(corpus::programs().into_iter().map(|program| &*program.name.leak()))
}
