//! The conditions of REQUIRES, UNSUPPORTED, XFAIL and `%if`: features joined by `!`, `&&`, `||` and parentheses.
//!
//! A feature's name may hold `{{regular expressions}}`, and `*` is always true.

use regex::Regex;

use crate::lit::config::Config;

const MOST_NESTING: usize = 100;

/// The values of conditions with commas between them.
pub fn evaluate_list(text: &str, config: &Config) -> Result<Vec<bool>, String> {
    text.split(',')
        .filter(|condition| !condition.trim().is_empty())
        .map(|condition| evaluate(condition, config))
        .collect()
}

/// The value of one condition.
pub fn evaluate(text: &str, config: &Config) -> Result<bool, String> {
    let mut parser = Parser { rest: text, config };
    let value: bool = parser.any(0)?;
    if parser.rest.trim().is_empty() { Ok(value) } else { Err(parser.expected("`&&`, `||` or `,`")) }
}

struct Parser<'a> {
    rest: &'a str,
    config: &'a Config,
}

impl Parser<'_> {
    fn any(&mut self, depth: usize) -> Result<bool, String> {
        let mut value: bool = self.all(depth)?;
        while self.eat("||") {
            value |= self.all(depth)?;
        }
        Ok(value)
    }

    fn all(&mut self, depth: usize) -> Result<bool, String> {
        let mut value: bool = self.operand(depth)?;
        while self.eat("&&") {
            value &= self.operand(depth)?;
        }
        Ok(value)
    }

    fn operand(&mut self, depth: usize) -> Result<bool, String> {
        if depth > MOST_NESTING {
            return Err(format!("the condition nests more than {MOST_NESTING} deep"));
        }
        if self.eat("!") {
            return Ok(!self.operand(depth + 1)?);
        }
        if self.eat("(") {
            let value: bool = self.any(depth + 1)?;
            return if self.eat(")") { Ok(value) } else { Err(self.expected("`)`")) };
        }
        if self.eat("*") { Ok(true) } else { self.feature() }
    }

    fn feature(&mut self) -> Result<bool, String> {
        let mut pattern = String::new();
        loop {
            let after_name: &str = self.rest.trim_start_matches(|c: char| c.is_alphanumeric() || "-+=._".contains(c));
            pattern += &regex::escape(&self.rest[..self.rest.len() - after_name.len()]);
            self.rest = after_name;
            let Some((part, rest)) = after_name.strip_prefix("{{").and_then(|open| open.split_once("}}")) else {
                break;
            };
            pattern += &format!("(?:{part})");
            self.rest = rest;
        }
        if pattern.is_empty() {
            return Err(self.expected("the name of a feature"));
        }
        let regex = Regex::new(&format!("^{pattern}$")).map_err(|error| error.to_string())?;
        Ok(self.config.features().any(|feature| regex.is_match(feature)))
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expected(&self, what: &str) -> String {
        match self.rest.trim() {
            "" => format!("expected {what} at the end of the condition"),
            rest => format!("expected {what} before `{rest}`"),
        }
    }
}
