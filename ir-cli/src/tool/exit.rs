//! The exit codes.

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
