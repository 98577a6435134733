//! Checks one body: first its structure, on which everything else relies, then each instruction.

mod attachments;
mod calls;
mod debug;
mod exceptions;
mod flow;
mod intrinsics;
mod memory;
mod structure;

use std::cell::OnceCell;
use std::ops::{Deref, DerefMut};

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::MOST_ERRORS;
use super::checker::{Check, Checker};
use super::types::is_value_type;
use crate::analysis::{Cfg, Dominators};
use crate::{
    Attachments, AttrKind, Block, Body, Diagnostic, Global, HashMap, Inst, InstData, Md, Op, PackedOption, Properties,
    Type, Value, ValueKind, print,
};

/// Tables that one thread reuses from body to body.
#[derive(Default)]
pub struct Scratch {
    /// For each instruction, its block and its index there. A parameter is in the entry block, before everything.
    places: Vec<(PackedOption<Block>, u32)>,
    /// For each block, whether the layout lists it.
    is_listed: Vec<bool>,
    /// For each block, how many of its edges the current phi has yet to name, and the value that it gives them.
    edges: Vec<(u32, Option<Value>)>,
    /// For each debug scope or location that has been followed, the subprogram that it leads to.
    subprograms: HashMap<Md, Md>,
    /// The debug variable of each parameter, by its `arg` number.
    arguments: HashMap<u64, Md>,
}

/// The instruction that is being checked.
#[derive(Clone, Copy)]
struct Site<'a> {
    block: Block,
    inst: Inst,
    op: Op,
    result: Type,
    operands: &'a [Value],
    /// The types of the operands.
    types: &'a [Type],
    targets: &'a [Block],
}

/// A [`Checker`] with the body that it is checking.
struct BodyChecker<'a, 'module> {
    checker: &'a mut Checker<'module>,
    function: Global,
    body: &'a Body,
    /// The function's `!dbg` attachment, if it has one.
    subprogram: Option<Md>,
    /// Many bodies need neither of these.
    cfg: &'a OnceCell<Cfg>,
    dominators: OnceCell<Dominators>,
    /// For an `invoke`, whether its normal target is reached only through it.
    owns_normal_target: HashMap<Inst, bool>,
    /// The type of the first `landingpad` or `resume`.
    exception_type: Option<Type>,
    /// Whether any `alloca` is `swifterror`.
    has_swift_error: bool,
}

impl<'module> Deref for BodyChecker<'_, 'module> {
    type Target = Checker<'module>;

    fn deref(&self) -> &Self::Target {
        self.checker
    }
}

impl DerefMut for BodyChecker<'_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.checker
    }
}

/// Adds the errors of a body, at most one for each instruction. The function's header must be valid.
pub fn check(checker: &mut Checker<'_>, function: Global, body: &Body, errors: &mut Vec<Diagnostic>) {
    let module = checker.module;
    checker.scratch.arguments.clear();
    let mut checker = BodyChecker {
        subprogram: module.context.attachment(module[function].attachments, crate::KnownAttachment::Dbg),
        checker,
        function,
        body,
        cfg: &OnceCell::new(),
        dominators: OnceCell::new(),
        owns_normal_target: HashMap::default(),
        exception_type: None,
        has_swift_error: false,
    };
    if let Err(error) = checker.structure() {
        return errors.push(*error);
    }
    let mut types: SmallVec<[Type; 16]> = SmallVec::new();
    for &block in &body.layout {
        for &inst in &body[block].insts {
            if let Err(error) = checker.instruction(block, inst, &mut types) {
                errors.push(*checker.locate(error, Some(block), Some(inst)));
                if errors.len() > MOST_ERRORS {
                    return;
                }
            }
        }
    }
}

