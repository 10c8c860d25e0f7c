//! What a file turns out to be: plain, a document or an archive. `read` and `search` must agree on
//! that, so both ask [`Opened`].

use filecell_file_types::{Trait, extension_with, signed_with};
use filecell_sdk::{ContainerKind, Document, Error, File};
use filecell_text::is_text;

#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    Usual,
    /// No decoder but the one for compressed files.
    Source,
    /// Also HTML and the like is decoded.
    AsDocument,
}

pub enum Content {
    /// No decoder takes it. It may be binary data.
    Plain,
    /// Text that should have been decoded, and was not.
    Undecoded {
        extension: &'static str,
        cause: &'static str,
    },
    Document(Document),
    Archive,
}

/// A file, past any compression.
pub struct Opened<'a> {
    outer: &'a File,
    decompressed: Option<File>,
    pub content: Content,
    /// What could not be decompressed.
    pub notes: Vec<String>,
}

impl<'a> Opened<'a> {
    pub fn new(file: &'a File, password: Option<&str>, reading: Reading) -> Result<Self, Error> {
        let mut opened = Self {
            outer: file,
            decompressed: None,
            content: Content::Plain,
            notes: Vec::new(),
        };
        // The `nesting` limit ends this.
        loop {
            if let Some(content) = classify(opened.file(), password, reading)? {
                return Ok(Self { content, ..opened });
            }
            let Some((content, notes)) = opened.file().decompress()? else {
                return Ok(opened);
            };
            opened.decompressed = Some(content);
            opened.notes.extend(notes);
        }
    }

    /// With the decompressed file, if it is compressed.
    pub fn into_parts(self) -> (Content, Option<File>) {
        (self.content, self.decompressed)
    }

    /// The file as it was asked for.
    pub fn outer(&self) -> &File {
        self.outer
    }

    /// The bytes that `content` describes.
    pub fn file(&self) -> &File {
        self.decompressed.as_ref().unwrap_or(self.outer)
    }
}

/// `None` for a compressed file.
fn classify(
    file: &File,
    password: Option<&str>,
    reading: Reading,
) -> Result<Option<Content>, Error> {
    if reading == Reading::Source {
        return Ok(signed_with(Trait::Compressed, &file.read_at(0, 16)?)
            .is_none()
            .then_some(Content::Plain));
    }
    let error = match Document::open_any(file, password, reading == Reading::AsDocument) {
        Ok(Some(document)) => {
            return Ok(match document.container_kind() {
                Some(ContainerKind::Compressed) => None,
                Some(ContainerKind::Archive) => Some(Content::Archive),
                _ => Some(Content::Document(document)),
            });
        }
        Ok(None) => None,
        Err(error) => Some(error),
    };
    let cause = match &error {
        None => Some("its content is not of that format"),
        Some(Error::TooLarge(_)) => Some("it is past the decode limit"),
        Some(Error::Corrupt(_)) => Some("it is cut or damaged"),
        Some(
            Error::DecoderFailed(_)
            | Error::Timeout(_)
            | Error::ResourceLimit(_)
            | Error::ToolCrashed(_),
        ) => Some("its decoder failed or met a limit"),
        Some(_) => None,
    };
    let suffix =
        extension_with(Trait::Compressed, file.path()).map_or(0, |suffix| suffix.len() + 1);
    let extension = extension_with(Trait::HasSource, &file.path()[..file.path().len() - suffix]);
    if let Some((cause, extension)) = cause.zip(extension) {
        match is_text(file) {
            Ok(true) => return Ok(Some(Content::Undecoded { extension, cause })),
            Ok(false) => {}
            // A binary format has no source to show, so why it could not be decoded matters more.
            Err(_) if error.is_some() && extension_with(Trait::Binary, file.path()).is_some() => {}
            Err(refusal) => return Err(refusal),
        }
    }
    error.map_or(Ok(Some(Content::Plain)), Err)
}
