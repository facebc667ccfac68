//! The recursive walk from a path to its built files. Every command that reads built files uses it.

use std::cell::Cell;
use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use super::ar::DebParts;
use super::budget::Budget;
use super::contents::{Container, Member, Shape};
use super::directory::DirectoryMember;
use super::kind::Kind;
use super::location::Location;
use super::stream::{FileContents, Inspected};
use super::zip::Zip;
use super::{ar, directory, parallel, tar};
use crate::checks::device_code::{DeviceCode, Form, Unread};
use crate::checks::input::{Cores, Region, damaged, decompress, refused, within};
use crate::debian::Control;
use crate::input::{MIB, open_regular};

/// Smaller packages are read too quickly to need a progress line.
const SHOW_PROGRESS_FROM: u64 = 8 * MIB;

/// A directory's files are read in batches of this size, to limit the memory for results that are
/// not yet merged.
const BATCH: usize = 4096;

const LINK_LIMIT: u64 = 4096;

/// A file on the command line with one of these extensions must be an archive. This catches failed
/// downloads, such as an HTML error page.
const ARCHIVE_EXTENSIONS: [&str; 11] = [
    "deb", "ddeb", "udeb", "whl", "conda", "zip", "tgz", "gz", "xz", "zst", "bz2",
];

/// A callback that gets a package's path and the percentage of the package that has been read.
pub type Progress<'a> = &'a (dyn Fn(&str, u64) + Sync);

#[derive(Clone, Copy)]
pub struct Walk<'a> {
    pub progress: Progress<'a>,
    /// A file in a directory goes to `Container::hidden` if its path contains any of these strings.
    pub excluded: &'a [String],
    /// Says, for an inner path, what the caller wants to know about that file.
    pub interest: fn(&str) -> Interest,
    /// True if a link that points out of a directory is replaced by what it points to.
    pub follows_links: bool,
}

pub enum Interest {
    DeviceCode,
    Nothing,
    /// If the file is in no known format, this parser gets its inner path and its contents.
    Contents(fn(&str, &mut dyn Read) -> io::Result<Vec<String>>),
}

