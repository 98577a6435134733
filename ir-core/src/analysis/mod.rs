//! Facts about a body, as plain values. Each is valid until the body changes in a way that it depends on.

mod cfg;
mod constrained;
mod dominators;
mod effects;
mod grouped;
mod loops;
mod uses;
mod weights;

pub use cfg::Cfg;
pub use dominators::Dominators;
pub use effects::CallAttrs;
pub use grouped::Grouped;
pub use loops::{Loop, Loops};
pub use uses::{Positions, Users};
