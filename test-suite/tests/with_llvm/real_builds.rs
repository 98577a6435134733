//! The compiler wrapper of `docs/real-builds.md`, and what clang and LLVM write with debug info.

use test_suite::fuzz::programs;
use test_suite::{Folder, same_code_without_debug_info};

const GUIDE: &str = include_str!("../../../docs/real-builds.md");
const LIBRARY: &str = "int sum(const int *numbers, int count) {
    int total = 0;
    for (int index = 0; index < count; index++) total += numbers[index];
    return total;
}";
const PROGRAM: &str = r#"extern "C" int sum(const int *, int), printf(const char *, ...);
struct Guard { ~Guard() { printf("unwound "); } };
template <int count> void raise(const int (&numbers)[count]) { Guard guard; throw sum(numbers, count); }
int main() {
    try { raise({1, 2, 39}); } catch (int total) { printf("%d\n", total); }
}"#;

/// A folder with the wrapper as the guide gives it, and two source files.
fn project() -> Folder {
    let wrapper = GUIDE.split_once("title=\"ir-cc\"\n").and_then(|(_, rest)| rest.split_once("```")).unwrap().0;
    let folder = Folder::new();
    folder.write("ir-cc", wrapper).write("src/sum.c", LIBRARY).write("src/main file.cpp", PROGRAM);
    folder.shell("chmod +x ir-cc && ln -s ir-cc ir-c++").success();
    folder
}

#[test]
fn the_wrapper_builds_a_program_with_our_code() {
    let folder = project();
    let build = "./ir-cc -Werror -fPIC -c src/sum.c && ./ir-cc -shared sum.o -o libsum.so &&
        ./ir-c++ -g -MD -o 'main file.o' -c 'src/main file.cpp' && ./ir-c++ 'main file.o' ./libsum.so && ./a.out";
    assert_eq!(folder.shell_with_llvm(build).success(), "unwound 42\n");
    assert!(folder.read("main file.d").starts_with("main\\ file.o:"));
    // LLVM's own code generator would have written this section.
    assert!(!folder.shell("readelf -S sum.o 'main file.o'").success().contains("llvm_addrsig"));
}

#[test]
fn the_wrapper_leaves_no_object_when_we_refuse_a_file() {
    let folder = project();
    let run = folder.shell_with_llvm("./ir-cc --target=aarch64-linux-gnu -c src/sum.c");
    assert!(run.code == 1 && run.stderr.contains("aarch64") && !folder.path().join("sum.o").exists(), "{run}");
}

#[test]
fn debug_info_changes_no_code() {
    let folder = project();
    let script = "clang++ -g -O2 -Xclang -disable-llvm-passes -S -emit-llvm 'src/main file.cpp' -o main.ll &&
        opt -S -passes=debugify plain.ll -o random.ll";
    folder.write("plain.ll", programs::module(200..212)).shell_with_llvm(script).success();
    for name in ["main.ll", "random.ll"] {
        same_code_without_debug_info(&folder, name.as_ref());
    }
}
