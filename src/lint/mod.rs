//! `lint`: the list held against packaging, built code and package indices.
//!
//! A false alarm costs more than a miss, so what cannot be judged gets no finding.

mod built;
mod field;
mod finding;
mod index;
mod list_file;
mod package;
mod rules;
mod source;
mod upstream;

use std::path::{Path, PathBuf};

pub use finding::{Code, Finding, Severity};

use crate::device_code::{Progress, Shape, scan};
use crate::diagnostic::{Error, Notes, Result};
use crate::input::{Input, is_absent};
use crate::query::Query;
use crate::targets::{TargetList, Vendor};

#[derive(Debug)]
pub struct Lint {
    pub paths: Vec<PathBuf>,
    pub packages: Option<Input>,
    pub allowed: Vec<Code>,
}

/// The AMD targets that a build should have, and where they come from.
struct Expected<'a> {
    targets: TargetList,
    origin: &'a str,
}

impl Lint {
    /// An input that cannot be read is noted as a failure, and the others are still checked.
    pub fn findings(
        mut self,
        query: Query,
        progress: Progress,
        notes: &mut Notes,
    ) -> Result<Vec<Finding>> {
        if self.paths.is_empty() && self.packages.is_none() {
            if is_source_tree(Path::new(".")) {
                self.paths.push(".".into());
            } else if !query.sources.names_a_file() {
                let problem =
                    "no debian/control here; name a source tree, a package or a built file";
                return Err(Error::at("lint", problem));
            }
        }

        let list = query.answer(notes)?;
        let expected = Expected {
            targets: list.targets.of_vendor(Vendor::Amd),
            origin: &list.origin,
        };
        let mut findings: Vec<Finding> = list.file.iter().flat_map(list_file::check).collect();
        for path in &self.paths {
            let checked = check_path(path, &expected, progress, notes);
            findings.extend(notes.recover(checked).into_iter().flatten());
        }
        if let Some(packages) = &self.packages {
            findings.extend(index::check(packages, &expected, notes));
        }
        findings.retain(|finding| !self.allowed.contains(&finding.code));
        Ok(findings)
    }
}

fn is_source_tree(path: &Path) -> bool {
    path.is_dir()
        && ["debian/control", "debian/rules"]
            .iter()
            .any(|file| !is_absent(&path.join(file)))
}

fn check_path(
    path: &Path,
    expected: &Expected,
    progress: Progress,
    notes: &mut Notes,
) -> Result<Vec<Finding>> {
    if is_source_tree(path) {
        return source::check(path, notes);
    }
    // Taken for a staged folder, it would pass without its rules having been read.
    if path.join("control").is_file() && path.join("rules").is_file() {
        return Err(Error::at(
            path.display(),
            "this is a debian/ folder; name the source tree above it",
        ));
    }
    let paths = match path.extension() {
        Some(extension) if extension == "changes" => package::in_changes(path)?,
        _ => vec![path.to_owned()],
    };

    let mut findings = Vec::new();
    let containers: Vec<_> = paths
        .iter()
        .flat_map(|path| scan(path, progress, notes))
        .collect();
    for container in &containers {
        for file in &container.files {
            if let Some(reason) = &file.code.unread {
                notes.warn(format!("{}: unread, so not checked: {reason}", file.path));
            }
        }
        let checked = match &container.shape {
            Shape::Package(control) => package::check(container, control, expected),
            Shape::Unrelated if !container.has_damage => Err(Error::at(
                &container.path,
                "not a built file; name a source tree, a .deb, a .changes, a library or a folder",
            )),
            _ => Ok(built::check(container, &built::Standard::List(expected))),
        };
        findings.extend(notes.recover(checked).into_iter().flatten());
    }
    Ok(findings)
}
