//! Packages that hold no device code, and wrap a library that does.

use std::collections::HashMap;
use std::path::Path;

use super::package::is_toolchains_own;
use crate::container::{Container, Walk};
use crate::debian::{Package, Packages, Relation};
use crate::diagnostic::Result;
use crate::targets::{TargetList, Vendor};

/// The libraries of ROCm that hold or wrap device code. A .deb is often linted where its
/// dependencies are not at hand, and then their names are all that is known.
const ROCM_LIBRARIES: [&str; 21] = [
    "composable-kernel",
    "hipblas",
    "hipcub",
    "hipdnn",
    "hipfft",
    "hiprand",
    "hipsolver",
    "hipsparse",
    "hiptensor",
    "migraphx",
    "miopen",
    "rccl",
    "rocalution",
    "rocblas",
    "rocfft",
    "rocprim",
    "rocrand",
    "rocsolver",
    "rocsparse",
    "rocthrust",
    "rocwmma",
];

pub fn is_rocm_library(package: &str) -> bool {
    let name = package.strip_prefix("lib").unwrap_or(package);
    ROCM_LIBRARIES
        .iter()
        .any(|library| name.starts_with(library))
}

/// Whether the dependencies of a .deb may bring in device code. `declares` tells whether a package
/// that is at hand holds or declares some, and is `None` for the others.
pub fn may_wrap(package: &Package, declares: impl Fn(&str) -> Option<bool>) -> Result<bool> {
    let brings_code = |relation: &Relation| {
        is_rocm_library(relation.name())
            || declares(relation.name()).unwrap_or_else(|| package.is_tied_to(relation))
    };
    Ok(package.relations()?.iter().any(brings_code))
}

/// What installed packages were built for.
pub struct Installed<'a> {
    pub admin_folder: &'a Path,
    pub walk: Walk<'a>,
    pub known: HashMap<usize, TargetList>,
}

impl Installed<'_> {
    /// Its field, or else the targets of its files. Empty if it has neither.
    pub fn targets(&mut self, packages: &Packages, id: usize) -> Result<TargetList> {
        let package = &packages.all[id];
        if package.has_field() || !package.uses_hip_runtime() || is_toolchains_own(package) {
            return package.targets();
        }
        let read = || {
            let mut found = Container::default();
            let is_regular = |path: &&Path| path.symlink_metadata().is_ok_and(|m| m.is_file());
            let files = package.installed_files(self.admin_folder);
            for path in files.iter().map(Path::new).filter(is_regular) {
                found.absorb(self.walk.member_on_disk(path, String::new()));
            }
            found.targets(Vendor::Amd)
        };
        Ok(self.known.entry(id).or_insert_with(read).clone())
    }
}
