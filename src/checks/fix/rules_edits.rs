//! The edits to debian/rules: each call of a tool and each literal list gives way to a variable of
//! the fragment. They are proposals, which `proof` accepts or refuses.

use std::collections::BTreeMap;
use std::ops::Range;

use super::edit::{Edit, line_end};

use crate::checks::makefile::{
    CMAKE, CMAKE_FLAGS, FRAGMENT, OFFLOAD_FLAG, OFFLOAD_FLAGS, OUTPUTS, Rules, Setting, Sink,
    ToolCall,
};
use crate::format::{Format, Style};
use crate::query::Options;

use crate::query::options::Filters;
use crate::query::question::{OPTIONS, PRESET};
use crate::targets::{AMDGPU_TARGETS, CMAKE_HIP_ARCHITECTURES, GPU_TARGETS, TargetList};

/// The variable for a comma, which make cannot spell within the arguments of a function.
pub const COMMA: &str = "comma";
pub const GENCONTROL: &str = "dh_gencontrol";

/// How far an edit goes.
#[derive(Clone, Copy)]
pub struct Reach {
    /// Whether a whole `-DGPU_TARGETS="..."` becomes all three CMake variables.
    pub sets_all_three: bool,
    /// Whether `-Vrocm:GPU-Architecture` goes. It would replace what dh_rocm has checked.
    pub removes_substvar: bool,
}

#[derive(Default)]
pub struct RulesEdits {
    pub edits: Vec<Edit>,
    /// What they do, in words.
    pub steps: Vec<&'static str>,
}

/// `typed` are the filters on the command line, and `list` is what they make of the distribution's.
pub fn propose(rules: &Rules, typed: &Filters, list: &TargetList, reach: Reach) -> RulesEdits {
    let mut proposal = RulesEdits::default();
    // Such a variable would be a preset for the fragment.
    if OUTPUTS.iter().any(|name| rules.sets(name)) {
        return proposal;
    }
    let removals = if reach.removes_substvar {
        substvar_removals(rules)
    } else {
        Vec::new()
    };
    let is_kept = |at: usize| !removals.iter().any(|edit| edit.range.contains(&at));

    // The fragment has one set of options: its own, else those that were typed, else the first call's.
    let calls = rules.calls.iter().filter(|call| is_kept(call.at));
    let calls: Vec<(&ToolCall, String)> = calls
        .filter_map(|call| Some((call, spelt(&call.listing.as_ref()?.valid()?.options)?)))
        .collect();
    let is_free = !rules.sets(OPTIONS);
    let own = rules
        .choices
        .first()
        .and_then(|settings| spelt(settings.options.valid()?));
    let options = match calls.first() {
        _ if is_free && !typed.is_empty() => Some(typed.recorded(None)),
        Some((_, options)) if is_free && rules.includes.is_empty() => Some(options.clone()),
        _ => own,
    };
    let gives_list = options == Some(typed.recorded(None));

    // With the shell of one line going on into the next, anything may steer a recipe's call.
    let shares_shell = rules.mentions(".ONESHELL");
    let suits = |(call, own): &&(&ToolCall, String)| {
        (Some(own) == options.as_ref() || gives_list && !typed.is_empty())
            && (call.is_run_by_make || !shares_shell)
    };
    let mut sites = Vec::from_iter(
        calls
            .iter()
            .filter(suits)
            .filter_map(|(call, _)| of_call(rules, call)),
    );
    if gives_list {
        let settings = rules.settings.iter().filter(|setting| is_kept(setting.at));
        sites.extend(settings.filter_map(|setting| of_literal(rules, setting, list)));
    }
    let sites = BTreeMap::from_iter(sites.into_iter().map(|site| (site.range.start, site)));

    if let Some(&first_use) = sites.keys().next() {
        let mut lines = Vec::new();
        if rules.includes.is_empty() {
            lines.push(guarded_include(FRAGMENT));
        }
        if let Some(options) = options
            && is_free
            && options != Filters::default().recorded(None)
        {
            lines.push(format!("{OPTIONS} = {options}"));
        }
        if sites.values().any(|site| site.spelling == Spelling::Commas)
            && !rules.sets_before(COMMA, first_use)
        {
            lines.push(format!("{COMMA} := ,"));
        }
        proposal
            .edits
            .push(paragraph(rules, rules.place_for_include(first_use), &lines));
        proposal
            .steps
            .push("took the targets from rocm-target-archs.mk");
    }
    if reach.sets_all_three {
        proposal
            .edits
            .extend(setting_all_three(rules, sites.values()));
    } else {
        proposal.edits.extend(sites.values().map(Site::edit));
    }

    let includes = rules
        .includes
        .iter()
        .filter_map(|at| rules.written_include(*at));
    for (range, path) in includes {
        proposal
            .edits
            .push(Edit::replace(range, guarded_include(path)));
        proposal
            .steps
            .push("let 'clean' work where this tool is not installed");
    }
    if !removals.is_empty() {
        proposal
            .steps
            .push("removed the substvar that dh_rocm now sets");
    }
    proposal.edits.extend(removals);
    proposal
}

/// With `-include`, the rule `%:` would have dh try to make the absent file.
fn guarded_include(path: &str) -> String {
    format!("include $(wildcard {path})")
}

/// Filters in their one spelling. Options that name a list are a person's to move.
fn spelt(options: &Options) -> Option<String> {
    (!options.names_list() && options.dist.is_none()).then(|| options.filters.recorded(None))
}

