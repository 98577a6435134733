//! Writes a small function in which each instruction mostly uses recent values and related constants, so that rules
//! find their patterns.

use fastrand::Rng;

use super::enumerate::{BINARY, EXTREMES, SATURATING, WRAPPING};
use crate::fuzz::types::{I1, I32, I64, Type};
use crate::fuzz::{FLOAT_PREDICATES, INT_PREDICATES, pick, sign_extend, telling_integer};

/// The widths of one function. Some rules apply only to widths that have registers, or only above them.
const WIDTHS: [[u32; 2]; 12] =
    [[2, 3], [3, 4], [4, 2], [4, 8], [8, 4], [8, 16], [8, 32], [16, 8], [32, 64], [64, 32], [64, 128], [128, 8]];
pub const FAST_MATH: &[&str] = &["", "", "", "nnan", "ninf", "nsz"];
pub const STEP_FLAGS: &[&str] = &["", "inbounds", "inbounds nuw", "nuw", "nusw"];
const FLOAT_FUNCTIONS: [&str; 8] = ["fabs", "sqrt", "floor", "ceil", "trunc", "round", "rint", "roundeven"];
const FLOAT_PAIR_FUNCTIONS: [&str; 5] = ["copysign", "minnum", "maxnum", "minimum", "maximum"];

/// A value's type and name.
type Value = (Type, String);

struct Writer<'a> {
    rng: &'a mut Rng,
    types: Vec<Type>,
    values: Vec<Value>,
    numbers: Vec<i128>,
    code: String,
    names: u32,
    block: String,
    /// How rare a constant operand is.
    constant_period: u32,
}

/// A function named `@f`.
pub fn function(rng: &mut Rng) -> String {
    let mut types: Vec<Type> = pick(rng, &WIDTHS).map(Type::Int).into();
    match rng.u32(..12) {
        0 => types = types.into_iter().map(|element| Type::Vector(2, element.into())).collect(),
        1 => types = vec![Type::Float(32), Type::Float(64), types.remove(0)],
        2 => types = vec![Type::Ptr, I64, I32],
        _ => {}
    }
    let params: Vec<Value> =
        (0..rng.usize(..4)).map(|index| (types[index / 2].clone(), format!("%p{index}"))).collect();
    let declared: Vec<String> =
        params.iter().map(|(ty, name)| format!("{ty} {} {name}", pick(rng, &["", "", "noundef"]))).collect();
    let (count, constant_period): (u32, u32) = (rng.u32(1..8), rng.u32(2..5));
    let mut writer = Writer {
        rng,
        types,
        values: params,
        numbers: vec![0],
        code: String::new(),
        names: 0,
        block: "entry".into(),
        constant_period,
    };
    (0..count).for_each(|_| writer.step());
    let (ty, result): Value = writer.recent();
    let early: Option<String> =
        writer.code.contains("%early").then(|| format!("early:\n  ret {ty} {}\n", writer.constant(&ty)));
    let body = format!("entry:\n{}  ret {ty} {result}\n{}", writer.code, early.unwrap_or_default());
    format!("define {ty} @f({}) {{\n{body}}}\n", declared.join(", "))
}

/// A number of `bits` bits that is related to one of `numbers` or to the width, or else a telling one.
pub fn related_number(rng: &mut Rng, numbers: &[i128], bits: u32) -> i128 {
    let (other, width): (i128, i128) = (pick(rng, numbers), bits.into());
    let related = [
        other,
        other,
        other.wrapping_add(1),
        other.wrapping_sub(1),
        other.wrapping_neg(),
        !other,
        width - 1,
        width.wrapping_sub(other),
    ];
    if rng.bool() { sign_extend(pick(rng, &related), bits) } else { telling_integer(rng, bits) }
}

