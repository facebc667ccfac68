//! Finds the lists of targets in debian/rules: hardcoded lists, calls that print a list, and the
//! variables of the make fragment.

use std::ops::Range;

use lazy_regex::regex;

use super::lines::{Line, Lines};
use crate::checks::targets::CMAKE_VARIABLES;
use crate::diagnostic::join;
use crate::format::{Format, Listing};
use crate::query::Options;
use crate::query::list_source::PRESET;
use crate::query::options::{parse_words, split_words};
use crate::targets::{AMDGPU_TARGETS, CMAKE_HIP_ARCHITECTURES, GPU_TARGETS};

const OFFLOAD_FLAG: &str = "--offload-arch=";

/// The variables that the make fragment sets, and how each one spells the list.
pub const SPELLINGS: [(&str, Spelling); 5] = [
    (PRESET, Spelling::Joined(' ')),
    ("ROCM_TARGET_ARCHS_COMMAS", Spelling::Joined(',')),
    ("ROCM_TARGET_ARCHS_CMAKE", Spelling::Joined(';')),
    ("ROCM_TARGET_ARCHS_CMAKE_FLAGS", Spelling::CmakeFlags),
    ("ROCM_TARGET_ARCHS_OFFLOAD_FLAGS", Spelling::OffloadFlags),
];

/// A place in debian/rules that stands for a list of targets.
#[derive(Debug)]
pub struct List {
    pub range: Range<usize>,
    pub origin: Origin,
    pub spelling: Spelling,
    /// The option or variable that has this list as its whole value.
    pub setting: Option<Setting>,
}

#[derive(Debug)]
pub enum Origin {
    /// A hardcoded list. The text has the targets as they are written, with spaces between them.
    Literal(String),
    Call(Box<Call>),
    /// One of the make fragment's variables.
    Fragment,
}

/// A call of this program, or of rocm-target-arch, that prints a list.
#[derive(Debug)]
pub struct Call {
    /// True for rocm-target-arch, the program of pkg-rocm-tools. False for this program.
    pub is_rocm_target_arch: bool,
    /// True for `$(shell ...)` and `!=`. False if the shell runs the call as part of a recipe.
    pub is_run_by_make: bool,
    /// True if the call is all that a `$(shell ...)` contains.
    pub is_plain: bool,
    /// `None` if the line does not show which list the call prints: a variable stands among the
    /// options, or the command sets a variable in the call's environment.
    pub options: Option<Result<Options, String>>,
}

/// How the targets of a list are written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// The targets with this character between them.
    Joined(char),
    /// A hardcoded list of one target, which shows no separator.
    Single,
    /// An `--offload-arch=` flag for each target.
    OffloadFlags,
    /// The whole `-D` option for this CMake variable.
    Definition(&'static str),
    /// The `-D` options for all three of CMake's variables for targets.
    CmakeFlags,
    Unknown,
}

/// `NAME=VALUE` in a command, or an assignment of make.
#[derive(Clone, Debug)]
pub struct Setting {
    /// The name, such as `-DGPU_TARGETS`, `--offload-arch` or `PYTORCH_ROCM_ARCH`.
    pub name: String,
    /// The range of the whole word, with the name and any quotes. For an assignment of make, this
    /// is the range of the value alone.
    pub word: Range<usize>,
    pub is_assignment: bool,
}

impl Setting {
    /// True if this is one of the three options that give CMake its targets.
    pub fn is_for_cmake(&self) -> bool {
        let name = self.name.strip_prefix("-D");
        name.is_some_and(|name| CMAKE_VARIABLES.contains(&name))
    }

    fn of_word(name: &str, word: Range<usize>) -> Self {
        Self {
            name: name.to_owned(),
            word,
            is_assignment: false,
        }
    }

    /// Returns the setting whose value starts at `offset`. The `word` of the result ends at
    /// `offset`.
    pub fn before(lines: &Lines, offset: usize) -> Option<Self> {
        let text = &lines.text[..offset];
        let head = text.strip_suffix(['"', '\'']).unwrap_or(text);
        let head = head.strip_suffix('=')?;
        let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_-:.".contains(c);
        let mut start = head.trim_end_matches(is_in_name).len();
        if head[..start].ends_with("-D ") {
            start -= "-D ".len();
        }
        let mut name = head[start..].replace(' ', "");
        if name.starts_with("-D") {
            // A type may follow, as in -DGPU_TARGETS:STRING.
            name.truncate(name.find(':').unwrap_or(name.len()));
        }
        (!name.is_empty()).then(|| Self::of_word(&name, start..offset))
    }

