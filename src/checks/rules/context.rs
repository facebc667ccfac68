//! Works out which quotes and which functions of make enclose each byte of a line.

#[derive(Clone, Copy, Debug, Default)]
pub struct Context {
    /// The shell's quote character, if the byte is inside quotes.
    pub quote: Option<char>,
    /// True inside a make function that may change the text, such as `$(subst ...)`. `$(if ...)`
    /// does not count, because it only chooses between texts.
    pub is_in_function: bool,
    /// True inside any `$(...)`, where a comma may end an argument.
    pub is_nested: bool,
}

/// Returns the context of each byte of `line`, which must be ASCII.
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
