//! Offload bundles (LLVM's ClangOffloadBundler): a table of entry IDs, then the code objects.

use std::io::{self, Read};

use super::code::{DeviceCode, TARGET_LIMIT, Unread, each_bundle};
use super::compressed;
use crate::checks::input::{Region, damaged, refused};
use crate::checks::targets::Image;

pub const MAGIC: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";

const ID_LIMIT: u64 = 1024;

/// A cache of the image for each entry ID. A library repeats the same few IDs in hundreds of
/// bundles.
type KnownIds = Vec<(Vec<u8>, Option<Image>)>;

/// Reads the bundles of a `.hip_fatbin` section or of a bundle file, plain or compressed.
pub fn read_all(section: Region, code: &mut DeviceCode) -> io::Result<()> {
    let known = &mut KnownIds::new();
    each_bundle(section, |bundle, head| {
        let whole = head.chain(bundle.after(head.len() as u64)?);
        if !head.starts_with(compressed::MAGIC) {
            return read_table(whole, bundle.len(), known, code);
        }
        let Some(compressed) = compressed::open(bundle)? else {
            let (version, method) = (bundle.integer(4, 2)?, bundle.integer(6, 2)?);
            let reason = format!(
                "a compressed bundle of version {version} with method {method} is not supported"
            );
            code.unread = Some(Unread::amd(reason));
            return Ok(bundle.len());
        };
        code.is_compressed = true;
        // The table comes first, so little is ever decompressed.
        read_table(compressed.contents, compressed.raw_size, known, code)?;
        Ok(compressed.size)
    })
}

/// Reads the table of an uncompressed bundle, and returns the bundle's size. The bundle must fit in
/// `room` bytes.
fn read_table(
    mut table: impl Read,
    room: u64,
    known: &mut KnownIds,
    code: &mut DeviceCode,
) -> io::Result<u64> {
    let mut buffer = [0; ID_LIMIT as usize];
    if take(&mut table, &mut buffer[..MAGIC.len()])? != MAGIC {
        return Err(damaged("not an offload bundle"));
    }
    let count = take_u64(&mut table)?;
    if count > TARGET_LIMIT as u64 {
        return Err(refused(format!(
            "the bundle has {count} entries, which exceeds the limit of {TARGET_LIMIT}"
        )));
    }

    // A bundle does not record its size. It ends with its table or with its last code object.
    let (mut table_end, mut code_end) = (MAGIC.len() as u64 + 8, 0);
    let mut images = Vec::with_capacity(count as usize);
    for _ in 0..count {
        let (offset, size) = (take_u64(&mut table)?, take_u64(&mut table)?);
        let id_length = take_u64(&mut table)?;
        if id_length > ID_LIMIT {
            return Err(refused(format!(
                "an entry ID exceeds the limit of {ID_LIMIT} bytes"
            )));
        }
        let id = take(&mut table, &mut buffer[..id_length as usize])?;
        match known.iter().find(|(other, _)| other == id) {
            _ if size == 0 => {}
            Some((_, image)) => images.extend(image.clone()),
            None => {
                let image = entry_image(id, code)?;
                images.extend(image.clone());
                known.push((id.to_owned(), image));
                known.truncate(TARGET_LIMIT);
            }
        }
        table_end += 24 + id_length;
        code_end = code_end.max(offset.saturating_add(size));
    }
    if code_end > room {
        return Err(damaged(format!(
            "truncated: the bundle's code needs {code_end} bytes, but only {room} are there"
        )));
    }
    code.add_bundle(images)?;
    Ok(table_end.max(code_end))
}

/// Returns the image for an entry ID, which is `<kind>-<arch>-<vendor>-<os>[-<environment>]-<target
/// ID>`. A target ID may contain dashes, so the fields are counted from the left.
pub fn entry_image(id: &[u8], code: &mut DeviceCode) -> io::Result<Option<Image>> {
    let id = String::from_utf8_lossy(id);
    let (_kind, triple) = id.split_once('-').unwrap_or_default();
    let rest = triple.splitn(4, '-').nth(3).unwrap_or_default();
    let target = match rest.split_once('-') {
        Some((_environment, target)) if !rest.starts_with("gfx") => target,
        _ => rest,
    };
    code.image(triple, target)
}

fn take<'a>(table: &mut impl Read, buffer: &'a mut [u8]) -> io::Result<&'a [u8]> {
    match table.read_exact(buffer) {
        Err(e) if e.kind() == io::ErrorKind::UnexpectedEof => {
            Err(damaged("truncated inside the bundle's table"))
        }
        result => result.map(|()| &*buffer),
    }
}

fn take_u64(table: &mut impl Read) -> io::Result<u64> {
    let mut bytes = [0; 8];
    take(table, &mut bytes)?;
    Ok(u64::from_le_bytes(bytes))
}
