//! The machine and the kind of link that a module is compiled for: x86-64, System V, ELF, the small or medium code
//! model.
//!
//! Whatever in a module asks for something else is refused here, before any function is compiled.

mod features;
mod settings;

pub use features::Features;
pub(crate) use settings::Settings;

use ir_core::layout::DataLayout;
use ir_core::{
    AttrSet, Context, Diagnostic, Global, GlobalData, GlobalKind, HashMap, Linkage, Module, TlsModel, Type, Visibility,
};

use crate::{Options, RelocationModel};

/// Parts of a triple that mean another object format, calling convention or pointer size.
const FOREIGN_SYSTEMS: &[&str] = &[
    "apple", "darwin", "macos", "ios", "macho", "win", "mingw", "cygwin", "msvc", "coff", "uefi", "gnux32", "muslx32",
    "nacl", "scei", "sie", "fuchsia",
];

/// Module flags that change the code or the ABI unless they are zero, and what each asks for.
const REFUSED_FLAGS: &[(&str, &str)] = &[
    ("kcfi", "kernel control-flow integrity"),
    ("function_return_thunk_extern", "return thunks"),
    ("indirect_branch_cs_prefix", "prefixes on indirect branches"),
    ("override-stack-alignment", "another stack alignment"),
    ("stack-protector-guard-reg", "another stack protector guard"),
    ("stack-protector-guard-offset", "another stack protector guard"),
    ("stack-protector-guard-symbol", "another stack protector guard"),
];

/// The values of the "Code Model" flag that we know.
const SMALL_CODE_MODEL: u64 = 1;
const MEDIUM_CODE_MODEL: u64 = 3;
/// In the medium code model, a larger variable may be far from the code, unless a module flag gives another size.
const DEFAULT_NEAR_BYTES: u64 = 1 << 16;
/// A pointer into one of these is an offset from the base of a segment register.
pub(crate) const FS_ADDRESS_SPACE: u32 = 257;
pub(crate) const GS_ADDRESS_SPACE: u32 = 256;
/// The first address space that is meant for pointers of another size.
const FIRST_SIZED_ADDRESS_SPACE: u32 = 270;

/// What code generation needs to know about the processor and the link.
#[derive(Debug)]
pub struct Target {
    relocation_model: RelocationModel,
    /// Whether the object may become part of a shared library.
    may_be_shared: bool,
    /// In the medium code model, the size of the largest variable that is sure to be within 2 GiB of the code.
    near_bytes: Option<u64>,
    /// Whatever an indirect branch may reach begins with `endbr64`.
    pub(crate) tracks_branches: bool,
    /// The code must run with a shadow stack, so each `ret` must match a `call`.
    pub(crate) has_shadow_stack: bool,
    /// By the attributes of each defined function.
    settings: HashMap<AttrSet, Settings>,
}

impl Target {
    /// The target of a module. A module without a data layout is given that of x86-64.
    pub fn new(module: &mut Module, options: &Options) -> Result<Self, Diagnostic> {
        check_triple(module, options)?;
        settle_data_layout(module)?;
        check_module_flags(module)?;
        let mut settings: HashMap<AttrSet, Settings> = HashMap::default();
        for function in module.definitions() {
            if let hashbrown::hash_map::Entry::Vacant(entry) = settings.entry(attributes_of(module, function)) {
                let refuse = |what: String| {
                    Diagnostic::unsupported(format!("{what} is not supported")).at(module[function].offset)
                };
                entry
                    .insert(Settings::read(&module.context, module.function_attrs(function), options).map_err(refuse)?);
            }
        }
        let is_program: bool = options.relocation_model == RelocationModel::Static || is_set(module, "PIE Level");
        let number = |flag: &str| module.context.md_unsigned(module.module_flag(flag)?);
        Ok(Self {
            relocation_model: options.relocation_model,
            may_be_shared: !is_program,
            near_bytes: (number("Code Model") == Some(MEDIUM_CODE_MODEL))
                .then(|| number("Large Data Threshold").unwrap_or(DEFAULT_NEAR_BYTES)),
            tracks_branches: is_set(module, "cf-protection-branch"),
            has_shadow_stack: is_set(module, "cf-protection-return"),
            settings,
        })
    }

    /// What the attributes of a defined function ask for.
    pub(crate) fn settings(&self, module: &Module, function: Global) -> &Settings {
        &self.settings[&attributes_of(module, function)]
    }

    /// Whether a global is a variable that may be more than 2 GiB from the code.
    pub(crate) fn is_far(&self, context: &Context, data: &GlobalData) -> bool {
        let Some(variable) = data.as_variable().filter(|_| data.thread_local.is_none()) else { return false };
        match (variable.code_model, self.near_bytes) {
            (Some(model), _) => context.bytes(model) == b"large",
            (None, Some(limit)) => context.size_of(data.value_type).is_none_or(|size| size == 0 || size > limit),
            (None, None) => false,
        }
    }

    /// Whether a global may be addressed relative to `rip`, without the GOT or the PLT.
    pub fn is_local(&self, module: &Module, global: Global) -> bool {
        let data: &GlobalData = &module[global];
        match data.kind {
            GlobalKind::IFunc(_) => false,
            _ if data.linkage == Linkage::ExternWeak || self.is_far(&module.context, data) => false,
            GlobalKind::Alias(_) if self.near_bytes.is_some() => false,
            _ if data.is_implicitly_dso_local() => true,
            GlobalKind::Variable(_) if is_defined_elsewhere(data) => data.dso_local,
            _ if self.may_be_shared => self.needs_local_alias(data),
            // A position-independent program can't hold the address of a library's function.
            GlobalKind::Function(_) if is_defined_elsewhere(data) => {
                data.dso_local && self.relocation_model == RelocationModel::Static
            }
            _ => data.dso_local,
        }
    }

