//! `ir-opt`: loads a module, runs a pipeline on it, and writes it out with the dumps and reports that were asked for.

mod arguments;
mod remarks;
mod statistics;

use std::io::{self, IsTerminal};
use std::path::Path;

use ir_core::{AttrKind, Module, suggest};
use ir_opt::dump::Dump;
use ir_opt::pass::{self, PASSES, Pass, PassKind};
use ir_opt::{Failure, Options, Pipeline};

pub use self::arguments::Arguments;
use crate::tool::{Exit, Input, Level, Loaded, Outcome, Report, fail, fail_on_file, output};

/// Runs the tool.
pub fn run(arguments: Arguments) -> Outcome {
    let (pipeline, options): (Pipeline, Options) = (arguments.pipeline()?, arguments.options()?);
    if arguments.print_passes {
        return output::write(None, &[list_of_passes()]);
    }
    if arguments.print_pipeline_passes {
        return output::write(None, &[format!("{pipeline}\n")]);
    }
    let Loaded { input, module } = arguments.load.load(arguments.input.as_deref(), &arguments.common)?;
    if let Some(triple) = &arguments.mtriple {
        module.triple = Some(module.context.symbol(triple.as_bytes()));
    }
    arguments.dumps.filter_print_funcs.iter().try_for_each(|name| check_function_name(module, name))?;
    if pipeline.optimizes() && !options.ignore_optnone && is_all_optnone(module) && io::stderr().is_terminal() {
        let message = "every function is marked optnone, as by clang -O0, so the passes have nothing to do";
        Report::new(Level::Warning, message).note("-ignore-optnone optimizes them all the same").emit();
    }

    let report: pass::Report =
        optimize(input, module, &pipeline, &options, arguments.dumps.ir_dump_directory.as_deref())?;
    remarks::emit(input, module, report.remarks(), &arguments.reports)?;
    statistics::emit(&report, &arguments.reports);
    if arguments.disable_output { Ok(()) } else { arguments.output.write(module) }
}

fn optimize(
    input: &Input,
    module: &mut Module,
    pipeline: &Pipeline,
    options: &Options,
    dump_folder: Option<&Path>,
) -> Outcome<pass::Report> {
    if let Some(folder) = dump_folder {
        std::fs::create_dir_all(folder).map_err(|error| fail_on_file("create", folder, &error))?;
    }
    let mut written: Outcome = Ok(());
    let mut sink = |dump: Dump<'_>| match dump {
        Dump::Text(text) => output::write_standard_error(text),
        Dump::File { name, text } => {
            written = written.and_then(|()| output::write(dump_folder.map(|it| it.join(name)).as_deref(), &[text]));
        }
    };
    let report: pass::Report =
        pipeline.run(module, options, &mut sink).map_err(|Failure { culprit, diagnostics }| {
            let exit: Exit = input.fail(&diagnostics);
            culprit.map_or(exit, |pass| {
                fail(Exit::Bug, format!("internal error: the IR is invalid after the pass '{pass}'"))
            })
        })?;
    written.map(|()| report)
}

fn list_of_passes() -> String {
    let width: usize = PASSES.iter().map(|pass| pass.name.len()).max().unwrap_or(0);
    let section = |title: &str, belongs: fn(&&Pass) -> bool| {
        let line = |pass: &Pass| {
            let params: String =
                if pass.params.is_empty() { String::new() } else { format!(" <{}>", pass.params.join(";")) };
            format!("  {:width$}  {}{params}\n", pass.name, pass.summary)
        };
        format!("{title}:\n{}", PASSES.iter().filter(belongs).map(line).collect::<String>())
    };
    section("Module passes", |pass| !matches!(pass.kind, PassKind::Function(_)))
        + &section("Function passes", |pass| matches!(pass.kind, PassKind::Function(_)))
}

fn check_function_name(module: &Module, name: &str) -> Outcome {
    if module.find(name.as_bytes()).is_some_and(|global| module[global].as_function().is_some()) {
        return Ok(());
    }
    let nearest: Option<String> =
        suggest(name, module.definitions().map(|function| pass::display_name(module, function)));
    let report = Report::error(format!("-filter-print-funcs: the module has no function '{name}'"));
    Err(nearest.into_iter().fold(report, |it, nearest| it.note(format!("did you mean '{nearest}'?"))).fail(Exit::Usage))
}

fn is_all_optnone(module: &Module) -> bool {
    let mut functions = module.definitions().peekable();
    functions.peek().is_some() && functions.all(|function| module.function_attrs(function).has(AttrKind::OptNone))
}
