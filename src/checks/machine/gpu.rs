//! A GPU as a program would see it, under the settings of the runtimes.

use crate::checks::targets::{Image, can_stand_in_for, features};
use crate::machine::Card;
use crate::machine::card::RuntimeSettings;
use crate::targets::{Release, Target, Vendor};

/// The processors on which the kernel may turn xnack on unasked.
const XNACK_BY_DEFAULT: [&str; 3] = ["gfx902", "gfx909", "gfx90c"];

#[derive(Clone, Debug)]
pub struct Gpu {
    /// What the runtime takes it for, with the features whose state is known.
    pub device: Target,
    /// Its real processor, which an old kernel does not tell.
    pub hardware: Option<Target>,
    /// Its product or family.
    pub name: String,
    /// The form of HSA_OVERRIDE_GFX_VERSION that is set for it, and its value, which may be empty.
    pub setting: Option<(String, String)>,
    /// The number by which AMD's runtime knows it.
    pub node: Option<usize>,
    pub uuid: Option<String>,
    /// The setting that hides it, as `VARIABLE=value`.
    pub hidden_by: Option<String>,
    /// A setting that would hide all other AMD GPUs.
    pub alone_with: Option<String>,
    /// Whether the runtime would compile PTX or SPIR-V for it.
    pub compiles_portable_code: bool,
    /// The release of CUDA that its driver is for, once that has been asked.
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
            alone_with: None,
            compiles_portable_code: is_nvidia && switch("CUDA_DISABLE_PTX_JIT") != Some(true),
            driver: None,
        }
    }

    /// Its `setting`, if that has a value.
    pub fn gfx_version(&self) -> Option<&(String, String)> {
        self.setting.as_ref().filter(|(_, value)| !value.is_empty())
    }

    /// The variable of its `setting`, if that is empty. AMD's runtime then refuses to start.
    pub fn empty_gfx_version(&self) -> Option<&String> {
        let (variable, value) = self.setting.as_ref()?;
        value.is_empty().then_some(variable)
    }

    /// The same GPU, if the runtime took it for another processor.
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

    /// Whether a process can have xnack on it.
    pub fn may_have_xnack(&self) -> bool {
        self.hardware
            .as_ref()
            .and_then(Target::row)
            .is_some_and(|row| !row.cell("family").starts_with("RDNA"))
    }

    /// Whether the runtime would load `image` for it.
    pub fn loads(&self, image: &Image) -> bool {
        let is_compilable =
            self.compiles_portable_code && self.has_driver_for(image.needed_driver());
        image.runs_on(&self.device) && (!image.is_portable() || is_compilable)
    }

    /// Whether its driver is for this release of CUDA or a later one, as far as is known.
    pub fn has_driver_for(&self, release: Option<Release>) -> bool {
        self.driver.is_none_or(|driver| release <= Some(driver))
    }

    /// Whether its `setting` passes it off as a processor whose instructions it may not have. The
    /// runtime loads that code all the same.
    pub fn has_doubtful_gfx_version(&self) -> bool {
        let taken_for = self.processor();
        self.hardware.as_ref().is_some_and(|hardware| {
            *hardware != taken_for && !can_stand_in_for(&taken_for, hardware)
        })
    }
}
