//! Reads the identity of the running system from os-release(5).

use std::path::PathBuf;

use crate::diagnostic::Result;
use crate::input::{MIB, read_text};

#[derive(Debug, Default)]
pub struct OsRelease {
    pub codename: Option<String>,
    /// The codenames of the Ubuntu and Debian releases that the system is based on.
    pub base_codenames: Vec<String>,
    pub is_debian: bool,
    pub is_like_ubuntu: bool,
}

impl OsRelease {
    /// Reads the first of `paths` that exists.
    pub fn read(paths: &[PathBuf]) -> Result<Self> {
        let Some(path) = paths.iter().find(|path| path.exists()) else {
            return Ok(Self::default());
        };
        let text = read_text(path, MIB)?;
        let value = |key: &str| {
            let mut values = text
                .lines()
                .filter_map(|l| l.strip_prefix(key)?.strip_prefix('='));
            let value = values.next_back()?.trim().trim_matches(['"', '\'']);
            (!value.is_empty()).then_some(value)
        };
        let bases = ["UBUNTU_CODENAME", "DEBIAN_CODENAME"].map(value);
        let ids = ["ID", "ID_LIKE"].map(value).into_iter().flatten();
        Ok(Self {
            codename: value("VERSION_CODENAME").map(String::from),
            base_codenames: bases.into_iter().flatten().map(String::from).collect(),
            is_debian: value("ID") == Some("debian"),
            is_like_ubuntu: ids.flat_map(str::split_whitespace).any(|id| id == "ubuntu"),
        })
    }
}
