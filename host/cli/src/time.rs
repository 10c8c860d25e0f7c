//! Times on the command line.

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

/// Besides ISO 8601. None has both the day and the month as numbers in front, since `01/02/2026`
/// can be read two ways.
const DATE_FORMATS: [&str; 7] = [
    "%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y",
];
const TIME_FORMATS: [&str; 2] = ["%H:%M:%S%.f", "%H:%M"];
const ADVICE: &str = "write a date (2026-01-31, today, yesterday), a time (2026-01-31 09:00, in UTC unless it has an offset such as +02:00), or how long ago (2h)";

/// A date, a time, or how long ago. The result is as records write it, so that times compare as text.
pub(crate) fn parse(text: &str) -> Result<String, &'static str> {
    parse_at(text, Timestamp::now())
}

fn parse_at(text: &str, now: Timestamp) -> Result<String, &'static str> {
    let text = text.trim().replace('\u{2212}', "-");
    let time = (with_offset(&text)
        .or_else(|| in_utc(&text, now))
        .or_else(|| ago(&text, now)))
    .ok_or(ADVICE)?;
    Ok(format!("{:.6}", time.max(Timestamp::UNIX_EPOCH)))
}

/// RFC 3339 and its looser spellings, or what `date -R` prints.
fn with_offset(text: &str) -> Option<Timestamp> {
    let joined = text.replace(" +", "+").replace(" -", "-");
    joined
        .parse()
        .or_else(|_| jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text))
        .ok()
}

fn in_utc(text: &str, now: Timestamp) -> Option<Timestamp> {
    let text = text.to_lowercase().replace(',', "");
    let text = ["utc", "gmt", "z"]
        .iter()
        .fold(&*text, |text, zone| text.trim_end_matches(zone).trim_end());
    let today = TimeZone::UTC.to_datetime(now).date();
    let date = |text: &str| match text.trim() {
        "today" => Some(today),
        "yesterday" => today.yesterday().ok(),
        // Four digits, or `31.01.26` would be in the year 26.
        text => DATE_FORMATS.iter().find_map(|format| {
            Date::strptime(format, text)
                .ok()
                .filter(|date| date.year() >= 1000)
        }),
    };
    let time = |text: &str| {
        TIME_FORMATS
            .iter()
            .find_map(|format| Time::strptime(format, text).ok())
    };
    let with_time = || match text.rsplit_once([' ', 't']) {
        Some((day, clock)) => Some(DateTime::from_parts(date(day)?, time(clock)?)),
        None => Some(DateTime::from_parts(today, time(text)?)),
    };
    let civil = date(text).map(DateTime::from).or_else(with_time)?;
    TimeZone::UTC.to_timestamp(civil).ok()
}

fn ago(text: &str, now: Timestamp) -> Option<Timestamp> {
    if text == "now" {
        return Some(now);
    }
    let duration =
        humantime::parse_duration(text.trim_start_matches('-').trim_end_matches("ago")).ok()?;
    let duration = SignedDuration::try_from(duration).unwrap_or(SignedDuration::MAX);
    Some(now.checked_sub(duration).unwrap_or(Timestamp::UNIX_EPOCH))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_taken_as_people_type_them() {
        let now = "2026-02-01T12:00:00Z".parse().unwrap();
        let midnight = [
            "2026-01-31",
            "2026-1-31",
            "2026/01/31",
            "31.01.2026",
            "31 Jan 2026",
            "January 31, 2026",
            "Yesterday",
            "36h",
        ];
        let nine = [
            "2026-01-31T09:00:00Z",
            "2026-01-31T09:00Z",
            "2026-01-31 09:00",
            "2026-01-31 9:00 UTC",
            "2026-01-31T09:00:00.000",
            "2026-01-31T11:00:00+02:00",
            "2026-01-31 04:00 -0500",
            "Sat, 31 Jan 2026 10:00:00 +0100",
            "yesterday 09:00",
            "27h",
            "-27h",
            "27 hours ago",
            "1 day 3h",
        ];
        let cases: [(&[&str], &str); 4] = [
            (&midnight, "2026-01-31T00:00"),
            (&nine, "2026-01-31T09:00"),
            (&["now", "12:00", "today 12:00"], "2026-02-01T12:00"),
            (&["1960-01-01", "99999y"], "1970-01-01T00:00"),
        ];
        for (spellings, expected) in cases {
            for text in spellings {
                assert_eq!(
                    parse_at(text, now),
                    Ok(format!("{expected}:00.000000Z")),
                    "{text}"
                );
            }
        }
        for text in ["", "01/02/2026", "31.01.26", "2026-02-30", "soon", "2"] {
            assert_eq!(parse_at(text, now), Err(ADVICE), "{text}");
        }
    }
}
