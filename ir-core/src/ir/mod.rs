//! The data model.

mod attribute;
mod body;
mod constant;
mod debug_record;
mod flags;
mod global;
mod instruction;
mod intrinsic;
mod memory;
mod metadata;
mod module;
mod opcode;
mod predicate;
mod signature;
mod types;
mod value;

pub use attribute::*;
pub use body::*;
pub use constant::*;
pub use debug_record::*;
pub use flags::*;
pub use global::*;
pub use instruction::*;
pub use intrinsic::*;
pub use memory::*;
pub use metadata::*;
pub use module::*;
pub use opcode::*;
pub use predicate::*;
pub use signature::*;
pub use types::*;
pub use value::*;
