//! Expands make variables and functions without running anything. What cannot be told, such
//! as a variable from the environment or a command's output, becomes unknown text.

use std::collections::{HashMap, HashSet};

use super::call::Call;
use super::shell::Script;
use super::text::{Char, Origin, Text, closing_bracket, has, known, string, strip_prefix, words};

/// Variables that refer to each other deeper than this are taken to be unknown.
const DEPTH_LIMIT: usize = 64;

/// The line of text that comes from the make fragment. It takes the line of its use.
pub const FRAGMENT_LINE: u32 = 0;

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
    /// What a condition that cannot be told is taken to be.
    assumption: bool,
    /// How many more characters may be produced. Expansion can be exponential.
    fuel: &'a mut usize,
    depth: usize,
    /// The calls inside `$(shell ...)`, for the caller to drain.
    pub calls: Vec<Call>,
}

impl<'a> Expander<'a> {
    pub fn new(conditional: &'a HashSet<&'a str>, assumption: bool, fuel: &'a mut usize) -> Self {
        Self {
            variables: HashMap::new(),
            conditional,
            assumption,
            fuel,
            depth: 0,
            calls: Vec::new(),
        }
    }

    pub fn assign(&mut self, name: &str, operator: &str, mut value: Text) {
        let is_simple = match (operator, self.variables.get(name)) {
            ("?=", Some(_)) => return,
            ("+=", Some(old)) => old.is_simple,
            _ => matches!(operator, ":=" | "::=" | "!="),
        };
        if is_simple {
            value = self.expand(&value);
        }
        if let ("!=", Some(&at)) = (operator, value.first()) {
            value = self.shell(&value).unwrap_or_else(|| vec![at.unknown()]);
        }
        match self.variables.get_mut(name) {
            Some(old) if operator == "+=" => append_word(&mut old.value, &value),
            _ => drop(
                self.variables
                    .insert(name.to_owned(), Variable { value, is_simple }),
            ),
        }
    }

    /// A variable's expanded value, if the rules set it.
    pub fn value(&mut self, name: &str) -> Option<Text> {
        self.spend(self.variables.get(name)?.value.len())?;
        // It is taken out while it expands, which makes a reference to itself unknown.
        let variable = self.variables.remove(name)?;
        let value = if variable.is_simple {
            variable.value.clone()
        } else {
            self.expand(&variable.value)
        };
        self.variables.insert(name.to_owned(), variable);
        (words(&value).next().is_some() || !self.conditional.contains(name)).then_some(value)
    }

    pub fn expand(&mut self, text: &[Char]) -> Text {
        let mut expanded = Text::new();
        let mut rest = text;
        while let Some((&ch, tail)) = rest.split_first() {
            let (reference, length) = match (ch.c, tail.first().map(|next| next.c)) {
                ('$', Some('(' | '{')) => match closing_bracket(tail) {
                    Some(end) => (&tail[1..end], end + 1),
                    None => return [expanded, vec![ch.unknown()]].concat(),
                },
                ('$', Some(next)) if next != '$' => (&tail[..1], 1),
                (c, next) => {
                    expanded.push(ch);
                    rest = &tail[usize::from(c == '$' && next.is_some())..];
                    continue;
                }
            };
            self.depth += 1;
            let value = self
                .spend(length)
                .filter(|()| self.depth < DEPTH_LIMIT)
                .and_then(|()| self.reference(reference));
            self.depth -= 1;
            let value = value.filter(|value| self.spend(value.len()).is_some());
            expanded.extend(
                value
                    .unwrap_or_else(|| vec![ch.unknown()])
                    .into_iter()
                    .map(|part| match part.line {
                        FRAGMENT_LINE => Char {
                            line: ch.line,
                            ..part
                        },
                        _ => part,
                    }),
            );
            rest = &tail[length..];
        }
        expanded
    }

    fn spend(&mut self, amount: usize) -> Option<()> {
        *self.fuel = self.fuel.saturating_sub(amount);
        (*self.fuel > 0).then_some(())
    }

    /// What stands between `$(` and `)`. `None` is unknown.
    fn reference(&mut self, inner: &[Char]) -> Option<Text> {
        let is_name = |ch: &&Char| ch.c.is_ascii_lowercase() || ch.c == '-';
        let (name, rest) = inner.split_at(inner.iter().take_while(is_name).count());
        let spaces = rest.iter().take_while(|ch| ch.c.is_whitespace()).count();
        if !name.is_empty() && spaces > 0 {
            return self.function(&string(name), &rest[spaces..]);
        }
        let inner = self.expand(inner);
        let (name, substitution) =
            inner.split_at(inner.iter().take_while(|ch| ch.c != ':').count());
        let value = match known(name)?.trim() {
            "" => Text::new(),
            name => self.value(name)?,
        };
        match substitution {
            [] => Some(value),
            _ => self.fill_in(strip_prefix(substitution, ":%=")?, &value),
        }
    }

