//! Calls, parameters and returns of values that have several parts, and the two ends of exception handling.
//!
//! Each part is an argument of its own. Results that don't fit the result registers go through a hidden pointer.

use ir_core::{
    Attr, AttrKind, AttrSet, Block, Flags, Global, GlobalData, Inst, Module, Op, Signature, SignatureData, TailKind,
    Type, Value,
};
use smallvec::SmallVec;

use super::shape::{Shape, members};
use super::vector::Width;
use super::{Interface, Legalizer, Operation, Parts};
use crate::abi::{self, GROUP_MARK, bank_of};
use crate::mir::Bank;

/// The largest aggregate that is passed as a value, member by member.
const MAX_ARGUMENT_BYTES: u64 = 1 << 16;

/// The function of the C library or the compiler's runtime that has this name. It is declared if the module lacks it.
pub(crate) fn runtime_function(module: &Module, name: &str) -> Global {
    let context = &module.context;
    // Each call has a signature of its own, and this one must not depend on which came first.
    let declare = || {
        GlobalData::function(
            context,
            None,
            context.signature(&SignatureData::new(context.function_type(Type::VOID, &[], true))),
        )
    };
    module.find_or_queue(context.symbol(name.as_bytes()), declare)
}

/// The arguments of a call or the parameters of a function, in parts.
struct Split {
    values: Vec<Value>,
    attrs: SmallVec<[AttrSet; 6]>,
    width: Width,
}

impl Split {
    fn new(width: Width) -> Self {
        Self { values: Vec::new(), attrs: SmallVec::new(), width }
    }
}

/// How the results of a function come back.
enum Results {
    InRegisters(SmallVec<[Type; 4]>),
    ThroughMemory,
}

impl<'a> Legalizer<'a> {
    pub(super) fn call_runtime(&mut self, name: &str, ty: Type, arguments: &[Value]) -> Value {
        self.refuse_segments(arguments);
        let params: SmallVec<[Type; 4]> = arguments.iter().map(|&argument| self.type_of(argument)).collect();
        let signature: Signature =
            self.context.signature(&SignatureData::new(self.context.function_type(ty, &params, false)));
        let callee: Value = self.module.address_of(runtime_function(self.module, name)).into();
        self.emit(
            Op::Call(signature, TailKind::None),
            ty,
            &arguments.iter().copied().chain([callee]).collect::<Parts>(),
        )
    }

    fn results(&self, ty: Type, width: Width) -> Results {
        let ty: Type = self.passed_as_array(ty, width).unwrap_or(ty);
        let types: SmallVec<[Type; 4]> = self.part_types(ty);
        // Only vectors may take a third and a fourth xmm register.
        let is_allowed: bool =
            types.iter().filter(|&&part| bank_of(part) == Bank::Xmm && part != Type::X86_FP80).count() <= 2
                || self.find_vector(ty, &|vector| self.shape(vector) == Shape::Packed).is_some();
        let fits: bool = self.shape(ty) != Shape::InMemory
            && is_allowed
            && abi::result_places(&types, self.lanes_per_register(ty, width)).is_some();
        if fits { Results::InRegisters(types) } else { Results::ThroughMemory }
    }

    /// The legal type of a function that has these results.
    fn result_type(&self, results: &Results) -> Type {
        match results {
            Results::InRegisters(types) if types.len() > 1 => self.context.struct_type(types, false),
            Results::InRegisters(types) => types.first().copied().unwrap_or(Type::VOID),
            Results::ThroughMemory => Type::VOID,
        }
    }

    fn split_signature(&self, original: &SignatureData, split: Split, results: &Results) -> Signature {
        let params: Vec<Type> = split.values.iter().map(|&value| self.type_of(value)).collect();
        let ty: Type = self.context.function_type(
            self.result_type(results),
            &params,
            self.context.function_parts(original.ty).variadic,
        );
        let lanes: u8 = self.lanes_per_register(self.context.function_parts(original.ty).result, split.width);
        let result_attrs: AttrSet = if lanes > 1 { self.group_mark(lanes) } else { original.result_attrs };
        self.context.signature(&SignatureData { ty, result_attrs, param_attrs: split.attrs, ..original.clone() })
    }

