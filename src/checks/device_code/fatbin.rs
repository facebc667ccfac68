//! NVIDIA's fatbins: a header, and then a cubin or PTX for each target. Only the payloads are
//! ever compressed. NVIDIA does not document the format; this reader agrees with cuobjdump.

use std::io;
use std::ops::Range;

use super::code::{DeviceCode, TARGET_LIMIT, Unread, each_bundle};
use crate::checks::input::{Region, damaged, refused};
use crate::checks::targets::Image;
use crate::targets::{Release, Target, Vendor};

pub const MAGIC: &[u8] = b"\x50\xed\x55\xba";

const PTX: u64 = 1;
const CUBIN: u64 = 2;

const SUFFIX_A: u64 = 0x10_0000;
const SUFFIX_F: u64 = 0x20_0000;

const IN_LZ4: u64 = 0x2000;
const IN_ZSTD: u64 = 0x8000;

/// nvcc's link step adds a stub: a cubin without a kernel, for nvcc's default architecture. The
/// stubs that were measured have up to 1,816 bytes, and a cubin with a kernel may have as few as
/// 2,552. So size alone is a poor test, and cubins in this range are opened and searched.
const STUB_SIZES: Range<u64> = 512..4096;

struct FatbinEntry<'a> {
    payload: Region<'a>,
    kind: u64,
    header_size: u64,
    /// The size of a compressed payload without its padding. It is zero for a plain payload.
    compressed_size: u64,
    /// For PTX, the version of the PTX language.
    version: (u16, u16),
    architecture: u64,
    flags: u64,
    /// The size of a compressed payload after decompression. It is zero for a plain payload.
    inflated_size: u64,
}

impl<'a> FatbinEntry<'a> {
    const LEAST_HEADER: usize = 64;

    fn read(at: Region<'a>) -> io::Result<Self> {
        let bytes = at.head(Self::LEAST_HEADER)?;
        let header = Region::of_bytes(&bytes);
        let entry = Self {
            kind: header.integer(0, 2)?,
            header_size: header.integer(4, 4)?,
            payload: at.slice(header.integer(4, 4)?, header.integer(8, 8)?)?,
            compressed_size: header.integer(16, 4)?,
            version: (header.integer(26, 2)? as u16, header.integer(24, 2)? as u16),
            architecture: header.integer(28, 4)?,
            flags: header.integer(40, 8)?,
            inflated_size: header.integer(56, 8)?,
        };
        if entry.header_size < Self::LEAST_HEADER as u64 {
            return Err(damaged("the header of an entry is too short"));
        }
        Ok(entry)
    }

    fn target(&self) -> io::Result<Target> {
        let suffix = match self.flags {
            flags if flags & SUFFIX_A != 0 => "a",
            flags if flags & SUFFIX_F != 0 => "f",
            _ => "",
        };
        format!("sm_{}{suffix}", self.architecture)
            .parse()
            .map_err(damaged)
    }

    /// Returns the release of CUDA that introduced this version of PTX: PTX 9.0 came with CUDA
    /// 13.0, and so on. CUDA 12.6 had no new version, which shifts the later 12.x releases by one.
    fn cuda_release(&self) -> Release {
        let (major, minor) = self.version;
        Release {
            major: major.saturating_add(4),
            minor: Some(minor.saturating_add(u16::from(major == 8 && minor >= 6))),
        }
    }

    /// True if this entry is a cubin without a kernel. Each kernel has a section whose name starts
    /// with `.text.`.
    fn is_stub(&self) -> bool {
        let size = self.payload.len().max(self.inflated_size);
        let has_no_kernel = |cubin: Vec<u8>| memchr::memmem::find(&cubin, b".text.").is_none();
        self.kind == CUBIN
            && STUB_SIZES.contains(&size)
            && self.small_cubin().is_some_and(has_no_kernel)
    }

    fn small_cubin(&self) -> Option<Vec<u8>> {
        let most = STUB_SIZES.end as usize;
        let stored = self.payload.head(most).ok()?;
        let compressed = stored.get(..self.compressed_size as usize);
        if self.flags & IN_LZ4 != 0 {
            lz4_flex::block::decompress(compressed?, most).ok()
        } else if self.flags & IN_ZSTD != 0 {
            zstd::bulk::decompress(compressed?, most).ok()
        } else {
            Some(stored)
        }
    }
}

/// Reads the fatbins of a section, or of a `.fatbin` file.
pub fn read_all(section: Region, code: &mut DeviceCode) -> io::Result<()> {
    each_bundle(section, |fatbin, head| {
        if !head.starts_with(MAGIC) {
            return Err(damaged("not a fatbin"));
        }
        let version = fatbin.integer(4, 2)?;
        if version != 1 {
            code.unread = Some(unread(format!(
                "a fatbin of version {version} is not supported"
            )));
            return Ok(fatbin.len());
        }
        let (header_size, size) = (fatbin.integer(6, 2)?.max(16), fatbin.integer(8, 8)?);
        read_entries(fatbin.slice(header_size, size)?, code)?;
        Ok(header_size + size)
    })
}

fn read_entries(mut rest: Region, code: &mut DeviceCode) -> io::Result<()> {
    let mut entries = Vec::new();
    while rest.len() > 0 {
        if entries.len() == TARGET_LIMIT {
            return Err(refused(format!(
                "the fatbin exceeds the limit of {TARGET_LIMIT} entries"
            )));
        }
        let entry = FatbinEntry::read(rest)?;
        rest = rest.after(entry.header_size)?.after(entry.payload.len())?;
        entries.push(entry);
    }

    let mut images = Vec::new();
    for entry in entries.iter().filter(|entry| entry.payload.len() > 0) {
        match entry.kind {
            PTX => images.push(Image::Ptx(entry.target()?, entry.cuda_release())),
            CUBIN => images.push(Image::Object(entry.target()?)),
            _ => {}
        }
    }
    if images.is_empty() && entries.iter().any(|entry| entry.payload.len() > 0) {
        code.unread = Some(unread(
            "a fatbin with neither cubin nor PTX, such as LTO IR, is not supported".into(),
        ));
    }
    if entries.iter().all(FatbinEntry::is_stub) {
        code.stubs.extend(images);
        return Ok(());
    }
    code.add_bundle(images)
}

fn unread(reason: String) -> Unread {
    Unread::new(&[Vendor::Nvidia], reason)
}
