//! Collects the facts from what the rules come to in each scenario.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::expand::Expander;
use super::facts::{Rules, Unjudged};
use super::flag;
use super::fragment::{INPUTS, is_fragment, is_misplaced};
use super::run::{Event, Taken, run};
use super::setting::{self, Setting, Sink};
use super::shell::{Script, program};
use super::syntax::{self, NESTING_LIMIT, Statement, StatementKind};
use super::text::{self, Char, follows_list, is_known, may_narrow_list, string};
use super::tool_call::{ListSettings, Parsed, Tool, ToolCall};
use crate::checks::targets::cmake_variable;
use crate::diagnostic::{Error, Place, Result};
use crate::input::LineIndex;
use crate::query::question::OPTIONS;
use crate::targets::TargetList;

/// Stands for the central list. Two targets are enough to show a separator.
const SAMPLE: &str = "gfx900 gfx1030";

impl Rules {
    /// `substvars` are those that feed the architecture field.
    pub fn parse(name: String, source: String, substvars: &[&str]) -> Result<Self> {
        let lines = LineIndex::new(&source);
        let (statements, branches) = syntax::parse(&source).map_err(|offset| {
            let problem = format!("past the limit of {NESTING_LIMIT} nested conditionals");
            Error::at(Place::new(&name, lines.line_at(offset)), problem)
        })?;
        let file = Self {
            name,
            source,
            lines,
            branches,
            statements,
            ..Self::default()
        };

        let mut collector = Collector {
            substvars,
            ..Collector::default()
        };
        for statement in &file.statements {
            let names = statement.references(&file.source).map(|(_, name)| name);
            collector
                .referenced
                .extend(names.filter(|name| Some(*name) != statement.variable()));
        }
        let sample = TargetList::parse_field(SAMPLE).unwrap_or_default();
        let limit = file.each_scenario(&sample, false, |taken, make| {
            collector.scenario(taken, make)
        });
        let mut facts = collector.finish();
        let evaluates = |s: &&Statement| {
            matches!(s.kind, StatementKind::Heading | StatementKind::Other)
                && file.body(s).contains("$(eval")
        };
        facts.unjudged.extend(
            file.statements
                .iter()
                .filter(evaluates)
                .map(|s| (s.lines.start, Unjudged::Computed)),
        );
        facts
            .unjudged
            .extend(limit.into_iter().chain(unreadable(&file.source)));
        Ok(Self {
            name: file.name,
            source: file.source,
            lines: file.lines,
            branches: file.branches,
            statements: file.statements,
            ..facts
        })
    }
}

/// Whether the file is in UTF-16, or has CR alone for line ends. make cannot read it either.
fn unreadable(source: &str) -> Option<(usize, Unjudged)> {
    if source.contains('\0') {
        return Some((0, Unjudged::Utf16));
    }
    let is_one_line = source.trim_end().lines().count() == 1;
    (is_one_line && source.trim_end().contains('\r')).then_some((0, Unjudged::LoneCarriageReturns))
}

/// The text of the options, and the values of the two variables.
type SettingsKey = (String, [Option<Parsed<String>>; 2]);

#[derive(Default)]
struct Collector<'a> {
    rules: Rules,
    substvars: &'a [&'a str],
    /// The variables that other statements use. Their flags are judged where they end up.
    referenced: HashSet<&'a str>,
    /// By their place and their arguments, since each scenario finds them again.
    calls: IndexMap<(usize, Vec<String>), ToolCall>,
    choices: IndexMap<SettingsKey, ListSettings>,
    selectors: HashSet<u32>,
}

