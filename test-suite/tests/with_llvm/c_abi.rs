//! Random C signatures, with our code on one side of each call and gcc's or clang's on the other.
//!
//! A value is a list of *leaves*: the scalars and vector elements in it, each with a number. The caller sets those of
//! the arguments and the callee checks them, and the result goes the other way.

use std::collections::BTreeSet;
use std::fmt::Write;

use fastrand::Rng;
use test_suite::Folder;

const FUNCTIONS: usize = 80;
const MAX_DEPTH: u32 = 2;

/// The types that a variable argument is not promoted from come last.
const SCALARS: [&str; 14] = [
    "_Bool",
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
    "float",
    "float",
    "int",
    "unsigned",
    "long",
    "double",
    "double",
    "long double",
    "__int128",
];
const FIRST_UNPROMOTED: usize = 7;
/// The element and the length. The last two are for `ymm` registers.
const VECTORS: [(&str, usize); 6] =
    [("short", 4), ("float", 4), ("double", 2), ("char", 16), ("float", 8), ("long", 4)];

/// Makes a call in a process of its own, and prints its name if that goes wrong in any way.
const ATTEMPT: &str = "static void attempt(void call(void), const char *name) {
  int status;
  if (!fork()) call(), _exit(0);
  wait(&status);
  if (status) puts(name);
}
";

/// A C type's name, and the way from a value of it to each leaf with the leaf's type.
struct CType {
    name: String,
    leaves: Vec<(String, String)>,
}

/// The three files of a test.
struct Generator {
    rng: Rng,
    vectors: &'static [(&'static str, usize)],
    header: String,
    callees: String,
    callers: String,
}

#[test]
fn signatures_cross_to_gcc_and_clang_and_back() {
    for seed in test_suite::seeds(2) {
        let (flags, vectors) = if seed % 2 == 0 { ("", &VECTORS[..4]) } else { ("-mavx", &VECTORS[..]) };
        let folder: Folder = Generator::new(seed, vectors).write_files();
        let script: String = format!(
            "set -e
            for side in caller callee; do
                cc -w -Wno-psabi {flags} -c $side.c -o $side.gcc.o
                clang-22 -w {flags} -c $side.c -o $side.clang.o
                clang-22 -w {flags} -O2 -Xclang -disable-llvm-passes -S -emit-llvm $side.c
                ir-asm -O0 -verify-machineinstrs $side.ll -o $side.plain.o
                ir-opt -O2 $side.ll | ir-asm -verify-machineinstrs -o $side.optimized.o
            done"
        );
        folder.shell(&script).success();
        let failures = |pair: [&str; 2]| -> BTreeSet<String> {
            let link = |[caller, callee]: [&str; 2]| format!("cc caller.{caller}.o callee.{callee}.o && ./a.out");
            let output: String = folder.shell(&format!("{} && {}", link(pair), link([pair[1], pair[0]]))).success();
            assert_eq!(output.matches("done").count(), 2);
            output.lines().filter(|&line| line != "done").map(String::from).collect()
        };
        // The front end classifies the arguments, and on a few rare types it disagrees with gcc.
        let disputed: BTreeSet<String> = failures(["clang", "gcc"]);
        assert!(disputed.len() < FUNCTIONS / 10, "seed {seed}: {disputed:?}");
        for ours in ["plain", "optimized"] {
            assert_eq!(failures([ours, "clang"]), BTreeSet::new(), "seed {seed}, {ours}, with clang");
            assert_eq!(&failures([ours, "gcc"]) - &disputed, BTreeSet::new(), "seed {seed}, {ours}, with gcc");
        }
    }
}

