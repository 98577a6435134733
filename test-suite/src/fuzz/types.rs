//! The types that programs use, and their constants.

use std::fmt;
use std::rc::Rc;

use fastrand::Rng;

use super::{list, pick};

const USUAL_WIDTHS: [u32; 7] = [8, 16, 32, 32, 32, 64, 64];
const ODD_WIDTHS: [u32; 16] = [1, 3, 7, 12, 24, 24, 33, 40, 48, 63, 65, 96, 128, 128, 128, 200];
const LENGTHS: [u32; 16] = [1, 2, 2, 2, 3, 4, 4, 4, 4, 5, 6, 8, 8, 16, 16, 32];
const MAX_VECTOR_BITS: u32 = 512;

#[derive(Clone, Default, PartialEq)]
pub enum Type {
    #[default]
    Void,
    Int(u32),
    /// A float of so many bits.
    Float(u32),
    Ptr,
    Vector(u32, Rc<Type>),
    Array(u32, Rc<Type>),
    Struct(Rc<[Type]>),
}

pub const I1: Type = Type::Int(1);
pub const I8: Type = Type::Int(8);
pub const I32: Type = Type::Int(32);
pub const I64: Type = Type::Int(64);

impl Type {
    /// The types of one program. The first is an integer.
    pub fn palette(rng: &mut Rng) -> Vec<Type> {
        let mut types: Vec<Type> = vec![Type::Int(pick(rng, &USUAL_WIDTHS))];
        for _ in 0..rng.u32(1..6) {
            let ty: Type = match rng.u32(..12) {
                0 | 1 => Type::Ptr,
                2 | 3 => Type::vector(rng, &types),
                4 => Type::Struct((0..rng.u32(1..5)).map(|_| pick(rng, &types)).collect()),
                // This one is too large for registers.
                5 if rng.u32(..8) == 0 => Type::Array(rng.u32(17..40), Type::number(rng).into()),
                5 if rng.bool() => Type::Array(rng.u32(1..5), pick(rng, &types).into()),
                5 => I1,
                _ => Type::number(rng),
            };
            types.push(ty);
        }
        types
    }

    fn number(rng: &mut Rng) -> Type {
        match rng.u32(..4) {
            0 => Type::Int(pick(rng, &ODD_WIDTHS)),
            1 => Type::Float(pick(rng, &[16, 32, 32, 32, 64, 64, 64, 64, 80, 128])),
            _ => Type::Int(pick(rng, &USUAL_WIDTHS)),
        }
    }

    /// A vector that tends to be as long as an earlier one, so that each can be cast to the other.
    fn vector(rng: &mut Rng, earlier: &[Type]) -> Type {
        let length: u32 = earlier.iter().find_map(Type::length).filter(|_| rng.bool()).unwrap_or(pick(rng, &LENGTHS));
        // LLVM even loads lanes wrongly that are not whole bytes.
        let is_whole = |bits: u32| bits == 1 || (bits.is_multiple_of(8) && bits <= 64);
        let fits = |element: &Type| is_whole(element.bits()) && element.bits() * length <= MAX_VECTOR_BITS;
        Type::Vector(length, Some(Type::number(rng)).filter(fits).unwrap_or(if length > 8 { I8 } else { I32 }).into())
    }

    /// The element of a vector. Any other type is its own.
    pub fn scalar(&self) -> &Type {
        if let Type::Vector(_, element) = self { element } else { self }
    }

    /// The length of a vector.
    pub fn length(&self) -> Option<u32> {
        if let Type::Vector(length, _) = self { Some(*length) } else { None }
    }

    /// `scalar`, or a vector of it that is as long as this one.
    pub fn with_scalar(&self, scalar: Type) -> Type {
        self.length().map_or(scalar.clone(), |length| Type::Vector(length, scalar.into()))
    }

    /// The types in a struct or an array.
    pub fn members(&self) -> Vec<Type> {
        match self {
            Type::Struct(members) => members.to_vec(),
            Type::Array(length, element) => vec![Type::clone(element); *length as usize],
            _ => Vec::new(),
        }
    }

    /// Whether this is an integer or a vector of them.
    pub fn is_integral(&self) -> bool {
        matches!(self.scalar(), Type::Int(_))
    }

    /// Whether this is a float or a vector of them.
    pub fn is_floating(&self) -> bool {
        matches!(self.scalar(), Type::Float(_))
    }

    /// LLVM itself gets the bits of such vectors wrong, so they are only used lane by lane.
    pub fn has_odd_lanes(&self) -> bool {
        self.length().is_some() && !self.scalar().bits().is_power_of_two()
    }

    pub fn holds_pointer(&self) -> bool {
        *self == Type::Ptr || self.members().iter().any(Type::holds_pointer)
    }

    /// The bits of a value, without padding.
    pub fn bits(&self) -> u32 {
        match self {
            Type::Int(bits) | Type::Float(bits) => *bits,
            Type::Ptr => 64,
            Type::Vector(length, element) => length * element.bits(),
            _ => self.members().iter().map(Type::bits).sum(),
        }
    }