impl Walk<'_> {
    pub fn path(&self, path: &Path) -> Container {
        let found = if path.is_dir() {
            self.directory(path)
        } else {
            self.on_disk(path, &Location::named(path))
        };
        Container {
            path: path.display().to_string(),
            ..found
        }
    }

    /// Reads one file of an installed package.
    pub fn installed_file(&self, path: &Path) -> Container {
        self.on_disk(path, &Location::in_directory(path, ""))
    }

    fn directory(&self, path: &Path) -> Container {
        let is_excluded = |path: &Path| {
            let path = path.to_string_lossy();
            self.excluded.iter().any(|part| path.contains(part))
        };
        let read_file = |member: &DirectoryMember| {
            let at = Location::in_directory(&member.path, &member.inner_path);
            match &member.link {
                Some(written) => Container::of_link(at, &member.inner_path, written),
                None => self.on_disk(&member.path, &at),
            }
        };
        let read = |member: &walkdir::Result<DirectoryMember>| match member {
            Err(error) => Container::of_damage(path.display(), error),
            Ok(member) if member.is_directory => Container::of_directory(&member.inner_path),
            Ok(member) if !self.excluded.is_empty() && is_excluded(&member.path) => Container {
                hidden: vec![(member.inner_path.clone(), read_file(member))],
                ..Container::default()
            },
            Ok(member) => read_file(member),
        };
        let mut found = Container::of_shape(Shape::Directory);
        let mut members = directory::members(path, self.follows_links)
            .into_iter()
            .peekable();
        while members.peek().is_some() {
            let batch = Vec::from_iter(members.by_ref().take(BATCH));
            parallel::map(&batch, batch.len() > 100, read)
                .into_iter()
                .for_each(|member| found.absorb(member));
        }
        found
    }

    fn on_disk(&self, path: &Path, at: &Location) -> Container {
        let read = || {
            // Listing a directory gives only regular files, but a path on the command line may be a
            // FIFO.
            let file = if at.is_named {
                open_regular(path)?
            } else {
                File::open(path)?
            };
            let region = Region::of_file(&file, file.metadata()?.len());
            if at.is_named {
                check_expected_kind(path, &region.head(Kind::HEAD)?)?;
            }
            self.file(at, FileContents::Region(region))
        };
        read().unwrap_or_else(|e| Container::of_damage(&at.path, e))
    }

    /// Returns what one file contains. Damage inside the file is recorded in the result. An error
    /// is returned only if the archive around the file cannot be read any further, because its
    /// stream is broken or a limit is exceeded.
    fn file(&self, at: &Location, source: FileContents) -> io::Result<Container> {
        if let Interest::Nothing = (self.interest)(&at.inner_path) {
            return Ok(Container::default());
        }
        match source {
            FileContents::Region(region) => {
                let head = region.head(Kind::HEAD)?;
                classify_error(
                    at,
                    &head,
                    self.open(at, &head, FileContents::Region(region)),
                )
            }
            FileContents::Stream(stream, size) => self.stream(at, stream, size),
        }
    }

    /// Reads a file that is a member of an archive. An error from `stream` itself is the fault of
    /// the archive, and is not recorded as damage to the file.
    fn stream(&self, at: &Location, stream: &mut dyn Read, size: u64) -> io::Result<Container> {
        let mut head = Vec::with_capacity(Kind::HEAD);
        stream.take(Kind::HEAD as u64).read_to_end(&mut head)?;
        let outer_error = Cell::new(None);
        let mut whole = Inspected(Cursor::new(&head).chain(stream), |read: io::Result<_>| {
            read.inspect_err(|e| outer_error.set(Some(io::Error::new(e.kind(), e.to_string()))))
        });
        let result = self.open(at, &head, FileContents::Stream(&mut whole, size));
        if let Some(error) = outer_error.take() {
            return Err(error);
        }
        if result.is_err() && !at.is_spent() && size > 0 {
            // A checksum at the end may show that the fault is the outer archive's.
            io::copy(&mut whole, &mut io::sink())?;
        }
        classify_error(at, &head, result)
    }

    fn open(&self, at: &Location, head: &[u8], source: FileContents) -> io::Result<Container> {
        // An empty file counts as absent. Otherwise an empty per-GPU file would count as code for
        // the GPU in its name.
        if head.is_empty() {
            return Ok(Container::default());
        }
        let Some(kind) = Kind::of(head) else {
            return self.unrelated(at, source);
        };
        if let Kind::Unsupported(reason) = kind {
            return Ok(Container::of_file(at, Unread::new(&[], reason).into()));
        }
        if let Kind::Code(form) = kind {
            return source.in_place(|file| {
                let has_compiled_files = matches!(form, Form::Elf | Form::Windows);
                Ok(Container {
                    has_compiled_files,
                    ..Container::of_file(at, form.read(file)?)
                })
            });
        }

        // Static libraries and .deb files have no limit on their compression ratio.
        let has_ratio_limit = !matches!(kind, Kind::Ar | Kind::Deb);
        let own = match has_ratio_limit {
            true => Budget::for_archive(source.size()),
            false => Budget::for_package(),
        };
        let budget = at.budget.unwrap_or(&own);
        budget.check_depth(at.depth + 1)?;
        let at = &Location {
            budget: if has_ratio_limit {
                Some(budget)
            } else {
                at.budget
            },
            ..at.clone()
        };
        match kind {
            Kind::Ar => source.in_place(|archive| self.ar(at, archive, budget)),
            Kind::Deb => source.in_place(|archive| self.deb(at, archive, budget)),
            Kind::Zip => source.in_place(|archive| self.zip(at, archive, budget)),
            Kind::Tar => source.streamed(|stream| self.tar(at, kind, stream, budget)),
            _ => source.streamed(|stream| self.compressed(at, stream, budget)),
        }
    }

    fn unrelated(&self, at: &Location, source: FileContents) -> io::Result<Container> {
        let mut found = Container::default();
        if let Interest::Contents(read) = (self.interest)(&at.inner_path) {
            let parsed = source.streamed(|stream| read(&at.inner_path, stream));
            found.members.push(Member {
                path: at.path.clone(),
                inner_path: at.inner_path.clone(),
                code: DeviceCode::default(),
                parsed: Some(parsed.map_err(|e| e.to_string())),
            });
        }
        found.other_files.push(at.inner_path.clone());
        Ok(found)
    }

    fn ar(&self, at: &Location, archive: Region, budget: &Budget) -> io::Result<Container> {
        let mut found = Container::of_shape(Shape::StaticLibrary);
        for (name, member) in ar::members(archive)? {
            budget.spend_member(&name, 0)?;
            found.absorb(self.file(&at.member(Kind::Ar, &name), FileContents::Region(member))?);
        }
        Ok(found)
    }

    fn deb(&self, at: &Location, archive: Region, budget: &Budget) -> io::Result<Container> {
        let deb = DebParts::open(archive, budget)?;
        let control = Control::parse(format!("{}:control", at.path), &deb.control);
        let control = control.map_err(refused)?;

        let (size, mut done) = (deb.data.len(), 0);
        let progress = |done: u64| {
            if size >= SHOW_PROGRESS_FROM {
                (self.progress)(&at.path, done * 100 / size);
            }
        };
        let data = Inspected(deb.data, |read: io::Result<usize>| {
            done += *read.as_ref().unwrap_or(&0) as u64;
            progress(done);
            read
        });
        let cores = if at.depth == 0 {
            Cores::All
        } else {
            Cores::One
        };
        let files = decompress(data, cores).and_then(|tar| self.tar(at, Kind::Deb, tar, budget));
        progress(size);

        let shape = Shape::Package(control);
        let package = Container {
            path: at.path.clone(),
            shape,
            ..files?
        };
        Ok(Container {
            packages: vec![package],
            ..Container::of_shape(Shape::Archive)
        })
    }

    fn tar(
        &self,
        at: &Location,
        kind: Kind,
        stream: impl Read,
        budget: &Budget,
    ) -> io::Result<Container> {
        let mut found = Container::of_shape(Shape::Archive);
        // For each file, the range of `found.members` that came from it. A hard link to the file
        // copies that range.
        let mut ranges = HashMap::new();
        tar::each_member(stream, budget, |name, member| {
            let here = at.member(kind, name);
            match member {
                tar::TarMember::File { size, contents } => {
                    let start = found.members.len();
                    found.absorb(self.file(&here, FileContents::Stream(contents, size))?);
                    if found.members.len() > start {
                        ranges.insert(name.to_owned(), start..found.members.len());
                    }
                }
                tar::TarMember::HardLink(target) => {
                    let there = at.member(kind, &target).path;
                    for index in ranges.get(&target).cloned().unwrap_or_default() {
                        let file = &found.members[index];
                        let rest = file.path.strip_prefix(&there).unwrap_or_default();
                        let linked = file.behind_link(&here.path, &here.inner_path, rest);
                        budget.spend_member(&linked.path, 0)?;
                        found.members.push(linked);
                    }
                    found.other_files.push(here.inner_path);
                }
                tar::TarMember::Directory => {
                    found.absorb(Container::of_directory(&here.inner_path))
                }
                tar::TarMember::SymbolicLink(written) => {
                    found.absorb(Container::of_link(here, name, &written))
                }
            }
            Ok(())
        })?;
        Ok(found)
    }

    fn zip(&self, at: &Location, archive: Region, budget: &Budget) -> io::Result<Container> {
        let zip = Zip::open(archive, budget)?;
        let members = zip.map(at.depth == 0 && archive.len() > MIB, |member| {
            // After a limit is exceeded, only the member that exceeded the limit reports an error.
            if budget.is_spent() {
                return Ok(Container::default());
            }
            let read = || {
                let here = at.member(Kind::Zip, &member.path);
                if member.path.ends_with('/') {
                    return Ok(Container::of_directory(&here.inner_path));
                }
                let contents = &mut zip.contents(member)?;
                if member.is_link {
                    return Ok(Container::of_link(
                        here,
                        &member.path,
                        &io::read_to_string(contents.take(LINK_LIMIT))?,
                    ));
                }
                self.file(&here, FileContents::Stream(contents, member.size))
            };
            read().map_err(|e| within(&member.path, e))
        });
        let mut found = Container::of_shape(Shape::Archive);
        for member in members {
            found.absorb(member?);
        }
        Ok(found)
    }

    /// Reads a compressed file as if it were its own contents, under the same path.
    fn compressed(
        &self,
        at: &Location,
        stream: impl Read,
        budget: &Budget,
    ) -> io::Result<Container> {
        let mut contents = Inspected(
            decompress(stream, Cores::One)?,
            |read: io::Result<usize>| {
                let read = read?;
                budget.spend_bytes(read as u64).map(|()| read)
            },
        );
        let inside = Location {
            depth: at.depth + 1,
            ..at.clone()
        };
        let found = self.file(&inside, FileContents::Stream(&mut contents, 0))?;
        // A damaged bzip2 block decompresses to noise, which looks like a file of no known kind.
        // Reading to the end verifies the checksum.
        if at.is_named || at.path.contains(".tar.") {
            io::copy(&mut contents, &mut io::sink())?;
        }
        Ok(found)
    }
}

