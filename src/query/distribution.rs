//! Where the lists of the distributions are kept. `suite` decides which of them applies.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::base_list::BaseList;
use crate::diagnostic::{Error, Result, quote};
use crate::input::{Input, is_absent};

/// The files of data/targets, by name.
const EMBEDDED: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/lists.rs"));

/// Where pkg-rocm-tools keeps its lists, seen from the directory of its programs.
const PKG_ROCM_TOOLS_LISTS: &str = "../share/pkg-rocm-tools/data/build-targets";

/// The distributions that have lists, and the system that may be one of them.
#[derive(Clone, Debug, Default)]
pub struct Distributions {
    pub os_release: Vec<PathBuf>,
    /// The directory of our lists, if not the embedded ones.
    pub directory: Option<PathBuf>,
    /// The directories of `PATH`. The lists of a pkg-rocm-tools that is installed there come first.
    pub search_path: Vec<PathBuf>,
}

/// A name becomes a file name in the directory of lists, and must stay inside it.
pub fn check_name(name: &str) -> std::result::Result<String, String> {
    if matches!(name.trim(), "" | "." | "..") || name.contains('/') {
        let name = quote(name);
        return Err(format!(
            "{name} is not a distribution; write a name such as sid, or use --list for a file"
        ));
    }
    Ok(name.to_owned())
}

impl Distributions {
    /// The list under this name, or under that of the suite which it stands for. The one of
    /// pkg-rocm-tools wins over our own. `by` is what gave the name.
    pub fn find(&self, name: &str, by: &str) -> Option<Result<BaseList>> {
        if let Err(problem) = check_name(name) {
            return Some(Err(Error::at(by, problem)));
        }
        let origin = format!("distribution {name} ({by})");
        let names = std::iter::successors(Some(name), |name| suite_named(name));
        let read = |path| BaseList::from_file(&origin, &Input::File(path));
        let ours = |name: &str| match &self.directory {
            Some(directory) => Some(directory.join(name))
                .filter(|p| !is_absent(p))
                .map(read),
            None => {
                let (_, text) = EMBEDDED.iter().find(|(file, _)| *file == name)?;
                Some(BaseList::from_text(&origin, text))
            }
        };
        let theirs = names
            .clone()
            .find_map(|name| self.pkg_rocm_tools_list(name));
        let found = theirs.map(read).or_else(|| names.clone().find_map(ours))?;
        let title = format!("{name}'s list");
        Some(found.map(|chosen| BaseList { title, ..chosen }))
    }

    /// All that `find` knows, in order.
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

    /// The file of pkg-rocm-tools with this name, in the first prefix of `PATH` that has one.
    fn pkg_rocm_tools_list(&self, name: &str) -> Option<PathBuf> {
        let mut directories = self.pkg_rocm_tools_directories();
        let directory = directories
            .find(|directory| !is_absent(&directory.join(name)) && directory.is_dir())?;
        Some(directory.canonicalize().unwrap_or(directory).join(name))
    }
}

/// Each name such as rc-buggy, with the suite that it stands for.
fn other_names() -> impl Iterator<Item = (&'static str, &'static str)> {
    let rows = include_str!("../../data/other-names.tsv").lines();
    rows.filter(|row| !row.starts_with('#'))
        .filter_map(|row| row.split_once('\t'))
}

fn suite_named(name: &str) -> Option<&'static str> {
    other_names().find_map(|(other, suite)| (other == name).then_some(suite))
}
