//! The file formats that can contain GPU code. A format is recognised by the file's first bytes,
//! because extensions such as `.hsaco` and `.co` are used for several formats.

use std::io;

use super::code::{DeviceCode, Unread};
use super::{bitcode, bundle, coff, compressed, elf, fatbin, offloading};
use crate::checks::input::Region;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Elf,
    Windows,
    Bundle,
    Offloading,
    Fatbin,
    Bitcode,
    Kpack,
    Aotriton,
}

impl Form {
    pub const MAGICS: [(&[u8], Self); 9] = [
        (b"\x7fELF", Self::Elf),
        (bundle::MAGIC, Self::Bundle),
        (compressed::MAGIC, Self::Bundle),
        (offloading::MAGIC, Self::Offloading),
        (fatbin::MAGIC, Self::Fatbin),
        (bitcode::MAGIC, Self::Bitcode),
        (bitcode::WRAPPER_MAGIC, Self::Bitcode),
        (b"KPAK", Self::Kpack),
        (b"AKS2", Self::Aotriton),
    ];

    pub fn of(head: &[u8]) -> Option<Self> {
        let known = Self::MAGICS
            .into_iter()
            .find(|(magic, _)| head.starts_with(magic));
        match known {
            Some((_, form)) => Some(form),
            None => coff::is_coff(head).then_some(Self::Windows),
        }
    }

    pub fn read(self, file: Region) -> io::Result<DeviceCode> {
        let mut code = DeviceCode::default();
        match self {
            Self::Elf => elf::read(file, &mut code)?,
            Self::Windows => coff::read(file, &mut code)?,
            Self::Bundle => bundle::read_all(file, &mut code)?,
            Self::Offloading => {
                let images = offloading::read_all(file, &mut code)?;
                code.add_bundle(images)?;
            }
            Self::Fatbin => fatbin::read_all(file, &mut code)?,
            Self::Bitcode => code.unread = bitcode::read(file)?,
            Self::Kpack => code = Unread::amd("a kpack archive is not supported").into(),
            Self::Aotriton => code = Unread::amd("an AOTriton image is not supported").into(),
        }
        Ok(code)
    }
}
