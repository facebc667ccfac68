//! The edits to debian/control: the build dependency and the two fields.

use super::edit::{Edit, line_end};
use crate::debian::{BUILD_DEPENDS, EntrySpan, FieldSpan, Layout, field};
use crate::input::with_same_offsets;
use crate::lint::tree::PEER_PACKAGE;

pub struct ControlFile {
    text: String,
    layout: Layout,
}

impl ControlFile {
    pub fn parse(file: &[u8]) -> Option<Self> {
        Some(Self {
            text: with_same_offsets(file),
            layout: Layout::parse(file)?,
        })
    }

    fn source_field(&self, name: &str) -> Option<&FieldSpan> {
        self.layout
            .stanzas
            .first()?
            .iter()
            .find(|field| field.name.eq_ignore_ascii_case(name))
    }

    /// Adds the relation `new` to Build-Depends, and removes pkg-rocm-tools if it `drops_peer`.
    /// Where it can, the one takes the place of the other.
    pub fn dependency_edits(&self, mut new: Option<String>, drops_peer: bool) -> Option<Vec<Edit>> {
        let mut edits = Vec::new();
        for name in BUILD_DEPENDS {
            let Some(field) = self.source_field(name) else {
                edits.extend(
                    new.take()
                        .and_then(|new| self.appended(&[format!("{name}: {new}")])),
                );
                continue;
            };
            let entries = self.layout.entries(field)?;
            let peer = entries
                .iter()
                .position(|entry| drops_peer && entry.names == [PEER_PACKAGE]);
            edits.extend(match (peer, new.take()) {
                (Some(peer), Some(new)) => vec![Edit::replace(entries[peer].range.clone(), new)],
                (Some(peer), None) => self.removal(field, &entries, peer),
                (None, Some(new)) => vec![self.insertion(field, &entries, &new)],
                (None, None) => Vec::new(),
            });
        }
        Some(edits)
    }

    /// In sorted position, but after debhelper's own entry, and wrapped as its neighbours are.
    fn insertion(&self, field: &FieldSpan, entries: &[EntrySpan], new: &str) -> Edit {
        let comes_first = |entry: &&EntrySpan| {
            entry
                .names
                .iter()
                .any(|name| name.starts_with("debhelper") || name.as_str() < new)
        };
        let Some(previous) = entries
            .iter()
            .take_while(comes_first)
            .last()
            .or(entries.first())
        else {
            return Edit::insert(
                field.value.start,
                format!(" {new}{}", if field.value.is_empty() { "" } else { "," }),
            );
        };
        let indent = entries.iter().find_map(|entry| self.indent_of(entry));
        let comma = self.layout.comma_after(previous, field);
        let ends_line = self
            .rest_of_line(comma.map_or(previous.range.end, |comma| comma + 1))
            .trim()
            .is_empty();
        match indent.filter(|_| ends_line) {
            Some(indent) => Edit::insert(
                previous.range.end,
                format!(",{}{indent}{new}", line_end(&self.text)),
            ),
            None => Edit::insert(previous.range.end, format!(", {new}")),
        }
    }

    fn removal(&self, field: &FieldSpan, entries: &[EntrySpan], index: usize) -> Vec<Edit> {
        let entry = &entries[index];
        if entries.len() == 1 {
            return vec![Edit::delete(field.lines.clone())];
        }
        let comma = self.layout.comma_after(entry, field);
        let (start, end) = (
            entry.range.start,
            comma.map_or(entry.range.end, |comma| comma + 1),
        );
        let rest = self.rest_of_line(end);
        let range = match (self.indent_of(entry), rest.trim().is_empty()) {
            (Some(indent), true) => start - indent.len()..end + rest.len(),
            (None, true) => self.text[..start].trim_end_matches([' ', '\t']).len()..end,
            (_, false) => start..end + rest.len() - rest.trim_start().len(),
        };
        // The last entry leaves the comma before it, where the field had none at its end.
        let previous = index.checked_sub(1).filter(|_| comma.is_none());
        let stray =
            previous.and_then(|previous| self.layout.comma_after(&entries[previous], field));
        stray
            .map(|at| at..at + 1)
            .into_iter()
            .chain([range])
            .map(Edit::delete)
            .collect()
    }

    /// Puts the two fields in the source stanza, in place of all others.
    pub fn field_edits(&self) -> Vec<Edit> {
        let fields = [
            (field::ARCHITECTURE, field::ARCHITECTURE_SUBSTVAR),
            (field::OPTIONS, field::OPTIONS_SUBSTVAR),
        ];
        let mut missing = Vec::from(fields);
        let mut edits = Vec::new();
        for (index, stanza) in self.layout.stanzas.iter().enumerate() {
            for found in stanza {
                let value = self.text[found.value.clone()].trim();
                let is_it = |(name, substvar): &(&str, &str)| {
                    field::lands_as(&found.name, name) && value == format!("${{{substvar}}}")
                };
                if index == 0 && missing.iter().any(is_it) {
                    missing.retain(|wanted| !is_it(wanted));
                } else if field::resembles_architecture(&found.name)
                    || field::lands_as(&found.name, field::OPTIONS)
                {
                    edits.push(Edit::delete(found.lines.clone()));
                }
            }
        }
        let lines: Vec<String> = missing
            .iter()
            .map(|(name, substvar)| field::control_line(name, substvar))
            .collect();
        edits.extend(self.appended(&lines));
        edits
    }

    /// Whole lines at the end of the source stanza.
    fn appended(&self, lines: &[String]) -> Option<Edit> {
        let end = self
            .layout
            .stanzas
            .first()?
            .last()
            .filter(|_| !lines.is_empty())?
            .lines
            .end;
        let line_end = line_end(&self.text);
        let before = if self.text[..end].ends_with('\n') {
            ""
        } else {
            line_end
        };
        Some(Edit::insert(
            end,
            format!("{before}{}{line_end}", lines.join(line_end)),
        ))
    }

    /// The blanks before an entry that starts its line.
    fn indent_of(&self, entry: &EntrySpan) -> Option<&str> {
        let before = &self.text[..entry.range.start];
        let line_start = before.trim_end_matches([' ', '\t']);
        line_start
            .ends_with('\n')
            .then(|| &before[line_start.len()..])
    }

    fn rest_of_line(&self, from: usize) -> &str {
        self.text[from..]
            .split_inclusive('\n')
            .next()
            .unwrap_or_default()
    }
}
