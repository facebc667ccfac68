//! Passes over the statements of debian/rules, which collect their settings, calls and findings.

use std::collections::{BTreeMap, HashSet};

use super::call::{Call, Tool};
use super::expand::{Expander, FRAGMENT_LINE};
use super::setting::{self, Setting, Sink};
use super::shell::Script;
use super::text::{self, Char};
use super::{CMAKE_VARIABLES, Rules};
use crate::debian::makefile::{Kind, Statement};
use crate::lint::Code;

/// The outputs of data/rocm-target-archs.mk, without its caching and its checks.
const FRAGMENT: [(&str, &str); 4] = [
    (
        "ROCM_TARGET_ARCHS",
        "$(shell rocm-target-archs $(ROCM_TARGET_ARCHS_OPTIONS) --format plain)",
    ),
    (
        "ROCM_TARGET_ARCHS_CMAKE",
        "$(subst $() ,;,$(strip $(ROCM_TARGET_ARCHS)))",
    ),
    (
        "ROCM_TARGET_ARCHS_CMAKE_FLAGS",
        r#"$(foreach v,GPU_TARGETS AMDGPU_TARGETS CMAKE_HIP_ARCHITECTURES,-D$v="$(ROCM_TARGET_ARCHS_CMAKE)")"#,
    ),
    (
        "ROCM_TARGET_ARCHS_OFFLOAD_FLAGS",
        "$(addprefix --offload-arch=,$(ROCM_TARGET_ARCHS))",
    ),
];

pub struct Reading<'a> {
    pub rules: Rules,
    statements: &'a [Statement],
    substvars: &'a [&'a str],
    /// The variables that other statements use. They are judged where they end up.
    referenced: HashSet<&'a str>,
    /// One message for each line and code.
    found: BTreeMap<(u32, Code), String>,
    has_fragment: bool,
}

