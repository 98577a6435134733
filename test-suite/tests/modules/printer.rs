//! Printing modules that passes have changed.

use ir_core::edit::Forwarding;
use ir_core::{print, verify};
use ir_parse::binary;

use crate::{parse, text_of};

/// The text of a module, which must also be its text by way of the binary form.
fn text_by_both_ways(module: &ir_core::Module) -> String {
    let bytes = binary::write(module).concat();
    assert_eq!(text_of(&ir_parse::parse(&bytes).unwrap().module), text_of(module));
    assert_eq!(verify::module(module), []);
    text_of(module)
}

#[test]
fn a_name_that_is_taken_gets_a_number() {
    let module = parse("define i32 @f(i32 %x) {\n %x1 = add i32 %x, 1\n %y = add i32 %x1, 2\n ret i32 %y\n}");
    {
        let mut body = module.body_mut(module.find(b"f").unwrap());
        let last = body[body.entry()].insts[1];
        body.notes_mut(last).name = body.add_name(&[b"x"]);
    }
    let text = text_by_both_ways(&module);
    assert!(text.contains("%x1 = add i32 %x, 1\n  %x2 = add i32 %x1, 2\n  ret i32 %x2"), "{text}");
    assert_eq!(binary::write(&parse(&text)).concat(), binary::write(&module).concat());
}

#[test]
fn the_address_of_a_deleted_block_is_one() {
    let module = parse("@a = global ptr blockaddress(@f, %dead)\ndefine void @f() {\n ret void\ndead:\n ret void\n}");
    module.body_mut(module.find(b"f").unwrap()).layout.pop();
    let text = text_by_both_ways(&module);
    assert!(text.contains("@a = global ptr inttoptr (i32 1 to ptr)"));
    assert_eq!(binary::write(&parse(&text)).concat(), binary::write(&module).concat());
}

#[test]
fn metadata_that_mentions_a_deleted_global_is_null() {
    let mut module = parse("@g = global i8 0\n!n = !{!0}\n!0 = !{ptr @g, i64 ptrtoint (ptr @g to i64), i8 1}");
    module.retain_globals(|_| false);
    assert!(text_by_both_ways(&module).contains("!0 = !{null, null, i8 1}"));
}

#[test]
fn after_a_restart_a_function_prints_as_if_it_were_the_first() {
    let module = parse(
        "define void @f() { ret void, !a !{i8 1} } define void @g() { ret void, !a !{i8 2} } !b = !{!0} !0 = !{}",
    );
    let mut revisions = print::Revisions::default();
    for function in module.definitions() {
        let body = module.body(function);
        revisions.restart();
        assert_eq!(revisions.print(&module, function, &body), print::function(&module, function, &body));
    }
}

#[test]
fn a_later_revision_keeps_the_numbers() {
    let module = parse("define i32 @f(i32 %0) {\n %2 = add i32 1, 2\n %3 = mul i32 %0, %0\n ret i32 %3\n}");
    let function = module.find(b"f").unwrap();
    let mut body = module.body_mut(function);
    let mut revisions = print::Revisions::default();
    let before = String::from_utf8(revisions.print(&module, function, &body)).unwrap();
    let first = body[body.entry()].insts[0];
    body.remove(first);
    body.sweep(&module.context, &mut Forwarding::default());
    assert_eq!(revisions.print(&module, function, &body), before.replace("  %2 = add i32 1, 2\n", "").as_bytes());
    assert!(String::from_utf8(print::function(&module, function, &body)).unwrap().contains("%2 = mul"));
}
