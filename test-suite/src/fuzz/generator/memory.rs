//! Variables, regions of bytes, the pointers into them, and the statements that write them.

use super::builder::Value;
use super::values::Reach;
use super::{Generator, WINDOW, list};
use crate::fuzz::types::{I1, I8, I32, I64, Type};

/// Small regions can be cut into values, and large ones hold the arrays that loops walk.
const REGION_SIZES: [u32; 10] = [4, 8, 8, 12, 16, 16, 24, 48, 64, 192];
const LENGTHS: [u32; 12] = [0, 1, 2, 3, 4, 4, 8, 8, 12, 16, 24, 40];
const ATOMIC_OPERATIONS: [&str; 11] = ["xchg", "add", "sub", "and", "nand", "or", "xor", "max", "min", "umax", "umin"];

/// Memory that holds one value of one type.
#[derive(Clone)]
pub struct Variable {
    pub address: Value,
    pub ty: Type,
    /// The shortest life of the pointers that it may hold.
    pub reach: Reach,
    pub is_writable: bool,
}

/// Bytes that all have a value.
#[derive(Clone)]
pub struct Region {
    pub address: Value,
    pub size: u32,
    pub align: u32,
    pub reach: Reach,
    pub is_writable: bool,
}

/// What a place in a region is wanted for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Reading,
    Writing,
    /// To become a `ptr` value.
    Pointing,
}

impl Region {
    /// What a `ptr` value points at.
    pub fn window(address: Value, reach: Reach) -> Region {
        Region { address, size: WINDOW, align: 1, reach, is_writable: true }
    }

    /// The part at `address`, which is a multiple of `step` and at most `most` bytes in.
    pub fn part(&self, address: Value, step: u32, most: u32) -> Region {
        Region { address, size: self.size - most, align: 1 << (self.align | step).trailing_zeros(), ..self.clone() }
    }
}

/// Declarations.
impl Generator<'_> {
    /// The first region can be pointed at, and is where constant pointers point.
    pub(super) fn define_globals(&mut self) {
        for index in 0..self.rng.u32(1..4) {
            let size: u32 = if index == 0 { self.pick(&[WINDOW, 192]) } else { self.pick(&REGION_SIZES) };
            let (name, align, is_writable) =
                (self.symbol("bytes"), self.pick(&[1, 8, 16]), index == 0 || self.rng.bool());
            let element: Type = Type::Int(self.pick(&[8, 32]));
            let elements: String =
                list((0..8 * size / element.bits()).map(|_| self.rng.i8(..)).map(|n| format!("{element} {n}")));
            let content = format!("[{} x {element}] [{elements}], align {align}", 8 * size / element.bits());
            self.define_global(&name, is_writable, &content);
            self.regions.push(Region {
                address: Value::new(&Type::Ptr, name),
                size,
                align,
                reach: Reach::Global,
                is_writable,
            });
        }
        for _ in 0..self.rng.u32(1..7) {
            let (name, ty, is_writable) = (self.symbol("variable"), self.any_type(), !self.one_in(4));
            let content: String = self.constant(&ty).to_string();
            self.define_global(&name, is_writable, &content);
            self.variables.push(Variable {
                address: Value::new(&Type::Ptr, name),
                ty,
                reach: Reach::Global,
                is_writable,
            });
        }
    }

    fn define_global(&mut self, name: &str, is_writable: bool, content: &str) {
        let linkage: &str = self.pick(&["internal", "internal", "private", "dso_local", "weak", "external"]);
        let kind: &str = if is_writable || self.rng.bool() { "global" } else { "constant" };
        self.text += &format!("{name} = {} {kind} {content}\n", linkage.trim_start_matches("external"));
    }

    pub(super) fn declare_variable(&mut self, initial: &Value) -> Variable {
        let variable = Variable {
            address: self.slot(&initial.ty),
            ty: initial.ty.clone(),
            reach: Reach::Frame,
            is_writable: true,
        };
        self.perform(format!("store {initial}, {}", variable.address));
        variable
    }

    pub(super) fn declare_local_region(&mut self) {
        let size: u32 = self.pick(&REGION_SIZES);
        let region: Region = self.allocate(size, Reach::Frame);
        self.initialize(&region);
        self.frame.scope.regions.push(region);
    }

    /// A slot of bytes that have no value yet.
    pub(super) fn allocate(&mut self, size: u32, reach: Reach) -> Region {
        let align: u32 = self.pick(&[1, 4, 8, 8, 16, 16, 16, 64]);
        Region { address: self.slot(format!("[{size} x i8], align {align}")), size, align, reach, is_writable: true }
    }

    pub(super) fn initialize(&mut self, region: &Region) {
        let length = Value::new(&I64, region.size);
        match self.rng.u32(..3) {
            0 if region.size <= 24 => self.pieces(region).iter().for_each(|(ty, piece)| self.store_any(ty, piece)),
            1 if let Some(source) = self.place(region.size, Purpose::Reading) => {
                self.transfer("memcpy", region, &source, &length)
            }
            _ => self.fill(region, &length),
        }
    }

    /// Cuts a region into consecutive values.
    pub(super) fn pieces(&mut self, region: &Region) -> Vec<(Type, Region)> {
        let (mut pieces, mut offset): (Vec<(Type, Region)>, u32) = (Vec::new(), 0);
        while offset < region.size {
            let room: u32 = 8 * (region.size - offset);
            let word = Type::Int(1 << room.min(64).ilog2());
            let ty: Type = self.type_that(|ty| ty.is_plain_bytes() && (32..=room).contains(&ty.bits())).unwrap_or(word);
            pieces.push((ty.clone(), self.at_offset(region, offset)));
            offset += ty.bits() / 8;
        }
        pieces
    }
}