    /// The attributes of the first of parts that together have 16 bytes for each of `lanes`.
    fn group_mark(&self, lanes: u8) -> AttrSet {
        self.context.attr_set(&[Attr::Int(GROUP_MARK, 16 * u64::from(lanes))])
    }

    fn add_result_pointer(&mut self, split: &mut Split, pointer: Value, ty: Type) {
        split.values.push(pointer);
        split.attrs.push(self.context.attr_set(&[Attr::Type(AttrKind::StructRet, ty)]));
    }

    /// Adds the parts of a value that is not an aggregate.
    fn add_parts(&self, split: &mut Split, parts: &[Value], ty: Type, attrs: AttrSet) {
        let (first, group): (AttrSet, usize) = match self.lanes_per_register(ty, split.width) {
            _ if ty == Type::I128 => (self.group_mark(1), parts.len()),
            1 => (attrs, parts.len()),
            lanes => (self.group_mark(lanes), lanes.into()),
        };
        split.values.extend(parts);
        split.attrs.extend((0..parts.len()).map(|index| if index % group == 0 { first } else { AttrSet::EMPTY }));
    }

    fn is_too_large_to_pass(&mut self, ty: Type) -> bool {
        let what: Option<String> = match self.unsupported_within(ty) {
            Some(ty) => Some(self.describe_unsupported(ty)),
            None => (self.context.size_of(ty) > Some(MAX_ARGUMENT_BYTES))
                .then(|| "an argument of more than 64 KiB that is not `byval`".into()),
        };
        what.map(|what| self.refuse(ty, what)).is_some()
    }

    pub(super) fn split_parameters(&mut self, interface: Interface) -> Interface {
        if self.support.has_signature(interface.signature) {
            return interface;
        }
        let signature: &SignatureData = self.context.signature_data(interface.signature);
        let result: Type = self.context.function_parts(signature.ty).result;
        if let Some(ty) = self.unsupported_within(result) {
            self.refuse(ty, self.describe_unsupported(ty));
        }
        let width: Width = self.passing_width(Some(self.function));
        let (results, mut split) = (self.results(result, width), Split::new(width));
        if let Results::ThroughMemory = results {
            let pointer: Value = self.body.create(Op::Param, Type::PTR, Flags::NONE, &[], &[]).into();
            self.add_result_pointer(&mut split, pointer, result);
            self.result_pointer = Some(pointer);
        }
        for (index, &param) in interface.params.iter().enumerate() {
            let value: Value = self.split_parameter(&mut split, self.body[param].ty, signature.param(index));
            self.forwarding.insert(param, value);
        }
        let params: SmallVec<[Inst; 8]> = split.values.iter().filter_map(|value| value.as_inst()).collect();
        Interface { signature: self.split_signature(signature, split, &results), params }
    }

    fn split_parameter(&mut self, split: &mut Split, ty: Type, attrs: AttrSet) -> Value {
        if self.is_too_large_to_pass(ty) {
            return self.context.poison(ty).into();
        }
        if let Some(array) = self.passed_as_array(ty, split.width) {
            let elements: Vec<Value> = members(self.context, array)
                .map(|(element, _)| self.split_parameter(split, element, AttrSet::EMPTY))
                .collect();
            return self.vector_of(ty, &elements);
        }
        if ty.is_aggregate() {
            let values: Vec<Value> = members(self.context, ty)
                .map(|(member, _)| self.split_parameter(split, member, AttrSet::EMPTY))
                .collect();
            return self.aggregate(ty, &values);
        }
        let parts: Parts = self
            .part_types(ty)
            .into_iter()
            .map(|part| self.body.create(Op::Param, part, Flags::NONE, &[], &[]).into())
            .collect();
        self.add_parts(split, &parts, ty, attrs);
        self.received(ty, &parts)
    }

    fn split_argument(&mut self, split: &mut Split, value: Value, attrs: AttrSet) {
        let ty: Type = self.type_of(value);
        if self.is_too_large_to_pass(ty) {
            return;
        }
        if self.passed_as_array(ty, split.width).is_some() {
            return self
                .elements(value)
                .into_iter()
                .for_each(|element| self.split_argument(split, element, AttrSet::EMPTY));
        }
        if ty.is_aggregate() {
            for (index, _) in (0..).zip(members(self.context, ty)) {
                let member: Value = self.member(value, index);
                self.split_argument(split, member, AttrSet::EMPTY);
            }
            return;
        }
        let parts: Parts = self.extended_parts(value, attrs);
        self.add_parts(split, &parts, ty, attrs);
    }

