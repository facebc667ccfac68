//! Decompresses LLVM's compressed bundles (`CCOB`). `bundle` reads the result.

use std::io::{self, BufReader, Read};

use flate2::bufread::ZlibDecoder;

use crate::checks::input::{Codec, Region, damaged};

pub const MAGIC: &[u8] = b"CCOB";

/// LLVM writes zstd frames whose window is the whole bundle, so a window of up to 1 GiB is allowed.
/// The decoder uses memory only for the part of the window that it fills.
const WINDOW_LOG_LIMIT: u32 = 30;

/// Enough 128 KiB blocks for the 4 GiB that version 1 can describe, with room to spare.
const BLOCK_LIMIT: usize = 1 << 17;

#[derive(Clone, Copy)]
pub enum Method {
    Zlib,
    Zstd,
}

impl Method {
    /// Guesses the method from the first bytes. zlib has no magic number, so it is the default.
    pub fn of(head: &[u8]) -> Self {
        match Codec::of(head) {
            Some(Codec::Zstd) => Self::Zstd,
            _ => Self::Zlib,
        }
    }

    pub fn decoder<'a>(self, payload: Region<'a>) -> io::Result<Box<dyn Read + 'a>> {
        let payload = BufReader::new(payload);
        Ok(match self {
            Self::Zlib => Box::new(ZlibDecoder::new(payload)),
            Self::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(payload)?.single_frame();
                decoder.window_log_max(WINDOW_LOG_LIMIT)?;
                Box::new(decoder)
            }
        })
    }
}

pub struct Compressed<'a> {
    /// The size of the compressed bundle, including its header.
    pub size: u64,
    pub raw_size: u64,
    pub contents: Box<dyn Read + 'a>,
}

/// Opens the compressed bundle at the start of `data`. Returns `None` if its version or its
/// compression method is unknown.
pub fn open(data: Region) -> io::Result<Option<Compressed>> {
    let method = match data.integer(6, 2)? {
        0 => Method::Zlib,
        1 => Method::Zstd,
        _ => return Ok(None),
    };
    // Each header ends with an 8-byte hash.
    let (size, raw_size, header) = match data.integer(4, 2)? {
        1 => (None, data.integer(8, 4)?, 20),
        2 => (Some(data.integer(8, 4)?), data.integer(12, 4)?, 24),
        3 => (Some(data.integer(8, 8)?), data.integer(16, 8)?, 32),
        _ => return Ok(None),
    };
    let size = match (size, method) {
        (Some(size), _) => size,
        (None, Method::Zstd) => header + zstd_frame_size(data.after(header)?)?,
        (None, Method::Zlib) => header + zlib_stream_size(data.after(header)?, raw_size)?,
    };
    let contents = method.decoder(data.slice(0, size)?.after(header)?)?;
    Ok(Some(Compressed {
        size,
        raw_size,
        contents,
    }))
}

/// Returns the size of a zstd frame by adding up its blocks (RFC 8878, 3.1.1). A search for the
/// next `CCOB` would be simpler, but could match inside compressed data.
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
    Err(damaged("the zstd frame has no last block"))
}

fn zlib_stream_size(stream: Region, raw_size: u64) -> io::Result<u64> {
    // flate2 1.1.9 mistakes the end of its input for the end of the stream, so one extra byte is
    // appended. A truncated stream consumes that byte too. Its size then exceeds the file's, which
    // the caller reports.
    let mut decoder = ZlibDecoder::new(BufReader::new(stream.chain(&[0][..])));
    if io::copy(&mut (&mut decoder).take(raw_size + 1), &mut io::sink())? != raw_size {
        return Err(damaged(format!(
            "the zlib stream does not decompress to the stated {raw_size} bytes"
        )));
    }
    Ok(decoder.total_in())
}
