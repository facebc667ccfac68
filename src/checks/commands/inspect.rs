//! The `inspect` subcommand, which prints the targets of each built file.

use std::fmt;
use std::path::PathBuf;

use crate::checks::container::{Member, Walk, note_unread};
use crate::checks::targets::{Image, sorted};
use crate::diagnostic::{Notes, join, printable};
use crate::targets::{Release, TargetList, Vendor};

#[derive(Debug, Default, serde::Serialize)]
pub struct FileRow {
    path: String,
    /// The AMD targets.
    targets: TargetList,
    cubin: TargetList,
    ptx: Vec<String>,
    unread: Option<String>,
}

/// Returns the files that contain GPU code or were not examined. A path without any such file gets
/// an empty entry, so that the output mentions every path.
pub fn files(paths: &[PathBuf], walk: Walk, notes: &mut Notes) -> Vec<Member> {
    let mut files = Vec::new();
    for path in paths {
        let containers = walk.path(path).flatten();
        if containers
            .iter()
            .all(|container| container.members.is_empty() && container.errors.is_empty())
        {
            files.push(Member {
                path: path.display().to_string(),
                ..Member::default()
            });
        }
        for container in containers {
            container.note_damage(notes);
            files.extend(container.members);
        }
    }
    files
}

/// Returns the list for `--format plain`: the AMD targets of all the files or, if there are none,
/// the targets of their cubins. A list cannot show the files that were not examined, so those files
/// get a warning.
pub fn union(files: &[Member], notes: &mut Notes) -> TargetList {
    note_unread(files, notes);
    let objects = files
        .iter()
        .flat_map(|file| file.code.images())
        .filter(|image| matches!(image, Image::Object(_)));
    let all: TargetList = objects.map(Image::target).cloned().collect();
    let amd = TargetList::buildable(all.of_vendor(Vendor::Amd).iter().cloned().collect());
    let mut union = if amd.is_empty() { all } else { amd };
    // A cubin for sm_100f runs wherever a cubin for sm_100 does, and nvcc refuses a list that has
    // both.
    while let Some(twin) = union.family_twin().cloned() {
        union =
            union.filtered(|target| Some(target.processor()) != twin.processor().strip_suffix('f'));
    }
    sorted(&union)
}

impl FileRow {
    pub fn new(file: &Member) -> Self {
        let nvidia = |is_ptx: bool| {
            let images = file.code.images().chain(&file.code.stubs);
            let of_kind = images.filter(|image| matches!(image, Image::Ptx(..)) == is_ptx);
            Image::targets(Vendor::Nvidia, of_kind)
        };
        Self {
            path: file.path.clone(),
            targets: Image::targets(Vendor::Amd, file.code.images()),
            cubin: nvidia(false),
            ptx: nvidia(true)
                .iter()
                .map(|target| Image::Ptx(target.clone(), Release::default()).to_string())
                .collect(),
            unread: file
                .code
                .unread
                .as_ref()
                .map(|unread| unread.reason.clone()),
        }
    }
}

impl fmt::Display for FileRow {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let objects = self
            .targets
            .iter()
            .chain(&self.cubin)
            .map(ToString::to_string);
        let code = join(objects.chain(self.ptx.iter().cloned()), " ");
        let text = match (code.is_empty(), &self.unread) {
            (true, None) => "no device code".to_owned(),
            (true, Some(reason)) => format!("not examined: {reason}"),
            (false, None) => code,
            (false, Some(reason)) => {
                format!("{code}; a part of the file was not examined: {reason}")
            }
        };
        f.write_str(&printable(&format!("{}: {text}", self.path)))
    }
}
