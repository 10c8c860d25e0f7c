//! A Jupyter notebook as Markdown: its cells and what they printed, without its encoded pictures.

use crate::html;
use crate::notes::Notes;
use crate::reader::{Written, unpaged};
use filecell_markup::{Markdown, mark, one_line};
use serde_json::Value;

const PICTURES: &str = "Its pictures are marked, and not shown.";

/// `None` if the text is no notebook.
pub fn read(json: &str) -> Option<Written> {
    let notebook: Value = serde_json::from_str(json).ok()?;
    // Before version 4, the cells were in a worksheet.
    let cells = notebook["cells"]
        .as_array()
        .or(notebook["worksheets"][0]["cells"].as_array())?;
    let language = one_line(
        notebook["metadata"]["language_info"]["name"]
            .as_str()
            .unwrap_or_default(),
    );
    let (mut out, mut notes) = (Markdown::default(), Notes::default());
    for cell in cells {
        let source = text(&cell["source"]) + &text(&cell["input"]);
        if cell["cell_type"] != "code" {
            out.paragraph(&without_inline_data(&source, &mut notes));
            continue;
        }
        out.code(&language, &source);
        for output in cell["outputs"].as_array().into_iter().flatten() {
            write_output(output, &mut out, &mut notes);
        }
    }
    Some(Written {
        outline: unpaged("Notebook"),
        pages: vec![(notes, out.finish())],
        members: None,
    })
}

/// Text is stored whole, or as a list of lines.
fn text(value: &Value) -> String {
    match value {
        Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect(),
        other => other.as_str().unwrap_or_default().into(),
    }
}

/// A result is stored in several forms, of which one is written.
fn write_output(output: &Value, out: &mut Markdown, notes: &mut Notes) {
    let data = &output["data"];
    let is_picture = |form: &String| {
        form.starts_with("image/") || matches!(form.as_str(), "png" | "jpeg" | "svg")
    };
    let mut forms = [data, output]
        .into_iter()
        .filter_map(Value::as_object)
        .flat_map(|forms| forms.keys());
    let page = html::convert(&text(&data["text/html"]), "").text;
    if forms.any(is_picture) {
        notes.add(PICTURES);
        out.paragraph(&mark("picture", ""));
    } else if let Some(name) = output["ename"].as_str() {
        let lines: Vec<_> = output["traceback"]
            .as_array()
            .into_iter()
            .flatten()
            .map(text)
            .collect();
        let summary = format!("{name}: {}", text(&output["evalue"]));
        out.code(
            "error",
            &without_colours(&if lines.is_empty() {
                summary
            } else {
                lines.join("\n")
            }),
        );
    } else if !data["text/markdown"].is_null() {
        out.paragraph(&without_inline_data(&text(&data["text/markdown"]), notes));
    } else if !page.is_empty() {
        out.paragraph(&page);
    } else {
        let printed = text(&output["text"]) + &text(&data["text/plain"]);
        out.code("output", &without_colours(&printed));
        if printed.is_empty() && !data.is_null() {
            notes.add_loss("Some outputs have no form as text, and are marked.");
            out.paragraph(&mark("output that is not text", ""));
        }
    }
}

/// Drops a terminal's escape sequences, each of which ends in a letter.
fn without_colours(text: &str) -> String {
    let mut parts = text.split("\u{1B}[");
    let first = parts.next().unwrap_or_default();
    let rest = parts.map(|part| {
        part.split_once(|c: char| c.is_ascii_alphabetic())
            .map_or(part, |(_, after)| after)
    });
    std::iter::once(first).chain(rest).collect()
}

/// A picture can be pasted into Markdown as an address that holds all its data.
fn without_inline_data(markdown: &str, notes: &mut Notes) -> String {
    let mut parts = markdown.split(";base64,");
    let mut kept = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        notes.add(PICTURES);
        kept += ";…";
        kept += part.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "+/=".contains(c));
    }
    kept
}
