//! `call`, `invoke` and `callbr`: arguments, callees, bundles, `musttail` and inline assembly.

use cranelift_entity::EntityRef;

use super::{BodyChecker, Site};
use crate::verify::attributes::Position;
use crate::verify::checker::Check;
use crate::{
    Attr, AttrKind, AttrSet, AttrSetData, Bundle, ConstantKind, Convention, Diagnostic, Function, FunctionType, Global,
    InlineAsm, Inst, Op, Signature, SignatureData, TailKind, Type, Value,
};

/// The attributes that decide how an argument is passed.
const PASSING: [AttrKind; 10] = {
    use AttrKind::*;
    [StructRet, ByVal, InAlloca, InReg, AlignStack, SwiftSelf, SwiftAsync, SwiftError, Preallocated, ByRef]
};

/// A call, taken apart.
pub(super) struct Call<'a> {
    pub site: &'a Site<'a>,
    pub signature: &'a SignatureData,
    pub parts: FunctionType<'a>,
    pub arguments: &'a [Value],
    /// The operands of the bundles.
    pub bundled: &'a [Value],
}

impl BodyChecker<'_, '_> {
    pub(super) fn call(&mut self, site: &Site<'_>, signature: Signature) -> Check {
        self.signature(signature)?;
        let signature: &SignatureData = self.context.signature_data(signature);
        let Some((&callee, operands)) = site.operands.split_last() else { return site.malformed() };
        let Some(count) = operands.len().checked_sub(signature.bundle_operand_count()) else { return site.malformed() };
        let (arguments, bundled) = operands.split_at(count);
        let call = Call { site, signature, parts: self.context.function_parts(signature.ty), arguments, bundled };
        self.expect_type("the result", site.result, call.parts.result)?;
        self.expect_pointer("the callee", site.types[operands.len()])?;
        self.arguments(&call)?;
        self.bundles(&call)?;
        if signature.convention != Convention::C {
            let name: &str = signature.convention.spelling().unwrap_or_default();
            let is_entry_point: bool =
                name.ends_with("_kernel") || name.starts_with("amdgpu_") && !name.starts_with("amdgpu_gfx");
            let is_intrinsic: bool = self.module.called_intrinsic(self.body, site.inst).is_some();
            ensure!(!is_entry_point || is_intrinsic, "a `{name}` function can't be called");
        }
        match (site.op, site.targets) {
            (Op::Call(_, TailKind::MustTail), _) => self.must_tail(&call)?,
            (Op::Invoke(_), &[_, unwind]) => self.unwind_edge(unwind)?,
            (Op::Call(..), _) | (Op::CallBr(_), [_, ..]) => {}
            _ => return site.malformed(),
        }
        match callee.as_constant().map(|constant| (constant, self.context.constant_kind(constant))) {
            Some((_, ConstantKind::Global(global))) => self.direct_call(&call, global),
            Some((_, ConstantKind::InlineAsm(asm))) => self.inline_asm(&call, asm),
            Some((constant, _)) => self.constant(constant).and_then(|()| self.ordinary_call(&call, None)),
            None => self.ordinary_call(&call, None),
        }
    }

    fn arguments(&mut self, call: &Call<'_>) -> Check {
        let (given, wanted): (usize, usize) = (call.arguments.len(), call.parts.params.len());
        let fits: bool = given == wanted || (call.parts.variadic && given > wanted);
        ensure!(
            fits,
            "the number of arguments is {given}, but the type {} needs {wanted}",
            self.show(call.signature.ty)
        );
        ensure!(call.signature.param_attrs.len() <= given, "there are attributes after the last argument");
        for (index, (&argument, &ty)) in call.arguments.iter().zip(call.site.types).enumerate() {
            match call.parts.params.get(index) {
                Some(&param) if param == ty || param == Type::METADATA => {}
                Some(&param) => {
                    fail!("argument {} has type {}, but must have type {}", index + 1, self.show(ty), self.show(param))
                }
                None => {
                    let set: AttrSet = call.signature.param(index);
                    self.attribute_set(set, Position::Parameter, ty)?;
                    ensure!(!self.context.attrs(set).has(AttrKind::StructRet), "a variadic argument can't be `sret`");
                }
            }
            let is_metadata = |constant| matches!(self.context.constant_kind(constant), ConstantKind::Metadata(_));
            if let Some(constant) =
                argument.as_constant().filter(|&constant| ty != Type::METADATA || !is_metadata(constant))
            {
                self.constant(constant)?;
            }
        }
        for (index, (&set, &argument)) in call.signature.param_attrs.iter().zip(call.arguments).enumerate() {
            let attrs: &AttrSetData = self.context.attrs(set);
            ensure!(!attrs.has(AttrKind::InAlloca) || index + 1 == given, "`inalloca` must be on the last argument");
            let is_slot: bool = !attrs.has(AttrKind::SwiftError) || self.is_swift_error(argument);
            ensure!(is_slot, "a `swifterror` argument must be a `swifterror` parameter or `alloca`");
            if attrs.has(AttrKind::InAlloca)
                && let Some((_, Op::Alloca(_, allocation))) = self.definition(argument)
            {
                ensure!(allocation.inalloca, "an `inalloca` argument must come from an `alloca inalloca`");
            }
        }
        Ok(())
    }

