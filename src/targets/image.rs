//! Does this code run on that device? The rules of both vendors' runtimes.

use std::fmt;

use super::devices::Devices;
use super::id::{Target, Vendor};
use super::table::Release;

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

    /// The release of CUDA that it needs, if a driver for `driver` is too old to compile it.
    pub fn needs_newer_than(&self, driver: Release) -> Option<Release> {
        match self {
            Self::Ptx(_, needed) if *needed > driver => Some(*needed),
            _ => None,
        }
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
                let others = code.row().map_or("", |row| row.cubin_runs_on);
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
        Vendor::Nvidia => images.any(|image| image.runs_on(wanted)),
    }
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
