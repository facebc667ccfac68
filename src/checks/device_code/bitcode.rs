//! LLVM bitcode is not examined. This module reads only the target triple, to learn whether the
//! file may contain GPU code and for which vendor. The format is in LLVM's BitCodeFormat.

use std::io;

use super::code::Unread;
use crate::checks::input::Region;
use crate::input::MIB;
use crate::targets::Vendor;

pub const MAGIC: &[u8] = b"BC\xc0\xde";
/// The magic number of Apple's wrapper header, which gives the offset of the bitcode.
pub const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";

const ENTER_BLOCK: u64 = 1;
const PLAIN_RECORD: u64 = 3;
const MODULE_BLOCK: u64 = 8;
const TRIPLE_RECORD: u64 = 2;

/// How many bytes are searched: at the start of the file for the triple, and at the end for symbol
/// names.
const SEARCHED: u64 = 8 * MIB;

/// The symbols which show that bitcode for a CPU has GPU code embedded in it, as under `-flto`.
const EMBEDDED: [(&str, &[Vendor]); 3] = [
    ("llvm.embedded.object", &Vendor::BOTH),
    ("__hip_fatbin", &[Vendor::Amd]),
    ("__cudaRegisterFatBinary", &[Vendor::Nvidia]),
];

/// Returns `None` if the bitcode is only for a CPU.
pub fn read(mut file: Region) -> io::Result<Option<Unread>> {
    if file.head(MAGIC.len())? == WRAPPER_MAGIC {
        file = file.after(file.integer(8, 4)?)?;
    }
    let vendors: Option<&[Vendor]> = match triple(&file.head(SEARCHED as usize)?) {
        None => Some(&Vendor::BOTH),
        Some(triple) if triple.starts_with("nvptx") => Some(&[Vendor::Nvidia]),
        Some(triple) if triple.starts_with("amdg") || triple.contains("-amd-") => {
            Some(&[Vendor::Amd])
        }
        Some(_) => {
            let end = file
                .after(file.len().saturating_sub(SEARCHED))?
                .head(SEARCHED as usize)?;
            let is_named =
                |(name, _): &(&str, _)| memchr::memmem::find(&end, name.as_bytes()).is_some();
            EMBEDDED
                .into_iter()
                .find(is_named)
                .map(|(_, vendors)| vendors)
        }
    };
    Ok(vendors.map(|vendors| Unread::new(vendors, "LLVM bitcode is not supported")))
}

/// Returns the module's triple. LLVM uses no abbreviations for the triple's record or for the
/// records before it, so this reader needs no support for abbreviations.
fn triple(bytes: &[u8]) -> Option<String> {
    let mut bits = Bits {
        bytes,
        at: MAGIC.len() * 8,
    };
    let mut id_width = 2;
    loop {
        match bits.fixed(id_width)? {
            ENTER_BLOCK => {
                let (block, width) = (bits.variable(8)?, bits.variable(4)?);
                bits.at = bits.at.next_multiple_of(32);
                let words = bits.fixed(32)?;
                match block {
                    MODULE_BLOCK => id_width = width.min(32),
                    _ => bits.at = bits.at.checked_add(usize::try_from(words * 32).ok()?)?,
                }
            }
            PLAIN_RECORD => {
                let (record, count) = (bits.variable(6)?, bits.variable(6)?);
                let operands = (0..count).map(|_| Some(char::from(bits.variable(6)? as u8)));
                let text = operands.collect::<Option<String>>()?;
                if record == TRIPLE_RECORD {
                    return Some(text);
                }
            }
            _ => return None,
        }
    }
}

struct Bits<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl Bits<'_> {
    fn fixed(&mut self, width: u64) -> Option<u64> {
        let mut value = 0;
        for position in 0..width {
            value |= u64::from(self.bytes.get(self.at / 8)? >> (self.at % 8) & 1) << position;
            self.at += 1;
        }
        Some(value)
    }

    /// Reads a number that is stored in pieces of `width` bits. The top bit of a piece is set if
    /// another piece follows.
    fn variable(&mut self, width: u64) -> Option<u64> {
        let (mut value, more) = (0, 1 << (width - 1));
        for shift in (0..64).step_by(width as usize - 1) {
            let piece = self.fixed(width)?;
            value |= (piece & !more) << shift;
            if piece & more == 0 {
                return Some(value);
            }
        }
        None
    }
}
