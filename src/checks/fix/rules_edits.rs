//! The edits to debian/rules: a whole literal list or a plain call becomes the fragment's variable of
//! the same spelling.

use std::ops::Range;

use lazy_regex::regex_is_match;

use super::edit::{Edit, line_end};
use crate::checks::rules::names::{CMAKE, CMAKE_FLAGS, FRAGMENT, OFFLOAD_FLAGS};
use crate::checks::rules::{LineKind, List, Origin, Rules, Spelling};
use crate::checks::targets::CMAKE_VARIABLES;
use crate::debian::package::ARCHITECTURE_SUBSTVAR;
use crate::query::question::{OPTIONS, PRESET};

/// make cannot spell a comma within the arguments of a function.
const COMMA: &str = "comma := ,";
const GENCONTROL: &str = "dh_gencontrol";

/// The edit for one list. `None` if no variable of the fragment is sure to keep its value.
pub fn replacement(rules: &Rules, list: &List) -> Option<Edit> {
    let name = list.setting.as_ref().map_or("", |setting| &setting.name);
    let variable = match &list.spelling {
        _ if name.starts_with("ROCM_TARGET_ARCH") || name == "--targets" => return None,
        Spelling::Joined(separator) => match separator.as_str() {
            _ if name == "--offload-arch" => return None,
            " " => format!("$({PRESET})"),
            ";" => format!("$({CMAKE})"),
            "," => format!("$(subst $() ,$(comma),$({PRESET}))"),
            "\\;" | ":" => format!("$(subst $() ,{separator},$({PRESET}))"),
            _ => return None,
        },
        Spelling::Single => format!("$({CMAKE})"),
        Spelling::OffloadFlags => format!("$({OFFLOAD_FLAGS})"),
        Spelling::Definition(name) => format!("-D{name}=$({CMAKE})"),
        Spelling::CmakeFlags | Spelling::Unknown => return None,
    };
    let (at, line) = (list.range.start, rules.lines.at(list.range.start));
    let needs_quotes = match &list.origin {
        Origin::Call(call) if !call.is_plain => return None,
        Origin::Call(call) if !call.is_run_by_make => quotes_for_output(rules, list)?,
        Origin::Literal(_)
            if line
                .assignment()
                .is_some_and(|it| it.operator == "+=" && it.value == list.range) =>
        {
            return None;
        }
        _ => list.spelling == Spelling::Single && rules.is_bare(at),
    };
    if let Some(whole) = offload_loop_around(rules, list) {
        return Some(Edit::replace(whole, format!("$({OFFLOAD_FLAGS})")));
    }
    let quote = if needs_quotes { "\"" } else { "" };
    Some(Edit::replace(
        list.range.clone(),
        format!("{quote}{variable}{quote}"),
    ))
}

/// Whether quotes must stand around the text that takes the place of a shell's command substitution.
/// The shell looks for no `;` in that, and does not split it in an assignment. `None` if it cannot be
/// told, or if the shell may have read settings or left the tree before.
fn quotes_for_output(rules: &Rules, list: &List) -> Option<bool> {
    let (at, line) = (list.range.start, rules.lines.at(list.range.start));
    let before = &rules.lines.text[line.range.start.max(at.saturating_sub(4096))..at];
    if regex_is_match!(r"(?:^|[ ;&@])(?:\.|source|cd) +[!-~]+ *[;&]", before)
        || !rules.mentions.of("ONESHELL").is_empty()
    {
        return None;
    }
    let is_assigned = list
        .setting
        .as_ref()
        .is_some_and(|it| !it.name.starts_with('-'));
    let has_spaces =
        [Spelling::OffloadFlags, Spelling::Joined(" ".into())].contains(&list.spelling);
    match rules.lines.contexts[at].quote {
        Some('"') => Some(false),
        None if rules.is_bare(at) => Some(is_assigned || !has_spaces),
        _ => None,
    }
}

/// The `$(foreach ...)` or `$(addprefix ...)` that makes a compiler flag of each target in a list.
fn offload_loop_around(rules: &Rules, list: &List) -> Option<Range<usize>> {
    let Range { start, end } = list.range;
    let (before, after) = (&rules.lines.text[..start], &rules.lines.text[end..]);
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let name = before
        .strip_suffix(',')?
        .rsplit(|c| !is_in_name(c))
        .next()?;
    let forms = [
        ("$(addprefix --offload-arch=,".to_owned(), ")".to_owned()),
        (
            format!("$(foreach {name},"),
            format!(",--offload-arch=$({name}))"),
        ),
    ];
    let (opening, closing) = (forms.iter())
        .find(|(opening, closing)| before.ends_with(opening) && after.starts_with(closing))?;
    (list.spelling == Spelling::Joined(" ".into()))
        .then(|| start - opening.len()..end + closing.len())
}

/// Edits that turn each whole `-DGPU_TARGETS="..."` into the options for all three CMake variables.
/// There are none unless that is so for every option that sets one of the three.
pub fn setting_all_three(rules: &Rules, lists: &[&List]) -> Vec<Edit> {
    let words = Vec::from_iter(lists.iter().filter_map(|list| cmake_word(rules, list)));
    let written = |name: &&str| {
        rules
            .lines
            .text
            .replace("-D ", "-D")
            .matches(&format!("-D{name}"))
            .count()
    };
    let printed = lists
        .iter()
        .filter(|list| matches!(list.spelling, Spelling::Definition(_)));
    if words.len() != CMAKE_VARIABLES.iter().map(written).sum::<usize>() + printed.count() {
        return Vec::new();
    }
    let mut previous_end = None;
    let edit = |word: Range<usize>| match with_space_before(rules, word.clone()) {
        // Neighbours become one.
        wide if previous_end.replace(word.end) == Some(wide.start) => Edit::delete(wide),
        _ => Edit::replace(word, format!("$({CMAKE_FLAGS})")),
    };
    words.into_iter().map(edit).collect()
}

