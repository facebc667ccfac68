//! Device code against the targets that it should have been built for.

use indexmap::IndexMap;

use super::{Code, Expected, Finding};
use crate::device_code::{BuiltFile, Container, Shape};
use crate::targets::{Devices, Target, TargetList};

/// What says which targets a file should hold.
pub enum Standard<'a> {
    Field(&'a TargetList),
    /// In a package with no field.
    OtherFiles,
    List(&'a Expected<'a>),
}

const FIX: &str = "make the build pass the list to every HIP compilation";

impl Standard<'_> {
    fn targets(&self) -> Option<&TargetList> {
        match self {
            Self::Field(declared) => Some(declared),
            Self::OtherFiles => None,
            Self::List(list) => Some(&list.targets),
        }
    }

    fn name(&self) -> &'static str {
        match self {
            Self::Field(_) => "the package's field",
            Self::OtherFiles => "the package's other files",
            Self::List(_) => "the list",
        }
    }
}

pub fn check(container: &Container, standard: &Standard) -> Vec<Finding> {
    // For each target, the number of files that hold it.
    let mut holders: IndexMap<Target, usize> = IndexMap::new();
    for file in &container.files {
        for target in &file.code.targets() {
            *holders.entry(target.clone()).or_default() += 1;
        }
    }

    let mut findings = Vec::new();
    let mut reported: Vec<Target> = Vec::new();
    for file in &container.files {
        let held = file.code.targets();
        let expected = standard.targets().cloned().unwrap_or_else(|| {
            let elsewhere =
                |(target, count): &(&Target, &usize)| **count > 1 || !held.contains(target);
            holders
                .iter()
                .filter(elsewhere)
                .map(|(target, _)| target.clone())
                .collect::<TargetList>()
                .sorted()
        });
        if let Some((missing, message)) = shortfall(file, &expected, standard) {
            reported.extend(missing.iter().cloned());
            findings.push(Code::MissingDeviceCode.at(&file.path, None, message));
        }
        if standard.targets().is_some() {
            // A generic target that serves a listed GPU is not outside the list.
            let devices = Devices::of(&expected);
            let extra: TargetList = held.iter().filter(|t| !devices.meets(t)).cloned().collect();
            if !extra.is_empty() {
                let message = format!(
                    "expected only {expected}, as in {}, found {extra} too; {FIX}, or declare those targets",
                    standard.name()
                );
                findings.push(Code::UndeclaredDeviceCode.at(&file.path, None, message));
            }
        }
    }

    // Files that are each for one processor must add up, unless some could not be read.
    let is_all_read =
        !container.has_damage && container.files.iter().all(|f| f.code.unread.is_none());
    let is_judged = is_all_read && !holders.is_empty() && !matches!(container.shape, Shape::File);
    if let Some(expected) = standard.targets().filter(|_| is_judged) {
        let held = Devices::of(holders.keys());
        let missing: TargetList = expected
            .iter()
            .filter(|t| !held.covers(t) && !reported.contains(t))
            .cloned()
            .collect();
        if !missing.is_empty() {
            let message = format!(
                "lacks {missing}: expected {expected}, as in {}, found files only for {}; {FIX}",
                standard.name(),
                holders.into_keys().collect::<TargetList>().sorted()
            );
            findings.push(Code::MissingDeviceCode.at(&container.path, None, message));
        }
    }
    findings
}

/// The targets that some bundle of `file` lacks, and a message that says so.
fn shortfall(
    file: &BuiltFile,
    expected: &TargetList,
    standard: &Standard,
) -> Option<(TargetList, String)> {
    let named = processors_in(&file.inner_path);
    let bundles = &file.code.bundles;
    let (mut missing, mut found, mut short) = (Vec::new(), Vec::new(), 0);
    for (targets, count) in bundles {
        let devices = Devices::of(targets);
        let lacking: Vec<&Target> = expected.iter().filter(|t| !devices.covers(t)).collect();
        if !lacking.is_empty() && !named.iter().any(|processor| devices.meets(processor)) {
            missing.extend(if named.is_empty() {
                lacking
            } else {
                named.iter().collect()
            });
            found.extend(targets);
            short += count;
        }
    }
    if short == 0 {
        return None;
    }

    let [missing, found] =
        [missing, found].map(|list| list.into_iter().cloned().collect::<TargetList>().sorted());
    let (expected, by) = if named.is_empty() {
        (expected, standard.name())
    } else {
        (&named, "its path")
    };
    let share = match bundles.values().sum::<usize>() {
        1 => String::new(),
        all => format!(" in {short} of {all} bundles"),
    };
    let message =
        format!("lacks {missing}{share}: expected {expected}, as in {by}, found {found}; {FIX}");
    Some((missing, message))
}

/// The processors that a path names, as in `Kernels.so-000-gfx90a-xnack+.hsaco`.
fn processors_in(path: &str) -> TargetList {
    let path = path.to_ascii_lowercase();
    let longest_name_at = |(start, _)| {
        let rest: &str = &path[start..];
        let word_ends = rest
            .match_indices(|c: char| !c.is_ascii_alphanumeric())
            .map(|(end, _)| end);
        // `gfx10-3-generic` has the most words.
        let names = word_ends
            .chain([rest.len()])
            .take(3)
            .filter_map(|end| rest[..end].parse::<Target>().ok());
        names.last()
    };
    path.match_indices("gfx")
        .filter_map(longest_name_at)
        .collect()
}
