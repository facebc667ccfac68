//! Which lists `--fix` can convert, and the reason for each list that it cannot.
//!
//! `--fix` never runs debian/rules. So it converts a list only where the text alone proves that the
//! build will run the same commands afterwards. A list must have one of four shapes:
//!
//! 1. The list is the whole value of an option or of a `NAME=` word: `-DGPU_TARGETS="LIST"`.
//! 2. The list is the whole value of a variable that is assigned once: `GPUS = LIST`. The variable is
//!    exported, or is used only as in shapes 1 and 3.
//! 3. A function makes a flag of each target: `$(addprefix --offload-arch=,LIST)`, or `$(foreach)`.
//! 4. The list is the value of `-Vrocm:GPU-Architecture=`. That is a word of shape 1, which
//!    `rules_edits` may remove.
//!
//! `replacement` checks the shape of one list. The right shape is not enough, because another line
//! can still depend on the old list. So two more checks read the whole file, and refuse the patterns
//! that are known to be unsafe: `first_leftover` and `first_unsafe_use`.

use std::collections::BTreeSet;
use std::ops::Range;

use lazy_regex::regex_is_match;

use super::edit::Edit;
use crate::checks::rules::names::output_for;
use crate::checks::rules::{
    Call, Line, LineKind, List, MENTION_LIMIT, Origin, Rules, Setting, Spelling,
};
use crate::checks::targets::CMAKE_VARIABLES;
use crate::query::FIXED;

const IN_FUNCTION: &str = "a make function may change the list before the build gets it";
const NOT_QUOTED: &str = "the list is not quoted";
const NOT_WHOLE: &str = "the list is not the whole value of an option or a variable";
const UNKNOWN_SEPARATOR: &str =
    "a single target does not show which separator the build needs between several targets";

/// Something in debian/rules that stops the conversion.
pub struct Obstacle {
    pub offset: usize,
    /// Completes the sentence "cannot convert this line: ...".
    pub reason: String,
}

impl Obstacle {
    pub fn new(offset: usize, reason: impl Into<String>) -> Self {
        Self {
            offset,
            reason: reason.into(),
        }
    }
}

/// Returns the edit that replaces `list` with the make fragment's variable of the same spelling.
pub fn replacement(rules: &Rules, list: &List) -> Result<Edit, Obstacle> {
    let (mut range, mut spelling, at) = (list.range.clone(), list.spelling, list.range.start);
    let here = |reason| Obstacle::new(at, reason);
    if let Origin::Call(call) = &list.origin {
        check_call(call).map_err(here)?;
    }
    match (offload_loop(rules, &range, spelling), &list.setting) {
        (Some(whole), _) => (range, spelling) = (whole, Spelling::OffloadFlags),
        (None, Some(it)) if it.is_assignment => check_variable(rules, &it.name, at, spelling)?,
        (None, Some(it)) => check_word(rules, it, &range, spelling).map_err(here)?,
        (None, None) => return Err(here(why_no_setting(rules, at))),
    }
    if spelling == Spelling::Single {
        spelling = Spelling::Joined(';');
    }
    let variable = output_for(spelling).ok_or_else(|| {
        here("rocm-target-archs.mk has no variable that writes the targets in this form")
    })?;
    Ok(Edit::replace(range, variable))
}

/// A variable of the make fragment can replace only a `$(shell ...)` that does nothing but the call.
fn check_call(call: &Call) -> Result<(), &'static str> {
    if call.is_plain {
        Ok(())
    } else if !call.is_run_by_make {
        Err("the shell runs this call, and --fix converts only a call in $(shell ...)")
    } else if call.options.is_none() {
        Err("the result of this call depends on a variable")
    } else {
        Err("the call is not alone in a $(shell ...)")
    }
}

fn why_no_setting(rules: &Rules, at: usize) -> &'static str {
    if rules.lines.contexts[at].is_in_function {
        IN_FUNCTION
    } else {
        NOT_WHOLE
    }
}

