//! The binary form of a module, which `docs/binary-format.md` specifies.
//!
//! A file is a header, tables of everything that is interned, the globals, and groups of function bodies. Each group
//! lists the table entries that its code uses, so groups are written and read in parallel, and one body can be read
//! without the others. Everything is numbered by first use: equal modules give equal bytes.
//!
//! ```
//! use ir_parse::binary;
//!
//! let module = ir_parse::parse(b"define i32 @one() {\n  ret i32 1\n}").unwrap().module;
//! let bytes: Vec<u8> = binary::write(&module).concat();
//! let file = binary::File::open(&bytes).unwrap();
//! let body = file.body(file.module().find(b"one").unwrap()).unwrap().unwrap();
//! assert_eq!(body.insts().count(), 1);
//! ```

mod envelope;
mod read;
mod wire;
mod write;

pub use envelope::{VERSION, is_binary};
pub use read::File;
pub use write::write;
