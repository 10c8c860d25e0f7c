//! Printing users' text so that it stays text in a terminal.

use filecell_contract::names::escape;
use filecell_host::failure::escape_line;
use serde::Serialize;
use std::io::{self, Write};

pub(crate) fn line(text: impl std::fmt::Display) -> io::Result<()> {
    bytes(format!("{text}\n").as_bytes())
}

pub(crate) fn bytes(bytes: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout();
    ignore_closed_pipe(stdout.write_all(bytes).and_then(|()| stdout.flush()))
}

/// A reader such as `head` may stop early. The command then carries on, so that its exit status is
/// still its result.
pub(crate) fn ignore_closed_pipe(written: io::Result<()>) -> io::Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

pub(crate) fn diagnostic(text: &str) {
    let _ = writeln!(io::stderr(), "{}", escape_lines(text.trim_end()));
}

/// Escapes control and bidi characters, but keeps line breaks and tabs.
pub(crate) fn escape_lines(text: &str) -> String {
    text.replace("\r\n", "\n")
        .split('\n')
        .map(escape_line)
        .collect::<Vec<_>>()
        .join("\n")
}

/// One line of JSON. Where JSON would let a control or bidi character through, it is escaped too.
pub(crate) fn json_text(value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).unwrap_or_default();
    if escape(json.as_bytes()).len() == json.len() {
        return json;
    }
    let safe = |c: char| {
        if filecell_contract::names::is_control_or_bidi(c) {
            format!("\\u{:04x}", u32::from(c))
        } else {
            c.into()
        }
    };
    json.chars().map(safe).collect()
}

pub(crate) fn json(value: &impl Serialize) -> io::Result<()> {
    line(json_text(value))
}

/// `M\u{e4}rz` as `M<U+00E4>rz`, so that names which look alike can be told apart.
pub(crate) fn with_code_points(text: &str) -> String {
    let shown = |c: char| {
        if c.is_ascii() && !c.is_control() {
            c.into()
        } else {
            format!("<U+{:04X}>", u32::from(c))
        }
    };
    text.chars().map(shown).collect()
}
