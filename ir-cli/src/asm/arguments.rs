//! The command line of `ir-asm`, and the part of it that `ir-run` has too.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use ir_asm::target::Features;
use ir_asm::{FileType, FramePointer, Options, RelocationModel, Syntax};

use crate::tool::{CommonFlags, LoadFlags, OutputFlag};

const EXAMPLES: &str = "\
Examples:
  ir-asm main.ll -o main.o && cc main.o
  ir-opt -O2 -b main.ll | ir-asm -mcpu=x86-64-v3 -o main.o
  ir-asm -x86-asm-syntax=intel main.ll | less";

const FILE_TYPES: &[(&str, FileType)] =
    &[("obj", FileType::Object), ("asm", FileType::Assembly), ("null", FileType::Null)];
const MODELS: &[(&str, RelocationModel)] = &[("pic", RelocationModel::Pic), ("static", RelocationModel::Static)];
const SYNTAXES: &[(&str, Syntax)] = &[("att", Syntax::Att), ("intel", Syntax::Intel)];
const FRAME_POINTERS: &[(&str, FramePointer)] =
    &[("none", FramePointer::None), ("non-leaf", FramePointer::NonLeaf), ("all", FramePointer::All)];

/// Compile LLVM IR to an x86-64 ELF object or to assembly text
#[derive(clap::Parser)]
#[command(name = "ir-asm", version, after_help = EXAMPLES)]
pub struct Arguments {
    /// The module to read [default: standard input]
    pub(super) input: Option<PathBuf>,
    #[command(flatten)]
    pub(super) output: OutputFlag,
    /// What to write [default: asm for standard output or a .s name, otherwise obj]
    #[arg(long, value_name = "TYPE", value_parser = one_of(FILE_TYPES))]
    filetype: Option<FileType>,
    #[command(flatten)]
    code: CodeFlags,
    /// What the object may be linked into
    #[arg(long, value_name = "MODEL", value_parser = one_of(MODELS), default_value = "pic")]
    relocation_model: RelocationModel,
    /// Give each function a section of its own
    #[arg(long)]
    function_sections: bool,
    /// Give each variable a section of its own
    #[arg(long)]
    data_sections: bool,
    /// The dialect of assembly text
    #[arg(long, value_name = "SYNTAX", value_parser = one_of(SYNTAXES), default_value = "att")]
    x86_asm_syntax: Syntax,
    /// Print the machine code after a stage, on standard error
    #[arg(long, value_name = "STAGE", value_parser = ["isel", "regalloc"], value_delimiter = ',')]
    print_after: Vec<String>,
    /// Print the time of each stage, on standard error
    #[arg(long)]
    time_passes: bool,
    #[command(flatten)]
    pub(super) load: LoadFlags,
    #[command(flatten)]
    pub(super) common: CommonFlags,
}

/// The flags that decide which instructions are generated.
#[derive(clap::Args)]
pub struct CodeFlags {
    /// How hard to work on the code, from 0 to 3
    #[arg(short = 'O', value_name = "LEVEL", value_parser = clap::value_parser!(u8).range(0..=3), default_value_t = 2)]
    level: u8,
    /// Replace the module's target triple
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<String>,
    /// Replace the module's architecture; only x86-64 is supported
    #[arg(long, value_name = "ARCH")]
    march: Option<String>,
    /// The processor of functions that name none, such as x86-64-v3 or native
    #[arg(long, value_name = "CPU", value_parser = processor)]
    mcpu: Option<String>,
    /// Features to turn on or off, such as +avx2,-bmi
    #[arg(long, value_name = "FEATURES", value_parser = feature, value_delimiter = ',')]
    mattr: Vec<String>,
    /// Which functions keep a frame pointer
    #[arg(long, value_name = "WHICH", value_parser = one_of(FRAME_POINTERS))]
    frame_pointer: Option<FramePointer>,
    /// Check each register allocation
    #[arg(long)]
    verify_machineinstrs: bool,
}

impl Arguments {
    pub(super) fn options(&self) -> Options {
        let is_text: bool = self.output.path().is_none() || self.output.has_extension("s");
        let prints_after = |stage: &str| self.print_after.iter().any(|named| named == stage);
        Options {
            filetype: self.filetype.unwrap_or(if is_text { FileType::Assembly } else { FileType::Object }),
            syntax: self.x86_asm_syntax,
            relocation_model: self.relocation_model,
            function_sections: self.function_sections,
            data_sections: self.data_sections,
            print_after_isel: prints_after("isel"),
            print_after_regalloc: prints_after("regalloc"),
            time_passes: self.time_passes,
            ..self.code.options()
        }
    }
}

impl CodeFlags {
    pub(super) fn options(&self) -> Options {
        let triple: Option<String> = match self.march.as_deref() {
            None => self.mtriple.clone(),
            Some("x86-64" | "x86_64") => self.mtriple.as_deref().map(|triple| with_architecture(triple, "x86_64")),
            Some(other) => Some(other.to_owned()),
        };
        Options {
            level: self.level,
            triple,
            cpu: self.mcpu.clone(),
            features: self.mattr.join(","),
            frame_pointer: self.frame_pointer,
            verify_machine_code: self.verify_machineinstrs,
            ..Options::default()
        }
    }
}

fn with_architecture(triple: &str, architecture: &str) -> String {
    format!("{architecture}{}", triple.find('-').map_or("", |dash| &triple[dash..]))
}

/// A parser of the words in a table.
fn one_of<T: Copy + Send + Sync>(table: &'static [(&'static str, T)]) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(table.iter().map(|entry| entry.0))
        .try_map(|word| table.iter().find(|entry| entry.0 == word).map(|entry| entry.1).ok_or("an unknown word"))
}

fn processor(name: &str) -> Result<String, String> {
    known(name, "processor", Features::processor_names).map(|()| name.to_owned())
}

fn feature(change: &str) -> Result<String, String> {
    known(change.trim_start_matches(['+', '-']), "feature", Features::names).map(|()| change.to_owned())
}

fn known<I: Iterator<Item = &'static str>>(name: &str, what: &str, names: fn() -> I) -> Result<(), String> {
    match ir_core::suggest(name, names()) {
        Some(nearest) if nearest == name => Ok(()),
        Some(nearest) => Err(format!("unknown {what}; did you mean `{nearest}`?")),
        None if name.is_empty() => Ok(()),
        None => Err(format!("unknown {what}")),
    }
}
