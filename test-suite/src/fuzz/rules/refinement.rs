//! Decides whether one function refines another: whatever it does for an input, the other may do too.

use fastrand::Rng;

use super::evaluate::{Column, Execution, ResultScalar, execute};
use super::syntax::{Function, Scalar, float_bits, float_value, mask, scalars};
use crate::fuzz::types::Type;
use crate::fuzz::{pick, telling_float, telling_integer};

/// A function with at most this many inputs, poison included, is run on all. Three `i3`s and an `i10` are within it.
const MAX_EXHAUSTED_ROWS: u128 = 1100;
/// The same for one function in [`THOROUGH_PERIOD`]. Two `i8`s are within it.
const MAX_THOROUGH_ROWS: u128 = 70_000;
const THOROUGH_PERIOD: u32 = 400;
const SAMPLED_ROWS: usize = 160;
/// The values of undefs and frozen poisons are all tried if they have at most this many bits together.
const MAX_CHOICE_BITS: u32 = 6;

pub enum Verdict {
    Refines,
    /// An input that shows the difference.
    Differs(String),
    /// One of the functions has something that the evaluator lacks.
    Unknown,
}

/// Judges the text of a function after optimization against that from before.
pub fn judge(source: &str, target: &str) -> Verdict {
    let mut rng =
        Rng::with_seed(source.bytes().fold(0, |hash: u64, byte| hash.wrapping_mul(31).wrapping_add(byte.into())));
    match (Function::read(source), Function::read(target)) {
        (Some(source), Some(target)) if source == target => Verdict::Refines,
        (Some(source), Some(target)) => compare(&mut rng, &source, &target).unwrap_or(Verdict::Unknown),
        _ => Verdict::Unknown,
    }
}

/// Whether the evaluator can run a function.
pub fn can_judge(text: &str) -> bool {
    Function::read(text).is_some_and(|function| compare(&mut Rng::with_seed(0), &function, &function).is_some())
}

fn compare(rng: &mut Rng, source: &Function, target: &Function) -> Option<Verdict> {
    let (arguments, rows): (Vec<Vec<Column>>, usize) = inputs(rng, source);
    let [allowed, actual] = [source, target].map(|function| executions(function, &arguments, rows));
    let (allowed, actual): (Vec<Execution>, Vec<Execution>) = (allowed?, actual?);
    // What is computed from undef may differ at each use, and the evaluator gives it one value.
    let has_undef: bool = source.constants().any(|(_, scalar)| scalar == Scalar::Undef);
    let knows_all: bool = allowed[0].choice_bits <= MAX_CHOICE_BITS && (!has_undef || source.is_tree());
    let is_open = |row: usize| {
        allowed.iter().any(|run| run.is_undefined[row] || run.is_ambiguous[row] || (run.has_chosen[row] && !knows_all))
    };
    for row in (0..rows).filter(|&row| !is_open(row)) {
        if let Some(wrong) = actual.iter().find(|run| !allowed.iter().any(|model| refines(run, model, row))) {
            let input: Vec<Option<u128>> = arguments.iter().flatten().map(|column| column[row]).collect();
            let (wanted, got) = (describe(&allowed[0], row), describe(wrong, row));
            return Some(Verdict::Differs(format!("which for {} gives {got}, not {wanted}", list_cells(input))));
        }
    }
    Some(Verdict::Refines)
}

/// A run for each way of choosing, or for a few if there are too many.
fn executions(function: &Function, arguments: &[Vec<Column>], rows: usize) -> Option<Vec<Execution>> {
    let first: Execution = execute(function, arguments, rows, 0)?;
    let others: Vec<u128> =
        if first.choice_bits <= MAX_CHOICE_BITS { (1..1 << first.choice_bits).collect() } else { vec![u128::MAX] };
    [Some(first)]
        .into_iter()
        .chain(others.into_iter().map(|choices| execute(function, arguments, rows, choices)))
        .collect()
}

fn refines(run: &Execution, model: &Execution, row: usize) -> bool {
    let is_nan = |ty: &Type, bits: u128| ty.is_floating() && float_value(bits, ty.bits()).is_nan();
    let agrees = |((ty, wanted), (_, got)): (&ResultScalar, &ResultScalar)| match (wanted[row], got[row]) {
        (Some(wanted), Some(got)) => wanted == got || (is_nan(ty, wanted) && is_nan(ty, got)),
        (wanted, _) => wanted.is_none(),
    };
    run.is_ambiguous[row] || (!run.is_undefined[row] && model.result.iter().zip(&run.result).all(agrees))
}

