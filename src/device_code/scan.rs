//! From a path to its built files: through folders, static archives and .deb files.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use walkdir::WalkDir;

use super::{DeviceCode, Kind};
use crate::debian::{Control, Deb, Member};
use crate::diagnostic::{Error, Notes, Result};
use crate::input::{MIB, Region, ar_members, damaged};

/// A package's files up to this size are read in memory. Larger ones go through a temporary
/// file, because an ELF file's section headers come after its sections.
const IN_MEMORY: u64 = 16 * MIB;

/// Packages smaller than this are read before anyone could wonder.
const SHOW_PROGRESS_FROM: u64 = 8 * MIB;

/// Told a package's name and the percentage of it that has been read.
pub type Progress<'a> = &'a dyn Fn(&str, u64);

/// Files that are installed together.
#[derive(Debug)]
pub struct Container {
    pub path: String,
    pub shape: Shape,
    /// Those that hold device code, or may.
    pub files: Vec<BuiltFile>,
    /// Whether a file was left out as damaged.
    pub has_damage: bool,
}

#[derive(Debug)]
pub enum Shape {
    /// A single file of no kind that can hold device code.
    Unrelated,
    File,
    /// A folder or an archive.
    Collection,
    Package(Control),
}

#[derive(Debug)]
pub struct BuiltFile {
    /// What messages call it: `folder/file`, `package.deb:file` or `archive.a(member)`.
    pub path: String,
    /// The end of `path` that lies within its container.
    pub inner_path: String,
    pub code: DeviceCode,
}

/// The loose files at `path`, then each package there. Damage is noted as a failure.
pub fn scan(path: &Path, progress: Progress, notes: &mut Notes) -> Vec<Container> {
    let name = path.display().to_string();
    let mut scanner = Scanner::new(&name, progress, notes);
    if path.is_dir() {
        scanner.folder(path);
        scanner.container.shape = Shape::Collection;
    } else {
        let inner = path.file_name().unwrap_or_default().to_string_lossy();
        match scanner.file(path, &inner) {
            Some(Kind::Package | Kind::Archive) => scanner.container.shape = Shape::Collection,
            Some(_) => scanner.container.shape = Shape::File,
            None => {}
        }
    }
    [scanner.container]
        .into_iter()
        .chain(scanner.packages)
        .collect()
}

struct Scanner<'a> {
    container: Container,
    packages: Vec<Container>,
    progress: Progress<'a>,
    notes: &'a mut Notes,
}

impl<'a> Scanner<'a> {
    fn new(path: &str, progress: Progress<'a>, notes: &'a mut Notes) -> Self {
        let container = Container {
            path: path.to_owned(),
            shape: Shape::Unrelated,
            files: Vec::new(),
            has_damage: false,
        };
        Self {
            container,
            packages: Vec::new(),
            progress,
            notes,
        }
    }

    fn recover<T>(&mut self, result: Result<T>) -> Option<T> {
        self.container.has_damage |= result.is_err();
        self.notes.recover(result)
    }

    fn folder(&mut self, folder: &Path) {
        for entry in WalkDir::new(folder).sort_by_file_name() {
            let entry = self.recover(entry.map_err(|e| Error::at(folder.display(), e)));
            if let Some(entry) = entry.filter(|entry| entry.file_type().is_file()) {
                let inner = entry.path().strip_prefix(folder).unwrap_or(entry.path());
                self.file(entry.path(), &inner.to_string_lossy());
            }
        }
    }

    fn file(&mut self, path: &Path, inner: &str) -> Option<Kind> {
        let name = path.display().to_string();
        let (file, len, kind) = self.recover(open(path).map_err(|e| Error::at(&name, e)))?;
        let region = Region::of_file(&file, len);
        match kind? {
            Kind::Package => self.package(&name, region),
            kind => self.contents(name, inner, kind, region),
        }
        kind
    }

    fn package(&mut self, name: &str, archive: Region) {
        let Some(deb) = self.recover(Deb::open(name, archive)) else {
            return;
        };
        let progress = |percent| {
            if archive.len() >= SHOW_PROGRESS_FROM {
                (self.progress)(name, percent);
            }
        };
        let mut package = Scanner::new(name, self.progress, self.notes);
        let mut spool = Spool::default();
        let read = deb.each_file(progress, |member| {
            let inner = member.path;
            if let Some((kind, region)) = spool.load(member)? {
                package.contents(format!("{name}:{inner}"), inner, kind, region);
            }
            Ok(())
        });
        progress(100);
        package.recover(read.map_err(|e| Error::at(name, e)));
        self.packages.push(Container {
            shape: Shape::Package(deb.control),
            ..package.container
        });
    }

    /// A file, or each member of a static archive: members may differ.
    fn contents(&mut self, path: String, inner: &str, kind: Kind, region: Region) {
        if kind != Kind::Archive {
            return self.add(path, inner.to_owned(), kind.read(region));
        }
        let members = self.recover(ar_members(region).map_err(|e| Error::at(&path, e)));
        for (name, member) in members.into_iter().flatten() {
            let code = member
                .head(Kind::HEAD)
                .and_then(|head| match Kind::of(&head) {
                    Some(kind) => kind.read(member),
                    None => Ok(DeviceCode::default()),
                });
            self.add(format!("{path}({name})"), format!("{inner}({name})"), code);
        }
    }

    fn add(&mut self, path: String, inner_path: String, code: io::Result<DeviceCode>) {
        let code =
            code.map_err(|e| Error::at(&path, format!("{e}; build or fetch the file again")));
        if let Some(code) = self
            .recover(code)
            .filter(|c| !c.bundles.is_empty() || c.unread.is_some())
        {
            self.container.files.push(BuiltFile {
                path,
                inner_path,
                code,
            });
        }
    }
}

fn open(path: &Path) -> io::Result<(File, u64, Option<Kind>)> {
    // Opening a FIFO would block, so this is asked first.
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("not a regular file or a folder"));
    }
    let file = File::open(path)?;
    let kind = Kind::of(&Region::of_file(&file, metadata.len()).head(Kind::HEAD)?);
    if path.extension().is_some_and(|e| e == "deb") && kind != Some(Kind::Package) {
        return Err(damaged("not a Debian package; fetch or build it again"));
    }
    Ok((file, metadata.len(), kind))
}

/// Where a package's files are held, one at a time, to be read in any order.
#[derive(Default)]
struct Spool {
    memory: Vec<u8>,
    /// It has no name, so nothing outlives the run, however that ends.
    file: Option<File>,
}

impl Spool {
    /// `None` for a file of no kind that can hold device code.
    fn load(&mut self, member: Member) -> io::Result<Option<(Kind, Region<'_>)>> {
        self.memory.clear();
        member
            .contents
            .take(Kind::HEAD as u64)
            .read_to_end(&mut self.memory)?;
        let Some(kind) = Kind::of(&self.memory) else {
            return Ok(None);
        };
        if member.size <= IN_MEMORY {
            member.contents.read_to_end(&mut self.memory)?;
            return Ok(Some((kind, Region::of_bytes(&self.memory))));
        }

        let unwritable = |e| {
            io::Error::other(format!(
                "temporary file: {e}; set TMPDIR to a folder with room"
            ))
        };
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile().map_err(unwritable)?),
        };
        file.rewind()?;
        while !self.memory.is_empty() {
            file.write_all(&self.memory).map_err(unwritable)?;
            self.memory.clear();
            member.contents.take(MIB).read_to_end(&mut self.memory)?;
        }
        let len = file.stream_position()?;
        Ok(Some((kind, Region::of_file(file, len))))
    }
}