/// Whole lines at `at`, with a blank line before them if one follows.
fn paragraph(rules: &Rules, at: usize, lines: &[String]) -> Edit {
    let end = line_end(&rules.source);
    let mut text: String = lines.iter().map(|line| format!("{line}{end}")).collect();
    if !text.is_empty() && rules.source[at..].starts_with(end) {
        text.insert_str(0, end);
    }
    Edit::insert(at, text)
}

fn substvar_removals(rules: &Rules) -> Vec<Edit> {
    let words = rules.substvar_settings().map(|found| rules.word_of(found));
    let options = words.filter(|word| {
        rules.source[word.clone()]
            .trim_start_matches(['"', '\''])
            .starts_with("-V")
    });
    options
        .map(|word| Edit::delete(rules.extent_of_argument(word, GENCONTROL)))
        .collect()
}

/// How the rules spell the list in one place.
#[derive(Clone, PartialEq)]
enum Spelling {
    Spaces,
    Semicolons,
    Commas,
    OffloadFlags,
    /// With this between the targets.
    Joined(String),
    /// The whole `-D` option for this CMake variable.
    Definition(&'static str),
}

/// A list in the rules that the fragment's can replace.
struct Site {
    range: Range<usize>,
    spelling: Spelling,
    needs_quotes: bool,
}

impl Spelling {
    fn with_separator(separator: &str) -> Option<Self> {
        Some(match separator {
            " " => Self::Spaces,
            ";" => Self::Semicolons,
            "," => Self::Commas,
            OFFLOAD_FLAG => Self::OffloadFlags,
            "\\;" | ":" => Self::Joined(separator.to_owned()),
            _ => return None,
        })
    }

    fn is_for_cmake(&self) -> bool {
        matches!(self, Self::Semicolons | Self::Definition(_))
    }
}

impl Site {
    fn new(rules: &Rules, range: Range<usize>, spelling: Spelling, needs_quotes: bool) -> Self {
        let (range, spelling) = match rules.offload_loop_around(&range) {
            Some(whole) if spelling == Spelling::Spaces => (whole, Spelling::OffloadFlags),
            _ => (range, spelling),
        };
        Self {
            range,
            spelling,
            needs_quotes,
        }
    }

    fn edit(&self) -> Edit {
        let text = match &self.spelling {
            Spelling::Spaces => format!("$({PRESET})"),
            Spelling::Semicolons => format!("$({CMAKE})"),
            Spelling::Commas => format!("$(subst $() ,$({COMMA}),$({PRESET}))"),
            Spelling::OffloadFlags => format!("$({OFFLOAD_FLAGS})"),
            Spelling::Joined(separator) => format!("$(subst $() ,{separator},$({PRESET}))"),
            Spelling::Definition(name) => format!("-D{name}=$({CMAKE})"),
        };
        let quote = if self.needs_quotes { "\"" } else { "" };
        Edit::replace(self.range.clone(), format!("{quote}{text}{quote}"))
    }
}

fn of_call(rules: &Rules, call: &ToolCall) -> Option<Site> {
    let output = call.substitution.as_ref()?;
    let spelling = match call.style()? {
        Style::Separator(text) => Spelling::with_separator(&text)?,
        Style::Format(Format::Plain) => Spelling::Spaces,
        Style::Format(Format::Cmake) => Spelling::Semicolons,
        Style::Format(Format::OffloadArch) => Spelling::OffloadFlags,
        Style::Format(Format::GpuTargets) => Spelling::Definition(GPU_TARGETS),
        Style::Format(Format::AmdgpuTargets) => Spelling::Definition(AMDGPU_TARGETS),
        Style::Format(Format::CmakeHipArchitectures) => {
            Spelling::Definition(CMAKE_HIP_ARCHITECTURES)
        }
        Style::Format(_) => return None,
    };
    // The shell looks for no `;` in a command's output, and does not always split it.
    let needs_quotes = !output.is_quoted && (!output.is_split || spelling.is_for_cmake());
    Some(Site::new(
        rules,
        output.range.clone(),
        spelling,
        needs_quotes,
    ))
}

fn of_literal(rules: &Rules, setting: &Setting, list: &TargetList) -> Option<Site> {
    if setting.is_fixed() || setting.follows_list || setting.literal_list() != *list {
        return None;
    }
    let (range, separator) = rules.written_list(setting)?;
    Some(Site::new(
        rules,
        range,
        Spelling::with_separator(&separator)?,
        false,
    ))
}

/// The edit for each site. One that fills a CMake variable takes its whole word, and sets all three.
/// Neighbours become one.
fn setting_all_three<'a>(rules: &Rules, sites: impl Iterator<Item = &'a Site>) -> Vec<Edit> {
    let is_definition = |setting: &&Setting| matches!(setting.sink, Sink::Cmake(_));
    let words = rules
        .settings
        .iter()
        .filter(is_definition)
        .map(|setting| rules.word_of(setting));
    let words = BTreeMap::from_iter(words.map(|word| (word.start, word.end)));
    let mut previous_end = None;
    let edit = |site: &Site| match words.range(..=site.range.start).next_back() {
        Some((&start, &end)) if end >= site.range.end && site.spelling.is_for_cmake() => {
            let with_space = rules.with_space_before(start..end);
            if previous_end.replace(end) == Some(with_space.start) {
                Edit::delete(with_space)
            } else {
                Edit::replace(start..end, format!("$({CMAKE_FLAGS})"))
            }
        }
        _ => site.edit(),
    };
    sites.map(edit).collect()
}
