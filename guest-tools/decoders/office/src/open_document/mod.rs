//! OpenDocument: texts and presentations, and the styles and paragraphs that spreadsheets share.

mod blocks;
mod document;
mod forms;
mod lists;
mod number_style;
mod shapes;
mod styles;
mod text;

pub use document::read;
pub use styles::{Look, Styles};
pub use text::{Aside, TextReader};

/// An ISO date as the other formats give it: with a space before the time, and no midnight.
pub fn date(stored: &str) -> String {
    stored
        .trim_end_matches('Z')
        .trim_end_matches("T00:00:00")
        .replace('T', " ")
}

/// Ten past ten is stored as `PT10H10M00S`.
pub fn clock_time(duration: &str) -> Option<String> {
    let (sign, duration) = duration.split_at(usize::from(duration.starts_with('-')));
    let (hours, rest) = duration
        .strip_prefix("PT")?
        .strip_suffix('S')?
        .split_once('H')?;
    let (minutes, seconds) = rest.split_once('M')?;
    let (seconds, fraction) = seconds.split_at(seconds.find('.').unwrap_or(seconds.len()));
    let fraction = fraction.trim_end_matches(['0', '.']);
    Some(format!(
        "{sign}{hours:0>2}:{minutes:0>2}:{seconds:0>2}{fraction}"
    ))
}
