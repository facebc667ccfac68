//! Where things stand in the file, for those who edit it. None of this needs to be exact, as an
//! edit is kept only if the transcript stays the same.

use std::collections::HashSet;
use std::ops::Range;

use super::facts::Rules;
use super::setting::{Literal, Setting, Sink};
use super::syntax::{Statement, StatementKind};
use crate::input::without_bom;

pub const OFFLOAD_FLAG: &str = "--offload-arch=";

impl Rules {
    /// The place of a setting's literal list, if it is written in one piece, and the text between
    /// its targets.
    pub fn written_list(&self, setting: &Setting) -> Option<(Range<usize>, String)> {
        let is_written = |literal: &Literal| {
            self.source.get(literal.range.clone()) == Some(&literal.target.to_string())
        };
        if !setting.literals.iter().all(is_written) {
            return None;
        }
        let mut gaps = HashSet::new();
        for pair in setting.literals.windows(2) {
            let gap = self.source.get(pair[0].range.end..pair[1].range.start)?;
            let gap = gap.replace("\\\r\n", " ").replace("\\\n", " ");
            gaps.insert(match gap.trim_matches([' ', '\t']) {
                "" => " ".to_owned(),
                OFFLOAD_FLAG => OFFLOAD_FLAG.to_owned(),
                _ => gap,
            });
        }
        // A single target shows no separator, but what takes it may need one.
        if gaps.is_empty() {
            gaps.insert(match setting.sink {
                Sink::Cmake(_) | Sink::Environment(_) => ";".to_owned(),
                Sink::OffloadArch => OFFLOAD_FLAG.to_owned(),
                _ => return None,
            });
        }
        let range = setting.literals.first()?.range.start..setting.literals.last()?.range.end;
        let [gap] = Vec::from_iter(gaps).try_into().ok()?;
        match gap.as_str() {
            OFFLOAD_FLAG => Some((self.widened(&range, OFFLOAD_FLAG, "")?, gap)),
            _ => Some((range, gap)),
        }
    }

    /// The word of a command that holds a setting, with its quotes.
    pub fn word_of(&self, setting: &Setting) -> Range<usize> {
        let body = &self.statements[self.statement_at(setting.word.start)].body;
        let end = if body.contains(&setting.word.end) {
            setting.word.end
        } else {
            body.end
        };
        let word = self.source.get(setting.word.start..end).unwrap_or_default();
        setting.word.start..setting.word.start + without_space_at_end(word).len()
    }

    /// The `$(foreach ...)` or `$(addprefix ...)` that makes a compiler flag of each target in `list`.
    pub fn offload_loop_around(&self, list: &Range<usize>) -> Option<Range<usize>> {
        self.widened(list, &format!("$(addprefix {OFFLOAD_FLAG},"), ")")
            .or_else(|| {
                let start = self.statements[self.statement_at(list.start)].body.start;
                let before = self.source.get(start..list.start)?.strip_suffix(',')?;
                let (_, name) = before.rsplit_once("$(foreach ")?;
                self.widened(
                    list,
                    &format!("$(foreach {name},"),
                    &format!(",{OFFLOAD_FLAG}$({name}))"),
                )
            })
    }

    /// `range` with the blanks and the continued line ends before it.
    pub fn with_space_before(&self, range: Range<usize>) -> Range<usize> {
        without_space_at_end(&self.source[..range.start]).len()..range.end
    }

    /// What goes when an argument of `program` goes: the space before it, a `--` that is left at the
    /// end, and an override target that is left with nothing to do.
    pub fn extent_of_argument(&self, word: Range<usize>, program: &str) -> Range<usize> {
        let index = self.statement_at(word.start);
        let body = &self.statements[index].body;
        let mut range = self.with_space_before(word);
        if !self.source[range.end..body.end.max(range.end)]
            .trim()
            .is_empty()
        {
            return range;
        }
        if let Some(before) = self.source[..range.start].strip_suffix("--") {
            range = self.with_space_before(before.len()..range.end);
        }
        match self.source.get(body.start..range.start) {
            Some(left) if left == program => self.whole_override(index, program).unwrap_or(range),
            _ => range,
        }
    }

