//! What one source needs, and its line of the report.

use std::fmt;

use crate::diagnostic::{join, printable};
use crate::targets::TargetList;

#[derive(Debug, serde::Serialize)]
pub struct SourcePlan {
    pub source: String,
    pub version: String,
    pub action: Action,
    pub level: Option<usize>,
    /// The rebuilt sources that its build dependencies bring in.
    pub after: Vec<String>,
    pub adds: TargetList,
    pub drops: TargetList,
    pub architectures: Vec<String>,
    pub reason: String,
    /// Whether it has no field, so that nothing shows which targets it has.
    #[serde(skip)]
    pub is_guess: bool,
    /// Its position in the archive's sources.
    #[serde(skip)]
    pub index: usize,
    /// Its packages whose field is to change.
    #[serde(skip)]
    pub changing: Vec<usize>,
}

/// The first that applies to any package of a source is the source's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Rebuild,
    Check,
    None,
}

impl fmt::Display for SourcePlan {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (action, what) = match (self.action, self.level) {
            (Action::Rebuild, level) => {
                let (guess, adds, drops) = match self.is_guess {
                    true => (
                        "it has no field, so its targets are a guess: ",
                        "may add",
                        "may drop",
                    ),
                    false => ("", "adds", "drops"),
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
                (
                    format!("rebuild {}", level.unwrap_or_default()),
                    format!("{guess}{}", join(parts, "; ")),
                )
            }
            (Action::Check, _) => ("check".to_owned(), printable(&self.reason)),
            (Action::None, _) => ("none".to_owned(), printable(&self.reason)),
        };
        write!(f, "{action:<9}  {} {}: {what}", self.source, self.version)
    }
}
