//! The options with which debian/rules chooses its list.

use super::facts::Rules;
use super::lines::Assignment;
use crate::query::fragment_call::{OPTIONS, PRESET};
use crate::query::list_source::ListSource;
use crate::query::options::{parse_words, split_words};
use crate::query::{FIXED, LIST_FILE, Options};

fn parse(text: &str) -> Result<Options, String> {
    parse_words(&split_words(text)?)
}

impl Rules {
    /// The value of a variable, if one line shows it whole, and it is the same in every build.
    fn value_of(&self, name: &str) -> Option<&str> {
        let (line, assignment) = match Vec::from_iter(self.assignments_of(name))[..] {
            [] => return Some(""),
            [only] => only,
            _ => return None,
        };
        // `ifndef NAME` around it only lets the environment win.
        let before = self.lines.text[..line.range.start].trim_end();
        let is_always = !line.is_conditional || before.ends_with(&format!("ifndef {name}"));
        self.text_in(assignment)
            .filter(|_| is_always && !assignment.is_for_target)
    }

    /// The value of an assignment, unless it holds a variable, is a command, or is a line of a `define`.
    fn text_in(&self, assignment: &Assignment) -> Option<&str> {
        let value = self.lines.text_of(&assignment.value);
        (!value.contains('$') && !["", "!="].contains(&&*assignment.operator)).then_some(value)
    }

    /// The options that one assignment gives the fragment, if it shows them.
    pub fn options_in(&self, assignment: &Assignment) -> Option<Result<Options, String>> {
        Some(parse(self.text_in(assignment)?))
    }

    /// The options of the fragment, if one line shows them.
    pub fn fragment_options(&self) -> Option<Result<Options, String>> {
        Some(parse(self.value_of(OPTIONS)?))
    }

    /// The options of each list that the rules ask for, with a list that they fix as `--targets`.
    /// `None` stands for one that the lines do not show.
    pub fn requested_options(&self) -> Vec<Option<Options>> {
        let mut all = Vec::from_iter(self.calls().map(|(_, call)| call.options.clone()));
        if all.is_empty() || !self.includes.is_empty() {
            all.push(self.fragment_options());
        }
        let (preset, fixed) = (self.value_of(PRESET), self.value_of(FIXED));
        let has_file = self.sets(LIST_FILE);
        let settle = |options: Option<Result<Options, String>>| {
            let (mut options, preset, fixed) = (options?.ok()?, preset?, fixed?);
            if !preset.is_empty() {
                options = Options::default();
                options.targets = Some(preset.to_owned());
            } else if options.targets.is_none() && !fixed.is_empty() {
                options.filters =
                    ListSource::Text(FIXED, String::new()).in_effect(&options.filters);
                options.targets = Some(fixed.to_owned());
            }
            let is_elsewhere = has_file || options.list.is_some() || options.native.is_some();
            (options.targets.is_some() || !is_elsewhere).then_some(options)
        };
        all.into_iter().map(settle).collect()
    }
}
