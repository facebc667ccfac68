//! Takes apart the paths that messages show: `directory/file`, `package.deb:file` or
//! `archive.a(member)`.

/// Returns the directory or archive that contains a file. For a member of a static library, it is
/// the one that contains the library.
pub fn directory_of(path: &str) -> &str {
    split_path(without_member(path)).0
}

/// Returns `libc.a` for `libc.a(exit.o)`.
pub fn without_member(path: &str) -> &str {
    let archive = path
        .strip_suffix(')')
        .and_then(|rest| rest.rsplit_once('('));
    archive.map_or(path, |(archive, _)| archive)
}

/// Splits a path into its directory or archive, including the separator, and its file name.
pub fn split_path(path: &str) -> (&str, &str) {
    path.split_at(path.rfind(['/', ':']).map_or(0, |at| at + 1))
}

pub fn file_name(path: &str) -> &str {
    split_path(path).1
}

/// Returns a path with its `.` and `..` resolved, and with no slash at either end.
pub fn resolved_dots(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
