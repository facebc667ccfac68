//! Helpers for keeping a message short when it speaks of many things.

use std::fmt::Display;
use std::hash::Hash;

use indexmap::IndexMap;

use crate::diagnostic::{Error, Note, Notes, join};

pub fn first_failure(notes: Notes) -> Option<Error> {
    notes.0.into_iter().find_map(|note| match note {
        Note::Failure(error) => Some(error),
        _ => None,
    })
}

pub fn failures(notes: &Notes) -> usize {
    let is_failure = |note: &&Note| matches!(note, Note::Failure(_));
    notes.0.iter().filter(is_failure).count()
}

/// "1 file" or "3 files".
pub fn count(number: usize, noun: &str) -> String {
    match number {
        1 => format!("1 {noun}"),
        _ => format!("{number} {noun}s"),
    }
}

/// The first item with each key, and the number of items that have it.
pub fn first_of_each<T, K: Hash + Eq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> impl Iterator<Item = (T, usize)> {
    let mut groups: IndexMap<K, (T, usize)> = IndexMap::new();
    for item in items {
        groups.entry(key(&item)).or_insert((item, 0)).1 += 1;
    }
    groups.into_values()
}

pub fn likewise(number: usize) -> String {
    match number {
        1 => String::new(),
        _ => format!(" (the first of {number} such files)"),
    }
}

/// Targets as a message shows them. The reader may be looking for any one, so none is left out.
pub fn all_targets(targets: impl IntoIterator<Item = impl Display>) -> String {
    join(targets, " ")
}
