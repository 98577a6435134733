//! Searches for one directive's pattern: fills in the variables that it uses, and assigns those that it defines.

use std::borrow::Cow;
use std::ops::Range;

use super::search::{Searcher, Step};
use crate::filecheck::syntax::pattern::{Capture, Matcher};
use crate::filecheck::syntax::{Directive, Fault, Kind, Parsed};
use crate::filecheck::variables::{Value, Variables};

/// The input, and the variables' values so far.
pub struct Finder<'a, 'v> {
    pub variables: &'v mut Variables<'a>,
    input: &'v [u8],
    /// The input in lower case, if case is ignored.
    lowered: Option<Vec<u8>>,
    searcher: Searcher,
}

/// What a pattern stood for when its search failed.
#[derive(Default)]
pub struct Expansion {
    /// Its fixed text and the values of its variables, run together.
    pub text: Vec<u8>,
    /// Each substitution's span in the check file, and its value.
    pub values: Vec<(Range<usize>, Vec<u8>)>,
}

impl<'a, 'v> Finder<'a, 'v> {
    pub fn new(input: &'v [u8], variables: &'v mut Variables<'a>) -> Self {
        Finder { variables, input, lowered: None, searcher: Searcher::default() }
    }

    pub fn ignore_case(&mut self) {
        self.lowered = Some(self.input.to_ascii_lowercase());
    }

    /// The first match in `region`, whose ends count as the ends of lines.
    pub fn find(&mut self, directive: &Directive, region: Range<usize>) -> Parsed<Option<Range<usize>>> {
        let mut steps: Vec<Step> = Vec::with_capacity(directive.pieces.len());
        for piece in &directive.pieces {
            steps.push(match step(&piece.matcher, self.variables)? {
                Step::Text(text) if self.lowered.is_some() => Step::Text(text.to_ascii_lowercase().into()),
                step => step,
            });
        }
        if steps.iter().all(|step| step.text().is_some_and(<[u8]>::is_empty)) {
            // Variables that are all empty leave no pattern, and for FileCheck that matches nowhere.
            return Ok(None);
        }
        let searched: &[u8] = &self.lowered.as_deref().unwrap_or(self.input)[region.clone()];
        let Some(boundaries) = self.searcher.find(&steps, searched) else { return Ok(None) };
        for (piece, ends) in directive.pieces.iter().zip(boundaries.windows(2)) {
            let matched: &[u8] = &self.input[region.start + ends[0]..region.start + ends[1]];
            match piece.capture {
                Some(Capture::String(id)) => self.variables.assign(id, Value::String(matched.to_vec())),
                Some(Capture::Number(id, format)) => self.variables.assign(id, Value::Number(format.read(matched))),
                None => {}
            }
        }
        // The line ending that CHECK-EMPTY's pattern begins with belongs to the line before.
        let start: usize = boundaries[usize::from(directive.kind == Kind::Empty)];
        Ok(Some(region.start + start..region.start + boundaries[directive.pieces.len()]))
    }

    /// What the pattern stands for now.
    pub fn expand(&self, directive: &Directive) -> Expansion {
        let mut expansion = Expansion::default();
        for piece in &directive.pieces {
            let Ok(Step::Text(text)) = step(&piece.matcher, self.variables) else { continue };
            expansion.text.extend_from_slice(&text);
            match &piece.matcher {
                Matcher::Variable(_, span) => expansion.values.push((span.clone(), text.into_owned())),
                Matcher::Number(_, expression) => expansion.values.push((expression.span.clone(), text.into_owned())),
                Matcher::Text(_) | Matcher::Regex(_) | Matcher::Repeat(_) => {}
            }
        }
        expansion
    }
}

fn step<'s>(matcher: &'s Matcher, variables: &'s Variables) -> Parsed<Step<'s>> {
    Ok(match matcher {
        Matcher::Text(text) => Step::Text(Cow::Borrowed(text)),
        Matcher::Regex(regex) => Step::Regex(regex),
        Matcher::Repeat(index) => Step::Repeat(*index),
        Matcher::Variable(id, span) => match &variables.get(*id).value {
            Some(Value::String(text)) => Step::Text(Cow::Borrowed(text)),
            _ => return Err(Fault { span: span.clone(), message: variables.undefined(*id) }),
        },
        Matcher::Number(format, expression) => {
            let value = expression.evaluate(variables)?;
            let negative = || expression.fault(format!("the value is {value}, and only the format %d has a sign"));
            Step::Text(Cow::Owned(format.spell(&value).ok_or_else(negative)?.into_bytes()))
        }
    })
}
