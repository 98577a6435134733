//! Lays out constants as bytes and addresses.

use ir_core::{
    Constant, ConstantExpr, ConstantKind, Context, FloatKind, Module, Op, Type, TypeKind, fold, zero_extend,
};
use smallvec::SmallVec;

use super::{Content, Expression, Reach, Reference, Referent};

/// Why a constant can't be written.
pub type Refusal = &'static str;

const NO_RELOCATION: Refusal = "a constant expression that no relocation can express";

/// The bytes that a store of `constant` writes, unless it holds an address.
pub fn constant_bytes(module: &Module, constant: Constant) -> Option<Vec<u8>> {
    let mut content = Content::default();
    write_stored(module, &mut content, constant).ok().filter(|()| content.fixups.is_empty())?;
    Some(std::mem::take(content.filled()))
}

/// A constant as a symbol and a number of bytes past it, or as just a number.
pub fn symbol_offset(module: &Module, constant: Constant) -> Option<(Option<Referent>, i64)> {
    let context: &Context = &module.context;
    let sum: Sum = evaluate(module, constant).filter(|sum| sum.minus.is_none())?;
    let bits: u32 = context.scalar_bits(context.constant_type(constant));
    (bits == 64 || (bits < 64 && sum.plus.is_none())).then_some((sum.plus, sum.number))
}

/// Appends a constant, and the padding that an array would put after it.
pub fn write_constant(module: &Module, content: &mut Content, constant: Constant) -> Result<(), Refusal> {
    let size: u64 = size_of(&module.context, module.context.constant_type(constant))?;
    let end: u64 = content.size() + size;
    write_stored(module, content, constant)?;
    content.zeros(end - content.size());
    Ok(())
}

fn size_of(context: &Context, ty: Type) -> Result<u64, Refusal> {
    context.size_of(ty).ok_or("a constant whose size is not fixed")
}

/// Recursion is as deep as the type, whose nesting the parser limits.
fn write_stored(module: &Module, content: &mut Content, constant: Constant) -> Result<(), Refusal> {
    let context: &Context = &module.context;
    let ty: Type = context.constant_type(constant);
    let size: u64 = context.store_size_of(ty).map_or_else(|| size_of(context, ty), Ok)?;
    match context.constant_kind(constant) {
        ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => content.zeros(size),
        ConstantKind::Int(value) => write_words(content, &[value], size),
        ConstantKind::WideInt(words) => write_words(content, words, size),
        ConstantKind::Float(_) if ty.float_kind() == Some(FloatKind::PpcFp128) => return Err("`ppc_fp128`"),
        ConstantKind::Float(bits) => write_words(content, &[bits as u64, (bits >> 64) as u64], size),
        ConstantKind::Bytes(bytes) => content.slice(bytes),
        ConstantKind::Aggregate(_) | ConstantKind::Splat(_) if ty.is_vector() => {
            write_vector(module, content, constant)?;
        }
        ConstantKind::Aggregate(members) => {
            let start: u64 = content.size();
            let offsets: &[u64] = context.field_offsets(ty);
            for (index, &member) in members.iter().enumerate() {
                offsets.get(index).inspect(|&offset| content.zeros(start + offset - content.size()));
                write_constant(module, content, member)?;
            }
            content.zeros(start + size - content.size());
        }
        _ => write_symbolic(module, content, constant, size)?,
    }
    Ok(())
}

/// Appends the low `size` bytes of a number.
fn write_words(content: &mut Content, words: &[u64], size: u64) {
    let mut done: u64 = 0;
    while done < size {
        let step: u64 = 1 << (size - done).min(8).ilog2();
        let word: u64 = words.get(done as usize / 8).map_or(0, |word| word >> (done % 8 * 8));
        content.number(step as u8, zero_extend(word, step as u32 * 8));
        done += step;
    }
}

/// The elements of a vector lie bit after bit, without padding.
fn write_vector(module: &Module, content: &mut Content, vector: Constant) -> Result<(), Refusal> {
    let context: &Context = &module.context;
    let TypeKind::Vector { element, length, .. } = context.type_kind(context.constant_type(vector)) else {
        return Err(NO_RELOCATION);
    };
    let mut lanes = (0..length.into()).filter_map(|lane| context.constant_member(vector, lane));
    let bits = context.scalar_bits(element) as usize;
    if bits.is_multiple_of(8) {
        return lanes.try_for_each(|lane| write_stored(module, content, lane));
    }
    let mut packed: Vec<u8> = vec![0; (bits * length as usize).div_ceil(8)];
    for (index, lane) in lanes.enumerate() {
        let bytes: Vec<u8> = constant_bytes(module, lane).ok_or(NO_RELOCATION)?;
        for bit in 0..bits {
            let position: usize = index * bits + bit;
            packed[position / 8] |= (bytes[bit / 8] >> (bit % 8) & 1) << (position % 8);
        }
    }
    content.slice(&packed);
    Ok(())
}

