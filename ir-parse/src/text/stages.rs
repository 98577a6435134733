//! Builds a module from an outline, in stages. Each stage needs only what the earlier ones have defined, so its pieces
//! are read in parallel, and their results are then entered in source order.

use ir_core::layout::DataLayout;
use ir_core::{
    AttrSet, Block, Diagnostic, EntityRef, Global, HashMap, HashSet, Module, Offset, Severity, StructName, Symbol,
    Type, parallel,
};

use super::entity::{Deferred, Entity, Setting};
use super::faults::Cutoff;
use super::lexer::{Name, Span, Token, Tokens};
use super::link::{self, Batch};
use super::outline::{Outline, Piece, Section};
use super::reader::{Reader, placeholder};
use super::symbols::Symbols;
use super::{Fault, error, gather, target, upgrade};
use crate::Parsed;

/// The unit of a job's weight is an instruction, which is about this much text.
const BYTES_PER_WEIGHT: u32 = 32;

type Stage<T = ()> = Result<T, Vec<Diagnostic>>;

/// The module whose text `outline` has cut into pieces.
pub fn build(source: &[u8], outline: &Outline) -> Stage<Parsed> {
    let mut builder =
        Builder { source, outline, module: Module::new(), symbols: Symbols::default(), deferred: Vec::new() };
    builder.read_settings()?;
    builder.read_types()?;
    builder.read_comdats()?;
    builder.read_groups()?;
    builder.declare_globals()?;
    builder.read_nodes()?;
    builder.read_named_metadata()?;
    builder.read(Section::UseOrders)?;
    builder.read_globals()
}

struct Builder<'a> {
    source: &'a [u8],
    outline: &'a Outline,
    module: Module,
    symbols: Symbols<'a>,
    deferred: Vec<Deferred>,
}

impl<'a> Builder<'a> {
    fn read(&mut self, section: Section) -> Stage<Vec<Entity>> {
        self.read_pieces(self.outline.pieces(section))
    }

    fn read_pieces(&mut self, pieces: &[Piece]) -> Stage<Vec<Entity>> {
        if pieces.is_empty() {
            return Ok(Vec::new());
        }
        let cutoff = Cutoff::new();
        let results: Vec<(Entity, Vec<Deferred>)> = gather(parallel::map(
            pieces.iter().enumerate(),
            |(_, piece)| ((piece.span.end - piece.span.start) / BYTES_PER_WEIGHT) as usize,
            || Reader::new(self.source, &self.module, &self.symbols),
            |reader, (position, piece)| cutoff.run(position, || reader.read(position, piece)),
        ))?;
        let keep_deferred = |(entity, deferred): (Entity, Vec<Deferred>)| {
            self.deferred.extend(deferred);
            entity
        };
        Ok(results.into_iter().map(keep_deferred).collect())
    }

    fn read_settings(&mut self) -> Stage {
        let mut layout: Option<(Symbol, Offset)> = None;
        for entity in self.read(Section::Settings)? {
            let Entity::Setting(setting, value, offset) = entity else { continue };
            let module: &mut Module = &mut self.module;
            let text: &[u8] = module.context.bytes(value);
            match setting {
                // This is what the printer writes for none, so a trip through text must not make it a name.
                Setting::SourceFilename if module.context.bytes(value) == b"<stdin>" => module.source_filename = None,
                Setting::SourceFilename => module.source_filename = Some(value),
                Setting::Triple => {
                    (module.triple, module.triple_offset) = ((!text.is_empty()).then_some(value), offset)
                }
                Setting::DataLayout => layout = (!text.is_empty()).then_some((value, offset)),
                Setting::Asm => append_asm(module, value, offset),
            }
        }
        let text = |symbol: Symbol| String::from_utf8_lossy(self.module.context.bytes(symbol)).into_owned();
        let stated: Option<String> = layout.map(|(value, _)| text(value));
        if let Some(text) = stated.or_else(|| target::data_layout(&text(self.module.triple?))) {
            let at: Offset = layout.map_or(Offset::NONE, |(_, offset)| offset);
            self.module.data_layout_offset = at;
            self.module
                .context
                .set_data_layout(DataLayout::parse(&text).map_err(|why| vec![Diagnostic::error(why).at(at)])?);
        }
        Ok(())
    }

