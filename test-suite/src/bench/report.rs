//! The figures as Markdown tables.

use super::jobs::JOBS;
use super::timing::Cost;
use super::{Measurement, Pair, geometric_mean};

impl Measurement<'_> {
    /// Whether its program is one that nothing is tuned to.
    pub fn is_held_out(&self) -> bool {
        self.program.is_some_and(|program| program.held_out)
    }

    /// Our figure divided by LLVM's.
    fn ratio(&self, figure: fn(Cost) -> f64) -> f64 {
        figure(self.cost.ours) / figure(self.cost.llvm)
    }

    /// One line, to show progress.
    pub fn summary(&self) -> String {
        let Pair { ours, llvm } = self.cost;
        let program: &str = self.program.map_or("", |program| &program.name);
        format!("{:9} {program:10} {:8.1} ms against {:8.1}", self.job.name, ours.wall * 1e3, llvm.wall * 1e3)
    }
}

/// A row for each job, with geometric means over the programs. The held-out ones have a column of their own.
pub fn by_job(all: &[Measurement<'_>]) -> String {
    let mut table = String::from("| Job | Times faster | By CPU time | Peak memory | Times faster, held out |\n");
    table += "|---|---|---|---|---|\n";
    for job in JOBS.iter().filter(|job| all.iter().any(|it| it.job.name == job.name)) {
        let (held_out, tuned): (Vec<&Measurement<'_>>, Vec<&Measurement<'_>>) =
            all.iter().filter(|it| it.job.name == job.name).partition(|it| it.is_held_out());
        let faster = |group: &[&Measurement<'_>], time: fn(Cost) -> f64| cell(group, 1, |it| it.ratio(time).recip());
        table += &format!(
            "| {} | {} | {} | {} | {} |\n",
            job.title,
            faster(&tuned, |cost| cost.wall),
            faster(&tuned, |cost| cost.cpu),
            cell(&tuned, 2, |it| it.ratio(|cost| cost.peak_memory)),
            faster(&held_out, |cost| cost.wall),
        );
    }
    table
}

/// A row for each program that `job` has compiled, and the geometric means.
pub fn by_program(all: &[Measurement<'_>], job: &str) -> String {
    let (held_out, tuned): (Vec<&Measurement<'_>>, Vec<&Measurement<'_>>) =
        all.iter().filter(|it| it.job.name == job).partition(|it| it.is_held_out());
    let mut table = String::from("| Program | Compile time, ms | LLVM's | Times faster | Run time | Size |\n");
    table += "|---|---|---|---|---|---|\n";
    for (group, title) in [(tuned, "**Geometric mean**"), (held_out, "**Geometric mean, held out**")] {
        table.extend(group.iter().filter_map(|&it| Some(program_row(&it.program?.name, &[it]))));
        table.extend((!group.is_empty()).then(|| program_row(title, &group)));
    }
    table
}

fn program_row(title: &str, group: &[&Measurement<'_>]) -> String {
    let product = |figure: fn((f64, f64)) -> f64| {
        cell(group, 2, |it| it.product.map_or(f64::NAN, |Pair { ours, llvm }| figure(ours) / figure(llvm)))
    };
    format!(
        "| {title} | {} | {} | {} | {} | {} |\n",
        cell(group, 0, |it| it.cost.ours.wall * 1e3),
        cell(group, 0, |it| it.cost.llvm.wall * 1e3),
        cell(group, 1, |it| it.ratio(|cost| cost.wall).recip()),
        product(|(seconds, _)| seconds),
        product(|(_, bytes)| bytes),
    )
}

/// The geometric mean of a figure; nothing for an empty group.
fn cell(group: &[&Measurement<'_>], decimals: usize, figure: impl Fn(&Measurement<'_>) -> f64) -> String {
    if group.is_empty() {
        String::new()
    } else {
        format!("{:.decimals$}", geometric_mean(group.iter().map(|it| figure(it))))
    }
}
