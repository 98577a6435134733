//! The grammar's actions: they turn one piece of the text into an [`Entity`], interning into the module as they go.
//!
//! Each thread has one [`Reader`] and reuses its stacks. A reader sees what the earlier stages have defined, and checks
//! only what it needs to build a well-formed module. The typing rules of instructions are the verifier's.

mod attributes;
mod body;
mod calls;
mod constants;
mod expressions;
mod fields;
mod globals;
mod instructions;
mod locals;
mod memory;
mod metadata;
mod numbers;
mod records;
mod settings;
mod statements;
mod types;

pub use constants::{Brackets, Operand, Typed};
pub use fields::FieldValue;
pub use globals::placeholder;
pub use instructions::Operation;
pub use metadata::Meta;

use ir_core::{Attachment, Attr, AttrSet, Context, Diagnostic, Module, Symbol, Type, Value, print, verify};
use lalrpop_util::ParseError;
use smallvec::SmallVec;

use super::entity::{Deferred, Entity};
use super::grammar::EntityParser;
use super::lexer::{Name, Span, Tokens, spells, unescape};
use super::link::Drafts;
use super::outline::Piece;
use super::symbols::Symbols;
use super::{Fallible, Fault, error, syntax_error};

/// The state of the grammar's actions.
pub struct Reader<'a> {
    source: &'a [u8],
    module: &'a Module,
    context: &'a Context,
    symbols: &'a Symbols<'a>,
    piece: Span,
    /// Where the outline found the piece's name.
    expected_name: Span,
    /// How many pieces of its kind come before the piece. For a global, this is its id.
    position: usize,
    entity: Entity,
    deferred: Vec<Deferred>,

    // The members of the lists that are open.
    words: Vec<Span>,
    types: Vec<Type>,
    values: Vec<Typed>,
    attrs: Vec<Attr>,
    groups: Vec<AttrSet>,
    attachments: Vec<Attachment>,
    members: Vec<metadata::Member>,
    fields: Vec<fields::WrittenField>,
    /// The `DIArgList`s of the statement that is being read.
    argument_lists: Vec<SmallVec<[Value; 4]>>,

    older_memory: attributes::OlderMemory,
    global: globals::GlobalDraft,
    call: calls::CallDraft,
    atomicity: memory::Atomicity,
    function: body::BodyDraft,
    locals: locals::Locals<'a>,
    memo: statements::Memo,
    drafts: Drafts,
    expressions: verify::Expressions<'a>,
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a [u8], module: &'a Module, symbols: &'a Symbols<'a>) -> Self {
        Self {
            source,
            module,
            context: &module.context,
            symbols,
            piece: Span::default(),
            expected_name: Span::default(),
            position: 0,
            entity: Entity::Nothing,
            deferred: Vec::new(),
            words: Vec::new(),
            types: Vec::new(),
            values: Vec::new(),
            attrs: Vec::new(),
            groups: Vec::new(),
            attachments: Vec::new(),
            members: Vec::new(),
            fields: Vec::new(),
            argument_lists: Vec::new(),
            older_memory: Default::default(),
            global: Default::default(),
            call: Default::default(),
            atomicity: Default::default(),
            function: Default::default(),
            locals: Default::default(),
            memo: Default::default(),
            drafts: Drafts::default(),
            expressions: verify::Expressions::new(module),
        }
    }

    /// Parses one piece into what it defines, and what can only be judged once everything is read.
    pub fn read(&mut self, position: usize, piece: &Piece) -> Fallible<(Entity, Vec<Deferred>)> {
        (self.piece, self.expected_name, self.position) = (piece.span, piece.name, position);
        if piece.span.of(self.source).starts_with(b"define") {
            match self.read_by_statements() {
                Some(()) => return Ok(self.take_result()),
                None => self.reset(),
            }
        }
        let Err(failure) = EntityParser::new().parse(self, Tokens::new(self.source, piece.span)) else {
            return Ok(self.take_result());
        };
        self.reset();
        if let ParseError::User { error } = failure {
            return Err(error);
        }
        let exact = EntityParser::new().parse(self, syntax_error::exact_tokens(self.source, piece.span)).err();
        self.reset();
        Err(syntax_error::explain(self.source, piece.span, exact.unwrap_or(failure)))
    }

    fn take_result(&mut self) -> (Entity, Vec<Deferred>) {
        (std::mem::replace(&mut self.entity, Entity::Nothing), std::mem::take(&mut self.deferred))
    }

    /// Forgets what a failed parse has left half done.
    fn reset(&mut self) {
        let Self { piece, expected_name, position, .. } = *self;
        let memo = std::mem::take(&mut self.memo);
        *self = Self { piece, expected_name, position, memo, ..Self::new(self.source, self.module, self.symbols) };
    }

    #[inline]
    pub fn push_word(&mut self, word: Span) {
        self.words.push(word);
    }

    /// Checks a word that only one place has, and that therefore has no token of its own.
    pub fn expect_word(&self, word: Span, expected: &str) -> Fallible {
        self.keyword(word, &format!("`{expected}`"), &[expected], |spelling| spelling).map(drop)
    }

    /// The one of `choices` that `word` spells.
    fn keyword<'w, T: Copy>(
        &self,
        word: Span,
        what: &str,
        choices: &[T],
        spelling: impl Fn(T) -> &'w str,
    ) -> Fallible<T> {
        let text: &[u8] = word.of(self.source);
        let found: Option<T> = choices.iter().copied().find(|&choice| spells(text, spelling(choice)));
        found.ok_or_else(|| self.unknown_word(word, what, choices.iter().map(|&choice| spelling(choice))))
    }

    #[cold]
    fn unknown_word<'w>(&self, word: Span, what: &str, known: impl IntoIterator<Item = &'w str>) -> Fault {
        syntax_error::unknown_word(self.source, word, what, known)
    }

    /// The name after a sigil.
    #[inline(always)]
    fn name(&self, span: Span) -> Fallible<Name<'a>> {
        Name::decode(&span.of(self.source)[1..]).map_err(|why| error(span.start, why))
    }

    /// The number after a sigil.
    #[inline]
    fn numbered(&self, span: Span) -> Fallible<u32> {
        self.unsigned(Span { start: span.start + 1, ..span }, "the number in a name")
    }

    /// The bytes of a quoted string.
    fn string(&self, span: Span) -> std::borrow::Cow<'a, [u8]> {
        unescape(Span { start: span.start + 1, end: span.end - 1 }.of(self.source))
    }

    fn symbol(&self, string: Span) -> Symbol {
        self.context.symbol(&self.string(string))
    }

    fn text(&self, span: Span) -> std::borrow::Cow<'a, str> {
        span.text(self.source)
    }

    /// A type as a message shows it.
    fn show(&self, ty: Type) -> String {
        print::ty(self.module, ty)
    }

    fn warn(&mut self, warning: Diagnostic) {
        self.deferred.push(Deferred::Warning(Box::new(warning)));
    }
}

/// Where the last `count` members of a stack begin.
#[inline]
fn top<T>(stack: &[T], count: u32) -> usize {
    stack.len() - count as usize
}
