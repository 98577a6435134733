//! Programs in C, C++ and Rust go through our back end, and work with the system's compilers, linkers and debugger.

use test_suite::{Folder, project_root};

/// A folder that holds the files of `programs/`.
fn programs() -> Folder {
    let folder = Folder::new();
    let sources = project_root().join("test-suite/tests/with_llvm/programs");
    for entry in std::fs::read_dir(sources).unwrap().map(Result::unwrap) {
        folder.write(entry.file_name().to_str().unwrap(), std::fs::read(entry.path()).unwrap());
    }
    folder
}

/// With each set of flags, a program prints what clang's build of it does: as an object, as text, and optimized.
fn assert_same_as_clang(source: &str, flag_sets: &[&str]) {
    let folder: Folder = programs();
    for flags in flag_sets {
        let profiling: &str = if flags.contains("-pg") { "-pg" } else { "" };
        let run = |make: &str, file: &str| {
            let run = folder.shell(&format!("{make} && cc {file} {profiling} -lm -latomic -o program && ./program"));
            assert_eq!(run.code, 0, "{flags}: {make}: {run}");
            run.stdout
        };
        let expected: String = run(
            &format!("clang-22 -w {flags} -S -emit-llvm {source} -o in.ll && clang-22 -w {flags} -c {source} -o out.o"),
            "out.o",
        );
        assert!(expected.ends_with("done\n"), "{flags}: {expected}");
        for (make, file) in [
            ("ir-asm -O0 -verify-machineinstrs in.ll -o out.o", "out.o"),
            ("ir-opt -O2 -ignore-optnone in.ll | ir-asm -verify-machineinstrs -o out.s", "out.s"),
        ] {
            assert_eq!(run(make, file), expected, "{flags}: {make}");
        }
    }
}

#[test]
fn the_extensions_of_c_work_under_common_flags() {
    assert_same_as_clang(
        "extensions.c",
        &[
            "-O0 -g -fPIC -fstack-protector-strong -fstack-clash-protection -fcf-protection=branch",
            "-O2 -march=x86-64-v3 -fzero-call-used-regs=used -fpatchable-function-entry=5,2",
            "-O1 -pg -mcmodel=medium -mlarge-data-threshold=4 -fsanitize=bounds,null -fsanitize-trap=all",
        ],
    );
}

#[test]
fn strict_floats_round_and_raise_as_clangs_do() {
    assert_same_as_clang("strict.c", &["-O0 -ffp-model=strict", "-O2 -ffp-model=strict -march=x86-64-v3"]);
}

#[test]
fn vector_intrinsics_compute_what_clangs_do() {
    assert_same_as_clang("intrinsics.c", &["-O0 -march=x86-64-v3", "-O2 -march=x86-64-v3"]);
}

#[test]
fn exceptions_cross_between_our_code_and_gccs() {
    let script = "set -e
        clang-22 -O1 -fcf-protection -DSIDE=ours -DOTHER=theirs -S -emit-llvm exceptions.cpp -o ours.ll
        c++ -DSIDE=theirs -DOTHER=ours -DMAIN -c exceptions.cpp -o theirs.o
        for output in ours.o ours.s; do
            ir-opt -O2 ours.ll | ir-asm -o $output
            c++ $output theirs.o -o program && ./program
        done";
    let once = "~ours ~theirs ~ours caught in theirs\n~theirs ~ours ~theirs caught in ours\n";
    assert_eq!(programs().shell(script).success(), once.repeat(2));
}

#[test]
fn panics_cross_between_our_code_and_rustcs() {
    let script = "set -e
        rustc --edition 2021 -O --crate-type lib --cfg ours --emit llvm-ir panics.rs -o ours.ll
        for output in ours.o ours.s; do
            ir-opt -O2 ours.ll | ir-asm -o $output
            rustc --edition 2021 -Clink-arg=$output -Cprefer-dynamic  panics.rs
            LD_LIBRARY_PATH=$(rustc --print target-libdir) ./panics
        done";
    let once = "~ours ~theirs ~ours caught in theirs\n~theirs ~ours ~theirs caught in ours\n";
    assert_eq!(programs().shell(script).success(), once.repeat(2));
}

#[test]
fn every_kind_of_link_works_with_both_linkers_and_every_tls_model() {
    let script = "set -e
        PATH=$PATH:/usr/lib/llvm-22/bin
        clang-22 -O1 -fPIC -S -emit-llvm library.c && ir-asm library.ll -o library.o
        clang-22 -O1 -fPIE -S -emit-llvm user.c && ir-asm user.ll -o user.o
        for linker in -fuse-ld=bfd -fuse-ld=lld; do
            cc $linker -pie user.o library.o -o program && ./program
            cc $linker -static user.o library.o -o program && ./program
            cc $linker -shared -Wl,-z,text library.o -o libtest.so && cc $linker user.o ./libtest.so -o program && ./program
        done";
    assert_eq!(programs().shell(script).success(), "thread 15 main 115 chosen 7 weak 0 started 1\n".repeat(6));
}

#[test]
fn gdb_breaks_on_a_line_and_shows_inlined_frames() {
    let folder: Folder = programs();
    folder.shell("clang-22 -g -O2 -Xclang -disable-llvm-passes -S -emit-llvm frames.c").success();
    for output in ["frames.o", "frames.s"] {
        let debug = "gdb -nx -batch -ex 'break frames.c:4' -ex run -ex backtrace ./program";
        let shown: String = folder
            .shell(&format!("ir-opt -O2 frames.ll | ir-asm -o {output} && cc {output} -o program && {debug}"))
            .success();
        let frames: Vec<&str> = shown.lines().filter(|line| line.starts_with('#')).collect();
        let expected =
            ["leaf () at frames.c:4", "inlined () at frames.c:8", "outer () at frames.c:12", "main () at frames.c:17"];
        assert_eq!(frames.len(), expected.len(), "{shown}");
        assert!(frames.iter().zip(expected).all(|(frame, end)| frame.ends_with(end)), "{shown}");
    }
}
