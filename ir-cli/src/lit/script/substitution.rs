//! Turns the text of a RUN line into a command.
//!
//! In this order: `%if`; the test's own `DEFINE`s, the latest first, so that each can use those before it; the
//! substitutions of `lit.toml`; and the paths, such as `%s` and `%t`, which are quoted as their place needs.

use std::path::Path;

use super::condition;
use super::quoting::Quoting;
use crate::lit::discovery::Test;
use crate::tool::output::folder_of;

/// Stands for `%%` until the end, so that nothing takes its second half for the start of a substitution.
const PERCENT: &str = "\0";
/// Keeps definitions that double each other from filling the memory.
const MOST_COMMAND_BYTES: usize = 1 << 20;

/// The substitutions in force at some line of a test.
pub struct Substitutions<'a> {
    test: &'a Test,
    /// `%{name}` and its value.
    defined: Vec<(String, String)>,
    /// Each name is without its `%`.
    paths: Vec<(&'static str, String)>,
}

impl<'a> Substitutions<'a> {
    pub fn new(test: &'a Test, scratch: &Path) -> Substitutions<'a> {
        let file: &Path = Path::new(test.path.file_name().unwrap_or_default());
        let temporary = scratch.join(file).with_added_extension("tmp");
        let named: [(&[&str], &Path); 6] = [
            (&["s", "/s"], &test.path),
            (&["S", "/S", "p", "/p"], folder_of(&test.path)),
            (&["t", "/t"], &temporary),
            (&["T", "/T"], scratch),
            (&["basename_t", "{t:stem}", "{s:basename}"], file),
            (&["{pathsep}"], Path::new(":")),
        ];
        let paths = named.iter().flat_map(|(names, path)| names.iter().map(|&name| (name, path.display().to_string())));
        Substitutions { test, defined: Vec::new(), paths: paths.collect() }
    }

    /// Carries out `DEFINE: %{name} = value`.
    pub fn define(&mut self, text: &str) -> Result<(), String> {
        let (name, value) = split_definition(text)?;
        if self.defined.iter().any(|(known, _)| *known == name) {
            return Err(format!("{name} is defined already; change it with REDEFINE"));
        }
        self.defined.push((name, value));
        Ok(())
    }

    /// Carries out `REDEFINE: %{name} = value`.
    pub fn redefine(&mut self, text: &str) -> Result<(), String> {
        let (name, value) = split_definition(text)?;
        match self.defined.iter_mut().find(|(known, _)| *known == name) {
            Some((_, old)) => *old = value,
            None if self.test.config.substitutions.contains_key(&name) => self.defined.insert(0, (name, value)),
            None => return Err(format!("{name} is not defined yet; use DEFINE")),
        }
        Ok(())
    }

    /// The command that a RUN line stands for.
    pub fn expand(&self, text: &str) -> Result<String, String> {
        let mut text: String = self.expand_conditions(&text.replace("%%", PERCENT))?;
        for (name, value) in self.defined.iter().rev() {
            text = text.replace(name, &self.expand_conditions(value)?);
            if text.len() > MOST_COMMAND_BYTES {
                return Err(format!("the command grows to over {MOST_COMMAND_BYTES} bytes"));
            }
        }
        Ok(self.expand_paths(&self.expand_configured(&text)).replace(PERCENT, "%"))
    }

    /// Expands `%if condition %{ ... %} %else %{ ... %}`, the innermost first.
    fn expand_conditions(&self, text: &str) -> Result<String, String> {
        let mut text: String = text.to_owned();
        while let Some((before, after)) = text.rsplit_once("%if ") {
            let malformed = || "expected `%if CONDITION %{ ... %}`, and perhaps `%else %{ ... %}`".to_owned();
            let (condition, after) = after.split_once("%{").ok_or_else(malformed)?;
            let (if_true, after) = after.split_once("%}").ok_or_else(malformed)?;
            let (if_false, after): (&str, &str) = match after.trim_start().strip_prefix("%else") {
                Some(rest) => rest.trim_start().strip_prefix("%{").and_then(|rest| rest.split_once("%}")),
                None => Some(("", after)),
            }
            .ok_or_else(malformed)?;
            let chosen: &str = if condition::evaluate(condition, &self.test.config)? { if_true } else { if_false };
            text = format!("{before}{chosen}{after}");
        }
        Ok(text)
    }

    /// Expands the names of `lit.toml`: one that begins with `%` anywhere, any other as a whole word.
    fn expand_configured(&self, text: &str) -> String {
        let is_in_word = |c: char| c.is_alphanumeric() || "-_./=%$".contains(c);
        let mut expanded = String::new();
        let mut index: usize = 0;
        while let Some(character) = text[index..].chars().next() {
            let (before, rest): (&str, &str) = text.split_at(index);
            // In reverse order a name comes before those that it begins with.
            let found = self.test.config.substitutions.iter().rev().find(|(name, _)| {
                let after: Option<&str> = rest.strip_prefix(name.as_str()).filter(|_| !name.is_empty());
                after.is_some_and(|after| {
                    character == '%' || !(before.ends_with(is_in_word) || after.starts_with(is_in_word))
                })
            });
            match found {
                Some((_, value)) => expanded += &value.replace("%%", PERCENT),
                None => expanded.push(character),
            }
            index += found.map_or(character.len_utf8(), |(name, _)| name.len());
        }
        expanded
    }

    fn expand_paths(&self, mut text: &str) -> String {
        let mut expanded = String::new();
        let mut quoting = Quoting::default();
        while let Some(character) = text.chars().next() {
            text = &text[character.len_utf8()..];
            match self.paths.iter().find(|(name, _)| character == '%' && text.starts_with(name)) {
                Some((name, path)) => {
                    expanded += &quoting.protect(path);
                    text = &text[name.len()..];
                }
                None => expanded.push(character),
            }
            quoting.advance(character);
        }
        expanded
    }
}

/// Expands `%(line)`, `%(line+n)` and `%(line-n)` in text that stands on `line`.
pub fn expand_line_numbers(text: &str, line: usize) -> String {
    let mut parts = text.split("%(line");
    let first: String = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |expanded, part| {
        let number = part.split_once(')').and_then(|(offset, rest)| {
            let offset: isize = if offset.is_empty() { 0 } else { offset.replace(' ', "").parse().ok()? };
            Some(format!("{}{rest}", line.checked_add_signed(offset)?))
        });
        expanded + &number.unwrap_or_else(|| format!("%(line{part}"))
    })
}

fn split_definition(text: &str) -> Result<(String, String), String> {
    let is_name = |name: &str| {
        let inner: Option<&str> = name.strip_prefix("%{").and_then(|rest| rest.strip_suffix('}'));
        inner.is_some_and(|inner| !inner.is_empty() && inner.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c)))
    };
    match text.split_once('=') {
        Some((name, value)) if is_name(name.trim()) => Ok((name.trim().into(), value.trim().replace("%%", PERCENT))),
        _ => Err("expected `%{name} = value`".into()),
    }
}
