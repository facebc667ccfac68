//! Decides which build dependencies show that a source package builds HIP code. dh_rocm, lint,
//! `lint --fix` and rebuild all get a source package's HIP build dependencies from here.

use crate::debian::relation::Relation;

/// Ubuntu's compiler is hipcc-rocm.
const COMPILERS: [&str; 2] = ["hipcc", "hipcc-rocm"];
const RUNTIME_HEADERS: &str = "libamdhip64-dev";

/// The libraries of ROCm that have GPU code or are wrappers. Each name is matched as a prefix, so
/// "hipblas" also covers hipblaslt and hipblas-common.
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

/// The kinds of HIP build dependency.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HipDependency {
    Compiler,
    /// The -dev package of the HIP runtime.
    Runtime,
    /// The -dev package of one of ROCm's libraries.
    Library,
}

impl HipDependency {
    /// Returns `None` if a build dependency on this package has nothing to do with HIP.
    pub fn named(package: &str) -> Option<Self> {
        if COMPILERS.contains(&package) {
            Some(Self::Compiler)
        } else if package == RUNTIME_HEADERS {
            Some(Self::Runtime)
        } else if package.ends_with("-dev") && is_rocm_library(package) {
            Some(Self::Library)
        } else {
            None
        }
    }
}

/// Returns the HIP build dependencies among the build dependencies of a source package.
pub fn hip_dependencies<'a>(
    build_dependencies: impl IntoIterator<Item = &'a Relation>,
) -> impl Iterator<Item = (HipDependency, &'a Relation)> {
    let relations = build_dependencies.into_iter();
    relations.filter_map(|relation| Some((HipDependency::named(relation.name())?, relation)))
}

/// True for a HIP build dependency, and for clang. clang is no sign of HIP code, but it can compile HIP
/// code in a build that has no hipcc.
pub fn may_build_hip(package: &str) -> bool {
    let without_version = package.trim_end_matches(|c: char| c == '-' || c.is_ascii_digit());
    HipDependency::named(package).is_some() || without_version == "clang"
}

/// True if the name of a binary package shows that the package belongs to one of ROCm's libraries.
pub fn is_rocm_library(package: &str) -> bool {
    let name = package.strip_prefix("lib").unwrap_or(package);
    ROCM_LIBRARIES
        .iter()
        .any(|library| name.starts_with(library))
}
