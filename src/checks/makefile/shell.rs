//! Splits shell text into commands and words, as sh(1) would.

use std::ops::Range;

use super::text::{
    Char, Mark, Text, closing_bracket, is_known, starts_with_target, string, strip_prefix,
};

/// Command substitutions deeper than this are not looked into.
const DEPTH_LIMIT: usize = 8;

/// The words that may stand before a command's program.
const KEYWORDS: [&str; 7] = ["if", "then", "else", "elif", "do", "!", "{"];

#[derive(Debug, Default)]
pub struct ShellCommand {
    /// With their quotes removed.
    pub words: Vec<Text>,
    /// For each word, the offsets of its first character and of the one that ends it.
    pub extents: Vec<Range<usize>>,
}

/// A `$(shell ...)`, or a command substitution of the shell's.
#[derive(Clone, Debug)]
pub struct Substitution {
    pub(super) first: Char,
    pub range: Range<usize>,
    /// Whether other text could stand in its place with no quotes of its own.
    pub is_quoted: bool,
    /// Whether the shell splits its output into words.
    pub is_split: bool,
    /// Whether an earlier command of the same shell may have changed which list a tool would read.
    pub is_steered: bool,
}

/// Says what the commands of a substitution print.
pub type Prints<'a> = &'a mut dyn FnMut(&[ShellCommand], &Substitution) -> Text;

#[derive(Debug, Default)]
pub struct Script {
    pub commands: Vec<ShellCommand>,
    /// The offsets of the words in which the shell would cut a list of targets at a `;`.
    pub cut_lists: Vec<usize>,
    /// The names of the shell's variables that it reads.
    pub parameters: Vec<String>,
}

impl Script {
    pub fn parse(text: &[Char], prints: Prints) -> Self {
        Self::parse_at(text, prints, 0)
    }

    fn parse_at(text: &[Char], prints: Prints, depth: usize) -> Self {
        let mut lexer = Lexer {
            script: Self::default(),
            command: ShellCommand::default(),
            extent: 0..0,
            word: None,
            is_list: false,
            is_steered: false,
            quote: None,
            prints,
            depth,
        };
        let mut rest = text;
        while let Some((&ch, tail)) = rest.split_first() {
            if lexer.word.is_none() {
                lexer.extent.start = ch.offset();
            }
            lexer.extent.end = ch.offset();
            rest = lexer.step(ch, tail);
        }
        lexer.extent.end = usize::MAX;
        lexer.end_command();
        lexer.script
    }
}

/// The name of a command's program, without its folder, and the words from the program on. The
/// assignments and keywords before it are passed over.
pub fn program(command: &ShellCommand) -> Option<(String, &[Text])> {
    let is_keyword = |word: &str| KEYWORDS.contains(&word) || matches!(word, "env" | "exec");
    let at = command
        .words
        .iter()
        .position(|word| !is_assignment(word) && !is_keyword(&string(word)))?;
    let name = string(&command.words[at]).rsplit('/').next()?.to_owned();
    Some((name, &command.words[at..]))
}

/// Whether a command may set one of the tools' variables, or leave the folder with the changelog.
fn steers_list(command: &ShellCommand) -> bool {
    let names_variable = |word: &Text| strip_prefix(word, "ROCM_TARGET_").is_some();
    let changes_shell =
        |(name, _): (String, _)| matches!(&*name, "cd" | "pushd" | "." | "source" | "eval");
    command.words.iter().any(names_variable) || program(command).is_some_and(changes_shell)
}

fn is_assignment(word: &[Char]) -> bool {
    let is_in_name = |c: &char| c.is_ascii_alphanumeric() || *c == '_';
    word.iter().map(|ch| ch.c).find(|c| !is_in_name(c)) == Some('=')
}

struct Lexer<'a> {
    script: Script,
    command: ShellCommand,
    /// That of `word`, so far.
    extent: Range<usize>,
    /// `Some` from the first character of a word, be that only a quote.
    word: Option<Text>,
    /// Whether `word` has had a bare `;` between targets.
    is_list: bool,
    is_steered: bool,
    quote: Option<char>,
    prints: Prints<'a>,
    depth: usize,
}

