//! The large control files that tools write: dpkg's status file and apt's Packages index.
//!
//! They are scanned a line at a time for a few fields. A syntax tree of sid's index takes
//! hundreds of megabytes, and deb822-fast merges stanzas at a line of white space.

use std::io::{self, BufRead, BufReader, Read};

use crate::diagnostic::{Error, Result};
use crate::input::MIB;

/// The most that a line, or a field that is kept, may hold.
const FIELD_LIMIT: usize = MIB as usize;

/// Calls `visit` with the first line number of each stanza and with its values of `fields`,
/// empty where it lacks one. The first of `fields` is one that every stanza must have.
pub fn scan<const N: usize>(
    name: &str,
    reader: impl Read,
    fields: [&str; N],
    mut visit: impl FnMut(usize, &[String; N]),
) -> Result<()> {
    let mut values = [const { String::new() }; N];
    let mut first_line = None;
    // The index in `fields` of the field that is being read, if it is one of them.
    let mut current = None;

    let mut read_line = |number: usize, line: &[u8]| {
        let line = match number {
            // The whole file would pass for one field of one stanza.
            1 if line.trim_ascii_end().contains(&b'\r') => {
                return Err("lines end in a lone CR; save the file with LF line ends".to_owned());
            }
            1 => line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line),
            _ => line,
        };
        let value = match line.trim_ascii_end() {
            [] => {
                if let Some(first_line) = first_line.take() {
                    if values[0].is_empty() {
                        return Err(format!("the stanza above has no {} field", fields[0]));
                    }
                    visit(first_line, &values);
                    values.iter_mut().for_each(String::clear);
                }
                return Ok(());
            }
            [b'#', ..] => return Ok(()),
            line @ [b' ' | b'\t', ..] if first_line.is_some() => line,
            line => {
                let colon = line
                    .iter()
                    .position(|b| *b == b':' || !b.is_ascii_graphic());
                let Some(colon) = colon.filter(|&at| line[at] == b':') else {
                    return Err("not a 'Field: value' line; is this the right file?".to_owned());
                };
                first_line.get_or_insert(number);
                current = fields
                    .iter()
                    .position(|f| f.as_bytes().eq_ignore_ascii_case(&line[..colon]));
                if let Some(repeated) = current.filter(|&i| !values[i].is_empty()) {
                    let field = fields[repeated];
                    return Err(format!(
                        "{field} is repeated; put a blank line between stanzas"
                    ));
                }
                line[colon + 1..].trim_ascii_start()
            }
        };
        if let Some(kept) = current.map(|i| &mut values[i]) {
            kept.push_str(&String::from_utf8_lossy(value));
            if kept.len() > FIELD_LIMIT {
                return Err("the field is longer than the limit of 1 MiB".to_owned());
            }
        }
        Ok(())
    };

    let mut number = 1;
    each_line(reader, |line| {
        read_line(number, line).map_err(io::Error::other)?;
        number += 1;
        Ok(())
    })
    .map_err(|e| Error::at(format!("{name}:{number}"), e))
}

/// Visits every line and then an empty one, which ends the last stanza.
fn each_line(reader: impl Read, mut visit: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
    let mut reader = BufReader::with_capacity(64 << 10, reader);
    let mut straddling = Vec::new();
    loop {
        // Whole lines are visited where they lie in the buffer.
        let buffer = reader.fill_buf()?;
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', buffer) {
            visit(&buffer[start..end])?;
            start = end + 1;
        }
        reader.consume(start);

        straddling.clear();
        let length = (&mut reader)
            .take(MIB + 1)
            .read_until(b'\n', &mut straddling)?;
        if length > FIELD_LIMIT {
            return Err(io::Error::other("a line is longer than the limit of 1 MiB"));
        }
        visit(&straddling)?;
        if length == 0 {
            return Ok(());
        }
    }
}
