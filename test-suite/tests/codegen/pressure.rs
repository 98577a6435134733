//! Random control flow over more values than there are registers, with calls, divisions and shifts among them.
//!
//! The same program is written in IR and in C, and `cc` compiles the C to say what the right checksum is.

use std::fmt::Write;

use fastrand::Rng;
use test_suite::Folder;

const FUNCTIONS: usize = 12;
const FUEL: u32 = 300;

/// One function in both languages. Its variables are allocas, which `mem2reg` turns into phis.
struct Twin {
    rng: Rng,
    ir: String,
    c: String,
    ints: usize,
    floats: usize,
    temporaries: usize,
}

impl Twin {
    fn emit(&mut self, instruction: &str) -> String {
        self.temporaries += 1;
        writeln!(self.ir, "  %t{} = {instruction}", self.temporaries).unwrap();
        format!("%t{}", self.temporaries)
    }

    /// A variable's value in IR, and its name in C.
    fn read(&mut self, prefix: &str, count: usize, ty: &str) -> (String, String) {
        let name = format!("{prefix}{}", self.rng.usize(..count));
        (self.emit(&format!("load {ty}, ptr %{name}")), name)
    }

    fn statement(&mut self) {
        let [(a, x), (b, y), (c, z)] = [(); 3].map(|()| self.read("i", self.ints, "i64"));
        let [(f, u), (g, v)] = [(); 2].map(|()| self.read("f", self.floats, "double"));
        let (value, expression) = match self.rng.u32(..12) {
            0 => (a, x),
            1 => (self.emit(&format!("call i64 @mix(i64 {a}, i64 {b}, double {f})")), format!("mix({x}, {y}, {u})")),
            2 => {
                let divisor = self.emit(&format!("or i64 {b}, 1"));
                (self.emit(&format!("urem i64 {a}, {divisor}")), format!("{x} % ({y} | 1)"))
            }
            3 => {
                let count = self.emit(&format!("and i64 {b}, 63"));
                let shifted = self.emit(&format!("lshr i64 {a}, {count}"));
                (self.emit(&format!("sub i64 {c}, {shifted}")), format!("{z} - ({x} >> ({y} & 63))"))
            }
            4 => {
                let is_less = self.emit(&format!("icmp ult i64 {a}, {b}"));
                (self.emit(&format!("select i1 {is_less}, i64 {c}, i64 {b}")), format!("{x} < {y} ? {z} : {y}"))
            }
            5 => {
                let index = self.emit(&format!("and i64 {a}, 15"));
                let address = self.emit(&format!("getelementptr i64, ptr @table, i64 {index}"));
                let old = self.emit(&format!("load i64, ptr {address}"));
                writeln!(self.ir, "  store i64 {b}, ptr {address}").unwrap();
                (old, format!("swap(&table[{x} & 15], {y})"))
            }
            6 => {
                let factor = self.rng.i64(..) | 1;
                (self.emit(&format!("mul i64 {a}, {factor}")), format!("{x} * {}ull", factor as u64))
            }
            7 | 8 => {
                let (small, target) = (self.emit(&format!("trunc i64 {a} to i8")), self.rng.usize(..self.floats));
                let (converted, difference) =
                    (self.emit(&format!("sitofp i8 {small} to double")), self.emit(&format!("fsub double {f}, {g}")));
                let half = self.emit(&format!("fmul double {difference}, 0.5"));
                let sum = self.emit(&format!("fadd double {half}, {converted}"));
                writeln!(self.ir, "  store double {sum}, ptr %f{target}").unwrap();
                return writeln!(self.c, "  f{target} = ({u} - {v}) * 0.5 + (signed char){x};").unwrap();
            }
            other => {
                let (opcode, operator) = [("add", '+'), ("sub", '-'), ("xor", '^')][other as usize % 3];
                (self.emit(&format!("{opcode} i64 {a}, {b}")), format!("{x} {operator} {y}"))
            }
        };
        let target = self.rng.usize(..self.ints);
        writeln!(self.ir, "  store i64 {value}, ptr %i{target}").unwrap();
        writeln!(self.c, "  i{target} = {expression};").unwrap();
    }

