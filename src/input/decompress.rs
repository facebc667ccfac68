//! Compressed streams, told apart by their first bytes.

use std::io::{self, BufReader, Cursor, Read};
use std::num::NonZero;
use std::thread;

use liblzma::bufread::XzDecoder;
use liblzma::stream::{CONCATENATED, MtStreamBuilder, Stream};

use super::MIB;

/// liblzma runs fewer threads rather than use more than this, and refuses a stream that
/// needs more even on one. `xz -9` needs 65 MiB.
const XZ_MEMORY: u64 = 192 * MIB;

/// How many threads decode an xz stream. Each keeps a whole block in memory.
#[derive(Clone, Copy)]
pub enum Cores {
    One,
    All,
}

/// The contents of an xz, zstd, gzip or lz4 stream. Anything else is passed through.
pub fn decompress<'a>(mut reader: impl Read + 'a, cores: Cores) -> io::Result<Box<dyn Read + 'a>> {
    let mut magic = Vec::new();
    (&mut reader).take(4).read_to_end(&mut magic)?;
    let reader = BufReader::with_capacity(64 << 10, Cursor::new(magic.clone()).chain(reader));
    Ok(match magic.as_slice() {
        b"\xfd7zX" => Box::new(XzDecoder::new_stream(reader, xz_stream(cores)?)),
        b"\x28\xb5\x2f\xfd" => Box::new(zstd::Decoder::with_buffer(reader)?),
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(reader)),
        b"\x04\x22\x4d\x18" => Box::new(lz4_flex::frame::FrameDecoder::new(reader)),
        _ => Box::new(reader),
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
