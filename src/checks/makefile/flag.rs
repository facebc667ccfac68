//! The `NAME=value` words of a command, and which of them set targets.

use std::ops::Range;

use super::setting::{Setting, Sink, Unpinned, leaves_out};
use super::shell::{ShellCommand, program};
use super::text::{Char, Text, as_target, string};
use crate::checks::targets::cmake_variable;

/// Programs whose arguments only speak of flags.
const TEXT_TOOLS: [&str; 9] = [
    "echo", "printf", "sed", "grep", "awk", "perl", "test", "[", ":",
];

/// How the options of compilers start, where those may name a GPU.
const COMPILER_OPTIONS: [&str; 7] = [
    "-m",
    "-f",
    "-X",
    "--offload",
    "--cuda",
    "--amdgpu",
    "--gpu-arch",
];

/// No name before an `=` that matters is longer.
const NAME_LIMIT: usize = 128;

/// Whether a command only prints or edits text, by itself or through find or xargs.
fn is_text_tool(command: &ShellCommand) -> bool {
    let Some((name, words)) = program(command) else {
        return false;
    };
    let is_sed = |word: &Text| matches!(&*string(word), "sed" | "/bin/sed" | "/usr/bin/sed");
    TEXT_TOOLS.contains(&&*name) || matches!(&*name, "find" | "xargs") && words.iter().any(is_sed)
}

/// The settings in one command. `substvars` are those that feed the architecture field.
pub fn settings(command: &ShellCommand, substvars: &[&str]) -> Vec<Setting> {
    let is_text_tool = is_text_tool(command);
    let mut settings: Vec<Setting> = Vec::new();
    let mut is_hip_off = false;
    for flag in flags(command) {
        is_hip_off |= flag.turns_hip_off();
        let setting = match flag.sink(substvars) {
            Some(sink) if !is_text_tool || matches!(sink, Sink::Substvar(_)) => flag.setting(sink),
            _ => None,
        };
        match (setting, settings.last_mut()) {
            (Some(next), Some(last))
                if next.sink == Sink::OffloadArch && last.sink == next.sink =>
            {
                last.absorb(next)
            }
            (setting, _) => settings.extend(setting),
        }
    }
    // An empty list is right for a build without HIP.
    settings.retain(|setting| !(is_hip_off && matches!(setting.unpinned, Some(Unpinned::Word(_)))));
    settings
}

/// `NAME=value`, in which the name may be an option.
struct Flag {
    name: String,
    at: usize,
    /// The extent of the word that holds it.
    word: Range<usize>,
    /// Its name and its value together.
    whole: Text,
    value: Text,
}

fn flags(
    ShellCommand {
        words: command,
        extents,
    }: &ShellCommand,
) -> Vec<Flag> {
    let mut flags = Vec::new();
    for (index, word) in command.iter().enumerate() {
        for (start, name, value) in assignments(word) {
            let mut flag = Flag {
                name,
                at: word[start].offset(),
                word: extents[index].clone(),
                whole: word[start..value.end].to_vec(),
                value: word[value.clone()].to_vec(),
            };
            if start == 0 && index > 0 && string(&command[index - 1]) == "-D" {
                flag.name.insert_str(0, "-D");
            }
            // An unquoted list with spaces in it runs on into the next words.
            let next_words = command[index + 1..].iter();
            for next in
                next_words.take_while(|next| value.end == word.len() && as_target(next).is_some())
            {
                flag.value.push(next[0].with(' '));
                flag.value.extend(next);
            }
            flags.push(flag);
        }
    }
    flags
}

/// The start, the name and the range of the value of each `NAME=value` in a word. A word may hold
/// several, as `CXXFLAGS="-DA=1 -DB=2"` does.
fn assignments(word: &[Char]) -> impl Iterator<Item = (usize, String, Range<usize>)> {
    let ends_name = |ch: &&Char| matches!(ch.c, ' ' | '\t' | '=' | '"' | '\'' | ';');
    let equals_signs = (0..word.len()).filter(|&at| word[at].c == '=');
    equals_signs.filter_map(move |equals| {
        let length = word[..equals]
            .iter()
            .rev()
            .take_while(|ch| !ends_name(ch))
            .count();
        let start = equals - length;
        let name = (1..NAME_LIMIT)
            .contains(&length)
            .then(|| string(&word[start..equals]))?;
        let may_hold_spaces = start == 0 && !is_offload_flag(&name);
        let value = value(&word[equals + 1..], may_hold_spaces);
        Some((
            start,
            name,
            equals + 1 + value.start..equals + 1 + value.end,
        ))
    })
}

/// Which part of `rest` is the value.
fn value(rest: &[Char], may_hold_spaces: bool) -> Range<usize> {
    if let Some((quote, inside)) = rest
        .split_first()
        .filter(|(first, _)| "\"'".contains(first.c))
    {
        return 1..1 + inside.iter().take_while(|ch| ch.c != quote.c).count();
    }
    let ends_value = |&at: &usize| match (rest[at].c, rest.get(at + 1).map(|next| next.c)) {
        ('"' | '\'' | '>' | '=', _) | (' ' | '\t' | ';', Some('-')) => true,
        (c, _) => c.is_whitespace() && !may_hold_spaces,
    };
    0..(0..rest.len()).find(ends_value).unwrap_or(rest.len())
}

fn is_offload_flag(name: &str) -> bool {
    matches!(
        name,
        "--offload-arch" | "--amdgpu-target" | "--cuda-gpu-arch"
    )
}

impl Flag {
    /// The CMake variable that it defines, without its type.
    fn defined(&self) -> Option<&str> {
        self.name.strip_prefix("-D")?.split(':').next()
    }

    fn sink(&self, substvars: &[&str]) -> Option<Sink> {
        let substvar = self
            .name
            .trim_start_matches("-V")
            .trim_end_matches(['?', '!']);
        Some(if is_offload_flag(&self.name) {
            Sink::OffloadArch
        } else if substvars.contains(&substvar) {
            Sink::Substvar(substvar.to_owned())
        } else if let Some(name) = self.defined() {
            cmake_variable(name).map_or_else(|| Sink::Definition(name.to_owned()), Sink::Cmake)
        } else if let Some(name) = cmake_variable(&self.name) {
            Sink::Environment(name)
        } else if self.name.starts_with('-')
            && !self.name.starts_with("--with-")
            && !self.is_for_compiler()
        {
            // Options such as a test's filter name a GPU without building for it.
            return None;
        } else {
            Sink::Other(self.name.clone())
        })
    }

    fn is_for_compiler(&self) -> bool {
        COMPILER_OPTIONS
            .iter()
            .any(|start| self.name.starts_with(start))
    }

    fn is_off(&self) -> bool {
        ["OFF", "0", "NO", "FALSE"].contains(&string(&self.value).to_ascii_uppercase().as_str())
    }

    /// Such as `-DUSE_HIP=OFF`.
    fn turns_hip_off(&self) -> bool {
        let is_switch = |name: &str| name.ends_with("HIP") || name.ends_with("ROCM");
        self.defined().is_some_and(is_switch) && self.is_off()
    }

    fn setting(&self, sink: Sink) -> Option<Setting> {
        let may_name_target = (self.defined().is_some() || self.is_for_compiler())
            && !self.is_off()
            && !leaves_out(&self.name);
        let setting = match Setting::new(sink.clone(), self.at, &self.value) {
            None if may_name_target => Setting::within(sink, self.at, &self.whole)?,
            setting => setting?,
        };
        Some(Setting {
            word: self.word.clone(),
            ..setting
        })
    }
}
