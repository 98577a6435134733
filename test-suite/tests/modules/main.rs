//! Tests of the printer, the verifier and the binary form that RUN lines can't express.

mod binary;
mod printer;
mod verifier;

use ir_core::{Module, print};

fn parse(text: &str) -> Module {
    ir_parse::parse(text.as_bytes()).unwrap().module
}

fn text_of(module: &Module) -> String {
    String::from_utf8(print::module(module).concat()).unwrap()
}
