//! What replaces SQLite's own functions: sums that are exact, and letter case beyond ASCII.

use filecell_table::{composed, plain_number, quoted};
use rusqlite::functions::{Aggregate, Context, FunctionFlags, WindowAggregate};
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, Error, Result};
use std::borrow::Cow;

const FLAGS: FunctionFlags = FunctionFlags::SQLITE_UTF8
    .union(FunctionFlags::SQLITE_DETERMINISTIC)
    .union(FunctionFlags::SQLITE_INNOCUOUS);
const MILLION: i128 = 1_000_000;

/// A number in millionths, if it has no more decimals than that.
pub fn millionths(number: f64) -> Option<i128> {
    let scaled = (number * 1e6).round();
    (scaled.abs() < 9e15 && scaled / 1e6 == number).then_some(scaled as i64 as i128)
}

#[derive(Default)]
struct Sum {
    count: i64,
    has_reals: bool,
    millionths: i128,
    /// The other numbers, and what rounding has lost of them.
    rest: f64,
    lost: f64,
}

impl Sum {
    /// `sign` is -1 for a value that leaves a window.
    fn add(&mut self, value: ValueRef<'_>, sign: i8) -> Result<()> {
        let number = match value {
            ValueRef::Null => return Ok(()),
            ValueRef::Integer(number) => {
                self.count += i64::from(sign);
                self.millionths += i128::from(sign) * i128::from(number) * MILLION;
                return Ok(());
            }
            ValueRef::Real(number) => number,
            // SQLite would take "1,200" for 1.
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
                let text = String::from_utf8_lossy(bytes);
                plain_number(&text).ok_or_else(|| {
                    Error::UserFunctionError(
                        format!("{} is text, which cannot be added up", quoted(&text)).into(),
                    )
                })?
            }
        } * f64::from(sign);
        (self.count, self.has_reals) = (self.count + i64::from(sign), true);
        if let Some(millionths) = millionths(number) {
            self.millionths += millionths;
        } else {
            let sum = self.rest + number;
            self.lost += if self.rest.abs() >= number.abs() {
                (self.rest - sum) + number
            } else {
                (number - sum) + self.rest
            };
            self.rest = sum;
        }
        Ok(())
    }

    fn total(&self) -> f64 {
        self.millionths as f64 / 1e6
            + if self.rest.is_finite() {
                self.rest + self.lost
            } else {
                self.rest
            }
    }
}

#[derive(Clone, Copy)]
enum Adding {
    Sum,
    Total,
    Average,
}

impl Aggregate<Sum, Value> for Adding {
    fn init(&self, _: &mut Context<'_>) -> Result<Sum> {
        Ok(Sum::default())
    }

    fn step(&self, context: &mut Context<'_>, sum: &mut Sum) -> Result<()> {
        sum.add(context.get_raw(0), 1)
    }

    fn finalize(&self, _: &mut Context<'_>, mut sum: Option<Sum>) -> Result<Value> {
        self.value(sum.as_mut())
    }
}

impl WindowAggregate<Sum, Value> for Adding {
    fn value(&self, sum: Option<&mut Sum>) -> Result<Value> {
        Ok(match (self, sum.filter(|sum| sum.count > 0)) {
            (Self::Total, None) => Value::Real(0.0),
            (_, None) => Value::Null,
            (Self::Average, Some(sum)) => Value::Real(sum.total() / sum.count as f64),
            (Self::Sum, Some(sum)) if !sum.has_reals => i64::try_from(sum.millionths / MILLION)
                .map_or(Value::Real(sum.total()), Value::Integer),
            (_, Some(sum)) => Value::Real(sum.total()),
        })
    }

    fn inverse(&self, context: &mut Context<'_>, sum: &mut Sum) -> Result<()> {
        sum.add(context.get_raw(0), -1)
    }
}

pub fn add_exact_sums(connection: &Connection) -> Result<()> {
    [
        ("sum", Adding::Sum),
        ("total", Adding::Total),
        ("avg", Adding::Average),
    ]
    .into_iter()
    .try_for_each(|(name, adding)| connection.create_window_function(name, 1, FLAGS, adding))
}

fn text<'a>(context: &'a Context<'_>, argument: usize) -> Option<Cow<'a, str>> {
    match context.get_raw(argument) {
        ValueRef::Null => None,
        ValueRef::Integer(number) => Some(number.to_string().into()),
        ValueRef::Real(number) => Some(number.to_string().into()),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => Some(String::from_utf8_lossy(bytes)),
    }
}

/// One character for each, so that `_` matches what it should.
fn folded(text: &str) -> Vec<char> {
    let fold = |c: char| {
        if c == 'ς' {
            'σ'
        } else {
            c.to_lowercase().next().unwrap_or(c)
        }
    };
    composed(text).chars().map(fold).collect()
}

fn is_like(pattern: &[char], text: &[char], escape: Option<char>) -> bool {
    // Only the last `%` ever needs to take more.
    let (mut in_pattern, mut in_text, mut last_percent) = (0, 0, None);
    loop {
        let is_escaped = escape.is_some() && pattern.get(in_pattern).copied() == escape;
        match (
            pattern.get(in_pattern + usize::from(is_escaped)),
            text.get(in_text),
            &mut last_percent,
        ) {
            (None, None, _) => return true,
            (Some('%'), ..) if !is_escaped => {
                in_pattern += 1;
                last_percent = Some((in_pattern, in_text));
            }
            (Some(wanted), Some(found), _)
                if wanted == found || (*wanted == '_' && !is_escaped) =>
            {
                (in_pattern, in_text) = (in_pattern + 1 + usize::from(is_escaped), in_text + 1);
            }
            (_, Some(_), Some((after, taken))) => {
                *taken += 1;
                (in_pattern, in_text) = (*after, *taken);
            }
            _ => return false,
        }
    }
}

pub fn add_unicode_case(connection: &Connection) -> Result<()> {
    connection.create_scalar_function("lower", 1, FLAGS, |context| {
        Ok(text(context, 0).map(|text| text.to_lowercase()))
    })?;
    connection.create_scalar_function("upper", 1, FLAGS, |context| {
        Ok(text(context, 0).map(|text| text.to_uppercase()))
    })?;
    for arguments in [2, 3] {
        connection.create_scalar_function("like", arguments, FLAGS, |context| {
            let escape = (context.len() > 2)
                .then(|| folded(&text(context, 2)?).pop())
                .flatten();
            Ok(text(context, 0)
                .zip(text(context, 1))
                .map(|(pattern, text)| is_like(&folded(&pattern), &folded(&text), escape)))
        })?;
    }
    Ok(())
}

/// Not for a SQLite file, whose indexes are sorted by SQLite's own.
pub fn add_unicode_collation(connection: &Connection) -> Result<()> {
    connection.create_collation("NOCASE", |a, b| folded(a).cmp(&folded(b)))
}
