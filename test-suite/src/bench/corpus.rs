//! Turns the programs under `test-suite/corpus` into one module each, with clang, rustc and `llvm-link`.
//!
//! The C libraries come as crates. Cargo builds those once with this program in place of the C compiler, which shows
//! what files they consist of. Modules are kept under `target`, and made only when they are missing.

use std::collections::BTreeMap;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde::{Deserialize, Serialize};

use crate::{Folder, Run, llvm_folder, project_root, target_folder};

/// Names the log while this program stands in for the C compiler.
const LOG_VARIABLE: &str = "IR_BENCH_COMPILER_LOG";

/// The state in which a front end leaves a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavor {
    /// For `-O2`, before any pass.
    Raw,
    O0,
    /// As `Raw`, with debug info.
    Debug,
}

/// An entry of `corpus.toml`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Program {
    #[serde(skip)]
    pub name: String,
    pub link: Vec<String>,
    pub held_out: bool,
    sources: Vec<String>,
    #[serde(rename = "crate")]
    library: Option<String>,
    cargo: Option<String>,
}

/// One call of the C compiler.
#[derive(Deserialize, Serialize, PartialEq, Eq, PartialOrd, Ord)]
struct Unit {
    source: String,
    library: String,
    folder: PathBuf,
    flags: Vec<String>,
}

/// The programs, by name.
pub fn programs() -> Vec<Program> {
    let text: String = fs::read_to_string(source_folder().join("corpus.toml")).expect("corpus.toml");
    let table: BTreeMap<String, Program> = toml::from_str(&text).expect("corpus.toml");
    table.into_iter().map(|(name, program)| Program { name, ..program }).collect()
}

/// If cargo has called this program as its C compiler, notes the call and becomes `cc`.
pub fn act_as_compiler_if_asked() {
    let Some(log) = env::var_os(LOG_VARIABLE) else { return };
    let words: Vec<String> = env::args().skip(1).collect();
    let is_source = |last: &&String| last.ends_with(".c") && !last.contains("flag_check");
    if let Some(source) = words.last().filter(is_source).filter(|_| words.iter().any(|word| word == "-c")) {
        let matters =
            |pair: &&[String]| pair[0] == "-I" || ["-D", "-I", "-std"].iter().any(|it| pair[1].starts_with(it));
        let unit = Unit {
            source: source.clone(),
            library: env::var("CARGO_PKG_NAME").unwrap_or_default(),
            folder: env::current_dir().expect("there is a working folder"),
            flags: words.windows(2).filter(matters).map(|pair| pair[1].clone()).collect(),
        };
        let line: String = serde_json::to_string(&unit).expect("paths are text") + "\n";
        let file = fs::OpenOptions::new().create(true).append(true).open(log);
        file.and_then(|mut file| file.write_all(line.as_bytes())).expect("the log can be written");
    }
    panic!("cannot run cc: {}", Command::new("cc").args(words).exec());
}

impl Flavor {
    /// Its folder, and the flags of clang and of rustc.
    fn settings(self) -> (&'static str, &'static [&'static str], &'static str) {
        match self {
            Self::Raw => ("raw", &["-O2", "-Xclang", "-disable-llvm-passes"], "-Copt-level=2 -Cno-prepopulate-passes"),
            Self::O0 => ("O0", &["-O0"], "-Copt-level=0"),
            Self::Debug => {
                ("g", &["-O2", "-Xclang", "-disable-llvm-passes", "-g"], "-Copt-level=2 -Cno-prepopulate-passes -g")
            }
        }
    }
}

impl Program {
    /// The path of its module, which is made if need be.
    pub fn module(&self, flavor: Flavor) -> PathBuf {
        let group: &str = if self.held_out { "corpus/held-out" } else { "corpus" };
        let folder: PathBuf = target_folder().join(group).join(flavor.settings().0);
        let module: PathBuf = folder.join(&self.name).with_extension("ll");
        if !module.exists() {
            eprintln!("making {}", module.display());
            fs::create_dir_all(&folder).expect("the corpus's folder can be made");
            let draft: PathBuf = module.with_extension("part");
            match &self.cargo {
                Some(project) => compile_rust(project, flavor, &draft),
                None => self.compile_c(flavor, &draft),
            }
            fs::rename(draft, &module).expect("the module has been written");
        }
        module
    }

