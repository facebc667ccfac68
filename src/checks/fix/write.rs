//! Shows the changes to a source tree as a diff, or writes them so that either all files change or
//! none does.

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
    /// The path of the file within the source tree. The file may be a symbolic link.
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

/// Returns a unified diff for `patch -p1` at the top of the source tree.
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

/// Makes other runs of `--fix` on this tree wait until the result is dropped. On a file system that
/// cannot lock a directory, `write` still notices what another run has changed.
pub fn lock(tree: &Path) -> io::Result<File> {
    let directory = File::open(tree.join("debian/."))?;
    directory.lock()?;
    Ok(directory)
}

pub fn write(tree: &Path, changes: &[FileChange]) -> Result<()> {
    // Signals are blocked until the files are consistent again and no temporary file is left.
    // SIGXFSZ stays blocked afterwards, because the write that raises it also returns an error.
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
            temporary_file_for(&path, &change.after).map_err(|e| fail(change, e))?,
            path,
        ));
    }

    let mut replaced = Vec::new();
    for (change, new, path) in ready {
        if let Err(e) = replace(&path, new, &change.before, &mut replaced) {
            for (path, contents) in replaced {
                let restored =
                    temporary_file_for(&path, &contents).and_then(|old| Ok(old.persist(&path)?));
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

/// Renames `new` to `path`, unless the file at `path` no longer contains `expected`. An editor may
/// write to the old file between the comparison and the rename, so the old file is read once more.
/// Those last contents are added to `replaced`, from which the caller can restore the file.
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

/// Writes `contents` to a temporary file in the directory of `path`, with the mode, group and owner
/// of `path`.
fn temporary_file_for(path: &Path, contents: &[u8]) -> io::Result<NamedTempFile> {
    // Renaming would replace even a file that is not writable.
    let metadata = File::options().write(true).open(path)?.metadata()?;
    let mut file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.as_file_mut().write_all(contents)?;
    // These may fail: only a member of the group can keep the group, and only root can keep another
    // owner.
    let _ = fchown(file.as_file(), None, Some(metadata.gid()));
    let _ = fchown(file.as_file(), Some(metadata.uid()), None);
    file.as_file().set_permissions(metadata.permissions())?;
    file.as_file().sync_all()?;
    Ok(file)
}
