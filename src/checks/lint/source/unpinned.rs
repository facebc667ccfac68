//! The settings that leave the targets to the build machine or the compiler.

use lazy_regex::{regex, regex_is_match};

use super::settings::remedy;
use crate::checks::lint::finding::{Code, Finding};
use crate::checks::rules::{Line, Rules, Setting, matches};
use crate::diagnostic::quote;

pub fn unpinned(rules: &Rules) -> Vec<Finding> {
    let may_set = |line: &&Line| {
        let text = rules.lines.text_of(&line.range).to_ascii_lowercase();
        ["gpu", "gfx", "rocm", "hip", "offload"]
            .iter()
            .any(|word| text.contains(word))
    };
    let lines = rules.lines.all.iter().filter(may_set);
    lines.filter_map(|line| in_line(rules, line)).collect()
}

fn in_line(rules: &Rules, line: &Line) -> Option<Finding> {
    let values = regex!(
        r#"(?x) =\ *["']? ( (?i-u: native | all | off ) | (?: \$\(shell\ | \$\$\( | ` ) [\ a-z/]*
           (?: rocminfo | rocm_agent_enumerator | amdgpu-arch | offload-arch ) | )"#
    );
    matches(&rules.lines, line, values).find_map(|(range, found)| {
        let value = found[1].to_ascii_lowercase();
        let at = range.start + found[0].trim_end().len() - value.len();
        let place = rules.place(range.start);
        if value.contains(['$', '`']) {
            let message = format!(
                "the targets come from the build machine's GPUs; {}",
                remedy("")
            );
            return Some(Code::UnpinnedTargets.at(place, message));
        }
        let setting = Setting::around(
            &rules.lines,
            &(at.min(line.range.end - 1)..at + value.len()),
        )?;
        let name = &setting.name;
        let is_unpinned = match value.as_str() {
            "native" | "all" => holds_targets(name),
            // An empty value in one branch is how rules turn HIP off.
            "" if line.is_conditional || rules.lines.contexts[range.start].is_nested => false,
            _ => setting.is_for_cmake() || name == "--offload-arch",
        };
        let message = format!(
            "{name} is {}, which leaves the targets to the build machine or the compiler; {} \
             or, if the source has no kernels, put unpinned-targets in debian/rocm-overrides",
            quote(&found[1]),
            remedy(name)
        );
        is_unpinned.then(|| Code::UnpinnedTargets.at(place, message))
    })
}

/// As do -DGPU_TARGETS, --with-rocm-arch and PYTORCH_ROCM_ARCH.
fn holds_targets(name: &str) -> bool {
    regex_is_match!(
        r"(?i-u)(^-D|^|[_-])(amd)?(gpu|gfx|rocm|hip|offload)[_-](binaries_)?(arch|targets?$)",
        name
    )
}
