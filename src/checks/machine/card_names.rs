//! Finds the target for the name of a card, such as "RX 7900 XTX", in data/cards.tsv.
//!
//! A wrong target is worse than a refusal, and names that look alike may be generations apart. So
//! this module never matches or suggests a card with another model number.

use indexmap::IndexSet;

use crate::diagnostic::{join, quote};
use crate::targets::Target;
use crate::targets::suggest::product;

const ASK_ROCMINFO: &str = "give the target that rocminfo prints";
const ASK_NVIDIA_SMI: &str = "give the compute capability from 'nvidia-smi --query-gpu=compute_cap --format=csv', such as sm_86 for 8.6";

/// The words that drivers and shops add to a card's name.
const IGNORED_WORDS: [&str; 10] = [
    "amd", "radeon", "instinct", "(tm)", "graphics", "series", "vf", "hf", "mxgpu", "oem",
];

const NVIDIA_BRANDS: [&str; 8] = [
    "nvidia", "geforce", "tesla", "quadro", "titan", "jetson", "rtx", "gtx",
];

/// The product lines whose series are recognised. A bare number is never a series, because the
/// Radeon 610 and the Radeon 610M are generations apart.
const PRODUCT_LINES: [&str; 3] = ["mi", "rx", "pro"];

#[derive(Clone, Copy)]
struct KnownCard {
    target: &'static str,
    name: &'static str,
}

/// Returns the target of the card or series that `text` means, and the name to show for it. The
/// error is a message for the user.
pub fn target_of_card(text: &str) -> Result<(Target, String), String> {
    let (target, name) = target_of_first_name(text)?;
    // lspci prints several names, such as "RX 6800/6800 XT". The known ones must have one target.
    let mut others = text.split('/').skip(1).flat_map(target_of_first_name);
    match others.find(|(other, _)| *other != target) {
        Some((other, _)) => Err(format!(
            "{} may be {target} or {other}; {ASK_ROCMINFO}",
            quote(text)
        )),
        None => Ok((target, name)),
    }
}

fn target_of_first_name(text: &str) -> Result<(Target, String), String> {
    let (wanted, quoted) = (simplified(text), quote(text));

    // People leave out "RX" and "Pro". But the "Radeon 7800M Series" that a driver prints is ten
    // years older than the RX 7800M.
    let may_lack_prefix = !text.to_ascii_lowercase().contains("series");
    let mut cards = cards_where(|name| name == wanted);
    if cards.is_empty() && may_lack_prefix {
        cards =
            cards_where(|name| matches!(name.strip_suffix(&wanted), Some("rx" | "pro" | "aipro")));
    }
    match cards[..] {
        [] => {}
        [card] => return Ok((Target::named(card.target), card.name.to_owned())),
        _ => {
            let targets = join(targets_of(&cards), " or ");
            return Err(format!("{quoted} may be {targets}; {ASK_ROCMINFO}"));
        }
    }

    if PRODUCT_LINES.iter().any(|line| wanted.starts_with(line)) {
        // The series RX 7900 consists of the RX 7900 XT, the RX 7900 GRE and so on.
        let series = cards_where(|name| up_to_model_number(name) == Some(&wanted));
        if let [target] = targets_of(&series)[..]
            && let Some(name) = up_to_model_number(series[0].name)
        {
            return Ok((Target::named(target), format!("{name} series")));
        }
        // The table may lack some cards of a whole generation, such as MI400, so even a generation
        // with one known target is refused.
        let cards = match series[..] {
            [] => cards_where(|name| is_in_generation(name, &wanted)),
            _ => series,
        };
        if !cards.is_empty() {
            return Err(format!(
                "{quoted} is a series of cards, and yours may be {}; \
                 give the card's full name, or {ASK_ROCMINFO}",
                join(targets_of(&cards), " or ")
            ));
        }
    }
    Err(nvidia_message(text).unwrap_or_else(|| unknown_card_message(text)))
}

