//! The edits to debian/rules, beside the one for each list that `shapes` gives.

use std::ops::Range;

use super::edit::{Edit, line_end};
use crate::checks::rules::names::{FRAGMENT, output_for};
use crate::checks::rules::{LineKind, List, Rules, Spelling};
use crate::checks::targets::CMAKE_VARIABLES;
use crate::debian::package::ARCHITECTURE_SUBSTVAR;
use crate::query::fragment_call::OPTIONS;

/// Edits that turn each whole `-DGPU_TARGETS="..."` into the options for all three CMake variables.
/// There are none unless that is so for every option that sets one of the three, and no quotes can
/// come to stand around the fragment's.
pub fn cmake_flags_edits(rules: &Rules, lists: &[&List]) -> Vec<Edit> {
    let has_semicolons =
        |list: &&&List| [Spelling::Single, Spelling::Joined(';')].contains(&list.spelling);
    let settings = lists
        .iter()
        .filter(has_semicolons)
        .flat_map(|it| &it.setting);
    let words = Vec::from_iter(
        settings
            .filter(|it| it.is_for_cmake())
            .map(|it| it.word.clone()),
    );
    let text = rules.lines.text.replace("-D ", "-D");
    let written = CMAKE_VARIABLES.map(|name| text.matches(&format!("-D{name}")).count());
    let starts = words.iter().map(|word| word.start).collect();
    let mut reached = rules
        .mentions
        .reached_from(starts, &rules.lines)
        .into_iter();
    if words.len() != written.iter().sum::<usize>()
        || reached.any(|at| rules.lines.contexts[at].quote.is_some() || rules.is_exported(at))
    {
        return Vec::new();
    }
    let mut previous_end = None;
    let edit = |word: Range<usize>| match with_space_before(rules, word.clone()) {
        // Neighbours become one.
        wide if previous_end.replace(word.end) == Some(wide.start) => Edit::delete(wide),
        _ => Edit::replace(word, output_for(Spelling::CmakeFlags).unwrap_or_default()),
    };
    words.into_iter().map(edit).collect()
}

/// The include, and the fragment's options, at the top of the file.
pub fn preamble(rules: &Rules, options: Option<String>) -> Edit {
    let end = line_end(&rules.source);
    let first_line = rules.source.split_inclusive('\n').next();
    let at = first_line
        .filter(|it| it.contains("#!"))
        .map_or(0, str::len);
    let blank = if rules.source[at..].starts_with(end) {
        end
    } else {
        ""
    };
    let options = options.map_or(String::new(), |it| format!("{OPTIONS} = {it}{end}"));
    // With `-include`, the rule `%:` would have dh try to make the absent file.
    Edit::insert(
        at,
        format!("{blank}include $(wildcard {FRAGMENT}){end}{options}"),
    )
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
    let is_plain = range.start > line.range.start
        && text[line.range.start..range.start].trim() == "dh_gencontrol";
    let whole = is_plain
        .then(|| whole_override(rules, range.start))
        .flatten();
    Some(Edit::delete(whole.unwrap_or(range)))
}

/// The override of dh_gencontrol whose only command is at `offset`, and one blank line. It stays if
/// it has a comment, or if anything else may name it, as in `.PHONY`: dh would then skip the command.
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
        && !rules.source[heading.range.start..recipe.range.end].contains('#')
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
