//! The large control files that tools write: apt's Packages and Sources, and dpkg's status file.
//!
//! These files are scanned a line at a time, and only a few fields are kept. A full parse is too
//! costly: on sid's index, deb822-lossless takes 15 times as long as grep-dctrl, and needs 536 MB.

use std::io::{self, BufRead, BufReader, Read};
use std::rc::Rc;

use super::control::{LONE_CR, NOT_A_FIELD, repeated};
use super::package::Package;
use crate::diagnostic::{Error, Place, Result};
use crate::input::MIB;

/// The greatest length of a line, or of a wanted field.
const LENGTH_LIMIT: usize = MIB as usize;

/// The wanted fields of one stanza.
pub struct IndexEntry<'a> {
    /// The line at which the stanza starts. This is zero between stanzas.
    pub line: usize,
    names: &'a [&'a str],
    /// The values, in the order of `names`. Most entries are never looked at, so the bytes are not
    /// decoded yet.
    values: Vec<Vec<u8>>,
    is_present: Vec<bool>,
}

impl IndexEntry<'_> {
    /// Returns the lines of a field, without their indents. An absent field gives an empty value,
    /// because dpkg treats the two alike.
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

/// Calls `visit` for each stanza. `fields` are the wanted fields, and must include Package.
pub fn scan(
    file: &str,
    reader: impl Read,
    fields: &[&str],
    visit: impl FnMut(&IndexEntry) -> Result<()>,
) -> Result<()> {
    let mut scanner = Scanner::new(file, fields, visit);
    let mut reader = BufReader::with_capacity(64 << 10, reader);
    let mut line_across_buffers = Vec::new();
    loop {
        // Lines that lie wholly in the buffer are scanned there, without a copy.
        let buffer = reader.fill_buf().map_err(|e| scanner.fail(e))?;
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', buffer) {
            scanner.scan_line(&buffer[start..end])?;
            start = end + 1;
        }
        reader.consume(start);

        read_line(&mut reader, &mut line_across_buffers).map_err(|e| scanner.fail(e))?;
        // The empty line at the end of the file ends the last stanza.
        scanner.scan_line(&line_across_buffers)?;
        if line_across_buffers.is_empty() {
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
    /// The wanted fields, by the length of their names. Comparing lengths rules out most lines
    /// quickly.
    by_length: [Vec<usize>; 32],
    /// The number of the current line.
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

    fn scan_line(&mut self, line: &[u8]) -> Result<()> {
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
