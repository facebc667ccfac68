//! zip archives, such as wheels and .conda files. Each member is compressed by itself, so
//! several can be read at once.

use std::cmp::Reverse;
use std::io::{self, BufReader, Read};
use std::path::Path;

use flate2::bufread::DeflateDecoder;
use rawzip::{CompressionMethod, ZipArchive, ZipArchiveEntryWayfinder, ZipLocator};

use super::budget::Budget;
use super::parallel;
use crate::checks::input::{Cores, Region, damaged, decompress, refused};

pub struct Zip<'a> {
    archive: ZipArchive<Region<'a>>,
    /// The members, in the order in which a walk of the unpacked directory would find them.
    members: Vec<ZipMember>,
}

pub struct ZipMember {
    /// The path of a directory ends with a slash.
    pub path: String,
    pub size: u64,
    /// True for a symbolic link. The member's contents are then the link's target.
    pub is_link: bool,
    method: CompressionMethod,
    entry: ZipArchiveEntryWayfinder,
}

impl<'a> Zip<'a> {
    pub fn open(file: Region<'a>, budget: &Budget) -> io::Result<Self> {
        let broken = |e| damaged(format!("truncated or damaged zip archive: {e}"));
        let mut buffer = vec![0; rawzip::RECOMMENDED_BUFFER_SIZE];
        let archive = ZipLocator::new().locate_in_reader(file, &mut buffer, file.len());
        let archive = archive.map_err(|(_, e)| broken(e))?;

        let mut members = Vec::new();
        let mut entries = archive.entries(&mut buffer);
        while let Some(entry) = entries.next_entry().map_err(broken)? {
            let path = String::from_utf8_lossy(entry.file_path().as_bytes()).into_owned();
            let size = entry.uncompressed_size_hint();
            budget.spend_member(&path, size)?;
            members.push(ZipMember {
                path,
                size,
                is_link: entry.mode().is_symlink(),
                method: entry.compression_method(),
                entry: entry.wayfinder(),
            });
        }
        if (members.len() as u64) < archive.entries_hint() {
            return Err(damaged(
                "the zip archive's index lists fewer members than it should",
            ));
        }
        members.sort_by(|a, b| Path::new(&a.path).cmp(Path::new(&b.path)));
        Ok(Self { archive, members })
    }

    /// Returns a reader of a member's contents. The checksum is verified at the end of the member.
    pub fn contents(&self, member: &ZipMember) -> io::Result<impl Read> {
        let entry = self.archive.get_entry(member.entry).map_err(damaged)?;
        let stored = BufReader::with_capacity(32 << 10, entry.reader());
        let contents: Box<dyn Read> = match member.method {
            CompressionMethod::Store => Box::new(stored),
            CompressionMethod::Deflate => Box::new(DeflateDecoder::new(stored)),
            CompressionMethod::Bzip2 | CompressionMethod::Xz | CompressionMethod::Zstd => {
                decompress(stored, Cores::One)?
            }
            method => {
                let problem = format!(
                    "the zip compression method {method:?} is not supported; unpack the archive first"
                );
                return Err(refused(problem));
            }
        };
        Ok(entry.verifying_reader(contents))
    }

    /// Returns the result of `read` for each member, in order.
    pub fn map<T: Send>(
        &self,
        is_worth_threads: bool,
        read: impl Fn(&ZipMember) -> T + Sync,
    ) -> Vec<T> {
        // The largest members are started first, so that no thread is still busy with a large
        // member when the others have finished.
        let mut order: Vec<usize> = (0..self.members.len()).collect();
        order.sort_by_key(|&index| Reverse(self.members[index].size));
        let mut results = parallel::map(&order, is_worth_threads, |&index| {
            (index, read(&self.members[index]))
        });
        results.sort_by_key(|(index, _)| *index);
        results.into_iter().map(|(_, result)| result).collect()
    }
}
