//! Up to a limit input is read without deep recursion, and beyond it refused as unsupported.

use ir_core::{Severity, verify};
use ir_parse::limits::{MAX_INTEGER_DIGITS, MAX_NESTING};

use crate::{errors, reprinted};

const DEPTH: usize = MAX_NESTING as usize;

#[track_caller]
fn assert_unsupported(text: &str, words: &str) {
    let found = errors(text);
    assert!(found[0].severity == Severity::Unsupported && found[0].message.contains(words), "{found:?}");
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

#[test]
fn brackets_nest_up_to_the_limit() {
    let array = |depth| format!("@g = external global {}i8{}", "[1 x ".repeat(depth), "]".repeat(depth));
    assert!(reprinted(&array(DEPTH)).contains(&array(DEPTH)));
    assert_unsupported(&array(DEPTH + 1), "brackets may nest");

    let address =
        |depth| format!("@g = global ptr {}@g{}", "getelementptr (i8, ptr ".repeat(depth), ", i64 1)".repeat(depth));
    assert_eq!(verify::module(&ir_parse::parse(address(DEPTH).as_bytes()).unwrap().module), []);
    assert_unsupported(&address(100_000), "brackets may nest");
    assert_unsupported(&format!("!0 = {}", "!{".repeat(100_000)), "brackets may nest");
}

#[test]
fn named_types_nest_up_to_the_limit() {
    let chain = |depth| {
        lines(depth, |index| format!("%t{index} = type {{ %t{} }}", index + 1)) + &format!("%t{depth} = type {{}}")
    };
    assert!(reprinted(&(chain(DEPTH - 1) + "\n@g = global %t0 zeroinitializer")).contains("%t511 = type {}"));
    assert_unsupported(&chain(50_000), "types may nest");
}

#[test]
fn names_for_types_cannot_multiply_without_end() {
    let doubling = lines(64, |index| format!("%t{} = type [1 x {{ %t{index}, %t{index} }}]", index + 1));
    assert_unsupported(&format!("%t0 = type i8\n{doubling}"), "may stand for at most");
}

#[test]
fn lengths_have_limits() {
    assert_unsupported(&format!("@g = global i8388608 {}", "9".repeat(MAX_INTEGER_DIGITS + 1)), "digits");
    let targets = ", label %b".repeat(65_534);
    assert_unsupported(
        &format!("define void @f(ptr %p) {{ indirectbr ptr %p, [label %b{targets}] b: ret void }}"),
        "targets",
    );
}

#[test]
fn long_chains_of_comments_and_metadata_need_no_stack() {
    let chain = lines(50_000, |index| format!("; a comment\n; another\n!{index} = !{{!{}}}", index + 1));
    let text = format!("{}!all = !{{!0}}\n{chain}!50000 = !{{}}", "; a comment\n".repeat(50_000));
    assert!(reprinted(&text).ends_with("!49999 = !{!50000}\n!50000 = !{}\n"));
}

#[test]
fn only_the_first_errors_are_reported() {
    let found =
        errors(&lines(5_000, |index| format!("define void @f{index}() {{\n  call void @g{index}()\n  ret void\n}}")));
    let expected: Vec<String> = (0..20).map(|index| format!("global `@g{index}` is not defined")).collect();
    assert_eq!(found.iter().map(|error| error.message.clone()).collect::<Vec<String>>(), expected);
    assert_eq!(found[19].notes.last().unwrap(), "reading stops after 20 errors");
}
