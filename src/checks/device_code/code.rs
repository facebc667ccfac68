//! The GPU code that the readers find in a file, and the loop over a section's bundles that the
//! readers share.

use std::io;

use indexmap::{IndexMap, IndexSet};

use super::tensile_library::TensileNeeds;
use crate::checks::input::{Region, damaged, refused, within};
use crate::checks::targets::Image;
use crate::targets::{Release, Target, Vendor};

/// The most entries in one bundle, and the most different bundles in one file.
pub const TARGET_LIMIT: usize = 256;

/// The GPU code of one file.
#[derive(Clone, Debug, Default)]
pub struct DeviceCode {
    /// Each distinct set of images, with the number of bundles or fatbins that have that set. The
    /// runtime loads each bundle separately, so each bundle needs its own code for a GPU.
    pub bundles: IndexMap<Vec<Image>, usize>,
    /// Cubins without any kernel. nvcc's link step adds them, and they do not count as GPU code.
    pub stubs: IndexSet<Image>,
    pub unread: Option<Unread>,
    /// The release of the libcudart that the file links, if it has fatbins.
    pub cuda_runtime: Option<Release>,
    /// The major release of the libamdhip64 that the file links.
    pub hip_runtime: Option<u16>,
    /// True if any bundle in the file is compressed.
    pub is_compressed: bool,
    /// This is set if the file is a library that loads its GPU code from a kernel directory.
    pub tensile_needs: Option<Box<TensileNeeds>>,
}

/// Why a file, or a part of it, was not examined.
#[derive(Clone, Debug)]
pub struct Unread {
    pub reason: String,
    /// The vendors whose GPU code the file may contain. It is empty for an archive that could not
    /// be opened, because nothing suggests that such an archive has GPU code at all.
    pub vendors: &'static [Vendor],
}

impl Unread {
    pub fn new(vendors: &'static [Vendor], reason: impl Into<String>) -> Self {
        Self {
            reason: reason.into(),
            vendors,
        }
    }

    pub fn amd(reason: impl Into<String>) -> Self {
        Self::new(&[Vendor::Amd], reason)
    }
}

impl From<Unread> for DeviceCode {
    fn from(unread: Unread) -> Self {
        Self {
            unread: Some(unread),
            ..Self::default()
        }
    }
}

impl DeviceCode {
    pub fn is_empty(&self) -> bool {
        self.bundles.is_empty() && self.stubs.is_empty() && self.unread.is_none()
    }

    pub fn images(&self) -> impl Iterator<Item = &Image> + Clone {
        self.bundles.keys().flatten()
    }

    /// Returns the images of each distinct bundle that has code for this vendor's GPUs, with the
    /// number of bundles that have those images.
    pub fn bundles_of(&self, vendor: Vendor) -> impl Iterator<Item = (&[Image], usize)> {
        let bundles = self
            .bundles
            .iter()
            .map(|(images, count)| (&images[..], *count));
        bundles
            .filter(move |(images, _)| images.iter().any(|image| image.target().vendor() == vendor))
    }

    pub fn holds(&self, vendor: Vendor) -> bool {
        self.images().any(|image| image.target().vendor() == vendor)
    }

    pub fn has_unread(&self, vendor: Vendor) -> bool {
        self.unread
            .as_ref()
            .is_some_and(|unread| unread.vendors.contains(&vendor))
    }

    /// True if the file is an archive whose members could not be listed.
    pub fn is_unopened(&self) -> bool {
        self.unread
            .as_ref()
            .is_some_and(|unread| unread.vendors.is_empty())
    }

    pub fn may_hold(&self, vendor: Vendor) -> bool {
        self.holds(vendor) || self.has_unread(vendor)
    }

    pub(super) fn add_bundle(&mut self, images: Vec<Image>) -> io::Result<()> {
        if let Some(count) = self.bundles.get_mut(&images) {
            *count += 1;
            return Ok(());
        }
        let images: IndexSet<Image> = images.into_iter().collect();
        if images.len() > TARGET_LIMIT || self.bundles.len() > TARGET_LIMIT {
            return Err(refused(format!(
                "the file exceeds the limit of {TARGET_LIMIT} targets, or different sets of targets"
            )));
        }
        if !images.is_empty() {
            *self
                .bundles
                .entry(images.into_iter().collect())
                .or_default() += 1;
        }
        Ok(())
    }

    /// Returns the image that LLVM's `triple` and target `id` describe. Returns `None` for the
    /// host's code, and for GPU code whose target is not known.
    pub(super) fn image(&mut self, triple: &str, id: &str) -> io::Result<Option<Image>> {
        if triple.starts_with("nvptx") {
            return Ok(id.parse().ok().map(Image::Object));
        }
        if !triple.starts_with("amdgcn") && triple.split('-').nth(1) != Some("amd") {
            return Ok(None);
        }
        if matches!(id, "" | "generic") {
            self.unread = Some(Unread::amd(
                "the AMD GPU code does not say which processor it is for",
            ));
            return Ok(None);
        }
        let target: Target = id.parse().map_err(damaged)?;
        Ok(Some(Image::Object(target)))
    }
}

/// AMD's newer builds move a library's GPU code to a kpack archive, and leave only a reference in
/// the library. Returns the reason why such a library is not examined.
pub fn split_by_kpack() -> Unread {
    Unread::amd("the GPU code is in a separate kpack archive, which is not supported")
}

/// The most bundles, or offloading images, in one file.
pub const BUNDLE_LIMIT: usize = 20_000;

/// Bundles start at multiples of this size, so the padding between two bundles is shorter.
const PADDING: usize = 4096;

/// Calls `read` for each bundle in `section`. `read` gets the rest of the section and the bundle's
/// first bytes, and returns the bundle's size.
///
/// Bundles are padded with zeros. The alignment depends on the compiler, so this function skips the
/// zeros and does not compute their number.
pub fn each_bundle(
    mut section: Region,
    mut read: impl FnMut(Region, &[u8]) -> io::Result<u64>,
) -> io::Result<()> {
    let (mut count, size) = (0, section.len());
    while section.len() > 0 {
        // A single read usually gets both the padding and the next bundle's table.
        let head = section.head(PADDING + 1024)?;
        let zeros = leading_zeros(&head[..head.len().min(PADDING)]);
        section = section.after(zeros as u64)?;
        if head.get(zeros).is_some_and(|byte| *byte != 0) {
            count += 1;
            if count > BUNDLE_LIMIT {
                return Err(refused(format!(
                    "the section exceeds the limit of {BUNDLE_LIMIT} bundles"
                )));
            }
            let size =
                read(section, &head[zeros..]).map_err(|e| within(format!("bundle {count}"), e))?;
            section = section.after(size)?;
        }
    }
    if count == 0 && size > 0 {
        return Err(damaged("the section contains only zeros"));
    }
    Ok(())
}

fn leading_zeros(bytes: &[u8]) -> usize {
    let in_blocks = bytes
        .chunks(32)
        .take_while(|block| *block == [0; 32])
        .count()
        * 32;
    in_blocks
        + bytes[in_blocks..]
            .iter()
            .take_while(|byte| **byte == 0)
            .count()
}
