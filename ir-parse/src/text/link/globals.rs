//! Checks the uses of globals against their definitions, and marks the blocks whose addresses are taken.

use ir_core::{
    Block, Context, Diagnostic, EntityRef, Global, GlobalData, HashMap, Module, Offset, SignatureData, Symbol, Type,
    print,
};

use crate::text::entity::Deferred;
use crate::text::faults::listed;
use crate::text::lexer::{Name, Span};
use crate::text::symbols::Symbols;
use crate::text::{Fallible, error, undefined, unsupported};

/// What `blockaddress` constants call the block of this name.
pub fn address_label(context: &Context, name: &Name<'_>) -> Symbol {
    match name {
        Name::Number(number) => crate::numbered_label(context, *number),
        Name::Text(text) => context.symbol(text),
    }
}

/// Declares each intrinsic that has been called without a declaration, with the type of its first call. Their ids are
/// from `first_id` on.
pub fn declare_intrinsics(module: &mut Module, first_id: usize, deferred: &[Deferred]) {
    module.commit_queued();
    for deferred in deferred {
        if let Deferred::Undeclared { global, ty, at } = *deferred
            && global.index() >= first_id
            && module[global].as_function().is_none()
        {
            let context: &Context = &module.context;
            let declaration =
                GlobalData::function(context, module[global].name, context.signature(&SignatureData::new(ty)));
            let address_space: u32 = context.data_layout().program_address_space;
            module[global] = GlobalData { address_space, offset: Offset::new(at), ..declaration };
        }
    }
}

/// Carries out what the readers have deferred, and returns the errors and the warnings. `block_numbers` has each
/// global's numbered blocks.
pub fn settle_globals(
    source: &[u8],
    module: &Module,
    symbols: &Symbols<'_>,
    block_numbers: &[Vec<(u32, Block)>],
    deferred: Vec<Deferred>,
) -> Vec<Diagnostic> {
    let plain_uses =
        module.globals().iter().filter(|&&global| module[global].address_space != 0).filter_map(|&global| {
            symbols.first_plain_use(global).map(|at| Deferred::AddressUse { global, ty: Type::PTR, at })
        });
    let mut blocks: HashMap<Global, HashMap<Name<'_>, Block>> = HashMap::default();
    let settle = |deferred: Deferred| match deferred {
        Deferred::Warning(warning) => Err(warning),
        Deferred::IntrinsicAddress(_) => Ok(()),
        Deferred::Undeclared { global, ty, .. } if module[global].value_type == ty => Ok(()),
        Deferred::Undeclared { global, at, .. } => {
            let message: String =
                format!("`{}` is not declared, and is called with two types", print::global_name(module, global));
            let note: &str = "declare it once for each type, under its full name";
            Err(unsupported(at, message).with_label(module[global].offset, "the other call").with_note(note).into())
        }
        Deferred::AddressUse { global, ty, at } => check_address_space(module, global, ty, at),
        Deferred::BlockAddress { function, block } => {
            let numbers: &[(u32, Block)] = &block_numbers[function.index()];
            let blocks = blocks.entry(function).or_insert_with(|| blocks_by_name(module, function, numbers));
            mark_block(source, module, function, blocks, block)
        }
    };
    listed(deferred.into_iter().chain(plain_uses).map(settle).filter_map(Result::err))
}

fn check_address_space(module: &Module, global: Global, ty: Type, at: u32) -> Fallible {
    let actual = Type::pointer(module[global].address_space);
    if actual == ty {
        return Ok(());
    }
    let (name, actual, ty) = (print::global_name(module, global), print::ty(module, actual), print::ty(module, ty));
    Err(error(at, format!("`{name}` is a `{actual}`, but is used as a `{ty}`"))
        .with_label(module[global].offset, "defined here")
        .into())
}

fn blocks_by_name(module: &Module, function: Global, numbers: &[(u32, Block)]) -> HashMap<Name<'static>, Block> {
    let body = module.body(function);
    let named = body.layout.iter().map(|&block| (Name::Text(body.name_bytes(body[block].name).to_vec().into()), block));
    named.chain(numbers.iter().map(|&(number, block)| (Name::Number(number), block))).collect()
}

fn mark_block<'a>(
    source: &'a [u8],
    module: &Module,
    function: Global,
    blocks: &HashMap<Name<'a>, Block>,
    span: Span,
) -> Fallible {
    if blocks.is_empty() {
        let name: String = print::global_name(module, function);
        return Err(error(span.start, format!("`{name}` has no blocks, since it is not a function with a body")));
    }
    let name: Name<'a> = Name::decode(&span.of(source)[1..]).map_err(|why| error(span.start, why))?;
    let block: Block = *blocks.get(&name).ok_or_else(|| undefined(source, span, "block", blocks.keys()))?;
    module.body_mut(function)[block].address_label = Some(address_label(&module.context, &name));
    Ok(())
}
