//! The table that `-time-passes` prints, and the heading that it shares with other reports.

use std::cmp::Reverse;
use std::time::Duration;

/// The slowest pass comes first. A pass's time is the sum over all threads.
pub fn table(times: impl IntoIterator<Item = (&'static str, Duration)>) -> String {
    let mut rows: Vec<(&str, Duration)> = times.into_iter().collect();
    rows.sort_by_key(|&(_, time)| Reverse(time));
    let total: Duration = rows.iter().map(|&(_, time)| time).sum();
    let lines = rows.into_iter().chain([("Total", total)]).map(|(pass, time)| {
        let share: f64 = 100.0 * time.div_duration_f64(total.max(Duration::from_nanos(1)));
        format!("{:10.3} ms ({share:5.1}%)  {pass}\n", time.as_secs_f64() * 1e3)
    });
    heading("Pass execution timing report") + &lines.collect::<String>()
}

/// A title between two rules.
pub fn heading(title: &str) -> String {
    let rule: String = format!("==={}===", "-".repeat(73));
    format!("{rule}\n{}\n{rule}\n", format!("{title:^79}").trim_end())
}
