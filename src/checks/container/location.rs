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
    pub role: Role,
    /// The layers of archive and of compression around it.
    pub depth: usize,
    /// That of the outermost zip, tar or compressed file around it.
    pub budget: Option<&'a Budget>,
}

/// What a file is to the user, which decides what damage to it means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The user named this very file. Any damage is an error.
    Named,
    /// It is in a folder or an archive that was named. Damage is an error if a build makes such files.
    Shipped,
    /// It is in a zip, tar or compressed file that is shipped, and may be somebody's test data.
    /// Damage only leaves it unread.
    Data,
}

impl Location<'_> {
    /// A file that the user named.
    pub fn named(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        Self {
            role: Role::Named,
            ..Self::shipped(path, &name)
        }
    }

    /// A file in a folder.
    pub fn shipped(path: &Path, inner_path: &str) -> Self {
        Self {
            path: path.display().to_string(),
            inner_path: inner_path.to_owned(),
            role: Role::Shipped,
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
        let starts_afresh = archive == Kind::Deb || self.role == Role::Named && archive != Kind::Ar;
        Self {
            path: format!("{}{suffix}", self.path),
            inner_path: if starts_afresh {
                name.to_owned()
            } else {
                format!("{}{suffix}", self.inner_path)
            },
            role: if self.role == Role::Named {
                Role::Shipped
            } else {
                self.role
            },
            depth: self.depth + 1,
            budget: self.budget,
        }
    }

    /// Whether damage to a file of this kind is an error here. `None` is a file of no known kind.
    pub fn must_be_sound(&self, kind: Option<Kind>) -> bool {
        match self.role {
            Role::Named => true,
            Role::Shipped => kind.is_none_or(Kind::is_build_product),
            Role::Data => kind.is_none(),
        }
    }

    /// Whether a limit has been passed, which ends the whole archive.
    pub fn is_spent(&self) -> bool {
        self.budget.is_some_and(Budget::is_spent)
    }
}
