//! Variables, aliases, ifuncs and the headers of functions.

use super::checker::{Check, Checker};
use super::types::is_value_type;
use crate::{
    AttrKind, AttrSetData, Constant, ConstantKind, Convention, DllStorage, Function, FunctionType, Global, GlobalData,
    GlobalKind, HashSet, Linkage, Op, SignatureData, Type, TypeKind, UnnamedAddr, Variable, Visibility,
};

/// The longest chain of aliases. Real ones have two or three links.
const LONGEST_ALIAS_CHAIN: usize = 1000;

impl Checker<'_> {
    /// Checks a global, apart from its body.
    pub fn global(&mut self, global: Global) -> Check {
        let data: &GlobalData = &self.module[global];
        self.ty(data.value_type)?;
        data.constants().try_for_each(|constant| self.constant(constant))?;
        linkage(data)?;
        match data.kind {
            GlobalKind::Variable(ref variable) => self.variable(self.module.name(global), data, variable)?,
            GlobalKind::Function(ref function) => self.function_header(data, function)?,
            GlobalKind::Alias(target) => self.alias(data, target)?,
            GlobalKind::IFunc(resolver) => self.ifunc(data, resolver)?,
        }
        self.global_attachments(global)
    }

    fn variable(&self, name: &[u8], data: &GlobalData, variable: &Variable) -> Check {
        let ty: Type = data.value_type;
        ensure!(is_value_type(ty) && !Self::is_for_intrinsics(ty), "a variable can't have type {}", self.show(ty));
        ensure!(!self.is_scalable(ty), "a variable can't have the scalable type {}", self.show(ty));
        ensure!(data.linkage != Linkage::Appending || ty.is_array(), "only an array can have `appending` linkage");
        let is_model = |name: &[u8]| matches!(name, b"tiny" | b"small" | b"kernel" | b"medium" | b"large");
        ensure!(
            variable.code_model.is_none_or(|model| is_model(self.context.bytes(model))),
            "a code model is tiny, small, kernel, medium or large"
        );
        if let Some(initializer) = variable.initializer {
            self.expect_type("the initializer", self.context.constant_type(initializer), ty)?;
            self.expect_sized("the initializer's type", ty)?;
            if data.linkage == Linkage::Common {
                ensure!(self.context.is_zero(initializer), "a `common` variable must be initialized to zero");
                ensure!(!variable.constant, "a `common` variable can't be `constant`");
                ensure!(data.comdat.is_none(), "a `common` variable can't be in a comdat");
            }
        }
        if name.starts_with(b"llvm.") { self.special_variable(name, data, variable) } else { Ok(()) }
    }

    fn special_variable(&self, name: &[u8], data: &GlobalData, variable: &Variable) -> Check {
        let context = self.context;
        let is_used_list: bool = matches!(name, b"llvm.used" | b"llvm.compiler.used");
        if !is_used_list && !matches!(name, b"llvm.global_ctors" | b"llvm.global_dtors") {
            return Ok(());
        }
        ensure!(
            variable.initializer.is_none() || data.linkage == Linkage::Appending,
            "this list needs `appending` linkage"
        );
        let TypeKind::Array { element, length } = context.type_kind(data.value_type) else { return Ok(()) };
        if !is_used_list {
            let code: Type = Type::pointer(context.data_layout().program_address_space);
            let is_entry: bool = matches!(context.type_kind(element),
                TypeKind::Struct { fields: &[Type::I32, function, key], .. } if function == code && key.is_ptr());
            ensure!(is_entry, "each entry must be a `{{ i32, ptr, ptr }}`: a priority, a function and a key");
            return Ok(());
        }
        self.expect_pointer("each member", element)?;
        let Some(initializer) = variable.initializer.filter(|_| length > 0) else { return Ok(()) };
        let is_named =
            |&member: &Constant| self.cast_global(member).is_some_and(|global| self.module[global].name.is_some());
        let members: &[Constant] = context.constant_operands(initializer);
        ensure!(!members.is_empty() && members.iter().all(is_named), "each member must be a global that has a name");
        Ok(())
    }

    /// The global whose address a constant is, in any address space.
    fn cast_global(&self, constant: Constant) -> Option<Global> {
        match self.context.constant_kind(constant) {
            ConstantKind::Expr(expr) if expr.op == Op::AddrSpaceCast => self.cast_global(expr.operands[0]),
            _ => self.context.as_global(constant),
        }
    }

    fn alias(&self, data: &GlobalData, target: Constant) -> Check {
        ensure!(
            !matches!(data.linkage, Linkage::Common | Linkage::Appending | Linkage::ExternWeak),
            "an alias can't have `{}` linkage",
            data.linkage.spelling()
        );
        self.expect_type("the aliasee", self.context.constant_type(target), Type::pointer(data.address_space))?;
        let is_address: bool =
            matches!(self.context.constant_kind(target), ConstantKind::Global(_) | ConstantKind::Expr(_));
        ensure!(is_address, "the aliasee must be a global or a constant expression");
        let mut pending: Vec<(Constant, usize)> = vec![(target, 0)];
        let mut seen: HashSet<(Constant, usize)> = HashSet::default();
        while let Some((constant, links)) = pending.pop() {
            ensure!(
                links < LONGEST_ALIAS_CHAIN,
                "these aliases form a cycle, or a chain of over {LONGEST_ALIAS_CHAIN}"
            );
            if !seen.insert((constant, links)) {
                continue;
            }
            pending.extend(self.context.constant_operands(constant).iter().map(|&operand| (operand, links)));
            let Some(global) = self.context.as_global(constant) else { continue };
            let aliasee: &GlobalData = &self.module[global];
            let is_elsewhere = |data: &GlobalData| data.linkage == Linkage::AvailableExternally;
            ensure!(
                !aliasee.is_declaration(),
                "an alias must point to a definition, and {} is none",
                self.show_global(global)
            );
            ensure!(
                is_elsewhere(aliasee) == is_elsewhere(data),
                "either both or neither of an alias and its aliasee must be `available_externally`"
            );
            if let GlobalKind::Alias(next) = aliasee.kind {
                ensure!(
                    !aliasee.linkage.is_interposable(),
                    "the linker may replace the alias {}",
                    self.show_global(global)
                );
                pending.push((next, links + 1));
            }
        }
        Ok(())
    }

    fn ifunc(&self, data: &GlobalData, resolver: Constant) -> Check {
        ensure!(
            !matches!(
                data.linkage,
                Linkage::Common | Linkage::Appending | Linkage::ExternWeak | Linkage::AvailableExternally
            ),
            "an ifunc can't have `{}` linkage",
            data.linkage.spelling()
        );
        self.expect_type("the resolver", self.context.constant_type(resolver), Type::pointer(data.address_space))?;
        let through_alias = |&global: &Global| match self.module[global].kind {
            GlobalKind::Alias(target) => self.cast_global(target),
            _ => None,
        };
        let chain = std::iter::successors(self.cast_global(resolver), through_alias).take(LONGEST_ALIAS_CHAIN);
        let Some(function) =
            chain.last().map(|global| &self.module[global]).filter(|data| data.as_function().is_some())
        else {
            fail!("the resolver of an ifunc must be a function");
        };
        let is_defined: bool = !function.is_declaration() && function.linkage != Linkage::AvailableExternally;
        ensure!(is_defined, "the resolver of an ifunc must be defined in this module");
        self.expect_pointer("the resolver's result", self.context.function_parts(function.value_type).result)
    }

    /// Checks that a function or a call has nothing that only an intrinsic may have.
    pub fn ordinary_signature(&self, signature: &SignatureData) -> Check {
        if let Some(ty) = self.context.type_operands(signature.ty).find(|&ty| Self::is_for_intrinsics(ty)) {
            fail!("only an intrinsic can take or return {}", self.show(ty));
        }
        let is_special = |attrs: &AttrSetData| attrs.has(AttrKind::ImmArg) || attrs.has(AttrKind::ElementType);
        let has_special: bool = signature.param_attrs.iter().any(|&set| is_special(self.context.attrs(set)));
        ensure!(!has_special, "`immarg` and `elementtype` are only for intrinsics");
        Ok(())
    }

    fn function_header(&mut self, data: &GlobalData, function: &Function) -> Check {
        let context = self.context;
        self.signature(function.signature)?;
        let signature: &SignatureData = context.signature_data(function.signature);
        let (parts, attrs) = (context.function_parts(signature.ty), context.attrs(signature.function_attrs));
        self.expect_type("the function", data.value_type, signature.ty)?;
        ensure!(
            !matches!(data.linkage, Linkage::Common | Linkage::Appending),
            "a function can't have `{}` linkage",
            data.linkage.spelling()
        );
        ensure!(signature.param_attrs.len() <= parts.params.len(), "there are attributes after the last parameter");
        ensure!(
            signature.bundles.is_empty() && data.thread_local.is_none(),
            "a function has what only a call or a variable can have"
        );
        ensure!(function.defined || function.personality.is_none(), "a declaration can't have a personality");
        ensure!(!attrs.has(AttrKind::Builtin), "`builtin` is an attribute of a call, not of a function");
        let has_unnamed_addr: bool = data.unnamed_addr == Some(UnnamedAddr::Global);
        ensure!(!attrs.has(AttrKind::JumpTable) || has_unnamed_addr, "`jumptable` needs `unnamed_addr`");
        let params = signature.param_attrs.iter().map(|&set| context.attrs(set));
        let has_sret: bool = params.clone().any(|param| param.has(AttrKind::StructRet));
        ensure!(!has_sret || parts.result == Type::VOID, "a function with an `sret` parameter must return `void`");
        convention(signature, parts, params.clone().next())?;
        if function.intrinsic.is_some() {
            ensure!(!function.defined, "a name that begins with `llvm.` is an intrinsic's, which can't be defined");
            return Ok(());
        }
        self.ordinary_signature(signature)
    }
}

