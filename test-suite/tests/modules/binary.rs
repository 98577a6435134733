//! The binary form against files that a faulty writer might make: their checksum is right, and their content is not.

use ir_core::{Type, print, verify};
use ir_parse::binary;

use crate::{parse, text_of};

const SAMPLE: &str = include_str!("../../lit/binary-form/Inputs/version-1.ll");
const HEADER_BYTES: usize = 24;

fn mend_checksum(bytes: &mut [u8]) {
    let checksum = crc32fast::hash(&bytes[HEADER_BYTES..]);
    bytes[HEADER_BYTES - 4..HEADER_BYTES].copy_from_slice(&checksum.to_le_bytes());
}

/// Whether the binary form of `text` is refused, by the reader or the verifier, once `old` in it has become `new`.
fn is_refused_with(text: &str, old: &[u8], new: &[u8]) -> bool {
    let mut bytes = binary::write(&parse(text)).concat();
    let start = bytes.windows(old.len()).position(|window| window == old).unwrap();
    bytes[start..start + new.len()].copy_from_slice(new);
    mend_checksum(&mut bytes);
    ir_parse::parse(&bytes).map_or(true, |parsed| !verify::module(&parsed.module).is_empty())
}

#[test]
fn what_the_text_cannot_say_is_refused() {
    let named = [
        "@name = global i8 0",
        "%name = type {} @g = external global %name",
        "$name = comdat any @g = global i8 0, comdat($name)",
        "define void @f(i8 %name) { ret void }",
        "define void @f() { name: ret void }",
    ];
    for text in named {
        assert!(is_refused_with(text, b"name", b"n\0me") && !is_refused_with(text, b"name", b"same"), "{text}");
    }
    assert!(is_refused_with("@g = global i8 0, code_model \"tiny\"", b"tiny", b"huge"));
    assert!(is_refused_with("declare cc 1023 void @f()", &[0xff, 7], &[0xff, 8]));
    let call = "declare void @llvm.xyz.label() define void @f() { call void @llvm.xyz.label() ret void }";
    assert!(is_refused_with(call, b"xyz", b"dbg") && !is_refused_with(call, b"xyz", b"abc"));
    // The one string becomes two, of which the first is empty.
    for text in ["!name = !{}", "@0 = global i8 0, !name !{}"] {
        assert!(is_refused_with(text, b"\x04name", b"\x00\x03"), "{text}");
    }
}

#[test]
fn a_mask_with_too_few_elements_is_refused() {
    let mut module =
        parse("define void @f() { shufflevector <2 x i8> poison, <2 x i8> poison, <3 x i32> poison ret void }");
    let (context, function) = (&module.context, module.find(b"f").unwrap());
    let members = [0, 1].map(|index| context.int(Type::I32, index));
    let mask = context.aggregate(context.vector_type(Type::I32, 3), &members);
    let mut body = module.body(function).clone();
    let shuffle = body.insts().next().unwrap();
    body.operands_mut(shuffle)[2] = mask.into();
    module.set_body(function, body);
    let errors = ir_parse::parse(&binary::write(&module).concat()).err().unwrap();
    assert!(errors[0].message.contains("a constant does not fit its type"), "{errors:?}");
}

#[test]
fn any_content_gives_an_error_or_a_module_that_survives_printing() {
    let original = binary::write(&parse(SAMPLE)).concat();
    let mut random = fastrand::Rng::with_seed(1);
    let (mut malformed, mut invalid, mut valid) = (0, 0, 0);
    for _ in 0..3000 {
        let mut bytes = original.clone();
        let byte = &mut bytes[random.usize(HEADER_BYTES..original.len())];
        *byte = [random.u8(..), random.u8(..8), byte.wrapping_add(1), *byte ^ 1 << random.u8(..8)][random.usize(..4)];
        mend_checksum(&mut bytes);
        let Ok(ir_parse::Parsed { module, .. }) = ir_parse::parse(&bytes) else {
            malformed += 1;
            continue;
        };
        let text = print::module(&module).concat();
        if verify::module(&module).is_empty() {
            let again = ir_parse::parse(&binary::write(&module).concat()).unwrap().module;
            assert_eq!(print::module(&again).concat(), text);
            valid += 1;
        } else {
            invalid += 1;
        }
    }
    assert!(malformed > 200 && invalid > 200 && valid > 200, "{malformed} {invalid} {valid}");
}

#[test]
fn one_body_is_read_without_the_others() {
    let whole = parse(SAMPLE);
    let bytes = binary::write(&whole).concat();
    let file = binary::File::open(&bytes).unwrap();
    let (module, function) = (file.module(), file.module().find(b"described").unwrap());
    assert_eq!(module.definitions().count(), 0);
    assert!(file.body(module.find(b"callee").unwrap()).unwrap().is_none());
    let body = file.body(function).unwrap().unwrap();
    let original = whole.find(b"described").unwrap();
    assert_eq!(print::function(module, function, &body), print::function(&whole, original, &whole.body(original)));
}

#[test]
fn both_forms_give_the_same_ids() {
    let from_text = parse(SAMPLE);
    let from_binary = ir_parse::parse(&binary::write(&from_text).concat()).unwrap().module;
    let ids = |module: &ir_core::Module| -> Vec<_> {
        let bodies = module.definitions().map(|function| module.body(function));
        bodies.map(|body| (body.layout.clone(), body.insts().collect::<Vec<_>>())).collect()
    };
    assert_eq!(ids(&from_text), ids(&from_binary));
}

#[test]
fn a_long_chain_of_nodes_needs_no_deep_stack() {
    let mut text: String = (0..100_000).map(|index| format!("!{index} = !{{!{}}}\n", index + 1)).collect();
    text.push_str("!100000 = !{!0}\n!all = !{!0}");
    let module = parse(&text);
    assert_eq!(text_of(&ir_parse::parse(&binary::write(&module).concat()).unwrap().module), text_of(&module));
}
