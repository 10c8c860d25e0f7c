//! A spreadsheet's number formats, applied for what they mean and not for how they look.
//!
//! A value keeps all its digits, and gains its currency, unit, percent sign and leading zeros.
//! Rounding, thousands separators and padding are left out, a negative number always has its
//! minus, and dates are ISO dates. The formatting libraries reproduce the look, which loses digits.

mod digits;
mod parse;
mod time;

pub use time::Epoch;

use std::cmp::Ordering;

/// The words on either side of a value.
#[derive(Clone, Default)]
struct Affixes {
    before: String,
    after: String,
}

#[derive(Clone, Default)]
struct Digits {
    affixes: Affixes,
    /// The places that the point moves right: 2 for a percentage, -3 for thousands.
    shift: i32,
    /// Before the point.
    min_digits: usize,
    /// For a code such as a telephone number: what stands before each digit.
    separators: Vec<String>,
}

#[derive(Clone)]
enum Kind {
    Number(Digits),
    Time(time::Format),
    /// Words that are shown in place of the value. With none, the cell looks empty.
    Label(String),
}

/// One of the parts between semicolons.
#[derive(Clone)]
struct Section {
    /// It applies to values that compare to this number in one of these ways.
    condition: Option<(f64, &'static [Ordering])>,
    kind: Kind,
}

/// What a format has made of a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shown {
    Number,
    Date,
    /// The cell looks empty. The number is written all the same.
    Nothing,
}

/// An ISO date as the formats give one: with a space before the time, and no midnight.
pub fn iso_date(stored: &str) -> String {
    stored
        .trim_end_matches('Z')
        .trim_end_matches("T00:00:00")
        .replace('T', " ")
}

/// The default is `General`.
#[derive(Clone, Default)]
pub struct NumberFormat {
    sections: Vec<Section>,
    text: Affixes,
    hides_text: bool,
}

impl NumberFormat {
    /// A format that a file names by its number alone. Only the kind of each matters here.
    pub fn built_in(id: u32) -> Self {
        Self::parse(match id {
            // The currency is that of whoever opens the file.
            5..=8 | 42 | 44 => "\u{A4}0",
            9 | 10 | 67 | 68 => "0%",
            14..=17 | 22 | 27..=31 | 34..=36 | 50..=58 | 71..=74 | 77 | 81 => "y",
            18..=21 | 32 | 33 | 45 | 75 | 76 | 78 => "h",
            46 | 79 => "[h]",
            47 | 80 => "s.0",
            _ => "General",
        })
    }

    pub fn write(&self, out: &mut String, value: f64, epoch: Epoch) -> Shown {
        match self.section(value).map(|section| &section.kind) {
            None => digits::write(out, value, 0),
            Some(Kind::Number(format)) => self.write_number(out, value, format),
            Some(Kind::Time(format)) if format.write(out, value, epoch) => return Shown::Date,
            Some(Kind::Time(_)) => {}
            Some(Kind::Label(label)) => {
                digits::write(out, value, 0);
                match label.trim() {
                    // Accountants write zero as a dash, or as nothing.
                    label if value == 0.0 && !label.contains(char::is_alphabetic) => {}
                    "" => return Shown::Nothing,
                    label => out.extend([" (", label, ")"]),
                }
            }
        }
        Shown::Number
    }

    /// What stands before and after a cell's text.
    pub fn around_text(&self) -> (&str, &str) {
        (&self.text.before, &self.text.after)
    }

    pub fn hides_text(&self) -> bool {
        self.hides_text
    }

    fn section(&self, value: f64) -> Option<&Section> {
        let sections = &self.sections;
        if sections.iter().any(|section| section.condition.is_some()) {
            return sections.iter().find(|section| {
                section.condition.is_none_or(|(bound, orders)| {
                    value
                        .partial_cmp(&bound)
                        .is_some_and(|order| orders.contains(&order))
                })
            });
        }
        let index = match value.partial_cmp(&0.0)? {
            Ordering::Greater => 0,
            Ordering::Less => 1,
            Ordering::Equal => 2,
        };
        sections.get(index).or(sections.first())
    }

