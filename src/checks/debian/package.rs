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

impl Package {
    /// Its source package, and the version of that which it was built from. The field Source is
    /// absent, or has no version, where they equal the package's own.
    pub fn source(&self) -> (&str, &str) {
        let words = self.value("Source").split([' ', '(', ')']);
        let mut words = words.filter(|word| !word.is_empty());
        let name = words.next().unwrap_or(self.name());
        (name, words.next().unwrap_or(self.version()))
    }

    /// Whether it declares its GPU targets.
    pub fn has_field(&self) -> bool {
        !self.value(ARCHITECTURE_FIELD).is_empty()
    }

    /// Whether it holds debug symbols. dpkg copies the fields of a package into those too.
    pub fn is_debug(&self) -> bool {
        self.name().ends_with("-dbgsym")
    }

    pub fn uses_hip_runtime(&self) -> bool {
        self.value("Depends").contains("libamdhip64")
    }

    /// Whether an entry of a Depends asks for its own version, as one on a package of the same source
    /// does. After a binNMU, the packages that were not rebuilt have the source's version.
    pub fn is_tied_to(&self, entry: &str) -> bool {
        let own = [self.version(), self.source().1];
        let relations = Dependency::parse(entry)
            .into_iter()
            .flat_map(|found| found.0);
        let mut versions = relations.filter_map(|relation| relation.exact_version());
        versions.any(|version| own.contains(&version.as_str()))
    }

    /// The paths that dpkg's database in `folder` lists for it.
    pub fn installed_files(&self, folder: &Path) -> Vec<String> {
        let (name, architecture) = (self.name(), self.architecture());
        let lists = [
            format!("info/{name}:{architecture}.list"),
            format!("info/{name}.list"),
        ];
        let text = lists
            .iter()
            .find_map(|list| read_text(&folder.join(list), 64 * MIB).ok());
        text.unwrap_or_default().lines().map(String::from).collect()
    }

    /// Its name, version and architecture may then be written where other tools read them.
    pub fn check_names(&self) -> Result<()> {
        let is_valid = names::is_package_name(self.name())
            && names::is_version(self.version())
            && names::is_package_name(self.architecture());
        if !is_valid {
            return Err(
                self.malformed("its name, version or architecture is not a valid Debian one")
            );
        }
        Ok(())
    }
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