    /// The parts of an argument or a result, with an odd integer extended as its attributes say.
    fn extended_parts(&mut self, value: Value, attrs: AttrSet) -> Parts {
        let extensions = [(AttrKind::SignExt, Op::SExt), (AttrKind::ZeroExt, Op::ZExt)];
        let extension: Option<Op> =
            extensions.into_iter().find(|&(kind, _)| self.context.attrs(attrs).has(kind)).map(|(_, op)| op);
        let value: Value =
            if let Shape::Promoted(_) = self.shape(self.type_of(value)) { self.widen(extension, value) } else { value };
        self.parts(value)
    }

    pub(super) fn expand_call(&mut self, operation: Operation<'_>) -> Value {
        let (op, operands) = self.without_bundles(operation);
        if op != operation.op {
            return self.emit(op, operation.ty, &operands);
        }
        let (&callee, arguments) = operation.operands.split_last().expect("a callee");
        if let Some(intrinsic) =
            self.context.as_global(callee).and_then(|callee| self.module[callee].as_function()?.intrinsic)
        {
            return self.expand_intrinsic(intrinsic, operation, arguments);
        }
        self.split_call(operation, |legalizer, op, ty, operands| legalizer.append(op, ty, Flags::NONE, operands, &[]))
    }

    /// A call without its operand bundles, which must be ones that can be ignored.
    fn without_bundles(&mut self, Operation { op, ty, operands }: Operation<'_>) -> (Op, Parts) {
        let signature: &SignatureData = self.context.signature_data(op.signature().expect("a call"));
        let mut operands: Parts = operands.into();
        if signature.bundles.is_empty() {
            return (op, operands);
        }
        if let Err(what) = abi::check_bundles(self.context, signature) {
            self.refuse(ty, what);
        }
        let callee: usize = operands.len() - 1;
        operands.drain(callee - signature.bundle_operand_count()..callee);
        (
            op.with_signature(self.context.signature(&SignatureData { bundles: Vec::new(), ..signature.clone() })),
            operands,
        )
    }

    /// The results are taken apart in a block of their own, on the edge to the normal target.
    pub(super) fn expand_invoke(
        &mut self,
        operation: Operation<'_>,
        [normal, unwind]: [Block; 2],
        original: Block,
    ) -> Value {
        let (op, operands) = self.without_bundles(operation);
        let value: Value =
            self.split_call(Operation { op, operands: &operands, ..operation }, |legalizer, op, ty, operands| {
                let (invoking, returned) = (legalizer.block, legalizer.body.append_block());
                let invoke: Inst = legalizer.end_block(op, ty, operands, &[returned, unwind], returned);
                if invoking != original {
                    legalizer.body.rename_predecessor(unwind, original, invoking);
                }
                invoke
            });
        self.append(Op::Br, Type::VOID, Flags::NONE, &[], &[normal]);
        value
    }

