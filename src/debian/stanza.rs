//! Stanzas of `Field: value` lines (Policy 5.1), read a line at a time.
//!
//! Every control file is read here. A lossless syntax tree takes 200 times the size of its file,
//! and deb822-fast merges stanzas at a line of white space.

use std::io::{self, BufRead, BufReader, Read};

use crate::diagnostic::{Error, Place, Result};
use crate::input::{BOM, MIB};

/// The most that a line, or a field that is kept, may hold.
const LENGTH_LIMIT: usize = MIB as usize;

/// The most fields in one stanza.
const FIELD_LIMIT: usize = 256;

/// For each byte, whether a field's name may hold it.
const IS_IN_NAME: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], b'!');
    while byte <= b'~' {
        table[byte as usize] = byte != b':';
        byte += 1;
    }
    table
};

#[derive(Clone, Debug, Default)]
pub struct Stanza {
    /// Where it starts.
    pub line: usize,
    /// Each field's name and then its value, with nothing between. It is UTF-8, but is kept as
    /// bytes because most stanzas of an index are never looked at.
    text: Vec<u8>,
    spans: Vec<Span>,
}

#[derive(Clone, Copy, Debug)]
struct Span {
    name: u32,
    value: u32,
    end: u32,
    line: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    pub name: &'a str,
    /// Its lines, without their indents.
    pub value: &'a str,
    pub line: usize,
}

impl Stanza {
    pub fn fields(&self) -> impl Iterator<Item = Field<'_>> {
        self.spans.iter().map(|span| self.field(span))
    }

    /// Field names ignore case.
    pub fn get(&self, name: &str) -> Option<Field<'_>> {
        Some(self.field(self.span(name.as_bytes())?))
    }

    /// Empty if the field is absent, which is the same to dpkg.
    pub fn value(&self, name: &str) -> &str {
        self.get(name).map_or("", |field| field.value)
    }

    /// Whether the field is there and not empty.
    pub fn has(&self, name: &str) -> bool {
        self.span(name.as_bytes())
            .is_some_and(|span| span.end > span.value)
    }

    fn span(&self, name: &[u8]) -> Option<&Span> {
        let name_of = |span: &Span| &self.text[span.name as usize..span.value as usize];
        let same_length = |span: &&Span| (span.value - span.name) as usize == name.len();
        let mut candidates = self.spans.iter().filter(same_length);
        candidates.find(|span| name_of(span).eq_ignore_ascii_case(name))
    }

    fn field(&self, span: &Span) -> Field<'_> {
        let text = |start: u32, end: u32| {
            str::from_utf8(&self.text[start as usize..end as usize]).unwrap_or_default()
        };
        Field {
            name: text(span.name, span.value),
            value: text(span.value, span.end),
            line: span.line as usize,
        }
    }

    /// `name` is ASCII.
    fn start_field(&mut self, name: &[u8], line: usize) -> io::Result<()> {
        if self.span(name).is_some() {
            return Err(io::Error::other(format!(
                "{} is repeated; merge the two fields, or put a blank line between stanzas",
                String::from_utf8_lossy(name)
            )));
        }
        if self.spans.len() == FIELD_LIMIT {
            return Err(io::Error::other(format!(
                "the stanza is past the limit of {FIELD_LIMIT} fields"
            )));
        }
        let start = self.text.len() as u32;
        self.text.extend_from_slice(name);
        let end = self.text.len() as u32;
        self.spans.push(Span {
            name: start,
            value: end,
            end,
            line: line as u32,
        });
        Ok(())
    }

    fn extend_field(&mut self, line: &[u8]) -> io::Result<()> {
        let Some(span) = self.spans.last_mut() else {
            return Ok(());
        };
        if span.end > span.value {
            self.text.push(b'\n');
        }
        let line = line.trim_ascii_start();
        match line.is_ascii() {
            true => self.text.extend_from_slice(line),
            false => self.text.extend(String::from_utf8_lossy(line).bytes()),
        }
        span.end = self.text.len() as u32;
        if (span.end - span.value) as usize > LENGTH_LIMIT {
            return Err(io::Error::other(
                "the field is longer than the limit of 1 MiB",
            ));
        }
        Ok(())
    }
}

