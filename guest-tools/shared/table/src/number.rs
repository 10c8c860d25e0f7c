//! Numbers as people write them: `£1,200.50`, `(200.25)`, `1.200,50 €`, `15%`.

use unicode_normalization::UnicodeNormalization;

/// A float holds every integer of up to so many digits.
const MAX_DIGITS: usize = 15;
const CURRENCY_SIGNS: &str = "$€£¥₹₩₽₺₪₫₴₦₱฿¢￥";
const CURRENCY_NAMES: &[&str] = &[
    "USD", "EUR", "GBP", "JPY", "CHF", "CAD", "AUD", "NZD", "CNY", "RMB", "HKD", "SGD", "INR",
    "SEK", "NOK", "DKK", "PLN", "CZK", "HUF", "RON", "BRL", "MXN", "ZAR", "TRY", "RUB", "UAH",
    "KRW", "ILS", "AED", "US$", "CA$", "AU$", "NZ$", "HK$", "A$", "C$", "R$", "S$", "kr", "kr.",
    "Kr", "zł", "Kč", "Ft", "Fr.", "lei", "Rs", "Rs.", "руб.", "円", "元",
];

/// What stands before a fraction.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decimal {
    Point,
    Comma,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Number<'a> {
    /// Its value if a point is the decimal sign, and if a comma is. At least one is there.
    pub with_point: Option<f64>,
    pub with_comma: Option<f64>,
    /// A currency, or `%`.
    pub unit: &'a str,
    /// It starts with a zero, or is too long: an account or a phone number.
    pub is_code: bool,
    /// It is written as a program would.
    pub is_plain: bool,
}

impl Number<'_> {
    pub fn value(&self, decimal: Decimal) -> Option<f64> {
        match decimal {
            Decimal::Point => self.with_point.or(self.with_comma),
            Decimal::Comma => self.with_comma.or(self.with_point),
        }
    }

    pub fn is_ambiguous(&self) -> bool {
        self.with_point
            .zip(self.with_comma)
            .is_some_and(|(a, b)| a != b)
    }
}

/// The value of text that can be read in only one way, with no unit.
pub fn plain_number(text: &str) -> Option<f64> {
    parse(text.trim())
        .filter(|number| number.is_plain && !number.is_ambiguous())?
        .with_point
}

/// Most numbers are digits with perhaps a point, and cannot be read another way.
fn simple(text: &str) -> Option<Number<'_>> {
    let digits = text.strip_prefix('-').unwrap_or(text).as_bytes();
    let (mut mantissa, mut point) = (0, None);
    for (place, byte) in digits.iter().enumerate() {
        match byte {
            b'0'..=b'9' if place < MAX_DIGITS => mantissa = 10 * mantissa + u64::from(byte - b'0'),
            b'.' if point.is_none() && place > 0 => point = Some(place),
            _ => return None,
        }
    }
    let decimals = point.map_or(0, |point| digits.len() - point - 1);
    let is_whole = point.is_none() && (digits.len() == 1 || *digits.first()? != b'0');
    // Both are exact, so the quotient is the nearest float.
    let value = mantissa as f64 / 10_u64.pow(decimals as u32) as f64;
    let with_point = Some(if digits.len() < text.len() {
        -value
    } else {
        value
    });
    (is_whole || !matches!(decimals, 0 | 3)).then_some(Number {
        with_point,
        with_comma: with_point.filter(|_| is_whole),
        is_plain: true,
        ..Number::default()
    })
}

pub fn parse(text: &str) -> Option<Number<'_>> {
    simple(text)
        .or_else(|| spelled(text))
        .or_else(|| full_width(text))
}

/// As an East Asian keyboard types it.
fn full_width(text: &str) -> Option<Number<'static>> {
    let narrow = (!text.is_ascii() && text.contains(|c| ('０'..='９').contains(&c)))
        .then(|| String::from_iter(text.nfkc()))?;
    let Number {
        with_point,
        with_comma,
        unit,
        is_code,
        ..
    } = spelled(&narrow)?;
    let unit = ["", "%", "¥", "$"]
        .iter()
        .chain(CURRENCY_NAMES)
        .find(|known| **known == unit)?;
    Some(Number {
        with_point,
        with_comma,
        unit,
        is_code,
        is_plain: false,
    })
}

