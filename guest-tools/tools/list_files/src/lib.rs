//! `list_files`: a sorted listing, a page at a time.

use filecell_listing::{Listing, Order};
use filecell_sdk::{
    Answer, ContainerKind, Document, Error, File, Folder, Lock, Node, Tool, escape,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const USE_READ: &str = "Use read to see its content.";

/// List a directory, archive or mail. Each row is a path, its kind, and a file's size in
/// bytes. Use it to learn which files exist, instead of guessing a name.
#[derive(Clone, Deserialize, JsonSchema, Serialize)]
struct ListFiles {
    /// The directory, relative to the workspace. Default: the workspace itself.
    path: Option<String>,
    /// How many levels to list. Default: 1, or as many as a glob with "/" spans.
    #[schemars(range(min = 1))]
    depth: Option<u32>,
    /// Only entries that match, such as "*.pdf", "*.{jpg,png}" or "src/**/*.rs".
    glob: Option<String>,
    /// "newest" puts the latest changes first, with their times. Default: "name".
    sort: Option<Sort>,
    /// Where to go on, from the previous answer.
    cursor: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema, Serialize)]
#[serde(rename_all = "lowercase")]
enum Sort {
    Name,
    Newest,
}

impl Tool for ListFiles {
    const NAME: &str = "list_files";
    const USES_STD_FS: bool = false;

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
        let opened = Document::open_any(file, None, false);
        let advice = match opened.map(|document| document.map(|document| document.container_kind()))
        {
            Ok(Some(None)) => USE_READ,
            Ok(Some(Some(ContainerKind::Document))) => &format!(
                "{USE_READ} To list the pictures and files embedded in it, add \"/\" to its path."
            ),
            Ok(Some(Some(_))) => match file.enter()? {
                Some((folder, notes)) => return self.list(folder, Some(notes), row),
                None => USE_READ,
            },
            Err(Error::PasswordRequired(locked)) if locked.reason != Lock::Unsupported => {
                "It is locked: ask the user for the password, and give it to read."
            }
            _ if file.size() == 0 => "It is empty.",
            _ if filecell_text::is_text(file)? => USE_READ,
            Ok(None) if filecell_text::known_format(&filecell_text::head(file)?).is_none() => {
                "It is binary data and cannot be read, unless it is UTF-16 text, for which read takes an encoding."
            }
            Ok(None) | Err(Error::UnsupportedFormat(_)) => {
                "It is binary data of a kind that cannot be read here."
            }
            Err(Error::Corrupt(_)) => "It is cut or damaged, and cannot be read.",
            Err(Error::TooLarge(_)) => "It is too large to be read here.",
            Err(_) => "Its content cannot be read here.",
        };
        Ok(Answer::text(row).note(format!("This is a file, not a directory. {advice}")))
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
            order: match self.sort {
                Some(Sort::Newest) => Order::Newest,
                Some(Sort::Name) | None => Order::Name,
            },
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
