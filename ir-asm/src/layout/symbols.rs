//! The symbols of an object: one for each global, and those that assembly text and relocations add.

use ir_core::{
    Align, Context, Diagnostic, EntityRef, Global, GlobalData, GlobalKind, HashMap, Linkage, Module, Offset,
    PrimaryMap, Symbol, Visibility, entity_impl,
};
use object::elf;

use super::{DISTANCE_ACROSS_SECTIONS, Layout, Spot};
use crate::object::{Label, Referent, SymbolProperty, Unit, symbol_offset, variable};
use crate::target::{Target, is_defined_elsewhere};

/// How the names begin that an object keeps only if a relocation needs them.
const TEMPORARY_PREFIX: &[u8] = b".L";

/// A symbol of the object. The first ones are those of the module's globals, in order.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SymbolId(u32);
entity_impl!(SymbolId, "symbol");

/// What a symbol, or any referent, stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    Undefined,
    At(Spot),
    Absolute(i64),
    Common(Align),
    /// Some bytes past another symbol. In a finished layout, that one is undefined or common.
    Alias(SymbolId, i64),
}

/// A symbol. Its name is `prefix` and then `name`.
#[derive(Clone, Debug)]
pub struct SymbolData {
    pub prefix: &'static [u8],
    pub name: Option<Symbol>,
    pub definition: Definition,
    /// An `STB_` value. Without one, a symbol is local if it is defined.
    binding: Option<u8>,
    /// An `STT_` value.
    pub kind: u8,
    /// An `STV_` value.
    pub visibility: u8,
    pub size: u64,
    /// Whether code reaches it by its place, whatever other definition the loader may prefer.
    pub has_local_alias: bool,
    /// Whether a relocation, a group or a directive names it.
    pub is_needed: bool,
}

impl SymbolData {
    /// An undefined symbol that nothing has been said about.
    pub fn new(name: Option<Symbol>) -> Self {
        Self {
            prefix: b"",
            name,
            definition: Definition::Undefined,
            binding: None,
            kind: elf::STT_NOTYPE,
            visibility: elf::STV_DEFAULT,
            size: 0,
            has_local_alias: false,
            is_needed: false,
        }
    }

    /// An `STB_` value.
    pub fn binding(&self) -> u8 {
        let is_local: bool = matches!(self.definition, Definition::At(_) | Definition::Absolute(_));
        self.binding.unwrap_or(if is_local { elf::STB_LOCAL } else { elf::STB_GLOBAL })
    }

    /// The two parts of the name.
    pub fn name_parts<'a>(&self, context: &'a Context) -> [&'a [u8]; 2] {
        [self.prefix, self.name.map_or(&[], |name| context.bytes(name))]
    }

    /// The name, for a message.
    pub fn describe(&self, context: &Context) -> String {
        String::from_utf8_lossy(&self.name_parts(context).concat()).into_owned()
    }

    /// Whether the name is only for use within the object.
    pub fn is_temporary(&self, context: &Context) -> bool {
        self.name_parts(context).iter().any(|part| part.starts_with(TEMPORARY_PREFIX))
    }

    /// Whether the object lists it.
    pub fn is_listed(&self, context: &Context) -> bool {
        match self.definition {
            Definition::Alias(..) => false,
            Definition::Undefined => self.is_needed,
            _ => self.is_needed || self.binding() != elf::STB_LOCAL || !self.is_temporary(context),
        }
    }
}

/// The symbols, in an order that follows from the module's.
pub struct SymbolTable {
    pub all: PrimaryMap<SymbolId, SymbolData>,
    /// The symbols whose names in the object are not those of globals in the module.
    by_name: HashMap<Symbol, SymbolId>,
    /// By global. Two globals are one symbol if their names differ only by the mark that means "as written".
    of_globals: Vec<SymbolId>,
}

impl SymbolTable {
    pub(super) fn new(module: &Module, target: &Target) -> Self {
        let context: &Context = &module.context;
        let of_globals: Vec<SymbolId> = vec![SymbolId(0); module.global_count()];
        let mut table =
            Self { all: PrimaryMap::with_capacity(of_globals.len()), by_name: HashMap::default(), of_globals };
        let mut unnamed: usize = 0;
        for &global in module.globals() {
            let mut symbol: SymbolData = symbol_of_global(&module[global], target);
            if symbol.name.is_none() {
                unnamed += 1;
                symbol.name = Some(context.symbol(format!("__unnamed_{unnamed}").as_bytes()));
            }
            table.of_globals[global.index()] = table.all.push(symbol);
        }
        for &global in module.globals() {
            if let Some(verbatim) = module.name(global).strip_prefix(b"\x01") {
                table.give_verbatim_name(module, global, context.symbol(verbatim));
            }
        }
        table
    }

