//! Edits the build dependencies in debian/control, keeping the layout that the maintainer chose.

use std::ops::Range;

use super::edit::{Edit, line_end};
use crate::checks::lint::source::Tree;
use crate::debian::Control;
use crate::debian::control::{BUILD_DEPENDS, BUILD_FIELDS, Field};
use crate::debian::relation::{Dependency, entries, name_in};
use crate::input::with_same_offsets;

pub struct ControlFile<'a> {
    text: String,
    control: &'a Control,
}

/// A build dependency to add.
pub struct NewDependency {
    pub field: &'static str,
    pub text: String,
}

/// One entry of a relationship field. An entry such as `a | b` includes its alternatives.
struct WrittenRelation<'a> {
    text: &'a str,
    range: Range<usize>,
    /// The offset of the comma after the entry, if there is one.
    comma: Option<usize>,
}

fn value_at(field: &Field) -> usize {
    field.range.end - field.value.len()
}

fn entries_of(field: &Field) -> Vec<WrittenRelation<'_>> {
    let value = &field.value;
    let entries = entries(value).map(|text| {
        let start = text.as_ptr().addr() - value.as_ptr().addr();
        let end = start + text.len();
        WrittenRelation {
            text,
            range: value_at(field) + start..value_at(field) + end,
            comma: value[end..].find(',').map(|at| value_at(field) + end + at),
        }
    });
    entries.collect()
}

