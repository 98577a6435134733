//! The order and the numbers of a module's identified structs, attribute groups, metadata nodes and unnamed globals.

use std::sync::LazyLock;

use super::mentions::{Finder, Mentions, Typed};
use crate::{
    AttrSet, Body, Constant, ConstantKind, Context, Field, Global, GlobalKind, HashMap, Md, Module, Node, NodeKind, Op,
    StructName, Symbol, Type, parallel,
};

/// Everything here is listed in the order of its first use.
#[derive(Default)]
pub struct Slots {
    pub structs: Vec<Type>,
    pub groups: Vec<AttrSet>,
    pub nodes: Vec<Md>,
    pub struct_numbers: HashMap<Type, u32>,
    pub global_numbers: HashMap<Global, u32>,
    pub block_addresses: HashMap<(Global, Symbol), Vec<u8>>,
    /// Whether every body was searched, so that a block missing from `block_addresses` has been deleted.
    pub is_whole_module: bool,
    /// What the names of structs begin with in place of `%`.
    pub type_sigil: Option<&'static str>,
    group_numbers: Numbers,
    node_numbers: Numbers,
    /// The constants that nodes hold, which may mention more structs.
    node_constants: Vec<Constant>,
    /// How many of the groups and of the nodes are used outside functions.
    outside_functions: (usize, usize),
}

/// A number for some of a range of dense keys.
#[derive(Default)]
struct Numbers {
    /// One more than the number, or zero.
    stored: Vec<u32>,
}

impl Numbers {
    #[inline]
    fn get(&self, key: usize) -> Option<u32> {
        self.stored.get(key)?.checked_sub(1)
    }

    /// Gives `key` this number, and returns false if it has one already.
    #[inline]
    fn insert(&mut self, key: usize, number: usize) -> bool {
        if self.stored.len() <= key {
            self.stored.resize(key + 1, 0);
        }
        let is_new: bool = self.stored[key] == 0;
        if is_new {
            self.stored[key] = number as u32 + 1;
        }
        is_new
    }

    fn remove(&mut self, key: usize) {
        self.stored[key] = 0;
    }
}

