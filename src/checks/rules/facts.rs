//! `Rules` answers questions about debian/rules. Every position in this module is a byte offset in
//! that file.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use lazy_regex::regex_is_match;

use super::lines::{Assignment, Line, LineKind, Lines};
use super::lists::{self, Call, List, Origin, Setting, Spelling};
use super::mentions::{MENTION_LIMIT, Mentions};
use super::names::FRAGMENT;
use crate::checks::targets::CMAKE_VARIABLES;
use crate::diagnostic::Place;
use crate::input::LineIndex;
use crate::query::FIXED;
use crate::query::fragment_call::OPTIONS;
use crate::targets::TargetList;

#[derive(Debug, Default)]
pub struct Rules {
    /// The path of the file, as messages show it.
    pub name: String,
    /// The text of the file as it is written.
    pub source: String,
    numbers: LineIndex,
    pub lines: Lines,
    pub mentions: Mentions,
    pub lists: Vec<List>,
    /// The offsets of the lists that go to the build, and of every mention of a variable that may
    /// contain such a list.
    pub uses: BTreeSet<usize>,
    /// Each line that includes the make fragment, with the path as the line spells it.
    pub includes: Vec<(Line, String)>,
    /// A phrase for each part of the rules that cannot be read here, such as an included makefile.
    /// Such a part may set or read any variable.
    pub unseen: Vec<String>,
}

impl Rules {
    pub fn read(name: String, source: String) -> Self {
        // make itself would read UTF-16, or a file with CR line ends, as one meaningless line.
        if source.contains('\0') || source.contains('\r') && !source.contains('\n') {
            let unseen = vec![format!("{name}, which is not UTF-8 text with LF line ends")];
            return Self {
                name,
                unseen,
                ..Self::default()
            };
        }
        let lines = Lines::new(&source.replacen('\u{feff}', "   ", 1));
        let mut rules = Self {
            name,
            numbers: LineIndex::new(&source),
            mentions: Mentions::new(&lines),
            lists: lists::find(&lines, &source),
            source,
            lines,
            ..Self::default()
        };
        let lists = std::mem::take(&mut rules.lists).into_iter();
        rules.lists = lists
            .filter(|list| !rules.only_resembles_list(list))
            .collect();
        let starts = rules.lists_for_build().map(|list| list.range.start);
        rules.uses = rules.mentions.reached_from(starts.collect(), &rules.lines);
        rules.read_includes();
        rules
    }

    /// True if a hardcoded list only looks like the build's targets. Examples are
    /// `SKIP_TESTS_ON=gfx803`, a variable that is used only in `$(filter-out ...)`, and
    /// `-DNAME=gfx900-kernels`.
    fn only_resembles_list(&self, list: &List) -> bool {
        let (Origin::Literal(text), Some(setting)) = (&list.origin, &list.setting) else {
            return false;
        };
        let variable = self.lines.at(list.range.start).assignment();
        let names = format!("{} {}", variable.map_or("", |it| &it.name), setting.name);
        let is_compared = |at: usize| {
            let before = self.lines.text[..at].trim_end_matches(['(', '{', '$', ' ']);
            ["filter", "filter-out", "findstring"]
                .iter()
                .any(|it| before.ends_with(it))
                || matches!(self.lines.at(at).kind, LineKind::Conditional)
        };
        let mut mentions = self
            .mentions
            .of(&setting.name)
            .take(MENTION_LIMIT)
            .peekable();
        let is_only_compared =
            setting.name != FIXED && mentions.peek().is_some() && mentions.all(is_compared);
        let is_left_out = regex_is_match!(
            r"(?i-u)strip|exclude|skip|disable|--add$|--only$|--generic$",
            &names
        );
        let is_other_name = !setting.is_for_cmake() && TargetList::parse_field(text).is_err();
        is_left_out || is_only_compared || is_other_name
    }

    /// Returns the lists that go to the build. That leaves out a substvar for dh_gencontrol, and a
    /// hardcoded list in one of the make fragment's own variables.
    pub fn lists_for_build(&self) -> impl Iterator<Item = &List> {
        self.lists.iter().filter(|list| {
            let name = list.setting.as_ref().map_or("", |setting| &setting.name);
            let is_literal = matches!(list.origin, Origin::Literal(_));
            !(name.starts_with("-V") || is_literal && name.starts_with("ROCM_TARGET_ARCH"))
        })
    }

    /// Fills in `includes` and `unseen`.
    fn read_includes(&mut self) {
        for line in &self.lines.all {
            let text = self.lines.text_of(&line.range);
            if text.contains("$(eval") {
                self.unseen.push(format!(
                    "the $(eval ...) at {}",
                    self.place(line.range.start)
                ));
            }
            if !matches!(line.kind, LineKind::Include) {
                continue;
            }
            let paths = text.split([' ', ')']).skip(1);
            for path in paths.filter(|path| !["", "$(wildcard"].contains(path)) {
                let is_near = path.len().abs_diff(FRAGMENT.len()) <= 2
                    && strsim::osa_distance(path, FRAGMENT) <= 2;
                if is_near || path.ends_with("rocm-target-archs.mk") {
                    self.includes.push((line.clone(), path.to_owned()));
                } else if !path.starts_with("/usr/share/dpkg/") {
                    let place = self.place(line.range.start);
                    self.unseen
                        .push(format!("the makefile included at {place}"));
                }
            }
        }
        self.unseen.dedup();
    }

    pub fn place(&self, offset: usize) -> Place {
        Place::new(&self.name, self.numbers.line_at(offset))
    }

