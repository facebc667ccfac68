//! One GPU, and the effect of `HSA_OVERRIDE_GFX_VERSION` on it.

use std::collections::HashMap;
use std::fmt;

use crate::diagnostic::{Error, Result, join, quote};
use crate::targets::{Target, Vendor};

/// This variable makes AMD's runtime treat every GPU as another processor. With `_N` appended to
/// its name, the variable applies only to node N.
pub const GFX_VERSION: &str = "HSA_OVERRIDE_GFX_VERSION";

/// The environment variables, from which the GPU runtimes read their settings.
pub type RuntimeSettings = HashMap<String, String>;

#[derive(Clone, Debug)]
pub struct Card {
    /// The processor that the runtime treats the GPU as.
    pub target: Target,
    /// The real processor, with the features whose state is known. An old kernel does not report
    /// it.
    pub hardware: Option<Target>,
    /// The name and value of the `GFX_VERSION` variable that applies to this GPU.
    pub setting: Option<(String, String)>,
    /// The GPU's node number in AMD's runtime.
    pub node: Option<usize>,
    /// The UUID, if AMD's kernel driver reports one.
    pub uuid: Option<String>,
    /// The product's name, from nvidia-smi or from `--gpu`.
    pub product: Option<String>,
}

impl Card {
    /// Returns `None` if neither `hardware` nor `GFX_VERSION` says which processor the GPU has.
    pub fn new(
        hardware: Option<Target>,
        node: Option<usize>,
        settings: &RuntimeSettings,
    ) -> Result<Option<Self>> {
        let is_nvidia = hardware.as_ref().map(Target::vendor) == Some(Vendor::Nvidia);
        let setting = if is_nvidia {
            None
        } else {
            gfx_version_for(node, settings)
        };
        let target = match (setting, &hardware) {
            (Some((variable, value)), _) if !value.is_empty() => processor_of(variable, value)?,
            (_, Some(hardware)) => hardware.with_features(None, None),
            (_, None) => return Ok(None),
        };
        Ok(Some(Self {
            target,
            hardware,
            setting: setting.map(|(variable, value)| (variable.clone(), value.clone())),
            node,
            uuid: None,
            product: None,
        }))
    }

    /// Returns a warning for `--native` if `GFX_VERSION` is empty or changes this GPU's target.
    pub fn warning(&self) -> Option<String> {
        let ((variable, value), target) = (self.setting.as_ref()?, &self.target);
        let real = self.hardware.as_ref()?.processor();
        if value.is_empty() {
            return Some(format!(
                "{variable} is set but empty, which AMD's runtime refuses; unset it"
            ));
        }
        (real != target.processor())
            .then(|| format!("{variable}={value} is set, so the {real} GPU is treated as {target}"))
    }
}

/// Shows the target, with the details that distinguish this GPU from others of the same target.
impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let node = self.node.map(|node| format!("node {node}"));
        let details = [&node, &self.uuid, &self.product].into_iter().flatten();
        write!(f, "{} ({})", self.target, join(details, " "))
    }
}

/// Returns the name and value of the `GFX_VERSION` variable that applies to `node`. The variable
/// with the node's number takes precedence over the plain one.
fn gfx_version_for(node: Option<usize>, settings: &RuntimeSettings) -> Option<(&String, &String)> {
    let own = node.and_then(|node| settings.get_key_value(&format!("{GFX_VERSION}_{node}")));
    own.or(settings.get_key_value(GFX_VERSION))
}

fn processor_of(variable: &str, value: &str) -> Result<Target> {
    let parts: Option<Vec<u8>> = value.split('.').map(|part| part.parse().ok()).collect();
    let processor = parts.and_then(|parts| Target::from_amd_version(parts.try_into().ok()?));
    processor.ok_or_else(|| {
        let remedy = "write three decimal numbers and no spaces, as in 10.3.0 or 9.0.10";
        Error::at(
            variable,
            format!("{} is not a GPU version; {remedy}", quote(value)),
        )
    })
}
