//! The units of global variables, aliases and ifuncs, and of the lists of constructors and destructors.

use ir_core::{
    Align, ComdatSelection, Constant, Context, Diagnostic, EntityRef, Global, GlobalData, Linkage, Module, Variable,
};

use super::{Content, Label, Line, Placement, Referent, Section, Standard, Unit, symbol_offset, write_constant};
use crate::target::{Target, is_defined_elsewhere};

/// The small code model addresses no more than this.
pub const MOST_FILE_BYTES: u64 = 1 << 31;
/// All that a process can address.
const MOST_ZEROED_BYTES: u64 = 1 << 47;
/// The priority of a constructor that was given none.
const DEFAULT_PRIORITY: u64 = 65535;
/// A variable that is larger gets this alignment unless it has its own, for the sake of vector instructions.
const VECTOR_BYTES: u64 = 16;

/// Whether a global only tells the compiler something, and is not part of the object.
pub fn is_for_compiler(module: &Module, global: Global) -> bool {
    module[global].section.is_some_and(|section| module.context.bytes(section) == b"llvm.metadata")
        || matches!(module.name(global), b"llvm.used" | b"llvm.compiler.used")
}

/// Refuses globals that an object can't hold, before memory is spent on any.
pub fn check_globals(module: &Module) -> Result<(), Diagnostic> {
    let context: &Context = &module.context;
    let (mut file_bytes, mut zeroed_bytes) = (0u64, 0u64);
    for &global in module.globals() {
        let data: &GlobalData = &module[global];
        let refuse = |what: &str| Err(Diagnostic::unsupported(format!("{what} is not supported")).at(data.offset));
        let selection: Option<ComdatSelection> = data.comdat.map(|comdat| comdat.selection);
        if let Some(other) =
            selection.filter(|kind| !matches!(kind, ComdatSelection::Any | ComdatSelection::NoDeduplicate))
        {
            return refuse(&format!("a comdat that is selected by `{}`", other.spelling()));
        }
        let Some(variable) = data.as_variable() else { continue };
        if variable.code_model.is_some_and(|model| !matches!(context.bytes(model), b"small" | b"large")) {
            return refuse("a variable whose code model is neither `small` nor `large`");
        }
        let Some(initializer) = variable.initializer.filter(|_| !is_defined_elsewhere(data)) else { continue };
        let is_zeroed: bool =
            !variable.constant && (context.is_zero(initializer) || context.is_undef_or_poison(initializer));
        let total: &mut u64 = if is_zeroed { &mut zeroed_bytes } else { &mut file_bytes };
        *total = total.saturating_add(context.size_of(data.value_type).unwrap_or(0));
        if file_bytes > MOST_FILE_BYTES {
            return refuse("more than 2 GiB of initialized data");
        }
        if zeroed_bytes > MOST_ZEROED_BYTES {
            return refuse("more than 128 TiB of zeroed data");
        }
    }
    Ok(())
}

/// Makes the units of globals that are not functions.
pub struct Variables<'a> {
    pub module: &'a Module,
    pub target: &'a Target,
    pub placement: &'a Placement<'a>,
    /// Has a listing if the units should.
    pub blank: &'a Content,
}

