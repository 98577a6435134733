//! Changing a body. Edits are batched: a pass notes replacements and removals, and one sweep carries them out.

mod branches;
mod compact;
mod constant_variables;
mod salvage;
mod split;
mod strip;
mod sweep;

pub use strip::{relocate_loop, strip_debug_info};
pub use sweep::Forwarding;
