//! Reads ELF files. A file for the CPU keeps its GPU code in special sections. An AMD code object
//! and an NVIDIA cubin are themselves ELF files for a GPU.

use std::io;

use object::elf::{self, FileHeader32, FileHeader64};
use object::read::elf::{FileHeader, SectionHeader};
use object::{Endianness, ReadRef};

use super::code::{DeviceCode, Unread, split_by_kpack};
use super::tensile_library::TensileLibrary;
use super::{bundle, fatbin, offloading};
use crate::checks::input::{Region, damaged, refused, within};
use crate::checks::targets::{Image, from_elf_mach};
use crate::targets::{Release, Vendor};

const EM_CUDA: u16 = 190;
const ELFOSABI_AMDGPU_HSA: u8 = 64;

/// `EI_ABIVERSION` of code object v4, the first whose flags tell "any" from "on".
const CODE_OBJECT_V4: u8 = 2;

const HIP_FATBIN: &[u8] = b".hip_fatbin";
const OFFLOADING: &[u8] = b".llvm.offloading";
const KPACK_REFERENCE: &[u8] = b".rocm_kpack_ref";
const NV_FATBIN: &[u8] = b".nv_fatbin";
const NV_RELOCATABLE: &[u8] = b"__nv_relfatbin";
const GCC_OFFLOAD: &[u8] = b".gnu.offload_funcs";
const DYNAMIC: &[u8] = b".dynamic";
const DYNAMIC_STRINGS: &[u8] = b".dynstr";
const CONSTANTS: &[u8] = b".rodata";
const STRINGS: &[u8] = b".strtab";
const NV_COMPAT: &[u8] = b".nv.compat";

/// The prefixes of the names of the sections that this module reads.
const SECTIONS: [&[u8]; 11] = [
    GCC_OFFLOAD,
    DYNAMIC,
    DYNAMIC_STRINGS,
    STRINGS,
    HIP_FATBIN,
    OFFLOADING,
    KPACK_REFERENCE,
    NV_FATBIN,
    NV_RELOCATABLE,
    NV_COMPAT,
    bundle::MAGIC,
];

/// The most bytes that are read of a section's name. All the names above are shorter, and the limit
/// keeps a table without terminators from being searched to its end for every section.
const NAME_LIMIT: usize = 256;

/// The real libraries that load Tensile's kernels have up to 1.1 MB of constants.
const CONSTANTS_LIMIT: usize = 64 << 20;

struct Section<'a> {
    name: &'a [u8],
    /// `None` in a file of debug symbols, which keeps only the header.
    contents: Option<Region<'a>>,
}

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
    // The section headers are at the end of the file, so this also detects a truncated file.
    let headers = header.section_headers(endian, tables).map_err(broken)?;
    if header.e_machine(endian) == elf::EM_AMDGPU && headers.is_empty() {
        return read_code_object(header.e_ident(), header.e_flags(endian), &[], code);
    }
    if headers.is_empty() {
        code.unread = Some(Unread::new(
            &Vendor::BOTH,
            "an ELF file without section headers is not supported",
        ));
        return Ok(());
    }
    let names = headers
        .get(header.shstrndx(endian, tables).map_err(broken)? as usize)
        .filter(|names| names.sh_type(endian) == elf::SHT_STRTAB)
        .and_then(|names| names.file_range(endian))
        .and_then(|(offset, size)| tables.read_bytes_at(offset, size).ok())
        .ok_or_else(|| damaged("the table of section names is damaged"))?;

    let mut sections = Vec::new();
    for section in headers {
        let name = names.get(section.sh_name(endian) as usize..);
        let name = name.ok_or_else(|| damaged("a section's name is out of bounds"))?;
        let name = name[..name.len().min(NAME_LIMIT)].split(|&b| b == 0).next();
        let name = name.unwrap_or_default();
        if name == CONSTANTS || SECTIONS.iter().any(|prefix| name.starts_with(prefix)) {
            let range = section.file_range(endian);
            let contents = range.map(|(offset, size)| file.slice(offset, size));
            let contents = contents
                .transpose()
                .map_err(|e| within(String::from_utf8_lossy(name), e))?;
            sections.push(Section { name, contents });
        }
    }
    match header.e_machine(endian) {
        EM_CUDA => read_cubin(header.e_ident(), header.e_flags(endian), &sections, code),
        elf::EM_AMDGPU => {
            read_code_object(header.e_ident(), header.e_flags(endian), &sections, code)
        }
        _ => {
            read_host(&sections, code)?;
            if header.is_type_64() && header.is_little_endian() {
                read_linking(&sections, code)?;
            }
            Ok(())
        }
    }
}

fn contents_of<'a>(sections: &[Section<'a>], name: &[u8]) -> Option<Region<'a>> {
    sections
        .iter()
        .find(|section| section.name == name)?
        .contents
}

