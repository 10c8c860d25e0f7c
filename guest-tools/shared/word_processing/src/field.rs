//! Word's fields. Most store their result as ordinary text; these are the ones whose instruction
//! says something that the result does not.

use filecell_document::{ObjectKind, SymbolFont, Text};

#[derive(Debug, PartialEq)]
pub enum Field {
    /// The result is a link to this address.
    Link(String),
    /// It has no stored result, and shows this.
    Shows(Text),
    Other,
}

impl Field {
    pub fn parse(instruction: &str) -> Self {
        let words = split(instruction);
        let Some((name, arguments)) = words.split_first() else {
            return Self::Other;
        };
        let option = |switch: &str| {
            let pair = arguments
                .windows(2)
                .find(|pair| pair[0].eq_ignore_ascii_case(switch))?;
            Some(pair[1].as_str())
        };
        match name.to_ascii_uppercase().as_str() {
            "HYPERLINK" => match (address(arguments), option("\\l")) {
                (Some(address), Some(place)) => Self::Link(format!("{address}#{place}")),
                (Some(address), None) => Self::Link(address.into()),
                (None, _) => Self::Other,
            },
            "SYMBOL" => {
                let font = option("\\f").and_then(SymbolFont::named);
                let symbol = arguments.first().and_then(|code| character(code));
                let symbol = symbol.map(|c| font.map_or(c, |font| font.character(c)));
                Self::Shows(
                    symbol
                        .unwrap_or(char::REPLACEMENT_CHARACTER)
                        .to_string()
                        .into(),
                )
            }
            "MACROBUTTON" | "GOTOBUTTON" => {
                Self::Shows(arguments.get(1..).unwrap_or_default().join(" ").into())
            }
            "EQ" => Self::Shows(ObjectKind::EquationField.with(arguments.join(" ")).into()),
            "AUTONUM" | "AUTONUMLGL" | "AUTONUMOUT" | "LISTNUM" => {
                Self::Shows(ObjectKind::AutomaticNumber.bare().into())
            }
            _ => Self::Other,
        }
    }
}

/// The first argument that is not a switch or the value of one.
fn address(arguments: &[String]) -> Option<&str> {
    let mut arguments = arguments.iter();
    while let Some(argument) = arguments.next() {
        match argument.to_ascii_lowercase().as_str() {
            "\\l" | "\\o" | "\\t" | "\\*" => drop(arguments.next()),
            "\\m" | "\\n" | "\\h" | "" => {}
            _ => return Some(argument),
        }
    }
    None
}

fn character(code: &str) -> Option<char> {
    let code = match code.strip_prefix("0x") {
        Some(hexadecimal) => u32::from_str_radix(hexadecimal, 16),
        None => code.parse(),
    };
    char::from_u32(code.ok()?)
}

/// The words of an instruction. Within quotes, a backslash escapes a quote or itself.
fn split(instruction: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut rest = instruction.chars().peekable();
    while let Some(first) = rest.find(|c| !c.is_whitespace()) {
        let mut word = String::new();
        if first == '"' {
            while let Some(c) = rest.next().filter(|c| *c != '"') {
                let escaped = rest.next_if(|next| c == '\\' && matches!(next, '\\' | '"'));
                word.push(escaped.unwrap_or(c));
            }
        } else {
            word.push(first);
            while let Some(c) = rest.next_if(|c| !c.is_whitespace() && *c != '"') {
                word.push(c);
            }
        }
        words.push(word);
    }
    words
}

#[cfg(test)]
mod tests {
    use super::Field::{self, Link, Other, Shows};

    #[test]
    fn instructions_say_what_their_results_do_not() {
        for (instruction, expected) in [
            (
                r#" HYPERLINK "https://a.org/x y" \o "tip" "#,
                Link("https://a.org/x y".into()),
            ),
            (
                r#"hyperlink \l "top" https://a.org"#,
                Link("https://a.org#top".into()),
            ),
            (
                r#"HYPERLINK"\\\\server\\a.doc""#,
                Link(r"\\server\a.doc".into()),
            ),
            (r#"HYPERLINK \l "_Toc1""#, Other),
            (r#"SYMBOL 109 \f "Symbol" \s 10"#, Shows("μ".into())),
            ("MACROBUTTON NoMacro Your name", Shows("Your name".into())),
            (r"PAGEREF _Toc1 \h", Other),
            ("", Other),
        ] {
            assert_eq!(Field::parse(instruction), expected);
        }
    }
}
