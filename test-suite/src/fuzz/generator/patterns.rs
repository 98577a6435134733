//! Code that some pass or rule waits for, and that would seldom come about by chance.

use super::builder::Value;
use super::memory::{Purpose, Region};
use super::values::Reach;
use super::{Generator, list};
use crate::fuzz::types::{I1, I8, I32, I64, Type};

impl Generator<'_> {
    pub(super) fn pattern(&mut self) {
        let patterns: [fn(&mut Self) -> Option<Value>; 12] = [
            Self::search,
            Self::string_length,
            Self::load_with_range,
            Self::membership,
            Self::copy_out_of_dying_slot,
            Self::half_initialized,
            Self::half_initialized,
            Self::on_the_heap,
            Self::variadic_call,
            Self::masked_access,
            Self::scattered_access,
            Self::address_comparison,
        ];
        if let Some(value) = self.pick(&patterns)(self) {
            self.offer(&value);
            self.accumulate(&value);
        }
    }

    /// A walk down a heap-ordered array, in which each load decides the next.
    fn search(&mut self) -> Option<Value> {
        let (array, key, [walk, done]) = (self.place(16, Purpose::Reading)?, self.value(&I8, 0), self.labels());
        let (node, child): (Value, Value) = (self.fresh(&I64), self.fresh(&I64));
        let before = self.fall_into(walk);
        self.define_phi(&node, &[(Value::new(&I64, 1), before), (child.clone(), walk)]);
        let address: Value = self.emit(&Type::Ptr, format!("getelementptr inbounds i8, {}, {node}", array.address));
        let byte: Value = self.emit(&I8, format!("load i8, {address}"));
        let (goes_left, left): (Value, Value) =
            (self.any_comparison(&byte, &key), self.with_number("shl nuw", &node, 1));
        let right: Value = self.with_number("or disjoint", &left, 1);
        self.define(&child, format!("select {goes_left}, {left}, {right}"));
        let is_inside: Value = self.compare("ult", &child, &Value::new(&I64, 16));
        self.branch(&is_inside, walk, done);
        self.begin(done);
        Some(child)
    }

    fn string_length(&mut self) -> Option<Value> {
        let (name, length): (String, u32) = (self.symbol("text"), self.rng.u32(..9));
        let text: String = (0..length).map(|_| self.pick(&["a", "b", "\\FF", "\\00"])).collect();
        let kind: &str = self.pick(&["private constant", "internal global", "weak constant"]);
        self.text += &format!("{name} = {kind} [{} x i8] c\"{text}\\00\"\n", length + 1);
        let offset: u32 = self.rng.u32(..=length);
        Some(self.emit(&I64, format!("call i64 @strlen(ptr getelementptr (i8, ptr {name}, i64 {offset}))")))
    }

    /// A load whose metadata holds only under a condition, beside a plain load of the same place.
    fn load_with_range(&mut self) -> Option<Value> {
        let (place, limit): (Region, u32) = (self.place(1, Purpose::Reading)?, self.rng.u32(1..128));
        let load = format!("load i8, {}", place.address);
        let promised = format!("{load}, !range !{{i8 0, i8 {limit}}}");
        let early: Option<Value> = self.rng.bool().then(|| self.emit(&I8, promised.clone()));
        let plain: Value = self.emit(&I8, load);
        let is_below: Value = self.compare("ult", &plain, &Value::new(&I8, limit));
        let other: Value = self.with_number("sdiv", &plain, 3);
        Some(match early {
            Some(early) => self.select(&is_below, &early, &other),
            None => self.only_if(&is_below, &other, |this| this.emit(&I8, promised + ", !noundef !{}")),
        })
    }

    /// `x == 1 || x == 5 || ...`, with a branch for each test.
    fn membership(&mut self) -> Option<Value> {
        let (any, [join]): (Value, _) = (self.value(&I32, 1), self.labels());
        let (subject, answer, mut inputs) = (self.below(&any, 12), self.constant(&I1), Vec::new());
        for _ in 0..self.rng.u32(2..6) {
            let (number, predicate) =
                (Value::new(&I32, self.rng.u32(..12)), self.pick(&["eq", "eq", "eq", "ult", "sgt"]));
            let (is_met, [next]) = (self.compare(predicate, &subject, &number), self.labels());
            inputs.push((answer.clone(), self.branch(&is_met, join, next)));
            self.begin(next);
        }
        let otherwise: Value = self.with_number("xor", &answer, true);
        inputs.push((otherwise, self.fall_into(join)));
        Some(self.phi(&inputs))
    }

    /// A copy that is read after its source's life has ended, and perhaps after another slot's has begun.
    fn copy_out_of_dying_slot(&mut self) -> Option<Value> {
        let size: u32 = self.pick(&[8, 24, 48]);
        let [source, copy, other] = [(); 3].map(|()| self.allocate(size, Reach::Statement));
        self.begin_life(&source);
        self.transfer("memcpy", &copy, &source, &Value::new(&I64, size));
        self.intrinsic("lifetime.end", &Type::Void, &[&source.address]);
        let reborn: Region = self.pick(&[source, other]);
        self.begin_life(&reborn);
        let (first, second): (Value, Value) = (self.digest_of_region(&copy), self.digest_of_region(&reborn));
        self.intrinsic("lifetime.end", &Type::Void, &[&reborn.address]);
        Some(self.mix(&first, &second))
    }

    /// Like a struct with padding or unset fields, which is copied whole and then read where it was set.
    fn half_initialized(&mut self) -> Option<Value> {
        let size: u32 = self.pick(&[4, 8, 8, 16, 24]);
        let (start, mut whole): (u32, Region) = (self.rng.u32(..size), self.allocate(size, Reach::Statement));
        let (length, is_set): (u32, Value) = (self.rng.u32(1..=size - start), self.value(&I1, 1));
        let field = |this: &mut Self, whole: &Region| Region { size: length, ..this.at_offset(whole, start) };
        let (first, is_conditional): (Region, bool) = (field(self, &whole), self.rng.bool());
        let when_set = |this: &mut Self, write: &dyn Fn(&mut Self) -> Value| match is_conditional {
            true => this.only_if(&is_set, &Value::zero(&I64), write),
            false => write(this),
        };
        when_set(self, &|this| {
            this.initialize(&first);
            Value::zero(&I64)
        });
        for _ in 0..self.rng.u32(1..3) {
            let copy: Region = self.allocate(size, Reach::Statement);
            if self.rng.bool() {
                self.transfer("memcpy", &copy, &whole, &Value::new(&I64, size));
            } else {
                let ty: Type = self.pick(&[
                    Type::Int(8 * size),
                    Type::Array(size / 4, I32.into()),
                    Type::Vector(size / 2, Type::Int(16).into()),
                ]);
                let words: Value = self.load(&ty, &whole);
                self.store(&words, &copy);
            }
            whole = copy;
        }
        let last: Region = field(self, &whole);
        Some(when_set(self, &|this| this.digest_of_region(&last)))
    }

    fn on_the_heap(&mut self) -> Option<Value> {
        let size: u32 = self.pick(&[8, 48, 192]);
        let address: Value = self.emit(&Type::Ptr, format!("call ptr @malloc(i64 {size})"));
        let region = Region { size, align: 8, ..Region::window(address, Reach::Statement) };
        self.initialize(&region);
        let digest: Value = self.working_on(&region);
        self.perform(format!("call void @free({})", region.address));
        Some(digest)
    }

    /// A call of a new function that digests its variable arguments.
    fn variadic_call(&mut self) -> Option<Value> {
        let types: Vec<Type> = (0..self.rng.u32(..20)).map(|_| self.pick(&[I32, I64, Type::Float(64)])).collect();
        let arguments: Vec<Value> = [I32].iter().chain(&types).map(|ty| self.operand(ty, 0)).collect();
        let (name, caller) = (self.symbol("variadic"), std::mem::take(&mut self.frame));
        let (cursor, mut hash): (Value, Value) = (self.slot("[3 x i64]"), Value::zero(&I64));
        self.intrinsic("va_start", &Type::Void, &[&cursor]);
        for ty in &types {
            let argument: Value = self.emit(ty, format!("va_arg {cursor}, {ty}"));
            hash = self.mix(&hash, &argument);
        }
        self.intrinsic("va_end", &Type::Void, &[&cursor]);
        self.perform(format!("ret {hash}"));
        self.finish_frame(&format!("internal i64 {name}(i32 %unused, ...)"));
        self.frame = caller;
        Some(self.emit(&I64, format!("call i64 (i32, ...) {name}({})", list(arguments))))
    }

    fn masked_access(&mut self) -> Option<Value> {
        let ty: Type =
            self.type_that(|ty| ty.length().is_some() && matches!(ty.scalar(), Type::Int(8 | 16 | 32 | 64)))?;
        let Region { address, .. } = self.place(ty.bits() / 8, Purpose::Writing)?;
        let (mask, vector): (Value, Value) = (self.value(&ty.with_scalar(I1), 1), self.operand(&ty, 0));
        let old: Value =
            self.emit(&ty, format!("call {ty} @llvm.masked.load(ptr align 1 {}, {mask}, {vector})", address.name));
        self.perform(format!("call void @llvm.masked.store({vector}, ptr align 1 {}, {mask})", address.name));
        Some(old)
    }

    /// A gather and a scatter, through a vector of addresses.
    fn scattered_access(&mut self) -> Option<Value> {
        let (length, element): (u32, Type) = (self.pick(&[2, 4, 8]), self.pick(&[I8, I32]));
        let [ty, addresses] = [element.clone(), Type::Ptr].map(|scalar| Type::Vector(length, scalar.into()));
        let (array, vector): (Region, Value) = (self.place(element.bits(), Purpose::Writing)?, self.value(&ty, 1));
        let (indices, mask): (Value, Value) = (self.below(&vector, 8), self.value(&ty.with_scalar(I1), 1));
        let places: Value = self.emit(&addresses, format!("getelementptr {element}, {}, {indices}", array.address));
        let pointers = format!("{addresses} align 1 {}, {mask}", places.name);
        let old: Value = self.emit(&ty, format!("call {ty} @llvm.masked.gather({pointers}, {vector})"));
        self.perform(format!("call void @llvm.masked.scatter({vector}, {pointers})"));
        Some(old)
    }

    /// Two places in one region have an order and a distance.
    fn address_comparison(&mut self) -> Option<Value> {
        let region: Region = self.region(1, Purpose::Reading)?;
        let [first, second] = [(); 2].map(|()| self.within(&region, 1).address);
        if self.rng.bool() {
            let predicate: &str = self.pick(&["eq", "ne", "ult", "uge"]);
            let other: Value = if self.one_in(4) { Value::zero(&Type::Ptr) } else { second };
            return Some(self.compare(predicate, &first, &other));
        }
        let [first, second] = [first, second].map(|address| self.cast("ptrtoint", &address, &I64));
        Some(self.binary("sub", &first, &second))
    }
}
