//! The places in a command where targets are set, and what is wrong with each.

use super::CMAKE_VARIABLES;
use super::shell::program_and_arguments;
use super::text::{Char, Origin, Text, has, is_target, known, string, strip_prefix};
use crate::diagnostic::join;
use crate::diagnostic::quote;
use crate::lint::Code;
use crate::targets::is_separator;

/// Programs whose arguments only speak of flags.
const TEXT_TOOLS: [&str; 8] = ["echo", "printf", "sed", "grep", "awk", "perl", "test", ":"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sink {
    /// `-DGPU_TARGETS=` and the other two.
    Cmake(&'static str),
    /// One of those names as a variable of the environment or of a sub-make.
    Environment(&'static str),
    OffloadArch,
    /// The substvar of the architecture field.
    Substvar,
}

#[derive(Debug)]
pub struct Setting {
    pub sink: Sink,
    pub line: u32,
    pub value: Text,
}

/// The settings in one command.
pub fn settings(words: &[Text], substvars: &[&str]) -> Vec<Setting> {
    let is_text_tool = program_and_arguments(words)
        .is_some_and(|(program, _)| TEXT_TOOLS.contains(&program.as_str()));
    let mut settings = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let follows_define = index > 0 && string(&words[index - 1]) == "-D";
        let mut start = 0;
        while start < word.len() {
            let is_start =
                start == 0 || matches!(word[start - 1].c, ' ' | '\t' | '=' | '"' | '\'' | ';');
            let found =
                is_start.then(|| sink(&word[start..], follows_define && start == 0, substvars));
            let Some((sink, rest)) = found
                .flatten()
                .filter(|(sink, _)| !is_text_tool || *sink == Sink::Substvar)
            else {
                start += 1;
                continue;
            };
            let mut value = value(rest, start == 0 && sink != Sink::OffloadArch).to_vec();
            let line = word[start].line;
            start = word.len() - rest.len() + value.len();
            // An unquoted list with spaces in it runs on into the next words.
            let runs_on = if start == word.len() {
                &words[index + 1..]
            } else {
                &[]
            };
            for next in runs_on.iter().take_while(|next| is_target(next)) {
                value.push(next[0].with(' '));
                value.extend(next);
            }
            settings.push(Setting { sink, line, value });
        }
    }
    settings
}

/// The sink with which `text` starts, and what follows its `=`.
fn sink<'a>(
    text: &'a [Char],
    follows_define: bool,
    substvars: &[&str],
) -> Option<(Sink, &'a [Char])> {
    if let Some(rest) = strip_prefix(text, "--offload-arch=") {
        return Some((Sink::OffloadArch, rest));
    }
    let unflagged = strip_prefix(text, "-V").unwrap_or(text);
    if let Some(rest) = substvars
        .iter()
        .find_map(|name| strip_prefix(unflagged, name))
    {
        return Some((
            Sink::Substvar,
            strip_prefix(strip_prefix(rest, "?").unwrap_or(rest), "=")?,
        ));
    }
    let define = strip_prefix(text, "-D").or(follows_define.then_some(text));
    let (name, rest) = (CMAKE_VARIABLES.into_iter())
        .find_map(|name| Some((name, strip_prefix(define.unwrap_or(text), name)?)))?;
    let rest = strip_prefix(strip_prefix(rest, ":STRING").unwrap_or(rest), "=")?;
    Some((
        if define.is_some() {
            Sink::Cmake(name)
        } else {
            Sink::Environment(name)
        },
        rest,
    ))
}

/// How much of `rest` is the value. A word may hold several flags, as in `CXXFLAGS="-a -b"`.
fn value(rest: &[Char], starts_word: bool) -> &[Char] {
    if let Some((quote, inside)) = rest
        .split_first()
        .filter(|(first, _)| "\"'".contains(first.c))
    {
        return inside
            .split(|ch| ch.c == quote.c)
            .next()
            .unwrap_or_default();
    }
    let ends_value = |at: usize| {
        let next_is_flag = rest.get(at + 1).is_some_and(|next| next.c == '-');
        let divides = rest[at].c.is_whitespace() || rest[at].c == ';';
        divides && next_is_flag
            || rest[at].c.is_whitespace() && !starts_word
            || "\"'>".contains(rest[at].c)
    };
    &rest[..(0..rest.len())
        .find(|&at| ends_value(at))
        .unwrap_or(rest.len())]
}

impl Setting {
    fn items(&self) -> impl Iterator<Item = &[Char]> {
        self.value
            .split(|ch| is_separator(ch.c))
            .filter(|item| !item.is_empty())
    }

    /// `native`, `all`, `OFF` or nothing: whatever the build machine or the compiler prefers.
    pub fn is_unpinned(&self) -> bool {
        let is_loose =
            |item: String| ["native", "all", "off"].contains(&item.to_ascii_lowercase().as_str());
        self.items().next().is_none() || self.items().filter_map(known).any(is_loose)
    }

    /// What the sink expects, and the separator that it got instead.
    fn wrong_separator(&self) -> Option<(&'static str, String)> {
        let (expected, right) = match self.sink {
            Sink::Cmake(_) => ("';'", Some(';')),
            Sink::OffloadArch => ("one target a flag", None),
            Sink::Environment(_) | Sink::Substvar => return None,
        };
        let runs: Vec<&[Char]> = self
            .value
            .chunk_by(|a, b| is_separator(a.c) == is_separator(b.c))
            .collect();
        let wrong = runs.windows(3).find(|run| {
            is_target(run[0]) && is_target(run[2]) && run[1].iter().any(|ch| Some(ch.c) != right)
        })?;
        Some((expected, string(wrong[1])))
    }
}

/// What is wrong with these settings of `sink`, once for each code.
pub fn problems(sink: Sink, settings: &[Setting]) -> Vec<(Code, String)> {
    let (name, fix) = match sink {
        Sink::Cmake(name) => (name, "pass $(ROCM_TARGET_ARCHS_CMAKE_FLAGS)"),
        Sink::Environment(name) => (name, "set it to $(ROCM_TARGET_ARCHS_CMAKE)"),
        Sink::OffloadArch => ("--offload-arch", "pass $(ROCM_TARGET_ARCHS_OFFLOAD_FLAGS)"),
        Sink::Substvar => (
            "the architecture field",
            "leave it to dh_rocm, or use $(ROCM_TARGET_ARCHS)",
        ),
    };
    let fix = format!("include rocm-target-archs.mk and {fix}");
    let mut problems = Vec::new();

    let literal = settings
        .iter()
        .flat_map(Setting::items)
        .filter(|item| is_target(item) && !has(item, Origin::Listed));
    let literal = join(literal.map(string), " ");
    if !literal.is_empty() {
        let message = format!(
            "expected the distribution's list in {name}, found the literal {literal}; {fix}"
        );
        problems.push((Code::HardcodedTargets, message));
    }
    if let Some(unpinned) = settings.iter().find(|setting| setting.is_unpinned()) {
        let found = quote(&string(&unpinned.value));
        let message = format!(
            "expected a fixed list in {name}, found {found}, which leaves the targets to the build machine or the compiler; {fix}"
        );
        problems.push((Code::UnpinnedTargets, message));
    }
    if let Some((expected, found)) = settings.iter().find_map(Setting::wrong_separator) {
        let message =
            format!("expected {expected} in {name}, found '{found}' between targets; {fix}");
        problems.push((Code::WrongSeparator, message));
    }
    problems
}
