//! The directives that repeat, choose or name other statements: `.rept`, `.irp`, `.if` and `.macro`.

use std::rc::Rc;

use super::lexer::{self, Cursor, Statement, Token};
use super::reader::Reader;
use super::{Fault, Located, printable};

const DEEPEST_NESTING: u32 = 100;
/// Repetition may make no more statements than this.
const MOST_STATEMENTS: usize = 1_000_000;
/// Nor any that is longer than this.
const LONGEST_EXPANSION: usize = 1 << 20;

/// Names and what replaces each after a backslash.
type Bindings = Vec<(Vec<u8>, Vec<u8>)>;

/// A `.macro`.
#[derive(Clone)]
pub struct Macro {
    /// With their defaults.
    parameters: Bindings,
    body: Rc<[Statement]>,
}

/// The first word of a statement, and the rest.
fn split(statement: &Statement) -> (&[u8], Cursor<'_>) {
    let (word, rest) = statement.text.split_at(lexer::word_length(&statement.text));
    (if rest == b":" { b"" } else { word }, Cursor::new(rest))
}

/// The directive that ends the block which `word` begins.
fn closer(word: &[u8]) -> Option<&'static [u8]> {
    match word {
        b".rept" | b".irp" => Some(b".endr"),
        b".macro" => Some(b".endm"),
        [b'.', b'i', b'f', ..] => Some(b".endif"),
        _ => None,
    }
}

/// The index of the first statement that is one of `wanted` and is not in a block that `closing` ends.
fn find_outermost(statements: &[Statement], closing: &[u8], wanted: &[&[u8]]) -> Option<usize> {
    let mut depth: usize = 0;
    statements.iter().position(|statement| {
        let word: &[u8] = split(statement).0;
        let is_found: bool = depth == 0 && wanted.contains(&word);
        depth = (depth + usize::from(closer(word) == Some(closing))).saturating_sub(usize::from(word == closing));
        is_found
    })
}

