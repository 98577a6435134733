//! `ir-opt`'s flags, and the pipeline and options that they stand for.

use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use ir_opt::dump::{Changes, Dumps, Selection, Style};
use ir_opt::pass::Pass;
use ir_opt::{Options, Pipeline, SyntaxError};
use regex::Regex;

use crate::tool::{CommonFlags, Exit, LoadFlags, ModuleOutput, Outcome, Report, fail};

const EXAMPLES: &str = "\
Examples:
  ir-opt -O2 -b main.ll | ir-asm -o main.o
  ir-opt -passes=inline,sccp,dce main.ll -o main.opt.ll
  ir-opt -O2 -disable-output -print-changed=diff-quiet -filter-print-funcs=main main.ll
  ir-opt -O2 -disable-output -pass-remarks-missed=inline main.ll";

/// Run optimization passes on LLVM IR
#[derive(Parser)]
#[command(name = "ir-opt", version, after_help = EXAMPLES)]
pub struct Arguments {
    /// The module to read [default: standard input]
    pub(super) input: Option<PathBuf>,
    /// The passes to run, in LLVM's syntax; a second -passes appends
    #[arg(short = 'p', long, value_name = "PIPELINE")]
    passes: Vec<String>,
    /// Run the pipeline of a level (0, 1, 2, 3, s or z), before any -passes
    #[arg(short = 'O', value_name = "LEVEL")]
    level: Option<String>,
    #[command(flatten)]
    pub(super) output: ModuleOutput,
    /// Write no IR
    #[arg(long)]
    pub(super) disable_output: bool,
    /// Remove all debug info first
    #[arg(long)]
    strip_debug: bool,
    /// Replace the module's target triple
    #[arg(long, value_name = "TRIPLE")]
    pub(super) mtriple: Option<String>,
    /// The most that an inlined call may cost, at 5 an instruction [default: 225]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    inline_threshold: Option<i32>,
    /// Optimize optnone functions too, as in the output of clang -O0
    #[arg(long)]
    ignore_optnone: bool,
    /// Verify the IR after every pass
    #[arg(long)]
    verify_each: bool,
    /// List the passes
    #[arg(long)]
    pub(super) print_passes: bool,
    /// Print the pipeline instead of running it
    #[arg(long)]
    pub(super) print_pipeline_passes: bool,
    #[command(flatten)]
    pub(super) load: LoadFlags,
    #[command(flatten)]
    pub(super) common: CommonFlags,
    #[command(flatten)]
    pub(super) dumps: DumpFlags,
    #[command(flatten)]
    pub(super) reports: ReportFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Dumps, on standard error")]
pub(super) struct DumpFlags {
    /// Print the IR before these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',')]
    print_before: Vec<String>,
    /// Print the IR after these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',')]
    print_after: Vec<String>,
    /// Print the IR before every pass
    #[arg(long)]
    print_before_all: bool,
    /// Print the IR after every pass
    #[arg(long)]
    print_after_all: bool,
    /// Print what each pass changes: quiet, diff, diff-quiet, cdiff or cdiff-quiet
    #[arg(long, value_name = "HOW", num_args = 0..=1, require_equals = true, hide_possible_values = true)]
    print_changed: Option<Option<ChangeFormat>>,
    /// Print the whole module, not only the function
    #[arg(long)]
    print_module_scope: bool,
    /// Print only these functions
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    pub filter_print_funcs: Vec<String>,
    /// Write each dump to a file in this folder
    #[arg(long, value_name = "FOLDER")]
    pub ir_dump_directory: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum ChangeFormat {
    Quiet,
    Diff,
    DiffQuiet,
    Cdiff,
    CdiffQuiet,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reports, on standard error")]
pub(super) struct ReportFlags {
    /// Count what each pass did
    #[arg(long)]
    pub stats: bool,
    /// As -stats, in JSON
    #[arg(long)]
    pub stats_json: bool,
    /// Time each pass
    #[arg(long)]
    pub time_passes: bool,
    /// Run only the first N passes, and list them all; -1 runs all
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    opt_bisect_limit: Option<i64>,
    /// Tell what the matching passes did
    #[arg(long, value_name = "REGEX")]
    pub pass_remarks: Option<Regex>,
    /// Tell what the matching passes did not do, and why
    #[arg(long, value_name = "REGEX")]
    pub pass_remarks_missed: Option<Regex>,
    /// Write every remark to this file as YAML
    #[arg(long, value_name = "FILE")]
    pub pass_remarks_output: Option<PathBuf>,
}

impl Arguments {
    pub(super) fn pipeline(&self) -> Outcome<Pipeline> {
        let first =
            [self.strip_debug.then(|| "strip-debug".into()), self.level.as_ref().map(|it| format!("default<O{it}>"))];
        let texts: Vec<String> = first.into_iter().flatten().chain(self.passes.iter().cloned()).collect();
        // Each alone first, so that a message quotes only what the user wrote.
        texts.iter().try_for_each(|text| text.parse::<Pipeline>().map(drop)).map_err(explain)?;
        texts
            .iter()
            .map(|text| text.trim())
            .filter(|text| !text.is_empty())
            .collect::<Vec<&str>>()
            .join(",")
            .parse()
            .map_err(explain)
    }

    pub(super) fn options(&self) -> Outcome<Options> {
        let reports: &ReportFlags = &self.reports;
        let every_pass = || reports.pass_remarks_output.as_ref().and_then(|_| Regex::new("").ok());
        Ok(Options {
            inline_threshold: self.inline_threshold.map(i64::from),
            ignore_optnone: self.ignore_optnone,
            verify_each: self.verify_each,
            bisect_limit: reports.opt_bisect_limit,
            statistics: reports.stats || reports.stats_json,
            timing: reports.time_passes,
            passed_remarks: every_pass().or_else(|| reports.pass_remarks.clone()),
            missed_remarks: every_pass().or_else(|| reports.pass_remarks_missed.clone()),
            dumps: self.dumps.wanted()?,
        })
    }
}

impl DumpFlags {
    fn wanted(&self) -> Outcome<Dumps> {
        let rows = |names: &[String]| -> Outcome<Vec<&'static str>> {
            names.iter().map(|name| Pass::named(name).map(|pass| pass.name).map_err(explain)).collect()
        };
        let dumps = Dumps {
            before: Selection { all: self.print_before_all, names: rows(&self.print_before)? },
            after: Selection { all: self.print_after_all, names: rows(&self.print_after)? },
            changes: self.print_changed.map(changes),
            module_scope: self.print_module_scope,
            functions: self.filter_print_funcs.iter().map(|name| name.clone().into_bytes()).collect(),
            as_files: self.ir_dump_directory.is_some(),
        };
        if dumps.as_files && !dumps.any() {
            return Err(fail(
                Exit::Usage,
                "-ir-dump-directory needs a flag that asks for dumps, such as -print-after-all",
            ));
        }
        Ok(dumps)
    }
}

fn changes(format: Option<ChangeFormat>) -> Changes {
    let (style, quiet): (Style, bool) = match format {
        None => (Style::Whole, false),
        Some(ChangeFormat::Quiet) => (Style::Whole, true),
        Some(ChangeFormat::Diff) => (Style::Diff, false),
        Some(ChangeFormat::DiffQuiet) => (Style::Diff, true),
        Some(ChangeFormat::Cdiff) => (Style::ColoredDiff, false),
        Some(ChangeFormat::CdiffQuiet) => (Style::ColoredDiff, true),
    };
    Changes { style, quiet }
}

fn explain(SyntaxError { message, help }: SyntaxError) -> Exit {
    help.into_iter().fold(Report::error(message), Report::note).fail(Exit::Usage)
}