/// Addresses.
impl Generator<'_> {
    /// A region of the scope with at least `size` bytes, or the target of a pointer.
    pub(super) fn region(&mut self, size: u32, purpose: Purpose) -> Option<Region> {
        if size <= WINDOW && purpose != Purpose::Pointing && self.palette.contains(&Type::Ptr) && self.one_in(3) {
            return Some(Region::window(self.value(&Type::Ptr, 0), self.reach));
        }
        let suits = |region: &&Region| self.suits(region, size, purpose);
        let regions: Vec<&Region> = self.frame.scope.regions.iter().filter(suits).collect();
        // Later ones are more local, and are preferred.
        let index: usize = self.rng.usize(..regions.len().max(1)).max(self.rng.usize(..regions.len().max(1)));
        regions.get(index).copied().cloned()
    }

    fn suits(&self, region: &Region, size: u32, purpose: Purpose) -> bool {
        region.size >= size
            && (region.is_writable || purpose == Purpose::Reading)
            && (region.reach <= self.reach || purpose != Purpose::Pointing)
    }

    /// Some place with at least `size` bytes.
    pub(super) fn place(&mut self, size: u32, purpose: Purpose) -> Option<Region> {
        let recent: Vec<Region> = self.frame.scope.places.iter().rev().take(3).cloned().collect();
        let again: Option<Region> = self.rng.choice(recent).filter(|place| self.suits(place, size, purpose));
        let region: Region = match again {
            Some(place) if self.rng.bool() => Region { size: place.size.min(size.max(8)), ..place },
            _ => self.region(size, purpose)?,
        };
        let place: Region = self.within(&region, size);
        self.frame.scope.places.push(place.clone());
        if !self.one_in(10) {
            return Some(place);
        }
        let other: Region = self.region(size, purpose)?;
        let (other, condition): (Region, Value) = (self.within(&other, size), self.value(&I1, 0));
        let address: Value = match self.rng.bool() {
            true => self.select(&condition, &place.address, &other.address),
            false => self.only_if(&condition, &other.address, |_| place.address.clone()),
        };
        Some(Region { address, size, align: place.align.min(other.align), ..place })
    }

    /// A place with `size` bytes in `region`, at a constant or a computed offset.
    fn within(&mut self, region: &Region, size: u32) -> Region {
        let step: u32 = if self.one_in(5) { 1 } else { size.next_power_of_two().min(16) };
        let most: u32 = (region.size - size) / step;
        let fitting: Vec<_> = self.frame.scope.indices.iter().filter(|index| index.most <= most).cloned().collect();
        match self.rng.choice(fitting) {
            Some(index) if !self.one_in(3) => self.at_index(region, &index, step, most),
            _ if most > 0 && region.size > 24 && self.one_in(4) => {
                let index = self.bounded_index(most);
                self.at_index(region, &index, step, most)
            }
            _ => {
                // Few places, so that accesses meet.
                let limit: u32 = self.pick(&[0, 1, 3, most]).min(most);
                let offset: u32 = step * self.rng.u32(..=limit);
                self.at_offset(region, offset)
            }
        }
    }

    /// `region` from `offset` on.
    pub(super) fn at_offset(&mut self, region: &Region, offset: u32) -> Region {
        let (base, flags): (&Value, &str) = (&region.address, self.forward_flags());
        let address: Value = match self.rng.u32(..4) {
            _ if offset == 0 => base.clone(),
            0 if base.name.starts_with('@') => {
                Value::new(&Type::Ptr, format!("getelementptr {flags} (i8, {base}, i64 {offset})"))
            }
            1 if offset.is_multiple_of(4) => {
                let (row, field): (u32, u32) = (offset / 8, offset / 4 % 2);
                self.emit(&Type::Ptr, format!("getelementptr {flags} {{i32, float}}, {base}, i64 {row}, i32 {field}"))
            }
            2 if self.one_in(3) => {
                let end: Value =
                    self.emit(&Type::Ptr, format!("getelementptr {flags} i8, {base}, i64 {}", region.size));
                self.emit(&Type::Ptr, format!("getelementptr inbounds i8, {end}, i32 -{}", region.size - offset))
            }
            _ => self.emit(&Type::Ptr, format!("getelementptr {flags} i8, {base}, i64 {offset}")),
        };
        region.part(address, offset, offset)
    }

    /// The flags of a step forward within an object.
    pub(super) fn forward_flags(&mut self) -> &'static str {
        self.pick(&["", "inbounds", "inbounds", "inbounds nuw", "nuw", "nusw"])
    }

    pub(super) fn pointer(&mut self) -> Value {
        let Some(place) = self.place(WINDOW, Purpose::Pointing) else { return self.constant(&Type::Ptr) };
        if !self.one_in(8) {
            return place.address;
        }
        let number: Value = self.cast("ptrtoint", &place.address, &I64);
        self.cast("inttoptr", &number, &Type::Ptr)
    }
}