    /// The override of `program` whose only line is the statement `index`, and one blank line.
    fn whole_override(&self, index: usize, program: &str) -> Option<Range<usize>> {
        let (heading, recipe) = (
            &self.statements[index.checked_sub(1)?],
            &self.statements[index],
        );
        let is_conditional = |next: &&Statement| {
            matches!(
                next.kind,
                StatementKind::If | StatementKind::Else | StatementKind::Endif
            )
        };
        let next = self.statements[index + 1..]
            .iter()
            .find(|next| !is_conditional(next));
        let is_alone = heading.lines.end == recipe.lines.start
            && next.is_none_or(|next| next.kind != StatementKind::Recipe);
        if !is_alone
            || heading.kind != StatementKind::Heading
            || !is_bare_override(self.body(heading).trim_end(), program)
        {
            return None;
        }
        // dh would skip the command if the target were still named, and would run a plain override
        // in place of one for some packages.
        let (name, plain) = (
            self.body(heading).trim_end().trim_end_matches(':'),
            format!("override_{program}"),
        );
        let words = self
            .bodies()
            .flat_map(|body| body.split([' ', '\t', '\r', '\n', ':', '\\']));
        if self.is_partial()
            || words
                .filter(|word| *word == name || *word == plain)
                .nth(1)
                .is_some()
        {
            return None;
        }
        let (before, after) = (
            &self.source[..heading.lines.start],
            &self.source[recipe.lines.end..],
        );
        let is_blank_line = |end: &&str| {
            before
                .strip_suffix(end)
                .is_some_and(|rest| rest.ends_with('\n'))
                && (after.is_empty() || after.starts_with(end))
        };
        let blank = ["\r\n", "\n"]
            .into_iter()
            .find(is_blank_line)
            .unwrap_or_default();
        Some(heading.lines.start - blank.len()..recipe.lines.end)
    }

    /// Where an include may go that must precede `first_use`: after the `#!` line, and after the
    /// lines that take the last of `MAKEFILE_LIST` for the rules themselves.
    pub fn place_for_include(&self, first_use: usize) -> usize {
        let asks_for_itself = |statement: &&Statement| {
            statement.lines.end <= first_use
                && statement.variable().is_some()
                && !statement.is_conditional()
                && self.body(statement).contains("MAKEFILE_LIST")
        };
        let text = without_bom(&self.source);
        let first_line = text
            .split_inclusive('\n')
            .next()
            .filter(|line| line.starts_with("#!"));
        let top = self.source.len() - text.len() + first_line.map_or(0, str::len);
        self.statements
            .iter()
            .rfind(asks_for_itself)
            .map_or(top, |statement| statement.lines.end)
    }

    /// An include's line from its keyword to the end of its path, and that path, if it has only one.
    pub fn written_include(&self, at: usize) -> Option<(Range<usize>, &str)> {
        let statement = &self.statements[self.statement_at(at)];
        let line = &self.source[statement.lines.start..statement.body.end];
        let path = self.body(statement).trim();
        let range = statement.body.end - line.trim_start().len()
            ..statement.lines.start + line.trim_end().len();
        (!path.contains(char::is_whitespace)).then_some((range, path))
    }

    fn widened(&self, range: &Range<usize>, before: &str, after: &str) -> Option<Range<usize>> {
        let is_there = self.source[..range.start].ends_with(before)
            && self.source[range.end..].starts_with(after);
        is_there.then(|| range.start - before.len()..range.end + after.len())
    }
}

/// Whether `heading` starts an override of one of debhelper's programs, with no prerequisite.
pub fn is_bare_override(heading: &str, program: &str) -> bool {
    let suffix = heading
        .strip_prefix("override_")
        .and_then(|rest| rest.strip_prefix(program));
    matches!(suffix, Some(":" | "-arch:" | "-indep:"))
}

fn without_space_at_end(mut text: &str) -> &str {
    loop {
        text = text.trim_end_matches([' ', '\t']);
        match text.strip_suffix("\\\n").or(text.strip_suffix("\\\r\n")) {
            Some(rest) => text = rest,
            None => return text,
        }
    }
}
