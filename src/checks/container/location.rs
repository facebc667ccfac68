//! Where a file lies: what it is called, and what it is inside.

use std::path::Path;

use super::budget::Budget;
use super::kind::Kind;

#[derive(Clone)]
pub struct Location<'a> {
    /// What messages call it.
    pub path: String,
    /// The end of `path` that lies within its package, or within what the user named.
    pub inner_path: String,
    /// Whether the user named this very file.
    pub is_named: bool,
    /// The layers of archive and of compression around it.
    pub depth: usize,
    /// That of the outermost zip, tar or compressed file around it.
    pub budget: Option<&'a Budget>,
}

impl Location<'_> {
    /// A file that the user named.
    pub fn named(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Self {
            is_named: true,
            ..Self::shipped(path, &name)
        }
    }

    /// A file in a directory.
    pub fn shipped(path: &Path, inner_path: &str) -> Self {
        Self {
            path: path.display().to_string(),
            inner_path: inner_path.to_owned(),
            is_named: false,
            depth: 0,
            budget: None,
        }
    }

    /// The location of a member of the archive that is here.
    pub fn member(&self, archive: Kind, name: &str) -> Self {
        let suffix = match archive {
            Kind::Ar => format!("({name})"),
            _ => format!(":{name}"),
        };
        let starts_afresh = archive == Kind::Deb || self.is_named && archive != Kind::Ar;
        Self {
            path: format!("{}{suffix}", self.path),
            inner_path: if starts_afresh {
                name.to_owned()
            } else {
                format!("{}{suffix}", self.inner_path)
            },
            is_named: false,
            depth: self.depth + 1,
            budget: self.budget,
        }
    }

    /// Whether a limit has been passed, which ends the whole archive.
    pub fn is_spent(&self) -> bool {
        self.budget.is_some_and(Budget::is_spent)
    }
}
