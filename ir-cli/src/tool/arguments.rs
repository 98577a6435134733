//! The command line: LLVM's spellings rewritten for clap, and the flags that the tools share.
//!
//! LLVM's tools take a long flag with one dash, where clap would read `-opt-bisect-limit=3` as `-o pt-bisect-limit=3`.
//! So each word is looked up in the tool's own clap definition and respelled first:
//!
//! ```text
//! -passes dce  -verify-each=true  --O2  -pases=dce      =>      --passes=dce  --verify-each  -O2  --pases=dce
//! ```

use std::ffi::{OsStr, OsString};
use std::num::NonZeroUsize;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use clap::{Arg, ArgAction, Command, ValueEnum};

use super::report::{self, ErrorFormat};
use super::{Exit, Outcome, output};

/// The one-letter flags whose value may follow without a separator, as in `-O2`. Were `-o` one of them, a misspelled
/// long flag could name an output file.
const GLUED_FLAGS: &[u8] = b"DOUjl";

/// `-j` and `--error-format`.
#[derive(clap::Args, Clone, Debug)]
pub struct CommonFlags {
    /// Use this many threads [default: all cores]
    #[arg(short = 'j', long, visible_alias = "threads", value_name = "N", display_order = 900)]
    pub jobs: Option<NonZeroUsize>,
    /// How to print diagnostics
    #[arg(long, value_enum, value_name = "FORMAT", default_value_t, display_order = 901)]
    pub error_format: ErrorFormat,
}

/// `-o`.
#[derive(clap::Args, Clone, Debug)]
pub struct OutputFlag {
    /// Write to this file instead of standard output
    #[arg(short = 'o', long = "output", value_name = "FILE")]
    output: Option<PathBuf>,
}

impl OutputFlag {
    /// The file that was named, or `None` for standard output.
    pub fn path(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| *path != Path::new("-"))
    }

    /// Whether a file was named that ends in `.extension`.
    pub fn has_extension(&self, extension: &str) -> bool {
        self.path().and_then(Path::extension).is_some_and(|found| found == extension)
    }

    /// Writes text, one chunk after the other. See [`output::write`].
    pub fn write(&self, chunks: &[impl AsRef<[u8]>]) -> Outcome {
        output::write(self.path(), chunks)
    }

    /// Writes binary data, which a terminal is spared. See [`output::write_binary`].
    pub fn write_binary(&self, chunks: &[impl AsRef<[u8]>]) -> Outcome {
        output::write_binary(self.path(), chunks)
    }
}

/// Parses a command line, whose first word is the program. `--help` and `--version` end with `Err(Exit::Success)`.
pub fn parse<A: clap::Parser>(words: Vec<OsString>) -> Outcome<A> {
    let mut command: Command = A::command().args_override_self(true);
    command.build();
    let words: Vec<OsString> = respell(&command, words);
    // Taken from the words, not from clap's result, so that it holds for clap's own errors too.
    let format = words.iter().rev().find_map(|word| word.to_str()?.strip_prefix("--error-format="));
    if let Some(Ok(format)) = format.map(|name| ErrorFormat::from_str(name, false)) {
        report::set_format(format);
    }
    command.try_get_matches_from_mut(words).and_then(|mut found| A::from_arg_matches_mut(&mut found)).map_err(explain)
}

fn explain(error: clap::Error) -> Exit {
    if error.use_stderr() && report::format() != ErrorFormat::Human {
        let text: String = error.render().to_string();
        let message: &str = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        return super::fail(Exit::Usage, message.split_whitespace().collect::<Vec<&str>>().join(" "));
    }
    // There is nobody to tell if this stream is closed.
    error.print().ok();
    if error.use_stderr() { Exit::Usage } else { Exit::Success }
}

fn respell(command: &Command, words: Vec<OsString>) -> Vec<OsString> {
    let runs_a_program: bool = command.get_positionals().any(Arg::is_trailing_var_arg_set);
    let mut words = words.into_iter().peekable();
    let mut respelled: Vec<OsString> = words.next().into_iter().collect();
    while let Some(word) = words.next() {
        if word == "--" {
            respelled.push(word);
            break;
        }
        if let Some(flag) = word.as_bytes().strip_prefix(b"-").filter(|flag| !flag.is_empty()) {
            respell_flag(command, flag.strip_prefix(b"-").unwrap_or(flag), &mut words, &mut respelled);
            continue;
        }
        respelled.push(word);
        if runs_a_program {
            // What follows the input belongs to the program.
            respelled.push(words.next_if(|next| next == "--").unwrap_or_else(|| "--".into()));
            break;
        }
    }
    respelled.extend(words);
    respelled
}