impl<'a> ControlFile<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        Self {
            text: with_same_offsets(&tree.control_bytes),
            control: &tree.control,
        }
    }

    /// Returns the edits that add and remove build dependencies. If both happen in one field, the
    /// new entry takes the place of the `removed` package.
    pub fn dependency_edits(&self, added: &[NewDependency], removed: Option<&str>) -> Vec<Edit> {
        let mut edits = Vec::new();
        for name in BUILD_FIELDS {
            let mut new = added
                .iter()
                .find(|new| new.field == name)
                .map(|new| new.text.as_str());
            let Some(field) = self.control.head().get(name) else {
                edits.extend(new.map(|new| self.new_field(name, new)));
                continue;
            };
            let entries = entries_of(field);
            let is_removed = |entry: &WrittenRelation| {
                removed == Some(name_in(entry.text)) && !entry.text.contains('|')
            };
            for index in (0..entries.len()).filter(|&index| is_removed(&entries[index])) {
                edits.extend(match new.take() {
                    Some(new) => vec![Edit::replace(entries[index].range.clone(), new)],
                    None => self.removal(field, &entries, index),
                });
            }
            edits.extend(new.map(|new| self.insertion(field, &entries, new)));
        }
        edits
    }

    /// Inserts `new` in alphabetical order, but after debhelper's own entry. The new entry gets its
    /// own line if the other entries have theirs.
    fn insertion(&self, field: &Field, entries: &[WrittenRelation], new: &str) -> Edit {
        let comes_first = |entry: &&WrittenRelation| {
            entry.text.starts_with("debhelper") || name_in(entry.text) < new
        };
        let Some(previous) = entries
            .iter()
            .take_while(comes_first)
            .last()
            .or(entries.first())
        else {
            return Edit::insert(
                value_at(field),
                format!(" {new}{}", if field.value.is_empty() { "" } else { "," }),
            );
        };
        let indent = entries
            .iter()
            .find_map(|entry| self.indent_at(entry.range.start));
        let comma = previous.comma;
        let ends_line = self
            .rest_of_line(comma.map_or(previous.range.end, |comma| comma + 1))
            .trim()
            .is_empty();
        match indent {
            Some(indent) if ends_line => Edit::insert(
                previous.range.end,
                format!(",{}{indent}{new}", line_end(&self.text)),
            ),
            _ => Edit::insert(previous.range.end, format!(", {new}")),
        }
    }

    /// Removes an entry and one comma. The entry's line is removed too if nothing else is on it.
    fn removal(&self, field: &Field, entries: &[WrittenRelation], index: usize) -> Vec<Edit> {
        // An empty field stays if it has comments, which would otherwise land in another field.
        let with_comments = field.range.start..self.end_with_commented_entries(field);
        if entries.len() == 1 && !self.text[with_comments].contains('#') {
            return vec![Edit::delete(self.lines_of(field))];
        }
        let entry = &entries[index];
        let (mut range, mut edits) = (entry.range.clone(), Vec::new());
        match (
            entry.comma,
            entries[..index].last().and_then(|previous| previous.comma),
        ) {
            (Some(after), _) => range.end = after + 1,
            (None, Some(before)) if self.text[before..range.start].contains('\n') => {
                edits.push(Edit::delete(self.with_blanks(before..before + 1)));
            }
            (None, before) => range.start = before.unwrap_or(range.start),
        }
        edits.push(Edit::delete(self.with_blanks(range)));
        edits
    }

    /// Widens a range that is to be deleted by the white space around it. A line of white space
    /// that was left behind would end the stanza.
    fn with_blanks(&self, Range { start, end }: Range<usize>) -> Range<usize> {
        let rest = self.rest_of_line(end);
        match (self.indent_at(start), rest.trim().is_empty()) {
            (Some(indent), true) => start - indent.len()..end + rest.len(),
            (None, true) => self.text[..start].trim_end_matches([' ', '\t']).len()..end,
            (_, false) => start..end + rest.len() - rest.trim_start().len(),
        }
    }

    /// Adds a field with one relation after Build-Depends, with the same layout as Build-Depends.
    fn new_field(&self, name: &str, relation: &str) -> Edit {
        let (head, line_end) = (self.control.head(), line_end(&self.text));
        let model = head.get(BUILD_DEPENDS);
        let at = model
            .or(head.fields.last())
            .map_or(0, |field| self.end_with_commented_entries(field));
        let indent = model.and_then(|model| self.indent_at(value_at(model)));
        let gap = indent.map_or(" ".to_owned(), |indent| format!("{line_end}{indent}"));
        let comma = if model.is_some_and(|model| model.value.ends_with(',')) {
            ","
        } else {
            ""
        };
        let before = if self.text[..at].ends_with('\n') {
            ""
        } else {
            line_end
        };
        Edit::insert(
            at,
            format!("{before}{name}:{gap}{relation}{comma}{line_end}"),
        )
    }

    /// Returns the indent of the line, if the text at `offset` is the first on its line.
    fn indent_at(&self, offset: usize) -> Option<&str> {
        let before = &self.text[..offset];
        let line_start = before.trim_end_matches([' ', '\t']);
        line_start
            .ends_with('\n')
            .then(|| &before[line_start.len()..])
    }

    /// Returns the range of all the lines of `field`, including the last line end.
    pub fn lines_of(&self, field: &Field) -> Range<usize> {
        field.range.start..field.range.end + self.rest_of_line(field.range.end).len()
    }

    /// Returns the offset after the last line of `field`, counting the entries at its end that are
    /// commented out, such as `# libfoo-dev,`. Any other comment belongs to the next field.
    fn end_with_commented_entries(&self, field: &Field) -> usize {
        let mut end = self.lines_of(field).end;
        let mut offset = end;
        for line in self.text[offset..].split_inclusive('\n') {
            let Some(comment) = line.trim_start().strip_prefix('#') else {
                break;
            };
            offset += line.len();
            let is_indented =
                !line.starts_with('#') || comment.starts_with('\t') || comment.starts_with("  ");
            let before_remark = comment.split('#').next().unwrap_or_default();
            let is_entry = Dependency::parse_field(before_remark).is_ok_and(|it| !it.is_empty());
            if is_indented || is_entry {
                end = offset;
            }
        }
        end
    }

    fn rest_of_line(&self, from: usize) -> &str {
        self.text[from..]
            .split_inclusive('\n')
            .next()
            .unwrap_or_default()
    }
}
