//! Keeping an instruction's promises true when it moves, or stands in for another.

use ir_core::{AttachmentKind, Attachments, AttrKind, AttrSet, Body, Context, Inst, KnownAttachment, SignatureData};

/// Prepares an instruction to run where it did not before: drops whatever makes an unexpected value undefined
/// behaviour, not just poison.
pub(crate) fn prepare_speculation(context: &Context, body: &mut Body, inst: Inst) {
    use KnownAttachment::*;
    let attachments: Attachments = body.notes(inst).attachments;
    if attachments != Attachments::NONE {
        body.notes_mut(inst).attachments = context.attachments_filtered(attachments, |attachment| {
            matches!(attachment.kind, AttachmentKind::Known(Tbaa | Range | NonNull | Align | Fpmath | Prof))
        });
    }
    if let Some(signature) = body[inst].op.signature() {
        let weaken = |set: AttrSet| {
            context.attrs_filtered(set, |attr| {
                !matches!(
                    attr.kind(),
                    Some(AttrKind::NoUndef | AttrKind::Dereferenceable | AttrKind::DereferenceableOrNull)
                )
            })
        };
        let mut data: SignatureData = context.signature_data(signature).clone();
        data.param_attrs.iter_mut().chain([&mut data.result_attrs]).for_each(|set| *set = weaken(*set));
        body.set_op(inst, body[inst].op.with_signature(context.signature(&data)));
    }
}

/// Prepares `kept` to serve the users of the equal instruction `dropped`: it keeps the flags and metadata of both.
pub(crate) fn prepare_merge(context: &Context, body: &mut Body, kept: Inst, dropped: Inst) {
    body.set_flags(kept, body[kept].flags & body[dropped].flags);
    let (own, other): (Attachments, Attachments) = (body.notes(kept).attachments, body.notes(dropped).attachments);
    // With `noundef` a broken promise is undefined behaviour at `kept` itself, so no user can see it.
    if own != other && own != Attachments::NONE && context.attachment(own, KnownAttachment::NoUndef).is_none() {
        use KnownAttachment::*;
        body.notes_mut(kept).attachments = context.attachments_filtered(own, |attachment| {
            !matches!(attachment.kind, AttachmentKind::Known(Range | NonNull | Align | Fpmath))
                || context.attachment_list(other).contains(attachment)
        });
    }
}
