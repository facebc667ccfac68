//! Helpers for the messages that count or list several things.

use std::fmt::Display;
use std::hash::Hash;

use indexmap::IndexMap;

use crate::diagnostic::{Error, Note, Notes, join};

/// Returns the error of the first failure among `notes`.
pub fn first_failure(notes: Notes) -> Option<Error> {
    notes.0.into_iter().find_map(|note| match note {
        Note::Failure(error) => Some(error),
        _ => None,
    })
}

/// Returns the number of failures among `notes`.
pub fn failures(notes: &Notes) -> usize {
    let is_failure = |note: &&Note| matches!(note, Note::Failure(_));
    notes.0.iter().filter(is_failure).count()
}

/// Returns a number with its noun, as in "1 file" or "3 files".
pub fn count(number: usize, noun: &str) -> String {
    match number {
        1 => format!("1 {noun}"),
        _ => format!("{number} {noun}s"),
    }
}

/// Groups `items` by `key`, and returns the first item and the size of each group.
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

/// Returns the end of a message that is about one file but stands for `number` files.
pub fn likewise(number: usize) -> String {
    match number {
        1 => String::new(),
        _ => format!(" (the first of {number} such files)"),
    }
}

/// Joins targets for a message. The reader may be looking for any target, so none is left out.
pub fn all_targets(targets: impl IntoIterator<Item = impl Display>) -> String {
    join(targets, " ")
}
