//! What every check shares: how it fails, and one thread's memory of what is valid.

use super::body::{self, Scratch};
use crate::{Body, Context, Diagnostic, Field, Global, HashSet, Md, Module, Type, print};

/// A failed check gives a message, which its caller locates.
pub type Check<T = ()> = Result<T, Box<Diagnostic>>;

/// Fails with a formatted message.
macro_rules! fail {
    ($($message:tt)+) => {
        return Err($crate::verify::checker::fault(format_args!($($message)+)))
    };
}

/// Fails with a formatted message unless a condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {{
        let holds: bool = $condition;
        if !holds {
            fail!($($message)+);
        }
    }};
}

#[cold]
pub fn fault(message: std::fmt::Arguments<'_>) -> Box<Diagnostic> {
    Box::new(Diagnostic::error(message.to_string()))
}

/// A set of dense keys.
#[derive(Default)]
pub struct KeySet {
    words: Vec<u64>,
}

impl KeySet {
    #[inline]
    pub fn contains(&self, key: usize) -> bool {
        self.words.get(key / 64).is_some_and(|word| word >> (key % 64) & 1 != 0)
    }

    /// Returns false if the key was there already.
    pub fn insert(&mut self, key: usize) -> bool {
        let is_new: bool = !self.contains(key);
        if self.words.len() <= key / 64 {
            self.words.resize(key / 64 + 1, 0);
        }
        self.words[key / 64] |= 1 << (key % 64);
        is_new
    }
}

/// What has passed its check already.
#[derive(Default)]
pub struct Valid {
    pub types: KeySet,
    pub constants: KeySet,
    /// Globals whose address, as a `ptr`, may be any operand.
    pub globals: KeySet,
    pub signatures: KeySet,
    /// Declarations of intrinsics.
    pub intrinsics: KeySet,
    pub access_tags: KeySet,
    pub scope_lists: KeySet,
    /// Long tuples, each with the field of debug info that it fits.
    pub lists: HashSet<(Field, Md)>,
}

pub struct Checker<'a> {
    pub module: &'a Module,
    pub context: &'a Context,
    pub valid: Valid,
    pub scratch: Scratch,
}

impl<'a> Checker<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self { module, context: &module.context, valid: Valid::default(), scratch: Scratch::default() }
    }

    /// Checks a global, and then its body if it is a defined function.
    pub fn global_with_body(&mut self, global: Global, body: &Body, errors: &mut Vec<Diagnostic>) {
        let data = &self.module[global];
        match self.global(global) {
            Err(error) => errors.push(error.at(data.offset).with_place(print::global_place(self.module, global))),
            Ok(()) if data.as_function().is_some_and(|function| function.defined) => {
                body::check(self, global, body, errors)
            }
            Ok(()) => {}
        }
    }

    /// A type in backquotes, for a message.
    #[cold]
    pub fn show(&self, ty: Type) -> String {
        format!("`{}`", print::ty(self.module, ty))
    }

    /// A global's name in backquotes, for a message.
    #[cold]
    pub fn show_global(&self, global: Global) -> String {
        format!("`{}`", print::global_name(self.module, global))
    }

    /// Fails unless `found`, the type of `what`, is `wanted`.
    #[inline]
    pub fn expect_type(&self, what: &str, found: Type, wanted: Type) -> Check {
        ensure!(found == wanted, "{what} has type {}, but must have type {}", self.show(found), self.show(wanted));
        Ok(())
    }

    /// Fails unless `found`, the type of `what`, is a pointer.
    #[inline]
    pub fn expect_pointer(&self, what: &str, found: Type) -> Check {
        ensure!(found.is_ptr(), "{what} has type {}, but must be a pointer", self.show(found));
        Ok(())
    }

    /// Fails unless `ty`, which `what` names, has a size.
    #[inline]
    pub fn expect_sized(&self, what: &str, ty: Type) -> Check {
        ensure!(ty.is_scalar() || self.is_sized(ty), "{what} {} has no size", self.show(ty));
        Ok(())
    }
}
