//! What a walk finds.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use super::location::Location;
use crate::checks::device_code::{DeviceCode, TensileNeeds};
use crate::checks::messages::{first_of_each, likewise};
use crate::checks::paths::{folder_of, resolved_dots};
use crate::checks::targets::Image;
use crate::debian::Control;
use crate::diagnostic::{Error, Note, Notes};
use crate::targets::{TargetList, Vendor};

/// Files that are installed together.
#[derive(Debug, Default)]
pub struct Container {
    pub path: String,
    pub shape: Shape,
    /// The files that were read: see `files` and `parsed_files`.
    pub members: Vec<Member>,
    /// The inner paths of all the other files that are not empty.
    pub other_files: Vec<String>,
    pub links: Vec<Link>,
    /// Whether any file is a program, a library or an object.
    pub has_compiled_files: bool,
    /// What was left out as damaged.
    pub errors: Vec<Damage>,
    pub tensile: TensileParts,
    /// The Debian packages within, whose files are not among `files`.
    pub packages: Vec<Container>,
}

#[derive(Debug, Default)]
pub enum Shape {
    /// A single file of no kind that can hold device code.
    #[default]
    Unrelated,
    File,
    StaticLibrary,
    Folder,
    Archive,
    Package(Control),
    /// A package in its build folder.
    Staged(Control),
}

#[derive(Clone, Debug, Default)]
pub struct Member {
    /// What messages call it: `folder/file`, `package.deb:file` or `archive.a(member)`.
    pub path: String,
    /// The end of `path` that lies within its container.
    pub inner_path: String,
    pub code: DeviceCode,
    /// For a file with no device code, what the walk's reader made of it, or why it failed.
    pub parsed: Option<Result<Vec<String>, String>>,
}

/// A file that could not be read.
#[derive(Clone, Debug)]
pub struct Damage {
    pub path: String,
    pub problem: String,
}

/// What ties a container to Tensile's files elsewhere. `verify::kernels` fills in all but the loaders.
#[derive(Debug, Default)]
pub struct TensileParts {
    pub loaders: Vec<Loader>,
    /// The folders that a library opens and that are judged here, each with the mapping file it needs.
    pub opened: Vec<(String, Option<String>)>,
    /// The folders that are judged as a part of another package's.
    pub lent: HashSet<String>,
    /// Tensile's files in the packages that add to its folders.
    pub lenders: Vec<Arc<[Member]>>,
    /// Whether it needs a package of its own source that is not at hand.
    pub lacks_sibling: bool,
}

impl TensileParts {
    pub fn borrowed(&self) -> impl Iterator<Item = &Member> + Clone {
        self.lenders.iter().flat_map(|files| files.iter())
    }
}