impl Lexer<'_> {
    /// Takes `ch`, and returns what is left of `rest`.
    fn step<'a>(&mut self, ch: Char, rest: &'a [Char]) -> &'a [Char] {
        let next = rest.first().map(|next| next.c);
        let position = |wanted| rest.iter().position(|ch| ch.c == wanted);
        match (self.quote, ch.c, next) {
            (Some(quote), c, _) if c == quote => self.quote = None,
            (Some('\''), ..) => self.push(ch),
            (None, '\\', Some(_)) | (_, '\\', Some('$' | '`' | '"' | '\\')) => {
                self.push(rest[0]);
                return &rest[1..];
            }
            (_, '$', Some('(')) => {
                return self.substitute(ch, &rest[1..], closing_bracket(rest).map(|end| end - 1));
            }
            (_, '`', _) => return self.substitute(ch, rest, position('`')),
            (_, '$', _) => return self.parameter(ch, rest),
            (Some(_), ..) => self.push(ch),
            (None, '\'' | '"', _) => {
                self.quote = Some(ch.c);
                self.word.get_or_insert_default();
            }
            (None, '#', _) if self.word.is_none() => {
                return &rest[position('\n').unwrap_or(rest.len())..];
            }
            (None, ';', _) if self.word.is_some() && starts_with_target(rest) => self.cut(ch),
            (None, ';' | '&' | '|' | '(' | ')' | '\n', _) => self.end_command(),
            (None, c, _) if c.is_whitespace() => self.end_word(),
            (None, ..) => self.push(ch),
        }
        rest
    }

    /// Notes a bare `;` between targets. The list stays one word, for the other checks to see.
    fn cut(&mut self, semicolon: Char) {
        let word = self.word.as_deref().unwrap_or_default();
        // Unknown text may hold the opening quote.
        if !self.is_list && is_known(word) {
            self.script
                .cut_lists
                .push(word.first().unwrap_or(&semicolon).offset());
        }
        self.is_list = true;
        self.push(Char {
            mark: Mark::BareSemicolon,
            ..semicolon
        });
    }

    fn parameter<'a>(&mut self, dollar: Char, rest: &'a [Char]) -> &'a [Char] {
        let length = match rest.first() {
            Some(ch) if ch.c == '{' => closing_bracket(rest).map_or(rest.len(), |end| end + 1),
            _ => rest
                .iter()
                .take_while(|ch| ch.c.is_ascii_alphanumeric() || ch.c == '_')
                .count(),
        };
        let name = &rest[..length];
        self.push(dollar.made_from([&[dollar], name]));
        self.script.parameters.push(
            string(name)
                .trim_matches(['{', '}'])
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .take(1)
                .collect(),
        );
        &rest[length..]
    }

    /// The shell does not look for operators in the output, but it may split it into words.
    fn substitute<'a>(&mut self, first: Char, rest: &'a [Char], end: Option<usize>) -> &'a [Char] {
        let (inside, rest) = rest.split_at(end.unwrap_or(rest.len()));
        if self.depth == DEPTH_LIMIT {
            self.push(first.made_from([inside]));
            return rest.get(1..).unwrap_or_default();
        }
        let mut inner = Script::parse_at(inside, self.prints, self.depth + 1);
        self.script.parameters.append(&mut inner.parameters);
        let substitution = Substitution {
            first,
            range: first.offset()..rest.first().unwrap_or(&first).offset() + 1,
            is_quoted: self.quote.is_some(),
            is_split: self.quote.is_none() && !self.is_in_whole_word(),
            is_steered: self.is_steered,
        };
        for ch in (self.prints)(&inner.commands, &substitution) {
            if substitution.is_split && ch.c.is_whitespace() {
                self.end_word();
            } else {
                self.push(ch);
            }
        }
        rest.get(1..).unwrap_or_default()
    }

    /// Whether the current word is one that is never split: an assignment, or that of `case`.
    fn is_in_whole_word(&self) -> bool {
        let mut earlier = self.command.words.iter().rev().peekable();
        let is_keyword = |word: &str| {
            KEYWORDS.contains(&word) || matches!(word, "export" | "local" | "readonly")
        };
        let may_precede = |word: &Text| is_assignment(word) || is_keyword(&string(word));
        let word = self.word.as_deref().unwrap_or_default();
        earlier.peek().is_some_and(|word| string(word) == "case")
            || is_assignment(&word[..word.len().min(128)]) && earlier.take(16).all(may_precede)
    }

    fn push(&mut self, ch: Char) {
        self.word.get_or_insert_default().push(ch);
    }

    fn end_word(&mut self) {
        if let Some(word) = self.word.take() {
            self.command.words.push(word);
            self.command.extents.push(self.extent.clone());
        }
        self.is_list = false;
    }

    fn end_command(&mut self) {
        self.end_word();
        if !self.command.words.is_empty() {
            self.is_steered |= steers_list(&self.command);
            self.script.commands.push(std::mem::take(&mut self.command));
        }
    }
}
