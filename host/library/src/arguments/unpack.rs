//! Arguments that arrive as text.
//!
//! Some clients send the whole object as a JSON string. An entry point that cannot parse the
//! arguments of an otherwise sound request passes them on in the same way, so that the call is
//! refused and logged like any other.

use crate::failure::Failure;
use serde_json::{Map, Value};

/// For an entry point: the arguments in this JSON text, or the text itself if it does not parse.
pub fn from_json(json: &str) -> Value {
    json.parse().unwrap_or_else(|_| Value::String(json.into()))
}

/// Parses arguments that were sent as a string, and takes none at all for an empty object. On an
/// error, they are left as the log should have them.
pub(crate) fn unpack(arguments: &mut Value) -> Result<(), Failure> {
    let text = match &*arguments {
        Value::Null => "",
        Value::String(text) => text.trim(),
        _ => return Ok(()),
    };
    if text.is_empty() {
        *arguments = Map::new().into();
        return Ok(());
    }
    let error = match text.parse() {
        Ok(object @ Value::Object(_)) => {
            *arguments = object;
            return Ok(());
        }
        Ok(_) => return Ok(()),
        Err(error) => error,
    };
    // Running the tool on the repaired text could open or write something other than was meant.
    if let Ok(repaired @ Value::Object(_)) = replace_lone_surrogates(text).parse() {
        *arguments = repaired;
        let reason =
            "they hold half of a surrogate pair (such as \\ud83d alone), which is not a character";
        return Err(Failure::argument("", reason));
    }
    Err(Failure::argument(
        "",
        format!("they must be a JSON object ({error})"),
    ))
}

/// Puts U+FFFD in place of each `\uXXXX` escape that is half of a pair. JSON allows those, and
/// JavaScript and Python write them, but UTF-8 cannot hold one.
fn replace_lone_surrogates(mut json: &str) -> String {
    const ESCAPE: usize = "\\u0000".len();
    let code_unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut repaired = String::with_capacity(json.len());
    while let Some(backslash) = json.find('\\') {
        let (before, rest) = json.split_at(backslash);
        repaired += before;
        let (length, is_lone) = match (code_unit(rest), rest.get(ESCAPE..).and_then(code_unit)) {
            (Some(0xD800..0xDC00), Some(0xDC00..0xE000)) => (2 * ESCAPE, false),
            (Some(0xD800..0xE000), _) => (ESCAPE, true),
            // The second character may be a backslash, which then starts no escape.
            _ => (rest.ceil_char_boundary(2), false),
        };
        repaired += if is_lone { "\u{FFFD}" } else { &rest[..length] };
        json = &rest[length..];
    }
    repaired + json
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn text_is_parsed_or_refused_with_the_cause() {
        for (sent, left, cause) in [
            (json!(null), json!({}), None),
            (json!(" "), json!({}), None),
            (json!({ "a": "{}" }), json!({ "a": "{}" }), None),
            (
                json!(r#"{"a":"\ud83d\udcc1"}"#),
                json!({ "a": "\u{1F4C1}" }),
                None,
            ),
            (
                json!(r#"{"a":"x\ud83d"}"#),
                json!({ "a": "x\u{FFFD}" }),
                Some("surrogate"),
            ),
            (
                json!(r#"{"a":"\\ud83d\udcc1\ud83d\udcc1"}"#),
                json!({ "a": "\\ud83d\u{FFFD}\u{1F4C1}" }),
                Some("surrogate"),
            ),
            (json!("{\\"), json!("{\\"), Some("a JSON object")),
            (json!("a.txt"), json!("a.txt"), Some("a JSON object")),
        ] {
            let mut arguments = sent.clone();
            let refusal = unpack(&mut arguments).err().map(|failure| failure.cause());
            assert_eq!(
                (&arguments, refusal.is_some()),
                (&left, cause.is_some()),
                "{sent}"
            );
            assert!(
                refusal
                    .unwrap_or_default()
                    .contains(cause.unwrap_or_default()),
                "{sent}"
            );
        }
    }
}
