//! Why a target left the list.

use std::fmt;

use indexmap::IndexMap;
use serde::ser::SerializeStruct;

use crate::diagnostic::join;
use crate::targets::{Selector, Target, TargetList, Toolchain};

/// A target that was dropped, or narrowed to a part of itself.
#[derive(Debug)]
pub struct Dropped {
    pub target: Target,
    pub left: Vec<Target>,
    pub cause: Cause,
}

#[derive(Debug)]
pub enum Cause {
    Only(Selector),
    Exclude(Selector),
    Reduce(Library),
    /// With the table's objection.
    Toolchain(Toolchain, String),
}

/// A package that a build needs, and that declares its targets.
#[derive(Clone, Debug)]
pub struct Library {
    pub name: String,
    /// The build dependency that brought it in.
    pub through: String,
    pub targets: TargetList,
}

impl Dropped {
    fn reason(&self) -> String {
        match self.left.as_slice() {
            [] => self.cause.to_string(),
            left => format!(
                "is narrowed to {}, as the rest {}",
                join(left, " "),
                self.cause
            ),
        }
    }
}

impl fmt::Display for Dropped {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.target, self.reason())
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Only(selector) => write!(f, "is outside --only {selector}"),
            Self::Exclude(selector) => write!(f, "is dropped by --exclude {selector}"),
            Self::Reduce(library) => {
                write!(f, "is missing from {}", library.name)?;
                if library.through != library.name {
                    write!(f, " (through {})", library.through)?;
                }
                write!(f, ", built for {}", library.targets)
            }
            Self::Toolchain(toolchain, objection) => {
                write!(f, "{objection}, so --toolchain {toolchain} drops it")
            }
        }
    }
}

impl serde::Serialize for Dropped {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut object = serializer.serialize_struct("Dropped", 2)?;
        object.serialize_field("target", &self.target)?;
        object.serialize_field("reason", &self.reason())?;
        object.end()
    }
}

/// Each reason once, with the first target that it applies to.
pub fn summary(dropped: &[Dropped]) -> String {
    let mut by_reason: IndexMap<String, Vec<&Target>> = IndexMap::new();
    for drop in dropped {
        by_reason
            .entry(drop.reason())
            .or_default()
            .push(&drop.target);
    }
    let clauses = by_reason
        .iter()
        .map(|(reason, targets)| match targets.len() - 1 {
            0 => format!("{} {reason}", targets[0]),
            more => format!("{} {reason} (likewise {more} more)", targets[0]),
        });
    join(clauses, "; ")
}
