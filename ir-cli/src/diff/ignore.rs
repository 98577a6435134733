//! `--ignore`: takes out of a module what is not to be compared.

use ir_core::{Attachments, AttrSet, Context, GlobalKind, Inst, Module, Signature, SignatureData, edit};

/// The module flags that `-g` adds.
const DEBUG_FLAGS: [&str; 4] = ["Debug Info Version", "Dwarf Version", "DWARF64", "debug-info-assignment-tracking"];

/// What can be left out of a comparison.
#[derive(clap::ValueEnum, Clone, Copy, Debug)]
pub enum Ignored {
    DebugInfo,
    Metadata,
    Attributes,
}

impl Ignored {
    pub fn remove_from(self, module: &mut Module) {
        match self {
            Ignored::DebugInfo => remove_debug_info(module),
            Ignored::Metadata => remove_metadata(module),
            Ignored::Attributes => remove_attributes(module),
        }
    }
}

fn remove_debug_info(module: &mut Module) {
    edit::strip_debug_info(module);
    let context: &Context = &module.context;
    module.named_metadata.retain_mut(|named| {
        if context.bytes(named.name) != b"llvm.module.flags" {
            return true;
        }
        named.nodes.retain(|&flag| {
            let name: Option<&[u8]> = context.md_fields(flag).get(1).and_then(|&name| context.md_bytes(name));
            !DEBUG_FLAGS.iter().any(|known| name == Some(known.as_bytes()))
        });
        !named.nodes.is_empty()
    });
}

fn remove_metadata(module: &mut Module) {
    edit::strip_debug_info(module);
    module.named_metadata.clear();
    for global in module.globals().to_vec() {
        module[global].attachments = Attachments::NONE;
    }
    for function in module.definitions() {
        let mut body = module.body_mut(function);
        for inst in body.insts().collect::<Vec<Inst>>() {
            body.notes_mut(inst).attachments = Attachments::NONE;
        }
    }
}

fn remove_attributes(module: &mut Module) {
    for global in module.globals().to_vec() {
        let mut kind: GlobalKind = module[global].kind.clone();
        match &mut kind {
            GlobalKind::Function(function) => function.signature = bare(&module.context, function.signature),
            GlobalKind::Variable(variable) => variable.attrs = AttrSet::EMPTY,
            GlobalKind::Alias(_) | GlobalKind::IFunc(_) => {}
        }
        module[global].kind = kind;
    }
    for function in module.definitions() {
        let mut body = module.body_mut(function);
        for inst in body.insts().collect::<Vec<Inst>>() {
            let op = body[inst].op;
            if let Some(signature) = op.signature() {
                body.set_op(inst, op.with_signature(bare(&module.context, signature)));
            }
        }
    }
}

fn bare(context: &Context, signature: Signature) -> Signature {
    let SignatureData { ty, convention, bundles, .. } = context.signature_data(signature);
    context.signature(&SignatureData { convention: *convention, bundles: bundles.clone(), ..SignatureData::new(*ty) })
}