impl Variables<'_> {
    /// The unit of a defined variable, alias or ifunc. It has no fragment if the symbol is all there is.
    pub fn unit(&self, global: Global) -> Result<Unit, Diagnostic> {
        let data: &GlobalData = &self.module[global];
        let mut unit = Unit::new(Some(global), data.offset);
        let Some(variable @ &Variable { initializer: Some(initializer), .. }) = data.as_variable() else {
            return Ok(unit);
        };
        let written: Result<(), &str> = match (self.module.name(global), data.linkage) {
            (b"llvm.global_ctors", _) => self.add_callbacks(&mut unit, initializer, Standard::CONSTRUCTORS),
            (b"llvm.global_dtors", _) => self.add_callbacks(&mut unit, initializer, Standard::DESTRUCTORS),
            (_, Linkage::Appending) => Err("`appending` linkage"),
            _ if is_common(data) => Ok(()),
            _ => self.add_data(&mut unit, global, variable, initializer),
        };
        written.map_err(|what| Diagnostic::unsupported(format!("{what} is not supported")).at(data.offset))?;
        Ok(unit)
    }

    fn add_data(
        &self,
        unit: &mut Unit,
        global: Global,
        variable: &Variable,
        value: Constant,
    ) -> Result<(), &'static str> {
        let mut content: Content = self.blank.blank();
        content.list(|| Line::Label(Label::ENTRY));
        write_constant(self.module, &mut content, value)?;
        content.list(|| Line::Label(Label::END));
        unit.places[Label::END.index()].offset = content.size();

        let is_zero: bool = content.fixups.is_empty() && content.bytes.iter().all(|&byte| byte == 0);
        let standard: Standard = match (self.module[global].thread_local, variable.constant) {
            (Some(_), _) if is_zero => Standard::THREAD_ZEROED,
            (Some(_), _) => Standard::THREAD_DATA,
            (None, false) if is_zero => Standard::ZEROED,
            (None, false) => Standard::DATA,
            (None, true) if self.is_relocated_by_loader(&content) => Standard::RELOCATED,
            (None, true) => Standard::READ_ONLY,
        };
        let align: Align = alignment(&self.module.context, &self.module[global]);
        let may_merge: bool =
            standard == Standard::READ_ONLY && content.fixups.is_empty() && self.placement.may_merge(global);
        let merging: Option<Section> = may_merge.then(|| self.merging_section(value, content.size(), align)).flatten();
        let section: Section = match merging {
            _ if self.is_placed_far(global) => self.placement.of_global(global, standard.far()),
            Some(merging) => merging,
            None => self.placement.of_global(global, standard),
        };
        if section.is_zeroed() && !is_zero {
            return Err("a value other than zero in a section that holds only zeros");
        }
        unit.push(section, align.max(Align::at_least(section.entry_size.into())), content);
        Ok(())
    }

    /// A section that the variable names may be shared with others that are near.
    fn is_placed_far(&self, global: Global) -> bool {
        self.module[global].section.is_none() && self.target.is_far(&self.module.context, &self.module[global])
    }

    fn is_relocated_by_loader(&self, content: &Content) -> bool {
        self.target.is_position_independent() && content.fixups.iter().any(|fixup| fixup.value.base.is_none())
    }

    fn merging_section(&self, value: Constant, size: u64, align: Align) -> Option<Section> {
        let context: &Context = &self.module.context;
        Section::for_string(context, value, align.bytes())
            .or_else(|| Section::for_constants(context, size, align.bytes()))
    }

    /// Each entry of `list` is a priority, a function, and perhaps a global without which the function is not wanted.
    fn add_callbacks(&self, unit: &mut Unit, list: Constant, standard: Standard) -> Result<(), &'static str> {
        let (module, context) = (self.module, &self.module.context);
        unit.owner = None;
        let mut entries: Vec<(u64, Constant, Option<Global>)> = Vec::new();
        for &entry in context.constant_operands(list) {
            let member = |index: u64| context.constant_member(entry, index);
            let Some(function) = member(1).filter(|&function| !context.is_zero(function)) else { break };
            let priority: u64 =
                member(0).and_then(|priority| context.as_unsigned(priority)).unwrap_or(DEFAULT_PRIORITY);
            let key: Option<Global> = match member(2).and_then(|key| symbol_offset(module, key)) {
                Some((Some(Referent::Global(key)), _)) => Some(key),
                _ => None,
            };
            if key.is_none_or(|key| !is_defined_elsewhere(&module[key])) {
                entries.push((priority.min(DEFAULT_PRIORITY), function, key));
            }
        }
        entries.sort_by_key(|entry| entry.0);
        for (priority, function, key) in entries {
            let section: Section = match priority {
                DEFAULT_PRIORITY => standard.section(context),
                _ => standard.with_suffix(context, priority.to_string().as_bytes()),
            };
            let mut content: Content = self.blank.blank();
            write_constant(module, &mut content, function)?;
            let group = key.and_then(|key| self.placement.group_of(key));
            unit.push(Section { group, ..section }, Align::at_least(content.size()), content);
        }
        Ok(())
    }
}

/// Whether the linker allocates a variable.
pub fn is_common(data: &GlobalData) -> bool {
    data.linkage == Linkage::Common && data.thread_local.is_none() && data.section.is_none()
}

/// The alignment that a variable is given.
pub fn alignment(context: &Context, data: &GlobalData) -> Align {
    let preferred: Align = context.preferred_align_of(data.value_type);
    match data.align {
        // Variables of one section are often walked as an array, so padding would do harm.
        Some(align) if data.section.is_some() => align,
        Some(align) => align.max(context.align_of(data.value_type)),
        None if data.section.is_none() && context.size_of(data.value_type) > Some(VECTOR_BYTES) => {
            preferred.max(Align::at_least(VECTOR_BYTES))
        }
        None => preferred,
    }
}
