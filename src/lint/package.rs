//! A binary package: its field against its device code and against the list.

use std::path::{Path, PathBuf};

use super::built::{self, Standard};
use super::{Code, Expected, Finding, field};
use crate::debian::{Control, FIELD};
use crate::device_code::Container;
use crate::diagnostic::{Error, Result, quote};
use crate::targets::TargetList;

/// Packages that wrap a ROCm library depend on one of these, and hold no code themselves.
const ROCM_LIBRARIES: [&str; 4] = ["libamdhip64", "libroc", "libhip", "libhsa"];

pub fn check(package: &Container, control: &Control, expected: &Expected) -> Result<Vec<Finding>> {
    let (path, stanza) = (&package.path, &control.head);
    let declared = TargetList::parse_field(stanza.value(FIELD).unwrap_or_default())
        .map_err(|e| Error::at(format!("{}: {FIELD}", control.name), e))?;
    let fix = field::model_line();

    if declared.is_empty() {
        let mut findings = built::check(package, &Standard::OtherFiles);
        let held: TargetList = package
            .files
            .iter()
            .flat_map(|file| file.code.bundles.keys().flatten())
            .cloned()
            .collect();
        let mut names = stanza.0.iter().map(|field| &field.name);
        if let Some(name) =
            names.find(|name| field::is_attempt(name) && !name.eq_ignore_ascii_case(FIELD))
        {
            let message = format!(
                "expected {FIELD}, found {name}, which no tool reads; write '{fix}' in debian/control"
            );
            findings.push(Code::MisspelledArchitectureField.at(path, None, message));
        } else if !held.is_empty() {
            let message = format!(
                "expected {FIELD} to declare its code for {}, found no such field; add '{fix}' to debian/control",
                held.sorted()
            );
            findings.push(Code::MissingArchitectureField.at(path, None, message));
        }
        return Ok(findings);
    }

    let mut findings = built::check(package, &Standard::Field(&declared));
    if package.files.is_empty() && !package.has_damage && !wraps_a_library(control)? {
        let message = format!(
            "expected code for {declared}, as {FIELD} declares, found none and no dependency on a ROCm library; \
             enable the GPU build or remove the field"
        );
        findings.push(Code::FieldWithoutDeviceCode.at(path, None, message));
    }
    let names = (
        stanza.value("Package").unwrap_or(path),
        stanza.value("Source").unwrap_or_default(),
    );
    findings.extend(field::staleness((path, None), names, &declared, expected));
    Ok(findings)
}

/// Whether it depends on a ROCm library, or on a package of its own source and version.
fn wraps_a_library(control: &Control) -> Result<bool> {
    // After a binNMU, Source has the version of the siblings that were not rebuilt.
    let source_version = control
        .head
        .value("Source")
        .and_then(|source| source.split(['(', ')']).nth(1));
    let own_versions = [control.head.value("Version"), source_version];
    let dependencies = control.dependencies(&["Depends", "Pre-Depends"])?;
    Ok(dependencies
        .iter()
        .flat_map(|dependency| &dependency.0)
        .any(|relation| {
            ROCM_LIBRARIES
                .iter()
                .any(|prefix| relation.name().starts_with(prefix))
                || relation
                    .exact_version()
                    .is_some_and(|v| own_versions.contains(&Some(&v)))
        }))
}

/// The binary packages that a .changes file lists (Policy 5.6.21). They lie beside it.
pub fn in_changes(path: &Path) -> Result<Vec<PathBuf>> {
    let changes = Control::read(path)?;
    let files = (changes.head.get("Files")).ok_or_else(|| {
        Error::at(
            &changes.name,
            "no Files field; make the file with dpkg-genchanges",
        )
    })?;
    let mut packages = Vec::new();
    for line in files.value.lines() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [_md5, _size, _section, _priority, name] if !name.contains('/') => {
                if [".deb", ".udeb", ".ddeb"]
                    .iter()
                    .any(|extension| name.ends_with(extension))
                {
                    packages.push(path.with_file_name(name));
                }
            }
            _ => {
                let problem = format!(
                    "{} is not 'md5 size section priority file-name'",
                    quote(line)
                );
                return Err(Error::at(
                    format!("{}:{}: Files", changes.name, files.line),
                    problem,
                ));
            }
        }
    }
    Ok(packages)
}
