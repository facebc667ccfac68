//! The four shapes that `--fix` moves, as rocm-target-archs-lint(1) has them. All else is declined.
//!
//! 1. The whole value of an option or of a `NAME=` word is the list.
//! 2. A variable is assigned once, with the list as its whole value. It is exported, or used as in 1 and 3.
//! 3. `$(foreach)` or `$(addprefix)` makes an `--offload-arch` flag of each target.
//! 4. `-Vrocm:GPU-Architecture=` has the list. That is a word as in 1, which `rules_edits` may remove.

use std::collections::BTreeSet;
use std::ops::Range;

use lazy_regex::{regex, regex_is_match};

use super::edit::Edit;
use crate::checks::rules::names::output_for;
use crate::checks::rules::{Line, LineKind, List, Origin, Rules, Setting, Spelling};
use crate::checks::targets::CMAKE_VARIABLES;
use crate::query::FIXED;

/// An offset in the rules, and a clause that says what is wrong with its line.
pub type Obstacle = (usize, String);

/// The edit that puts the fragment's variable of the same spelling in the place of a list, if that has
/// one of the shapes. The error is the offset of what does not fit.
pub fn replacement(rules: &Rules, list: &List) -> Result<Edit, usize> {
    let (mut range, mut spelling, at) = (list.range.clone(), list.spelling, list.range.start);
    match (offload_loop(rules, &range, spelling), &list.setting) {
        _ if matches!(&list.origin, Origin::Call(call) if !call.is_plain) => return Err(at),
        (Some(whole), _) => (range, spelling) = (whole, Spelling::OffloadFlags),
        (None, Some(it)) if it.is_assignment => check_variable(rules, &it.name, at, spelling)?,
        (None, Some(it)) if is_word(rules, it, &range, spelling) => {}
        _ => return Err(at),
    }
    if spelling == Spelling::Single {
        spelling = Spelling::Joined(';');
    }
    Ok(Edit::replace(range, output_for(spelling).ok_or(at)?))
}

/// Shape 1. The shell must get the list within one word, and must not read that word back.
fn is_word(rules: &Rules, setting: &Setting, value: &Range<usize>, spelling: Spelling) -> bool {
    let (name, context) = (&setting.name, rules.lines.contexts[value.start]);
    let is_assigned = |at: usize| rules.lines.text[at + name.len()..].starts_with('=');
    let is_whole = match spelling {
        Spelling::OffloadFlags => starts_word(rules, value.start),
        _ if name == "--offload-arch" => false,
        Spelling::Single => reads_semicolons(name),
        Spelling::Joined(' ') => setting.word.end > value.end,
        Spelling::Joined(';') => !rules.is_bare(value.start),
        // Within `$(if)`, a comma that is written out ends a branch.
        _ => !context.is_nested || rules.lines.text[value.start..].starts_with('$'),
    };
    is_whole
        && !setting.is_assignment
        && !context.is_in_function
        && rules.mentions.of(name).take(16).all(is_assigned)
}

/// Compiler flags are words of their own, so the first may not be the end of another.
fn starts_word(rules: &Rules, at: usize) -> bool {
    let assignment = rules.lines.at(at).assignment();
    rules.lines.text[..at].ends_with([' ', '"', '\'', ','])
        || assignment.is_some_and(|it| it.value.start == at)
}

/// A single target shows no separator, so it moves only where the reader's is known.
fn reads_semicolons(name: &str) -> bool {
    CMAKE_VARIABLES.contains(&name.trim_start_matches("-D")) || name == "PYTORCH_ROCM_ARCH"
}

/// Shape 2, for a variable that gets its list at the offset `at`.
fn check_variable(rules: &Rules, name: &str, at: usize, spelling: Spelling) -> Result<(), usize> {
    let operators = Vec::from_iter(rules.assignments_of(name).map(|(_, it)| &*it.operator));
    let is_export = |at: usize| matches!(rules.lines.at(at).kind, LineKind::Export);
    let is_read = match rules.is_exported(at) || rules.mentions.of(name).any(is_export) {
        true => spelling != Spelling::Single || reads_semicolons(name),
        false => rules.mentions.has(name),
    };
    // A name that make puts together may be this one.
    let computes_names = regex_is_match!(r"\$[({][0-9A-Za-z_.-]*\$", &rules.lines.text);
    if !matches!(operators[..], ["=" | ":=" | "?="]) || !is_read || computes_names {
        return Err(at);
    }
    let fits = |range: Range<usize>| match Setting::around(&rules.lines, &range) {
        _ if spelling == Spelling::OffloadFlags => starts_word(rules, range.start),
        _ if spelling == Spelling::Single && rules.is_bare(range.start) => false,
        Some(setting) => is_word(rules, &setting, &range, spelling),
        None => offload_loop(rules, &range, spelling).is_some(),
    };
    let is_other = |at: &usize| !is_export(*at) && !rules.reference(name, *at).is_some_and(fits);
    rules.mentions.of(name).find(is_other).map_or(Ok(()), Err)
}

