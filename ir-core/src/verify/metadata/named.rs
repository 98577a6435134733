//! Named metadata whose shape LLVM prescribes: module flags, identification strings and compile units.

use crate::verify::checker::{Check, Checker};
use crate::{HashMap, Md, NamedMetadata, NodeKind};

/// What a module flag's first field says about merging two modules.
const REQUIRE: u64 = 3;
const APPEND: u64 = 5;
const APPEND_UNIQUE: u64 = 6;
const MAX: u64 = 7;
const MIN: u64 = 8;

impl Checker<'_> {
    pub(super) fn named_metadata(&self, named: &NamedMetadata) -> Check {
        let context = self.context;
        let name = String::from_utf8_lossy(context.bytes(named.name));
        ensure!(named.nodes.iter().all(|md| md.node_index().is_some()), "`!{name}` can only list nodes");
        match &*name {
            "llvm.module.flags" => self.module_flags(&named.nodes)?,
            "llvm.ident" | "llvm.commandline" => {
                let is_text = |&md: &Md| matches!(context.md_fields(md), [text] if text.as_string().is_some());
                ensure!(named.nodes.iter().all(is_text), "each node of `!{name}` must hold one string");
            }
            "llvm.dbg.cu" => {
                let is_unit = |&md: &Md| context.node_kind(md) == Some(NodeKind::CompileUnit);
                ensure!(named.nodes.iter().all(is_unit), "`!{name}` can only list `DICompileUnit`s");
            }
            _ => ensure!(!name.starts_with("llvm.dbg."), "`!{name}` is not part of today's debug info"),
        }
        Ok(())
    }

    fn module_flags(&self, flags: &[Md]) -> Check {
        let context = self.context;
        let mut values: HashMap<Md, Md> = HashMap::default();
        let mut requirements: Vec<(Md, Md)> = Vec::new();
        for &flag in flags {
            let &[behavior, key, value] = context.md_fields(flag) else {
                fail!("a module flag holds a behavior, a name and a value")
            };
            let Some(name) = context.md_bytes(key).map(String::from_utf8_lossy) else {
                fail!("a module flag's name must be a string")
            };
            let is_number: bool = value.as_constant().is_some_and(|number| self.is_plain_int(number));
            match context.md_unsigned(behavior) {
                Some(REQUIRE) => {
                    let &[other, wanted] = context.md_fields(value) else {
                        fail!("the flag \"{name}\" must hold a name and a value")
                    };
                    requirements.push((other, wanted));
                    continue;
                }
                Some(APPEND | APPEND_UNIQUE) => {
                    ensure!(value.node_index().is_some(), "the value of the flag \"{name}\" must be a node")
                }
                Some(MAX | MIN) => ensure!(is_number, "the value of the flag \"{name}\" must be an integer"),
                Some(1..=MIN) => {}
                _ => fail!("the behavior of the flag \"{name}\" must be an integer from 1 to {MIN}"),
            }
            let needs_number: bool = matches!(&*name, "wchar_size" | "SemanticInterposition");
            ensure!(is_number || !needs_number, "the value of the flag \"{name}\" must be an integer");
            ensure!(values.insert(key, value).is_none(), "the module flag \"{name}\" is set twice");
        }
        for (key, wanted) in requirements {
            let name = String::from_utf8_lossy(context.md_bytes(key).unwrap_or_default());
            ensure!(
                values.get(&key) == Some(&wanted),
                "a module flag requires a value that the flag \"{name}\" does not have"
            );
        }
        Ok(())
    }
}
