//! Does this code run on that device? The rules of both vendors' runtimes.

use std::collections::HashSet;
use std::fmt;

use super::compare::sorted;
use super::processor::sort_key;
use crate::targets::{Devices, Release, Target, TargetList, Vendor};

/// One piece of device code, by what it was compiled for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Image {
    /// An AMD code object, SPIR-V or a cubin.
    Object(Target),
    /// With the first release of CUDA whose driver can compile it.
    Ptx(Target, Release),
}

impl Image {
    pub fn target(&self) -> &Target {
        match self {
            Self::Object(target) | Self::Ptx(target, _) => target,
        }
    }

    /// Whether the runtime compiles it for the GPU on first use.
    pub fn is_portable(&self) -> bool {
        matches!(self, Self::Ptx(..)) || self.target().is_spirv()
    }

    /// The release of CUDA whose driver it needs, if it is PTX.
    pub fn needed_driver(&self) -> Option<Release> {
        match self {
            Self::Object(_) => None,
            Self::Ptx(_, release) => Some(*release),
        }
    }

    /// Those of `images` that are this vendor's, once each: machine code in the table's order, then PTX.
    pub fn of_vendor<'a>(vendor: Vendor, images: impl Iterator<Item = &'a Self>) -> Vec<Self> {
        let different: HashSet<&Self> = images
            .filter(|image| image.target().vendor() == vendor)
            .collect();
        let mut images = Vec::from_iter(different.into_iter().cloned());
        images.sort_by_cached_key(|image| (image.is_portable(), sort_key(image.target())));
        images.dedup_by_key(|image| image.to_string());
        images
    }

    /// This vendor's targets among `images`, in the table's order.
    pub fn targets<'a>(vendor: Vendor, images: impl Iterator<Item = &'a Self>) -> TargetList {
        let targets: TargetList = images.map(Self::target).cloned().collect();
        sorted(&targets.of_vendor(vendor))
    }

    /// Whether it runs on any of the devices that `device` stands for.
    pub fn runs_on(&self, device: &Target) -> bool {
        let code = self.target();
        if code.vendor() != device.vendor() {
            return false;
        }
        match (code.vendor(), self) {
            (Vendor::Amd, _) => code.is_spirv() || Devices::of([code]).meets(device),
            // PTX with the suffix a or f is bound to the same GPUs as its cubin.
            (Vendor::Nvidia, Self::Ptx(..)) if !code.processor().ends_with(['a', 'f']) => {
                code.version() <= device.version()
            }
            (Vendor::Nvidia, _) => {
                let others = code.row().map_or("", |row| row.cell("runs_on"));
                let gpu = device.processor().trim_end_matches(['a', 'f']);
                code.version() == device.version() || others.split(',').any(|name| name == gpu)
            }
        }
    }
}

impl fmt::Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Object(target) => target.fmt(f),
            Self::Ptx(target, _) => f.write_str(&target.processor().replace("sm_", "compute_")),
        }
    }
}

/// Whether `images` together run on every device that `wanted` stands for.
pub fn serves<'a>(images: impl IntoIterator<Item = &'a Image>, wanted: &Target) -> bool {
    let mut images = images.into_iter();
    match wanted.vendor() {
        Vendor::Amd => Devices::served_by(images.map(Image::target)).covers(wanted),
        // Such a target is listed for the instructions that plain code cannot have.
        Vendor::Nvidia if wanted.processor().ends_with('a') => {
            images.any(|image| image.target() == wanted)
        }
        Vendor::Nvidia => images.any(|image| image.runs_on(wanted)),
    }
}

/// The same under Debian's HIP runtime, which cannot translate SPIR-V.
pub fn serves_in_debian(images: &[Image], wanted: &Target) -> bool {
    serves(
        images
            .iter()
            .filter(|image| !image.target().is_spirv() || wanted.is_spirv()),
        wanted,
    )
}

/// The image that the runtime would load: one that needs no compiling, and then the newest.
/// A generic target has no version, and so comes after code for the very processor.
pub fn best_for<'a>(
    images: impl IntoIterator<Item = &'a Image>,
    device: &Target,
) -> Option<&'a Image> {
    let running = images.into_iter().filter(|image| image.runs_on(device));
    running.min_by_key(|image| {
        let newest_first = std::cmp::Reverse(image.target().version());
        (image.is_portable(), newest_first)
    })
}
