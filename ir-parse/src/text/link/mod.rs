//! What is settled between the pieces, once a stage has read them all.

mod drafts;
mod globals;
mod nodes;
mod numbered;
mod types;

pub use drafts::{Batch, Drafts, Link, Target};
pub use globals::{address_label, declare_intrinsics, settle_globals};
pub use nodes::{link_nodes, undefined_node};
pub use numbered::Numbered;
pub use types::{check_expansion, check_nesting};