    fn give_verbatim_name(&mut self, module: &Module, global: Global, name: Symbol) {
        let mut id: SymbolId = self.of_global(global);
        (self.all[id].prefix, self.all[id].name) = (b"", Some(name));
        if let Some(twin) = module.find_symbol(name).filter(|&twin| module[twin].linkage != Linkage::Private) {
            id = self.of_global(if is_defined_elsewhere(&module[global]) { twin } else { global });
            (self.of_globals[global.index()], self.of_globals[twin.index()]) = (id, id);
        }
        self.by_name.insert(name, id);
    }

    pub fn of_global(&self, global: Global) -> SymbolId {
        self.of_globals[global.index()]
    }

    /// The symbol that has this name in the object, if there is one.
    pub fn find(&self, module: &Module, name: Symbol) -> Option<SymbolId> {
        let is_private = |global: &Global| module[*global].linkage == Linkage::Private;
        let public = || module.find_symbol(name).filter(|global| !is_private(global));
        let private = || module.find(module.context.bytes(name).strip_prefix(TEMPORARY_PREFIX)?).filter(is_private);
        self.by_name.get(&name).copied().or_else(|| public().or_else(private).map(|global| self.of_global(global)))
    }

    /// As [`Self::find`], adding an undefined symbol if there is none.
    pub(super) fn find_or_add(&mut self, module: &Module, name: Symbol) -> SymbolId {
        self.find(module, name).unwrap_or_else(|| {
            let id: SymbolId = self.all.push(SymbolData::new(Some(name)));
            self.by_name.insert(name, id);
            id
        })
    }
}

fn symbol_of_global(data: &GlobalData, target: &Target) -> SymbolData {
    let binding: Option<u8> = match data.linkage {
        Linkage::ExternWeak => Some(elf::STB_WEAK),
        // Assembly text may still define it.
        _ if is_defined_elsewhere(data) => None,
        Linkage::Private | Linkage::Internal => Some(elf::STB_LOCAL),
        Linkage::External => Some(elf::STB_GLOBAL),
        _ if variable::is_common(data) => Some(elf::STB_GLOBAL),
        _ => Some(elf::STB_WEAK),
    };
    let kind: u8 = match data.kind {
        _ if data.thread_local.is_some() => elf::STT_TLS,
        _ if is_defined_elsewhere(data) => elf::STT_NOTYPE,
        GlobalKind::Variable(_) => elf::STT_OBJECT,
        GlobalKind::IFunc(_) => elf::STT_GNU_IFUNC,
        _ if data.value_type.is_function() => elf::STT_FUNC,
        _ => elf::STT_NOTYPE,
    };
    let visibility: u8 = match data.visibility {
        Visibility::Default => elf::STV_DEFAULT,
        Visibility::Hidden => elf::STV_HIDDEN,
        Visibility::Protected => elf::STV_PROTECTED,
    };
    let prefix: &[u8] = if data.linkage == Linkage::Private { TEMPORARY_PREFIX } else { b"" };
    let has_local_alias: bool = target.needs_local_alias(data);
    SymbolData { prefix, binding, kind, visibility, has_local_alias, ..SymbolData::new(data.name) }
}