/// Adds one flag, given without its dashes, to `respelled`, taking its value from `rest` if need be.
fn respell_flag(
    command: &Command,
    flag: &[u8],
    rest: &mut impl Iterator<Item = OsString>,
    respelled: &mut Vec<OsString>,
) {
    let (name, value): (&[u8], Option<&[u8]>) = match memchr::memchr(b'=', flag) {
        Some(equals) => (&flag[..equals], Some(&flag[equals + 1..])),
        None => (flag, None),
    };
    let (dashes, argument): (&str, &Arg) = match (find_long(command, name), name) {
        (Some(argument), _) => ("--", argument),
        (None, &[letter]) if let Some(argument) = find_short(command, letter) => ("-", argument),
        // An unknown flag gets two dashes, for which clap suggests the nearest.
        (None, _) => return respelled.push(join(if is_short_run(command, flag) { "-" } else { "--" }, flag)),
    };
    let is_switch: bool = matches!(argument.get_action(), ArgAction::SetTrue);
    match value {
        Some(b"true" | b"1") if is_switch => respelled.push(join(dashes, name)),
        Some(b"false" | b"0") if is_switch => respelled.retain(|earlier| *earlier != join(dashes, name)),
        None if needs_value(argument)
            && let Some(value) = rest.next() =>
        {
            respelled.push(join(dashes, &[name, b"=", value.as_bytes()].concat()))
        }
        _ => respelled.push(join(dashes, flag)),
    }
}

/// Whether `letters` are one-letter switches, perhaps followed by a flag with its value, as in `-svj4`.
fn is_short_run(command: &Command, letters: &[u8]) -> bool {
    for &letter in letters {
        match find_short(command, letter) {
            Some(argument) if argument.get_action().takes_values() => return GLUED_FLAGS.contains(&letter),
            Some(_) => {}
            None => return false,
        }
    }
    true
}

fn find_long<'a>(command: &'a Command, name: &[u8]) -> Option<&'a Arg> {
    command.get_arguments().find(|argument| {
        let mut names = argument.get_long().into_iter().chain(argument.get_all_aliases().unwrap_or_default());
        names.any(|known: &str| known.as_bytes() == name)
    })
}

fn find_short(command: &Command, letter: u8) -> Option<&Arg> {
    command.get_arguments().find(|argument| argument.get_short() == Some(char::from(letter)))
}

fn needs_value(argument: &Arg) -> bool {
    argument.get_num_args().is_some_and(|count| count.min_values() == 1)
}

fn join(dashes: &str, flag: &[u8]) -> OsString {
    let mut word = OsString::from(dashes);
    word.push(OsStr::from_bytes(flag));
    word
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[derive(clap::Parser)]
    struct Optimizer {
        input: Option<PathBuf>,
        #[arg(short, long)]
        passes: Vec<String>,
        #[arg(short = 'O')]
        level: Option<u8>,
        #[arg(short = 'S')]
        text: bool,
        #[arg(long)]
        verify_each: bool,
        #[arg(long)]
        opt_bisect_limit: Option<i32>,
        #[arg(long, num_args = 0..=1, require_equals = true)]
        print_changed: Option<Option<String>>,
        #[command(flatten)]
        output: OutputFlag,
        #[command(flatten)]
        common: CommonFlags,
    }

    #[derive(clap::Parser)]
    struct Runner {
        input: PathBuf,
        #[arg(short)]
        libraries: Vec<String>,
        #[arg(trailing_var_arg = true)]
        arguments: Vec<String>,
    }

    fn respelled<A: CommandFactory>(line: &str) -> String {
        let mut command = A::command();
        command.build();
        let words = respell(&command, ["tool"].into_iter().chain(line.split(' ')).map(OsString::from).collect());
        words[1..].join(OsStr::new(" ")).into_string().unwrap()
    }

    #[test]
    fn flags_take_llvm_spellings() {
        for (given, wanted) in [
            ("-passes=dce x.ll -passes sccp", "--passes=dce x.ll --passes=sccp"),
            ("-opt-bisect-limit -1 -o - -", "--opt-bisect-limit=-1 -o=- -"),
            ("-O2 --O2 --S -Sj4 -p dce", "-O2 -O2 -S -Sj4 -p=dce"),
            ("-verify-each=true", "--verify-each"),
            ("-verify-each -S -verify-each=0", "-S"),
            ("-print-changed x.ll -print-changed=diff", "--print-changed x.ll --print-changed=diff"),
            ("-- -passes", "-- -passes"),
        ] {
            assert_eq!(respelled::<Optimizer>(given), wanted);
        }
    }

    #[test]
    fn a_misspelled_flag_is_not_a_short_flag_with_a_value() {
        assert_eq!(respelled::<Optimizer>("-opt-bisect-limt=3 -pases=dce"), "--opt-bisect-limt=3 --pases=dce");
    }

    #[test]
    fn words_after_the_input_go_to_the_program() {
        assert_eq!(respelled::<Runner>("-lm x.ll -help -l"), "-lm x.ll -- -help -l");
        assert_eq!(respelled::<Runner>("x.ll -- -help"), "x.ll -- -help");
    }
}
