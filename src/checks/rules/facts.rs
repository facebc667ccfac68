//! What the lines of debian/rules show. Every number here is an offset in the file.

use std::ops::Range;

use lazy_regex::{regex, regex_is_match};

use super::flow::{Flow, Mentions};
use super::lines::{Assignment, Line, LineKind, Lines};
use super::lists::{self, Call, List, Origin, Setting, matches};
use super::names::FRAGMENT;
use crate::diagnostic::Place;
use crate::input::LineIndex;
use crate::query::list_source::ListSource;
use crate::query::options::{parse_words, split_words};
use crate::query::question::{OPTIONS, PRESET};
use crate::query::{FIXED, LIST_FILE, Options};
use crate::targets::TargetList;

/// Words in the name of a variable that holds targets to be left out.
const LEFT_OUT: [&str; 4] = ["STRIP", "EXCLUDE", "SKIP", "DISABLE"];

#[derive(Debug, Default)]
pub struct Rules {
    /// What messages call the file.
    pub name: String,
    pub source: String,
    numbers: LineIndex,
    pub lines: Lines,
    pub mentions: Mentions,
    pub lists: Vec<List>,
    pub flow: Flow,
    /// The settings that leave the targets to the build machine or the compiler, with their values.
    pub unpinned: Vec<(Setting, String)>,
    /// Each line that includes the fragment, with the path that it gives.
    pub includes: Vec<(Line, String)>,
    /// What may set or read any variable, and is not seen.
    pub unseen: Vec<String>,
}

impl Rules {
    pub fn read(name: String, source: String) -> Self {
        // As make would see it, UTF-16 or a file with CR for its line ends is one line of noise.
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
        rules.lists = lists.filter(|list| !rules.is_no_list(list)).collect();
        rules.flow = Flow::new(&rules.lines, &rules.lists, &rules.mentions);
        rules.read_includes();
        rules.read_unpinned();
        rules
    }

    /// Literal targets that are there to be left out or compared with, or that are some other name.
    fn is_no_list(&self, list: &List) -> bool {
        let (Origin::Literal(text), Some(setting)) = (&list.origin, &list.setting) else {
            return false;
        };
        let variable = self.lines.at(list.range.start).assignment();
        let variable = variable.map_or("", |assignment| &assignment.name);
        let is_left_out = |name: &str| {
            LEFT_OUT
                .iter()
                .any(|word| name.to_uppercase().contains(word))
        };
        let is_filter = ["--add", "--only", "--exclude", "--generic"].contains(&&*setting.name);
        // The first few mentions tell, and that keeps the time linear.
        let mut mentions = self.mentions.of(&setting.name).iter().take(16).peekable();
        let selects = |at: &usize| {
            let before = self.lines.text[..*at].trim_end_matches(['(', '{', '$', ' ', '=']);
            let selectors = [
                "filter",
                "filter-out",
                "findstring",
                "subst",
                "--only",
                "--exclude",
            ];
            selectors.iter().any(|word| before.ends_with(word))
                || matches!(self.lines.at(*at).kind, LineKind::Conditional)
        };
        is_left_out(variable)
            || is_left_out(&setting.name)
            || is_filter
            || setting.name != FIXED && mentions.peek().is_some() && mentions.all(selects)
            || !setting.is_for_cmake() && TargetList::parse_field(text).is_err()
    }

    fn read_includes(&mut self) {
        for line in &self.lines.all {
            let (text, place) = (self.lines.text_of(&line.range), || {
                self.place(line.range.start)
            });
            let mut unseen = text
                .contains("$(eval")
                .then(|| format!("what {} computes", place()));
            let paths = text.split([' ', ')']).skip(1);
            let paths = paths.filter(|path| !["", "$(wildcard"].contains(path));
            let mut ours = None;
            for path in paths.filter(|_| matches!(line.kind, LineKind::Include)) {
                let is_near = path.len() < 100 && strsim::osa_distance(path, FRAGMENT) <= 2;
                if is_near || path.ends_with("rocm-target-archs.mk") {
                    ours = Some((line.clone(), path.to_owned()));
                } else if !path.starts_with("/usr/share/dpkg/") {
                    unseen = Some(format!("the makefile included at {}", place()));
                }
            }
            self.includes.extend(ours);
            self.unseen.extend(unseen);
        }
    }

    fn read_unpinned(&mut self) {
        let may_set = |line: &&Line| {
            let text = self.lines.text_of(&line.range);
            ["TARGET", "ARCH", "-arch"]
                .iter()
                .any(|part| text.contains(part))
        };
        for line in self.lines.all.iter().filter(may_set) {
            let values = regex!(
                r#"(?x) =\ *["']? ( (?i-u: native | all | off ) | (?: \$\(shell\ | \$\$\( | ` ) [\ a-z/]*
                   (?: rocminfo | rocm_agent_enumerator | amdgpu-arch | offload-arch ) | )"#
            );
            for (range, found) in matches(&self.lines, line, values) {
                let value = range.end - found[1].len()..range.end;
                let setting = if found[1].contains(['$', '`']) {
                    let named = Setting::before(&self.lines, value.start);
                    let assigned = line
                        .assignment()
                        .map(|it| (it.name.clone(), it.value.clone()));
                    named.or(assigned.map(|(name, word)| Setting { name, word }))
                } else {
                    // An empty value in one branch is how rules turn HIP off.
                    let at = range.start + found[0].trim_end().len() - found[1].len();
                    Setting::around(&self.lines, &(at.min(line.range.end - 1)..at + value.len()))
                        .filter(|it| it.is_for_cmake() || it.name == "--offload-arch")
                        .filter(|_| {
                            !value.is_empty()
                                || !line.is_conditional
                                    && !self.lines.contexts[range.start].is_in_function
                        })
                };
                self.unpinned
                    .extend(setting.map(|it| (it, found[1].to_owned())));
            }
        }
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

