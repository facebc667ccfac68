//! What goes to standard error: the error that ends a run, and the notes made on the way.

use std::fmt::Display;

pub type Result<T> = std::result::Result<T, Error>;

/// Why there is no answer. The message gives the input, the place and the remedy.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The input is sound and the answer is no: nothing left, no GPU, an unmet dependency.
    #[error("{0}")]
    Negative(String),
    /// Bad usage or bad input.
    #[error("{0}")]
    Invalid(String),
}

impl Error {
    /// Bad input at `place`: a file, `file:line`, a flag or a variable.
    pub fn at(place: impl Display, problem: impl Display) -> Self {
        Self::Invalid(format!("{place}: {problem}"))
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Note {
    /// What `--explain` asked for.
    Explanation(String),
    Warning(String),
    /// One input is bad. The others are still read, and the run fails at its end.
    Failure(Error),
}

#[derive(Debug, Default)]
pub struct Notes(pub Vec<Note>);

impl Notes {
    pub fn explain(&mut self, message: String) {
        self.0.push(Note::Explanation(message));
    }

    pub fn warn(&mut self, message: String) {
        self.0.push(Note::Warning(message));
    }

    /// The value of `result`, or nothing once its error is noted as a failure.
    pub fn recover<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|e| self.0.push(Note::Failure(e))).ok()
    }

    pub fn any_failure(&self) -> bool {
        self.0.iter().any(|note| matches!(note, Note::Failure(_)))
    }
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
