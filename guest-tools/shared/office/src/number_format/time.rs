//! Dates, times and durations, which a spreadsheet stores as a count of days.

use super::digits;
use calamine::{ExcelDateTime, ExcelDateTimeType};
use std::fmt::Write;

/// The day after 9999-12-31, the last that a spreadsheet can show.
const END_OF_DATES: f64 = 2_958_466.0;
/// A time of day on an earlier day than this is a sum of hours, not a moment in 1900.
const FIRST_REAL_DAY: f64 = 366.0;
const MILLISECONDS_A_DAY: u64 = 86_400_000;

/// The year from which a workbook counts its days.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Epoch {
    #[default]
    Year1900,
    Year1904,
}

impl Epoch {
    pub fn from_flag(is_1904: bool) -> Self {
        if is_1904 {
            Self::Year1904
        } else {
            Self::Year1900
        }
    }
}

#[derive(Clone, Copy)]
pub struct Format {
    pub has_date: bool,
    pub is_duration: bool,
    pub has_milliseconds: bool,
}

impl Format {
    /// True if that came to a date, and not to a time of day, a duration or a number.
    pub fn write(self, out: &mut String, days: f64, epoch: Epoch) -> bool {
        let step = if self.has_milliseconds { 1 } else { 1000 };
        let milliseconds = (days.abs() * (MILLISECONDS_A_DAY / step) as f64).round() as u64;
        let milliseconds = milliseconds.saturating_mul(step);
        let first_day = if self.has_date { 1.0 } else { FIRST_REAL_DAY };
        if days.is_nan() || days.abs() >= END_OF_DATES || (self.has_date && days < 0.0) {
            digits::write(out, days, 0);
        } else if self.is_duration || days < first_day {
            *out += if days < 0.0 { "-" } else { "" };
            write_clock(out, milliseconds);
        } else {
            let whole_days = (milliseconds / MILLISECONDS_A_DAY) as f64;
            let date = ExcelDateTime::new(
                whole_days,
                ExcelDateTimeType::DateTime,
                epoch == Epoch::Year1904,
            );
            let (year, month, day, ..) = date.to_ymd_hms_milli();
            let _ = write!(out, "{year:04}-{month:02}-{day:02}");
            if !milliseconds.is_multiple_of(MILLISECONDS_A_DAY) {
                out.push(' ');
                write_clock(out, milliseconds % MILLISECONDS_A_DAY);
            }
            return true;
        }
        false
    }
}

fn write_clock(out: &mut String, milliseconds: u64) {
    let seconds = milliseconds / 1000;
    let _ = write!(
        out,
        "{:02}:{:02}:{:02}",
        seconds / 3600,
        seconds / 60 % 60,
        seconds % 60
    );
    if !milliseconds.is_multiple_of(1000) {
        *out += format!(".{:03}", milliseconds % 1000).trim_end_matches('0');
    }
}