/// Shape 3: the whole function around a list.
fn offload_loop(rules: &Rules, list: &Range<usize>, spelling: Spelling) -> Option<Range<usize>> {
    let text = &rules.lines.text;
    let before = text[..list.start].trim_end().strip_suffix(',')?;
    let start = before.rfind("$(")?;
    let after = &text[list.end..];
    let rest = match before[start..].split_once(' ')? {
        ("$(addprefix", "--offload-arch=") => after,
        ("$(foreach", name) => {
            let flag = format!("--offload-arch=$({name})");
            after.strip_prefix(',')?.trim_start().strip_prefix(&flag)?
        }
        _ => return None,
    };
    let end = text.len() - rest.strip_prefix(')')?.len();
    let is_whole = starts_word(rules, start) && !rules.lines.contexts[start].is_in_function;
    (is_whole && spelling == Spelling::Joined(' ')).then_some(start..end)
}

/// The first word that is no part of the `lists`, and that names or sets a target, calls one of the two
/// tools, chooses the list, would see the change, or brings in lines that are not seen.
pub fn unaccounted(rules: &Rules, lists: &[&List]) -> Option<Obstacle> {
    let words = regex!(
        r"(?x) (?i-u: gfx[0-9] ) [0-9a-z]* | amdgcnspirv | rocm-target-arch | ROCM_TARGET_(?: ARCH | LST ) [A-Z_]*
             | (?: GPU_TARGETS | HIP_ARCHITECTURES | ROCM_ARCH | offload-arch ) [A-Z:?\ ]* =
             | SHELLSTATUS | MAKEFILE_LIST | \$\(eval | include\ +[^/\ ]"
    );
    let has_calls_alone = lists.iter().all(|it| matches!(it.origin, Origin::Call(_)));
    // rocm-target-arch sees that variable as the fragment does, if it is exported for all targets.
    let is_shared = |kind: &LineKind, word| match kind {
        LineKind::Assignment(it) => it.name == FIXED && it.is_exported && !it.is_for_target,
        _ => matches!(kind, LineKind::Conditional) && word == FIXED,
    };
    words.find_iter(&rules.lines.text).find_map(|found| {
        let (at, word) = (found.start(), found.as_str());
        let Line { kind, range, .. } = rules.lines.at(at);
        // A reader's name must get a list, as in `-DGPU_TARGETS="$(L)"`, or stand in a loop over one.
        let value = if word == "offload-arch=" {
            range.clone()
        } else {
            at..found.end() + 5
        };
        let next = lists.get(lists.partition_point(|it| it.range.end <= at));
        let is_accounted = next.is_some_and(|list| list.range.contains(&at))
            || word.ends_with('=') && rules.uses.range(value).next().is_some()
            || has_calls_alone && is_shared(kind, word)
            || word.starts_with("include") && !matches!(kind, LineKind::Include);
        (!is_accounted).then(|| (at, format!("its '{word}' is no part of a list that moves")))
    })
}

/// The first place where a word with the list is not simply handed to a command of the build.
pub fn detour(rules: &Rules, lists: &[&List]) -> Option<Obstacle> {
    // `replacement` has seen to the functions around the lists, and around the variables of shape 2.
    let mut judged = BTreeSet::from_iter(lists.iter().map(|list| list.range.start));
    let bare_lists = lists
        .iter()
        .filter(|it| it.spelling != Spelling::OffloadFlags);
    let settings = bare_lists.flat_map(|list| &list.setting);
    for name in BTreeSet::from_iter(settings.map(|it| &it.name)) {
        judged.extend(rules.mentions.of(name));
    }
    let is_respelt = |at: &&usize| {
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
        let after_name = rules.lines.text[**at..].trim_start_matches(is_in_name);
        !judged.contains(at)
            && (rules.lines.contexts[**at].is_in_function || after_name.starts_with(':'))
    };
    let mut by_line = Vec::from_iter(&rules.uses);
    by_line.dedup_by_key(|at| rules.lines.at(**at).range.start);
    let in_line = by_line
        .into_iter()
        .find(|at| !hands_on(rules, rules.lines.at(**at)));
    let at = rules
        .uses
        .iter()
        .find(is_respelt)
        .into_iter()
        .chain(in_line)
        .min()?;
    Some((
        *at,
        "it does more with the list than hand it to the build".to_owned(),
    ))
}

/// Whether a line has no pipe, reads back no variable of the shell's, and is an assignment or a command
/// that is no part of `clean`, which must work without this tool.
fn hands_on(rules: &Rules, line: &Line) -> bool {
    let targets_of = |line| rules.lines.targets_of(line).unwrap_or_default();
    let is_cleaning = |line| targets_of(line).contains("clean");
    let is_for_clean = |target| {
        rules
            .mentions
            .of(target)
            .take(16)
            .any(|at| is_cleaning(rules.lines.at(at)))
    };
    let is_of_kind = match line.kind {
        LineKind::Recipe(_) => !is_cleaning(line) && !targets_of(line).split(' ').any(is_for_clean),
        _ => matches!(line.kind, LineKind::Assignment(_) | LineKind::Export),
    };
    let text = rules
        .lines
        .text_of(line.assignment().map_or(&line.range, |it| &it.value));
    is_of_kind
        && !regex_is_match!(
            r"[^|]\|[^|]|(?:^|[ ;@])(?:for |set |[A-Za-z_]+=).*\$\$",
            text
        )
}