    /// A struct may be used before its definition, but another name for a type may not, so those are read one by one.
    fn read_types(&mut self) -> Stage {
        let pieces: &[Piece] = self.outline.pieces(Section::Types);
        let (structs, aliases): (Vec<Piece>, Vec<Piece>) =
            pieces.iter().partition(|piece| defines_struct(self.source, piece));
        let mut named: Vec<(Type, Span)> = Vec::with_capacity(pieces.len());
        self.symbols.types.reserve(pieces.len());
        for piece in &structs {
            let ty: Type = self.module.context.identified_struct(match self.name(piece)? {
                Name::Number(number) => StructName::Numbered(number),
                Name::Text(text) => StructName::Named(self.module.context.symbol(&text)),
            });
            self.define(Section::Types, piece, ty, |symbols| &mut symbols.types)?;
            named.push((ty, piece.name));
        }
        for piece in &aliases {
            if self.symbols.types.contains_key(&self.name(piece)?) {
                return Err(self.redefinition(Section::Types, piece));
            }
            if let [Entity::TypeAlias(ty)] = self.read_pieces(&[*piece])?[..] {
                link::check_expansion(&self.module.context, ty, piece).map_err(|fault| vec![*fault])?;
                self.define(Section::Types, piece, ty, |symbols| &mut symbols.types)?;
                named.push((ty, piece.name));
            }
        }
        self.read_pieces(&structs)?;
        link::check_nesting(self.source, &self.module.context, named.into_iter()).map_err(|fault| vec![*fault])
    }

    fn read_comdats(&mut self) -> Stage {
        let pieces: &[Piece] = self.outline.pieces(Section::Comdats);
        self.symbols.comdats.reserve(pieces.len());
        for (piece, entity) in pieces.iter().zip(self.read(Section::Comdats)?) {
            let Entity::Comdat(comdat) = entity else { continue };
            self.define(Section::Comdats, piece, comdat, |symbols| &mut symbols.comdats)?;
        }
        Ok(())
    }

    /// As in LLVM, a second definition of a group adds to the first.
    fn read_groups(&mut self) -> Stage {
        for entity in self.read(Section::Groups)? {
            let (Entity::Group(number, set), context) = (entity, &self.module.context) else { continue };
            let merge =
                |earlier: &mut AttrSet| *earlier = context.attrs_with(*earlier, context.attrs(set).iter().cloned());
            self.symbols.groups.entry(number).and_modify(merge).or_insert(set);
        }
        Ok(())
    }

    /// Gives every global its id, which is its position among them, so that anything can refer to it.
    fn declare_globals(&mut self) -> Stage {
        let pieces: &[Piece] = self.outline.pieces(Section::Globals);
        self.symbols.reserve_globals(pieces.len());
        self.module.reserve_globals(pieces.len());
        let mut next_number: u32 = 0;
        for (position, piece) in pieces.iter().enumerate() {
            // A header without a name is reported when it is parsed.
            if piece.name == Span::default() {
                self.module.add_global(placeholder(None));
                continue;
            }
            let (name, symbol): (Name<'a>, Option<Symbol>) = match self.name(piece)? {
                Name::Text(text) if text.is_empty() => (Name::Number(next_number), None),
                Name::Text(text) => {
                    let symbol: Symbol = self.module.context.symbol(&text);
                    (Name::Text(text), Some(symbol))
                }
                number => (number, None),
            };
            if self.symbols.globals.insert(name.clone(), Global::new(position)).is_some() {
                return Err(self.redefinition(Section::Globals, piece));
            }
            if let Name::Number(number) = name {
                if number < next_number {
                    let message: String =
                        format!("the numbers of globals must rise, and the next free one is `@{next_number}`");
                    return Err(vec![Diagnostic::error(message).at(piece.name.start)]);
                }
                next_number = number.saturating_add(1);
            }
            self.module.add_global(placeholder(symbol));
        }
        Ok(())
    }

    fn read_nodes(&mut self) -> Stage {
        let batch = |entity: Entity| if let Entity::Nodes(batch) = entity { Some(*batch) } else { None };
        let batches: Vec<Batch> = self.read(Section::Nodes)?.into_iter().filter_map(batch).collect();
        self.symbols.nodes = Some(link::link_nodes(&mut self.module, &batches)?);
        Ok(())
    }

