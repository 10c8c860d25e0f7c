//! One path through the real `read`, with each lookup as the host saw it.

use super::{CALLER, spelled};
use crate::print;
use filecell_contract::names::fold;
use filecell_fs::FsError;
use filecell_host::audit::Lookup;
use filecell_host::workspace::Workspace;
use serde_json::json;
use unicode_normalization::{UnicodeNormalization, is_nfc, is_nfd};

pub(super) async fn run(workspace: &Workspace, asked: &str, as_json: bool) -> anyhow::Result<bool> {
    let (outcome, lookups) = workspace
        .call_traced(CALLER, "read", json!({ "path": asked, "limit": 1 }))
        .await;
    let opened = lookups
        .iter()
        .rfind(|lookup| lookup.action == "open" && lookup.error.is_none())
        .map(|lookup| &lookup.path);
    let opened = opened.filter(|_| outcome.is_ok());
    if as_json {
        let step = |Lookup {
                        action,
                        path,
                        error,
                    }: &Lookup| json!({ "action": action, "path": path, "bytes": bytes(path), "result": meaning(*error) });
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
    for Lookup {
        action,
        path,
        error,
    } in &lookups
    {
        let path = if path.is_empty() { "." } else { path };
        print::line(format!(
            "{action:6} {}{}: {}\n       bytes {}",
            spelled(path),
            form(path),
            meaning(*error),
            bytes(path)
        ))?;
    }
    match (&outcome, opened) {
        (Err(error), _) => print::line(format!(
            "\nThe model is told: {}",
            print::escape_lines(&error.message)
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

fn meaning(error: Option<FsError>) -> &'static str {
    match error {
        None => "found",
        Some(FsError::NotFound) => "not there",
        Some(FsError::Outside) => "outside the workspace",
        Some(FsError::Denied) => "denied",
        Some(FsError::Special) => "a special file",
        Some(FsError::PermissionDenied) => "unreadable",
        Some(FsError::NotDirectory) => "not-directory",
        Some(FsError::IsDirectory) => "is-directory",
        Some(FsError::LinkLoop) => "loop",
        Some(FsError::NameTooLong) => "name-too-long",
        Some(FsError::InvalidName) => "invalid",
        Some(_) => "io",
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
