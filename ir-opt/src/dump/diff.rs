//! The difference between two texts of a function or module, as `-print-changed=diff` shows it.

use std::iter::repeat;

use ir_core::HashMap;
use ir_core::alignment::{self, Match};

use super::Style;

const RED: &[u8] = b"\x1B[31m";
const GREEN: &[u8] = b"\x1B[32m";
const PLAIN: &[u8] = b"\x1B[0m";

type Line<'a> = &'a [u8];
/// The lines of one function, or one line outside functions.
type Item<'a> = Vec<Line<'a>>;

/// Every line of the functions and globals that differ, each after a space, `-` or `+`.
pub(super) fn render(old: &[u8], new: &[u8], style: Style) -> Vec<u8> {
    let (old, new): (Vec<Item<'_>>, Vec<Item<'_>>) = (items(old), items(new));
    let mut unmatched: HashMap<&[u8], &Item<'_>> = new.iter().map(|item| (name(item), item)).collect();
    let mut pairs: Vec<(&[Line<'_>], &[Line<'_>])> = Vec::new();
    pairs.extend(old.iter().map(|item| (&item[..], unmatched.remove(name(item)).map_or(&[][..], |it| &it[..]))));
    pairs.extend(new.iter().filter(|item| unmatched.contains_key(name(item))).map(|item| (&[][..], &item[..])));

    let mut text: Vec<u8> = Vec::new();
    for (old, new) in pairs.into_iter().filter(|(old, new)| old != new) {
        for (sign, line) in compare(old, new) {
            match (style, sign) {
                (Style::ColoredDiff, b'-') => text.extend([RED, b"-", line, PLAIN].concat()),
                (Style::ColoredDiff, b'+') => text.extend([GREEN, b"+", line, PLAIN].concat()),
                _ => text.extend([&[sign], line].concat()),
            }
            text.push(b'\n');
        }
    }
    text
}

fn items(text: &[u8]) -> Vec<Item<'_>> {
    let mut items: Vec<Item<'_>> = Vec::new();
    let mut is_in_function: bool = false;
    for line in text.split(|&byte| byte == b'\n').filter(|line| !line.starts_with(b";")) {
        match items.last_mut() {
            Some(function) if is_in_function => function.push(line),
            _ if line.is_empty() => {}
            _ => items.push(vec![line]),
        }
        is_in_function = line.starts_with(b"define ") || (is_in_function && line != b"}");
    }
    items
}

/// The name of the global that an item defines or declares.
fn name<'a>(item: &Item<'a>) -> &'a [u8] {
    let name: &[u8] = item[0].splitn(2, |&byte| byte == b'@').last().unwrap_or_default();
    match name.strip_prefix(b"\"") {
        Some(quoted) => quoted.split(|&byte| byte == b'"').next(),
        None => name.split(|byte| b" (".contains(byte)).next(),
    }
    .unwrap_or_default()
}

fn compare<'a>(old: &[&'a [u8]], new: &[&'a [u8]]) -> Vec<(u8, &'a [u8])> {
    let matches: Vec<Match> = alignment::matches(old.iter().copied(), new.iter().copied());
    let (mut lines, mut shown): (Vec<(u8, &[u8])>, usize) = (Vec::new(), 0);
    let mut add = |sign: u8, run: &[&'a [u8]]| lines.extend(repeat(sign).zip(run.iter().copied()));
    for (removed, added) in alignment::gaps(&matches, (old.len(), new.len())) {
        add(b' ', &old[shown..removed.start]);
        shown = removed.end;
        add(b'-', &old[removed]);
        add(b'+', &new[added]);
    }
    add(b' ', &old[shown..]);
    lines
}
