//! The random choices that every generator makes: numbers at which operations change their behaviour, and the like.

use fastrand::Rng;

/// The predicates of `icmp`.
pub const INT_PREDICATES: [&str; 10] = ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"];
/// The predicates of `fcmp` that depend on its operands.
pub const FLOAT_PREDICATES: [&str; 14] =
    ["oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une"];

/// One of `choices`.
pub fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

/// The low `bits` bits of a number, read as signed.
pub fn sign_extend(number: i128, bits: u32) -> i128 {
    number << (128 - bits) >> (128 - bits)
}

/// A signed number of at most 128 bits: small, beside a power of two or a limit, a run of ones, or noise.
pub fn telling_integer(rng: &mut Rng, bits: u32) -> i128 {
    let power: i128 = 1 << rng.u32(..bits);
    let number: i128 = match rng.u32(..10) {
        0 | 1 => rng.i128(-1..3),
        2 | 3 => rng.i128(-4..20),
        4 | 5 => power.wrapping_mul(pick(rng, &[1, 1, -1])).wrapping_add(rng.i128(-1..2)),
        6 => (1i128 << (bits - 1)).wrapping_add(rng.i128(-2..2)),
        7 => power.wrapping_sub(1) << rng.u32(..bits),
        8 => rng.i128(..) >> rng.u32(..128),
        _ => rng.i128(..),
    };
    sign_extend(number, bits)
}

/// A float that is special, a small multiple of a quarter, or noise.
pub fn telling_float(rng: &mut Rng) -> f64 {
    const SPECIAL: [f64; 12] = [
        0.0,
        -0.0,
        1.0,
        -1.0,
        2.0,
        0.5,
        f64::INFINITY,
        f64::NEG_INFINITY,
        f64::NAN,
        1e-310,
        1e-40,
        (1u64 << 63) as f64,
    ];
    match rng.u32(..4) {
        0 => pick(rng, &SPECIAL),
        1 | 2 => f64::from(rng.i32(-300..300)) / 4.0,
        _ => (rng.f64() - 0.5) * 2f64.powi(rng.i32(-4..70)),
    }
}

/// The `count` lanes of a shuffle of two vectors of `length`: a pattern that has an instruction, or noise.
pub fn telling_shuffle(rng: &mut Rng, length: u32, count: u32) -> Vec<u32> {
    let (start, kind): (u32, u32) = (rng.u32(..length), rng.u32(..9));
    let lane = |index: u32| match kind {
        0 => start + index,
        1 => 2 * index + start % 2,
        2 => index % 2 * length + start % 2 * length / 2 + index / 2,
        3 => index ^ start,
        4 => index + length * rng.u32(..2),
        5 => rng.u32(..length),
        6 => start,
        _ => rng.u32(..),
    };
    (0..count).map(lane).map(|lane| lane % (2 * length)).collect()
}
