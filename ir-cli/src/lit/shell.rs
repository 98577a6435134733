//! Runs a test's commands in one bash, under `pipefail`, up to the first that fails.
//!
//! The test joins the process group of a watchdog, which waits on a pipe from us and kills the group when that closes.
//! So whatever the test started ends with it: when it finishes, when its time is up, and when we are interrupted.

use std::ffi::OsString;
use std::io::{self, PipeReader, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{env, fs, thread};

use super::config::Config;

const WATCHDOG: &str = "read -r line; kill -s KILL 0";
const SCRIPT_NAME: &str = ".script";
/// Printed before each command, to tell their outputs apart.
const SEPARATOR: &str = "\u{1E}ir-lit\u{1E}";
/// Of more output than this, the middle is dropped.
const MOST_OUTPUT_BYTES: usize = 1 << 20;
/// How long to wait for output from a process that has left the group and so outlives the test.
const STRAGGLER_WAIT: Duration = Duration::from_secs(1);

/// Where and how commands run.
pub struct Shell<'a> {
    pub folder: &'a Path,
    /// Goes before the inherited PATH.
    pub search_path: &'a [PathBuf],
    pub config: &'a Config,
    pub time_limit: Option<Duration>,
}

/// What running some commands gave.
pub struct Execution {
    /// Standard output and standard error together, for each command that was started.
    pub outputs: Vec<String>,
    /// How the last of them ended.
    pub ending: Ending,
}

/// How a test's shell ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Exited(i32),
    TimedOut,
}

impl Shell<'_> {
    pub fn run<'c>(&self, commands: impl Iterator<Item = &'c str>) -> io::Result<Execution> {
        fs::create_dir_all(self.folder)?;
        // `eval` keeps a command with a stray quote or comment from swallowing the next.
        let lines = commands.map(|command| format!("printf '{SEPARATOR}' >&9; eval {} || exit\n", quote(command)));
        let script: String = format!("exec 9>&1; set -o pipefail\n{}", lines.collect::<String>());
        fs::write(self.folder.join(SCRIPT_NAME), script)?;

        let mut watchdog: Child =
            Command::new("/bin/sh").args(["-c", WATCHDOG]).stdin(Stdio::piped()).process_group(0).spawn()?;
        let execution: io::Result<Execution> = self.run_watched(&mut watchdog);
        watchdog.wait()?;
        execution
    }

    fn run_watched(&self, watchdog: &mut Child) -> io::Result<Execution> {
        let (reader, writer) = io::pipe()?;
        let path: OsString = self.path_variable()?;
        // To search a changed PATH itself, the standard library would fork, which costs more than a small test.
        let mut places = env::split_paths(&path).map(|folder| self.folder.join(folder).join("bash"));
        let mut bash: Child = Command::new(places.find(|place| place.is_file()).unwrap_or_else(|| "bash".into()))
            .arg0("bash")
            .arg(SCRIPT_NAME)
            .current_dir(self.folder)
            .envs(&self.config.environment)
            .env("PATH", path)
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .process_group(watchdog.id() as i32)
            .spawn()?;
        let (log, log_end) = collect(reader);
        let exit: Receiver<io::Result<ExitStatus>> = in_background(move || bash.wait());
        let ending: Ending = match exit.recv_timeout(self.time_limit.unwrap_or(Duration::MAX)) {
            Ok(status) => Ending::Exited(exit_code(status?)),
            Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => Ending::TimedOut,
        };
        drop(watchdog.stdin.take());
        log_end.recv_timeout(STRAGGLER_WAIT).ok();
        let log = log.lock().expect("the collector does not panic");
        Ok(Execution { outputs: log.outputs(), ending })
    }

    fn path_variable(&self) -> io::Result<OsString> {
        let configured: Option<OsString> = self.config.environment.get("PATH").map(OsString::from);
        let inherited: OsString = configured.or_else(|| env::var_os("PATH")).unwrap_or_default();
        env::join_paths(self.search_path.iter().cloned().chain(env::split_paths(&inherited))).map_err(io::Error::other)
    }

    /// One line that runs `command` again, from any shell of the bash family.
    pub fn pasteable(&self, command: &str) -> String {
        let quote_path = |path: &Path| quote(&path.to_string_lossy());
        let search_path: String = self.search_path.iter().map(|folder| quote_path(folder) + ":").collect();
        let variables = self.config.environment.iter().map(|(name, value)| quote(&format!("{name}={value}")));
        let exports: String = variables.map(|variable| format!("export {variable}; ")).collect();
        format!("(cd {}; {exports}PATH={search_path}$PATH; set -o pipefail; {command})", quote_path(self.folder))
    }
}

/// Text as one word of the shell.
pub fn quote(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "/._-+,=@".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        text.into()
    } else {
        format!("'{}'", text.replace('\'', "'\\''"))
    }
}

/// The code that a shell would give: 128 and the number of the signal for a process that was killed.
fn exit_code(status: ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or_default())
}

/// The outputs of the commands so far.
#[derive(Default)]
struct Log {
    finished: Vec<Vec<u8>>,
    current: Vec<u8>,
}

impl Log {
    fn append(&mut self, bytes: &[u8]) {
        let mut searched: usize = self.current.len().saturating_sub(SEPARATOR.len());
        self.current.extend_from_slice(bytes);
        while let Some(index) = memchr::memmem::find(&self.current[searched..], SEPARATOR.as_bytes()) {
            self.finished.push(self.current[..searched + index].to_vec());
            self.current.drain(..searched + index + SEPARATOR.len());
            searched = 0;
        }
        if self.current.len() > MOST_OUTPUT_BYTES {
            let middle = MOST_OUTPUT_BYTES / 4..self.current.len() - MOST_OUTPUT_BYTES / 4;
            self.current.splice(middle, *b"\n[output left out]\n");
        }
    }

    fn outputs(&self) -> Vec<String> {
        let outputs = self.finished.iter().chain([&self.current]).skip(1);
        outputs.map(|output| String::from_utf8_lossy(output).into_owned()).collect()
    }
}

/// Reads a pipe on another thread. The receiver hears of its end.
fn collect(mut reader: PipeReader) -> (Arc<Mutex<Log>>, Receiver<()>) {
    let log: Arc<Mutex<Log>> = Arc::default();
    let shared: Arc<Mutex<Log>> = Arc::clone(&log);
    let end: Receiver<()> = in_background(move || {
        let mut buffer = [0; 16 * 1024];
        while let Ok(length @ 1..) = reader.read(&mut buffer) {
            shared.lock().expect("the reader of the log does not panic").append(&buffer[..length]);
        }
    });
    (log, end)
}

fn in_background<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Receiver<T> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(work()).ok());
    receiver
}
