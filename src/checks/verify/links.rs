//! A symbolic link counts as what it leads to, within its container and that one's siblings.
//!
//! Most links, such as libfoo.so, are another name for a file that is judged anyway. A link matters
//! only where its name does: as a file for one GPU, or as one of Tensile's.

use std::collections::{HashMap, HashSet};

use super::per_gpu::{names_gpu, processors_in};
use super::tensile_files::is_table;
use crate::checks::container::{Container, Link, Member};
use crate::checks::paths::directory_of;

/// As in Linux.
const HOP_LIMIT: usize = 40;

/// The most files that the links of one container stand for.
const TWIN_LIMIT: usize = 500_000;

/// Gives each container the files that its links lead to, under the links' names.
pub fn follow_links(containers: &mut [Container]) {
    let targets = targets_in(containers.iter());
    if !targets.keys().any(|path| matters(path)) {
        return;
    }
    let mut members = Vec::from_iter(containers.iter().flat_map(|container| &container.members));
    members.sort_by_key(|file| &file.inner_path);

    let twins_of = |link: &Link| {
        let target = resolve(&link.target, &targets)?;
        // Another GPU's tables are no use, and nothing in them would show it.
        let (ours, theirs) = (processors_in(&link.inner_path), processors_in(&target));
        let is_for_same_gpu = theirs.is_empty() || ours == theirs;
        let found = at_or_below(&members, &target)
            .filter(|(file, _)| file.parsed.is_none() || is_for_same_gpu);
        let twins = found.map(|(file, rest)| file.behind_link(&link.path, &link.inner_path, rest));
        Some(Vec::from_iter(twins))
    };
    let twins_in = |container: &Container| {
        let links = container
            .links
            .iter()
            .filter(|link| matters(&link.inner_path));
        Vec::from_iter(links.filter_map(twins_of).flatten().take(TWIN_LIMIT))
    };
    let twins = Vec::from_iter(containers.iter().map(twins_in));

    // Tables may be kept apart from the code, as under usr/share. They count only where they are linked.
    let with_code = members.iter().filter(|file| file.parsed.is_none());
    let directories_with_code: HashSet<&str> = with_code
        .map(|file| directory_of(&file.inner_path))
        .collect();
    let links = containers.iter().flat_map(|container| &container.links);
    let to_tables = links.filter(|link| is_table(&link.inner_path));
    let linked = to_tables.filter_map(|link| resolve(&link.target, &targets));
    let moved: HashSet<String> = linked
        .filter(|path| !directories_with_code.contains(directory_of(path)))
        .collect();
    for (container, twins) in containers.iter_mut().zip(twins) {
        container
            .members
            .retain(|file| !moved.contains(&file.inner_path));
        container.other_files.retain(|path| !moved.contains(path));
        container.members.extend(twins);
    }
}

/// What each link in these containers leads to.
pub fn targets_in<'a>(
    containers: impl Iterator<Item = &'a Container>,
) -> HashMap<&'a str, &'a str> {
    let links = containers.flat_map(|container| &container.links);
    links
        .map(|link| (link.inner_path.as_str(), link.target.as_str()))
        .collect()
}

fn matters(path: &str) -> bool {
    names_gpu(path) || is_table(path)
}

/// The path that is left once no link is on the way. `None` for a loop.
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

/// The files in `sorted` that are `path`, or lie in that directory or archive, with the rest of their paths.
fn at_or_below<'a>(
    sorted: &[&'a Member],
    path: &str,
) -> impl Iterator<Item = (&'a Member, &'a str)> {
    let from = &sorted[sorted.partition_point(|file| file.inner_path.as_str() < path)..];
    let with_start = from
        .iter()
        .map_while(move |file| Some((*file, file.inner_path.strip_prefix(path)?)));
    with_start.filter(|(_, rest)| rest.is_empty() || rest.starts_with(['/', ':', '(']))
}
