//! The lines that keep `--fix` from moving some rules, as the fragment's list might not do there what
//! the present one does.

use lazy_regex::regex_is_match;

use crate::checks::rules::names::{INPUTS, OUTPUTS};
use crate::checks::rules::{LineKind, Rules};
use crate::query::FIXED;
use crate::query::question::OPTIONS;

/// An offset in the rules, and a clause that says what is wrong with its line.
pub type Obstacle = (usize, String);

/// `first_list` is the offset of the first list that is to move.
pub fn in_rules(rules: &Rules, first_list: usize, has_literals: bool) -> Vec<Obstacle> {
    let mut obstacles = Vec::new();
    let mut refuse = |at: usize, reason: &str| obstacles.push((at, reason.to_owned()));

    let mut last_line = None;
    for &at in &rules.flow.uses {
        let line = rules.lines.at(at);
        let is_new = last_line.replace(line.range.start) != Some(line.range.start);
        if rules.lines.contexts[at].is_picked_from
            || is_new && shell_picks(rules.lines.text_of(&line.range))
        {
            refuse(at, "it picks words from the list");
        }
    }
    for &(start, end) in &rules.flow.headings {
        if rules.lines.text_of(&(start..end)).contains("clean") {
            refuse(
                start,
                "clean uses the list, and must work without this tool",
            );
        }
    }

    for (line, assignment) in rules.assignments() {
        let name = assignment.name.as_str();
        // rocm-target-arch sees this one as the fragment does, if it is exported for all targets.
        let is_shared = name == FIXED && assignment.is_exported && !assignment.is_for_target;
        let is_ours = OUTPUTS.contains(&name) || INPUTS.contains(&name);
        if is_ours && name != OPTIONS && (has_literals || !is_shared) {
            refuse(
                line.range.start,
                &format!("{name} would change the fragment's list"),
            );
        }
    }
    for &at in INPUTS.iter().flat_map(|name| rules.mentions.of(name)) {
        if !matches!(rules.lines.at(at).kind, LineKind::Conditional) {
            refuse(at, "it may set a variable that chooses the list");
        }
    }
    match rules.includes.first() {
        Some((line, _)) if line.is_conditional || line.range.start > first_list => {
            refuse(
                line.range.start,
                "this include does not come before every list",
            );
        }
        Some(_) => {}
        // The include goes below the lines that take the last of these for the rules themselves.
        None => {
            for &at in rules.mentions.of("MAKEFILE_LIST") {
                let line = rules.lines.at(at);
                let is_immediate = line
                    .assignment()
                    .is_some_and(|it| it.operator.starts_with(':'));
                if !is_immediate || line.is_conditional || line.range.end > first_list {
                    refuse(at, "an include would change MAKEFILE_LIST");
                }
            }
        }
    }
    obstacles
}

fn shell_picks(line: &str) -> bool {
    line.contains("set -- ")
        || line.contains("case ")
        || (line.contains('|') || line.contains("$${"))
            && regex_is_match!(
                r"\| *(?:cut|head|tail|awk|sed|grep)|\$\$\{[A-Za-z0-9_]+[%#:/]",
                line
            )
}
