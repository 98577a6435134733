//! LLVM IR in memory, with its analyses, constant folder, verifier and printer.
//!
//! A [`Module`] holds globals and a [`Context`] of interned types, constants, attributes and metadata. Each defined
//! function has a [`Body`] that owns its instructions, so bodies are read, changed and compiled in parallel.
//!
//! ```
//! use ir_core::{Body, Flags, GlobalData, Module, Op, SignatureData, Type};
//!
//! let mut module = Module::new();
//! let context = &module.context;
//! let mut body = Body::new(&[Type::I32]);
//! let entry = body.append_block();
//! let sum = body.create(Op::Add, Type::I32, Flags::NSW, &[body.param(0).into(), context.int(Type::I32, 1).into()], &[]);
//! let ret = body.create(Op::Ret, Type::VOID, Flags::empty(), &[sum.into()], &[]);
//! body[entry].insts.extend([sum, ret]);
//!
//! let signature = context.signature(&SignatureData::new(context.function_type(Type::I32, &[Type::I32], false)));
//! let next = module.add_global(GlobalData::function(context, Some(context.symbol(b"next")), signature));
//! module.set_body(next, body);
//! assert_eq!(module.body(next).inst_count(), 3);
//! ```

#[macro_use]
mod keywords;

pub mod activity;
pub mod alignment;
pub mod analysis;
mod context;
mod diagnostic;
pub mod edit;
pub mod fold;
mod intern;
mod ir;
pub mod layout;
pub mod parallel;
pub mod print;
pub mod verify;

pub use context::{Context, Symbol};
pub use cranelift_entity::{EntityRef, EntitySet, PrimaryMap, SecondaryMap, entity_impl, packed_option::PackedOption};
pub use diagnostic::{Diagnostic, Label, Place, Severity, suggest};
pub use intern::widen_hash;
pub use ir::*;

/// The hasher of every table.
pub type FastHasher = foldhash::fast::FixedState;
/// A fast hash map. Its order must never reach the output.
pub type HashMap<K, V> = hashbrown::HashMap<K, V, FastHasher>;
/// A fast hash set. Its order must never reach the output.
pub type HashSet<K> = hashbrown::HashSet<K, FastHasher>;
