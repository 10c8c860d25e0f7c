//! Writing Markdown as a Word file, a workbook or a PDF.

use filecell_compose::{Format, is_as_written, markdown, pictures};
use filecell_sdk::{Answer, Error, Target};

pub fn write(
    target: &Target,
    format: Format,
    content: &str,
    appends: bool,
    overwrites: bool,
) -> Result<Answer, Error> {
    if target.exists() {
        let old = target.file()?;
        if old.size() > 0 && (appends || !is_as_written(old)?) {
            let cause = if appends {
                "text cannot be added to the end of a document"
            } else {
                "another program made it or it has been edited since, and new content would destroy what cannot be seen of it"
            };
            let advice = if filecell_sdk::is_offered("edit_file") {
                "; edit_file can change its words, cells or fields"
            } else {
                ""
            };
            return Err(Error::unsupported(
                target.path(),
                format!("{cause}{advice}"),
            ));
        } else if !appends && !overwrites {
            return Err(Error::AlreadyExists(target.path().into()));
        }
    }
    // The last two are a zip and a PDF in base64.
    if ["%PDF-", "PK\u{3}", "<?xml", "UEsDB", "JVBERi"]
        .iter()
        .any(|start| content.trim_start().starts_with(start))
    {
        return Err(Error::argument(
            "content",
            "it must be Markdown, from which the document is made, and not the file's own bytes",
        ));
    }
    let blocks = markdown::parse(content, &mut |address| {
        pictures::load_named(address, target.path())
    });
    let made = blocks
        .and_then(|blocks| format.write(&blocks))
        .map_err(|refusal| refusal.in_argument("content"))?;
    target.overwrite(&made.bytes)?;
    Ok(Answer::default().notes(made.notes))
}
