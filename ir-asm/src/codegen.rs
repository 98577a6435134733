//! Compiles one function: the stages in order, with their timings and dumps.

use std::fmt::Write;
use std::time::{Duration, Instant};

use ir_core::analysis::Cfg;
use ir_core::{AttrKind, AttrSetData, Block, Body, Diagnostic, Global, Inst, Module, activity, print};

use crate::assembler::Assembler;
use crate::emit::{self, Frame, FrameOptions, Layout, Ordering};
use crate::legalize::{self, Interface};
use crate::mir::{Function, RegSet};
use crate::profile::Profile;
use crate::regalloc::{Allocator, Checking};
use crate::target::{Settings, Target};
use crate::{FramePointer, Options, select};

/// The garbage collectors that want nothing of a function unless it calls their intrinsics.
const SILENT_COLLECTORS: [&[u8]; 3] = [b"statepoint-example", b"coreclr", b"shadow-stack"];

/// Something that can't be compiled, and the instruction that holds it, if it is not the function as a whole.
pub(crate) struct Refusal {
    pub what: String,
    pub place: Option<(Block, Inst)>,
}

/// One thread's code generator. Its memory is reused from one function to the next.
#[derive(Default)]
pub(crate) struct Codegen {
    legalizer: legalize::Scratch,
    profile: Profile,
    selector: select::Scratch,
    code: Function,
    allocator: Allocator,
    frame: Frame,
    layout: Layout,
    dump: String,
    stopwatch: Stopwatch,
}

impl Codegen {
    /// Compiles a defined function into `assembler`. Its body is left in a form that only the back end understands.
    pub fn compile(
        &mut self,
        module: &Module,
        target: &Target,
        options: &Options,
        function: Global,
        assembler: &mut Assembler,
    ) -> Result<(), Diagnostic> {
        activity::begin("codegen", module.name(function));
        self.stopwatch.last = options.time_passes.then(Instant::now);
        let mut body = module.body_mut(function);
        let result: Result<(), Refusal> = self.run_stages(module, target, options, function, &mut body, assembler);
        result.map_err(|refusal| refusal.into_diagnostic(module, function, &body, &self.legalizer))
    }

    /// The `-print-after` text of the functions compiled since the last call.
    pub fn take_dump(&mut self) -> String {
        std::mem::take(&mut self.dump)
    }

    /// The time of each stage since the last call.
    pub fn take_timings(&mut self) -> Vec<(&'static str, Duration)> {
        std::mem::take(&mut self.stopwatch.laps)
    }

    fn run_stages(
        &mut self,
        module: &Module,
        target: &Target,
        options: &Options,
        function: Global,
        body: &mut Body,
        assembler: &mut Assembler,
    ) -> Result<(), Refusal> {
        let whole = |what: String| Refusal { what, place: None };
        let (attrs, settings): (&AttrSetData, &Settings) =
            (module.function_attrs(function), target.settings(module, function));
        check_collector(module, function).map_err(whole)?;
        let is_optimizing: bool = options.level > 0 && !attrs.has(AttrKind::OptNone);

        let interface: Interface = self
            .stopwatch
            .time("legalize", || legalize::legalize(module, target, function, body, &mut self.legalizer))?;
        let cfg: Cfg = self.stopwatch.time("frequencies", || {
            let cfg = Cfg::new(body);
            if is_optimizing {
                self.profile.estimate(module, body, &cfg)
            } else {
                self.profile.clear()
            }
            cfg
        });
        let input = select::Input {
            module,
            target,
            options,
            function,
            settings,
            body,
            interface: &interface,
            cfg: &cfg,
            profile: &self.profile,
        };
        self.stopwatch.time("isel", || select::select(input, &mut self.selector, &mut self.code, assembler))?;
        self.code.frame.frame_pointer |= wants_frame_pointer(settings, &self.code);
        self.print_if(options.print_after_isel, "isel", module, function);

        let checking: Checking = if options.verify_machine_code { Checking::On } else { Checking::Off };
        let written: RegSet = self.stopwatch.time("regalloc", || self.allocator.allocate(&mut self.code, checking));
        self.print_if(options.print_after_regalloc, "regalloc", module, function);

        let ordering: Ordering = match is_optimizing {
            false => Ordering::AsSelected,
            true if attrs.has(AttrKind::OptSize) || attrs.has(AttrKind::MinSize) || attrs.has(AttrKind::Cold) => {
                Ordering::ByFrequency
            }
            true => Ordering::ForSpeed,
        };
        let frame_options = FrameOptions {
            red_zone: !attrs.has(AttrKind::NoRedZone),
            probes: settings.probes,
            realignment: settings.realignment.filter(|_| !attrs.has(AttrKind::Naked)),
            cleared: settings.cleared,
            tracks_branches: target.tracks_branches,
        };
        if attrs.has(AttrKind::Naked) {
            self.code.frame = Default::default();
        }
        self.stopwatch.time("layout", || {
            self.layout.arrange(&mut self.code, ordering);
            self.frame.lay_out(&mut self.code, written, frame_options).map_err(whole)
        })?;
        self.stopwatch.time("encode", || {
            emit::emit(&module.context, &self.code, &self.frame, &self.layout, settings.features, assembler)
        });
        Ok(())
    }

    fn print_if(&mut self, is_wanted: bool, stage: &str, module: &Module, function: Global) {
        if is_wanted {
            let name: String = print::global_name(module, function);
            writeln!(self.dump, "# *** IR Dump After {stage} on {name} ***\n{}", self.code)
                .expect("a string takes any text");
        }
    }
}

fn check_collector(module: &Module, function: Global) -> Result<(), String> {
    match module.function(function).gc.map(|name| module.context.bytes(name)) {
        Some(name) if !SILENT_COLLECTORS.contains(&name) => {
            Err(format!("the garbage collector \"{}\"", name.escape_ascii()))
        }
        _ => Ok(()),
    }
}

fn wants_frame_pointer(settings: &Settings, code: &Function) -> bool {
    settings.realignment.is_some()
        || settings.frame_pointer == FramePointer::All
        || (settings.frame_pointer == FramePointer::NonLeaf && code.frame.makes_calls)
}

impl Refusal {
    fn into_diagnostic(
        self,
        module: &Module,
        function: Global,
        body: &Body,
        legalizer: &legalize::Scratch,
    ) -> Diagnostic {
        let offset: Option<u32> = self.place.and_then(|(_, inst)| body.notes(inst).offset.get());
        let mut place = print::global_place(module, function);
        if let Some((block, inst)) = self.place.filter(|_| !legalizer.has_rewritten) {
            place = print::place(module, function, body, Some(block), Some(inst));
        }
        Diagnostic::unsupported(format!("{} is not supported", self.what))
            .at(offset.or(module[function].offset.get()))
            .with_place(place)
    }
}

/// Names each stage for reports of internal errors, and times it if asked to.
#[derive(Default)]
struct Stopwatch {
    /// When the last stage ended; `None` if nothing is being timed.
    last: Option<Instant>,
    laps: Vec<(&'static str, Duration)>,
}

impl Stopwatch {
    #[inline]
    fn time<T>(&mut self, stage: &'static str, run: impl FnOnce() -> T) -> T {
        activity::switch_to(stage);
        let result: T = run();
        if let Some(last) = &mut self.last {
            let start: Instant = std::mem::replace(last, Instant::now());
            self.laps.push((stage, *last - start));
        }
        result
    }
}
