//! Each operation on vectors, of many element types and lengths, computes at run time what the constant folder does.

use fastrand::Rng;
use test_suite::fuzz::{FLOAT_PREDICATES, INT_PREDICATES, pick, telling_shuffle};

use crate::operations::{Case, Operand, check_against_folder};

const WIDTHS: [u32; 14] = [1, 1, 8, 8, 8, 16, 16, 32, 32, 32, 64, 64, 5, 24];
const LENGTHS: [u32; 16] = [1, 2, 2, 3, 4, 4, 4, 4, 6, 8, 8, 8, 16, 16, 19, 32];
const FLOATS: [(&str, u32); 6] =
    [("half", 16), ("bfloat", 16), ("float", 32), ("float", 32), ("double", 64), ("double", 64)];
const CASES: usize = 500;

fn literal(element: &str, length: u32, mut value: impl FnMut(u32) -> String) -> String {
    format!("<{}>", (0..length).map(|index| format!("{element} {}", value(index))).collect::<Vec<_>>().join(", "))
}

/// A vector of integers, whose elements are now and then all the same.
fn vector(rng: &mut Rng, length: u32, bits: u32, mut element: impl FnMut(&mut Rng) -> i64) -> Operand {
    let same = (rng.u32(..3) == 0).then(|| element(rng));
    let elements = literal("i128", length, |_| same.unwrap_or_else(|| element(rng)).to_string());
    let ty = format!("<{length} x i{bits}>");
    Operand { source: format!("trunc <{length} x i128> {elements} to {ty}"), ty }
}

fn integers(rng: &mut Rng, length: u32, bits: u32) -> Operand {
    vector(rng, length, bits, |rng| match rng.u32(..3) {
        0 => rng.i64(-2..3),
        1 => (1i64 << (bits - 1)).wrapping_sub(rng.i64(0..2)),
        _ => rng.i64(..),
    })
}

fn floats(rng: &mut Rng, length: u32, element: &str, specials: &[f64]) -> Operand {
    let mut value = |_| if rng.bool() { pick(rng, specials) } else { f64::from(rng.i32(1..400)) / 4.0 };
    let elements = literal("double", length, |index| format!("0x{:016X}", value(index).to_bits()));
    let (ty, cast) = (format!("<{length} x {element}>"), if element == "double" { "bitcast" } else { "fptrunc" });
    Operand { source: format!("{cast} <{length} x double> {elements} to {ty}"), ty }
}

/// A case whose lines leave a vector of `length` integers in `$x`.
fn case(operands: Vec<Operand>, lines: &str, length: u32, bits: u32) -> Case {
    let ty = format!("<{length} x i{bits}>");
    let lines = format!("{lines}\n$r = bitcast {ty} $x to i{}", length * bits);
    Case { operands, lines: lines.lines().map(String::from).collect(), bits: length * bits }
}

fn arithmetic_case(rng: &mut Rng, length: u32, bits: u32) -> Case {
    let mut operands: Vec<Operand> = (0..3).map(|_| integers(rng, length, bits)).collect();
    let ty = operands[0].ty.clone();
    let call = |name: &str, rest: &str| format!("$x = call {ty} @llvm.{name}({ty} $0{rest})");
    let lines = match rng.u32(..9) {
        0 | 1 => format!("$x = {} {ty} $0, $1", pick(rng, &["add", "sub", "mul", "mul", "and", "or", "xor"])),
        2 if bits >= 8 => {
            operands[1] = vector(rng, length, bits, |rng| rng.i64(2..128) * pick(rng, &[1, 1, -1]));
            format!("$x = {} {ty} $0, $1", pick(rng, &["udiv", "sdiv", "urem", "srem"]))
        }
        2..=4 => {
            operands[1] = vector(rng, length, bits, |rng| rng.i64(0..bits.into()));
            let splat = format!("$s = shufflevector {ty} $1, {ty} poison, <{length} x i32> zeroinitializer");
            format!("{splat}\n$x = {} {ty} $0, {}", pick(rng, &["shl", "lshr", "ashr"]), pick(rng, &["$1", "$s"]))
        }
        5 | 6 => {
            let names = ["smax", "smin", "umax", "umin", "sadd.sat", "uadd.sat", "ssub.sat", "usub.sat"];
            call(pick(rng, &names), &format!(", {ty} $1"))
        }
        7 if rng.bool() => call(pick(rng, &["abs", "ctlz"]), ", i1 false"),
        7 => call(pick(rng, &["ctpop", "bitreverse", if bits.is_multiple_of(16) { "bswap" } else { "ctpop" }]), ""),
        _ => call(pick(rng, &["fshl", "fshr"]), &format!(", {ty} $2, {ty} $1")),
    };
    case(operands, &lines, length, bits)
}

/// Comparisons, whose masks are combined and then used at another width.
fn mask_case(rng: &mut Rng, length: u32, bits: u32) -> Case {
    let other = pick(rng, &WIDTHS[2..]);
    let operands = vec![integers(rng, length, bits), integers(rng, length, bits), integers(rng, length, other)];
    let (ty, wide, mask) = (&operands[0].ty, &operands[2].ty, format!("<{length} x i1>"));
    let first = format!("$a = icmp {} {ty} $0, $1", pick(rng, &INT_PREDICATES));
    let second = format!("$b = icmp {} {wide} $2, splat (i{other} 1)", pick(rng, &INT_PREDICATES));
    let masks = format!("{first}\n{second}\n$c = {} {mask} $a, $b", pick(rng, &["and", "or", "xor"]));
    let (last, result) = match rng.u32(..4) {
        0 => (format!("bitcast {mask} $c to {mask}"), 1),
        1 => (format!("{} {mask} $c to {wide}", pick(rng, &["zext", "sext"])), other),
        _ => (format!("select {mask} {}, {wide} $2, {wide} splat (i{other} 7)", pick(rng, &["$a", "$c"])), other),
    };
    case(operands, &format!("{masks}\n$x = {last}"), length, result)
}

