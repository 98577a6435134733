//! Finds the functions of a test file and the CHECK lines that belong to each, and puts new ones in their place.
//!
//! A function owns the CHECK lines inside its body, and those that run on from a label or signature that names it.
//! Every other line of the file stays as it is.

use foldhash::HashMap;

use super::listing;
use crate::ir_text::{self, Token};

/// A test file, cut into lines with their endings.
pub struct Layout<'a> {
    lines: Vec<&'a str>,
    pub functions: Vec<Function<'a>>,
}

/// A function that the test defines.
pub struct Function<'a> {
    pub name: &'a str,
    /// The indices of the lines from its `define` to its `}`.
    extent: (usize, usize),
    /// The index of the line that its checks go before, if it has none yet.
    first_place: usize,
    checks: Vec<Check<'a>>,
}

/// An existing CHECK line.
struct Check<'a> {
    index: usize,
    prefix: &'a str,
    suffix: &'a str,
    pattern: &'a str,
}

impl<'a> Layout<'a> {
    /// Reads a test, of whose CHECK lines only those with one of `prefixes` count.
    pub fn of(source: &'a str, prefixes: &[&'a str]) -> Layout<'a> {
        let lines: Vec<&str> = source.split_inclusive('\n').collect();
        let mut functions: Vec<Function> = (0..lines.len()).filter_map(|index| Function::at(&lines, index)).collect();
        let by_name: HashMap<&str, usize> = functions.iter().map(|function| function.name).zip(0..).collect();
        let (mut owner, mut is_after_gap): (Option<usize>, bool) = (None, false);
        for (index, line) in lines.iter().enumerate() {
            let Some(check) = Check::parse(line, index, prefixes) else {
                is_after_gap |= line.trim().is_empty();
                owner = owner.filter(|_| ir_text::without_comment(line).trim().is_empty());
                continue;
            };
            let last_begun: Option<usize> =
                functions.partition_point(|function| function.extent.0 < index).checked_sub(1);
            let around: Option<usize> = last_begun.filter(|&last| index < functions[last].extent.1);
            let continues: bool = !is_after_gap || matches!(check.suffix, "-NEXT" | "-SAME" | "-EMPTY");
            owner = match check.function_name() {
                _ if around.is_some() => around,
                Some(name) => by_name.get(name).copied(),
                None => owner.filter(|_| continues && check.suffix != "-LABEL"),
            };
            is_after_gap = false;
            owner.into_iter().zip([check]).for_each(|(owner, check)| functions[owner].checks.push(check));
        }
        Layout { lines, functions }
    }

    /// The file with each function's checks replaced. One that has no new checks keeps a lone `CHECK-NOT`.
    pub fn with_checks(&self, new_checks: &[Vec<String>]) -> String {
        let ending: &str = if self.lines.first().is_some_and(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" };
        let mut lines: Vec<String> = self.lines.iter().map(|&line| line.to_owned()).collect();
        for (function, new) in self.functions.iter().zip(new_checks) {
            let replaced = function.checks.iter().filter(|check| !(new.is_empty() && check.suffix == "-NOT"));
            replaced.for_each(|check| lines[check.index].clear());
            let text: String = new.iter().map(|line| format!("{line}{ending}")).collect();
            lines[function.place()].insert_str(0, &text);
        }
        lines.concat()
    }
}

impl<'a> Function<'a> {
    fn at(lines: &[&'a str], first: usize) -> Option<Function<'a>> {
        let name: &str = listing::defined_name(lines[first].trim_start_matches('\u{FEFF}'))?;
        let (mut depth, mut opening): (isize, Option<usize>) = (0, None);
        for (index, line) in lines.iter().enumerate().skip(first) {
            let tokens = ir_text::tokens(line)
                .filter_map(|token| if let Token::Other(text) = token { Some(text) } else { None });
            depth += tokens.flat_map(str::chars).map(|c| isize::from(c == '{') - isize::from(c == '}')).sum::<isize>();
            if depth > 0 {
                opening.get_or_insert(index);
            } else if ir_text::without_comment(line).trim_end().ends_with('}') {
                let first_place: usize = opening.map_or(first, |opening| opening + 1);
                return Some(Function { name, extent: (first, index), first_place, checks: Vec::new() });
            }
        }
        None
    }

    /// The patterns of its existing checks with this prefix, or failing those with another: one for each line matched.
    pub fn old_patterns(&self, prefix: &str) -> Vec<String> {
        let with_prefix = |prefix: &str| self.checks.iter().any(|check| check.prefix == prefix);
        let prefix: &str = self.checks.first().filter(|_| !with_prefix(prefix)).map_or(prefix, |first| first.prefix);
        let checks: Vec<&Check> = self.checks.iter().filter(|check| check.prefix == prefix).collect();
        let lines = checks.chunk_by(|_, next| next.suffix == "-SAME");
        lines.map(|pieces| pieces.iter().map(|check| check.pattern).collect()).collect()
    }

    /// The index of the line that its new checks go before: above the function if the old ones were, or else in it.
    fn place(&self) -> usize {
        self.checks.first().map(|check| check.index).filter(|&index| index < self.extent.0).unwrap_or(self.first_place)
    }
}

impl<'a> Check<'a> {
    /// Reads a line that is a comment with a directive, and nothing else.
    fn parse(line: &'a str, index: usize, prefixes: &[&'a str]) -> Option<Check<'a>> {
        let (keyword, pattern) =
            line.trim_start().strip_prefix(';')?.trim_start_matches([';', ' ', '\t']).split_once(':')?;
        prefixes.iter().find_map(|prefix| {
            let suffix: &str = keyword.strip_prefix(prefix)?.trim_end_matches("{LITERAL}");
            let is_known: bool = matches!(suffix, "" | "-NEXT" | "-SAME" | "-EMPTY" | "-NOT" | "-DAG" | "-LABEL");
            (is_known || suffix.starts_with("-COUNT-")).then_some(Check {
                index,
                prefix,
                suffix,
                pattern: pattern.trim(),
            })
        })
    }

    /// The function whose checks this one begins: `CHECK-LABEL: @f`, `CHECK-LABEL: f:` or `CHECK: define void @f(`.
    fn function_name(&self) -> Option<&'a str> {
        let global = |token: Token<'a>| if let Token::Global(name) = token { Some(&name[1..]) } else { None };
        let name: Option<&str> = ir_text::tokens(self.pattern).filter_map(global).last();
        let is_use: bool = ["call ", "invoke ", "declare ", " = "].iter().any(|word| self.pattern.contains(word));
        match self.suffix {
            "-LABEL" => name.or(Some(self.pattern.trim_start_matches("{{^}}").trim_end_matches(':'))),
            "" if !is_use => {
                name.filter(|name| self.pattern.starts_with("define") || self.pattern.contains(&format!("@{name}(")))
            }
            _ => None,
        }
    }
}
