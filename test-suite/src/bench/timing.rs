//! What a shell command costs.

use std::process::{Command, Stdio};
use std::time::Instant;

use super::Pair;
use crate::Folder;

const ROUNDS: usize = 5;
/// Noise hardly moves a longer command, so LLVM's is then run once.
const SLOW_SECONDS: f64 = 2.0;

/// Seconds and memory.
#[derive(Clone, Copy, Debug)]
pub struct Cost {
    pub wall: f64,
    /// Of all its processes and threads.
    pub cpu: f64,
    /// Of its largest process, in KiB.
    pub peak_memory: f64,
}

/// Runs two commands in turn, and gives the quickest run of each. `None` if LLVM's fails; panics if ours does.
pub fn best_of_each(folder: &Folder, commands: Pair<&str>) -> Option<Pair<Cost>> {
    let ours = || measure(folder.command_with_llvm(commands.ours)).unwrap_or_else(|| panic!("{} fails", commands.ours));
    let llvm = || measure(folder.command_with_llvm(commands.llvm));
    let quicker = |first: Cost, second: Cost| if second.wall < first.wall { second } else { first };
    (1..ROUNDS).try_fold(Pair { ours: ours(), llvm: llvm()? }, |best, _| {
        Some(Pair {
            ours: quicker(best.ours, ours()),
            llvm: if best.llvm.wall < SLOW_SECONDS { quicker(best.llvm, llvm()?) } else { best.llvm },
        })
    })
}

#[expect(clippy::zombie_processes, reason = "`wait4` reaps it")]
fn measure(mut command: Command) -> Option<Cost> {
    let start = Instant::now();
    let child = command.stdin(Stdio::null()).stdout(Stdio::null()).spawn().expect("bash starts");
    let mut status: libc::c_int = -1;
    #[expect(unsafe_code, reason = "the standard library does not tell what a child has used")]
    // SAFETY: `rusage` is plain numbers, and both pointers are to live locals.
    let usage: libc::rusage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(child.id() as libc::pid_t, &raw mut status, 0, &raw mut usage);
        usage
    };
    let wall: f64 = start.elapsed().as_secs_f64();
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let cpu: f64 = seconds(usage.ru_utime) + seconds(usage.ru_stime);
    (status == 0).then_some(Cost { wall, cpu, peak_memory: usage.ru_maxrss as f64 })
}
