//! Lists every function of one or two integer instructions, with every flag and every constant.

use crate::fuzz::INT_PREDICATES;

/// Each binary opcode, with the flags that it may have.
pub const BINARY: [(&str, &[&str]); 13] = [
    ("add", WRAPPING),
    ("sub", WRAPPING),
    ("mul", WRAPPING),
    ("shl", WRAPPING),
    ("lshr", EXACT),
    ("ashr", EXACT),
    ("udiv", EXACT),
    ("sdiv", EXACT),
    ("urem", &[""]),
    ("srem", &[""]),
    ("and", &[""]),
    ("or", &["", "disjoint"]),
    ("xor", &[""]),
];
pub const WRAPPING: &[&str] = &["", "nuw", "nsw", "nuw nsw"];
const EXACT: &[&str] = &["", "exact"];
pub const EXTREMES: [&str; 4] = ["umin", "umax", "smin", "smax"];
pub const SATURATING: [&str; 6] = ["uadd.sat", "sadd.sat", "usub.sat", "ssub.sat", "ushl.sat", "sshl.sat"];

/// An instruction, and the width of its result.
type Step = (String, u32);

/// All functions of `%x` and `%y`, which have `bits` bits, but for those that only swap the two.
pub fn functions(bits: u32) -> impl Iterator<Item = String> {
    let function = move |code: String, result: u32| {
        format!("define i{result} @f(i{bits} %x, i{bits} %y) {{\n{code}  ret i{result} %r\n}}\n")
    };
    let leaves: Vec<String> = constants(bits).chain(["undef", "poison", "%x", "%y"].map(String::from)).collect();
    let singles: Vec<Step> = leaves
        .iter()
        .flat_map(|first| [steps(first, bits, &leaves, bits), rare_steps(first, bits, &leaves)])
        .flatten()
        .collect();
    let operands = move |width: u32| {
        constants(width).chain(["%x", "%y"].map(String::from).into_iter().filter(move |_| width == bits))
    };
    let pairs = steps("%x", bits, &operands(bits).collect::<Vec<String>>(), bits).into_iter().flat_map(
        move |(inner, width)| {
            let outer: Vec<Step> =
                steps("%t", width, &operands(width).chain(["%t".into()]).collect::<Vec<String>>(), bits);
            outer.into_iter().map(move |(outer, result)| function(format!("  %t = {inner}\n  %r = {outer}\n"), result))
        },
    );
    singles.into_iter().map(move |(step, result)| function(format!("  %r = {step}\n"), result)).chain(pairs)
}

fn constants(bits: u32) -> impl Iterator<Item = String> {
    (-1i32 << (bits - 1)..1 << (bits - 1)).map(|number| number.to_string())
}

/// The instructions on `value`, which has `bits` bits, and one of `others`. Parameters have `param_bits`.
fn steps(value: &str, bits: u32, others: &[String], param_bits: u32) -> Vec<Step> {
    let mut steps: Vec<Step> = vec![(format!("freeze i{bits} {value}"), bits)];
    for (left, right) in others.iter().flat_map(|other| [(value, other.as_str()), (other, value)]) {
        for (opcode, flags) in BINARY {
            steps.extend(flags.iter().map(|flags| (format!("{opcode} {flags} i{bits} {left}, {right}"), bits)));
        }
        for flag in ["", "samesign"] {
            steps.extend(
                INT_PREDICATES.map(|predicate| (format!("icmp {flag} {predicate} i{bits} {left}, {right}"), 1)),
            );
        }
        steps
            .extend(EXTREMES.map(|name| (format!("call i{bits} @llvm.{name}(i{bits} {left}, i{bits} {right})"), bits)));
    }
    for to in (1..=param_bits + 1).filter(|&to| to != bits) {
        let casts: &[&str] = if to < bits {
            &["trunc", "trunc nuw", "trunc nsw", "trunc nuw nsw"]
        } else {
            &["zext", "zext nneg", "sext"]
        };
        steps.extend(casts.iter().map(|cast| (format!("{cast} i{bits} {value} to i{to}"), to)));
    }
    if bits == 1 {
        let arms: Vec<String> = constants(param_bits).chain(["%x", "%y"].map(String::from)).collect();
        let select = |first: &String, second: &String| {
            format!("select i1 {value}, i{param_bits} {first}, i{param_bits} {second}")
        };
        steps.extend(arms.iter().flat_map(|first| arms.iter().map(move |second| (select(first, second), param_bits))));
    }
    steps
}

/// The intrinsics that the folder knows, and no rule looks into.
fn rare_steps(value: &str, bits: u32, others: &[String]) -> Vec<Step> {
    let call = |name: &str, rest: &str| (format!("call i{bits} @llvm.{name}(i{bits} {value}{rest})"), bits);
    let mut steps: Vec<Step> = vec![call("ctpop", ""), call("bitreverse", "")];
    steps.extend(
        ["ctlz", "cttz", "abs"].into_iter().flat_map(|name| [call(name, ", i1 false"), call(name, ", i1 true")]),
    );
    for other in others {
        steps.extend(SATURATING.map(|name| call(name, &format!(", i{bits} {other}"))));
        steps.extend(
            ["scmp", "ucmp"].map(|name| (format!("call i2 @llvm.{name}(i{bits} {value}, i{bits} {other})"), 2)),
        );
        for amount in others {
            steps.extend(["fshl", "fshr"].map(|name| call(name, &format!(", i{bits} {other}, i{bits} {amount}"))));
        }
    }
    steps
}
