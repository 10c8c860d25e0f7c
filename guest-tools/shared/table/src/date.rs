//! Dates as people write them, with or without a time.

use jiff::civil;
use std::fmt::Write;

/// Each month in English, German, French, Spanish, Italian, Dutch and Portuguese. Three letters of
/// one will do, if they fit no other month.
const MONTHS: [&str; 12] = [
    "january januar jänner janvier enero gennaio januari janeiro",
    "february februar février fevrier febrero febbraio februari fevereiro",
    "march märz mrz mars marzo maart mrt março",
    "april avril abril aprile",
    "may mai mayo maggio mei maio",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
];
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";
const MAX_BYTES: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    DayFirst,
    MonthFirst,
}

#[derive(Debug)]
pub struct Date {
    /// At least one is there. They are the same where the spelling leaves no choice.
    pub day_first: Option<civil::Date>,
    pub month_first: Option<civil::Date>,
    /// As it follows an ISO date. Empty at midnight.
    time: String,
    pub has_short_year: bool,
    pub is_iso: bool,
}

impl Date {
    pub fn is_ambiguous(&self) -> bool {
        self.day_first
            .zip(self.month_first)
            .is_some_and(|(a, b)| a != b)
    }

    pub fn iso(&self, order: Order) -> Option<String> {
        let day = match order {
            Order::DayFirst => self.day_first.or(self.month_first),
            Order::MonthFirst => self.month_first.or(self.day_first),
        }?;
        Some(format!("{day}{}", self.time))
    }
}

/// A day that is already written as `2026-03-25`, as most are.
pub fn iso_day(text: &str) -> Option<civil::Date> {
    let [a, b, c, d, b'-', e, f, b'-', g, h] = *text.as_bytes() else {
        return None;
    };
    let pair = |tens: u8, ones: u8| {
        (tens.is_ascii_digit() && ones.is_ascii_digit())
            .then(|| (10 * (tens - b'0') + (ones - b'0')) as i8)
    };
    let century = pair(a, b).filter(|century| (10..30).contains(century))?;
    civil::Date::new(
        100 * i16::from(century) + i16::from(pair(c, d)?),
        pair(e, f)?,
        pair(g, h)?,
    )
    .ok()
}

pub fn parse(text: &str) -> Option<Date> {
    if let day @ Some(_) = iso_day(text) {
        return Some(Date {
            day_first: day,
            month_first: day,
            time: String::new(),
            has_short_year: false,
            is_iso: true,
        });
    }
    if !(6..=MAX_BYTES).contains(&text.len()) || text.bytes().filter(u8::is_ascii_digit).count() < 3
    {
        return None;
    }
    let (day, time) = match text.find(':') {
        Some(colon) => {
            let start = text[..colon]
                .trim_end_matches(|c: char| c.is_ascii_digit())
                .len();
            (
                text[..start]
                    .strip_suffix([' ', 'T'])?
                    .trim_end_matches([' ', ',']),
                clock(&text[start..])?,
            )
        }
        None => (text, String::new()),
    };
    let is_separator = |c: char| " ./-,\u{A0}年月日".contains(c);
    let mut parts = day
        .split(is_separator)
        .filter(|part| !part.is_empty() && !matches!(*part, "de" | "of"));
    let mut first = parts.next()?;
    if first.len() >= 3
        && WEEKDAYS.split(' ').any(|name| {
            name.get(..first.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(first))
        })
    {
        first = parts.next()?;
    }
    let (second, third) = (
        parts.next()?,
        parts.next().filter(|_| parts.next().is_none())?,
    );
    let small = |part: &str| {
        let digits = ["st", "nd", "rd", "th", "er"]
            .iter()
            .find_map(|ending| part.strip_suffix(ending))
            .unwrap_or(part);
        (digits.len() <= 2 && !digits.starts_with('+')).then(|| digits.parse::<i8>().ok())?
    };
    let is_iso = first.len() == 4
        && first.starts_with(|c: char| c.is_ascii_digit())
        && small(first).is_none();
    let year = if is_iso { first } else { third };
    let has_short_year = year.len() == 2;
    let year = match (year.len(), year.parse::<u16>().ok()? as i16) {
        (2, year @ ..69) => 2000 + year,
        (2, year) => 1900 + year,
        (4, year @ (1000..=2999 | 9999)) => year,
        _ => return None,
    };
    let make = |month: Option<i8>, day: Option<i8>| civil::Date::new(year, month?, day?).ok();
    let only = |date| (date, date);
    // Numbers alone need the same sign between them, and `1.2.10` is a version.
    let sign = day.chars().find(|c| is_separator(*c))?;
    let is_regular = sign == '年'
        || (sign != ' '
            && sign != ','
            && day.matches(sign).count() >= 2
            && !(sign == '.' && has_short_year && day.len() < 8));
    let (day_first, month_first) = match (small(first), small(second)) {
        (_, None) if is_iso => only(make(month(second), small(third))),
        (day, None) => only(make(month(second), day)),
        (None, day) if !is_iso => only(make(month(first), day)),
        _ if !is_regular => return None,
        (_, month) if is_iso => only(make(month, small(third))),
        // Wherever dates have points, the day is first.
        (day, month) if sign == '.' && make(month, day).is_some() => only(make(month, day)),
        (first, second) => (make(second, first), make(first, second)),
    };
    day_first.or(month_first).map(|_| Date {
        day_first,
        month_first,
        time,
        has_short_year,
        is_iso,
    })
}

fn month(word: &str) -> Option<i8> {
    let word = word.to_lowercase();
    let mut fitting = (1..).zip(MONTHS).filter(|(_, names)| {
        word.len() >= 3 && names.split(' ').any(|name| name.starts_with(&word))
    });
    fitting
        .next()
        .filter(|_| fitting.next().is_none())
        .map(|(number, _)| number)
}

/// `9:30 pm` becomes ` 21:30:00`. A zone is kept.
fn clock(text: &str) -> Option<String> {
    let (digits, rest) = text.split_at(
        text.find(|c: char| !c.is_ascii_digit() && !":.".contains(c))
            .unwrap_or(text.len()),
    );
    let (digits, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut fields = digits.split(':').map(|field| field.parse::<u8>().ok());
    let (mut hour, minute, second) = (
        fields.next()??,
        fields.next()??,
        fields.next().unwrap_or(Some(0))?,
    );
    let mut zone = String::new();
    match &*rest.trim().to_ascii_uppercase().replace(['.', ':'], "") {
        "" | "Z" | "UTC" | "GMT" | "+00" | "+0000" => {}
        half @ ("AM" | "PM") if hour <= 12 => hour = hour % 12 + if half == "PM" { 12 } else { 0 },
        offset
            if offset.starts_with(['+', '-'])
                && matches!(offset.len(), 3 | 5)
                && offset[1..].bytes().all(|byte| byte.is_ascii_digit()) =>
        {
            zone = format!("{}:{:0<2}", &offset[..3], &offset[3..]);
        }
        _ => return None,
    }
    let fraction = fraction.trim_end_matches('0');
    if hour > 23
        || minute > 59
        || second > 59
        || fields.next().is_some()
        || !fraction.bytes().all(|byte| byte.is_ascii_digit())
    {
        return None;
    }
    let mut time = String::new();
    if (hour, minute, second, fraction, &*zone) != (0, 0, 0, "", "") {
        let point = if fraction.is_empty() { "" } else { "." };
        let _ = write!(
            time,
            " {hour:02}:{minute:02}:{second:02}{point}{fraction}{zone}"
        );
    }
    Some(time)
}
