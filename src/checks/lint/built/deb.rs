//! A binary package: its field against its device code.

use super::device_code::{self, Runtime};
use crate::checks::container::Container;
use crate::checks::debian::field;
use crate::checks::lint::finding::{Code, Finding};
use crate::checks::messages::all_targets;
use crate::checks::verify::{held_by, is_toolchains_own};
use crate::debian::control::Stanza;
use crate::debian::package::{ARCHITECTURE_FIELD, Package};
use crate::diagnostic::Result;
use crate::targets::{TargetList, Vendor};

/// The targets by which a package is compared with its list: those that it declares, or else
/// those of its code. Empty if it is not compared.
pub fn built_for(package: &Package, container: &Container) -> Result<TargetList> {
    if package.declares_targets() || is_toolchains_own(package) {
        return package.targets();
    }
    let held = Some(held_by(container)).filter(|held| held.is_all);
    Ok(held.map(|held| held.targets).unwrap_or_default())
}

pub fn check(package: &Package, control: &Stanza, container: &Container) -> Result<Vec<Finding>> {
    let declared = package.targets()?;
    if declared.is_empty() {
        return Ok(without_field(package, control, container));
    }
    let title = "the package's field";
    let mut findings = device_code::against(container, Vendor::Amd, &declared, title);
    if container.may_hold(Vendor::Amd) && !container.holds(Vendor::Amd) {
        findings.extend(device_code::unread(container, Vendor::Amd));
    }
    Ok(findings)
}

fn without_field(package: &Package, control: &Stanza, container: &Container) -> Vec<Finding> {
    if is_toolchains_own(package) {
        // No target is asked of it, but its directories for single GPUs must still agree.
        return device_code::missing(
            container,
            Vendor::Amd,
            &TargetList::default(),
            "",
            Runtime::Any,
        );
    }
    let held = held_by(container).targets;
    let compiled = held.iter().filter(|target| !target.is_spirv());
    let in_common = TargetList::buildable(compiled.cloned().collect());
    let mut findings = device_code::missing(
        container,
        Vendor::Amd,
        &in_common,
        "the rest of the package",
        Runtime::Debians,
    );

    let (name, proper) = (package.name(), ARCHITECTURE_FIELD);
    let is_misspelt =
        |name: &&str| field::resembles_architecture(name) && !name.eq_ignore_ascii_case(proper);
    if let Some(misspelt) = control
        .fields
        .iter()
        .map(|field| field.name.as_str())
        .find(is_misspelt)
    {
        let message = format!(
            "{name} has {misspelt}, which no tool reads; remove it, and build-depend on dh-sequence-rocm"
        );
        findings.push(Code::MisspelledArchitectureField.on(&container.path, message));
    } else if !held.is_empty() {
        let message = format!(
            "{name} has code for {} and no {proper} field; build-depend on dh-sequence-rocm",
            all_targets(&held)
        );
        findings.push(Code::MissingArchitectureField.on(&container.path, message));
    }
    findings
}
