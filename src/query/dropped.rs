//! Why a filter dropped a target from the list, and how a message says so.

use std::fmt;

use indexmap::IndexMap;
use serde::ser::SerializeStruct;

use super::gpu_libraries::GpuLibrary;
use crate::diagnostic::join;
use crate::targets::{Target, Toolchain};

/// A target that a filter dropped, or replaced with narrower targets.
#[derive(Debug)]
pub struct Dropped {
    pub target: Target,
    /// The targets that took the place of `target`. This is empty if the whole target was dropped.
    pub replacements: Vec<Target>,
    pub cause: Cause,
}

#[derive(Debug)]
pub enum Cause {
    /// The `--only` and `--exclude` options that apply to the target, as they were typed.
    Selectors(String),
    /// The GPU library that does not serve the target.
    Reduce(GpuLibrary),
    /// The compiler that cannot build the target. The text says which release the target needs.
    Toolchain(Toolchain, String),
    /// The target is a member that would have replaced its generic target, but is too new for sid's
    /// compiler. The text says which release the target needs.
    NewMember(String),
}

impl Dropped {
    /// True if the user could not foresee the change from the options, so that a build's log must
    /// show the change.
    pub fn is_unforeseen(&self) -> bool {
        let is_split =
            self.target.is_generic() && self.replacements.iter().any(|it| !it.is_generic());
        is_split || !matches!(self.cause, Cause::Selectors(_))
    }

    /// Says what the filter did to `targets`, which is this target or several with the same cause.
    fn sentence(&self, targets: &str) -> String {
        let action = match &self.replacements[..] {
            [] => format!("drops {targets}"),
            replacements => format!("replaces {targets} with {}", join(replacements, " ")),
        };
        match &self.cause {
            Cause::Selectors(options) => format!("{options} {action}"),
            Cause::Reduce(library) => format!(
                "--reduce {action}, because {} is built for {}",
                library.title(),
                library.targets
            ),
            Cause::Toolchain(toolchain, need) => {
                format!("--toolchain {toolchain} {action} ({need})")
            }
            Cause::NewMember(need) => format!(
                "{targets} is not among the replacements, because it {need} and sid's hipcc refuses it; \
                 with such a compiler, use --add {targets} or put {targets} in your own list"
            ),
        }
    }
}

impl fmt::Display for Dropped {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.sentence(&self.target.to_string()))
    }
}

impl serde::Serialize for Dropped {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_struct("Dropped", 2)?;
        object.serialize_field("target", &self.target)?;
        object.serialize_field("reason", &self.to_string())?;
        object.end()
    }
}

/// Returns one sentence for each cause, with all the targets that were dropped for that cause.
pub fn sentences<'a>(dropped: impl IntoIterator<Item = &'a Dropped>) -> Vec<String> {
    let mut by_cause: IndexMap<String, Vec<&Dropped>> = IndexMap::new();
    for drop in dropped {
        by_cause.entry(drop.sentence("")).or_default().push(drop);
    }
    let sentence = |drops: &Vec<&Dropped>| {
        drops[0].sentence(&join(drops.iter().map(|drop| &drop.target), " "))
    };
    by_cause.values().map(sentence).collect()
}
