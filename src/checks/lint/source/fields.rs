//! The findings on the targets field in debian/control.

use super::tree::Tree;
use crate::checks::debian::field::{self, substvars_in};
use crate::checks::debian::names::ADDON_PACKAGE;
use crate::checks::lint::finding::{Code, Finding};
use crate::checks::rules::Rules;
use crate::debian::control::Field;
use crate::debian::package::TARGETS_FIELD;
use crate::targets::Target;
use crate::targets::list::is_separator;

fn finding(tree: &Tree, code: Code, found: &Field, fault: &str) -> Finding {
    let message =
        format!("{fault}; remove the line, and let dh_rocm (from {ADDON_PACKAGE}) write the field");
    code.at(tree.control.place(found.line), message)
}

/// Checks the name and the value of each targets field.
pub fn check_fields(tree: &Tree) -> Vec<Finding> {
    let check = |found: &Field| {
        if !field::lands_as(&found.name, TARGETS_FIELD) {
            let fault = format!(
                "dpkg does not copy {} into the binary package as {TARGETS_FIELD}",
                found.name
            );
            return Some(finding(
                tree,
                Code::MisspelledArchitectureField,
                found,
                &fault,
            ));
        }
        let mut items = found.value.split(is_separator);
        let is_literal = items.any(|item| item.parse::<Target>().is_ok());
        is_literal.then(|| {
            finding(
                tree,
                Code::HardcodedTargets,
                found,
                "this field has a hardcoded list of targets",
            )
        })
    };
    tree.targets_fields.iter().filter_map(check).collect()
}

/// Reports a source package that chooses targets and declares none.
pub fn missing_field(tree: &Tree, rules: &Rules, remedy: &str) -> Option<Finding> {
    if rules.uses.is_empty() || tree.runs_dh_rocm() || !tree.targets_fields.is_empty() {
        return None;
    }
    let stanza = tree.control.stanzas.get(1).unwrap_or(tree.control.head());
    let message = format!(
        "debian/rules chooses GPU targets, but no binary package declares them \
         in {TARGETS_FIELD}; {remedy}"
    );
    Some(Code::MissingArchitectureField.at(tree.control.place(stanza.fields[0].line), message))
}

/// Reports each targets field whose substvar is never set. A substvar counts as set if
/// debian/rules, or a script or substvars file in debian/, assigns to its name.
pub fn missing_substvars(tree: &Tree, rules: &Rules) -> Vec<Finding> {
    let mut fields = Vec::from_iter(&tree.targets_fields);
    fields.retain(|found| field::lands_as(&found.name, TARGETS_FIELD));
    if fields.is_empty() || !rules.unseen.is_empty() || tree.runs_dh_rocm() {
        return Vec::new();
    }
    let texts = tree.scripts();
    let words = texts
        .iter()
        .flat_map(|text| text.split([' ', '\t', '\n', '"', '\'']));
    let assigned = words.filter_map(|word| Some(word.split_once('=')?.0.trim_start_matches("-V")));
    let set = std::collections::HashSet::<&str>::from_iter(
        assigned.map(|name| name.trim_end_matches(['?', '!'])),
    );

    let findings = fields.iter().filter_map(|found| {
        let name = substvars_in(&found.value).find(|name| !set.contains(name))?;
        let fault = format!("nothing sets the substvar ${{{name}}}, so dpkg omits this field");
        Some(finding(tree, Code::MissingSubstvar, found, &fault))
    });
    findings.collect()
}
