//! How the make fragment tells this program which list to print. We call that text the question.
//!
//! make's own variables do not reach `$(shell ...)`, so the fragment passes them as an argument. For
//! each variable that steers the list it writes the name, the `$(origin)` and the value. Then come
//! `--` and three words for the options: their origin, what the environment had of them before the
//! rules could append to it, and their value. These two lines of debian/rules
//!
//! ```text
//! ROCM_TARGET_LST = debian/targets
//! ROCM_TARGET_ARCHS_OPTIONS = --only cdna
//! ```
//!
//! thus give the question `ROCM_TARGET_LST 'file' 'debian/targets' -- 'file' '' '--only cdna'`, and the
//! fragment runs `rocm-target-archs fragment -- CALL`. For the origin `environment` the value is
//! left empty, as this program has the same environment. make's goals are passed as a variable too.
//!
//! The fragment also exports the question as `ROCM_TARGET_ARCHS_CALL`, so that dh_rocm gets the very
//! same list. A sub-make, such as dh starts for each override target, appends its own question. Only
//! the last one is answered. The earlier ones show whether a variable in the sub-make's environment
//! was set by the rules or came from outside the build.

use std::collections::HashMap;

use super::answer::{Answer, Query};
pub use super::list_source::PRESET;
use super::list_source::{FIXED, LIST_FILE, ListVariables};
use super::options::{Options, parse_words, split_words};
use crate::diagnostic::{Error, Notes, Result, join};
use crate::targets::{TargetList, Vendor};

pub const CALL: &str = "ROCM_TARGET_ARCHS_CALL";
pub const OPTIONS: &str = "ROCM_TARGET_ARCHS_OPTIONS";
const GOALS: &str = "MAKECMDGOALS";

/// The goals of debian/rules that build the architecture-dependent packages (Policy 4.9).
const ARCHITECTURE_GOALS: [&str; 4] = ["build", "build-arch", "binary", "binary-arch"];

#[derive(Clone, Debug, Default)]
pub struct FragmentCall {
    pub variables: HashMap<String, MakeVariable>,
    pub options: Options,
    /// The part of them that the rules have set.
    pub own_options: String,
    /// The goals of each make, such as `clean` or `binary-arch`. The outermost make's come first.
    pub goals: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct MakeVariable {
    /// `None` if it is as the environment has it.
    value: Option<String>,
    /// Whether the rules set it.
    pub is_own: bool,
}

impl FragmentCall {
    /// `answer` gives the list of an enclosing make, where that is needed.
    pub fn parse(text: &str, answer: impl Fn(&Self) -> Option<TargetList>) -> Result<Self> {
        let words = split_words(text).map_err(|problem| Error::at(CALL, problem))?;
        let (mut outer, mut variables, mut goals) = (None, HashMap::new(), Vec::new());
        let mut rest = &words[..];
        loop {
            rest = match rest {
                [] => return Ok(outer.unwrap_or_default()),
                [end, origin, inherited, options, rest @ ..] if end == "--" => {
                    let above = outer.as_ref().map_or("", |outer: &Self| &outer.own_options);
                    let own_options = match (origin.as_str(), options.strip_prefix(inherited)) {
                        ("environment", _) => above.to_owned(),
                        // Each sub-make appends the same again.
                        ("file" | "override", Some(more)) if !inherited.is_empty() => {
                            format!("{}{more}", above.strip_suffix(more).unwrap_or(above))
                        }
                        ("file" | "override", _) => options.clone(),
                        _ => String::new(),
                    };
                    outer = Some(Self {
                        variables: std::mem::take(&mut variables),
                        // Only the last make's options must parse.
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
                        Self::handed_down(outer.as_ref(), name, value, &answer)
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

    /// A variable that a make finds in its environment. `outer` is the make above it, if there is one.
    fn handed_down(
        outer: Option<&Self>,
        name: &str,
        value: &str,
        answer: impl Fn(&Self) -> Option<TargetList>,
    ) -> Option<MakeVariable> {
        let above = outer.and_then(|outer| outer.variables.get(name));
        let is_own = above.is_some_and(|variable| variable.is_own);
        if name != PRESET {
            return Some(MakeVariable {
                value: None,
                is_own,
            });
        }
        // `export ROCM_TARGET_ARCHS` hands down the outer make's answer, which nobody has preset.
        if outer
            .and_then(answer)
            .is_some_and(|list| value == list.to_string())
        {
            return above.cloned();
        }
        let value = Some(value.to_owned());
        Some(MakeVariable { value, is_own })
    }

    /// The variables that it sets, over those of the environment.
    pub fn values(&self) -> impl Iterator<Item = (String, String)> {
        let variables = self.variables.iter();
        variables.filter_map(|(name, variable)| Some((name.clone(), variable.value.clone()?)))
    }

    /// True if debian/rules sets this variable, and false if it comes from outside the build.
    pub fn is_set_by_rules(&self, name: &str) -> bool {
        self.variables.get(name).is_some_and(|it| it.is_own)
    }

    pub fn preset(&self) -> Option<String> {
        self.variables.get(PRESET)?.value.clone()
    }

    /// True if make is building the packages that may have GPU code.
    pub fn builds_architecture_packages(&self) -> bool {
        let mut goals = self.goals.iter();
        goals.any(|goal| ARCHITECTURE_GOALS.contains(&goal.as_str()))
    }

    pub fn is_cleaning(&self) -> bool {
        self.goals.first().is_some_and(|goal| goal == "clean")
            && !self.builds_architecture_packages()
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

    /// The line for the build's log. Someone who has named a list learns here what became of it.
    pub fn log_line(&self, answer: &Answer) -> String {
        let mut line = format!("building for {}, from {}", answer.targets, answer.origin);
        let is_users = self.source.is_from_environment();
        if is_users && !answer.dropped.is_empty() {
            let dropped = join(answer.dropped.iter().map(|drop| &drop.target), " ");
            line += &format!("; the package's filters dropped {dropped}");
        }
        if is_users && !answer.added.is_empty() {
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

/// The value of `ROCM_TARGET_ARCHS_OPTIONS`.
pub fn parse_options(text: &str) -> Result<Options> {
    refuse_comment(OPTIONS, text)?;
    let options = split_words(text).and_then(|words| parse_words(&words));
    options.map_err(|problem| Error::at(OPTIONS, problem))
}

/// `$(shell cat FILE)` puts all of a file on one line, where a comment would hide the rest.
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
