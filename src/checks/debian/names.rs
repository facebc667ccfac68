//! The names and versions of packages (Policy 5.6.1 and 5.6.12).

use debversion::Version;

pub const TOOL_PACKAGE: &str = "rocm-target-archs";
pub const ADDON_PACKAGE: &str = "dh-sequence-rocm";
pub const PKG_ROCM_TOOLS: &str = "pkg-rocm-tools";
/// The version of that which our own package depends on: the first with lists that we read.
pub const FIRST_WITH_LISTS: &str = "0.9.8";

pub fn is_package_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    name.starts_with(is_plain) && name.chars().all(|c| is_plain(c) || "+-.".contains(c))
}

pub fn is_version(version: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || ".+-~:".contains(c);
    version.starts_with(|c: char| c.is_ascii_digit()) && version.chars().all(is_allowed)
}

/// A version that is not one is older than all that are.
pub fn is_newer(version: &str, other: &str) -> bool {
    let parse = |text: &str| text.parse::<Version>().ok();
    version != other && parse(version) > parse(other)
}

/// The version that one more binNMU gives a binary package.
pub fn after_binnmu(version: &str) -> String {
    let binnmu = version
        .rsplit_once("+b")
        .and_then(|(base, number)| Some((base, number.parse::<u16>().ok()?)));
    let (base, number) = binnmu.unwrap_or((version, 0));
    format!("{base}+b{}", u32::from(number) + 1)
}

/// Whether a package's name says that it holds documentation, and so no kernels.
pub fn is_documentation(name: &str) -> bool {
    name.split('-')
        .skip(1)
        .any(|word| ["doc", "docs"].contains(&word))
}
