//! Control files that people write or that are small: debian/control, a .deb's, a .changes.

use std::collections::HashSet;
use std::path::Path;

use deb822_lossless::Deb822;

use super::Dependency;
use crate::diagnostic::{Error, Result};
use crate::input::{Input, LineIndex, MIB, lines};

pub const CONTROL_LIMIT: u64 = 16 * MIB;

#[derive(Debug)]
pub struct Control {
    /// What messages call the file.
    pub name: String,
    /// The first stanza: the source's, or the only one.
    pub head: Stanza,
    pub binaries: Vec<Stanza>,
}

#[derive(Debug)]
pub struct Stanza(pub Vec<Field>);

#[derive(Debug)]
pub struct Field {
    pub name: String,
    pub value: String,
    pub line: usize,
}

impl Stanza {
    pub fn get(&self, name: &str) -> Option<&Field> {
        self.0
            .iter()
            .find(|field| field.name.eq_ignore_ascii_case(name))
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.get(name).map(|field| field.value.as_str())
    }
}

impl Control {
    pub fn read(path: &Path) -> Result<Self> {
        let text = Input::from(path).read_text(CONTROL_LIMIT)?;
        Self::parse(path.display().to_string(), &text)
    }

    /// Reads a debian/control, which must start with its source stanza.
    pub fn read_source(path: &Path) -> Result<Self> {
        let control = Self::read(path)?;
        if control.head.get("Source").is_none() {
            let problem = "the first stanza has no Source field; start the file with it";
            return Err(Error::at(control.name, problem));
        }
        Ok(control)
    }

    pub fn parse(name: String, text: &str) -> Result<Self> {
        let text = tidy(text);
        let index = LineIndex::new(&text);
        let fail = |line: usize, problem: String| Error::at(format!("{name}:{line}"), problem);
        let parse = Deb822::parse(&text);
        if let Some(error) = parse.positioned_errors().first() {
            let problem =
                "malformed line; write 'Field: value', and indent a field's further lines";
            return Err(fail(index.line_at(error.range.start()), problem.into()));
        }

        let mut stanzas = Vec::new();
        for paragraph in parse.tree().paragraphs() {
            let (mut fields, mut seen) = (Vec::new(), HashSet::new());
            for entry in paragraph.entries() {
                let (Some(name), Some(key)) = (entry.key(), entry.key_range()) else {
                    continue;
                };
                let line = index.line_at(key.start());
                if !seen.insert(name.to_ascii_lowercase()) {
                    return Err(fail(
                        line,
                        format!("{name} is repeated; merge the two fields"),
                    ));
                }
                fields.push(Field {
                    name,
                    value: entry.value(),
                    line,
                });
            }
            if !fields.is_empty() {
                stanzas.push(Stanza(fields));
            }
        }
        let mut stanzas = stanzas.into_iter();
        let head = stanzas
            .next()
            .ok_or_else(|| Error::at(&name, "no stanza; the file is empty"))?;
        Ok(Self {
            name,
            head,
            binaries: stanzas.collect(),
        })
    }

    /// The dependencies in these fields of the first stanza.
    pub fn dependencies(&self, fields: &[&str]) -> Result<Vec<Dependency>> {
        let mut dependencies = Vec::new();
        for field in fields.iter().filter_map(|name| self.head.get(name)) {
            dependencies.extend(Dependency::parse_field(&field.value).map_err(|e| {
                Error::at(format!("{}:{}: {}", self.name, field.line, field.name), e)
            })?);
        }
        Ok(dependencies)
    }
}

/// Evens out, line for line, what dpkg accepts and deb822-lossless does not: a separator
/// with white space on it, a continuation line that starts with `#`, and a signature.
fn tidy(text: &str) -> String {
    let mut tidied = String::with_capacity(text.len());
    let mut in_armour = false;
    for line in lines(text).map(str::trim_end) {
        if line == "-----BEGIN PGP SIGNATURE-----" {
            break;
        }
        in_armour = line == "-----BEGIN PGP SIGNED MESSAGE-----" || in_armour && !line.is_empty();
        if line.trim_start().starts_with('#') {
            tidied.push('#');
        } else if !in_armour {
            tidied.push_str(line);
        }
        tidied.push('\n');
    }
    tidied
}
