//! The JSON that this program exchanges with the Perl script data/dh_rocm. The script makes no decision:
//! it passes on what debhelper knows, and writes the fields.

use std::path::PathBuf;

#[derive(Debug, serde::Deserialize)]
pub struct Request {
    /// What follows `--` on dh_rocm's command line.
    pub options: Vec<String>,
    /// The values of dh_rocm's `-X` options.
    pub excluded: Vec<String>,
    /// All the binary packages that the source builds on this architecture.
    pub packages: Vec<RequestedPackage>,
}

#[derive(Debug, serde::Deserialize)]
pub struct RequestedPackage {
    pub name: String,
    /// The package's build directory, such as debian/libfoo1.
    pub directory: PathBuf,
    /// True for an Architecture: all package.
    pub is_independent: bool,
    /// False if an option such as `-p` or `-a` leaves the package out of this run.
    pub is_acted_on: bool,
}

#[derive(Debug, Default, serde::Serialize)]
pub struct Reply {
    pub declarations: Vec<Declaration>,
    pub warnings: Vec<String>,
    /// The reason why the build must stop, if there is one.
    pub stop: Option<String>,
}

/// What the script writes into one package, in place of any fields that the package has.
#[derive(Debug, Default, serde::Serialize)]
pub struct Declaration {
    pub package: String,
    /// The value of the targets field. If this is empty, the package gets neither field.
    pub targets: String,
    /// The value of the options field, which may be empty.
    pub options: String,
    /// The lines of debian/rocm-overrides that the package carries.
    pub overrides: String,
}
