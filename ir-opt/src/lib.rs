//! Optimization passes over LLVM IR, and the pipeline that runs them.
//!
//! A [`Pipeline`] is written as for LLVM's `-passes=`, and changes a valid [`ir_core::Module`] in place:
//!
//! ```
//! use ir_opt::{Options, Pipeline};
//!
//! let source = b"
//!     define internal i32 @twice(i32 %x) {
//!       %sum = add i32 %x, %x
//!       ret i32 %sum
//!     }
//!     define i32 @main() {
//!       %answer = call i32 @twice(i32 21)
//!       ret i32 %answer
//!     }";
//! let mut module = ir_parse::parse(source).unwrap().module;
//! let pipeline: Pipeline = "inline,dce".parse().unwrap();
//! pipeline.run(&mut module, &Options::default(), &mut |_dump| {}).unwrap();
//!
//! let text = String::from_utf8(ir_core::print::module(&module).concat()).unwrap();
//! assert!(text.contains("ret i32 42") && !text.contains("@twice"));
//! ```

pub mod dump;
mod facts;
mod interprocedural;
pub mod pass;
mod pipeline;
mod rewrite;
mod scalar;

pub use pipeline::{Failure, Options, Pipeline, SyntaxError};
