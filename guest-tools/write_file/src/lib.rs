//! `write_file`: stages a file's whole content. The host commits it and writes the receipt.

use filecell_paging::{count, kinds, text};
use filecell_sdk::{Answer, Error, File, Target, Tool};

/// Create a plain text file, with any directories that it needs, or add to the end of one. It cannot
/// make Office files, PDF or pictures. To change part of a file, use edit_file.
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
        check_is_for_text(target.path(), old)?;
        if old.is_some() && !appends && self.overwrite != Some(true) {
            return Err(Error::AlreadyExists(target.path().into()));
        }
        let Some(old) = old else {
            target.write(self.content.as_bytes())?;
            return Ok(Answer::default());
        };
        let (content, note) = if appends {
            self.appended_to(old)?
        } else {
            self.in_place_of(old)?
        };
        target.write(&content)?;
        Ok(Answer::default().notes(note))
    }
}

/// A file that has content is judged by it, and any other by its name.
fn check_is_for_text(path: &str, old: Option<&File>) -> Result<(), Error> {
    let detail = match (
        old.filter(|old| old.size() > 0),
        kinds::binary_extension(path),
    ) {
        (Some(old), _) if !kinds::is_text(old)? => {
            "it is not a plain text file, and writing text to it would destroy it".into()
        }
        (None, Some(extension)) => {
            format!("a .{extension} file is not plain text, so no program would open this one")
        }
        _ => return Ok(()),
    };
    Err(Error::unsupported(path, detail))
}

/// Whether text is RTF, or a mail with several parts. `read` shows those decoded, and what it shows is
/// not the file.
fn is_encoded_document(path: &str, text: &[u8]) -> bool {
    let head = text[..text.len().min(text::SNIFF_BYTES)].to_ascii_lowercase();
    let is_mail = [".eml", ".mbox", ".mht", ".mhtml"]
        .iter()
        .any(|end| path.to_ascii_lowercase().ends_with(end));
    head.starts_with(b"{\\rtf")
        || (is_mail && String::from_utf8_lossy(&head).contains("multipart/"))
}

impl WriteFile {
    /// The file's new bytes, and a note.
    fn appended_to(&self, old: &File) -> Result<(Vec<u8>, Option<String>), Error> {
        let mut content = kinds::read_to_change(old)?;
        let (encoding, bom) = text::encoding_by_bom(&content);
        if !self.content.is_ascii()
            && !text::is_utf16(encoding)
            && str::from_utf8(&content).is_err()
        {
            let reason = "the file is in a legacy encoding, not UTF-8, so text that is not ASCII would be stored wrongly; read it with its encoding, and write it whole";
            return Err(Error::argument("content", reason));
        }
        let ends_mid_line =
            content.len() > bom && !content.ends_with(&text::encode("\n", encoding));
        let added = text::encode(self.without_bom(), encoding);
        content.extend(&*added);
        let mut note = format!("Added {} to the end.", count(added.len() as u64, "byte"));
        if ends_mid_line && !self.content.starts_with(['\r', '\n']) {
            note += " The file did not end in a line break, so the text continues its last line.";
        }
        Ok((content, Some(note)))
    }

    /// As [`Self::appended_to`]. Programs such as Excel go by the BOM, so it stays.
    fn in_place_of(&self, old: &File) -> Result<(Vec<u8>, Option<String>), Error> {
        let head = old.read_at(0, text::SNIFF_BYTES)?;
        if is_encoded_document(old.path(), &head)
            && !is_encoded_document(old.path(), self.content.as_bytes())
        {
            let detail =
                "it has formatting or attachments, which plain text in its place would destroy";
            return Err(Error::unsupported(old.path(), detail));
        }
        let (encoding, bom) = text::encoding_by_bom(&head);
        if bom > 0 {
            return Ok((
                [&head[..bom], &text::encode(self.without_bom(), encoding)].concat(),
                None,
            ));
        }
        let was_legacy = !text::starts_as_utf8(&head);
        let note = (was_legacy && !self.content.is_ascii())
            .then(|| "It was in a legacy encoding, and is now UTF-8.".into());
        Ok((self.content.clone().into(), note))
    }

    fn without_bom(&self) -> &str {
        self.content
            .strip_prefix('\u{FEFF}')
            .unwrap_or(&self.content)
    }
}

filecell_sdk::export!(WriteFile);
