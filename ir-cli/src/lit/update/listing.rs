//! Cuts a tool's output, IR or assembly, into functions, and their lines into fixed text and names that may change.

use foldhash::{HashMap, HashSet};

use crate::ir_text::{self, Token};

/// A function's lines.
pub type Body = Vec<Line>;

/// A line to check, or a part of one.
#[derive(PartialEq, Eq)]
pub struct Line {
    /// The directive's suffix, such as `-NEXT`.
    pub suffix: &'static str,
    pub parts: Vec<Part>,
}

/// A stretch of a line.
#[derive(PartialEq, Eq)]
pub enum Part {
    Text(String),
    LineStart,
    /// `%name`, `!1` or `#1`, with its sigil.
    Name(String),
    /// A block's name where it stands with its `%`.
    BlockUse(String),
    /// A block's name before its colon, given with a `%` all the same.
    BlockLabel(String),
}

impl Part {
    pub fn text(&self) -> Option<&str> {
        if let Part::Text(text) = self { Some(text) } else { None }
    }

    pub fn name(&self) -> Option<&str> {
        match self {
            Part::Name(name) | Part::BlockUse(name) | Part::BlockLabel(name) => Some(name),
            Part::Text(_) | Part::LineStart => None,
        }
    }
}

/// The functions of an output, by name. Of several with one name, as in a series of dumps, the last counts.
pub fn functions(output: &str) -> HashMap<String, Body> {
    let lines: Vec<&str> = output.lines().collect();
    let types: HashSet<&str> = lines.iter().filter_map(|line| Some(line.split_once(" = type ")?.0)).collect();
    let mut bodies: HashMap<String, Body> = HashMap::default();
    let mut next_symbol: Option<&str> = None;
    for (index, line) in lines.iter().enumerate() {
        if let Some(name) = defined_name(line) {
            let length: usize = lines[index..].iter().position(|line| *line == "}").map_or(1, |last| last + 1);
            bodies.insert(name.to_owned(), ir_body(&lines[index..index + length], &types));
        } else if let Some(symbol) = line.trim().strip_prefix(".type").and_then(|rest| rest.strip_suffix("@function")) {
            next_symbol = Some(symbol.trim().trim_end_matches(','));
        } else if let Some(symbol) = next_symbol.take_if(|symbol| line.starts_with(&format!("{symbol}:"))) {
            bodies.insert(symbol.to_owned(), assembly_body(symbol, &lines[index + 1..]));
        }
    }
    bodies
}

/// The name, less its `@`, of the function whose definition begins on this line.
pub fn defined_name(line: &str) -> Option<&str> {
    let signature: &str = line.trim_start().strip_prefix("define").filter(|rest| rest.starts_with([' ', '\t']))?;
    ir_text::tokens(signature).find_map(|token| if let Token::Global(name) = token { Some(&name[1..]) } else { None })
}

fn ir_body(lines: &[&str], types: &HashSet<&str>) -> Body {
    let blocks: HashSet<&str> = lines.iter().filter_map(|line| ir_text::block_label(line)).collect();
    let split = |text: &str| -> Vec<Part> {
        let parts = ir_text::tokens(ir_text::without_comment(text).trim()).map(|token| match token {
            Token::Local(name) if blocks.contains(&name[1..]) => Part::BlockUse(name.into()),
            Token::Local(name) if types.contains(name) => Part::Text(name.into()),
            Token::Local(name) | Token::Metadata(name) | Token::AttributeGroup(name) => Part::Name(name.into()),
            other => Part::Text(other.text().into()),
        });
        parts.collect()
    };
    let mut body: Body = signature(split(lines[0]));
    let mut suffix: &str = "-NEXT";
    for line in &lines[1..] {
        let parts: Vec<Part> = match ir_text::block_label(line) {
            Some(label) => vec![Part::BlockLabel(format!("%{label}")), Part::Text(":".into())],
            None => split(line),
        };
        if !parts.is_empty() {
            body.push(Line { suffix, parts });
        } else if line.is_empty() && suffix == "-NEXT" {
            body.push(Line { suffix: "-EMPTY", parts });
            continue;
        }
        suffix = if ir_text::without_comment(line).trim().is_empty() { "" } else { "-NEXT" };
    }
    body
}

/// The `define` line. A label may hold no variable, so from the first that may need one the rest is a line of its own.
fn signature(mut parts: Vec<Part>) -> Body {
    let first_name: usize = parts.iter().position(|part| part.text().is_none()).unwrap_or(parts.len());
    let rest: Vec<Part> = parts.split_off(first_name);
    let head: String = parts.iter().filter_map(Part::text).collect();
    let name_end: usize = defined_name(&head)
        .and_then(|name| Some(head.find(&format!("@{name}("))? + name.len() + 2))
        .unwrap_or(head.len());
    if rest.is_empty() {
        return vec![Line { suffix: "-LABEL", parts }];
    }
    let (label, parameters): (&str, &str) = head.split_at(name_end);
    vec![
        Line { suffix: "-LABEL", parts: vec![Part::Text(label.into())] },
        Line { suffix: "-SAME", parts: [Part::Text(parameters.into())].into_iter().chain(rest).collect() },
    ]
}

/// The instructions and labels up to the function's end. Directives and comments are left out.
fn assembly_body(symbol: &str, lines: &[&str]) -> Body {
    let mut body: Body =
        vec![Line { suffix: "-LABEL", parts: vec![Part::LineStart, Part::Text(format!("{symbol}:"))] }];
    let is_end = |line: &str| [".size", ".cfi_endproc", ".Lfunc_end"].iter().any(|end| line.starts_with(end));
    let mut suffix: &str = "-NEXT";
    for line in lines.iter().map(|line| line.trim()).take_while(|line| !is_end(line)) {
        let words: Vec<&str> = line.split_whitespace().take_while(|word| !word.starts_with('#')).collect();
        let text: String = words.join(" ");
        if text.is_empty() || (text.starts_with('.') && !text.ends_with(':')) {
            suffix = "";
        } else {
            body.push(Line { suffix: std::mem::replace(&mut suffix, "-NEXT"), parts: vec![Part::Text(text)] });
        }
    }
    body
}