/// The option for CMake that holds a list, if the shell gets it as one word.
fn cmake_word(rules: &Rules, list: &List) -> Option<Range<usize>> {
    let Range { start, end } = list.range;
    let (before, after) = (&rules.lines.text[..start], &rules.lines.text[end..]);
    let word = match (&list.spelling, &list.setting) {
        (Spelling::Definition(_), None) if before.ends_with(" \"") && after.starts_with('"') => {
            start - 1..end + 1
        }
        (Spelling::Joined(separator), _) if !separator.ends_with(';') => return None,
        (_, Some(setting)) if setting.is_for_cmake() => setting.word.clone(),
        _ => return None,
    };
    let context = rules.lines.contexts[word.start];
    let has_quotes = word.end > end && context.quote.is_none() && !context.is_in_function;
    (has_quotes || rules.is_bare(word.start)).then_some(word)
}

/// The lines that must come before `edits`: the include, and what the fragment or those edits need.
pub fn preamble(rules: &Rules, options: Option<&str>, edits: &[Edit]) -> Edit {
    let mut lines = Vec::new();
    if rules.includes.is_empty() {
        // With `-include`, the rule `%:` would have dh try to make the absent file.
        lines.push(format!("include $(wildcard {FRAGMENT})"));
    }
    lines.extend(options.map(|options| format!("{OPTIONS} = {options}")));
    if edits.iter().any(|edit| edit.text.contains("$(comma)")) {
        lines.push(COMMA.to_owned());
    }
    let first_line = rules.source.split_inclusive('\n').next();
    let top = first_line
        .filter(|line| line.contains("#!"))
        .map_or(0, str::len);
    let mut makefile_lists = rules.mentions.of("MAKEFILE_LIST").iter();
    let above = rules.includes.first().map(|(line, _)| line);
    let above = above.or(makefile_lists.next_back().map(|at| rules.lines.at(*at)));
    let (at, end) = (
        above.map_or(top, |line| line.range.end),
        line_end(&rules.source),
    );
    let mut text = String::from_iter(lines.iter().map(|line| format!("{line}{end}")));
    if !text.is_empty() && above.is_none() && rules.source[at..].starts_with(end) {
        text.insert_str(0, end);
    }
    Edit::insert(at, text)
}

/// Removes `-Vrocm:GPU-Architecture=...`, if a list is the value of that. A `--` that is left at the
/// end goes with it, and so does an override that is left with nothing to do.
pub fn substvar_removal(rules: &Rules, list: &List) -> Option<Edit> {
    let setting = list.setting.as_ref();
    let setting = setting.filter(|it| it.name.strip_prefix("-V") == Some(ARCHITECTURE_SUBSTVAR))?;
    let (line, text) = (rules.lines.at(setting.word.start), &rules.lines.text);
    let mut range = with_space_before(rules, setting.word.clone());
    if !line.is_recipe() || !text[range.end..line.range.end].trim_start().is_empty() {
        return Some(Edit::delete(range));
    }
    if text[..range.start].ends_with(" --") {
        range = with_space_before(rules, range.start - 2..range.end);
    }
    let is_plain =
        range.start > line.range.start && text[line.range.start..range.start].trim() == GENCONTROL;
    let whole = is_plain
        .then(|| whole_override(rules, range.start))
        .flatten();
    Some(Edit::delete(whole.unwrap_or(range)))
}

/// The override of dh_gencontrol whose only command is at `offset`, and one blank line. It stays if
/// anything else may name it, as in `.PHONY`: dh would then skip the command.
fn whole_override(rules: &Rules, offset: usize) -> Option<Range<usize>> {
    let index = rules
        .lines
        .all
        .partition_point(|line| line.range.end <= offset);
    let [heading, recipe, rest @ ..] = &rules.lines.all[index.checked_sub(1)?..] else {
        return None;
    };
    let next = rest
        .iter()
        .find(|line| !matches!(line.kind, LineKind::Conditional));
    let is_alone = ["override_dh_gencontrol:", "override_dh_gencontrol-arch:"]
        .contains(&rules.lines.text_of(&heading.range))
        && heading.range.end == recipe.range.start
        && !next.is_some_and(|line| line.is_recipe())
        && rules.unseen.is_empty()
        && rules.lines.text.matches("gencontrol").nth(2).is_none();
    let end = line_end(&rules.source);
    let (before, after) = (
        &rules.source[..heading.range.start],
        &rules.source[recipe.range.end..],
    );
    let has_blank =
        before.ends_with(&end.repeat(2)) && (after.is_empty() || after.starts_with(end));
    is_alone.then(|| heading.range.start - if has_blank { end.len() } else { 0 }..recipe.range.end)
}

/// `range` with the blanks and the continued line ends before it, within its line.
fn with_space_before(rules: &Rules, range: Range<usize>) -> Range<usize> {
    let start = rules.lines.at(range.start).range.start;
    match rules.lines.text[start..range.start].trim_end().len() {
        0 => range,
        length => start + length..range.end,
    }
}
