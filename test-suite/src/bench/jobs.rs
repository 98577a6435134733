//! The commands that are timed. Each runs in a folder of its own, where `in.ll` is the program.

use super::Pair;
use super::corpus::Flavor;

/// One thing that both toolchains do.
#[derive(Debug)]
pub struct Job {
    pub name: &'static str,
    pub title: &'static str,
    /// `None` if it makes its own input.
    pub flavor: Option<Flavor>,
    pub preparation: &'static str,
    pub commands: Pair<&'static str>,
    pub output: Output,
}

/// What becomes of a job's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    Ignored,
    /// `ours.o` and `llvm.o` are linked and run.
    Objects,
}

/// Commands that make a folder of 200 tests from a `printf` format, for both runners.
macro_rules! with_tests {
    ($test:literal) => {
        concat!(
            "mkdir tests && for i in {1..200}; do printf '",
            $test,
            r#"' >tests/$i.ll; done
            printf '[substitutions]\nopt = "ir-opt"\n' >tests/lit.toml
            printf 'import lit.formats\nconfig.suffixes = [".ll"]\nconfig.test_format = lit.formats.ShTest()\n' >tests/lit.cfg"#
        )
    };
}

/// Every job, in the order of the report.
#[rustfmt::skip]
pub static JOBS: &[Job] = &[
    job("O2", "`ir-opt -O2 -b \\| ir-asm`", Flavor::Raw,
        "ir-opt -O2 -b in.ll | ir-asm -O2 -o ours.o",
        "opt -O2 in.ll | llc -O2 -relocation-model=pic -filetype=obj -o llvm.o").compiling(),
    job("O0", "`ir-asm -O0`", Flavor::O0,
        "ir-asm -O0 in.ll -o ours.o",
        "llc -O0 -relocation-model=pic -filetype=obj in.ll -o llvm.o").compiling(),
    job("text", "`ir-asm -O0` to assembly text", Flavor::O0,
        "ir-asm -O0 in.ll -o out.s",
        "llc -O0 -relocation-model=pic in.ll -o out.s"),
    job("passes", "`ir-opt -passes=inline,sccp,dce`", Flavor::Raw,
        "ir-opt -passes=inline,sccp,dce in.ll -o out.ll",
        "opt -S -passes=inline,sccp,dce in.ll -o out.ll"),
    job("verify", "Read and verify", Flavor::Raw, "ir-verify in.ll", "opt -disable-output in.ll"),
    job("print", "Read and print", Flavor::Raw, "ir-parse in.ll -o out.ll", "opt -S in.ll -o out.ll"),
    job("debug", "Read and print with debug info", Flavor::Debug, "ir-parse in.ll -o out.ll", "opt -S in.ll -o out.ll"),
    job("binary", "Read the binary form, against bitcode", Flavor::Raw, "ir-verify in.irb", "opt -disable-output in.bc")
        .after("ir-parse in.ll -o in.irb && llvm-as in.ll -o in.bc"),
    job("small", "`ir-opt -passes=sccp` on five lines", Flavor::Raw,
        "for i in {1..50}; do ir-opt -passes=sccp in.ll || exit; done",
        "for i in {1..50}; do opt -S -passes=sccp in.ll || exit; done")
        .alone(r"printf 'define i32 @f(i32 %%x) {\n  %%a = add i32 1, 2\n  %%b = mul i32 %%a, %%x\n  ret i32 %%b\n}\n' >in.ll"),
    job("diff", "`ir-diff`, with one predicate changed", Flavor::Raw,
        "ir-diff in.ll edited.ll; [ $? = 1 ]",
        "llvm-diff in.ll edited.ll 2>/dev/null; [ $? = 1 ]")
        .after("sed '0,/icmp eq/s//icmp ne/' in.ll >edited.ll"),
    job("filecheck", "`ir-filecheck`, with a label and captures for each function", Flavor::Raw,
        "ir-filecheck checks <in.ll",
        "FileCheck checks <in.ll")
        .after(r"sed -nE 's/^define [^@]*(@[-_a-zA-Z0-9.]+\().*/CHECK-LABEL: define {{.*}}\1\nCHECK: [[OP:ret|br|unreachable]]/p' in.ll >checks"),
    job("lit", "`ir-lit` on 200 tests that only run `grep`", Flavor::Raw, "ir-lit tests", "lit tests")
        .alone(with_tests!(r"; RUN: grep -q RUN %%s\n")),
    job("suite", "`ir-lit` on 200 tests of a pass and `FileCheck`", Flavor::Raw, "ir-lit tests", "lit tests")
        .alone(with_tests!(r"; RUN: opt -S -passes=sccp %%s | FileCheck %%s\n; CHECK: ret i8 3\ndefine i8 @f() {\n%%a = add i8 1, 2\nret i8 %%a\n}\n")),
];

const fn job(name: &'static str, title: &'static str, flavor: Flavor, ours: &'static str, llvm: &'static str) -> Job {
    Job { name, title, flavor: Some(flavor), preparation: "", commands: Pair { ours, llvm }, output: Output::Ignored }
}

impl Job {
    const fn compiling(self) -> Self {
        Self { output: Output::Objects, ..self }
    }

    const fn after(self, preparation: &'static str) -> Self {
        Self { preparation, ..self }
    }

    /// Gives it a preparation that makes its input, in place of the corpus.
    const fn alone(self, preparation: &'static str) -> Self {
        Self { flavor: None, ..self.after(preparation) }
    }
}
