//! Decides whether two binary packages are built from the same source package.

use super::package::Package;
use super::relation::{Dependency, name_in};

impl Package {
    /// True if both packages have the same Source.
    pub fn has_same_source(&self, other: &Self) -> bool {
        self.source_name() == other.source_name()
    }

    /// Guesses whether an entry of this package's Depends is for a package with the same Source. Use this
    /// only if that other package is not available.
    ///
    /// There are two signs. The entry may ask for this package's exact version, or after a binNMU for the
    /// source's version. Or the entry's name may start with the source's name, as librocblas5-data does
    /// for the source rocblas.
    pub fn may_have_same_source(&self, entry: &str) -> bool {
        let (source, source_version) = self.source();
        let relations = Dependency::parse(entry).into_iter().flat_map(|it| it.0);
        let mut versions = relations.filter_map(|relation| relation.exact_version());
        let name = name_in(entry);
        let rest = name
            .strip_prefix(source)
            .or(name.strip_prefix(&format!("lib{source}")));
        versions.any(|version| version == self.version() || version == source_version)
            || rest.is_some_and(|rest| !rest.starts_with(|c: char| c.is_ascii_alphabetic()))
    }
}
