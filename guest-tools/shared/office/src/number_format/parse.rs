//! Reading a format's code, such as `[$£-809]#,##0.00;[Red]-0`.

use super::{Affixes, Digits, Kind, NumberFormat, Section, time};
use std::cmp::Ordering::{self, Equal, Greater, Less};

/// Excel's own limit. It keeps what one cell can grow to in bounds.
const MAX_CODE_BYTES: usize = 1024;

#[derive(Clone, PartialEq)]
enum Token {
    /// Quoted, escaped, or a currency in brackets.
    Literal(String),
    /// A character whose meaning depends on the rest of the section.
    Bare(char),
    /// `0`, `#` or `?`.
    Digit(char),
    General,
    /// `[h]`, `[m]` or `[s]`.
    Elapsed,
    Condition(f64, &'static [Ordering]),
}

impl NumberFormat {
    /// Any code gives a format. What makes no sense in it is taken for words.
    pub fn parse(code: &str) -> Self {
        let mut format = Self::default();
        let tokens = tokens(&code[..code.floor_char_boundary(MAX_CODE_BYTES)]);
        if tokens.is_empty() {
            return format;
        }
        for (index, tokens) in tokens.split(|token| *token == Token::Bare(';')).enumerate() {
            match tokens.iter().position(|token| *token == Token::Bare('@')) {
                Some(place) => format.text = affixes(&tokens[..place], &tokens[place + 1..]),
                None if index == 3 => format.hides_text = tokens.is_empty(),
                None => format.sections.push(section(tokens)),
            }
        }
        format
    }
}

fn tokens(mut code: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    while let Some(first) = code.chars().next() {
        if code
            .get(..7)
            .is_some_and(|word| word.eq_ignore_ascii_case("General"))
        {
            tokens.push(Token::General);
            code = &code[7..];
            continue;
        }
        code = &code[first.len_utf8()..];
        let inside;
        match first {
            '"' => {
                (inside, code) = code.split_once('"').unwrap_or((code, ""));
                tokens.push(Token::Literal(inside.into()));
            }
            '[' => {
                (inside, code) = code.split_once(']').unwrap_or((code, ""));
                tokens.extend(bracketed(inside));
            }
            // The last two only pad the cell with the character that follows.
            '\\' | '_' | '*' => {
                (inside, code) = code.split_at(code.ceil_char_boundary(1));
                tokens.extend((first == '\\').then(|| Token::Literal(inside.into())));
            }
            '0' | '#' | '?' => tokens.push(Token::Digit(first)),
            _ => tokens.push(Token::Bare(first)),
        }
    }
    tokens
}

/// `None` for what only changes the look, such as a colour.
fn bracketed(inside: &str) -> Option<Token> {
    const COMPARISONS: [(&str, &[Ordering]); 6] = [
        ("<=", &[Less, Equal]),
        (">=", &[Greater, Equal]),
        ("<>", &[Less, Greater]),
        ("<", &[Less]),
        (">", &[Greater]),
        ("=", &[Equal]),
    ];
    if let Some(currency) = inside.strip_prefix('$') {
        return currency
            .split('-')
            .next()
            .map(|sign| Token::Literal(sign.into()));
    }
    if !inside.is_empty() && inside.chars().all(|c| "hmsHMS".contains(c)) {
        return Some(Token::Elapsed);
    }
    COMPARISONS.into_iter().find_map(|(sign, orders)| {
        Some(Token::Condition(
            inside.strip_prefix(sign)?.trim().parse().ok()?,
            orders,
        ))
    })
}

fn section(tokens: &[Token]) -> Section {
    let condition = tokens.iter().find_map(|token| match token {
        Token::Condition(bound, orders) => Some((*bound, *orders)),
        _ => None,
    });
    let is_number = |token: &Token| matches!(token, Token::Digit(_) | Token::General);
    let first = tokens.iter().position(is_number);
    let last = tokens.iter().rposition(is_number);
    // Letters are a date's only if no digit comes first: `0.00 USD` is an amount, `ss.00` a time.
    let kind = match (
        time(&tokens[..first.unwrap_or(tokens.len())], first.is_some()),
        first.zip(last),
    ) {
        (Some(time), _) => Kind::Time(time),
        (None, Some((first, last))) => Kind::Number(digits(tokens, first, last)),
        (None, None) => Kind::Label(words(tokens)),
    };
    Section { condition, kind }
}

/// `tokens` are those before the first digit, if a digit follows.
fn time(tokens: &[Token], digit_follows: bool) -> Option<time::Format> {
    let has = |letters: &str| {
        tokens
            .iter()
            .any(|token| matches!(token, Token::Bare(c) if letters.contains(*c)))
    };
    let is_duration = tokens.contains(&Token::Elapsed);
    let has_milliseconds = matches!(
        tokens,
        [
            ..,
            Token::Bare('s' | 'S') | Token::Elapsed,
            Token::Bare('.' | ',')
        ]
    );
    let has_clock = is_duration || has("hHsS");
    let has_date = has("yYdD") || (has("mM") && !has_clock);
    let is_time = if digit_follows {
        has_milliseconds
    } else {
        has_clock || has_date
    };
    is_time.then_some(time::Format {
        has_date,
        is_duration,
        has_milliseconds: digit_follows,
    })
}

/// `first` and `last` are the places of the outermost digits.
fn digits(tokens: &[Token], first: usize, last: usize) -> Digits {
    let (before, number, after) = (&tokens[..first], &tokens[first..=last], &tokens[last + 1..]);
    let thousands = after
        .iter()
        .take_while(|token| **token == Token::Bare(','))
        .count();
    // A last point, and the denominator of a fraction such as `?/16`, belong to the number.
    let is_tail = |token: &&Token| matches!(token, Token::Bare(',' | '.' | '/' | '1'..='9'));
    let is_denominator = matches!(after, [Token::Bare('/'), Token::Bare('1'..='9'), ..]);
    let tail = match after.first() {
        Some(Token::Bare('/')) if !is_denominator => 0,
        _ => after.iter().take_while(is_tail).count(),
    };
    let (before, starts_at_point) = match before.split_last() {
        Some((Token::Bare('.'), before)) => (before, true),
        _ => (before, false),
    };
    let percents = tokens
        .iter()
        .filter(|token| **token == Token::Bare('%'))
        .count();
    let mut format = Digits {
        affixes: affixes(before, &after[tail..]),
        shift: 2 * percents as i32 - 3 * thousands as i32,
        ..Digits::default()
    };
    let is_fraction_or_exponent = |token: &Token| matches!(token, Token::Bare('/' | 'E' | 'e'));
    if starts_at_point || is_denominator || number.iter().any(is_fraction_or_exponent) {
        return format;
    }
    let mut pending = String::new();
    for token in number
        .iter()
        .take_while(|token| **token != Token::Bare('.'))
    {
        match token {
            Token::Digit(digit) => {
                format.min_digits += usize::from(*digit == '0');
                format.separators.push(std::mem::take(&mut pending));
            }
            Token::Bare(',') => {}
            other => pending += &words(std::slice::from_ref(other)),
        }
    }
    // Some countries' thousands separators are written as literals.
    let is_grouping = |separator: &String| {
        separator
            .chars()
            .all(|c| c.is_whitespace() || ",.'".contains(c))
    };
    if number[0] != Token::Digit('0') && format.separators.iter().all(is_grouping) {
        format.separators.clear();
    }
    // An accountant's zero is a dash, with blanks where the digits would be.
    if number.iter().all(|token| *token == Token::Digit('?')) {
        format.affixes.before = format.affixes.before.replace('-', "");
    }
    format
}

fn affixes(before: &[Token], after: &[Token]) -> Affixes {
    Affixes {
        before: words(before),
        after: words(after),
    }
}

fn words(tokens: &[Token]) -> String {
    let mut words = String::new();
    for token in tokens {
        match token {
            Token::Literal(text) => words += text,
            Token::Bare(c) => words.push(*c),
            _ => {}
        }
    }
    words
}
