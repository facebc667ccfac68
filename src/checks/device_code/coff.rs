//! Reads Windows programs, DLLs and object files. Their sections contain the same bundles as on
//! Linux, but the sections' names are cut to eight bytes.

use std::io;

use object::pe::{self, ImageFileHeader, ImageSectionHeader};
use object::read::coff::CoffHeader;

use super::code::{DeviceCode, split_by_kpack};
use super::{bundle, fatbin};
use crate::checks::input::{Region, damaged};

use object::LittleEndian as LE;

/// True if `head` starts a Windows program, DLL or object file. Their magic numbers are only two
/// bytes long, so other fields of the header are checked too.
pub fn is_coff(head: &[u8]) -> bool {
    let head = Region::of_bytes(head);
    let is_object = || -> io::Result<bool> {
        let machines = [pe::IMAGE_FILE_MACHINE_AMD64, pe::IMAGE_FILE_MACHINE_ARM64];
        let (machine, sections) = (head.integer(0, 2)? as u16, head.integer(2, 2)?);
        let optional_header = head.integer(16, 2)?;
        Ok(machines.contains(&machine) && sections > 0 && optional_header == 0)
    };
    image_header(head).is_some() || is_object().unwrap_or(false)
}

/// Returns the offset of the COFF header in a program or DLL, after the DOS stub and the signature.
fn image_header(file: Region) -> Option<u64> {
    let signature = file.integer(0x3c, 4).ok()?;
    let is_image = file.integer(0, 2).ok()? == u64::from(pe::IMAGE_DOS_SIGNATURE)
        && file.integer(signature, 4).ok()? == u64::from(pe::IMAGE_NT_SIGNATURE);
    is_image.then_some(signature + 4)
}

pub fn read(file: Region, code: &mut DeviceCode) -> io::Result<()> {
    let broken = |e: object::Error| damaged(format!("truncated or damaged: {e}"));
    let tables = &file.tables();
    let mut offset = image_header(file).unwrap_or(0);
    let header = ImageFileHeader::parse(tables, &mut offset).map_err(broken)?;
    let sections = header.sections(tables, offset).map_err(broken)?;
    // Only an object file has longer section names, which are in its string table.
    let strings = header.symbols(tables).map(|symbols| symbols.strings());
    let named = |prefix: &'static str| {
        sections.iter().filter(move |section| {
            let long = strings.and_then(|strings| section.name(strings));
            long.unwrap_or(section.raw_name())
                .starts_with(prefix.as_bytes())
        })
    };

    // Checking the bounds of every section detects a truncated file.
    for section in sections.iter() {
        contents(file, section)?;
    }
    if named(".kpackrf").next().is_some() {
        code.unread = Some(split_by_kpack());
        return Ok(());
    }
    for section in named(".hip_fat") {
        bundle::read_all(contents(file, section)?, code)?;
    }
    let has_loadable_code = named(".nv_fatb").next().is_some();
    for section in named(if has_loadable_code {
        ".nv_fatb"
    } else {
        "__nv_rel"
    }) {
        fatbin::read_all(contents(file, section)?, code)?;
    }
    Ok(())
}

fn contents<'a>(file: Region<'a>, section: &ImageSectionHeader) -> io::Result<Region<'a>> {
    let (offset, raw_size) = section.coff_file_range().unwrap_or_default();
    // In a program the raw size includes padding, so the virtual size is the exact one. An object
    // file has no virtual size.
    let size = match section.virtual_size.get(LE) {
        0 => raw_size,
        virtual_size => virtual_size.min(raw_size),
    };
    file.slice(offset.into(), size.into())
}
