//! One path through the real `read`, with each lookup as the host saw it.

use super::{CALLER, spelled};
use crate::Workspace;
use crate::cli::print;
use crate::names::fold;
use serde_json::json;
use unicode_normalization::{UnicodeNormalization, is_nfc, is_nfd};

pub(super) async fn run(workspace: &Workspace, asked: &str, as_json: bool) -> anyhow::Result<bool> {
    let (outcome, lookups) = workspace
        .call_traced(CALLER, "read", json!({ "path": asked, "limit": 1 }))
        .await;
    let opened = lookups
        .iter()
        .rfind(|(action, _, result)| *action == "open" && result == "found")
        .map(|(_, path, _)| path);
    let opened = opened.filter(|_| outcome.is_ok());
    if as_json {
        let step = |(action, path, result): &(_, String, String)| json!({ "action": action, "path": path, "bytes": bytes(path), "result": meaning(result) });
        let steps: Vec<_> = lookups.iter().map(step).collect();
        print::json(
            &json!({ "ok": outcome.is_ok(), "asked": asked, "bytes": bytes(asked), "steps": steps, "opened": opened, "error": outcome.as_ref().err() }),
        )?;
        return Ok(outcome.is_ok());
    }
    print::line(format!(
        "asked  {}{}\n       bytes {}",
        spelled(asked),
        form(asked),
        bytes(asked)
    ))?;
    for (action, path, result) in &lookups {
        let path = if path.is_empty() { "." } else { path };
        print::line(format!(
            "{action:6} {}{}: {}\n       bytes {}",
            spelled(path),
            form(path),
            meaning(result),
            bytes(path)
        ))?;
    }
    match (&outcome, opened) {
        (Err(error), _) => print::line(format!(
            "\nThe model is told: {}",
            print::tame(&error.message)
        ))?,
        (Ok(_), opened) => {
            let opened = opened.map_or(asked, String::as_str);
            print::line(format!(
                "\nThe tool works: read opens {}, {}.",
                spelled(opened),
                relation(asked, opened)
            ))?;
        }
    }
    Ok(outcome.is_ok())
}

fn bytes(text: &str) -> String {
    text.bytes()
        .map(|byte| format!("{byte:02x}"))
        .collect::<Vec<_>>()
        .join(" ")
}

fn form(text: &str) -> &'static str {
    match (is_nfc(text), is_nfd(text)) {
        (true, true) => "",
        (true, false) => " [NFC]",
        (false, true) => " [NFD]",
        (false, false) => " [mixed forms]",
    }
}

fn meaning(wasi_code: &str) -> &str {
    match wasi_code {
        "no-entry" => "not there",
        "cross-device" => "outside the workspace",
        "not-permitted" => "denied",
        "no-device" => "a special file",
        "access" => "unreadable",
        other => other,
    }
}

fn relation(asked: &str, opened: &str) -> &'static str {
    if asked.ends_with(opened) {
        "as it was asked"
    } else if asked
        .nfc()
        .collect::<String>()
        .ends_with(&opened.nfc().collect::<String>())
    {
        "the same name in another normal form"
    } else if fold(asked).ends_with(&*fold(opened)) {
        "a look-alike of the name asked"
    } else {
        "the path that was asked in another notation"
    }
}
