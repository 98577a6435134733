//! A module: its globals in order, their bodies, and the context that they share.
//!
//! Each body has its own lock, so parallel jobs share `&Module` and each changes the body it was given. A job may read
//! other bodies, but must not ask for one that it is changing itself.

use std::ops::{Index, IndexMut};
use std::sync::atomic::{AtomicU32, Ordering};

use cranelift_entity::EntityRef;
use parking_lot::{Mutex, RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::{
    AttrSetData, Body, Constant, ConstantKind, Context, Function, Global, GlobalData, GlobalKind, HashMap, Inst,
    Intrinsic, Md, Offset, Symbol, Type, Value, parallel,
};

/// `!name = !{...}`.
#[derive(Clone, Debug)]
pub struct NamedMetadata {
    pub name: Symbol,
    pub nodes: Vec<Md>,
    pub offset: Offset,
}

/// A module. Index it with a [`Global`].
#[derive(Default)]
pub struct Module {
    pub context: Context,
    pub source_filename: Option<Symbol>,
    pub triple: Option<Symbol>,
    /// Where `target triple` is in the source.
    pub triple_offset: Offset,
    /// Where `target datalayout` is in the source.
    pub data_layout_offset: Offset,
    /// The lines of `module asm`, each with its newline.
    pub asm: Vec<u8>,
    /// Where each `module asm` begins in [`Self::asm`], and where it is in the source.
    pub asm_offsets: Vec<(usize, Offset)>,
    pub named_metadata: Vec<NamedMetadata>,
    /// Where each numbered node is in the source.
    pub node_offsets: Vec<(Md, u32)>,
    entries: Vec<GlobalData>,
    /// Apart from `entries`, which every call looks at, while the locks pass between the cores.
    bodies: Vec<RwLock<Body>>,
    /// About how many instructions each body has, which can be read without taking its lock from another core.
    weights: Vec<AtomicU32>,
    order: Vec<Global>,
    by_name: HashMap<Symbol, Global>,
    /// Globals added through `&self`, whose ids follow those of `entries`.
    queued: boxcar::Vec<GlobalData>,
    queued_by_name: Mutex<HashMap<Symbol, Global>>,
}

/// Globals.
impl Module {
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes room for `count` more globals.
    pub fn reserve_globals(&mut self, count: usize) {
        self.entries.reserve(count);
        self.bodies.reserve(count);
        self.order.reserve(count);
        self.by_name.reserve(count);
    }

    #[cold]
    fn queued_global(&self, global: Global) -> &GlobalData {
        &self.queued[global.index() - self.entries.len()]
    }

    /// Adds a global at the end. Its name, if it has one, must be new. Ids count up from zero.
    pub fn add_global(&mut self, data: GlobalData) -> Global {
        self.commit_queued();
        let global = Global::new(self.entries.len());
        self.by_name.extend(data.name.map(|name| (name, global)));
        self.entries.push(data);
        self.bodies.push(RwLock::default());
        self.weights.push(AtomicU32::default());
        self.order.push(global);
        global
    }

    /// The global of this name. If there is none, the declaration or variable that `make` gives is queued: it can be
    /// used at once, and is listed from the next [`Self::commit_queued`] on.
    pub fn find_or_queue(&self, name: Symbol, make: impl FnOnce() -> GlobalData) -> Global {
        self.by_name.get(&name).copied().unwrap_or_else(|| {
            let queue =
                || Global::new(self.entries.len() + self.queued.push(GlobalData { name: Some(name), ..make() }));
            *self.queued_by_name.lock().entry(name).or_insert_with(queue)
        })
    }

    /// Lists the queued globals after the others, sorted by name so that timing does not show.
    pub fn commit_queued(&mut self) {
        if self.queued.is_empty() {
            return;
        }
        self.entries.extend(std::mem::take(&mut self.queued));
        self.bodies.resize_with(self.entries.len(), RwLock::default);
        self.weights.resize_with(self.entries.len(), AtomicU32::default);
        let mut named: Vec<(Symbol, Global)> = self.queued_by_name.get_mut().drain().collect();
        named.sort_unstable_by_key(|&(name, _)| self.context.bytes(name));
        self.order.extend(named.iter().map(|&(_, global)| global));
        self.by_name.extend(named);
    }

    /// Deletes the globals that `keep` rejects. Only metadata may still refer to them; see [`Self::is_deleted`].
    pub fn retain_globals(&mut self, mut keep: impl FnMut(Global) -> bool) {
        self.commit_queued();
        let deleted: Vec<Global> = self.order.extract_if(.., |&mut global| !keep(global)).collect();
        for global in &deleted {
            let data: &mut GlobalData = &mut self.entries[global.index()];
            data.name.map(|name| self.by_name.remove(&name));
            data.value_type = Type::VOID;
        }
        let free = |(): &mut (), (batch, _): (&[Global], usize)| {
            batch.iter().for_each(|&global| *self.body_mut(global) = Body::default())
        };
        parallel::map(self.batches(&deleted, |module, global| module.weight(global) / 4), |batch| batch.1, || (), free);
    }

    /// Whether [`Self::retain_globals`] has deleted a global. Metadata that mentions it reads as `null`.
    pub fn is_deleted(&self, global: Global) -> bool {
        self[global].value_type == Type::VOID
    }

    /// Whether a constant in metadata or in a debug record mentions a deleted global.
    pub fn mentions_deleted(&self, constant: Constant) -> bool {
        use ConstantKind::{BlockAddress, DsoLocalEquivalent, Global, NoCfi};
        match self.context.constant_kind(constant) {
            Global(global) | BlockAddress(global, _) | DsoLocalEquivalent(global) | NoCfi(global) => {
                self.is_deleted(global)
            }
            _ => self.context.constant_operands(constant).iter().any(|&operand| self.mentions_deleted(operand)),
        }
    }

    /// What an operand of a debug record stands for: poison if it mentions a deleted global, and otherwise itself.
    #[inline]
    pub fn recorded_value(&self, value: Value) -> Value {
        let gone: Option<Constant> = value.as_constant().filter(|&constant| self.mentions_deleted(constant));
        gone.map_or(value, |constant| self.context.poison(self.context.constant_type(constant)).into())
    }

    /// Gives a global another name, which must be new.
    pub fn rename(&mut self, global: Global, name: Option<Symbol>) {
        if let Some(old) = std::mem::replace(&mut self[global].name, name) {
            self.by_name.remove(&old);
        }
        self.by_name.extend(name.map(|name| (name, global)));
    }

    /// Every global of every kind, in module order.
    pub fn globals(&self) -> &[Global] {
        &self.order
    }

    /// Every global in the order of the text: variables, aliases, ifuncs, then functions.
    pub fn globals_by_kind(&self) -> impl Iterator<Item = Global> + use<> {
        let mut sorted: Vec<Global> = self.order.clone();
        sorted.sort_by_key(|&global| match self[global].kind {
            GlobalKind::Variable(_) => 0,
            GlobalKind::Alias(_) => 1,
            GlobalKind::IFunc(_) => 2,
            GlobalKind::Function(_) => 3,
        });
        sorted.into_iter()
    }

    /// Makes the order of the text the module order, so that it does not matter how the source mixed the kinds.
    pub fn sort_globals(&mut self) {
        self.order = self.globals_by_kind().collect();
    }

    /// The module order, for rearranging.
    pub fn globals_mut(&mut self) -> &mut [Global] {
        &mut self.order
    }

    /// The size of a side table for globals. Counts deleted and queued ones too.
    pub fn global_count(&self) -> usize {
        self.entries.len() + self.queued.count()
    }

    /// The listed global of this name.
    pub fn find(&self, name: &[u8]) -> Option<Global> {
        self.find_symbol(self.context.symbol(name))
    }

    /// The listed global of this name.
    pub fn find_symbol(&self, name: Symbol) -> Option<Global> {
        self.by_name.get(&name).copied()
    }

    /// A global's name; empty if it has none.
    pub fn name(&self, global: Global) -> &[u8] {
        self[global].name.map_or(&[], |name| self.context.bytes(name))
    }

    /// A global's address, as a constant.
    pub fn address_of(&self, global: Global) -> Constant {
        self.context.global_address(Type::pointer(self[global].address_space), global)
    }

    /// Where the `module asm` is in the source that holds this position of [`Self::asm`].
    pub fn asm_offset_of(&self, position: usize) -> Offset {
        self.asm_offsets.iter().rfind(|entry| entry.0 <= position).map_or(Offset::NONE, |entry| entry.1)
    }

    /// The value of the module flag `key`.
    pub fn module_flag(&self, key: &str) -> Option<Md> {
        let context: &Context = &self.context;
        let flags = self.named_metadata.iter().find(|named| context.bytes(named.name) == b"llvm.module.flags")?;
        flags.nodes.iter().find_map(|&flag| match *context.md_fields(flag) {
            [_, name, value] if context.md_bytes(name) == Some(key.as_bytes()) => Some(value),
            _ => None,
        })
    }
}

/// Functions.
impl Module {
    /// The functions that have a body, in module order.
    pub fn definitions(&self) -> impl Iterator<Item = Global> {
        self.order.iter().copied().filter(|&global| self[global].as_function().is_some_and(|function| function.defined))
    }

    /// Splits globals into runs that are each worth one parallel job, and gives each run's weight. `weigh` counts the
    /// instructions of a body.
    pub fn batches<'a>(
        &self,
        mut functions: &'a [Global],
        weigh: impl Fn(&Self, Global) -> usize,
    ) -> Vec<(&'a [Global], usize)> {
        const BATCH_WEIGHT: usize = 4096;
        let mut batches: Vec<(&[Global], usize)> = Vec::new();
        while !functions.is_empty() {
            let mut weight: usize = 0;
            let last: Option<usize> = functions.iter().position(|&function| {
                weight += 2 + weigh(self, function);
                weight >= BATCH_WEIGHT
            });
            let (batch, rest) = functions.split_at(last.map_or(functions.len(), |last| last + 1));
            batches.push((batch, weight));
            functions = rest;
        }
        batches
    }

    /// The function-only part of `function`, which must be one.
    #[inline]
    pub fn function(&self, function: Global) -> &Function {
        self[function].as_function().expect("the global is a function")
    }

    /// The attributes of `function` itself, which must be a function.
    #[inline]
    pub fn function_attrs(&self, function: Global) -> &AttrSetData {
        self.context.attrs(self.context.signature_data(self.function(function).signature).function_attrs)
    }

    /// Gives a function another signature, and the type that goes with it.
    pub fn set_signature(&mut self, function: Global, signature: crate::Signature) {
        self[function].value_type = self.context.signature_data(signature).ty;
        self[function].as_function_mut().expect("the global is a function").signature = signature;
    }

    /// Whether the module asks that any function which is not `dso_local` may be replaced at load time.
    pub fn has_semantic_interposition(&self) -> bool {
        self.module_flag("SemanticInterposition").and_then(|md| self.context.md_unsigned(md)).is_some_and(|it| it != 0)
    }

    /// Makes a function a definition.
    pub fn set_body(&mut self, function: Global, body: Body) {
        self[function].as_function_mut().expect("the global is a function").defined = true;
        self.note_weight(function, &body);
        *self.bodies[function.index()].get_mut() = body;
    }

    /// About how many instructions a global has, for sharing out work. No result may depend on it.
    pub fn weight(&self, global: Global) -> usize {
        self.weights[global.index()].load(Ordering::Relaxed) as usize
    }

    /// Brings [`Self::weight`] up to date with a function's body.
    pub fn note_weight(&self, function: Global, body: &Body) {
        self.weights[function.index()].store(body.inst_count() as u32, Ordering::Relaxed);
    }

    /// Makes a function a declaration, and returns the body that it had.
    pub fn take_body(&mut self, function: Global) -> Body {
        self[function].as_function_mut().expect("the global is a function").defined = false;
        std::mem::take(self.bodies[function.index()].get_mut())
    }

    /// The body of a defined function.
    pub fn body(&self, function: Global) -> RwLockReadGuard<'_, Body> {
        self.bodies[function.index()].read_recursive()
    }

    /// The body of a defined function, for changing.
    pub fn body_mut(&self, function: Global) -> RwLockWriteGuard<'_, Body> {
        self.bodies[function.index()].write()
    }

    /// The function that a call names directly, provided that it is called with its own type.
    #[inline]
    pub fn direct_callee(&self, body: &Body, call: Inst) -> Option<Global> {
        let signature = body[call].op.signature()?;
        let callee: Global = self.context.as_global(*body.operands(call).last()?)?;
        let data: &GlobalData = &self[callee];
        (data.as_function().is_some() && data.value_type == self.context.signature_data(signature).ty).then_some(callee)
    }

    /// The intrinsic that an instruction calls.
    #[inline]
    pub fn called_intrinsic(&self, body: &Body, inst: Inst) -> Option<Intrinsic> {
        self[self.context.as_global(body.callee(inst)?)?].as_function()?.intrinsic
    }
}

impl Index<Global> for Module {
    type Output = GlobalData;

    #[inline]
    fn index(&self, global: Global) -> &GlobalData {
        self.entries.get(global.index()).unwrap_or_else(|| self.queued_global(global))
    }
}

impl IndexMut<Global> for Module {
    fn index_mut(&mut self, global: Global) -> &mut GlobalData {
        self.commit_queued();
        &mut self.entries[global.index()]
    }
}