    /// The fastest way in which a thread-local global may be found.
    pub fn tls_model(&self, module: &Module, global: Global) -> TlsModel {
        let data: &GlobalData = &module[global];
        let allowed: TlsModel = match (self.may_be_shared, data.is_dso_local()) {
            (true, false) => TlsModel::GeneralDynamic,
            (true, true) => TlsModel::LocalDynamic,
            (false, false) => TlsModel::InitialExec,
            (false, true) => TlsModel::LocalExec,
        };
        data.thread_local.map_or(allowed, |asked| asked.max(allowed))
    }

    /// Whether code must reach a global by its place and not by its name, which a linker that is making a shared
    /// library would take to be open to interposition.
    pub(crate) fn needs_local_alias(&self, data: &GlobalData) -> bool {
        self.may_be_shared
            && data.dso_local
            && data.visibility == Visibility::Default
            && data.linkage == Linkage::External
            && data.comdat.is_none()
            && matches!(data.kind, GlobalKind::Function(_) | GlobalKind::Variable(_))
            && data.thread_local.is_none()
            && !data.is_declaration()
    }

    /// Whether the loader, and not the linker, fills in the addresses that data holds.
    pub(crate) fn is_position_independent(&self) -> bool {
        self.relocation_model == RelocationModel::Pic
    }
}

/// Whether a type is that of a pointer, or a vector of them, into `fs` or `gs`.
pub(crate) fn is_segment_pointer(context: &Context, ty: Type) -> bool {
    matches!(context.scalar_type(ty).address_space(), Some(FS_ADDRESS_SPACE | GS_ADDRESS_SPACE))
}

/// Whether this object only refers to a global.
pub(crate) fn is_defined_elsewhere(data: &GlobalData) -> bool {
    data.is_declaration() || data.linkage == Linkage::AvailableExternally
}

fn attributes_of(module: &Module, function: Global) -> AttrSet {
    module.context.signature_data(module.function(function).signature).function_attrs
}

fn check_triple(module: &Module, options: &Options) -> Result<(), Diagnostic> {
    let written: &[u8] = module.triple.map_or(&[], |triple| module.context.bytes(triple));
    let triple: String = options.triple.clone().unwrap_or_else(|| String::from_utf8_lossy(written).into_owned());
    let mut parts = triple.split('-');
    let is_x86_64: bool = matches!(parts.next(), Some("x86_64" | "amd64"));
    let is_foreign: bool = parts.any(|part| FOREIGN_SYSTEMS.iter().any(|system| part.starts_with(system)));
    if triple.is_empty() || (is_x86_64 && !is_foreign) {
        return Ok(());
    }
    Err(Diagnostic::unsupported(format!("the target `{triple}` is not supported"))
        .at(module.triple_offset.get().filter(|_| options.triple.is_none()))
        .with_note("the only target is x86-64 with ELF objects, as in `x86_64-unknown-linux-gnu`"))
}

fn settle_data_layout(module: &mut Module) -> Result<(), Diagnostic> {
    let layout: &DataLayout = module.context.data_layout();
    if layout.text().is_empty() {
        module.context.set_data_layout(DataLayout::parse(DataLayout::X86_64).expect("our own layout is valid"));
        return Ok(());
    }
    let spaces: [u32; 3] = [layout.alloca_address_space, layout.program_address_space, layout.globals_address_space];
    let is_narrow = |space: u32| layout.pointer_bits(space) != 64 || layout.index_bits(space) != 64;
    let difference: &str = match () {
        _ if layout.big_endian => "is big-endian",
        _ if (0..FIRST_SIZED_ADDRESS_SPACE).any(is_narrow) => "has pointers that are not 64 bits wide",
        _ if spaces.into_iter().any(|space| space >= GS_ADDRESS_SPACE) => "has a default address space above 255",
        _ => return Ok(()),
    };
    Err(Diagnostic::unsupported(format!("the data layout `{}` is not supported: it {difference}", layout.text()))
        .at(module.data_layout_offset)
        .with_note(format!("the layout of x86-64 is `{}`", DataLayout::X86_64)))
}

fn is_set(module: &Module, flag: &str) -> bool {
    module.module_flag(flag).is_some_and(|value| module.context.md_unsigned(value) != Some(0))
}

fn check_module_flags(module: &Module) -> Result<(), Diagnostic> {
    let context: &Context = &module.context;
    let refuse = |flag: &str, what: &str| {
        let flags = module.named_metadata.iter().find(|named| context.bytes(named.name) == b"llvm.module.flags");
        let message: String = format!("the module flag \"{flag}\" asks for {what}, which is not supported");
        Err(Diagnostic::unsupported(message).at(flags.and_then(|named| named.offset.get())))
    };
    let model: Option<Option<u64>> = module.module_flag("Code Model").map(|model| context.md_unsigned(model));
    if !matches!(model, None | Some(Some(SMALL_CODE_MODEL | MEDIUM_CODE_MODEL))) {
        return refuse("Code Model", "a code model other than `small` and `medium`");
    }
    if module.module_flag("stack-protector-guard").is_some_and(|guard| context.md_bytes(guard) != Some(b"tls")) {
        return refuse("stack-protector-guard", "another stack protector guard");
    }
    REFUSED_FLAGS.iter().find(|entry| is_set(module, entry.0)).map_or(Ok(()), |&(flag, what)| refuse(flag, what))
}
