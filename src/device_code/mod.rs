//! Which AMD targets a built file holds, read natively and without touching the code itself.

mod bundle;
mod compressed;
mod elf;
mod offloading;
mod scan;

use std::io;

use indexmap::IndexMap;

pub use scan::{BuiltFile, Container, Progress, Shape, scan};

use crate::input::{Region, damaged};
use crate::targets::{Target, TargetList};

/// The most bundles, or offloading images, in one file.
const BUNDLE_LIMIT: usize = 20_000;

/// The most entries in one bundle, and the most different targets in one file.
const TARGET_LIMIT: usize = 256;

/// The device code of one file.
#[derive(Debug, Default)]
pub struct DeviceCode {
    /// Each set of targets that some bundle holds, with the number of such bundles. The
    /// runtime loads bundles one by one, so each must be complete by itself.
    pub bundles: IndexMap<Vec<Target>, usize>,
    /// Why the file may hold more than was read.
    pub unread: Option<String>,
}

impl DeviceCode {
    pub fn targets(&self) -> TargetList {
        self.bundles
            .keys()
            .flatten()
            .cloned()
            .collect::<TargetList>()
            .sorted()
    }

    fn unread(reason: &str) -> Self {
        Self {
            unread: Some(reason.to_owned()),
            ..Self::default()
        }
    }

    fn add_bundle(&mut self, targets: Vec<Target>) -> io::Result<()> {
        let targets: TargetList = targets.into_iter().collect();
        let targets: Vec<Target> = targets.iter().cloned().collect();
        if targets.len() > TARGET_LIMIT || self.bundles.len() > TARGET_LIMIT {
            return Err(damaged(format!(
                "past the limit of {TARGET_LIMIT} targets, or sets of targets"
            )));
        }
        if !targets.is_empty() {
            *self.bundles.entry(targets).or_default() += 1;
        }
        Ok(())
    }

    /// The target of code for `triple`, unless that is the host's or another vendor's.
    fn target(&mut self, triple: &str, id: &str) -> io::Result<Option<Target>> {
        if !triple.starts_with("amdgcn") && triple.split('-').nth(1) != Some("amd") {
            return Ok(None);
        }
        if matches!(id, "" | "generic") {
            self.unread = Some("AMD code that names no processor".to_owned());
            return Ok(None);
        }
        id.parse().map(Some).map_err(damaged)
    }
}

/// What a file is, by its first bytes: names such as `.hsaco` and `.co` say nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Elf,
    Bundle,
    Offloading,
    Bitcode,
    Package,
    Archive,
    ThinArchive,
}

impl Kind {
    const MAGICS: [(&[u8], Self); 9] = [
        (b"\x7fELF", Self::Elf),
        (bundle::MAGIC, Self::Bundle),
        (compressed::MAGIC, Self::Bundle),
        (offloading::MAGIC, Self::Offloading),
        (b"BC\xc0\xde", Self::Bitcode),
        (b"\xde\xc0\x17\x0b", Self::Bitcode),
        (b"!<arch>\ndebian-binary", Self::Package),
        (b"!<arch>\n", Self::Archive),
        (b"!<thin>\n", Self::ThinArchive),
    ];

    /// How many bytes `of` needs.
    const HEAD: usize = bundle::MAGIC.len();

    fn of(head: &[u8]) -> Option<Self> {
        let mut magics = Self::MAGICS.into_iter();
        let whole = magics.clone().find(|(magic, _)| head.starts_with(magic));
        // A file that ends inside a magic number is a truncated one, unless it is so short
        // that it could be text.
        let could_be_text = head.len() < 4 && head.iter().all(u8::is_ascii_graphic);
        let cut = magics.rfind(|(magic, _)| !could_be_text && magic.starts_with(head));
        whole.or(cut).map(|(_, kind)| kind)
    }

    /// Reads one file. Packages and archives are opened before they get here, unless nested.
    fn read(self, file: Region) -> io::Result<DeviceCode> {
        let mut code = DeviceCode::default();
        match self {
            Self::Elf => elf::read(file, &mut code)?,
            Self::Bundle => bundle::read_all(file, &mut code)?,
            Self::Offloading => {
                let targets = offloading::read_all(file, &mut code)?;
                code.add_bundle(targets)?;
            }
            Self::Bitcode => code = DeviceCode::unread("LLVM bitcode"),
            Self::ThinArchive => {
                code = DeviceCode::unread("a thin archive, which holds only paths")
            }
            Self::Package | Self::Archive => code = DeviceCode::unread("a nested archive"),
        }
        Ok(code)
    }
}

/// Calls `read` on each container in `section`, and has it return the container's size.
/// Zeros lie between containers. How many depends on the compiler, so they are skipped
/// rather than computed from an alignment.
fn each_container(
    mut section: Region,
    mut read: impl FnMut(Region) -> io::Result<u64>,
) -> io::Result<()> {
    let mut count = 0;
    while section.len() > 0 {
        let head = section.head(4096)?;
        let zeros = head.iter().take_while(|&&byte| byte == 0).count();
        section = section.after(zeros as u64)?;
        if zeros < head.len() {
            count += 1;
            if count > BUNDLE_LIMIT {
                return Err(damaged(format!("past the limit of {BUNDLE_LIMIT} bundles")));
            }
            let size = read(section).map_err(|e| damaged(format!("bundle {count}: {e}")))?;
            section = section.after(size)?;
        }
    }
    Ok(())
}