    fn compile_c(&self, flavor: Flavor, module: &Path) {
        let own = self.sources.iter().map(|source| Unit {
            source: source.clone(),
            library: String::new(),
            folder: source_folder(),
            flags: if source.ends_with(".cpp") { vec!["-std=c++17".into()] } else { Vec::new() },
        });
        let scratch = Folder::new();
        let compile = |(index, unit): (usize, Unit)| -> PathBuf {
            let part: PathBuf = scratch.path().join(format!("{index}.bc"));
            let mut clang = Command::new(llvm_folder().join("clang"));
            clang.args(flavor.settings().1).args(["-w", "-c", "-emit-llvm"]).args(unit.flags).arg(unit.source);
            Run::of(clang.arg("-o").arg(&part).current_dir(unit.folder)).success();
            part
        };
        let units = own.chain(self.library.iter().flat_map(|library| library_units(library)));
        let parts: Vec<PathBuf> = units.enumerate().map(compile).collect();
        Run::of(Command::new(llvm_folder().join("llvm-link")).arg("-S").args(parts).arg("-o").arg(module)).success();
    }
}

fn source_folder() -> PathBuf {
    project_root().join("test-suite/corpus")
}

/// The files that a crate compiles.
fn library_units(library: &str) -> Vec<Unit> {
    let (log, build) = (target_folder().join("corpus/units.jsonl"), target_folder().join("corpus/libraries"));
    if !log.exists() {
        let draft: PathBuf = log.with_extension("part");
        // Cargo would not call the compiler again for what an interrupted run has built.
        fs::remove_dir_all(&build).ok();
        fs::remove_file(&draft).ok();
        let mut cargo: Command = cargo("build", "libs", &build);
        Run::of(cargo.env("CC", env::current_exe().expect("a program has a path")).env(LOG_VARIABLE, &draft)).success();
        fs::rename(draft, &log).expect("the libraries have C files");
    }
    let text: String = fs::read_to_string(log).expect("the log is text");
    let units = text.lines().map(|line| serde_json::from_str::<Unit>(line).expect("a line is a unit"));
    let mut units: Vec<Unit> = units.filter(|unit| unit.library == library).collect();
    units.sort();
    units
}

/// Fat link-time optimization puts the dependencies and the standard library into one module.
fn compile_rust(project: &str, flavor: Flavor, module: &Path) {
    let build = Folder::new();
    let mut cargo: Command = cargo("rustc", project, build.path());
    cargo.args(["--release", "--", "--emit=llvm-ir", "-Csave-temps"]).env("RUSTFLAGS", flavor.settings().2);
    Run::of(&mut cargo).success();
    let ending: &str = if flavor == Flavor::O0 { ".ll" } else { ".lto.after-restriction.bc" };
    let files = fs::read_dir(build.path().join("release/deps")).expect("cargo has built it").flatten();
    let made: Option<PathBuf> = files.map(|file| file.path()).find(|path| path.to_string_lossy().ends_with(ending));
    let mut opt = Command::new(llvm_folder().join("opt"));
    opt.args(["-S", "-passes=globaldce"]).args((flavor != Flavor::Debug).then_some("-strip-debug"));
    Run::of(opt.arg(made.expect("rustc keeps its module")).arg("-o").arg(module)).success();
}

fn cargo(subcommand: &str, project: &str, target: &Path) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args([subcommand, "--locked", "--target-dir"]).arg(target).current_dir(source_folder().join(project));
    cargo
}
