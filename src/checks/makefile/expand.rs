//! Expands make variables. What cannot be told, such as a variable from the environment, becomes
//! a stand-in.

use std::collections::{HashMap, HashSet};

use super::fragment::{ANSWER, IN_FRAGMENT};
use super::syntax::{Assignment, Operator};
use super::text::{
    self, Char, Mark, Text, append_word, closing_bracket, known, strip_prefix, words,
};
use super::tool_call::ToolCall;
use crate::targets::TargetList;

/// Variables that refer to each other deeper than this are taken to be unknown.
const DEPTH_LIMIT: usize = 64;

/// How many characters one pass over the rules may produce. Expansion can be exponential.
const ALLOWANCE: usize = 4 << 20;

/// Names that makefiles leave undefined on purpose, as in `space := $(null) $(null)`.
const EMPTY_NAMES: [&str; 4] = ["null", "empty", "nothing", "blank"];

#[derive(Clone)]
struct Variable {
    value: Text,
    /// Whether it was set with `:=`, so that its value is expanded already.
    is_simple: bool,
}

pub struct Expander<'a> {
    variables: HashMap<String, Variable>,
    /// The variables that some conditional sets. Whether they end up empty cannot be told.
    conditional: &'a HashSet<&'a str>,
    pub exported: HashSet<String>,
    pub exports_all: bool,
    /// What the tools print.
    pub list: &'a TargetList,
    /// What a condition that cannot be told is taken to be. With `None`, nothing at all is guessed.
    pub assumption: Option<bool>,
    pub is_too_deep: bool,
    allowance: usize,
    depth: usize,
    /// The calls inside substitutions.
    pub calls: Vec<ToolCall>,
    /// The offsets of the text that only picks from a list, such as the patterns of `$(filter)`.
    pub selectors: HashSet<u32>,
    /// The mark that the fragment's list had when it was first used.
    pub first_mark: Option<Mark>,
}

impl<'a> Expander<'a> {
    pub fn new(
        list: &'a TargetList,
        conditional: &'a HashSet<&'a str>,
        assumption: Option<bool>,
    ) -> Self {
        let (rules, is_simple) = ("debian/rules", true);
        let value = text::joined(rules, 0..rules.len(), false);
        Self {
            variables: HashMap::from([("MAKEFILE_LIST".to_owned(), Variable { value, is_simple })]),
            exported: HashSet::new(),
            exports_all: false,
            list,
            is_too_deep: false,
            conditional,
            assumption,
            allowance: ALLOWANCE,
            depth: 0,
            calls: Vec::new(),
            selectors: HashSet::new(),
            first_mark: None,
        }
    }

    pub fn is_exhausted(&self) -> bool {
        self.allowance == 0
    }

    /// Whether this many more characters may be produced.
    pub fn can_afford(&mut self, amount: usize) -> bool {
        self.allowance = self.allowance.saturating_sub(amount);
        !self.is_exhausted()
    }

    /// Whether work at this `depth` is within the limits, given that it costs this much.
    pub fn can_descend(&mut self, depth: usize, cost: usize) -> bool {
        self.is_too_deep |= depth >= DEPTH_LIMIT;
        depth < DEPTH_LIMIT && self.can_afford(cost)
    }

    /// dpkg's fragments and debhelper hand on the build flags by themselves.
    pub fn is_exported(&self, name: &str) -> bool {
        self.exported.contains(name)
            || self.exports_all
            || name.starts_with("DEB_")
            || matches!(name, "CFLAGS" | "CPPFLAGS" | "CXXFLAGS" | "LDFLAGS")
    }

    pub fn apply(&mut self, assignment: &Assignment, text: &[Char]) {
        self.assign(&assignment.name, assignment.operator, text);
        if assignment.is_exported {
            self.exported.insert(assignment.name.clone());
        }
    }

    pub fn assign(&mut self, name: &str, operator: Operator, text: &[Char]) {
        let old_is_simple = self.variables.get(name).map(|old| old.is_simple);
        // `A := $(A) more` would copy all of A each time.
        let more = strip_prefix(text, &format!("$({name}) "));
        let (value, is_simple) = match (operator, old_is_simple, more) {
            (Operator::IfUnset, Some(_), _) => return,
            (Operator::Append, Some(_), _) => return self.append(name, text),
            (Operator::Simple, Some(true), Some(more)) => return self.append(name, more),
            (Operator::Simple, ..) => (self.expand(text), true),
            (Operator::Shell, ..) => (self.shell(text, None), true),
            _ => (text.to_vec(), false),
        };
        self.variables
            .insert(name.to_owned(), Variable { value, is_simple });
    }

    fn append(&mut self, name: &str, text: &[Char]) {
        let is_simple = self.variables[name].is_simple;
        let more = if is_simple {
            self.expand(text)
        } else {
            text.to_vec()
        };
        if let Some(old) = self.variables.get_mut(name) {
            append_word(&mut old.value, &more);
        }
    }

    /// A variable's expanded value, if the rules set it.
    pub fn value(&mut self, name: &str) -> Option<Text> {
        if !self.can_afford(self.variables.get(name)?.value.len()) {
            return None;
        }
        // It is taken out while it expands, which makes a reference to itself unknown.
        let variable = self.variables.remove(name)?;
        let value = match variable.is_simple {
            true => variable.value.clone(),
            false => self.expand(&variable.value),
        };
        self.variables.insert(name.to_owned(), variable);
        Some(value)
    }

