//! Mistakes that people make, each with its cause and its fix in the message.

use test_suite::Folder;

/// One test for each name, with a snapshot of what `ir-verify` says about each of its texts.
macro_rules! mistakes {
    ($($name:ident: [$($text:expr),* $(,)?],)*) => {$(
        #[test]
        fn $name() {
            let verify = |text: &str| Folder::new().write("a.ll", text).shell("ir-verify a.ll").to_string();
            insta::assert_snapshot!([$(verify(&$text)),*].join("\n"));
        }
    )*};
}

fn function(body: &str) -> String {
    format!("define i32 @f(i32 %count, ptr %p) {{\n{body}\n}}\n")
}

mistakes! {
    a_block_without_a_terminator: [
        function("entry:\n  %y = add i32 %count, 1\nnext:\n  ret i32 %y"),
        function("  store i32 0, ptr %p"),
    ],
    the_number_that_the_entry_block_took: [
        "define i32 @f(i32) {\n  %1 = add i32 %0, 1\n  ret i32 %1\n}\n",
        "define i32 @f(i32) {\n  %2 = add i32 %0, 1\n  ret i32 %1\n}\n",
    ],
    a_mistyped_opcode: [
        function("  %y = ad i32 %count, 1"),
        function("  %y = load i32, ptr %p\n  stor i32 %y, ptr %p"),
        function("  return i32 0"),
    ],
    a_mistyped_name: [
        function("  br label %exti\nexit:\n  ret i32 0"),
        function("  ret i32 %cuont"),
        function("  ret i32 count"),
        function("  %y = call i32 @putz(ptr %p)\n  ret i32 %y") + "declare i32 @puts(ptr)\n",
    ],
    a_mistyped_keyword: [
        "@g = globl i32 0\n",
        "define int @f() {\n  ret i32 0\n}\n",
        "declare void @f() nounwnd\n",
        function("  %less = icmp lt i32 %count, 1"),
        "!0 = !DILocation(lin: 3, scope: !0)\n",
    ],
    a_float_that_is_not_exact: ["@g = global float 0.1\n"],
    a_float_without_a_point: ["@g = global double 1\n", "@g = global double 1e5\n"],
    an_integer_that_does_not_fit: ["@g = global i8 300\n", "@g = global i8 -129\n"],
    a_c_escape_in_a_string: ["@g = constant [3 x i8] c\"hi\\n\"\n", "@g = constant [4 x i8] c\"hi\\n\"\n"],
    a_string_of_another_length: ["@g = constant [3 x i8] c\"hi\"\n", "@g = constant [2 x i8] \"hi\"\n"],
    an_undefined_attribute_group: ["declare void @f() #3\ndeclare void @g() #3\n"],
    a_truncated_file: [
        "define void @f(ptr %p) {\n  store i32 1, ptr %p, !tbaa !4\n  %b = load i32, pt",
        "@g = constant [3 x i8] c\"hi",
        "define void @f() {\n  ret void, !dbg !4\n}\n",
    ],
    a_missing_brace: ["define void @f() {\n  ret void\n\ndefine void @g() {\n  ret void\n}\n"],
    a_type_left_out_or_repeated: [
        function("  ret %count"),
        function("  ret 0"),
        function("  %y = add i32 %count, i32 1"),
        function("  %y = i32 1"),
    ],
    a_use_with_another_type: [
        function("  %y = add i64 %count, 1"),
        "@g = addrspace(1) global i8 0\n@h = global ptr @g\n",
        "@g = global { i32, ptr } { i32 1, i64 2 }\n",
    ],
    a_name_defined_twice: [
        function("  %y = add i32 1, 1\n  %y = add i32 2, 2"),
        "declare void @f()\ndefine void @f() {\n  ret void\n}\n",
        "!0 = !{}\n!0 = !{}\n",
    ],
    a_type_that_contains_itself: ["%list = type { i32, %list }\n"],
    syntax_that_llvm_removed: [
        "@g = global i64 zext (i32 1 to i64)\n@h = global i1 icmp eq (ptr @g, ptr null)\n",
        "@g = global ptr getelementptr ({ [3 x ptr] }, ptr @g, i32 0, inrange i32 0, i32 2)\n",
        "@g = external global x86_mmx\n",
        function("  %y = load i32* %p"),
        "declare void @f(ptr byval)\n",
    ],
    text_that_is_not_ir: ["#include <stdio.h>\n", "// a comment\n", "@g = constant [2 x i8] c\u{201c}hi\u{201d}\n"],
}
