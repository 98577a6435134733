//! Runs the built tools, for the end-to-end tests in `tests/`.
//!
//! ```no_run
//! let folder = test_suite::Folder::new();
//! folder.write("bad.ll", "define void @f() {\n}\n");
//! let run = folder.shell("ir-verify bad.ll");
//! assert_eq!(run.code, 1);
//! println!("{run}"); // or `insta::assert_snapshot!(run)`
//! ```

pub mod bench;
pub mod fuzz;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::LazyLock;
use std::{env, fmt, fs};

use tempfile::TempDir;

/// Where Debian puts LLVM 22's tools. `LLVM_BIN` names another folder.
const LLVM_FOLDER: &str = "/usr/lib/llvm-22/bin";

/// A temporary folder to run commands in. Files are named relative to it, so messages hold no changing path.
pub struct Folder(TempDir);

/// What a command did. It displays as a transcript, for snapshots.
#[derive(Debug)]
pub struct Run {
    /// The exit code, or -1 after a signal.
    pub code: i32,
    /// Standard output, with U+FFFD for what is not UTF-8.
    pub stdout: String,
    /// Standard error, likewise.
    pub stderr: String,
}

/// The folder of the `ir-*` binaries: `IR_TOOLS_BIN` if that is set, or else this build's, brought up to date first.
pub fn tools_folder() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| match env::var_os("IR_TOOLS_BIN") {
        Some(folder) => project_root().join(folder),
        None => build_tools(),
    });
    &FOLDER
}

/// The top of the repository.
pub fn project_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("the test suite is in the workspace")
}

/// How many seeds each test tries. Set `IR_TOOLS_SEEDS` for a longer hunt.
pub fn seeds(default: u64) -> std::ops::Range<u64> {
    0..env::var("IR_TOOLS_SEEDS").map_or(default, |count| count.parse().expect("IR_TOOLS_SEEDS is a number"))
}

/// Cargo's folder, where files that outlive a run are kept.
fn target_folder() -> PathBuf {
    project_root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()))
}

fn llvm_folder() -> PathBuf {
    env::var_os("LLVM_BIN").unwrap_or(LLVM_FOLDER.into()).into()
}

/// A command that starts one of the tools, such as `ir-opt`.
pub fn tool(name: &str) -> Command {
    Command::new(tools_folder().join(name))
}

/// Asserts that a module has debug info, and gives the same machine code and data without it. Works in `folder`.
#[track_caller]
pub fn same_code_without_debug_info(folder: &Folder, module: &Path) {
    let script = r#"set -ex
        contents() {
            ir-opt $1 $2 -b "$module" | ir-asm $1 -o code.o
            objcopy --strip-debug --remove-section=.eh_frame code.o
            objdump -sr code.o | sed 's/LCPI[0-9]*//'
        }
        grep -q DILocation "$module"
        for level in -O0 -O2; do
            contents $level > with
            contents $level -strip-debug | diff with -
        done"#;
    folder.shell(&format!("module='{}'\n{script}", module.display())).success();
}

/// Cargo builds a package's binaries only for that package's own tests, so these have to ask for them.
fn build_tools() -> PathBuf {
    let test: PathBuf = env::current_exe().expect("the test knows its path");
    // A test is TARGET/PROFILE/deps/NAME, and `ir-fuzz` is TARGET/PROFILE/NAME.
    let above: Vec<&Path> = test.ancestors().skip(1).skip_while(|folder| folder.ends_with("deps")).collect();
    let [folder, target, ..] = above[..] else { panic!("{} is not in a target folder", test.display()) };
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(project_root()).args(["build", "--package=ir-cli", "--bins", "--target-dir"]).arg(target);
    if let Some(profile) = folder.file_name().filter(|name| *name != "debug") {
        cargo.arg("--profile").arg(profile);
    }
    Run::of(&mut cargo).success();
    folder.to_owned()
}

impl Folder {
    /// A new, empty folder, which is removed when this is dropped.
    #[expect(clippy::new_without_default, reason = "a default would not be expected to touch the disk")]
    pub fn new() -> Folder {
        Folder(TempDir::new().expect("a temporary folder can be made"))
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Writes a file, and makes the folders above it.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Folder {
        let path: PathBuf = self.path().join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, content)).expect(name);
        self
    }

    /// Reads a text file.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).expect(name)
    }

    /// Runs a bash command here under `pipefail`, with the tools first on the PATH and temporary files kept here too.
    pub fn shell(&self, command: &str) -> Run {
        Run::of(&mut self.bash(&[tools_folder()], command))
    }

    /// Like [`Self::shell`], with LLVM's tools next on the PATH.
    pub fn shell_with_llvm(&self, command: &str) -> Run {
        Run::of(&mut self.command_with_llvm(command))
    }

    fn command_with_llvm(&self, command: &str) -> Command {
        self.bash(&[tools_folder(), &llvm_folder()], command)
    }

    fn bash(&self, first: &[&Path], command: &str) -> Command {
        let inherited: OsString = env::var_os("PATH").unwrap_or_default();
        let folders = first.iter().map(PathBuf::from).chain(env::split_paths(&inherited));
        let mut bash = Command::new("bash");
        bash.args(["-o", "pipefail", "-c", command]).current_dir(self.path());
        bash.env("PATH", env::join_paths(folders).expect("no folder has a colon")).env("TMPDIR", self.path());
        bash.env_remove("FILECHECK_OPTS").env_remove("RUST_BACKTRACE");
        bash
    }
}

impl Run {
    /// Runs a command to its end, with nothing on standard input.
    pub fn of(command: &mut Command) -> Run {
        let Output { status, stdout, stderr } =
            command.stdin(Stdio::null()).output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Run { code: status.code().unwrap_or(-1), stdout: text(&stdout), stderr: text(&stderr) }
    }

    /// Asserts that the command succeeded, and gives its standard output.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.code, 0, "{self}");
        self.stdout
    }
}

impl fmt::Display for Run {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        writeln!(formatter, "exit {}", self.code)?;
        for (name, text) in [("stdout", &self.stdout), ("stderr", &self.stderr)] {
            if !text.is_empty() {
                writeln!(formatter, "--- {name}\n{}", text.trim_end())?;
            }
        }
        Ok(())
    }
}
