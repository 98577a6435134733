//! What `ir-filecheck` tells its user.

use insta::assert_snapshot;
use test_suite::{Folder, Run};

const INPUT: &str = "\
define i32 @f(i32 %x) {
  %sum = add nsw i32 %x,  1
  call void @g(i32 %sum)
  ret i32 %sum
}
";

fn check(checks: &str, flags: &str) -> Run {
    Folder::new().write("checks", checks).write("input", INPUT).shell(&format!("ir-filecheck checks {flags} < input"))
}

#[test]
fn a_missing_match_shows_the_start_the_closest_line_and_the_variables() {
    assert_snapshot!(check("; CHECK: [[SUM:%.*]] = add nsw i32 %x, 1\n;  CHECK:   ret i64 [[SUM]]\n", ""));
}

#[test]
fn a_match_on_the_wrong_line_shows_both_places() {
    assert_snapshot!(check("CHECK: define\nCHECK-NEXT: ret i32\n", "--dump-input-context=0"));
}

#[test]
fn excluded_text_is_underlined() {
    assert_snapshot!(check(
        "CHECK: define\nCHECK-NOT: nsw\nCHECK: ret\n",
        "--implicit-check-not=call --dump-input=never"
    ));
}

#[test]
fn the_annotated_input_can_show_every_search() {
    let checks = "CHECK-DAG: %sum\nCHECK-DAG: {{%s.m}}\nCHECK-NOT: load\nCHECK: ret\n";
    assert_snapshot!(check(checks, "-vv --dump-input=always"));
}

#[test]
fn every_fault_in_the_check_file_is_reported() {
    let checks = "\
CHECK-NEXT: first
CHECK:
CHECK-EMPTY: text
CHECK-COUNT-0: none
CHECK-DAG-NOT: both
CHECK_NEXT: underscore
CHECK-LABEL: [[X:.*]]
CHECK: {{open
CHECK: {{(a|}}
CHECK: {{[z-a]}} and more
CHECK: [[X ]]
CHECK: [[#%q,N:]]
CHECK: [[#pow(2, 3)]]
CHECK: [[@LINE*2]]
";
    assert_snapshot!(check(checks, "--error-format=short"));
}

#[test]
fn a_misspelled_directive_is_an_error_with_a_suggestion() {
    let checks = "\
; CHECK: define
; CHECK-LABLE: @f
; CHECK-NXT: add
; CHECK-next: add
; CHECKNEXT: add
; CHECK-COUNT2: i32
; CHEKC-SAME: i32
; CHECK foo
; CHECK : ret
; CHECK-NEXT; ret
  ret void ; CHECK-NOT call void [[F]] in
; CHECK-EMPTY
";
    assert_snapshot!(check(checks, "--error-format=short"));
}

#[test]
fn prose_and_the_prefixes_of_other_runs_are_no_misspellings() {
    let checks = "\
; RUN: other | FileCheck --check-prefixes=CHECK-NOTE,CHUCK
; CHECK: define
; CHECK-NOTE: for the other run
; CHUCK-NEXT: likewise
; CHECK2: a sibling
; CHECK-X86: a sibling
; CHECK that the sum is kept.
; CHECK-NEXT lines are below.
; The next CHECK foo is no directive.
; COM: CHECK-LABLE: hidden
";
    check(checks, "").success();
}

#[test]
fn fifty_thousand_captures_take_no_time_to_speak_of() {
    let lines = 1..50_000;
    let input: String = lines.clone().map(|n| format!("  %v{n} = add i32 %v{}, {n}\n", n - 1)).collect();
    let checks: String =
        lines.map(|n| format!("CHECK: [[V{n}:%.*]] = add i32 [[V{}]], {n}{{{{$}}}}\n", n - 1)).collect();
    let folder = Folder::new();
    folder.write("checks", checks).write("input", input);
    folder.shell("timeout 20 ir-filecheck checks -DV0=%v0 < input").success();
}
