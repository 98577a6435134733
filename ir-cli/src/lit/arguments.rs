//! The flags of `ir-lit`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgAction, Parser};
use regex::{Regex, RegexBuilder};

use crate::tool::CommonFlags;

const EXAMPLES: &str = "\
A lit.toml in a test's folder, or above it, can set suffixes, excludes, features, substitutions and environment.

Examples:
  ir-lit tests/
  ir-lit -s --timeout=60 --xunit-xml-output=results.xml tests/
  ir-lit --update tests/fold.ll";

/// Run the RUN lines of test files
#[derive(Parser, Debug)]
#[command(name = "ir-lit", version, after_help = EXAMPLES)]
pub struct Arguments {
    /// Test files, and folders to search for them
    #[arg(required = true, value_name = "PATH")]
    pub(super) paths: Vec<PathBuf>,
    /// For a failure, show every command that ran, not only the last
    #[arg(short, long, action = ArgAction::Count)]
    pub(super) verbose: u8,
    /// Show the commands and output of every test
    #[arg(short = 'a', long)]
    pub(super) show_all: bool,
    /// Don't list the tests that pass
    #[arg(short, long)]
    pub(super) succinct: bool,
    /// Print nothing but failures
    #[arg(short, long)]
    pub(super) quiet: bool,
    /// Draw no progress bar on a terminal
    #[arg(long)]
    pub(super) no_progress_bar: bool,
    /// Run only the tests whose path matches
    #[arg(long, value_name = "REGEX", value_parser = caseless_regex)]
    pub(super) filter: Option<Regex>,
    /// Leave out the tests whose path matches
    #[arg(long, value_name = "REGEX", value_parser = caseless_regex)]
    pub(super) filter_out: Option<Regex>,
    /// List the tests instead of running them
    #[arg(long)]
    pub(super) show_tests: bool,
    /// End a test, and all that it started, after this long; 0 means never
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Deal the tests into this many shards
    #[arg(long, value_name = "M", requires = "run_shard")]
    pub(super) num_shards: Option<NonZeroUsize>,
    /// Run this shard, from 1 to M
    #[arg(long, value_name = "N", requires = "num_shards")]
    pub(super) run_shard: Option<NonZeroUsize>,
    /// Write the results to this file, as JUnit XML
    #[arg(long, value_name = "FILE")]
    pub(super) xunit_xml_output: Option<PathBuf>,
    /// Write each function's CHECK lines from the tool's output, then run the test
    #[arg(long, alias = "update-tests")]
    pub(super) update: bool,
    /// Search this folder first for the commands of RUN lines
    #[arg(long, value_name = "FOLDER")]
    pub(super) path: Vec<PathBuf>,
    /// Keep the tests' files (%t) below this folder [default: a temporary one, kept after a failure]
    #[arg(long, value_name = "FOLDER")]
    pub(super) output_dir: Option<PathBuf>,
    #[command(flatten)]
    pub(super) common: CommonFlags,
}

impl Arguments {
    pub(super) fn time_limit(&self) -> Option<Duration> {
        self.timeout.filter(|limit| !limit.is_zero())
    }
}

fn caseless_regex(text: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(text).case_insensitive(true).build()
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("expected a number of seconds")
}
