//! Offload binaries (LLVM's OffloadBinary.h), which OpenMP and clang's new driver write.

use std::io::{self, Read};

use super::code::{BUNDLE_LIMIT, DeviceCode, Unread, each_bundle};
use super::compressed::Method;
use crate::checks::input::{Region, damaged, refused};
use crate::checks::targets::Image;
use crate::input::MIB;
use crate::targets::Vendor;

pub const MAGIC: &[u8] = b"\x10\xff\x10\xad";

const STRING_COUNT_LIMIT: u64 = 64;
/// A compressed binary has its tables before its images, so only this many bytes are decompressed.
const INFLATE_LIMIT: u64 = MIB;

struct Header {
    version: u64,
    size: u64,
    entries_offset: u64,
    entries_count: u64,
    /// The size after decompression of everything that follows the header. It is zero for a plain
    /// binary.
    inflated_size: u64,
}

impl Header {
    const SIZE_V1: u64 = 32;
    const SIZE_V3: u64 = 40;

    fn read(binary: Region, version: u64) -> io::Result<Self> {
        Ok(Self {
            version,
            size: binary.integer(8, 8)?.max(Self::SIZE_V1),
            entries_offset: binary.integer(16, 8)?,
            entries_count: if version >= 2 {
                binary.integer(24, 8)?
            } else {
                1
            },
            inflated_size: if version >= 3 {
                binary.integer(32, 8)?
            } else {
                0
            },
        })
    }
}

struct OffloadingEntry {
    string_offset: u64,
    num_strings: u64,
    image_offset: u64,
    image_size: u64,
}

impl OffloadingEntry {
    const SIZE: u64 = 40;

    fn read(entry: Region) -> io::Result<Self> {
        Ok(Self {
            string_offset: entry.integer(8, 8)?,
            num_strings: entry.integer(16, 8)?,
            image_offset: entry.integer(24, 8)?,
            image_size: entry.integer(32, 8)?,
        })
    }

    /// Returns the value for `key` in this entry's map of strings.
    fn string(&self, binary: Region, header: &Header, key: &str) -> io::Result<String> {
        if self.num_strings > STRING_COUNT_LIMIT {
            let problem = format!("an image exceeds the limit of {STRING_COUNT_LIMIT} strings");
            return Err(refused(problem));
        }
        let has_value_size = header.version >= 2;
        let item_size = if has_value_size { 24 } else { 16 };
        let map = binary.slice(self.string_offset, self.num_strings * item_size)?;
        for index in 0..self.num_strings {
            let item = map.after(index * item_size)?;
            let (key_offset, value_offset) = (item.integer(0, 8)?, item.integer(8, 8)?);
            if binary.after(key_offset)?.string()? == key {
                return match has_value_size {
                    true => binary.slice(value_offset, item.integer(16, 8)?)?.string(),
                    false => binary.after(value_offset)?.string(),
                };
            }
        }
        Ok(String::new())
    }
}

/// Returns all the images in a `.llvm.offloading` section.
pub fn read_all(section: Region, code: &mut DeviceCode) -> io::Result<Vec<Image>> {
    let mut images = Vec::new();
    let mut count = 0u64;
    each_bundle(section, |binary, head| {
        if !head.starts_with(MAGIC) {
            return Err(damaged("not an offload binary"));
        }
        let version = binary.integer(4, 4)?;
        if !(1..=3).contains(&version) {
            let reason = format!("an offload binary of version {version} is not supported");
            code.unread = Some(Unread::new(&Vendor::BOTH, reason));
            return Ok(binary.len());
        }
        let header = Header::read(binary, version)?;
        count = count.saturating_add(header.entries_count);
        if count > BUNDLE_LIMIT as u64 {
            return Err(refused(format!(
                "the section exceeds the limit of {BUNDLE_LIMIT} images"
            )));
        }

        let binary = binary.slice(0, header.size)?;
        if header.inflated_size == 0 {
            images.extend(read_images(binary, header.size, &header, code)?);
        } else {
            let tables = inflate_tables(binary)?;
            let room = header.inflated_size.saturating_add(Header::SIZE_V3);
            images.extend(read_images(Region::of_bytes(&tables), room, &header, code)?);
        }
        Ok(header.size)
    })?;
    Ok(images)
}

/// Returns the start of the binary as it was before compression. The header is included, because
/// the offsets in the tables count from the start of the header.
fn inflate_tables(binary: Region) -> io::Result<Vec<u8>> {
    let mut tables = binary.head(Header::SIZE_V3 as usize)?;
    let payload = binary.after(Header::SIZE_V3)?;
    let decoder = Method::of(&payload.head(4)?).decoder(payload)?;
    decoder.take(INFLATE_LIMIT).read_to_end(&mut tables)?;
    Ok(tables)
}

/// Reads the images from `tables`, which is the start of a binary that has `room` bytes in all.
fn read_images(
    tables: Region,
    room: u64,
    header: &Header,
    code: &mut DeviceCode,
) -> io::Result<Vec<Image>> {
    let entries = tables.slice(
        header.entries_offset,
        header.entries_count * OffloadingEntry::SIZE,
    )?;
    let mut images = Vec::new();
    for index in 0..header.entries_count {
        let entry = OffloadingEntry::read(entries.after(index * OffloadingEntry::SIZE)?)?;
        if entry.image_offset.saturating_add(entry.image_size) > room {
            return Err(damaged(
                "truncated: an image extends past the end of the offload binary",
            ));
        }
        if entry.image_size > 0 {
            let triple = entry.string(tables, header, "triple")?;
            images.extend(code.image(&triple, &entry.string(tables, header, "arch")?)?);
        }
    }
    Ok(images)
}
