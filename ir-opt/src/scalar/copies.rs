//! `memcpyopt`: reads from the source of a recent copy instead of from its target, so that a temporary between two
//! copies is never read, and `sroa` or `dse` can remove it.
//!
//! ```text
//! memcpy(%temporary, %a, 64)      =>      memcpy(%temporary, %a, 64)
//! memcpy(%b, %temporary, 64)              memcpy(%b, %a, 64)
//! ```
//!
//! Scans each block with a short list of the copies whose two ends are still equal. Linear time.

use ir_core::edit::Forwarding;
use ir_core::{
    Access, Align, Attachments, Attr, AttrKind, Block, Body, Constant, Inst, InstData, Intrinsic, Module, Op,
    SignatureData, Value,
};
use smallvec::SmallVec;

use crate::facts::Subject;
use crate::facts::alias::{Aliases, Location};
use crate::facts::pointer::argument_alignment;
use crate::pass::{Changed, FunctionPass, Job};
use crate::rewrite::Insertions;

const MAX_TRACKED: usize = 8;

/// A `memcpy` of a constant number of bytes.
#[derive(Clone, Copy)]
pub(super) struct Transfer {
    pub target: Location,
    source: Location,
    /// The source's address and alignment.
    from: (Value, Align),
}

#[derive(Default)]
pub(crate) struct ForwardCopies {
    aliases: Aliases,
    insertions: Insertions,
    copies: Vec<Transfer>,
    /// Each source slot whose lifetime has ended since, with the marker, which moves down if the slot is read again.
    ended: Vec<(Value, Inst)>,
}

impl FunctionPass for ForwardCopies {
    fn run(&mut self, body: &mut Body, job: &mut Job<'_>) -> Changed {
        let fills_slot = |copy: Transfer| is_slot(body, copy.target.object);
        if !body.insts().any(|inst| as_copy(job.module, body, inst).is_some_and(fills_slot)) {
            return Changed::Nothing;
        }
        let replaced: Changed = super::constant_slots::read_from_constants(body, job);
        job.invalidate(replaced);
        let cfg = job.cfg(body);
        self.aliases.prepare(job.subject(body), cfg.reverse_postorder());
        let forwarded: usize = cfg.reverse_postorder().iter().map(|&block| self.scan(job, body, block)).sum();
        if forwarded > 0 {
            self.insertions.apply(body);
            body.sweep(job.context, &mut Forwarding::default());
        }
        job.report.count("reads forwarded", forwarded);
        replaced | Changed::Instructions.when(forwarded > 0)
    }
}

impl ForwardCopies {
    fn scan(&mut self, job: &Job<'_>, body: &mut Body, block: Block) -> usize {
        self.copies.clear();
        self.ended.clear();
        let mut forwarded: usize = 0;
        for index in 0..body[block].insts.len() - 1 {
            let (inst, next): (Inst, Inst) = (body[block].insts[index], body[block].insts[index + 1]);
            if !self.copies.is_empty() {
                forwarded += usize::from(self.forward(job, body, inst, next).is_some());
                self.note_write(job.subject(body), inst);
            }
            if let Some(copy) = as_copy(job.module, body, inst).filter(|copy| is_slot(body, copy.target.object)) {
                self.copies.drain(..(self.copies.len() + 1).saturating_sub(MAX_TRACKED));
                self.copies.push(copy);
            }
        }
        forwarded
    }

    fn note_write(&mut self, subject: Subject<'_>, inst: Inst) {
        let Subject { module, body, .. } = subject;
        if !module.may_write(body, inst) {
            return;
        }
        let marked: Option<Value> = module.marked_object(body, inst).map(Value::from);
        let is_first_end = |slot: &Value| {
            module.called_intrinsic(body, inst) == Some(Intrinsic::LifetimeEnd)
                && self.ended.iter().all(|(ended, _)| ended != slot)
        };
        let ending: Option<Value> = marked.filter(is_first_end);
        self.copies.retain(|copy| {
            !self.aliases.may_write(subject, inst, &copy.target)
                && (ending == Some(copy.source.object) || !self.aliases.may_write(subject, inst, &copy.source))
        });
        self.ended
            .retain(|&(slot, _)| Some(slot) != marked && self.copies.iter().any(|copy| copy.source.object == slot));
        self.ended.extend(ending.map(|slot| (slot, inst)));
    }

    /// Makes a load or a copy read from the source of the copy that brought its bytes.
    fn forward(&mut self, job: &Job<'_>, body: &mut Body, reader: Inst, next: Inst) -> Option<()> {
        let subject = job.subject(body);
        let own: Option<Transfer> = as_copy(job.module, body, reader);
        let read: Location = match body[reader].op {
            Op::Load(access) if access.is_plain() => Location::accessed_by(job.context, body, reader)?,
            _ => own?.source,
        };
        let earlier: Transfer = *self.copies.iter().find(|copy| copy.target.covers(&read))?;
        let distance = (read.offset - earlier.target.offset) as u64;
        if own.is_some_and(|own| self.aliases.may_alias(subject, &own.target, &earlier.source)) {
            return None;
        }
        let address: Value = self.insertions.at(job.module, body, reader).advance(earlier.from.0, distance);
        redirect(job.module, body, reader, address, earlier.from.1.at_offset(distance));
        for (_, marker) in self.ended.iter_mut().filter(|(slot, _)| *slot == earlier.source.object) {
            let (InstData { op, ty, flags, .. }, operands): (_, SmallVec<[Value; 3]>) =
                (body[*marker], body.operands(*marker).into());
            body.remove(*marker);
            *marker = self.insertions.at(job.module, body, next).inst(op, ty, flags, &operands);
        }
        Some(())
    }
}

fn is_slot(body: &Body, object: Value) -> bool {
    object.as_inst().is_some_and(|inst| matches!(body[inst].op, Op::Alloca(..)))
}

#[inline]
pub(super) fn as_copy(module: &Module, body: &Body, inst: Inst) -> Option<Transfer> {
    let (Op::Call(..), &[to, from, length, volatile, _]) = (body[inst].op, body.operands(inst)) else { return None };
    let context = &module.context;
    let is_plain: bool = module.called_intrinsic(body, inst)? == Intrinsic::MemCpy
        && volatile == Constant::FALSE.into()
        && [to, from].map(|pointer| body.value_type(context, pointer)) == [ir_core::Type::PTR; 2];
    let size: u64 = context.as_unsigned(length).filter(|_| is_plain)?;
    let [target, source] = [to, from].map(|pointer| Location::new(context, body, pointer, Some(size)));
    Some(Transfer { target, source, from: (from, argument_alignment(module, body, inst, 1)) })
}

/// Gives a load or a copy another address to read from. What it said about the old one goes.
fn redirect(module: &Module, body: &mut Body, reader: Inst, address: Value, align: Align) {
    let (context, op) = (&module.context, body[reader].op);
    body.notes_mut(reader).attachments = Attachments::NONE;
    let Some(signature) = op.signature() else {
        body.operands_mut(reader)[0] = address;
        return body.set_op(reader, Op::Load(Access::plain(align)));
    };
    let old: &SignatureData = context.signature_data(signature);
    let param_attrs = [old.param(0), context.attr_set(&[Attr::Int(AttrKind::Align, align.bytes())])][..].into();
    body.operands_mut(reader)[1] = address;
    body.set_op(
        reader,
        Op::Call(
            context.signature(&SignatureData { param_attrs, ..SignatureData::new(old.ty) }),
            ir_core::TailKind::None,
        ),
    );
}
