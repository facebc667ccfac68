//! The plan for one source package, and its line in the text format.

use std::fmt;

use crate::diagnostic::{join, printable};
use crate::targets::TargetList;

#[derive(Debug, serde::Serialize)]
pub struct SourcePlan {
    pub source: String,
    pub version: String,
    pub action: Action,
    /// The round in which the source package is rebuilt, from 1. Only a rebuild has a level.
    pub level: Option<usize>,
    /// The rebuilt source packages whose binary packages are installed for this build.
    pub after: Vec<String>,
    pub adds: TargetList,
    pub drops: TargetList,
    /// The architectures on which the source package has GPU code.
    pub architectures: Vec<String>,
    pub reason: String,
    /// True if no binary package has the targets field, so that the current targets are not known.
    #[serde(skip)]
    pub is_guess: bool,
    /// The position of the source package in `Archive::sources`.
    #[serde(skip)]
    pub index: usize,
    /// The ids of the binary packages whose targets field will change.
    #[serde(skip)]
    pub changing: Vec<usize>,
}

/// The order matters. A source package gets the first action that any of its binary packages has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Rebuild,
    Check,
    None,
}

impl SourcePlan {
    /// Describes a rebuild, as in "adds gfx1200; after rocrand".
    fn changes(&self) -> String {
        let (adds, drops, caveat) = if self.is_guess {
            (
                "may add",
                "may drop",
                " (a guess, because no binary package declares targets)",
            )
        } else {
            ("adds", "drops", "")
        };
        let parts = [
            (adds, self.adds.to_string()),
            (drops, self.drops.to_string()),
            ("after", self.after.join(" ")),
        ];
        let parts = parts
            .iter()
            .filter(|(_, text)| !text.is_empty())
            .map(|(word, text)| format!("{word} {text}"));
        format!("{}{caveat}", join(parts, "; "))
    }
}

impl fmt::Display for SourcePlan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (action, details) = match self.action {
            Action::Rebuild => (
                format!("rebuild {}", self.level.unwrap_or_default()),
                self.changes(),
            ),
            Action::Check => ("check".to_owned(), printable(&self.reason)),
            Action::None => ("none".to_owned(), printable(&self.reason)),
        };
        write!(
            f,
            "{action:<9}  {} {}: {details}",
            self.source, self.version
        )
    }
}
