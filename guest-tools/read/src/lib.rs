//! `read`: the one reader. Formats plug in behind it as decoders.

mod document;
mod plain;
mod ranges;

use filecell_sdk::{Answer, Document, Error, File, Tool};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Read any file in the workspace: text and code, PDF, scans, photos and other pictures, Word,
/// PowerPoint and spreadsheets. The content decides the type. A long answer ends with the arguments
/// that get the rest. For a directory use list_files.
#[derive(Clone, Deserialize, JsonSchema, Serialize)]
struct Read {
    /// The file, relative to the workspace.
    path: String,
    /// The first line to show, from 1. Negative counts from the end: -20 is the last 20 lines.
    offset: Option<i64>,
    /// The most lines to show.
    #[schemars(range(min = 1))]
    limit: Option<u64>,
    /// Pages, slides or sheets to show, such as "3", "2-5" or "1,4-".
    pages: Option<String>,
    /// "image" draws the pages of a PDF, to see layout and figures.
    view: Option<View>,
    /// The encoding of text that is not UTF-8 and has no BOM, such as "windows-1252".
    encoding: Option<String>,
    /// The password of a locked PDF.
    #[schemars(extend("writeOnly" = true))]
    password: Option<String>,
    /// Where to go on, from the previous answer.
    cursor: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum View {
    Text,
    Image,
}

impl Tool for Read {
    const NAME: &str = "read";

    fn run(self) -> Result<Answer, Error> {
        let file = File::open(&self.path)?;
        match Document::open(&file, self.password.as_deref())? {
            Some(document) => document::read(&self, &file, &document),
            None => plain::read(&self, &file),
        }
    }
}

impl Read {
    /// The arguments of the call that gets the rest.
    fn continued(&self, file: &File, cursor: String) -> Self {
        Self {
            path: file.path().into(),
            offset: None,
            cursor: Some(cursor),
            ..self.clone()
        }
    }
}

filecell_sdk::export!(Read);
