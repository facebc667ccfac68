//! The functions of make with which rules spell a list.

use super::expand::Expander;
use super::fragment::is_fragment;
use super::text::{
    Char, Origin, Text, append_word, follows_list, known, string, strip_prefix, words,
};

impl Expander<'_> {
    /// `text` holds the arguments, and `whole` is the whole call.
    pub fn function(&mut self, name: &[Char], text: &[Char], whole: &[Char]) -> Text {
        let (function, arguments) = (string(name), arguments(text));
        let mut value = self.exact(&function, text, &arguments, whole);
        if let (None, Some(assumption)) = (&value, self.assumption) {
            value = self.guessed(&function, &arguments, assumption, whole[0]);
        }
        // Its arguments may still call a tool.
        value.unwrap_or_else(|| {
            let arguments = Vec::from_iter(arguments.iter().map(|argument| self.expand(argument)));
            vec![
                whole[0].made_from(
                    [name]
                        .into_iter()
                        .chain(arguments.iter().map(Vec::as_slice)),
                ),
            ]
        })
    }

    /// The value that make would give, if that can be told.
    fn exact(
        &mut self,
        name: &str,
        text: &[Char],
        arguments: &[&[Char]],
        whole: &[Char],
    ) -> Option<Text> {
        match (name, arguments) {
            ("shell", _) => Some(self.shell(text, Some(whole))),
            ("strip", _) => self.wrap_each(&[], text, &[]),
            ("wildcard", _) if is_fragment(&self.expand(text)) => Some(self.expand(text)),
            ("firstword", _) if string(text) == "$(MAKEFILE_LIST)" => {
                words(&self.expand(text)).next().map(Vec::from)
            }
            ("addprefix", [prefix, list]) => {
                let prefix = self.expand(prefix);
                self.wrap_each(&prefix, list, &[])
            }
            ("patsubst", [[pattern], replacement, list]) if pattern.c == '%' => {
                let (replacement, list) = (self.expand(replacement), self.expand(list));
                self.fill_in(&replacement, &list)
            }
            ("subst", [from, to, _, ..]) => {
                self.subst(from, to, &text[from.len() + to.len() + 2..])
            }
            ("foreach", [name, list, _, ..]) => {
                self.foreach(name, list, &text[name.len() + list.len() + 2..])
            }
            ("call", [name, values @ ..]) => {
                let numbered = (1..)
                    .zip(values)
                    .map(|(n, value)| (format!("{n}"), self.expand(value)));
                let bindings = numbered.collect();
                self.with(bindings, |make| make.certain_value(string(name).trim()))
            }
            _ => None,
        }
    }

    /// A value that is good enough to show how a list is spelt, and where it goes.
    fn guessed(
        &mut self,
        name: &str,
        arguments: &[&[Char]],
        assumption: bool,
        dollar: Char,
    ) -> Option<Text> {
        match (name, arguments) {
            ("sort", [list]) => self.wrap_each(&[], list, &[]),
            ("if", [condition, branches @ ..]) => {
                let condition = known(&self.expand(condition));
                let holds = condition.map_or(assumption, |text| !text.trim().is_empty());
                let branch = branches
                    .get(usize::from(!holds))
                    .map(|branch| self.expand(branch));
                // Another scenario may fill it, so an empty value is no fault.
                let filled = branch.filter(|branch| words(branch).next().is_some());
                Some(filled.unwrap_or_else(|| vec![dollar.made_from([[dollar]])]))
            }
            ("filter" | "filter-out" | "findstring", [patterns, list]) => {
                let patterns = self.expand(patterns);
                self.selectors.extend(patterns.iter().map(|ch| ch.at));
                let list = self.expand(list);
                Some(if follows_list(&list) {
                    narrowed(list)
                } else {
                    vec![dollar.made_from([list])]
                })
            }
            ("or", [first, ..]) => Some(self.expand(first)).filter(|first| follows_list(first)),
            _ => None,
        }
    }

    /// `replacement` for each word of `list`, with the word in place of its `%`.
    pub fn fill_in(&mut self, replacement: &[Char], list: &[Char]) -> Option<Text> {
        let stem = replacement.iter().position(|ch| ch.c == '%')?;
        self.wrap(&replacement[..stem], list, &replacement[stem + 1..])
    }

    fn wrap_each(&mut self, before: &[Char], unexpanded: &[Char], after: &[Char]) -> Option<Text> {
        let list = self.expand(unexpanded);
        self.wrap(before, &list, after)
    }

    fn wrap(&mut self, before: &[Char], list: &[Char], after: &[Char]) -> Option<Text> {
        let mut result = Text::new();
        for word in words(list) {
            if !self.can_afford(before.len() + after.len()) {
                return None;
            }
            append_word(&mut result, &[before, word, after].concat());
        }
        Some(result)
    }

    fn subst(&mut self, from: &[Char], to: &[Char], subject: &[Char]) -> Option<Text> {
        let (from, to, subject) = (self.expand(from), self.expand(to), self.expand(subject));
        self.selectors.extend(from.iter().map(|ch| ch.at));
        let from = known(&from).filter(|from| !from.is_empty())?;
        if !self.can_afford(
            subject
                .len()
                .saturating_mul(to.len().max(from.len() / 16) + 1),
        ) {
            return None;
        }
        let (mut result, mut rest) = (Text::new(), &subject[..]);
        while let Some((&first, tail)) = rest.split_first() {
            if let Some(after) = strip_prefix(rest, &from) {
                result.extend(&to);
                rest = after;
            } else {
                result.push(first);
                rest = tail;
            }
        }
        Some(if from.contains("gfx") {
            narrowed(result)
        } else {
            result
        })
    }

    fn foreach(&mut self, name: &[Char], list: &[Char], body: &[Char]) -> Option<Text> {
        let mut result = Text::new();
        for word in words(&self.expand(list)) {
            if !self.can_afford(body.len() + 1) {
                return None;
            }
            let binding = (string(name).trim().to_owned(), word.to_vec());
            append_word(
                &mut result,
                &self.with(vec![binding], |make| make.expand(body)),
            );
        }
        Some(result)
    }
}

/// A part of the central list is still that list, as far as its spelling goes.
fn narrowed(mut list: Text) -> Text {
    let listed = list.iter_mut().filter(|ch| ch.origin == Origin::Listed);
    listed.for_each(|ch| ch.origin = Origin::Narrowed);
    list
}

/// Splits a function's arguments at the commas outside brackets.
fn arguments(text: &[Char]) -> Vec<&[Char]> {
    let mut depth = 0;
    let is_divider = |ch: &Char| {
        depth += i32::from("({".contains(ch.c)) - i32::from(")}".contains(ch.c));
        depth == 0 && ch.c == ','
    };
    text.split(is_divider).collect()
}
