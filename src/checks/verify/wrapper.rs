//! Decides whether a binary package is a wrapper: a package that has no GPU code and depends on a GPU
//! library. A wrapper declares only the targets that `GpuLibraries` allows it.

use crate::checks::debian::hip::is_rocm_library;
use crate::debian::package::{OPTIONS_FIELD, Package};
use crate::debian::relation::name_in;
use crate::diagnostic::Result;
use crate::query::gpu_libraries::GpuLibraries;

/// Nearly every package depends on these, and they bring no GPU code.
const RUNTIMES: [&str; 4] = ["libc6", "libgcc-s", "libstdc++", "libamdhip64"];

/// Says whether a package has GPU code of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OwnCode {
    Present,
    Absent,
    /// An index does not show a package's files.
    Unknown,
}

impl OwnCode {
    /// Guesses from an entry of an index. A package that records no options counts as having GPU code.
    /// Any other package needs the HIP runtime if it has GPU code.
    pub fn of_entry(package: &Package) -> Self {
        if package.value(OPTIONS_FIELD).is_empty() {
            Self::Present
        } else if package.uses_hip_runtime() {
            Self::Unknown
        } else {
            Self::Absent
        }
    }
}

/// True if the package is a wrapper, provided that it depends on any GPU library at all.
pub fn may_be_wrapper(package: &Package, code: OwnCode, libraries: &GpuLibraries) -> Result<bool> {
    // One Architecture: all package serves every architecture, and the libraries differ between those.
    if package.architecture() == "all" {
        return Ok(false);
    }
    Ok(match code {
        OwnCode::Present => false,
        OwnCode::Absent => true,
        // dh_rocm never lets a wrapper declare more targets than its libraries have.
        OwnCode::Unknown => libraries.lacking(&package.targets()?).next().is_none(),
    })
}

/// Returns the name of a dependency of a wrapper that may be a GPU library, and that is neither among
/// the checked packages nor installed. The wrapper's targets cannot be checked without that package.
pub fn absent_library(
    package: &Package,
    code: OwnCode,
    libraries: &GpuLibraries,
) -> Option<String> {
    // dh_rocm gave such a package its targets field and options field, so one of its dependencies
    // must be a GPU library.
    let is_known_wrapper = code == OwnCode::Absent && !package.value(OPTIONS_FIELD).is_empty();
    let may_be_library = |entry: &&str| {
        let name = name_in(entry);
        is_rocm_library(name)
            || package.may_have_same_source(entry)
            || is_known_wrapper && !RUNTIMES.iter().any(|runtime| name.starts_with(runtime))
    };
    let mut unmet = libraries.reached.unmet.iter().map(|(_, it)| it.as_str());
    Some(name_in(unmet.find(may_be_library)?).to_owned())
}
