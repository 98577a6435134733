//! Draws compile time against run time, as SVG. Both are relative to LLVM's `-O2`, on logarithmic scales.

use super::{Measurement, Pair, geometric_mean};

/// A scale's ends, and where they are in the picture.
struct Axis {
    values: (f64, f64),
    pixels: (f64, f64),
}

const COMPILE_TIME: Axis = Axis { values: (1.0 / 256.0, 2.0), pixels: (70.0, 690.0) };
const RUN_TIME: Axis = Axis { values: (0.75, 24.0), pixels: (370.0, 20.0) };
const OUR_COLOR: &str = "#c2410c";
const LLVM_COLOR: &str = "#1d4ed8";

impl Axis {
    fn place(&self, value: f64) -> f64 {
        let share: f64 = (value / self.values.0).ln() / (self.values.1 / self.values.0).ln();
        (self.pixels.0 + share.clamp(0.0, 1.0) * (self.pixels.1 - self.pixels.0)).round()
    }
}

/// The picture: a dot for each program and a larger one for the mean, for both levels of both toolchains.
pub fn draw(all: &[Measurement<'_>]) -> String {
    let mut svg = String::from(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 720 420' font-family='sans-serif' font-size='13'>\n\
         <rect width='720' height='420' fill='white'/>\n\
         <text x='380' y='412' text-anchor='middle'>Compile time, against LLVM -O2</text>\n\
         <text transform='translate(18 195) rotate(-90)' text-anchor='middle'>Run time, against LLVM -O2</text>\n",
    );
    for divisor in [1, 3, 10, 30, 100] {
        let x: f64 = COMPILE_TIME.place(f64::from(divisor).recip());
        let label: String = if divisor == 1 { "1".into() } else { format!("1/{divisor}") };
        svg += &format!(
            "<path d='M{x} 20V370' stroke='#ddd'/><text x='{x}' y='388' text-anchor='middle'>{label}</text>\n"
        );
    }
    for factor in [1, 2, 4, 8, 16] {
        let y: f64 = RUN_TIME.place(factor.into());
        svg += &format!(
            "<path d='M70 {y}H690' stroke='#ddd'/><text x='60' y='{y}' dy='4' text-anchor='end'>{factor}</text>\n"
        );
    }
    for job in ["O0", "O2"] {
        let points: Vec<Pair<(f64, f64)>> =
            all.iter().filter(|it| it.job.name == job).filter_map(|it| relative(all, it)).collect();
        svg += &series(&format!("ir-tools -{job}"), OUR_COLOR, points.iter().map(|pair| pair.ours).collect());
        svg += &series(&format!("LLVM -{job}"), LLVM_COLOR, points.iter().map(|pair| pair.llvm).collect());
    }
    svg + "</svg>\n"
}

/// The compile times and run times of a measurement, divided by those of LLVM's `-O2` on the same program.
fn relative(all: &[Measurement<'_>], own: &Measurement<'_>) -> Option<Pair<(f64, f64)>> {
    let name = |it: &Measurement<'_>| it.program.map(|program| program.name.clone());
    let base: &Measurement<'_> = all.iter().find(|it| it.job.name == "O2" && name(it) == name(own))?;
    let (compile_unit, run_unit, runs) = (base.cost.llvm.wall, base.product?.llvm.0, own.product?);
    Some(Pair {
        ours: (own.cost.ours.wall / compile_unit, runs.ours.0 / run_unit),
        llvm: (own.cost.llvm.wall / compile_unit, runs.llvm.0 / run_unit),
    })
}

fn series(title: &str, color: &str, points: Vec<(f64, f64)>) -> String {
    if points.is_empty() {
        return String::new();
    }
    let place = |(compile, run): (f64, f64)| (COMPILE_TIME.place(compile), RUN_TIME.place(run));
    let dots = points
        .iter()
        .map(|&point| place(point))
        .map(|(x, y)| format!("<circle cx='{x}' cy='{y}' r='3' opacity='.4'/>"));
    let (x, y) = place((geometric_mean(points.iter().map(|it| it.0)), geometric_mean(points.iter().map(|it| it.1))));
    format!(
        "<g fill='{color}'>{}\n<circle cx='{x}' cy='{y}' r='7'/><text x='{x}' y='{y}' dy='-22' text-anchor='middle' \
         font-weight='bold'>{title}</text></g>\n",
        dots.collect::<String>()
    )
}