    fn direct_call(&mut self, call: &Call<'_>, global: Global) -> Check {
        let function: Option<&Function> = self.module[global].as_function();
        match function.and_then(|function| function.intrinsic) {
            Some(intrinsic) => self.intrinsic_call(call, global, intrinsic),
            None => self.ordinary_call(call, function.map(|_| global)),
        }?;
        self.address(global, call.site.types[call.site.types.len() - 1])
    }

    /// Checks a call of anything but an intrinsic or inline assembly.
    fn ordinary_call(&self, call: &Call<'_>, callee: Option<Global>) -> Check {
        let context = self.context;
        ensure!(!matches!(call.site.op, Op::CallBr(_)), "`callbr` can only call inline assembly");
        self.ordinary_signature(call.signature)?;
        if context.attrs(call.signature.function_attrs).has(AttrKind::Speculatable) {
            let agrees: bool =
                callee.is_some_and(|callee| self.module.function_attrs(callee).has(AttrKind::Speculatable));
            ensure!(agrees, "a call can only be `speculatable` if its callee is");
        }
        let has_its_type = |&callee: &Global| self.module[callee].value_type == call.signature.ty;
        callee.filter(has_its_type).map_or(Ok(()), |callee| self.inlinable_call(call.site, callee))
    }

    fn bundles(&mut self, call: &Call<'_>) -> Check {
        let context = self.context;
        let mut operands: &[Value] = call.bundled;
        let mut seen: Vec<&[u8]> = Vec::new();
        for &Bundle { tag, operand_count } in &call.signature.bundles {
            let (tag, own) = (context.bytes(tag), operands.split_off(..operand_count as usize).unwrap_or_default());
            let is_number = |value: Value, ty: Type| {
                context.as_unsigned(value).is_some() && self.body.value_type(context, value) == ty
            };
            let fits: bool = match (tag, own) {
                (b"deopt" | b"gc-transition" | b"gc-live", _) | (b"cfguardtarget", [_]) => true,
                (b"funclet", &[pad]) => matches!(self.definition(pad), Some((_, Op::CatchPad | Op::CleanupPad))),
                (b"preallocated" | b"convergencectrl", &[token]) => self.body.value_type(context, token) == Type::TOKEN,
                (b"kcfi", &[hash]) => is_number(hash, Type::I32),
                (b"ptrauth", &[key, discriminator]) => {
                    let is_direct: bool = self.module.direct_callee(self.body, call.site.inst).is_some();
                    !is_direct && is_number(key, Type::I32) && self.body.value_type(context, discriminator) == Type::I64
                }
                (b"cfguardtarget" | b"funclet" | b"preallocated" | b"convergencectrl" | b"kcfi" | b"ptrauth", _) => {
                    false
                }
                // Its operand is a function of the runtime, which may be an intrinsic.
                (b"clang.arc.attachedcall", &[function]) if context.as_global(function).is_some() => continue,
                _ => {
                    self.bundle_operands(own)?;
                    continue;
                }
            };
            let name = String::from_utf8_lossy(tag);
            ensure!(fits, "a \"{name}\" bundle can't have these operands here");
            ensure!(!seen.contains(&tag), "a call can have only one \"{name}\" bundle");
            seen.push(tag);
            self.bundle_operands(own)?;
        }
        Ok(())
    }

    fn bundle_operands(&mut self, operands: &[Value]) -> Check {
        let context = self.context;
        let constants = operands.iter().filter_map(|operand| operand.as_constant());
        let mut ordinary =
            constants.filter(|&constant| !matches!(context.constant_kind(constant), ConstantKind::Metadata(_)));
        ordinary.try_for_each(|constant| self.constant(constant))
    }