impl Writer<'_> {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        pick(self.rng, choices)
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn emit(&mut self, ty: &Type, instruction: String) -> String {
        let name: String = self.name("%v");
        self.code += &format!("  {name} = {instruction}\n");
        self.values.push((ty.clone(), name.clone()));
        name
    }

    /// The latest value, most of the time.
    fn recent(&mut self) -> Value {
        let back: usize = self.pick(&[0, 0, 0, 0, 1, 2, 3]);
        self.values.iter().rev().nth(back).or(self.values.last()).cloned().unwrap_or_else(|| {
            let ty: Type = pick(self.rng, &self.types);
            (ty.clone(), self.constant(&ty))
        })
    }

    fn constant(&mut self, ty: &Type) -> String {
        match (self.rng.u32(..40), ty) {
            (0, _) => "poison".into(),
            (1, _) => "undef".into(),
            (_, &Type::Int(bits)) => {
                let number: i128 = related_number(self.rng, &self.numbers, bits);
                self.numbers.push(number);
                number.to_string()
            }
            (2..20, Type::Vector(2, element)) => {
                format!("<{element} {}, {element} {}>", self.constant(element), self.constant(element))
            }
            (2..20, Type::Float(_)) => self.pick(&["0.0", "-0.0", "1.0", "-1.0", "2.0", "0.25"]).into(),
            _ => ty.constant(self.rng, "null"),
        }
    }

    fn operand(&mut self, ty: &Type) -> String {
        let fitting: Vec<&Value> = self.values.iter().filter(|value| value.0 == *ty).collect();
        let value: Option<String> = self.rng.choice(fitting).map(|value| value.1.clone());
        value.filter(|_| self.rng.u32(..self.constant_period) > 0).unwrap_or_else(|| self.constant(ty))
    }

    fn step(&mut self) {
        let (ty, value): Value = self.recent();
        let mut pair: [String; 2] = [value.clone(), self.operand(&ty)];
        pair.rotate_left(self.rng.usize(..4) / 3);
        match (self.rng.u32(..32), ty.scalar()) {
            (0, _) => _ = self.emit(&ty, format!("freeze {ty} {value}")),
            (1, _) => self.code += &format!("  call void (...) @use({ty} {value})\n"),
            (_, Type::Struct(_)) => self.aggregate_step(&ty, &value),
            (2..=10, _) if ty.length().is_some() => self.vector_step(&ty, &value),
            (2..=20, &I1) => self.condition_step(&ty, &value),
            (2..=8, _) => self.comparison(&ty, &pair),
            (9..=14, _) => self.cast(&ty, &value),
            (_, Type::Float(_)) => self.float_step(&ty, &pair),
            (_, Type::Ptr) => self.address_step(&value),
            (15..=18, _) => self.intrinsic(&ty, &pair),
            _ => {
                let (opcode, flags) = self.pick(&[&BINARY[..], &BINARY[..6], &BINARY[10..], &BINARY[10..]].concat());
                let flags: &str = if self.rng.bool() { "" } else { self.pick(flags) };
                self.emit(&ty, format!("{opcode} {flags} {ty} {}, {}", pair[0], pair[1]));
            }
        }
    }

    fn comparison(&mut self, ty: &Type, [left, right]: &[String; 2]) {
        if ty.is_floating() && self.rng.u32(..8) == 0 {
            let classes: u32 = self.rng.u32(..1 << 10);
            self.emit(&I1, format!("call i1 @llvm.is.fpclass({ty} {left}, i32 {classes})"));
            return;
        }
        let operation: String = match ty.is_floating() {
            true => format!("fcmp {} {}", self.pick(FAST_MATH), self.pick(&FLOAT_PREDICATES)),
            false => format!(
                "icmp {} {}",
                self.pick(&["", "", "", "samesign"]),
                self.pick(&[&INT_PREDICATES[..], &["eq", "ne"]].concat())
            ),
        };
        self.emit(&ty.with_scalar(I1), format!("{operation} {ty} {left}, {right}"));
    }

    fn cast(&mut self, from: &Type, value: &str) {
        let other: Type = if self.rng.u32(..8) == 0 { I1 } else { pick(self.rng, &self.types).scalar().clone() };
        let is_wider: bool = other.bits() > from.scalar().bits();
        let operation: String = match (from.scalar(), &other) {
            (from, to) if from == to => "bitcast".into(),
            (Type::Ptr, _) => "ptrtoint".into(),
            (_, Type::Ptr) => "inttoptr".into(),
            (from, to) if from.bits() == to.bits() && self.rng.bool() => "bitcast".into(),
            (Type::Float(_), Type::Float(_)) => if is_wider { "fpext" } else { "fptrunc" }.into(),
            (Type::Float(_), _) if self.rng.bool() => {
                let name: &str = self.pick(&["fptosi", "fptoui"]);
                self.emit(&other, format!("call {other} @llvm.{name}.sat({from} {value})"));
                return;
            }
            (Type::Float(_), _) => self.pick(&["fptosi", "fptoui"]).into(),
            (_, Type::Float(_)) => self.pick(&["sitofp", "uitofp", "uitofp nneg"]).into(),
            _ if is_wider => self.pick(&["zext", "zext", "zext nneg", "sext", "sext"]).into(),
            _ => format!("trunc {}", self.pick(WRAPPING)),
        };
        let to: Type = from.with_scalar(other);
        self.emit(&to, format!("{operation} {from} {value} to {to}"));
    }

    fn intrinsic(&mut self, ty: &Type, [left, right]: &[String; 2]) {
        let (one, two, mut result) = (format!("{ty} {left}"), format!("{ty} {left}, {ty} {right}"), ty.clone());
        let call: String = match self.rng.u32(..10) {
            0 if ty.scalar().bits().is_multiple_of(16) => format!("bswap({one})"),
            0 => format!("{}({one})", self.pick(&["ctpop", "bitreverse"])),
            1 | 2 => format!("{}({one}, i1 {})", self.pick(&["abs", "abs", "ctlz", "cttz"]), self.rng.bool()),
            3 => format!("{}({two}, {ty} {})", self.pick(&["fshl", "fshr"]), self.operand(ty)),
            4 => format!("{}({two})", self.pick(&SATURATING)),
            5 if ty.scalar().bits() > 1 => format!("{}({two})", self.pick(&["scmp", "ucmp"])),
            6 | 7 => {
                result = Type::Struct([ty.clone(), ty.with_scalar(I1)].into());
                format!("{}{}.with.overflow({two})", self.pick(&["s", "u"]), self.pick(&["add", "sub", "mul"]))
            }
            _ => format!("{}({two})", self.pick(&EXTREMES)),
        };
        self.emit(&result, format!("call {result} @llvm.{call}"));
    }

    fn aggregate_step(&mut self, ty: &Type, value: &str) {
        let index: usize = self.rng.usize(..2);
        let member: Type = ty.members().remove(index);
        if self.rng.u32(..4) > 0 {
            self.emit(&member, format!("extractvalue {ty} {value}, {index}"));
        } else {
            let new: String = self.operand(&member);
            self.emit(ty, format!("insertvalue {ty} {value}, {member} {new}, {index}"));
        }
    }

    fn vector_step(&mut self, ty: &Type, value: &str) {
        let (element, lane): (&Type, String) = (ty.scalar(), self.pick(&["0", "0", "1", "1", "2", "poison"]).into());
        let (result, instruction): (Type, String) = match self.rng.u32(..5) {
            0 => (element.clone(), format!("extractelement {ty} {value}, i32 {lane}")),
            1 => (ty.clone(), format!("insertelement {ty} {value}, {element} {}, i32 {lane}", self.operand(element))),
            2 => {
                let name: &str = self.pick(&[&EXTREMES[..], &["add", "mul", "and", "or", "xor"]].concat());
                (element.clone(), format!("call {element} @llvm.vector.reduce.{name}({ty} {value})"))
            }
            3 if ty.bits() <= 128 => (Type::Int(ty.bits()), format!("bitcast {ty} {value} to i{}", ty.bits())),
            _ => {
                let (other, second): (String, u32) = (self.operand(ty), self.rng.u32(..4));
                (ty.clone(), format!("shufflevector {ty} {value}, {ty} {other}, <2 x i32> <i32 {lane}, i32 {second}>"))
            }
        };
        self.emit(&result, instruction);
    }

    fn float_step(&mut self, ty: &Type, [left, right]: &[String; 2]) {
        let flags: &str = self.pick(FAST_MATH);
        let instruction: String = match self.rng.u32(..12) {
            0 | 1 => format!("fneg {flags} {ty} {left}"),
            2 => format!("call {ty} @llvm.{}({ty} {left})", self.pick(&FLOAT_FUNCTIONS)),
            3 => format!("call {ty} @llvm.{}({ty} {left}, {ty} {right})", self.pick(&FLOAT_PAIR_FUNCTIONS)),
            4 => {
                let (name, addend): (&str, String) = (self.pick(&["fma", "fmuladd"]), self.operand(ty));
                format!("call {ty} @llvm.{name}({ty} {left}, {ty} {right}, {ty} {addend})")
            }
            _ => {
                format!("{} {flags} {ty} {left}, {right}", self.pick(&["fadd", "fsub", "fmul", "fdiv", "fdiv", "frem"]))
            }
        };
        self.emit(ty, instruction);
    }

    fn address_step(&mut self, base: &str) {
        let (flags, index_type): (&str, Type) = (self.pick(STEP_FLAGS), self.pick(&[I64, I64, I32]));
        let mut index: String = self.operand(&index_type);
        if self.rng.u32(..3) == 0 {
            let (flags, number): (&str, String) = (self.pick(WRAPPING), self.constant(&index_type));
            index = self.emit(&index_type, format!("add {flags} {index_type} {index}, {number}"));
        }
        let steps: String = match self.rng.u32(..5) {
            0 => format!("{{i8, [4 x i16]}}, ptr {base}, i64 {}, i32 1, {index_type} {index}", self.operand(&I64)),
            1 => format!("{{i32, i32}}, ptr {base}, {index_type} {index}, i32 1"),
            _ => format!("{}, ptr {base}, {index_type} {index}", self.pick(&["i8", "i32", "[3 x i8]"])),
        };
        self.emit(&Type::Ptr, format!("getelementptr {flags} {steps}"));
    }

    /// Lets a condition choose a value, or hold in what follows.
    fn condition_step(&mut self, mask: &Type, condition: &str) {
        let earlier: Option<Type> = self.rng.choice(&self.values).map(|value| value.0.clone());
        let ty: Type = earlier.filter(|ty| *mask == I1 || ty.length().is_some()).unwrap_or(mask.clone());
        let [first, second] = [(); 2].map(|()| self.operand(&ty));
        let (next, then): (String, String) = (self.name("b"), self.name("b"));
        match self.rng.u32(..if *mask == I1 { 8 } else { 1 }) {
            0..=3 => _ = self.emit(&ty, format!("select {mask} {condition}, {ty} {first}, {ty} {second}")),
            4 => self.code += &format!("  call void @llvm.assume(i1 {condition})\n"),
            5 => {
                let mut targets: [&str; 2] = [&next, "early"];
                self.rng.shuffle(&mut targets);
                self.code += &format!("  br i1 {condition}, label %{}, label %{}\n{next}:\n", targets[0], targets[1]);
                self.values.pop_if(|value| value.1 == condition);
                self.block = next;
            }
            _ => {
                self.code += &format!("  br i1 {condition}, label %{then}, label %{next}\n{then}:\n");
                let (before, dominating): (String, Vec<Value>) =
                    (std::mem::replace(&mut self.block, then), self.values.clone());
                self.values.pop_if(|value| value.1 == condition);
                (0..self.rng.u32(..3)).for_each(|_| self.step());
                let inputs = format!("[{}, %{}], [{second}, %{before}]", self.operand(&ty), self.block);
                self.code += &format!("  br label %{next}\n{next}:\n");
                (self.values, self.block) = (dominating, next);
                self.emit(&ty, format!("phi {ty} {inputs}"));
            }
        }
    }
}
