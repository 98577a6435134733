//! Random loops over arrays that may overlap do the same when they are vectorized.

use std::fmt::Write;

use fastrand::Rng;
use test_suite::Folder;

const KERNELS: usize = 60;

/// Runs each kernel for several counts and distances between its arrays, and prints a hash of all that it did.
const DRIVER: &str = r#"
#include <stdio.h>
extern unsigned (*const kernels[])(char *, char *, char *, int, int, int);
int main(void) {
    static const int counts[] = {1, 3, 4, 8, 15, 16, 17, 32, 33, 70};
    static const int distances[] = {800, 0, 1, -1, 4, -4, 15, 16, 28, 32, -32, 70};
    for (int kernel = 0; kernels[kernel]; kernel++) {
        unsigned hash = 0, state = 1;
        for (int run = 0; run < 120; run++) {
            char memory[2400];
            for (int i = 0; i < sizeof memory; i++) memory[i] = (state = state * 1103515245 + 12345) >> 23;
            char *a = memory + 800, *b = a + distances[run / 10], *c = run % 7 ? memory + 16 : a + 20;
            hash = hash * 31 + kernels[kernel](a, b, c, run % 3, run % 3 + counts[run % 10], (int)state >> run % 32);
            for (int i = 0; i < sizeof memory; i++) hash = hash * 31 + memory[i];
        }
        printf("%d %x\n", kernel, hash);
    }
}
"#;

/// The body of one loop. Every value that it hands on is an `i32`.
struct Kernel<'a> {
    rng: &'a mut Rng,
    code: String,
    values: Vec<String>,
    count: usize,
    extension: &'static str,
}

impl Kernel<'_> {
    fn emit(&mut self, operation: String) -> String {
        self.count += 1;
        writeln!(self.code, "  %v{} = {operation}", self.count).unwrap();
        format!("%v{}", self.count)
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        test_suite::fuzz::pick(self.rng, choices)
    }

    fn operand(&mut self) -> String {
        match self.rng.u32(..12) {
            0 => self.pick(&["%k", "%i"]).into(),
            1..=3 => self.pick(&[0, 1, 3, 100, 127, 128, 255, 256, -1, -128, -129, 32767, 32768, 65535]).to_string(),
            _ => self.values[self.rng.usize(self.values.len().saturating_sub(3)..self.values.len())].clone(),
        }
    }

    fn address(&mut self, array: &str, bits: u32) -> String {
        let offset = self.pick(&[0, 0, 0, 1, -1, 5]);
        let index = self.emit(format!("add nsw i32 %i, {}", if self.extension == "sext" { offset } else { 0 }));
        let wide = self.emit(format!("{} i32 {index} to i64", self.extension));
        self.emit(format!("getelementptr i{bits}, ptr {array}, i64 {wide}"))
    }

    fn load(&mut self, bits: u32) -> String {
        let (array, extension) = (self.pick(&["%a", "%b", "%b", "%c"]), self.pick(&["zext", "sext"]));
        let address = if self.rng.u32(..10) == 0 { array.into() } else { self.address(array, bits) };
        let loaded = self.emit(format!("load i{bits}, ptr {address}, align 1"));
        if bits == 32 { loaded } else { self.emit(format!("{extension} i{bits} {loaded} to i32")) }
    }

    fn store(&mut self, bits: u32) {
        let (array, mut value) = (self.pick(&["%a", "%a", "%c"]), self.values.last().unwrap().clone());
        if bits < 32 {
            value = self.emit(format!("trunc i32 {value} to i{bits}"));
        }
        let address = self.address(array, bits);
        writeln!(self.code, "  store i{bits} {value}, ptr {address}, align 1").unwrap();
    }

    fn condition(&mut self) -> String {
        let (predicate, left, right) = (self.pick(&["eq", "slt", "sgt", "ult", "ugt"]), self.operand(), self.operand());
        self.emit(format!("icmp {predicate} i32 {left}, {right}"))
    }

    fn compute(&mut self) -> String {
        let (left, right) = (self.values.last().unwrap().clone(), self.operand());
        let operation = match self.rng.u32(..14) {
            0..=4 => format!("{} i32 {left}, {right}", self.pick(&["add", "add", "sub", "mul", "and", "or", "xor"])),
            5..=7 => format!("{} i32 {left}, {}", self.pick(&["shl", "lshr", "ashr"]), self.pick(&[1, 3, 8, 9, 16])),
            8 | 9 => {
                format!("call i32 @llvm.{}(i32 {left}, i32 {right})", self.pick(&["smin", "smax", "umin", "umax"]))
            }
            10 => format!("call i32 @llvm.abs(i32 {left}, i1 false)"),
            11 => format!("select i1 {}, i32 {left}, i32 {right}", self.condition()),
            12 => format!("{} i32 {left}, {}", self.pick(&["udiv", "sdiv", "urem"]), self.pick(&[3, 255])),
            _ => {
                let ty = self.pick(&["float", "double"]);
                let converted = self.emit(format!("sitofp i32 {left} to {ty}"));
                format!("fptosi {ty} {} to i32", self.emit(format!("fmul {ty} {converted}, 0.375")))
            }
        };
        self.emit(operation)
    }

    /// The next value of `%sum`.
    fn accumulate(&mut self) -> String {
        let term = self.values.last().unwrap().clone();
        let next = match self.pick(&["add", "add", "sub", "xor", "or", "and", "smax", "umin"]) {
            extreme @ ("smax" | "umin") => self.emit(format!("call i32 @llvm.{extreme}(i32 %sum, i32 {term})")),
            op => self.emit(format!("{op} i32 %sum, {term}")),
        };
        if self.rng.u32(..3) > 0 {
            return next;
        }
        let condition = self.condition();
        self.emit(format!("select i1 {condition}, i32 {next}, i32 %sum"))
    }
}

