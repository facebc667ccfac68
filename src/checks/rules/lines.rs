//! Splits debian/rules into logical lines, as make does: continued lines are joined, and comments
//! are dropped.

use std::ops::Range;

use super::context::{Context, contexts};

/// The lines of debian/rules. An offset in `text` is also the offset in the file, so that `--fix`
/// can edit the file.
#[derive(Debug, Default)]
pub struct Lines {
    /// The file, with spaces in place of comments, tabs and line ends, and `?` in place of each
    /// byte that is not ASCII.
    pub text: String,
    /// The context of each byte of `text`.
    pub contexts: Vec<Context>,
    /// The lines that are not blank, in order.
    pub all: Vec<Line>,
}

#[derive(Clone, Debug)]
pub struct Line {
    /// The bytes of the line, including its line end.
    pub range: Range<usize>,
    pub kind: LineKind,
    /// True if the line is between `ifeq`, or the like, and `endif`.
    pub is_conditional: bool,
    /// True if the line is in a conditional branch that applies only under some build profile.
    pub needs_profile: bool,
}

#[derive(Clone, Debug)]
pub enum LineKind {
    Assignment(Assignment),
    /// The first line of a rule, such as `build: configure`.
    Heading,
    /// A command of a rule. The range is that of the rule's heading.
    Recipe(Range<usize>),
    Include,
    /// An `export` that assigns nothing.
    Export,
    Conditional,
    Other,
}

/// An assignment to a make variable. Each line of a `define` counts as an assignment with an empty
/// operator.
#[derive(Clone, Debug, Default)]
pub struct Assignment {
    pub name: String,
    pub operator: String,
    pub value: Range<usize>,
    pub is_exported: bool,
    /// True if the assignment applies to one make target alone, as in `build: A = 1`.
    pub is_for_target: bool,
}

/// The rule, the `define` and the conditionals that the next line would belong to.
#[derive(Default)]
struct Enclosing {
    heading: Option<Range<usize>>,
    define: Option<String>,
    /// Two flags for each open conditional. The first is true if the current branch needs a build
    /// profile, and the second is true if the `else` branch does.
    conditionals: Vec<[bool; 2]>,
}

impl Assignment {
    /// Parses `[TARGET:] [export] [override] NAME OPERATOR VALUE`. `start` is the offset of `text`.
    fn parse(text: &str, start: usize) -> Option<Self> {
        let (before_equals, value) = text.split_once('=')?;
        let before_operator = before_equals
            .strip_suffix(['?', '+', '!'])
            .unwrap_or(before_equals.trim_end_matches(':'));
        let (target, words) = before_operator
            .split_once(':')
            .unwrap_or(("", before_operator));
        let mut keywords = Vec::from_iter(words.split_whitespace());
        let name = keywords.pop()?;
        let is_valid = !target.contains(';')
            && !name.contains([':', ';', '?', '+', '!'])
            && keywords
                .iter()
                .all(|it| ["export", "override"].contains(it));
        let end = start + text.len();
        is_valid.then(|| Self {
            name: name.to_owned(),
            operator: text[before_operator.len()..=before_equals.len()].to_owned(),
            value: end - value.trim_start().len()..end,
            is_exported: keywords.contains(&"export"),
            is_for_target: !target.is_empty(),
        })
    }
}

impl Line {
    pub fn assignment(&self) -> Option<&Assignment> {
        match &self.kind {
            LineKind::Assignment(assignment) => Some(assignment),
            _ => None,
        }
    }

    pub fn is_recipe(&self) -> bool {
        matches!(self.kind, LineKind::Recipe(_))
    }
}

impl Lines {
    pub fn new(source: &str) -> Self {
        let (mut lines, mut enclosing) = (Self::default(), Enclosing::default());
        let mut end = 0;
        for physical in source.split_inclusive('\n') {
            end += physical.len();
            if !physical.trim_end_matches(['\r', '\n']).ends_with('\\') || end == source.len() {
                lines.push(&source[lines.text.len()..end], &mut enclosing);
            }
        }
        lines
    }

    pub fn text_of(&self, range: &Range<usize>) -> &str {
        self.text[range.clone()].trim()
    }

    /// Returns the line that contains `offset`. The offset must not lie in a blank line.
    pub fn at(&self, offset: usize) -> &Line {
        &self.all[self.all.partition_point(|line| line.range.end <= offset)]
    }

    /// Returns the make targets of the rule that `line` belongs to.
    pub fn targets_of(&self, line: &Line) -> Option<&str> {
        let heading = match &line.kind {
            LineKind::Recipe(heading) => heading,
            LineKind::Heading => &line.range,
            _ => return None,
        };
        self.text_of(heading).split(':').next().map(str::trim)
    }