impl Layout<'_> {
    /// What a referent of `unit` stands for, as far as the symbols have been defined.
    pub(super) fn look_up(&mut self, unit: usize, referent: Referent) -> Definition {
        if let Referent::BlockAddress(function, name) = referent
            && !self.block_addresses.contains_key(&(function, name))
        {
            self.with_lost_blocks.insert(function);
        }
        match referent {
            _ if let Some((unit, label)) = self.label_of(unit, referent) => {
                Definition::At(self.spot_of_label(unit, label))
            }
            Referent::Data(index) => Definition::At(self.spot_of(unit, (self.units[unit].first_data + index) as usize)),
            Referent::Name(name) => Definition::Alias(self.symbols.find_or_add(self.module, name), 0),
            Referent::Global(global) | Referent::BlockAddress(global, _) | Referent::LabelOf(global, _) => {
                Definition::Alias(self.symbols.of_global(global), 0)
            }
            Referent::Label(_) => unreachable!("a label is in its own unit"),
        }
    }

    pub(super) fn define_symbols(&mut self) -> Result<(), Diagnostic> {
        let mut aliases: Vec<(SymbolId, Offset)> = Vec::new();
        for (index, unit) in self.units.iter().enumerate() {
            if let Some(owner) = unit.owner {
                let id: SymbolId = self.define_owner(index, owner)?;
                aliases.extend(unit.fragments.is_empty().then_some((id, unit.offset)));
            }
            for &(name, property) in &unit.symbols {
                let id: SymbolId = self.symbols.find_or_add(self.module, name);
                aliases.extend(self.apply(index, id, property)?.map(|defined| (defined, unit.offset)));
            }
        }
        aliases.into_iter().try_for_each(|(id, offset)| self.follow_alias(id).map_err(|fault| fault.at(offset)))?;
        self.measure_distances()?;
        self.name_groups();
        Ok(())
    }

    fn define_owner(&mut self, index: usize, owner: Global) -> Result<SymbolId, Diagnostic> {
        let (module, unit): (&Module, &Unit) = (self.module, &self.units[index]);
        let data: &GlobalData = &module[owner];
        let mut size: u64 = module.context.size_of(data.value_type).unwrap_or(0);
        let definition: Definition = match data.kind {
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => {
                let refusal =
                    || Diagnostic::unsupported("an alias of this expression is not supported").at(data.offset);
                let (referent, addend) = symbol_offset(module, target).ok_or_else(refusal)?;
                self.value_of(index, referent, addend)
            }
            _ if unit.fragments.is_empty() => {
                size = size.max(1);
                Definition::Common(variable::alignment(&module.context, data))
            }
            _ => {
                size = unit.offset_of(Label::END) - unit.offset_of(Label::ENTRY);
                Definition::At(self.spot_of_label(index, Label::ENTRY))
            }
        };
        let id: SymbolId = self.symbols.of_global(owner);
        self.symbols.all[id].size = size;
        self.define(index, id, definition)
    }

    fn value_of(&mut self, unit: usize, referent: Option<Referent>, addend: i64) -> Definition {
        referent.map_or(Definition::Absolute(0), |referent| self.look_up(unit, referent)).plus(addend)
    }

    fn define(&mut self, unit: usize, id: SymbolId, definition: Definition) -> Result<SymbolId, Diagnostic> {
        let symbol: &mut SymbolData = &mut self.symbols.all[id];
        // Assembly text may use a symbol as a variable that holds a number.
        if !matches!(
            (symbol.definition, definition),
            (Definition::Undefined, _) | (Definition::Absolute(_), Definition::Absolute(_))
        ) {
            let message: String = format!("the symbol `{}` is defined twice", symbol.describe(&self.module.context));
            return Err(Diagnostic::error(message).at(self.units[unit].offset));
        }
        symbol.definition = definition;
        if matches!(definition, Definition::At(spot) if self.sections[spot.section as usize].section.flags & elf::SHF_TLS != 0)
        {
            symbol.kind = elf::STT_TLS;
        }
        Ok(id)
    }

    /// Returns the symbol that this has defined, if any.
    fn apply(&mut self, unit: usize, id: SymbolId, property: SymbolProperty) -> Result<Option<SymbolId>, Diagnostic> {
        let symbol: &mut SymbolData = &mut self.symbols.all[id];
        match property {
            SymbolProperty::Binding(binding) => {
                // As in the GNU assembler, `.globl` does not undo `.weak`.
                symbol.binding = symbol.binding.filter(|&old| old == elf::STB_WEAK).or(Some(binding));
                symbol.is_needed |= binding == elf::STB_GLOBAL;
            }
            SymbolProperty::Visibility(visibility) => symbol.visibility = visibility,
            SymbolProperty::Kind(_) if symbol.kind == elf::STT_TLS => {}
            SymbolProperty::Kind(kind) => symbol.kind = kind,
            SymbolProperty::Size(size) => symbol.size = size,
            SymbolProperty::Span(..) | SymbolProperty::Distance(..) => {}
            SymbolProperty::Common(size, align) => {
                (symbol.size, symbol.kind) = (size, elf::STT_OBJECT);
                self.define(unit, id, Definition::Common(align))?;
            }
            SymbolProperty::Value(referent, addend) => {
                let definition: Definition = self.value_of(unit, referent, addend);
                return self.define(unit, id, definition).map(Some);
            }
            SymbolProperty::Version(name) => return self.add_version(unit, id, name),
        }
        Ok(None)
    }

    /// A definition gains the versioned name; a reference takes it in place of its own.
    fn add_version(&mut self, unit: usize, id: SymbolId, name: Symbol) -> Result<Option<SymbolId>, Diagnostic> {
        let versioned: SymbolId = self.symbols.find_or_add(self.module, name);
        let original: SymbolData = self.symbols.all[id].clone();
        let is_defined: bool =
            original.definition != Definition::Undefined || original.binding == Some(elf::STB_GLOBAL);
        self.symbols.all[versioned].binding = original.binding;
        let (alias, target) = if is_defined { (versioned, id) } else { (id, versioned) };
        self.define(unit, alias, Definition::Alias(target, 0)).map(Some)
    }

    /// Makes every alias on the way from `start` stand for what the last one does.
    fn follow_alias(&mut self, start: SymbolId) -> Result<(), Diagnostic> {
        let symbols = &mut self.symbols.all;
        let mut chain: Vec<(SymbolId, SymbolId, i64)> = Vec::new();
        let mut current: SymbolId = start;
        while let Definition::Alias(next, addend) = symbols[current].definition {
            if chain.len() > symbols.len() {
                let name: String = symbols[start].describe(&self.module.context);
                return Err(Diagnostic::error(format!("the symbol `{name}` is defined in terms of itself")));
            }
            chain.push((current, next, addend));
            current = next;
        }
        for (alias, target, addend) in chain.into_iter().rev() {
            let SymbolData { definition, kind, size, .. } = symbols[target];
            let alias: &mut SymbolData = &mut symbols[alias];
            if !matches!(definition, Definition::Undefined | Definition::Common(_)) {
                alias.definition = definition.plus(addend);
            }
            if alias.kind == elf::STT_NOTYPE || matches!(kind, elf::STT_GNU_IFUNC | elf::STT_TLS) {
                alias.kind = kind;
            }
            if alias.size == 0 {
                alias.size = size;
            }
        }
        Ok(())
    }

    /// Applies the properties that need the places of other symbols.
    fn measure_distances(&mut self) -> Result<(), Diagnostic> {
        for (index, unit) in self.units.iter().enumerate() {
            for &(name, property) in &unit.symbols {
                let (SymbolProperty::Span(from, to) | SymbolProperty::Distance(from, to, _)) = property else {
                    continue;
                };
                let bytes: u64 = match [from, to].map(|referent| self.resolve(index, referent).definition) {
                    [Definition::At(from), Definition::At(to)] if from.section == to.section => {
                        to.offset.wrapping_sub(from.offset)
                    }
                    _ => return Err(Diagnostic::unsupported(DISTANCE_ACROSS_SECTIONS).at(unit.offset)),
                };
                let id: SymbolId = self.symbols.find_or_add(self.module, name);
                if let SymbolProperty::Distance(.., addend) = property {
                    self.define(index, id, Definition::Absolute(addend.wrapping_add(bytes as i64)))?;
                } else {
                    self.symbols.all[id].size = bytes;
                }
            }
        }
        Ok(())
    }

    /// A group is named by a symbol, which is made up if there is none.
    fn name_groups(&mut self) {
        for index in 0..self.sections.len() {
            let Some(group) = self.sections[index].section.group else { continue };
            let id: SymbolId = self.symbols.find_or_add(self.module, group);
            let is_made_up: bool = id.index() >= self.module.globals().len();
            let symbol: &mut SymbolData = &mut self.symbols.all[id];
            symbol.is_needed = true;
            if is_made_up && symbol.definition == Definition::Undefined {
                symbol.definition = Definition::At(Spot { section: index as u32, offset: 0 });
            }
        }
    }
}

impl Definition {
    fn plus(self, bytes: i64) -> Self {
        match self {
            Self::At(spot) => Self::At(spot.plus(bytes as u64)),
            Self::Absolute(number) => Self::Absolute(number.wrapping_add(bytes)),
            Self::Alias(symbol, addend) => Self::Alias(symbol, addend.wrapping_add(bytes)),
            Self::Undefined | Self::Common(_) => self,
        }
    }
}
