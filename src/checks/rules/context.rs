//! The quotes and the functions of make that stand around each byte of a line.

#[derive(Clone, Copy, Debug, Default)]
pub struct Context {
    /// The shell's quote that is open.
    pub quote: Option<char>,
    /// Whether a function may respell the text. `$(if ...)` does not.
    pub is_in_function: bool,
    /// Whether it is within `$(...)`, where a comma may end an argument.
    pub is_nested: bool,
}

/// One for each byte of `line`, which is ASCII.
pub fn contexts(line: &str) -> Vec<Context> {
    let (mut all, mut outer) = (Vec::with_capacity(line.len()), Vec::new());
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
                now.is_nested = true;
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