    fn push(&mut self, written: &str, enclosing: &mut Enclosing) {
        let is_recipe = written.starts_with('\t') && enclosing.heading.is_some();
        let text = without_comment(joined(written), is_recipe);
        let mut range = self.text.len()..self.text.len() + text.len();
        self.text.push_str(&text);
        self.contexts.extend(contexts(&text));
        if text.trim().is_empty() {
            return;
        }
        let mut kind = match enclosing.heading.clone() {
            Some(heading) if is_recipe => LineKind::Recipe(heading),
            _ => enclosing.read(&text, range.start),
        };
        let line = |range, kind| Line {
            range,
            kind,
            is_conditional: !enclosing.conditionals.is_empty(),
            needs_profile: enclosing.conditionals.last().is_some_and(|[this, _]| *this),
        };
        // A recipe may start on the line of its heading.
        if let (LineKind::Heading, Some(end)) = (&kind, text.find(';')) {
            let heading = range.start..range.start + end;
            range.start = heading.end;
            self.all.push(line(heading.clone(), kind));
            kind = LineKind::Recipe(heading);
        }
        self.all.push(line(range, kind));
    }
}

impl Enclosing {
    /// Returns the kind of a line that is not part of a recipe. `start` is the offset of `text`.
    fn read(&mut self, text: &str, start: usize) -> LineKind {
        let text = text.trim_end();
        let value_after = |length: usize| start + length..start + text.len();
        let words = Vec::from_iter(text.split([' ', '(']).filter(|w| !w.is_empty()).take(3));
        if let Some(name) = self.define.take_if(|_| words != ["endef"]) {
            self.define = Some(name.clone());
            return LineKind::Assignment(Assignment {
                name,
                value: value_after(text.len() - text.trim_start().len()),
                ..Assignment::default()
            });
        }
        let is_under_profile = self.conditionals.last().is_some_and(|[this, _]| *this);
        match words[..] {
            ["ifeq" | "ifneq" | "ifdef" | "ifndef", ..] => {
                let branches = profile_branches(text).map(|needs| needs || is_under_profile);
                self.conditionals.push(branches);
            }
            ["else", ..] => self
                .conditionals
                .last_mut()
                .into_iter()
                .for_each(|b| b[0] = b[1]),
            ["endif", ..] => drop(self.conditionals.pop()),
            _ => {
                self.heading = None;
                self.define = match words[..] {
                    ["define", name, ..] | [_, "define", name] => Some(name.to_owned()),
                    _ => None,
                };
                return self.read_statement(text, start);
            }
        }
        LineKind::Conditional
    }

    fn read_statement(&mut self, text: &str, start: usize) -> LineKind {
        if let Some(assignment) = Assignment::parse(text, start) {
            return LineKind::Assignment(assignment);
        }
        match text.split_whitespace().next() {
            Some("include" | "-include" | "sinclude") => LineKind::Include,
            Some("export") => LineKind::Export,
            _ if text.contains(':') => {
                self.heading = Some(start..start + text.len());
                LineKind::Heading
            }
            _ => LineKind::Other,
        }
    }
}

/// Returns a flag for each of the two branches of a conditional, which is true if that branch needs
/// a build profile.
fn profile_branches(condition: &str) -> [bool; 2] {
    let compares_with_nothing = condition.contains("(,") || condition.ends_with(",)");
    let is_first = condition.contains("ifneq") == compares_with_nothing;
    [is_first, !is_first].map(|branch| branch && condition.contains("DEB_BUILD_PROFILES"))
}

/// Returns a logical line in the form that `Lines::text` describes, still with its comment.
fn joined(written: &str) -> String {
    let written = written.replace("\\\r\n", "   ").replace("\\\n", "  ");
    let plain = |byte: u8| match byte {
        0x80.. => '?',
        _ if byte.is_ascii_control() => ' ',
        _ => char::from(byte),
    };
    written.bytes().map(plain).collect()
}

/// Replaces the comment of `line` with spaces. In a recipe the shell reads the `#`, and takes it
/// for a comment only at the start of a word.
fn without_comment(line: String, is_recipe: bool) -> String {
    if !line.contains('#') {
        return line;
    }
    let contexts = contexts(&line);
    let starts_comment = |at: &usize| match is_recipe {
        true => line[..*at].ends_with([' ', '@']) && contexts[*at].quote.is_none(),
        false => !line[..*at].ends_with('\\') && !contexts[*at].is_in_function,
    };
    match line
        .match_indices('#')
        .map(|(at, _)| at)
        .find(starts_comment)
    {
        Some(at) => line[..at].to_owned() + &" ".repeat(line.len() - at),
        None => line,
    }
}
