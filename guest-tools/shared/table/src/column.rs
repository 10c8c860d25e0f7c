//! How a column is to be read, judged from all of its cells.

use crate::date::{self, Order};
use crate::grid::{Cell, Grid, Table};
use crate::number::{self, Decimal};
use crate::{composed, counted, quoted};
use std::borrow::Cow;

const MAX_EXAMPLES: usize = 3;
/// A float holds every integer up to here.
const MAX_EXACT: i64 = 1 << 53;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    Text,
    Number(Decimal),
    Date(Order),
}

#[derive(Debug, PartialEq)]
pub enum Value<'a> {
    Null,
    Integer(i64),
    Real(f64),
    Text(Cow<'a, str>),
}

pub struct Profile {
    pub reading: Reading,
    pub notes: Vec<String>,
    /// It has integers that a float would round.
    pub has_long_integers: bool,
    /// The sum of its numbers without their signs.
    pub magnitude: f64,
    /// About what its values take when they are stored.
    pub bytes: u64,
}

impl Reading {
    pub fn name(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Number(_) => "number",
            Self::Date(_) => "date",
        }
    }

    /// What cannot be read so is null.
    pub fn value(self, cell: Cell<'_>) -> Value<'_> {
        let value = match (self, cell) {
            // Nobody can see the difference, so it must not split a group.
            (Self::Text, Cell::Text(text)) if !text.is_ascii() && text.contains('\u{A0}') => {
                Some(Value::Text(composed(text).replace('\u{A0}', " ").into()))
            }
            (Self::Text, Cell::Text(text) | Cell::Verbatim(text)) => {
                Some(Value::Text(composed(text)))
            }
            (Self::Text, other) => Some(Value::Text(other.text())),
            (Self::Number(decimal), Cell::Text(text)) => number::parse(text)
                .and_then(|number| number.value(decimal))
                .map(Value::Real),
            (Self::Number(_), Cell::Number(number)) => Some(Value::Real(number)),
            (Self::Number(_), Cell::Integer(number)) => Some(Value::Integer(number)),
            (Self::Number(_), Cell::Boolean(is_true)) => Some(Value::Integer(is_true.into())),
            (Self::Date(_), Cell::Text(text)) if date::iso_day(text).is_some() => {
                Some(Value::Text(text.into()))
            }
            (Self::Date(order), Cell::Text(text)) => date::parse(text)
                .and_then(|date| date.iso(order))
                .map(|iso| Value::Text(iso.into())),
            _ => None,
        };
        value.unwrap_or(Value::Null)
    }
}

