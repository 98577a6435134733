//! `--update`: writes a test's CHECK lines from what its tools print, function by function.
//!
//! The test runs once with each `FileCheck %s` replaced by a copy to a file. [`listing`] cuts those outputs into
//! functions, [`captures`] turns a function's lines into patterns, and [`layout`] finds the CHECK lines that they
//! replace.

mod captures;
mod layout;
mod listing;

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::discovery::Test;
use super::script::quoting::Quoting;
use super::script::{Command, Script};
use super::shell::{self, Ending, Execution, Shell};
use crate::tool::output;
use crate::tool::report::describe_file_error;
use layout::{Function, Layout};
use listing::Body;

/// A RUN line that ends in `FileCheck %s`.
struct Run {
    line: usize,
    prefixes: Vec<String>,
    /// The functions in what it gave FileCheck, by name.
    bodies: HashMap<String, Body>,
}

/// A call of FileCheck at the end of a command.
struct FileCheckCall<'a> {
    /// The rest of the command, with the `|` or other operator.
    before: &'a str,
    /// The file that it checks, or `-`.
    input: String,
    prefixes: Vec<String>,
}

/// Refreshes the test file, and says whether that changed it.
pub fn refresh(test: &Test, source: &[u8], script: &Script, shell: &Shell) -> Result<bool, String> {
    let cannot = |reason: &str| format!("{}: error: cannot update the test: {reason}", test.name);
    let source: &str = str::from_utf8(source).map_err(|_| cannot("it is not UTF-8"))?;
    let runs: Vec<Run> = record(test, script, shell).map_err(|reason| cannot(&reason))?;
    let updated: String = rewrite(source, &runs).map_err(|reason| cannot(&reason))?;
    if updated != source {
        output::write(Some(&test.path), &[&updated]).map_err(|_| cannot("it can't be written"))?;
    }
    Ok(updated != source)
}

/// Runs the script, and keeps what FileCheck would have been given.
fn record(test: &Test, script: &Script, shell: &Shell) -> Result<Vec<Run>, String> {
    let copy_of = |line: usize| -> PathBuf { shell.folder.join(format!(".output-{line}")) };
    let mut runs: Vec<Run> = Vec::new();
    let mut commands: Vec<String> = Vec::new();
    for Command { line, text } in &script.commands {
        commands.push(match FileCheckCall::ending(text, &test.path) {
            Some(FileCheckCall { before, input, prefixes }) => {
                runs.push(Run { line: *line, prefixes, bodies: HashMap::default() });
                format!("{before} cat {} > {}", shell::quote(&input), shell::quote(&copy_of(*line).to_string_lossy()))
            }
            // It may check lines that are about to be replaced.
            None if text.contains("FileCheck") || text.contains("ir-filecheck") => {
                format!("eval {} || true", shell::quote(text))
            }
            None => text.clone(),
        });
    }
    let execution: Execution = shell
        .run(commands.iter().map(String::as_str))
        .map_err(|error| describe_file_error("run", Path::new("bash"), &error))?;
    if execution.ending != Ending::Exited(0) {
        let (command, output) = script.commands.iter().zip(&execution.outputs).next_back().ok_or("bash failed")?;
        return Err(format!("the RUN line at line {} failed\n{}", command.line, output.trim_end()));
    }
    for run in &mut runs {
        // A FileCheck behind `||` may never have been reached.
        run.bodies = listing::functions(&String::from_utf8_lossy(&fs::read(copy_of(run.line)).unwrap_or_default()));
    }
    Ok(runs)
}

impl<'a> FileCheckCall<'a> {
    /// The call that ends `command`, if it checks against `test`.
    fn ending(command: &'a str, test: &Path) -> Option<FileCheckCall<'a>> {
        let mut quoting = Quoting::default();
        let separators = command.char_indices().filter(|&(_, character)| {
            let is_separator: bool = matches!(character, '|' | '&' | ';') && quoting.is_bare();
            quoting.advance(character);
            is_separator
        });
        let (before, call): (&str, &str) = command.split_at(separators.last().map_or(0, |(index, _)| index + 1));
        let words: Vec<String> = shlex::split(call)?;
        if !matches!(words.first()?.as_str(), "FileCheck" | "ir-filecheck") || !words.iter().any(|word| test == word) {
            return None;
        }
        let lists = values(&words, "check-prefixes").chain(values(&words, "check-prefix"));
        let prefixes: Vec<String> = lists.flat_map(|list| list.split(',')).map(str::to_owned).collect();
        let redirected: Option<&str> =
            words.iter().enumerate().find_map(|(index, word)| match word.strip_prefix('<')? {
                "" => words.get(index + 1).map(String::as_str),
                file => Some(file),
            });
        let input: String = values(&words, "input-file").next().or(redirected).unwrap_or("-").to_owned();
        Some(FileCheckCall {
            before,
            input,
            prefixes: if prefixes.is_empty() { vec!["CHECK".into()] } else { prefixes },
        })
    }
}

/// The values that `words` give a long flag, in any of its spellings.
fn values<'a>(words: &'a [String], flag: &'a str) -> impl Iterator<Item = &'a str> {
    words.iter().enumerate().filter_map(move |(index, word)| {
        match word.strip_prefix('-')?.trim_start_matches('-').strip_prefix(flag)? {
            "" => words.get(index + 1).map(String::as_str),
            rest => rest.strip_prefix('='),
        }
    })
}

fn rewrite(source: &str, runs: &[Run]) -> Result<String, String> {
    // A prefix that also checks something other than functions, such as an error message, is not ours to rewrite.
    let is_ours = |prefix: &&String| sharing(runs, prefix).all(|run| !run.bodies.is_empty());
    let prefixes: Vec<&str> = runs.iter().flat_map(|run| &run.prefixes).filter(is_ours).map(String::as_str).collect();
    let layout = Layout::of(source, &prefixes);
    let checks = layout.functions.iter().map(|function| checks_for(function, runs, &prefixes));
    Ok(layout.with_checks(&checks.collect::<Result<Vec<Vec<String>>, String>>()?))
}

/// A function's CHECK lines. Each run gets them under its first prefix on which all runs that have that prefix agree.
fn checks_for(function: &Function, runs: &[Run], ours: &[&str]) -> Result<Vec<String>, String> {
    let mut checks: Vec<String> = Vec::new();
    let mut served: Vec<usize> = Vec::new();
    for run in runs.iter().filter(|run| run.prefixes.iter().any(|prefix| ours.contains(&prefix.as_str()))) {
        let Some(body) = run.bodies.get(function.name).filter(|_| !served.contains(&run.line)) else { continue };
        let agrees = |other: &Run| other.bodies.get(function.name) == Some(body) && !served.contains(&other.line);
        let prefix: &String =
            run.prefixes.iter().find(|prefix| sharing(runs, prefix).all(agrees)).ok_or_else(|| {
                format!("the RUN line at line {} needs a check prefix of its own for @{}", run.line, function.name)
            })?;
        served.extend(sharing(runs, prefix).map(|other| other.line));
        checks.extend(captures::check_lines(body, prefix, &function.old_patterns(prefix)));
    }
    Ok(checks)
}

fn sharing<'a>(runs: &'a [Run], prefix: &'a String) -> impl Iterator<Item = &'a Run> {
    runs.iter().filter(move |run| run.prefixes.contains(prefix))
}
