//! The `llvm.x86.*` intrinsics that become inline assembly: those that work on the state of the machine, and those that
//! need whole `zmm` registers or mask registers.

use ir_core::{AttrSet, InlineAsm, Intrinsic, Op, Type, Value};

use crate::Syntax;
use crate::legalize::Legalizer;
use crate::legalize::shape::{Shape, members};

/// The names, and their text and constraints. `@` stands for the name up to its first dot.
const EFFECTS: &[(&str, &str, &str)] = &[
    ("rdrand.16 rdrand.32 rdrand.64 rdseed.16 rdseed.32 rdseed.64", "@ $0", "=r,={@ccc}"),
    ("rdtscp", "rdtscp; shlq $$32, %rdx; orq %rdx, %rax", "={rax},={ecx},~{rdx}"),
    ("rdpmc rdpru", "@; shlq $$32, %rdx; orq %rdx, %rax", "={rax},{ecx},~{rdx}"),
    ("rdpid", "rdpid ${0:q}", "=r"),
    ("rdfsbase.32 rdfsbase.64 rdgsbase.32 rdgsbase.64", "@ $0", "=r"),
    ("wrfsbase.32 wrfsbase.64 wrgsbase.32 wrgsbase.64 incsspd incsspq", "@ $0", "r"),
    ("rdsspd rdsspq", "@ $0", "=r,0"),
    ("rdpkru", "rdpkru", "={eax},{ecx},~{rdx}"),
    ("wrpkru", "xorl %ecx, %ecx; xorl %edx, %edx; wrpkru", "{eax},~{rcx},~{rdx}"),
    ("flags.read.u64", "pushfq; popq $0", "=r"),
    ("flags.write.u64", "pushq $0; popfq", "r"),
    ("fxsave fxsave64 fxrstor fxrstor64 clflushopt clwb cldemote", "@ ($0)", "r"),
    ("xsave xsave64 xsavec xsavec64 xsaveopt xsaveopt64 xsaves xsaves64", "@ ($0)", "r,{edx},{eax}"),
    ("xrstor xrstor64 xrstors xrstors64", "@ ($0)", "r,{edx},{eax}"),
    ("xsetbv", "xsetbv", "{ecx},{edx},{eax}"),
    ("serialize xend wbinvd wbnoinvd", "@", ""),
    ("xbegin", "movl $$-1, %eax; xbegin 1f; 1:", "={eax}"),
    ("xabort", "xabort $0", "N"),
    ("xtest", "xtest", "={@ccne}"),
    ("sse3.monitor", "monitor", "{rax},{ecx},{edx}"),
    ("sse3.mwait", "mwait", "{ecx},{eax}"),
    ("sse2.maskmov.dqu", "maskmovdqu $1, $0", "x,x,{rdi}"),
    ("sse4a.extrq", "extrq $2, $0", "=x,0,x"),
    ("sse4a.insertq", "insertq $2, $0", "=x,0,x"),
    ("sse4a.extrqi", "extrq $3, $2, $0", "=x,0,N,N"),
    ("sse4a.insertqi", "insertq $4, $3, $2, $0", "=x,0,x,N,N"),
    ("vcvtps2ph.128 vcvtps2ph.256", "@ $2, $1, $0", "=x,x,N"),
    // No value is kept in a register for the sake of its upper lanes, nor may one be lost.
    ("avx.vzeroall", "vzeroupper", ""),
];