/// Checks shape 1, where `value` is the list or a reference to a variable that has the list.
fn check_word(
    rules: &Rules,
    setting: &Setting,
    value: &Range<usize>,
    spelling: Spelling,
) -> Result<(), &'static str> {
    let (name, context) = (&setting.name, rules.lines.contexts[value.start]);
    if context.is_in_function {
        return Err(IN_FUNCTION);
    }
    if setting.is_assignment {
        return Err("the list is copied from one variable to another");
    }
    // As in `GPUS="LIST"; set -- $$GPUS`, where the shell may go on to take the list apart.
    let is_assigned = |at: usize| rules.lines.text[at + name.len()..].starts_with('=');
    if !rules.mentions.of(name).take(MENTION_LIMIT).all(is_assigned) {
        return Err("the list goes into a shell variable that debian/rules reads again");
    }
    let is_quoted = setting.word.end > value.end;
    let is_written_out = !rules.lines.text[value.start..].starts_with('$');
    match spelling {
        Spelling::OffloadFlags if starts_word(rules, value.start) => Ok(()),
        Spelling::OffloadFlags => Err("the --offload-arch flags are part of a longer word"),
        _ if name == "--offload-arch" => Err("one --offload-arch flag cannot take several targets"),
        Spelling::Single if !reads_semicolons(name) => Err(UNKNOWN_SEPARATOR),
        Spelling::Joined(' ') if !is_quoted => Err(NOT_QUOTED),
        Spelling::Joined(';') if rules.is_unquoted(value.start) => Err(NOT_QUOTED),
        Spelling::Joined(',') if context.is_nested && is_written_out => {
            Err("make takes the first comma of the list for the end of a branch of $(if ...)")
        }
        _ => Ok(()),
    }
}

/// True if a word starts at the offset `at`. Each compiler flag must be a word of its own.
fn starts_word(rules: &Rules, at: usize) -> bool {
    let assignment = rules.lines.at(at).assignment();
    rules.lines.text[..at].ends_with([' ', '"', '\'', ','])
        || assignment.is_some_and(|it| it.value.start == at)
}

/// True if the option or variable `name` is known to take its targets with semicolons between them.
fn reads_semicolons(name: &str) -> bool {
    CMAKE_VARIABLES.contains(&name.trim_start_matches("-D")) || name == "PYTORCH_ROCM_ARCH"
}

/// Checks shape 2, for the variable `name` that is assigned its list at the offset `at`.
fn check_variable(
    rules: &Rules,
    name: &str,
    at: usize,
    spelling: Spelling,
) -> Result<(), Obstacle> {
    let refuse = |reason: String| Err(Obstacle::new(at, reason));
    match Vec::from_iter(rules.assignments_of(name).map(|(_, it)| &*it.operator))[..] {
        ["=" | ":=" | "?="] => {}
        [_] => return refuse(format!("{name} is not assigned with '=', ':=' or '?='")),
        _ => return refuse(format!("{name} is assigned more than once")),
    }
    if regex_is_match!(r"\$[({][0-9A-Za-z_.-]*\$", &rules.lines.text) {
        return refuse(format!(
            "debian/rules computes the names of variables, as in $(A_$(B)), \
             so --fix cannot find every use of {name}"
        ));
    }
    let is_export = |at: usize| matches!(rules.lines.at(at).kind, LineKind::Export);
    let is_exported = rules.is_exported(at) || rules.mentions.of(name).any(is_export);
    if is_exported && spelling == Spelling::Single && !reads_semicolons(name) {
        return refuse(UNKNOWN_SEPARATOR.to_owned());
    }
    if !is_exported && !rules.mentions.has(name) {
        return refuse(format!("debian/rules neither uses nor exports {name}"));
    }
    let mut uses = rules.mentions.of(name).filter(|at| !is_export(*at));
    uses.try_for_each(|at| {
        check_use(rules, name, at, spelling).map_err(|reason| Obstacle::new(at, reason))
    })
}

/// Checks that the variable `name`, which has a list, is used at the offset `at` as in shape 1 or 3.
fn check_use(rules: &Rules, name: &str, at: usize, spelling: Spelling) -> Result<(), &'static str> {
    let Some(range) = rules.reference(name, at) else {
        return Err("the variable that has the list is used in another way than a plain $(NAME)");
    };
    match Setting::around(&rules.lines, &range) {
        _ if spelling == Spelling::OffloadFlags && starts_word(rules, range.start) => Ok(()),
        // One target needs no quotes, but the list that replaces that target does.
        _ if spelling == Spelling::Single && rules.is_unquoted(range.start) => Err(NOT_QUOTED),
        Some(setting) => check_word(rules, &setting, &range, spelling),
        None if offload_loop(rules, &range, spelling).is_some() => Ok(()),
        None => Err(why_no_setting(rules, range.start)),
    }
}

/// Returns the range of the whole `$(addprefix ...)` or `$(foreach ...)`, if `list` has shape 3.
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

/// `leftover_reason` decides on each place where debian/rules has one of these, in any letter case.
const SUSPECT_WORDS: [&str; 12] = [
    "gfx",
    "amdgcnspirv",
    "rocm-target-arch",
    "rocm_target_",
    "gpu_targets",
    "hip_architectures",
    "rocm_arch",
    "offload-arch",
    "shellstatus",
    "makefile_list",
    "$(eval",
    "include ",
];

