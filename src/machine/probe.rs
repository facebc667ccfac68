//! Finding the GPUs of both vendors.

use std::path::PathBuf;

use super::card::{Card, RuntimeSettings};
use super::{kfd, nvidia_smi};
use crate::diagnostic::{Error, Notes, Result};
use crate::targets::Vendor;

/// The place of sysfs and the environment variables, which together describe a machine.
#[derive(Clone, Debug, Default)]
pub struct Machine {
    pub sysfs: PathBuf,
    pub settings: RuntimeSettings,
}

impl Machine {
    /// Returns the GPUs, with AMD's first. It is an error if there is none.
    ///
    /// A GPU that cannot be identified is an error if `is_needed` is true for its vendor. Otherwise
    /// that GPU is left out with a warning. The errors suggest `option` as the way to give the GPUs
    /// by hand.
    pub fn cards(
        &self,
        option: &str,
        is_needed: impl Fn(Vendor) -> bool,
        notes: &mut Notes,
    ) -> Result<Vec<Card>> {
        let nodes = self.sysfs.join("class/kfd/kfd/topology/nodes");
        let mut problems = [Vec::new(), Vec::new()];
        let mut cards = kfd::cards(&nodes, &self.settings, &mut problems[0])?;
        cards.extend(nvidia_smi::cards(&self.settings, &mut problems[1]));
        for (vendor, problems) in Vendor::BOTH.into_iter().zip(problems) {
            for problem in problems {
                if is_needed(vendor) && !cards.is_empty() {
                    return Err(Error::Invalid(format!(
                        "{problem}, so an {vendor} GPU may be missing from the list; \
                         give the GPUs with {option}, or pass --exclude {}",
                        vendor.to_string().to_lowercase()
                    )));
                }
                notes.warn(format!(
                    "{problem}, so an {vendor} GPU may have been missed"
                ));
            }
        }
        if !cards.is_empty() {
            return Ok(cards);
        }
        let is_wsl = self.sysfs.with_file_name("dev").join("dxg").exists();
        Err(Error::Negative(if is_wsl {
            format!(
                "no GPU found: this is WSL, where the kernel does not describe AMD GPUs; \
                 give your GPU's target with {option}"
            )
        } else {
            format!(
                "no GPU found in {} or by nvidia-smi; \
                 check the driver, or give the GPUs of another machine with {option}",
                nodes.display()
            )
        }))
    }
}
