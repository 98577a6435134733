//! What must hold of every module, however it was made. A broken promise is a panic.

use ir_cli::tool::{Input, LoadFlags};
use ir_core::{Module, print, verify};
use ir_opt::Pipeline;
use ir_parse::binary;

/// Parses and verifies as the tools do, messages included.
pub fn load(bytes: &[u8]) -> Option<Module> {
    LoadFlags::default().parse(&Input::new("fuzz", bytes.to_vec())).ok()
}

/// A valid module comes back from the binary form as it was, and its text is valid and reads back to a text that no
/// longer changes. Gives the copy from the binary form.
pub fn round_trips(module: &Module) -> Module {
    let text: Vec<u8> = text_of(module);
    let bytes: Vec<u8> = binary::write(module).concat();
    let copy: Module = reread(&bytes, &text);
    assert_same_text(&text_of(&copy), &text, "the binary form changed the module");
    assert!(binary::write(&copy).concat() == bytes, "the binary form of a copy is not the same");

    // Reading upgrades and folds, which may leave something for a second reading.
    let second: Vec<u8> = text_of(&reread(&text, &text));
    assert_same_text(&text_of(&reread(&second, &second)), &second, "the text keeps changing");
    copy
}

/// Passes leave a valid module valid.
pub fn optimizes(module: &mut Module, pipeline: &Pipeline) {
    let options = ir_opt::Options { verify_each: true, ..ir_opt::Options::default() };
    pipeline.run(module, &options, &mut |_dump| {}).expect("the passes leave valid IR");
    assert_eq!(verify::module(module), []);
}

/// The back end gives code whose registers are right, or a refusal. Tells whether it gave code.
pub fn compiles(module: &mut Module, level: u8, filetype: ir_asm::FileType) -> bool {
    let options = ir_asm::Options { level, filetype, verify_machine_code: true, ..ir_asm::Options::default() };
    ir_asm::compile(module, &options).is_ok()
}

fn text_of(module: &Module) -> Vec<u8> {
    print::module(module).concat()
}

/// Reads what we wrote. `text` shows it in a failure.
fn reread(bytes: &[u8], text: &[u8]) -> Module {
    let read = ir_parse::parse(bytes).and_then(|parsed| match verify::module(&parsed.module) {
        errors if errors.is_empty() => Ok(parsed.module),
        errors => Err(errors),
    });
    read.unwrap_or_else(|errors| panic!("our output is refused: {errors:?}\n{}", String::from_utf8_lossy(text)))
}

fn assert_same_text(found: &[u8], expected: &[u8], fault: &str) {
    assert!(found == expected, "{fault}:\n{}\n{}", String::from_utf8_lossy(expected), String::from_utf8_lossy(found));
}
