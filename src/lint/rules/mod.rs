//! debian/rules, read and never run.
//!
//! Conditions cannot be evaluated, so the rules are expanded once for each branch, with the
//! other conditions all taken to hold and then all taken to fail.

mod call;
mod expand;
mod reading;
mod setting;
mod shell;
mod text;

use std::collections::BTreeMap;
use std::path::Path;

use indexmap::IndexSet;

pub use call::Tool;
use expand::Expander;
use reading::Reading;

use super::{Finding, field};
use crate::debian::makefile::{self, Guard, Statement};
use crate::diagnostic::{Error, Result};
use crate::input::{Input, MIB};

pub const CMAKE_VARIABLES: [&str; 3] = ["GPU_TARGETS", "AMDGPU_TARGETS", "CMAKE_HIP_ARCHITECTURES"];

/// Past these, the rest of the rules goes unjudged.
const BRANCH_LIMIT: usize = 64;
const EXPANSION_LIMIT: usize = 8 << 20;

/// What the rules do, as far as can be told.
#[derive(Debug, Default)]
pub struct Rules {
    pub name: String,
    pub findings: Vec<Finding>,
    /// The first line on which each tool is needed.
    pub tools: BTreeMap<Tool, usize>,
    /// The first line on which each is passed to CMake.
    pub cmake_variables: BTreeMap<&'static str, usize>,
    pub sets_targets: bool,
    /// Whether targets may reach the compiler other than through `cmake_variables`.
    pub may_steer_otherwise: bool,
    /// Whether some of the rules could not be seen, as in a makefile that they include.
    is_partial: bool,
    /// The commands and values that were seen, to look for a substvar in.
    expanded: String,
}

impl Rules {
    /// `substvars` are those that feed the architecture field.
    pub fn read(path: &Path, substvars: &[&str]) -> Result<Self> {
        let name = path.display().to_string();
        let source = Input::from(path).read_text(MIB)?;
        let statements = makefile::statements(&source).map_err(|e| Error::at(&name, e))?;
        let mut reading = Reading::new(
            Self {
                name,
                ..Self::default()
            },
            &statements,
            substvars,
        );
        let branches: IndexSet<&[Guard]> = statements
            .iter()
            .map(|statement| &*statement.guards)
            .collect();
        let conditional = (statements.iter())
            .filter(|statement| !statement.guards.is_empty())
            .filter_map(Statement::variable)
            .collect();
        let mut fuel = EXPANSION_LIMIT;
        for branch in branches.iter().take(BRANCH_LIMIT) {
            for assumption in [true, false] {
                let holds = |(condition, wanted): &Guard| {
                    let known = branch.iter().find(|(other, _)| other == condition);
                    known.map_or(assumption, |(_, holds)| *holds) == *wanted
                };
                fuel = fuel.saturating_sub(source.len());
                if fuel > 0 {
                    let active: Vec<_> = statements
                        .iter()
                        .filter(|s| s.guards.iter().all(holds))
                        .collect();
                    reading.pass(&active, Expander::new(&conditional, assumption, &mut fuel));
                }
            }
        }
        reading.rules.is_partial |= fuel == 0 || branches.len() > BRANCH_LIMIT;
        Ok(reading.finish())
    }

    pub fn may_set(&self, substvar: &str) -> bool {
        self.is_partial || field::assigns(&self.expanded, substvar)
    }
}
