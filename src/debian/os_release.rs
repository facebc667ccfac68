//! The running system's name for itself, from os-release(5).

use std::path::PathBuf;

use crate::diagnostic::Result;
use crate::input::{MIB, read_text};

#[derive(Debug, Default)]
pub struct OsRelease {
    pub id: Option<String>,
    pub codename: Option<String>,
    pub is_ubuntu: bool,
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
        Ok(Self {
            id: value("ID").map(String::from),
            codename: value("VERSION_CODENAME").map(String::from),
            is_ubuntu: value("ID") == Some("ubuntu") || value("NAME") == Some("Ubuntu"),
        })
    }
}
