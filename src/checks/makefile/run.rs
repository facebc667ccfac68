//! Goes through the statements of one scenario as make would, and tells what they come to.

use std::collections::{BTreeSet, HashSet};

use indexmap::{IndexMap, IndexSet};

use super::expand::Expander;
use super::fragment::{self, is_fragment};
use super::shell::Script;
use super::syntax::{Operator, Statement, StatementKind};
use super::text::{Char, Text, string, words};
use super::tool_call::ListSettings;

/// A statement of the scenario, with its text.
pub type Taken<'a> = (&'a Statement, &'a Text);

pub enum Event<'a> {
    /// A condition, a rule's heading, an include or a bare `$(...)`, expanded.
    Line(&'a Statement, Text),
    /// The list was used before the variables that choose it had their last values.
    LateSettings,
    /// The variables that choose the list, for all targets or for one with values of its own.
    Settings(Box<ListSettings>),
    /// Likewise, each variable that the rules set or export.
    Variable {
        name: &'a str,
        at: usize,
        value: Text,
        is_exported: bool,
    },
    /// An override target that is named, as by `.PHONY`, and has no recipe. dh then skips its command.
    EmptyOverride(&'a str),
    /// One line of a recipe.
    Recipe { target: &'a str, script: Script },
}

#[derive(Default)]
struct Rule<'a> {
    prerequisites: Vec<String>,
    /// The assignments that hold only while its target is made.
    own: Vec<Taken<'a>>,
    recipe: Vec<Taken<'a>>,
}

/// The rules of one scenario, by target.
#[derive(Default)]
struct Graph<'a> {
    rules: Vec<Rule<'a>>,
    by_target: IndexMap<String, Vec<usize>>,
    /// The targets that have a `%`.
    patterns: IndexSet<String>,
    /// Where each variable is first set or exported.
    variables: IndexMap<String, usize>,
}

/// make reads all the statements first, and then makes each target with that target's variables.
pub fn run(taken: &[Taken], make: &mut Expander, visit: &mut dyn FnMut(Event, &mut Expander)) {
    let mut graph = Graph::default();
    for &statement in taken {
        graph.read(statement, make, visit);
    }
    let first_mark = make.first_mark.take();
    if first_mark.is_some_and(|first| first != make.fragments_options().1) {
        visit(Event::LateSettings, make);
    }
    for target in graph.empty_overrides() {
        visit(Event::EmptyOverride(target), make);
    }
    let mut maker = Maker {
        graph: &graph,
        visit,
        plain: HashSet::new(),
        made: HashSet::new(),
    };
    maker.tell_variables(make);
    for target in graph.by_target.keys() {
        maker.made.clear();
        maker.make(target, 0, make);
    }
}

impl<'a> Graph<'a> {
    fn read(
        &mut self,
        taken: Taken<'a>,
        make: &mut Expander,
        visit: &mut dyn FnMut(Event, &mut Expander),
    ) {
        let (statement, text) = taken;
        let at = statement.lines.start;
        match &statement.kind {
            StatementKind::Assignment(assignment) => {
                self.variables.entry(assignment.name.clone()).or_insert(at);
                match self.rules.last_mut() {
                    Some(rule) if assignment.is_for_target => rule.own.push(taken),
                    _ => make.apply(assignment, text),
                }
            }
            StatementKind::Recipe => self
                .rules
                .last_mut()
                .into_iter()
                .for_each(|rule| rule.recipe.push(taken)),
            StatementKind::Export => {
                make.exports_all |= words(text).next().is_none();
                for name in words(&make.expand(text)).map(string) {
                    self.variables.entry(name.clone()).or_insert(at);
                    make.exported.insert(name);
                }
            }
            StatementKind::Endif => {}
            StatementKind::Heading
            | StatementKind::Include { .. }
            | StatementKind::If
            | StatementKind::Else
            | StatementKind::Other => {
                let line = make.expand(text);
                match statement.kind {
                    StatementKind::Heading => self.add_rule(&string(&line)),
                    StatementKind::Include { .. } => {
                        words(&line).for_each(|path| include(path, make))
                    }
                    _ => {}
                }
                visit(Event::Line(statement, line), make);
            }
        }
    }

    fn add_rule(&mut self, heading: &str) {
        let (targets, prerequisites) = heading.split_once(':').unwrap_or((heading, ""));
        for target in targets.split_whitespace() {
            self.by_target
                .entry(target.to_owned())
                .or_default()
                .push(self.rules.len());
            if target.contains('%') {
                self.patterns.insert(target.to_owned());
            }
        }
        let prerequisites = prerequisites.split_whitespace().map(String::from).collect();
        self.rules.push(Rule {
            prerequisites,
            ..Rule::default()
        });
    }