/// Appends an address, or an expression that may hold some.
fn write_symbolic(module: &Module, content: &mut Content, constant: Constant, size: u64) -> Result<(), Refusal> {
    let context: &Context = &module.context;
    let ty: Type = context.constant_type(constant);
    let Some(sum) = evaluate(module, constant) else {
        let folded: Constant = fold::simplify(module, constant);
        let is_plain: bool = folded != constant && !matches!(context.constant_kind(folded), ConstantKind::Expr(_));
        return if is_plain { write_stored(module, content, folded) } else { Err(NO_RELOCATION) };
    };
    match sum {
        Sum { plus: None, minus: None, number, .. } => {
            write_words(content, &[zero_extend(number as u64, context.scalar_bits(ty))], size);
        }
        Sum { plus: Some(referent), minus: base, number: addend, may_use_plt }
            if matches!(context.scalar_bits(ty), 8 | 16 | 32 | 64) =>
        {
            let reach: Reach = if may_use_plt && base.is_some() && size == 4 { Reach::Plt } else { Reach::Absolute };
            content.address(size as u8, Expression { reference: Reference { referent, addend, reach }, base });
        }
        _ => return Err(NO_RELOCATION),
    }
    Ok(())
}

/// `plus - minus + number`.
#[derive(Clone, Copy, Default)]
struct Sum {
    plus: Option<Referent>,
    minus: Option<Referent>,
    number: i64,
    /// Whether an entry of the procedure linkage table may stand for `plus`.
    may_use_plt: bool,
}

impl Sum {
    fn of(referent: Referent) -> Self {
        Self { plus: Some(referent), ..Self::default() }
    }

    fn number(number: i64) -> Self {
        Self { number, ..Self::default() }
    }

    fn is_number(self) -> bool {
        self.plus.is_none() && self.minus.is_none()
    }

    fn negated(self) -> Self {
        Self { plus: self.minus, minus: self.plus, number: self.number.wrapping_neg(), may_use_plt: false }
    }

    fn add(self, other: Self) -> Option<Self> {
        let one_of = |a: Option<Referent>, b: Option<Referent>| (a.is_none() || b.is_none()).then(|| a.or(b));
        let (plus, minus) = (one_of(self.plus, other.plus)?, one_of(self.minus, other.minus)?);
        let number: i64 = self.number.wrapping_add(other.number);
        let may_use_plt: bool = self.may_use_plt || other.may_use_plt;
        Some(if plus == minus { Self::number(number) } else { Self { plus, minus, number, may_use_plt } })
    }
}

/// The value of an integer or pointer of at most 64 bits. The bits above a narrower one mean nothing.
fn evaluate(module: &Module, constant: Constant) -> Option<Sum> {
    let context: &Context = &module.context;
    let ty: Type = context.constant_type(constant);
    if !(ty.is_int() || ty.is_ptr()) || context.scalar_bits(ty) > 64 {
        return None;
    }
    match context.constant_kind(constant) {
        ConstantKind::Int(_) => context.as_signed(constant).map(Sum::number),
        ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => Some(Sum::default()),
        ConstantKind::Global(global) | ConstantKind::NoCfi(global) => Some(Sum::of(Referent::Global(global))),
        ConstantKind::DsoLocalEquivalent(global) => {
            Some(Sum { may_use_plt: true, ..Sum::of(Referent::Global(global)) })
        }
        ConstantKind::BlockAddress(function, label) => Some(Sum::of(Referent::BlockAddress(function, label))),
        ConstantKind::Expr(expr) => evaluate_expression(module, expr, ty),
        _ => None,
    }
}

fn evaluate_expression(module: &Module, expr: &ConstantExpr, ty: Type) -> Option<Sum> {
    let context: &Context = &module.context;
    let operand = |index: usize| evaluate(module, expr.operands[index]);
    match expr.op {
        Op::GetElementPtr(source) => {
            let low_word = |&index: &Constant| match context.constant_kind(index) {
                ConstantKind::WideInt(&[low, ..]) => context.int(Type::I64, low as i64),
                _ => index,
            };
            let indices: SmallVec<[Constant; 4]> = expr.operands[1..].iter().map(low_word).collect();
            operand(0)?.add(Sum::number(context.gep_offset(source, &indices)?))
        }
        Op::Add => operand(0)?.add(operand(1)?),
        Op::Sub => operand(0)?.add(operand(1)?.negated()),
        Op::Xor => {
            let (left, right) = (operand(0)?, operand(1)?);
            (left.is_number() && right.is_number()).then(|| Sum::number(left.number ^ right.number))
        }
        Op::Trunc | Op::BitCast | Op::PtrToInt | Op::PtrToAddr | Op::IntToPtr | Op::AddrSpaceCast => {
            let source: Sum = operand(0)?;
            let source_bits: u32 = context.scalar_bits(context.constant_type(expr.operands[0]));
            if source_bits >= context.scalar_bits(ty) {
                return Some(source);
            }
            let is_zero_extension: bool = source.is_number() && expr.op != Op::AddrSpaceCast;
            is_zero_extension.then(|| Sum::number(zero_extend(source.number as u64, source_bits) as i64))
        }
        _ => None,
    }
}
