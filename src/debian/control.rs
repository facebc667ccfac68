//! Control files that are read whole: debian/control, a .deb's, a .changes.

use std::path::Path;

use super::relation::Dependency;
use super::stanza::{self, Stanza};
use crate::diagnostic::{Error, Place, Result};
use crate::input::{MIB, read_bytes};

pub const CONTROL_LIMIT: u64 = 8 * MIB;
const STANZA_LIMIT: usize = 50_000;

/// The first two serve the architecture-dependent build.
pub const BUILD_DEPENDS: [&str; 3] = ["Build-Depends", "Build-Depends-Arch", "Build-Depends-Indep"];

#[derive(Debug)]
pub struct Control {
    /// What messages call the file.
    pub name: String,
    /// The first stanza: the source's, or the only one.
    pub head: Stanza,
    pub binaries: Vec<Stanza>,
}

impl Control {
    pub fn parse(name: String, text: &[u8]) -> Result<Self> {
        let mut stanzas = Vec::new();
        let keep = |stanza: &Stanza| {
            if stanzas.len() == STANZA_LIMIT {
                let problem = format!("past the limit of {STANZA_LIMIT} stanzas");
                return Err(Error::at(&name, problem));
            }
            stanzas.push(stanza.clone());
            Ok(())
        };
        stanza::scan(&name, text, |_| true, keep)?;
        if stanzas.is_empty() {
            return Err(Error::at(name, "no stanza; the file is empty"));
        }
        let head = stanzas.remove(0);
        Ok(Self {
            name,
            head,
            binaries: stanzas,
        })
    }

    /// Reads a debian/control, which must start with its source stanza.
    pub fn read_source(path: &Path) -> Result<Self> {
        let control = Self::parse(
            path.display().to_string(),
            &read_bytes(path, CONTROL_LIMIT)?,
        )?;
        if control.head.get("Source").is_none() {
            let problem = "the first stanza has no Source field; start the file with it";
            return Err(Error::at(control.name, problem));
        }
        Ok(control)
    }

    pub fn stanzas(&self) -> impl Iterator<Item = &Stanza> {
        [&self.head].into_iter().chain(&self.binaries)
    }

    pub fn place(&self, line: usize) -> Place {
        Place::new(&self.name, line)
    }

    /// The dependencies in these fields of the first stanza.
    pub fn dependencies(&self, fields: &[&str]) -> Result<Vec<Dependency>> {
        let mut dependencies = Vec::new();
        for field in fields.iter().filter_map(|name| self.head.get(name)) {
            let fail = |e| Error::at(self.place(field.line), format!("{}: {e}", field.name));
            dependencies.extend(Dependency::parse_field(field.value).map_err(fail)?);
        }
        Ok(dependencies)
    }
}
