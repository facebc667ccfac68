//! Checks the *loose* inputs: built files, directories and archives that are not binary packages.

use std::collections::HashSet;

use super::device_code::{self, Runtime};
use super::inputs::{Binaries, Deb};
use crate::checks::container::Shape;
use crate::checks::lint::expected::{Expected, Lists, Provenance, SuiteSource};
use crate::checks::lint::finding::{Code, Finding};
use crate::checks::lint::overrides::Overrides;
use crate::checks::lint::source::Tree;
use crate::checks::messages::failures;
use crate::checks::verify::BuiltFiles;
use crate::diagnostic::{Notes, Result};
use crate::targets::Vendor;

/// If exactly one source tree was given too, the loose inputs get the list and the overrides of
/// that tree.
pub fn check_loose(
    binaries: &Binaries,
    trees: &[Tree],
    lists: &mut Lists,
    notes: &mut Notes,
) -> Result<Vec<Finding>> {
    let loose = &binaries.loose;
    if loose.is_empty() {
        return Ok(Vec::new());
    }
    let tree = match trees {
        [only] => Some(only),
        _ => None,
    };
    let of_tree = tree.map(|tree| &tree.overrides);
    let expected = lists.expected(
        Provenance {
            tree,
            suite: &SuiteSource::BuildOnThisSystem,
        },
        None,
        notes,
    )?;
    let vendors = Vendor::BOTH
        .into_iter()
        .filter(|vendor| !expected.allowed.of_vendor(*vendor).is_empty());

    let (mut findings, mut with_findings) = (Vec::new(), HashSet::new());
    for container in loose {
        let carried = notes
            .recover(Overrides::carried_by(container))
            .unwrap_or_default();
        for vendor in vendors.clone() {
            let mut found = check_targets(container, vendor, &expected, notes);
            carried.drop_excused(&mut found, of_tree, "");
            if !found.is_empty() {
                with_findings.insert((&container.path, vendor));
            }
            findings.append(&mut found);
        }
    }

    // Each directory and each archive must have GPU code by itself. Among the single files, one
    // file with GPU code is enough.
    let is_collection =
        |container: &&BuiltFiles| matches!(container.shape, Shape::Directory | Shape::Archive);
    let (collections, files): (Vec<&BuiltFiles>, Vec<&BuiltFiles>) =
        loose.iter().partition(is_collection);
    let mut on_lack_of_code = Vec::new();
    for group in collections.chunks(1).chain([&files[..]]) {
        for vendor in vendors.clone() {
            let in_packages = group
                .iter()
                .any(|container| has_package_with_code(container, &binaries.debs, vendor));
            // If a kernel directory has lost all its GPU code, missing-device-code has already
            // reported that.
            let has_finding =
                |container: &&BuiltFiles| with_findings.contains(&(&container.path, vendor));
            if failures(notes) == 0 && !in_packages && !group.iter().any(has_finding) {
                on_lack_of_code.extend(without_code(group, vendor, &expected));
            }
        }
    }
    Overrides::default().drop_excused(&mut on_lack_of_code, of_tree, "");
    findings.append(&mut on_lack_of_code);
    Ok(findings)
}

/// True if one of `debs` lies inside `container`, and may have GPU code of `vendor`.
fn has_package_with_code(container: &BuiltFiles, debs: &[Deb], vendor: Vendor) -> bool {
    let root = container.path.trim_end_matches('/');
    debs.iter().any(|deb| {
        let rest = deb.container.path.strip_prefix(root);
        rest.is_some_and(|rest| rest.starts_with(['/', ':'])) && deb.container.may_hold(vendor)
    })
}

/// Compares a container with its list. If lint is not sure of the list, missing targets give only a
/// remark.
fn check_targets(
    container: &BuiltFiles,
    vendor: Vendor,
    expected: &Expected,
    notes: &mut Notes,
) -> Vec<Finding> {
    let mut findings = device_code::missing(
        container,
        vendor,
        &expected.required,
        &expected.title,
        Runtime::Any,
    );
    match &expected.uncertainty {
        None => findings.extend(device_code::undeclared(
            container,
            vendor,
            &expected.allowed,
            &expected.title,
        )),
        Some(uncertainty) if !findings.is_empty() => {
            notes.remark(format!(
                "{}: lacks some targets of {}; this may be right, because {uncertainty}",
                container.path, expected.title
            ));
            findings.clear();
        }
        Some(_) => {}
    }
    findings
}

/// Gives `no-device-code` or `unread-device-code` if no GPU code of `vendor` was found in any
/// container of `group`.
fn without_code(group: &[&BuiltFiles], vendor: Vendor, expected: &Expected) -> Option<Finding> {
    let (first, title) = (group.first()?, &expected.title);
    if group.iter().any(|container| container.holds(vendor)) {
        return None;
    }
    if let Some(unread) = group
        .iter()
        .find_map(|container| device_code::unread(container, vendor))
    {
        return Some(unread);
    }
    let others = if group.len() > 1 {
        " or in any other file that you gave"
    } else {
        ""
    };
    let message = format!(
        "no {vendor} GPU code was found here{others}, although {title} has {vendor} targets; \
         enable the GPU build, or give the path of the built files"
    );
    Some(Code::NoDeviceCode.on(&first.path, message))
}
