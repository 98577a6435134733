//! Turns a stream of instructions, labels and unwind rules into a [`crate::object::Unit`].
//!
//! Each thread has one [`Assembler`], which is begun and finished once for each function. Instructions are encoded as
//! they come; only jumps to labels and padding wait for the end.

mod encode;
mod exceptions;
mod finish;
mod stream;

use std::ops::Range;

use iced_x86::{ConditionCode, Encoder, Register};
use ir_core::{Align, Constant, Context, Diagnostic, EntityRef, HashMap, Md, Symbol};
use smallvec::SmallVec;

pub use crate::object::{Label, Reach, Reference, Referent, Unwind};
pub use stream::push_nops;

use crate::object::{Content, Line, Padding, Section, SymbolProperty};
use exceptions::Exceptions;
use stream::{Filling, Position, Stream};

/// The position of a label that has not been bound.
const UNBOUND: Position = Position { stream: u32::MAX, offset: 0, gaps_before: 0 };
/// The distance from `rsp` to the canonical frame address on entry: the return address.
const ENTRY_CFA_OFFSET: u32 = 8;

type ConstantBytes = SmallVec<[u8; 16]>;

/// What a [`Referent::Data`] stands for.
enum Datum {
    Constant(ConstantBytes, Align),
    JumpTable(Box<[Label]>),
}

/// The frame whose unwind rules are being collected.
struct OpenFrame {
    start: Label,
    stream: u32,
    first_rule: usize,
    cfa_offset: u32,
    remembered: SmallVec<[u32; 2]>,
}

/// Assembles one function at a time.
pub struct Assembler {
    encoder: Encoder,
    tls_resolver: Symbol,
    /// The stream that is being appended to.
    stream: Stream,
    /// The section of each stream. There are several only if assembly text has asked for them.
    sections: Vec<Section>,
    /// The streams by index, with an empty one in place of the current one.
    parked: Vec<Stream>,
    labels: Vec<Position>,
    data: Vec<Datum>,
    constants: HashMap<(ConstantBytes, Align), u32>,
    open_frame: Option<OpenFrame>,
    /// The start, the end and the rules of each frame.
    frames: Vec<(Label, Label, Range<usize>)>,
    rules: Vec<(Position, Unwind)>,
    /// Scratch for encoding rules.
    program: Vec<u8>,
    exceptions: Exceptions,
    block_addresses: Vec<(Symbol, Label)>,
    locations: Vec<(Label, Md)>,
    symbols: Vec<(Symbol, SymbolProperty)>,
    /// Why the unit can't be finished.
    refusal: Option<Diagnostic>,
}

/// Code.
impl Assembler {
    /// An assembler whose units have a listing if `blank` has one.
    pub fn new(context: &Context, blank: &Content) -> Self {
        let mut stream = Stream::default();
        stream.content = blank.blank();
        Self {
            encoder: Encoder::new(64),
            tls_resolver: context.symbol(b"__tls_get_addr"),
            stream,
            sections: Vec::new(),
            parked: Vec::new(),
            labels: Vec::new(),
            data: Vec::new(),
            constants: HashMap::default(),
            open_frame: None,
            frames: Vec::new(),
            rules: Vec::new(),
            program: Vec::new(),
            exceptions: Exceptions::default(),
            block_addresses: Vec::new(),
            locations: Vec::new(),
            symbols: Vec::new(),
            refusal: None,
        }
    }

    /// Begins a unit, whether or not the last one was finished.
    pub fn begin(&mut self, section: Section, align: Align) {
        self.stream.clear();
        (self.stream.index, self.stream.align) = (0, align);
        self.sections.clear();
        self.sections.push(section);
        self.parked.clear();
        self.labels.clear();
        self.labels.resize(Label::PREDEFINED, UNBOUND);
        self.data.clear();
        self.constants.clear();
        self.open_frame = None;
        self.frames.clear();
        self.rules.clear();
        self.exceptions.clear();
        self.block_addresses.clear();
        self.locations.clear();
        self.symbols.clear();
        self.refusal = None;
    }

    /// A label that is not yet bound. If it never is, it means the end of the code.
    #[inline]
    pub fn new_label(&mut self) -> Label {
        self.labels.push(UNBOUND);
        Label::new(self.labels.len() - 1)
    }

    /// Makes `label` mean the current position.
    #[inline]
    pub fn bind(&mut self, label: Label) {
        self.labels[label.index()] = self.stream.position();
        self.stream.content.list(|| Line::Label(label));
    }

    /// A new label at the current position.
    pub fn label_here(&mut self) -> Label {
        let label: Label = self.new_label();
        self.bind(label);
        label
    }

    /// Makes `blockaddress` of this function and this address label mean the current position.
    pub fn bind_block_address(&mut self, address_label: Symbol) {
        let label: Label = self.label_here();
        self.block_addresses.push((address_label, label));
    }

    /// Appends a jump, short if the label is near enough.
    #[inline]
    pub fn jump(&mut self, condition: Option<ConditionCode>, target: Label) {
        let condition: Option<ConditionCode> = condition.filter(|&condition| condition != ConditionCode::None);
        self.stream.push_gap(Filling::Jump(condition, target));
        self.stream.content.list(|| Line::Jump(condition, target));
    }

    /// Pads to a multiple of `1 << log2` with instructions that do nothing, unless that takes over `max_skip` bytes.
    pub fn align(&mut self, log2: u8, max_skip: u8) {
        self.pad(Padding { log2, max_skip: max_skip.into(), fill: None });
    }

