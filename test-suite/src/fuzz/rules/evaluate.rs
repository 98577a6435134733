//! Runs a function without loops on many inputs at once. Each input is a row, and each scalar of a value a column.

use std::collections::HashMap;
use std::rc::Rc;

use super::operations::{self, Outcome, Stop, as_signed};
use super::syntax::{Block, Function, Inst, Operand, Scalar, float_value, mask, scalars};
use crate::fuzz::types::Type;

/// Objects lie between null and here, as far as `inbounds` is concerned.
const END_OF_OBJECTS: i128 = 1 << 62;

/// One scalar in each row. `None` is poison.
pub type Column = Rc<[Option<u128>]>;

/// One scalar of a function's result in each row, after its type.
pub type ResultScalar = (Type, Vec<Option<u128>>);

/// What a function did in each row.
pub struct Execution {
    pub result: Vec<ResultScalar>,
    pub is_undefined: Vec<bool>,
    /// The result depends on something that the evaluator does not try all ways.
    pub is_ambiguous: Vec<bool>,
    /// An undef or a frozen poison was given some value.
    pub has_chosen: Vec<bool>,
    /// How many bits all such values have together.
    pub choice_bits: u32,
}

struct Machine<'a> {
    values: HashMap<&'a str, Vec<Column>>,
    /// The rows that take each edge.
    edges: HashMap<(&'a str, &'a str), Vec<bool>>,
    /// The rows that run the current block.
    active: Vec<bool>,
    choices: u128,
    execution: Execution,
}

/// Runs `function` on `rows` inputs. Undefs and frozen poisons take their values from the bits of `choices`.
pub fn execute(function: &Function, arguments: &[Vec<Column>], rows: usize, choices: u128) -> Option<Execution> {
    let none = || vec![false; rows];
    let mut machine = Machine {
        values: function.params.iter().map(|param| param.name).zip(arguments.iter().cloned()).collect(),
        edges: HashMap::new(),
        active: vec![true; rows],
        choices,
        execution: Execution {
            result: Vec::new(),
            is_undefined: none(),
            is_ambiguous: none(),
            has_chosen: none(),
            choice_bits: 0,
        },
    };
    for (position, block) in forward_order(function)?.into_iter().enumerate() {
        let ways_in: Vec<&Vec<bool>> =
            machine.edges.iter().filter(|(edge, _)| edge.1 == block.name).map(|(_, taken)| taken).collect();
        machine.active = (0..rows).map(|row| position == 0 || ways_in.iter().any(|taken| taken[row])).collect();
        for inst in &block.insts {
            let value: Vec<Column> = machine.step(block.name, inst)?;
            machine.values.insert(inst.name, value);
        }
    }
    Some(machine.execution)
}

/// The blocks, each after its predecessors. `None` if there is a loop.
fn forward_order<'f, 'a>(function: &'f Function<'a>) -> Option<Vec<&'f Block<'a>>> {
    let (mut order, mut left): (Vec<&Block>, Vec<&Block>) = (Vec::new(), function.blocks.iter().collect());
    let leads_to = |from: &Block, to: &Block| from.insts.last().is_some_and(|last| last.labels.contains(&to.name));
    while !left.is_empty() {
        order.push(left.remove(left.iter().position(|to| !left.iter().any(|from| leads_to(from, to)))?));
    }
    Some(order)
}

impl<'a> Machine<'a> {
    fn column(&self, cell: impl FnMut(usize) -> Option<u128>) -> Column {
        (0..self.active.len()).map(cell).collect()
    }

    /// A column of outcomes. A stop other than poison counts for the whole row, if that is running.
    fn outcomes(&mut self, cell: impl Fn(usize) -> Outcome) -> Column {
        let Self { active, execution, .. } = self;
        let record = |row: usize| {
            let outcome: Outcome = cell(row);
            execution.is_undefined[row] |= active[row] && outcome == Err(Stop::Undefined);
            execution.is_ambiguous[row] |= active[row] && outcome == Err(Stop::Ambiguous);
            outcome.ok()
        };
        (0..active.len()).map(record).collect()
    }

