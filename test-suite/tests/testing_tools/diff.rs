//! What `ir-diff` reports, and what it doesn't.

use insta::assert_snapshot;
use test_suite::{Folder, Run};

const OLD: &str = r#"
%pair = type { i32, i32 }
@.str = private constant [2 x i8] c"a\00"
@count = global i32 0

define i32 @first(ptr %p, i1 %c) #0 {
entry:
  %a = load i32, ptr %p, !range !0
  %b = load i32, ptr %p
  br i1 %c, label %then, label %done
then:
  %field = getelementptr %pair, ptr %p, i64 0, i32 1
  %sum = add nsw i32 %a, %b
  store i32 %sum, ptr %field
  br label %done
done:
  ret i32 %a
}

define ptr @second() #0 {
  ret ptr @.str
}

attributes #0 = { nounwind }
!0 = !{i32 0, i32 10}
"#;

fn diff(old: &str, new: &str, flags: &str) -> Run {
    Folder::new().write("old.ll", old).write("new.ll", new).shell(&format!("ir-diff old.ll new.ll {flags}"))
}

fn edited(edits: &[(&str, &str)]) -> String {
    edits.iter().fold(OLD.to_owned(), |text, (from, to)| {
        assert!(text.contains(from), "{from}");
        text.replace(from, to)
    })
}

/// The `+` and `-` lines.
fn changed_lines(run: &Run) -> Vec<&str> {
    run.stdout.lines().skip(2).filter(|line| line.starts_with(['+', '-'])).collect()
}

#[test]
fn an_inserted_instruction_is_one_line_even_among_its_likes() {
    assert_snapshot!(diff(OLD, &edited(&[("  %b = load", "  %0 = load i32, ptr %p\n  %b = load")]), ""));
}

#[test]
fn the_uses_tell_which_of_two_equal_instructions_is_new() {
    let old = "define i8 @f(ptr %p) {\n  %1 = load i8, ptr %p\n  ret i8 %1\n}";
    let new = "define i8 @f(ptr %p) {\n  %1 = load i8, ptr %p\n  %2 = load i8, ptr %p\n  ret i8 %2\n}";
    assert_eq!(changed_lines(&diff(old, new, "")), ["+  %1 = load i8, ptr %p, align 1"]);
}

#[test]
fn a_changed_instruction_does_not_change_its_users() {
    let run = diff(OLD, &edited(&[("add nsw", "add"), ("%sum", "%0")]), "");
    assert_eq!(changed_lines(&run), ["-  %sum = add nsw i32 %a, %b", "+  %0 = add i32 %a, %b"]);
}

#[test]
fn a_changed_item_is_shown_once_with_a_user() {
    let edits = [
        ("{ i32, i32 }", "{ i64, i32 }"),
        ("a\\00", "b\\00"),
        ("nounwind", "cold"),
        ("i32 10", "i32 11"),
        ("@count", "@total"),
    ];
    assert_snapshot!(diff(OLD, &edited(&edits), ""));
}

#[test]
fn a_line_that_uses_another_item_quotes_it() {
    assert_snapshot!(diff(OLD, &edited(&[("@second() #0", "@second() noinline")]), "-U0"));
}

#[test]
fn counts_and_json() {
    let new = edited(&[("  store i32 %sum, ptr %field\n", ""), ("global i32 0", "global i32 1")]);
    assert_snapshot!("stat", diff(OLD, &new, "--stat"));
    assert_snapshot!("json", diff(OLD, &new, "--json -U1"));
}

#[test]
fn only_the_named_functions_and_what_they_use_are_compared() {
    let new = edited(&[("i32 10", "i32 11")]);
    assert_eq!(diff(OLD, &new, "--function=second").success(), "");
    assert_eq!(diff(OLD, &new, "--function=@first").code, 1);
    assert_snapshot!(diff(OLD, &new, "--function=frist"));
}

#[test]
fn each_kind_of_annotation_can_be_ignored() {
    let debug_info = r#"
!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!3}
!1 = distinct !DICompileUnit(language: DW_LANG_C11, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "a.c", directory: "/")
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = distinct !DISubprogram(name: "second", file: !2, type: !5, spFlags: DISPFlagDefinition, unit: !1)
!5 = !DISubroutineType(types: !{null})
!6 = !DILocation(line: 1, scope: !4)
"#;
    let with_debug_info =
        edited(&[("@second() #0", "@second() #0 !dbg !4"), ("ret ptr @.str", "ret ptr @.str, !dbg !6")]) + debug_info;
    let with_range = edited(&[("i32 10", "i32 11")]);
    let with_attributes = edited(&[("nounwind", "cold"), ("(ptr %p", "(ptr noundef %p")]);
    let codes =
        |ignored: &str| [&with_debug_info, &with_range, &with_attributes].map(|new| diff(OLD, new, ignored).code);
    assert_eq!(codes(""), [1, 1, 1]);
    assert_eq!(codes("--ignore=debug-info"), [0, 1, 1]);
    assert_eq!(codes("--ignore=metadata"), [0, 0, 1]);
    assert_eq!(codes("--ignore=attributes"), [1, 1, 0]);
}

#[test]
fn invalid_input_is_not_a_difference() {
    assert_eq!(diff(OLD, "define", "").code, 2);
    assert_eq!(Folder::new().write("a.ll", OLD).shell("ir-diff a.ll - < /dev/null").code, 2);
}

#[test]
fn a_type_is_not_taken_for_the_local_of_its_name() {
    let module = "%0 = type { TYPE }\ndefine void @f(i32 %0) {\n  %2 = alloca %0\n  ret void\n}";
    let run = diff(&module.replace("TYPE", "i8"), &module.replace("TYPE", "i16"), "");
    assert!(changed_lines(&run).contains(&"+%0 = type { i16 }"), "{run}");
}

#[test]
fn distinct_nodes_that_look_alike_are_told_apart() {
    let module = "define void @f(ptr %p) {\n  store i8 0, ptr %p, !a !0\n  store i8 0, ptr %p, !a !NODE\n  ret void\n}\n\
                  !0 = distinct !{}\n!1 = distinct !{}";
    assert_eq!(diff(&module.replace("NODE", "0"), &module.replace("NODE", "1"), "").code, 1);
}

#[test]
fn a_private_variable_that_nothing_uses_still_counts() {
    let run = diff("@a = private global i8 1\n@b = private global i8 2", "@c = private global i8 2", "");
    assert_eq!(changed_lines(&run), ["-@a = private global i8 1"]);
}