    /// As in LLVM, a second definition of a name adds to the first.
    fn read_named_metadata(&mut self) -> Stage {
        let mut positions: HashMap<Symbol, usize> = HashMap::default();
        for entity in self.read(Section::NamedMetadata)? {
            let (Entity::NamedMetadata(named), all) = (entity, &mut self.module.named_metadata) else { continue };
            let position: usize = *positions.entry(named.name).or_insert(all.len());
            match all.get_mut(position) {
                Some(earlier) => earlier.nodes.extend(named.nodes),
                None => all.push(named),
            }
        }
        Ok(())
    }

    fn read_globals(mut self) -> Stage<Parsed> {
        let entities: Vec<Entity> = self.read(Section::Globals)?;
        let Self { source, mut module, symbols, deferred, .. } = self;
        let mut block_numbers: Vec<Vec<(u32, Block)>> = Vec::with_capacity(entities.len());
        for (position, entity) in entities.into_iter().enumerate() {
            let (global, Entity::Global(definition)) = (Global::new(position), entity) else {
                unreachable!("a piece that begins like a global is one");
            };
            module[global] = definition.data;
            if let Some(body) = definition.body {
                module.set_body(global, body);
            }
            block_numbers.push(definition.block_numbers);
        }
        link::declare_intrinsics(&mut module, block_numbers.len(), &deferred);
        let pinned =
            |deferred: &Deferred| if let Deferred::IntrinsicAddress(global) = *deferred { Some(global) } else { None };
        let pinned: HashSet<Global> = deferred.iter().filter_map(pinned).collect();
        let mut found: Vec<Diagnostic> = link::settle_globals(source, &module, &symbols, &block_numbers, deferred);
        if found.iter().any(|diagnostic| diagnostic.severity != Severity::Warning) {
            return Err(found);
        }
        found.extend(upgrade::upgrade(&mut module, &pinned));
        module.sort_globals();
        Ok(Parsed { module, warnings: found })
    }

    fn name(&self, piece: &Piece) -> Stage<Name<'a>> {
        Name::decode(&piece.name.of(self.source)[1..]).map_err(|why| vec![Diagnostic::error(why).at(piece.name.start)])
    }

    /// Enters the name of `piece` in one of the tables, where it must be new.
    fn define<T>(
        &mut self,
        section: Section,
        piece: &Piece,
        value: T,
        table: impl for<'s> Fn(&'s mut Symbols<'a>) -> &'s mut HashMap<Name<'a>, T>,
    ) -> Stage {
        let name: Name<'a> = self.name(piece)?;
        table(&mut self.symbols).insert(name, value).map_or(Ok(()), |_| Err(self.redefinition(section, piece)))
    }

    #[cold]
    fn redefinition(&self, section: Section, piece: &Piece) -> Vec<Diagnostic> {
        let is_same = |other: &&Piece| other.name != Span::default() && self.name(other) == self.name(piece);
        let other: Option<&Piece> =
            self.outline.pieces(section).iter().filter(is_same).find(|other| other.name != piece.name);
        let fault: Fault = error(piece.name.start, format!("`{}` is defined twice", piece.name.text(self.source)));
        vec![fault.with_label(other.map(|other| other.name.start), "also defined here")]
    }
}

fn append_asm(module: &mut Module, line: Symbol, offset: Offset) {
    module.asm_offsets.push((module.asm.len(), offset));
    module.asm.extend_from_slice(module.context.bytes(line));
    if module.asm.last().is_some_and(|&last| last != b'\n') {
        module.asm.push(b'\n');
    }
}

/// Whether `%name = type` is followed by `{`, `<{` or `opaque`.
fn defines_struct(source: &[u8], piece: &Piece) -> bool {
    let mut tokens = Tokens::new(source, piece.span).skip(2).map(|(_, token, _)| token);
    match tokens.next() {
        Some(Token::OpenAngle) => tokens.next() == Some(Token::OpenBrace),
        token => matches!(token, Some(Token::OpenBrace | Token::Word(_))),
    }
}
