//! The large control files that tools write: apt's Packages and Sources, and dpkg's status file.
//!
//! They are scanned a line at a time, for a few fields. On sid's index deb822-lossless takes 15
//! times as long as grep-dctrl, and 536 MB.

use std::io::{self, BufRead, BufReader, Read};
use std::rc::Rc;

use super::control::{LONE_CR, NOT_A_FIELD, repeated};
use super::package::Package;
use crate::diagnostic::{Error, Place, Result};
use crate::input::MIB;

/// The most that a line, or a field that is kept, may hold.
const LENGTH_LIMIT: usize = MIB as usize;

/// The wanted fields of one stanza.
pub struct IndexEntry<'a> {
    /// Where it starts. Zero between stanzas.
    pub line: usize,
    names: &'a [&'a str],
    /// In the order of `names`. Most entries are never looked at, so nothing is decoded yet.
    values: Vec<Vec<u8>>,
    is_present: Vec<bool>,
}

impl IndexEntry<'_> {
    /// Its lines, without their indents. Empty if the field is absent, which is the same to dpkg.
    pub fn value(&self, name: &str) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(self.bytes(name))
    }

    /// Returns the package that the entry describes. The wanted fields must start with `Package::FIELDS`.
    pub fn package(&self, file: &Rc<str>) -> Package {
        let values = std::array::from_fn(|column| String::from_utf8_lossy(&self.values[column]));
        Package::of_values(file, self.line, values)
    }

    pub fn has(&self, name: &str) -> bool {
        !self.bytes(name).is_empty()
    }

    fn bytes(&self, name: &str) -> &[u8] {
        let column = self.names.iter().position(|wanted| *wanted == name);
        column.map_or(&[], |column| &self.values[column])
    }
}

/// Visits each entry. `fields` must include Package.
pub fn scan(
    file: &str,
    reader: impl Read,
    fields: &[&str],
    visit: impl FnMut(&IndexEntry) -> Result<()>,
) -> Result<()> {
    let mut scanner = Scanner::new(file, fields, visit);
    let mut reader = BufReader::with_capacity(64 << 10, reader);
    let mut straddling = Vec::new();
    loop {
        // Whole lines are taken where they lie in the buffer.
        let buffer = reader.fill_buf().map_err(|e| scanner.fail(e))?;
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', buffer) {
            scanner.take(&buffer[start..end])?;
            start = end + 1;
        }
        reader.consume(start);

        read_line(&mut reader, &mut straddling).map_err(|e| scanner.fail(e))?;
        // The empty line at the end of the file ends the last stanza.
        scanner.take(&straddling)?;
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

struct Scanner<'a, V> {
    file: &'a str,
    visit: V,
    entry: IndexEntry<'a>,
    /// The wanted fields, by the length of their names. That rules out most lines quickly.
    by_length: [Vec<usize>; 32],
    /// The number of the line in hand.
    number: usize,
    /// The position in `names` of the field that is being read, if it is wanted.
    column: Option<usize>,
}

impl<'a, V: FnMut(&IndexEntry) -> Result<()>> Scanner<'a, V> {
    fn new(file: &'a str, names: &'a [&'a str], visit: V) -> Self {
        let of_length = |length| (0..names.len()).filter(move |&at| names[at].len() == length);
        Self {
            file,
            visit,
            entry: IndexEntry {
                line: 0,
                names,
                values: vec![Vec::new(); names.len()],
                is_present: vec![false; names.len()],
            },
            by_length: std::array::from_fn(|length| of_length(length).collect()),
            number: 1,
            column: None,
        }
    }

    fn fail(&self, problem: impl std::fmt::Display) -> Error {
        Error::at(Place::new(self.file, self.number), problem)
    }

    fn take(&mut self, line: &[u8]) -> Result<()> {
        let line = line.trim_ascii_end();
        // With CR alone for line ends, the whole file would pass for one field or one comment.
        if self.number == 1 && line.contains(&b'\r') {
            return Err(self.fail(LONE_CR));
        }
        match line {
            [] => self.end_stanza()?,
            _ if line.trim_ascii_start().starts_with(b"#") => {}
            [b' ' | b'\t', ..] if self.entry.line > 0 => self.extend_field(line)?,
            _ => self.start_field(line)?,
        }
        self.number += 1;
        Ok(())
    }

    fn start_field(&mut self, line: &[u8]) -> Result<()> {
        let end = line
            .iter()
            .position(|&byte| byte == b':' || !byte.is_ascii_graphic());
        let (name, rest) = line.split_at(end.unwrap_or(line.len()));
        let Some(value) = rest.trim_ascii_start().strip_prefix(b":") else {
            return Err(self.fail(NOT_A_FIELD));
        };
        if self.entry.line == 0 {
            self.entry.line = self.number;
        }
        let names = self.entry.names;
        let mut columns = self
            .by_length
            .get(name.len())
            .into_iter()
            .flatten()
            .copied();
        self.column = columns.find(|&column| names[column].as_bytes().eq_ignore_ascii_case(name));
        if let Some(column) = self.column
            && std::mem::replace(&mut self.entry.is_present[column], true)
        {
            return Err(self.fail(repeated(names[column])));
        }
        self.extend_field(value)
    }

    fn extend_field(&mut self, line: &[u8]) -> Result<()> {
        let Some(column) = self.column else {
            return Ok(());
        };
        let value = &mut self.entry.values[column];
        if !value.is_empty() {
            value.push(b'\n');
        }
        value.extend_from_slice(line.trim_ascii_start());
        if value.len() > LENGTH_LIMIT {
            return Err(self.fail("the field is longer than the limit of 1 MiB"));
        }
        Ok(())
    }

    fn end_stanza(&mut self) -> Result<()> {
        let entry = &mut self.entry;
        if entry.line == 0 {
            return Ok(());
        }
        if !entry.has("Package") {
            let problem = "the stanza has no Package field; is this the right file?";
            return Err(Error::at(Place::new(self.file, entry.line), problem));
        }
        (self.visit)(entry)?;
        entry.line = 0;
        entry.values.iter_mut().for_each(Vec::clear);
        entry.is_present.fill(false);
        Ok(())
    }
}
