//! What debian/rules does, as far as can be told. Every number here is an offset in the file.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use super::branches::Branches;
use super::expand::Expander;
use super::run::Taken;
use super::setting::{Literal, Setting, Sink};
use super::syntax::{Statement, StatementKind};
use super::text::Text;
use super::tool_call::{ListSettings, Parsed, ToolCall};
use crate::checks::debian::field::ARCHITECTURE_SUBSTVAR;
use crate::diagnostic::Place;
use crate::input::LineIndex;
use crate::query::Options;
use crate::targets::TargetList;

#[derive(Debug, Default)]
pub struct Rules {
    /// What messages call the file.
    pub name: String,
    pub source: String,
    pub(super) lines: LineIndex,
    pub(super) branches: Branches,
    pub statements: Vec<Statement>,

    pub settings: IndexSet<Setting>,
    pub calls: Vec<ToolCall>,
    /// The words in which the shell would cut a list of targets at a `;`.
    pub cut_lists: BTreeSet<usize>,
    /// Each include of the make fragment.
    pub includes: BTreeSet<usize>,
    /// Those of them that have a wrong path, with that path.
    pub wrong_includes: BTreeSet<(usize, String)>,
    /// Each different way in which the rules may choose their list.
    pub choices: Vec<ListSettings>,
    /// The last setting that chooses the fragment's list, if that list was used before it.
    pub late_options: Option<usize>,
    /// The targets whose commands or prerequisites get the central list.
    pub targets_with_list: BTreeSet<String>,
    /// The exported variables that hold it.
    pub exports_with_list: BTreeSet<String>,
    /// Whether any of those may get only a part of it.
    pub narrows_list: bool,
    /// The variables of the environment that recipes read.
    pub shell_parameters: BTreeSet<String>,
    /// The targets whose recipes run dh_rocm.
    pub targets_with_dh_rocm: BTreeSet<String>,
    pub runs_dh: bool,
    pub unjudged: BTreeSet<(usize, Unjudged)>,
}

/// Why a part of the rules was not seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unjudged {
    /// Another makefile is included.
    Include,
    /// `$(eval)` or a computed name could set anything.
    Computed,
    TooManyBranches,
    TooLarge,
    TooDeep,
    Utf16,
    LoneCarriageReturns,
}

impl Rules {
    pub fn place(&self, offset: usize) -> Place {
        Place::new(&self.name, self.lines.line_at(offset))
    }

    /// The options of each list that the rules may ask for, with a list that they fix as
    /// `--targets`. A file or a GPU that they name is never looked at, and so is unknown.
    pub fn requested_options(&self) -> Vec<Parsed<Options>> {
        let calls = self.calls.iter().filter_map(|call| call.listing.as_ref());
        let of_calls: Vec<_> = calls
            .map(|listing| listing.valid().map(|listing| &listing.options))
            .collect();
        let mut all = Vec::new();
        for settings in &self.choices {
            if of_calls.is_empty() || !self.includes.is_empty() {
                all.push(settings.with_fixed_list(settings.options.valid()));
            }
            all.extend(
                of_calls
                    .iter()
                    .map(|options| settings.with_fixed_list(*options)),
            );
        }
        all
    }

    /// The first call of a tool that asks for a list.
    pub fn first_query(&self) -> Option<&ToolCall> {
        self.calls.iter().find(|call| call.listing.is_some())
    }

    /// The places that set the substvar which dh_rocm sets too.
    pub fn substvar_settings(&self) -> impl Iterator<Item = &Setting> {
        let sink = Sink::Substvar(ARCHITECTURE_SUBSTVAR.to_owned());
        self.settings.iter().filter(move |found| found.sink == sink)
    }

    /// Whether the central list reaches a command or the environment.
    pub fn uses_list(&self) -> bool {
        !self.targets_with_list.is_empty() || !self.exports_with_list.is_empty()
    }

    /// Whether a setting has targets that are written in the rules. `ROCM_TARGET_ARCH_FIXED` under a
    /// build profile does not count, as quick builds are what that variable is for.
    pub fn is_hardcoded(&self, setting: &Setting) -> bool {
        let is_for_quick_build = |literal: &Literal| {
            let statement = &self.statements[self.statement_at(literal.range.start)];
            setting.is_fixed() && self.branches.needs_profile(statement.branch)
        };
        !setting.literals.iter().all(is_for_quick_build)
    }

