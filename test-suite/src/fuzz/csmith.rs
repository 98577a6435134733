//! Random C programs from Csmith, through clang and then our tools.
//!
//! Making a program and its IR takes ten times as long as our part, so those are kept in `target/fuzz/csmith` with the
//! right output. LLVM says what that is, and gcc is asked only if we differ.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::{Findings, LLC, kept_folder, link_and_run, run_limited};
use crate::{Folder, Run};

const C_FLAGS: &str = "-w -I/usr/include/csmith";
/// Many programs never end. One that LLVM's code finishes in the first time, ours has to in the second.
const REFERENCE_SECONDS: u32 = 1;
const OUR_SECONDS: u32 = 20;

/// Checks the program of each seed.
pub fn hunt(seeds: Range<u64>) -> Findings {
    let (mut findings, cache) = (Findings::default(), kept_folder("csmith"));
    for seed in seeds {
        if findings.has_enough() {
            break;
        }
        let (folder, kept): (Folder, PathBuf) = (Folder::new(), cache.join(seed.to_string()));
        let expected: String = fs::read_to_string(kept.join("expected")).unwrap_or_else(|_| prepare(seed, &kept));
        if expected.is_empty() {
            findings.undecided += 1;
            continue;
        }
        std::os::unix::fs::symlink(&kept, folder.path().join("kept")).expect("a link can be made");
        let run = |compile: &str| run_limited(&folder, &format!("{compile} && {}", link_and_run("p.o", OUR_SECONDS)));
        let failure: Option<(String, Run)> = routes()
            .into_iter()
            .map(|route| (route.clone(), run(&route)))
            .find(|(_, outcome)| outcome.code != 0 || outcome.stdout != expected);
        match failure {
            None => findings.checked += 1,
            Some(_) if run(&format!("gcc {C_FLAGS} -c kept/p.c")).stdout != expected => findings.undecided += 1,
            Some((route, outcome)) => {
                findings.checked += 1;
                let description = format!("`{route}` should give {expected}but gave {outcome}");
                findings.report(&format!("csmith-{seed}.c"), &folder.read("kept/p.c"), &description);
            }
        }
    }
    findings
}

/// The ways to `p.o`: our optimizer alone, our back end on plain and on optimized code, and both together.
fn routes() -> [String; 4] {
    [
        format!("zcat kept/raw.ll.gz | ir-opt -j1 -O2 -o ours.ll && {LLC} ours.ll -o p.o"),
        "zcat kept/O0.ll.gz | ir-asm -j1 -O0 -o p.o".into(),
        "zcat kept/O2.ll.gz | ir-asm -j1 -O2 -o p.o".into(),
        "ir-parse -j1 -b ours.ll | ir-asm -j1 -O2 -o p.o".into(),
    ]
}

/// Fills the folder `kept` for a seed, and gives the right output. That is empty if the program runs too long.
fn prepare(seed: u64, kept: &Path) -> String {
    let (folder, clang) = (Folder::new(), format!("clang {C_FLAGS} -S -emit-llvm p.c"));
    let optimize = format!("{clang} -O2 -Xclang -disable-llvm-passes -o raw.ll && opt -O2 -S raw.ll -o O2.ll");
    run_limited(&folder, &format!("csmith --seed {seed} -o p.c && {optimize} && {LLC} O2.ll -o p.o")).success();
    let expected: String = run_limited(&folder, &link_and_run("p.o", REFERENCE_SECONDS)).stdout;
    fs::create_dir_all(kept).expect("the cache can be written");
    if !expected.is_empty() {
        run_limited(&folder, &format!("{clang} -O0 -o O0.ll && gzip -1 *.ll")).success();
        for name in ["p.c", "raw.ll.gz", "O0.ll.gz", "O2.ll.gz"] {
            fs::copy(folder.path().join(name), kept.join(name)).expect(name);
        }
    }
    // This comes last, so an interrupted run leaves nothing that passes for whole.
    fs::write(kept.join("expected"), &expected).expect("the cache can be written");
    expected
}
