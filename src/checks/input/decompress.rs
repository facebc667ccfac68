//! Decompresses streams. The compression format is recognised by the first bytes.

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::num::NonZero;
use std::thread;

use flate2::bufread::MultiGzDecoder;
use liblzma::bufread::XzDecoder;
use liblzma::stream::{CONCATENATED, MtStreamBuilder, Stream};
use lz4_flex::frame::FrameDecoder;

use crate::input::MIB;

/// The memory limit for xz. liblzma uses fewer threads to stay within the limit, and refuses a
/// stream that exceeds the limit even on one thread. A stream from `xz -9` needs 65 MiB.
const XZ_MEMORY: u64 = 192 * MIB;

/// The largest window that `zstd --long` can use on this architecture. The decoder uses memory only
/// for the part of the window that it fills.
const ZSTD_WINDOW_LOG: u32 = if usize::BITS > 32 { 31 } else { 30 };

/// How many threads decode an xz stream. Each keeps a whole block in memory.
#[derive(Clone, Copy)]
pub enum Cores {
    One,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    Bzip2,
    Gzip,
    Lz4,
    Xz,
    Zstd,
}

impl Codec {
    /// How many bytes `of` needs.
    const HEAD: u64 = 6;

    pub fn of(head: &[u8]) -> Option<Self> {
        match head {
            // "BZh" could be the start of a text file, so the magic number of a block or of the
            // trailer must follow.
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41, ..]
            | [b'B', b'Z', b'h', b'1'..=b'9', 0x17, 0x72, ..] => Some(Self::Bzip2),
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [0x04, 0x22, 0x4d, 0x18, ..] => Some(Self::Lz4),
            [0xfd, b'7', b'z', b'X', ..] => Some(Self::Xz),
            // pzstd starts with a skippable frame.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            _ => None,
        }
    }
}

/// Returns a reader of the decompressed stream. A stream that is not compressed is passed through.
pub fn decompress<'a>(mut reader: impl Read + 'a, cores: Cores) -> io::Result<Box<dyn Read + 'a>> {
    let mut head = Vec::new();
    (&mut reader).take(Codec::HEAD).read_to_end(&mut head)?;
    let codec = Codec::of(&head);
    let reader = BufReader::with_capacity(64 << 10, Cursor::new(head).chain(reader));
    Ok(match codec {
        Some(Codec::Bzip2) => Box::new(bzip2::bufread::MultiBzDecoder::new(reader)),
        Some(Codec::Gzip) => Box::new(MultiGzDecoder::new(reader)),
        Some(Codec::Lz4) => Box::new(Lz4Frames(FrameDecoder::new(reader))),
        Some(Codec::Xz) => Box::new(XzDecoder::new_stream(reader, xz_stream(cores)?)),
        Some(Codec::Zstd) => {
            let mut decoder = zstd::Decoder::with_buffer(reader)?;
            decoder.window_log_max(ZSTD_WINDOW_LOG)?;
            Box::new(decoder)
        }
        None => Box::new(reader),
    })
}

fn xz_stream(cores: Cores) -> Result<Stream, liblzma::stream::Error> {
    match cores {
        Cores::One => Stream::new_stream_decoder(XZ_MEMORY, CONCATENATED),
        Cores::All => MtStreamBuilder::new()
            .threads(thread::available_parallelism().map_or(1, NonZero::get) as u32)
            .memlimit_threading(XZ_MEMORY)
            .memlimit_stop(XZ_MEMORY)
            .decoder(),
    }
}

/// Reads all the frames of an lz4 stream. lz4_flex reports the end of each frame as the end of the
/// stream, which would silently drop the rest of a Packages file.
struct Lz4Frames<R: Read>(FrameDecoder<R>);

impl<R: BufRead> Read for Lz4Frames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = self.0.read(buffer)?;
            if read > 0 || buffer.is_empty() || self.0.get_mut().fill_buf()?.is_empty() {
                return Ok(read);
            }
        }
    }
}
