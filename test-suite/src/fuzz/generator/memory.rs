//! Variables, regions of bytes, and the pointers into them.

use super::builder::Value;
use super::values::Reach;
use super::{Generator, WINDOW, list};
use crate::fuzz::types::{I1, I8, I64, Type};

/// Small regions can be cut into values, and large ones hold the arrays that loops walk.
pub const REGION_SIZES: [u32; 10] = [4, 8, 8, 12, 16, 16, 24, 48, 64, LARGE_REGION];
pub const LARGE_REGION: u32 = 192;
const MORE_THAN_A_PAGE: u32 = 9000;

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
            let size: u32 = if index == 0 { self.pick(&[WINDOW, LARGE_REGION]) } else { self.pick(&REGION_SIZES) };
            let (name, align, is_writable) =
                (self.symbol("bytes"), self.pick(&[1, 8, 16]), index == 0 || self.rng.bool());
            let content = format!("{}, align {align}", self.constant_bytes(size));
            let name: String = self.define_global(name, is_writable, &content);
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
            let name: String = if self.one_in(12) {
                let model: &str = self.pick(&["", "(initialexec)", "(localexec)"]);
                self.text += &format!("{name} = internal thread_local{model} global {content}\n");
                name
            } else {
                self.define_global(name, is_writable, &content)
            };
            self.variables.push(Variable {
                address: Value::new(&Type::Ptr, name),
                ty,
                reach: Reach::Global,
                is_writable,
            });
        }
    }

    /// A packed struct of `size` bytes, with members of the program's types and runs of bytes.
    fn constant_bytes(&mut self, size: u32) -> String {
        let (mut members, mut left): (Vec<Value>, u32) = (Vec::new(), size);
        while left > 0 {
            let bytes = Type::Array(self.rng.u32(1..=left), I8.into());
            let fits = |ty: &Type| {
                ty.is_plain_bytes() && !ty.is_floating() && ty.bits().is_power_of_two() && ty.bits() <= 8 * left
            };
            let ty: Type = self.type_that(fits).filter(|_| !self.one_in(4)).unwrap_or(bytes);
            left -= ty.bits() / 8;
            members.push(if self.one_in(8) {
                Value::zero(&ty)
            } else {
                Value::new(&ty, ty.constant(&mut self.rng, ""))
            });
        }
        format!("<{{{}}}> <{{{}}}>", list(members.iter().map(|member| &member.ty)), list(&members))
    }

    /// Defines a variable, and gives the name to use it by.
    fn define_global(&mut self, name: String, is_writable: bool, content: &str) -> String {
        let linkage: &str = self.pick(&["internal", "internal", "private", "dso_local", "weak", ""]);
        let kind: &str = if is_writable || self.rng.bool() { "global" } else { "constant" };
        self.text += &format!("{name} = {linkage} {kind} {content}\n");
        self.perhaps_alias(name, "i8")
    }

    /// The name of a global, or that of a new alias of it.
    pub(super) fn perhaps_alias(&mut self, name: String, ty: &str) -> String {
        if !self.one_in(12) {
            return name;
        }
        let linkage: &str = self.pick(&["internal", "dso_local", "weak"]);
        self.text += &format!("{name}.alias = {linkage} alias {ty}, ptr {name}\n");
        name + ".alias"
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
        let size: u32 = if self.one_in(100) { MORE_THAN_A_PAGE } else { self.pick(&REGION_SIZES) };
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
    pub(super) fn within(&mut self, region: &Region, size: u32) -> Region {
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
        if self.rng.bool() {
            return self.cast("inttoptr", &number, &Type::Ptr);
        }
        let holder: Value = self.declare_variable(&number).address;
        self.emit(&Type::Ptr, format!("load ptr, {holder}"))
    }
}
