//! Where the lists go. A variable is followed by its name alone: it carries a list if any line puts
//! one in it, and every other line that mentions it uses that list.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::lines::{LineKind, Lines};
use super::lists::{List, Origin, Setting, Spelling};
use crate::checks::targets::CMAKE_VARIABLES;

/// The offsets of each word, but for those where it is assigned.
#[derive(Debug, Default)]
pub struct Mentions(HashMap<String, Vec<usize>>);

#[derive(Debug, Default)]
pub struct Flow {
    /// Each list, and each mention of a variable that carries one.
    pub uses: BTreeSet<usize>,
    /// The headings of the rules whose commands or prerequisites get a list.
    pub headings: HashSet<(usize, usize)>,
    /// The variables that carry a list into the environment.
    pub exports: BTreeSet<String>,
    /// The CMake variables that get one, each with the first place where it does.
    pub definitions: BTreeMap<String, usize>,
    /// Whether a command gets one in any other way.
    pub has_other_way: bool,
}

impl Mentions {
    pub fn new(lines: &Lines) -> Self {
        let mut all: HashMap<String, Vec<usize>> = HashMap::new();
        for line in &lines.all {
            let mut at = line
                .assignment()
                .map_or(line.range.start, |a| a.value.start);
            let is_outside = |c: char| !c.is_ascii_alphanumeric() && c != '_';
            for word in lines.text[at..line.range.end].split(is_outside) {
                // The name of an option, as in -DL=1, is another word.
                if !word.is_empty() && !lines.text[..at].ends_with('-') {
                    all.entry(word.to_owned()).or_default().push(at);
                }
                at += word.len() + 1;
            }
        }
        Self(all)
    }

    pub fn of(&self, name: &str) -> &[usize] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}

impl Flow {
    pub fn new(lines: &Lines, lists: &[List], mentions: &Mentions) -> Self {
        let mut flow = Self::default();
        let exports_all = (lines.all.iter())
            .any(|line| ["export", ".EXPORT_ALL_VARIABLES:"].contains(&lines.text_of(&line.range)));
        // Each use, and whether it is part of a -D option already.
        let mut pending = Vec::new();
        for list in lists {
            let names = match &list.spelling {
                Spelling::CmakeFlags => &CMAKE_VARIABLES[..],
                Spelling::Definition(name) => std::slice::from_ref(name),
                _ => &[],
            };
            names
                .iter()
                .for_each(|name| flow.define(name, list.range.start));
            flow.has_other_way |= list.spelling == Spelling::OffloadFlags;
            if !is_only_declared(list) {
                pending.push((list.range.start, !names.is_empty()));
            }
        }
        let mut followed = HashSet::new();
        while let Some((at, mut is_defined)) = pending.pop() {
            flow.uses.insert(at);
            let reference = lines.text[..at]
                .strip_suffix(['(', '{'])
                .and_then(|t| t.strip_suffix('$'));
            let setting = Setting::before(lines, reference.map_or(at, str::len));
            if let Some(name) = setting.as_ref().and_then(|it| it.name.strip_prefix("-D")) {
                flow.define(name, at);
                is_defined = true;
            }
            let line = lines.at(at);
            let heading = match &line.kind {
                LineKind::Assignment(it) if followed.insert((&it.name, is_defined)) => {
                    pending.extend(mentions.of(&it.name).iter().map(|at| (*at, is_defined)));
                    let is_export = |at: &usize| {
                        lines.text_of(&lines.at(*at).range).starts_with("export ")
                            && lines.at(*at).assignment().is_none()
                    };
                    // dpkg's fragments hand the DEB_ variables to dpkg-buildflags.
                    let is_passed_on = it.is_exported || exports_all || it.name.starts_with("DEB_");
                    if is_passed_on || mentions.of(&it.name).iter().any(is_export) {
                        flow.exports.insert(it.name.clone());
                    }
                    continue;
                }
                LineKind::Assignment(it) if it.is_exported => {
                    flow.exports.insert(it.name.clone());
                    continue;
                }
                LineKind::Recipe(heading) => heading,
                LineKind::Heading => &line.range,
                _ => continue,
            };
            flow.headings.insert((heading.start, heading.end));
            flow.has_other_way |= !is_defined;
        }
        flow
    }

    fn define(&mut self, name: &str, at: usize) {
        let first = self.definitions.entry(name.to_owned()).or_insert(at);
        *first = at.min(*first);
    }
}

/// Whether a list goes to dh_gencontrol, or only chooses what the fragment gives.
fn is_only_declared(list: &List) -> bool {
    let name = list.setting.as_ref().map_or("", |setting| &setting.name);
    let is_choice =
        matches!(list.origin, Origin::Literal(_)) && name.starts_with("ROCM_TARGET_ARCH");
    name.starts_with("-V") || is_choice
}
