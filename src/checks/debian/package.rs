//! What the checks ask of binary packages.

use std::path::Path;

use super::names;
use crate::checks::input::{Cores, decompress};
use crate::debian::index;
use crate::debian::index::IndexEntry;
use crate::debian::package::{ARCHITECTURE_FIELD, Package};
use crate::debian::relation::Dependency;
use crate::diagnostic::{Error, Result};
use crate::input::{Input, MIB, read_text};

/// Its source package, and the version of that which it was built from. The field Source is
/// absent, or has no version, where they equal the package's own.
pub fn source_of(package: &Package) -> (&str, &str) {
    let words = package.value("Source").split([' ', '(', ')']);
    let mut words = words.filter(|word| !word.is_empty());
    let name = words.next().unwrap_or(package.name());
    (name, words.next().unwrap_or(package.version()))
}

/// Whether it declares its GPU targets.
pub fn has_field(package: &Package) -> bool {
    !package.value(ARCHITECTURE_FIELD).is_empty()
}

/// Whether it holds debug symbols. dpkg copies the fields of a package into those too.
pub fn is_debug(package: &Package) -> bool {
    package.name().ends_with("-dbgsym")
}

pub fn uses_hip_runtime(package: &Package) -> bool {
    package.value("Depends").contains("libamdhip64")
}

/// Whether an entry of a Depends asks for its own version, as one on a package of the same source
/// does. After a binNMU, the packages that were not rebuilt have the source's version.
pub fn is_tied_to(package: &Package, entry: &str) -> bool {
    let own = [package.version(), source_of(package).1];
    let relations = Dependency::parse(entry)
        .into_iter()
        .flat_map(|found| found.0);
    let mut versions = relations.filter_map(|relation| relation.exact_version());
    versions.any(|version| own.contains(&version.as_str()))
}

/// The paths that dpkg's database in `directory` lists for it.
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

/// Its name, version and architecture may then be written where other tools read them.
pub fn check_names(package: &Package) -> Result<()> {
    let is_valid = names::is_package_name(package.name())
        && names::is_version(package.version())
        && names::is_package_name(package.architecture());
    if !is_valid {
        return Err(
            package.malformed("its name, version or architecture is not a valid Debian one")
        );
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
    // `apt-cache dumpavail` prints nothing before `apt update`, and that must not pass as clean.
    if is_empty {
        let problem = "the index holds no package; run 'apt update', or name another file";
        return Err(Error::at(index, problem));
    }
    Ok(())
}