impl Generator {
    fn new(seed: u64, vectors: &'static [(&'static str, usize)]) -> Self {
        let header = "#include <stdarg.h>\n#include <stdio.h>\n#include <sys/wait.h>\n#include <unistd.h>\n\
            #define CHECK(test) if (!(test)) _exit(1)\n";
        Self {
            rng: Rng::with_seed(seed),
            vectors,
            header: header.into(),
            callees: String::new(),
            callers: String::new(),
        }
    }

    fn write_files(mut self) -> Folder {
        (0..FUNCTIONS).for_each(|index| self.add_function(index));
        let calls: String = (0..FUNCTIONS).map(|index| format!("  attempt(call{index}, \"take{index}\");\n")).collect();
        let main = format!("{ATTEMPT}int main(void) {{\n{calls}  puts(\"done\");\n}}\n");
        let folder = Folder::new();
        folder.write("types.h", self.header);
        folder.write("callee.c", format!("#include \"types.h\"\n{}", self.callees));
        folder.write("caller.c", format!("#include \"types.h\"\n{}{main}", self.callers));
        folder
    }

    fn add_function(&mut self, index: usize) {
        let result: CType = self.any_type(0);
        let all_vectors = self.vectors;
        let is_variadic: bool = self.rng.u32(..3) == 0;
        if is_variadic {
            // gcc and clang disagree on where a variadic function has its `ymm` arguments.
            self.vectors = &VECTORS[..4];
        }
        let mut params: Vec<CType> = (0..self.rng.usize(1..12)).map(|_| self.any_type(0)).collect();
        let named: usize = params.len();
        params.extend((0..if is_variadic { self.rng.usize(1..10) } else { 0 }).map(|_| self.variable_argument()));
        self.vectors = all_vectors;

        let declared: Vec<String> = (0..named).map(|at| format!("{} p{at}", params[at].name)).collect();
        let rest: &str = if is_variadic { ", int last, ..." } else { "" };
        let prototype = format!("{} take{index}({}{rest})", result.name, declared.join(", "));
        writeln!(self.header, "{prototype};").unwrap();
        writeln!(self.callees, "{prototype} {{").unwrap();
        writeln!(self.callers, "void call{index}(void) {{").unwrap();
        if is_variadic {
            self.callees += "  va_list list;\n  va_start(list, last);\n";
        }
        for (at, param) in params.iter().enumerate() {
            let (fill, check) = self.value(param, &format!("p{at}"));
            if at >= named {
                writeln!(self.callees, "  {0} p{at} = va_arg(list, {0});", param.name).unwrap();
            }
            self.callers += &fill;
            self.callees += &check;
        }
        let mut arguments: Vec<String> = (0..params.len()).map(|at| format!("p{at}")).collect();
        arguments.splice(named..named, is_variadic.then(|| "0".to_owned()));
        let (fill, check) = self.value(&result, "result");
        writeln!(self.callees, "{fill}  return result;\n}}").unwrap();
        writeln!(self.callers, "  {} result = take{index}({});\n{check}}}", result.name, arguments.join(", ")).unwrap();
    }

    /// The statements that make a variable, and those that check it.
    fn value(&mut self, ty: &CType, variable: &str) -> (String, String) {
        let (mut fill, mut check) = (format!("  {} {variable} = {{0}};\n", ty.name), String::new());
        for (path, leaf) in &ty.leaves {
            let number: String = match leaf.as_str() {
                "bits" => self.rng.u32(..8).to_string(),
                "__int128" => format!("((__int128){} << 70 | {})", self.rng.u32(..), self.rng.u32(..)),
                "float" | "double" | "long double" => format!("{}.25", self.rng.i16(..)),
                _ => format!("({leaf}){}l", self.rng.i64(..)),
            };
            writeln!(fill, "  {variable}{path} = {number};").unwrap();
            writeln!(check, "  CHECK({variable}{path} == {number});").unwrap();
        }
        (fill, check)
    }

    fn any_type(&mut self, depth: u32) -> CType {
        match self.rng.u32(..10) {
            0..3 if depth < MAX_DEPTH => self.record("struct", depth),
            3 if depth < MAX_DEPTH => self.record("union", depth),
            4 => self.vector(),
            _ => self.scalar(&SCALARS),
        }
    }

    fn variable_argument(&mut self) -> CType {
        match self.rng.u32(..6) {
            0..2 => self.record("struct", 1),
            2 => self.vector(),
            _ => self.scalar(&SCALARS[FIRST_UNPROMOTED..]),
        }
    }

    fn scalar(&mut self, choices: &[&str]) -> CType {
        let name: String = choices[self.rng.usize(..choices.len())].to_owned();
        CType { leaves: vec![(String::new(), name.clone())], name }
    }

    fn vector(&mut self) -> CType {
        let (element, length) = self.vectors[self.rng.usize(..self.vectors.len())];
        let name: String =
            self.define(&format!("{element} __attribute__((vector_size({length} * sizeof({element}))))"));
        CType { name, leaves: (0..length).map(|lane| (format!("[{lane}]"), element.to_owned())).collect() }
    }

    /// A struct, or a union of which the last member is used.
    fn record(&mut self, keyword: &str, depth: u32) -> CType {
        let (mut members, mut leaves) = (String::new(), Vec::new());
        for index in 0..self.rng.usize(1..4) {
            if keyword == "union" {
                leaves.clear();
            }
            if self.rng.u32(..6) == 0 {
                write!(members, "unsigned m{index} : {}; ", self.rng.u32(3..=32)).unwrap();
                leaves.push((format!(".m{index}"), "bits".to_owned()));
                continue;
            }
            let (member, length) = (self.any_type(depth + 1), if self.rng.u32(..5) == 0 { 2 } else { 1 });
            write!(members, "{} m{index}[{length}]; ", member.name).unwrap();
            for at in 0..length {
                leaves
                    .extend(member.leaves.iter().map(|(path, leaf)| (format!(".m{index}[{at}]{path}"), leaf.clone())));
            }
        }
        CType { name: self.define(&format!("{keyword} {{ {members}}}")), leaves }
    }

    fn define(&mut self, definition: &str) -> String {
        let name = format!("type{}", self.header.len());
        writeln!(self.header, "typedef {definition} {name};").unwrap();
        name
    }
}
