//! `ir-diff`: shows how two modules differ in meaning, whatever their local names, numbering and order.
//!
//! Both modules are printed, so whatever the printer knows of is compared. [`listing`] cuts the text into items, and
//! [`shape`] sets apart the names that mean nothing. [`items`] and [`lines`] work out which of those stands for which,
//! [`changes`] gathers what is left over, and [`render`] writes it.

mod changes;
mod ignore;
mod items;
mod lines;
mod listing;
mod pairing;
mod render;
mod shape;

use std::io;
use std::path::{Path, PathBuf};

use clap::Parser;
use ir_core::{parallel, print};

use crate::tool::{self, CommonFlags, Exit, LoadFlags, Loaded, Outcome, OutputFlag, Report, output};
use changes::{Change, Counts};
use ignore::Ignored;
use items::Comparison;
use listing::{Item, Kind, Listing};
use render::Summary;
use shape::{Shaped, Shaper};

/// About how much text an instruction takes, to weigh jobs by.
const BYTES_PER_INSTRUCTION: usize = 50;
const EXAMPLES: &str = "\
Exits 0 if the modules are the same, 1 if they differ, and 2 if one is invalid or can't be read.

Examples:
  ir-diff before.ll after.ll
  ir-opt -O2 code.ll | ir-diff --stat code.ll -
  ir-diff --function=main --ignore=debug-info,attributes before.ll after.ll";

/// Show how two modules differ in meaning
#[derive(Parser, Debug)]
#[command(name = "ir-diff", version, after_help = EXAMPLES)]
pub struct Arguments {
    /// The module before, as text or binary; - is standard input
    old: PathBuf,
    /// The module after
    new: PathBuf,
    /// Print the instruction counts of the functions that differ
    #[arg(long, conflicts_with = "json")]
    stat: bool,
    /// Print the differences as JSON
    #[arg(long)]
    json: bool,
    /// Compare only these functions, and the types, attributes and metadata that they use
    #[arg(long = "function", value_name = "NAME", value_delimiter = ',')]
    functions: Vec<String>,
    /// Leave these out of the comparison
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    ignore: Vec<Ignored>,
    /// Show this many unchanged lines around a change
    #[arg(short = 'U', long, visible_alias = "unified", value_name = "N", default_value_t = 3)]
    context: usize,
    #[command(flatten)]
    load: LoadFlags,
    #[command(flatten)]
    output: OutputFlag,
    #[command(flatten)]
    common: CommonFlags,
}

/// One of the two modules.
struct Side<'a> {
    listing: &'a Listing<'a>,
    /// By the index of the item.
    shaped: Vec<Shaped<'a>>,
}

/// Runs the tool.
pub fn run(arguments: Arguments) -> Outcome {
    if arguments.old == Path::new("-") && arguments.new == Path::new("-") {
        return Err(tool::fail(Exit::Usage, "only one of the modules can come from standard input"));
    }
    let (old_name, old_text): (&str, &str) = printed(&arguments.old, &arguments)?;
    let (new_name, new_text): (&str, &str) = printed(&arguments.new, &arguments)?;

    let [old, new] = tool::keep_until_exit([Listing::new(old_text), Listing::new(new_text)]);
    old.keep_names_of(new);
    new.keep_names_of(old);
    let only: Vec<String> =
        arguments.functions.iter().map(|name| find_function(name, [old, new])).collect::<Outcome<_>>()?;
    let [old, new] = tool::keep_until_exit([Side::new(old), Side::new(new)]);
    let changes: Vec<Change> =
        changes::collect(tool::keep_until_exit(Comparison::new(old, new, &only)), &only, arguments.context);

    let instructions = Counts { before: old.instruction_count(&only), after: new.instruction_count(&only) };
    let summary = Summary { old: old_name, new: new_name, identical: changes.is_empty(), instructions, changes };
    let text: String = match (arguments.stat, arguments.json) {
        (true, _) => summary.table(),
        (_, true) => summary.json(),
        _ => summary.unified(arguments.output.path().is_none() && output::wants_color(&io::stdout())),
    };
    arguments.output.write(&[text])?;
    if summary.identical { Ok(()) } else { Err(Exit::Invalid) }
}

/// Loads a module, and gives the name of its file and the text to compare.
fn printed(path: &Path, arguments: &Arguments) -> Outcome<(&'static str, &'static str)> {
    // Exit 1 would say that the modules differ.
    let trouble = |exit: Exit| if exit == Exit::Invalid { Exit::Usage } else { exit };
    let Loaded { input, module } = arguments.load.load(Some(path), &arguments.common).map_err(trouble)?;
    arguments.ignore.iter().for_each(|ignored| ignored.remove_from(module));
    let text = String::from_utf8(print::module_with_marked_types(module).concat()).expect("the printer writes ASCII");
    Ok((input.name(), text.leak()))
}

/// A function's name as the listings spell it. The user may leave out its `@` and its quotes.
fn find_function(name: &str, listings: [&Listing; 2]) -> Outcome<String> {
    fn bare(name: &str) -> &str {
        name.trim_start_matches('@').trim_matches('"')
    }
    let functions = listings.iter().flat_map(|listing| &listing.items).filter(|item| item.kind == Kind::Function);
    if let Some(found) = functions.clone().find(|item| bare(item.name) == bare(name)) {
        return Ok(found.name.to_owned());
    }
    let mut report = Report::error(format!("neither module has a function named '{name}'"));
    if let Some(nearest) = ir_core::suggest(bare(name), functions.map(|item| bare(item.name))) {
        report = report.note(format!("did you mean '{nearest}'?"));
    }
    Err(report.fail(Exit::Usage))
}

impl<'a> Side<'a> {
    fn new(listing: &'a Listing<'a>) -> Side<'a> {
        let weight = |&item: &usize| listing.items[item].text.len().div_ceil(BYTES_PER_INSTRUCTION);
        Side { listing, shaped: parallel::map(0..listing.items.len(), weight, || Shaper::new(listing), Shaper::shape) }
    }

    /// In the functions with these names, or with none in all.
    fn instruction_count(&self, only: &[String]) -> usize {
        let wanted =
            self.listing.items.iter().filter(|item| only.is_empty() || only.iter().any(|name| name == item.name));
        wanted.filter_map(Item::instruction_count).sum()
    }
}
