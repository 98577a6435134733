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
use crate::target::{Features, Target};
use crate::{FramePointer, Options, select};

/// Attributes that ask for hardening or instrumentation that we don't provide, and so must not ignore.
const UNSUPPORTED_ATTRS: [AttrKind; 5] = [
    AttrKind::SafeStack,
    AttrKind::ShadowCallStack,
    AttrKind::SpeculativeLoadHardening,
    AttrKind::FnRetThunkExtern,
    AttrKind::StrictFp,
];
const UNSUPPORTED_STRING_ATTRS: [&str; 11] = [
    "split-stack",
    "zero-call-used-regs",
    "patchable-function",
    "patchable-function-entry",
    "patchable-function-prefix",
    "fentry-call",
    "function-instrument",
    "instrument-function-entry-inlined",
    "instrument-function-exit-inlined",
    "no_caller_saved_registers",
    "stackrealign",
];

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
        let (attrs, features): (&AttrSetData, Features) =
            (module.function_attrs(function), target.features(module, function));
        check_attributes(module, function, attrs).map_err(whole)?;
        let is_optimizing: bool = options.level > 0 && !attrs.has(AttrKind::OptNone);

        let interface: Interface = self
            .stopwatch
            .time("legalize", || legalize::legalize(module, function, features, body, &mut self.legalizer))?;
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
            features,
            body,
            interface: &interface,
            cfg: &cfg,
            profile: &self.profile,
        };
        self.stopwatch.time("isel", || select::select(input, &mut self.selector, &mut self.code, assembler))?;
        self.code.frame.frame_pointer |= wants_frame_pointer(module, attrs, options, &self.code);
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
            probes: attrs.string(&module.context, "probe-stack").is_some(),
        };
        if attrs.has(AttrKind::Naked) {
            self.code.frame = Default::default();
        }
        self.stopwatch.time("layout", || {
            self.layout.arrange(&mut self.code, ordering);
            self.frame.lay_out(&self.code, written, frame_options).map_err(whole)
        })?;
        self.stopwatch.time("encode", || emit::emit(&module.context, &self.code, &self.frame, &self.layout, assembler));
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

fn check_attributes(module: &Module, function: Global, attrs: &AttrSetData) -> Result<(), String> {
    let keyword: Option<&str> = UNSUPPORTED_ATTRS.into_iter().find(|&kind| attrs.has(kind)).map(AttrKind::spelling);
    let is_set = |key: &&str| {
        attrs
            .string(&module.context, key)
            .is_some_and(|value| !matches!(value, b"0" | b"false" | b"skip" | b"xray-never"))
    };
    if let Some(name) = keyword.or_else(|| UNSUPPORTED_STRING_ATTRS.into_iter().find(is_set)) {
        return Err(format!("the attribute `{name}`"));
    }
    if attrs.int(AttrKind::AlignStack).is_some_and(|bytes| bytes > 16) {
        return Err("a stack aligned to more than 16 bytes".into());
    }
    module.function(function).gc.map_or(Ok(()), |_| Err("garbage collection".into()))
}

fn wants_frame_pointer(module: &Module, attrs: &AttrSetData, options: &Options, code: &Function) -> bool {
    let policy: FramePointer = match attrs.string(&module.context, "frame-pointer") {
        Some(b"all" | b"reserved") => FramePointer::All,
        Some(b"non-leaf" | b"non-leaf-no-reserve") => FramePointer::NonLeaf,
        Some(_) => FramePointer::None,
        None => options.frame_pointer.unwrap_or(FramePointer::None),
    };
    policy == FramePointer::All || (policy == FramePointer::NonLeaf && code.frame.makes_calls)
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
