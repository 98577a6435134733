//! Legalization: rewrites a body so that every value fits one register and every operation is one that selection knows.
//!
//! A value of any other type becomes a list of *parts*; see [`shape`]. Each expansion is written in ordinary IR, in
//! whatever types suit it, because [`Legalizer::emit`] legalizes what it is given in turn. Most functions need none of
//! this, and are only read.
//!
//! Legal IR has a few forms that LLVM IR lacks:
//! - An instruction may have several results. Its type is then a flat struct, and its only users are `extractvalue`s.
//! - `ret` may have several operands.
//! - `add` and `sub` with several results take two numbers of that many words, lowest word first. `mul` with two results
//!   gives the whole product of two words, which are signed if it has `nsw`. An `icmp` for "less" or "not less" may
//!   take two numbers of several words.
//! - No vector is left. Its registers have the type `fp128`, a [`Native`] instruction works on them, and a `bitcast` to
//!   or from a smaller type moves the lowest lane.

mod aggregate;
mod atomic;
mod bits;
mod build;
mod call;
mod convert;
mod float;
mod inline_asm;
mod intrinsic;
mod memory;
mod named;
mod promote;
mod shape;
mod strict;
mod support;
mod vector;
mod wide;

use ir_core::analysis::Cfg;
use ir_core::edit::Forwarding;
use ir_core::{
    AttrSet, Block, Body, Context, Flags, Global, HashMap, Inst, InstList, Module, Op, Properties, Signature, Type,
    Value,
};
use smallvec::SmallVec;

pub(crate) use call::runtime_function;
pub(crate) use vector::{Native, Operands, Outcome};

use crate::codegen::Refusal;
use crate::target::{Settings, Target, is_segment_pointer};
use shape::Shape;
pub(crate) use shape::{BFLOAT, is_legal, is_short_float};
use support::Support;

/// The register-sized pieces of a value, lowest first.
type Parts = SmallVec<[Value; 4]>;

/// How a legalized function is called.
pub(crate) struct Interface {
    pub signature: Signature,
    pub params: SmallVec<[Inst; 8]>,
}

/// Working memory, which is reused from one function to the next.
#[derive(Default)]
pub(crate) struct Scratch {
    forwarding: Forwarding,
    /// Whether the last body was changed, so that it is no longer LLVM IR.
    pub has_rewritten: bool,
}

/// An instruction that is yet to be made.
#[derive(Clone, Copy)]
struct Operation<'a> {
    op: Op,
    ty: Type,
    operands: &'a [Value],
}

/// The legalization of one function.
struct Legalizer<'a> {
    support: Support<'a>,
    module: &'a Module,
    target: &'a Target,
    function: Global,
    settings: &'a Settings,
    context: &'a Context,
    body: &'a mut Body,
    forwarding: &'a mut Forwarding,
    /// The block that is being filled, and its instructions so far.
    block: Block,
    order: Vec<Inst>,
    /// The instruction that is being expanded, whose position and debug location new ones get.
    origin: Inst,
    /// New allocas, which go into the entry block at the end.
    temporaries: Vec<Inst>,
    /// The phis for the parts of each split phi. They still hold its whole inputs.
    split_phis: Vec<SmallVec<[Inst; 4]>>,
    /// Where the function's result goes, if it does not fit the registers.
    result_pointer: Option<Value>,
    result_attrs: AttrSet,
    /// Facts about the handles of vectors.
    known: HashMap<Value, vector::Known>,
    recipes: HashMap<Value, vector::Recipe>,
    clamps: HashMap<Value, vector::Clamp>,
    /// Whether an operation on constants may be done now, which takes the default rounding and raises no exception.
    folds_floats: bool,
    /// Where results go that are computed only for the exceptions that they raise.
    sink: Option<Value>,
    /// Why the instruction can't be compiled. Expansions note it here and carry on with poison.
    refusal: Option<String>,
}

/// Legalizes the body of `function` in place.
pub(crate) fn legalize(
    module: &Module,
    target: &Target,
    function: Global,
    body: &mut Body,
    scratch: &mut Scratch,
) -> Result<Interface, Refusal> {
    let settings: &Settings = target.settings(module, function);
    let support = Support { module, features: settings.features };
    let interface = Interface { signature: module.function(function).signature, params: body.params().collect() };
    let has_hooks: bool = !settings.entry_hooks.is_empty() || !settings.exit_hooks.is_empty();
    let uses_unfolded = |inst: Inst| {
        body.has_operand(inst, Value::is_global_or_interned)
            && body.operands(inst).iter().any(|&operand| folded_expression(module, operand).is_some())
    };
    scratch.has_rewritten = has_hooks
        || !support.has_signature(interface.signature)
        || !body.insts().all(|inst| support.has_inst(body, inst) && !uses_unfolded(inst));
    if !scratch.has_rewritten {
        return Ok(interface);
    }
    // Debug records describe variables, which are not compiled, and mention values that are about to be split.
    body.clear_records();
    body.remove_unreachable_blocks(&module.context);
    scratch.forwarding.clear();
    let (block, origin) = (body.entry(), body[body.entry()].insts[0]);
    let legalizer = Legalizer {
        support,
        module,
        target,
        function,
        settings,
        context: &module.context,
        body,
        forwarding: &mut scratch.forwarding,
        block,
        order: Vec::new(),
        origin,
        temporaries: Vec::new(),
        split_phis: Vec::new(),
        result_pointer: None,
        result_attrs: module.context.signature_data(interface.signature).result_attrs,
        known: HashMap::default(),
        recipes: HashMap::default(),
        clamps: HashMap::default(),
        folds_floats: true,
        sink: None,
        refusal: None,
    };
    legalizer.run(interface)
}

