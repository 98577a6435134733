//! Changes a text by whole words and lines. libFuzzer's own changes, to bytes, seldom leave IR valid, so alone they
//! would hardly reach the passes and the back end.

use fastrand::Rng;

/// Words that can often stand for one another, among them the extremes. A `~` stands for a space.
const FAMILIES: &[&str] = &[
    "0 1 -1 2 3 7 8 31 32 63 64 255 65536 2147483647 -2147483648 4294967296 9223372036854775807 -9223372036854775808",
    "0 1 null true false 0.0 undef poison zeroinitializer",
    "i1 i7 i8 i16 i24 i32 i64 i65 i128 ptr half float double x86_fp80 fp128 {} {i8,i64} <1~x~i1> <3~x~i8> <4~x~i32>",
    "add sub mul udiv sdiv urem srem shl lshr ashr and or xor",
    "eq ne ugt uge ult ule sgt sge slt sle",
    "trunc zext sext bitcast ptrtoint inttoptr fptosi fptoui sitofp uitofp fpext fptrunc",
    "internal private weak linkonce_odr available_externally external common appending dso_local",
];

/// A changed copy of `bytes`. `None` leaves the change to libFuzzer, as for what is not text.
pub fn by_words(bytes: &[u8], seed: u32) -> Option<Vec<u8>> {
    let (text, mut rng): (&str, Rng) = (str::from_utf8(bytes).ok()?, Rng::with_seed(seed.into()));
    let changed: String = match rng.u8(..6) {
        0 => change_line(text, &mut rng)?,
        1 | 2 => change_word(text, &mut rng)?,
        _ => return None,
    };
    Some(changed.into_bytes())
}

/// Removes, moves or repeats a line.
fn change_line(text: &str, rng: &mut Rng) -> Option<String> {
    let mut lines: Vec<&str> = text.lines().collect();
    let line: &str = lines.remove(rng.choice(0..lines.len())?);
    for _ in 0..rng.u8(..3) {
        lines.insert(rng.usize(..=lines.len()), line);
    }
    Some(lines.join("\n"))
}

/// Replaces a word, in one place or in all, by one of its family or by another in the text that begins like it.
fn change_word(text: &str, rng: &mut Rng) -> Option<String> {
    let is_gap = |character: char| character.is_whitespace() || ",()[]{}<>".contains(character);
    let pieces: Vec<&str> = text.split_inclusive(is_gap).collect();
    let words: Vec<&str> = pieces.iter().map(|piece| piece.trim_end_matches(is_gap)).collect();
    let place: usize = rng.choice(0..words.len())?;
    let (old, initial): (&str, char) = (words[place], words[place].chars().next()?);
    let families = FAMILIES.iter().map(|family| family.split(' ')).filter(|family| family.clone().any(|it| it == old));
    let mut choices: Vec<&str> = families.flatten().collect();
    if choices.is_empty() || rng.u8(..4) == 0 {
        choices = words.iter().copied().filter(|word| word.starts_with(initial)).collect();
    }
    let (new, is_everywhere): (&str, bool) = (&rng.choice(choices)?.replace('~', " "), rng.bool());
    let parts = pieces.iter().enumerate().flat_map(|(index, piece)| {
        let is_replaced: bool = index == place || (is_everywhere && words[index] == old);
        if is_replaced { [new, &piece[old.len()..]] } else { [piece, ""] }
    });
    Some(parts.collect())
}