    /// `column` with one chosen value for each poison.
    fn frozen(&mut self, ty: &Type, column: &Column) -> Column {
        if !column.contains(&None) {
            return column.clone();
        }
        let chosen: u128 = self.choices.rotate_right(self.execution.choice_bits) & mask(ty.bits());
        self.execution.choice_bits += ty.bits();
        self.execution
            .has_chosen
            .iter_mut()
            .zip(column.iter())
            .for_each(|(has_chosen, cell)| *has_chosen |= cell.is_none());
        self.column(|row| column[row].or(Some(chosen)))
    }

    fn operand(&mut self, (ty, operand): &(Type, Operand)) -> Option<Vec<Column>> {
        let constants: &[Scalar] = match operand {
            Operand::Named(name) => return self.values.get(name).cloned(),
            Operand::Constant(constants) => constants,
        };
        let column = |(ty, scalar): (&Type, &Scalar)| match *scalar {
            Scalar::Bits(bits) => self.column(|_| Some(bits)),
            Scalar::Poison => self.column(|_| None),
            Scalar::Undef => self.frozen(ty, &self.column(|_| None)),
        };
        Some(scalars(ty).iter().zip(constants).map(column).collect())
    }

    fn step(&mut self, block: &'a str, inst: &Inst<'a>) -> Option<Vec<Column>> {
        let operands: Vec<Vec<Column>> =
            inst.operands.iter().map(|operand| self.operand(operand)).collect::<Option<_>>()?;
        let ty = |index: usize| &inst.operands[index].0;
        Some(match (inst.operation, &operands[..]) {
            ("use", _) => Vec::new(),
            ("unreachable", _) => vec![self.outcomes(|_| Err(Stop::Undefined))],
            ("assume", [holds]) => {
                vec![self.outcomes(|row| holds[0][row].filter(|&bit| bit == 1).ok_or(Stop::Undefined))]
            }
            ("ret", [value]) => self.finish(ty(0), value),
            ("switch", [subject, cases @ ..]) => self.switch(block, &inst.labels, &subject[0], cases),
            ("phi" | "select", _) => self.choose(block, inst, &operands)?,
            ("freeze", [value]) => scalars(ty(0)).iter().zip(value).map(|(ty, lane)| self.frozen(ty, lane)).collect(),
            ("bitcast", [value]) => self.bitcast(ty(0), value, &inst.ty)?,
            ("getelementptr", _) => vec![self.address(inst, &operands)?],
            ("extractvalue", [whole, path @ ..]) => whole[member_lanes(ty(0), path)?].to_vec(),
            ("insertvalue", [whole, member, path @ ..]) => {
                let lanes = member_lanes(ty(0), path)?;
                [&whole[..lanes.start], member, &whole[lanes.end..]].concat()
            }
            ("extractelement", [vector, index]) => vec![self.pick_lane(vector, &index[0])],
            ("shufflevector", [first, second, lanes]) => {
                lanes.iter().map(|lane| self.pick_lane(&[&first[..], second].concat(), lane)).collect()
            }
            ("insertelement", [vector, element, index]) => self.with_lane(vector, &element[0], &index[0]),
            (name, [vector]) if let Some(name) = name.strip_prefix("vector.reduce.") => {
                vec![self.reduce(inst, name, vector)?]
            }
            (name, [left, right]) if let Some(name) = name.strip_suffix(".with.overflow") => {
                self.with_overflow(name, ty(0).scalar().bits(), left, right)?
            }
            _ => self.lane_by_lane(inst, &operands)?,
        })
    }

