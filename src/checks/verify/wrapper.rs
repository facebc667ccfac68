//! The wrapper rule: a package with no device code of its own wraps every package below it that
//! holds or declares some, and declares the targets that all of those have.

use crate::checks::debian::package::{is_tied_to, uses_hip_runtime};
use crate::checks::targets::{beyond, served_part};
use crate::debian::Packages;
use crate::debian::package::{OPTIONS_FIELD, Package};
use crate::debian::relation::name_in;
use crate::diagnostic::Result;
use crate::targets::TargetList;

/// The libraries of ROCm that hold or wrap device code. Of a dependency that is not at hand, only
/// the name is known.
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

/// Nearly every package depends on these, and they bring no device code.
const RUNTIMES: [&str; 4] = ["libc6", "libgcc-s", "libstdc++", "libamdhip64"];

/// Whether a package has device code of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    Code,
    NoCode,
    /// An index cannot show it.
    Unknown,
}

impl Contents {
    /// A guess from a package index. A package that dh_rocm has not declared counts as having code.
    /// One that it has declared has none if it does not depend on HIP's runtime.
    pub fn of_entry(package: &Package) -> Self {
        if package.value(OPTIONS_FIELD).is_empty() || package.architecture() == "all" {
            Self::Code
        } else if uses_hip_runtime(package) {
            Self::Unknown
        } else {
            Self::NoCode
        }
    }
}

/// What a package wraps. That is nothing if it has code of its own.
#[derive(Debug, Default)]
pub struct Wrapped {
    /// Each package, with the targets that it has.
    pub libraries: Vec<(usize, TargetList)>,
    /// A dependency that may bring device code, and is not at hand.
    pub absent: Option<String>,
}

impl Wrapped {
    /// `targets_of` gives what another package holds or declares, which is empty for most.
    pub fn by(
        packages: &Packages,
        id: usize,
        contents: Contents,
        native: &str,
        mut targets_of: impl FnMut(usize) -> Result<TargetList>,
    ) -> Result<Self> {
        let mut wrapped = Self::default();
        if contents == Contents::Code {
            return Ok(wrapped);
        }
        let package = &packages.all[id];
        let reached = packages.reach(&[id], native)?;
        for &(other, _) in &reached.packages[1..] {
            let targets = targets_of(other)?;
            if !targets.is_empty() {
                wrapped.libraries.push((other, targets));
            }
        }
        // dh_rocm never lets a wrapper declare more than is below it, so this one has its own code.
        if contents == Contents::Unknown && wrapped.exceeded_by(&package.targets()?).is_some() {
            return Ok(Self::default());
        }

        let is_known_wrapper =
            contents == Contents::NoCode && !package.value(OPTIONS_FIELD).is_empty();
        let may_bring_code = |entry: &&str| {
            let name = name_in(entry);
            is_rocm_library(name)
                || is_tied_to(package, entry)
                || is_known_wrapper && !RUNTIMES.iter().any(|runtime| name.starts_with(runtime))
        };
        let mut unmet = reached.unmet.iter().map(|(_, entry)| entry.as_str());
        wrapped.absent = unmet
            .find(may_bring_code)
            .map(|entry| name_in(entry).to_owned());
        Ok(wrapped)
    }

    /// The part of `list` that all the libraries have.
    pub fn limit(&self, list: &TargetList) -> TargetList {
        let libraries = self.libraries.iter();
        libraries.fold(list.clone(), |list, (_, targets)| {
            served_part(&list, targets)
        })
    }

    /// A library that has nothing for some of the `declared` targets, and those targets.
    pub fn exceeded_by(&self, declared: &TargetList) -> Option<(usize, TargetList)> {
        let excess = |(id, targets): &(usize, TargetList)| (*id, beyond(declared, targets));
        self.libraries
            .iter()
            .map(excess)
            .find(|(_, excess)| !excess.is_empty())
    }

    /// The same once the libraries are rebuilt. `planned` gives the new targets of those that will be.
    pub fn after<'a>(&self, planned: impl Fn(usize) -> Option<&'a TargetList>) -> Self {
        let libraries = self.libraries.iter();
        Self {
            libraries: libraries
                .map(|(id, now)| (*id, planned(*id).unwrap_or(now).clone()))
                .collect(),
            absent: self.absent.clone(),
        }
    }
}
