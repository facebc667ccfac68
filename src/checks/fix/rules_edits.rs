//! The edits to debian/rules other than replacing a list with a variable, which `shapes` does.

use std::ops::Range;

use super::edit::{Edit, line_end};
use crate::checks::rules::names::{FRAGMENT, output_for};
use crate::checks::rules::{LineKind, List, Rules, Spelling};
use crate::checks::targets::CMAKE_VARIABLES;
use crate::debian::package::ARCHITECTURE_SUBSTVAR;
use crate::query::fragment_call::OPTIONS;

/// Returns the edits that replace each whole `-DGPU_TARGETS="..."` with
/// `$(ROCM_TARGET_ARCHS_CMAKE_FLAGS)`, which sets all three of CMake's variables.
///
/// There are no edits if any option for one of the three variables would remain, because that
/// option and the flags would conflict. There are none either if the flags could end up inside
/// quotes or in the environment, because the flags contain quotes of their own.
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
        // Several such options in a row need the flags only once.
        wide if previous_end.replace(word.end) == Some(wide.start) => Edit::delete(wide),
        _ => Edit::replace(word, output_for(Spelling::CmakeFlags).unwrap_or_default()),
    };
    words.into_iter().map(edit).collect()
}

/// Returns the edit that adds the include, and any `options` for the make fragment, at the top of
/// the file.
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

/// Returns the edit that removes `-Vrocm:GPU-Architecture=...`, if `list` is the value of that
/// option. The edit also removes a `--` that would be left at the end, and an
/// override_dh_gencontrol that would have nothing left to do.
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

/// Returns the range of the override_dh_gencontrol whose only command is at `offset`, with one
/// blank line.
///
/// Returns `None` if the override has a comment, or if another line may mention the override. With
/// the override still in `.PHONY`, dh would skip dh_gencontrol altogether.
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

/// Widens `range` by the white space and the continued line ends before it, within its logical
/// line.
fn with_space_before(rules: &Rules, range: Range<usize>) -> Range<usize> {
    let start = rules.lines.at(range.start).range.start;
    match rules.lines.text[start..range.start].trim_end().len() {
        0 => range,
        length => start + length..range.end,
    }
}