    pub fn sets(&self, name: &str) -> bool {
        self.assignments_of(name).next().is_some()
    }

    pub fn calls(&self) -> impl Iterator<Item = (&List, &Call)> {
        self.lists.iter().filter_map(|list| match &list.origin {
            Origin::Call(call) => Some((list, &**call)),
            _ => None,
        })
    }

    /// The commands that start with, or go on to run, a program.
    fn commands(&self, program: &str) -> impl Iterator<Item = &Line> {
        let mut lines = Vec::from_iter(
            self.mentions
                .of(program)
                .iter()
                .map(|at| self.lines.at(*at)),
        );
        lines.dedup_by_key(|line| line.range.start);
        lines.into_iter().filter(|line| line.is_recipe())
    }

    pub fn runs_dh(&self) -> bool {
        self.commands("dh").next().is_some()
    }

    /// The lines that run dh_rocm, or that have dh load its addon.
    pub fn dh_rocm_lines(&self) -> impl Iterator<Item = &Line> {
        let loads_addon = |line: &&Line| {
            let text = self.lines.text_of(&line.range);
            text.contains("rocm")
                && regex_is_match!(r"--with[= ]+(?:[a-z0-9_-]+,)*rocm(?:[, ]|$)", text)
        };
        self.commands("dh_rocm")
            .chain(self.commands("dh").filter(loads_addon))
    }

    /// The make targets before the colon of each heading whose rule gets a list.
    pub fn targets_with_list(&self) -> impl Iterator<Item = &str> {
        let headings = self.flow.headings.iter();
        headings.filter_map(|&(start, end)| self.lines.text_of(&(start..end)).split(':').next())
    }

    /// Whether any list reaches a command or the environment.
    pub fn uses_list(&self) -> bool {
        !self.flow.headings.is_empty() || !self.flow.exports.is_empty()
    }

    /// Whether any line names a GPU or a variable for targets, in a form that may not be understood.
    pub fn names_targets(&self) -> bool {
        let names = ["gfx", "GPU_TARGETS", "HIP_ARCHITECTURES", "offload-arch"];
        names.iter().any(|name| self.lines.text.contains(name))
            && self.lists.is_empty()
            && !self.sets(OPTIONS)
    }

    /// Whether the shell gets the text at `offset` as it stands, with no quotes around it.
    pub fn is_bare(&self, offset: usize) -> bool {
        let is_open = |at: &usize| {
            let context = self.lines.contexts[*at];
            context.quote.is_none() && !context.is_in_function
        };
        let is_in_command = |at: &usize| is_open(at) && self.lines.at(*at).is_recipe();
        match self.lines.at(offset).assignment() {
            Some(variable) => {
                let mut mentions = self.mentions.of(&variable.name).iter().take(16);
                is_open(&offset) && mentions.len() > 0 && mentions.all(is_in_command)
            }
            None => is_in_command(&offset),
        }
    }

    /// The options in some text of the rules. `None` if a variable stands among them.
    pub fn options_in(&self, range: &Range<usize>) -> Option<Result<Options, String>> {
        let text = self.lines.text_of(range);
        (!text.contains('$')).then(|| parse_words(&split_words(text)?))
    }

    /// The value of a variable, if it is the same in every build and holds no other.
    fn value_of(&self, name: &str) -> Option<String> {
        let mut value = String::new();
        for (line, assignment) in self.assignments_of(name) {
            // `ifndef NAME` around it only lets the environment win.
            let before = self.lines.text[..line.range.start].trim_end();
            let is_default = before.ends_with(&format!("ifndef {name}"));
            if line.is_conditional && !is_default || assignment.is_for_target {
                return None;
            }
            if assignment.operator != "+=" {
                value.clear();
            }
            value.extend([" ", self.lines.text_of(&assignment.value)]);
        }
        (!value.contains('$')).then_some(value)
    }

    /// The options of the fragment, if the lines show them.
    pub fn fragment_options(&self) -> Option<Options> {
        parse_words(&split_words(&self.value_of(OPTIONS)?).ok()?).ok()
    }

    /// The options of each list that the rules ask for, with a list that they fix as `--targets`.
    /// `None` stands for one that the lines do not show.
    pub fn requested_options(&self) -> Vec<Option<Options>> {
        let mut all = Vec::from_iter(self.calls().map(|(_, call)| call.options.clone()?.ok()));
        if all.is_empty() || !self.includes.is_empty() {
            all.push(self.fragment_options());
        }
        let (preset, fixed) = (self.value_of(PRESET), self.value_of(FIXED));
        let has_file = self.sets(LIST_FILE);
        let settle = |options: Option<Options>| {
            let (mut options, preset, fixed) = (options?, preset.clone()?, fixed.clone()?);
            if !preset.trim().is_empty() {
                options = Options {
                    targets: Some(preset),
                    ..Options::default()
                };
            } else if options.targets.is_none() && !fixed.trim().is_empty() {
                options.filters =
                    ListSource::Text(FIXED, String::new()).in_effect(&options.filters);
                options.targets = Some(fixed);
            }
            let is_elsewhere = has_file || options.list.is_some() || options.native.is_some();
            (options.targets.is_some() || !is_elsewhere).then_some(options)
        };
        all.into_iter().map(settle).collect()
    }
}
