//! The findings on the architecture field in debian/control.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use super::tree::Tree;
use crate::checks::debian::field;
use crate::checks::debian::names::ADDON_PACKAGE;
use crate::checks::lint::finding::{Code, Finding};
use crate::checks::makefile::{Rules, Sink};
use crate::debian::control::Field;
use crate::debian::package::ARCHITECTURE_FIELD;
use crate::input::{MIB, read_text};
use crate::targets::Target;
use crate::targets::list::is_separator;

fn proper_line() -> String {
    field::control_line(ARCHITECTURE_FIELD, field::ARCHITECTURE_SUBSTVAR)
}

/// Each field's spelling and value.
pub fn check_fields(tree: &Tree) -> Vec<Finding> {
    let check = |found: &Field| {
        let (place, line) = (tree.control.place(found.line), proper_line());
        if !field::lands_as(&found.name, ARCHITECTURE_FIELD) {
            let message = format!("dpkg drops or renames {}; write '{line}'", found.name);
            return Some(Code::MisspelledArchitectureField.at(place, message));
        }
        let mut items = found.value.split(is_separator);
        let is_literal = items.any(|item| item.parse::<Target>().is_ok());
        let message = format!("this field has a literal list of targets; write '{line}'");
        is_literal.then(|| Code::HardcodedTargets.at(place, message))
    };
    tree.architecture_fields().filter_map(check).collect()
}

pub fn missing_field(tree: &Tree, rules: &Rules) -> Option<Finding> {
    let is_pinned = rules
        .settings
        .iter()
        .any(|setting| setting.unpinned.is_none());
    if !(is_pinned || rules.first_query().is_some())
        || tree.runs_dh_rocm()
        || tree.architecture_fields().next().is_some()
    {
        return None;
    }
    let stanza = tree
        .control
        .binaries()
        .first()
        .unwrap_or(tree.control.head());
    let message = format!(
        "the build chooses GPU targets, and no package declares them; \
         put {ADDON_PACKAGE} in Build-Depends-Arch"
    );
    Some(Code::MissingArchitectureField.at(tree.control.place(stanza.line()), message))
}

pub fn missing_substvars(tree: &Tree, rules: &Rules) -> Vec<Finding> {
    let fields = tree
        .architecture_fields()
        .filter(|found| field::lands_as(&found.name, ARCHITECTURE_FIELD));
    let fields: Vec<&Field> = fields.collect();
    if fields.is_empty() || rules.is_partial() {
        return Vec::new();
    }
    let mut set = set_by_files(&tree.path.join("debian"));
    set.extend(rules.bodies().flat_map(assigned_in));
    set.extend(
        rules
            .settings
            .iter()
            .filter_map(|setting| match &setting.sink {
                Sink::Substvar(name) => Some(name.clone()),
                _ => None,
            }),
    );
    if tree.runs_dh_rocm() {
        set.insert(field::ARCHITECTURE_SUBSTVAR.to_owned());
    }

    let findings = fields.iter().filter_map(|found| {
        let name = field::substvars_in(&found.value).find(|name| !set.contains(*name))?;
        let message = format!(
            "nothing sets ${{{name}}}, so dpkg omits this field; \
             remove the line, and put {ADDON_PACKAGE} in Build-Depends-Arch"
        );
        Some(Code::MissingSubstvar.at(tree.control.place(found.line), message))
    });
    findings.collect()
}

/// The substvars that the substvars files and the scripts in debian/ set.
fn set_by_files(debian: &Path) -> HashSet<String> {
    let is_prose = |name: &str| {
        ["changelog", "control", "rules", "README", "NEWS"]
            .iter()
            .any(|start| name.starts_with(start))
    };
    let entries = fs::read_dir(debian).into_iter().flatten().flatten();
    let files = entries.filter(|entry| !is_prose(&entry.file_name().to_string_lossy()));
    files
        .filter_map(|entry| read_text(&entry.path(), MIB).ok())
        .flat_map(|text| assigned_in(&text))
        .collect()
}

fn assigned_in(text: &str) -> Vec<String> {
    let lines = text
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'));
    let words = lines.flat_map(|line| line.split([' ', '\t', '"', '\'']));
    let names = words.filter_map(field::assigned_substvar);
    names
        .map(|name| name.trim_start_matches("-V").to_owned())
        .collect()
}