    fn empty_overrides(&self) -> BTreeSet<&str> {
        let prerequisites = self.rules.iter().flat_map(|rule| &rule.prerequisites);
        let is_empty_override = |name: &&String| {
            let mut rules = self.by_target.get(*name).into_iter().flatten();
            name.starts_with("override_dh_") && rules.all(|id| self.rules[*id].recipe.is_empty())
        };
        let names = self.by_target.keys().chain(prerequisites);
        names
            .filter(is_empty_override)
            .map(String::as_str)
            .collect()
    }

    /// The rules for `target`, and whether each names it. Those of the patterns come first.
    fn rules_for(&self, target: &str) -> Vec<(usize, bool)> {
        let matches = |pattern: &&String| {
            let (start, end) = pattern.split_once('%').unwrap_or_default();
            *pattern != target && target.starts_with(start) && target.ends_with(end)
        };
        let by_pattern = self
            .patterns
            .iter()
            .filter(matches)
            .flat_map(|pattern| &self.by_target[pattern]);
        let by_name = self.by_target.get(target).into_iter().flatten();
        by_pattern
            .map(|id| (*id, false))
            .chain(by_name.map(|id| (*id, true)))
            .collect()
    }
}

fn include(path: &[Char], make: &mut Expander) {
    make.assign("MAKEFILE_LIST", Operator::Append, path);
    if is_fragment(path) {
        for (name, value) in fragment::definitions() {
            make.assign(&name, Operator::IfUnset, &value);
        }
    }
}

struct Maker<'a, 'b> {
    graph: &'a Graph<'a>,
    visit: &'b mut dyn FnMut(Event, &mut Expander),
    /// The rules that have been run with no target's own variables. Once is enough.
    plain: HashSet<usize>,
    /// The targets that have been made for the goal in hand.
    made: HashSet<&'a str>,
}

impl<'a> Maker<'a, '_> {
    /// A target's own variables hold for its prerequisites too. `depth` counts the targets above
    /// this one, of which the first has some.
    fn make(&mut self, target: &'a str, depth: usize, make: &mut Expander) {
        if !self.made.insert(target) || !make.can_descend(depth, self.graph.patterns.len()) {
            return;
        }
        let rules = self.graph.rules_for(target);
        let own: Vec<Taken> = rules
            .iter()
            .flat_map(|(id, _)| &self.graph.rules[*id].own)
            .copied()
            .collect();
        let is_plain = depth == 0 && own.is_empty();
        let assignments = own
            .iter()
            .filter_map(|(statement, text)| Some((statement.assignment()?, &text[..])));
        make.with_assignments(assignments.collect(), |make| {
            if !own.is_empty() {
                self.tell_variables(make);
            }
            let has_recipe =
                |&(id, by_name): &(usize, bool)| by_name && !self.graph.rules[id].recipe.is_empty();
            let is_explicit = rules.iter().any(has_recipe);
            for &(id, by_name) in &rules {
                let applies = by_name || !is_explicit && !is_plain;
                if applies && (!is_plain || self.plain.insert(id)) {
                    self.run_recipe(target, id, make);
                }
                if applies && !is_plain {
                    for prerequisite in &self.graph.rules[id].prerequisites {
                        self.make(prerequisite, depth + 1, make);
                    }
                }
            }
        });
    }

    fn run_recipe(&mut self, target: &str, rule: usize, make: &mut Expander) {
        for (_, text) in &self.graph.rules[rule].recipe {
            if make.can_afford(text.len()) {
                let line = make.expand(text);
                let prefixes = line.iter().take_while(|ch| "@-+ \t".contains(ch.c)).count();
                let script = make.script(&line[prefixes..]);
                (self.visit)(Event::Recipe { target, script }, make);
            }
        }
    }

    fn tell_variables(&mut self, make: &mut Expander) {
        make.can_afford(self.graph.variables.len());
        for (name, &at) in &self.graph.variables {
            if let Some(value) = make.certain_value(name) {
                let is_exported = make.is_exported(name);
                (self.visit)(
                    Event::Variable {
                        name,
                        at,
                        value,
                        is_exported,
                    },
                    make,
                );
            }
        }
        (self.visit)(Event::Settings(make.list_settings().into()), make);
    }
}
