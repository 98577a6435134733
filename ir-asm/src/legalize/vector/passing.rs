//! How vectors are passed and returned. LLVM's choice depends on their shape and on the function's features.

use ir_core::{Global, Signature, Type, Value};

use super::{Lanes, XMM_BITS};
use crate::legalize::shape::{Shape, is_legal, members};
use crate::legalize::{Legalizer, Parts, is_short_float};
use crate::target::Features;

/// The registers that a function has for passing vectors, by how many xmm registers' worth each holds.
#[derive(Clone, Copy)]
pub(in crate::legalize) struct Width(u8);

impl Legalizer<'_> {
    /// The width for a call of `callee`. A function of this module has its own, whatever its caller has been inlined
    /// into.
    pub(in crate::legalize) fn passing_width(&self, callee: Option<Global>) -> Width {
        let is_defined =
            |&callee: &Global| self.module[callee].as_function().is_some() && !self.module[callee].is_declaration();
        let features: Features = match callee.filter(is_defined) {
            Some(callee) => self.target.settings(self.module, callee).features,
            None => self.support.features,
        };
        Width(1 << (u8::from(features.contains(Features::AVX)) + u8::from(features.contains(Features::AVX512F))))
    }

    /// How many of a value's parts share one register.
    pub(in crate::legalize) fn lanes_per_register(&self, ty: Type, Width(most): Width) -> u8 {
        match (self.shape(ty) == Shape::Packed && !self.is_mask(ty)).then(|| self.register_count(ty)) {
            Some(count) if count.is_power_of_two() => count.min(most.into()) as u8,
            _ => 1,
        }
    }

    /// The array as which a vector is passed, if that is done element by element.
    pub(in crate::legalize) fn passed_as_array(&self, ty: Type, Width(most): Width) -> Option<Type> {
        let (element, length) = self.context.fixed_vector(ty)?;
        let rounded_bits: u32 = length.next_power_of_two() * self.element_bits(ty);
        let fills_a_register: bool = (XMM_BITS..=XMM_BITS * u32::from(most)).contains(&rounded_bits);
        let is_plain: bool = self.shape(ty) == Shape::Packed && element != Type::I1 && !is_short_float(element);
        (is_plain && !length.is_power_of_two() && !fills_a_register)
            .then(|| self.context.array_type(element, length.into()))
    }

    /// Refuses a function or a call that another module may see, if LLVM would pass one of its vectors otherwise.
    pub(in crate::legalize) fn check_vector_passing(&mut self, callee: Option<Global>, signature: Signature) {
        let (function, width) =
            (self.context.function_parts(self.context.signature_data(signature).ty), self.passing_width(callee));
        if callee.is_some_and(|callee| self.module[callee].linkage.is_local()) {
            return;
        }
        let params = || function.params.iter().find_map(|&ty| self.foreign_vector_within(ty, width));
        if let Some(ty) = self.foreign_result(function.result, width).or_else(params) {
            self.refuse(ty, format!("passing `{}` to or from another module", ir_core::print::ty(self.module, ty)));
        }
    }

    /// A vector within a result that LLVM returns in other places than we would.
    fn foreign_result(&self, ty: Type, width: Width) -> Option<Type> {
        let is_special =
            |vector: Type| self.lanes_per_register(vector, width) > 1 || self.passed_as_array(vector, width).is_some();
        let is_partly_on_x87: bool = self.passed_as_array(ty, width).is_some()
            && self.context.scalar_type(ty).is_float()
            && self.length(ty) == 3;
        let within: Option<Type> = if ty.is_aggregate() { self.find_vector(ty, &is_special) } else { None };
        within.or(is_partly_on_x87.then_some(ty)).or_else(|| self.foreign_vector_within(ty, width))
    }

    /// A vector within `ty` that LLVM passes in other registers than its parts take.
    fn foreign_vector_within(&self, ty: Type, width: Width) -> Option<Type> {
        self.find_vector(ty, &|vector| match self.shape(vector) {
            Shape::Packed if self.is_mask(vector) => !matches!(self.length(vector), 2 | 4 | 8 | 16),
            Shape::Packed if !self.length(vector).is_power_of_two() => {
                let rounded_bits: u32 = self.length(vector).next_power_of_two() * self.element_bits(vector);
                let lanes: u32 = self.lanes_per_register(vector, width).into();
                self.passed_as_array(vector, width).is_none() && rounded_bits != lanes * XMM_BITS
            }
            Shape::Elements if self.length(vector) == 1 => is_short_float(self.context.scalar_type(vector)),
            Shape::Elements => self.element_bits(vector) < 64,
            _ => false,
        })
    }

    /// The first vector that passes a test: `ty` itself, or one among its parts.
    pub(in crate::legalize) fn find_vector(&self, ty: Type, test: &impl Fn(Type) -> bool) -> Option<Type> {
        match self.shape(ty) {
            Shape::Members => members(self.context, ty).find_map(|(member, _)| self.find_vector(member, test)),
            _ => (ty.is_vector() && test(ty)).then_some(ty),
        }
    }

    /// The value whose parts came from a caller or a callee, which defines only the lowest bit of a mask's lanes.
    pub(in crate::legalize) fn received(&mut self, ty: Type, parts: &[Value]) -> Value {
        if self.is_mask(ty) && self.shape(ty) == Shape::Packed {
            let lanes = Lanes { bits: self.lane_bits(ty), count: self.length(ty), parts: parts.into() };
            return self.mask_of_low_bits(ty, lanes);
        }
        let value: Value = self.join(ty, parts);
        if self.shape(ty) != Shape::Members || members(self.context, ty).all(|(member, _)| is_legal(member)) {
            return value;
        }
        let context = self.context;
        let receive = |(index, (member, _)): (u32, (Type, u64))| {
            let raw: Value = self.member(value, index);
            let parts: Parts = self.parts(raw);
            self.received(member, &parts)
        };
        let values: Vec<Value> = (0..).zip(members(context, ty)).map(receive).collect();
        self.aggregate(ty, &values)
    }
}
