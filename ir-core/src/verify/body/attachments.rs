//! Which instructions each kind of attachment may be on, and how it must fit the instruction.

use super::{BodyChecker, Site};
use crate::verify::checker::Check;
use crate::{Align, AttachmentKind, ConstantKind, KnownAttachment as Kind, Md, NodeKind, Op, Properties, Type};

impl BodyChecker<'_, '_> {
    pub(super) fn attachments(&mut self, site: &Site<'_>) -> Check {
        for attachment in self.context.attachment_list(self.body.notes(site.inst).attachments) {
            ensure!(attachment.node.node_index().is_some(), "an attachment must be a node");
            if let AttachmentKind::Known(kind) = attachment.kind {
                ensure!(may_be_on(kind, site), "`!{}` can't be attached to this instruction", kind.spelling());
                self.attachment(site, kind, attachment.node)?;
            }
        }
        Ok(())
    }

    #[inline]
    fn attachment(&mut self, site: &Site<'_>, kind: Kind, node: Md) -> Check {
        let context = self.context;
        let fields = || context.md_fields(node);
        let single_i64 = || match *fields() {
            [number] => number
                .as_constant()
                .filter(|&number| context.constant_type(number) == Type::I64)
                .and_then(|number| context.as_unsigned(number)),
            _ => None,
        };
        match kind {
            Kind::Tbaa => self.access_tag(node)?,
            Kind::AliasScope | Kind::NoAlias => self.scope_list(node)?,
            Kind::Range => self.range_list(node, context.scalar_type(site.result))?,
            Kind::NoaliasAddrspace => self.range_list(node, Type::I32)?,
            Kind::Prof => self.profile(site, fields())?,
            Kind::Loop => {
                let mut locations = fields().iter().filter(|&&md| context.node_kind(md) == Some(NodeKind::Location));
                locations.try_for_each(|&location| self.location(location))?;
            }
            Kind::NonNull => ensure!(fields().is_empty(), "`!nonnull` must be an empty node"),
            Kind::Dereferenceable | Kind::DereferenceableOrNull => {
                ensure!(single_i64().is_some(), "`!{}` must hold one `i64`", kind.spelling())
            }
            Kind::Align => ensure!(
                single_i64().and_then(Align::new).is_some(),
                "`!align` must hold one `i64` that is an alignment"
            ),
            Kind::Fpmath => {
                let constant = fields()
                    .first()
                    .and_then(|md| md.as_constant())
                    .filter(|&number| context.constant_type(number) == Type::FLOAT);
                let is_accuracy: bool = matches!(
                    constant.map(|number| context.constant_kind(number)),
                    Some(ConstantKind::Float(1..0x7f80_0000))
                );
                ensure!(self.holds_floats(site.result), "`!fpmath` needs a floating-point result");
                ensure!(is_accuracy && fields().len() == 1, "`!fpmath` must hold one positive `float`");
            }
            Kind::AccessGroup => {
                let is_group =
                    |&md: &Md| context.as_node(md).is_some_and(|group| group.distinct && group.fields.is_empty());
                ensure!(fields().iter().all(is_group), "an access group must be a `distinct !{{}}`");
            }
            Kind::Annotation => {
                let is_text = |md: &Md| md.as_string().is_some();
                let is_entry =
                    |md: &Md| is_text(md) || (md.node_index().is_some() && context.md_fields(*md).iter().all(is_text));
                ensure!(
                    !fields().is_empty() && fields().iter().all(is_entry),
                    "`!annotation` must hold strings, or tuples of strings"
                );
            }
            Kind::AssignId => {
                ensure!(context.node_kind(node) == Some(NodeKind::AssignId), "`!DIAssignID` must name a `DIAssignID`")
            }
            _ => {}
        }
        Ok(())
    }

    fn profile(&self, site: &Site<'_>, fields: &[Md]) -> Check {
        let context = self.context;
        let [name, numbers @ ..] = fields else { fail!("`!prof` can't be empty") };
        let Some(name) = context.md_bytes(*name) else { fail!("`!prof` must begin with a string") };
        if name != b"branch_weights" {
            return Ok(());
        }
        let weights: &[Md] = match numbers {
            [origin, rest @ ..] if origin.as_string().is_some() => rest,
            _ => numbers,
        };
        let wanted: usize = match site.op {
            Op::Invoke(_) if weights.len() == 1 => 1,
            Op::Br | Op::Switch | Op::IndirectBr | Op::CallBr(_) | Op::Invoke(_) => site.targets.len(),
            Op::Call(..) => 1,
            Op::Select => 2,
            _ => fail!("`{}` can't have branch weights", site.name()),
        };
        ensure!(weights.len() == wanted, "there are {} branch weights, but there must be {wanted}", weights.len());
        let is_weight = |md: &Md| md.as_constant().is_some_and(|weight| self.is_plain_int(weight));
        ensure!(weights.iter().all(is_weight), "a branch weight must be an integer");
        Ok(())
    }
}

#[inline]
fn may_be_on(kind: Kind, site: &Site<'_>) -> bool {
    let (is_load, is_call): (bool, bool) = (matches!(site.op, Op::Load(_)), site.op.signature().is_some());
    match kind {
        Kind::Dbg => false,
        Kind::Tbaa => site.op.access().is_some() || is_call || site.op == Op::VaArg,
        Kind::Range => is_load || is_call,
        Kind::NonNull | Kind::Align => is_load && site.result.is_ptr(),
        Kind::Dereferenceable | Kind::DereferenceableOrNull => {
            (is_load || site.op == Op::IntToPtr) && site.result.is_ptr()
        }
        Kind::InvariantGroup => matches!(site.op, Op::Load(_) | Op::Store(_)),
        Kind::NoaliasAddrspace => site.op.access().is_some() || is_call,
        Kind::Mmra => site.op.is(Properties::READS.union(Properties::WRITES)),
        Kind::Memprof | Kind::Callsite | Kind::CalleeType => is_call,
        Kind::AssignId => matches!(site.op, Op::Alloca(..) | Op::Store(_)) || is_call,
        _ => true,
    }
}