    fn lane_by_lane(&mut self, inst: &Inst, operands: &[Vec<Column>]) -> Option<Vec<Column>> {
        let operation = operations::operation(inst, inst.operands.first()?.0.scalar())?;
        let is_division: bool = matches!(inst.operation, "udiv" | "sdiv" | "urem" | "srem");
        let cell = |lane: usize, row: usize| {
            let read = |index: usize| operands.get(index).map_or(Some(0), |operand| operand[lane % operand.len()][row]);
            match [0, 1, 2].map(read) {
                [Some(x), Some(y), Some(z)] => operation([x, y, z]),
                // A poison dividend may be the least number.
                [_, y, _]
                    if is_division && y.is_none_or(|y| operation([least(inst), y, 0]) == Err(Stop::Undefined)) =>
                {
                    Err(Stop::Undefined)
                }
                _ => Err(Stop::Poison),
            }
        };
        Some((0..operands[0].len()).map(|lane| self.outcomes(|row| cell(lane, row))).collect())
    }

    fn finish(&mut self, ty: &Type, value: &[Column]) -> Vec<Column> {
        if self.execution.result.is_empty() {
            self.execution.result = scalars(ty).into_iter().map(|ty| (ty, vec![None; self.active.len()])).collect();
        }
        for ((_, result), lane) in self.execution.result.iter_mut().zip(value) {
            (0..lane.len()).filter(|&row| self.active[row]).for_each(|row| result[row] = lane[row]);
        }
        Vec::new()
    }

