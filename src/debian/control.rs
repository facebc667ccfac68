//! Reads the control files that are small enough to be read whole: debian/control, the control file
//! of a .deb, and a .changes file (Policy 5.1).
//!
//! deb822-lossless parses them. Each field keeps its position in the file, so that `lint --fix` can
//! edit the field.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use deb822_lossless::{Deb822, Entry};

use super::relation::Dependency;
use crate::diagnostic::{Error, Place, Result};
use crate::input::{LineIndex, MIB, read_bytes, with_same_offsets};

pub const CONTROL_LIMIT: u64 = 8 * MIB;
const FIELD_LIMIT: usize = 250_000;

/// A syntax tree takes 200 times the size of its text, so each stanza is parsed by itself.
const STANZA_SIZE_LIMIT: usize = MIB as usize;

pub const BUILD_DEPENDS: &str = "Build-Depends";
pub const BUILD_DEPENDS_ARCH: &str = "Build-Depends-Arch";
pub const BUILD_DEPENDS_INDEP: &str = "Build-Depends-Indep";
/// All the fields that give build dependencies.
pub const BUILD_FIELDS: [&str; 3] = [BUILD_DEPENDS, BUILD_DEPENDS_ARCH, BUILD_DEPENDS_INDEP];
/// The fields that give the build dependencies of the architecture-dependent packages.
pub const ARCH_BUILD_FIELDS: [&str; 2] = [BUILD_DEPENDS, BUILD_DEPENDS_ARCH];

pub(super) const NOT_A_FIELD: &str = "not a 'Field: value' line; \
     indent the continuation lines of a field, and save the file as UTF-8 with no byte order mark";
pub(super) const LONE_CR: &str = "lines end in a lone CR; save the file with LF line ends";

#[derive(Clone, Debug)]
pub struct Control {
    /// The name of the file in messages.
    pub name: String,
    /// There is always at least one stanza.
    pub stanzas: Vec<Stanza>,
}

#[derive(Clone, Debug)]
pub struct Stanza {
    /// There is always at least one field.
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    /// The value as it is in the file, except that spaces replace any comment.
    pub value: String,
    pub line: usize,
    /// The position of the field in the file, from the start of its name to the end of its value.
    pub range: Range<usize>,
}

impl Stanza {
    /// Returns the field with this name, in any letter case.
    pub fn get(&self, name: &str) -> Option<&Field> {
        let mut fields = self.fields.iter();
        fields.find(|field| field.name.eq_ignore_ascii_case(name))
    }

    /// Returns the value of a field. An absent field gives an empty value, because dpkg treats the
    /// two alike.
    pub fn value(&self, name: &str) -> &str {
        self.get(name).map_or("", |field| &field.value)
    }
}

impl Control {
    pub fn parse(name: String, bytes: &[u8]) -> Result<Self> {
        let text = with_same_offsets(bytes);
        let parser = ControlParser {
            name: &name,
            lines: LineIndex::new(&text),
            text: &text,
        };
        match parser.stanzas()? {
            stanzas if stanzas.is_empty() => Err(Error::at(
                name,
                "the file has no stanza; is this the right file?",
            )),
            stanzas => Ok(Self { name, stanzas }),
        }
    }

    pub fn read_source(path: &Path) -> Result<Self> {
        Self::parse_source(path, &read_bytes(path, CONTROL_LIMIT)?)
    }

    /// Parses a debian/control, which must start with its source stanza.
    pub fn parse_source(path: &Path, bytes: &[u8]) -> Result<Self> {
        let control = Self::parse(path.display().to_string(), bytes)?;
        if control.head().value("Source").is_empty() {
            let problem =
                "the first stanza has no Source field; start the file with 'Source: NAME'";
            return Err(Error::at(control.name, problem));
        }
        Ok(control)
    }

    /// Returns the first stanza. In debian/control, that is the stanza of the source package.
    pub fn head(&self) -> &Stanza {
        &self.stanzas[0]
    }

    pub fn place(&self, line: usize) -> Place {
        Place::new(&self.name, line)
    }

