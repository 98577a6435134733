//! Each operation, on integers of many widths and on floats, computes at run time what the constant folder does.
//!
//! Every case is a function that does the operation twice: on constants, which `ir-opt` folds, and on the same values
//! loaded from memory, which only the compiled code can know. A second function makes one operand a constant again, so
//! that immediates and strength reduction are tried too.

use std::fmt::Write;

use fastrand::Rng;
use test_suite::Folder;
use test_suite::fuzz::{FLOAT_PREDICATES, INT_PREDICATES, pick, telling_float, telling_integer};

const WIDTHS: [u32; 16] = [1, 3, 8, 8, 16, 24, 32, 32, 33, 64, 64, 65, 96, 128, 128, 200];
const FLOATS: [&str; 8] = ["half", "bfloat", "float", "float", "double", "double", "x86_fp80", "fp128"];
const CASES: usize = 700;

/// A typed constant. A float is written as a cast, which the first instructions of a case carry out.
#[derive(Clone)]
pub struct Operand {
    pub ty: String,
    /// An instruction that gives the value.
    pub source: String,
}

/// An operation, with `$0`, `$1` and `$2` for its operands. Its last line gives an integer of `bits` bits.
pub struct Case {
    pub operands: Vec<Operand>,
    pub lines: Vec<String>,
    pub bits: u32,
}

fn constant(bits: u32, value: impl std::fmt::Display) -> Operand {
    Operand { ty: format!("i{bits}"), source: format!("trunc i256 {value} to i{bits}") }
}

fn integer(rng: &mut Rng, bits: u32) -> Operand {
    if bits > 128 && rng.bool() {
        return constant(bits, format!("u0x{:032X}{:032X}", rng.u128(..), rng.u128(..)));
    }
    constant(bits, telling_integer(rng, bits.min(128)))
}

fn float(rng: &mut Rng, ty: &str) -> Operand {
    let value = telling_float(rng);
    let cast = match ty {
        "double" => "bitcast",
        "half" | "bfloat" | "float" => "fptrunc",
        _ => "fpext",
    };
    Operand { ty: ty.into(), source: format!("{cast} double 0x{:016X} to {ty}", value.to_bits()) }
}

