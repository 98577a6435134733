//! When the system fails a tool, the user gets a clear error or a whole file, and never half of one.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::Command;

use test_suite::{Folder, Run, tool, tools_folder};

use crate::{function, lines};

/// Every way to write a result to a file that is named next.
const WRITERS: [&str; 5] = [
    "ir-parse in.ll -o",
    "ir-parse -b in.ll -o",
    "ir-opt -O2 in.ll -o",
    "ir-asm -filetype=asm in.ll -o",
    "ir-asm -filetype=obj in.ll -o",
];

/// A folder with an input whose every result is larger than a pipe holds, and with an old result.
fn prepared() -> Folder {
    let folder = Folder::new();
    let text = format!("@text = global [4000000 x i8] c\"{}\"\n", "text".repeat(1_000_000));
    folder.write("in.ll", text + "define i32 @main() { ret i32 0 }").write("out", "old");
    folder
}

#[track_caller]
fn assert_cannot_write(run: Run, cause: &str) {
    assert!(run.code == 2 && run.stderr.starts_with("error: cannot write") && run.stderr.contains(cause), "{run}");
}

#[track_caller]
fn assert_nothing_new(folder: &Folder) {
    assert_eq!(folder.shell("ls -A").success(), "in.ll\nout\n");
}

#[test]
fn a_full_disk_is_an_error() {
    let folder = prepared();
    let others = ["ir-diff in.ll /dev/null >", "ir-opt -print-passes >"];
    for writer in WRITERS.iter().chain(&others) {
        assert_cannot_write(folder.shell(&format!("{writer} /dev/full")), "No space left");
    }
}

#[test]
fn a_write_that_fails_half_way_keeps_the_old_file() {
    let folder = prepared();
    for writer in WRITERS.iter().chain(&["ir-run in.ll"]) {
        assert_cannot_write(folder.shell(&format!("ulimit -c 0 -f 100; {writer} out")), "too large");
        assert_eq!(folder.read("out"), "old");
        assert_nothing_new(&folder);
    }
}

#[test]
fn a_read_only_folder_is_an_error() {
    const NOBODY: u32 = 65534;
    let folder = prepared();
    // Root may write anywhere, so then another user runs the tool, from a place that anyone can reach.
    folder.shell(&format!("cp '{}/ir-parse' . && chmod a+rX * && chmod 666 out", tools_folder().display())).success();
    let mut command = Command::new(folder.path().join("ir-parse"));
    if folder.path().metadata().unwrap().uid() == 0 {
        command.uid(NOBODY);
    }
    fs::set_permissions(folder.path(), Permissions::from_mode(0o555)).unwrap();
    let run = Run::of(command.args(["in.ll", "-o", "out"]).current_dir(folder.path()));
    fs::set_permissions(folder.path(), Permissions::from_mode(0o755)).unwrap();
    assert_cannot_write(run, "Permission denied");
    assert_eq!(folder.read("out"), "old");
}

#[test]
fn a_closed_pipe_ends_a_tool_quietly() {
    let folder = prepared();
    for writer in WRITERS {
        let run = folder.shell(&format!("{writer} - | true"));
        assert!(run.code == 0 && run.stderr.is_empty(), "{writer}: {run}");
    }
}

#[test]
fn messages_that_cannot_be_written_change_no_result() {
    let folder = prepared();
    folder.shell("ir-opt -O2 -print-after-all -stats in.ll 2> /dev/full | cmp - <(ir-opt -O2 in.ll)").success();
    assert_eq!(folder.shell("ir-verify out 2> /dev/full").code, 1);
}

#[test]
fn a_tool_that_is_killed_while_it_writes_leaves_no_half() {
    let folder = prepared();
    let whole = folder.shell("ir-parse in.ll").success();
    for _ in 0..5 {
        let mut child = tool("ir-parse").args(["in.ll", "-o", "out"]).current_dir(folder.path()).spawn().unwrap();
        // The input is closed before the result is opened, and the link of a descriptor shows whether it writes.
        let descriptor = format!("/proc/{}/fd/3", child.id());
        let is_writing = || fs::symlink_metadata(&descriptor).is_ok_and(|link| link.mode() & 0o200 != 0);
        while !is_writing() && child.try_wait().unwrap().is_none() {}
        child.kill().and_then(|()| child.wait()).unwrap();
        for entry in fs::read_dir(folder.path()).unwrap().map(Result::unwrap).filter(|it| it.file_name() != "in.ll") {
            let content = fs::read_to_string(entry.path()).unwrap();
            assert!(content == "old" || content == whole, "{entry:?} has {} bytes", content.len());
        }
    }
}

#[test]
fn of_tools_that_write_one_path_one_wins_whole() {
    let folder = prepared();
    let each = |command: fn(usize, &str) -> String| lines(WRITERS.len(), |index| command(index, WRITERS[index]));
    let start = each(|index, writer| format!("{writer} out & job{index}=$!"));
    let wait = each(|index, _| format!("wait $job{index}"));
    let compare = each(|_, writer| format!("{writer} - | cmp -s - out && exit"));
    folder.shell(&format!("set -e\n{start}{wait}{compare}exit 1")).success();
    assert_nothing_new(&folder);
}

#[test]
fn threads_that_cannot_start_are_done_without() {
    let folder = Folder::new();
    folder.write("in.ll", lines(5000, |index| function(&format!("f{index}"), "store i64 %n, ptr %p")));
    // The stacks of so many threads don't fit.
    folder
        .shell("ir-opt -O2 -j1 in.ll -o one.ll && ulimit -v 2000000 && ir-opt -O2 -j256 in.ll | cmp - one.ll")
        .success();
}
