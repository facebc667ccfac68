//! The quotes and the functions of make that stand around each byte of a line.

/// The functions that may give only some of a list's words.
const PICKERS: [&str; 8] = [
    "word ",
    "wordlist ",
    "firstword ",
    "lastword ",
    "filter ",
    "filter-out ",
    "subst gfx",
    "patsubst gfx",
];

#[derive(Clone, Copy, Debug, Default)]
pub struct Context {
    /// The shell's quote that is open.
    pub quote: Option<char>,
    /// Whether a function may respell the text. `$(if ...)` does not.
    pub is_in_function: bool,
    pub is_picked_from: bool,
}

/// One for each byte of `line`, which is ASCII.
pub fn contexts(line: &str) -> Vec<Context> {
    let (mut all, mut outer) = (Vec::new(), Vec::new());
    let (mut now, mut previous) = (Context::default(), ' ');
    for (at, c) in line.char_indices() {
        all.push(now);
        match c {
            '(' | '{' if previous == '$' || !outer.is_empty() => {
                outer.push(now);
                let rest = &line[at + 1..];
                let after_name = rest.trim_start_matches(|c: char| c.is_ascii_lowercase());
                now.is_in_function |=
                    after_name.starts_with([' ', '-']) && !rest.starts_with("if ");
                now.is_picked_from |= PICKERS.iter().any(|name| rest.starts_with(name));
            }
            ')' | '}' => now = outer.pop().unwrap_or(now),
            '"' | '\'' if previous == '\\' => {}
            '"' | '\'' if now.quote.is_none() => now.quote = Some(c),
            _ if now.quote == Some(c) => now.quote = None,
            _ => {}
        }
        previous = c;
    }
    all
}
