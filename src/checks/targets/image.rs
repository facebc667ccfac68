//! The rules by which AMD's and NVIDIA's runtimes decide whether GPU code runs on a GPU.

use std::collections::HashSet;
use std::fmt;

use super::compare::sorted;
use super::processor::sort_key;
use crate::targets::{Devices, Release, Target, TargetList, Vendor};

/// One piece of GPU code, described by the target that it was compiled for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Image {
    /// An AMD code object, SPIR-V or a cubin.
    Object(Target),
    /// PTX, with the first release of CUDA whose driver can compile it.
    Ptx(Target, Release),
}

impl Image {
    pub fn target(&self) -> &Target {
        match self {
            Self::Object(target) | Self::Ptx(target, _) => target,
        }
    }

    /// True if the runtime must compile the image for the GPU on first use.
    pub fn is_portable(&self) -> bool {
        matches!(self, Self::Ptx(..)) || self.target().is_spirv()
    }

    /// For PTX, returns the release of CUDA that the driver must support.
    pub fn needed_driver(&self) -> Option<Release> {
        match self {
            Self::Object(_) => None,
            Self::Ptx(_, release) => Some(*release),
        }
    }

    /// Returns this vendor's images without duplicates. Machine code comes first, in the order of
    /// the processor table, and then PTX or SPIR-V.
    pub fn of_vendor<'a>(vendor: Vendor, images: impl Iterator<Item = &'a Self>) -> Vec<Self> {
        let different: HashSet<&Self> = images
            .filter(|image| image.target().vendor() == vendor)
            .collect();
        let mut images = Vec::from_iter(different.into_iter().cloned());
        images.sort_by_cached_key(|image| (image.is_portable(), sort_key(image.target())));
        images.dedup_by_key(|image| image.to_string());
        images
    }

    /// Returns this vendor's targets among `images`, in the order of the processor table.
    pub fn targets<'a>(vendor: Vendor, images: impl Iterator<Item = &'a Self>) -> TargetList {
        let targets: TargetList = images.map(Self::target).cloned().collect();
        sorted(&targets.of_vendor(vendor))
    }

    /// True if the image runs on at least one of the GPUs that `device` stands for.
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

/// True if `images` together run on every GPU that `wanted` stands for.
pub fn serves<'a>(images: impl IntoIterator<Item = &'a Image>, wanted: &Target) -> bool {
    let mut images = images.into_iter();
    match wanted.vendor() {
        Vendor::Amd => Devices::served_by(images.map(Image::target)).covers(wanted),
        // A list has a target such as sm_90a for its special instructions, which code for sm_90
        // cannot use.
        Vendor::Nvidia if wanted.processor().ends_with('a') => {
            images.any(|image| image.target() == wanted)
        }
        Vendor::Nvidia => images.any(|image| image.runs_on(wanted)),
    }
}

/// Like `serves`, but under Debian's HIP runtime, which cannot translate SPIR-V.
pub fn serves_in_debian(images: &[Image], wanted: &Target) -> bool {
    serves(
        images
            .iter()
            .filter(|image| !image.target().is_spirv() || wanted.is_spirv()),
        wanted,
    )
}

/// Returns the image that the runtime would load. The runtime prefers an image that needs no
/// compiling, and then the newest. A generic target has no version, so code for the exact processor
/// wins over generic code.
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