impl Slots {
    /// For excerpts in messages, where nothing is numbered.
    pub fn none() -> &'static Self {
        static NONE: LazyLock<Slots> = LazyLock::new(Slots::default);
        &NONE
    }

    /// For a whole module, whose functions are in `batches`.
    pub fn of_module(module: &Module, batches: &[(&[Global], usize)]) -> Self {
        let search = |finder: &mut Finder<'_>, &(functions, _): &(&[Global], usize)| -> Mentions {
            for &function in functions {
                finder.global(function);
                finder.body(function, &module.body(function));
            }
            finder.take()
        };
        let in_functions: Vec<Mentions> = parallel::map(batches, |batch| batch.1, || Finder::new(module), search);

        let mut slots = Self { is_whole_module: true, ..Self::default() };
        let mut typed: Vec<Typed> = slots.add_module_level(module);
        for mut mentions in in_functions {
            typed.append(&mut mentions.typed);
            slots.add(&module.context, mentions);
        }
        typed.extend(slots.node_constants.drain(..).map(Typed::Constant));
        slots.list_structs(&module.context, &typed);
        slots
    }

    /// For printing single functions, each after [`Self::add_function`].
    pub fn outside_functions(module: &Module) -> Self {
        let mut slots = Self::default();
        slots.add_module_level(module);
        slots.outside_functions = (slots.groups.len(), slots.nodes.len());
        slots
    }

    /// Undoes every [`Self::add_function`].
    pub fn forget_functions(&mut self) {
        let (groups, nodes): (usize, usize) = self.outside_functions;
        self.groups.drain(groups..).for_each(|set| self.group_numbers.remove(set.index()));
        self.nodes.drain(nodes..).filter_map(Md::node_index).for_each(|index| self.node_numbers.remove(index));
        self.block_addresses.clear();
    }

    pub fn add_function(&mut self, module: &Module, function: Global, body: &Body) {
        let mut finder = Finder::new(module);
        finder.global(function);
        finder.body(function, body);
        self.add_group(module.context.signature_data(module.function(function).signature).function_attrs);
        self.add(&module.context, finder.take());
    }

    pub fn group_number(&self, set: AttrSet) -> Option<u32> {
        self.group_numbers.get(set.index())
    }

    #[inline]
    pub fn node_number(&self, md: Md) -> Option<u32> {
        self.node_numbers.get(md.node_index()?)
    }

    /// Numbers what comes before the first function, and returns where that mentions types.
    fn add_module_level(&mut self, module: &Module) -> Vec<Typed> {
        let mut finder = Finder::new(module);
        for global in module.globals_by_kind() {
            if module[global].name.is_none() {
                self.global_numbers.insert(global, self.global_numbers.len() as u32);
            }
            match &module[global].kind {
                GlobalKind::Function(function) => {
                    self.add_group(module.context.signature_data(function.signature).function_attrs);
                }
                GlobalKind::Variable(variable) => {
                    self.add_group(variable.attrs);
                    finder.global(global);
                }
                GlobalKind::Alias(_) | GlobalKind::IFunc(_) => finder.global(global),
            }
        }
        let mut mentions: Mentions = finder.take();
        mentions.nodes.extend(module.named_metadata.iter().flat_map(|named| &named.nodes));
        let typed: Vec<Typed> = std::mem::take(&mut mentions.typed);
        self.add(&module.context, mentions);
        typed
    }

    fn add(&mut self, context: &Context, mentions: Mentions) {
        mentions.groups.into_iter().for_each(|set| self.add_group(set));
        self.block_addresses.extend(mentions.block_addresses);
        let mut pending: Vec<Md> = mentions.nodes;
        pending.reverse();
        while let Some(md) = pending.pop() {
            match md.node_index() {
                Some(index) if self.node_numbers.get(index).is_some() => {}
                Some(index) => {
                    if let Some(node) = context.as_node(md).filter(|node| node.kind != NodeKind::Expression) {
                        self.node_numbers.insert(index, self.nodes.len());
                        self.nodes.push(md);
                        push_operands(context, node, &mut pending);
                    }
                }
                None => self.node_constants.extend(md.as_constant().filter(|held| held.table_index().is_some())),
            }
        }
    }

    fn add_group(&mut self, set: AttrSet) {
        if set != AttrSet::EMPTY && self.group_numbers.insert(set.index(), self.groups.len()) {
            self.groups.push(set);
        }
    }

    /// Lists the numbered structs, then the named ones.
    fn list_structs(&mut self, context: &Context, typed: &[Typed]) {
        let mut search = StructSearch {
            context,
            seen_types: vec![false; context.type_count()],
            seen_constants: vec![false; context.constant_count()],
            pending: Vec::new(),
            found: Vec::new(),
        };
        for &mention in typed {
            match mention {
                Typed::Type(ty) => search.ty(ty),
                Typed::Constant(constant) => search.constant(constant),
            }
        }
        let is_numbered = |&ty: &Type| matches!(context.struct_name(ty), Some(StructName::Numbered(_)));
        let (numbered, named): (Vec<Type>, Vec<Type>) = search.found.into_iter().partition(is_numbered);
        self.struct_numbers = numbered.iter().copied().zip(0..).collect();
        self.structs = [numbered, named].concat();
    }
}

/// Pushes a node's operands so that they are popped in the order in which LLVM numbers them.
#[inline]
fn push_operands(context: &Context, node: &Node, pending: &mut Vec<Md>) {
    match node.kind {
        NodeKind::Tuple => pending.extend(node.fields.iter().rev()),
        NodeKind::Generic => pending.extend(context.md_fields(node.get(Field::Operands)).iter().rev()),
        kind => {
            let operands = kind.operand_order().iter().rev().map(|&position| node.fields[position as usize]);
            pending.extend(operands.filter(|operand| !operand.is_null()));
        }
    }
}

struct StructSearch<'a> {
    context: &'a Context,
    seen_types: Vec<bool>,
    seen_constants: Vec<bool>,
    pending: Vec<Type>,
    found: Vec<Type>,
}

impl StructSearch<'_> {
    /// A type counts as seen once it is queued, which decides the order in the same way as in LLVM.
    fn ty(&mut self, root: Type) {
        self.queue(root);
        while let Some(ty) = self.pending.pop() {
            self.found.extend(self.context.struct_name(ty).map(|_| ty));
            self.context.type_operands(ty).rev().for_each(|inner| self.queue(inner));
        }
    }

    fn queue(&mut self, ty: Type) {
        if ty.table_index().is_some_and(|index| !std::mem::replace(&mut self.seen_types[index], true)) {
            self.pending.push(ty);
        }
    }

    fn constant(&mut self, constant: Constant) {
        if constant.table_index().is_none_or(|index| std::mem::replace(&mut self.seen_constants[index], true)) {
            return;
        }
        self.ty(self.context.constant_type(constant));
        if let ConstantKind::Expr(expr) = self.context.constant_kind(constant)
            && let Op::GetElementPtr(source) = expr.op
        {
            self.ty(source);
        }
        self.context.constant_operands(constant).iter().for_each(|&operand| self.constant(operand));
    }
}
