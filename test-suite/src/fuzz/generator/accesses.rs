//! Reading and writing variables and regions: loads, stores, atomic operations, copies and fills.

use super::builder::Value;
use super::memory::{Purpose, REGION_SIZES, Region, Variable};
use super::values::Reach;
use super::{Generator, list};
use crate::fuzz::types::{I1, I8, I32, I64, Type};

const LENGTHS: [u32; 12] = [0, 1, 2, 3, 4, 4, 8, 8, 12, 16, 24, 40];
const ATOMIC_OPERATIONS: [&str; 11] = ["xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin"];
/// The endings of an access that are true of a region, and of a variable.
const REGION_TAGS: [&str; 4] = ["", ", !tbaa !2", ", !tbaa !4", ", !tbaa !4"];
const VARIABLE_TAGS: [&str; 4] = ["", "", ", !tbaa !2", ", !tbaa !6"];

impl Generator<'_> {
    pub(super) fn read(&mut self, variable: &Variable) -> Value {
        let volatile: &str = if self.one_in(60) { "volatile " } else { "" };
        let tag: &str = self.pick(&VARIABLE_TAGS);
        let value: Value =
            self.emit(&variable.ty, format!("load {volatile}{}, {}{tag}", variable.ty, variable.address));
        self.offer(&value);
        value
    }

    pub(super) fn assign(&mut self) {
        let variables: Vec<Variable> =
            self.frame.scope.variables.iter().filter(|held| held.is_writable).cloned().collect();
        let Some(variable) = self.rng.choice(variables) else { return };
        let mut value: Value = self.reaching(variable.reach, |this| this.expression(&variable.ty));
        if variable.ty.is_integral() && self.one_in(3) {
            let old: Value = self.read(&variable);
            value = self.wrapping_operation(&old, &value);
        }
        let tag: &str = self.pick(&VARIABLE_TAGS);
        self.perform(format!("store {value}, {}{tag}", variable.address));
    }

    pub(super) fn load(&mut self, ty: &Type, place: &Region) -> Value {
        let volatile: &str = if self.one_in(60) { "volatile " } else { "" };
        let tag: &str = self.pick(&REGION_TAGS);
        self.emit(ty, format!("load {volatile}{ty}, {}, align {}{tag}", place.address, place.align))
    }

    pub(super) fn store(&mut self, value: &Value, place: &Region) {
        let volatile: &str = if self.one_in(60) { "volatile " } else { "" };
        let (value, tag): (Value, &str) = (self.without_nans(value), self.pick(&REGION_TAGS));
        self.perform(format!("store {volatile}{value}, {}, align {}{tag}", place.address, place.align));
    }

    pub(super) fn store_any(&mut self, ty: &Type, place: &Region) {
        let value: Value = self.operand(ty, 0);
        self.store(&value, place);
    }

    pub(super) fn load_from_region(&mut self, ty: &Type) -> Option<Value> {
        let place: Region = self.place(ty.is_plain_bytes().then(|| ty.bits() / 8)?, Purpose::Reading)?;
        Some(self.load(ty, &place))
    }

    pub(super) fn store_to_region(&mut self) {
        let word = Type::Int(self.pick(&[8, 16, 32, 64]));
        let ty: Type = self.type_that(Type::is_plain_bytes).filter(|_| !self.one_in(4)).unwrap_or(word);
        let value: Value = self.expression(&ty);
        match self.place(ty.bits() / 8, Purpose::Writing) {
            Some(place)
                if matches!(ty, Type::Int(8 | 16 | 32 | 64)) && 8 * place.align >= ty.bits() && self.one_in(8) =>
            {
                self.atomic_access(&value, &place)
            }
            Some(place) => self.store(&value, &place),
            None => {}
        }
    }

    /// Loads and stores of several sizes within a few bytes.
    pub(super) fn overlapping_accesses(&mut self) {
        let Some(region) = self.place(8, Purpose::Writing) else { return };
        let mut hash = Value::zero(&I64);
        for _ in 0..self.rng.u32(3..9) {
            self.optional(|this| {
                let ty: Type = this.pick(&[I8, Type::Int(16), I32, I32, I64, Type::Float(32), Type::Float(64)]);
                let offset: u32 = if this.rng.bool() { 0 } else { this.rng.u32(..=8 - ty.bits() / 8) };
                let place: Region = this.at_offset(&region, offset);
                if this.rng.bool() {
                    this.store_any(&ty, &place);
                } else {
                    let value: Value = this.load(&ty, &place);
                    hash = this.mix(&hash, &value);
                }
            });
        }
        self.accumulate(&hash);
    }

    fn atomic_access(&mut self, value: &Value, Region { address, .. }: &Region) {
        let ty: &Type = &value.ty;
        let old: Value = match self.rng.u32(..3) {
            0 => {
                let operation: &str = self.pick(&ATOMIC_OPERATIONS);
                self.emit(ty, format!("atomicrmw {operation} {address}, {value} seq_cst"))
            }
            1 => {
                let ordering: &str = self.pick(&["unordered", "monotonic", "seq_cst"]);
                let tail = format!("{address} {ordering}, align {}", ty.bits() / 8);
                let old: Value = self.emit(ty, format!("load atomic {ty}, {tail}"));
                self.perform(format!("store atomic {value}, {tail}"));
                old
            }
            _ => {
                let (expected, pair) = (self.operand(ty, 0), Type::Struct([ty.clone(), I1].into()));
                let outcome: Value =
                    self.emit(&pair, format!("cmpxchg {address}, {expected}, {value} acq_rel monotonic"));
                self.member(&outcome, 0)
            }
        };
        self.offer(&old);
    }

    /// A `memset` or a `memmove`, of a constant or a computed length.
    pub(super) fn bulk_write(&mut self) {
        let size: u32 = self.pick(&LENGTHS);
        let Some(target) = self.place(size.max(1), Purpose::Writing) else { return };
        let mut length = Value::new(&I64, size);
        if self.one_in(5) {
            let any: Value = self.value(&I64, 0);
            length = self.below(&any, size + 1);
        }
        match self.place(size.max(1), Purpose::Reading) {
            Some(source) if self.one_in(3) => self.transfer("memmove", &target, &source, &length),
            Some(source) if self.rng.bool() => {
                // A new slot overlaps nothing, as `memcpy` demands.
                let temporary: Region = self.allocate(size.max(1), Reach::Statement);
                self.transfer("memcpy", &temporary, &source, &length);
                if self.rng.bool() {
                    self.store_to_region();
                }
                self.transfer("memcpy", &target, &temporary, &length);
            }
            _ => self.fill(&target, &length),
        }
    }

    pub(super) fn fill(&mut self, Region { address, align, .. }: &Region, length: &Value) {
        let byte: Value = if self.rng.bool() { Value::zero(&I8) } else { self.operand(&I8, 0) };
        self.perform(format!("call void @llvm.memset(ptr align {align} {}, {byte}, {length}, i1 false)", address.name));
    }

    pub(super) fn transfer(&mut self, intrinsic: &str, target: &Region, source: &Region, length: &Value) {
        let pointers: String =
            list([target, source].map(|place| format!("ptr align {} {}", place.align, place.address.name)));
        let is_volatile: bool = self.one_in(40);
        self.perform(format!("call void @llvm.{intrinsic}({pointers}, {length}, i1 {is_volatile})"));
    }

    /// The sign of a `memcmp`.
    pub(super) fn compare_memory(&mut self) -> Value {
        let size: u32 = self.pick(&LENGTHS[1..]);
        let [Some(left), Some(right)] = [(); 2].map(|()| self.place(size, Purpose::Reading)) else {
            return self.constant(&I32);
        };
        let order: Value =
            self.emit(&I32, format!("call i32 @memcmp({}, {}, i64 {size})", left.address, right.address));
        self.intrinsic("scmp", &I32, &[&order, &Value::zero(&I32)])
    }

    /// Lets the runtime change a byte through a pointer that it was given earlier.
    pub(super) fn write_through_kept_pointer(&mut self) {
        let Some(place) = self.place(1, Purpose::Writing).filter(|_| !self.frame.is_discreet) else { return };
        self.perform(format!("call void @keep({})", place.address));
        self.store_any(&I8, &place);
        self.perform("call void @bump_kept()".into());
        let byte: Value = self.load(&I8, &place);
        self.observe(&byte);
    }

    /// Statements with a region of their own, between lifetime markers or on a stack that grows.
    pub(super) fn with_temporary_region(&mut self) {
        let size: u32 = self.pick(&REGION_SIZES);
        let (region, ending): (Region, String) = if self.one_in(5) {
            let (top, any): (Value, Value) = (self.intrinsic("stacksave", &Type::Ptr, &[]), self.value(&I64, 0));
            let (extra, align): (Value, u32) = (self.below(&any, 32), self.pick(&[1, 16, 32]));
            let count: Value = self.with_number("add nuw", &extra, size);
            let address: Value = self.emit(&Type::Ptr, format!("alloca i8, {count}, align {align}"));
            let region = Region { address, size, align, reach: Reach::Statement, is_writable: true };
            self.initialize(&region);
            (region, format!("stackrestore({top})"))
        } else {
            let region: Region = self.allocate(size, Reach::Statement);
            self.begin_life(&region);
            let ending = format!("lifetime.end({})", region.address);
            (region, ending)
        };
        let digest: Value = self.working_on(&region);
        self.perform(format!("call void @llvm.{ending}"));
        self.accumulate(&digest);
    }

    pub(super) fn begin_life(&mut self, slot: &Region) {
        self.intrinsic("lifetime.start", &Type::Void, &[&slot.address]);
        self.initialize(slot);
    }

    /// Writes statements that can use `region`, and gives its digest after them.
    pub(super) fn working_on(&mut self, region: &Region) -> Value {
        self.scoped(|this| {
            this.frame.scope.regions.push(region.clone());
            this.block_of_statements();
            this.digest_of_region(region)
        })
    }
}
