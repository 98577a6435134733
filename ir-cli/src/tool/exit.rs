//! The exit codes.

use std::io::{self, Write};

/// The result of a step of a tool. An `Err` has been reported already, and only says how the process ends.
pub type Outcome<T = ()> = Result<T, Exit>;

/// How a tool ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Exit {
    /// 0: all went well.
    Success,
    /// 1: the input is invalid, a check failed, or the modules differ.
    Invalid,
    /// 2: wrong usage, or a file that can't be read or written.
    Usage,
    /// 3: valid IR that the tool does not support.
    Unsupported,
    /// 101: a bug of ours.
    Bug,
    /// The code of a program that the tool ran.
    Forwarded(i32),
}

impl Exit {
    /// Ends the process at once. The allocator's exit handler would walk the whole heap, and the next command of a
    /// pipeline would wait for the end of its input until the system had taken all the memory back.
    pub(super) fn end_process(self) -> ! {
        io::stdout().flush().ok();
        // A build that counts what it runs writes its counts in an exit handler.
        if std::env::var_os("LLVM_PROFILE_FILE").is_some() {
            std::process::exit(self.code());
        }
        #[expect(unsafe_code, reason = "the standard library has no way to close standard output or to skip handlers")]
        // SAFETY: nothing runs after these calls that could use the descriptor.
        unsafe {
            libc::close(libc::STDOUT_FILENO);
            libc::_exit(self.code())
        }
    }

    /// The number that the shell sees.
    pub fn code(self) -> i32 {
        match self {
            Exit::Success => 0,
            Exit::Invalid => 1,
            Exit::Usage => 2,
            Exit::Unsupported => 3,
            Exit::Bug => 101,
            Exit::Forwarded(code) => code,
        }
    }
}
