//! What the programs that the rules run would print.

use super::expand::Expander;
use super::shell::{Script, ShellCommand, Substitution, program};
use super::text::{Char, Mark, Origin, Text, chosen_by, is_known, known, string};
use super::tool_call::{ListSettings, Parsed, ToolCall};
use crate::format::{Format, Style};
use crate::query::options::{Filters, split_words};
use crate::query::question::OPTIONS;
use crate::query::{FIXED, LIST_FILE, Options, Question};
use crate::targets::TargetList;

/// The programs that print the build machine's GPUs.
const PROBES: [&str; 4] = [
    "rocminfo",
    "rocm_agent_enumerator",
    "amdgpu-arch",
    "offload-arch",
];

impl Expander<'_> {
    /// Splits `text` into commands, and notes the calls among them and within them.
    pub fn script(&mut self, text: &[Char]) -> Script {
        Script::parse(text, &mut |commands, substitution| {
            self.output_of(commands, substitution)
        })
    }

    /// The output of `command`. `whole` is the `$(shell ...)` around it, if there is one.
    pub fn shell(&mut self, command: &[Char], whole: Option<&[Char]>) -> Text {
        let Some(&first) = whole.unwrap_or(command).first() else {
            return Text::new();
        };
        let end = whole
            .and_then(<[Char]>::last)
            .map_or(0, |last| last.offset() + 1);
        let substitution = Substitution {
            first,
            range: first.offset()..end,
            is_quoted: true,
            is_split: false,
            is_steered: false,
        };
        let command = self.expand(command);
        let earlier = self.calls.len();
        let commands = self.script(&command).commands;
        let mut output = self.output_of(&commands, &substitution);
        if self.calls.len() > earlier {
            let literal = command.iter().filter(|ch| ch.origin == Origin::Literal);
            self.selectors.extend(literal.map(|ch| ch.at));
        }
        self.calls[earlier..]
            .iter_mut()
            .for_each(|call| call.is_run_by_make = true);
        output
            .iter_mut()
            .filter(|ch| ch.c == '\n')
            .for_each(|ch| ch.c = ' ');
        output
    }

    /// What the commands of one substitution print.
    fn output_of(&mut self, commands: &[ShellCommand], substitution: &Substitution) -> Text {
        let mut found: Vec<ToolCall> = commands.iter().filter_map(ToolCall::recognise).collect();
        let words = commands.iter().flat_map(|command| &command.words);
        let mut stand_in = substitution.first.made_from(words);
        if found.iter().any(|call| call.listing.is_some()) {
            stand_in.origin = Origin::FromList;
        }
        let is_probe = |name: String| PROBES.iter().any(|probe| name.starts_with(probe));
        if commands
            .iter()
            .filter_map(program)
            .any(|(name, _)| is_probe(name))
        {
            stand_in.origin = Origin::Probed;
        }

        let mut output = None;
        if let ([command], [call]) = (commands, &mut found[..]) {
            output = self.printed_by(call);
            // A variable that is set before the program may change its answer.
            let is_alone = command.words[0]
                .first()
                .is_some_and(|ch| ch.offset() == call.at);
            let is_usual = is_alone && call.is_plain && !substitution.is_steered;
            if is_usual && substitution.range.contains(&call.at) {
                call.substitution = Some(substitution.clone());
            }
        }
        self.calls.extend(found);
        output.unwrap_or_else(|| vec![stand_in])
    }

    /// A program sees only an exported variable, and in `$(shell ...)` only from make 4.4, which is
    /// taken for granted. rocm-target-arch reads no list file, so no call is trusted to.
    fn printed_by(&mut self, call: &ToolCall) -> Option<Text> {
        let options = &call.listing.as_ref()?.valid()?.options;
        let visible = Vec::from_iter(self.is_exported(FIXED).then_some(FIXED));
        let mark = self.mark_for(options, &visible);
        self.printed(options, mark, &call.style()?, call.at as u32)
    }

    /// The fragment's list, with spaces between its targets.
    pub fn fragments_answer(&mut self, at: u32) -> Option<Text> {
        let (options, mark) = self.fragments_options();
        self.first_mark.get_or_insert(mark);
        self.printed(&options, mark, &Style::Format(Format::Plain), at)
    }

    /// Its options if they are known, and the mark for its list.
    pub fn fragments_options(&mut self) -> (Options, Mark) {
        match self.options() {
            (Parsed::Valid(options), _) => {
                let mark = self.mark_for(&options, &[FIXED, LIST_FILE]);
                (options, mark)
            }
            (_, text) => (Options::default(), chosen_by(text)),
        }
    }

    /// The mark for the list of a program that has these options and sees these variables.
    fn mark_for(&mut self, options: &Options, variables: &[&str]) -> Mark {
        let values = variables
            .iter()
            .filter_map(|name| Some((*name, self.value(name)?)));
        let values = Vec::from_iter(values.filter(|(_, value)| !value.is_empty()));
        let source = (&options.dist, &options.list, &options.native);
        if values.is_empty() && source == (&None, &None, &None) {
            return mark_of_filters(&options.filters);
        }
        chosen_by((options.filters.recorded(None), source, values))
    }

    /// What a tool prints. Where that cannot be worked out, the list stands as it is, with `mark` on
    /// the digits of each target.
    fn printed(&self, options: &Options, mark: Mark, style: &Style, at: u32) -> Option<Text> {
        // Only the proof has the real list to filter, and `--reduce` needs a build.
        let filters = &options.filters;
        let can_filter =
            self.assumption.is_none() && !filters.reduce && mark == mark_of_filters(filters);
        let (list, origin, mark) = match &options.targets {
            Some(literal) => (TargetList::parse(literal).ok()?, Origin::Literal, mark),
            None if can_filter => (
                filters.apply(self.list, &[]).ok()?.targets,
                Origin::Listed,
                Mark::None,
            ),
            None => (self.list.clone(), Origin::Listed, mark),
        };
        let output = style.render(&list, &[]).ok()?;
        let marked = |c: char| {
            let mark = if c.is_ascii_digit() { mark } else { Mark::None };
            Char {
                c,
                at,
                origin,
                mark,
            }
        };
        Some(output.chars().map(marked).collect())
    }

    /// The fragment's options as they stand, and their text.
    fn options(&mut self) -> (Parsed<Options>, Text) {
        let text = self.value(OPTIONS).unwrap_or_default();
        self.selectors.extend(text.iter().map(|ch| ch.at));
        let parts = text.split_inclusive(|ch| ch.c.is_whitespace());
        let certain: String = parts.map_while(known).collect();
        let options = match split_words(&certain) {
            Ok(words) => Parsed::new(&words, is_known(&text), Question::parse_options),
            Err(problem) if is_known(&text) => Parsed::Invalid(problem),
            Err(_) => Parsed::Unknown,
        };
        (options, text)
    }

    pub fn list_settings(&mut self) -> ListSettings {
        let (options, text) = self.options();
        let mut value =
            |name| Some(known(&self.value(name)?).map_or(Parsed::Unknown, Parsed::Valid));
        ListSettings {
            options,
            options_text: string(&text),
            options_at: text.first().map_or(0, |ch| ch.offset()),
            fixed: value(FIXED),
            list_file: value(LIST_FILE),
        }
    }
}

/// The distribution's list as it is has no mark, and so equals a literal list of the same targets.
fn mark_of_filters(filters: &Filters) -> Mark {
    match filters.is_empty() {
        true => Mark::None,
        false => chosen_by(filters.recorded(None)),
    }
}
