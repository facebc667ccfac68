//! The result of walking a path: containers, and the files, links and damage in them.

use std::path::Path;

use super::location::Location;
use crate::checks::device_code::{DeviceCode, TensileNeeds};
use crate::checks::messages::{first_of_each, likewise};
use crate::checks::paths::{directory_of, resolved_dots};
use crate::debian::Control;
use crate::diagnostic::{Error, Note, Notes};
use crate::targets::Vendor;

/// Files that are installed together: a directory, an archive or a binary package.
///
/// A file in a container has two paths. Its *path* is the one that messages show, such as
/// `a.deb:usr/lib/liba.so`. Its *inner path* is relative to the container: `usr/lib/liba.so`.
#[derive(Debug, Default)]
pub struct Container {
    pub path: String,
    pub shape: Shape,
    /// The files that were read: see `files` and `parsed_files`.
    pub members: Vec<Member>,
    /// The inner paths of all the other files that are not empty.
    pub other_files: Vec<String>,
    /// The inner paths of the directories, each with a final slash. The list may be incomplete,
    /// because an archive need not have entries for its directories.
    pub directories: Vec<String>,
    pub links: Vec<Link>,
    /// The files that the walk was told to exclude: the inner path of each, and what it contains.
    pub hidden: Vec<(String, Container)>,
    /// True if any file is a program, a library or an object file.
    pub has_compiled_files: bool,
    /// The damaged files, which are not among `members`.
    pub errors: Vec<Damage>,
    /// The libraries that load their GPU code from a kernel directory.
    pub kernel_loaders: Vec<KernelLoader>,
    /// The .deb files inside this container. Their files are not among `members`.
    pub packages: Vec<Container>,
}

#[derive(Debug, Default)]
pub enum Shape {
    /// A single file in a format that cannot contain GPU code.
    #[default]
    Unrelated,
    File,
    /// A library on disk, with the kernel directory that it opens. The paths are within that directory.
    WithKernels,
    StaticLibrary,
    Directory,
    Archive,
    Package(Control),
    /// A binary package that is still a directory under debian/, as dh_rocm sees it.
    Staged(Control),
    /// A binary package that this build does not make, such as an Architecture: all one under `-B`.
    NotBuilt(Control),
}

#[derive(Clone, Debug, Default)]
pub struct Member {
    /// The path that messages show: `directory/file`, `package.deb:file` or `archive.a(member)`.
    pub path: String,
    /// The path relative to the file's container.
    pub inner_path: String,
    pub code: DeviceCode,
    /// The result of the parser that the caller gave to the walk, if that parser handles this file.
    /// Such a file has no GPU code.
    pub parsed: Option<Result<Vec<String>, String>>,
}

/// A file that is damaged, or that exceeds one of this program's limits.
#[derive(Clone, Debug)]
pub struct Damage {
    pub path: String,
    pub problem: String,
}

/// A library file, such as librocblas.so.4, that loads its GPU code from a kernel directory.
#[derive(Clone, Debug)]
pub struct KernelLoader {
    pub path: String,
    pub inner_path: String,
    pub needs: TensileNeeds,
}

#[derive(Debug)]
pub struct Link {
    pub path: String,
    pub inner_path: String,
    /// The inner path that the link points to.
    pub target: String,
}

impl Member {
    /// Returns this file as it appears through the link at `path` and `inner_path`. If the link
    /// points to a directory, `rest` is the file's path within that directory.
    pub fn behind_link(&self, path: &str, inner_path: &str, rest: &str) -> Self {
        Self {
            path: format!("{path}{rest}"),
            inner_path: format!("{inner_path}{rest}"),
            ..self.clone()
        }
    }
}

impl Link {
    /// `written` is the link's target as stored, and `name` is the link's path in the innermost
    /// directory or archive. An absolute target starts at the top of that directory or archive.
    fn new(path: String, inner_path: String, name: &str, written: &str) -> Self {
        let directory = if written.starts_with('/') {
            ""
        } else {
            name.rsplit_once('/').map_or("", |(directory, _)| directory)
        };
        let root = inner_path.strip_suffix(name).unwrap_or_default();
        Self {
            target: format!("{root}{}", resolved_dots(&format!("{directory}/{written}"))),
            path,
            inner_path,
        }
    }
}

impl Container {
    pub(super) fn of_shape(shape: Shape) -> Self {
        Self {
            shape,
            ..Self::default()
        }
    }

    pub(super) fn of_link(at: Location, name: &str, written: &str) -> Self {
        Self {
            links: vec![Link::new(at.path, at.inner_path, name, written)],
            ..Self::default()
        }
    }

    pub(super) fn of_directory(inner_path: &str) -> Self {
        Self {
            directories: vec![format!("{}/", inner_path.trim_end_matches('/'))],
            ..Self::default()
        }
    }