fn linkage(data: &GlobalData) -> Check {
    let is_external: bool = matches!(data.linkage, Linkage::External | Linkage::ExternWeak);
    let is_defined_elsewhere: bool = data.is_declaration() || data.linkage == Linkage::AvailableExternally;
    let name: &str = data.linkage.spelling();
    ensure!(is_external || !data.is_declaration(), "a declaration can't have `{name}` linkage");
    ensure!(data.linkage != Linkage::ExternWeak || data.is_declaration(), "a definition can't have `{name}` linkage");
    ensure!(!is_defined_elsewhere || data.comdat.is_none(), "only a definition can be in a comdat");
    let is_plain: bool = data.visibility == Visibility::Default && data.dll_storage.is_none();
    ensure!(
        !data.linkage.is_local() || is_plain,
        "with `{name}` linkage there can be no visibility and no DLL storage class"
    );
    match data.dll_storage {
        Some(DllStorage::Export) => ensure!(data.visibility != Visibility::Hidden, "`dllexport` can't be `hidden`"),
        Some(DllStorage::Import) => {
            ensure!(
                !data.is_dso_local() && data.visibility == Visibility::Default,
                "`dllimport` can't be `dso_local`, `hidden` or `protected`"
            );
            ensure!(is_defined_elsewhere, "`dllimport` is for what another module defines");
        }
        None => {}
    }
    Ok(())
}

fn convention(signature: &SignatureData, parts: FunctionType<'_>, first: Option<&AttrSetData>) -> Check {
    if signature.convention == Convention::C {
        return Ok(());
    }
    let name: &str = signature.convention.spelling().unwrap_or_default();
    let must_return_void: bool =
        matches!(name, "amdgpu_kernel" | "spir_kernel" | "amdgpu_cs_chain" | "amdgpu_cs_chain_preserve");
    ensure!(!must_return_void || parts.result == Type::VOID, "a `{name}` function must return `void`");
    let is_fixed: bool = must_return_void
        || name.starts_with("amdgpu_") && name != "amdgpu_gfx"
        || matches!(name, "fastcc" | "coldcc" | "intel_ocl_bicc" | "ptx_kernel" | "ptx_device");
    ensure!(!is_fixed || !parts.variadic, "a `{name}` function can't be variadic");
    let takes_frame: bool = parts.params.is_empty() || first.is_some_and(|attrs| attrs.has(AttrKind::ByVal));
    ensure!(name != "x86_intrcc" || takes_frame, "the first parameter of an interrupt handler must be `byval`");
    Ok(())
}
