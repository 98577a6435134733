//! Global variables, aliases, ifuncs and the headers of functions.

use ir_core::{
    Align, Attachment, Attr, AttrKind, AttrSet, Comdat, Constant, Convention, DllStorage, EntityRef, Global,
    GlobalData, GlobalKind, Linkage, Offset, SanitizerOption, SignatureData, Symbol, TlsModel, Type, TypeKind,
    UnnamedAddr, Variable, Visibility,
};

use super::{Meta, Operand, Reader, Typed};
use crate::text::entity::{Definition, Entity};
use crate::text::lexer::{Name, Span, Token, Tokens};
use crate::text::{Fallible, Fault, error, undefined};

/// The global that is being read.
pub(super) struct GlobalDraft {
    data: GlobalData,
    name: Span,
    has_linkage: bool,
    /// A function's parameters, each with where it is and with its name.
    pub params: Vec<(u32, Option<Span>)>,
}

impl Default for GlobalDraft {
    fn default() -> Self {
        Self { data: placeholder(None), name: Span::default(), has_linkage: false, params: Vec::new() }
    }
}

/// What stands for a global until its definition has been read.
pub fn placeholder(name: Option<Symbol>) -> GlobalData {
    GlobalData::new(name, Type::I8, GlobalKind::Variable(Variable::default()))
}

/// What every kind of global has.
impl Reader<'_> {
    pub fn begin_global(&mut self, name: Span) -> Fallible {
        self.global.has_linkage = false;
        self.set_name(name)
    }

    fn set_name(&mut self, name: Span) -> Fallible {
        if name != self.expected_name {
            return Err(error(name.start, "a global's name must be the first in its definition"));
        }
        self.global.name = name;
        self.global.data.name = self.module[Global::new(self.position)].name;
        self.global.data.offset = Offset::new(name.start);
        Ok(())
    }

    /// A word before `global`, `constant`, `alias` or `ifunc`.
    pub fn global_keyword(&mut self, word: Span) -> Fallible {
        match word.of(self.source) {
            b"thread_local" => self.global.data.thread_local = Some(TlsModel::GeneralDynamic),
            b"externally_initialized" => self.variable_mut(word.start)?.externally_initialized = true,
            b"unnamed_addr" | b"local_unnamed_addr" => self.unnamed_address(word)?,
            _ => self.linking_keyword(word, "a linkage, `global` or `constant`")?,
        }
        Ok(())
    }

    /// A word before a function's result type.
    pub fn function_keyword(&mut self, word: Span) -> Fallible {
        match word.of(self.source) {
            b"riscv_vls_cc" => self.convention_keyword(word),
            _ => self.linking_keyword(word, "a linkage, an attribute or a type"),
        }
    }

    fn linking_keyword(&mut self, word: Span, what: &str) -> Fallible {
        let text = self.text(word);
        let data: &mut GlobalData = &mut self.global.data;
        if text == "dso_local" || text == "dso_preemptable" {
            data.dso_local = text == "dso_local";
        } else if let Some(linkage) = Linkage::from_spelling(&text) {
            data.linkage = linkage;
            if std::mem::replace(&mut self.global.has_linkage, true) {
                return Err(error(word.start, "a global has only one linkage"));
            }
        } else if let Some(visibility) = Visibility::from_spelling(&text) {
            data.visibility = visibility;
        } else if let Some(storage) = DllStorage::from_spelling(&text) {
            data.dll_storage = Some(storage);
        } else {
            let linkages = Linkage::ALL.iter().map(|linkage| linkage.spelling());
            let visibilities = Visibility::ALL.iter().map(|visibility| visibility.spelling());
            return Err(self.unknown_word(
                word,
                what,
                linkages.chain(visibilities).chain(["dso_local", "unnamed_addr"]),
            ));
        }
        Ok(())
    }

    pub fn thread_local(&mut self, word: Span, model: Span) -> Fallible {
        self.expect_word(word, "thread_local")?;
        self.global.data.thread_local = Some(self.keyword(model, "a TLS model", TlsModel::ALL, TlsModel::spelling)?);
        Ok(())
    }

    pub fn unnamed_address(&mut self, word: Span) -> Fallible {
        self.global.data.unnamed_addr =
            Some(self.keyword(word, "an attribute", UnnamedAddr::ALL, UnnamedAddr::spelling)?);
        Ok(())
    }

    pub fn set_address_space(&mut self, space: u32) {
        self.global.data.address_space = space;
    }

    pub fn set_alignment(&mut self, bytes: Span) -> Fallible {
        self.global.data.align = Some(self.alignment(bytes)?);
        Ok(())
    }

    pub fn string_property(&mut self, key: Span, value: Span) -> Fallible {
        let value: Option<Symbol> = (value.end - value.start > 2).then(|| self.symbol(value));
        let data: &mut GlobalData = &mut self.global.data;
        match (key.of(self.source), &mut data.kind) {
            (b"partition", _) => data.partition = value,
            (b"section", GlobalKind::Variable(_) | GlobalKind::Function(_)) => data.section = value,
            (b"gc", GlobalKind::Function(function)) => function.gc = value,
            (b"code_model", GlobalKind::Variable(variable)) => variable.code_model = value,
            _ => return Err(error(key.start, format!("this kind of global has no `{}`", self.text(key)))),
        }
        Ok(())
    }

    /// `comdat($name)`, or `comdat` alone for the one that is named like the global.
    pub fn set_comdat(&mut self, at: u32, name: Option<Span>) -> Fallible {
        let (span, comdats) = (name.unwrap_or(self.global.name), &self.symbols.comdats);
        let comdat: Comdat = match (comdats.get(&self.name(span)?), name) {
            (Some(&comdat), _) => comdat,
            (None, Some(name)) => return Err(undefined(self.source, name, "comdat", comdats.keys())),
            (None, None) => {
                let name: Name<'_> = self.name(span)?;
                let fault = error(at, format!("comdat `${name}` is not defined"));
                return Err(fault.with_note("`comdat` alone means the one that is named like the global").into());
            }
        };
        if matches!(self.global.data.kind, GlobalKind::Alias(_) | GlobalKind::IFunc(_)) {
            return Err(error(at, "an alias or ifunc can't be in a comdat"));
        }
        self.global.data.comdat = Some(comdat);
        Ok(())
    }

    pub fn attach(&mut self, name: Span, node: Meta) -> Fallible {
        let attachment: Attachment = self.attachment(name, node)?;
        self.attachments.push(attachment);
        Ok(())
    }

    pub fn finish_global(&mut self) {
        let definition = Definition { data: self.take_global(), body: None, block_numbers: Vec::new() };
        self.entity = Entity::Global(Box::new(definition));
    }

    pub(super) fn take_global(&mut self) -> GlobalData {
        self.take_global_attachments();
        std::mem::replace(&mut self.global.data, placeholder(None))
    }

    fn take_global_attachments(&mut self) {
        if !self.attachments.is_empty() {
            self.global.data.attachments = self.context.attachments(&self.attachments);
            self.attachments.clear();
        }
    }
}