fn cast_case(rng: &mut Rng, length: u32, bits: u32) -> Case {
    let (operand, to) = (integers(rng, length, bits), pick(rng, &WIDTHS));
    let is_bitcast = to == bits || ((length * bits).is_multiple_of(to) && length * bits / to <= 64 && rng.bool());
    let (cast, count) = match is_bitcast {
        true => ("bitcast", length * bits / to),
        false => (if to < bits { "trunc" } else { pick(rng, &["zext", "sext"]) }, length),
    };
    let through = format!("$i = bitcast {0} $0 to i{1}\n$v = bitcast i{1} $i to {0}", operand.ty, length * bits);
    let lines = format!("{through}\n$x = {cast} {} {} to <{count} x i{to}>", operand.ty, pick(rng, &["$0", "$v"]));
    case(vec![operand], &lines, count, to)
}

fn shuffle_case(rng: &mut Rng, length: u32, bits: u32) -> Case {
    let operands = vec![integers(rng, length, bits), integers(rng, length, bits)];
    let count = if rng.bool() { length } else { pick(rng, &LENGTHS) };
    let lanes = telling_shuffle(rng, length, count);
    let choices = literal("i32", count, |index| lanes[index as usize].to_string());
    let lines = format!("$x = shufflevector {0} $0, {0} $1, <{count} x i32> {choices}", operands[0].ty);
    case(operands, &lines, count, bits)
}

fn element_case(rng: &mut Rng, length: u32, bits: u32) -> Case {
    let index = Operand { ty: "i32".into(), source: format!("add i32 0, {}", rng.u32(..length)) };
    let operands = vec![integers(rng, length, bits), index, integers(rng, length, bits)];
    let ty = &operands[0].ty;
    let element = match pick(rng, &["", "", "", "", "add", "mul", "and", "or", "xor", "smax", "smin", "umax", "umin"]) {
        "" => format!("extractelement {ty} $2, i32 {}", pick(rng, &["$1", "0"])),
        name => format!("call i{bits} @llvm.vector.reduce.{name}({ty} $2)"),
    };
    let lines = format!("$e = {element}\n$x = insertelement {ty} $0, i{bits} $e, i32 $1");
    case(operands, &lines, length, bits)
}

fn float_case(rng: &mut Rng, length: u32, width: u32) -> Case {
    let (element, bits) = pick(rng, &FLOATS);
    let specials = [0.0, -0.0, -1.5, f64::INFINITY, f64::NAN, 3e9, -77.25];
    let mut operands: Vec<Operand> = (0..2).map(|_| floats(rng, length, element, &specials)).collect();
    let (ty, mask, ints) = (operands[0].ty.clone(), format!("<{length} x i1>"), format!("<{length} x i{width}>"));
    let compare = format!("fcmp {} {ty} $0, $1", pick(rng, &FLOAT_PREDICATES));
    let lines = match rng.u32(..8) {
        0 => return case(operands, &format!("$x = {compare}"), length, 1),
        1 if width >= 8 => {
            operands[0] = floats(rng, length, element, &[0.0, 0.75]);
            return case(
                operands,
                &format!("$x = {} {ty} $0 to {ints}", pick(rng, &["fptosi", "fptoui"])),
                length,
                width,
            );
        }
        1 | 2 => {
            let lines = format!("$x = call {ints} @llvm.{}.sat({ty} $0)", pick(rng, &["fptosi", "fptoui"]));
            return case(operands, &lines, length, width);
        }
        3 => {
            operands[0] = integers(rng, length, width);
            format!("$t = {} {ints} $0 to {ty}", pick(rng, &["sitofp", "uitofp"]))
        }
        4 => format!("$m = {compare}\n$t = select {mask} $m, {ty} $0, {ty} $1"),
        5 if bits < 64 => {
            format!("$w = fpext {ty} $0 to <{length} x double>\n$t = fptrunc <{length} x double> $w to {ty}")
        }
        5 => format!("$t = call {ty} @llvm.{}({ty} $0)", pick(rng, &["fabs", "floor", "sqrt"])),
        6 => format!("$t = call {ty} @llvm.{}({ty} $0, {ty} $1)", pick(rng, &["copysign", "minimum", "maximum"])),
        _ => format!("$n = fneg {ty} $0\n$t = {} {ty} $n, $1", pick(rng, &["fadd", "fsub", "fmul", "fdiv"])),
    };
    // Which NaN comes out is not defined, so all count as one.
    let same = format!("<{length} x i{bits}>");
    let nans = format!("$c = fcmp uno {ty} $t, $t\n$b = bitcast {ty} $t to {same}");
    case(
        operands,
        &format!("{lines}\n{nans}\n$x = select {mask} $c, {same} splat (i{bits} 1), {same} $b"),
        length,
        bits,
    )
}

#[test]
fn compiled_vector_operations_agree_with_the_folder() {
    let kinds = [arithmetic_case, arithmetic_case, mask_case, cast_case, shuffle_case, element_case, float_case];
    for seed in crate::seeds(2) {
        let mut rng = Rng::with_seed(seed);
        let make = |index: usize| {
            let (length, bits) = (pick(&mut rng, &LENGTHS), pick(&mut rng, &WIDTHS));
            kinds[index % kinds.len()](&mut rng, length, bits)
        };
        let cases: Vec<Case> = (0..CASES).map(make).collect();
        check_against_folder(&cases, seed, if seed % 2 == 0 { "" } else { "-mcpu=native" });
    }
}
