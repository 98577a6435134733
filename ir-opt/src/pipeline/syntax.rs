//! Reads LLVM's pipeline syntax.
//!
//! ```text
//! list = item ("," item)*
//! item = name ("<" parameters ">")? ("(" list ")")?
//! ```
//!
//! The nesting only has to make sense: what a pass runs on comes from its row in the table.

use std::fmt;
use std::str::FromStr;

use ir_core::suggest;

use super::{Pipeline, Step, levels};
use crate::pass::{PASSES, Params, Pass, PassKind};

const MAX_DEPTH: usize = 32;
const ADAPTORS: [&str; 7] = ["module", "cgscc", "devirt", "function", "loop", "loop-mssa", "if-inlined"];

/// What is wrong with the text of a pipeline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub message: String,
    /// What to write instead, or where to look.
    pub help: Option<String>,
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(formatter, "; {help}"))
    }
}

impl std::error::Error for SyntaxError {}

impl SyntaxError {
    fn new(message: String) -> Self {
        Self { message, help: None }
    }

    fn unknown<'a>(what: &str, word: &str, known: impl IntoIterator<Item = &'a str>, otherwise: String) -> Self {
        let help: String = suggest(word, known).map_or(otherwise, |nearest| format!("did you mean '{nearest}'?"));
        Self { message: format!("unknown {what} '{word}'"), help: Some(help) }
    }
}

impl Pass {
    /// The row of this name.
    pub fn named(name: &str) -> Result<&'static Pass, SyntaxError> {
        PASSES.iter().find(|pass| pass.name == name).ok_or_else(|| {
            let known = PASSES.iter().map(|pass| pass.name).chain(ADAPTORS).chain(["default"]);
            SyntaxError::unknown("pass", name, known, "-print-passes lists the passes".into())
        })
    }
}

impl FromStr for Pipeline {
    type Err = SyntaxError;

    fn from_str(text: &str) -> Result<Self, SyntaxError> {
        let mut pipeline = Self::default();
        read(&mut pipeline, text, Scope::default())?;
        Ok(pipeline)
    }
}

/// What the adaptors around an item say.
#[derive(Clone, Copy, Default)]
struct Scope {
    depth: usize,
    only_functions: bool,
    needs_inlining: bool,
}

struct Reader<'a> {
    pipeline: &'a mut Pipeline,
    whole: &'a str,
    rest: &'a str,
}

fn read(pipeline: &mut Pipeline, text: &str, scope: Scope) -> Result<(), SyntaxError> {
    let mut reader = Reader { pipeline, whole: text, rest: text.trim() };
    reader.list(scope)?;
    if reader.rest.is_empty() { Ok(()) } else { Err(reader.expected("','")) }
}

