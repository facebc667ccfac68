//! Reads tar archives as streams. No member is written to disk under its own name.

use std::cell::Cell;
use std::io::{self, Read};

use super::budget::Budget;
use super::stream::Inspected;
use crate::checks::input::{damaged, refused, within};
use crate::input::MIB;

/// The tar crate loads long names and pax records into memory without a limit, so the stream that
/// the crate reads enforces this one.
const HEADER_LIMIT: u64 = MIB;

pub enum TarMember<'a> {
    File {
        size: u64,
        contents: &'a mut dyn Read,
    },
    /// Another name for the earlier member with this path.
    HardLink(String),
    /// A symbolic link, with its target.
    SymbolicLink(String),
    Directory,
}

/// Visits each member, with its path.
pub fn each_member(
    stream: impl Read,
    budget: &Budget,
    mut visit: impl FnMut(&str, TarMember) -> io::Result<()>,
) -> io::Result<()> {
    let allowance = Cell::new(HEADER_LIMIT);
    let mut archive = tar::Archive::new(Inspected(stream, |read: io::Result<usize>| {
        let read = read?;
        let left = allowance.get().checked_sub(read as u64);
        allowance.set(left.ok_or_else(|| refused("a tar header exceeds the limit of 1 MiB"))?);
        Ok(read)
    }));

    for entry in archive.entries()? {
        let mut entry = entry?;
        let path = without_dot_slash(&entry.path_bytes());
        let (size, kind) = (entry.size(), entry.header().entry_type());
        let mut read_entry = || {
            budget.spend_member(&path, size)?;
            allowance.set(size + HEADER_LIMIT);
            if kind.is_dir() {
                visit(&path, TarMember::Directory)?;
            } else if kind.is_hard_link() {
                let target = without_dot_slash(&entry.link_name_bytes().unwrap_or_default());
                visit(&path, TarMember::HardLink(target))?;
            } else if kind.is_symlink() {
                let target = entry.link_name_bytes().unwrap_or_default();
                visit(
                    &path,
                    TarMember::SymbolicLink(String::from_utf8_lossy(&target).into()),
                )?;
            }
            let mut contents = Exactly((&mut entry).take(size));
            if kind.is_file() || kind.is_contiguous() || kind.is_gnu_sparse() {
                visit(
                    &path,
                    TarMember::File {
                        size,
                        contents: &mut contents,
                    },
                )?;
            }
            io::copy(&mut contents, &mut io::sink())
        };
        read_entry().map_err(|e| within(&path, e))?;
        allowance.set(HEADER_LIMIT);
    }
    // The last checksum of a compressed stream follows the end of the archive.
    io::copy(&mut archive.into_inner(), &mut io::sink())?;
    Ok(())
}

fn without_dot_slash(path: &[u8]) -> String {
    String::from_utf8_lossy(path)
        .trim_start_matches("./")
        .to_owned()
}

/// A reader that fails if a member is shorter than its stated size. The tar crate reports no error
/// when the archive is cut off inside a member.
struct Exactly<R>(io::Take<R>);

impl<R: Read> Read for Exactly<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if self.0.limit() > 0 && !buffer.is_empty() => Err(damaged("truncated")),
            read => Ok(read),
        }
    }
}
