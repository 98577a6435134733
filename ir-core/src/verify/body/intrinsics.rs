//! Calls of intrinsics: what holds for all of them, and the rules of single ones that their types do not express.

use cranelift_entity::EntityRef;

use super::BodyChecker;
use super::calls::Call;
use crate::verify::checker::Check;
use crate::{
    Attr, AttrKind, AttrSetData, Constant, ConstantKind, Diagnostic, FloatPredicate, Global, Intrinsic, Md, Op,
    Primitive, Type, TypeKind, Value,
};

impl BodyChecker<'_, '_> {
    pub(super) fn intrinsic_call(&mut self, call: &Call<'_>, callee: Global, intrinsic: Intrinsic) -> Check {
        let (context, declaration) = (self.context, &self.module[callee]);
        if call.signature.ty != declaration.value_type {
            let (name, ty): (String, String) = (self.show_global(callee), self.show(call.signature.ty));
            let error = Diagnostic::error(format!("the intrinsic {name} is called as {ty}, which is not its type"));
            return Err(Box::new(
                error.with_label(declaration.offset, format!("declared as {}", self.show(declaration.value_type))),
            ));
        }
        // As in LLVM, a declaration's type only has to fit once it is called.
        if !self.valid.intrinsics.contains(callee.index()) {
            if intrinsic != Intrinsic::Other && intrinsic.overloads(context, call.signature.ty).is_none() {
                let message =
                    format!("`llvm.{}` can't have the type {}", intrinsic.spelling(), self.show(call.signature.ty));
                return Err(Box::new(Diagnostic::error(message).with_label(declaration.offset, "declared here")));
            }
            ensure!(
                !Intrinsic::is_debug_record(self.module.name(callee)),
                "this call of {} can't be read as a debug record, such as `#dbg_value(...)`",
                self.show_global(callee)
            );
            self.valid.intrinsics.insert(callee.index());
        }
        let is_callable: bool = match call.site.op {
            Op::Invoke(_) => matches!(intrinsic, Intrinsic::Other | Intrinsic::DoNothing),
            Op::CallBr(_) => intrinsic == Intrinsic::Other,
            _ => true,
        };
        ensure!(is_callable, "{} must be called with `call`", self.show_global(callee));
        let declared = context.signature_data(self.module.function(callee).signature);
        for (index, &argument) in call.arguments.iter().enumerate() {
            let attrs: &AttrSetData = context.attrs(declared.param(index));
            if intrinsic.is_immediate(index) || attrs.has(AttrKind::ImmArg) {
                self.immediate(argument, index, attrs)?;
            }
            let is_tile: bool = context.type_kind(call.site.types[index]) == TypeKind::Primitive(Primitive::X86Amx);
            ensure!(!(is_tile && argument.is_constant()), "an argument of type `x86_amx` can't be a constant");
        }
        if intrinsic == Intrinsic::Other && self.module.name(callee).starts_with(b"llvm.experimental.constrained.") {
            return self.constraints(call);
        }
        self.intrinsic_rules(call, intrinsic)
    }

    fn immediate(&self, argument: Value, index: usize, attrs: &AttrSetData) -> Check {
        let context = self.context;
        let is_number = |&constant: &Constant| {
            self.is_plain_int(constant) || matches!(context.constant_kind(constant), ConstantKind::Float(_))
        };
        let Some(number) = argument.as_constant().filter(is_number) else {
            fail!("argument {} of this intrinsic must be a plain number", index + 1);
        };
        if let Some(Attr::Ranges(_, ranges)) = attrs.get(AttrKind::Range)
            && let [(start, end)] = **ranges
        {
            let [start, number, end] = [start, number, end].map(|constant| context.as_big_signed(constant));
            let is_inside: bool =
                if start <= end { start <= number && number < end } else { start <= number || number < end };
            ensure!(is_inside, "argument {} of this intrinsic is outside its `range`", index + 1);
        }
        Ok(())
    }

    /// The rounding mode and the exception behavior of a constrained floating-point operation.
    fn constraints(&self, call: &Call<'_>) -> Check {
        const BEHAVIORS: [&str; 3] = ["fpexcept.ignore", "fpexcept.maytrap", "fpexcept.strict"];
        const MODES: [&str; 6] = [
            "round.dynamic",
            "round.tonearest",
            "round.downward",
            "round.upward",
            "round.towardzero",
            "round.tonearestaway",
        ];
        let text = |&argument: &Value| str::from_utf8(self.context.md_bytes(self.metadata_argument(argument))?).ok();
        let mut texts = call.arguments.iter().rev().map(text);
        let is_behavior: bool = texts.next().flatten().is_some_and(|text| BEHAVIORS.contains(&text));
        ensure!(is_behavior, "the last argument must be one of {BEHAVIORS:?}");
        let is_mode = |text: &str| MODES.contains(&text) || FloatPredicate::from_spelling(text).is_some();
        ensure!(texts.flatten().all(is_mode), "the rounding mode must be one of {MODES:?}");
        Ok(())
    }

