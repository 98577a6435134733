//! What the verifier tells its user, and what it finds in a body that a pass has broken.

use insta::assert_snapshot;
use ir_core::{Body, verify};
use test_suite::{Folder, Run};

use crate::parse;

const DIAMOND: &str = "\
define i32 @f(i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  %x = add i32 1, 2
  br label %join
join:
  %y = phi i32 [ %x, %then ], [ 0, %entry ]
  ret i32 %y
}
";

fn run(text: &str, command: &str) -> Run {
    Folder::new().write("a.ll", text).shell(command)
}

#[test]
fn a_definition_that_does_not_dominate_is_shown() {
    assert_snapshot!(run(&DIAMOND.replace("ret i32 %y", "ret i32 %x"), "ir-verify a.ll"));
}

#[test]
fn the_predecessor_that_a_phi_lacks_is_shown() {
    assert_snapshot!(run(&DIAMOND.replace(", [ 0, %entry ]", ""), "ir-verify a.ll"));
}

#[test]
fn binary_input_names_the_function_the_block_and_the_instruction() {
    assert_snapshot!(run(&DIAMOND.replace("add i32", "fadd i32"), "ir-parse -disable-verify -b a.ll | ir-verify"));
}

#[test]
fn the_errors_of_many_functions_are_capped_and_in_order() {
    let text: String = (0..5000).map(|index| format!("define void @f{index}() {{\n  ret i8 0\n}}\n")).collect();
    let errors = verify::module(&parse(&text));
    let functions: Vec<&str> = errors.iter().map(|error| &*error.place.as_ref().unwrap().function).collect();
    assert_eq!(functions, (0..verify::MOST_ERRORS).map(|index| format!("@f{index}")).collect::<Vec<_>>());
    assert_eq!(errors.last().unwrap().notes, ["there are more errors; only 20 are shown"]);
}

#[test]
fn what_a_pass_can_break_is_found() {
    let first_error = |damage: fn(&mut Body)| {
        let module = parse(DIAMOND);
        let function = module.find(b"f").unwrap();
        let mut body = module.body_mut(function);
        damage(&mut body);
        verify::function(&module, function, &body).remove(0).message
    };
    let messages = [
        first_error(|body| body.layout.push(body.layout[1])),
        first_error(|body| drop(body.layout.drain(1..2))),
        first_error(|body| body.remove(body[body.layout[1]].insts[0])),
        first_error(|body| {
            let then = body.layout[1];
            body[then].insts.remove(0);
        }),
        first_error(|body| {
            let (then, add) = (body.layout[1], body[body.layout[1]].insts[0]);
            body[then].insts.insert(0, add);
        }),
        first_error(|body| body.set_operands(body[body.layout[1]].insts[0], &[], &[])),
    ];
    assert_snapshot!(messages.join("\n"), @r"
    the layout lists a block twice
    this names a block that has been removed
    a block lists a parameter or a removed instruction
    an operand is the result of an instruction that has been removed
    this instruction is listed twice
    `add` can't have 0 operands
    ");
}
