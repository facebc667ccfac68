//! A makefile as a flat list of statements, each with the branch that it stands in.

use std::ops::Range;

use super::branches::{BranchId, Branches};
use super::text::{self, Text};
use crate::input::without_bom;

pub const NESTING_LIMIT: usize = 32;

#[derive(Clone, Debug)]
pub struct Statement {
    pub kind: StatementKind,
    /// Its whole lines, with the last line end.
    pub lines: Range<usize>,
    /// Its value, its recipe line or its arguments, without a comment.
    pub body: Range<usize>,
    pub(super) branch: BranchId,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StatementKind {
    Assignment(Assignment),
    Export,
    Include {
        is_optional: bool,
    },
    /// A line such as `ifeq` that opens a conditional.
    If,
    Else,
    Endif,
    /// A rule's targets and prerequisites, or the targets before an assignment of their own.
    Heading,
    Recipe,
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assignment {
    pub name: String,
    pub(super) operator: Operator,
    pub(super) is_exported: bool,
    /// Whether it holds only while some target is made.
    pub(super) is_for_target: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Recursive,
    Simple,
    Append,
    IfUnset,
    Shell,
}

impl Statement {
    pub fn assignment(&self) -> Option<&Assignment> {
        match &self.kind {
            StatementKind::Assignment(assignment) => Some(assignment),
            _ => None,
        }
    }

    /// The variable that it sets.
    pub fn variable(&self) -> Option<&str> {
        Some(&self.assignment()?.name)
    }

    pub fn is_conditional(&self) -> bool {
        self.branch.is_some()
    }

    /// The variables and functions that it names, each with its offset.
    pub fn references<'a>(
        &self,
        source: &'a str,
    ) -> impl Iterator<Item = (usize, &'a str)> + use<'a> {
        let (start, body) = (self.body.start, &source[self.body.clone()]);
        let is_comment = self.kind == StatementKind::Recipe && body.starts_with('#');
        let dollars = body.match_indices('$').filter(move |_| !is_comment);
        dollars.filter_map(move |(at, _)| {
            let inside = body[at + 1..]
                .strip_prefix(['(', '{'])?
                .trim_start_matches("call ");
            Some((
                start + at,
                inside.split([')', '}', ':', ',', ' ', '$']).next()?,
            ))
        })
    }

    pub(super) fn text(&self, source: &str) -> Text {
        text::joined(
            source,
            self.body.clone(),
            self.kind == StatementKind::Recipe,
        )
    }
}

/// The error is the offset at which conditionals nest past the limit.
pub fn parse(source: &str) -> Result<(Vec<Statement>, Branches), usize> {
    let start = source.len() - without_bom(source).len();
    let mut reader = StatementParser {
        source,
        lines: start..start,
        ..StatementParser::default()
    };
    while let Some(line) = reader.next_line() {
        if line.starts_with('\t') && reader.is_in_rule {
            reader.push(StatementKind::Recipe, line.trim_start());
        } else {
            reader.directive(without_comment(line.trim_start()));
        }
        if reader.open.len() > NESTING_LIMIT {
            return Err(reader.lines.start);
        }
    }
    Ok((reader.statements, reader.branches))
}

#[derive(Default)]
struct StatementParser<'a> {
    source: &'a str,
    /// The logical line in hand.
    lines: Range<usize>,
    statements: Vec<Statement>,
    branches: Branches,
    branch: BranchId,
    open: Vec<Conditional>,
    /// Whether a recipe may follow.
    is_in_rule: bool,
}

struct Conditional {
    /// The branch to return to at its `endif`.
    outer: BranchId,
    /// The branch that its next `else` enters.
    otherwise: BranchId,
}

impl<'a> StatementParser<'a> {
    /// The next line with its continuation lines, and without its line end.
    fn next_line(&mut self) -> Option<&'a str> {
        let start = self.lines.end;
        let mut end = start;
        for line in self.source[start..].split_inclusive('\n') {
            end += line.len();
            let text = without_line_end(line);
            let backslashes = text.len() - text.trim_end_matches('\\').len();
            if backslashes.is_multiple_of(2) {
                break;
            }
        }
        self.lines = start..end;
        (start < end).then(|| without_line_end(&self.source[start..end]))
    }

    fn directive(&mut self, text: &'a str) {
        let (word, rest) = first_word(text);
        if let Some(name) = defined_name(text) {
            return self.define(name);
        }
        if let Some((assignment, value)) = assignment(text) {
            self.is_in_rule = false;
            return self.push(StatementKind::Assignment(assignment), value);
        }
        match word {
            "" if rest.is_empty() => {}
            "ifeq" | "ifneq" | "ifdef" | "ifndef" => {
                self.push(StatementKind::If, rest);
                self.open.push(Conditional {
                    outer: self.branch,
                    otherwise: None,
                });
                self.enter(text);
            }
            "else" => {
                self.branch = self.open.last().and_then(|open| open.otherwise);
                self.push(StatementKind::Else, rest);
                self.enter(rest);
            }
            "endif" => {
                self.branch = self.open.pop().and_then(|open| open.outer);
                self.push(StatementKind::Endif, rest);
            }
            "include" | "-include" | "sinclude" => {
                self.is_in_rule = false;
                self.push(
                    StatementKind::Include {
                        is_optional: word != "include" || rest.contains("$(wildcard"),
                    },
                    rest,
                );
            }
            "export" => self.push(StatementKind::Export, rest),
            _ => self.heading(text),
        }
    }