/// What an operand with a constant expression in it comes to, if that is simpler. Addresses are left as they are.
#[inline]
fn folded_expression(module: &Module, operand: Value) -> Option<Value> {
    let context: &Context = &module.context;
    let constant = operand.as_constant().filter(|&it| !context.constant_operands(it).is_empty())?;
    let folded = (!context.constant_type(constant).is_ptr()).then(|| ir_core::fold::simplify(module, constant))?;
    (folded != constant).then(|| folded.into())
}

impl Legalizer<'_> {
    fn run(mut self, interface: Interface) -> Result<Interface, Refusal> {
        let cfg = Cfg::new(self.body);
        self.check_vector_passing(Some(self.function), interface.signature);
        let interface: Interface = self.split_parameters(interface);
        self.refusal.take().map_or(Ok(()), |what| Err(Refusal { what, place: None }))?;
        self.call_hooks(&self.settings.entry_hooks);
        for &block in cfg.reverse_postorder() {
            self.legalize_block(block)?;
        }
        for phis in std::mem::take(&mut self.split_phis) {
            self.split_inputs(&phis);
            self.check()?;
        }
        let entry: Block = self.body.entry();
        self.body[entry].insts.insert_many(0, self.temporaries);
        self.body.sweep(self.context, self.forwarding);
        Ok(interface)
    }

    fn check(&mut self) -> Result<(), Refusal> {
        self.refusal.take().map_or(Ok(()), |what| Err(Refusal { what, place: Some((self.block, self.origin)) }))
    }

    /// Notes that the current instruction can't be compiled, and gives a value to carry on with.
    #[cold]
    fn refuse(&mut self, ty: Type, what: impl Into<String>) -> Value {
        self.refusal.get_or_insert_with(|| what.into());
        self.context.poison(ty).into()
    }

    fn legalize_block(&mut self, block: Block) -> Result<(), Refusal> {
        self.block = block;
        let mut phis_in_memory: Vec<(Inst, Value)> = Vec::new();
        for inst in std::mem::take(&mut self.body[block].insts) {
            self.origin = inst;
            let op: Op = self.body[inst].op;
            if op != Op::Phi && !op.is(Properties::PAD) && !phis_in_memory.is_empty() {
                self.copy_phis_in_memory(&std::mem::take(&mut phis_in_memory));
            }
            self.forwarding.resolve_operands(self.body, inst);
            for operand in self.body.operands_mut(inst) {
                *operand = folded_expression(self.module, *operand).unwrap_or(*operand);
            }
            if !self.settings.exit_hooks.is_empty() && self.is_exit(inst) {
                self.call_hooks(&self.settings.exit_hooks);
            }
            if self.support.has_inst(self.body, inst) {
                self.order.push(inst);
                continue;
            }
            self.check_types(inst);
            self.check()?;
            let value: Value = match op {
                Op::Phi => self.split_phi(inst),
                _ if op.is_terminator() => self.expand_terminator(inst, block),
                _ => {
                    let operands: Parts = self.body.operands(inst).into();
                    self.expand(Operation { op, ty: self.body[inst].ty, operands: &operands })
                }
            };
            self.check()?;
            if op == Op::Phi && self.shape(self.body[inst].ty) == Shape::InMemory {
                phis_in_memory.push((inst, value));
            } else {
                self.forwarding.insert(inst, value);
            }
        }
        self.body[self.block].insts = self.order.drain(..).collect();
        if self.block != block {
            let successors: Vec<Block> = self.body.successors(self.block).to_vec();
            for successor in crate::distinct(successors.into_iter()) {
                self.body.rename_predecessor(successor, block, self.block);
            }
        }
        Ok(())
    }

    /// Refuses an instruction that has a type which no expansion knows.
    fn check_types(&mut self, inst: Inst) {
        let operand_types = self.body.operands(inst).iter().map(|&operand| self.type_of(operand));
        if let Some(ty) =
            std::iter::once(self.body[inst].ty).chain(operand_types).find_map(|ty| self.unsupported_within(ty))
        {
            self.refuse(ty, self.describe_unsupported(ty));
        }
    }

    /// Appends legal instructions that do an operation which is not legal itself, and gives its result.
    fn expand(&mut self, operation: Operation<'_>) -> Value {
        let Operation { op, ty, operands } = operation;
        match op {
            Op::Call(signature, _)
                if self.calls_assembly(operands) && self.context.signature_data(signature).bundles.is_empty() =>
            {
                self.expand_assembly(operation)
            }
            Op::Call(..) => self.expand_call(operation),
            Op::Load(access) => self.expand_load(ty, operands[0], access),
            Op::Store(access) => self.expand_store(operands[0], operands[1], access),
            Op::CmpXchg(_) | Op::AtomicRmw(..) => self.expand_atomic(operation),
            Op::ExtractValue => self.extract_member(operands[0], &operands[1..]),
            Op::InsertValue => self.insert_member(operands[0], operands[1], &operands[2..]),
            Op::LandingPad(_) => self.expand_landing_pad(operation),
            Op::VaArg => self.expand_va_arg(operation),
            _ if op.is(Properties::PURE) && (ty.is_vector() || self.type_of(operands[0]).is_vector()) => {
                self.expand_vector(operation)
            }
            Op::Select | Op::Freeze => self.expand_per_part(operation),
            Op::BitCast => self.reinterpret(operands[0], ty),
            Op::GetElementPtr(_) | Op::Alloca(..) => self.expand_counts(operation),
            _ if op.is(Properties::CAST) => self.convert(op, operands[0], ty),
            _ if op.is(Properties::PURE) => match self.shape(self.type_of(operands[0])) {
                _ if self.type_of(operands[0]).is_float() => self.expand_float(operation),
                Shape::Wide(_) => self.expand_wide(operation),
                _ => self.expand_promoted(operation),
            },
            _ => self.refuse(ty, format!("the instruction `{}`", op.opcode().spelling())),
        }
    }

    /// Expands the terminator of what began as the block `original`.
    fn expand_terminator(&mut self, inst: Inst, original: Block) -> Value {
        let (operands, targets): (Parts, Vec<Block>) =
            (self.body.operands(inst).into(), self.body.targets(inst).to_vec());
        let operation = Operation { op: self.body[inst].op, ty: self.body[inst].ty, operands: &operands };
        match operation.op {
            Op::Ret => self.expand_return(operands[0]),
            Op::Resume => self.expand_resume(operands[0]),
            Op::Switch => self.expand_switch(&operands, &targets),
            Op::CallBr(_) if self.calls_assembly(&operands) => return self.append_assembly(operation, &targets),
            Op::Invoke(_) => return self.expand_invoke(operation, [targets[0], targets[1]], original),
            op => return self.refuse(operation.ty, format!("the instruction `{}`", op.opcode().spelling())),
        }
        self.nothing()
    }

    /// Refuses pointers into `fs` or `gs`, where an expansion would take them for plain addresses.
    fn refuse_segments(&mut self, values: &[Value]) {
        if values.iter().any(|&value| is_segment_pointer(self.context, self.type_of(value))) {
            self.refuse(Type::VOID, "this access through `fs` or `gs`");
        }
    }

    /// A `select` or a `freeze`, done on each part.
    fn expand_per_part(&mut self, Operation { op, ty, operands }: Operation<'_>) -> Value {
        let (condition, values): (&[Value], &[Value]) = operands.split_at(usize::from(op == Op::Select));
        let sources: SmallVec<[Parts; 2]> = values.iter().map(|&value| self.parts(value)).collect();
        let part = |index: usize| {
            let operands: Parts = condition.iter().copied().chain(sources.iter().map(|parts| parts[index])).collect();
            self.emit(op, self.type_of(sources[0][index]), &operands)
        };
        let parts: Parts = (0..sources[0].len()).map(part).collect();
        let value: Value = self.join(ty, &parts);
        if self.shape(ty) == Shape::InMemory { self.private_copy(value) } else { value }
    }

    fn split_phi(&mut self, phi: Inst) -> Value {
        let (inputs, sources): (Vec<Value>, Vec<Block>) = self.body.pairs(phi).unzip();
        let ty: Type = self.body[phi].ty;
        let phis: SmallVec<[Inst; 4]> = self
            .part_types(ty)
            .into_iter()
            .map(|part| self.append(Op::Phi, part, Flags::NONE, &inputs, &sources))
            .collect();
        let parts: Parts = phis.iter().map(|&phi| phi.into()).collect();
        self.split_phis.extend((!phis.is_empty()).then_some(phis));
        self.join(ty, &parts)
    }

    /// Gives each of the phis for one value's parts its own part of each input.
    fn split_inputs(&mut self, phis: &[Inst]) {
        self.origin = phis[0];
        for index in 0..self.body.operands(phis[0]).len() {
            let input: Value = self.forwarding.resolve(self.body.operands(phis[0])[index]);
            self.block = self.body.targets(phis[0])[index];
            for (&phi, part) in phis.iter().zip(self.parts(input)) {
                self.body.operands_mut(phi)[index] = part;
            }
            // A constant may have taken code to split.
            let insts: &mut InstList = &mut self.body[self.block].insts;
            insts.insert_many(insts.len() - 1, self.order.drain(..));
        }
    }
}