    /// The same, but unknown where another branch could have filled an empty variable.
    pub fn certain_value(&mut self, name: &str) -> Option<Text> {
        let value = self.value(name)?;
        (words(&value).next().is_some() || !self.conditional.contains(name)).then_some(value)
    }

    pub fn expand(&mut self, mut text: &[Char]) -> Text {
        let mut expanded = Text::new();
        while let Some((piece, rest)) = next_piece(text) {
            match piece {
                Piece::Plain(ch) => expanded.push(ch),
                Piece::Unclosed(dollar) => expanded.push(dollar.made_from([text])),
                Piece::Reference(whole, inner) => expanded.extend(self.within_limits(whole, inner)),
            }
            text = rest;
        }
        expanded
    }

    fn within_limits(&mut self, whole: &[Char], inner: &[Char]) -> Text {
        let dollar = whole[0];
        let mut value = None;
        if self.can_descend(self.depth, whole.len()) {
            self.depth += 1;
            value = Some(self.reference(whole, inner));
            self.depth -= 1;
        }
        let value = value.filter(|value| self.can_afford(value.len()));
        let mut value = value.unwrap_or_else(|| vec![dollar.made_from([whole])]);
        let from_fragment = value.iter_mut().filter(|ch| ch.at == IN_FRAGMENT);
        from_fragment.for_each(|ch| ch.at = dollar.at);
        value
    }

    /// `inner` is what stands between the brackets of `whole`.
    fn reference(&mut self, whole: &[Char], inner: &[Char]) -> Text {
        let is_name = |ch: &&Char| ch.c.is_ascii_lowercase() || ch.c == '-';
        let (name, rest) = inner.split_at(inner.iter().take_while(is_name).count());
        let spaces = rest.iter().take_while(|ch| ch.c.is_whitespace()).count();
        if !name.is_empty() && spaces > 0 {
            return self.function(name, &rest[spaces..], whole);
        }
        let inner = self.expand(inner);
        let (name, substitution) =
            inner.split_at(inner.iter().take_while(|ch| ch.c != ':').count());
        let Some(value) = known(name).and_then(|name| self.variable(name.trim())) else {
            return vec![whole[0].made_from([inner])];
        };
        if substitution.is_empty() {
            return value;
        }
        let filled = strip_prefix(substitution, ":%=")
            .and_then(|replacement| self.fill_in(replacement, &value));
        filled.unwrap_or_else(|| vec![whole[0].made_from([&value, substitution])])
    }

    fn variable(&mut self, name: &str) -> Option<Text> {
        if name == ANSWER {
            return self.fragments_answer(IN_FRAGMENT);
        }
        let is_empty = name.is_empty()
            || EMPTY_NAMES
                .iter()
                .any(|empty| empty.eq_ignore_ascii_case(name));
        self.certain_value(name).or(is_empty.then(Text::new))
    }

    /// Runs `expand` with some variables bound, and then restores them.
    pub fn with<T>(
        &mut self,
        bindings: Vec<(String, Text)>,
        expand: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let names = bindings.iter().map(|(name, _)| name.clone()).collect();
        self.restoring(names, |make| {
            for (name, value) in bindings {
                make.variables.insert(
                    name,
                    Variable {
                        value,
                        is_simple: true,
                    },
                );
            }
            expand(make)
        })
    }

    /// The same for the assignments of one target.
    pub fn with_assignments(
        &mut self,
        assignments: Vec<(&Assignment, &[Char])>,
        work: impl FnOnce(&mut Self),
    ) {
        let names = assignments
            .iter()
            .map(|(assignment, _)| assignment.name.clone())
            .collect();
        self.restoring(names, |make| {
            assignments
                .into_iter()
                .for_each(|(assignment, text)| make.apply(assignment, text));
            work(make);
        });
    }

    fn restoring<T>(&mut self, names: Vec<String>, work: impl FnOnce(&mut Self) -> T) -> T {
        let save = |name: String| {
            (
                self.variables.get(&name).cloned(),
                self.exported.contains(&name),
                name,
            )
        };
        let saved: Vec<_> = names.into_iter().map(save).collect();
        self.can_afford(
            saved
                .iter()
                .flat_map(|(old, ..)| old)
                .map(|old| old.value.len())
                .sum(),
        );
        let result = work(self);
        for (old, was_exported, name) in saved {
            if !was_exported {
                self.exported.remove(&name);
            }
            self.variables.remove(&name);
            self.variables.extend(old.map(|old| (name, old)));
        }
        result
    }
}

enum Piece<'a> {
    Plain(Char),
    /// A whole reference, and what stands inside its brackets.
    Reference(&'a [Char], &'a [Char]),
    Unclosed(Char),
}

fn next_piece(text: &[Char]) -> Option<(Piece<'_>, &[Char])> {
    let (&first, tail) = text.split_first()?;
    Some(match (first.c, tail.first().map(|next| next.c)) {
        ('$', Some('$')) => (Piece::Plain(first), &tail[1..]),
        ('$', Some('(' | '{')) => match closing_bracket(tail) {
            Some(end) => (
                Piece::Reference(&text[..end + 2], &tail[1..end]),
                &tail[end + 1..],
            ),
            None => (Piece::Unclosed(first), &[]),
        },
        ('$', Some(_)) => (Piece::Reference(&text[..2], &tail[..1]), &tail[1..]),
        _ => (Piece::Plain(first), tail),
    })
}
