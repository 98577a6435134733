//! Shows the passes' remarks, and writes them as YAML.

use ir_core::{Context, Field, Md, Module};
use ir_opt::pass::{Remark, RemarkKind, display_name};
use regex::Regex;

use super::arguments::ReportFlags;
use crate::tool::report::{self, ErrorFormat};
use crate::tool::{Input, Level, Outcome, Report, output};

/// A place in a source file, or in the input if there is no debug info.
struct Position {
    file: String,
    line: u64,
    column: u64,
}

pub(super) fn emit(input: &Input, module: &Module, remarks: &[Remark], flags: &ReportFlags) -> Outcome {
    for remark in remarks {
        let filter: &Option<Regex> = match remark.kind {
            RemarkKind::Passed => &flags.pass_remarks,
            RemarkKind::Missed => &flags.pass_remarks_missed,
        };
        if filter.as_ref().is_some_and(|filter| filter.is_match(remark.pass)) {
            show(input, &module.context, remark);
        }
    }
    let Some(path) = &flags.pass_remarks_output else { return Ok(()) };
    let documents: Vec<String> = remarks.iter().map(|remark| yaml(input, module, remark)).collect();
    output::write(Some(path.as_path()).filter(|path| path.as_os_str() != "-"), &documents)
}

/// People get LLVM's one line, since a module may have thousands of remarks.
fn show(input: &Input, context: &Context, remark: &Remark) {
    if report::format() != ErrorFormat::Human {
        return message(input, context, remark).emit();
    }
    let unknown = || Position { file: "<unknown>".into(), line: 0, column: 0 };
    let Position { file, line, column } = position(input, context, remark).unwrap_or_else(unknown);
    let text: String = format!("remark: {file}:{line}:{column}: {}", remark.message);
    output::write_standard_error(report::printable(text.as_bytes()) + "\n");
}

fn message<'a>(input: &'a Input, context: &Context, remark: &Remark) -> Report<'a> {
    match (source_position(context, remark.location), remark.offset.get()) {
        (Some(Position { file, line, column }), _) => {
            Report::new(Level::Remark, format!("{file}:{line}:{column}: {}", remark.message))
        }
        (None, Some(offset)) => Report::new(Level::Remark, &remark.message).label(input, input.token_at(offset), ""),
        (None, None) => Report::new(Level::Remark, &remark.message).in_file(input),
    }
}

/// One document in the layout of LLVM's optimization records. A JSON string is a YAML one too.
fn yaml(input: &Input, module: &Module, remark: &Remark) -> String {
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    let place: String =
        position(input, &module.context, remark).map_or(String::new(), |Position { file, line, column }| {
            format!("DebugLoc:        {{ File: {}, Line: {line}, Column: {column} }}\n", quoted(&file))
        });
    let Remark { kind, pass, name, .. } = remark;
    let (function, message): (String, String) =
        (quoted(&display_name(module, remark.function)), quoted(&remark.message));
    format!(
        "--- !{kind:?}\nPass:            {pass}\nName:            {name}\n{place}Function:        {function}\n\
         Args:\n  - String:          {message}\n...\n"
    )
}

fn position(input: &Input, context: &Context, remark: &Remark) -> Option<Position> {
    let in_input = |offset: u32| Position {
        file: input.name().into(),
        line: input.line_number(offset as usize) as u64,
        column: input.column_number(offset as usize) as u64,
    };
    source_position(context, remark.location).or_else(|| remark.offset.get().map(in_input))
}

fn source_position(context: &Context, location: Md) -> Option<Position> {
    let file: Md = context.field(context.field(location, Field::Scope), Field::File);
    (!file.is_null()).then(|| Position {
        file: String::from_utf8_lossy(context.string_field(file, Field::Filename)).into_owned(),
        line: context.number_field(location, Field::Line),
        column: context.number_field(location, Field::Column),
    })
}
