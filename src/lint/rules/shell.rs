//! Splits shell text into commands and words, as sh(1) would. Nothing is run.

use super::call::Call;
use super::text::{Char, Origin, Text, closing_bracket, has, starts_with_target, string};

/// Command substitutions deeper than this are not looked into.
const DEPTH_LIMIT: usize = 8;

#[derive(Debug, Default)]
pub struct Script {
    /// Each command's words, with their quotes removed.
    pub commands: Vec<Vec<Text>>,
    /// The lines on which the shell would cut a list of targets at a `;`.
    pub cut_lists: Vec<u32>,
    /// The calls of the tools, those in command substitutions included.
    pub calls: Vec<Call>,
}

impl Script {
    pub fn parse(text: &[Char]) -> Self {
        Self::parse_at(text, 0)
    }

    /// What it prints, where it is one call of a tool and nothing else.
    pub fn output(&self) -> Option<Text> {
        match (&self.commands[..], &self.calls[..]) {
            ([words], [_]) => Call::recognise(words)?.output,
            _ => None,
        }
    }

    fn parse_at(text: &[Char], depth: usize) -> Self {
        let mut lexer = Lexer {
            depth,
            ..Lexer::default()
        };
        let mut rest = text;
        while let Some((&ch, tail)) = rest.split_first() {
            rest = lexer.step(ch, tail);
        }
        lexer.end_command();
        lexer.script
    }
}

/// A command without the assignments and keywords that precede its program.
pub fn program_and_arguments(words: &[Text]) -> Option<(String, &[Text])> {
    let is_prelude = |word: &str| {
        matches!(
            word,
            "env" | "exec" | "if" | "then" | "else" | "elif" | "do" | "!" | "{"
        ) || word.contains('=') && !word.starts_with('-')
    };
    let at = words.iter().position(|word| !is_prelude(&string(word)))?;
    Some((string(&words[at]), &words[at + 1..]))
}

#[derive(Default)]
struct Lexer {
    script: Script,
    words: Vec<Text>,
    /// `Some` from the first character of a word, be that only a quote.
    word: Option<Text>,
    /// Whether `word` has had a bare `;` between targets.
    is_list: bool,
    quote: Option<char>,
    depth: usize,
}

impl Lexer {
    /// Takes `ch`, and returns what is left of `rest`.
    fn step<'a>(&mut self, ch: Char, rest: &'a [Char]) -> &'a [Char] {
        match (self.quote, ch.c) {
            (Some(quote), c) if c == quote => self.quote = None,
            (Some('\''), _) => self.push(ch),
            (quote, '\\')
                if rest
                    .first()
                    .is_some_and(|n| quote.is_none() || "$`\"\\".contains(n.c)) =>
            {
                self.push(rest[0]);
                return &rest[1..];
            }
            (_, '$') => return self.dollar(ch, rest),
            (_, '`') => {
                let end = rest.iter().position(|ch| ch.c == '`').unwrap_or(rest.len());
                self.substitute(ch, &rest[..end]);
                return rest.get(end + 1..).unwrap_or_default();
            }
            (Some(_), _) => self.push(ch),
            (None, '\'' | '"') => {
                self.quote = Some(ch.c);
                self.word.get_or_insert_default();
            }
            (None, '#') if self.word.is_none() => {
                return &rest[rest
                    .iter()
                    .position(|ch| ch.c == '\n')
                    .unwrap_or(rest.len())..];
            }
            (None, ';') if self.word.is_some() && starts_with_target(rest) => {
                // Unknown text may hold the opening quote. Either way the list stays one
                // word, for the other checks to see.
                let word = self.word.as_deref().unwrap_or_default();
                if !std::mem::replace(&mut self.is_list, true) && !has(word, Origin::Unknown) {
                    self.script.cut_lists.push(word.first().unwrap_or(&ch).line);
                }
                self.push(ch);
            }
            (None, ';' | '&' | '|' | '(' | ')' | '\n') => self.end_command(),
            (None, c) if c.is_whitespace() => self.end_word(),
            (None, _) => self.push(ch),
        }
        rest
    }

    fn dollar<'a>(&mut self, dollar: Char, rest: &'a [Char]) -> &'a [Char] {
        let opening = rest.first().map(|ch| ch.c);
        if matches!(opening, Some('(' | '{')) {
            let end = closing_bracket(rest).unwrap_or(rest.len());
            let command = if opening == Some('(') {
                &rest[1..end]
            } else {
                &[]
            };
            self.substitute(dollar, command);
            return rest.get(end + 1..).unwrap_or_default();
        }
        self.push(dollar.unknown());
        let name = rest
            .iter()
            .take_while(|ch| ch.c.is_ascii_alphanumeric() || ch.c == '_');
        &rest[name.count()..]
    }

    /// The shell splits unquoted output into words, but does not look for operators in it.
    fn substitute(&mut self, at: Char, command: &[Char]) {
        let inner = match self.depth {
            DEPTH_LIMIT => Script::default(),
            depth => Script::parse_at(command, depth + 1),
        };
        for ch in inner.output().unwrap_or_else(|| vec![at.unknown()]) {
            if self.quote.is_none() && ch.c.is_whitespace() {
                self.end_word();
            } else {
                self.push(ch);
            }
        }
        self.script.calls.extend(inner.calls);
    }

    fn push(&mut self, ch: Char) {
        self.word.get_or_insert_default().push(ch);
    }

    fn end_word(&mut self) {
        self.words.extend(self.word.take());
        self.is_list = false;
    }

    fn end_command(&mut self) {
        self.end_word();
        if !self.words.is_empty() {
            self.script.calls.extend(Call::recognise(&self.words));
            self.script.commands.push(std::mem::take(&mut self.words));
        }
    }
}
