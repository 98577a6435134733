//! Generates the parser from `src/text/grammar`. lalrpop reads one file, so the parts are joined first.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

const FOLDER: &str = "src/text/grammar";
/// The first has the grammar's header.
const PARTS: [&str; 5] = ["entities", "values", "bodies", "metadata", "terminals"];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={FOLDER}");
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    let parts = PARTS.iter().map(|part| fs::read_to_string(Path::new(FOLDER).join(part).with_extension("lalrpop")));
    fs::write(out_dir.join("grammar.lalrpop"), parts.collect::<Result<Vec<String>, _>>()?.join("\n"))?;
    lalrpop::Configuration::new().set_out_dir(&out_dir).process_dir(&out_dir)
}
