//! The GPUs of this machine. Nothing else looks at the hardware.

mod coverage;
mod kfd;
mod nvidia_smi;

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;

pub use coverage::Coverage;

use crate::diagnostic::{Error, Notes, Result};
use crate::targets::Target;

/// Where to look.
#[derive(Clone, Debug)]
pub struct Machine {
    pub sysfs: PathBuf,
    /// The folders of `PATH`, for nvidia-smi.
    pub search_path: Vec<PathBuf>,
    /// `HSA_OVERRIDE_GFX_VERSION` and its per-node forms, by name.
    pub overrides: HashMap<String, String>,
    /// Shared between clones, so that `gpus --native` looks only once.
    pub found: Rc<OnceCell<Vec<Gpu>>>,
}

pub const OVERRIDE_VARIABLE: &str = "HSA_OVERRIDE_GFX_VERSION";

#[derive(Clone, Debug)]
pub struct Gpu {
    /// Its processor, with the features whose state is known.
    pub device: Target,
    /// Its product or family.
    pub name: String,
}

impl Gpu {
    pub fn processor(&self) -> Target {
        self.device.with_features(None, None)
    }
}

impl Machine {
    /// At least one GPU, AMD's first. One that cannot be identified is left out with a warning.
    pub fn gpus(&self, notes: &mut Notes) -> Result<Vec<Gpu>> {
        if let Some(gpus) = self.found.get() {
            return Ok(gpus.clone());
        }
        let nodes = self.sysfs.join("class/kfd/kfd/topology/nodes");
        let mut gpus = kfd::gpus(&nodes, &self.overrides, notes)?;
        gpus.extend(nvidia_smi::gpus(&self.search_path, notes));
        if gpus.is_empty() {
            return Err(Error::Negative(format!(
                "no GPU found in {} or by nvidia-smi; check the driver, or build for another machine with --targets",
                nodes.display()
            )));
        }
        Ok(self.found.get_or_init(|| gpus).clone())
    }
}
