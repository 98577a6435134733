//! The top of a module, and its variables, aliases and ifuncs.

use cranelift_entity::EntityRef;

use super::text;
use super::writer::{Cached, Writer};
use crate::{Comdat, Global, GlobalData, GlobalKind, HashSet, Linkage, Symbol, TlsModel, Variable, Visibility};

impl Writer<'_> {
    /// Everything before the first variable.
    pub fn header(&mut self) {
        let module = self.module;
        self.put("; ModuleID = '<stdin>'\n");
        let layout: &str = self.context.data_layout().text();
        self.property("source_filename", module.source_filename.map_or(b"<stdin>", |name| self.context.bytes(name)));
        self.property("target datalayout", layout.as_bytes());
        self.property("target triple", module.triple.map_or(&[], |triple| self.context.bytes(triple)));

        self.put_if(!module.asm.is_empty(), "\n");
        for line in module.asm.split_inclusive(|&byte| byte == b'\n') {
            self.put("module asm ");
            text::put_quoted(&mut self.out, line.strip_suffix(b"\n").unwrap_or(line));
            self.put("\n");
        }
        self.put_if(!self.slots.structs.is_empty(), "\n");
        self.slots.structs.iter().for_each(|&ty| self.struct_definition(ty));
        self.comdats();
    }

    fn property(&mut self, keyword: &str, value: &[u8]) {
        if !value.is_empty() {
            self.put(keyword);
            self.put(" = ");
            text::put_quoted(&mut self.out, value);
            self.put("\n");
        }
    }

    /// Those of functions come first.
    fn comdats(&mut self) {
        let globals = self.module.globals().iter().map(|&global| &self.module[global]);
        let (functions, others): (Vec<&GlobalData>, Vec<&GlobalData>) =
            globals.filter(|data| data.comdat.is_some()).partition(|data| data.as_function().is_some());
        let mut printed: HashSet<Symbol> = HashSet::default();
        for Comdat { name, selection } in functions.into_iter().chain(others).filter_map(|data| data.comdat) {
            if printed.insert(name) {
                self.name("\n$", name);
                self.put(" = comdat ");
                self.put(selection.spelling());
                self.put("\n");
            }
        }
    }

    pub fn aliases_and_ifuncs(&mut self) {
        let is_alias = |kind: &GlobalKind| matches!(kind, GlobalKind::Alias(_));
        let is_ifunc = |kind: &GlobalKind| matches!(kind, GlobalKind::IFunc(_));
        let module = self.module;
        for is_wanted in [is_alias, is_ifunc] {
            let mut globals = module.globals().iter().filter(|&&global| is_wanted(&module[global].kind)).peekable();
            self.put_if(globals.peek().is_some(), "\n");
            globals.for_each(|&global| self.data_global(global));
        }
    }

    #[inline]
    pub fn global_name(&mut self, global: Global) {
        self.cached(Cached::Global, global.index(), |writer| match writer.module[global].name {
            Some(name) => writer.name("@", name),
            None => writer.enclosed("@", writer.unnamed_number(global), ""),
        });
    }

    fn unnamed_number(&self, global: Global) -> usize {
        let count = || {
            let earlier = self.module.globals_by_kind().take_while(|&other| other != global);
            earlier.filter(|&other| self.module[other].name.is_none()).count()
        };
        self.slots.global_numbers.get(&global).map_or_else(count, |&number| number as usize)
    }

    /// The line of a variable, an alias or an ifunc.
    pub fn data_global(&mut self, global: Global) {
        let data: &GlobalData = &self.module[global];
        self.global_name(global);
        self.put(" =");
        self.put_if(data.is_declaration() && data.linkage == Linkage::External, " external");
        self.linkage(data);
        self.put(" ");
        match data.thread_local {
            None => {}
            Some(TlsModel::GeneralDynamic) => self.put("thread_local "),
            Some(model) => ["thread_local(", model.spelling(), ") "].into_iter().for_each(|part| self.put(part)),
        }
        self.keyword(data.unnamed_addr.map_or("", |unnamed| unnamed.spelling()));
        match data.kind {
            GlobalKind::Variable(ref variable) => self.variable(data, variable),
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => {
                self.put(if matches!(data.kind, GlobalKind::Alias(_)) { "alias " } else { "ifunc " });
                self.ty(data.value_type);
                self.put(", ");
                match self.context.constant_kind(target) {
                    crate::ConstantKind::Expr(_) => self.constant(target),
                    _ => self.typed_constant(target),
                }
                self.labelled_string(", partition ", data.partition);
                self.attachments(", ", data.attachments);
            }
            GlobalKind::Function(_) => {}
        }
        self.put("\n");
    }

    fn variable(&mut self, data: &GlobalData, variable: &Variable) {
        if data.address_space != 0 {
            self.enclosed("addrspace(", data.address_space, ") ");
        }
        self.put_if(variable.externally_initialized, "externally_initialized ");
        self.put(if variable.constant { "constant " } else { "global " });
        self.ty(data.value_type);
        if let Some(initializer) = variable.initializer {
            self.put(" ");
            self.constant(initializer);
        }
        self.labelled_string(", section ", data.section);
        self.labelled_string(", partition ", data.partition);
        self.labelled_string(", code_model ", variable.code_model);
        for option in &variable.sanitizer {
            self.put(", ");
            self.put(option.spelling());
        }
        self.comdat_and_alignment(", ", data);
        self.attachments(", ", data.attachments);
        self.group_reference(variable.attrs);
    }

    /// Linkage, preemption, visibility and storage class, each after a space.
    pub fn linkage(&mut self, data: &GlobalData) {
        let words: [Option<&str>; 4] = [
            (data.linkage != Linkage::External).then(|| data.linkage.spelling()),
            (data.dso_local && !data.is_implicitly_dso_local()).then_some("dso_local"),
            (data.visibility != Visibility::Default).then(|| data.visibility.spelling()),
            data.dll_storage.map(|storage| storage.spelling()),
        ];
        for word in words.into_iter().flatten() {
            self.put(" ");
            self.put(word);
        }
    }

    pub fn comdat_and_alignment(&mut self, separator: &str, data: &GlobalData) {
        if let Some(comdat) = data.comdat {
            self.put(separator);
            self.put("comdat");
            if data.name != Some(comdat.name) {
                self.name("($", comdat.name);
                self.put(")");
            }
        }
        if let Some(align) = data.align {
            self.put(separator);
            self.enclosed("align ", align.bytes(), "");
        }
    }
}
