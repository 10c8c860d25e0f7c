//! Times on the command line.

use std::time::{Duration, SystemTime};

/// The first instant of the year 10000, which RFC 3339 cannot write.
const END_OF_TIME: Duration = Duration::from_secs(253_402_300_800);

/// A date, a time, or how long ago. The result is as records write it, so that times compare as text.
pub(super) fn parse(text: &str) -> Result<String, &'static str> {
    match absolute(text).or_else(|| ago(text)) {
        Some(time) if time < SystemTime::UNIX_EPOCH + END_OF_TIME => {
            Ok(humantime::format_rfc3339_micros(time).to_string())
        }
        _ => Err(
            "write a time in UTC, such as 2026-01-31 or 2026-01-31T09:00:00Z, or how long ago, such as 2h",
        ),
    }
}

/// The seconds, or the whole time of day, may be left out.
fn absolute(text: &str) -> Option<SystemTime> {
    ["", ":00", "T00:00:00"]
        .into_iter()
        .find_map(|rest| humantime::parse_rfc3339_weak(&format!("{text}{rest}")).ok())
}

fn ago(text: &str) -> Option<SystemTime> {
    let time = SystemTime::now().checked_sub(humantime::parse_duration(text).ok()?)?;
    Some(time.max(SystemTime::UNIX_EPOCH))
}
