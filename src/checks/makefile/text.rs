//! Text that remembers, character by character, where it came from.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use crate::targets::Target;
use crate::targets::list::is_separator;

/// The last three stand in for text that only running the rules could tell. Of several, the
/// later one wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    /// Written in the rules.
    Literal,
    /// Printed by a tool from the central list.
    Listed,
    /// What a function such as `$(filter)` has left of that.
    Narrowed,
    Unknown,
    /// Made from the central list, in a way that is not followed.
    FromList,
    /// Printed by a program that asks the build machine for its GPUs.
    Probed,
}

#[derive(Clone, Copy, Debug)]
pub struct Char {
    pub c: char,
    /// Its offset in the file, or that of the reference or the call that made it.
    pub at: u32,
    pub origin: Origin,
    pub mark: Mark,
}

/// What sets a character apart from the same one written plainly. Marks keep the proof of `--fix`
/// from taking two different commands for the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mark {
    None,
    /// A `;` between targets with no quotes around it, at which the shell would end the command.
    BareSemicolon,
    /// It stands for unknown text. The number is a hash of what that text is made from.
    MadeFrom(u32),
    /// It is part of a list that options or variables have changed. The number is a hash of those.
    ChosenBy(u32),
}

/// Two texts are the same wherever they come from.
impl Hash for Char {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.c, self.mark).hash(state);
    }
}

/// The mark for a list that `settings` have changed.
pub fn chosen_by(settings: impl Hash) -> Mark {
    let mut hasher = DefaultHasher::new();
    settings.hash(&mut hasher);
    Mark::ChosenBy(hasher.finish() as u32)
}

pub type Text = Vec<Char>;

impl Char {
    /// Another character from the same place.
    pub fn with(self, c: char) -> Self {
        Self {
            c,
            mark: Mark::None,
            ..self
        }
    }

    pub fn offset(self) -> usize {
        self.at as usize
    }

    /// The stand-in for something that is made here from `inputs`.
    pub fn made_from<T: AsRef<[Char]>>(self, inputs: impl IntoIterator<Item = T>) -> Self {
        let (mut origin, mut hasher) = (Origin::Unknown, DefaultHasher::new());
        for input in inputs {
            input.as_ref().hash(&mut hasher);
            for ch in input.as_ref() {
                origin = origin.max(match ch.origin {
                    Origin::Listed | Origin::Narrowed => Origin::FromList,
                    other => other,
                });
            }
        }
        let mark = Mark::MadeFrom(hasher.finish() as u32);
        Self {
            c: '?',
            origin,
            mark,
            ..self
        }
    }
}

/// A part of `source` with its continuation lines joined. make puts one space between them, but
/// the shell, which joins a recipe's, puts nothing.
pub fn joined(source: &str, range: Range<usize>, is_recipe: bool) -> Text {
    let mut text = Text::new();
    let (mut end, mut is_continued) = (range.start, false);
    for line in source[range].split_inclusive('\n') {
        end += line.len();
        let line = match (is_continued, is_recipe) {
            (false, _) => line,
            (true, true) => line.strip_prefix('\t').unwrap_or(line),
            (true, false) => line.trim_start_matches([' ', '\t']),
        };
        let start = end - line.len();
        let continued = line.strip_suffix("\\\n").or(line.strip_suffix("\\\r\n"));
        is_continued = continued.is_some();
        let part = match continued {
            Some(part) if is_recipe => part.to_owned(),
            Some(part) => format!("{} ", part.trim_end()),
            None => line.replace("\r\n", "\n"),
        };
        let literal = |(at, c)| Char {
            c,
            at: (start + at) as u32,
            origin: Origin::Literal,
            mark: Mark::None,
        };
        text.extend(part.char_indices().map(literal));
    }
    text
}

pub fn string(text: &[Char]) -> String {
    text.iter().map(|ch| ch.c).collect()
}

pub fn has(text: &[Char], origin: Origin) -> bool {
    text.iter().any(|ch| ch.origin == origin)
}

pub fn follows_list(text: &[Char]) -> bool {
    has(text, Origin::Listed) || may_narrow_list(text)
}

/// Whether it is made from the list, and may not have all of it.
pub fn may_narrow_list(text: &[Char]) -> bool {
    has(text, Origin::Narrowed) || has(text, Origin::FromList)
}

pub fn is_known(text: &[Char]) -> bool {
    text.iter().all(|ch| ch.origin < Origin::Unknown)
}

/// The text, if all of it is known.
pub fn known(text: &[Char]) -> Option<String> {
    is_known(text).then(|| string(text))
}

pub fn words(text: &[Char]) -> impl Iterator<Item = &[Char]> {
    text.split(|ch| ch.c.is_whitespace())
        .filter(|word| !word.is_empty())
}

pub fn append_word(text: &mut Text, word: &[Char]) {
    if let Some(last) = text.last().filter(|_| !word.is_empty()) {
        text.push(Char {
            c: ' ',
            origin: Origin::Literal,
            mark: Mark::None,
            ..*last
        });
    }
    text.extend(word);
}

pub fn strip_prefix<'a>(text: &'a [Char], prefix: &str) -> Option<&'a [Char]> {
    let mut rest = text;
    for wanted in prefix.chars() {
        rest = rest.split_first().filter(|(first, _)| first.c == wanted)?.1;
    }
    Some(rest)
}

pub fn as_target(text: &[Char]) -> Option<Target> {
    (text.len() < 64).then(|| string(text).parse().ok())?
}

/// Whether `text` starts with a whole target.
pub fn starts_with_target(text: &[Char]) -> bool {
    let text = &text[..text.len().min(64)];
    let mut items = text.split(|ch| is_separator(ch.c) || "\"')".contains(ch.c));
    items.next().and_then(as_target).is_some()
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
