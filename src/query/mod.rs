//! The one question: which targets does this build use? Choose the list, then filter it.

mod distribution;
mod filter;
mod reduce;
mod source;

pub use distribution::{Distribution, check_name};
pub use filter::{Dropped, Filters};
pub use reduce::Reduce;
pub use source::{Explicit, ListFile, Sources};

use crate::diagnostic::{Notes, Result};
use crate::targets::TargetList;

#[derive(Clone, Debug)]
pub struct Query {
    pub sources: Sources,
    pub filters: Filters,
    pub explain: bool,
}

/// Serialised, this is `--format json`.
#[derive(Debug, serde::Serialize)]
pub struct Answer {
    pub origin: String,
    /// Never empty.
    pub targets: TargetList,
    pub dropped: Vec<Dropped>,
    #[serde(skip)]
    pub file: Option<ListFile>,
}

impl Query {
    pub fn answer(mut self, notes: &mut Notes) -> Result<Answer> {
        let chosen = self.sources.choose(notes)?;
        if self.explain {
            notes.remark(format!("list from {}: {}", chosen.origin, chosen.targets));
        }
        if self.sources.is_fixed() && self.filters.reduce.take().is_some() && self.explain {
            notes.remark("ROCM_TARGET_ARCH_FIXED turns --reduce off".to_owned());
        }

        let selectors = self.filters.only.iter().chain(&self.filters.exclude);
        let named = chosen
            .targets
            .iter()
            .chain(selectors.flat_map(|s| s.targets()));
        let unknown: TargetList = named.filter(|t| t.row().is_none()).cloned().collect();
        for target in &unknown {
            notes.warn(format!(
                "{target} is not in the processor table, so it covers only itself; check its spelling"
            ));
        }

        let (targets, dropped) = self.filters.apply(chosen.targets, notes)?;
        for drop in &dropped {
            // Nobody asked for these by name, and they change with the compiler.
            if drop.by_toolchain {
                notes.warn(drop.to_string());
            } else if self.explain {
                notes.remark(drop.to_string());
            }
        }
        Ok(Answer {
            origin: chosen.origin,
            targets,
            dropped,
            file: chosen.file,
        })
    }
}
