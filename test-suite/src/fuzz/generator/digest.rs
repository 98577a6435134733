//! Folds values and memory into the numbers that a program reports.

use super::Generator;
use super::builder::Value;
use super::memory::Region;
use crate::fuzz::types::{I8, I64, Type};

/// Regions up to this size may be read with loads, which leaves them fit to become values.
const MAX_LOADED_BYTES: u32 = 48;

impl Generator<'_> {
    /// Adds a value to the checksum.
    pub(super) fn observe(&mut self, value: &Value) {
        let (digest, callee): (Value, &str) = (self.digest(value), self.pick(&["observe", "observe_quietly"]));
        self.perform(format!("call void @{callee}({digest})"));
    }

    /// An `i64` that depends on most variables and regions that are in scope.
    pub(super) fn digest_of_memory(&mut self) -> Value {
        let mut hash = Value::zero(&I64);
        let scope = self.frame.scope.clone();
        for (index, variable) in scope.variables.iter().enumerate() {
            // The first holds all that was accumulated.
            self.mix_in(&mut hash, if index == 0 { u32::MAX } else { 6 }, |this| this.read(variable));
        }
        for region in scope.regions.iter().filter(|region| region.is_writable) {
            self.mix_in(&mut hash, 8, |this| this.digest_of_region(region));
        }
        hash
    }

    /// An `i64` that depends on some of the values that have been computed, which keeps them alive until here.
    pub(super) fn digest_of_values(&mut self) -> Value {
        let mut hash = Value::zero(&I64);
        for (value, _) in self.frame.scope.values.clone().iter().rev().step_by(3).take(12) {
            self.mix_in(&mut hash, 2, |_| value.clone());
        }
        hash
    }

    pub(super) fn digest_of_region(&mut self, region: &Region) -> Value {
        if region.size > MAX_LOADED_BYTES || self.one_in(4) {
            return self.emit(&I64, format!("call i64 @hash_bytes({}, i64 {})", region.address, region.size));
        }
        let mut hash = Value::zero(&I64);
        for (ty, piece) in self.pieces(region) {
            let value: Value = self.load(&ty, &piece);
            hash = self.mix(&hash, &value);
        }
        hash
    }

    /// Mixes a value into `hash`, except once in `chances` times, so that some code is dead.
    fn mix_in(&mut self, hash: &mut Value, chances: u32, compute: impl FnOnce(&mut Self) -> Value) {
        if !self.one_in(chances) {
            self.optional(|this| {
                let value: Value = compute(this);
                *hash = this.mix(hash, &value);
            });
        }
    }

    pub(super) fn mix(&mut self, hash: &Value, value: &Value) -> Value {
        let digest: Value = self.digest(value);
        if hash.name == Value::zero(&I64).name {
            return digest;
        }
        let scaled: Value = self.with_number("mul", hash, 1_000_003);
        self.binary("add", &scaled, &digest)
    }

    fn digest(&mut self, value: &Value) -> Value {
        let mut hash = Value::zero(&I64);
        match &value.ty {
            Type::Int(..=64) => return self.resize("zext", value, &I64),
            Type::Int(bits) => {
                for shift in (0..*bits).step_by(64) {
                    let shifted: Value = self.with_number("lshr", value, shift);
                    let word: Value = self.cast("trunc", &shifted, &I64);
                    hash = self.mix(&hash, &word);
                }
            }
            Type::Vector(length, element) if value.ty.has_odd_lanes() => {
                for lane in 0..*length {
                    let element: Value = self.emit(element, format!("extractelement {value}, i32 {lane}"));
                    hash = self.mix(&hash, &element);
                }
            }
            Type::Float(_) | Type::Vector(..) => {
                let number: Value = self.without_nans(value);
                let bits: Value = self.cast("bitcast", &number, &Type::Int(value.ty.bits()));
                return self.digest(&bits);
            }
            Type::Ptr => {
                let byte: Value = self.emit(&I8, format!("load i8, {value}"));
                return self.digest(&byte);
            }
            ty => {
                for index in 0..ty.members().len() {
                    let member: Value = self.member(value, index);
                    hash = self.mix(&hash, &member);
                }
            }
        }
        hash
    }
}