    /// Returns the setting that has the text at `value` as its whole value.
    pub fn around(lines: &Lines, value: &Range<usize>) -> Option<Self> {
        if let Some(assignment) = lines.at(value.start).assignment() {
            let Range { start, end } = assignment.value;
            let quotes = usize::from(lines.text[start..].starts_with(['"', '\'']));
            if (start + quotes, end) == (value.start, value.end + quotes) {
                return Some(Self {
                    is_assignment: true,
                    ..Self::of_word(&assignment.name, value.clone())
                });
            }
        }
        let Self { name, word, .. } = Self::before(lines, value.start)?;
        let (before, after) = (&lines.text[..word.start], &lines.text[value.end..]);
        let word =
            match lines.contexts[value.start].quote {
                Some(quote) if lines.text[..value.start].ends_with(quote) => after
                    .starts_with(quote)
                    .then_some(word.start..value.end + 1)?,
                Some(quote) if before.ends_with(quote) && after.starts_with(quote) => {
                    word.start - 1..value.end + 1
                }
                _ if ends_word(lines, value) => word.start..value.end,
                _ => return None,
            };
        Some(Self::of_word(&name, word))
    }
}

/// True if the word ends where `value` ends.
fn ends_word(lines: &Lines, value: &Range<usize>) -> bool {
    let context = lines.contexts[value.start];
    match lines.text[value.end..].chars().next() {
        None | Some(' ' | ')') => true,
        Some(',') => context.is_nested,
        Some(';') => context.quote.is_none() && !lines.text[value.end + 1..].starts_with('$'),
        next => next == context.quote,
    }
}

/// Returns every list in the rules, in order. `source` is the file as it is written.
pub fn find(lines: &Lines, source: &str) -> Vec<List> {
    let mut lists = Vec::new();
    for line in &lines.all {
        // Compiling a regular expression takes longer than reading the whole file, so each one is
        // used only on a line that can match.
        let text = lines.text[line.range.clone()].to_ascii_lowercase();
        if text.contains("gfx") || text.contains("amdgcnspirv") {
            lists.extend(literals(lines, line, source));
        }
        if text.contains("rocm-target-arch") {
            lists.extend(calls(lines, line));
        }
        if text.contains("rocm_target_archs") {
            lists.extend(fragment_variables(lines, line));
        }
    }
    lists.sort_by_key(|list| list.range.start);
    lists
}

/// Returns each match of `pattern` in `line`, with its range in the file.
fn matches<'a>(
    lines: &'a Lines,
    line: &Line,
    pattern: &'a lazy_regex::Regex,
) -> impl Iterator<Item = (Range<usize>, lazy_regex::Captures<'a>)> {
    let start = line.range.start;
    let all = pattern.captures_iter(&lines.text[line.range.clone()]);
    all.filter_map(move |found| {
        let whole = found.get(0)?;
        Some((start + whole.start()..start + whole.end(), found))
    })
}

/// Returns the hardcoded lists in `line`, such as `-DGPU_TARGETS="gfx900;gfx906"`.
fn literals(lines: &Lines, line: &Line, source: &str) -> Vec<List> {
    let runs = regex!(
        r"(?x) (?: --offload-arch= )? (?: gfx[0-9][0-9a-zA-Z:+-]* | amdgcnspirv )
           (?: [\ ;,\\]+ (?: --offload-arch= )? (?: gfx[0-9][0-9a-zA-Z:+-]* | amdgcnspirv ) )*"
    );
    let literal = |(range, _): (Range<usize>, _)| {
        let text = &lines.text[range.clone()];
        let items = Vec::from_iter(text.split([' ', ';', ',', '\\']).filter(|i| !i.is_empty()));
        let origin = Origin::Literal(items.join(" ").replace(OFFLOAD_FLAG, ""));
        let mut spelling = spelling_of(&source[range.clone()], &items, line);
        let setting = if text.starts_with(OFFLOAD_FLAG) {
            let are_flags = items.iter().all(|item| item.starts_with(OFFLOAD_FLAG));
            spelling = match spelling {
                Spelling::Single | Spelling::Joined(' ') if are_flags => Spelling::OffloadFlags,
                Spelling::Joined(_) if are_flags => Spelling::Unknown,
                other => other,
            };
            let name = OFFLOAD_FLAG.trim_end_matches('=');
            ends_word(lines, &range).then(|| Setting::of_word(name, range.clone()))?
        } else {
            Setting::around(lines, &range)?
        };
        let is_pattern = is_searched_for(lines, line, setting.word.start);
        (!is_pattern).then_some(List {
            range,
            origin,
            spelling,
            setting: Some(setting),
        })
    };
    let kokkos = regex!(r"(-DKokkos_ARCH_AMD_(GFX[0-9A-F]+))[A-Z_:]*=(?:ON|On|on|TRUE|1)");
    let of_kokkos = matches(lines, line, kokkos).map(|(range, found)| List {
        origin: Origin::Literal(found[2].to_owned()),
        spelling: Spelling::Unknown,
        setting: Some(Setting::of_word(&found[1], range.clone())),
        range,
    });
    let literals = matches(lines, line, runs).filter_map(literal);
    literals.chain(of_kokkos).collect()
}