    fn intrinsic_rules(&mut self, call: &Call<'_>, intrinsic: Intrinsic) -> Check {
        use Intrinsic::*;
        let context = self.context;
        let (name, result, types): (&str, Type, &[Type]) = (intrinsic.spelling(), call.site.result, call.site.types);
        let number = |index: usize| -> u64 { context.as_unsigned(call.arguments[index]).unwrap_or(u64::MAX) };
        let (element, bits): (Type, u32) =
            (context.scalar_type(result), context.scalar_bits(context.scalar_type(result)));
        let same_length = |ty: Type| -> Check {
            ensure!(
                self.shape(ty) == self.shape(result),
                "the result and the operand of `llvm.{name}` differ in length"
            );
            Ok(())
        };
        match intrinsic {
            LifetimeStart | LifetimeEnd => {
                let is_slot: bool = matches!(self.definition(call.arguments[0]), Some((_, Op::Alloca(..))));
                ensure!(
                    is_slot || context.is_undef_or_poison(call.arguments[0]),
                    "`llvm.{name}` can only be used on an `alloca`"
                );
            }
            Assume => self.assumptions(call)?,
            BSwap => ensure!(bits % 16 == 0, "`llvm.bswap` needs an even number of bytes"),
            Prefetch => ensure!(
                number(1) < 2 && number(2) < 4 && number(3) < 2,
                "an argument of `llvm.prefetch` is out of range"
            ),
            IsFpClass => ensure!(number(1) <= 0x3ff, "the mask of `llvm.is.fpclass` has unknown bits"),
            SCmp | UCmp => {
                ensure!(bits >= 2, "the result of `llvm.{name}` needs at least two bits");
                same_length(types[0])?;
            }
            FpToSiSat | FpToUiSat | LRound | LLRound | LRint | LLRint => same_length(types[0])?,
            LdExp => same_length(types[1])?,
            PtrMask => {
                let width: Option<u32> = element.address_space().map(|space| context.data_layout().index_bits(space));
                ensure!(
                    width == context.scalar_type(types[1]).int_bits(),
                    "`llvm.ptrmask` takes a pointer, and a mask as wide as an index"
                );
                same_length(types[1])?;
            }
            ReduceAdd | ReduceMul | ReduceAnd | ReduceOr | ReduceXor | ReduceSMax | ReduceSMin | ReduceUMax
            | ReduceUMin => {
                ensure!(element.is_int(), "`llvm.{name}` works on integers");
            }
            ReduceFAdd | ReduceFMul | ReduceFMax | ReduceFMin | ReduceFMaximum | ReduceFMinimum => {
                ensure!(element.is_float(), "`llvm.{name}` works on floating-point numbers");
            }
            StepVector => ensure!(element.is_int() && bits >= 8, "`llvm.stepvector` gives integers of at least 8 bits"),
            ActiveLaneMask => ensure!(element == Type::I1, "`llvm.{name}` gives a vector of `i1`"),
            VectorInsert => self.subvector(result, types[1], number(2))?,
            VectorExtract => self.subvector(types[0], result, number(1))?,
            SMulFix | SMulFixSat | SDivFix | SDivFixSat => {
                ensure!(number(2) < bits.into(), "the scale must be below the width")
            }
            UMulFix | UMulFixSat | UDivFix | UDivFixSat => {
                ensure!(number(2) <= bits.into(), "the scale can't exceed the width")
            }
            AtomicMemCpy | AtomicMemMove | AtomicMemSet => {
                ensure!(number(3).is_power_of_two(), "the element size must be a power of two");
                let align = |index: usize| context.attrs(call.signature.param(index)).int(AttrKind::Align);
                let is_aligned: bool =
                    align(0) >= Some(number(3)) && (intrinsic == AtomicMemSet || align(1) >= Some(number(3)));
                ensure!(is_aligned, "each pointer needs an `align` of at least the element size");
            }
            ThreadLocalAddress => {
                let is_thread_local = |global: Global| self.module[global].thread_local.is_some();
                ensure!(
                    context.as_global(call.arguments[0]).is_some_and(is_thread_local),
                    "`llvm.{name}` takes a thread-local global"
                );
            }
            NoAliasScopeDecl => {
                let list: Md = self.metadata_argument(call.arguments[0]);
                ensure!(context.md_fields(list).len() == 1, "`llvm.{name}` takes a list of one scope");
                self.scope_list(list)?;
            }
            _ => self.frame_rules(call, intrinsic)?,
        }
        Ok(())
    }

