//! The JSON between us and the Perl script, which only carries it from debhelper and back.

use std::path::PathBuf;

#[derive(Debug, serde::Deserialize)]
pub struct Request {
    /// What follows `--` on dh_rocm's command line.
    pub options: Vec<String>,
    /// Its `-X` options.
    pub excluded: Vec<String>,
    /// All that are built for this architecture.
    pub packages: Vec<Requested>,
}

#[derive(Debug, serde::Deserialize)]
pub struct Requested {
    pub name: String,
    pub directory: PathBuf,
    pub is_independent: bool,
    pub is_acted_on: bool,
}

#[derive(Debug, Default, serde::Serialize)]
pub struct Reply {
    pub declarations: Vec<Declaration>,
    pub warnings: Vec<String>,
    /// Why the build must not go on.
    pub stop: Option<String>,
}

/// With no targets, the package gets neither field. With no options, it gets only the first.
#[derive(Debug, serde::Serialize)]
pub struct Declaration {
    pub package: String,
    pub targets: String,
    pub options: String,
    pub overrides: String,
}