    /// `replacement` for each word of `list`, with the word in place of its `%`.
    fn fill_in(&mut self, replacement: &[Char], list: &[Char]) -> Option<Text> {
        let stem = replacement.iter().position(|ch| ch.c == '%')?;
        self.wrap(&replacement[..stem], list, &replacement[stem + 1..])
    }

    fn wrap(&mut self, before: &[Char], list: &[Char], after: &[Char]) -> Option<Text> {
        let mut result = Text::new();
        for word in words(list) {
            self.spend(before.len() + after.len())?;
            append_word(&mut result, &[before, word, after].concat());
        }
        Some(result)
    }

    fn function(&mut self, name: &str, text: &[Char]) -> Option<Text> {
        let mut result = Text::new();
        match (name, &arguments(text)[..]) {
            ("shell", _) => {
                let command = self.expand(text);
                return self.shell(&command);
            }
            ("strip" | "sort", _) => {
                words(&self.expand(text)).for_each(|word| append_word(&mut result, word))
            }
            ("subst", [from, to, _, ..]) => {
                let subject = self.expand(&text[from.len() + to.len() + 2..]);
                let (from, to) = (
                    known(&self.expand(from)).filter(|f| !f.is_empty())?,
                    self.expand(to),
                );
                self.spend(subject.len().saturating_mul(to.len() + 1))?;
                result = replace(&subject, &from, &to);
            }
            ("addprefix", [prefix, list]) => {
                let (prefix, list) = (self.expand(prefix), self.expand(list));
                return self.wrap(&prefix, &list, &[]);
            }
            ("patsubst", [[pattern], replacement, list]) if pattern.c == '%' => {
                let (replacement, list) = (self.expand(replacement), self.expand(list));
                return self.fill_in(&replacement, &list);
            }
            ("foreach", [name, list, _, ..]) => {
                let body = &text[name.len() + list.len() + 2..];
                for word in words(&self.expand(list)) {
                    self.spend(body.len() + 1)?;
                    let part = self.with(&[(string(name).trim(), word)], |make| make.expand(body));
                    append_word(&mut result, &part);
                }
            }
            ("call", [name, values @ ..]) => {
                let values: Vec<(String, Text)> = (1..)
                    .zip(values)
                    .map(|(n, v)| (format!("{n}"), self.expand(v)))
                    .collect();
                let values: Vec<_> = values
                    .iter()
                    .map(|(n, v)| (n.as_str(), v.as_slice()))
                    .collect();
                return self.with(&values, |make| make.value(string(name).trim()));
            }
            ("if", [condition, branches @ ..]) => {
                let holds = known(&self.expand(condition))
                    .map_or(self.assumption, |c| !c.trim().is_empty());
                result = self.expand(branches.get(usize::from(!holds))?);
                words(&result).next()?;
            }
            // A filtered list from the tool is still that list, as far as its spelling goes.
            ("or", [list, ..]) | ("filter" | "filter-out", [_, list]) => {
                result = self.expand(list);
                if !has(&result, Origin::Listed) {
                    return None;
                }
            }
            ("error" | "warning" | "info", _) => drop(self.expand(text)),
            _ => {
                // Its arguments may still call a tool.
                self.expand(text);
                return None;
            }
        }
        Some(result)
    }

    fn shell(&mut self, command: &[Char]) -> Option<Text> {
        let script = Script::parse(command);
        let output = script.output();
        self.calls.extend(script.calls);
        Some(
            output?
                .into_iter()
                .map(|ch| if ch.c == '\n' { ch.with(' ') } else { ch })
                .collect(),
        )
    }

    /// Runs `expand` with some variables bound, and then restores them.
    fn with<T>(&mut self, bindings: &[(&str, &[Char])], expand: impl FnOnce(&mut Self) -> T) -> T {
        let bind = |&(name, value): &(&str, &[Char])| {
            self.variables.insert(
                name.to_owned(),
                Variable {
                    value: value.to_vec(),
                    is_simple: true,
                },
            )
        };
        let shadowed: Vec<_> = bindings.iter().map(bind).collect();
        let result = expand(self);
        for (&(name, _), old) in bindings.iter().zip(shadowed) {
            self.variables.remove(name);
            self.variables.extend(old.map(|old| (name.to_owned(), old)));
        }
        result
    }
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

fn append_word(text: &mut Text, word: &[Char]) {
    if let Some(last) = text.last().filter(|_| !word.is_empty()) {
        text.push(Char {
            c: ' ',
            origin: Origin::Literal,
            ..*last
        });
    }
    text.extend(word);
}

fn replace(mut subject: &[Char], from: &str, to: &[Char]) -> Text {
    let mut result = Text::new();
    while let Some((first, tail)) = subject.split_first() {
        let after_match = strip_prefix(subject, from);
        result.extend(if after_match.is_some() {
            to
        } else {
            std::slice::from_ref(first)
        });
        subject = after_match.unwrap_or(tail);
    }
    result
}
