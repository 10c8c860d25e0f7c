//! `list_files`: a sorted listing, a page at a time.

use filecell_paging::Listing;
use filecell_sdk::{Answer, ContainerKind, Document, Error, File, Folder, Node, Tool, escape};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// List a directory, archive or mail, sorted by name. Each row is a path that read accepts, its
/// kind, and a file's size in bytes. Use it to learn which files exist, instead of guessing a name.
#[derive(Clone, Deserialize, JsonSchema, Serialize)]
struct ListFiles {
    /// The directory, relative to the workspace. Default: the workspace itself.
    path: Option<String>,
    /// How many levels to list. Default: 1, or as many as a glob with "/" spans.
    #[schemars(range(min = 1))]
    depth: Option<u32>,
    /// Only entries that match, such as "*.pdf", "*.{jpg,png}" or "src/**/*.rs".
    glob: Option<String>,
    /// Where to go on, from the previous answer.
    cursor: Option<String>,
}

impl Tool for ListFiles {
    const NAME: &str = "list_files";

    fn run(self) -> Result<Answer, Error> {
        let path = self.path.as_deref().unwrap_or(".");
        // A container is opened as a file even with a slash, since entering it gives notes too.
        let bare = Some(path.trim_end_matches('/'))
            .filter(|bare| !bare.is_empty() && !bare.ends_with(':'));
        match Node::open(bare.unwrap_or(path))? {
            Node::Folder(folder) => self.list(folder, None, String::new()),
            Node::File(file) if path.ends_with('/') => match file.enter()? {
                Some((folder, notes)) => self.list(folder, Some(notes), String::new()),
                None => Err(Error::NotDirectory(file.path().into())),
            },
            Node::File(file) => self.list_file(&file),
        }
    }
}

impl ListFiles {
    fn list_file(&self, file: &File) -> Result<Answer, Error> {
        let row = format!(
            "{}\tfile\t{}\n",
            escape(file.path().as_bytes()),
            file.size()
        );
        // A file that cannot be decoded still has its row.
        let kind = match Document::open_any(file, None, false) {
            Ok(Some(document)) => document.container_kind(),
            _ => None,
        };
        let note = match kind {
            None => "This is a file, not a directory. Use read to see its content.",
            Some(ContainerKind::Document) => {
                "This is a file, not a directory. Use read to see its content. To list the pictures and files embedded in it, add \"/\" to its path."
            }
            Some(_) => match file.enter()? {
                Some((folder, notes)) => return self.list(folder, Some(notes), row),
                None => "This is a file, not a directory.",
            },
        };
        Ok(Answer::text(row).note(note))
    }

    fn list(
        &self,
        folder: Folder,
        container_notes: Option<Vec<String>>,
        first_row: String,
    ) -> Result<Answer, Error> {
        // Only with the slash is a document listed as a folder.
        let slash = if container_notes.is_some() && first_row.is_empty() {
            "/"
        } else {
            ""
        };
        let path = Some(format!("{}{slash}", folder.path()));
        let listing = Listing {
            folder,
            glob: self.glob.as_deref(),
            depth: self.depth.map(|depth| depth as usize),
            cursor: self.cursor.as_deref(),
            container_notes,
            first_row,
        };
        listing.answer(|cursor| Self {
            path: path.clone(),
            cursor,
            ..self.clone()
        })
    }
}

filecell_sdk::export!(ListFiles);