/// Variables, aliases and ifuncs.
impl Reader<'_> {
    /// `at` is where the initializer is, or would be.
    pub fn variable(&mut self, keyword: Span, at: u32, ty: Type, initializer: Option<Operand>) -> Fallible {
        if ty.is_function() || matches!(self.context.type_kind(ty), TypeKind::Primitive(_)) {
            return Err(self.misplaced_type(at, ty, "a global variable"));
        }
        let is_declaration: bool =
            self.global.has_linkage && matches!(self.global.data.linkage, Linkage::External | Linkage::ExternWeak);
        let initializer: Option<Constant> = match (initializer, is_declaration) {
            (None, true) => None,
            (Some(operand), false) => Some(self.typed(ty, at, operand).and_then(|typed| self.constant(typed))?),
            (Some(_), true) => {
                let fault = error(at, "an external variable can't have an initializer");
                return Err(fault.with_note("to define the variable, leave its linkage out").into());
            }
            (None, false) => return Err(self.missing_initializer(at)),
        };
        let constant: bool = keyword.of(self.source) == b"constant";
        let variable: &mut Variable = self.variable_mut(at)?;
        (variable.initializer, variable.constant) = (initializer, constant);
        self.global.data.value_type = ty;
        Ok(())
    }

    #[cold]
    fn missing_initializer(&self, at: u32) -> Fault {
        let (at, note): (u32, &str) = match Tokens::new(self.source, Span { start: at, ..self.piece }).next() {
            Some((start, Token::String(_), _)) => (start, "a string constant is written `c\"...\"`"),
            _ => (at, "write `zeroinitializer`, or make the variable `external` to only declare it"),
        };
        error(at, "expected the variable's initializer").with_note(note).into()
    }

    pub fn sanitizer_option(&mut self) -> Fallible {
        let word: Span = self.words.pop().unwrap_or_default();
        let option = self.keyword(word, "a property of a variable", SanitizerOption::ALL, SanitizerOption::spelling)?;
        let options: &mut Vec<SanitizerOption> = &mut self.variable_mut(word.start)?.sanitizer;
        if let Err(position) = options.binary_search(&option) {
            options.insert(position, option);
        }
        Ok(())
    }

    pub fn variable_attributes(&mut self) -> Fallible {
        self.variable_mut(self.global.name.start)?.attrs = self.take_function_attributes();
        Ok(())
    }

    fn variable_mut(&mut self, at: u32) -> Fallible<&mut Variable> {
        self.global.data.as_variable_mut().ok_or_else(|| error(at, "only a global variable can have this"))
    }

    pub fn indirect(&mut self, keyword: Span, ty: Type, target: Typed) -> Fallible {
        let Some(address_space) = target.ty.address_space() else {
            return Err(error(target.at, format!("the target of an {} must be a pointer", self.text(keyword))));
        };
        let target: Constant = self.constant(target)?;
        let is_alias: bool = keyword.of(self.source) == b"alias";
        let data: &mut GlobalData = &mut self.global.data;
        data.kind = if is_alias { GlobalKind::Alias(target) } else { GlobalKind::IFunc(target) };
        (data.value_type, data.address_space) = (ty, address_space);
        Ok(())
    }
}