impl<'a> Reading<'a> {
    pub fn new(rules: Rules, statements: &'a [Statement], substvars: &'a [&'a str]) -> Self {
        let referenced = (statements.iter())
            .flat_map(|statement| {
                statement
                    .references()
                    .filter(|name| Some(*name) != statement.variable())
            })
            .collect();
        Self {
            rules,
            statements,
            substvars,
            referenced,
            found: BTreeMap::new(),
            has_fragment: false,
        }
    }

    /// Reads the `active` statements as make does: assignments first, and then recipes.
    pub fn pass(&mut self, active: &[&Statement], mut make: Expander) {
        let text = |s: &Statement| text::joined(&s.text, s.line, s.kind == Kind::Recipe);
        let mut exported: HashSet<&str> = HashSet::new();
        for statement in active {
            match &statement.kind {
                Kind::Assignment {
                    name,
                    operator,
                    exported: is_exported,
                } => {
                    make.assign(name, operator, text(statement));
                    exported.extend(is_exported.then_some(name.as_str()));
                }
                Kind::Export => exported.extend(statement.text.split_whitespace()),
                Kind::Include => self.include(&text(statement), &mut make),
                Kind::Other => {
                    self.rules.is_partial |= statement.text.contains("$(eval");
                    make.expand(&text(statement));
                }
                Kind::Recipe => {}
            }
        }

        for statement in active.iter().filter(|s| s.kind == Kind::Recipe) {
            let recipe = make.expand(&text(statement));
            let prefixes = recipe
                .iter()
                .take_while(|ch| "@-+ \t".contains(ch.c))
                .count();
            let script = self.script(&recipe[prefixes..]);
            for line in script.cut_lists {
                let message = "expected double quotes around the list, found a bare ';', at which the shell ends the command; quote the value";
                self.report(line, Code::UnquotedTargetList, message.to_owned());
            }
            script.calls.iter().for_each(|call| self.call(call));
        }

        let variables: BTreeMap<&str, usize> = active
            .iter()
            .filter_map(|s| Some((s.variable()?, s.line)))
            .collect();
        for (name, line) in variables {
            let Some(value) = make.value(name) else {
                continue;
            };
            let sink = CMAKE_VARIABLES
                .into_iter()
                .find(|variable| *variable == name);
            match (sink, exported.contains(name)) {
                (Some(name), true) => self.settings(&[Setting {
                    sink: Sink::Environment(name),
                    line: line as u32,
                    value,
                }]),
                // One that nothing here uses is for the environment, or for debhelper.
                (_, is_exported) if is_exported || !self.referenced.contains(name) => {
                    drop(self.script(&value))
                }
                _ => {}
            }
        }

        // The addon and the fragment's own call take the same options.
        make.value(FRAGMENT[0].0);
        for call in make.calls {
            self.call(&call);
            if call.is_query
                && call.line != FRAGMENT_LINE
                && !self.checks_failure(call.line as usize)
            {
                let message = "expected a failure of the tool to stop make, found a bare $(shell ...), which then yields an empty list; include rocm-target-archs.mk and use its variables";
                self.report(call.line, Code::UncheckedShellCall, message.to_owned());
            }
        }
    }

    fn include(&mut self, paths: &[Char], make: &mut Expander) {
        for path in text::words(&make.expand(paths)) {
            let name = text::string(path);
            if name.ends_with("rocm-target-archs.mk") {
                self.has_fragment = true;
                self.rules
                    .tools
                    .entry(Tool::Ours)
                    .or_insert(path[0].line as usize);
                for (name, value) in FRAGMENT {
                    make.assign(
                        name,
                        "?=",
                        text::joined(value, FRAGMENT_LINE as usize, false),
                    );
                }
            } else if !name.starts_with("/usr/share/dpkg/") {
                self.rules.is_partial = true;
            }
        }
    }

    fn script(&mut self, text: &[Char]) -> Script {
        let script = Script::parse(text);
        for command in &script.commands {
            for word in command {
                self.rules.expanded += &text::string(word);
                // A substvar whose name is computed could be any.
                let name = text::strip_prefix(word, "-V")
                    .and_then(|rest| rest.split(|ch| ch.c == '=').next());
                self.rules.is_partial |= name.is_some_and(|name| text::known(name).is_none());
            }
            let settings = setting::settings(command, self.substvars);
            settings
                .chunk_by(|a, b| (a.sink, a.line) == (b.sink, b.line))
                .for_each(|run| self.settings(run));
        }
        script
    }

    /// `run` is one or more settings of one sink on one line, such as repeated flags.
    fn settings(&mut self, run: &[Setting]) {
        let setting = &run[0];
        self.rules.sets_targets |= !run.iter().all(Setting::is_unpinned);
        match setting.sink {
            Sink::Cmake(name) => {
                self.rules
                    .cmake_variables
                    .entry(name)
                    .or_insert(setting.line as usize);
            }
            Sink::Environment(_) | Sink::OffloadArch => self.rules.may_steer_otherwise = true,
            Sink::Substvar => {}
        }
        for (code, message) in setting::problems(setting.sink, run) {
            self.report(setting.line, code, message);
        }
    }

    fn call(&mut self, call: &Call) {
        if call.line != FRAGMENT_LINE {
            self.rules
                .tools
                .entry(call.tool)
                .or_insert(call.line as usize);
            self.rules.sets_targets |= call.is_query;
        }
        if let Some(line) = call.native {
            let message = "expected the distribution's list, found --native, which asks the build machine; remove it, and set ROCM_TARGET_ARCH_FIXED for a local build";
            self.report(line, Code::UnpinnedTargets, message.to_owned());
        }
    }

    /// Whether the statement on `line` is followed up by `.SHELLSTATUS` or `$(error ...)`.
    fn checks_failure(&self, line: usize) -> bool {
        let from = self
            .statements
            .partition_point(|s| s.line <= line)
            .saturating_sub(1);
        let variable = self.statements.get(from).and_then(Statement::variable);
        self.statements[from..]
            .iter()
            .take(8)
            .enumerate()
            .any(|(distance, statement)| {
                let guards = statement.guards.iter().map(|(condition, _)| &**condition);
                let mentions = |name: &str| {
                    guards
                        .clone()
                        .chain([statement.text.as_str()])
                        .any(|text| text.contains(name))
                };
                statement.text.contains("$(error")
                    && (distance == 0 || mentions(".SHELLSTATUS") || variable.is_some_and(mentions))
            })
    }

    fn report(&mut self, line: u32, code: Code, message: String) {
        self.found.entry((line, code)).or_insert(message);
    }

    pub fn finish(mut self) -> Rules {
        let variables = &self.rules.cmake_variables;
        let is_alone = !variables.contains_key("GPU_TARGETS") && !self.rules.is_partial;
        if let Some(&line) = variables.get("AMDGPU_TARGETS").filter(|_| is_alone) {
            let message = "expected GPU_TARGETS, found only AMDGPU_TARGETS, which ROCm has deprecated; pass both, as $(ROCM_TARGET_ARCHS_CMAKE_FLAGS) does";
            self.report(
                line as u32,
                Code::DeprecatedAmdgpuTargets,
                message.to_owned(),
            );
        }
        if !self.has_fragment && !self.rules.is_partial {
            self.report_fragment_variables();
        }
        let mut rules = self.rules;
        rules.may_steer_otherwise |= rules.is_partial;
        let found = self.found.into_iter();
        rules.findings = found
            .map(|((line, code), message)| code.at(&rules.name, line as usize, message))
            .collect();
        rules
    }

    /// Without the fragment its variables are empty, and the build falls back on gfx906.
    fn report_fragment_variables(&mut self) {
        let statements = self.statements;
        for (name, _) in FRAGMENT {
            let is_set = statements.iter().any(|s| s.variable() == Some(name));
            if let Some(user) = statements
                .iter()
                .find(|s| !is_set && s.references().any(|r| r == name))
            {
                let message = format!(
                    "expected a list in $({name}), found it empty; include /usr/share/rocm-target-archs/rocm-target-archs.mk"
                );
                self.report(user.line as u32, Code::UnpinnedTargets, message);
            }
        }
    }
}
