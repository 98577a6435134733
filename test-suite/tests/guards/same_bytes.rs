//! A result depends on the module alone: not on the threads, on how the input came, or on its debug info.

use test_suite::fuzz::programs;
use test_suite::{Folder, project_root, same_code_without_debug_info};

/// Tests that have debug info of every kind.
const WITH_DEBUG_INFO: [&str; 5] = [
    "dce/salvages-debug-values.ll",
    "inline/debug-locations.ll",
    "ir-asm/object/line-tables.ll",
    "mem2reg/debug-declare-becomes-value.ll",
    "sroa/debug-fragments.ll",
];

#[test]
fn threads_pipes_and_forms_change_nothing() {
    let folder = Folder::new();
    folder.write("in.ll", programs::module(0..12)).shell("ir-parse in.ll -o in.irb").success();
    for tool in ["ir-parse", "ir-opt -O2", "ir-opt -O3 -b", "ir-asm -O0 -filetype=asm", "ir-asm -filetype=obj"] {
        let script = format!(
            "set -ex
             {tool} -j1 in.ll -o first
             cat in.ll | {tool} -j8 | cmp - first
             {tool} -j8 in.irb | cmp - first
             cat in.irb | {tool} -j1 | cmp - first"
        );
        folder.shell(&script).success();
    }
}

/// What passes leave in memory is not what the parser builds, so both are tried.
#[test]
fn random_programs_survive_both_round_trips() {
    let script = "set -ex
        for tool in ir-parse 'ir-opt -O2' 'ir-opt -passes=inline,sroa,jump-threading,loop-rotate'; do
            $tool in.ll -o out.ll
            $tool in.ll -o out.irb
            ir-parse out.ll | cmp - <(ir-parse out.ll | ir-parse)
            ir-diff out.ll out.irb
            ir-parse out.irb | cmp - out.ll
            ir-parse -b out.irb | cmp - out.irb
            cmp <(ir-asm out.ll -filetype=obj) <(ir-asm out.irb -filetype=obj)
        done";
    Folder::new().write("in.ll", programs::module(100..112)).shell(script).success();
}

#[test]
fn debug_info_changes_no_code() {
    for name in WITH_DEBUG_INFO {
        same_code_without_debug_info(&Folder::new(), &project_root().join("test-suite/lit").join(name));
    }
}
