//! Compares the targets field of a binary package with the package's GPU code.

use super::device_code::{self, Runtime};
use crate::checks::debian::field;
use crate::checks::lint::finding::{Code, Finding};
use crate::checks::verify::{BuiltFiles, code_targets, common_targets, is_toolchains_own};
use crate::debian::control::Stanza;
use crate::debian::package::{Package, TARGETS_FIELD};
use crate::diagnostic::Result;
use crate::targets::{TargetList, Vendor};

/// Returns the targets that a package declares, or else the targets of its GPU code. The result is empty
/// if the package is not to be compared with any list.
pub fn built_for(package: &Package, files: &BuiltFiles) -> Result<TargetList> {
    if package.declares_targets() || is_toolchains_own(package) {
        return package.targets();
    }
    let code = code_targets(files);
    Ok(if code.is_complete {
        code.targets
    } else {
        TargetList::default()
    })
}

/// Compares the GPU code of a package with its targets field.
pub fn check(package: &Package, control: &Stanza, files: &BuiltFiles) -> Result<Vec<Finding>> {
    let declared = package.targets()?;
    if declared.is_empty() {
        return Ok(without_field(package, control, files));
    }
    let mut findings = device_code::against(files, Vendor::Amd, &declared, "the package's field");
    findings.extend(device_code::none_examined(files));
    Ok(findings)
}

/// Checks a package that has no targets field. Each file must have the targets that the other files
/// have.
fn without_field(package: &Package, control: &Stanza, files: &BuiltFiles) -> Vec<Finding> {
    if is_toolchains_own(package) {
        // The package needs no particular target, but its directories for single GPUs must still agree.
        return device_code::missing(files, Vendor::Amd, &TargetList::default(), "", Runtime::Any);
    }
    let targets = code_targets(files).targets;
    let (common, title) = (common_targets(&targets), "the rest of the package");
    let mut findings = device_code::missing(files, Vendor::Amd, &common, title, Runtime::Debians);

    let (name, proper) = (package.name(), TARGETS_FIELD);
    let is_misspelt =
        |name: &&str| field::resembles_targets_field(name) && !name.eq_ignore_ascii_case(proper);
    let mut names = control.fields.iter().map(|field| field.name.as_str());
    if let Some(misspelt) = names.find(is_misspelt) {
        let message = format!(
            "{name} has the field {misspelt}, which no tool reads; \
             remove the field, and build-depend on dh-sequence-rocm"
        );
        findings.push(Code::MisspelledArchitectureField.on(&files.path, message));
    } else if !targets.is_empty() {
        let message = format!(
            "{name} has GPU code for {targets}, but no {proper} field; build-depend on dh-sequence-rocm"
        );
        findings.push(Code::MissingArchitectureField.on(&files.path, message));
    }
    findings
}