/// Returns the first text outside `lists` that would be wrong, or could be, once `lists` are converted.
pub fn first_leftover(rules: &Rules, lists: &[&List]) -> Option<Obstacle> {
    let lower_case = rules.lines.text.to_ascii_lowercase();
    let has_only_calls = lists.iter().all(|it| matches!(it.origin, Origin::Call(_)));
    let is_in_list = |at: usize| {
        let next = lists.get(lists.partition_point(|it| it.range.end <= at));
        next.is_some_and(|list| list.range.contains(&at))
    };
    // An exported ROCM_TARGET_ARCH_FIXED has the same effect on a call as on the make fragment.
    let is_shared_variable = |at: usize| match &rules.lines.at(at).kind {
        LineKind::Assignment(it) => it.name == FIXED && it.is_exported && !it.is_for_target,
        LineKind::Conditional => word_at(rules, at) == FIXED,
        _ => false,
    };
    let first_of = |suspect: &str| {
        let offsets = lower_case.match_indices(suspect).map(|(at, _)| at);
        offsets
            .filter(|at| !(is_in_list(*at) || has_only_calls && is_shared_variable(*at)))
            .find_map(|at| Some(Obstacle::new(at, leftover_reason(rules, suspect, at)?)))
    };
    let firsts = SUSPECT_WORDS.into_iter().filter_map(first_of);
    firsts.min_by_key(|it| it.offset)
}

/// Returns the letters, digits, underscores and hyphens that start at the offset `at`. The word is cut
/// at 60 bytes, so that a huge word neither fills a message nor takes quadratic time.
fn word_at(rules: &Rules, at: usize) -> &str {
    let text = &rules.lines.text[at..];
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    &text[..text.bytes().take(60).take_while(is_in_word).count()]
}

/// Returns why the `suspect` word at the offset `at` stops the conversion, or `None` if it is harmless.
fn leftover_reason(rules: &Rules, suspect: &str, at: usize) -> Option<String> {
    let (word, line) = (word_at(rules, at), rules.lines.at(at));
    let rest = &rules.lines.text[at..line.range.end];
    let is_include = matches!(line.kind, LineKind::Include);
    let is_target = suspect == "amdgcnspirv"
        || suspect == "gfx" && word["gfx".len()..].starts_with(|c: char| c.is_ascii_digit());
    if is_target {
        // As in `rm kernels-gfx803.co`, which fails when gfx803 leaves the suite's list.
        Some(format!(
            "it mentions {word}, which the suite's list may not always have"
        ))
    } else if rest.starts_with("rocm-target-arch") && is_include {
        Some("rocm-target-archs.mk is already included, but another line has its own list".into())
    } else if rest.starts_with("rocm-target-arch") {
        // As in `TOOL = rocm-target-arch`, where a call through the variable would be left behind.
        Some(format!(
            "it uses {word} in another way than $(shell {word})"
        ))
    } else if rest.starts_with("ROCM_TARGET_ARCH") || rest.starts_with("ROCM_TARGET_LST") {
        // As in `export ROCM_TARGET_LST = file`, which rocm-target-arch ignores.
        Some(format!(
            "{word} would have another effect once rocm-target-archs.mk is included"
        ))
    } else if rest.starts_with("SHELLSTATUS") {
        Some(".SHELLSTATUS may be the exit status of a call that the conversion removes".into())
    } else if rest.starts_with("MAKEFILE_LIST") {
        Some("including rocm-target-archs.mk would change MAKEFILE_LIST".into())
    } else if rest.starts_with("$(eval") {
        Some("$(eval ...) makes lines that --fix cannot see".into())
    } else if let Some(path) = rest.strip_prefix("include ") {
        // An absolute path is one of the system's files, such as /usr/share/dpkg/default.mk.
        (is_include && !path.trim_start().starts_with('/'))
            .then(|| "--fix does not read the included makefile, which may use the list".into())
    } else {
        // As in `-DGPU_TARGETS="$(shell cat gpus)"`, which would keep targets of its own.
        is_set_to_other_value(rules, at).then(|| {
            format!("{word} gets a value that is neither a hardcoded list nor a plain call")
        })
    }
}

