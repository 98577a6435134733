//! Tests of the tools that users test with: `ir-filecheck`, `ir-lit` and `ir-diff`.
//!
//! FileCheck's language itself is tested by the RUN lines in `lit/ir-filecheck/`.

mod diff;
mod diff_property;
mod filecheck;
mod guide;
mod lit;
mod update;