/// Decides how to report an error in the file that starts with `head`: as an error for the whole
/// archive, as a file that was not examined, or as a damaged file.
fn classify_error(
    at: &Location,
    head: &[u8],
    result: io::Result<Container>,
) -> io::Result<Container> {
    match result {
        Err(e) if at.is_spent() => Err(e),
        Err(e) if !at.is_named && Kind::may_be_test_data(head, &at.path) => Ok(Container::of_file(
            at,
            Unread::new(&[], e.to_string()).into(),
        )),
        Err(e) if e.kind() == io::ErrorKind::Unsupported => Ok(Container::of_damage(&at.path, e)),
        Err(e) => Ok(Container::of_damage(
            &at.path,
            format!("{e}; build or fetch the file again"),
        )),
        Ok(found) => Ok(found),
    }
}

/// Fails if a file on the command line is not what its extension says, or is cut off in its magic
/// number. Otherwise a failed download would pass as a file without GPU code.
fn check_expected_kind(path: &Path, head: &[u8]) -> io::Result<()> {
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    let problem = match Kind::of(head) {
        kind if extension.ends_with("deb") && kind != Some(Kind::Deb) => "not a Debian package",
        None if ARCHIVE_EXTENSIONS.contains(&&*extension) => {
            "not an archive, although its extension says so"
        }
        None if Kind::is_cut_short(head) => "truncated",
        _ => return Ok(()),
    };
    Err(damaged(format!("{problem}; build or fetch the file again")))
}
