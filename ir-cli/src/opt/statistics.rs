//! Prints what the passes counted and how long they took.

use ir_opt::pass::Report;

use super::arguments::ReportFlags;
use crate::tool::output;
use crate::tool::timing;

pub(super) fn emit(report: &Report, flags: &ReportFlags) {
    if flags.stats_json {
        output::write_standard_error(counts_as_json(report));
    } else if flags.stats {
        output::write_standard_error(counts(report));
    }
    if flags.time_passes {
        output::write_standard_error(timing::table(report.times()));
    }
}

fn counts(report: &Report) -> String {
    let width: usize = report.statistics().map(|(pass, ..)| pass.len()).max().unwrap_or(0);
    let lines = report.statistics().map(|(pass, what, count)| format!("{count:8} {pass:width$} - {what}\n"));
    timing::heading("... Statistics Collected ...") + &lines.collect::<String>()
}

fn counts_as_json(report: &Report) -> String {
    let entries = report.statistics().map(|(pass, what, count)| (format!("{pass}.{}", what.replace(' ', "-")), count));
    format!("{:#}\n", entries.collect::<serde_json::Value>())
}
