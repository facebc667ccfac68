//! debian/rules as a flat list of statements, each with the conditions that it stands under.
//!
//! makefile-lossless finds the statements. Their text is taken from the source, because in
//! 0.3.40 it cuts a value at `\#` and takes `!=` and `target: export NAME = value` for rules.

use std::collections::HashSet;
use std::rc::Rc;

use makefile_lossless::{Makefile, SyntaxKind};

use crate::input::{LineIndex, lines};

use crate::diagnostic::join;

/// The parser recurses once for each conditional and each bracket.
const NESTING_LIMIT: usize = 500;

/// Every statement carries its conditions, so their number multiplies all later work.
const GUARD_LIMIT: usize = 32;

#[derive(Clone, Debug)]
pub struct Statement {
    /// Where `text` starts.
    pub line: usize,
    /// A value, a recipe line, or a directive's arguments. It keeps its continuation lines.
    pub text: String,
    pub kind: Kind,
    pub guards: Rc<[Guard]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    Assignment {
        name: String,
        operator: &'static str,
        exported: bool,
    },
    Export,
    Include,
    Recipe,
    /// A condition, a rule's heading, or a line that is not understood.
    Other,
}

/// A condition's text, and whether it must hold.
pub type Guard = (Rc<str>, bool);

impl Statement {
    /// The variable that it sets.
    pub fn variable(&self) -> Option<&str> {
        match &self.kind {
            Kind::Assignment { name, .. } => Some(name),
            _ => None,
        }
    }

    /// The variables and functions that it names.
    pub fn references(&self) -> impl Iterator<Item = &str> {
        let is_comment = self.kind == Kind::Recipe && self.text.starts_with('#');
        let references = self.text.split('$').skip(1).filter(move |_| !is_comment);
        references.filter_map(|rest| {
            let inside = rest.strip_prefix(['(', '{'])?.trim_start_matches("call ");
            inside.split([')', '}', ':', ',', ' ']).next()
        })
    }
}

pub fn statements(source: &str) -> Result<Vec<Statement>, String> {
    let source = join(lines(source), "\n") + "\n";
    check_nesting(&source)?;
    let index = LineIndex::new(&source);
    let mut reader = Reader::default();
    let mut unread = 0;
    for node in Makefile::parse(&confined(&source))
        .syntax_node()
        .descendants()
    {
        use SyntaxKind::*;
        let start = usize::from(node.text_range().start());
        let kind = node.kind();
        let is_statement = matches!(
            kind,
            VARIABLE
                | RULE
                | RECIPE
                | INCLUDE
                | CONDITIONAL_IF
                | CONDITIONAL_ELSE
                | CONDITIONAL_ENDIF
        );
        let Some(rest) = source
            .get(start..)
            .filter(|_| is_statement && start >= unread)
        else {
            continue;
        };
        let mut text = logical_line(rest);
        reader.line = index.line_at(start);
        match kind {
            RECIPE if reader.rule.is_some() => reader.push_in_rule(text.trim_start(), Kind::Recipe),
            VARIABLE if text.split_whitespace().take(3).any(|word| word == "define") => {
                text = rest
                    .get(..node.text_range().len().into())
                    .unwrap_or(text)
                    .trim_end();
                reader.define(text);
            }
            _ => reader.directive(without_comment(text.trim_start())),
        }
        unread = start + text.len();
        if reader.guards.len() > GUARD_LIMIT {
            return Err(format!(
                "line {} is past the limit of {GUARD_LIMIT} nested conditions",
                reader.line
            ));
        }
    }
    Ok(reader.statements)
}

#[derive(Default)]
struct Reader {
    statements: Vec<Statement>,
    line: usize,
    /// For each open conditional, the guards of the branch that is being read.
    conditionals: Vec<Vec<Guard>>,
    guards: Rc<[Guard]>,
    /// The targets of the rule whose recipe may follow.
    rule: Option<String>,
    /// The targets that have variables of their own.
    scopes: HashSet<String>,
}

impl Reader {
    fn directive(&mut self, text: &str) {
        let (word, rest) = text.split_at(text.find([' ', '\t', '(']).unwrap_or(text.len()));
        if let Some((kind, value)) = assignment(text) {
            self.rule = None;
            return self.push_part(text, value, kind);
        }
        match word {
            "ifeq" | "ifneq" | "ifdef" | "ifndef" | "else" | "endif" => {
                self.conditional(word, rest)
            }
            "include" | "-include" | "sinclude" => self.push(rest, Kind::Include),
            "export" => self.push(rest, Kind::Export),
            _ => self.heading(text),
        }
    }

    fn conditional(&mut self, word: &str, rest: &str) {
        self.push(rest, Kind::Other);
        match word {
            "endif" => drop(self.conditionals.pop()),
            "else" => {
                if let Some(branch) = self.conditionals.last_mut() {
                    branch
                        .last_mut()
                        .into_iter()
                        .for_each(|(_, holds)| *holds = !*holds);
                    branch.extend(guard(rest));
                }
            }
            _ => self
                .conditionals
                .push(guard(&format!("{word}{rest}")).into_iter().collect()),
        }
        self.guards = self.conditionals.concat().into();
    }