impl<'a> BodyChecker<'a, '_> {
    #[inline]
    fn instruction(&mut self, block: Block, inst: Inst, types: &mut SmallVec<[Type; 16]>) -> Check {
        let body: &Body = self.body;
        let InstData { op, ty: result, flags, .. } = body[inst];
        let (operands, targets): (&[Value], &[Block]) = (body.operands(inst), body.targets(inst));
        types.clear();
        for (index, &operand) in operands.iter().enumerate() {
            types.push(match operand.kind() {
                ValueKind::Inst(definition) => {
                    self.use_of(definition, block, inst, index)?;
                    body[definition].ty
                }
                ValueKind::Constant(constant) => {
                    // A callee and some arguments may be constants that nothing else may use.
                    if op.signature().is_none() {
                        self.constant(constant)?;
                    }
                    self.context.constant_type(constant)
                }
            });
        }
        if !result.is_scalar() && result != Type::VOID {
            ensure!(is_value_type(result), "a result can't have type {}", self.show(result));
            self.ty(result)?;
        }
        self.flags(op, flags, result)?;
        let site = Site { block, inst, op, result, operands, types, targets };
        self.by_opcode(&site)?;
        if body.notes(inst).attachments != Attachments::NONE {
            self.attachments(&site)?;
        }
        self.debug_info(&site)
    }

    #[inline]
    fn by_opcode(&mut self, site: &Site<'_>) -> Check {
        match site.op {
            Op::Load(_)
            | Op::Store(_)
            | Op::Alloca(..)
            | Op::CmpXchg(_)
            | Op::AtomicRmw(..)
            | Op::Fence(..)
            | Op::VaArg => self.memory(site),
            Op::Call(signature, _) | Op::Invoke(signature) | Op::CallBr(signature) => self.call(site, signature),
            Op::Phi => self.phi(site),
            Op::Ret | Op::Br | Op::Switch | Op::IndirectBr | Op::Unreachable => self.terminator(site),
            op if op.is(Properties::PURE) => self.operation(op, site.result, site.operands, site.types),
            _ => self.exception_handling(site),
        }
    }

    fn cfg(&self) -> &'a Cfg {
        self.cfg.get_or_init(|| Cfg::new(self.body))
    }

    fn dominators(&self) -> &Dominators {
        self.dominators.get_or_init(|| Dominators::new(self.cfg()))
    }

    /// The instruction that `value` is the result of, with its operation.
    fn definition(&self, value: Value) -> Option<(Inst, Op)> {
        value.as_inst().map(|inst| (inst, self.body[inst].op))
    }

    /// Whether a value is a parameter of the function that has this attribute.
    fn is_parameter_with(&self, value: Value, kind: AttrKind) -> bool {
        let signature = self.context.signature_data(self.module.function(self.function).signature);
        value.as_inst().is_some_and(|param| self.context.attrs(signature.param(param.index())).has(kind))
    }

    /// Points an error at an instruction, or else at a block, or else at the function.
    #[cold]
    fn locate(&self, mut error: Box<Diagnostic>, block: Option<Block>, inst: Option<Inst>) -> Box<Diagnostic> {
        let of_inst: Option<u32> = inst.and_then(|inst| self.body.notes(inst).offset.get());
        let of_block: Option<u32> = block.and_then(|block| self.body[block].offset.get());
        error.offset = error.offset.or(of_inst).or(of_block).or(self.module[self.function].offset.get());
        error.place = Some(Box::new(print::place(self.module, self.function, self.body, block, inst)));
        error
    }

    /// A value in backquotes, for a message.
    #[cold]
    fn show_value(&self, value: impl Into<Value>) -> String {
        format!("`{}`", print::Namer::new(self.module, self.body).value(value))
    }

    /// A block in backquotes, for a message.
    #[cold]
    fn show_block(&self, block: Block) -> String {
        format!("`{}`", print::Namer::new(self.module, self.body).block(block))
    }

    /// An error with a second label at an instruction.
    #[cold]
    fn fail_beside<T>(&self, message: String, other: Inst, label: &str) -> Check<T> {
        Err(Box::new(Diagnostic::error(message).with_label(self.body.notes(other).offset, label)))
    }
}

impl Site<'_> {
    fn name(&self) -> &'static str {
        self.op.opcode().spelling()
    }

    /// The error for a number of operands or targets that the opcode can't have.
    #[cold]
    fn malformed(&self) -> Check {
        fail!("`{}` can't have {} operands and {} targets", self.name(), self.operands.len(), self.targets.len())
    }
}
