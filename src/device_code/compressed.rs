//! Compressed bundles (`CCOB`). The table comes first, so little is ever decompressed.

use std::io::{self, BufReader, Read};

use flate2::bufread::ZlibDecoder;

use super::{DeviceCode, bundle};
use crate::input::{Region, damaged};

pub const MAGIC: &[u8] = b"CCOB";

const ZLIB: u64 = 0;
const ZSTD: u64 = 1;

/// LLVM's zstd frames are single segments, whose window is the whole bundle: up to 1 GiB.
/// The decoder touches only as much of it as it fills.
const WINDOW_LOG_LIMIT: u32 = 30;

/// Enough 128 KiB blocks for the 4 GiB that version 1 can describe, with room to spare.
const BLOCK_LIMIT: usize = 1 << 17;

/// Reads the compressed bundle at the start of `data`, and returns its size.
pub fn read(data: Region, code: &mut DeviceCode) -> io::Result<u64> {
    let (version, method) = (data.integer(4, 2)?, data.integer(6, 2)?);
    // Each header ends with an 8-byte hash.
    let (total, raw_size, header) = match (version, method) {
        (1, ZLIB | ZSTD) => (None, data.integer(8, 4)?, 20),
        (2, ZLIB | ZSTD) => (Some(data.integer(8, 4)?), data.integer(12, 4)?, 24),
        (3, ZLIB | ZSTD) => (Some(data.integer(8, 8)?), data.integer(16, 8)?, 32),
        _ => {
            code.unread = Some(format!(
                "a compressed bundle of version {version}, method {method}"
            ));
            return Ok(data.len());
        }
    };
    let total = match total {
        Some(total) => total,
        None if method == ZSTD => header + zstd_frame_size(data.after(header)?)?,
        None => header + zlib_stream_size(data.after(header)?, raw_size)?,
    };

    let payload = BufReader::new(data.slice(0, total)?.after(header)?);
    if method == ZSTD {
        let mut decoder = zstd::Decoder::with_buffer(payload)?.single_frame();
        decoder.window_log_max(WINDOW_LOG_LIMIT)?;
        bundle::read_table(decoder, raw_size, code)?;
    } else {
        bundle::read_table(ZlibDecoder::new(payload), raw_size, code)?;
    }
    Ok(total)
}

/// Walks the block headers of a frame (RFC 8878, 3.1.1). Searching for the next `CCOB`
/// instead could find it inside compressed data.
fn zstd_frame_size(frame: Region) -> io::Result<u64> {
    let descriptor = frame.integer(4, 1)? as usize;
    let single_segment = u64::from(descriptor & 0x20 != 0);
    let window = 1 - single_segment;
    let dictionary = [0, 1, 2, 4][descriptor & 3];
    let content_size = [single_segment, 2, 4, 8][descriptor >> 6];
    let checksum = if descriptor & 4 != 0 { 4 } else { 0 };

    let mut size = 5 + window + dictionary + content_size;
    for _ in 0..BLOCK_LIMIT {
        let block = frame.integer(size, 3)?;
        let is_one_repeated_byte = block >> 1 & 3 == 1;
        size += 3 + if is_one_repeated_byte { 1 } else { block >> 3 };
        if block & 1 == 1 {
            return Ok(size + checksum);
        }
    }
    Err(damaged("its zstd frame has no last block"))
}

fn zlib_stream_size(stream: Region, raw_size: u64) -> io::Result<u64> {
    // flate2 1.1.9 takes the end of its input for the end of the stream. A truncated stream
    // uses up this spare byte too, and so comes out longer than the file.
    let mut decoder = ZlibDecoder::new(BufReader::new(stream.chain(&[0][..])));
    if io::copy(&mut (&mut decoder).take(raw_size + 1), &mut io::sink())? != raw_size {
        return Err(damaged(format!(
            "its zlib stream does not hold the stated {raw_size} bytes"
        )));
    }
    Ok(decoder.total_in())
}
