//! Parses the *call*: the text with which the make fragment tells this program which list to print.
//!
//! make does not pass its own variables to `$(shell ...)`, so the fragment passes them as one
//! argument, in `rocm-target-archs fragment -- CALL`. For example, these lines of debian/rules
//!
//! ```text
//! ROCM_TARGET_LST = debian/targets
//! ROCM_TARGET_ARCHS_OPTIONS = --only cdna
//! ```
//!
//! give this call:
//!
//! ```text
//! ROCM_TARGET_LST 'file' 'debian/targets' -- 'file' '' '--only cdna'
//! ```
//!
//! Each variable that affects the list has three words: its name, its `$(origin)` and its value. If
//! the origin is `environment`, the value is left empty, because this program has the same
//! environment. make's goals are passed as the variable `MAKECMDGOALS`.
//!
//! After `--` come three words for the options: their origin, the value that they had in the
//! environment before debian/rules could append to them, and their final value.
//!
//! A value that somebody gives to `ROCM_TARGET_ARCHS`, which is otherwise the fragment's output, is
//! called a *preset*. The call always has the value of a preset, whatever its origin.
//!
//! The fragment also exports the call as `ROCM_TARGET_ARCHS_CALL`, so that dh_rocm gets the same
//! list. dh starts a sub-make for each override target, and each sub-make appends its own call to
//! that variable. The last call gives the list. The earlier calls show whether a variable in the
//! sub-make's environment was set by debian/rules or came from outside the build.

use std::collections::HashMap;

use super::answer::{Answer, Query};
use super::list_source::{FIXED, LIST_FILE, ListVariables, PRESET};
use super::options::{Options, parse_words, split_words};
use crate::diagnostic::{Error, Notes, Result, join};
use crate::targets::{TargetList, Vendor};

pub const CALL: &str = "ROCM_TARGET_ARCHS_CALL";
pub const OPTIONS: &str = "ROCM_TARGET_ARCHS_OPTIONS";
const GOALS: &str = "MAKECMDGOALS";

/// The goals of debian/rules that build the architecture-dependent packages (Policy 4.9).
const ARCHITECTURE_GOALS: [&str; 4] = ["build", "build-arch", "binary", "binary-arch"];

/// The settings of one make, as the fragment passed them.
#[derive(Clone, Debug, Default)]
pub struct FragmentCall {
    pub variables: HashMap<String, MakeVariable>,
    pub options: Options,
    /// The part of the options that debian/rules has set, as opposed to the user.
    pub own_options: String,
    /// The goals of each make, such as `clean` or `binary-arch`. The outermost make's come first.
    pub goals: Vec<String>,
    /// True if `clean` is the only goal of the outermost make.
    pub started_as_clean: bool,
}

#[derive(Clone, Debug)]
pub struct MakeVariable {
    /// `None` if the value is the one in the environment.
    value: Option<String>,
    /// True if debian/rules set the variable.
    pub is_own: bool,
}

impl FragmentCall {
    /// Parses the calls in `text`, and returns the last call.
    ///
    /// `list_of` returns the list that an outer make got for its call. That list is needed to tell a
    /// preset from a list that the outer make has exported.
    pub fn parse(text: &str, list_of: impl Fn(&Self) -> Option<TargetList>) -> Result<Self> {
        let words = split_words(text).map_err(|problem| Error::at(CALL, problem))?;
        let (mut outer, mut variables, mut goals) = (None, HashMap::new(), Vec::new());
        let mut rest = &words[..];
        loop {
            rest = match rest {
                [] => return Ok(outer.unwrap_or_default()),
                [end, origin, inherited, options, rest @ ..] if end == "--" => {
                    let outer_options =
                        outer.as_ref().map_or("", |outer: &Self| &outer.own_options);
                    let own_options = match (origin.as_str(), options.strip_prefix(inherited)) {
                        ("environment", _) => outer_options.to_owned(),
                        // With `+=`, each sub-make appends the same options again. Keep one copy.
                        ("file" | "override", Some(appended)) if !inherited.is_empty() => {
                            let before = outer_options.strip_suffix(appended);
                            format!("{}{appended}", before.unwrap_or(outer_options))
                        }
                        ("file" | "override", _) => options.clone(),
                        _ => String::new(),
                    };
                    outer = Some(Self {
                        started_as_clean: outer
                            .map_or(goals == ["clean"], |it| it.started_as_clean),
                        variables: std::mem::take(&mut variables),
                        // An outer make's options may be invalid, because they may never be used.
                        options: match parse_options(options) {
                            Err(_) if !rest.is_empty() => Options::default(),
                            options => options?,
                        },
                        own_options,
                        goals: goals.clone(),
                    });
                    rest
                }
                [name, _, value, rest @ ..] if name == GOALS => {
                    goals.extend(value.split_whitespace().map(String::from));
                    rest
                }
                [name, origin, value, rest @ ..] => {
                    if [PRESET, FIXED].contains(&name.as_str()) {
                        refuse_comment(name, value)?;
                    }
                    let variable = if origin == "environment" {
                        Self::inherited_variable(outer.as_ref(), name, value, &list_of)
                    } else {
                        Some(MakeVariable {
                            value: Some(value.clone()),
                            is_own: origin == "file" || origin == "override",
                        })
                    };
                    variables.extend(variable.map(|variable| (name.clone(), variable)));
                    rest
                }
                _ => {
                    let problem = "the value is malformed; this variable is internal to \
                                   rocm-target-archs.mk, so do not set it yourself";
                    return Err(Error::at(CALL, problem));
                }
            };
        }
    }