/// The first word of the names of AVX-512 instructions, and a letter for each argument:
///
/// `a` a source, `z` a source that the instruction takes last, `d` the source that the result replaces, `p` where the
/// result is stored, `i` an immediate, `k` the mask of the lanes to change, and `r` how to round, which may be missing.
const SHAPES: &[(&str, &str)] = &[
    ("add sub mul div max min", "aar"),
    ("sqrt vcvtsd2si32 vcvtsd2si64 vcvtss2si32 vcvtss2si64 vcvtsd2usi32 vcvtsd2usi64 vcvtss2usi32 vcvtss2usi64", "ar"),
    ("cvttsd2si cvttsd2si64 cvttss2si cvttss2si64 cvttsd2usi cvttsd2usi64 cvttss2usi cvttss2usi64", "ar"),
    ("cvtsi2sd64 cvtsi2ss32 cvtsi2ss64 cvtusi2ss cvtusi642sd cvtusi642ss", "aar"),
    ("psllv psrlv psrav psra pmultishift vpshufbitqmb", "aa"),
    ("conflict", "a"),
    ("dbpsadbw vcomi", "aair"),
    ("fpclass", "ai"),
    ("permvar", "za"),
    ("vpermi2var", "ada"),
    ("vpdpbusd vpdpbusds vpdpwssd vpdpwssds vpmadd52h vpmadd52l vfmadd vfmaddsub", "daar"),
    ("rcp14 rsqrt14 mask.compress mask.expand mask.pmov mask.pmovs mask.pmovus mask.getexp mask.vcvtph2ps", "adkr"),
    ("mask.cvtpd2dq mask.cvtpd2ps mask.cvtpd2qq mask.cvtpd2udq mask.cvtpd2uqq mask.cvtqq2ps mask.cvtuqq2ps", "adkr"),
    ("mask.cvtps2dq mask.cvtps2pd mask.cvtps2qq mask.cvtps2udq mask.cvtps2uqq", "adkr"),
    ("mask.cvttpd2dq mask.cvttpd2qq mask.cvttpd2udq mask.cvttpd2uqq", "adkr"),
    ("mask.cvttps2dq mask.cvttps2qq mask.cvttps2udq mask.cvttps2uqq", "adkr"),
    ("mask.add mask.sub mask.mul mask.div mask.max mask.min mask.scalef mask.cvtsd2ss mask.cvtss2sd", "aadkr"),
    ("mask.sqrt", "adkr"),
    ("mask.getmant mask.reduce mask.rndscale mask.vcvtps2ph", "aidkr"),
    ("mask.range", "aaidkr"),
    ("mask.fixupimm maskz.fixupimm", "daaikr"),
    ("sitofp uitofp", "ar"),
    ("mask.cmp", "aaikr"),
    ("mask.fpclass", "aik"),
];
/// The rounding argument that leaves it to the control register. From 8 on they name a mode, and mask all exceptions.
const CURRENT_ROUNDING: u64 = 4;
const ROUNDINGS: [&str; 4] = ["rn-sae", "rd-sae", "ru-sae", "rz-sae"];
/// The beginnings of the operations whose result is exact, so that only the masking is left.
const EXACT: [&str; 13] = [
    "vcomi",
    "max",
    "min",
    "cmp",
    "cvtt",
    "get",
    "range",
    "reduce",
    "rndscale",
    "fixup",
    "cvtps2pd",
    "cvtss2sd",
    "vcvtph2ps",
];

/// An AVX-512 intrinsic's name, taken apart.
struct Name<'a> {
    /// Such as `pmovs`.
    operation: &'a str,
    /// The word after it, such as `db`, if that is not a size.
    suffix: &'a str,
    shape: &'static str,
    /// What follows the destination if there is a mask.
    masking: &'static str,
}

impl<'a> Name<'a> {
    fn parse(name: &'a str) -> Option<Self> {
        let rest: &str = name.strip_prefix("avx512.")?;
        let mut words = rest.trim_start_matches("mask.").trim_start_matches("maskz.").split('.');
        let operation: &str = words.next()?;
        let key: &str = &rest[..rest.find(operation)? + operation.len()];
        let suffix: &str = words.next().filter(|word| !matches!(*word, "128" | "256" | "512" | "round")).unwrap_or("");
        let shape: &str = SHAPES.iter().find(|row| row.0.split(' ').any(|known| known == key))?.1;
        let shape: &str = match (operation, shape, suffix) {
            _ if words.next() == Some("mem") => "pak",
            // A scalar instruction takes the other lanes of its result from one more source.
            (_, "adkr", "ss" | "sd") => "aadkr",
            ("getmant", _, "ss" | "sd") => "aaidkr",
            ("range" | "reduce" | "rndscale", _, "ss" | "sd") => "aadkir",
            _ => shape,
        };
        Some(Self { operation, suffix, shape, masking: if rest.starts_with("maskz") { " {k1}{z}" } else { " {k1}" } })
    }

