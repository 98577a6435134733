//! Follows the shell's quoting along a command, so that text can be put into it and stay text.

use crate::lit::shell;

/// The quotes and parentheses that are open at some point of a command.
#[derive(Default)]
pub struct Quoting {
    open: Vec<Opening>,
    previous: Option<char>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Opening {
    Single,
    Double,
    /// Inside `(` or `$(`, quoting starts afresh.
    Parenthesis,
}

impl Quoting {
    /// Moves past one character of the command.
    pub fn advance(&mut self, character: char) {
        let (innermost, previous): (Option<Opening>, Option<char>) = (self.open.last().copied(), self.previous.take());
        if previous == Some('\\') && innermost != Some(Opening::Single) {
            return;
        }
        self.previous = Some(character);
        match (innermost, character) {
            (Some(Opening::Single), '\'') | (Some(Opening::Double), '"') | (Some(Opening::Parenthesis), ')') => {
                self.open.pop();
            }
            (Some(Opening::Double), '(') if previous == Some('$') => self.open.push(Opening::Parenthesis),
            (Some(Opening::Single | Opening::Double), _) => {}
            (_, '\'') => self.open.push(Opening::Single),
            (_, '"') => self.open.push(Opening::Double),
            (_, '(') => self.open.push(Opening::Parenthesis),
            _ => {}
        }
    }

    /// Whether the next character is outside all quotes and parentheses, and not escaped.
    pub fn is_bare(&self) -> bool {
        self.open.is_empty() && self.previous != Some('\\')
    }

    /// `text` spelled so that, put here, it stands for itself.
    pub fn protect(&self, text: &str) -> String {
        match self.open.last() {
            Some(Opening::Single) => text.replace('\'', "'\\''"),
            Some(Opening::Double) => {
                ["\\", "\"", "$", "`"].iter().fold(text.into(), |text, sign| text.replace(sign, &format!("\\{sign}")))
            }
            Some(Opening::Parenthesis) | None => shell::quote(text),
        }
    }
}