impl Reader<'_> {
    /// Reads statements that are inside `depth` blocks.
    pub fn read_all(&mut self, mut statements: &[Statement], depth: u32) -> Result<(), Located> {
        while let [statement, rest @ ..] = statements {
            let locate = |fault: Fault| Located::new(statement, fault);
            self.count_statement(depth).map_err(locate)?;
            let (word, arguments) = split(statement);
            statements = rest;
            if let Some(closing) = closer(word) {
                let end: Option<usize> = find_outermost(rest, closing, &[closing]);
                let end: usize = end.ok_or_else(|| locate(format!("`{}` is missing", printable(closing))))?;
                self.read_block(statement, &rest[..end], depth + 1)?;
                statements = &rest[end + 1..];
            } else if let Some(called) = self.macros.get(word).cloned() {
                let bindings: Bindings = self.bind_arguments(called.parameters, arguments).map_err(locate)?;
                self.read_all(&expand(&called.body, &bindings).map_err(locate)?, depth + 1)?;
            } else {
                self.statement(statement).map_err(locate)?;
            }
        }
        Ok(())
    }

    fn count_statement(&mut self, depth: u32) -> Result<(), Fault> {
        self.statement_count += 1;
        match () {
            _ if depth > DEEPEST_NESTING => Err(format!("blocks and macros nest deeper than {DEEPEST_NESTING}")),
            _ if self.statement_count > MOST_STATEMENTS => {
                Err(format!("there are more than {MOST_STATEMENTS} statements"))
            }
            _ => Ok(()),
        }
    }

    fn read_block(&mut self, head: &Statement, body: &[Statement], depth: u32) -> Result<(), Located> {
        let locate = |fault: Fault| Located::new(head, fault);
        let (word, mut arguments) = split(head);
        match word {
            b".rept" => (0..self.number(&mut arguments).map_err(locate)?).try_for_each(|_| {
                self.count_statement(depth).map_err(locate)?;
                self.read_all(body, depth)
            }),
            b".irp" => {
                let name: Vec<u8> = arguments.name().map_err(locate)?.into_owned();
                items(arguments.take_rest()).try_for_each(|item| {
                    self.read_all(&expand(body, &vec![(name.clone(), item.to_vec())]).map_err(locate)?, depth)
                })
            }
            b".macro" => {
                let name: Vec<u8> = arguments.name().map_err(locate)?.into_owned();
                let parameters: Bindings = items(arguments.take_rest()).map(parameter).collect();
                self.macros.insert(name, Macro { parameters, body: body.into() });
                Ok(())
            }
            _ => self.read_branches(head, body, depth),
        }
    }

    fn read_branches<'s>(
        &mut self,
        mut head: &'s Statement,
        mut body: &'s [Statement],
        depth: u32,
    ) -> Result<(), Located> {
        loop {
            let next: Option<usize> = find_outermost(body, b".endif", &[b".else", b".elseif"]);
            if self.holds(head).map_err(|fault| Located::new(head, fault))? {
                return self.read_all(&body[..next.unwrap_or(body.len())], depth);
            }
            let Some(next) = next else { return Ok(()) };
            (head, body) = (&body[next], &body[next + 1..]);
        }
    }

    fn holds(&mut self, condition: &Statement) -> Result<bool, Fault> {
        let (word, mut arguments) = split(condition);
        Ok(match word {
            b".else" => true,
            b".if" | b".elseif" | b".ifne" => self.number(&mut arguments)? != 0,
            b".ifeq" => self.number(&mut arguments)? == 0,
            b".ifb" | b".ifnb" => arguments.is_at_end() == (word == b".ifb"),
            b".ifc" | b".ifnc" => {
                let left: &[u8] = arguments.take_until(b",");
                arguments.expect(",")?;
                (left == arguments.take_rest()) == (word == b".ifc")
            }
            _ => return Err(format!("the directive `{}` is not supported", printable(word))),
        })
    }

    fn bind_arguments(&self, mut bindings: Bindings, mut arguments: Cursor<'_>) -> Result<Bindings, Fault> {
        for index in 0.. {
            if arguments.is_at_end() {
                break;
            }
            let mut ahead: Cursor<'_> = arguments;
            let named: Option<usize> = match ahead.next() {
                Ok(Token::Word(name)) if ahead.accept("=") => bindings.iter().position(|binding| binding.0 == name),
                _ => None,
            };
            arguments = if named.is_some() { ahead } else { arguments };
            let text: &[u8] = arguments.take_argument();
            let binding = bindings.get_mut(named.unwrap_or(index)).ok_or("the macro has fewer parameters")?;
            if !text.is_empty() {
                binding.1 = text.to_vec();
            }
            arguments.accept(",");
        }
        bindings.push((b"@".to_vec(), self.statement_count.to_string().into_bytes()));
        Ok(bindings)
    }
}

/// The words of a list that commas or spaces divide.
fn items(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    list.split(|byte| *byte == b',' || byte.is_ascii_whitespace()).filter(|item| !item.is_empty())
}

/// The name and the default of `name`, `name=default` or `name:req`.
fn parameter(text: &[u8]) -> (Vec<u8>, Vec<u8>) {
    let (name, rest) = text.split_at(lexer::word_length(text));
    (name.to_vec(), rest.strip_prefix(b"=").unwrap_or_default().to_vec())
}

fn expand(body: &[Statement], bindings: &Bindings) -> Result<Vec<Statement>, Fault> {
    let mut expanded: Vec<Statement> = Vec::with_capacity(body.len());
    for statement in body {
        let mut pieces = statement.text.split(|&byte| byte == b'\\');
        let mut text: Vec<u8> = pieces.next().unwrap_or_default().to_vec();
        for piece in pieces {
            let (name, rest) = piece.split_at(lexer::word_length(piece).max(piece.starts_with(b"@").into()));
            match bindings.iter().find(|binding| binding.0 == name) {
                Some((_, value)) => text.extend(value.iter().chain(rest)),
                None if let Some(rest) = piece.strip_prefix(b"()") => text.extend(rest),
                None => text.extend(b"\\".iter().chain(piece)),
            }
            if text.len() > LONGEST_EXPANSION {
                return Err("a statement grows to more than 1 MiB".to_owned());
            }
        }
        expanded.extend(
            lexer::statements(&text).into_iter().map(|part| Statement { position: statement.position, ..part }),
        );
    }
    Ok(expanded)
}
