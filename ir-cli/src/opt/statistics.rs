//! Prints what the passes counted and how long they took.

use std::cmp::Reverse;
use std::time::Duration;

use ir_opt::pass::Report;

use super::arguments::ReportFlags;
use crate::tool::output;

pub(super) fn emit(report: &Report, flags: &ReportFlags) {
    if flags.stats_json {
        output::write_standard_error(counts_as_json(report));
    } else if flags.stats {
        output::write_standard_error(counts(report));
    }
    if flags.time_passes {
        output::write_standard_error(times(report));
    }
}

fn counts(report: &Report) -> String {
    let width: usize = report.statistics().map(|(pass, ..)| pass.len()).max().unwrap_or(0);
    let lines = report.statistics().map(|(pass, what, count)| format!("{count:8} {pass:width$} - {what}\n"));
    heading("... Statistics Collected ...") + &lines.collect::<String>()
}

fn counts_as_json(report: &Report) -> String {
    let entries = report.statistics().map(|(pass, what, count)| (format!("{pass}.{}", what.replace(' ', "-")), count));
    format!("{:#}\n", entries.collect::<serde_json::Value>())
}

/// The slowest pass comes first. A pass's time is the sum over all threads.
fn times(report: &Report) -> String {
    let mut rows: Vec<(&str, Duration)> = report.times().collect();
    rows.sort_by_key(|&(_, time)| Reverse(time));
    let total: Duration = rows.iter().map(|&(_, time)| time).sum();
    let lines = rows.into_iter().chain([("Total", total)]).map(|(pass, time)| {
        let share: f64 = 100.0 * time.div_duration_f64(total.max(Duration::from_nanos(1)));
        format!("{:10.3} ms ({share:5.1}%)  {pass}\n", time.as_secs_f64() * 1e3)
    });
    heading("Pass execution timing report") + &lines.collect::<String>()
}

fn heading(title: &str) -> String {
    let rule: String = format!("==={}===", "-".repeat(73));
    format!("{rule}\n{}\n{rule}\n", format!("{title:^79}").trim_end())
}
