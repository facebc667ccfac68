//! Reads the base list, which is the list before any filter is applied.

use crate::diagnostic::{Error, Notes, Place, Result, join};
use crate::input::{Input, MIB};
use crate::machine::Card;
use crate::targets::TargetList;

#[derive(Clone, Debug)]
pub struct BaseList {
    /// The option, variable or suite that gave the list, with the name of the file if there is one.
    /// `--explain` and `--format json` show this text.
    pub origin: String,
    /// The name of the list in a message, such as "sid's list".
    pub title: String,
    pub targets: TargetList,
}

/// The text of a list file. lint needs the text as well as the targets.
#[derive(Clone, Debug)]
pub struct ListFile {
    pub name: String,
    pub text: String,
}

impl ListFile {
    /// Reads a list file. `origin` is the option, variable or suite that led to the file.
    pub fn read(origin: &str, input: &Input) -> Result<Self> {
        let remedy = format!("{origin} needs a readable file with one target on each line");
        let text = input.read_text(MIB);
        Ok(Self {
            name: input.to_string(),
            text: text.map_err(|e| Error::Invalid(format!("{e}; {remedy}")))?,
        })
    }

    pub fn parse(&self, origin: &str) -> Result<BaseList> {
        let (name, targets) = (&self.name, TargetList::parse(&self.text));
        Ok(BaseList {
            origin: format!("{origin} in {name}"),
            title: format!("the list in {name}"),
            targets: targets.map_err(|e| Error::at(Place::new(name, e.line()), e))?,
        })
    }
}

impl BaseList {
    pub fn from_text(origin: &str, text: &str) -> Result<Self> {
        let targets = TargetList::parse(text).map_err(|e| Error::at(origin, e))?;
        Ok(Self::new(origin, targets))
    }

    pub fn from_file(origin: &str, input: &Input) -> Result<Self> {
        ListFile::read(origin, input)?.parse(origin)
    }

    /// Returns the processors of all the `cards`, or only of the card with this number.
    pub fn from_cards(cards: &[Card], number: Option<usize>, notes: &mut Notes) -> Result<Self> {
        let (origin, selected) = match number {
            None => ("--native".to_owned(), Some(cards)),
            Some(number) => (format!("--native={number}"), cards.get(number..=number)),
        };
        let Some(selected) = selected else {
            let all = cards
                .iter()
                .enumerate()
                .map(|(number, card)| format!("{number}: {card}"));
            let (number, all) = (number.unwrap_or_default(), join(all, ", "));
            let problem = format!("{origin}: this machine has no GPU {number}; its GPUs are {all}");
            return Err(Error::Negative(problem));
        };
        for warning in selected.iter().filter_map(Card::warning) {
            notes.warn(warning);
        }
        let targets = selected.iter().map(|card| card.target.clone());
        Ok(Self::new(&origin, targets.collect()))
    }

    fn new(origin: &str, targets: TargetList) -> Self {
        let title = format!("the list from {origin}");
        Self {
            origin: origin.to_owned(),
            title,
            targets,
        }
    }
}
