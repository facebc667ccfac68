//! How the make fragment tells this program which list to print. We call that text the question.
//!
//! make's own variables do not reach `$(shell ...)`, so the fragment passes them as an argument. For
//! each variable that steers the list it writes the name, the `$(origin)` and the value. Then come
//! `--` and the options, as one word. These two lines of debian/rules
//!
//! ```text
//! ROCM_TARGET_LST = debian/targets
//! ROCM_TARGET_ARCHS_OPTIONS = --only cdna
//! ```
//!
//! thus give the question `ROCM_TARGET_LST 'file' 'debian/targets' -- '--only cdna'`, and the fragment
//! runs `rocm-target-archs fragment -- QUESTION`. For the origin `environment` the value is left
//! empty, as this program has the same environment.
//!
//! The fragment also exports the question as `ROCM_TARGET_ARCHS_CALL`, so that dh_rocm gets the very
//! same list. A sub-make, such as dh starts for each override target, appends its own question. Only
//! the last one is answered. The earlier ones show whether a variable in the sub-make's environment
//! was set by the rules or came from outside the build.

use std::collections::HashMap;

use super::answer::Query;
use super::chosen::Chosen;
use super::options::{Options, parse_words, split_words};
use crate::diagnostic::{Error, Notes, Result};
use crate::targets::{TargetList, Vendor};

pub const QUESTION: &str = "ROCM_TARGET_ARCHS_CALL";
pub const OPTIONS: &str = "ROCM_TARGET_ARCHS_OPTIONS";
/// The fragment's first output, which replaces the options if it is set beforehand.
pub const PRESET: &str = "ROCM_TARGET_ARCHS";

#[derive(Clone, Debug, Default)]
pub struct Question {
    pub variables: HashMap<String, MakeVariable>,
    pub options: Options,
}

#[derive(Clone, Debug)]
pub struct MakeVariable {
    /// `None` if it is as the environment has it.
    value: Option<String>,
    /// Whether the rules set it.
    pub is_own: bool,
}

impl Question {
    /// `answer` gives the list of an enclosing make, where that is needed.
    pub fn parse(text: &str, answer: impl Fn(&Self) -> Option<TargetList>) -> Result<Self> {
        let words = split_words(text).map_err(|problem| Error::at(QUESTION, problem))?;
        let (mut outer, mut variables) = (None, HashMap::new());
        let mut rest = &words[..];
        loop {
            rest = match rest {
                [] => return Ok(outer.unwrap_or_default()),
                [end, options, rest @ ..] if end == "--" => {
                    outer = Some(Self {
                        variables: std::mem::take(&mut variables),
                        // Only the last make's options must parse.
                        options: match Self::of_options(options) {
                            Err(_) if !rest.is_empty() => Options::default(),
                            question => question?.options,
                        },
                    });
                    rest
                }
                [name, origin, value, rest @ ..] => {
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
                    return Err(Error::at(
                        QUESTION,
                        "malformed; only the make fragment may set it",
                    ));
                }
            };
        }
    }

    /// The question of rules that set only `ROCM_TARGET_ARCHS_OPTIONS`.
    pub fn of_options(text: &str) -> Result<Self> {
        let options = split_words(text).and_then(|words| parse_words(&words));
        Ok(Self {
            variables: HashMap::new(),
            options: options.map_err(|problem| Error::at(OPTIONS, problem))?,
        })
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

    pub fn preset(&self) -> Option<String> {
        self.variables.get(PRESET)?.value.clone()
    }

    /// The AMD targets of the build. `query` must have its `options`, and an environment that was
    /// made with its `values`.
    pub fn answer(&self, query: &Query, notes: &mut Notes) -> Result<TargetList> {
        let all = match self.preset() {
            Some(text) => Chosen::from_text(PRESET, &text)?.targets,
            None => query.answer(notes)?.targets,
        };
        match all.of_vendor(Vendor::Amd) {
            amd if amd.is_empty() => Err(Error::Negative(format!(
                "'{all}' has no AMD target; choose a list that has one"
            ))),
            amd => Ok(amd),
        }
    }
}
