//! Finding the GPUs of both vendors.

use std::path::PathBuf;

use super::card::{Card, RuntimeSettings};
use super::{kfd, nvidia_smi};
use crate::diagnostic::{Error, Notes, Result};

/// Where to look.
#[derive(Clone, Debug, Default)]
pub struct Machine {
    pub sysfs: PathBuf,
    pub settings: RuntimeSettings,
}

impl Machine {
    /// At least one GPU, AMD's first. One that cannot be identified is left out with a warning.
    /// `option` is the one by which the user could name a GPU instead.
    pub fn cards(&self, option: &str, notes: &mut Notes) -> Result<Vec<Card>> {
        let nodes = self.sysfs.join("class/kfd/kfd/topology/nodes");
        let mut cards = kfd::cards(&nodes, &self.settings, notes)?;
        cards.extend(nvidia_smi::cards(&self.settings, notes));
        if !cards.is_empty() {
            return Ok(cards);
        }
        let is_wsl = self.sysfs.with_file_name("dev").join("dxg").exists();
        Err(Error::Negative(if is_wsl {
            format!(
                "no GPU found: this is WSL, where the kernel does not describe AMD GPUs; \
                 name yours with {option}"
            )
        } else {
            format!(
                "no GPU found in {} or by nvidia-smi; \
                 check the driver, or name the GPUs of another machine with {option}",
                nodes.display()
            )
        }))
    }
}