fn describe(run: &Execution, row: usize) -> String {
    if run.is_undefined[row] {
        "undefined behaviour".into()
    } else {
        list_cells(run.result.iter().map(|(_, lane)| lane[row]))
    }
}

fn list_cells(cells: impl IntoIterator<Item = Option<u128>>) -> String {
    let texts: Vec<String> =
        cells.into_iter().map(|cell| cell.map_or("poison".into(), |bits| format!("{bits:#x}"))).collect();
    format!("({})", texts.join(", "))
}

/// The columns of each argument, and how many rows they have.
fn inputs(rng: &mut Rng, function: &Function) -> (Vec<Vec<Column>>, usize) {
    let lanes: Vec<(Type, bool)> = (function.params.iter())
        .flat_map(|param| scalars(&param.ty).into_iter().map(|ty| (ty, param.may_be_poison)))
        .collect();
    let domain = |(ty, may_be_poison): &(Type, bool)| mask(ty.bits()).saturating_add(1 + u128::from(*may_be_poison));
    let total: u128 = lanes.iter().map(domain).fold(1, u128::saturating_mul);
    let limit: u128 = if rng.u32(..THOROUGH_PERIOD) == 0 { MAX_THOROUGH_ROWS } else { MAX_EXHAUSTED_ROWS };
    let (columns, rows): (Vec<Column>, usize) = if total <= limit {
        let column = |index: usize| {
            let (period, size): (u128, u128) = (lanes[..index].iter().map(domain).product(), domain(&lanes[index]));
            (0..total)
                .map(|row| Some(row / period % size).filter(|&bits| bits <= mask(lanes[index].0.bits())))
                .collect()
        };
        ((0..lanes.len()).map(column).collect(), total as usize)
    } else {
        (sampled_columns(rng, function, &lanes), SAMPLED_ROWS)
    };
    let mut columns = columns.into_iter();
    (function.params.iter().map(|param| columns.by_ref().take(scalars(&param.ty).len()).collect()).collect(), rows)
}

/// Telling values, and values beside the function's constants and beside each other.
fn sampled_columns(rng: &mut Rng, function: &Function, lanes: &[(Type, bool)]) -> Vec<Column> {
    let bits_of = |(_, scalar): (Type, Scalar)| if let Scalar::Bits(bits) = scalar { Some(bits) } else { None };
    let constants: Vec<u128> = function.constants().filter_map(bits_of).chain([0]).collect();
    let mut columns: Vec<Column> = Vec::new();
    for (ty, may_be_poison) in lanes {
        let cell = |row: usize| {
            let bits: u128 = match rng.u32(..16) {
                0 if *may_be_poison => return None,
                _ if ty.is_floating() => float_bits(telling_float(rng), ty.bits()),
                1..=3 => pick(rng, &constants).wrapping_add_signed(rng.i128(-1..2)),
                4 => pick(rng, &constants).wrapping_neg().wrapping_add_signed(rng.i128(-1..2)),
                5 | 6 if !columns.is_empty() => {
                    pick(rng, &columns)[row].unwrap_or(0).wrapping_add_signed(rng.i128(-1..2))
                }
                _ => telling_integer(rng, ty.bits()).cast_unsigned(),
            };
            Some(bits & mask(ty.bits()))
        };
        let column: Column = (0..SAMPLED_ROWS).map(cell).collect();
        columns.push(column);
    }
    columns
}

#[test]
fn wrong_rewrites_are_caught() {
    let function = |body: &str| format!("define i4 @f(i4 %x, i4 %y) {{\n  {body}\n  ret i4 %r\n}}\n");
    let is_right = |source: &str, target: &str| match judge(&function(source), &function(target)) {
        Verdict::Unknown => panic!("{source} or {target} can't be run"),
        verdict => matches!(verdict, Verdict::Refines),
    };
    for (less_defined, more_defined) in [
        ("%r = add nsw i4 %x, 1", "%r = add i4 %x, 1"),
        ("%r = mul i4 %y, 0", "%r = or i4 0, 0"),
        ("%r = and i4 undef, 6", "%r = or i4 2, 0"),
        ("%r = or i4 %x, 0", "%r = freeze i4 %x"),
        ("%r = udiv i4 0, %x", "%r = and i4 %x, 0"),
    ] {
        assert!(is_right(less_defined, more_defined) && !is_right(more_defined, less_defined), "{less_defined}");
    }
}
