//! One GPU, and the processor that AMD's runtime is told to take it for.

use std::collections::HashMap;
use std::fmt;

use crate::diagnostic::{Error, Result, join, quote};
use crate::targets::{Target, Vendor};

/// Makes AMD's runtime take every GPU for another processor. With `_N` appended, only node N.
pub const GFX_VERSION: &str = "HSA_OVERRIDE_GFX_VERSION";

/// The environment, in which the runtimes find their settings.
pub type RuntimeSettings = HashMap<String, String>;

#[derive(Clone, Debug)]
pub struct Card {
    /// The processor that the runtime takes it for.
    pub target: Target,
    /// Its real processor, with the features whose state is known. An old kernel does not tell it.
    pub hardware: Option<Target>,
    /// The form of `GFX_VERSION` that applies to it, and its value.
    pub setting: Option<(String, String)>,
    /// The number by which AMD's runtime knows it.
    pub node: Option<usize>,
    /// AMD's kernel driver tells this.
    pub uuid: Option<String>,
    /// nvidia-smi tells this.
    pub product: Option<String>,
}

impl Card {
    /// `None` if neither `hardware` nor a setting names a processor.
    pub fn new(
        hardware: Option<Target>,
        node: Option<usize>,
        settings: &RuntimeSettings,
    ) -> Result<Option<Self>> {
        let is_nvidia = hardware.as_ref().map(Target::vendor) == Some(Vendor::Nvidia);
        let setting = gfx_version_for(node, settings).filter(|_| !is_nvidia);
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

    /// What someone who builds for it should know of its setting.
    pub fn warning(&self) -> Option<String> {
        let ((variable, value), target) = (self.setting.as_ref()?, &self.target);
        let real = self.hardware.as_ref()?.processor();
        if value.is_empty() {
            return Some(format!(
                "{variable} is set but empty, which AMD's runtime refuses; unset it"
            ));
        }
        (real != target.processor())
            .then(|| format!("{variable}={value} makes a {real} count as {target}"))
    }
}

/// Its target, and whatever tells it from other GPUs of that target.
impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let node = self.node.map(|node| format!("node {node}"));
        let details = [&node, &self.uuid, &self.product].into_iter().flatten();
        write!(f, "{} ({})", self.target, join(details, " "))
    }
}

/// The form of `GFX_VERSION` that applies to a node, and its value. The node's own wins.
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
