//! Writes a function's lines as CHECK lines, with a capture for each local name.
//!
//! ```text
//! %sum = add i32 %0, %sum.in      =>      [[SUM:%.*]] = add i32 [[TMP0]], [[SUM_IN]]
//! ```
//!
//! To keep the names of the old CHECK lines, old and new lines are compared with their captures blanked out; where two
//! lines pair up, each blank hands its name on.

use foldhash::{HashMap, HashSet};
use ir_core::alignment::{self, Match};

use super::listing::{Body, Part};

const BLANK: char = '\0';
/// The longest suffix with its colon, to which shorter ones are padded.
const SUFFIX_WIDTH: usize = "-LABEL:".len();

/// A variable of FileCheck.
#[derive(Clone)]
struct Capture {
    name: String,
    /// Whether it holds the `%`, `!` or `#` too.
    has_sigil: bool,
}

/// The captures of one function, by the names in the output that they stand for.
#[derive(Default)]
struct Captures<'a> {
    chosen: HashMap<&'a str, Capture>,
    taken: HashSet<String>,
    defined: HashSet<&'a str>,
}

/// The CHECK lines for a function, given the patterns that it had.
pub fn check_lines(body: &Body, prefix: &str, old_patterns: &[String]) -> Vec<String> {
    let mut captures = Captures::default();
    captures.inherit(body, old_patterns);
    let lines = body.iter().map(|line| {
        let pattern: String = captures.pattern(&line.parts);
        let is_instruction: bool = matches!(line.suffix, "" | "-NEXT") && !pattern.ends_with(':') && pattern != "}";
        let keyword: String = format!("{}:", line.suffix);
        format!("; {prefix}{keyword:SUFFIX_WIDTH$} {}{pattern}", if is_instruction { "  " } else { "" })
    });
    lines.map(|line| line.trim_end().to_owned()).collect()
}

impl<'a> Captures<'a> {
    fn inherit(&mut self, body: &'a Body, old_patterns: &[String]) {
        let (old_shapes, old_captures): (Vec<String>, Vec<Vec<Option<Capture>>>) =
            old_patterns.iter().map(|old| blank_old(old)).unzip();
        let lines = body.chunk_by(|_, next| next.suffix == "-SAME");
        let new_parts: Vec<Vec<&Part>> =
            lines.map(|pieces| pieces.iter().flat_map(|line| &line.parts).collect()).collect();
        let new_shapes: Vec<String> = new_parts.iter().map(|parts| blank_new(parts)).collect();
        let same: Vec<Match> =
            alignment::matches(old_shapes.iter().map(String::as_str), new_shapes.iter().map(String::as_str));
        let replaced = alignment::gaps(&same, (old_shapes.len(), new_shapes.len())).flat_map(|(old, new)| old.zip(new));
        // Lines that are the same say more than lines that only stand in the same place.
        for (old, new) in same.iter().copied().chain(replaced) {
            let opcode = |shape: &str| shape.split(' ').take(3).collect::<String>();
            if opcode(&old_shapes[old]) != opcode(&new_shapes[new]) {
                continue;
            }
            for (name, capture) in new_parts[new].iter().filter_map(|part| part.name()).zip(&old_captures[old]) {
                if let Some(capture) = capture
                    && !self.chosen.contains_key(name)
                    && self.taken.insert(capture.name.clone())
                {
                    self.chosen.insert(name, capture.clone());
                }
            }
        }
    }

    fn pattern(&mut self, parts: &'a [Part]) -> String {
        let mut pattern = String::new();
        for run in parts.chunk_by(|left, right| matches!((left, right), (Part::Text(_), Part::Text(_)))) {
            pattern += &match &run[0] {
                Part::Text(_) => escape(&run.iter().filter_map(Part::text).collect::<String>()),
                Part::LineStart => "{{^}}".into(),
                Part::BlockLabel(name) => self.variable(name, ".*"),
                Part::BlockUse(name) => format!("%{}", self.variable(name, ".*")),
                Part::Name(name) => self.sigil_and_variable(name),
            };
        }
        pattern
    }

    fn sigil_and_variable(&mut self, name: &'a str) -> String {
        let sigil: &str = &name[..1];
        let regex: &str = if sigil == "%" { ".*" } else { "[0-9]+" };
        match self.chosen.get(name) {
            // Metadata and attribute groups are captured only for other CHECK lines that the user has written.
            None if sigil != "%" => format!("{sigil}{{{{{regex}}}}}"),
            Some(Capture { has_sigil: false, .. }) => format!("{sigil}{}", self.variable(name, regex)),
            _ => self.variable(name, &format!("{sigil}{regex}")),
        }
    }

    /// The definition of a name's variable the first time, and a use after that.
    fn variable(&mut self, name: &'a str, regex: &str) -> String {
        let capture: &Capture = self
            .chosen
            .entry(name)
            .or_insert_with(|| Capture { name: fresh_name(name, &mut self.taken), has_sigil: true });
        if self.defined.insert(name) {
            format!("[[{}:{regex}]]", capture.name)
        } else {
            format!("[[{}]]", capture.name)
        }
    }
}

/// `SUM_IN` for `%sum.in` and `TMP3` for `%3`, with a number added if that is taken.
fn fresh_name(name: &str, taken: &mut HashSet<String>) -> String {
    let upper: String =
        name[1..].trim_matches('"').to_ascii_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let base: String = if upper.starts_with(|c: char| !c.is_ascii_digit()) { upper } else { format!("TMP{upper}") };
    let mut candidates = (1..).map(|number| if number == 1 { base.clone() } else { format!("{base}_{number}") });
    candidates.find(|candidate| taken.insert(candidate.clone())).unwrap_or_default()
}

/// Fixed text as a pattern.
fn escape(text: &str) -> String {
    text.replace("{{", "{{[{][{]}}").replace("[[", "{{\\[\\[}}")
}

fn blank_new(parts: &[&Part]) -> String {
    let blank: String = BLANK.to_string();
    let shape: String = parts.iter().map(|part| part.text().unwrap_or(&blank)).collect();
    single_spaced(&escape(&shape))
}

/// An old pattern with a blank for each variable and each `!{{...}}` or `#{{...}}`, and the variables that were there.
fn blank_old(mut pattern: &str) -> (String, Vec<Option<Capture>>) {
    let (mut shape, mut captures) = (String::new(), Vec::new());
    while let Some(character) = pattern.chars().next() {
        let follows_sigil: bool = shape.ends_with(['%', '!', '#']);
        let variable =
            pattern.strip_prefix("[[").filter(|rest| !rest.starts_with('[')).and_then(|rest| rest.split_once("]]"));
        let regex = pattern.strip_prefix("{{").filter(|_| follows_sigil).and_then(|rest| rest.split_once("}}"));
        let Some((_, rest)) = variable.or(regex) else {
            shape.push(character);
            pattern = &pattern[character.len_utf8()..];
            continue;
        };
        let name: Option<&str> = variable.and_then(|(block, _)| block.split(':').next());
        let name: Option<&str> = name.filter(|name| !name.is_empty() && !name.starts_with(['#', '@']));
        captures.push(name.map(|name| Capture { name: name.into(), has_sigil: !follows_sigil }));
        shape.truncate(shape.len() - usize::from(follows_sigil));
        shape.push(BLANK);
        pattern = rest;
    }
    (single_spaced(&shape), captures)
}

fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<&str>>().join(" ")
}
