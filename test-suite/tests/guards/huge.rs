//! A few bytes of text can name a huge object, integer or vector. No tool spends time or memory on its size.

use test_suite::Folder;

use crate::{BUDGET, assert_survives, function, lines};

/// What can be done with a value of any type, `TYPE`.
const USES: [&str; 5] = [
    "%slot = alloca TYPE
     %loaded = load TYPE, ptr %p
     store TYPE %loaded, ptr %slot
     store i8 1, ptr %slot
     %changed = load TYPE, ptr %slot
     store TYPE %changed, ptr %q",
    "%slot = alloca TYPE
     store TYPE zeroinitializer, ptr %slot
     %byte = load i8, ptr %slot
     store i8 %byte, ptr %q
     %constant = load TYPE, ptr @zeros
     store TYPE %constant, ptr %p",
    "%loaded = load TYPE, ptr %p
     %frozen = freeze TYPE poison
     %chosen = select i1 %c, TYPE %loaded, TYPE %frozen
     store TYPE %chosen, ptr %q",
    "%result = call TYPE @identity(TYPE zeroinitializer)
     store TYPE %result, ptr %q",
    "%far = getelementptr inbounds TYPE, ptr %p, i64 9223372036854775807
     %many = alloca TYPE, i64 -1
     store ptr %many, ptr %far",
];

fn uses_of(ty: &str) -> String {
    let globals = "@zeros = internal constant TYPE zeroinitializer
                   define internal TYPE @identity(TYPE %x) { ret TYPE %x }\n";
    (globals.to_owned() + &lines(USES.len(), |index| function(&format!("use{index}"), USES[index]))).replace("TYPE", ty)
}

#[test]
fn aggregates() {
    let doubling = lines(40, |index| format!("%t{} = type {{ %t{index}, %t{index} }}", index + 1));
    let nested = format!("{}i8{}", "[1 x ".repeat(500), "]".repeat(500));
    for ty in ["[4000000000 x i8]", "[18446744073709551615 x i64]", "[4000000000000 x {}]", "%t40", &nested] {
        assert_survives(ty, &format!("%t0 = type {{ i8 }}\n{doubling}{}", uses_of(ty)), BUDGET);
    }
}

#[test]
fn integers_and_vectors() {
    for (ty, three) in [("i8388608", "3"), ("<1048576 x i8>", "splat (i8 3)")] {
        let arithmetic = format!(
            "%loaded = load {ty}, ptr %p
             %square = mul {ty} {three}, {three}
             %quotient = udiv {ty} %loaded, %square
             %count = call {ty} @llvm.ctpop({ty} %quotient)
             store {ty} %count, ptr %q"
        );
        assert_survives(ty, &(uses_of(ty) + &function("arithmetic", &arithmetic)), BUDGET);
    }
}

#[test]
fn fills_and_copies() {
    let body = |length: i64| {
        format!(
            "%from = alloca [4000000000 x i8]
             %to = alloca [4000000000 x i8]
             call void @llvm.memset(ptr %from, i8 1, i64 {length}, i1 false)
             call void @llvm.memcpy(ptr %to, ptr %from, i64 {length}, i1 false)
             %word = load i32, ptr %to
             store i32 %word, ptr %q
             call void @llvm.memset.inline(ptr %p, i8 1, i64 {length}, i1 false)"
        )
    };
    let module = [4_000_000_000, i64::MAX, -1].map(|length| function(&format!("fill{length}"), &body(length)));
    assert_survives("fills", &module.concat(), BUDGET);
}

#[test]
fn zeros_take_no_memory_and_no_room_in_the_object() {
    let folder = Folder::new();
    folder.write("in.ll", "@zeros = global [4000000000 x i8] zeroinitializer");
    let sizes = folder.shell(&format!("{BUDGET}; ir-opt -O2 -b in.ll | ir-asm -o out.o && size out.o")).success();
    assert!(sizes.contains("4000000000") && folder.path().join("out.o").metadata().unwrap().len() < 1000, "{sizes}");
}

#[test]
fn beyond_a_limit_the_message_says_what_and_where() {
    let increment = |ty: &str| format!("%a = load {ty}, ptr %p\n%b = add {ty} %a, %a\nstore {ty} %b, ptr %p");
    let modules = [
        "@g = external global <1048577 x i8>".to_owned(),
        "@g = external global i8388609".to_owned(),
        "@g = global { i8, [4000000000 x i8] } { i8 1, [4000000000 x i8] zeroinitializer }".to_owned(),
        "@g = global [1152921504606846976 x i8] zeroinitializer".to_owned(),
        "module asm \".fill 4000000000, 1, 1\"".to_owned(),
        function("f", &increment("i16385")),
        function("f", &increment("<1025 x i8>")),
        function("f", "%slot = alloca [4000000000 x i8]\nstore ptr %slot, ptr %p"),
    ];
    let command = format!("{BUDGET}; ir-asm --error-format=short in.ll -o out.o 2>&1; echo exit $?");
    let messages = modules.map(|module| Folder::new().write("in.ll", module).shell(&command).stdout);
    insta::assert_snapshot!(messages.concat());
}
