//! The instructions that allocate and access memory.

use super::{BodyChecker, Site};
use crate::verify::checker::Check;
use crate::{Access, Allocation, AttrKind, Exchange, Op, Ordering, RmwOp, SyncScope, Type, Value};

impl BodyChecker<'_, '_> {
    #[inline]
    pub(super) fn memory(&mut self, site: &Site<'_>) -> Check {
        let wanted: Type = match (site.op, site.types) {
            (Op::Load(access), &[address]) => {
                self.plain_or_atomic(site, access, address, site.result, Ordering::Release)?;
                site.result
            }
            (Op::Store(access), &[value, address]) => {
                self.plain_or_atomic(site, access, address, value, Ordering::Acquire)?;
                Type::VOID
            }
            (Op::Alloca(allocated, allocation), &[count]) => return self.alloca(site, allocated, allocation, count),
            (Op::CmpXchg(exchange), &[address, expected, new]) => {
                self.compare_exchange(exchange, address, expected, new)?
            }
            (Op::AtomicRmw(operation, access), &[address, value]) => {
                self.read_modify_write(operation, access, address, value)?
            }
            (Op::Fence(ordering, _), []) => {
                ensure!(ordering >= Ordering::Acquire, "a fence must be `acquire`, `release`, `acq_rel` or `seq_cst`");
                Type::VOID
            }
            (Op::VaArg, &[list]) => {
                ensure!(site.result != Type::VOID, "`va_arg` can't have type `void`");
                return self.expect_pointer("the argument list", list);
            }
            _ => return site.malformed(),
        };
        self.expect_type("the result", site.result, wanted)
    }

    /// Checks a load or a store of `value`, which can't have the ordering `forbidden`.
    #[inline]
    fn plain_or_atomic(
        &self,
        site: &Site<'_>,
        access: Access,
        address: Type,
        value: Type,
        forbidden: Ordering,
    ) -> Check {
        self.expect_pointer("the address", address)?;
        self.expect_sized("the accessed type", value)?;
        if access.ordering == Ordering::NotAtomic {
            ensure!(access.scope == SyncScope::SYSTEM, "only an atomic access can have a `syncscope`");
            return Ok(());
        }
        let is_allowed: bool = access.ordering != forbidden && access.ordering != Ordering::AcqRel;
        ensure!(is_allowed, "a {} can't be `{}`", site.name(), access.ordering.spelling());
        self.atomic_size(value)
    }

    fn atomic_size(&self, ty: Type) -> Check {
        let (scalar, length): (Type, u32) = self.context.fixed_vector(ty).unwrap_or((ty, 1));
        ensure!(scalar.is_scalar(), "an atomic access needs integers, floats or pointers, not {}", self.show(ty));
        let bits: u64 = u64::from(self.context.scalar_bits(scalar)) * u64::from(length);
        ensure!(
            bits >= 8 && bits.is_power_of_two(),
            "an atomic access must be of 8, 16, 32... bits, and {} has {bits}",
            self.show(ty)
        );
        Ok(())
    }

    fn compare_exchange(&self, exchange: Exchange, address: Type, expected: Type, new: Type) -> Check<Type> {
        self.expect_pointer("the address", address)?;
        self.expect_type("the new value", new, expected)?;
        ensure!(
            expected.is_int() || expected.is_ptr(),
            "`cmpxchg` works on integers and pointers, not on {}",
            self.show(expected)
        );
        ensure!(exchange.access.ordering >= Ordering::Monotonic, "`cmpxchg` must be at least `monotonic`");
        let is_failure: bool = matches!(exchange.failure, Ordering::Monotonic | Ordering::Acquire | Ordering::SeqCst);
        ensure!(is_failure, "the ordering on failure must be `monotonic`, `acquire` or `seq_cst`");
        self.atomic_size(expected)?;
        Ok(self.context.struct_type(&[expected, Type::I1], false))
    }

    fn read_modify_write(&self, operation: RmwOp, access: Access, address: Type, value: Type) -> Check<Type> {
        self.expect_pointer("the address", address)?;
        ensure!(access.ordering >= Ordering::Monotonic, "`atomicrmw` must be at least `monotonic`");
        let fits: bool = match operation {
            RmwOp::Xchg => value.is_scalar(),
            RmwOp::FAdd | RmwOp::FSub | RmwOp::FMax | RmwOp::FMin | RmwOp::FMaximum | RmwOp::FMinimum => {
                self.context.scalar_type(value).is_float()
            }
            _ => value.is_int(),
        };
        ensure!(fits, "`atomicrmw {}` does not work on {}", operation.spelling(), self.show(value));
        self.atomic_size(value)?;
        Ok(value)
    }

    fn alloca(&mut self, site: &Site<'_>, allocated: Type, allocation: Allocation, count: Type) -> Check {
        self.ty(allocated)?;
        self.expect_sized("the allocated type", allocated)?;
        ensure!(count.is_int(), "the number of elements has type {}, but must be an integer", self.show(count));
        if allocation.swifterror {
            self.expect_pointer("a `swifterror` slot", allocated)?;
            ensure!(self.context.as_unsigned(site.operands[0]) == Some(1), "a `swifterror` slot can't be an array");
        }
        self.expect_pointer("the result", site.result)
    }

    /// Whether a value is a `swifterror` parameter or `alloca`.
    pub(super) fn is_swift_error(&self, value: Value) -> bool {
        match self.definition(value) {
            Some((_, Op::Alloca(_, allocation))) => allocation.swifterror,
            _ => self.is_parameter_with(value, AttrKind::SwiftError),
        }
    }
}