    /// Splits the arguments, lets `append` make the call from its operation, type and operands, and joins the results.
    fn split_call(
        &mut self,
        Operation { op, ty, operands }: Operation<'_>,
        append: impl FnOnce(&mut Self, Op, Type, &[Value]) -> Inst,
    ) -> Value {
        let signature: &SignatureData = self.context.signature_data(op.signature().expect("a call"));
        let (&callee, arguments) = operands.split_last().expect("a callee");
        self.check_vector_passing(self.context.as_global(callee), op.signature().expect("a call"));

        let declared: Option<&SignatureData> =
            self.declared_signature(callee).filter(|declared| declared.ty == signature.ty);
        let width: Width = self.passing_width(self.context.as_global(callee));
        let (results, mut split) = (self.results(ty, width), Split::new(width));
        let passed_on: Option<Value> = self.result_pointer.filter(|_| matches!(op, Op::Call(_, TailKind::MustTail)));
        let place: Option<Value> = matches!(results, Results::ThroughMemory)
            .then(|| passed_on.unwrap_or_else(|| self.aligned_temporary(ty, self.context.align_of(ty))));
        place.inspect(|&place| self.add_result_pointer(&mut split, place, ty));
        for (index, &argument) in arguments.iter().enumerate() {
            let from_callee =
                declared.iter().flat_map(|declared| self.context.attrs(declared.param(index)).iter().cloned());
            let attrs: AttrSet =
                self.context.attrs_with(signature.param(index), from_callee.filter(abi::is_passing_attr));
            self.split_argument(&mut split, argument, attrs);
        }
        let operands: Vec<Value> = split.values.iter().copied().chain([callee]).collect();
        let function_attrs =
            declared.iter().flat_map(|declared| self.context.attrs(declared.function_attrs).iter().cloned());
        let mut function_attrs: AttrSet = self.context.attrs_with(signature.function_attrs, function_attrs);
        if place.is_some() {
            // The callee now writes its result, whatever it promised about memory.
            function_attrs = self.context.attrs_filtered(function_attrs, |attr| attr.kind() != Some(AttrKind::Memory));
        }
        let signature = SignatureData { function_attrs, ..signature.clone() };
        let op: Op = match op.with_signature(self.split_signature(&signature, split, &results)) {
            // The callee now gets a pointer into this frame.
            Op::Call(signature, TailKind::Tail) if place.is_some() => Op::Call(signature, TailKind::None),

            op => op,
        };
        let call: Inst = append(self, op, self.result_type(&results), &operands);
        match (results, place) {
            // The callee leaves the result where this function's caller wants it.
            _ if passed_on.is_some() && place == passed_on => self.context.poison(ty).into(),
            (_, Some(place)) if self.shape(ty) == Shape::InMemory => self.join(ty, &[place]),
            (_, Some(place)) => self.load_at(ty, place, 0, Self::TEMPORARY),
            (Results::InRegisters(types), _) if types.len() != 1 => {
                let parts: Parts = self.results_of(call, &types);
                if self.passed_as_array(ty, width).is_some() {
                    self.vector_of(ty, &parts)
                } else {
                    self.received(ty, &parts)
                }
            }
            _ => self.received(ty, &[call.into()]),
        }
    }

    fn declared_signature(&self, callee: Value) -> Option<&'a SignatureData> {
        let module: &'a Module = self.module;
        Some(module.context.signature_data(module[module.context.as_global(callee)?].as_function()?.signature))
    }

    pub(super) fn expand_return(&mut self, value: Value) {
        let parts: Parts = match self.result_pointer {
            Some(_) if self.context.is_undef_or_poison(value) => Parts::new(),
            Some(pointer) => {
                self.store_at(value, pointer, 0, ir_core::Access::plain(ir_core::Align::ONE));
                Parts::new()
            }
            None if self.passed_as_array(self.type_of(value), self.passing_width(Some(self.function))).is_some() => {
                self.elements(value).into()
            }
            None => self.extended_parts(value, self.result_attrs),
        };
        self.append(Op::Ret, Type::VOID, Flags::NONE, &parts, &[]);
    }

    pub(super) fn expand_va_arg(&mut self, Operation { op, ty, operands }: Operation<'_>) -> Value {
        match self.shape(ty) {
            Shape::Promoted(container) if self.shape(container) == Shape::Legal => {
                let wide: Value = self.emit(op, container, operands);
                self.narrow(wide, ty)
            }
            Shape::Packed if self.register_count(ty) == 1 => {
                let register: Value = self.emit(op, super::vector::XMM, operands);
                self.received(ty, &[register])
            }
            _ => self.refuse(ty, "`va_arg` of an aggregate or a wide integer"),
        }
    }

    pub(super) fn expand_landing_pad(&mut self, Operation { op, ty, operands }: Operation<'_>) -> Value {
        let types: SmallVec<[Type; 4]> = self.part_types(ty);
        if types.len() > 2
            || self.shape(ty) == Shape::InMemory
            || types.iter().any(|ty| ty.is_float() || *ty == Type::I1)
        {
            return self.refuse(ty, "a `landingpad` of anything but a pointer and a selector");
        }
        let parts: Parts = self.append_with_results(op, &types, Flags::NONE, operands);
        self.join(ty, &parts)
    }

    pub(super) fn expand_resume(&mut self, exception: Value) {
        let pointer: Value = self.parts(exception).first().copied().unwrap_or(self.nothing());
        self.call_runtime("_Unwind_Resume", Type::VOID, &[pointer]);
        self.append(Op::Unreachable, Type::VOID, Flags::NONE, &[], &[]);
    }
}
