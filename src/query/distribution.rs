//! Finds the list of a suite by the suite's name. The module `suite` decides which name applies.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::base_list::BaseList;
use crate::diagnostic::{Error, Result, quote};
use crate::input::{Input, is_absent};

/// The name and the text of each file in data/targets.
const EMBEDDED: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/lists.rs"));

/// The directory of pkg-rocm-tools' lists, relative to the directory of its programs.
const PKG_ROCM_TOOLS_LISTS: &str = "../share/pkg-rocm-tools/data/build-targets";

/// The places in which to look for the lists of the suites, and for the running system's suite.
#[derive(Clone, Debug, Default)]
pub struct Distributions {
    /// The paths at which os-release(5) may be.
    pub os_release: Vec<PathBuf>,
    /// The directory of our lists. `None` means the lists that are embedded in the program.
    pub directory: Option<PathBuf>,
    /// The directories of `PATH`. If pkg-rocm-tools is installed in one of them, its lists take
    /// precedence over our own.
    pub search_path: Vec<PathBuf>,
}

/// Refuses a suite's name that would lead out of the directory of lists, where the name is used as
/// a file name.
pub fn check_name(name: &str) -> std::result::Result<String, String> {
    if matches!(name.trim(), "" | "." | "..") || name.contains('/') {
        let name = quote(name);
        return Err(format!(
            "{name} cannot be the name of a suite; write a name such as sid, or use --list to read a file"
        ));
    }
    Ok(name.to_owned())
}

impl Distributions {
    /// Returns the list of the suite `name`, which may be another name for a suite, such as
    /// rc-buggy. A list of pkg-rocm-tools takes precedence over our own. `name_origin` is the
    /// option or file that gave the name.
    pub fn find(&self, name: &str, name_origin: &str) -> Option<Result<BaseList>> {
        if let Err(problem) = check_name(name) {
            return Some(Err(Error::at(name_origin, problem)));
        }
        let origin = format!("distribution {name} ({name_origin})");
        let names = std::iter::successors(Some(name), |name| suite_of_alias(name));
        let read = |path| BaseList::from_file(&origin, &Input::File(path));
        let read_our_list = |name: &str| match &self.directory {
            Some(directory) => Some(directory.join(name))
                .filter(|p| !is_absent(p))
                .map(read),
            None => {
                let (_, text) = EMBEDDED.iter().find(|(file, _)| *file == name)?;
                Some(BaseList::from_text(&origin, text))
            }
        };
        let their_path = names
            .clone()
            .find_map(|name| self.pkg_rocm_tools_list(name));
        let found = their_path
            .map(read)
            .or_else(|| names.clone().find_map(read_our_list))?;
        let title = format!("{name}'s list");
        Some(found.map(|list| BaseList { title, ..list }))
    }

    /// Returns all the names for which `find` has a list, sorted.
    pub fn names(&self) -> Vec<String> {
        let directories = self
            .pkg_rocm_tools_directories()
            .chain(self.directory.clone());
        let files = directories
            .flat_map(|directory| directory.read_dir())
            .flatten();
        let mut names: BTreeSet<String> = files
            .filter_map(|file| file.ok()?.file_name().into_string().ok())
            .collect();
        let embedded = EMBEDDED.iter().copied().chain(other_names());
        names.extend(embedded.map(|(name, _)| name.to_owned()));
        names.retain(|name| self.find(name, "").is_some());
        names.into_iter().collect()
    }

    fn pkg_rocm_tools_directories(&self) -> impl Iterator<Item = PathBuf> {
        self.search_path
            .iter()
            .map(|bin| bin.join(PKG_ROCM_TOOLS_LISTS))
    }

    /// Returns the list file of pkg-rocm-tools with this name, from the first installation on
    /// `PATH` that has such a file.
    pub fn pkg_rocm_tools_list(&self, name: &str) -> Option<PathBuf> {
        let mut directories = self.pkg_rocm_tools_directories();
        let directory = directories
            .find(|directory| !is_absent(&directory.join(name)) && directory.is_dir())?;
        Some(directory.canonicalize().unwrap_or(directory).join(name))
    }
}

/// Returns each alias, such as rc-buggy, with the suite that the alias stands for.
fn other_names() -> impl Iterator<Item = (&'static str, &'static str)> {
    let rows = include_str!("../../data/other-names.tsv").lines();
    rows.filter(|row| !row.starts_with('#'))
        .filter_map(|row| row.split_once('\t'))
}

fn suite_of_alias(name: &str) -> Option<&'static str> {
    other_names().find_map(|(other, suite)| (other == name).then_some(suite))
}
