//! What a command hands back to `main`: its output or its error, and the notes that it made on the way.

use std::fmt::{self, Display};

pub type Result<T> = std::result::Result<T, Error>;

/// What a command prints on standard output.
pub struct Output {
    pub bytes: Vec<u8>,
    /// True if the answer is no, which makes the exit status 1.
    pub is_negative: bool,
}

impl Output {
    /// Adds a final newline to `text`, unless the text is empty.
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
    /// The input is valid and the answer is no, as when no target is left. The exit status is 1.
    #[error("{0}")]
    Negative(String),
    /// The usage or the input is wrong. The exit status is 2.
    #[error("{0}")]
    Invalid(String),
}

impl Error {
    /// Returns an error for bad input at `place`, which is a `Place`, an option or a variable.
    pub fn at(place: impl Display, problem: impl Display) -> Self {
        Self::Invalid(format!("{place}: {problem}"))
    }
}

/// A file, and perhaps a line of that file.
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

/// A line for standard error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Note {
    /// Says what the command did, and why.
    Remark(String),
    Warning(String),
    /// An error that sets the exit status, but does not stop the command from reading its other
    /// inputs.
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

    /// Returns the value of `result`. An error is noted as a failure, and gives `None`.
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

/// Returns rejected input for a message: in quotes, and cut short if the input is long.
pub fn quote(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("'{}...'", &text[..end]),
        None => format!("'{text}'"),
    }
}

/// Escapes the control characters in `text`, so that input can neither forge a line of output nor
/// control the terminal.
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

/// Returns the first few `items`, and the number of the others. Do not use this for targets: a
/// message always shows a list of targets in full.
pub fn some_of(items: &[impl Display]) -> String {
    match items.split_at_checked(4) {
        Some((shown, rest)) if rest.len() > 1 => {
            format!("{} and {} more", join(shown, ", "), rest.len())
        }
        _ => join(items, ", "),
    }
}
