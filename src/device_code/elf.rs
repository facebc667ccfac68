//! ELF files: a host's, with device code in its sections, or a bare AMDGPU code object.

use std::io;

use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader};
use object::{Endianness, ReadRef};

use super::{DeviceCode, bundle, offloading};
use crate::input::{Region, damaged};
use crate::targets::Target;

const ELFOSABI_AMDGPU_HSA: u8 = 64;

/// `EI_ABIVERSION` of code object v4, the first whose flags tell "any" from "on".
const CODE_OBJECT_V4: u8 = 2;

/// No name that matters is longer, and a table without terminators is not searched further.
const NAME_LIMIT: usize = 256;

pub fn read(file: Region, code: &mut DeviceCode) -> io::Result<()> {
    if file.integer(4, 1)? == u64::from(elf::ELFCLASS32) {
        read_class::<FileHeader32<Endianness>>(file, code)
    } else {
        read_class::<FileHeader64<Endianness>>(file, code)
    }
}

fn read_class<Elf: FileHeader<Endian = Endianness>>(
    file: Region,
    code: &mut DeviceCode,
) -> io::Result<()> {
    let broken = |e: object::Error| damaged(format!("truncated or damaged: {e}"));
    let tables = &file.tables();
    let header = Elf::parse(tables).map_err(broken)?;
    let endian = header.endian().map_err(broken)?;
    // They lie at the end, so this also finds a truncated file.
    let sections = header.section_headers(endian, tables).map_err(broken)?;
    if header.e_machine(endian) == elf::EM_AMDGPU {
        return read_code_object(header.e_ident(), header.e_flags(endian), code);
    }
    if sections.is_empty() {
        code.unread = Some("an ELF file without section headers".to_owned());
        return Ok(());
    }
    let names = (sections.get(header.shstrndx(endian, tables).map_err(broken)? as usize))
        .and_then(|names| names.file_range(endian))
        .and_then(|(offset, size)| tables.read_bytes_at(offset, size).ok())
        .ok_or_else(|| damaged("the table of section names is damaged"))?;

    // Relocatable device code has a section or an image for each target: together, one bundle.
    let mut relocatable = Vec::new();
    for section in sections {
        // A file of debug symbols keeps the headers of sections whose contents it lacks.
        let Some((offset, size)) = section.file_range(endian) else {
            continue;
        };
        let name = names.get(section.sh_name(endian) as usize..);
        let name = name.ok_or_else(|| damaged("a section's name is out of bounds"))?;
        let name = name[..name.len().min(NAME_LIMIT)]
            .split(|&b| b == 0)
            .next()
            .unwrap_or_default();

        let mut read_section = || -> io::Result<()> {
            if name == b".hip_fatbin" {
                bundle::read_all(file.slice(offset, size)?, code)?;
            } else if name.starts_with(b".llvm.offloading") {
                relocatable.extend(offloading::read_all(file.slice(offset, size)?, code)?);
            } else if let Some(id) = name.strip_prefix(bundle::MAGIC) {
                file.slice(offset, size)?;
                relocatable.extend(bundle::entry_target(id, code)?);
            }
            Ok(())
        };
        read_section().map_err(|e| damaged(format!("{}: {e}", String::from_utf8_lossy(name))))?;
    }
    code.add_bundle(relocatable)
}

/// The target in a code object's `e_flags` (AMDGPUUsage, "ELF Code Object").
fn read_code_object(ident: &elf::Ident, flags: u32, code: &mut DeviceCode) -> io::Result<()> {
    let feature = |shift: u32| match flags >> shift & 3 {
        2 => Some(false),
        3 => Some(true),
        _ => None,
    };
    let mach = flags as u8;
    let reason = if ident.os_abi != ELFOSABI_AMDGPU_HSA {
        "an AMDGPU object that is not for the HSA runtime".to_owned()
    } else if ident.abi_version < CODE_OBJECT_V4 {
        format!("code object v{}, older than v4", ident.abi_version + 2)
    } else if let Some(processor) = Target::from_elf_mach(mach) {
        return code.add_bundle(vec![processor.with_features(feature(10), feature(8))]);
    } else {
        format!("a code object for machine {mach:#x}, which the processor table lacks")
    };
    code.unread = Some(reason);
    Ok(())
}
