//! FileCheck's flags.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::{ArgAction, Parser, ValueEnum};

use super::text::{Spacing, is_word_byte};
use crate::tool::report::ErrorFormat;
use crate::tool::{Exit, Outcome, fail};

const DEFAULT_CONTEXT_LINES: usize = 5;
const EXAMPLES: &str = "\
Flags are also taken from the environment variable FILECHECK_OPTS.

Examples:
  ir-opt -passes=sccp test.ll | ir-filecheck test.ll
  ir-filecheck test.ll --input-file out.ll --check-prefixes=CHECK,O2 --implicit-check-not=alloca";

/// Check text against the CHECK lines of a file
#[derive(Parser, Debug)]
#[command(name = "ir-filecheck", version, after_help = EXAMPLES)]
pub struct Arguments {
    /// The file that holds the CHECK lines
    pub(super) check_file: Option<PathBuf>,
    /// Check this file instead of standard input
    #[arg(long, value_name = "FILE")]
    pub(super) input_file: Option<PathBuf>,
    /// What directives begin with [default: CHECK]
    #[arg(long, visible_alias = "check-prefix", value_name = "A,B", value_delimiter = ',')]
    check_prefixes: Vec<String>,
    /// What hides the rest of a line [default: COM,RUN]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    comment_prefixes: Vec<String>,
    /// Accept a prefix that no directive has
    #[arg(long)]
    pub(super) allow_unused_prefixes: bool,
    /// Accept an empty input
    #[arg(long)]
    pub(super) allow_empty: bool,
    /// Put a CHECK-NOT with this pattern around every other check
    #[arg(long, value_name = "PATTERN")]
    pub(super) implicit_check_not: Vec<OsString>,
    /// Make a positive match cover its whole line
    #[arg(long)]
    pub(super) match_full_lines: bool,
    /// Match spaces and tabs exactly
    #[arg(long)]
    pub(super) strict_whitespace: bool,
    /// Match letters of either case
    #[arg(long)]
    pub(super) ignore_case: bool,
    /// Define a string variable, or with -D#NAME=VALUE a numeric one
    #[arg(short = 'D', value_name = "NAME=VALUE")]
    pub(super) definitions: Vec<OsString>,
    /// At each CHECK-LABEL, forget the variables that lack a leading $
    #[arg(long)]
    pub(super) enable_var_scope: bool,
    /// Let CHECK-DAG matches overlap
    #[arg(long)]
    pub(super) allow_deprecated_dag_overlap: bool,
    /// When to print the annotated input [default: fail]
    #[arg(long, value_name = "WHEN")]
    dump_input: Vec<DumpInput>,
    /// Which of its lines to print
    #[arg(long, value_name = "LINES")]
    dump_input_filter: Vec<DumpFilter>,
    /// How many lines to print around those [default: 5]
    #[arg(long, value_name = "N")]
    dump_input_context: Vec<usize>,
    /// Show matches too; -vv adds exclusions that held and discarded CHECK-DAG matches
    #[arg(short = 'v', action = ArgAction::Count)]
    pub(super) verbosity: u8,
    /// Use colour, or with =false don't, whatever standard error is
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub(super) color: Option<bool>,
    /// How to print diagnostics
    #[arg(long, value_name = "FORMAT", value_enum, default_value_t)]
    pub(super) error_format: ErrorFormat,
}

/// When the annotated input is printed. Of several, the first listed here wins.
#[derive(ValueEnum, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum DumpInput {
    Help,
    Always,
    Fail,
    Never,
}

/// Which lines of the annotated input are printed. Of several, the first listed here wins.
#[derive(ValueEnum, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum DumpFilter {
    All,
    AnnotationFull,
    Annotation,
    Error,
}

/// The words that begin directives and comments.
pub(super) struct Prefixes<'a> {
    pub checks: Vec<&'a str>,
    pub comments: Vec<&'a str>,
    /// Whether `checks` is `CHECK` because the user named none.
    pub is_default: bool,
}

/// The process's arguments, after those in `FILECHECK_OPTS`.
pub fn command_line() -> Vec<OsString> {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    let options: String = std::env::var("FILECHECK_OPTS").unwrap_or_default();
    let after_program: usize = words.len().min(1);
    words.splice(after_program..after_program, shlex::Shlex::new(&options).map(OsString::from));
    words
}

impl Arguments {
    pub(super) fn prefixes(&self) -> Outcome<Prefixes<'_>> {
        fn given_or<'a>(given: &'a [String], default: &[&'a str]) -> Vec<&'a str> {
            if given.is_empty() { default.to_vec() } else { given.iter().map(String::as_str).collect() }
        }
        let checks: Vec<&str> = given_or(&self.check_prefixes, &["CHECK"]);
        let comments: Vec<&str> = given_or(&self.comment_prefixes, &["COM", "RUN"]);
        let all: Vec<&str> = [checks.as_slice(), &comments].concat();
        for (index, prefix) in all.iter().enumerate() {
            if prefix.is_empty() || !prefix.bytes().all(is_word_byte) {
                return Err(fail(Exit::Usage, format!("prefix '{prefix}' must be made of letters, digits, - and _")));
            }
            if all[..index].contains(prefix) {
                return Err(fail(Exit::Usage, format!("'{prefix}' is among the check and comment prefixes twice")));
            }
        }
        Ok(Prefixes { checks, comments, is_default: self.check_prefixes.is_empty() })
    }

    pub(super) fn spacing(&self) -> Spacing {
        if self.strict_whitespace { Spacing::Exact } else { Spacing::Collapsed }
    }

    pub(super) fn dump_input(&self) -> DumpInput {
        // The annotated input is for people; it would be in the way of a script that reads the messages.
        let default = if self.error_format == ErrorFormat::Human { DumpInput::Fail } else { DumpInput::Never };
        self.dump_input.iter().copied().min().unwrap_or(default)
    }

    pub(super) fn dump_filter(&self) -> DumpFilter {
        let default = if self.dump_input() == DumpInput::Always { DumpFilter::All } else { DumpFilter::Error };
        self.dump_input_filter.iter().copied().min().unwrap_or(default)
    }

    pub(super) fn dump_context(&self) -> usize {
        self.dump_input_context.iter().copied().max().unwrap_or(DEFAULT_CONTEXT_LINES)
    }
}