    /// The instruction, for a first argument whose lanes have this many bits, and a result of such elements.
    fn mnemonic(&self, bits: u32, result: Type) -> Option<String> {
        let lane: char = "bwdq".chars().nth(bits.ilog2().checked_sub(3)? as usize)?;
        let operation: &str = self.operation.trim_start_matches('v');
        Some(match (operation, self.suffix) {
            ("compress" | "expand" | "conflict", _) => format!("vp{operation}{lane}"),
            ("sitofp" | "uitofp", _) => {
                let (sign, floats) =
                    (if operation == "uitofp" { "u" } else { "" }, if result == Type::FLOAT { "ps" } else { "pd" });
                format!("vcvt{sign}{lane}q2{floats}")
            }
            ("comi", suffix) => format!("vcmp{suffix}"),
            ("permvar", _) => format!("vperm{lane}"),
            ("permi2var", _) => format!("vpermi2{lane}"),
            ("fmadd" | "fmaddsub", "f32") => format!("v{operation}213ss"),
            ("fmadd" | "fmaddsub", "f64") => format!("v{operation}213sd"),
            ("fmadd" | "fmaddsub", suffix) => format!("v{operation}213{suffix}"),
            _ if operation.starts_with("cvt") => format!("v{}", operation.replace("64", "").replace("32", "")),
            (_, suffix) => format!("v{operation}{suffix}"),
        })
    }
}

/// One AVX-512 instruction in Intel syntax, while its operands are being added.
#[derive(Default)]
struct Text {
    /// Fills the mask register.
    preparation: String,
    destination: String,
    sources: Vec<String>,
    /// What comes after the sources.
    tail: Vec<String>,
    constraints: Vec<&'static str>,
    inputs: Vec<Value>,
}

impl Text {
    /// Adds an input, and gives its number.
    fn input(&mut self, constraint: &'static str, value: Value) -> usize {
        self.inputs.push(value);
        self.constraints.push(constraint);
        self.constraints.len() - 1
    }
}

fn effect_named(name: &str) -> Option<&'static (&'static str, &'static str, &'static str)> {
    EFFECTS.iter().find(|row| row.0.split(' ').any(|known| known == name))
}

/// Whether there is a template for this name, which is without its `llvm.x86.`.
pub(super) fn has_template(name: &str) -> bool {
    effect_named(name).is_some() || Name::parse(name).is_some()
}

