//! Functions on binary packages that only the checks need.

use std::path::Path;

use super::names;
use crate::checks::input::{Cores, decompress};
use crate::debian::index;
use crate::debian::index::IndexEntry;
use crate::debian::package::Package;
use crate::diagnostic::{Error, Result};
use crate::input::{Input, MIB, read_text};

/// True for a package of debug symbols. Such a package has a copy of its library's fields, but no GPU code.
pub fn is_debug(package: &Package) -> bool {
    package.name().ends_with("-dbgsym")
}

/// Returns the paths that dpkg's database in `directory` lists for an installed package.
pub fn installed_files(package: &Package, directory: &Path) -> Vec<String> {
    let (name, architecture) = (package.name(), package.architecture());
    let lists = [
        format!("info/{name}:{architecture}.list"),
        format!("info/{name}.list"),
    ];
    let text = lists
        .iter()
        .find_map(|list| read_text(&directory.join(list), 64 * MIB).ok());
    text.unwrap_or_default().lines().map(String::from).collect()
}

/// Refuses a malformed name, version or architecture. Call this before you copy those into the input of
/// another tool.
pub fn check_names(package: &Package) -> Result<()> {
    let is_valid = names::is_package_name(package.name())
        && names::is_version(package.version())
        && names::is_package_name(package.architecture());
    if !is_valid {
        return Err(package.malformed("the name, the version or the architecture is malformed"));
    }
    Ok(())
}

/// Visits each entry of an index, which may be compressed. `fields` must include Package.
pub fn read_index(
    index: &Input,
    fields: &[&str],
    mut visit: impl FnMut(&IndexEntry) -> Result<()>,
) -> Result<()> {
    let reader = index.open().and_then(|file| decompress(file, Cores::One));
    let reader = reader.map_err(|e| Error::at(index, e))?;
    let mut is_empty = true;
    index::scan(&index.to_string(), reader, fields, |entry| {
        is_empty = false;
        visit(entry)
    })?;
    // `apt-cache dumpavail` prints nothing before `apt update`, and an empty index must not pass the checks.
    if is_empty {
        let problem = "the index holds no package; run 'apt update', or give another file";
        return Err(Error::at(index, problem));
    }
    Ok(())
}
