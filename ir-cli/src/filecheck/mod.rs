//! `ir-filecheck`: checks text against the CHECK lines of a file, with FileCheck's language and exit codes.
//!
//! [`syntax`] reads the directives, [`matching`] runs them over the input and notes what it found, and [`messages`]
//! turns those findings into errors and an annotated copy of the input.

mod arguments;
mod matching;
mod messages;
mod syntax;
mod text;
mod variables;

pub use arguments::{Arguments, command_line};

use crate::tool::{Exit, Input, Outcome, Report, output, report};
use arguments::{DumpInput, Prefixes};
use matching::Finding;
use syntax::{CheckFile, Reader};
use text::Text;
use variables::Variables;

/// Runs the tool. A failed check exits 1; a fault in the check file or the command line, or an empty input, exits 2.
pub fn run(arguments: Arguments) -> Outcome {
    if let Some(color) = arguments.color {
        report::set_color(color);
    }
    if arguments.dump_input() == DumpInput::Help {
        return output::write(None, &[messages::DUMP_HELP]);
    }
    let Some(check_path) = &arguments.check_file else {
        return Err(Report::error("no check file is named").note("usage: ir-filecheck FILE < INPUT").fail(Exit::Usage));
    };
    check(&arguments, Input::read(Some(check_path))?, || Input::read(arguments.input_file.as_deref()))
}

/// Checks an input against a check file. The input is asked for only once the check file has been found right.
pub fn check(arguments: &Arguments, check_file: Input, input: impl FnOnce() -> Outcome<Input>) -> Outcome {
    let prefixes: Prefixes = arguments.prefixes()?;
    let check_text = Text::new(check_file, arguments.spacing());
    let definitions: Vec<Text> = arguments.definitions.iter().map(Text::from_argument).collect();
    let implicit: Vec<Text> = arguments.implicit_check_not.iter().map(Text::from_argument).collect();

    let mut variables = Variables::default();
    let reader = Reader::new(arguments, &prefixes, &mut variables);
    let check_file: CheckFile = reader.read(&definitions, &implicit, &check_text)?;

    let input: Text = text_to_check(input()?, arguments)?;
    let findings: Vec<Finding> = matching::check(&check_file, &input, &mut variables, arguments);
    messages::print(&findings, &input, arguments);
    if findings.iter().any(Finding::is_failure) { Err(Exit::Invalid) } else { Ok(()) }
}

fn text_to_check(input: Input, arguments: &Arguments) -> Outcome<Text> {
    if input.bytes().is_empty() && !arguments.allow_empty {
        let note = "the command before has probably failed; if no output is right, pass --allow-empty";
        return Err(Report::error("there is nothing to check").in_file(&input).note(note).fail(Exit::Usage));
    }
    Ok(Text::new(input, arguments.spacing()))
}
