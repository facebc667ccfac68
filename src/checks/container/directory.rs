//! Lists the members of a directory.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

pub struct DirectoryMember {
    pub path: PathBuf,
    /// The path relative to the directory.
    pub inner_path: String,
    /// The target of a symbolic link. It is `None` for a regular file, and for a link that is read
    /// as the file that it points to.
    pub link: Option<String>,
    pub is_directory: bool,
}

/// Returns the files, directories and links under `directory`, sorted by name. With
/// `follows_links`, a link that points out of the directory is replaced by what it points to.
pub fn members(directory: &Path, follows_links: bool) -> Vec<walkdir::Result<DirectoryMember>> {
    let root = directory
        .canonicalize()
        .unwrap_or_else(|_| directory.to_owned());
    let mut members = Vec::new();
    let mut followed = HashSet::new();
    let mut pending = vec![directory.to_owned()];
    while let Some(start) = pending.pop() {
        let entries = WalkDir::new(&start)
            .min_depth(1)
            .sort_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str()));
        for entry in entries {
            let (kind, path) = match entry {
                Ok(entry) => (entry.file_type(), entry.into_path()),
                Err(e) => {
                    members.push(Err(e));
                    continue;
                }
            };
            let mut link = None;
            if kind.is_symlink() {
                let followed_target = if follows_links {
                    target_outside(&root, &path)
                } else {
                    None
                };
                match followed_target {
                    Some(target) if target.is_dir() => {
                        if followed.insert(target) {
                            pending.push(path);
                        }
                        continue;
                    }
                    Some(target) if target.is_file() => {}
                    _ => {
                        link = Some(
                            fs::read_link(&path)
                                .unwrap_or_default()
                                .display()
                                .to_string(),
                        )
                    }
                }
            } else if !kind.is_file() && !kind.is_dir() {
                continue;
            }
            let inner_path =
                path.as_os_str().as_encoded_bytes()[directory.as_os_str().len()..].to_vec();
            let inner_path = String::from_utf8_lossy(&inner_path)
                .trim_start_matches('/')
                .to_owned();
            members.push(Ok(DirectoryMember {
                path,
                inner_path,
                link,
                is_directory: kind.is_dir(),
            }));
        }
    }
    members
}

/// Returns the target of `link`, if the target is outside `root` and is not a parent of `root`.
///
/// `root` may be an unpacked package. So an absolute link counts as inside if its target exists
/// under `root`.
fn target_outside(root: &Path, link: &Path) -> Option<PathBuf> {
    let written = fs::read_link(link).ok()?;
    if written
        .strip_prefix("/")
        .is_ok_and(|inner| root.join(inner).symlink_metadata().is_ok())
    {
        return None;
    }
    let target = link.canonicalize().ok()?;
    (!target.starts_with(root) && !root.starts_with(&target)).then_some(target)
}
