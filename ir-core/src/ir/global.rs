//! Global variables, functions, aliases and ifuncs.

use crate::{Align, Attachments, AttrSet, Constant, Context, Intrinsic, Offset, Signature, Symbol, Type};

keywords! {
    /// How a global's name is resolved at link time.
    #[derive(Default)]
    pub enum Linkage {
        #[default]
        External = 0 "external",
        Private = 1 "private",
        Internal = 2 "internal",
        AvailableExternally = 3 "available_externally",
        LinkOnce = 4 "linkonce",
        LinkOnceOdr = 5 "linkonce_odr",
        Weak = 6 "weak",
        WeakOdr = 7 "weak_odr",
        Common = 8 "common",
        Appending = 9 "appending",
        ExternWeak = 10 "extern_weak",
    }
}

impl Linkage {
    /// No other module can see the global.
    pub fn is_local(self) -> bool {
        matches!(self, Self::Private | Self::Internal)
    }

    /// The definition may be dropped when this module does not use it.
    pub fn is_discardable(self) -> bool {
        self.is_local() || matches!(self, Self::LinkOnce | Self::LinkOnceOdr | Self::AvailableExternally)
    }

    /// The linker may pick a definition that does something else.
    pub fn is_interposable(self) -> bool {
        matches!(self, Self::LinkOnce | Self::Weak | Self::Common | Self::ExternWeak)
    }

    /// This very definition is the one that runs, so facts derived from it hold.
    pub fn is_exact(self) -> bool {
        self.is_local() || matches!(self, Self::External | Self::Appending)
    }
}

keywords! {
    /// Who outside the linked program or library can see a global.
    #[derive(Default)]
    pub enum Visibility {
        #[default]
        Default = 0 "default",
        Hidden = 1 "hidden",
        Protected = 2 "protected",
    }
}

keywords! {
    /// A Windows storage class.
    pub enum DllStorage {
        Import = 0 "dllimport",
        Export = 1 "dllexport",
    }
}

keywords! {
    /// How a thread-local variable is found, from the most general way to the fastest.
    pub enum TlsModel {
        GeneralDynamic = 0 "",
        LocalDynamic = 1 "localdynamic",
        InitialExec = 2 "initialexec",
        LocalExec = 3 "localexec",
    }
}

keywords! {
    /// Where a global's address is known not to matter.
    pub enum UnnamedAddr {
        Local = 0 "local_unnamed_addr",
        Global = 1 "unnamed_addr",
    }
}

keywords! {
    /// How the linker chooses between comdats of one name.
    pub enum ComdatSelection {
        Any = 0 "any",
        ExactMatch = 1 "exactmatch",
        Largest = 2 "largest",
        NoDeduplicate = 3 "nodeduplicate",
        SameSize = 4 "samesize",
    }
}

/// A group of globals that the linker keeps or drops whole. Its members each hold a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Comdat {
    pub name: Symbol,
    pub selection: ComdatSelection,
}

keywords! {
    /// What a variable asks of the sanitizers, in printing order.
    pub enum SanitizerOption {
        NoAddress = 0 "no_sanitize_address",
        NoHwAddress = 1 "no_sanitize_hwaddress",
        MemTag = 2 "sanitize_memtag",
        DynamicInit = 3 "sanitize_address_dyninit",
    }
}

/// What only a global variable has.
#[derive(Clone, Debug, Default)]
pub struct Variable {
    pub initializer: Option<Constant>,
    pub constant: bool,
    pub externally_initialized: bool,
    pub code_model: Option<Symbol>,
    /// In table order.
    pub sanitizer: Vec<SanitizerOption>,
    pub attrs: AttrSet,
}

/// What only a function has, apart from its body.
#[derive(Clone, Debug)]
pub struct Function {
    pub signature: Signature,
    pub intrinsic: Option<Intrinsic>,
    pub gc: Option<Symbol>,
    pub prefix: Option<Constant>,
    pub prologue: Option<Constant>,
    pub personality: Option<Constant>,
    /// Whether it has a body. [`crate::Module::set_body`] keeps this true.
    pub defined: bool,
}