    pub fn of_damage(path: impl ToString, problem: impl ToString) -> Self {
        let (path, problem) = (path.to_string(), problem.to_string());
        Self {
            errors: vec![Damage { path, problem }],
            ..Self::default()
        }
    }

    pub(super) fn of_file(at: &Location, mut code: DeviceCode) -> Self {
        let mut found = Self {
            shape: Shape::File,
            ..Self::default()
        };
        let (path, inner_path) = (at.path.clone(), at.inner_path.clone());
        found
            .kernel_loaders
            .extend(code.tensile_needs.take().map(|needs| KernelLoader {
                path: path.clone(),
                inner_path: inner_path.clone(),
                needs: *needs,
            }));
        if code.is_empty() {
            found.other_files.push(inner_path);
        } else {
            found.members.push(Member {
                path,
                inner_path,
                code,
                parsed: None,
            });
        }
        found
    }

    pub fn control(&self) -> Option<&Control> {
        match &self.shape {
            Shape::Package(control) | Shape::Staged(control) | Shape::NotBuilt(control) => {
                Some(control)
            }
            _ => None,
        }
    }

    /// Returns the files that contain GPU code, and the files that were not examined.
    pub fn files(&self) -> impl Iterator<Item = &Member> + Clone {
        self.members.iter().filter(|file| file.parsed.is_none())
    }

    /// Returns the files that were read by the parser that the caller gave to the walk.
    pub fn parsed_files(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|file| file.parsed.is_some())
    }

    /// Returns this container, followed by each binary package inside it.
    pub fn flatten(mut self) -> Vec<Self> {
        let packages = std::mem::take(&mut self.packages);
        let inner = packages.into_iter().flat_map(Self::flatten);
        [self].into_iter().chain(inner).collect()
    }

    /// True if a file that was not examined may contain code for this vendor's GPUs.
    pub fn has_unread(&self, vendor: Vendor) -> bool {
        self.files()
            .any(|file| file.code.has_unread(vendor) || file.code.is_unopened())
    }

    /// True if code for this vendor's GPUs was found in any file.
    pub fn holds(&self, vendor: Vendor) -> bool {
        self.files().any(|file| file.code.holds(vendor))
    }

    /// Returns the path that messages show for a file or directory in this container.
    pub fn path_of(&self, inner_path: &str) -> String {
        match self.shape {
            _ if inner_path.is_empty() => self.path.clone(),
            Shape::Directory | Shape::WithKernels | Shape::Staged(_) => {
                Path::new(&self.path).join(inner_path).display().to_string()
            }
            Shape::StaticLibrary => self.path.clone(),
            _ => format!("{}:{inner_path}", self.path),
        }
    }

    /// True if the container has code for this vendor's GPUs, or if such code cannot be ruled out.
    pub fn may_hold(&self, vendor: Vendor) -> bool {
        let loads_kernels = vendor == Vendor::Amd && !self.kernel_loaders.is_empty();
        let mut hidden = self.hidden.iter();
        loads_kernels
            || self.files().any(|file| file.code.may_hold(vendor))
            || hidden.any(|(_, found)| found.may_hold(vendor))
    }

    /// Reports each damaged file as an error. Files that are in the same directory and have the
    /// same problem share one line.
    pub fn note_damage(&self, notes: &mut Notes) {
        let groups = first_of_each(&self.errors, |damage| {
            (directory_of(&damage.path), &damage.problem)
        });
        for (Damage { path, problem }, number) in groups {
            let error = Error::at(path, format!("{problem}{}", likewise(number)));
            notes.0.push(Note::Failure(error));
        }
    }

    /// Adds to this container everything that was found in one of its members.
    pub fn absorb(&mut self, member: Self) {
        self.members.extend(member.members);
        self.other_files.extend(member.other_files);
        self.has_compiled_files |= member.has_compiled_files;
        self.directories.extend(member.directories);
        self.links.extend(member.links);
        self.hidden.extend(member.hidden);
        self.errors.extend(member.errors);
        self.kernel_loaders.extend(member.kernel_loaders);
        self.packages.extend(member.packages);
    }
}

/// Warns about the files that were not examined in full, and returns their number.
pub fn note_unread<'a>(files: impl IntoIterator<Item = &'a Member>, notes: &mut Notes) -> usize {
    let unread = files
        .into_iter()
        .filter_map(|file| Some((&file.path, &file.code.unread.as_ref()?.reason)));
    let mut total = 0;
    for ((path, reason), number) in
        first_of_each(unread, |(path, reason)| (directory_of(path), *reason))
    {
        notes.warn(format!(
            "{path}: not examined: {reason}{}",
            likewise(number)
        ));
        total += number;
    }
    total
}
