//! A change to files of a source tree: as a diff, or written so that all change or none does.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::{Path, PathBuf};

use nix::sys::signal::{SigSet, Signal};
use similar::TextDiff;
use tempfile::NamedTempFile;

use crate::diagnostic::{Error, Result};

#[derive(Debug)]
pub struct FileChange {
    /// Its path within the tree, which may be a symbolic link.
    pub name: &'static str,
    pub before: Vec<u8>,
    pub after: Vec<u8>,
}

/// Follows the symbolic links in the path of the tree's file `name`. Returns the real file's absolute
/// path, and its path within the tree.
pub fn resolve(tree: &Path, name: &str) -> Result<(PathBuf, PathBuf)> {
    let path = tree.join(name);
    let fail = |e| Error::at(path.display(), e);
    let real = path.canonicalize().map_err(fail)?;
    let top = Path::new(".").join(tree).canonicalize().map_err(fail)?;
    match real.strip_prefix(top) {
        Ok(inner) => Ok((real.clone(), inner.to_owned())),
        Err(_) => Err(Error::at(
            path.display(),
            "this symbolic link leads out of the source tree; change the file by hand",
        )),
    }
}

/// A unified diff for `patch -p1` at the top of the tree.
pub fn diff(tree: &Path, changes: &[FileChange]) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    for change in changes {
        let name = resolve(tree, change.name)?.1.display().to_string();
        let [before, after] = [&change.before, &change.after]
            .map(|file| Vec::from_iter(file.split_inclusive(|byte| *byte == b'\n')));
        let diff = TextDiff::configure()
            // The default algorithm takes quadratic time over many changed lines.
            .algorithm(similar::Algorithm::Patience)
            .newline_terminated(true)
            .diff_slices(&before, &after);
        // The crate's writer for a whole diff would replace the bytes that are not UTF-8.
        text.extend(format!("--- a/{name}\n+++ b/{name}\n").bytes());
        for hunk in diff.unified_diff().iter_hunks() {
            hunk.to_writer(&mut text).map_err(|e| Error::at(&name, e))?;
        }
    }
    Ok(text)
}

/// Makes other runs on the tree wait until the result is dropped. Where directories cannot be locked,
/// `write` still notices what they change.
pub fn lock(tree: &Path) -> io::Result<File> {
    let directory = File::open(tree.join("debian/."))?;
    directory.lock()?;
    Ok(directory)
}

pub fn write(tree: &Path, changes: &[FileChange]) -> Result<()> {
    // A signal waits until the files agree again and no temporary one is left. SIGXFSZ stays
    // blocked, since the write that raises it fails as well.
    let mut signals = SigSet::all();
    signals.thread_block().map_err(|e| Error::at("--fix", e))?;
    let result = replace_all(tree, changes);
    signals.remove(Signal::SIGXFSZ);
    signals
        .thread_unblock()
        .map_err(|e| Error::at("--fix", e))?;
    result
}

fn replace_all(tree: &Path, changes: &[FileChange]) -> Result<()> {
    let fail = |change: &FileChange, e| {
        Error::at(
            tree.join(change.name).display(),
            format!("{e}; nothing was changed"),
        )
    };
    let mut ready = Vec::new();
    for change in changes {
        let path = resolve(tree, change.name)?.0;
        ready.push((
            change,
            beside(&path, &change.after).map_err(|e| fail(change, e))?,
            path,
        ));
    }

    let mut replaced = Vec::new();
    for (change, new, path) in ready {
        if let Err(e) = replace(&path, new, &change.before, &mut replaced) {
            for (path, contents) in replaced {
                let restored = beside(&path, &contents).and_then(|old| Ok(old.persist(&path)?));
                restored.map_err(|e| {
                    Error::at(
                        path.display(),
                        format!(
                            "--fix changed this file, then failed, and could not restore it: {e}"
                        ),
                    )
                })?;
            }
            return Err(fail(change, e));
        }
    }
    Ok(())
}

/// Puts `new` at `path`, unless the file there no longer holds `expected`. What it held at the
/// very end is added to `replaced`, for an editor may write to it between the look and the rename.
fn replace(
    path: &Path,
    new: NamedTempFile,
    expected: &[u8],
    replaced: &mut Vec<(PathBuf, Vec<u8>)>,
) -> io::Result<()> {
    let changed = || io::Error::other("another program wrote to this file while --fix was running");
    let mut old = File::open(path)?;
    let mut contents = || {
        let mut bytes = Vec::new();
        old.rewind()
            .and_then(|()| old.read_to_end(&mut bytes))
            .map(|_| bytes)
    };
    if contents()? != expected {
        return Err(changed());
    }
    new.persist(path)?;
    let last = contents()?;
    let is_same = last == expected;
    replaced.push((path.to_owned(), last));
    if is_same { Ok(()) } else { Err(changed()) }
}

/// A temporary file in the directory of `path`, with its mode, group and owner.
fn beside(path: &Path, contents: &[u8]) -> io::Result<NamedTempFile> {
    // Renaming would replace even a file that is not writable.
    let metadata = File::options().write(true).open(path)?.metadata()?;
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.as_file_mut().write_all(contents)?;
    // A member of the group may keep the group. Only root may give a file away.
    let _ = fchown(file.as_file(), None, Some(metadata.gid()));
    let _ = fchown(file.as_file(), Some(metadata.uid()), None);
    file.as_file().set_permissions(metadata.permissions())?;
    file.as_file().sync_all()?;
    Ok(file)
}