/// What sort of global something is.
#[derive(Clone, Debug)]
pub enum GlobalKind {
    Variable(Variable),
    Function(Function),
    /// Another name for this address.
    Alias(Constant),
    /// Resolved at load time by calling this function.
    IFunc(Constant),
}

/// A global variable, function, alias or ifunc.
#[derive(Clone, Debug)]
pub struct GlobalData {
    /// Without a name it is printed as a number. Change it with [`crate::Module::rename`].
    pub name: Option<Symbol>,
    pub kind: GlobalKind,
    /// The type of what is at its address.
    pub value_type: Type,
    pub address_space: u32,
    pub linkage: Linkage,
    pub visibility: Visibility,
    /// As written; see [`Self::is_dso_local`].
    pub dso_local: bool,
    pub dll_storage: Option<DllStorage>,
    pub thread_local: Option<TlsModel>,
    pub unnamed_addr: Option<UnnamedAddr>,
    pub section: Option<Symbol>,
    pub partition: Option<Symbol>,
    pub comdat: Option<Comdat>,
    pub align: Option<Align>,
    /// Includes `!dbg`.
    pub attachments: Attachments,
    pub offset: Offset,
}

impl GlobalData {
    /// An external global with default properties.
    pub fn new(name: Option<Symbol>, value_type: Type, kind: GlobalKind) -> Self {
        Self {
            name,
            kind,
            value_type,
            address_space: 0,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dso_local: false,
            dll_storage: None,
            thread_local: None,
            unnamed_addr: None,
            section: None,
            partition: None,
            comdat: None,
            align: None,
            attachments: Attachments::NONE,
            offset: Offset::NONE,
        }
    }

    /// The declaration of an external function.
    pub fn function(context: &Context, name: Option<Symbol>, signature: Signature) -> Self {
        let intrinsic: Option<Intrinsic> = name.and_then(|name| Intrinsic::from_name(context.bytes(name)));
        let function = Function {
            signature,
            intrinsic,
            gc: None,
            prefix: None,
            prologue: None,
            personality: None,
            defined: false,
        };
        Self::new(name, context.signature_data(signature).ty, GlobalKind::Function(function))
    }

    #[inline]
    pub fn as_function(&self) -> Option<&Function> {
        if let GlobalKind::Function(function) = &self.kind { Some(function) } else { None }
    }

    pub fn as_function_mut(&mut self) -> Option<&mut Function> {
        if let GlobalKind::Function(function) = &mut self.kind { Some(function) } else { None }
    }

    #[inline]
    pub fn as_variable(&self) -> Option<&Variable> {
        if let GlobalKind::Variable(variable) = &self.kind { Some(variable) } else { None }
    }

    pub fn as_variable_mut(&mut self) -> Option<&mut Variable> {
        if let GlobalKind::Variable(variable) = &mut self.kind { Some(variable) } else { None }
    }

    /// A function without a body, or a variable without an initializer.
    pub fn is_declaration(&self) -> bool {
        match &self.kind {
            GlobalKind::Variable(variable) => variable.initializer.is_none(),
            GlobalKind::Function(function) => !function.defined,
            GlobalKind::Alias(_) | GlobalKind::IFunc(_) => false,
        }
    }

    /// Whether `dso_local` goes without saying.
    pub fn is_implicitly_dso_local(&self) -> bool {
        self.linkage.is_local() || (self.visibility != Visibility::Default && self.linkage != Linkage::ExternWeak)
    }

    /// Whether the name resolves within the program or library that this module is linked into.
    pub fn is_dso_local(&self) -> bool {
        self.dso_local || self.is_implicitly_dso_local()
    }

    /// The constants that it refers to outside a body: initializer, aliasee, resolver, personality and so on.
    pub fn constants(&self) -> impl Iterator<Item = Constant> + use<> {
        let constants: [Option<Constant>; 3] = match &self.kind {
            GlobalKind::Variable(variable) => [variable.initializer, None, None],
            GlobalKind::Function(function) => [function.prefix, function.prologue, function.personality],
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => [Some(*target), None, None],
        };
        constants.into_iter().flatten()
    }
}
