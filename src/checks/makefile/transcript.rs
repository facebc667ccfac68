//! All that the rules do with a given list, word for word, so that two versions can be compared.
//!
//! What only a build could tell is written with its `Mark`, a hash of how it is made. Equal transcripts thus
//! mean equal commands, whatever the unknown parts turn out to be.

use super::expand::Expander;
use super::facts::Rules;
use super::fragment::is_fragment;
use super::run::{Event, run};
use super::shell::Script;
use super::syntax::StatementKind;
use super::text::{Char, Mark, follows_list, words};
use crate::targets::TargetList;

#[derive(Debug, PartialEq, Eq)]
pub struct Step {
    pub kind: StepKind,
    pub words: Vec<String>,
    /// Whether any of it comes from a tool or from the fragment.
    pub follows_list: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum StepKind {
    /// A line that make itself acts on.
    Line,
    /// A command for this target.
    Command(String),
    /// The value of a variable that reaches the environment.
    Exported(String),
    /// A variable that a makefile which was not seen may use, read as arguments.
    Unseen(String),
    /// dh skips the command that this target overrides.
    Skipped(String),
    /// make stops.
    Stop,
}

impl Rules {
    /// The steps of each scenario in turn, in a distribution that has `list`. `None` past a limit.
    pub fn transcript(&self, list: &TargetList) -> Option<Vec<Step>> {
        let mut steps = Vec::new();
        let unjudged = self.each_scenario(list, true, |taken, make| {
            run(taken, make, &mut |event, make| {
                self.write_down(event, make, &mut steps)
            });
        });
        unjudged.is_none().then_some(steps)
    }

    fn write_down(&self, event: Event, make: &mut Expander, steps: &mut Vec<Step>) {
        let commands = |script: Script, kind: &dyn Fn() -> StepKind| {
            let commands = script.commands.into_iter();
            Vec::from_iter(
                commands.map(|command| Step::new(kind(), command.words.iter().map(Vec::as_slice))),
            )
        };
        match event {
            Event::Line(statement, line)
                if matches!(statement.kind, StatementKind::Include { .. })
                    && words(&line).all(is_fragment) => {}
            Event::Line(_, line) => steps.push(Step::new(StepKind::Line, words(&line))),
            Event::LateSettings => steps.push(Step::new(StepKind::Stop, [].into_iter())),
            Event::EmptyOverride(target) => steps.push(Step::new(
                StepKind::Skipped(target.to_owned()),
                [].into_iter(),
            )),
            Event::Recipe { target, script } => {
                steps.extend(commands(script, &|| StepKind::Command(target.to_owned())))
            }
            Event::Variable {
                name,
                value,
                is_exported: true,
                ..
            } => {
                steps.push(Step::new(
                    StepKind::Exported(name.to_owned()),
                    words(&value),
                ));
            }
            Event::Variable { name, value, .. } if self.is_partial() => {
                steps.extend(commands(make.script(&value), &|| {
                    StepKind::Unseen(name.to_owned())
                }));
            }
            Event::Variable { .. } | Event::Settings(_) => {}
        }
    }
}

impl Step {
    fn new<'a>(kind: StepKind, words: impl Iterator<Item = &'a [Char]>) -> Self {
        let mut step = Self {
            kind,
            words: Vec::new(),
            follows_list: false,
        };
        for word in words {
            step.follows_list |= follows_list(word);
            let mut text = String::new();
            for ch in word {
                text.push(ch.c);
                if ch.mark != Mark::None {
                    text += &format!("<{:?}>", ch.mark);
                }
            }
            step.words.push(text);
        }
        step
    }
}
