//! Offload binaries (LLVM's OffloadBinary.h), which OpenMP and clang's new driver write.

use std::io;

use super::{BUNDLE_LIMIT, DeviceCode, each_container};
use crate::input::{Region, damaged};
use crate::targets::Target;

pub const MAGIC: &[u8] = b"\x10\xff\x10\xad";

const HEADER_SIZE: u64 = 32;
const ENTRY_SIZE: u64 = 40;
const STRING_COUNT_LIMIT: u64 = 64;
/// Only the triple and the target ID are wanted, and both are far shorter.
const STRING_LIMIT: usize = 256;

/// The targets of all the images in a `.llvm.offloading` section.
pub fn read_all(section: Region, code: &mut DeviceCode) -> io::Result<Vec<Target>> {
    let mut targets = Vec::new();
    let mut images = 0u64;
    each_container(section, |binary| {
        if binary.head(MAGIC.len())? != MAGIC {
            return Err(damaged("not an offload binary"));
        }
        let (count, item_size) = match binary.integer(4, 4)? {
            1 => (1, 16),
            2 => (binary.integer(24, 8)?, 24),
            version => {
                code.unread = Some(format!("an offload binary of version {version}"));
                return Ok(binary.len());
            }
        };
        images = images.saturating_add(count);
        if images > BUNDLE_LIMIT as u64 {
            return Err(damaged(format!("past the limit of {BUNDLE_LIMIT} images")));
        }

        let binary = binary.slice(0, binary.integer(8, 8)?)?;
        let entries = binary.slice(0, HEADER_SIZE)?.integer(16, 8)?;
        let entries = binary.slice(entries, count * ENTRY_SIZE)?;
        for index in 0..count {
            let (triple, id) = read_entry(binary, entries.after(index * ENTRY_SIZE)?, item_size)?;
            targets.extend(code.target(&triple, &id)?);
        }
        Ok(binary.len())
    })?;
    Ok(targets)
}

/// An image's triple and target ID, from its map of strings.
fn read_entry(binary: Region, entry: Region, item_size: u64) -> io::Result<(String, String)> {
    let _image = binary.slice(entry.integer(24, 8)?, entry.integer(32, 8)?)?;
    let count = entry.integer(16, 8)?;
    if count > STRING_COUNT_LIMIT {
        return Err(damaged(format!(
            "an image is past the limit of {STRING_COUNT_LIMIT} strings"
        )));
    }
    let map = binary.slice(entry.integer(8, 8)?, count * item_size)?;

    let (mut triple, mut id) = (String::new(), String::new());
    for index in 0..count {
        let item = map.slice(index * item_size, item_size)?;
        let slot = match string(binary.after(item.integer(0, 8)?)?)?.as_str() {
            "triple" => &mut triple,
            "arch" => &mut id,
            _ => continue,
        };
        // Version 2 adds the value's size.
        let value = item.integer(8, 8)?;
        *slot = string(match item_size {
            24 => binary.slice(value, item.integer(16, 8)?)?,
            _ => binary.after(value)?,
        })?;
    }
    Ok((triple, id))
}

fn string(from: Region) -> io::Result<String> {
    let bytes = from.head(STRING_LIMIT)?;
    let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
    Ok(String::from_utf8_lossy(text).into_owned())
}