    /// The size and the alignment in an array, of a type that has no scalar of an odd width.
    pub fn layout(&self) -> (u32, u32) {
        let members: Vec<Type> = self.members();
        let size: u32 = self.bits().div_ceil(8).next_power_of_two();
        let Some(align) = members.iter().map(|member| member.layout().1).max() else { return (size, size) };
        let end: u32 = self.member_offset(members.len() - 1) + members[members.len() - 1].layout().0;
        (end.next_multiple_of(align), align)
    }

    /// Where a member of a struct or an array starts.
    pub fn member_offset(&self, index: usize) -> u32 {
        let layouts: Vec<(u32, u32)> = self.members().iter().map(Type::layout).collect();
        layouts[..=index].windows(2).fold(0, |start, pair| (start + pair[0].0).next_multiple_of(pair[1].1))
    }

    /// Whether any bytes are a value of this type, and a value says what all its bytes are. For the sake of their NaNs,
    /// floats count only outside aggregates.
    pub fn is_plain_bytes(&self) -> bool {
        match self {
            Type::Void | Type::Ptr | Type::Float(80) => false,
            Type::Int(bits) | Type::Float(bits) => bits.is_multiple_of(8),
            Type::Vector(_, element) => element.is_plain_bytes() && !self.has_odd_lanes(),
            _ => {
                let members: Vec<Type> = self.members();
                matches!(members[0], Type::Int(8 | 16 | 32 | 64)) && members.iter().all(|member| *member == members[0])
            }
        }
    }

    /// Whether `ir-asm` passes this to a function that others can see, whatever the processor.
    pub fn has_standard_passing(&self) -> bool {
        match self {
            Type::Vector(_, element) => self.bits() == 128 && matches!(element.bits(), 8 | 16 | 32 | 64),
            _ => self.members().iter().all(Type::has_standard_passing),
        }
    }

    /// A constant of a type that holds no pointer, or whose pointers are all `address`.
    pub fn constant(&self, rng: &mut Rng, address: &str) -> String {
        let mut typed = |ty: &Type| format!("{ty} {}", ty.constant(&mut rng.fork(), address));
        match self {
            Type::Void => String::new(),
            Type::Int(bits) => integer_constant(rng, *bits),
            Type::Float(bits) => float_constant(rng, *bits),
            Type::Ptr => address.into(),
            Type::Vector(length, element) => {
                let elements: Vec<String> = (0..*length).map(|_| typed(element)).collect();
                if rng.bool() { format!("splat ({})", elements[0]) } else { format!("<{}>", list(elements)) }
            }
            Type::Array(..) => format!("[{}]", list(self.members().iter().map(typed))),
            Type::Struct(members) => format!("{{{}}}", list(members.iter().map(typed))),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Void => formatter.write_str("void"),
            Type::Int(bits) => write!(formatter, "i{bits}"),
            Type::Float(16) => formatter.write_str("half"),
            Type::Float(32) => formatter.write_str("float"),
            Type::Float(64) => formatter.write_str("double"),
            Type::Float(80) => formatter.write_str("x86_fp80"),
            Type::Float(_) => formatter.write_str("fp128"),
            Type::Ptr => formatter.write_str("ptr"),
            Type::Vector(length, element) => write!(formatter, "<{length} x {element}>"),
            Type::Array(length, element) => write!(formatter, "[{length} x {element}]"),
            Type::Struct(members) => write!(formatter, "{{{}}}", list(members.iter())),
        }
    }
}

fn integer_constant(rng: &mut Rng, bits: u32) -> String {
    if bits > 128 && rng.bool() {
        return format!("u0x{}", (0..bits / 4).map(|_| rng.digit(16)).collect::<String>());
    }
    crate::fuzz::telling_integer(rng, bits.min(128)).to_string()
}

fn float_constant(rng: &mut Rng, bits: u32) -> String {
    let value: f64 = crate::fuzz::telling_float(rng);
    let (sign, exponent, fraction) = (value.to_bits() >> 63, value.to_bits() >> 52 & 0x7ff, value.to_bits() << 12);
    let (wide_exponent, fraction): (u64, u64) = match exponent {
        0 => (0, 0),
        0x7ff => (0x7fff, fraction),
        _ => (exponent + 16383 - 1023, fraction),
    };
    let top: u64 = sign << 15 | wide_exponent;
    match bits {
        16 if exponent == 0 => format!("0xH{:04X}", sign << 15),
        16 => format!("0xH{:04X}", sign << 15 | (exponent.clamp(1008, 1039) - 1008) << 10 | fraction >> 54),
        32 => format!("0x{:016X}", f64::from(value as f32).to_bits()),
        64 => format!("0x{:016X}", value.to_bits()),
        80 => format!("0xK{top:04X}{:016X}", u64::from(exponent != 0) << 63 | fraction >> 1),
        _ => format!("0xL{:016X}{:016X}", fraction << 48, top << 48 | fraction >> 16),
    }
}
