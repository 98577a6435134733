//! Code and metadata may be as deep as they are long. The stack here is too small for a call at each level.

use crate::{BUDGET, assert_survives, function, lines};

const DEPTH: usize = 2000;

#[track_caller]
fn assert_needs_no_stack(name: &str, module: &str) {
    assert_survives(name, module, &format!("{BUDGET} -s 160"));
}

#[test]
fn nested_loops() {
    let level = |level: usize| {
        let (outer, inner) = (level, level + 2);
        let level = level + 1;
        format!(
            "head{level}:
               %i{level} = phi i64 [0, %head{outer}], [%next{level}, %latch{level}]
               br label %head{inner}
             latch{level}:
               %next{level} = add nsw i64 %i{level}, 1
               %more{level} = icmp slt i64 %next{level}, %n
               br i1 %more{level}, label %head{level}, label %latch{outer}"
        )
    };
    let core = format!("head{}:\nstore volatile i8 0, ptr %p\nbr label %latch{DEPTH}", DEPTH + 1);
    let body = format!("br label %head0\nhead0:\nbr label %head1\n{}{core}\nlatch0:", lines(DEPTH, level));
    assert_needs_no_stack("loops", &function("f", &body));
}

#[test]
fn nested_conditions() {
    let level = |outer: usize| {
        let (level, inner) = (outer + 1, outer + 2);
        format!(
            "if{level}:
               store i64 {level}, ptr %slot
               %differs{level} = icmp ne i64 %n, {level}
               br i1 %differs{level}, label %if{inner}, label %end{level}
             end{level}:
               %last{level} = load i64, ptr %slot
               store volatile i64 %last{level}, ptr %p
               br label %end{outer}"
        )
    };
    let levels = lines(DEPTH, level);
    let body = format!("%slot = alloca i64\nbr label %if1\n{levels}if{}:\nbr label %end{DEPTH}\nend0:", DEPTH + 1);
    assert_needs_no_stack("conditions", &function("f", &body));
}

#[test]
fn chains_of_operands() {
    let links = [
        ("i64", "ptrtoint ptr @chain0 to i64", "add i64 LAST, LAST"),
        ("i1", "load i1, ptr %p", "and i1 LAST, %c"),
        ("ptr", "alloca i64", "select i1 %c, ptr LAST, ptr %q"),
        ("ptr", "alloca i64", "getelementptr i8, ptr LAST, i64 %n"),
        ("{ i64, i64 }", "load { i64, i64 }, ptr %p", "insertvalue { i64, i64 } LAST, i64 %n, 0"),
    ];
    let chain = |index: usize| {
        let (ty, first, link) = links[index];
        let rest = lines(DEPTH, |last| format!("%v{} = {}", last + 1, link.replace("LAST", &format!("%v{last}"))));
        function(&format!("chain{index}"), &format!("%v0 = {first}\n{rest}store {ty} %v{DEPTH}, ptr %q"))
    };
    assert_needs_no_stack("operands", &lines(links.len(), chain));
}

#[test]
fn a_ring_of_calls() {
    let link = |index: usize| {
        let call = format!("call void @f{}(ptr %p, ptr %q, i1 %c, i64 %n)", (index + 1) % DEPTH);
        function(&format!("f{index}"), &format!("store volatile i8 0, ptr %p\n{call}"))
    };
    assert_needs_no_stack("calls", &lines(DEPTH, link));
}

/// The code goes in and out of all the inlined calls at each instruction, which once took a range for each level.
#[test]
fn nested_scopes_and_inlined_calls() {
    const LEVELS: usize = 5 * DEPTH;
    let level = |index: usize| {
        let (scope, call) = (2 * index + 6, 2 * index + 7);
        format!(
            "!{scope} = distinct !DILexicalBlock(scope: !{}, file: !2)
             !{call} = distinct !DILocation(line: {index}, scope: !{scope}, inlinedAt: !{})",
            scope - 2,
            call - 2
        )
    };
    let store = |index: usize| format!("store volatile i8 0, ptr %p, !dbg !{}", 5 + index % 2 * 2 * LEVELS);
    let module = format!(
        r#"define void @f(ptr %p) !dbg !4 {{ {} ret void }}
           !llvm.dbg.cu = !{{!0}}
           !llvm.module.flags = !{{!1}}
           !0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !2, emissionKind: FullDebug)
           !1 = !{{i32 2, !"Debug Info Version", i32 3}}
           !2 = !DIFile(filename: "f.c", directory: "/")
           !3 = !DISubroutineType(types: !{{}})
           !4 = distinct !DISubprogram(name: "f", file: !2, type: !3, spFlags: DISPFlagDefinition, unit: !0)
           !5 = !DILocation(line: 1, scope: !4)
           {}"#,
        lines(LEVELS, store),
        lines(LEVELS, level)
    );
    assert_needs_no_stack("debug info", &module);
}

#[test]
fn constant_expressions_up_to_the_limit() {
    let address = "ptrtoint (ptr @f to i64)";
    let sum = format!("{}{address}{}", "add (i64 ".repeat(500), format!(", i64 {address})").repeat(500));
    assert_survives("constants", &function("f", &format!("store i64 {sum}, ptr %p")), BUDGET);
}
