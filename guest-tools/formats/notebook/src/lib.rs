//! A Jupyter notebook: its cells and what they printed, without its encoded pictures. [`read`]
//! reads all of one.

use filecell_document::{Blocks, Notice, Notices, ObjectKind, one_line};
use filecell_office::reader::Passage;
use serde_json::Value;

/// `None` if the text is no notebook.
pub fn read(json: &str) -> Option<Passage> {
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
    let (mut out, mut notices) = (Blocks::default(), Notices::default());
    for cell in cells {
        let source = text(&cell["source"]) + &text(&cell["input"]);
        if cell["cell_type"] != "code" {
            out.paragraph(without_inline_data(&source, &mut notices));
            continue;
        }
        out.code(&language, source);
        for output in cell["outputs"].as_array().into_iter().flatten() {
            write_output(output, &mut out, &mut notices);
        }
    }
    Some(Passage {
        blocks: out,
        notices,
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
fn write_output(output: &Value, out: &mut Blocks, notices: &mut Notices) {
    let data = &output["data"];
    let is_picture = |form: &String| {
        form.starts_with("image/") || matches!(form.as_str(), "png" | "jpeg" | "svg")
    };
    let mut forms = [data, output]
        .into_iter()
        .filter_map(Value::as_object)
        .flat_map(|forms| forms.keys());
    let page = filecell_html::convert(&text(&data["text/html"]), "").blocks;
    if forms.any(is_picture) {
        notices.add(Notice::PicturesNotShown);
        out.paragraph(ObjectKind::Picture.bare());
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
            without_colours(&if lines.is_empty() {
                summary
            } else {
                lines.join("\n")
            }),
        );
    } else if !data["text/markdown"].is_null() {
        out.paragraph(without_inline_data(&text(&data["text/markdown"]), notices));
    } else if !page.is_empty() {
        out.group(page);
    } else {
        let printed = text(&output["text"]) + &text(&data["text/plain"]);
        out.code("output", without_colours(&printed));
        if printed.is_empty() && !data.is_null() {
            notices.add(Notice::OutputsWithoutText);
            out.paragraph(ObjectKind::OtherOutput.bare());
        }
    }
}

fn without_colours(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

/// A picture can be pasted into Markdown as an address that holds all its data.
fn without_inline_data(markdown: &str, notices: &mut Notices) -> String {
    let mut parts = markdown.split(";base64,");
    let mut kept = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        notices.add(Notice::PicturesNotShown);
        kept += ";…";
        kept += part.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "+/=".contains(c));
    }
    kept
}
