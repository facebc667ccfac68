//! How the rules ask for a list: by calls of rocm-target-archs, dh_rocm and pkg-rocm-tools'
//! rocm-target-arch, and by the fragment's variables.

use super::shell::{ShellCommand, Substitution, program};
use super::text::{Text, follows_list, is_known, string};
use crate::diagnostic::join;
use crate::format::{Listing, Style};
use crate::query::Options;
use crate::query::list_source::ListSource;
use crate::query::options::parse_words;

/// A call with one of these for its first argument prints no list.
const NO_QUERY: [&str; 9] = [
    "lint",
    "inspect",
    "gpus",
    "rebuild",
    "help",
    "--version",
    "--help",
    "-h",
    "-V",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tool {
    RocmTargetArchs,
    DhRocm,
    PkgRocmTools,
}

/// Arguments, as far as they can be told.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Parsed<T> {
    Valid(T),
    Invalid(String),
    Unknown,
}

#[derive(Clone, Debug)]
pub struct ToolCall {
    pub tool: Tool,
    /// The offset of the program's name.
    pub at: usize,
    /// Its arguments, if it asks for a list.
    pub listing: Option<Parsed<Listing>>,
    /// The `$(shell ...)` or command substitution that holds this call and nothing else.
    pub substitution: Option<Substitution>,
    /// Whether make runs it, in `$(shell ...)`.
    pub is_run_by_make: bool,
    pub(super) arguments: Vec<String>,
    /// Whether its output is not redirected.
    pub(super) is_plain: bool,
}

impl<T> Parsed<T> {
    /// `words` are the known ones at the start. Even those can show that the whole is invalid.
    pub(super) fn new(
        words: &[String],
        is_whole: bool,
        parse: fn(&[String]) -> Result<T, String>,
    ) -> Self {
        let words = match words {
            // Its value is the first of the unknown words.
            [earlier @ .., option] if !is_whole && option.starts_with('-') => earlier,
            _ => words,
        };
        match parse(words) {
            Ok(arguments) if is_whole => Self::Valid(arguments),
            Ok(_) => Self::Unknown,
            Err(problem) => Self::Invalid(problem),
        }
    }

    pub fn valid(&self) -> Option<&T> {
        match self {
            Self::Valid(arguments) => Some(arguments),
            _ => None,
        }
    }
}

impl ToolCall {
    pub(super) fn recognise(command: &ShellCommand) -> Option<Self> {
        let (name, words) = program(command)?;
        let arguments = || Vec::from_iter(words[1..].iter().map(|word| string(word)));
        let tool = match name.as_str() {
            "rocm-target-archs" => Tool::RocmTargetArchs,
            "rocm-target-arch" => Tool::PkgRocmTools,
            "dh_rocm" => Tool::DhRocm,
            "dh" if loads_addon(&arguments()) => Tool::DhRocm,
            _ => return None,
        };
        let arguments = arguments();
        let is_query = tool != Tool::DhRocm
            && arguments
                .first()
                .is_none_or(|word| !NO_QUERY.contains(&word.as_str()));
        let is_redirection =
            |word: &String| word.trim_start_matches(['1', '2']).starts_with(['>', '<']);
        let count = arguments
            .iter()
            .position(is_redirection)
            .unwrap_or(arguments.len());
        let is_certain = |word: &&Text| is_known(word) && !follows_list(word);
        let certain = words[1..=count].iter().take_while(is_certain).count();
        Some(Self {
            tool,
            at: words[0].first()?.offset(),
            listing: is_query
                .then(|| Parsed::new(&arguments[..certain], certain == count, parse_words)),
            substitution: None,
            is_run_by_make: false,
            is_plain: arguments[count..].iter().all(|word| word.starts_with("2>")),
            arguments,
        })
    }

    /// How it spells the list, where the arguments tell.
    pub fn style(&self) -> Option<Style> {
        Some(match self.listing.as_ref()?.valid()?.style() {
            // rocm-target-arch hands it to tr(1), which uses one character.
            Style::Separator(text) if self.tool == Tool::PkgRocmTools => {
                Style::Separator(text.chars().take(1).collect())
            }
            style => style,
        })
    }
}

/// The variables that choose the list, as they stand once the rules are read.
#[derive(Clone, Debug)]
pub struct ListSettings {
    /// `ROCM_TARGET_ARCHS_OPTIONS`
    pub options: Parsed<Options>,
    pub(super) options_text: String,
    pub options_at: usize,
    /// The value of a `ROCM_TARGET_ARCH_FIXED` that the rules set.
    pub fixed: Option<Parsed<String>>,
    /// The value of a `ROCM_TARGET_LST` that the rules set.
    pub list_file: Option<Parsed<String>>,
}

impl ListSettings {
    /// The options of a call or of the fragment, with a list that the rules fix as `--targets`.
    pub(super) fn with_fixed_list(&self, options: Option<&Options>) -> Parsed<Options> {
        let Some(options) = options else {
            return Parsed::Unknown;
        };
        let fixed = self
            .fixed
            .as_ref()
            .and_then(Parsed::valid)
            .filter(|text| !text.trim().is_empty());
        let source = ListSource::new(options, fixed.cloned(), None);
        let is_all_known = !matches!(self.fixed, Some(Parsed::Unknown)) && self.list_file.is_none();
        match &source {
            ListSource::Text(_, text) => Parsed::Valid(Options {
                targets: Some(text.clone()),
                filters: source.in_effect(&options.filters),
                ..Options::default()
            }),
            ListSource::Distribution if is_all_known => Parsed::Valid(options.clone()),
            _ => Parsed::Unknown,
        }
    }
}

/// `--with rocm`, `--with=python3,rocm` and the like.
fn loads_addon(arguments: &[String]) -> bool {
    let line = join(arguments, " ").replace("--with ", "--with=");
    let lists = line
        .split(' ')
        .filter_map(|word| word.strip_prefix("--with="));
    lists
        .flat_map(|list| list.split(','))
        .any(|addon| addon == "rocm")
}