impl Collector<'_> {
    fn scenario(&mut self, taken: &[Taken], make: &mut Expander) {
        run(taken, make, &mut |event, make| match event {
            Event::Line(statement, line) => self.line(statement, &line),
            Event::Recipe { target, script } => self.recipe(target, script),
            Event::Variable { name: OPTIONS, .. } | Event::EmptyOverride(_) => {}
            Event::Variable {
                name,
                at,
                value,
                is_exported,
            } => self.variable(name, at, &value, is_exported, make),
            Event::Settings(settings) => {
                let variables = [settings.fixed.clone(), settings.list_file.clone()];
                self.choices
                    .entry((settings.options_text.clone(), variables))
                    .or_insert(*settings);
            }
            Event::LateSettings => {
                let chooses = |statement: &&Statement| {
                    statement
                        .assignment()
                        .is_some_and(|a| INPUTS.contains(&&*a.name) && !a.is_for_target)
                };
                let last = taken.iter().map(|(statement, _)| *statement).rfind(chooses);
                self.rules.late_options = last.map(|statement| statement.lines.start);
            }
        });
        std::mem::take(&mut make.calls)
            .into_iter()
            .for_each(|call| self.add_call(call));
        self.selectors.extend(&make.selectors);
    }

    fn line(&mut self, statement: &Statement, line: &[Char]) {
        let at = statement.lines.start;
        match statement.kind {
            StatementKind::Include { .. } => {
                for path in text::words(line) {
                    if is_fragment(path) {
                        self.rules.includes.insert(at);
                        let wrong = text::known(path).filter(|path| is_misplaced(path));
                        self.rules
                            .wrong_includes
                            .extend(wrong.map(|path| (at, path)));
                    } else if text::strip_prefix(path, "/usr/share/dpkg/").is_none() {
                        self.rules.unjudged.insert((at, Unjudged::Include));
                    }
                }
            }
            StatementKind::If | StatementKind::Else => {
                self.selectors.extend(line.iter().map(|ch| ch.at))
            }
            // A target for each GPU, say.
            StatementKind::Heading => {
                self.note_use(string(line).split(':').next().unwrap_or_default(), line)
            }
            _ => {}
        }
    }

    fn note_use(&mut self, target: &str, text: &[Char]) {
        if follows_list(text) {
            self.rules.targets_with_list.insert(target.to_owned());
            self.rules.narrows_list |= may_narrow_list(text);
        }
    }

    fn recipe(&mut self, target: &str, script: Script) {
        self.add_settings(&script);
        self.rules.cut_lists.extend(script.cut_lists);
        self.rules.shell_parameters.extend(script.parameters);
        for command in &script.commands {
            if let Some(call) = ToolCall::recognise(command) {
                if call.tool == Tool::DhRocm {
                    self.rules.targets_with_dh_rocm.insert(target.to_owned());
                }
                self.add_call(call);
            }
            let name = program(command).map(|(name, _)| name).unwrap_or_default();
            self.rules.runs_dh |= name == "dh";
            // A command that only declares or prints the list does not build with it.
            let is_printed =
                name == "echo" && !command.words.iter().flatten().any(|ch| ch.c == '>');
            if !is_printed && name != "dh_gencontrol" && name != "dh_rocm" {
                command
                    .words
                    .iter()
                    .for_each(|word| self.note_use(target, word));
            }
        }
    }

    fn variable(
        &mut self,
        name: &str,
        at: usize,
        value: &[Char],
        is_exported: bool,
        make: &mut Expander,
    ) {
        if is_exported && follows_list(value) {
            self.rules.exports_with_list.insert(name.to_owned());
            self.rules.narrows_list |= may_narrow_list(value);
        }
        let sink = match cmake_variable(name) {
            Some(known) if is_exported => Sink::Environment(known),
            _ => Sink::Variable(name.to_owned()),
        };
        self.rules.settings.extend(Setting::new(sink, at, value));
        if (is_exported || !self.referenced.contains(name)) && !setting::leaves_out(name) {
            self.add_settings(&make.script(value));
        }
    }

    fn add_settings(&mut self, script: &Script) {
        for command in &script.commands {
            self.rules
                .settings
                .extend(flag::settings(command, self.substvars));
            let substvars = command
                .words
                .iter()
                .filter_map(|word| text::strip_prefix(word, "-V"));
            let mut names = substvars.filter_map(|rest| rest.split(|ch| ch.c == '=').next());
            if let Some(computed) = names.find(|name| !is_known(name)) {
                self.rules
                    .unjudged
                    .insert((computed[0].offset(), Unjudged::Computed));
            }
        }
    }

    fn add_call(&mut self, call: ToolCall) {
        self.calls.insert((call.at, call.arguments.clone()), call);
    }

    /// Keeps each literal list once: where it is used if that is known, and else where it is first
    /// set. Targets that only pick from another list, as in `$(filter gfx90a,...)`, are no list.
    fn finish(mut self) -> Rules {
        let mut owners: HashMap<usize, Sink> = HashMap::new();
        let is_variable = |setting: &Setting| matches!(setting.sink, Sink::Variable(_));
        let (variables, uses): (Vec<_>, Vec<_>) =
            self.rules.settings.iter().partition(|s| is_variable(s));
        for setting in uses.iter().chain(&variables) {
            for literal in &setting.literals {
                owners
                    .entry(literal.range.start)
                    .or_insert_with(|| setting.sink.clone());
            }
        }
        let is_probe_used = uses
            .iter()
            .any(|setting| setting.unpinned == Some(setting::Unpinned::Probed));
        self.rules.settings.retain(|setting| {
            let is_own = |start: usize| {
                owners[&start] == setting.sink && !self.selectors.contains(&(start as u32))
            };
            !is_variable(setting)
                || setting
                    .literals
                    .iter()
                    .any(|literal| is_own(literal.range.start))
                || setting.unpinned.is_some() && !is_probe_used
        });
        self.rules.calls = self.calls.into_values().collect();
        self.rules.choices = self.choices.into_values().collect();
        self.rules
    }
}
