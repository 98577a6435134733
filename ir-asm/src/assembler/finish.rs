//! Turns what an assembler has been given into a unit of the object.

use ir_core::{Align, Context, Diagnostic, EntityRef, Global, Module, Offset, Symbol};

use super::stream::{Position, Stream};
use super::{Assembler, Datum, UNBOUND};
use crate::object::{
    Content, Expression, Fragment, Frame, Handler, Label, Place, Placement, Referent, Role, Section, Standard, Unit,
    frame,
};

const ENTRY_ALIGN: Align = Align::new(4).expect("a power of two");

impl Assembler {
    /// Ends a function: its code, constants, jump tables and exception table.
    pub fn finish_function(
        &mut self,
        module: &Module,
        placement: &Placement<'_>,
        function: Global,
    ) -> Result<Unit, Diagnostic> {
        self.refusal.take().map_or(Ok(()), Err)?;
        self.switch_to_stream(0);
        self.bind(Label::END);
        self.end_frame();
        let mut unit: Unit = self.finish(module[function].offset);
        unit.owner = Some(function);
        unit.first_data = unit.fragments.len() as u32;
        for (index, datum) in self.data.iter().enumerate() {
            unit.fragments.push(match datum {
                Datum::Constant(bytes, align) => self.constant_fragment(&module.context, bytes, *align),
                Datum::JumpTable(targets) => {
                    self.jump_table_fragment(placement.beside(function, Standard::READ_ONLY), index as u32, targets)
                }
            });
        }
        // Without a personality routine, nothing would read the table.
        let has_personality =
            || module.function(function).personality.is_some_and(|routine| !module.context.is_zero(routine));
        if !self.exceptions.is_empty() && has_personality() {
            let handler: Option<Handler> = self.add_exception_table(module, placement, function, &mut unit);
            let message: &str = "a personality or an exception type that is not a named global is not supported";
            unit.frames[0].handler = Some(handler.ok_or_else(|| Diagnostic::unsupported(message).at(unit.offset))?);
        }
        Ok(unit)
    }

    /// Ends a unit: settles the jumps and encodes the unwind rules.
    pub fn finish(&mut self, offset: Offset) -> Unit {
        self.bind_stray_labels();
        let mut unit = Unit::new(None, offset);
        for (index, &section) in self.sections.iter().enumerate() {
            let stream: &mut Stream = if index == 0 { &mut self.stream } else { &mut self.parked[index] };
            stream.relax(&self.labels);
            unit.push(section, stream.align, stream.fill(&self.labels));
        }
        unit.places = self.labels.iter().map(|&position| self.place_of(position)).collect();
        let mut program: Vec<u8> = std::mem::take(&mut self.program);
        for (start, end, rules) in self.frames.iter().cloned() {
            let origin: u64 = unit.offset_of(start);
            program.clear();
            let rules = self.rules[rules].iter().map(|&(at, rule)| (self.place_of(at).offset - origin, rule));
            frame::encode_rules(rules, &mut program);
            unit.frames.push(Frame { start, end, handler: None, program: program[..].into() });
        }
        self.program = program;
        unit.block_addresses = std::mem::take(&mut self.block_addresses);
        unit.locations = std::mem::take(&mut self.locations);
        unit.symbols = std::mem::take(&mut self.symbols);
        unit
    }

    /// Binds the labels that never were to the end of the first section.
    fn bind_stray_labels(&mut self) {
        self.switch_to_stream(0);
        for index in (0..self.labels.len()).rev() {
            if self.labels[index].stream == UNBOUND.stream {
                self.bind(Label::new(index));
            }
        }
    }

    fn place_of(&self, position: Position) -> Place {
        let stream: &Stream = if position.stream == 0 { &self.stream } else { &self.parked[position.stream as usize] };
        Place { fragment: position.stream, offset: stream.final_offset(position).into() }
    }

    fn constant_fragment(&self, context: &Context, bytes: &[u8], align: Align) -> Fragment {
        let mut content: Content = self.stream.content.blank();
        for chunk in bytes.chunks(8) {
            match *chunk {
                [a, b, c, d] => content.number(4, u32::from_le_bytes([a, b, c, d]).into()),
                [a, b, c, d, e, f, g, h] => content.number(8, u64::from_le_bytes([a, b, c, d, e, f, g, h])),
                _ => content.slice(chunk),
            }
        }
        let (section, align) = match Section::for_constants(context, content.size(), align.bytes()) {
            Some(merging) => (merging, Align::at_least(content.size())),
            None => (Standard::READ_ONLY.section(context), align),
        };
        Fragment { section, align, role: Role::Constant, content }
    }

    fn jump_table_fragment(&self, section: Section, index: u32, targets: &[Label]) -> Fragment {
        let mut content: Content = self.stream.content.blank();
        for &target in targets {
            content.address(4, Expression::distance(Referent::Data(index), Referent::Label(target)));
        }
        Fragment { section, align: ENTRY_ALIGN, role: Role::JumpTable, content }
    }

    fn add_exception_table(
        &mut self,
        module: &Module,
        placement: &Placement<'_>,
        function: Global,
        unit: &mut Unit,
    ) -> Option<Handler> {
        let personality_slot: Symbol = frame::personality_slot(module, function)?.1;
        let mut content: Content = self.stream.content.blank();
        self.exceptions.write(module, &self.labels, unit, &mut content)?;
        let section: Section = placement.beside(function, Standard::EXCEPTION_TABLES);
        unit.fragments.push(Fragment { section, align: Align::ONE, role: Role::ExceptionTable, content });
        Some(Handler { personality_slot, table: Referent::Data(self.data.len() as u32) })
    }
}
