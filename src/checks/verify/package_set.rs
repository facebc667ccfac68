//! The binary packages that are being checked, together with the installed packages that they may
//! depend on.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;

use wildmatch::WildMatch;

use super::built_files::BuiltFiles;
use super::code_targets::code_targets;
use crate::checks::container::{Container, Walk};
use crate::checks::debian::package::installed_files;
use crate::debian::Packages;
use crate::debian::package::Package;
use crate::diagnostic::Result;
use crate::query::Build;
use crate::query::gpu_libraries::{Dependant, GpuLibraries};
use crate::targets::TargetList;

/// The packages of compilers and runtimes. Their GPU code is built for the targets that the
/// toolchain supports, and not for a suite's list.
const TOOLCHAIN_PACKAGES: [&str; 6] = [
    "gcc-*-offload-*",
    "libomp-*-dev",
    "liboffload-*",
    "libhsa-runtime64*",
    "libclc-*",
    "rocm-device-libs*",
];

/// True if the package belongs to a compiler or a runtime, and so is not compared with any list.
pub fn is_toolchains_own(package: &Package) -> bool {
    let matches_name = |glob: &&str| WildMatch::new(glob).matches(package.name());
    TOOLCHAIN_PACKAGES.iter().any(matches_name) && !package.uses_hip_runtime()
}

/// lint and dh_rocm both find a package's GPU libraries here. The `id` of a checked package is its
/// position among the checked packages.
pub struct PackageSet<'a> {
    /// The checked packages, and then the installed ones.
    packages: Packages,
    /// The number of checked packages.
    checked: usize,
    /// The architecture on which an Architecture: all package counts as installed.
    native: &'a str,
    admin_directory: &'a Path,
    walk: Walk<'a>,
    /// The targets of the installed packages whose files have been read.
    installed_code: RefCell<HashMap<usize, TargetList>>,
}

impl<'a> PackageSet<'a> {
    pub fn new(
        checked: Vec<Package>,
        installed: Vec<Package>,
        build: &'a Build,
        walk: Walk<'a>,
    ) -> Self {
        Self {
            checked: checked.len(),
            packages: Packages::new(checked.into_iter().chain(installed).collect()),
            native: &build.context.host_architecture,
            admin_directory: &build.admin_directory,
            walk,
            installed_code: RefCell::default(),
        }
    }

    pub fn checked(&self) -> &[Package] {
        &self.packages.all[..self.checked]
    }

    pub fn package(&self, id: usize) -> &Package {
        &self.packages.all[id]
    }

    /// Returns the GPU libraries of a checked package. `targets_of` gives the targets of another
    /// checked package, or `None` if that package is not a GPU library.
    pub fn libraries_of(
        &self,
        id: usize,
        targets_of: impl Fn(usize) -> Result<Option<TargetList>>,
    ) -> Result<GpuLibraries> {
        let native = self.packages.all[id].runs_as(self.native);
        GpuLibraries::find(&self.packages, Dependant::Binary(id), native, |other| {
            if other < self.checked {
                targets_of(other)
            } else {
                self.installed_targets(other)
            }
        })
    }

    /// Returns the targets that an installed package declares, or else the targets of its files.
    fn installed_targets(&self, id: usize) -> Result<Option<TargetList>> {
        let package = &self.packages.all[id];
        if package.declares_targets() || !package.uses_hip_runtime() || is_toolchains_own(package) {
            return package.declared_targets();
        }
        let read = || {
            let mut found = Container::default();
            let is_regular = |path: &&Path| path.symlink_metadata().is_ok_and(|m| m.is_file());
            let files = installed_files(package, self.admin_directory);
            for path in files.iter().map(Path::new).filter(is_regular) {
                found.absorb(self.walk.installed_file(path));
            }
            code_targets(&BuiltFiles::alone(found)).targets
        };
        let mut known = self.installed_code.borrow_mut();
        let targets = known.entry(id).or_insert_with(read);
        Ok((!targets.is_empty()).then(|| targets.clone()))
    }
}
