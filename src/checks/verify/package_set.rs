//! The packages that are checked, among the installed ones that they may depend on.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;

use wildmatch::WildMatch;

use super::held::held_by;
use super::wrapper::{Contents, Wrapped};
use crate::checks::container::{Container, Walk};
use crate::checks::debian::package::{has_field, installed_files, uses_hip_runtime};
use crate::debian::Packages;
use crate::debian::package::Package;
use crate::diagnostic::Result;
use crate::query::Build;
use crate::targets::TargetList;

/// The packages of compilers and runtimes. Their device libraries follow the toolchain's targets.
const TOOLCHAIN_PACKAGES: [&str; 6] = [
    "gcc-*-offload-*",
    "libomp-*-dev",
    "liboffload-*",
    "libhsa-runtime64*",
    "libclc-*",
    "rocm-device-libs*",
];

pub fn is_toolchains_own(package: &Package) -> bool {
    let is_named = |glob: &&str| WildMatch::new(glob).matches(package.name());
    TOOLCHAIN_PACKAGES.iter().any(is_named) && !uses_hip_runtime(package)
}

/// lint and dh_rocm both ask this what lies below a package. A checked package is known by its
/// position among those that were given.
pub struct PackageSet<'a> {
    /// The checked packages, and then the installed ones.
    packages: Packages,
    checked: usize,
    native: &'a str,
    admin_directory: &'a Path,
    walk: Walk<'a>,
    /// The targets of the installed packages whose files have been read.
    known: RefCell<HashMap<usize, TargetList>>,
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
            known: RefCell::default(),
        }
    }

    pub fn checked(&self) -> &[Package] {
        &self.packages.all[..self.checked]
    }

    pub fn name(&self, id: usize) -> &str {
        self.packages.all[id].name()
    }

    /// What a checked package wraps. `targets_of` gives the targets of another checked one.
    pub fn wrapped_by(
        &self,
        id: usize,
        contents: Contents,
        targets_of: impl Fn(usize) -> Result<TargetList>,
    ) -> Result<Wrapped> {
        let native = self.packages.all[id].runs_as(self.native);
        Wrapped::by(&self.packages, id, contents, native, |other| {
            match other < self.checked {
                true => targets_of(other),
                false => self.installed_targets(other),
            }
        })
    }

    /// Whether a package brings in device code. `holds_code` tells that of a checked one.
    pub fn has_code_below(&self, id: usize, holds_code: impl Fn(usize) -> bool) -> Result<bool> {
        for (other, _) in self.packages.reach(&[id], self.native)?.packages {
            let is_checked = other < self.checked;
            if is_checked && holds_code(other)
                || !is_checked && !self.installed_targets(other)?.is_empty()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The direct dependencies of a package that have the field.
    pub fn declaring_dependencies(&self, id: usize) -> Result<Wrapped> {
        let (package, mut below) = (&self.packages.all[id], Vec::new());
        let native = package.runs_as(self.native);
        // A later alternative may never be installed.
        for entry in package
            .dependencies()
            .filter_map(|entry| entry.split('|').next())
        {
            for &other in &*self
                .packages
                .resolve_entry(package, entry, native, native)?
            {
                if has_field(&self.packages.all[other]) {
                    below.push((other, self.packages.all[other].targets()?));
                }
            }
        }
        Ok(Wrapped::new(&self.packages, id, below, &[]))
    }

    /// Its field, or else the targets of its files. Empty if it has neither.
    fn installed_targets(&self, id: usize) -> Result<TargetList> {
        let package = &self.packages.all[id];
        if has_field(package) || !uses_hip_runtime(package) || is_toolchains_own(package) {
            return package.targets();
        }
        let read = || {
            let mut found = Container::default();
            let is_regular = |path: &&Path| path.symlink_metadata().is_ok_and(|m| m.is_file());
            let files = installed_files(package, self.admin_directory);
            for path in files.iter().map(Path::new).filter(is_regular) {
                found.absorb(self.walk.installed_file(path));
            }
            held_by(&found).targets
        };
        Ok(self
            .known
            .borrow_mut()
            .entry(id)
            .or_insert_with(read)
            .clone())
    }
}
