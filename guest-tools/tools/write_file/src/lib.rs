//! `write_file`: stages a file's whole content. The host commits it and writes the receipt.

mod document;
mod mistakes;

use filecell_file_types::{Trait, extension_with};
use filecell_paging::count;
use filecell_sdk::{Answer, Error, File, Target, Tool};
use filecell_text::{Charset, Text};

/// Create a file, with any directories that it needs, or add to the end of a text file. For .docx, .pdf
/// and .xlsx give Markdown, with pictures by path. In .xlsx each table is a sheet, named by the heading
/// above it, and a formula is written [=SUM(B2:B3)]. To change part of a file, use edit_file.
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct WriteFile {
    /// The file, relative to the workspace.
    path: String,
    /// The text.
    #[schemars(extend("writeOnly" = true))]
    content: String,
    /// Add to the end of the file, if it exists.
    append: Option<bool>,
    /// Replace all of the file, if it exists.
    overwrite: Option<bool>,
}

impl Tool for WriteFile {
    const NAME: &str = "write_file";
    const USES_STD_FS: bool = false;

    fn run(self) -> Result<Answer, Error> {
        let target = Target::open(&self.path)?;
        // Where both are set, the one that loses nothing holds.
        let appends = self.append == Some(true);
        let old = target.exists().then(|| target.file()).transpose()?;
        // Programs export text under Office's names, and that stays text.
        if let Some(format) = filecell_compose::Format::named_by(target.path())
            && !old.map_or(Ok(false), filecell_text::is_text)?
        {
            return document::write(
                &target,
                format,
                &self.content,
                appends,
                self.overwrite == Some(true),
            );
        }
        check_is_for_text(target.path(), old)?;
        if old.is_some() && !appends && self.overwrite != Some(true) {
            return Err(Error::AlreadyExists(target.path().into()));
        }
        let Some(old) = old else {
            target.write(self.content.as_bytes())?;
            return Ok(Answer::default());
        };
        let head = filecell_text::head(old)?;
        let old = Text {
            bytes: old,
            charset: Charset::of(&head),
        };
        let note = if appends {
            Some(self.add_to(&target, &old)?)
        } else {
            self.replace(&target, &old, &head)?
        };
        Ok(Answer::default().notes(note))
    }
}

/// A file that has content is judged by it, and any other by its name.
fn check_is_for_text(path: &str, old: Option<&File>) -> Result<(), Error> {
    let detail = match (
        old.filter(|old| old.size() > 0),
        extension_with(Trait::Binary, path),
    ) {
        (Some(old), _) if !filecell_text::is_text(old)? => {
            "it is not a plain text file, and writing text to it would destroy it".into()
        }
        (None, Some(extension)) => {
            let can_copy = matches!(extension, "zip" | "png" | "jpg" | "jpeg")
                && filecell_sdk::is_offered("copy_file");
            let advice = if can_copy {
                "; copy_file makes one from other files"
            } else {
                ""
            };
            format!(
                "a .{extension} file is not plain text, so no program would open this one{advice}"
            )
        }
        _ => return Ok(()),
    };
    Err(Error::unsupported(path, detail))
}

impl WriteFile {
    /// Stages the addition, and gives a note.
    fn add_to(&self, target: &Target, old: &Text<File>) -> Result<String, Error> {
        if !self.content.is_ascii() && !old.charset.is_utf16() && mistakes::is_legacy(old)? {
            let reason = "the file is in a legacy encoding, not UTF-8, so text that is not ASCII would be stored wrongly; read it with its encoding, and write it whole";
            return Err(Error::argument("content", reason));
        }
        let (size, line_feed) = (old.bytes.size(), old.charset.encode("\n"));
        let last_unit = size.saturating_sub(line_feed.len() as u64);
        let ends_mid_line =
            size > old.start() && old.bytes.read_at(last_unit, line_feed.len())? != *line_feed;
        let added = old.charset.encode(self.without_bom());
        target.append(&added)?;
        let mut note = format!("Added {} to the end.", count(added.len() as u64, "byte"));
        if ends_mid_line && !self.content.starts_with(['\r', '\n']) {
            note += " The file did not end in a line break, so the text continues its last line.";
        }
        Ok(note)
    }

    /// Stages the new content, and gives any note. Programs such as Excel go by the BOM, so it stays.
    fn replace(
        &self,
        target: &Target,
        old: &Text<File>,
        head: &[u8],
    ) -> Result<Option<String>, Error> {
        mistakes::check(&self.content, old, head)?;
        let bom = &head[..old.charset.bom];
        if !bom.is_empty() {
            target.overwrite(&[bom, &old.charset.encode(self.without_bom())].concat())?;
            return Ok(None);
        }
        target.overwrite(self.content.as_bytes())?;
        let was_legacy = !filecell_text::starts_as_utf8(head);
        Ok((was_legacy && !self.content.is_ascii())
            .then(|| "It was in a legacy encoding, and is now UTF-8.".into()))
    }

    fn without_bom(&self) -> &str {
        self.content
            .strip_prefix('\u{FEFF}')
            .unwrap_or(&self.content)
    }
}

filecell_sdk::export!(WriteFile);