/// Returns the offset of the text that stands before `at` in `line`, and that text. Only the last
/// 500 bytes are returned, so that a huge line with many lists still takes linear time.
fn text_before<'a>(lines: &'a Lines, line: &Line, at: usize) -> (usize, &'a str) {
    let start = line.range.start.max(at.saturating_sub(500));
    (start, &lines.text[start..at])
}

/// True if the offset `at` lies in the arguments of sed or grep. Those programs search for the text,
/// so `grep -- --offload-arch=gfx90a build.log` gives no target to the build.
pub fn is_searched_for(lines: &Lines, line: &Line, at: usize) -> bool {
    const SEARCHERS: [&str; 5] = ["sed", "grep", "egrep", "fgrep", "zgrep"];
    const WORD_ENDS: [char; 9] = [' ', '"', '\'', '(', ')', '`', ';', '&', '|'];
    let (mut offset, before) = text_before(lines, line, at);
    let (mut is_searching, mut is_in_backticks) = (false, false);
    // A nested command, as in `"$(shell grep ...)"`, ends at its parenthesis or backtick. The quote
    // that was open at its start does not count inside it.
    let (mut outer_commands, mut outer_quote) = (Vec::new(), None);
    for piece in before.split_inclusive(WORD_ENDS) {
        let word = piece.trim_end_matches(WORD_ENDS);
        let ending = &piece[word.len()..];
        offset += piece.len();
        // The quote is that of the piece's last byte, and a closing quote counts as quoted.
        let quote = lines.contexts[offset - 1].quote;
        let is_quoted = quote != outer_quote;

        let program = word
            .trim_start_matches(['@', '-'])
            .trim_start_matches("/usr");
        is_searching |= !is_quoted && SEARCHERS.contains(&program.trim_start_matches("/bin/"));
        is_in_backticks ^= ending == "`";
        match (ending, is_in_backticks) {
            ("(", _) if is_quoted && !word.ends_with('$') => {}
            (")", _) if is_quoted => {}
            ("(", _) | ("`", true) => {
                outer_commands.push((is_searching, outer_quote));
                outer_quote = quote;
            }
            (")", _) | ("`", false) => {
                (is_searching, outer_quote) = outer_commands.pop().unwrap_or((is_searching, None));
            }
            (";" | "&" | "|", _) if !is_quoted => is_searching = false,
            _ => {}
        }
    }
    is_searching
}

fn spelling_of(written: &str, items: &[&str], line: &Line) -> Spelling {
    // make turns a continued line end into a space. In a recipe the shell gets the line end
    // instead, and drops it.
    let line_end = if line.is_recipe() { "" } else { " " };
    let text = written.replace('\r', "").replace("\\\n\t", line_end);
    let text = join(text.replace("\\\n", line_end).split_whitespace(), " ");
    let is_used = |separator: &char| items.join(&separator.to_string()) == text;
    match [' ', ';', ','].into_iter().find(is_used) {
        _ if items.len() == 1 => Spelling::Single,
        Some(separator) => Spelling::Joined(separator),
        None => Spelling::Unknown,
    }
}

