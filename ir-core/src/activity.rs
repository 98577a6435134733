//! What each thread is working on, so that a report of an internal error can name the pass and the function.

use std::cell::RefCell;

/// A stage or pass, and the function that it is running on.
#[derive(Clone, Debug, Default)]
pub struct Activity {
    pub pass: &'static str,
    /// Empty when the pass is not inside one function.
    pub function: Vec<u8>,
}

thread_local! {
    static CURRENT: RefCell<Activity> = const { RefCell::new(Activity { pass: "", function: Vec::new() }) };
}

/// Records that this thread now runs `pass` on `function`.
pub fn begin(pass: &'static str, function: &[u8]) {
    CURRENT.with_borrow_mut(|activity| {
        activity.pass = pass;
        activity.function.clear();
        activity.function.extend_from_slice(function);
    });
}

/// Records that this thread now runs `pass` on the same function as before.
pub fn switch_to(pass: &'static str) {
    CURRENT.with_borrow_mut(|activity| activity.pass = pass);
}

/// What this thread last began, if anything.
pub fn current() -> Option<Activity> {
    CURRENT.with_borrow(|activity| (!activity.pass.is_empty()).then(|| activity.clone()))
}
