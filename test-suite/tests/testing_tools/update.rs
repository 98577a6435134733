//! `ir-lit --update`. The tool under test is `cat` or `sed`, so that these don't change with any pass.

use insta::assert_snapshot;
use test_suite::Folder;

const FUNCTIONS: &str = r#"%pair = type { i32, i32 }

; Says what it does.
define i32 @f(i32 %x, ptr %0) #0 {
entry:
  %sum.1 = add i32 %x, 1
  %sum_1 = load [2 x [2 x %pair]], ptr %0, align 4, !range !0
  call void asm "[[; {{", ""()
  br label %"the end"

"the end":                                        ; preds = %entry
  ret i32 %sum.1
}

define void @g() {
  ret void
}
"#;

/// The test after an update, which must leave it passing, and must be all that there is to update.
fn updated(folder: &Folder, test: &str) -> String {
    assert!(folder.write("a.ll", test).shell("ir-lit --update -v a.ll").success().starts_with("UPDATED: a.ll"));
    let text = folder.read("a.ll");
    assert!(folder.shell("ir-lit --update a.ll").success().starts_with("PASS: a.ll"));
    assert_eq!(folder.read("a.ll"), text);
    text
}

fn with_output() -> Folder {
    let folder = Folder::new();
    folder.write("out", FUNCTIONS);
    folder
}

#[test]
fn checks_are_written_with_captures() {
    assert_snapshot!(updated(&with_output(), &format!("; RUN: cat %S/out | FileCheck %s\n{FUNCTIONS}")));
}

#[test]
fn capture_names_and_other_lines_are_kept() {
    let folder = Folder::new();
    folder.write("out", "@g = global i32 0\ndefine i32 @f(i32 %0) {\n  %2 = sub i32 0, %0\n  %3 = mul i32 %2, 3, !note !7\n  ret i32 %3\n}\n!7 = !{}\n");
    let test = "\
; RUN: cat %S/out | FileCheck %s
; CHECK: @g = global

; CHECK-LABEL: @f(
; The product matters.
; CHECK-NEXT: [[PRODUCT:%.*]] = mul i32 [[NEGATED:%.*]], 3, !note ![[NOTE:[0-9]+]]
; CHECK-NEXT: ret i32 [[PRODUCT]]
; OTHER: not ours
define i32 @f(i32 %x) {
  ret i32 0
}
; CHECK: ![[NOTE]] = !{}
";
    assert_snapshot!(updated(&folder, test));
}

#[test]
fn runs_share_a_prefix_where_they_agree() {
    let runs = "\
; RUN: cat %S/out | FileCheck %s --check-prefixes=BOTH,ONE
; RUN: sed 's/ret void/unreachable/' %S/out | FileCheck %s -check-prefix BOTH -check-prefix=TWO
";
    let text = updated(&with_output(), &format!("{runs}{FUNCTIONS}"));
    let labels: Vec<&str> = text.lines().filter(|line| line.contains("-LABEL")).collect();
    assert_eq!(
        labels,
        ["; BOTH-LABEL: define i32 @f(", "; ONE-LABEL: define void @g() {", "; TWO-LABEL: define void @g() {"]
    );
}

#[test]
fn assembly_is_checked_without_its_directives() {
    let folder = Folder::new();
    folder.write(
        "out",
        "\t.type\tg,@function\ng:\n\t.cfi_startproc\n\tpushq\t%rbp # saved\n.LBB0_1:\n\tretq\n\t.size\tg, 2\n",
    );
    assert_snapshot!(updated(&folder, "; RUN: cat %S/out | FileCheck %s\ndefine void @g() { ret void }\n"));
}

#[test]
fn the_output_may_come_from_a_file() {
    for run in ["FileCheck %s < %S/out", "cp %S/out %t && ir-filecheck --input-file %t %s"] {
        assert!(updated(&with_output(), &format!("; RUN: {run}\n{FUNCTIONS}")).contains("; CHECK-NEXT:    ret void"));
    }
}

#[test]
fn line_endings_are_kept() {
    let text = updated(&with_output(), &format!("; RUN: cat %S/out | FileCheck %s\n{FUNCTIONS}").replace('\n', "\r\n"));
    assert_eq!(text.matches('\n').count(), text.matches("\r\n").count());
}

#[test]
fn a_failing_tool_or_a_conflict_leaves_the_file_alone() {
    for runs in [
        "; RUN: (cat %S/out; false) | FileCheck %s\n",
        "; RUN: cat %S/out | FileCheck %s\n; RUN: sed s/add/sub/ %S/out | FileCheck %s\n",
    ] {
        let (folder, test) = (with_output(), format!("{runs}{FUNCTIONS}"));
        let run = folder.write("a.ll", &test).shell("ir-lit --update a.ll");
        assert!(run.code == 1 && run.stdout.contains("cannot update the test"), "{run}");
        assert_eq!(folder.read("a.ll"), test);
    }
}
