//! The options with which debian/rules chooses its list.

use super::facts::Rules;
use super::lines::Assignment;
use crate::query::fragment_call::OPTIONS;
use crate::query::list_source::{ListSource, ListVariables, PRESET};
use crate::query::options::{parse_words, split_words};
use crate::query::{FIXED, LIST_FILE, Options};

fn parse(text: &str) -> Result<Options, String> {
    parse_words(&split_words(text)?)
}

impl Rules {
    /// Returns the value of a variable, or "" if the variable is never set. Returns `None` unless one
    /// line shows the whole value, and that line applies in every build.
    fn value_of(&self, name: &str) -> Option<&str> {
        let (line, assignment) = match Vec::from_iter(self.assignments_of(name))[..] {
            [] => return Some(""),
            [only] => only,
            _ => return None,
        };
        // `ifndef NAME` around the line acts like `?=`, so the line still applies in a normal build.
        let before = self.lines.text[..line.range.start].trim_end();
        let is_always = !line.is_conditional || before.ends_with(&format!("ifndef {name}"));
        if !is_always || assignment.is_for_target {
            return None;
        }
        self.text_in(assignment)
    }

    /// Returns the value that an assignment gives. Returns `None` if the value refers to a variable, is
    /// the output of a command (`!=`), or is a line of a `define`.
    fn text_in(&self, assignment: &Assignment) -> Option<&str> {
        let value = self.lines.text_of(&assignment.value);
        (!value.contains('$') && !["", "!="].contains(&&*assignment.operator)).then_some(value)
    }

    /// Returns the options that one assignment gives the make fragment, if they are written out.
    pub fn options_in(&self, assignment: &Assignment) -> Option<Result<Options, String>> {
        Some(parse(self.text_in(assignment)?))
    }

    /// Returns the options of the make fragment, if they are written out on one line.
    pub fn fragment_options(&self) -> Option<Result<Options, String>> {
        Some(parse(self.value_of(OPTIONS)?))
    }

    /// Returns the options of each list that the rules ask for. If a variable in the rules gives the
    /// targets, they are returned as `--targets`. `None` stands for a list that the lines do not show.
    pub fn requested_options(&self) -> Vec<Option<Options>> {
        let mut all = Vec::from_iter(self.calls().map(|(_, call)| call.options.clone()));
        if all.is_empty() || !self.includes.is_empty() {
            all.push(self.fragment_options());
        }
        let variables = self.list_variables();
        let with_variables = |options: Option<Result<Options, String>>| {
            let options = options?.ok()?;
            let source = ListSource::new(&options, variables.as_ref()?);
            match &source {
                ListSource::Suite => Some(options),
                ListSource::Text(_, targets) => Some(Options {
                    targets: Some(targets.clone()),
                    filters: source.in_effect(&options.filters),
                    ..options
                }),
                ListSource::File(..) | ListSource::Native(_) => None,
            }
        };
        all.into_iter().map(with_variables).collect()
    }

    /// Returns the variables with which the rules give a list. Returns `None` if the rules set one of them
    /// to a value that the lines do not show.
    pub fn list_variables(&self) -> Option<ListVariables> {
        let if_set = |value: &str| (!value.is_empty()).then(|| value.to_owned());
        Some(ListVariables {
            preset: if_set(self.value_of(PRESET)?),
            fixed: if_set(self.value_of(FIXED)?),
            // The file is never read, so its name does not matter.
            list_file: self.sets(LIST_FILE).then(Default::default),
        })
    }
}
