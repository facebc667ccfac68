//! A GPU as a program sees it, once the runtimes' environment variables are applied.

use crate::checks::targets::{Image, can_stand_in_for, features};
use crate::machine::Card;
use crate::machine::card::RuntimeSettings;
use crate::targets::{Release, Target, Vendor};

/// The processors on which the kernel may turn xnack on even if HSA_XNACK is not set.
const XNACK_BY_DEFAULT: [&str; 3] = ["gfx902", "gfx909", "gfx90c"];

#[derive(Clone, Debug)]
pub struct Gpu {
    /// The processor that the runtime treats the GPU as, with the features whose state is known.
    pub device: Target,
    /// The real processor. An old kernel does not report it.
    pub hardware: Option<Target>,
    /// The product's name, or else the processor's family with some examples of products.
    pub name: String,
    /// The name and value of the `HSA_OVERRIDE_GFX_VERSION` variable that applies to this GPU. The
    /// value may be empty.
    pub setting: Option<(String, String)>,
    /// The GPU's node number in AMD's runtime.
    pub node: Option<usize>,
    pub uuid: Option<String>,
    /// The setting that hides the GPU from programs, as `VARIABLE=value`.
    pub hidden_by: Option<String>,
    /// A setting that would hide all other AMD GPUs.
    pub setting_to_hide_others: Option<String>,
    /// True if the runtime would compile PTX or SPIR-V for this GPU.
    pub compiles_portable_code: bool,
    /// The newest release of CUDA that the driver supports, if nvidia-smi was asked for it.
    pub driver: Option<Release>,
}

impl Gpu {
    pub fn new(card: &Card, settings: &RuntimeSettings) -> Self {
        let hardware = card.hardware.as_ref();
        let row = hardware.and_then(Target::row);
        let family = row.map_or("unknown GPU", |row| row.cell("family"));
        let name = match (&card.product, row.map_or("", |row| row.cell("products"))) {
            (Some(product), _) => product.clone(),
            (None, "") => family.to_owned(),
            (None, products) => format!("{family}: {products}"),
        };
        let switch = |name: &str| match settings.get(name)?.as_str() {
            "0" => Some(false),
            "1" => Some(true),
            _ => None,
        };
        let (sramecc, xnack) = hardware.map_or((None, None), features);
        // xnack is a mode that a process asks for, and the kernel never grants it on RDNA.
        let xnack = match xnack.or(switch("HSA_XNACK")) {
            _ if family.starts_with("RDNA") => Some(false),
            None if row.is_some_and(|row| XNACK_BY_DEFAULT.contains(&row.name)) => None,
            asked => asked.or(Some(false)),
        };
        let is_nvidia = card.target.vendor() == Vendor::Nvidia;
        Self {
            device: card
                .target
                .with_features(switch("HSA_ENABLE_SRAMECC").or(sramecc), xnack),
            hardware: hardware.map(|hardware| hardware.with_features(None, None)),
            name,
            setting: card.setting.clone(),
            node: card.node,
            uuid: card.uuid.clone(),
            hidden_by: None,
            setting_to_hide_others: None,
            compiles_portable_code: is_nvidia && switch("CUDA_DISABLE_PTX_JIT") != Some(true),
            driver: None,
        }
    }

    /// Returns the name and value of `HSA_OVERRIDE_GFX_VERSION`, if the value is not empty.
    pub fn gfx_version(&self) -> Option<&(String, String)> {
        self.setting.as_ref().filter(|(_, value)| !value.is_empty())
    }

    /// Returns the name of the `HSA_OVERRIDE_GFX_VERSION` variable if its value is empty. AMD's
    /// runtime refuses to start in that case.
    pub fn empty_gfx_version(&self) -> Option<&String> {
        let (variable, value) = self.setting.as_ref()?;
        value.is_empty().then_some(variable)
    }

    /// Returns this GPU as it would be if the runtime treated it as `processor`.
    pub fn treated_as(&self, processor: &Target) -> Self {
        let (sramecc, xnack) = features(&self.device);
        self.with_device(processor.with_features(sramecc, xnack))
    }

    pub fn with_device(&self, device: Target) -> Self {
        Self {
            device,
            ..self.clone()
        }
    }

    pub fn with_driver(&self, driver: Option<Release>) -> Self {
        Self {
            driver,
            ..self.clone()
        }
    }

    pub fn processor(&self) -> Target {
        self.device.with_features(None, None)
    }

    /// True if a process can turn xnack on for this GPU.
    pub fn may_have_xnack(&self) -> bool {
        self.hardware
            .as_ref()
            .and_then(Target::row)
            .is_some_and(|row| !row.cell("family").starts_with("RDNA"))
    }

    /// True if the runtime would load `image` for this GPU.
    pub fn loads(&self, image: &Image) -> bool {
        let is_compilable =
            self.compiles_portable_code && self.has_driver_for(image.needed_driver());
        image.runs_on(&self.device) && (!image.is_portable() || is_compilable)
    }

    /// True if the driver supports this release of CUDA, or if the driver is not known.
    pub fn has_driver_for(&self, release: Option<Release>) -> bool {
        self.driver.is_none_or(|driver| release <= Some(driver))
    }

    /// True if `HSA_OVERRIDE_GFX_VERSION` selects a processor whose instructions this GPU may lack.
    /// The runtime loads the code anyway, and the code may then crash.
    pub fn has_doubtful_gfx_version(&self) -> bool {
        let selected = self.processor();
        self.hardware
            .as_ref()
            .is_some_and(|hardware| *hardware != selected && !can_stand_in_for(&selected, hardware))
    }
}
