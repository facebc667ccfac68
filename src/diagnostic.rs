//! What a command hands back to `main`: its output or its error, and the notes that it made on the way.

use std::fmt::{self, Display};

pub type Result<T> = std::result::Result<T, Error>;

/// What a command prints on standard output.
pub struct Output {
    pub bytes: Vec<u8>,
    /// Whether the answer is no, which makes the exit status 1.
    pub is_negative: bool,
}

impl Output {
    /// Empty text prints nothing at all, and any other gets a final newline.
    pub fn text(text: String, is_negative: bool) -> Self {
        let bytes = if text.is_empty() {
            Vec::new()
        } else {
            (text + "\n").into()
        };
        Self { bytes, is_negative }
    }
}

/// Why there is no answer. The message gives the input, the place and the remedy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The input is sound and the answer is no: nothing left, no GPU, an unmet dependency.
    #[error("{0}")]
    Negative(String),
    /// Bad usage or bad input.
    #[error("{0}")]
    Invalid(String),
}

impl Error {
    /// Bad input at `place`, which is a `Place`, a flag or a variable.
    pub fn at(place: impl Display, problem: impl Display) -> Self {
        Self::Invalid(format!("{place}: {problem}"))
    }
}

/// A file, and perhaps a line of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub struct Place {
    pub path: String,
    pub line: Option<usize>,
}

impl Place {
    pub fn new(path: &str, line: impl Into<Option<usize>>) -> Self {
        Self {
            path: path.to_owned(),
            line: line.into(),
        }
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}", self.path),
            None => f.write_str(&self.path),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Note {
    /// What was done, and why.
    Remark(String),
    Warning(String),
    /// It decides the exit status. A command that has other inputs still reads those.
    Failure(Error),
}

#[derive(Debug, Default)]
pub struct Notes(pub Vec<Note>);

impl Notes {
    pub fn remark(&mut self, message: String) {
        self.0.push(Note::Remark(message));
    }

    pub fn warn(&mut self, message: String) {
        self.0.push(Note::Warning(message));
    }

    /// The value of `result`, or nothing once its error is noted as a failure.
    pub fn recover<T>(&mut self, result: Result<T>) -> Option<T> {
        result
            .map_err(|error| self.0.push(Note::Failure(error)))
            .ok()
    }
}

pub fn join(items: impl IntoIterator<Item = impl ToString>, separator: &str) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(separator)
}

/// Rejected input as a message shows it: in quotes, and cut short if it is long.
pub fn quote(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("'{}...'", &text[..end]),
        None => format!("'{text}'"),
    }
}

/// `text` with its control characters escaped, so that input can neither forge a line of
/// output nor drive the terminal.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() {
            safe.extend(c.escape_default());
        } else {
            safe.push(c);
        }
    }
    safe
}

/// The first few of `items`, and how many more there are.
pub fn some_of(items: &[impl Display]) -> String {
    first_few(items, 4, ", ")
}

pub fn first_few(items: &[impl Display], most: usize, separator: &str) -> String {
    match items.split_at_checked(most) {
        Some((shown, rest)) if rest.len() > 1 => {
            format!("{} and {} more", join(shown, separator), rest.len())
        }
        _ => join(items, separator),
    }
}