/// Returns the calls in `line`, such as `$(shell rocm-target-arch --sep ';')`.
fn calls(lines: &Lines, line: &Line) -> Vec<List> {
    let pattern = regex!(
        r#"(?x) (?<opening> \$\(shell\  | \$\$\( | ` | != | [;&|] | ^\ [\ @+-]* ) \ *
           (?<variables> (?: env\ + )? (?: [A-Za-z_][0-9A-Za-z_]*=
               (?: '[\ -&(-~]*' | "[\ !\#-~]*" | \$\([\ -(*-~]*\) | [0-9A-Za-z_.,:=+/${}-] )* \ + )* )
           (?: /usr/bin/ )? rocm-target-arch(?<s> s? )
           (?<arguments> (?: \ (?: '[\ -&(-~]*' | "[\ !\#-~]*" | \\[\ -~] | [\ 0-9A-Za-z_.,:=+/-] )* )? )
           (?<next> [)`$] | (?-u:\b) | )"#
    );
    let call = |(mut range, found): (Range<usize>, lazy_regex::Captures)| {
        let (opening, arguments) = (&found["opening"], &found["arguments"]);
        let words = split_words(arguments.trim_end_matches(" 2")).ok()?;
        let is_subcommand = words.first().is_some_and(|word| !word.starts_with('-'));
        let is_help = |word: &String| ["-h", "--help", "-V", "--version"].contains(&word.as_str());
        if is_subcommand || words.iter().any(is_help) {
            return None;
        }
        let is_known = &found["next"] != "$" && !arguments.contains('$');
        let listing = is_known.then(|| parse_words::<Listing>(&words));
        let is_closed = matches!(
            (opening, &found["next"]),
            ("$(shell " | "$$(", ")") | ("`", "`")
        );
        // A variable in the call's environment may replace the list, as in `ROCM_TARGET_LST=x ...`.
        let (_, before) = text_before(lines, line, range.start);
        let has_own_environment =
            !found["variables"].is_empty() || before.contains("export ROCM_TARGET_");
        let call = Call {
            is_rocm_target_arch: found["s"].is_empty(),
            is_run_by_make: matches!(opening, "$(shell " | "!="),
            is_plain: is_closed && opening == "$(shell " && found["variables"].is_empty(),
            options: match listing.clone() {
                Some(Ok(_)) if has_own_environment => None,
                listing => listing.map(|listing| Ok(listing?.options)),
            },
        };
        let spelling = match listing {
            Some(Ok(listing)) if is_closed => printed_by(&listing, call.is_rocm_target_arch),
            _ => Spelling::Unknown,
        };
        range.start += opening.len() - opening.trim_start().len();
        Some(List {
            setting: Setting::around(lines, &range),
            range,
            origin: Origin::Call(Box::new(call)),
            spelling,
        })
    };
    matches(lines, line, pattern).filter_map(call).collect()
}

/// Returns how a call with these arguments spells its list.
fn printed_by(listing: &Listing, is_rocm_target_arch: bool) -> Spelling {
    match (listing.separator(), listing.format.unwrap_or(Format::Plain)) {
        // rocm-target-arch passes the separator to tr(1), which uses only its first character.
        (Some(text), _) if is_rocm_target_arch || text.len() == 1 => text
            .chars()
            .next()
            .map_or(Spelling::Unknown, Spelling::Joined),
        (Some(_), _) => Spelling::Unknown,
        (_, Format::Plain) => Spelling::Joined(' '),
        (_, Format::Cmake) => Spelling::Joined(';'),
        (_, Format::OffloadArch) => Spelling::OffloadFlags,
        (_, Format::GpuTargets) => Spelling::Definition(GPU_TARGETS),
        (_, Format::AmdgpuTargets) => Spelling::Definition(AMDGPU_TARGETS),
        (_, Format::CmakeHipArchitectures) => Spelling::Definition(CMAKE_HIP_ARCHITECTURES),
        _ => Spelling::Unknown,
    }
}

/// Returns the references in `line` to the variables of the make fragment.
fn fragment_variables(lines: &Lines, line: &Line) -> Vec<List> {
    let text = &lines.text[line.range.clone()];
    let output = |(index, _): (usize, &str)| {
        let inside = text[index + 1..].strip_prefix(['(', '{'])?;
        let (name, spelling) = SPELLINGS.into_iter().find(|(name, _)| {
            let after_name = inside.strip_prefix(name);
            after_name.is_some_and(|it| it.starts_with([')', '}']))
        })?;
        let start = line.range.start + index;
        let range = start..start + name.len() + "$()".len();
        Some(List {
            setting: Setting::around(lines, &range),
            range,
            origin: Origin::Fragment,
            spelling,
        })
    };
    text.match_indices('$').filter_map(output).collect()
}
