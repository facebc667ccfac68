//! Whether the rules do the same after an edit: the same words in the same order, but for the
//! differences that the edit means.

use std::collections::BTreeMap;

use super::rules_edits::{COMMA, GENCONTROL};
use crate::checks::debian::field::ARCHITECTURE_SUBSTVAR;
use crate::checks::makefile::{OFFLOAD_FLAG, Rules, Step, StepKind, is_bare_override};
use crate::checks::targets::CMAKE_VARIABLES;
use crate::query::question::OPTIONS;
use crate::targets::{Target, TargetList};

pub struct Proof<'a> {
    /// The distribution's list.
    central: &'a TargetList,
    /// The list that the fragment will give.
    list: &'a TargetList,
    before: Vec<Essence>,
}

/// A step without what may differ.
struct Essence {
    step: Step,
    /// The three CMake variables, which have been taken out of the step's words.
    definitions: BTreeMap<&'static str, String>,
}

impl<'a> Proof<'a> {
    /// `None` if the rules are past a limit.
    pub fn new(rules: &Rules, central: &'a TargetList, list: &'a TargetList) -> Option<Self> {
        Some(Self {
            central,
            list,
            before: essences(rules, central, list)?,
        })
    }

    pub fn holds_for(&self, edited: &Rules) -> bool {
        essences(edited, self.central, self.list).is_some_and(|after| {
            after.len() == self.before.len()
                && self
                    .before
                    .iter()
                    .zip(&after)
                    .all(|(old, new)| old.is_kept_by(new))
        })
    }
}

impl Essence {
    fn is_kept_by(&self, after: &Self) -> bool {
        let (old, new) = (&self.step, &after.step);
        // One CMake variable may become all three, but none may change its value.
        let keeps_definitions = self
            .definitions
            .iter()
            .all(|(name, value)| after.definitions.get(name) == Some(value));
        // `clean` must work without the tool, so it may not come to need the list.
        let is_clean = matches!(&old.kind, StepKind::Command(target) if target.contains("clean"));
        old.kind == new.kind
            && old.words == new.words
            && keeps_definitions
            && !(is_clean && new.follows_list && !old.follows_list)
    }
}

fn essences(rules: &Rules, central: &TargetList, list: &TargetList) -> Option<Vec<Essence>> {
    let names = Vec::from_iter(list.iter().map(Target::to_string));
    let mut essences = Vec::new();
    for mut step in rules.transcript(central)? {
        let mut definitions = BTreeMap::new();
        match &step.kind {
            StepKind::Exported(name) | StepKind::Unseen(name)
                if [OPTIONS, COMMA].contains(&name.as_str()) =>
            {
                continue;
            }
            StepKind::Line if is_bare_override(&step.words.concat(), GENCONTROL) => continue,
            StepKind::Line | StepKind::Skipped(_) | StepKind::Stop => {}
            // A recipe that reads the variable may cut it up.
            StepKind::Exported(name) if rules.shell_parameters.contains(name) => {}
            StepKind::Exported(_) => {
                step.words = vec![in_list_order(&step.words.join(" "), &names)]
            }
            StepKind::Command(_) | StepKind::Unseen(_) => {
                remove_substvar(&mut step.words);
                definitions = take_arguments_apart(&mut step.words, &names);
            }
        }
        let is_default_override = matches!(&step.kind, StepKind::Command(target) if is_bare_override(&format!("{target}:"), GENCONTROL));
        if !(is_default_override && step.words == [GENCONTROL]) {
            essences.push(Essence { step, definitions });
        }
    }
    Some(essences)
}

fn remove_substvar(words: &mut Vec<String>) {
    let option = format!("-V{ARCHITECTURE_SUBSTVAR}=");
    let count = words.len();
    words.retain(|word| !word.starts_with(&option));
    if words.len() < count && words.last().is_some_and(|word| word == "--") {
        words.pop();
    }
}

/// Takes out the CMake variables, and puts each list that an option gets whole in one order.
fn take_arguments_apart(
    words: &mut Vec<String>,
    names: &[String],
) -> BTreeMap<&'static str, String> {
    let is_offload = |word: &String| word.starts_with(OFFLOAD_FLAG);
    let (mut others, mut definitions) = (Vec::new(), BTreeMap::new());
    for run in words.chunk_by(|a, b| is_offload(a) && is_offload(b)) {
        if !run[0].starts_with('-') {
            others.extend_from_slice(run);
            continue;
        }
        let ordered = in_list_order(&run.join("\0"), names);
        let defined = |name: &'static str| {
            let rest = ordered.strip_prefix("-D")?.strip_prefix(name)?;
            Some((
                name,
                rest.trim_start_matches(":STRING")
                    .strip_prefix('=')?
                    .to_owned(),
            ))
        };
        match CMAKE_VARIABLES.into_iter().find_map(defined) {
            Some(definition) => definitions.extend([definition]),
            None => others.push(ordered),
        }
    }
    *words = others;
    definitions
}

/// `text` with its targets in the order of the list's `names`, if it has all of those.
fn in_list_order(text: &str, names: &[String]) -> String {
    if !names.iter().all(|name| text.contains(name)) {
        return text.to_owned();
    }
    let has_features = names.iter().any(|name| name.contains(':'));
    let is_in_name =
        |c: char| c.is_ascii_alphanumeric() || "-+".contains(c) || c == ':' && has_features;
    let mut parts: Vec<&str> = text.split_inclusive(|c| !is_in_name(c)).collect();
    let name_in = |part: &str| {
        names
            .iter()
            .position(|name| name == part.trim_end_matches(|c| !is_in_name(c)))
    };
    let mut found: Vec<usize> = parts.iter().filter_map(|part| name_in(part)).collect();
    found.sort_unstable();
    if !found.into_iter().eq(0..names.len()) {
        return text.to_owned();
    }
    let mut in_order = names.iter();
    let mut ordered = String::new();
    for part in &mut parts {
        if let Some(position) = name_in(part) {
            ordered.extend(in_order.next().map(String::as_str));
            *part = &part[names[position].len()..];
        }
        ordered += part;
    }
    ordered
}
