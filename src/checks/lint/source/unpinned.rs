//! Finds the settings that let the build machine or the compiler choose the targets, such as
//! `--offload-arch=native`.

use lazy_regex::regex_is_match;

use super::settings::remedy;
use crate::checks::lint::finding::{Code, Finding};
use crate::checks::rules::{Line, Rules, Setting, is_searched_for};
use crate::diagnostic::quote;

pub fn unpinned(rules: &Rules) -> Vec<Finding> {
    let may_set = |line: &&Line| {
        let text = rules.lines.text_of(&line.range).to_ascii_lowercase();
        ["gpu", "gfx", "rocm", "hip", "offload"]
            .iter()
            .any(|word| text.contains(word))
    };
    let lines = rules.lines.all.iter().filter(may_set);
    let first_in_line = |line: &Line| {
        let signs = rules.lines.text[line.range.clone()].match_indices('=');
        let mut signs = signs.map(|(index, _)| line.range.start + index);
        signs.find_map(|equals_sign| {
            let message = check_value(rules, line, equals_sign)?;
            (!is_searched_for(&rules.lines, line, equals_sign))
                .then(|| Code::UnpinnedTargets.at(rules.place(equals_sign), message))
        })
    };
    lines.filter_map(first_in_line).collect()
}

/// Returns a message if the value after the `=` at this offset does not fix the targets.
fn check_value(rules: &Rules, line: &Line, equals_sign: usize) -> Option<String> {
    let rest = rules.lines.text[equals_sign + 1..line.range.end].trim_start();
    let unquoted = rest.strip_prefix(['"', '\'']).unwrap_or(rest);
    if asks_for_local_gpus(unquoted) {
        return Some(format!(
            "the targets come from the build machine's GPUs; {}",
            remedy("")
        ));
    }
    let starts_with = |word: &&str| {
        let start = unquoted.get(..word.len());
        start.is_some_and(|start| start.eq_ignore_ascii_case(word))
    };
    // Any other value is tried as an empty one. `Setting::around` refuses that if more text follows.
    let value = ["native", "all", "off"].into_iter().find(starts_with);
    let value = value.unwrap_or_default();
    let start = if value.is_empty() && rest.len() == unquoted.len() {
        equals_sign + 1
    } else {
        line.range.end - unquoted.len()
    };
    let range = start.min(line.range.end - 1)..start + value.len();
    let setting = Setting::around(&rules.lines, &range)?;
    let name = &setting.name;
    let is_unpinned = match value {
        "native" | "all" => is_name_for_targets(name),
        // An empty value in one branch is how rules turn HIP off.
        "" if line.is_conditional || rules.lines.contexts[equals_sign].is_nested => false,
        _ => setting.is_for_cmake() || name == "--offload-arch",
    };
    is_unpinned.then(|| {
        format!(
            "{name} is {}, so the build machine or the compiler chooses the targets; {}; \
             if the source package has no GPU code, \
             put unpinned-targets in debian/rocm-overrides instead",
            match value {
                "" => "empty".to_owned(),
                _ => quote(&unquoted[..value.len()]),
            },
            remedy(name)
        )
    })
}

/// True if `value` starts by running a program that prints the build machine's GPUs.
fn asks_for_local_gpus(value: &str) -> bool {
    let mut openings = ["$(shell ", "$$(", "`"].into_iter();
    let command = openings.find_map(|opening| value.strip_prefix(opening));
    command.is_some_and(|command| {
        regex_is_match!(
            r"^[ a-z/]*(?:rocminfo|rocm_agent_enumerator|amdgpu-arch|offload-arch)",
            command
        )
    })
}

/// True if `name` looks like a setting for targets, such as -DGPU_TARGETS, --with-rocm-arch or
/// PYTORCH_ROCM_ARCH.
fn is_name_for_targets(name: &str) -> bool {
    regex_is_match!(
        r"(?i-u)(^-D|^|[_-])(amd)?(gpu|gfx|rocm|hip|offload)[_-](binaries_)?(arch|targets?$)",
        name
    )
}