    pub fn assignments(&self) -> impl Iterator<Item = (&Line, &Assignment)> {
        let lines = self.lines.all.iter();
        lines.filter_map(|line| Some((line, line.assignment()?)))
    }

    pub fn assignments_of(&self, name: &str) -> impl Iterator<Item = (&Line, &Assignment)> {
        self.assignments().filter(move |(_, it)| it.name == name)
    }

    /// True if any line assigns to the variable `name`.
    pub fn sets(&self, name: &str) -> bool {
        self.assignments_of(name).next().is_some()
    }

    pub fn calls(&self) -> impl Iterator<Item = (&List, &Call)> {
        self.lists.iter().filter_map(|list| match &list.origin {
            Origin::Call(call) => Some((list, &**call)),
            _ => None,
        })
    }

    /// True if the name of an AMD target stands anywhere but in the options of a call. The build may
    /// then get other targets than a call prints, as with `$(filter-out gfx803,$(shell ...))`.
    pub fn mentions_target_outside_calls(&self) -> bool {
        let count = |text: &str| text.matches("gfx").count();
        let in_calls = self
            .calls()
            .map(|(call, _)| count(self.lines.text_of(&call.range)));
        count(&self.lines.text) > in_calls.sum()
    }

    /// Returns the recipe lines that mention `program`.
    fn commands(&self, program: &str) -> impl Iterator<Item = &Line> {
        let mut lines = Vec::from_iter(self.mentions.of(program).map(|at| self.lines.at(at)));
        lines.dedup_by_key(|line| line.range.start);
        lines.into_iter().filter(|line| line.is_recipe())
    }

    pub fn runs_dh(&self) -> bool {
        self.commands("dh").next().is_some()
    }

    /// Returns the lines that run dh_rocm, and those that run `dh --with rocm`.
    pub fn dh_rocm_lines(&self) -> impl Iterator<Item = &Line> {
        let loads_addon = |line: &&Line| {
            let text = self.lines.text_of(&line.range);
            text.contains("rocm")
                && regex_is_match!(r"--with[= ]+(?:[a-z0-9_-]+,)*rocm(?:[, ]|$)", text)
        };
        self.commands("dh_rocm")
            .chain(self.commands("dh").filter(loads_addon))
    }

    /// True if the line at this offset puts its text into the environment of the build.
    pub fn is_exported(&self, at: usize) -> bool {
        let line = self.lines.at(at);
        // dpkg's makefiles pass the DEB_ variables to dpkg-buildflags.
        let is_passed_on = |it: &Assignment| it.is_exported || it.name.starts_with("DEB_");
        matches!(line.kind, LineKind::Export) || line.assignment().is_some_and(is_passed_on)
    }

    /// Returns the range of the `$(NAME)` or `${NAME}` around the mention of `name` at the offset
    /// `at`.
    pub fn reference(&self, name: &str, at: usize) -> Option<Range<usize>> {
        let range = at.checked_sub(2)?..at + name.len() + 1;
        let text = self.lines.text.get(range.clone())?;
        (text == format!("$({name})") || text == format!("${{{name}}}")).then_some(range)
    }

    /// Returns the options and exported variables whose whole value is a list, such as
    /// `-DGPU_TARGETS`, each with its first offset. A list that reaches the build in any other way
    /// is filed under the empty name.
    pub fn destinations(&self) -> BTreeMap<String, usize> {
        let (mut all, mut variables) = (Vec::new(), BTreeSet::new());
        for list in self.lists_for_build() {
            let at = list.range.start;
            match (list.spelling, &list.setting) {
                (Spelling::CmakeFlags, _) => {
                    all.extend(CMAKE_VARIABLES.map(|it| (format!("-D{it}"), at)))
                }
                (Spelling::Definition(name), _) => all.push((format!("-D{name}"), at)),
                (Spelling::OffloadFlags, _) | (_, None) => all.push((String::new(), at)),
                (_, Some(it)) if it.is_assignment && !self.is_exported(at) => {
                    variables.extend([&it.name])
                }
                (_, Some(it)) => all.push((it.name.clone(), at)),
            }
        }
        for name in variables {
            for at in self.mentions.of(name) {
                let setting = self
                    .reference(name, at)
                    .and_then(|it| Setting::around(&self.lines, &it));
                all.push((setting.map(|it| it.name).unwrap_or_default(), at));
            }
        }
        all.into_iter().rev().collect()
    }

    /// True if no list was recognised, but some line mentions a GPU or a variable for targets.
    pub fn has_unrecognised_targets(&self) -> bool {
        let names = ["gfx", "GPU_TARGETS", "HIP_ARCHITECTURES", "offload-arch"];
        names.iter().any(|name| self.lines.text.contains(name))
            && self.lists.is_empty()
            && !self.sets(OPTIONS)
    }

    /// True if the shell gets the text at `offset` unchanged and without quotes around it.
    pub fn is_unquoted(&self, offset: usize) -> bool {
        let is_open = |at: usize| {
            let context = self.lines.contexts[at];
            context.quote.is_none() && !context.is_in_function
        };
        let is_in_command = |at: usize| is_open(at) && self.lines.at(at).is_recipe();
        match self.lines.at(offset).assignment() {
            Some(Assignment { name, .. }) => {
                is_open(offset)
                    && self.mentions.has(name)
                    && self
                        .mentions
                        .of(name)
                        .take(MENTION_LIMIT)
                        .all(is_in_command)
            }
            None => is_in_command(offset),
        }
    }
}