/// Calls `visit` with each stanza of the file `name`, holding the fields that are `wanted`.
pub fn scan(
    name: &str,
    reader: impl Read,
    wanted: impl Fn(&[u8]) -> bool,
    mut visit: impl FnMut(&Stanza) -> Result<()>,
) -> Result<()> {
    let mut scanner = Scanner::default();
    let mut reader = BufReader::with_capacity(64 << 10, reader);
    let mut straddling = Vec::new();
    let fail = |line: usize, e: io::Error| Error::at(Place::new(name, line), e);
    let mut take = |scanner: &mut Scanner, line: &[u8]| {
        scanner.number += 1;
        let line = line.trim_ascii_end();
        if !line.is_empty() {
            return scanner
                .take(line, &wanted)
                .map_err(|e| fail(scanner.number, e));
        }
        if scanner.stanza.line > 0 {
            visit(&scanner.stanza)?;
            scanner.end_stanza();
        }
        Ok(())
    };
    loop {
        // Whole lines are taken where they lie in the buffer.
        let buffer = reader.fill_buf().map_err(|e| fail(scanner.number + 1, e))?;
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', buffer) {
            take(&mut scanner, &buffer[start..end])?;
            start = end + 1;
        }
        reader.consume(start);

        read_line(&mut reader, &mut straddling).map_err(|e| fail(scanner.number + 1, e))?;
        // The empty line at the end of the file ends the last stanza.
        take(&mut scanner, &straddling)?;
        if straddling.is_empty() {
            return Ok(());
        }
    }
}

fn read_line(reader: impl BufRead, line: &mut Vec<u8>) -> io::Result<()> {
    line.clear();
    if reader.take(MIB + 1).read_until(b'\n', line)? > LENGTH_LIMIT {
        return Err(io::Error::other("a line is longer than the limit of 1 MiB"));
    }
    Ok(())
}

#[derive(Default)]
struct Scanner {
    stanza: Stanza,
    /// The number of the line in hand.
    number: usize,
    is_in_wanted_field: bool,
}

impl Scanner {
    fn take(&mut self, mut line: &[u8], wanted: impl Fn(&[u8]) -> bool) -> io::Result<()> {
        if self.number == 1 {
            // The whole file would pass for one field, or for one comment.
            if line.contains(&b'\r') {
                let problem = "lines end in a lone CR; save the file with LF line ends";
                return Err(io::Error::other(problem));
            }
            line = line.strip_prefix(BOM.as_bytes()).unwrap_or(line);
        }
        let value = match line {
            _ if matches!(line.trim_ascii_start(), [] | [b'#', ..]) => return Ok(()),
            [b' ' | b'\t', ..] if self.stanza.line > 0 => line,
            _ => {
                let end = line.iter().position(|b| !IS_IN_NAME[usize::from(*b)]);
                let (name, rest) = line.split_at(end.unwrap_or(line.len()));
                let Some(value) = rest.trim_ascii_start().strip_prefix(b":") else {
                    let problem = "not a 'Field: value' line; indent a field's further lines, \
                                   or check that this is the right file";
                    return Err(io::Error::other(problem));
                };
                if self.stanza.line == 0 {
                    self.stanza.line = self.number;
                }
                self.is_in_wanted_field = wanted(name);
                if self.is_in_wanted_field {
                    self.stanza.start_field(name, self.number)?;
                }
                value
            }
        };
        if self.is_in_wanted_field {
            self.stanza.extend_field(value)?;
        }
        Ok(())
    }

    fn end_stanza(&mut self) {
        self.stanza.line = 0;
        self.stanza.text.clear();
        self.stanza.spans.clear();
    }
}
