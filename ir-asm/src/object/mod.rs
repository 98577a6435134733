//! The object model, which both the ELF writer and the assembly text are made from.
//!
//! Each function and each variable becomes a [`Unit`] by itself, so that this is done in parallel. A unit is a few
//! [`Fragment`]s: bytes for one [`Section`], with the fields that wait for an address.

mod constant;
mod content;
pub mod frame;
mod reference;
mod section;
mod unit;
pub mod variable;

pub use constant::{constant_bytes, symbol_offset, write_constant};
pub use content::{Content, Fixup, Line, Padding, Symbolic, push_signed, push_unsigned};
pub use frame::{Frame, Handler, Unwind};
pub use reference::{Expression, Label, Reach, Reference, Referent};
pub use section::{Placement, SHF_X86_64_LARGE, Section, Standard};
pub use unit::{Fragment, Place, Role, SymbolProperty, Unit};