/// Accesses.
impl Generator<'_> {
    pub(super) fn read(&mut self, variable: &Variable) -> Value {
        let volatile: &str = if self.one_in(60) { "volatile " } else { "" };
        let value: Value = self.emit(&variable.ty, format!("load {volatile}{}, {}", variable.ty, variable.address));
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
        self.perform(format!("store {value}, {}", variable.address));
    }

    pub(super) fn load(&mut self, ty: &Type, place: &Region) -> Value {
        let volatile: &str = if self.one_in(60) { "volatile " } else { "" };
        self.emit(ty, format!("load {volatile}{ty}, {}, align {}", place.address, place.align))
    }

    pub(super) fn store(&mut self, value: &Value, place: &Region) {
        let volatile: &str = if self.one_in(60) { "volatile " } else { "" };
        let value: Value = self.without_nans(value);
        self.perform(format!("store {volatile}{value}, {}, align {}", place.address, place.align));
    }

    fn store_any(&mut self, ty: &Type, place: &Region) {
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

    fn fill(&mut self, Region { address, align, .. }: &Region, length: &Value) {
        let byte: Value = if self.rng.bool() { Value::zero(&I8) } else { self.operand(&I8, 0) };
        self.perform(format!("call void @llvm.memset(ptr align {align} {}, {byte}, {length}, i1 false)", address.name));
    }

    fn transfer(&mut self, intrinsic: &str, target: &Region, source: &Region, length: &Value) {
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
            (
                Region { address, size, align, reach: Reach::Statement, is_writable: true },
                format!("stackrestore({top})"),
            )
        } else {
            let region: Region = self.allocate(size, Reach::Statement);
            self.intrinsic("lifetime.start", &Type::Void, &[&region.address]);
            let ending = format!("lifetime.end({})", region.address);
            (region, ending)
        };
        self.initialize(&region);
        let digest: Value = self.scoped(|this| {
            this.frame.scope.regions.push(region.clone());
            this.block_of_statements();
            this.digest_of_region(&region)
        });
        self.perform(format!("call void @llvm.{ending}"));
        self.accumulate(&digest);
    }
}
