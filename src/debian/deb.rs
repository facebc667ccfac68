//! Binary packages (deb(5)), read as a stream. Nothing is unpacked.

use std::cell::Cell;
use std::io::{self, Read};

use super::control::{CONTROL_LIMIT, Control};
use crate::diagnostic::{Error, Result};
use crate::input::{
    Cores, GIB, MEMBER_LIMIT, MIB, Region, ar_members, damaged, decompress, text_within,
};

const FILE_LIMIT: u64 = 16 * GIB;
const UNPACKED_LIMIT: u64 = 64 * GIB;
/// The tar crate loads long names and pax records whole, so they are limited from outside.
const HEADER_LIMIT: u64 = MIB;

pub struct Deb<'a> {
    pub control: Control,
    data_name: String,
    data: Region<'a>,
}

/// A regular file of a package.
pub struct Member<'a> {
    /// Its path, without the leading `./`.
    pub path: &'a str,
    pub size: u64,
    pub contents: &'a mut dyn Read,
}

impl<'a> Deb<'a> {
    pub fn open(name: &str, archive: Region<'a>) -> Result<Self> {
        let fail = |e: io::Error| Error::at(name, format!("{e}; fetch or build the package again"));
        let members = ar_members(archive).map_err(fail)?;
        let (control_name, control_tar) = tarball(&members, "control.tar").map_err(fail)?;
        let (data_name, data) = tarball(&members, "data.tar").map_err(fail)?;

        let mut text = None;
        each_file(control_name, control_tar, Cores::One, |file| {
            if file.path == "control" {
                text = Some(text_within(file.contents, CONTROL_LIMIT)?);
            }
            Ok(())
        })
        .map_err(fail)?;
        let text = text.ok_or_else(|| fail(damaged(format!("{control_name}: no control file"))))?;
        Ok(Self {
            control: Control::parse(format!("{name}:control"), &text)?,
            data_name: data_name.to_owned(),
            data,
        })
    }

    /// Visits each file, and tells `progress` what percentage of the package has been read.
    pub fn each_file(
        &self,
        progress: impl Fn(u64),
        visit: impl FnMut(Member) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut done = 0;
        let data = Watched(self.data, |read| {
            done += read;
            progress(done * 100 / self.data.len().max(1));
            Ok(())
        });
        each_file(&self.data_name, data, Cores::All, visit)
    }
}

fn tarball<'m, 'a>(
    members: &'m [(String, Region<'a>)],
    stem: &str,
) -> io::Result<(&'m str, Region<'a>)> {
    let (name, contents) = (members.iter())
        .find(|(name, _)| name.starts_with(stem))
        .ok_or_else(|| damaged(format!("no {stem} member")))?;
    match &name[stem.len()..] {
        "" | ".xz" | ".zst" | ".gz" if contents.len() > 0 => Ok((name, *contents)),
        _ => Err(damaged(format!(
            "{name}: not a tar archive that is plain, xz, zstd or gzip"
        ))),
    }
}

fn each_file(
    name: &str,
    tarball: impl Read,
    cores: Cores,
    mut visit: impl FnMut(Member) -> io::Result<()>,
) -> io::Result<()> {
    let within = |place: &str, e: io::Error| damaged(format!("{place}: {e}"));
    let allowance = Cell::new(HEADER_LIMIT);
    let stream = decompress(tarball, cores).map_err(|e| within(name, e))?;
    let mut archive = tar::Archive::new(Watched(stream, |read| {
        let left = allowance.get().checked_sub(read);
        allowance.set(left.ok_or_else(|| damaged("a tar header is past the limit of 1 MiB"))?);
        Ok(())
    }));

    let mut unpacked = 0u64;
    for (count, entry) in archive.entries()?.enumerate() {
        let mut entry = entry.map_err(|e| within(name, e))?;
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let path = path.trim_start_matches("./");
        let size = entry.size();
        unpacked = unpacked.saturating_add(size);
        if size > FILE_LIMIT || unpacked > UNPACKED_LIMIT || count == MEMBER_LIMIT {
            let limits = format!(
                "past the limits of 16 GiB a file, and 64 GiB or {MEMBER_LIMIT} files a package"
            );
            return Err(within(path, damaged(limits)));
        }

        allowance.set(size + HEADER_LIMIT);
        let kind = entry.header().entry_type();
        let mut contents = (&mut entry).take(size);
        if kind.is_file() || kind.is_contiguous() || kind.is_gnu_sparse() {
            visit(Member {
                path,
                size,
                contents: &mut contents,
            })
            .map_err(|e| within(path, e))?;
        }
        io::copy(&mut contents, &mut io::sink()).map_err(|e| within(path, e))?;
        if contents.limit() > 0 {
            return Err(within(path, damaged("truncated")));
        }
        allowance.set(HEADER_LIMIT);
    }
    // The compressed stream's last checksum follows the end of the archive.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(|e| within(name, e))?;
    Ok(())
}

/// A reader that reports the size of each read to a function, which may refuse it.
struct Watched<R, F>(R, F);

impl<R: Read, F: FnMut(u64) -> io::Result<()>> Read for Watched<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.read(buffer)?;
        self.1(read as u64)?;
        Ok(read)
    }
}