fn kernel(rng: &mut Rng, number: usize) -> String {
    let (extension, flags) = [("sext", "nsw"), ("sext", ""), ("zext", "")][rng.usize(..3)];
    let mut body = Kernel { rng, code: String::new(), values: Vec::new(), count: 0, extension };
    let (usual_bits, sums) = (body.pick(&[8, 8, 16, 32]), body.rng.u32(..3) == 0);
    for _ in 0..body.pick(&[1, 1, 2]) {
        let [from, to] = [0; 2].map(|_| body.pick(&[usual_bits, usual_bits, usual_bits, 8, 16, 32]));
        for step in 0..body.rng.u32(2..7) {
            let value = if step == 0 || body.rng.u32(..4) == 0 { body.load(from) } else { body.compute() };
            body.values.push(value);
        }
        if !sums || body.rng.bool() {
            body.store(to);
        }
    }
    let sum = if sums { body.accumulate() } else { "%sum".into() };
    let (result, predicate) =
        (if sums { &sum } else { body.pick(&["0", "0", "%next"]) }, body.pick(&["slt", "ne", "ule"]));
    format!(
        "define i32 @kernel{number}(ptr %a, ptr %b, ptr %c, i32 %start, i32 %end, i32 %k) {{\nentry:\n  br label %loop\n\
         loop:\n  %i = phi i32 [%start, %entry], [%next, %loop]\n  %sum = phi i32 [%k, %entry], [{sum}, %loop]\n{}  \
         %next = add {flags} i32 %i, 1\n  %more = icmp {predicate} i32 %next, %end\n  \
         br i1 %more, label %loop, label %done\ndone:\n  ret i32 {result}\n}}\n",
        body.code
    )
}

#[test]
fn vectorized_loops_do_the_same() {
    let folder = Folder::new();
    folder.write("driver.c", DRIVER).shell("cc -O1 -c driver.c").success();
    for seed in crate::seeds(3) {
        let mut rng = Rng::with_seed(seed);
        let kernels: String = (0..KERNELS).map(|number| kernel(&mut rng, number)).collect();
        let table: String = (0..KERNELS).map(|number| format!("ptr @kernel{number}, ")).collect();
        folder.write("loops.ll", format!("{kernels}@kernels = constant [{} x ptr] [{table}ptr null]\n", KERNELS + 1));
        let expected = folder.shell("ir-asm -O0 loops.ll -o plain.o && cc plain.o driver.o && ./a.out").success();
        for pipeline in ["-O2", "-passes=instsimplify,loop-vectorize"] {
            folder.shell(&format!("ir-opt -verify-each {pipeline} loops.ll -o program.ll")).success();
            let is_vectorized = folder.read("program.ll").contains("isvectorized");
            assert!(is_vectorized, "seed {seed}: {pipeline} vectorized nothing");
            for output in crate::run_at_both_levels(&folder, "", "driver.o") {
                let wrong = output.lines().zip(expected.lines()).position(|(found, expected)| found != expected);
                assert!(output == expected, "seed {seed}, {pipeline}: kernel {wrong:?} is wrong");
            }
        }
    }
}
