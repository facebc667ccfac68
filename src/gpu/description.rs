//! What is known of one GPU.

use crate::targets::{Image, Target};

/// Makes AMD's runtime take every GPU for another processor. With `_N` appended, only node N.
pub const OVERRIDE_VARIABLE: &str = "HSA_OVERRIDE_GFX_VERSION";

#[derive(Clone, Debug)]
pub struct Gpu {
    /// What the runtime takes it for, with the features whose state is known.
    pub device: Target,
    /// Its real processor, which an old kernel does not tell.
    pub hardware: Option<Target>,
    /// Its product or family.
    pub name: String,
    /// The override that it is under, as `VARIABLE=value`.
    pub overridden_by: Option<String>,
    /// The number by which AMD's runtime knows it.
    pub node: Option<usize>,
    /// Whether the runtime would compile SPIR-V or PTX for it.
    pub compiles_portable_code: bool,
}

impl Gpu {
    pub fn processor(&self) -> Target {
        self.device.with_features(None, None)
    }

    /// Whether the runtime would load `image` for it.
    pub fn loads(&self, image: &Image) -> bool {
        image.runs_on(&self.device) && (self.compiles_portable_code || !image.is_portable())
    }

    /// Whether an override passes it off as a GPU of another major version. The runtime then
    /// loads code in an instruction set that the GPU does not have.
    pub fn is_miscast(&self) -> bool {
        let major = |target: &Target| target.version().map(|[major, ..]| major);
        let hardware = self.hardware.as_ref();
        hardware.is_some_and(|hardware| major(hardware) != major(&self.device))
    }
}
