//! Where each word of the rules stands. A variable is followed by its name alone.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::lines::Lines;

/// The offsets of each word, but for those where it is assigned.
#[derive(Debug, Default)]
pub struct Mentions(HashMap<String, BTreeSet<usize>>);

impl Mentions {
    pub fn new(lines: &Lines) -> Self {
        let mut all: HashMap<String, BTreeSet<usize>> = HashMap::new();
        // A name of make's may hold a hyphen or a dot, at which one of the shell's ends.
        for signs in ["_", "_-."] {
            let is_outside = |c: char| !c.is_ascii_alphanumeric() && !signs.contains(c);
            for line in &lines.all {
                let mut at = line
                    .assignment()
                    .map_or(line.range.start, |a| a.value.start);
                for word in lines.text[at..line.range.end].split(is_outside) {
                    // The name of an option, as in -DL=1, is another word.
                    if !word.is_empty() && !lines.text[..at].ends_with('-') {
                        all.entry(word.to_owned()).or_default().insert(at);
                    }
                    at += word.len() + 1;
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

    /// The `starts`, and every mention of a variable that their text may get into.
    pub fn reached_from(&self, mut starts: Vec<usize>, lines: &Lines) -> BTreeSet<usize> {
        let (mut reached, mut followed) = (BTreeSet::new(), HashSet::new());
        while let Some(at) = starts.pop() {
            reached.insert(at);
            if let Some(variable) = lines
                .at(at)
                .assignment()
                .filter(|it| followed.insert(&it.name))
            {
                starts.extend(self.of(&variable.name));
            }
        }
        reached
    }
}