    /// Calls `visit` with the statements of each scenario, until a limit is reached. The tools print
    /// `list`. If it `is_exact`, nothing is guessed.
    pub(super) fn each_scenario(
        &self,
        list: &TargetList,
        is_exact: bool,
        mut visit: impl FnMut(&[Taken], &mut Expander),
    ) -> Option<(usize, Unjudged)> {
        let texts: Vec<Text> = self
            .statements
            .iter()
            .map(|s| s.text(&self.source))
            .collect();
        let conditional = self.statements.iter().filter(|s| s.is_conditional());
        let conditional = conditional.filter_map(Statement::variable).collect();
        let (scenarios, missed) = self.branches.scenarios();
        let mut too_deep = None;
        for scenario in scenarios {
            let taken = self
                .statements
                .iter()
                .zip(&texts)
                .filter(|(s, _)| scenario.takes(s.branch));
            let assumption = if is_exact {
                None
            } else {
                Some(scenario.assumption)
            };
            let mut make = Expander::new(list, &conditional, assumption);
            visit(&Vec::from_iter(taken), &mut make);
            if make.is_exhausted() {
                return Some((0, Unjudged::TooLarge));
            }
            too_deep = too_deep.or(make.is_too_deep.then_some((0, Unjudged::TooDeep)));
        }
        let first_missed = missed.and_then(|_| self.statements.iter().find(|s| s.branch >= missed));
        too_deep.or(first_missed.map(|s| (s.lines.start, Unjudged::TooManyBranches)))
    }

    pub fn is_partial(&self) -> bool {
        !self.unjudged.is_empty()
    }

    pub fn body(&self, statement: &Statement) -> &str {
        &self.source[statement.body.clone()]
    }

    /// The position in `statements` of the one that holds `offset`.
    pub fn statement_at(&self, offset: usize) -> usize {
        self.statements
            .partition_point(|s| s.lines.start <= offset)
            .saturating_sub(1)
    }

    /// The variables and functions that the rules name, each with its offset.
    pub fn references(&self) -> impl Iterator<Item = (usize, &str)> {
        self.statements
            .iter()
            .flat_map(|statement| statement.references(&self.source))
    }

    /// Whether `text` stands anywhere but in a comment.
    pub fn mentions(&self, text: &str) -> bool {
        self.bodies().any(|body| body.contains(text))
    }

    /// The text of each statement that is no comment.
    pub fn bodies(&self) -> impl Iterator<Item = &str> {
        self.statements
            .iter()
            .map(|statement| self.body(statement))
            .filter(|body| !body.starts_with('#'))
    }

    pub fn sets(&self, variable: &str) -> bool {
        self.sets_before(variable, usize::MAX)
    }

    pub fn sets_before(&self, variable: &str, offset: usize) -> bool {
        let mut earlier = self
            .statements
            .iter()
            .take_while(|statement| statement.lines.end <= offset);
        earlier.any(|statement| statement.variable() == Some(variable))
    }

    /// Whether make needs the included file wherever the rules run.
    pub fn is_unguarded(&self, include: usize) -> bool {
        let statement = &self.statements[self.statement_at(include)];
        statement.kind == (StatementKind::Include { is_optional: false })
            && !statement.is_conditional()
    }

    /// Whether the statement at `offset` is followed up by `.SHELLSTATUS` or `$(error ...)`.
    pub fn checks_failure(&self, offset: usize) -> bool {
        let nearby = &self.statements[self.statement_at(offset)..];
        let variable = nearby.first().and_then(Statement::variable);
        nearby
            .iter()
            .take(8)
            .enumerate()
            .any(|(distance, statement)| {
                let mentions = |name: &str| {
                    let conditions = self.branches.conditions_of(statement.branch);
                    conditions
                        .chain([self.body(statement)])
                        .any(|text| text.contains(name))
                };
                self.body(statement).contains("$(error")
                    && (distance == 0 || mentions(".SHELLSTATUS") || variable.is_some_and(mentions))
            })
    }
}
