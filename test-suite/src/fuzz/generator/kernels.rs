//! Long loops without branches over arrays that may overlap, which the vectorizer is after.

use super::Generator;
use super::builder::Value;
use super::loops::Index;
use super::memory::{LARGE_REGION, Purpose, Region};
use super::values::Reach;
use crate::fuzz::types::{I8, I32, I64, Type};

const ELEMENTS: [Type; 8] = [I8, I8, Type::Int(16), I32, I32, I64, Type::Float(32), Type::Float(64)];
/// An index has to fit an `i8`.
const MAX_ROUNDS: u32 = 70;

impl Generator<'_> {
    /// `target[i] = f(source[i], ...)`, or a sum of such terms, or both.
    pub(super) fn kernel(&mut self) {
        let usual: Type = self.pick(&ELEMENTS);
        let [read, written, computed] =
            [(); 3].map(|()| if self.rng.bool() { usual.clone() } else { self.pick(&ELEMENTS) });
        let widest: u32 = read.bits().max(written.bits()) / 8;
        let Some(rounds) = self.affordable_rounds(MAX_ROUNDS.min(LARGE_REGION / widest - 6)) else { return };
        let own: Region = self.allocate(LARGE_REGION, Reach::Statement);
        self.fill_with_noise(&own);
        let [source, other, target] = [&read, &read, &written].map(|element| self.array(&own, element, rounds));
        let (invariant, initial): (Value, Value) = (self.value(&computed, 0), self.value(&computed, 0));
        let (sum, count) = (self.declare_variable(&initial), self.plain_count(rounds));
        let sums: bool = computed.is_integral() && self.rng.bool();
        self.repeat(&count, rounds, |this, counter| {
            let index = Index { value: counter.clone(), most: rounds };
            let element =
                |this: &mut Self, array: &Region, ty: &Type| this.at_index(array, &index, ty.bits() / 8, rounds + 1);
            let mut values: Vec<Value> = vec![invariant, this.constant(&computed), this.convert(counter, &computed)];
            for array in [&other, &source] {
                let place: Region = element(this, array, &read);
                let loaded: Value = this.load(&read, &place);
                values.push(this.convert(&loaded, &computed));
            }
            for _ in 0..this.rng.u32(..5) {
                let step: Option<Value> = this.optional(|this| this.lane_step(&values));
                values.extend(step);
            }
            let last: &Value = &values[values.len() - 1];
            if sums {
                let old: Value = this.read(&sum);
                let new: Value = this.lane_operation(&old, last);
                this.perform(format!("store {new}, {}", sum.address));
            }
            if !sums || this.rng.bool() {
                let (value, place): (Value, Region) = (this.convert(last, &written), element(this, &target, &written));
                this.store(&value, &place);
            }
        });
        for result in [self.read(&sum), self.digest_of_region(&own)] {
            self.accumulate(&result);
        }
    }

    fn fill_with_noise(&mut self, region: &Region) {
        let (noise, rng) = (self.symbol("noise"), &mut self.rng);
        let bytes: String = (0..region.size).map(|_| format!("\\{:02X}", rng.u8(..))).collect();
        self.text += &format!("{noise} = global [{} x i8] c\"{bytes}\"\n", region.size);
        let source = Region::window(Value::new(&Type::Ptr, noise), Reach::Global);
        self.transfer("memcpy", region, &source, &Value::new(&I64, region.size));
    }

    /// Room for two elements more than there are rounds, in `own` or elsewhere.
    fn array(&mut self, own: &Region, element: &Type, rounds: u32) -> Region {
        let size: u32 = (rounds + 2) * element.bits() / 8;
        let elsewhere: Option<Region> = self.place(size, Purpose::Writing).filter(|_| self.rng.bool());
        elsewhere.unwrap_or_else(|| {
            let index: Index = self.bounded_index(own.size - size);
            if self.rng.bool() { self.at_index(own, &index, 1, index.most) } else { self.within(own, size) }
        })
    }

    /// A number as one of another type. A float that becomes an integer is first brought into range.
    fn convert(&mut self, value: &Value, ty: &Type) -> Value {
        let (extension, conversion) = self.pick(&[("sext", "sitofp"), ("zext", "uitofp")]);
        match (&value.ty, ty) {
            (from, to) if from == to => value.clone(),
            (Type::Int(from), Type::Int(to)) if from > to && self.one_in(3) => self.saturate(value, ty),
            (Type::Int(_), Type::Int(_)) => self.resize(extension, value, ty),
            (Type::Int(_), _) => self.cast(conversion, value, ty),
            (_, Type::Float(bits)) => self.cast(if *bits == 64 { "fpext" } else { "fptrunc" }, value, ty),
            _ => {
                let magnitude: Value = self.intrinsic("fabs", &value.ty, &[value]);
                let is_small: Value = self.compare("olt", &magnitude, &Value::new(&value.ty, "100.0"));
                let truncated: Value = self.cast("fptosi", value, ty);
                self.select(&is_small, &truncated, &Value::zero(ty))
            }
        }
    }

    /// Clamps an integer to a narrower type's range, or nearly, and truncates it.
    fn saturate(&mut self, value: &Value, ty: &Type) -> Value {
        let half: i64 = 1 << (ty.bits() - 1);
        let (least, most): (i64, i64) =
            self.pick(&[(-half, half - 1), (0, 2 * half - 1), (0, half - 1), (-half, half)]);
        let mut steps: [(&str, i64); 2] = [("smax", least), (self.pick(&["smin", "smin", "umin"]), most)];
        self.rng.shuffle(&mut steps);
        let clamped: Value = steps.into_iter().fold(value.clone(), |value, (extreme, bound)| {
            self.intrinsic(extreme, &value.ty, &[&value, &Value::new(&value.ty, bound)])
        });
        self.cast("trunc", &clamped, ty)
    }

    /// One more value, from the latest of `values` and any others.
    fn lane_step(&mut self, values: &[Value]) -> Value {
        let (last, other): (&Value, Value) = (&values[values.len() - 1], self.pick(values));
        match self.rng.u32(..6) {
            0 => {
                let (condition, third): (Value, Value) = (self.any_comparison(last, &other), self.pick(values));
                self.select(&condition, last, &third)
            }
            _ if last.ty.is_floating() => self.float_arithmetic(last, &other),
            1 | 2 => {
                let (operation, amount) = (self.pick(&["shl", "lshr", "ashr"]), self.rng.u32(..last.ty.bits().min(18)));
                self.with_number(operation, last, amount)
            }
            3 => self.integer_intrinsic(last, &other),
            _ => self.lane_operation(last, &other),
        }
    }

    fn lane_operation(&mut self, left: &Value, right: &Value) -> Value {
        let extreme: &str = self.pick(&["smin", "smax", "umin", "umax"]);
        if self.one_in(3) {
            self.intrinsic(extreme, &left.ty, &[left, right])
        } else {
            self.wrapping_operation(left, right)
        }
    }
}
