//! A source tree: debian/rules and debian/control, each by itself and against each other.

use std::fs;
use std::path::{Path, PathBuf};

use super::rules::{Rules, Tool};
use super::{Code, Finding, field, upstream};
use crate::debian::{Control, FIELD, Field};
use crate::diagnostic::join;
use crate::diagnostic::{Notes, Result};
use crate::input::{Input, MIB, is_absent};
use crate::targets::{Target, is_separator};

const ADDON_PACKAGE: &str = "dh-sequence-rocm";

pub fn check(tree: &Path, notes: &mut Notes) -> Result<Vec<Finding>> {
    let debian: PathBuf = tree.strip_prefix(".").unwrap_or(tree).join("debian");
    let control = Control::read_source(&debian.join("control"))?;
    let fields =
        control.dependencies(&["Build-Depends", "Build-Depends-Arch", "Build-Depends-Indep"]);
    let build_dependencies: Option<Vec<String>> = (notes.recover(fields)).map(|all| {
        all.iter()
            .flat_map(|entry| &entry.0)
            .map(|r| r.name().to_owned())
            .collect()
    });

    let stanzas = [&control.head].into_iter().chain(&control.binaries);
    let attempts: Vec<&Field> = stanzas
        .flat_map(|s| &s.0)
        .filter(|f| field::is_attempt(&f.name))
        .collect();
    let mut findings: Vec<Finding> = attempts
        .iter()
        .filter_map(|f| check_field(&control.name, f))
        .collect();

    let rules_path = debian.join("rules");
    if is_absent(&rules_path) {
        notes.warn(format!(
            "{}: no such file, so only the control file is checked",
            rules_path.display()
        ));
        return Ok(findings);
    }
    let substvars: Vec<&str> = attempts
        .iter()
        .flat_map(|f| substvars_in(&f.value))
        .chain([field::SUBSTVAR])
        .collect();
    let Some(mut rules) = notes.recover(Rules::read(&rules_path, &substvars)) else {
        return Ok(findings);
    };

    findings.append(&mut rules.findings);
    findings.extend(ignored_variable(tree, &rules));
    if let Some(build_dependencies) = &build_dependencies {
        findings.extend(missing_build_dependencies(&rules, build_dependencies));
        let has_addon = rules.tools.contains_key(&Tool::Addon)
            || build_dependencies.iter().any(|d| d == ADDON_PACKAGE);
        for field in attempts
            .iter()
            .filter(|f| field::reaches_the_package(&f.name))
        {
            let is_set = |name: &&str| {
                has_addon && *name == field::SUBSTVAR
                    || rules.may_set(name)
                    || is_set_in(&debian, name)
            };
            findings.extend(substvars_in(&field.value).find(|name| !is_set(name)).map(|name| {
                let message = format!(
                    "expected the build to set ${{{name}}}, found nothing that does, so dpkg omits the field; \
                     build-depend on {ADDON_PACKAGE} and write '{}'",
                    field::model_line()
                );
                Code::MissingSubstvar.at(&control.name, field.line, message)
            }));
        }
        if attempts.is_empty() && (has_addon || rules.sets_targets) {
            let line = control
                .binaries
                .first()
                .unwrap_or(&control.head)
                .0
                .first()
                .map(|field| field.line);
            let message = format!(
                "expected {FIELD}, as the build chooses GPU targets, found none; add '{}' to each package with device code",
                field::model_line()
            );
            findings.push(Code::MissingArchitectureField.at(&control.name, line, message));
        }
    }
    findings.sort_by(|a, b| (&a.path, a.line, a.code).cmp(&(&b.path, b.line, b.code)));
    Ok(findings)
}

fn check_field(path: &str, field: &Field) -> Option<Finding> {
    let fix = field::model_line();
    if !field::reaches_the_package(&field.name) {
        let message = format!(
            "expected XB-{FIELD}, found {}, which dpkg drops or renames; write '{fix}'",
            field.name
        );
        return Some(Code::MisspelledArchitectureField.at(path, field.line, message));
    }
    let literal = join(
        field
            .value
            .split(is_separator)
            .filter(|item| item.parse::<Target>().is_ok()),
        " ",
    );
    let message =
        format!("expected the field to follow the build's list, found {literal}; write '{fix}'");
    (!literal.is_empty()).then(|| Code::HardcodedTargets.at(path, field.line, message))
}

fn substvars_in(value: &str) -> impl Iterator<Item = &str> {
    let names = value
        .split("${")
        .skip(1)
        .filter_map(|rest| Some(rest.split_once('}')?.0));
    // dpkg sets these itself.
    names.filter(|name| !matches!(*name, "" | "Space" | "Tab" | "Newline"))
}

/// Whether a substvars file or a script in debian/ sets the substvar.
fn is_set_in(debian: &Path, name: &str) -> bool {
    let is_prose = |file: &str| {
        ["changelog", "control", "rules", "README", "NEWS"]
            .iter()
            .any(|p| file.starts_with(p))
    };
    fs::read_dir(debian)
        .into_iter()
        .flatten()
        .flatten()
        .any(|entry| {
            let path = entry.path();
            path.is_file()
                && !is_prose(&entry.file_name().to_string_lossy())
                && Input::File(path)
                    .read_text(MIB)
                    .is_ok_and(|text| field::assigns(&text, name))
        })
}

fn missing_build_dependencies(rules: &Rules, declared: &[String]) -> Vec<Finding> {
    let missing = rules.tools.iter().filter_map(|(tool, &line)| {
        let (name, providers): (_, &[&str]) = match tool {
            Tool::Ours => ("rocm-target-archs", &["rocm-target-archs", ADDON_PACKAGE]),
            Tool::Addon => ("dh_rocm", &[ADDON_PACKAGE, "rocm-target-archs"]),
            Tool::Peer => ("rocm-target-arch", &["pkg-rocm-tools"]),
        };
        let message = format!(
            "expected a build dependency that provides {name}, found none; add {} to Build-Depends",
            providers[0]
        );
        (!declared
            .iter()
            .any(|package| providers.contains(&package.as_str())))
        .then(|| Code::MissingBuildDependency.at(&rules.name, line, message))
    });
    missing.collect()
}

fn ignored_variable(tree: &Path, rules: &Rules) -> Option<Finding> {
    let line = *rules
        .cmake_variables
        .values()
        .min()
        .filter(|_| !rules.may_steer_otherwise)?;
    let readable = upstream::readable_variables(tree)?;
    let message = format!(
        "expected {}, which upstream's CMake files read, found only {}; pass $(ROCM_TARGET_ARCHS_CMAKE_FLAGS), which sets all three",
        join(&readable, " or "),
        join(rules.cmake_variables.keys(), " and ")
    );
    (!rules
        .cmake_variables
        .keys()
        .any(|name| readable.contains(name)))
    .then(|| Code::IgnoredVariable.at(&rules.name, line, message))
}