    /// Leaves when the fuel runs out, and otherwise goes anywhere, so most loops have several entries.
    fn terminator(&mut self, block: usize, blocks: usize) {
        let (fuel, (value, name)) = (self.emit("load i32, ptr %fuel"), self.read("i", self.ints, "i64"));
        let (left, is_empty) = (self.emit(&format!("sub i32 {fuel}, 1")), self.emit(&format!("icmp eq i32 {fuel}, 0")));
        writeln!(
            self.ir,
            "  store i32 {left}, ptr %fuel\n  br i1 {is_empty}, label %exit, label %on{block}\non{block}:"
        )
        .unwrap();
        let (wide, count) = (self.emit(&format!("zext i32 {left} to i64")), self.rng.usize(1..7));
        let mixed = self.emit(&format!("add i64 {value}, {wide}"));
        let choice = self.emit(&format!("urem i64 {mixed}, {count}"));
        let targets: Vec<usize> =
            (0..count).map(|_| if self.rng.bool() { (block + 1) % blocks } else { self.rng.usize(..blocks) }).collect();
        let cases: String =
            targets.iter().enumerate().skip(1).map(|(case, target)| format!(" i64 {case}, label %b{target}")).collect();
        writeln!(self.ir, "  switch i64 {choice}, label %b{} [{cases} ]", targets[0]).unwrap();
        let cases: String =
            targets.iter().enumerate().map(|(case, target)| format!(" case {case}: goto b{target};")).collect();
        writeln!(self.c, "  if (!fuel--) goto exit;\n  switch (({name} + fuel) % {count}) {{{cases} }}").unwrap();
    }

    fn function(mut self, name: &str) -> (String, String) {
        writeln!(self.ir, "define i64 @{name}(i64 %seed) {{\n  %fuel = alloca i32\n  store i32 {FUEL}, ptr %fuel")
            .unwrap();
        writeln!(self.c, "static u64 c_{name}(u64 seed) {{\n  unsigned fuel = {FUEL};").unwrap();
        for index in 0..self.ints {
            let value = self.emit(&format!("mul i64 %seed, {}", 2 * index + 3));
            writeln!(self.ir, "  %i{index} = alloca i64\n  store i64 {value}, ptr %i{index}").unwrap();
            writeln!(self.c, "  u64 i{index} = seed * {};", 2 * index + 3).unwrap();
        }
        for index in 0..self.floats {
            writeln!(self.ir, "  %f{index} = alloca double\n  store double {index}.0, ptr %f{index}").unwrap();
            writeln!(self.c, "  double f{index} = {index};").unwrap();
        }
        self.ir += "  br label %b0\n";
        let blocks = self.rng.usize(1..14);
        for block in 0..blocks {
            writeln!(self.ir, "b{block}:").unwrap();
            writeln!(self.c, "b{block}:").unwrap();
            (0..self.rng.usize(..12)).for_each(|_| self.statement());
            self.terminator(block, blocks);
        }
        self.ir += "exit:\n";
        self.c += "exit:\n  seed = 0;\n";
        let mut sum = "0".to_owned();
        for index in 0..self.ints.max(self.floats) {
            let (int, float) = (index % self.ints, index % self.floats);
            let (first, second) =
                (self.emit(&format!("load i64, ptr %i{int}")), self.emit(&format!("load double, ptr %f{float}")));
            sum = self.emit(&format!("call i64 @mix(i64 {sum}, i64 {first}, double {second})"));
            writeln!(self.c, "  seed = mix(seed, i{int}, f{float});").unwrap();
        }
        (format!("{}  ret i64 {sum}\n}}\n", self.ir), format!("{}  return seed;\n}}\nu64 {name}(u64);\n", self.c))
    }
}

const C_PRELUDE: &str = r#"
#include <stdio.h>
#include <string.h>
typedef unsigned long long u64;
u64 table[16];
u64 mix(u64 a, u64 b, double f) { return a * 31 + (b ^ b >> 7) + (long long)(f * 64); }
static u64 swap(u64 *place, u64 value) { u64 old = *place; *place = value; return old; }
static u64 fresh(u64 (*function)(u64)) { memset(table, 1, sizeof table); return function(0x9e3779b97f4a7c15); }
"#;

#[test]
fn values_survive_high_register_pressure() {
    for seed in crate::seeds(4) {
        let (mut rng, folder) = (Rng::with_seed(seed), Folder::new());
        let mut ir = "@table = external global [16 x i64]\ndeclare i64 @mix(i64, i64, double)\n".to_owned();
        let (mut c, mut main) = (C_PRELUDE.to_owned(), String::new());
        for name in (0..FUNCTIONS).map(|index| format!("run{index}")) {
            let (ints, floats) = (rng.usize(2..30), rng.usize(1..22));
            let twin = Twin { rng: rng.fork(), ir: String::new(), c: String::new(), ints, floats, temporaries: 0 };
            let (function, reference) = twin.function(&name);
            (ir, c) = (ir + &function, c + &reference);
            writeln!(main, "  puts(fresh({name}) == fresh(c_{name}) ? \"same\" : \"{name} differs\");").unwrap();
        }
        folder.write("memory.ll", ir).write("reference.c", format!("{c}int main(void) {{\n{main}}}\n"));
        folder
            .shell("ir-opt -passes=mem2reg,dce memory.ll -o program.ll && cc -c -ffp-contract=off reference.c")
            .success();
        for output in crate::run_at_both_levels(&folder, "", "reference.o") {
            assert_eq!(output, "same\n".repeat(FUNCTIONS), "seed {seed}");
        }
    }
}
