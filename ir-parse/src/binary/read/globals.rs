//! Reads the module's own properties, and its globals without their bodies.

use ir_core::layout::DataLayout;
use ir_core::{
    Align, Comdat, ComdatSelection, Constant, Context, DllStorage, GlobalData, GlobalKind, Linkage, Module,
    NamedMetadata, Offset, SanitizerOption, Symbol, TlsModel, Type, UnnamedAddr, Variable, Visibility,
};

use super::tables::{Tables, at_most, checked_name};
use crate::binary::wire::{Cursor, Damage, Decoded, UNKNOWN_CODE, global_code};

impl Tables {
    pub fn properties(&self, module: &mut Module, cursor: &mut Cursor<'_>) -> Decoded {
        module.source_filename = self.optional_string(cursor)?;
        module.triple = self.optional_string(cursor)?;
        let layout: Option<DataLayout> =
            str::from_utf8(cursor.bytes()?).ok().and_then(|text| DataLayout::parse(text).ok());
        module.context.set_data_layout(layout.ok_or(Damage(&"its data layout is not valid"))?);
        module.asm = cursor.bytes()?.to_vec();
        module.named_metadata = cursor.list(|cursor| {
            let name: Symbol = self.metadata_name(&module.context, cursor)?;
            let nodes = cursor.list(|cursor| self.metadata(&module.context, cursor, &mut 0))?;
            Ok(NamedMetadata { name, nodes, offset: Offset::NONE })
        })?;
        Ok(())
    }

    pub fn globals(&self, module: &mut Module, cursor: &mut Cursor<'_>) -> Decoded {
        for _ in 0..self.global_count {
            let name: Option<Symbol> = self.optional_string(cursor)?;
            if name.is_some_and(|name| module.find_symbol(name).is_some() || module.context.bytes(name).is_empty()) {
                return Err(Damage(&"a global's name is empty, or another's too"));
            }
            name.map(|name| checked_name(module.context.bytes(name))).transpose()?;
            let mut data: GlobalData = self.kind(&module.context, name, cursor)?;
            self.common_properties(&module.context, &mut data, cursor)?;
            module.add_global(data);
        }
        Ok(())
    }

    fn kind(&self, context: &Context, name: Option<Symbol>, cursor: &mut Cursor<'_>) -> Decoded<GlobalData> {
        let code: u64 = cursor.number()?;
        if code == global_code::FUNCTION {
            let mut data = GlobalData::function(context, name, cursor.entry(&self.signatures)?);
            if let Some(function) = data.as_function_mut() {
                function.gc = self.optional_string(cursor)?;
                [function.prefix, function.prologue, function.personality] =
                    self.optional_constants(context, cursor)?;
            }
            return Ok(data);
        }
        let value_type: Type = self.ty(cursor)?;
        let kind: GlobalKind = match code {
            global_code::VARIABLE => {
                let ([initializer], [constant, externally_initialized]) =
                    (self.optional_constants(context, cursor)?, cursor.flags()?);
                let code_model: Option<Symbol> = self.optional_string(cursor)?;
                let sanitizer: Vec<SanitizerOption> =
                    cursor.list(|cursor| cursor.keyword(SanitizerOption::from_wire))?;
                let attrs = self.attr_set(cursor)?;
                GlobalKind::Variable(Variable {
                    initializer,
                    constant,
                    externally_initialized,
                    code_model,
                    sanitizer,
                    attrs,
                })
            }
            global_code::ALIAS => GlobalKind::Alias(self.plain_constant(context, cursor)?),
            global_code::IFUNC => GlobalKind::IFunc(self.plain_constant(context, cursor)?),
            _ => return Err(UNKNOWN_CODE),
        };
        Ok(GlobalData::new(name, value_type, kind))
    }

    fn common_properties(&self, context: &Context, data: &mut GlobalData, cursor: &mut Cursor<'_>) -> Decoded {
        data.linkage = cursor.keyword(Linkage::from_wire)?;
        data.unnamed_addr = cursor.optional_keyword(UnnamedAddr::from_wire)?;
        data.align = cursor.optional_keyword(Align::from_log2)?;
        data.attachments = self.attachments(cursor)?;
        let [dso_local, has_comdat, has_rare] = cursor.flags()?;
        data.dso_local = dso_local;
        if has_comdat {
            data.comdat = Some(Comdat {
                name: self.name(context, cursor)?,
                selection: cursor.keyword(ComdatSelection::from_wire)?,
            });
        }
        if has_rare {
            data.address_space = at_most(cursor.number()?, Type::MAX_ADDRESS_SPACE)?;
            data.visibility = cursor.keyword(Visibility::from_wire)?;
            data.dll_storage = cursor.optional_keyword(DllStorage::from_wire)?;
            data.thread_local = cursor.optional_keyword(TlsModel::from_wire)?;
            data.section = self.optional_string(cursor)?;
            data.partition = self.optional_string(cursor)?;
        }
        Ok(())
    }

    fn optional_constants<const COUNT: usize>(
        &self,
        context: &Context,
        cursor: &mut Cursor<'_>,
    ) -> Decoded<[Option<Constant>; COUNT]> {
        let mut constants: [Option<Constant>; COUNT] = [None; COUNT];
        for (constant, is_there) in constants.iter_mut().zip(cursor.flags::<COUNT>()?) {
            *constant = is_there.then(|| self.plain_constant(context, cursor)).transpose()?;
        }
        Ok(constants)
    }
}
