//! Tests of the text reader that RUN lines can't express.

mod layout;
mod limits;
mod mistakes;

use ir_core::{Diagnostic, print};

/// A little of everything, as it is printed.
const SAMPLE: &str = include_str!("sample.ll");

/// What `ir-parse` would print for a text.
fn reprinted(text: &str) -> String {
    String::from_utf8(print::module(&ir_parse::parse(text.as_bytes()).unwrap().module).concat()).unwrap()
}

fn errors(text: &str) -> Vec<Diagnostic> {
    ir_parse::parse(text.as_bytes()).err().expect("the text is refused")
}
