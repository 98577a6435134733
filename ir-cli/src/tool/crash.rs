//! Turns a panic on any thread into a message that says what the tool was working on, and exit code 101.

use std::backtrace::{Backtrace, BacktraceStatus};
use std::panic::PanicHookInfo;
use std::sync::Mutex;

use ir_core::activity::{self, Activity};

use super::report::printable;
use super::{Exit, Report};

/// Installs the hook. It ends the process itself, since a release build would abort on its return.
pub(super) fn install_hook() {
    static FIRST_PANIC: Mutex<()> = Mutex::new(());
    std::panic::set_hook(Box::new(|panic: &PanicHookInfo| {
        // Threads that panic later wait here for the exit.
        let _only_speaker = FIRST_PANIC.lock();
        describe(panic).emit();
        std::process::exit(Exit::Bug.code());
    }));
}

fn describe(panic: &PanicHookInfo) -> Report<'static> {
    let cause: &str = panic.payload_as_str().unwrap_or("unknown cause");
    let place: String = match activity::current() {
        Some(Activity { pass, function }) if function.is_empty() => format!(" in {pass}"),
        Some(Activity { pass, function }) => format!(" in {pass}, on function @{}", printable(&function)),
        None => String::new(),
    };
    let mut report = Report::error(format!("internal error{place}: {cause}"));
    if let Some(location) = panic.location() {
        report = report.note(format!("raised at {location}"));
    }
    let backtrace = Backtrace::capture();
    if backtrace.status() == BacktraceStatus::Captured {
        report = report.note(backtrace.to_string());
    }
    report.note("this is a bug in ir-tools: please report it with the input and the command line")
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    /// The hook ends the process, so the test starts itself again to be the tool that panics.
    #[test]
    fn a_panic_on_any_thread_names_the_pass_and_exits_101() {
        const ROLE: &str = "IR_TOOLS_TEST_PANIC";
        if std::env::var_os(ROLE).is_some() {
            install_hook();
            let pass = || {
                activity::begin("sccp", b"main");
                panic!("broken invariant");
            };
            std::thread::spawn(pass).join().ok();
            return;
        }
        let name = std::thread::current().name().unwrap().to_owned();
        let run = Command::new(std::env::current_exe().unwrap()).arg(name).env(ROLE, "1").output().unwrap();
        let message = String::from_utf8_lossy(&run.stderr);
        assert!(message.starts_with("error: internal error in sccp, on function @main: broken invariant"), "{message}");
        assert_eq!(run.status.code(), Some(101));
    }
}
