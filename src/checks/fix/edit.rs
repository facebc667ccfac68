//! Edits that replace ranges of bytes in a file, and leave every other byte as it is.

use std::ops::Range;

#[derive(Clone, Debug)]
pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
}

impl Edit {
    pub fn replace(range: Range<usize>, text: impl Into<String>) -> Self {
        Self {
            range,
            text: text.into(),
        }
    }

    pub fn insert(at: usize, text: impl Into<String>) -> Self {
        Self::replace(at..at, text)
    }

    pub fn delete(range: Range<usize>) -> Self {
        Self::replace(range, "")
    }
}

/// Returns `file` with the edits made. An edit that starts inside an earlier edit is dropped.
pub fn apply(file: &[u8], mut edits: Vec<Edit>) -> Vec<u8> {
    edits.sort_by_key(|edit| {
        (
            edit.range.start,
            !edit.range.is_empty(),
            std::cmp::Reverse(edit.range.end),
        )
    });
    let (mut result, mut done) = (Vec::new(), 0);
    for edit in edits {
        if edit.range.start >= done {
            result.extend(&file[done..edit.range.start]);
            result.extend(edit.text.as_bytes());
            done = edit.range.end;
        }
    }
    result.extend(&file[done..]);
    result
}

/// Returns the line end that the first line of `text` has.
pub fn line_end(text: &str) -> &'static str {
    match text.split_once('\n') {
        Some((first, _)) if first.ends_with('\r') => "\r\n",
        _ => "\n",
    }
}