impl Legalizer<'_> {
    /// Expands the intrinsic of this name, if the number of its arguments is right. The assembler checks their types.
    pub(super) fn expand_template(&mut self, name: &str, ty: Type, arguments: &[Value]) -> Option<Value> {
        let Some(&(_, text, constraints)) = effect_named(name) else {
            return self.expand_avx512(&Name::parse(name)?, ty, arguments);
        };
        let count = |test: fn(&&str) -> bool| constraints.split_terminator(',').filter(test).count();
        let results: usize =
            if ty.is_struct() { members(self.context, ty).count() } else { usize::from(ty != Type::VOID) };
        let fits: bool = count(|constraint| constraint.starts_with('=')) == results
            && count(|constraint| !constraint.starts_with(['=', '~'])) == arguments.len();
        let text: String = text.replace('@', name.split('.').next()?);
        fits.then(|| self.assembly(&text, constraints, ty, arguments))
    }

    fn expand_avx512(&mut self, name: &Name<'_>, ty: Type, arguments: &[Value]) -> Option<Value> {
        let least: usize = name.shape.trim_end_matches('r').len();
        ((least..=name.shape.len()).contains(&arguments.len()) && !ty.is_aggregate()).then_some(())?;
        let gives_mask: bool = self.is_mask(ty) || matches!(name.operation, "cmp" | "fpclass" | "vcomi");
        let mut text = Text { destination: if gives_mask { "k2" } else { "$0" }.to_owned(), ..Text::default() };
        if ty != Type::VOID {
            text.constraints.push(if gives_mask || ty.is_int() { "=r" } else { "=v" });
        }
        for (letter, &argument) in name.shape.chars().zip(arguments) {
            self.add_avx512_operand(&mut text, name, letter, argument)?;
        }
        let operands: String = [text.sources, text.tail].concat().join(", ");
        let mask: &str = if text.preparation.is_empty() { "" } else { name.masking };
        let mnemonic: String =
            name.mnemonic(self.element_bits(self.type_of(arguments[0])).max(8), self.context.scalar_type(ty))?;
        let code: String = format!("{}{mnemonic} {}{mask}, {operands}", text.preparation, text.destination);
        let call = |legalizer: &mut Self, code: &str, ty: Type| {
            let asm: InlineAsm = legalizer.own_assembly(Syntax::Intel, code, &text.constraints.join(","));
            legalizer.call_assembly(asm, AttrSet::EMPTY, ty, &text.inputs)
        };
        if !gives_mask {
            return Some(call(self, &code, ty));
        }
        let bits: Type = self.mask_as_int(ty)?;
        let moved: Type = if self.is_mask(ty) { bits } else { Type::I16 };
        let code: String =
            format!("{code}\n{}", mask_move(moved, |instruction, size| format!("{instruction} ${{0:{size}}}, k2")));
        let word: Value = call(self, &code, Type::I64);
        let result: Value = self.cast(Op::Trunc, word, bits);
        Some(self.cast(Op::BitCast, result, ty))
    }

    fn add_avx512_operand(&mut self, text: &mut Text, name: &Name<'_>, letter: char, value: Value) -> Option<()> {
        let (ty, number) = (self.type_of(value), self.context.as_unsigned(value));
        match letter {
            'a' | 'z' => {
                let operand: String = format!("${}", text.input(if ty.is_int() { "r" } else { "v" }, value));
                (if letter == 'a' { &mut text.sources } else { &mut text.tail }).push(operand);
            }
            'd' => _ = text.input("0", value),
            'p' => text.destination = format!("[${}]", text.input("r", value)),
            'i' => text.tail.push((number? as u8).to_string()),
            'k' => {
                let bits: Type = self.mask_as_int(ty)?;
                let mask: Value = self.cast(Op::BitCast, value, bits);
                let mask: Value = self.cast(Op::ZExt, mask, Type::I64);
                let index: usize = text.input("r", mask);
                text.preparation =
                    mask_move(bits, |instruction, size| format!("{instruction} k1, ${{{index}:{size}}}\n"));
            }
            _ if number? == CURRENT_ROUNDING => {}
            _ if EXACT.iter().any(|start| name.operation.starts_with(start)) => text.sources.push("{sae}".to_owned()),
            _ => text.sources.push(format!("{{{}}}", ROUNDINGS.get(number?.checked_sub(8)? as usize)?)),
        }
        Some(())
    }

    /// The integer that has the bits of a mask.
    pub(super) fn mask_as_int(&self, ty: Type) -> Option<Type> {
        let bits: u32 =
            if self.is_mask(ty) && self.shape(ty) == Shape::Packed { self.length(ty) } else { ty.int_bits()? };
        (bits <= 64).then(|| Type::int(bits))
    }

    /// The gathers and scatters of AVX-512, as the target-independent ones.
    pub(super) fn access_by_indices(&mut self, ty: Type, arguments: &[Value]) -> Option<Value> {
        let (data, base, indices, mask, scale) = match *arguments {
            [base, mask, indices, data, scale] if ty == Type::VOID => (data, base, indices, mask, scale),
            [others, base, indices, mask, scale] if ty == self.type_of(others) => (others, base, indices, mask, scale),
            _ => return None,
        };
        let [data_type, index_type, mask_type] = [data, indices, mask].map(|vector| self.type_of(vector));
        let length: u32 = self.length(mask_type);
        let is_long_enough = |vector: Type| self.shape(vector) == Shape::Packed && self.length(vector) >= length;
        (self.is_mask(mask_type) && [data_type, index_type].into_iter().all(is_long_enough)).then_some(())?;
        let pointers: Value = self.indexed_addresses(base, indices, scale, length)?;
        let data: Value = self.slice(data, 0, length);
        if ty == Type::VOID {
            return Some(self.access_under_mask(Intrinsic::MaskedScatter, ty, &[data, pointers, mask]));
        }
        Some(self.gather_and_pad(ty, [pointers, mask, data]))
    }
}

/// Lets `write` make a move between a mask register and an integer, from the mnemonic and the modifier that suit it.
fn mask_move(bits: Type, write: impl FnOnce(&str, char) -> String) -> String {
    match bits {
        Type::I64 => write("kmovq", 'q'),
        Type::I32 => write("kmovd", 'k'),
        _ => write("kmovw", 'k'),
    }
}