impl Reader<'_> {
    fn list(&mut self, scope: Scope) -> Result<(), SyntaxError> {
        if self.rest.is_empty() || self.rest.starts_with(')') {
            return Ok(());
        }
        self.item(scope)?;
        while self.eat(',') {
            self.item(scope)?;
        }
        Ok(())
    }

    fn item(&mut self, scope: Scope) -> Result<(), SyntaxError> {
        let start: &str = self.rest;
        let name_end: usize = start.find([',', '(', ')', '<', '>']).unwrap_or(start.len());
        let name: &str = start[..name_end].trim_end();
        if name.is_empty() {
            return Err(self.expected("a pass"));
        }
        self.rest = &start[name_end..];
        let mut params: &str = "";
        if let Some(opened) = self.rest.strip_prefix('<') {
            (params, self.rest) = opened.split_once('>').unwrap_or(("", ""));
            opened.contains('>').then_some(()).ok_or_else(|| self.expected("'>'"))?;
        }
        let spelling: &str = start[..start.len() - self.rest.len()].trim_end();
        self.rest = self.rest.trim_start();
        match name {
            _ if self.eat('(') => self.adaptor(name, scope),
            _ if ADAPTORS.contains(&name) => Err(self.expected("'('")),
            // Analyses are computed when they are needed.
            "require" | "invalidate" => Ok(()),
            "default" => self.level(params, scope),
            _ if name == "print" || PASSES.iter().any(|pass| pass.name == spelling) => self.pass(spelling, "", scope),
            _ => self.pass(name, params, scope),
        }
    }

    /// The rest of `name(...)`.
    fn adaptor(&mut self, name: &str, outer: Scope) -> Result<(), SyntaxError> {
        if !ADAPTORS.contains(&name) {
            let known: String = format!("passes nest in {}", ADAPTORS.join(", "));
            return Err(SyntaxError::unknown("kind of nesting", name, ADAPTORS, known));
        }
        if outer.depth == MAX_DEPTH {
            return Err(SyntaxError::new(format!("the pipeline is nested more than {MAX_DEPTH} deep")));
        }
        let follows_inliner: bool = (self.pipeline.stages.last())
            .is_some_and(|stage| stage.is_open && matches!(stage.steps[0].pass.kind, PassKind::Inliner(_)));
        if name == "if-inlined" && !follows_inliner {
            return Err(SyntaxError::new("'if-inlined' must follow 'inline'".into()));
        }
        let is_wide: bool = matches!(name, "module" | "cgscc" | "devirt");
        let only_functions: bool = outer.only_functions || !is_wide;
        let needs_inlining: bool = outer.needs_inlining || name == "if-inlined";
        self.list(Scope { depth: outer.depth + 1, only_functions, needs_inlining })?;
        if is_wide && !only_functions {
            self.pipeline.close_stage();
        }
        if self.eat(')') { Ok(()) } else { Err(self.expected("',' or ')'")) }
    }

    fn level(&mut self, name: &str, scope: Scope) -> Result<(), SyntaxError> {
        let help = || format!("the levels are {}", levels::NAMES.join(", "));
        let text: String = levels::pipeline(name).ok_or_else(|| SyntaxError::unknown("level", name, [], help()))?;
        self.pipeline.close_stage();
        read(self.pipeline, &text, scope)
    }

    fn pass(&mut self, name: &str, params: &str, scope: Scope) -> Result<(), SyntaxError> {
        let pass: &Pass = Pass::named(name)?;
        if scope.only_functions && matches!(pass.kind, PassKind::Module(_) | PassKind::Inliner(_)) {
            let help: Option<String> = Some("move it out of the parentheses".into());
            return Err(SyntaxError { message: format!("'{name}' is not a function pass"), help });
        }
        let params = params.split(';').map(str::trim).filter(|param| !param.is_empty());
        let params = Params(params.map(|param| parameter(pass, param)).collect::<Result<_, _>>()?);
        self.pipeline.push(Step { pass, params, needs_inlining: scope.needs_inlining });
        Ok(())
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.rest.strip_prefix(wanted).inspect(|rest| self.rest = rest.trim_start()).is_some()
    }

    fn expected(&self, wanted: &str) -> SyntaxError {
        let place: String = if self.rest.is_empty() { "at the end".into() } else { format!("before '{}'", self.rest) };
        SyntaxError::new(format!("expected {wanted} {place} of the pipeline '{}'", self.whole))
    }
}

fn parameter(pass: &Pass, text: &str) -> Result<(&'static str, Option<i64>), SyntaxError> {
    let (name, value): (&str, Option<&str>) = text.split_once('=').map_or((text, None), |(name, it)| (name, Some(it)));
    let names = pass.params.iter().map(|param| param.trim_end_matches('='));
    let Some(&declared) = pass.params.iter().find(|param| param.trim_end_matches('=') == name) else {
        let takes: String = if pass.params.is_empty() { "no parameters".into() } else { pass.params.join(", ") };
        return Err(SyntaxError::unknown("parameter", name, names, format!("'{}' takes {takes}", pass.name)));
    };
    match (declared.strip_suffix('='), value.map(str::parse::<i64>)) {
        (None, None) => Ok((declared, None)),
        (Some(name), Some(Ok(number))) => Ok((name, Some(number))),
        (None, Some(_)) => Err(SyntaxError::new(format!("the parameter '{name}' of '{}' takes no value", pass.name))),
        (Some(_), _) => Err(SyntaxError::new(format!("the parameter '{name}' of '{}' takes a number", pass.name))),
    }
}