    /// Describes a variable that a make found in its environment. `outer` is the call of the make that
    /// started this make, if there is one.
    fn inherited_variable(
        outer: Option<&Self>,
        name: &str,
        value: &str,
        list_of: impl Fn(&Self) -> Option<TargetList>,
    ) -> Option<MakeVariable> {
        let in_outer = outer.and_then(|outer| outer.variables.get(name));
        let is_own = in_outer.is_some_and(|variable| variable.is_own);
        if name != PRESET {
            return Some(MakeVariable {
                value: None,
                is_own,
            });
        }
        // With `export ROCM_TARGET_ARCHS`, the value is the outer make's list, and is no preset.
        if outer
            .and_then(list_of)
            .is_some_and(|list| value == list.to_string())
        {
            return in_outer.cloned();
        }
        let value = Some(value.to_owned());
        Some(MakeVariable { value, is_own })
    }

    /// Returns the variables whose values replace those in the environment.
    pub fn values(&self) -> impl Iterator<Item = (String, String)> {
        let variables = self.variables.iter();
        variables.filter_map(|(name, variable)| Some((name.clone(), variable.value.clone()?)))
    }

    /// True if debian/rules sets this variable, and false if it comes from outside the build.
    pub fn is_set_by_rules(&self, name: &str) -> bool {
        self.variables
            .get(name)
            .is_some_and(|variable| variable.is_own)
    }

    /// Returns the value that somebody gave to `ROCM_TARGET_ARCHS`, if there is one.
    pub fn preset(&self) -> Option<String> {
        self.variables.get(PRESET)?.value.clone()
    }

    /// True if make is building the packages that may have GPU code.
    pub fn builds_architecture_packages(&self) -> bool {
        let mut goals = self.goals.iter();
        goals.any(|goal| ARCHITECTURE_GOALS.contains(&goal.as_str()))
    }

    /// True if `clean` is the outermost make's only goal, and no sub-make builds GPU code.
    pub fn is_cleaning(&self) -> bool {
        self.started_as_clean && !self.builds_architecture_packages()
    }
}

impl Query<'_> {
    /// Returns the answer with only its AMD targets, which are all that a HIP build can use.
    pub fn amd_answer(&self, notes: &mut Notes) -> Result<Answer> {
        let mut answer = self.answer(notes)?;
        let amd = answer.targets.of_vendor(Vendor::Amd);
        if amd.is_empty() {
            let list = &answer.targets;
            let problem = format!(
                "the list '{list}' has no AMD target, so there is nothing to build HIP code for; \
                 choose a list with a target such as gfx1030"
            );
            return Err(Error::Negative(problem));
        }
        answer.targets = amd;
        Ok(answer)
    }

    /// Returns the line for the build log. The line tells a user who has supplied a list how the
    /// package's options changed that list.
    pub fn log_line(&self, answer: &Answer) -> String {
        let mut line = format!("building for {}, from {}", answer.targets, answer.origin);
        let is_users_list = self.source.is_from_environment();
        let (dropped, replaced): (Vec<_>, Vec<_>) =
            (answer.dropped.iter()).partition(|it| it.replacements.is_empty());
        for (verb, changes) in [("replaced", replaced), ("dropped", dropped)] {
            if is_users_list && !changes.is_empty() {
                let targets = join(changes.iter().map(|it| &it.target), " ");
                line += &format!("; the package's filters {verb} {targets}");
            }
        }
        if is_users_list && !answer.added.is_empty() {
            line += &format!("; the package added {}", answer.added);
        }
        let ListVariables {
            fixed, list_file, ..
        } = &self.environment.list_variables;
        for (name, is_set) in [(FIXED, fixed.is_some()), (LIST_FILE, list_file.is_some())] {
            if is_set && !answer.origin.starts_with(name) {
                line += &format!(
                    "; {name} is ignored, because {} takes precedence",
                    answer.origin
                );
            }
        }
        if let Some(unmet) = &answer.unmet {
            line += &format!(
                "; --reduce is incomplete, because it could use only the installed packages ({unmet})"
            );
        }
        line
    }
}

/// Parses the value of `ROCM_TARGET_ARCHS_OPTIONS`.
pub fn parse_options(text: &str) -> Result<Options> {
    refuse_comment(OPTIONS, text)?;
    let options = split_words(text).and_then(|words| parse_words(&words));
    options.map_err(|problem| Error::at(OPTIONS, problem))
}

/// Refuses a value with a `#`. `$(shell cat FILE)` joins the lines of a file, so the first comment
/// would hide all the later lines.
fn refuse_comment(name: &str, value: &str) -> Result<()> {
    let problem = format!(
        "a comment that starts with '#' would hide the rest of this value; remove the comment, \
         or set {LIST_FILE} to the path of a file that has the targets"
    );
    match value.contains('#') {
        true => Err(Error::at(name, problem)),
        false => Ok(()),
    }
}
