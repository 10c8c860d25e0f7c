//! The trait that a decoder implements, and what it answers with.

use crate::{Abilities, Bookmark, ContainerKind, DecodeError, Format, Magic, Member, Region, Size};
use filecell_document::{Failure, Notices, Page};

/// One open file of the decoder's format. Pages count from 1, and only those that exist are asked for.
pub trait Decoder: Sized + 'static {
    /// `DRAWS` for [`Self::draw`], `UNPACKS` for [`Self::members`] and [`Self::unpack`], and `STREAMS`
    /// if it never holds a whole file.
    const ABILITIES: Abilities = Abilities::empty();

    /// The files that it is offered.
    fn formats() -> Vec<Format>;

    /// Opens the file behind [`crate::source`]. `NotMine` passes it on to the next decoder.
    fn open(opening: Opening) -> Result<Self, DecodeError>;

    /// The format's name, and how many pages there are.
    fn overview(&self) -> Overview;

    /// Says what a page holds. An archive has none.
    fn read(&mut self, _number: u32, _page: &mut Page) -> Result<(), DecodeError> {
        Err(DecodeError::Unsupported("it has no text".into()))
    }

    /// The outline that the file itself gives. Without one, its pages' headings serve.
    fn bookmarks(&mut self) -> Result<Vec<Bookmark>, DecodeError> {
        Ok(Vec::new())
    }

    /// `None` if a part of the page cannot be drawn alone.
    fn page_size(&mut self, _number: u32) -> Result<Option<Size>, DecodeError> {
        Ok(None)
    }

    /// Draws a page, or a part of one that has a size.
    fn draw(&mut self, _number: u32, _region: Option<Region>) -> Result<Picture, DecodeError> {
        Err(DecodeError::Unsupported("it cannot be drawn".into()))
    }

    /// The files inside it, if its overview says that it is a container.
    fn members(&mut self) -> Result<Contents, DecodeError> {
        Ok(Contents::default())
    }

    /// Writes a member to [`crate::sink`]. [`Self::members`] may not have been called first.
    fn unpack(&mut self, _id: u64) -> Result<(), DecodeError> {
        Err(DecodeError::Unsupported("it holds no files".into()))
    }
}

/// How a file is being opened.
#[derive(Clone, Debug, Default)]
pub struct Opening {
    /// `None` if the caller gave none.
    pub password: Option<String>,
    /// It matched a format that is [`Format::on_request`].
    pub on_request: bool,
    /// What the caller says that its members' names are in, such as `gbk`.
    pub encoding: Option<String>,
}

/// A file as a whole.
#[derive(Clone, Debug)]
pub struct Overview {
    /// The format's name, as the model is told it.
    pub format: String,
    /// What one page is called. `None` if everything is in page 1.
    pub unit: Option<String>,
    /// How many pages there are.
    pub page_count: u32,
    /// What the file calls each page, if anything: a sheet's name, or a printed number.
    pub page_names: Vec<String>,
    /// `None` if no file can be inside it.
    pub container: Option<ContainerKind>,
    /// What every answer must say about it.
    pub notices: Notices,
}

impl Overview {
    /// Of a file that is all one page.
    pub fn unpaged(format: &str) -> Self {
        Self {
            format: format.into(),
            unit: None,
            page_count: 1,
            page_names: Vec::new(),
            container: None,
            notices: Notices::default(),
        }
    }

    /// `unit` is what one page is called, such as `slide`.
    pub fn paged(format: &str, unit: &str, page_count: usize) -> Self {
        Self {
            unit: Some(unit.into()),
            page_count: page_count.try_into().unwrap_or(u32::MAX),
            ..Self::unpaged(format)
        }
    }

    /// Of a file that is nothing but its members.
    pub fn archive(format: &str) -> Self {
        Self {
            page_count: 0,
            ..Self::unpaged(format).holding(ContainerKind::Archive)
        }
    }

    /// Says that other files can be inside it.
    #[must_use]
    pub fn holding(self, kind: ContainerKind) -> Self {
        Self {
            container: Some(kind),
            ..self
        }
    }
}

/// A page, drawn.
#[derive(Debug)]
pub struct Picture {
    /// A PNG or JPEG: upright, opaque, and within the `image-side` and `image` limits.
    pub image: Vec<u8>,
    /// What the answer must say about it.
    pub notices: Notices,
}

/// All that a container holds.
#[derive(Debug, Default)]
pub struct Contents {
    /// In the order in which they are stored or shown.
    pub members: Vec<Member>,
    /// They must name no member, which may be denied.
    pub notices: Notices,
}

impl Format {
    /// One that no file matches yet.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            signatures: Vec::new(),
            extensions: Vec::new(),
            on_request: false,
        }
    }

    /// A file matches if it starts with these bytes.
    #[must_use]
    pub fn signature(self, start: &[u8]) -> Self {
        self.signature_at(&[(0, start)])
    }

    /// A file matches if it has all these bytes, each at its offset within the first 512.
    #[must_use]
    pub fn signature_at(mut self, parts: &[(u32, &[u8])]) -> Self {
        let magic = |(offset, bytes): &(u32, &[u8])| Magic {
            offset: *offset,
            bytes: bytes.to_vec(),
        };
        self.signatures.push(parts.iter().map(magic).collect());
        self
    }

    /// A file matches if its name ends in this, in any letter case. Give it with no dot.
    #[must_use]
    pub fn extension(mut self, extension: &str) -> Self {
        self.extensions.push(extension.into());
        self
    }

    /// Its files are text that stays exact, unless `read` is given `view=document`.
    #[must_use]
    pub fn on_request(self) -> Self {
        Self {
            on_request: true,
            ..self
        }
    }
}

impl Member {
    /// This member, and then the same under each other name that it is stored with.
    pub fn with_spellings(self, spellings: impl IntoIterator<Item = String>) -> Vec<Self> {
        let mut members = vec![self];
        for name in spellings {
            if !name.is_empty() && members.iter().all(|listed| listed.name != name) {
                members.push(Self {
                    name,
                    ..members[0].clone()
                });
            }
        }
        members
    }
}

/// The error for a cut or damaged file. `cause` is a clause with no full stop.
pub fn corrupt(cause: impl std::fmt::Display) -> DecodeError {
    DecodeError::Corrupt(cause.to_string())
}

impl Failure for DecodeError {
    fn is_too_large(&self) -> bool {
        matches!(self, Self::TooLarge(_))
    }
}