/// Functions. A header's signature is gathered as a call's is.
impl Reader<'_> {
    pub fn begin_function(&mut self) {
        self.call.reset();
        self.global.has_linkage = false;
        self.global.params.clear();
        self.global.data.address_space = self.context.data_layout().program_address_space;
    }

    pub fn numbered_convention(&self, number: Span) -> Fallible<Convention> {
        self.bounded(number, "a calling convention", Convention::HIGHEST.into()).map(|number| Convention(number as u16))
    }

    /// `riscv_vls_cc(256)`.
    pub fn vector_length_convention(&self, word: Span, length: Span) -> Fallible<Convention> {
        self.expect_word(word, "riscv_vls_cc")?;
        match self.unsigned::<u32>(length, "a vector length")? {
            bits @ 32..=65536 if bits.is_power_of_two() => Ok(vector_length_convention(bits)),
            _ => Err(error(length.start, "the vector length must be a power of two from 32 to 65536")),
        }
    }

    /// The one convention that may or may not have a number after it, without one.
    pub fn convention_keyword(&mut self, word: Span) -> Fallible {
        self.keyword(word, "an attribute or a type", &["riscv_vls_cc"], |spelling| spelling)?;
        self.set_convention(vector_length_convention(128));
        Ok(())
    }

    pub fn function_name(&mut self, at: u32, result: Type, name: Span) -> Fallible {
        self.check_result_type(at, result)?;
        self.call.result = result;
        self.call.signature.result_attrs = self.take_attributes(at)?;
        self.set_name(name)
    }

    pub fn parameter(&mut self, at: u32, ty: Type, name: Option<Span>) -> Fallible {
        self.check_parameter_type(at, ty)?;
        self.global.params.push((at, name));
        self.push_parameter(at, ty)
    }

    pub fn set_parameters(&mut self, variadic: bool) {
        self.call.signature.ty = self.context.function_type(self.call.result, &self.call.types, variadic);
        let signature = self.context.signature(&self.call.signature);
        let function = GlobalData::function(self.context, self.global.data.name, signature);
        (self.global.data.kind, self.global.data.value_type) = (function.kind, function.value_type);
    }

    pub(super) fn is_in_variadic_function(&self) -> bool {
        self.context.function_parts(self.global.data.value_type).variadic
    }

    pub fn constant_property(&mut self, key: Span, value: Typed) -> Fallible {
        let value: Option<Constant> = Some(self.constant(value)?);
        if let Some(function) = self.global.data.as_function_mut() {
            match key.of(self.source) {
                b"prefix" => function.prefix = value,
                b"prologue" => function.prologue = value,
                _ => function.personality = value,
            }
        }
        Ok(())
    }

    pub fn finish_declaration(&mut self) -> Fallible {
        self.finish_header();
        if self.global.params.iter().any(|(_, name)| name.is_some()) {
            self.define_parameters()?;
            self.locals.clear();
        }
        self.finish_global();
        Ok(())
    }

    /// Gives the function its attributes, of which `align` is a property of the global.
    pub(super) fn finish_header(&mut self) {
        self.take_global_attachments();
        let mut attrs: AttrSet = self.take_function_attributes();
        if let Some(bytes) = self.context.attrs(attrs).int(AttrKind::Align) {
            self.global.data.align = Align::new(bytes);
            attrs = self.context.attrs_filtered(attrs, |attr: &Attr| attr.kind() != Some(AttrKind::Align));
        }
        let signature: &mut SignatureData = &mut self.call.signature;
        signature.function_attrs = attrs;
        if let Some(function) = self.global.data.as_function_mut() {
            function.signature = self.context.signature(signature);
        }
    }
}

fn vector_length_convention(bits: u32) -> Convention {
    Convention(Convention::RISCV_VLS.0 + (bits / 32).ilog2() as u16)
}
