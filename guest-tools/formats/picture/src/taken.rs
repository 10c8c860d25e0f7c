//! When a photo was taken. Nothing else is read from its metadata, least of all where.

use exif::{DateTime, In, Reader, Tag, Value};
use filecell_decoder_sdk::Source;
use std::io::BufReader;

/// The camera's local time, in ISO form.
pub fn time() -> Option<String> {
    let read = Reader::new()
        .continue_on_error(true)
        .read_from_container(&mut BufReader::new(Source::default()));
    let metadata = read
        .or_else(|error| error.distill_partial_result(drop))
        .ok()?;
    // The plain `DateTime` is when the file was last edited.
    [Tag::DateTimeOriginal, Tag::DateTimeDigitized]
        .into_iter()
        .find_map(|tag| {
            let Value::Ascii(lines) = &metadata.get_field(tag, In::PRIMARY)?.value else {
                return None;
            };
            // A camera whose clock was never set writes zeros.
            let time = DateTime::from_ascii(lines.first()?)
                .ok()
                .filter(|time| time.month > 0)?;
            Some(time.to_string())
        })
}
