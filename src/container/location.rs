//! Where a file lies: what it is called, and what it is inside.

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
    /// Whether it is in a zip, tar or compressed file that lies in a package or a folder.
    pub may_be_test_data: bool,
    /// That of the outermost zip, tar or compressed file around it.
    pub budget: Option<&'a Budget>,
}

impl Location<'_> {
    pub fn new(path: String, inner_path: String, is_named: bool) -> Self {
        Self {
            path,
            inner_path,
            is_named,
            depth: 0,
            may_be_test_data: false,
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
            inner_path: match starts_afresh {
                true => name.to_owned(),
                false => format!("{}{suffix}", self.inner_path),
            },
            is_named: false,
            depth: self.depth + 1,
            may_be_test_data: self.may_be_test_data,
            budget: self.budget,
        }
    }

    /// Whether damage to a file of this kind is an error here, rather than a reason to call it
    /// unread.
    pub fn must_be_sound(&self, kind: Kind) -> bool {
        self.is_named || kind.is_build_product() && !self.may_be_test_data
    }
}
