//! Where a file is: its paths, and the archives around it.

use std::path::Path;

use super::budget::Budget;
use super::kind::Kind;

#[derive(Clone)]
pub struct Location<'a> {
    /// The path that messages show.
    pub path: String,
    /// The path relative to the file's binary package, or to the path on the command line.
    pub inner_path: String,
    /// True if this file itself was given on the command line.
    pub is_named: bool,
    /// The number of layers of archive and compression around the file.
    pub depth: usize,
    /// The budget of the outermost zip, tar or compressed file around the file.
    pub budget: Option<&'a Budget>,
}

impl Location<'_> {
    /// Returns the location of a file that was given on the command line.
    pub fn named(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Self {
            is_named: true,
            ..Self::in_directory(path, &name)
        }
    }

    /// Returns the location of a file that was found in a directory.
    pub fn in_directory(path: &Path, inner_path: &str) -> Self {
        Self {
            path: path.display().to_string(),
            inner_path: inner_path.to_owned(),
            is_named: false,
            depth: 0,
            budget: None,
        }
    }

    /// Returns the location of a member of the archive at this location.
    pub fn member(&self, archive: Kind, name: &str) -> Self {
        let suffix = match archive {
            Kind::Ar => format!("({name})"),
            _ => format!(":{name}"),
        };
        let starts_container = archive == Kind::Deb || self.is_named && archive != Kind::Ar;
        Self {
            path: format!("{}{suffix}", self.path),
            inner_path: if starts_container {
                name.to_owned()
            } else {
                format!("{}{suffix}", self.inner_path)
            },
            is_named: false,
            depth: self.depth + 1,
            budget: self.budget,
        }
    }

    /// True if a limit has been exceeded, which stops the reading of the whole archive.
    pub fn is_spent(&self) -> bool {
        self.budget.is_some_and(Budget::is_spent)
    }
}