/// True if a name for targets, such as GPU_TARGETS, starts at the offset `at` and is set to something
/// other than one of the lists.
fn is_set_to_other_value(rules: &Rules, at: usize) -> bool {
    const NAMES: [&str; 4] = [
        "GPU_TARGETS",
        "HIP_ARCHITECTURES",
        "ROCM_ARCH",
        "offload-arch",
    ];
    let line = &rules.lines.at(at).range;
    let rest = &rules.lines.text[at..line.end];
    let Some(after_name) = NAMES.iter().find_map(|name| rest.strip_prefix(name)) else {
        return false;
    };
    // A CMake type or the rest of make's operator may follow, as in GPU_TARGETS:STRING= or `?=`.
    let is_before_equals = |c: char| c.is_ascii_uppercase() || ":? ".contains(c);
    let Some(value) = after_name
        .trim_start_matches(is_before_equals)
        .strip_prefix('=')
    else {
        return false;
    };
    let expected_place = if rest.starts_with("offload-arch=") {
        // In a loop that makes the flags, the list stands elsewhere on the line.
        line.clone()
    } else {
        // A space, a quote and `$(` may stand before the name of a variable that has the list.
        at..line.end - value.len() + " \"$(".len() + 1
    };
    rules.uses.range(expected_place).next().is_none()
}

/// Returns the first place where debian/rules does more with a list than pass it to the build. The
/// conversion may change the order and the quotes of a list, which only such a line can notice.
pub fn first_unsafe_use(rules: &Rules, lists: &[&List]) -> Option<Obstacle> {
    // `replacement` has checked the functions around the lists, and around the variables of shape 2.
    let mut checked = BTreeSet::from_iter(lists.iter().map(|list| list.range.start));
    let bare_lists = lists
        .iter()
        .filter(|it| it.spelling != Spelling::OffloadFlags);
    let settings = bare_lists.flat_map(|list| &list.setting);
    for name in BTreeSet::from_iter(settings.map(|it| &it.name)) {
        checked.extend(rules.mentions.of(name));
    }
    // As in `$(firstword $(FLAGS))` or `$(FLAGS:-D%=%)`, where FLAGS has an option with the list.
    let is_rewritten = |at: usize| {
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
        let after_name = rules.lines.text[at..].trim_start_matches(is_in_name);
        rules.lines.contexts[at].is_in_function || after_name.starts_with(':')
    };
    let mut previous_line = None;
    rules.uses.iter().find_map(|&at| {
        if !checked.contains(&at) && is_rewritten(at) {
            return Some(Obstacle::new(at, IN_FUNCTION));
        }
        let line = rules.lines.at(at);
        if previous_line.replace(line.range.start) == Some(line.range.start) {
            return None;
        }
        let reason = check_line_with_list(rules, line).err()?;
        Some(Obstacle::new(at, reason))
    })
}

/// Checks that a line which gets a list only stores the list, or passes it to a command of the build.
fn check_line_with_list(rules: &Rules, line: &Line) -> Result<(), &'static str> {
    match line.kind {
        LineKind::Recipe(_) if is_run_by_clean(rules, line) => {
            return Err("'debian/rules clean' uses the list, \
                        but must also work where rocm-target-archs is not installed");
        }
        LineKind::Recipe(_) | LineKind::Assignment(_) | LineKind::Export => {}
        // As in `ifeq ($(GPUS),)` or `build: $(GPUS)`, which make expands for `clean` too.
        _ => return Err("the list is used outside a recipe or an assignment"),
    }
    let range = line.assignment().map_or(&line.range, |it| &it.value);
    let text = rules.lines.text_of(range);
    // As in `echo $(FLAGS) | cut -c 1-20`.
    if text.replace("||", "").contains('|') {
        return Err("the command has a pipe, which may change the list");
    }
    // As in `for gpu in $(GPUS); do ... $$gpu; done`.
    if text.contains("$$") && regex_is_match!(r"(?:^|[ ;@])(?:for |set |[A-Za-z_]+=).*\$\$", text) {
        return Err("the command uses shell variables, which may take the list apart");
    }
    Ok(())
}

/// True if the recipe line belongs to a make target for cleaning, or to one that such a target needs.
fn is_run_by_clean(rules: &Rules, recipe: &Line) -> bool {
    let make_targets = |line| rules.lines.targets_of(line).unwrap_or_default();
    let is_for_cleaning = |line| make_targets(line).contains("clean");
    let is_needed_for_cleaning = |make_target| {
        let mut mentions = rules.mentions.of(make_target).take(MENTION_LIMIT);
        mentions.any(|at| is_for_cleaning(rules.lines.at(at)))
    };
    is_for_cleaning(recipe) || make_targets(recipe).split(' ').any(is_needed_for_cleaning)
}