fn spelled(text: &str) -> Option<Number<'_>> {
    let first = text.find(|c: char| c.is_ascii_digit())?;
    let start = if text[..first].ends_with(['.', ','])
        && !text[..first - 1].ends_with(char::is_alphabetic)
    {
        first - 1
    } else {
        first
    };
    let end = text.rfind(|c: char| c.is_ascii_digit())? + 1;
    let (before, digits, after) = (&text[..start], &text[start..end], &text[end..]);
    let (is_negative, unit) = match (before, after) {
        ("", "") => (false, ""),
        ("-", "") => (true, ""),
        _ => surroundings(before, after)?,
    };
    let scale = if is_negative { -1.0 } else { 1.0 };
    let read = |decimal, group| Some(scale * read(digits, decimal, group, unit == "%")?);
    let is_whole = digits.bytes().all(|byte| byte.is_ascii_digit());
    let with_point = read(b'.', ',');
    let with_comma = if is_whole {
        with_point
    } else {
        read(b',', '.')
    };
    let is_phone = before == "+" && digits.len() > 7 && !digits.contains(['.', ',']);
    let is_code = unit.is_empty()
        && (is_phone
            || (is_whole
                && (digits.len() > MAX_DIGITS || (digits.len() > 1 && text.starts_with('0')))));
    let is_plain = matches!((before, after), ("" | "-", ""))
        && (is_whole || !digits.contains(|c: char| !c.is_ascii_digit() && !".eE+-".contains(c)))
        && with_point.is_some();
    with_point.or(with_comma).map(|_| Number {
        with_point,
        with_comma,
        unit,
        is_code,
        is_plain,
    })
}

/// Whether what stands around the digits makes them negative, and the unit that it names.
fn surroundings<'a>(before: &'a str, after: &'a str) -> Option<(bool, &'a str)> {
    const MINUS: [char; 3] = ['-', '\u{2212}', '\u{2013}'];
    let is_sign = |c: char| c.is_whitespace() || MINUS.contains(&c) || "()+".contains(c);
    // `12.-` is a price with no cents.
    let after = after
        .strip_prefix(['.', ','])
        .map_or(after, |rest| rest.trim_start_matches(MINUS));
    let unit = match (before.trim_matches(is_sign), after.trim_matches(is_sign)) {
        (unit, "") | ("", unit) => unit,
        _ => return None,
    };
    let is_known = unit.is_empty()
        || unit == "%"
        || (unit.chars().count() == 1 && CURRENCY_SIGNS.contains(unit))
        || CURRENCY_NAMES.contains(&unit);
    if !is_known {
        return None;
    }
    let count = |signs: &[char]| before.matches(signs).count() + after.matches(signs).count();
    let (minuses, brackets) = (count(&MINUS), count(&['(', ')']));
    let is_bracketed = brackets == 2 && before.contains('(') && after.contains(')');
    // `65+` is a range, and `CAD-12` a code.
    let is_other = after.contains('+')
        || (before.starts_with(char::is_alphabetic)
            && before.ends_with('-')
            && !before.contains([' ', '$']));
    let is_sound =
        (brackets == 0 || is_bracketed) && minuses + usize::from(is_bracketed) + count(&['+']) <= 1;
    (is_sound && !is_other).then_some((minuses == 1 || is_bracketed, unit))
}

fn read(digits: &str, decimal: u8, group: char, is_percent: bool) -> Option<f64> {
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let (mantissa, exponent) = digits
        .bytes()
        .position(|byte| byte | 0x20 == b'e')
        .map_or((digits, ""), |at| (&digits[..at], &digits[at + 1..]));
    let (whole, fraction) = mantissa
        .bytes()
        .position(|byte| byte == decimal)
        .map_or((mantissa, ""), |at| (&mantissa[..at], &mantissa[at + 1..]));
    // `12E3` is more often a code.
    if !is_digits(fraction) || (!exponent.is_empty() && fraction.is_empty() && is_digits(exponent))
    {
        return None;
    }
    let is_grouped = !is_digits(whole);
    if !is_grouped && !is_percent && (decimal == b'.' || whole.len() == mantissa.len()) {
        return digits
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite());
    }
    let separator = |c: char| c == group || " '\u{2019}\u{A0}\u{202F}\u{2009}".contains(c);
    if is_grouped {
        let groups = Vec::from_iter(whole.split(separator));
        let [first, middle @ .., last] = &groups[..] else {
            return None;
        };
        // In India the middle groups have two digits.
        let is_regular = middle.iter().all(|group| group.len() == 3)
            || (group == ',' && middle.iter().all(|group| group.len() == 2));
        if !(groups.iter().all(|group| is_digits(group))
            && (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && is_regular
            && last.len() == 3)
        {
            return None;
        }
    }
    let exponent = if exponent.is_empty() {
        0
    } else {
        exponent.parse::<i16>().ok()?
    };
    let exponent = i32::from(exponent) - 2 * i32::from(is_percent);
    format!("0{}.{fraction}e{exponent}", whole.replace(separator, ""))
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
}
