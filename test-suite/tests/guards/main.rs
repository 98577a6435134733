//! What every tool promises whatever its input and its surroundings: bounded cost, whole files, and the same bytes.

mod deep;
mod huge;
mod same_bytes;
mod surroundings;

use test_suite::fuzz::PASSES;
use test_suite::{Folder, Run};

/// What one run may use: a gigabyte, and enough seconds for a slow machine but not for a walk over something huge.
const BUDGET: &str = "ulimit -c 0 -v 1048576 -t 10";

/// Puts a valid module through every tool and every pass, under the limits that the shell commands in `budget` set.
/// `ir-asm` may refuse it.
#[track_caller]
fn assert_survives(name: &str, module: &str, budget: &str) {
    let passes: Vec<String> = PASSES.iter().map(|pass| format!("'{pass}'")).collect();
    let script = format!(
        "{budget}; set -ex
         ir-parse -j1 in.ll -o in.irb
         ir-diff -j1 in.ll in.irb
         for pass in 'default<O3>' {}; do ir-opt -j1 -passes=$pass in.irb -o out.irb; done
         ir-opt -j1 -O2 in.irb -o out.ll
         ir-opt -j1 -passes=sroa,simplifycfg -print-changed=diff in.irb -o /dev/null 2> dumps
         ir-asm -j1 -O0 in.irb -o out.s || test $? = 3
         ir-asm -j1 -O2 in.irb -o /dev/null || test $? = 3
         ir-asm -j1 -O2 out.ll -o /dev/null || test $? = 3",
        passes.join(" ")
    );
    let run: Run = Folder::new().write("in.ll", module).shell(&script);
    assert_eq!(run.code, 0, "{name}: {run}");
}

/// A function of these instructions, with parameters that they may use.
fn function(name: &str, body: &str) -> String {
    format!("define void @{name}(ptr %p, ptr %q, i1 %c, i64 %n) {{\nentry:\n{body}\nret void\n}}\n")
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}
