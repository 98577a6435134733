//! Seeded random integer expressions give the same result after optimization, wherever they gave one before.

use std::fmt::Write;

use ir_core::{Body, Constant, ConstantKind, EntityRef, Flags, Inst, InstData, Module, Op, Type, fold};
use ir_opt::{Options, Pipeline};

const WIDTHS: [u32; 3] = [1, 8, 16];
const OPERATIONS: &str = "add,add nsw,add nuw,sub,sub nsw,sub nuw,mul,mul nsw,mul nuw,udiv,udiv exact,sdiv,sdiv exact,\
    urem,srem,shl,shl nsw,shl nuw,lshr,lshr exact,ashr,ashr exact,and,and,or,or,xor,xor";
const EDGES: [i64; 16] = [0, 1, -1, 2, 3, 4, 5, 7, 8, 15, 16, 127, -128, 255, -2, 32767];

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

/// Writes a function in which each instruction mostly uses recent ones, so that rules find their patterns.
struct Generator {
    random: Random,
    text: String,
    widths: Vec<u32>,
}

impl Generator {
    fn function(seed: u64) -> String {
        let mut generator = Self { random: Random(seed), text: String::new(), widths: vec![8, 8] };
        (0..2 + seed % 6).for_each(|_| generator.instruction());
        let (last, bits) = (generator.widths.len() - 1, generator.widths[generator.widths.len() - 1]);
        format!("define i{bits} @f(i8 %v0, i8 %v1) {{\n{}  ret i{bits} %v{last}\n}}\n", generator.text)
    }

    fn operand(&mut self, bits: u32) -> String {
        let fitting: Vec<usize> = (0..self.widths.len()).filter(|&index| self.widths[index] == bits).collect();
        if fitting.is_empty() || self.random.below(2) == 0 {
            return ir_core::sign_extend(self.random.pick(&EDGES) as u64, bits).to_string();
        }
        format!("%v{}", self.random.pick(&fitting))
    }

    fn instruction(&mut self) {
        let recent = self.widths.len() - 1 - self.random.below(4) / 3;
        let (bits, other_bits) = (self.widths[recent], self.random.pick(&WIDTHS));
        let mut pair = [format!("%v{recent}"), self.operand(bits)];
        pair.rotate_left(self.random.below(4) / 3);
        let [left, right] = pair;
        let (result_bits, code) = match self.random.below(10) {
            0 | 1 => {
                let predicate = self.random.pick(&["eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"]);
                (1, format!("icmp {predicate} i{bits} {left}, {right}"))
            }
            2 | 3 if other_bits != bits => {
                let casts =
                    if other_bits < bits { ["trunc", "trunc nuw", "trunc nsw"] } else { ["zext", "sext", "zext nneg"] };
                (other_bits, format!("{} i{bits} %v{recent} to i{other_bits}", self.random.pick(&casts)))
            }
            2..=5 if bits == 1 => {
                let arms = [self.operand(other_bits), self.operand(other_bits)];
                (other_bits, format!("select i1 %v{recent}, i{other_bits} {}, i{other_bits} {}", arms[0], arms[1]))
            }
            _ => {
                let operation = self.random.pick(&OPERATIONS.split(',').collect::<Vec<_>>());
                (bits, format!("{operation} i{bits} {left}, {right}"))
            }
        };
        writeln!(self.text, "  %v{} = {code}", self.widths.len()).unwrap();
        self.widths.push(result_bits);
    }
}

/// Whether an instruction's flags hold. The folder takes them on trust.
fn flags_hold(
    module: &Module,
    InstData { op, ty, flags, .. }: InstData,
    operands: &[Constant],
    result: Constant,
) -> bool {
    let context = &module.context;
    let apply = |op: Op, ty: Type, operands: &[Constant]| fold::fold(module, op, Flags::NONE, ty, operands).unwrap();
    let is_exact_under = |extension: Op| {
        let wide: Vec<Constant> = operands.iter().map(|&operand| apply(extension, Type::I64, &[operand])).collect();
        apply(extension, Type::I64, &[result]) == if op == Op::Trunc { wide[0] } else { apply(op, Type::I64, &wide) }
    };
    flags.iter().all(|flag| match flag {
        Flags::NUW => is_exact_under(Op::ZExt),
        Flags::NSW => is_exact_under(Op::SExt),
        Flags::NNEG => context.as_signed(operands[0]) >= Some(0),
        _ => {
            apply(if matches!(op, Op::UDiv | Op::SDiv) { Op::Mul } else { Op::Shl }, ty, &[result, operands[1]])
                == operands[0]
        }
    })
}

/// The result of `@f`, unless that is poison or its behaviour is undefined.
fn evaluate(module: &Module, arguments: [i64; 2]) -> Option<u64> {
    let (context, body): (_, &Body) = (&module.context, &module.body(module.find(b"f").unwrap()));
    let is_poison = |constant: Constant| context.constant_kind(constant) == ConstantKind::Poison;
    let mut values = vec![Constant::NULL; body.inst_count()];
    values[..2].copy_from_slice(&arguments.map(|argument| context.int(Type::I8, argument)));
    for inst in body.insts() {
        let read = |operand: &ir_core::Value| {
            operand.as_constant().unwrap_or_else(|| values[operand.as_inst().map_or(0, Inst::index)])
        };
        let (data, operands): (InstData, Vec<Constant>) = (body[inst], body.operands(inst).iter().map(read).collect());
        if data.op == Op::Ret {
            return context.as_unsigned(operands[0]);
        }
        let result = fold::fold(module, data.op, data.flags, data.ty, &operands);
        let result = result.unwrap_or_else(|| *operands.iter().find(|&&operand| is_poison(operand)).unwrap());
        if is_poison(result)
            && data.op.is(ir_core::Properties::MAY_TRAP)
            && data.op.signature().is_none()
            && !is_poison(operands[0])
        {
            return None;
        }
        values[inst.index()] = if is_poison(result) || flags_hold(module, data, &operands, result) {
            result
        } else {
            context.poison(data.ty)
        };
    }
    unreachable!("the function returns")
}

fn check(passes: &str, seeds: std::ops::Range<u64>) {
    let pipeline: Pipeline = passes.parse().unwrap();
    for seed in seeds {
        let source = Generator::function(seed);
        let [before, mut after] = [(); 2].map(|()| ir_parse::parse(source.as_bytes()).ok().unwrap().module);
        pipeline.run(&mut after, &Options::default(), &mut |_| {}).unwrap();
        let mut random = Random(seed);
        for _ in 0..64 {
            let arguments =
                [(); 2].map(|()| if random.below(2) == 0 { random.pick(&EDGES) } else { random.below(256) as i64 });
            let wanted = evaluate(&before, arguments);
            let printed = || String::from_utf8(ir_core::print::module(&after).concat()).unwrap();
            assert!(
                wanted.is_none() || evaluate(&after, arguments) == wanted,
                "{source}became\n{}at {arguments:?}",
                printed()
            );
        }
    }
}

#[test]
fn the_combiner_keeps_results() {
    check("gvn<combine>,verify", 0..4000);
}

#[test]
fn sccp_keeps_results() {
    check("sccp,verify", 0..1000);
}
