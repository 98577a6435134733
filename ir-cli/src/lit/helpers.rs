//! `not`, `count` and `split-file`: the small commands of RUN lines. `ir-lit` is each of them when linked to by that
//! name.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, ExitStatus};

use clap::Parser;

use crate::tool::report::describe_file_error;
use crate::tool::{self, Exit, Input, Outcome, Report, fail, fail_on_file, output};

/// The names that the helpers go by.
pub(super) const NAMES: [&str; 3] = ["not", "count", "split-file"];

/// Run a command, and succeed if it fails without crashing
#[derive(Parser)]
#[command(name = "not")]
struct Not {
    /// Succeed only if it crashes
    #[arg(long)]
    crash: bool,
    program: PathBuf,
    #[arg(trailing_var_arg = true)]
    arguments: Vec<OsString>,
}

/// Succeed if standard input has this many lines
#[derive(Parser)]
#[command(name = "count")]
struct Count {
    lines: usize,
}

/// Write the parts of a file, each begun by a line such as `;--- name`, to a folder
#[derive(Parser)]
#[command(name = "split-file")]
struct SplitFile {
    input: PathBuf,
    folder: PathBuf,
    /// Pad each part with empty lines, so that its lines keep their numbers
    #[arg(long, overrides_with = "no_leading_lines")]
    leading_lines: bool,
    /// Don't pad (the default)
    #[arg(long)]
    no_leading_lines: bool,
}

/// If the program was started under a helper's name, runs that helper and ends the process.
pub fn run_if_named() {
    let program: PathBuf = std::env::args_os().next().unwrap_or_default().into();
    match program.file_name().and_then(OsStr::to_str) {
        Some("not") => tool::main(not),
        Some("count") => tool::main(count),
        Some("split-file") => tool::main(split_file),
        _ => {}
    }
}

fn not(Not { crash, program, arguments }: Not) -> Outcome {
    let status: ExitStatus = Command::new(&program)
        .args(arguments)
        .status()
        .map_err(|error| fail(Exit::Invalid, describe_file_error("run", &program, &error)))?;
    // A test that expects one of our tools to refuse its input must not pass because the tool broke down.
    let is_ours: bool = program.file_name().is_some_and(|name| name.as_bytes().starts_with(b"ir-"));
    let has_crashed: bool = status.signal().is_some() || (is_ours && status.code() == Some(Exit::Bug.code()));
    let problem: &str = match (crash, has_crashed) {
        (true, false) => "was to crash, and did not",
        (false, true) => "was to fail, and crashed",
        (false, false) if status.success() => "was to fail, and succeeded",
        _ => return Ok(()),
    };
    Err(fail(Exit::Invalid, format!("not: '{}' {problem} ({status})", program.display())))
}

fn count(Count { lines }: Count) -> Outcome {
    match memchr::memchr_iter(b'\n', Input::read(None)?.bytes()).count() {
        found if found == lines => Ok(()),
        found => Err(fail(Exit::Invalid, format!("count: expected {lines} lines, got {found}"))),
    }
}

fn split_file(arguments: SplitFile) -> Outcome {
    let input = Input::read(Some(&arguments.input))?;
    let mut parts: Vec<(&Path, Vec<u8>)> = Vec::new();
    for (index, line) in input.text().split_inclusive(|&byte| byte == b'\n').enumerate() {
        let Some(name) = part_name(line) else {
            parts.last_mut().into_iter().for_each(|(_, content)| content.extend_from_slice(line));
            continue;
        };
        let is_inside: bool = name.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        if !is_inside || name.file_name().is_none() || parts.iter().any(|(earlier, _)| *earlier == name) {
            let report = Report::error("a part needs a name of its own, inside the output folder");
            return Err(report.label(&input, input.line_range(index + 1), "").fail(Exit::Invalid));
        }
        parts.push((name, vec![b'\n'; if arguments.leading_lines { index + 1 } else { 0 }]));
    }
    if parts.is_empty() {
        return Err(Report::error("no line begins a part, as `;--- name` does").in_file(&input).fail(Exit::Invalid));
    }
    parts.iter().try_for_each(|(name, content)| {
        let path: PathBuf = arguments.folder.join(name);
        let folder: &Path = output::folder_of(&path);
        fs::create_dir_all(folder).map_err(|error| fail_on_file("create", folder, &error))?;
        output::write(Some(&path), &[content])
    })
}

/// The name in a line of `//` or any one character, then `--- `.
fn part_name(line: &[u8]) -> Option<&Path> {
    let after_opener: &[u8] = line.strip_prefix(b"//").or(line.get(1..))?;
    Some(Path::new(OsStr::from_bytes(after_opener.strip_prefix(b"--- ")?.trim_ascii())))
}