    /// Returns the dependencies in these fields of the first stanza.
    pub fn dependencies(&self, fields: &[&str]) -> Result<Vec<Dependency>> {
        let mut dependencies = Vec::new();
        for field in fields.iter().filter_map(|name| self.head().get(name)) {
            let fail = |e| Error::at(self.place(field.line), format!("{}: {e}", field.name));
            dependencies.extend(Dependency::parse_field(&field.value).map_err(fail)?);
        }
        Ok(dependencies)
    }
}

pub(super) fn repeated(field: &str) -> String {
    format!("{field} is repeated; merge the two fields, or put a blank line between stanzas")
}

struct ControlParser<'a> {
    name: &'a str,
    text: &'a str,
    lines: LineIndex,
}

impl ControlParser<'_> {
    fn fail(&self, offset: usize, problem: impl std::fmt::Display) -> Error {
        Error::at(Place::new(self.name, self.lines.line_at(offset)), problem)
    }

    /// Splits the text into stanzas, and parses each. dpkg also ends a stanza at a line of white
    /// space, where deb822-lossless would not.
    fn stanzas(&self) -> Result<Vec<Stanza>> {
        let first_line = self.text.lines().next().unwrap_or_default();
        if first_line.trim_end().contains('\r') {
            return Err(self.fail(0, LONE_CR));
        }
        let (mut stanzas, mut fields, mut start, mut end) = (Vec::new(), 0, 0, 0);
        for line in self.text.split_inclusive('\n').chain([""]) {
            if line.trim().is_empty() {
                if let Some(stanza) = self.stanza(start..end)? {
                    fields += stanza.fields.len();
                    stanzas.push(stanza);
                }
                start = end + line.len();
            }
            if fields > FIELD_LIMIT {
                return Err(self.fail(
                    end,
                    format!("the file exceeds the limit of {FIELD_LIMIT} fields"),
                ));
            }
            end += line.len();
        }
        Ok(stanzas)
    }

    /// Parses one stanza. Returns `None` if the range has only comments.
    fn stanza(&self, range: Range<usize>) -> Result<Option<Stanza>> {
        if range.len() > STANZA_SIZE_LIMIT {
            return Err(self.fail(range.start, "the stanza is longer than the limit of 1 MiB"));
        }
        let text = &self.text[range.clone()];
        if text.is_empty() {
            return Ok(None);
        }
        let parsed = Deb822::parse(&with_comments_as("#", text));
        if let Some(error) = parsed.positioned_errors().first() {
            let offset = range.start + usize::from(error.range.start());
            return Err(self.fail(offset, NOT_A_FIELD));
        }

        let blanked = with_comments_as(" ", text);
        let (mut fields, mut names) = (Vec::new(), HashSet::new());
        for paragraph in parsed.tree().paragraphs() {
            for entry in paragraph.entries() {
                let Some(field) = self.field(&entry, &blanked, range.start) else {
                    continue;
                };
                if !names.insert(field.name.to_ascii_lowercase()) {
                    return Err(self.fail(field.range.start, repeated(&field.name)));
                }
                fields.push(field);
            }
        }
        Ok((!fields.is_empty()).then_some(Stanza { fields }))
    }

    /// `stanza` is the text that `entry` was parsed from, which starts at `offset`.
    fn field(&self, entry: &Entry, stanza: &str, offset: usize) -> Option<Field> {
        let start = offset + usize::from(entry.key_range()?.start());
        let after_colon = usize::from(entry.colon_range()?.end());
        let padded = stanza[after_colon..entry.text_range().end().into()].trim_end();
        Some(Field {
            name: entry.key()?,
            value: padded.trim_start().to_owned(),
            line: self.lines.line_at(start),
            range: start..offset + after_colon + padded.len(),
        })
    }
}

/// Returns `text` with `filler` in place of every byte of a comment line, and a space in place of
/// each CR. All offsets stay the same.
fn with_comments_as(filler: &str, text: &str) -> String {
    let lines = text.split('\n').map(|line| {
        if line.trim_start().starts_with('#') {
            filler.repeat(line.len())
        } else {
            line.replace('\r', " ")
        }
    });
    Vec::from_iter(lines).join("\n")
}