    /// `ifneq (a, b)` is the condition `eq(a,b)`, required not to hold.
    fn enter(&mut self, condition: &str) {
        let condition: String = condition.split_whitespace().collect();
        if let (Some(test), Some(open)) = (condition.strip_prefix("if"), self.open.last_mut()) {
            let positive = test.strip_prefix('n').unwrap_or(test);
            open.otherwise = self.branches.child(self.branch, positive, positive != test);
            self.branch = self.branches.child(self.branch, positive, positive == test);
        }
    }

    fn heading(&mut self, text: &'a str) {
        let Some(colon) = find_outside_references(text, &[':']) else {
            return self.push(StatementKind::Other, text);
        };
        let rest = &text[colon + 1..];
        self.is_in_rule = true;
        if let Some((assignment, value)) = assignment(rest) {
            self.push(StatementKind::Heading, &text[..=colon]);
            self.push(
                StatementKind::Assignment(Assignment {
                    is_for_target: true,
                    ..assignment
                }),
                value,
            );
        } else if let Some(semicolon) = find_outside_references(rest, &[';']) {
            self.push(StatementKind::Heading, &text[..=colon + semicolon]);
            self.push(StatementKind::Recipe, &rest[semicolon + 1..]);
        } else {
            self.push(StatementKind::Heading, text);
        }
    }

    /// Reads on to the `endef`.
    fn define(&mut self, name: &str) {
        let (start, first) = (self.lines.start, self.lines.end);
        while self
            .next_line()
            .is_some_and(|line| first_word(line.trim_start()).0 != "endef")
        {}
        let body = without_line_end(&self.source[first..self.lines.start]);
        self.lines.start = start;
        self.is_in_rule = false;
        if let Some((assignment, _)) = assignment(&format!("{name}=")) {
            self.push(StatementKind::Assignment(assignment), body);
        }
    }

    /// `body` is a slice of the source.
    fn push(&mut self, kind: StatementKind, body: &'a str) {
        let start = body.as_ptr().addr() - self.source.as_ptr().addr();
        let (lines, body) = (self.lines.clone(), start..start + body.len());
        self.statements.push(Statement {
            kind,
            lines,
            body,
            branch: self.branch,
        });
    }
}

fn without_line_end(line: &str) -> &str {
    line.strip_suffix("\r\n")
        .or(line.strip_suffix('\n'))
        .unwrap_or(line)
}

fn first_word(text: &str) -> (&str, &str) {
    text.split_at(text.find([' ', '\t', '(']).unwrap_or(text.len()))
}

/// What follows `define`: a name, and perhaps an operator.
fn defined_name(text: &str) -> Option<&str> {
    let text = text
        .trim_start_matches("override ")
        .trim_start_matches("export ");
    text.strip_prefix("define ")
}

/// `[export] [override] NAME = value`, with any operator.
fn assignment(text: &str) -> Option<(Assignment, &str)> {
    let (before, rest) = text.split_at(find_outside_references(text, &['=', ':', ';'])?);
    let value = rest.trim_start_matches(':').strip_prefix('=')?;
    let operator = match before.chars().next_back() {
        _ if rest.starts_with(':') => Operator::Simple,
        Some('+') => Operator::Append,
        Some('?') => Operator::IfUnset,
        Some('!') => Operator::Shell,
        _ => Operator::Recursive,
    };
    let words = before.trim_end_matches(['+', '?', '!']).split_whitespace();
    let mut words: Vec<&str> = words.filter(|word| *word != "\\").collect();
    let name = words.pop()?.to_owned();
    let is_exported = words.contains(&"export");
    let assignment = Assignment {
        name,
        operator,
        is_exported,
        is_for_target: false,
    };
    let is_modifier = |word: &&str| matches!(*word, "export" | "override" | "private");
    words
        .iter()
        .all(is_modifier)
        .then_some((assignment, value.trim_start()))
}

fn find_outside_references(text: &str, wanted: &[char]) -> Option<usize> {
    let mut depth = 0usize;
    let found = text.char_indices().find(|&(at, c)| {
        match c {
            '(' | '{' if depth > 0 || text[..at].ends_with('$') => depth += 1,
            ')' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && wanted.contains(&c) && !(c == '#' && text[..at].ends_with('\\'))
    });
    found.map(|(at, _)| at)
}

fn without_comment(text: &str) -> &str {
    &text[..find_outside_references(text, &['#']).unwrap_or(text.len())]
}
