//! libFuzzer's harness for the parser that `PARSER` names. The script `run` builds it, seeds it and starts it.
//!
//! Any input may be refused. None may panic, hang or fill the memory, and what is accepted must keep its [`promises`].

#![no_main]

mod mutate;
mod promises;

use std::sync::LazyLock;

use clap::Parser;
use ir_cli::filecheck;
use ir_cli::tool::Input;
use ir_core::Module;
use ir_opt::Pipeline;

/// What pipelines run on.
const SAMPLE: &[u8] = include_bytes!("../../examples/squares.ll");
/// A pipeline of more bytes is only parsed, as running it would take all the time.
const LONGEST_RUN_PIPELINE: usize = 80;

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("PARSER").as_deref() {
    Ok("text") => text,
    Ok("binary") => binary,
    Ok("pipeline") => pipeline,
    Ok("checks") => checks,
    Ok("assembly") => assembly,
    _ => panic!("PARSER must be text, binary, pipeline, checks or assembly"),
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));

libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], length: usize, most: usize, seed: u32| {
    match mutate::by_words(&buffer[..length], seed).filter(|changed| changed.len() <= most) {
        Some(changed) => {
            buffer[..changed.len()].copy_from_slice(&changed);
            changed.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(buffer, length, most),
    }
});

fn text(bytes: &[u8]) {
    let Some(mut module) = promises::load(bytes) else { return };
    let mut copy: Module = promises::round_trips(&module);
    promises::compiles(&mut copy, 0, ir_asm::FileType::Assembly);
    promises::optimizes(&mut module, &"default<O2>".parse().expect("this is a level"));
    promises::compiles(&mut module, 2, ir_asm::FileType::Object);
}

/// The bytes are a file's payload. Its header is made to fit, or no change would get past the checksum.
fn binary(payload: &[u8]) {
    let (version, length, checksum) = (ir_parse::binary::VERSION, payload.len() as u64, crc32fast::hash(payload));
    let parts: [&[u8]; 5] =
        [b"\x89IRB\r\n\x1a\n", &version.to_le_bytes(), &length.to_le_bytes(), &checksum.to_le_bytes(), payload];
    if let Some(module) = promises::load(&parts.concat()) {
        promises::round_trips(&module);
    }
}

fn pipeline(bytes: &[u8]) {
    let Ok(pipeline) = String::from_utf8_lossy(bytes).parse::<Pipeline>() else { return };
    let printed: String = pipeline.to_string();
    assert_eq!(printed.parse::<Pipeline>().map(|again| again.to_string()), Ok(printed));
    if bytes.len() <= LONGEST_RUN_PIPELINE {
        promises::optimizes(&mut promises::load(SAMPLE).expect("the sample is valid"), &pipeline);
    }
}

/// The bytes are a check file and also its input, as they nearly are in a RUN-line test. Their count picks the flags.
fn checks(bytes: &[u8]) {
    static ARGUMENTS: LazyLock<[filecheck::Arguments; 4]> = LazyLock::new(|| {
        [
            "ir-filecheck --error-format=short",
            "ir-filecheck -vv --dump-input=always -DNAME=text -D#N=5",
            "ir-filecheck --match-full-lines --strict-whitespace --enable-var-scope --error-format=json",
            "ir-filecheck --ignore-case --implicit-check-not={{^x}} --allow-deprecated-dag-overlap",
        ]
        .map(|command| filecheck::Arguments::parse_from(command.split(' ')))
    });
    let input = || Input::new("fuzz", bytes.to_vec());
    filecheck::check(&ARGUMENTS[bytes.len() % ARGUMENTS.len()], input(), || Ok(input())).ok();
}

/// The bytes are module assembly, and the template of a call in either dialect.
fn assembly(bytes: &[u8]) {
    let text: String = bytes.iter().map(|byte| format!("\\{byte:02X}")).collect();
    let call = |dialect: &str| {
        format!(
            r#"define i32 @f(i64 %n, ptr %p, <4 x float> %v) {{
                 %r = call i32 asm {dialect} "{text}", "=r,r,*m,i,x,i"
                     (i64 %n, ptr elementtype(i32) %p, i32 7, <4 x float> %v, ptr @f)
                 ret i32 %r
               }}"#
        )
    };
    for source in [format!("module asm \"{text}\""), call("sideeffect"), call("inteldialect")] {
        let load = || promises::load(source.as_bytes()).expect("the verifier does not read assembly");
        if promises::compiles(&mut load(), 0, ir_asm::FileType::Object) {
            promises::compiles(&mut load(), 0, ir_asm::FileType::Assembly);
        }
    }
}
