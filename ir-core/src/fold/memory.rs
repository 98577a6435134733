//! Loads from constant globals, of any type and at any offset.

use num_bigint::{BigInt, Sign};

use super::expression::plain;
use super::{build, cast, split_address};
use crate::{Constant, ConstantKind, Context, Global, GlobalData, GlobalKind, Module, Op, Type, TypeKind};

/// Larger values are only read if the initializer has a member of just their type.
const MAX_REINTERPRETED_BYTES: u64 = 256;
const MAX_ALIAS_STEPS: usize = 8;

/// What a load of type `ty` from `address` gives, if that is in a constant global.
pub fn load(module: &Module, ty: Type, address: Constant) -> Option<Constant> {
    let context: &Context = &module.context;
    let (mut base, mut offset) = split_address(context, address);
    for _ in 0..MAX_ALIAS_STEPS {
        let global: Global = context.as_global(base)?;
        match module[global].kind {
            GlobalKind::Alias(target) if !module[global].linkage.is_interposable() => {
                let (next, step) = split_address(context, target);
                (base, offset) = (next, offset.wrapping_add(step));
            }
            _ => return read(context, ty, constant_initializer(module, global)?, u64::try_from(offset).ok()?),
        }
    }
    None
}

/// What a global variable holds at all times, if that is known.
pub fn constant_initializer(module: &Module, global: Global) -> Option<Constant> {
    let data: &GlobalData = &module[global];
    let variable = data.as_variable()?;
    variable
        .initializer
        .filter(|_| variable.constant && !variable.externally_initialized && !data.linkage.is_interposable())
}

/// The value of type `ty` that lies `offset` bytes into the memory that holds `whole`.
pub fn read(context: &Context, ty: Type, whole: Constant, offset: u64) -> Option<Constant> {
    let size: u64 = context.store_size_of(ty)?;
    if offset.checked_add(size)? > context.size_of(context.constant_type(whole))? {
        return None;
    }
    let (mut part, mut offset) = (whole, offset);
    loop {
        match context.constant_kind(part) {
            _ if offset == 0 && context.constant_type(part) == ty => return Some(part),
            kind @ (ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison) => {
                return Some(context.constant(ty, kind));
            }
            _ => {}
        }
        let inner = member_at(context, part, offset).filter(|&(member, start)| {
            context.store_size_of(context.constant_type(member)).is_some_and(|room| offset - start + size <= room)
        });
        let Some((member, start)) = inner else { return reinterpret(context, ty, part, offset) };
        (part, offset) = (member, offset - start);
    }
}

/// The last member of a struct or array that starts at or before `offset`, and where it starts.
fn member_at(context: &Context, whole: Constant, offset: u64) -> Option<(Constant, u64)> {
    let ty: Type = context.constant_type(whole);
    let index: u64 = match context.type_kind(ty) {
        TypeKind::Array { element, .. } => offset.checked_div(context.size_of(element)?)?,
        _ => context.field_offsets(ty).partition_point(|&start| start <= offset).checked_sub(1)? as u64,
    };
    Some((context.constant_member(whole, index)?, context.member_offset(ty, index)?))
}

/// As [`read`], for a value that is no member of `whole`.
fn reinterpret(context: &Context, ty: Type, whole: Constant, offset: u64) -> Option<Constant> {
    let size: u64 = context.store_size_of(ty).filter(|&size| size <= MAX_REINTERPRETED_BYTES)?;
    if ty.is_aggregate() {
        return build(context, ty, |index| {
            read(context, context.member_type(ty, index)?, whole, offset + context.member_offset(ty, index)?)
        });
    }
    let source: Type = context.constant_type(whole);
    if offset == 0 && context.scalar_bits(source) == context.scalar_bits(ty) {
        match (source, ty) {
            (Type::PTR, _) if ty.is_int() => return Some(context.expr(ty, plain(Op::PtrToInt, &[whole]))),
            (_, Type::PTR) if source.is_int() && !context.is_zero(whole) => {
                return Some(context.expr(ty, plain(Op::IntToPtr, &[whole])));
            }
            _ => {}
        }
    }
    let mut bytes: Vec<u8> = vec![0; size as usize];
    copy_bytes(context, whole, offset, &mut bytes)?;
    if context.data_layout().big_endian {
        bytes.reverse();
    }
    cast::from_bits(context, ty, BigInt::from_bytes_le(Sign::Plus, &bytes))
}

/// Copies the bytes of `whole` from `offset` on into `window`, which is zero. Padding and undef stay zero.
fn copy_bytes(context: &Context, whole: Constant, offset: u64, window: &mut [u8]) -> Option<()> {
    let ty: Type = context.constant_type(whole);
    let mut copy =
        |bytes: &[u8]| window.iter_mut().zip(bytes.iter().skip(offset as usize)).for_each(|(to, &by)| *to = by);
    match context.constant_kind(whole) {
        ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => {}
        ConstantKind::Bytes(bytes) => copy(bytes),
        _ if ty.is_aggregate() => {
            let mut done: usize = 0;
            while done < window.len() {
                let position: u64 = offset + done as u64;
                let (member, start) = member_at(context, whole, position)?;
                let rest: u64 = context.size_of(context.constant_type(member))?.saturating_sub(position - start);
                let end: usize = window.len().min(done.saturating_add(rest as usize));
                copy_bytes(context, member, position - start, &mut window[done..end])?;
                done = end.max(done + 1);
            }
        }
        _ => {
            let mut bytes: Vec<u8> = cast::bits_of(context, whole)?.to_bytes_le().1;
            bytes.resize(context.store_size_of(ty)? as usize, 0);
            if context.data_layout().big_endian {
                bytes.reverse();
            }
            copy(&bytes);
        }
    }
    Some(())
}