    fn must_tail(&self, call: &Call<'_>) -> Check {
        let context = self.context;
        let caller: &SignatureData = context.signature_data(self.module.function(self.function).signature);
        let own: FunctionType<'_> = context.function_parts(caller.ty);
        let mismatch = |what: &str| -> Check {
            let error = Diagnostic::error(format!("a `musttail` call must have the same {what} as its caller"));
            Err(Box::new(error.with_label(self.module[self.function].offset, "the caller")))
        };
        self.followed_by_return(call.site, "a `musttail` call")?;
        if own.result != call.parts.result || own.variadic != call.parts.variadic {
            return mismatch("result type and `...`");
        }
        if caller.convention != call.signature.convention {
            return mismatch("calling convention");
        }
        let passing = |set: AttrSet| -> Vec<Option<&Attr>> {
            let attrs: &AttrSetData = context.attrs(set);
            let is_copied: bool = attrs.has(AttrKind::ByVal) || attrs.has(AttrKind::ByRef);
            let kinds = PASSING.into_iter().chain(is_copied.then_some(AttrKind::Align));
            kinds.map(|kind| attrs.get(kind)).collect()
        };
        if matches!(caller.convention.spelling(), Some("tailcc" | "swifttailcc")) {
            use AttrKind::{ByRef, InAlloca, InReg, Preallocated, SwiftError};
            let mut sets = caller.param_attrs.iter().chain(&call.signature.param_attrs).map(|&set| context.attrs(set));
            let forbidden = sets.find_map(|attrs| {
                [InAlloca, InReg, SwiftError, Preallocated, ByRef].into_iter().find(|&kind| attrs.has(kind))
            });
            ensure!(!own.variadic, "a variadic `musttail` call can't use this calling convention");
            return forbidden.map_or(Ok(()), |kind| {
                fail!("`musttail` with this calling convention can't pass `{}`", kind.spelling())
            });
        }
        if own.params != call.parts.params && self.module.called_intrinsic(self.body, call.site.inst).is_none() {
            return mismatch("parameter types");
        }
        if (0..own.params.len()).any(|index| passing(caller.param(index)) != passing(call.signature.param(index))) {
            return mismatch("attributes for passing arguments");
        }
        Ok(())
    }

    /// Checks that a `ret` of its result comes straight after `what`, with at most a `bitcast` between them.
    pub(super) fn followed_by_return(&self, site: &Site<'_>, what: &str) -> Check {
        let body = self.body;
        let after: &[Inst] = &body[site.block].insts[self.scratch.places[site.inst.index()].1 as usize..];
        let (result, last): (Inst, Option<Inst>) = match *after {
            [cast, last] if body[cast].op == Op::BitCast && body.operands(cast) == [site.inst.into()] => {
                (cast, Some(last))
            }
            _ => (site.inst, after.first().copied()),
        };
        let is_result = |&value: &Value| value == result.into() || self.context.is_undef_or_poison(value);
        match last {
            Some(last) if body[last].op == Op::Ret && body.operands(last).iter().all(is_result) => Ok(()),
            _ => self.fail_beside(
                format!("{what} must be followed by a `ret` of its result"),
                last.unwrap_or(site.inst),
                "this follows it",
            ),
        }
    }

    fn inline_asm(&self, call: &Call<'_>, asm: &InlineAsm) -> Check {
        ensure!(!call.parts.variadic, "inline assembly can't be variadic");
        ensure!(
            !matches!(call.site.op, Op::Call(_, TailKind::MustTail)),
            "inline assembly can't be called with `musttail`"
        );
        let text: &[u8] = self.context.bytes(asm.constraints);
        let (mut outputs, mut inputs, mut labels): (u64, usize, usize) = (0, 0, 0);
        let mut last_rank: u8 = 0;
        for constraint in text.split(|&byte| byte == b',').filter(|_| !text.is_empty()) {
            let is_indirect: bool = matches!(constraint, [b'*', ..] | [b'=', b'*', ..]);
            let rank: u8 = match constraint {
                [] | [b'=' | b'~' | b'*' | b'!'] => fail!("a constraint is empty"),
                [b'=', ..] => 0,
                [b'~', ..] => 2,
                _ => 1,
            };
            ensure!(rank >= last_rank, "constraints must be in this order: outputs, inputs and labels, clobbers");
            last_rank = rank;
            match constraint[0] {
                b'~' => {}
                b'!' => labels += 1,
                b'=' if !is_indirect => outputs += 1,
                _ => {
                    let has_type: bool = self.context.attrs(call.signature.param(inputs)).has(AttrKind::ElementType);
                    ensure!(
                        has_type == is_indirect,
                        "an argument needs `elementtype` exactly when its constraint has a `*`"
                    );
                    inputs += 1;
                }
            }
        }
        let result: Type = call.parts.result;
        let fits: bool = match outputs {
            0 => result == Type::VOID,
            1 => result != Type::VOID && !result.is_struct(),
            _ => result.is_struct() && self.context.member_count(result) == Some(outputs),
        };
        ensure!(fits, "the constraints have {outputs} outputs, which can't be returned as {}", self.show(result));
        ensure!(
            inputs == call.arguments.len(),
            "the number of arguments is {}, but the constraints need {inputs}",
            call.arguments.len()
        );
        let indirect: usize = if let Op::CallBr(_) = call.site.op { call.site.targets.len() - 1 } else { 0 };
        ensure!(labels == indirect, "the constraints have {labels} labels, but there are {indirect} indirect targets");
        Ok(())
    }
}
