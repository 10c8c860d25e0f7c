//! Text as the typed cells of a workbook, with formats that show them as they were written.

use crate::date::{self, Order};
use crate::number::{self, Decimal, Number};
use jiff::civil;

/// Excel counts days from here, and wrongly before March 1900.
const EPOCH: civil::DateTime = civil::date(1899, 12, 30).at(0, 0, 0, 0);
const FIRST_SERIAL: f64 = 61.0;
const MAX_DIGITS: usize = 15;

#[derive(Clone, Debug, PartialEq)]
pub enum Typed {
    Text,
    /// It reads as two different values, so it stays text.
    Doubtful,
    Number {
        value: f64,
        format: String,
    },
    Date {
        serial: f64,
        format: String,
    },
}

/// `has_decimal_point` settles `1,200` where the other cells do not.
pub fn typed_column(texts: &[impl AsRef<str>], has_decimal_point: bool) -> Vec<Typed> {
    let texts = || texts.iter().map(|text| text.as_ref().trim());
    let (mut decimals, mut orders, mut has_codes) = ([false; 2], [false; 2], false);
    for text in texts() {
        if let Some(number) = number::parse(text) {
            decimals = [
                decimals[0] || number.with_comma.is_none(),
                decimals[1] || number.with_point.is_none(),
            ];
            has_codes |= number.is_code;
        } else if let Some(date) = date::parse(text) {
            orders = [
                orders[0] || date.month_first.is_none(),
                orders[1] || date.day_first.is_none(),
            ];
        }
    }
    let decimal = match decimals {
        [false, true] => Some(Decimal::Comma),
        [true, false] => Some(Decimal::Point),
        _ => has_decimal_point.then_some(Decimal::Point),
    };
    let order = (orders[0] != orders[1]).then_some(if orders[0] {
        Order::DayFirst
    } else {
        Order::MonthFirst
    });
    let typed = |text: &str| match (number::parse(text), date::parse(text)) {
        (Some(_), _) if has_codes => None,
        (Some(number), _) if number.is_ambiguous() && decimal.is_none() => Some(Typed::Doubtful),
        (Some(number), _) => typed_number(text, &number, decimal.unwrap_or(Decimal::Point)),
        (_, Some(date)) if date.is_ambiguous() && order.is_none() => Some(Typed::Doubtful),
        (_, date) => typed_date(&date?.iso(order.unwrap_or(Order::DayFirst))?),
    };
    texts()
        .map(|text| typed(text).unwrap_or(Typed::Text))
        .collect()
}

fn typed_number(text: &str, number: &Number<'_>, wanted: Decimal) -> Option<Typed> {
    let (first, last) = (
        text.find(|c: char| c.is_ascii_digit())?,
        text.rfind(|c: char| c.is_ascii_digit())?,
    );
    let digits = &text[first..=last];
    if digits
        .trim_start_matches(['0', '.', ','])
        .bytes()
        .filter(u8::is_ascii_digit)
        .count()
        > MAX_DIGITS
    {
        return None;
    }
    let is_comma =
        number.with_point.is_none() || (wanted == Decimal::Comma && number.with_comma.is_some());
    let (whole, fraction) = digits
        .split_once(if is_comma { ',' } else { '.' })
        .unwrap_or((digits, ""));
    let value = number.value(wanted)?;
    if digits.contains(['e', 'E'])
        || text[..first].ends_with(['.', ','])
        || (number.is_plain && !fraction.ends_with('0') && whole.len() < 12 && fraction.len() != 2)
    {
        return Some(Typed::Number {
            value,
            format: if number.unit == "%" {
                "0.0%"
            } else {
                "General"
            }
            .into(),
        });
    }
    let grouping =
        if whole.bytes().all(|byte| byte.is_ascii_digit()) && matches!(number.unit, "" | "%") {
            "0"
        } else {
            "#,##0"
        };
    let plain = format!(
        "{grouping}{}{}",
        if fraction.is_empty() { "" } else { "." },
        "0".repeat(fraction.len())
    );
    let space = |beside: &str| {
        if beside.contains(char::is_whitespace) {
            " "
        } else {
            ""
        }
    };
    let format = match number.unit {
        "" => plain,
        "%" => plain + "%",
        unit if text[..first].contains(unit) => {
            format!("\"{unit}{}\"{plain}", space(&text[..first]))
        }
        unit => format!("{plain}\"{}{unit}\"", space(&text[last..])),
    };
    Some(Typed::Number { value, format })
}

/// A workbook has no time zones.
fn typed_date(iso: &str) -> Option<Typed> {
    let time = iso.get(10..).filter(|time| !time.contains(['+', '-']))?;
    let serial = iso
        .parse::<civil::DateTime>()
        .ok()?
        .duration_since(EPOCH)
        .as_secs_f64()
        / 86_400.0;
    let format = match time {
        "" => "yyyy-mm-dd",
        _ if time.ends_with(":00") => "yyyy-mm-dd hh:mm",
        _ => "yyyy-mm-dd hh:mm:ss",
    };
    (serial >= FIRST_SERIAL).then(|| Typed::Date {
        serial,
        format: format.into(),
    })
}
