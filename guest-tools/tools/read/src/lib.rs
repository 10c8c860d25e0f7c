//! `read`: the one reader. Formats plug in behind it as decoders.

mod compare;
mod document;
mod drawing;
mod first_answer;
mod members;
mod outline;
mod plain;

use filecell_content::{Content, Opened, Reading};
use filecell_file_types::{Trait, extension_with};
use filecell_sdk::{Answer, Error, File, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const USE_SEARCH: &str = "To find a place in it, use search.";

/// Read any file in the workspace: text and code, PDF, scans, photos, Word, slides, spreadsheets,
/// mail and archives. A file inside another has a path such as "a.zip/b.pdf". A long answer ends
/// with the arguments that get the rest. For a directory use list_files.
#[derive(Clone, Deserialize, JsonSchema, Serialize)]
struct Read {
    /// The file, relative to the workspace.
    path: String,
    /// The first line to show, from 1. Negative counts from the end: -20 is the last 20 lines.
    offset: Option<i64>,
    /// The most lines to show.
    #[schemars(range(min = 1))]
    limit: Option<u64>,
    /// Start each line with its number and a tab.
    line_numbers: Option<bool>,
    /// Pages, slides or sheets to show, such as "3", "2-5", "1,4-" or a sheet's name.
    pages: Option<String>,
    /// "outline" lists headings, sheets or messages. "image" draws a PDF's pages, or shows an Office
    /// file's pictures. "document" makes Markdown of HTML and notebooks. "source" gives mail and RTF undecoded.
    view: Option<View>,
    /// An earlier version's path, in any format. Gives only what changed.
    compare: Option<String>,
    /// To see a part of a picture or PDF page larger: "left,top,right,bottom" in percent, such as "0,0,50,25".
    region: Option<String>,
    /// The encoding of text or zip names that are not UTF-8, such as "windows-1252".
    encoding: Option<String>,
    /// The password of a locked file.
    #[schemars(extend("writeOnly" = true))]
    password: Option<String>,
    /// Where to go on, from the previous answer.
    cursor: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum View {
    Text,
    Outline,
    Image,
    Document,
    Source,
}

impl Tool for Read {
    const NAME: &str = "read";
    const USES_STD_FS: bool = false;

    fn run(self) -> Result<Answer, Error> {
        if let Some(password) = &self.password {
            filecell_sdk::use_password(password);
        }
        if let Some(label) = &self.encoding {
            filecell_text::encoding_named(Some(label))?;
            filecell_sdk::use_encoding(label);
        }
        let file = File::open(&self.path)?;
        let reading = match self.view {
            Some(View::Source) => Reading::Source,
            Some(View::Document) => Reading::AsDocument,
            _ => Reading::Usual,
        };
        let opened = Opened::new(&file, self.password.as_deref(), reading)?;
        if let Some(earlier) = &self.compare {
            return compare::read(&self, &opened, earlier, reading);
        }
        if self.view == Some(View::Outline) && !matches!(opened.content, Content::Archive) {
            return outline::read(&self, &opened);
        }
        let (file, mut notes) = (opened.file(), opened.notes.clone());
        match &opened.content {
            Content::Document(document) => {
                if self.encoding.is_some() {
                    notes.push("The encoding argument was not used, since it is only for text and for view \"source\".".into());
                }
                document::read(&self, file, document, notes)
            }
            Content::Archive => members::list(&self, file, notes),
            Content::Plain => {
                if reading == Reading::AsDocument {
                    notes.push("It has no document view, so this is its exact text.".into());
                }
                plain::read(&self, file, notes)
            }
            Content::Undecoded { extension, cause } => {
                notes.push(format!(
                    "This is its source, not decoded as .{extension}, since {cause}."
                ));
                plain::read(&self, file, notes)
            }
        }
    }
}

impl Read {
    /// The argument that asks for a picture in place of text, if one does.
    fn picture_argument(&self) -> Option<&'static str> {
        let view = (self.view == Some(View::Image)).then_some("view");
        self.region.as_ref().map(|_| "region").or(view)
    }

    /// The arguments of the call that gets the rest.
    fn continued(&self, file: &File, cursor: impl Into<Option<String>>) -> Self {
        Self {
            path: file.path().into(),
            offset: None,
            cursor: cursor.into(),
            ..self.clone()
        }
    }
}

/// It may be followed by that of a compression.
fn has_extension(file: &File, extensions: &[&str]) -> bool {
    let mut endings = file.path().rsplit('.');
    let last = endings
        .nth(
            extension_with(Trait::Compressed, file.path())
                .is_some()
                .into(),
        )
        .unwrap_or_default();
    endings.next().is_some()
        && extensions
            .iter()
            .any(|known| known.eq_ignore_ascii_case(last))
}

/// The room that notes take in an answer.
fn note_bytes(notes: &[String]) -> usize {
    notes.iter().map(|note| note.len() + 1).sum()
}

/// Refuses a cursor that was made for another version of the file.
fn check_version(file: &File, version: u64) -> Result<(), Error> {
    if version != file.version()? {
        return Err(Error::argument(
            "cursor",
            "the file has changed since it was made; leave it out and read again",
        ));
    }
    Ok(())
}

filecell_sdk::export!(Read);