    fn heading(&mut self, text: &str) {
        let Some(colon) = find_outside_references(text, &[':']) else {
            return self.push(text, Kind::Other);
        };
        let (targets, rest) = (text[..colon].trim(), &text[colon + 1..]);
        self.rule = Some(targets.to_owned());
        if let Some((kind, value)) = assignment(rest) {
            self.scopes.insert(targets.to_owned());
            self.push_in_rule(value, kind);
        } else if let Some(semicolon) = find_outside_references(rest, &[';']) {
            self.push_in_rule(&rest[semicolon + 1..], Kind::Recipe);
        } else {
            self.push(text, Kind::Other);
        }
    }

    fn define(&mut self, text: &str) {
        let (heading, body) = text.split_once('\n').unwrap_or((text, ""));
        let (body, _endef) = body.rsplit_once('\n').unwrap_or_default();
        let heading = heading.replacen("define", "", 1);
        let with_operator = format!("{heading}=");
        if let Some((kind, _)) = assignment(&with_operator) {
            self.line += 1;
            self.rule = None;
            self.push(body, kind);
        }
    }

    /// Pushes `part`, which ends `text` and so may start on a later line.
    fn push_part(&mut self, text: &str, part: &str, kind: Kind) {
        self.line += text[..text.len() - part.len()].matches('\n').count();
        self.push(part, kind);
    }

    /// A target's own variables hold only while it is being made, which is one more condition.
    fn push_in_rule(&mut self, text: &str, kind: Kind) {
        let outer = self.guards.clone();
        if let Some(rule) = self
            .rule
            .as_ref()
            .filter(|rule| self.scopes.contains(*rule))
        {
            let making = (format!("making {rule}").into(), true);
            self.guards = outer.iter().cloned().chain([making]).collect();
        }
        self.push(text, kind);
        self.guards = outer;
    }

    fn push(&mut self, text: &str, kind: Kind) {
        let (line, guards) = (self.line, self.guards.clone());
        self.statements.push(Statement {
            line,
            text: text.to_owned(),
            kind,
            guards,
        });
    }
}

/// `ifneq (a, b)` is the guard `ifeq (a,b)`, required not to hold.
fn guard(condition: &str) -> Option<Guard> {
    let condition: String = condition.split_whitespace().collect();
    let test = condition.strip_prefix("if")?;
    let positive = test.strip_prefix('n').unwrap_or(test);
    Some((positive.into(), positive == test))
}

/// `[export] [override] NAME = value`, with any operator.
fn assignment(text: &str) -> Option<(Kind, &str)> {
    let at = find_outside_references(text, &['=', ':', ';'])?;
    let (at, operator) = ["+=", "?=", "!=", "::=", ":=", "="]
        .into_iter()
        .find_map(|operator| {
            let at = at.checked_sub(usize::from(operator.starts_with(['+', '?', '!'])))?;
            text.get(at..)?
                .starts_with(operator)
                .then_some((at, operator))
        })?;
    let mut words: Vec<&str> = text[..at]
        .split_whitespace()
        .filter(|word| *word != "\\")
        .collect();
    let name = words.pop()?.to_owned();
    let exported = words.contains(&"export");
    let value = text[at + operator.len()..].trim_start();
    (words
        .iter()
        .all(|word| matches!(*word, "export" | "override" | "private")))
    .then_some((
        Kind::Assignment {
            name,
            operator,
            exported,
        },
        value,
    ))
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

/// The first line of `text` with its continuation lines.
fn logical_line(text: &str) -> &str {
    let mut newlines = text.match_indices('\n').map(|(at, _)| at);
    &text[..newlines
        .find(|&at| !text[..at].ends_with('\\'))
        .unwrap_or(text.len())]
}

/// `source` with the brackets of each unbalanced line masked, byte for byte. The parser would
/// look for their ends through all the lines that follow.
fn confined(mut source: &str) -> String {
    let mut confined = String::with_capacity(source.len());
    while !source.is_empty() {
        let (line, rest) = source.split_at(source.len().min(logical_line(source).len() + 1));
        if find_outside_references(&format!("{line}\0"), &['\0']).is_some() {
            confined += line;
        } else {
            confined += &line.replace(['$', '(', '{'], "_");
        }
        source = rest;
    }
    confined
}

fn check_nesting(source: &str) -> Result<(), String> {
    let joined = source.replace("\\\n", "");
    let is_conditional = |line: &&str| {
        let line = line.trim_start().trim_start_matches("else").trim_start();
        ["ifeq", "ifneq", "ifdef", "ifndef"]
            .iter()
            .any(|word| line.starts_with(word))
    };
    let brackets = joined.lines().map(|line| line.matches(['(', '{']).count());
    if brackets
        .chain([joined.lines().filter(is_conditional).count()])
        .any(|n| n > NESTING_LIMIT)
    {
        return Err(format!(
            "past the limit of {NESTING_LIMIT} conditionals, or brackets in one line"
        ));
    }
    Ok(())
}
