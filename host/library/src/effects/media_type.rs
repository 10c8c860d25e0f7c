//! The media type of an attachment.

/// By the content where that says, and otherwise by the name.
pub(super) fn media_type(name: &str, data: &[u8]) -> &'static str {
    let start = &data[..data.len().min(8192)];
    let by_name = mime_guess::from_path(name).first_raw();
    let is_text = !start.contains(&0)
        && !str::from_utf8(start).is_err_and(|error| error.error_len().is_some());
    // Short signatures such as "BM" and "MZ" also start ordinary text.
    match infer::get(start).map(|format| format.mime_type()) {
        Some("application/pdf") => "application/pdf",
        _ if is_text => by_name
            .filter(|name| is_textual(name))
            .unwrap_or("text/plain"),
        Some(container @ ("application/zip" | "application/x-ole-storage")) => by_name
            .filter(|name| name.starts_with("application/"))
            .unwrap_or(container),
        Some(by_content) => by_content,
        None => by_name.unwrap_or("application/octet-stream"),
    }
}

fn is_textual(media_type: &str) -> bool {
    ["text/", "message/"]
        .iter()
        .any(|start| media_type.starts_with(start))
        || ["json", "xml", "yaml", "script", "rtf"]
            .iter()
            .any(|end| media_type.ends_with(end))
}
