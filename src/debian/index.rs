//! The large control files that tools write: apt's Packages and Sources, and dpkg's status file.

use std::io::Read;

use super::stanza::{self, Stanza};
use crate::diagnostic::{Error, Place, Result};
use crate::input::{Cores, Input, decompress};

/// Visits each stanza of an index, which may be compressed, with Package and these fields.
pub fn read(
    index: &Input,
    fields: &[&str],
    mut visit: impl FnMut(&Stanza) -> Result<()>,
) -> Result<()> {
    let reader = index.open().and_then(|file| decompress(file, Cores::One));
    let reader = reader.map_err(|e| Error::at(index, e))?;
    let mut is_empty = true;
    scan(&index.to_string(), reader, fields, |stanza| {
        is_empty = false;
        visit(stanza)
    })?;
    // `apt-cache dumpavail` prints nothing before `apt update`, and that must not pass as clean.
    if is_empty {
        let problem = "the index holds no package; run 'apt update', or name another file";
        return Err(Error::at(index, problem));
    }
    Ok(())
}

pub(super) fn scan(
    name: &str,
    reader: impl Read,
    fields: &[&str],
    mut visit: impl FnMut(&Stanza) -> Result<()>,
) -> Result<()> {
    // This is asked of every line, and nearly every other name has another outline.
    let mut by_outline = vec![Vec::new(); 1024];
    for name in ["Package"].iter().chain(fields) {
        by_outline[outline(name.as_bytes())].push(name.as_bytes());
    }
    let is_wanted = |field: &[u8]| {
        let mut names = by_outline[outline(field)].iter();
        names.any(|name| *name == field || name.eq_ignore_ascii_case(field))
    };
    stanza::scan(name, reader, is_wanted, |stanza| {
        if !stanza.has("Package") {
            let problem = "the stanza has no Package field; is this the right file?";
            return Err(Error::at(Place::new(name, stanza.line), problem));
        }
        visit(stanza)
    })
}

/// A number below 1024, from a name's first letter in either case and its length.
fn outline(name: &[u8]) -> usize {
    usize::from(name.first().unwrap_or(&0) % 32) * 32 + name.len() % 32
}
