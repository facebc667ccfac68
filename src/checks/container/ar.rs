//! ar archives: static libraries, and Debian packages (deb(5)).

use std::io;

use object::read::archive::ArchiveFile;

use super::budget::{Budget, MEMBER_LIMIT};
use super::tar;
use super::tar::TarMember;
use crate::checks::input::{Cores, Region, damaged, decompress, refused, within};
use crate::debian::control::CONTROL_LIMIT;
use crate::input::text::bytes_within;

const NAME_LIMIT: usize = 4096;

pub fn members(archive: Region) -> io::Result<Vec<(String, Region)>> {
    let tables = archive.tables();
    let mut members = Vec::new();
    for member in ArchiveFile::parse(&tables).map_err(damaged)?.members() {
        let member = member.map_err(damaged)?;
        if members.len() as u64 == MEMBER_LIMIT || member.name().len() > NAME_LIMIT {
            return Err(refused(format!(
                "the archive exceeds the limit of {MEMBER_LIMIT} members, or of {NAME_LIMIT} bytes in a name"
            )));
        }
        let name = String::from_utf8_lossy(member.name()).into_owned();
        let (offset, size) = member.file_range();
        let contents = archive.slice(offset, size).map_err(|e| within(&name, e))?;
        members.push((name, contents));
    }
    Ok(members)
}

/// The two parts of a .deb: the control file, and the tar archive of the files to install.
pub struct DebParts<'a> {
    pub control: Vec<u8>,
    /// The data.tar member, still compressed.
    pub data: Region<'a>,
}

impl<'a> DebParts<'a> {
    pub fn open(archive: Region<'a>, budget: &Budget) -> io::Result<Self> {
        let members = members(archive)?;
        let data = tarball(&members, "data.tar")?;
        let mut control = None;
        let stream = decompress(tarball(&members, "control.tar")?, Cores::One)?;
        tar::each_member(stream, budget, |path, member| {
            if let ("control", TarMember::File { contents, .. }) = (path, member) {
                control = Some(bytes_within(contents, CONTROL_LIMIT)?);
            }
            Ok(())
        })?;
        let control = control.ok_or_else(|| damaged("the package has no control file"))?;
        Ok(Self { control, data })
    }
}

fn tarball<'a>(members: &[(String, Region<'a>)], stem: &str) -> io::Result<Region<'a>> {
    let member = members.iter().find(|(name, _)| name.starts_with(stem));
    let (name, contents) =
        member.ok_or_else(|| damaged(format!("the package has no {stem} member")))?;
    match &name[stem.len()..] {
        "" | ".xz" | ".zst" | ".gz" | ".bz2" if contents.len() > 0 => Ok(*contents),
        _ => Err(damaged(format!(
            "{name}: expected a tar archive, either plain or compressed with xz, zstd, gzip or bzip2"
        ))),
    }
}
