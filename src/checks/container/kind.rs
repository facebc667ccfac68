//! Recognises the kind of a file by its first bytes.

use crate::checks::device_code::Form;
use crate::checks::input::Codec;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Code(Form),
    Ar,
    Deb,
    Tar,
    Zip,
    Compressed,
    /// An archive format that is recognised but not supported. The text is the reason to show.
    Unsupported(&'static str),
}

const THIN: &str = "a thin archive is not supported; give the object files that it refers to";
const RPM: &str = "an RPM package is not supported; unpack it with 'rpm2cpio FILE | cpio -id'";
const SEVEN_ZIP: &str = "a 7z archive is not supported; unpack it with '7z x FILE'";
const SQUASHFS: &str = "a squashfs image is not supported; unpack it with 'unsquashfs FILE'";

impl Kind {
    /// How many bytes `of` needs.
    pub const HEAD: usize = 1024;

    const MAGICS: [(&[u8], Self); 8] = [
        (b"!<arch>\ndebian-binary", Self::Deb),
        (b"!<arch>\n", Self::Ar),
        (b"PK\x03\x04", Self::Zip),
        (b"PK\x05\x06", Self::Zip),
        (b"!<thin>\n", Self::Unsupported(THIN)),
        (b"\xed\xab\xee\xdb", Self::Unsupported(RPM)),
        (b"7z\xbc\xaf\x27\x1c", Self::Unsupported(SEVEN_ZIP)),
        (b"hsqs", Self::Unsupported(SQUASHFS)),
    ];

    pub fn of(head: &[u8]) -> Option<Self> {
        // A tar archive starts with the name of its first member, which may be anything.
        if matches!(head.get(257..263), Some(b"ustar\0" | b"ustar ")) {
            return Some(Self::Tar);
        }
        let archive = Self::MAGICS
            .into_iter()
            .find(|(magic, _)| head.starts_with(magic));
        archive
            .map(|(_, kind)| kind)
            .or_else(|| Form::of(head).map(Self::Code))
            .or_else(|| Codec::of(head).map(|_| Self::Compressed))
    }

    /// True if the file ends in the middle of a magic number. One to three printable characters do
    /// not count, because they could be text.
    pub fn is_cut_short(file: &[u8]) -> bool {
        let could_be_text = file.len() < 4 && file.iter().all(u8::is_ascii_graphic);
        let archives = Self::MAGICS.into_iter().map(|(magic, _)| magic);
        let mut magics = archives.chain(Form::MAGICS.into_iter().map(|(magic, _)| magic));
        !could_be_text && magics.any(|magic| magic.starts_with(file))
    }

    /// True if a damaged file that starts with `head` may be test data that is broken on purpose.
    /// Such a file is reported as not examined. Damage to anything that a build produces is an
    /// error.
    pub fn may_be_test_data(head: &[u8], path: &str) -> bool {
        match Self::of(head) {
            Some(Self::Zip | Self::Tar | Self::Compressed) => {
                ![".whl", ".conda"].iter().any(|end| path.ends_with(end))
                    && !path.contains(".conda:pkg-")
            }
            // Other data may start as a Windows object does.
            Some(Self::Code(Form::Windows)) => !head.starts_with(b"MZ") && !path.contains(".obj"),
            _ => false,
        }
    }
}