/// What people write where they have no value.
pub(crate) fn is_placeholder(text: &str) -> bool {
    const WORDS: [&str; 12] = [
        "na", "n/a", "n.a.", "null", "none", "nan", "nil", "\\n", "tbd", "unknown", "missing",
        "k.a.",
    ];
    let is_error = text.starts_with('#') && (text.ends_with(['!', '?']) || text == "#N/A");
    let is_dash = text.chars().all(|c| "-\u{2013}\u{2014}.?: $€£".contains(c));
    is_error || is_dash || WORDS.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// The cells of one kind: how many, and the first few that differ.
#[derive(Default)]
struct Kind {
    count: u64,
    examples: Vec<String>,
}

impl Kind {
    fn add(&mut self, text: &str) {
        self.count += 1;
        if self.examples.len() < MAX_EXAMPLES && !self.examples.iter().any(|known| known == text) {
            self.examples.push(text.into());
        }
    }

    fn add_if(&mut self, applies: bool, text: &str) {
        if applies {
            self.add(text);
        }
    }

    fn example(&self) -> String {
        self.examples
            .first()
            .map(|text| quoted(text))
            .unwrap_or_default()
    }
}

/// The cells that fit only one of two conventions, and those that fit both and differ.
#[derive(Default)]
struct Evidence {
    only: [Kind; 2],
    ambiguous: Kind,
}

impl Evidence {
    fn add(&mut self, fits: [bool; 2], is_ambiguous: bool, text: &str) {
        self.ambiguous.add_if(is_ambiguous, text);
        self.only[0].add_if(!fits[1], text);
        self.only[1].add_if(!fits[0], text);
    }

    fn seen(&self) -> [bool; 2] {
        self.only.each_ref().map(|kind| kind.count > 0)
    }

    /// Whether the second convention holds. `elsewhere` is what the other columns show.
    fn settle(&self, elsewhere: [bool; 2]) -> Option<bool> {
        match if self.seen() == [false; 2] {
            elsewhere
        } else {
            self.seen()
        } {
            [first, second] if first != second => Some(second),
            _ => (self.ambiguous.count == 0).then_some(false),
        }
    }
}

#[derive(Default)]
struct Tally {
    bytes: u64,
    numbers: Kind,
    dates: Kind,
    words: Kind,
    placeholders: Kind,
    /// Point or comma; day or month first.
    decimals: Evidence,
    orders: Evidence,
    codes: Kind,
    currencies: Kind,
    percentages: Kind,
    formatted: Kind,
    respelled: Kind,
    short_years: Kind,
    has_booleans: bool,
    has_long_integers: bool,
    magnitude: f64,
}

impl Tally {
    fn add(&mut self, cell: Cell<'_>) {
        let size = match cell {
            Cell::Text(text) => return self.add_text(text),
            Cell::Verbatim(text) => {
                self.bytes += text.len() as u64;
                return self.words.add(text);
            }
            Cell::Number(number) => number,
            Cell::Integer(number) => number as f64,
            Cell::Boolean(_) => 1.0,
        };
        self.has_booleans |= matches!(cell, Cell::Boolean(_));
        self.has_long_integers |=
            matches!(cell, Cell::Integer(number) if !(-MAX_EXACT..=MAX_EXACT).contains(&number));
        (self.bytes, self.magnitude) = (self.bytes + 8, self.magnitude + size.abs());
        match self.numbers.count {
            0 => self.numbers.add(&cell.text()),
            _ => self.numbers.count += 1,
        }
    }

    fn add_text(&mut self, text: &str) {
        self.bytes += text.len() as u64;
        if let Some(number) = date::iso_day(text)
            .is_none()
            .then(|| number::parse(text))
            .flatten()
        {
            self.numbers.add(text);
            // Wherever these are the currency, a comma only groups the digits.
            let is_point = number.is_ambiguous()
                && matches!(number.unit, "$" | "£" | "USD" | "GBP" | "US$" | "¥" | "₹");
            self.decimals.add(
                [
                    number.with_point.is_some(),
                    number.with_comma.is_some() && !is_point,
                ],
                number.is_ambiguous(),
                text,
            );
            self.codes.add_if(number.is_code, text);
            self.percentages.add_if(number.unit == "%", text);
            self.currencies
                .add_if(!matches!(number.unit, "" | "%"), currency(number.unit));
            self.formatted.add_if(!number.is_plain, text);
            self.magnitude += number.value(Decimal::Point).map_or(0.0, f64::abs);
        } else if let Some(date) = date::parse(text) {
            self.dates.add(text);
            self.orders.add(
                [date.day_first.is_some(), date.month_first.is_some()],
                date.is_ambiguous(),
                text,
            );
            self.respelled.add_if(!date.is_iso, text);
            self.short_years.add_if(date.has_short_year, text);
        } else if is_placeholder(text) {
            self.placeholders.add(text);
        } else {
            self.words.add(text);
            // Among numbers, `12b` or `C536379` says that they are all names of things.
            let is_code = text.contains(|c: char| c.is_ascii_digit())
                && text
                    .chars()
                    .all(|c| c.is_alphanumeric() || "-_/".contains(c));
            self.codes.add_if(is_code, text);
        }
    }

    fn is_mostly(&self, kind: &Kind) -> bool {
        kind.count > 0
            && 3 * kind.count >= 2 * (self.numbers.count + self.dates.count + self.words.count)
    }

    fn needs_other_columns(&self) -> bool {
        [(&self.numbers, &self.decimals), (&self.dates, &self.orders)]
            .into_iter()
            .any(|(kind, evidence)| {
                self.is_mostly(kind)
                    && evidence.ambiguous.count > 0
                    && evidence.seen() == [false; 2]
            })
    }

    /// `Err` is the reason for text that looks like something else.
    fn reading(
        &self,
        mut decimals: [bool; 2],
        orders: [bool; 2],
        has_decimal_point: bool,
    ) -> Result<Reading, String> {
        let two_ways = |evidence: &Evidence, doubt: &str| match evidence.seen() {
            [true, true] => format!(
                "it has both {} and {}, and so in {} {doubt}",
                evidence.only[0].example(),
                evidence.only[1].example(),
                evidence.ambiguous.example()
            ),
            _ => format!("in {} {doubt}", evidence.ambiguous.example()),
        };
        if self.is_mostly(&self.dates) {
            let is_month_first = self.orders.settle(orders).ok_or_else(|| {
                two_ways(
                    &self.orders,
                    "either the day or the month may be first. Ask the user, and use substr",
                )
            })?;
            return Ok(Reading::Date(if is_month_first {
                Order::MonthFirst
            } else {
                Order::DayFirst
            }));
        }
        if !self.is_mostly(&self.numbers) {
            let has_some =
                4 * self.numbers.count >= self.words.count.max(1) && self.codes.count == 0;
            return if has_some {
                Err(format!(
                    "beside its numbers it has {}",
                    self.words.example()
                ))
            } else {
                Ok(Reading::Text)
            };
        }
        if self.codes.count > 0 {
            return Err(format!("it has codes such as {}", self.codes.example()));
        }
        if self.currencies.examples.len() > 1 {
            return Err(format!(
                "it mixes currencies: {}",
                self.currencies.examples.join(", ")
            ));
        }
        if has_decimal_point && decimals == [false; 2] && self.formatted.count == 0 {
            decimals[0] = true;
        }
        let is_comma = self.decimals.settle(decimals).ok_or_else(|| two_ways(&self.decimals, "the separator may mark either thousands or decimals. Ask the user, and use replace and cast"))?;
        Ok(Reading::Number(if is_comma {
            Decimal::Comma
        } else {
            Decimal::Point
        }))
    }

    fn notes(&self, name: &str, reading: Reading) -> Vec<String> {
        let shown = |text: &String| match reading.value(Cell::Text(text)) {
            Value::Real(number) => format!("{} is read as {number}", quoted(text)),
            Value::Text(iso) => format!("{} is read as {iso}", quoted(text)),
            _ => String::new(),
        };
        let (telling, other) = match reading {
            Reading::Text => return Vec::new(),
            Reading::Number(_) => (
                [&self.percentages, &self.decimals.ambiguous, &self.formatted],
                &self.dates,
            ),
            Reading::Date(_) => (
                [&self.orders.ambiguous, &self.short_years, &self.respelled],
                &self.numbers,
            ),
        };
        let mut examples = telling.into_iter().filter_map(|kind| kind.examples.first());
        // Where other cells prove the point, a number that is read as it stands needs no word.
        let example = examples
            .find(|text| !(self.decimals.seen() == [true, false] && text.parse::<f64>().is_ok()));
        let mut notes = Vec::from_iter(example.map(|text| format!("In {name}, {}.", shown(text))));
        notes.extend(
            self.has_booleans
                .then(|| format!("In {name}, true is 1 and false is 0.")),
        );
        let unread = [&self.words, other, &self.placeholders];
        if let count @ 1.. = unread.iter().map(|kind| kind.count).sum() {
            let examples = unread
                .iter()
                .flat_map(|kind| &kind.examples)
                .take(MAX_EXAMPLES);
            let examples = Vec::from_iter(examples.map(|text| quoted(text))).join(", ");
            notes.push(format!(
                "In {name}, NULL stands for {} that cannot be read as a {}: {examples}.",
                counted(count, "value"),
                reading.name()
            ));
        }
        notes
    }
}

fn currency(unit: &str) -> &str {
    match unit {
        "USD" | "US$" => "$",
        "EUR" => "€",
        "GBP" => "£",
        other => other,
    }
}

fn tallies<G: Grid + ?Sized>(
    grid: &G,
    table: &Table,
    columns: &[u32],
) -> Result<Vec<Tally>, G::Error> {
    let mut tallies = Vec::from_iter(columns.iter().map(|_| Tally::default()));
    if !columns.is_empty() {
        table.scan(grid, columns, |row| {
            for (column, tally) in columns.iter().zip(&mut tallies) {
                row.get(*column)
                    .into_iter()
                    .for_each(|cell| tally.add(cell));
            }
            true
        })?;
    }
    Ok(tallies)
}

/// `wanted` are places in the table's columns. A column reads the same whichever others are wanted.
pub fn profile<G: Grid + ?Sized>(
    grid: &G,
    table: &Table,
    wanted: &[usize],
) -> Result<Vec<Profile>, G::Error> {
    let own = tallies(
        grid,
        table,
        &Vec::from_iter(wanted.iter().map(|place| table.columns[*place].index)),
    )?;
    let mut others = Vec::new();
    if own.iter().any(Tally::needs_other_columns) {
        let unwanted = table
            .columns
            .iter()
            .enumerate()
            .filter(|(place, _)| !wanted.contains(place));
        others = tallies(
            grid,
            table,
            &Vec::from_iter(unwanted.map(|(_, column)| column.index)),
        )?;
    }
    let (mut decimals, mut orders) = ([false; 2], [false; 2]);
    for tally in own.iter().chain(&others) {
        for which in 0..2 {
            decimals[which] |= tally.is_mostly(&tally.numbers) && tally.decimals.seen()[which];
            orders[which] |= tally.is_mostly(&tally.dates) && tally.orders.seen()[which];
        }
    }
    let profile = |(tally, place): (&Tally, &usize)| {
        let name = quoted(&table.columns[*place].name);
        let (reading, notes) = match tally.reading(decimals, orders, grid.has_decimal_point()) {
            Ok(reading) => (reading, tally.notes(&name, reading)),
            Err(reason) => (
                Reading::Text,
                vec![format!("{name} stays text, since {reason}.")],
            ),
        };
        Profile {
            reading,
            notes,
            has_long_integers: tally.has_long_integers,
            magnitude: tally.magnitude,
            bytes: tally.bytes,
        }
    };
    Ok(own.iter().zip(wanted).map(profile).collect())
}
