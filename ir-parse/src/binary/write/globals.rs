//! Writes the module's own properties, and its globals without their bodies.

use ir_core::{Constant, Global, GlobalData, GlobalKind};

use super::Writer;
use crate::binary::wire::global_code;

impl Writer<'_> {
    pub fn properties(&mut self) {
        let module = self.module;
        // The text says `<stdin>` where there is no name, so the two must give the same bytes.
        self.optional_string(module.source_filename);
        self.optional_string(module.triple);
        self.out.bytes(self.context.data_layout().text().as_bytes());
        self.out.bytes(&module.asm);
        self.out.count(module.named_metadata.len());
        for named in &module.named_metadata {
            self.string(named.name);
            self.list(&named.nodes, |writer, md| writer.metadata(md, &mut 0));
        }
    }

    pub fn global(&mut self, global: Global) {
        let data: &GlobalData = &self.module[global];
        self.optional_string(data.name);
        self.kind(data);
        self.out.number(data.linkage.wire());
        self.out.optional(data.unnamed_addr.map(|unnamed| unnamed.wire()));
        self.out.optional(data.align.map(|align| align.log2()));
        self.attachments(data.attachments);

        let has_rare: bool = data.address_space != 0
            || data.visibility != ir_core::Visibility::Default
            || data.dll_storage.is_some()
            || data.thread_local.is_some()
            || data.section.or(data.partition).is_some();
        self.out.flags([data.dso_local && !data.is_implicitly_dso_local(), data.comdat.is_some(), has_rare]);
        if let Some(comdat) = data.comdat {
            self.string(comdat.name);
            self.out.number(comdat.selection.wire());
        }
        if has_rare {
            self.out.number(data.address_space);
            self.out.number(data.visibility.wire());
            self.out.optional(data.dll_storage.map(|storage| storage.wire()));
            self.out.optional(data.thread_local.map(|model| model.wire()));
            self.optional_string(data.section);
            self.optional_string(data.partition);
        }
    }

    fn kind(&mut self, data: &GlobalData) {
        match data.kind {
            GlobalKind::Variable(ref variable) => {
                self.out.number(global_code::VARIABLE);
                self.ty(data.value_type);
                self.optional_constants([variable.initializer]);
                self.out.flags([variable.constant, variable.externally_initialized]);
                self.optional_string(variable.code_model);
                self.list(&variable.sanitizer, |writer, option| writer.out.number(option.wire()));
                self.attr_set(variable.attrs);
            }
            GlobalKind::Function(ref function) => {
                self.out.number(global_code::FUNCTION);
                self.signature(function.signature);
                self.optional_string(function.gc);
                self.optional_constants([function.prefix, function.prologue, function.personality]);
            }
            GlobalKind::Alias(target) | GlobalKind::IFunc(target) => {
                let is_alias: bool = matches!(data.kind, GlobalKind::Alias(_));
                self.out.number(if is_alias { global_code::ALIAS } else { global_code::IFUNC });
                self.ty(data.value_type);
                self.constant(target);
            }
        }
    }

    /// A flag for each, then those that are there.
    fn optional_constants<const COUNT: usize>(&mut self, constants: [Option<Constant>; COUNT]) {
        self.out.flags(constants.map(|constant| constant.is_some()));
        constants.into_iter().flatten().for_each(|constant| self.constant(constant));
    }
}
