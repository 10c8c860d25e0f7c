//! Printing users' text so that it stays text in a terminal.

use crate::failure::escape_line;
use crate::names::escape;
use serde::Serialize;
use std::io::{self, Write};

pub(super) fn line(text: impl std::fmt::Display) -> io::Result<()> {
    bytes(format!("{text}\n").as_bytes())
}

pub(super) fn bytes(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout();
    ignore_closed_pipe(stdout.write_all(bytes).and_then(|()| stdout.flush()))
}

/// A reader such as `head` may stop early. The command then carries on, so that its exit status is
/// still its result.
pub(super) fn ignore_closed_pipe(written: io::Result<()>) -> io::Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

pub(super) fn diagnostic(text: &str) {
    let _ = writeln!(io::stderr(), "{}", escape_lines(text.trim_end()));
}

/// Escapes control and bidi characters, but keeps line breaks and tabs.
pub(super) fn escape_lines(text: &str) -> String {
    text.replace("\r\n", "\n")
        .split('\n')
        .map(escape_line)
        .collect::<Vec<_>>()
        .join("\n")
}

/// One line of JSON. Where JSON would let a control or bidi character through, it is escaped too.
pub(super) fn json_text(value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).unwrap_or_default();
    if escape(json.as_bytes()).len() == json.len() {
        return json;
    }
    let safe = |c: char| {
        if crate::names::is_control_or_bidi(c) {
            format!("\\u{:04x}", u32::from(c))
        } else {
            c.into()
        }
    };
    json.chars().map(safe).collect()
}

pub(super) fn json(value: &impl Serialize) -> io::Result<()> {
    line(json_text(value))
}

/// `M\u{e4}rz` as `M<U+00E4>rz`, so that names which look alike can be told apart.
pub(super) fn with_code_points(text: &str) -> String {
    let shown = |c: char| {
        if c.is_ascii() && !c.is_control() {
            c.into()
        } else {
            format!("<U+{:04X}>", u32::from(c))
        }
    };
    text.chars().map(shown).collect()
}