/// A library that loads Tensile's kernels.
#[derive(Debug)]
pub struct Loader {
    pub path: String,
    pub inner_path: String,
    pub needs: TensileNeeds,
    pub kernels: Kernels,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Kernels {
    /// They may be somewhere that was not looked at.
    Unread,
    InPlace,
    /// They are in this folder, which the library opens only if its variable names it.
    Elsewhere(String),
    Absent,
    /// Only a link to the library is left.
    NoLibrary,
}

#[derive(Debug)]
pub struct Link {
    pub path: String,
    pub inner_path: String,
    /// The inner path that it leads to.
    pub target: String,
}

impl Member {
    /// The same file, as a link with these paths shows it. `rest` is its path below what the link
    /// leads to.
    pub fn behind_link(&self, path: &str, inner_path: &str, rest: &str) -> Self {
        Self {
            path: format!("{path}{rest}"),
            inner_path: format!("{inner_path}{rest}"),
            ..self.clone()
        }
    }
}

impl Link {
    /// `name` is the end of `inner_path` that lies in the link's own folder or archive, which is the
    /// root for `written`.
    fn new(path: String, inner_path: String, name: &str, written: &str) -> Self {
        let folder = if written.starts_with('/') {
            ""
        } else {
            name.rsplit_once('/').map_or("", |(folder, _)| folder)
        };
        let root = inner_path.strip_suffix(name).unwrap_or_default();
        Self {
            target: format!("{root}{}", resolved_dots(&format!("{folder}/{written}"))),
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
            .tensile
            .loaders
            .extend(code.tensile_needs.take().map(|needs| Loader {
                path: path.clone(),
                inner_path: inner_path.clone(),
                needs: *needs,
                kernels: Kernels::Unread,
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
            Shape::Package(control) | Shape::Staged(control) => Some(control),
            _ => None,
        }
    }

    /// The files that hold device code, or may.
    pub fn files(&self) -> impl Iterator<Item = &Member> + Clone {
        self.members.iter().filter(|file| file.parsed.is_none())
    }

    /// The files that the walk was given a reader for.
    pub fn parsed_files(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|file| file.parsed.is_some())
    }

    /// The AMD targets of its code, unless some of that is damaged or unread.
    pub fn known_targets(&self) -> Option<TargetList> {
        let has_unread = self.files().any(|file| file.code.has_unread(Vendor::Amd));
        (self.errors.is_empty() && !has_unread).then(|| self.targets(Vendor::Amd))
    }

    /// Itself, and then each package within it.
    pub fn flatten(mut self) -> Vec<Self> {
        let packages = std::mem::take(&mut self.packages);
        let inner = packages.into_iter().flat_map(Self::flatten);
        [self].into_iter().chain(inner).collect()
    }

    /// Whether some file that could not be read may have code of this vendor.
    pub fn has_unread(&self, vendor: Vendor) -> bool {
        self.files()
            .any(|file| file.code.has_unread(vendor) || file.code.is_unopened())
    }

    pub fn holds(&self, vendor: Vendor) -> bool {
        self.files().any(|file| file.code.holds(vendor))
    }

    /// What messages call something within it.
    pub fn path_of(&self, inner_path: &str) -> String {
        match self.shape {
            _ if inner_path.is_empty() => self.path.clone(),
            Shape::Folder | Shape::Staged(_) => {
                Path::new(&self.path).join(inner_path).display().to_string()
            }
            Shape::StaticLibrary => self.path.clone(),
            _ => format!("{}:{inner_path}", self.path),
        }
    }

    pub fn may_hold(&self, vendor: Vendor) -> bool {
        let loads_kernels = vendor == Vendor::Amd && !self.tensile.loaders.is_empty();
        loads_kernels || self.files().any(|file| file.code.may_hold(vendor))
    }

    /// What any of its files has code for, in the table's order.
    pub fn targets(&self, vendor: Vendor) -> TargetList {
        Image::targets(vendor, self.files().flat_map(|file| file.code.images()))
    }

    /// Makes the run fail if any file is damaged. Files of one folder with one problem share a line.
    pub fn note_damage(&self, notes: &mut Notes) {
        let groups = first_of_each(&self.errors, |damage| {
            (folder_of(&damage.path), &damage.problem)
        });
        for (Damage { path, problem }, number) in groups {
            let error = Error::at(path, format!("{problem}{}", likewise(number)));
            notes.0.push(Note::Failure(error));
        }
    }

    /// Takes in what was found in one of its members.
    pub fn absorb(&mut self, member: Self) {
        self.members.extend(member.members);
        self.other_files.extend(member.other_files);
        self.has_compiled_files |= member.has_compiled_files;
        self.links.extend(member.links);
        self.errors.extend(member.errors);
        self.tensile.loaders.extend(member.tensile.loaders);
        self.packages.extend(member.packages);
    }
}

/// Warns of the files that could not be read whole, and returns their number.
pub fn note_unread<'a>(files: impl IntoIterator<Item = &'a Member>, notes: &mut Notes) -> usize {
    let unread = files
        .into_iter()
        .filter_map(|file| Some((&file.path, &file.code.unread.as_ref()?.reason)));
    let mut total = 0;
    for ((path, reason), number) in
        first_of_each(unread, |(path, reason)| (folder_of(path), *reason))
    {
        notes.warn(format!(
            "{path}: not checked, as it could not be read: {reason}{}",
            likewise(number)
        ));
        total += number;
    }
    total
}