    fn switch(&mut self, block: &'a str, labels: &[&'a str], subject: &Column, cases: &[Vec<Column>]) -> Vec<Column> {
        let way = |row: usize| cases.iter().position(|case| case[0][row] == subject[row]).map_or(0, |index| index + 1);
        for &label in labels {
            let taken = (0..subject.len()).map(|row| self.active[row] && labels[way(row)] == label);
            self.edges.insert((block, label), taken.collect());
        }
        vec![self.outcomes(|row| subject[row].ok_or(Stop::Undefined))]
    }

    /// A `phi` or a `select`, which passes on the poison of the chosen operand only.
    fn choose(&mut self, block: &'a str, inst: &Inst<'a>, operands: &[Vec<Column>]) -> Option<Vec<Column>> {
        let ways_in: Vec<Vec<bool>> =
            inst.labels.iter().map(|from| self.edges.get(&(from, block)).cloned()).collect::<Option<_>>()?;
        let chosen = |lane: usize, row: usize| match inst.operation {
            "phi" => ways_in.iter().position(|taken| taken[row]),
            _ => Some(2 - operands[0][lane % operands[0].len()][row]? as usize),
        };
        let admit = operations::fast_math(inst);
        let column = |(lane, ty): (usize, &Type)| {
            self.outcomes(|row| {
                let value: u128 = chosen(lane, row).and_then(|index| operands[index][lane][row]).ok_or(Stop::Poison)?;
                if ty.is_floating() { admit(float_value(value, ty.bits())).map(|_| value) } else { Ok(value) }
            })
        };
        Some(scalars(&inst.operands.last()?.0).iter().enumerate().map(column).collect())
    }

    fn pick_lane(&self, lanes: &[Column], index: &Column) -> Column {
        self.column(|row| lanes.get(usize::try_from(index[row]?).ok()?)?[row])
    }

    fn with_lane(&self, vector: &[Column], element: &Column, index: &Column) -> Vec<Column> {
        let place = |row: usize| index[row].filter(|&place| place < vector.len() as u128);
        let cell = |lane: usize, row: usize| if place(row)? == lane as u128 { element[row] } else { vector[lane][row] };
        (0..vector.len()).map(|lane| self.column(|row| cell(lane, row))).collect()
    }

    fn reduce(&self, inst: &Inst, name: &str, vector: &[Column]) -> Option<Column> {
        let (bits, operation) = (inst.ty.bits(), operations::integer_operation(inst, name, inst.ty.bits())?);
        let combine = |so_far: u128, next: Option<u128>| Some(operation([so_far, next?, 0]).ok()? & mask(bits));
        Some(self.column(|row| vector[1..].iter().try_fold(vector[0][row]?, |so_far, lane| combine(so_far, lane[row]))))
    }

    /// The results of an intrinsic such as `sadd`, and then whether each overflows.
    fn with_overflow(&self, name: &str, bits: u32, left: &[Column], right: &[Column]) -> Option<Vec<Column>> {
        let compute = operations::with_overflow(&name[1..], bits)?;
        let cell = |field: usize, lane: usize, row: usize| {
            let (result, carries, overflows) = compute(left[lane][row]?, right[lane][row]?);
            Some([result, u128::from(if name.starts_with('s') { overflows } else { carries })][field])
        };
        let column = |index: usize| self.column(|row| cell(index / left.len(), index % left.len(), row));
        Some((0..2 * left.len()).map(column).collect())
    }

    fn bitcast(&mut self, source: &Type, value: &[Column], ty: &Type) -> Option<Vec<Column>> {
        let (from, to): (u32, u32) = (source.scalar().bits(), ty.scalar().bits());
        let bit = |row: usize, position: u32| {
            let lane: u128 = value[(position / from) as usize][row].ok_or(Stop::Poison)?;
            let is_nan: bool = source.is_floating() && float_value(lane, from).is_nan();
            if is_nan { Err(Stop::Ambiguous) } else { Ok(lane >> (position % from) & 1) }
        };
        let cell = |lane: u32, row: usize| {
            (0..to).try_fold(0, |bits: u128, at: u32| Ok(bits | bit(row, lane * to + at)? << at))
        };
        Some((0..ty.length().unwrap_or(1)).map(|lane| self.outcomes(|row| cell(lane, row))).collect())
    }

    fn address(&mut self, inst: &Inst, operands: &[Vec<Column>]) -> Option<Column> {
        let [inbounds, nusw, nuw] = ["inbounds", "nusw", "nuw"].map(|flag| inst.flags.contains(&flag));
        let (mut address, mut outer) =
            (operands[0].first().filter(|_| operands[0].len() == 1)?.clone(), Type::Array(0, inst.ty.clone().into()));
        for ((index_type, _), index) in inst.operands.iter().zip(operands).skip(1) {
            let bits: u32 = Some(index_type.bits()).filter(|&bits| bits <= 64 && index.len() == 1)?;
            let (scale, field_offset, inner): (i128, i128, Type) = match &outer {
                Type::Array(_, element) => (element.layout().0.into(), 0, Type::clone(element)),
                _ => {
                    let field = usize::try_from(index[0][0]?).ok()?;
                    (0, outer.member_offset(field).into(), outer.members().get(field)?.clone())
                }
            };
            let advance = |base: i128, index: u128| {
                let offset: i128 = as_signed(index, bits) * scale + field_offset;
                let wraps_signed: bool = i64::try_from(offset).is_err() || u64::try_from(base + offset).is_err();
                let wraps_unsigned: bool =
                    u64::try_from(base + i128::from(as_signed(index, bits) as u64) * scale + field_offset).is_err();
                let leaves: bool =
                    offset != 0 && [base, base + offset].iter().any(|at| !(1..END_OF_OBJECTS).contains(at));
                let is_poison: bool =
                    ((nusw || inbounds) && wraps_signed) || (nuw && wraps_unsigned) || (inbounds && leaves);
                (!is_poison).then_some((base + offset) as u128 & mask(64))
            };
            (address, outer) = (self.column(|row| advance(address[row]? as i128, index[0][row]?)), inner);
        }
        Some(address)
    }
}

/// The least signed number of the type of an instruction's first operand.
fn least(inst: &Inst) -> u128 {
    1 << (inst.operands[0].0.scalar().bits() - 1)
}

/// Which of the scalars of an aggregate belong to the member at `path`.
fn member_lanes(whole: &Type, path: &[Vec<Column>]) -> Option<std::ops::Range<usize>> {
    let (mut ty, mut start): (Type, usize) = (whole.clone(), 0);
    for index in path {
        let (members, index): (Vec<Type>, usize) = (ty.members(), index[0][0]? as usize);
        start += members[..index].iter().map(|member| scalars(member).len()).sum::<usize>();
        ty = members[index].clone();
    }
    Some(start..start + scalars(&ty).len())
}