/// Records which GPU runtimes the file links, and whether the file loads Tensile's kernels.
fn read_linking(sections: &[Section], code: &mut DeviceCode) -> io::Result<()> {
    let [Some(dynamic), Some(strings)] =
        [DYNAMIC, DYNAMIC_STRINGS].map(|name| contents_of(sections, name))
    else {
        return Ok(());
    };
    for entry in dynamic.head(4096)?.chunks_exact(16).map(Region::of_bytes) {
        let (tag, offset) = (entry.integer(0, 8)?, entry.integer(8, 8)?);
        if tag == u64::from(elf::DT_SONAME) {
            let name = strings.after(offset)?.string()?;
            if let Some(library) = TensileLibrary::with_soname(&name)
                && let Some(constants) = contents_of(sections, CONSTANTS)
            {
                code.tensile_needs = library
                    .needs(&constants.head(CONSTANTS_LIMIT)?)
                    .map(Box::new);
            }
        } else if tag == u64::from(elf::DT_NEEDED) && !code.is_empty() {
            let name = strings.after(offset)?.string()?;
            // A wheel's copy of a library has a hash before `.so`.
            let major = name
                .split_once(".so.")
                .and_then(|(_, version)| version.split('.').next()?.parse().ok());
            if name.starts_with("libcudart") && code.holds(Vendor::Nvidia) {
                code.cuda_runtime = major.map(|major| Release {
                    major,
                    minor: Some(0),
                });
            } else if name.starts_with("libamdhip64") {
                code.hip_runtime = major;
            }
        }
    }
    Ok(())
}

fn read_host(sections: &[Section], code: &mut DeviceCode) -> io::Result<()> {
    let has = |name| sections.iter().any(|section| section.name == name);
    let nvidia = if has(NV_FATBIN) {
        NV_FATBIN
    } else {
        NV_RELOCATABLE
    };
    // Relocatable GPU code has a section or an image for each target. Together they count as one
    // bundle.
    let mut relocatable = Vec::new();
    for &Section { name, contents } in sections {
        let Some(contents) = contents.filter(|contents| contents.len() > 0) else {
            continue;
        };
        let mut read_section = || -> io::Result<()> {
            if name == HIP_FATBIN {
                bundle::read_all(contents, code)?;
            } else if name == nvidia {
                fatbin::read_all(contents, code)?;
            } else if name == KPACK_REFERENCE {
                code.unread = Some(split_by_kpack());
            } else if name == GCC_OFFLOAD {
                code.unread = Some(Unread::new(
                    &Vendor::BOTH,
                    "GPU code from GCC's offloading is not supported",
                ));
            } else if name.starts_with(OFFLOADING) {
                relocatable.extend(offloading::read_all(contents, code)?);
            } else if let Some(id) = name.strip_prefix(bundle::MAGIC) {
                relocatable.extend(bundle::entry_image(id, code)?);
            }
            Ok(())
        };
        read_section().map_err(|e| within(String::from_utf8_lossy(name), e))?;
    }
    code.add_bundle(relocatable)
}

/// Reads the target of a cubin that is a file of its own. A cubin for sm_100f looks the same as one
/// for sm_100, and both run on the same GPUs.
fn read_cubin(
    ident: &elf::Ident,
    flags: u32,
    sections: &[Section],
    code: &mut DeviceCode,
) -> io::Result<()> {
    let (architecture, mut has_suffix) = match ident.abi_version {
        ..=7 => (flags & 0xff, flags & 0x800 != 0),
        _ => (flags >> 8 & 0xff, flags & 0x8 != 0),
    };
    // nvcc 13.5 leaves the flag clear, and starts this section with an attribute instead.
    if let Some(attributes) = contents_of(sections, NV_COMPAT) {
        has_suffix |= attributes.head(3)? == [2, 9, 1];
    }
    let name = format!("sm_{architecture}{}", if has_suffix { "a" } else { "" });
    match name.parse() {
        Ok(target) => code.add_bundle(vec![Image::Object(target)])?,
        Err(_) => {
            code.unread = Some(Unread::new(
                &[Vendor::Nvidia],
                format!("a cubin for {name} is not supported"),
            ))
        }
    }
    Ok(())
}

/// Reads the target from a code object's `e_flags` (LLVM's AMDGPUUsage, "ELF Code Object").
fn read_code_object(
    ident: &elf::Ident,
    flags: u32,
    sections: &[Section],
    code: &mut DeviceCode,
) -> io::Result<()> {
    if contents_of(sections, DYNAMIC).is_some() && contents_of(sections, STRINGS).is_none() {
        return Err(refused(
            "this code object has no .strtab section, so AMD's runtime will refuse it; do not strip it",
        ));
    }
    let feature = |shift: u32| match flags >> shift & 3 {
        2 => Some(false),
        3 => Some(true),
        _ => None,
    };
    let mach = flags as u8;
    let reason = if ident.os_abi != ELFOSABI_AMDGPU_HSA {
        "an AMDGPU object for a runtime other than ROCm's (HSA) is not supported".to_owned()
    } else if ident.abi_version < CODE_OBJECT_V4 {
        format!(
            "code object v{} is not supported, only v4 and later",
            ident.abi_version + 2
        )
    } else if let Some(processor) = from_elf_mach(mach) {
        let target = processor.with_features(feature(10), feature(8));
        return code.add_bundle(vec![Image::Object(target)]);
    } else {
        format!(
            "a code object for machine {mach:#x} is not supported, because that processor is unknown"
        )
    };
    code.unread = Some(Unread::amd(reason));
    Ok(())
}