/// True if `text` starts like a target, so that it is more likely a mistyped target than a card.
pub fn resembles_target(text: &str) -> bool {
    let name = simplified(text);
    name.len() > 64
        || ["gf", "gx", "sm", "compute"]
            .iter()
            .any(|start| name.starts_with(start))
}

/// Returns the message for a name that is recognisably NVIDIA's.
fn nvidia_message(text: &str) -> Option<String> {
    let (name, quoted) = (text.to_ascii_lowercase(), quote(text));
    let problem = "only AMD's cards are known by name";
    match product(&name.replace("tesla", "")) {
        Some(row) if row.name.starts_with("sm_") => {
            Some(format!("{problem}; for {quoted}, write {}", row.name))
        }
        _ if NVIDIA_BRANDS.iter().any(|brand| name.contains(brand)) => {
            Some(format!("{problem}; for {quoted}, {ASK_NVIDIA_SMI}"))
        }
        _ => None,
    }
}

/// Returns the message for any other unknown name. It lists the cards with the same model number.
fn unknown_card_message(text: &str) -> String {
    let (wanted, quoted) = (simplified(text), quote(text));
    let has_same_number = |name: &str| {
        let omitted = up_to_model_number(name)?.strip_suffix(up_to_model_number(&wanted)?)?;
        Some(!omitted.contains(|c: char| c.is_ascii_digit()))
    };
    let similar = cards_where(|name| has_same_number(name) == Some(true));
    if similar.is_empty() {
        return format!(
            "{quoted} is not a known card; for an AMD card, {ASK_ROCMINFO}; \
             for an NVIDIA card, {ASK_NVIDIA_SMI}"
        );
    }
    let similar = similar
        .iter()
        .map(|card| format!("{} ({})", card.name, card.target));
    format!(
        "{quoted} is not a known card, and the nearest are {}; \
         if yours is none of them, {ASK_ROCMINFO}",
        join(similar, ", ")
    )
}

/// Returns the cards whose simplified name `matches`.
fn cards_where(matches: impl Fn(&str) -> bool) -> Vec<KnownCard> {
    let rows = include_str!("../../../data/cards.tsv")
        .lines()
        .filter_map(|line| line.split_once('\t'));
    let cards = rows.flat_map(|(target, names)| {
        names
            .split(", ")
            .map(move |name| KnownCard { target, name })
    });
    cards
        .filter(|card| matches(&simplified(card.name)))
        .collect()
}

fn targets_of(cards: &[KnownCard]) -> Vec<&'static str> {
    let targets: IndexSet<_> = cards.iter().map(|card| card.target).collect();
    targets.into_iter().collect()
}

/// Returns the part of a name that identifies the card, in lower case and without spaces or hyphens:
/// "AMD Instinct MI-210 64GB" gives "mi210". Of "MI60 / MI50", only the first name counts.
fn simplified(name: &str) -> String {
    let name = name.split('/').next().unwrap_or(name).to_ascii_lowercase();
    let is_memory_size = |word: &&str| {
        word.strip_suffix("gb")
            .is_some_and(|size| size.parse::<u16>().is_ok())
    };
    let words = name.split(|c: char| c.is_whitespace() || c == '-');
    let name = join(words.filter(|word| !is_memory_size(word)), "");
    IGNORED_WORDS
        .iter()
        .fold(name.replace('™', ""), |name, word| name.replace(word, ""))
}

/// Returns "RX 7900" for "RX 7900 XT", and `None` for a name without a number.
fn up_to_model_number(name: &str) -> Option<&str> {
    let from_number = &name[name.find(|c: char| c.is_ascii_digit())?..];
    name.strip_suffix(from_number.trim_start_matches(|c: char| c.is_ascii_digit()))
}

/// True if `generation` ends in a round number, such as "rx7000", that covers the card `name`.
fn is_in_generation(name: &str, generation: &str) -> bool {
    generation.ends_with("00")
        && name.starts_with(generation.trim_end_matches('0'))
        && up_to_model_number(name).is_some_and(|model| model.len() == generation.len())
}
