//! Explains the inliner's verdicts, in LLVM's words where it has any.

use ir_core::{Global, Module, Type, print};

use super::decide::{Approval, Question, Refusal};
use crate::pass::{Job, RemarkKind, display_name};

pub(super) fn explain(job: &mut Job<'_>, question: Question<'_>, verdict: &Result<Approval, Refusal>) {
    let Question { module, caller, callee, body, site, .. } = question;
    let (kind, name): (RemarkKind, &str) = match verdict {
        Ok(Approval::Constant(_)) => (RemarkKind::Passed, "Constant"),
        Ok(Approval::Mandatory { .. }) => (RemarkKind::Passed, "AlwaysInline"),
        Ok(Approval::Profitable { .. }) => (RemarkKind::Passed, "Inlined"),
        Err(Refusal::Never(_)) => (RemarkKind::Missed, "NeverInline"),
        Err(Refusal::TooCostly { .. }) => (RemarkKind::Missed, "TooCostly"),
    };
    job.report.remark(kind, name, caller, body.notes(site.call), || {
        let (callee, caller): (String, String) = (quoted_name(module, callee), quoted_name(module, caller));
        match *verdict {
            Ok(Approval::Constant(_)) if body[site.call].ty == Type::VOID => {
                format!("{callee} inlined into {caller} as nothing: the call has no effect")
            }
            Ok(Approval::Constant(result)) => {
                format!("{callee} inlined into {caller} as the constant {}", print::constant(module, result))
            }
            Ok(Approval::Mandatory { .. }) => {
                format!("{callee} inlined into {caller} with (cost=always): always inline attribute")
            }
            Ok(Approval::Profitable { cost, threshold, .. }) => {
                format!("{callee} inlined into {caller} with (cost={cost}, threshold={threshold})")
            }
            Err(Refusal::Never(reason)) => {
                format!("{callee} not inlined into {caller} because it should never be inlined (cost=never): {reason}")
            }
            Err(Refusal::TooCostly { cost, threshold }) => {
                format!("{callee} not inlined into {caller} because too costly to inline (cost={cost}, threshold={threshold})")
            }
        }
    });
}

pub(super) fn quoted_name(module: &Module, function: Global) -> String {
    format!("'{}'", display_name(module, function))
}
