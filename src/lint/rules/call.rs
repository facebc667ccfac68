//! Calls of rocm-target-archs, dh_rocm and pkg-rocm-tools' rocm-target-arch in a command.

use clap::ValueEnum;

use super::shell::program_and_arguments;
use super::text::{Char, Origin, Text, has, known, string, strip_prefix};
use crate::diagnostic::Notes;
use crate::diagnostic::join;
use crate::format::{Format, Style};
use crate::query::Answer;
use crate::targets::TargetList;

/// Stands for the central list. Two targets are enough to show a separator.
const SAMPLE: &str = "gfx900 gfx1030";

/// The flags that take their value from the next word, if no `=` follows them.
const VALUE_FLAGS: [&str; 8] = [
    "--targets",
    "--list",
    "--dist",
    "--only",
    "--exclude",
    "--toolchain",
    "--format",
    "--sep",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tool {
    Ours,
    Addon,
    Peer,
}

#[derive(Clone, Debug)]
pub struct Call {
    pub tool: Tool,
    pub line: u32,
    /// Whether it asks for a list, rather than running a subcommand.
    pub is_query: bool,
    /// The line of its `--native`.
    pub native: Option<u32>,
    /// What it prints, where the arguments tell.
    pub output: Option<Text>,
}

impl Call {
    pub fn recognise(words: &[Text]) -> Option<Self> {
        let (program, arguments) = program_and_arguments(words)?;
        let at = *words[words.len() - arguments.len() - 1].first()?;
        let tool = match program.strip_prefix("/usr/bin/").unwrap_or(&program) {
            "rocm-target-archs" => Tool::Ours,
            "rocm-target-arch" => Tool::Peer,
            "dh_rocm" => Tool::Addon,
            "dh" if loads_addon(arguments) => Tool::Addon,
            _ => return None,
        };
        let is_subcommand = |word: &Text| {
            matches!(
                string(word).as_str(),
                "lint" | "inspect" | "gpus" | "--version" | "--help"
            )
        };
        let is_query = tool != Tool::Addon && !arguments.first().is_some_and(is_subcommand);
        let mut call = Self {
            tool,
            line: at.line,
            is_query,
            native: None,
            output: None,
        };
        if is_query {
            call.read_query(arguments, at);
        }
        Some(call)
    }

    fn read_query(&mut self, arguments: &[Text], at: Char) {
        let mut style = Some(Style::Format(Format::Plain));
        let mut literal = None;
        let mut arguments = arguments.iter();
        while let Some(word) = arguments.next() {
            let flag = string(word.split(|ch| ch.c == '=').next().unwrap_or_default());
            let value = match strip_prefix(word, &format!("{flag}=")) {
                None if VALUE_FLAGS.contains(&flag.as_str()) => arguments.next().map(Vec::as_slice),
                attached => attached,
            };
            let text = value.and_then(known);
            match flag.as_str() {
                "--native" => self.native = word.first().map(|ch| ch.line),
                "--targets" if !value.is_some_and(|v| has(v, Origin::Listed)) => {
                    literal = text.and_then(|text| TargetList::parse(&text).ok());
                }
                "--format" => {
                    style = text
                        .and_then(|name| Format::from_str(&name, false).ok())
                        .map(Style::Format)
                }
                "--sep" => style = text.map(|text| self.separator(&text)),
                // It may be either of those two.
                _ if value.is_none() && has(word, Origin::Unknown) => style = None,
                _ => {}
            }
        }

        let origin = if literal.is_some() {
            Origin::Literal
        } else {
            Origin::Listed
        };
        let targets = literal
            .or_else(|| TargetList::parse(SAMPLE).ok())
            .unwrap_or_default();
        let answer = Answer {
            origin: String::new(),
            targets,
            dropped: Vec::new(),
            file: None,
        };
        let output = style.and_then(|style| style.render(&answer, &[], &mut Notes::default()).ok());
        self.output = output.map(|text| text.chars().map(|c| Char { c, origin, ..at }).collect());
    }

    fn separator(&self, text: &str) -> Style {
        match Style::separator(text) {
            // rocm-target-arch hands it to tr(1), which uses one character.
            Style::Separator(text) if self.tool == Tool::Peer => {
                Style::Separator(text.chars().take(1).collect())
            }
            style => style,
        }
    }
}

/// `--with rocm`, `--with=python3,rocm` and the like.
fn loads_addon(arguments: &[Text]) -> bool {
    let line = join(arguments.iter().map(|word| string(word)), " ").replace("--with ", "--with=");
    let mut addons = line
        .split(' ')
        .filter_map(|word| word.strip_prefix("--with="))
        .flat_map(|list| list.split(','));
    addons.any(|addon| addon == "rocm")
}
