//! The names and versions of packages (Policy 5.6.1 and 5.6.12).

use debversion::Version;

pub const TOOL_PACKAGE: &str = "rocm-target-archs";
pub const ADDON_PACKAGE: &str = "dh-sequence-rocm";
pub const PKG_ROCM_TOOLS: &str = "pkg-rocm-tools";
/// The first version of pkg-rocm-tools whose lists this program reads. Our Debian package depends on it.
pub const FIRST_WITH_LISTS: &str = "0.9.8";

pub fn is_package_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    name.starts_with(is_plain) && name.chars().all(|c| is_plain(c) || "+-.".contains(c))
}

pub fn is_version(version: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || ".+-~:".contains(c);
    version.starts_with(|c: char| c.is_ascii_digit()) && version.chars().all(is_allowed)
}

/// True if `version` is newer than `other`. A malformed version is older than every valid version.
pub fn is_newer(version: &str, other: &str) -> bool {
    let parse = |text: &str| text.parse::<Version>().ok();
    version != other && parse(version) > parse(other)
}

/// Returns the version that one more binNMU gives a binary package.
pub fn after_binnmu(version: &str) -> String {
    let binnmu = version
        .rsplit_once("+b")
        .and_then(|(base, number)| Some((base, number.parse::<u16>().ok()?)));
    let (base, number) = binnmu.unwrap_or((version, 0));
    format!("{base}+b{}", u32::from(number) + 1)
}

/// True if the name is that of a documentation package. No GPU code is expected in such a package.
pub fn is_documentation(name: &str) -> bool {
    name.split('-')
        .skip(1)
        .any(|word| ["doc", "docs"].contains(&word))
}