    fn write_number(&self, out: &mut String, value: f64, format: &Digits) {
        let Affixes { before, after } = &format.affixes;
        let (mut before, mut after) = (before.clone(), after.clone());
        if value < 0.0 {
            out.push('-');
            // A section for negative numbers has its own way to show the sign.
            if self.sections.len() > 1 {
                if before.contains('(') && after.contains(')') {
                    (before, after) = (before.replacen('(', "", 1), after.replacen(')', "", 1));
                }
                before = before.replace(['-', '\u{2212}'], "");
                after = after.trim_end().trim_end_matches('-').into();
            }
        }
        *out += before.trim_start();
        let mut number = String::new();
        digits::write(&mut number, value.abs(), format.shift);
        let whole = number.find('.').unwrap_or(number.len());
        if !number.contains('e') {
            number.insert_str(0, &"0".repeat(format.min_digits.saturating_sub(whole)));
        }
        if number.bytes().all(|byte| byte.is_ascii_digit()) {
            // Digits fill a code from the right.
            let (count, places) = (number.len(), format.separators.len());
            let unused = places.saturating_sub(count);
            out.extend(format.separators[..unused].iter().map(String::as_str));
            for (index, digit) in number.chars().enumerate() {
                let place = (index + places).checked_sub(count);
                *out += place.map_or("", |place| &format.separators[place]);
                out.push(digit);
            }
        } else {
            *out += &number;
        }
        *out += after.trim_end();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_keeps_its_digits_and_gains_its_meaning() {
        let accounting = r#"_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)"#;
        for (code, value, expected) in [
            ("General", 0.1 + 0.2, "0.3"),
            ("General", 1e21, "1e21"),
            ("0.00", -1234.5678, "-1234.5678"),
            ("0.0%", 0.04256, "4.256%"),
            ("0%", 0.07, "7%"),
            (r#"0"%""#, 7.0, "7%"),
            ("[$£-809]#,##0.00", 980.0, "£980"),
            ("#,##0.00 EUR", 1200.5, "1200.5 EUR"),
            ("0 days", 3.0, "3 days"),
            (r#"General" kg""#, 25.0, "25 kg"),
            ("00000", 417.0, "00417"),
            ("000-00-0000", 12345678.0, "012-34-5678"),
            (
                r"[<=9999999]###\-####;\(###\)\ ###\-####",
                5551234567.0,
                "(555) 123-4567",
            ),
            (r"#\ ##0", 1234.0, "1234"),
            (r#"0.0,,"M""#, 1234567.0, "1.234567M"),
            ("0.00E+00", 12345.0, "12345"),
            (r#"# ??/16" in""#, 1.5, "1.5 in"),
            (accounting, -980.0, "-$980"),
            (accounting, 0.0, "$0"),
            (r#"0 "CR";[Red]0 "DR""#, -5.0, "-5 DR"),
            (r#""Yes";;"No""#, 1.0, "1 (Yes)"),
            ("0;-0;;@", 0.0, "0"),
            (";;;", 5.0, "5"),
            ("d-mmm-yy", 46083.0, "2026-03-02"),
            ("[$-409]h:mm AM/PM;@", 0.75, "18:00:00"),
            ("yyyy-mm-dd hh:mm", 46023.99999999, "2026-01-02"),
            (
                "yyyy-mm-dd hh:mm:ss.000",
                46023.5000029,
                "2026-01-01 12:00:00.251",
            ),
            ("mm:ss.00", 0.000121875, "00:00:10.53"),
            ("[h]:mm", 100.5, "2412:00:00"),
            ("yyyy", 1e9, "1000000000"),
            ("\"never closed", 1.0, "1 (never closed)"),
        ] {
            let mut shown = String::new();
            NumberFormat::parse(code).write(&mut shown, value, Epoch::Year1900);
            assert_eq!(shown, expected, "{code}");
        }
    }

    #[test]
    fn text_gains_its_words_too() {
        assert_eq!(
            NumberFormat::parse(r#"0;0;0;"No. "@"#).around_text(),
            ("No. ", "")
        );
        assert!(NumberFormat::parse(";;;").hides_text());
        assert!(!NumberFormat::parse("0;;").hides_text());
    }
}