fn integer_case(rng: &mut Rng) -> Case {
    let bits = pick(rng, &WIDTHS);
    let (ty, mut result) = (format!("i{bits}"), bits);
    let mut operands = vec![integer(rng, bits), integer(rng, bits), integer(rng, bits)];
    let call = |name: &str, arguments: &str| format!("call {ty} @llvm.{name}.{ty}({arguments})");
    let two = format!("{ty} $0, {ty} $1");
    let mut lines = Vec::new();
    let last = match rng.u32(..14) {
        0 | 1 => format!("{} {ty} $0, $1", pick(rng, &["add", "sub", "mul", "and", "or", "xor"])),
        2 | 3 => format!("{} {ty} $0, $1", pick(rng, &["udiv", "sdiv", "urem", "srem"])),
        4 => {
            operands[1] = constant(bits, rng.u32(..bits));
            format!("{} {ty} $0, $1", pick(rng, &["shl", "lshr", "ashr"]))
        }
        5 => {
            let predicate = pick(rng, &INT_PREDICATES);
            if rng.bool() {
                lines.push(format!("$t = and {ty} $0, $1"));
                lines.push(format!("$c = icmp {predicate} {ty} $t, 0"));
            } else {
                lines.push(format!("$c = icmp {predicate} {ty} $0, $1"));
            }
            format!("select i1 $c, {ty} $2, {ty} $1")
        }
        6 => {
            result = pick(rng, &WIDTHS);
            let cast = if result > bits { pick(rng, &["zext", "sext"]) } else { "trunc" };
            lines.push(format!("$t = {} {ty} $0, $1", pick(rng, &["add", "and", "xor"])));
            format!("{} {ty} $t to i{result}", if result == bits { "bitcast" } else { cast })
        }
        7 => call(pick(rng, &["smax", "smin", "umax", "umin", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"]), &two),
        8 => call(pick(rng, &["ctlz", "cttz", "abs"]), &format!("{ty} $0, i1 false")),
        9 => call(
            pick(rng, &["ctpop", if bits.is_multiple_of(16) { "bswap" } else { "ctpop" }, "bitreverse"]),
            &format!("{ty} $0"),
        ),
        10 => call(pick(rng, &["fshl", "fshr"]), &format!("{ty} $0, {ty} {}, {ty} $1", pick(rng, &["$0", "$2"]))),
        11 => {
            result = 8;
            format!("call i8 @llvm.{}.i8.{ty}({two})", pick(rng, &["scmp", "ucmp"]))
        }
        _ => {
            let name = pick(rng, &["sadd", "uadd", "ssub", "usub", "smul", "umul"]);
            lines.push(format!("$t = call {{{ty}, i1}} @llvm.{name}.with.overflow.{ty}({two})"));
            let member = rng.u32(..2);
            result = if member == 0 { bits } else { 1 };
            format!("extractvalue {{{ty}, i1}} $t, {member}")
        }
    };
    lines.push(format!("$r = {last}"));
    Case { operands, lines, bits: result }
}

fn float_case(rng: &mut Rng) -> Case {
    let (ty, bits) = (pick(rng, &FLOATS), pick(rng, &WIDTHS[..15]));
    let mut operands = vec![float(rng, ty), float(rng, ty)];
    let last = match rng.u32(..6) {
        0 => {
            return Case {
                operands,
                lines: vec![format!("$r = fcmp {} {ty} $0, $1", pick(rng, &FLOAT_PREDICATES))],
                bits: 1,
            };
        }
        1 => {
            return Case {
                operands,
                lines: vec![format!("$r = {} {ty} $0 to i{bits}", pick(rng, &["fptosi", "fptoui"]))],
                bits,
            };
        }
        2 => {
            operands[0] = integer(rng, bits);
            format!("{} i{bits} $0 to {ty}", pick(rng, &["sitofp", "uitofp"]))
        }
        3 => pick(
            rng,
            &[
                "fneg TY $0",
                "call TY @llvm.fabs(TY $0)",
                "call TY @llvm.floor(TY $0)",
                "call TY @llvm.copysign(TY $0, TY $1)",
            ],
        )
        .replace("TY", ty),
        _ => format!("{} {ty} $0, $1", pick(rng, &["fadd", "fsub", "fmul", "fdiv", "frem"])),
    };
    // Which NaN comes out is not defined, so all count as one.
    let bits = [("half", 16), ("bfloat", 16), ("float", 32), ("double", 64), ("x86_fp80", 80), ("fp128", 128)]
        .iter()
        .find(|entry| entry.0 == ty)
        .unwrap()
        .1;
    let lines = [
        format!("$t = {last}"),
        format!("$c = fcmp uno {ty} $t, $t"),
        format!("$b = bitcast {ty} $t to i{bits}"),
        format!("$r = select i1 $c, i{bits} -1, i{bits} $b"),
    ];
    Case { operands, lines: lines.into(), bits }
}

impl Case {
    /// A function that gives the result. The operands in `hidden` pass through volatile memory.
    fn function(&self, name: &str, hidden: &[usize]) -> String {
        let mut text = format!("define i{} @{name}() {{\n", self.bits);
        for (index, Operand { ty, source }) in self.operands.iter().enumerate() {
            if hidden.contains(&index) {
                writeln!(
                    text,
                    "  %k{index} = {source}\n  %p{index} = alloca {ty}\n  store volatile {ty} %k{index}, ptr %p{index}"
                )
                .unwrap();
                writeln!(text, "  %v{index} = load volatile {ty}, ptr %p{index}").unwrap();
            } else {
                writeln!(text, "  %v{index} = {source}").unwrap();
            }
        }
        self.lines.iter().for_each(|line| writeln!(text, "  {}", line.replace('$', "%v")).unwrap());
        text + &format!("  ret i{} %vr\n}}\n", self.bits)
    }
}

/// The folded result of each case, unless the operation is undefined for its operands.
fn folded_results(folder: &Folder, cases: &[Case]) -> Vec<Option<String>> {
    folder.write(
        "fold.ll",
        cases.iter().enumerate().map(|(index, case)| case.function(&format!("f{index}"), &[])).collect::<String>(),
    );
    let folded = folder.shell("ir-opt -passes=sccp fold.ll").success();
    let results =
        folded.lines().filter_map(|line| line.strip_prefix("  ret ")).map(|result| result.split(' ').nth(1).unwrap());
    results
        .map(|value| (!value.starts_with('%') && !matches!(value, "poison" | "undef")).then(|| value.to_owned()))
        .collect()
}

#[test]
fn compiled_operations_agree_with_the_folder() {
    for seed in crate::seeds(2) {
        let mut rng = Rng::with_seed(seed);
        let cases: Vec<Case> = (0..CASES)
            .map(|index| if index % 4 == 0 { float_case(&mut rng) } else { integer_case(&mut rng) })
            .collect();
        check_against_folder(&cases, seed, if seed % 2 == 0 { "" } else { "-mcpu=native" });
    }
}

/// Compiles the cases with these flags, and checks that each gives what the folder does.
pub fn check_against_folder(cases: &[Case], seed: u64, flags: &str) {
    let folder = Folder::new();
    let (mut functions, mut main) = (String::new(), String::new());
    let results = folded_results(&folder, cases);
    assert!(results.iter().flatten().count() > cases.len() * 3 / 4, "most cases fold");
    for (index, (case, result)) in cases.iter().zip(results).enumerate() {
        let Some(expected) = result else { continue };
        for (variant, hidden) in [("a", &[0, 1, 2][..]), ("b", &[0, 2]), ("c", &[1])] {
            let (name, bits) = (format!("{variant}{index}"), case.bits);
            functions += &case.function(&name, hidden);
            writeln!(main, "  %{name} = call i{bits} @{name}()\n  %{name}.ok = icmp eq i{bits} %{name}, {expected}")
                .unwrap();
            writeln!(main, "  call void @report(i1 %{name}.ok, i32 {index})").unwrap();
        }
    }
    folder.write("unfolded.ll", format!("{functions}{REPORT}define i32 @main() {{\n{main}  ret i32 0\n}}\n"));
    // Folding the casts makes constants of the operands that are not hidden.
    folder.shell("ir-opt -passes=sccp unfolded.ll -o program.ll").success();
    for output in crate::run_at_both_levels(&folder, flags, "-lm") {
        let wrong: Vec<String> =
            output.lines().take(5).map(|index| cases[index.parse::<usize>().unwrap()].function("wrong", &[])).collect();
        assert!(wrong.is_empty(), "seed {seed} {flags}:\n{}", wrong.concat());
    }
}

const REPORT: &str = r#"
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
define void @report(i1 %ok, i32 %case) noinline {
  br i1 %ok, label %done, label %wrong
wrong:
  call i32 (ptr, ...) @printf(ptr @format, i32 %case)
  br label %done
done:
  ret void
}
"#;