    /// Appends padding.
    pub fn pad(&mut self, padding: Padding) {
        self.stream.align = self.stream.align.max(Align::at_least(1 << padding.log2));
        self.stream.largest_padding += 1 << padding.log2;
        self.stream.push_gap(Filling::Padding(padding));
        self.stream.content.list(|| Line::Align(padding));
    }

    /// Says that the instructions that follow come from this `DILocation`. Null leaves the last one in force.
    pub fn location(&mut self, location: Md) {
        if !location.is_null() && self.locations.last().is_none_or(|last| last.1 != location) {
            let (label, index) = (self.label_here(), self.locations.len() as u32);
            self.locations.push((label, location));
            self.stream.content.list(|| Line::Location(location, index));
        }
    }
}

/// Read-only data and exceptions.
impl Assembler {
    /// A read-only constant that holds these bytes.
    pub fn constant(&mut self, bytes: &[u8], align: Align) -> Referent {
        Referent::Data(*self.constants.entry((bytes.into(), align)).or_insert_with(|| {
            self.data.push(Datum::Constant(bytes.into(), align));
            self.data.len() as u32 - 1
        }))
    }

    /// A table of 4-byte entries, each the distance from the table's start to a label.
    pub fn jump_table(&mut self, targets: &[Label]) -> Referent {
        self.data.push(Datum::JumpTable(targets.into()));
        Referent::Data(self.data.len() as u32 - 1)
    }

    /// Says that a call between `start` and `end` unwinds to `pad`, a `landingpad` with these operands.
    pub fn call_site(&mut self, start: Label, end: Label, pad: Label, clauses: &[Constant], cleanup: bool) {
        self.exceptions.add_site(start, end, pad, clauses, cleanup);
    }

    /// The selector that a landing pad of this function receives for an exception of this type.
    pub fn type_id(&mut self, type_info: Constant) -> i32 {
        self.exceptions.type_id(type_info)
    }
}

/// Unwind rules.
impl Assembler {
    /// Begins the stretch of code that the next rules describe. Returns false if one is open already.
    pub fn begin_frame(&mut self, start: Label) -> bool {
        if self.open_frame.is_some() {
            return false;
        }
        let (stream, first_rule, index) = (self.stream.index, self.rules.len(), self.frames.len() as u32);
        let (cfa_offset, remembered) = (ENTRY_CFA_OFFSET, SmallVec::new());
        self.open_frame = Some(OpenFrame { start, stream, first_rule, cfa_offset, remembered });
        self.stream.content.list(|| Line::BeginFrame(index));
        true
    }

    /// Ends that stretch. Returns false if none is open in this section.
    pub fn end_frame(&mut self) -> bool {
        let Some(frame) = self.open_frame.take_if(|frame| frame.stream == self.stream.index) else { return false };
        let end: Label = self.label_here();
        self.frames.push((frame.start, end, frame.first_rule..self.rules.len()));
        self.stream.content.list(|| Line::EndFrame);
        true
    }

    /// The distance from the register that locates the frame to the canonical frame address, inside a frame.
    pub fn cfa_offset(&self) -> Option<u32> {
        self.open_frame.as_ref().map(|frame| frame.cfa_offset)
    }

    /// Adds a rule that takes effect at the current position. Outside a frame it has no use and is dropped.
    pub fn unwind(&mut self, mut rule: Unwind) {
        let Some(frame) = self.open_frame.as_mut().filter(|frame| frame.stream == self.stream.index) else { return };
        match rule {
            Unwind::Cfa(register, offset) if offset == frame.cfa_offset && register != Register::RSP => {
                rule = Unwind::CfaRegister(register);
            }
            Unwind::Cfa(_, offset) | Unwind::CfaOffset(offset) => frame.cfa_offset = offset,
            Unwind::RememberState => frame.remembered.push(frame.cfa_offset),
            Unwind::RestoreState => frame.cfa_offset = frame.remembered.pop().unwrap_or(ENTRY_CFA_OFFSET),
            _ => {}
        }
        self.rules.push((self.stream.position(), rule));
        self.stream.content.list(|| Line::Unwind(rule));
    }
}

/// What only assembly text needs.
impl Assembler {
    /// The content of the current section, for appending data.
    pub fn content(&mut self) -> &mut Content {
        &mut self.stream.content
    }

    /// The most bytes that the current section may come to hold with what it has so far.
    pub fn largest_size(&self) -> u64 {
        self.stream.content.size() + self.stream.largest_padding
    }

    /// The current section.
    pub fn section(&self) -> Section {
        self.sections[self.stream.index as usize]
    }

    /// Makes what follows go into another section.
    pub fn switch_section(&mut self, section: Section) {
        let known = self.sections.iter().position(|known| (known.name, known.group) == (section.name, section.group));
        let index: usize = known.unwrap_or_else(|| {
            let mut stream = Stream::default();
            (stream.index, stream.content) = (self.sections.len() as u32, self.stream.content.blank());
            self.parked.resize_with(self.sections.len(), Stream::default);
            self.parked.push(stream);
            self.sections.push(section);
            self.sections.len() - 1
        });
        self.switch_to_stream(index);
    }

    fn switch_to_stream(&mut self, index: usize) {
        let current = self.stream.index as usize;
        if index != current {
            std::mem::swap(&mut self.stream, &mut self.parked[current]);
            std::mem::swap(&mut self.stream, &mut self.parked[index]);
        }
    }

    /// Makes finishing the function fail. The first reason counts.
    pub fn refuse(&mut self, reason: Diagnostic) {
        self.refusal.get_or_insert(reason);
    }

    /// Says something about the symbol that has this name in the object file.
    pub fn describe_symbol(&mut self, name: Symbol, property: SymbolProperty) {
        self.symbols.push((name, property));
    }
}
