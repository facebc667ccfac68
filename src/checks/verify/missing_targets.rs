//! The targets of a list that some GPU code does not serve.

use crate::checks::targets::features;
use crate::targets::{Devices, Target, TargetList};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MissingTargets {
    /// The targets, as the list spells them.
    pub targets: Vec<Target>,
    /// The code that would serve one of those targets if the code did not require a feature. For example,
    /// this has gfx90a:xnack+ if the list has gfx90a, and the only code for that processor needs xnack on.
    pub needing_features: Vec<Target>,
}

impl MissingTargets {
    /// `built_for` are the targets of the GPU code, which does not serve the `missing` targets.
    pub fn new<'a>(missing: &TargetList, built_for: impl IntoIterator<Item = &'a Target>) -> Self {
        let (served, mut needing_features) = (Devices::of(built_for), Vec::new());
        for target in missing {
            let mut parts = served.part_of(target);
            parts.retain(|part| features(part) != features(target));
            needing_features.extend(parts);
        }
        Self {
            targets: missing.iter().cloned().collect(),
            needing_features,
        }
    }
}
