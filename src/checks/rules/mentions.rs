//! An index of the words in debian/rules. Nothing is expanded, so a variable is traced by its name
//! alone.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::lines::Lines;

/// How many mentions of a word are looked at by a check that runs once for each list or line. Without a
/// limit, a file with thousands of both would take quadratic time. Real packaging mentions a variable
/// for targets only a few times, so the exact number does not matter.
pub const MENTION_LIMIT: usize = 16;

/// The offsets of each word, in order. The name on the left of an assignment does not count as a
/// mention.
#[derive(Debug, Default)]
pub struct Mentions(HashMap<String, Vec<usize>>);

impl Mentions {
    pub fn new(lines: &Lines) -> Self {
        let mut all: HashMap<String, Vec<usize>> = HashMap::new();
        let mut add = |word: &str, at: usize| {
            // The name of an option, such as the DL in -DL=1, is not a variable.
            if !word.is_empty() && !lines.text[..at].ends_with('-') {
                all.entry(word.to_owned()).or_default().push(at);
            }
        };
        let ends_word = |c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '-' | '.');
        for line in &lines.all {
            let value = line.assignment().map(|it| it.value.start);
            let mut at = value.unwrap_or(line.range.start);
            for word in lines.text[at..line.range.end].trim_end().split(ends_word) {
                add(word, at);
                // make allows a hyphen or a dot in a variable's name, but the shell ends a name there.
                for part in word.split(['-', '.']) {
                    if part != word {
                        add(part, at);
                    }
                    at += part.len() + 1;
                }
            }
        }
        Self(all)
    }

    pub fn of(&self, name: &str) -> impl Iterator<Item = usize> {
        self.0.get(name).into_iter().flatten().copied()
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Returns the offsets in `starts`, and every mention of a variable that may contain the text
    /// at one of those offsets.
    pub fn reached_from(&self, mut starts: Vec<usize>, lines: &Lines) -> BTreeSet<usize> {
        let (mut reached, mut variables) = (BTreeSet::new(), HashSet::new());
        while let Some(at) = starts.pop() {
            reached.insert(at);
            if let Some(variable) = lines
                .at(at)
                .assignment()
                .filter(|it| variables.insert(&it.name))
            {
                starts.extend(self.of(&variable.name));
            }
        }
        reached
    }
}
