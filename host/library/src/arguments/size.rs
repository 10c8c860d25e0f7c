//! How large arguments are.

use serde_json::Value;
use std::io;

/// The length of a value's JSON, without making it.
pub(crate) fn json_length(value: &Value) -> usize {
    struct Counter(usize);
    impl io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut counter = Counter(0);
    serde_json::to_writer(&mut counter, value).map_or(usize::MAX, |()| counter.0)
}

/// About the length that a value's JSON would have if no character were escaped.
pub(crate) fn unescaped_length(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len() + 2,
        Value::Array(items) => items.iter().map(|item| unescaped_length(item) + 1).sum(),
        Value::Object(object) => object
            .iter()
            .map(|(key, value)| key.len() + unescaped_length(value) + 4)
            .sum(),
        scalar => json_length(scalar),
    }
}
