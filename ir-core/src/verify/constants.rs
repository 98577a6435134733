//! What each constant may be made of, and which globals it may name.

use cranelift_entity::EntityRef;

use super::checker::{Check, Checker};
use super::types::is_value_type;
use crate::{Constant, ConstantExpr, ConstantKind, Global, GlobalKind, Linkage, Op, Type, Value};

impl Checker<'_> {
    /// Checks a constant that is an ordinary operand: not a callee, and not an argument of type `metadata`.
    #[inline]
    pub fn constant(&mut self, constant: Constant) -> Check {
        match (constant.table_index(), constant.as_plain_global()) {
            (Some(index), _) if !self.valid.constants.contains(index) => {
                self.interned_constant(constant)?;
                self.valid.constants.insert(index);
            }
            (_, Some(global)) if !self.valid.globals.contains(global.index()) => {
                self.taken_address(global, Type::PTR)?;
                self.valid.globals.insert(global.index());
            }
            _ => {}
        }
        Ok(())
    }

    fn interned_constant(&mut self, constant: Constant) -> Check {
        let context = self.context;
        let (ty, kind): (Type, ConstantKind<'_>) = (context.constant_type(constant), context.constant_kind(constant));
        self.ty(ty)?;
        context.constant_operands(constant).iter().try_for_each(|&operand| self.constant(operand))?;
        ensure!(is_value_type(ty), "an operand here can't have type {}", self.show(ty));
        match kind {
            ConstantKind::Int(_) | ConstantKind::WideInt(_) | ConstantKind::Bytes(_) | ConstantKind::Zero => {}
            ConstantKind::Undef | ConstantKind::Poison => {}
            ConstantKind::Float(bits) => {
                let fits: bool = ty.float_kind().is_some_and(|kind| bits.checked_shr(kind.bits()).unwrap_or(0) == 0);
                ensure!(fits, "a floating-point constant does not fit its type {}", self.show(ty));
            }
            ConstantKind::Aggregate(members) => self.members(ty, members)?,
            ConstantKind::Splat(element) => {
                ensure!(ty.is_vector(), "`splat` must have a vector type, not {}", self.show(ty));
                self.expect_type("the element of `splat`", context.constant_type(element), context.scalar_type(ty))?;
            }
            ConstantKind::Expr(expr) => self.expression(ty, expr)?,
            ConstantKind::Global(global) | ConstantKind::NoCfi(global) => self.taken_address(global, ty)?,
            ConstantKind::DsoLocalEquivalent(global) => {
                self.taken_address(global, ty)?;
                let is_function: bool = self.module[global].value_type.is_function();
                ensure!(
                    is_function,
                    "`dso_local_equivalent` needs a function, and {} is none",
                    self.show_global(global)
                );
            }
            ConstantKind::BlockAddress(function, _) => {
                self.address(function, ty)?;
                let is_function: bool = matches!(self.module[function].kind, GlobalKind::Function(_));
                ensure!(is_function, "`blockaddress` needs a function, and {} is none", self.show_global(function));
            }
            ConstantKind::PtrAuth(operands) => self.signed_pointer(ty, operands)?,
            ConstantKind::InlineAsm(_) => fail!("inline assembly can only be called"),
            ConstantKind::Metadata(_) => fail!("metadata can only be an argument of an intrinsic"),
        }
        Ok(())
    }

    fn members(&self, ty: Type, members: &[Constant]) -> Check {
        let context = self.context;
        let count = members.len() as u64;
        ensure!(
            context.member_count(ty) == Some(count),
            "a constant of type {} can't have {count} members",
            self.show(ty)
        );
        (0..).zip(members).try_for_each(|(index, &member)| {
            let wanted: Type = context.member_type(ty, index).unwrap_or_default();
            self.expect_type("a member of a constant", context.constant_type(member), wanted)
        })
    }

    pub fn expression(&mut self, ty: Type, expr: &ConstantExpr) -> Check {
        let is_constant_operation: bool = matches!(
            expr.op,
            Op::Add
                | Op::Sub
                | Op::Xor
                | Op::Trunc
                | Op::PtrToInt
                | Op::PtrToAddr
                | Op::IntToPtr
                | Op::BitCast
                | Op::AddrSpaceCast
                | Op::GetElementPtr(_)
                | Op::ExtractElement
                | Op::InsertElement
                | Op::ShuffleVector
        );
        ensure!(is_constant_operation, "`{}` can't be a constant expression", expr.op.opcode().spelling());
        let has_range: bool =
            matches!((expr.op, expr.in_range), (Op::GetElementPtr(_), Some((start, end))) if start < end);
        ensure!(
            expr.in_range.is_none() || has_range,
            "`inrange` must be on a `getelementptr`, and end after it starts"
        );
        let operands: Vec<Value> = expr.operands.iter().map(|&operand| operand.into()).collect();
        let types: Vec<Type> = expr.operands.iter().map(|&operand| self.context.constant_type(operand)).collect();
        self.flags(expr.op, expr.flags, ty)?;
        self.operation(expr.op, ty, &operands, &types)
    }

    fn signed_pointer(&self, ty: Type, operands: &[Constant]) -> Check {
        self.expect_pointer("`ptrauth`", ty)?;
        ensure!((2..=5).contains(&operands.len()), "`ptrauth` takes from two to five operands");
        let parts =
            [("the pointer of `ptrauth`", ty), ("the key of `ptrauth`", Type::I32), ("a discriminator", Type::I64)];
        for (&operand, (what, wanted)) in operands.iter().zip(parts) {
            self.expect_type(what, self.context.constant_type(operand), wanted)?;
            let is_plain: bool = wanted == ty || self.context.as_unsigned(operand).is_some();
            ensure!(is_plain, "{what} must be a plain integer");
        }
        let addresses = operands.iter().skip(parts.len()).map(|&operand| self.context.constant_type(operand));
        addresses.into_iter().try_for_each(|found| self.expect_pointer("an address in `ptrauth`", found))
    }

    /// Checks a mention of a global as the pointer type `ty`.
    pub fn address(&self, global: Global, ty: Type) -> Check {
        ensure!(!self.module.is_deleted(global), "{} has been deleted, but is still used", self.show_global(global));
        let own: Type = Type::pointer(self.module[global].address_space);
        ensure!(
            ty == own,
            "{} has type {}, but is used as {}",
            self.show_global(global),
            self.show(own),
            self.show(ty)
        );
        Ok(())
    }

    fn taken_address(&self, global: Global, ty: Type) -> Check {
        let is_intrinsic: bool = self.module[global].as_function().is_some_and(|function| function.intrinsic.is_some());
        ensure!(!is_intrinsic, "the intrinsic {} can only be called; it has no address", self.show_global(global));
        let is_list: bool = self.module[global].linkage == Linkage::Appending
            && matches!(
                self.module.name(global),
                b"llvm.used" | b"llvm.compiler.used" | b"llvm.global_ctors" | b"llvm.global_dtors"
            );
        ensure!(!is_list, "{} is only for the linker, and can't be used", self.show_global(global));
        self.address(global, ty)
    }
}
