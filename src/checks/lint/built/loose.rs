//! Files, directories and archives that are not Debian packages.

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

/// Loose files take their list and their overrides from the source tree, if one is named.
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

    let (mut findings, mut at_fault) = (Vec::new(), HashSet::new());
    for container in loose {
        let carried = notes
            .recover(Overrides::carried_by(container))
            .unwrap_or_default();
        for vendor in vendors.clone() {
            let mut found = against_expected(container, vendor, &expected, notes);
            carried.drop_excused(&mut found, of_tree, "");
            if !found.is_empty() {
                at_fault.insert((&container.path, vendor));
            }
            findings.append(&mut found);
        }
    }

    // Each directory and archive must have code by itself. Single files count together.
    let is_collection =
        |container: &&BuiltFiles| matches!(container.shape, Shape::Directory | Shape::Archive);
    let (collections, files): (Vec<&BuiltFiles>, Vec<&BuiltFiles>) =
        loose.iter().partition(is_collection);
    let mut empty = Vec::new();
    for group in collections.chunks(1).chain([&files[..]]) {
        for vendor in vendors.clone() {
            let in_packages = group.iter().any(|container| {
                let is_inside = |deb: &&Deb| {
                    let rest = deb
                        .container
                        .path
                        .strip_prefix(container.path.trim_end_matches('/'));
                    rest.is_some_and(|rest| rest.starts_with(['/', ':']))
                };
                binaries
                    .debs
                    .iter()
                    .filter(is_inside)
                    .any(|deb| deb.container.may_hold(vendor))
            });
            // If a Tensile directory has lost all its code, one finding says so already.
            let is_told = |container: &&BuiltFiles| at_fault.contains(&(&container.path, vendor));
            if failures(notes) == 0 && !in_packages && !group.iter().any(is_told) {
                empty.extend(without_code(group, vendor, &expected));
            }
        }
    }
    Overrides::default().drop_excused(&mut empty, of_tree, "");
    findings.append(&mut empty);
    Ok(findings)
}

fn against_expected(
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

/// The finding for containers of which none has code of `vendor` that was read.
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
