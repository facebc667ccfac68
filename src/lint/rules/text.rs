//! Text that remembers, character by character, its line and where it came from.

use crate::targets::{Target, is_separator};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Written in the rules.
    Literal,
    /// Printed by a tool from the central list.
    Listed,
    /// A stand-in for text that only running the rules could tell.
    Unknown,
}

#[derive(Clone, Copy, Debug)]
pub struct Char {
    pub c: char,
    pub line: u32,
    pub origin: Origin,
}

pub type Text = Vec<Char>;

impl Char {
    /// Another character from the same place.
    pub fn with(self, c: char) -> Self {
        Self { c, ..self }
    }

    pub fn unknown(self) -> Self {
        Self {
            c: '?',
            origin: Origin::Unknown,
            ..self
        }
    }
}

/// A statement's text with its continuation lines joined. make puts one space between them,
/// but the shell, which joins a recipe's, puts nothing.
pub fn joined(source: &str, first_line: usize, is_recipe: bool) -> Text {
    let mut text = Text::new();
    let mut continued = false;
    for (line, part) in (first_line as u32..).zip(source.split_inclusive('\n')) {
        let part = match (continued, is_recipe) {
            (false, _) => part,
            (true, true) => part.strip_prefix('\t').unwrap_or(part),
            (true, false) => part.trim_start_matches([' ', '\t']),
        };
        continued = part.ends_with("\\\n");
        let part = match part.strip_suffix("\\\n") {
            Some(part) if is_recipe => part.to_owned(),
            Some(part) => format!("{} ", part.trim_end()),
            None => part.to_owned(),
        };
        text.extend(part.chars().map(|c| Char {
            c,
            line,
            origin: Origin::Literal,
        }));
    }
    text
}

pub fn string(text: &[Char]) -> String {
    text.iter().map(|ch| ch.c).collect()
}

pub fn has(text: &[Char], origin: Origin) -> bool {
    text.iter().any(|ch| ch.origin == origin)
}

/// The text, if all of it is known.
pub fn known(text: &[Char]) -> Option<String> {
    (!has(text, Origin::Unknown)).then(|| string(text))
}

pub fn words(text: &[Char]) -> impl Iterator<Item = &[Char]> {
    text.split(|ch| ch.c.is_whitespace())
        .filter(|word| !word.is_empty())
}

pub fn strip_prefix<'a>(text: &'a [Char], prefix: &str) -> Option<&'a [Char]> {
    let mut rest = text;
    for wanted in prefix.chars() {
        rest = rest.split_first().filter(|(first, _)| first.c == wanted)?.1;
    }
    Some(rest)
}

pub fn is_target(text: &[Char]) -> bool {
    text.len() < 64 && string(text).parse::<Target>().is_ok()
}

/// Whether `text` starts with a whole target.
pub fn starts_with_target(text: &[Char]) -> bool {
    let text = &text[..text.len().min(64)];
    let mut items = text.split(|ch| is_separator(ch.c) || "\"')".contains(ch.c));
    items.next().is_some_and(is_target)
}

/// The index of the bracket that closes the one with which `text` starts.
pub fn closing_bracket(text: &[Char]) -> Option<usize> {
    let open = text.first()?.c;
    let close = if open == '(' { ')' } else { '}' };
    let mut depth = 0;
    text.iter().position(|ch| {
        depth += i32::from(ch.c == open) - i32::from(ch.c == close);
        depth == 0
    })
}
