//! Makes a symbolic link count as the file that it leads to. The file may be in the link's own
//! container, or in another container that is checked at the same time.
//!
//! Most links, such as libfoo.so, are only another name for a file that is checked anyway. So a
//! link is followed only if its name is significant: the name of a per-GPU file, or of a table in a
//! kernel directory.

use std::collections::{HashMap, HashSet};

use super::per_gpu::{is_per_gpu_path, processors_in};
use super::tensile_files::is_table;
use crate::checks::container::{Container, Link, Member};
use crate::checks::paths::directory_of;

/// The number of links that Linux follows in one path.
const HOP_LIMIT: usize = 40;

/// The largest number of files that the links of one container may add. A link to a directory adds
/// every file in that directory.
const LINKED_FILE_LIMIT: usize = 500_000;

/// Adds to each container the files that its links lead to, under the paths of the links.
pub fn follow_links(containers: &mut [Container]) {
    let targets = targets_in(containers.iter());
    if !targets.keys().any(|path| is_name_significant(path)) {
        return;
    }
    let mut members = Vec::from_iter(containers.iter().flat_map(|container| &container.members));
    members.sort_by_key(|file| &file.inner_path);

    let files_behind = |link: &Link| {
        let target = resolve(&link.target, &targets)?;
        // A link to another GPU's table counts as absent. Such a table is useless, and its contents
        // would not show that.
        let (of_link, of_target) = (processors_in(&link.inner_path), processors_in(&target));
        let is_for_same_gpu = of_target.is_empty() || of_link == of_target;
        let found = files_at_or_under(&members, &target)
            .filter(|(file, _)| file.parsed.is_none() || is_for_same_gpu);
        let linked_files =
            found.map(|(file, rest)| file.behind_link(&link.path, &link.inner_path, rest));
        Some(Vec::from_iter(linked_files))
    };
    let linked_files_in = |container: &Container| {
        let links = container
            .links
            .iter()
            .filter(|link| is_name_significant(&link.inner_path));
        Vec::from_iter(
            links
                .filter_map(files_behind)
                .flatten()
                .take(LINKED_FILE_LIMIT),
        )
    };
    let linked_files = Vec::from_iter(containers.iter().map(linked_files_in));

    // A package may keep its tables apart from the GPU code, as under usr/share, and link to them.
    // Such a table counts only at the link's path, or its real directory would look like a kernel
    // directory without code.
    let with_code = members.iter().filter(|file| file.parsed.is_none());
    let directories_with_code: HashSet<&str> = with_code
        .map(|file| directory_of(&file.inner_path))
        .collect();
    let links = containers.iter().flat_map(|container| &container.links);
    let to_tables = links.filter(|link| is_table(&link.inner_path));
    let linked = to_tables.filter_map(|link| resolve(&link.target, &targets));
    let kept_elsewhere: HashSet<String> = linked
        .filter(|path| !directories_with_code.contains(directory_of(path)))
        .collect();
    for (container, linked_files) in containers.iter_mut().zip(linked_files) {
        container
            .members
            .retain(|file| !kept_elsewhere.contains(&file.inner_path));
        container
            .other_files
            .retain(|path| !kept_elsewhere.contains(path));
        container.members.extend(linked_files);
    }
}

/// Returns a map from the path of each link in these containers to the path that the link leads to.
pub fn targets_in<'a>(
    containers: impl Iterator<Item = &'a Container>,
) -> HashMap<&'a str, &'a str> {
    let links = containers.flat_map(|container| &container.links);
    links
        .map(|link| (link.inner_path.as_str(), link.target.as_str()))
        .collect()
}

fn is_name_significant(path: &str) -> bool {
    is_per_gpu_path(path) || is_table(path)
}

/// Returns `path` with every link in it resolved, or `None` if the links form a loop.
pub fn resolve(path: &str, targets: &HashMap<&str, &str>) -> Option<String> {
    let mut path = path.to_owned();
    for _ in 0..HOP_LIMIT {
        let mut ends = path
            .match_indices('/')
            .map(|(end, _)| end)
            .chain([path.len()]);
        match ends.find_map(|end| Some((targets.get(&path[..end])?, &path[end..]))) {
            Some((target, rest)) => path = format!("{target}{rest}"),
            None => return Some(path),
        }
    }
    None
}

/// Returns the file at `path`, or the files inside the directory or archive at `path`. Each file
/// comes with the part of its path after `path`. `sorted` must be sorted by inner path.
fn files_at_or_under<'a>(
    sorted: &[&'a Member],
    path: &str,
) -> impl Iterator<Item = (&'a Member, &'a str)> {
    let from = &sorted[sorted.partition_point(|file| file.inner_path.as_str() < path)..];
    let with_start = from
        .iter()
        .map_while(move |file| Some((*file, file.inner_path.strip_prefix(path)?)));
    with_start.filter(|(_, rest)| rest.is_empty() || rest.starts_with(['/', ':', '(']))
}