    /// The intrinsics that concern the function that calls them.
    fn frame_rules(&self, call: &Call<'_>, intrinsic: Intrinsic) -> Check {
        use Intrinsic::*;
        let (name, header): (&str, _) = (intrinsic.spelling(), &self.module[self.function]);
        let is_slot = |&value: &Value| matches!(self.definition(value), Some((_, Op::Alloca(..))));
        match intrinsic {
            VaStart => ensure!(
                self.context.function_parts(header.value_type).variadic,
                "`llvm.va_start` needs a variadic function"
            ),
            LocalEscape => {
                let is_valid: bool = call.site.block == self.body.entry()
                    && call.arguments.iter().all(|value| is_slot(value) || self.context.is_zero(*value));
                ensure!(is_valid, "`llvm.{name}` must be in the entry block, and take `alloca`s");
            }
            LocalRecover => {
                let parent =
                    self.context.as_global(call.arguments[0]).and_then(|global| self.module[global].as_function());
                ensure!(parent.is_some_and(|parent| parent.defined), "`llvm.{name}` takes a function of this module");
            }
            StackProtector => ensure!(is_slot(&call.arguments[1]), "the slot of `llvm.{name}` must be an `alloca`"),
            GcRoot | GcRead | GcWrite => {
                ensure!(
                    self.module.function(self.function).gc.is_some(),
                    "`llvm.{name}` needs a function that has a `gc`"
                );
                let is_root: bool = is_slot(&call.arguments[0]) && call.arguments[1].is_constant();
                ensure!(intrinsic != GcRoot || is_root, "`llvm.gcroot` takes an `alloca` and a constant");
            }
            Guard | Deoptimize => {
                let has_state: bool =
                    call.signature.bundles.iter().any(|bundle| self.context.bytes(bundle.tag) == b"deopt");
                ensure!(has_state, "`llvm.{name}` needs a \"deopt\" bundle");
                if intrinsic == Deoptimize {
                    self.followed_by_return(call.site, "`llvm.experimental.deoptimize`")?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn metadata_argument(&self, argument: Value) -> Md {
        match argument.as_constant().map(|constant| self.context.constant_kind(constant)) {
            Some(ConstantKind::Metadata(md)) => md,
            _ => Md::NULL,
        }
    }

    fn subvector(&self, whole: Type, part: Type, index: u64) -> Check {
        self.expect_type("the subvector's element", self.context.scalar_type(part), self.context.scalar_type(whole))?;
        let (Some(whole), Some(part)) = (self.shape(whole), self.shape(part)) else { return Ok(()) };
        ensure!(index.is_multiple_of(part.0.into()), "the index must be a multiple of the subvector's length");
        ensure!(
            whole.1 != part.1 || index.saturating_add(part.0.into()) <= whole.0.into(),
            "the subvector overruns the vector"
        );
        Ok(())
    }

    /// The bundles of an `llvm.assume`, each of which states an attribute.
    fn assumptions(&self, call: &Call<'_>) -> Check {
        let mut types: &[Type] = &call.site.types[call.arguments.len()..];
        let is_true: bool = call.arguments[0] == Constant::TRUE.into();
        ensure!(
            call.signature.bundles.is_empty() || is_true,
            "`llvm.assume` with bundles must have the condition `true`"
        );
        for bundle in &call.signature.bundles {
            let tag = String::from_utf8_lossy(self.context.bytes(bundle.tag));
            let own: &[Type] = types.split_off(..bundle.operand_count as usize).unwrap_or_default();
            let fits: bool = match (&*tag, own) {
                ("ignore", _) => true,
                ("separate_storage", _) => matches!(own, [first, second] if first.is_ptr() && second.is_ptr()),
                ("align", [pointer, numbers @ ..]) => {
                    pointer.is_ptr() && matches!(numbers.len(), 1 | 2) && numbers.iter().all(|ty| ty.is_int())
                }
                _ => match AttrKind::from_spelling(&tag).map(AttrKind::shape) {
                    Some(crate::AttrShape::Int) => matches!(own, [_, number] if number.is_int()),
                    Some(_) => own.len() <= 1,
                    None => fail!("the bundle \"{tag}\" of `llvm.assume` must be named after an attribute"),
                },
            };
            ensure!(fits, "the assumption \"{tag}\" can't have these operands");
        }
        Ok(())
    }
}
