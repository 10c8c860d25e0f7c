//! The kinds of things that are not running text, and what each is called.

use super::{Annotation, Blocks, Object, one_line};
use crate::place::{Area, Place};
use std::fmt;

macro_rules! object_kinds {
    ($($kind:ident = $name:literal,)*) => {
        /// What an [`Object`] is.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum ObjectKind {
            $(#[doc = concat!("`[", $name, "]`")] $kind,)*
            /// An equation on one line, between dollar signs.
            Equation,
            /// `[^3]`
            Reference(NoteId),
            /// `[comment on B2 by Ada]`
            Comment {
                /// The cell that it is on.
                place: Option<Place>,
                /// Who wrote it, and on what.
                about: Annotation,
            },
            /// `[highlight by Ada, on "thirty days"]`, or whatever else marks the words.
            Marking(&'static str, Annotation),
            /// `[formula B4]`, which holds the formula of the first cell.
            Formula(Area),
            /// `[filled yellow]`, which holds the cells.
            Filled(&'static str),
            /// `[link on B2]`, which holds the address.
            LinkOn(Area),
            /// Anything else, by its name in lower case.
            Other(String),
        }

        impl fmt::Display for ObjectKind {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    $(Self::$kind => out.write_str($name),)*
                    Self::Equation => out.write_str("equation"),
                    Self::Reference(id) => write!(out, "{id}"),
                    Self::Comment { place: None, about } => write!(out, "comment{about}"),
                    Self::Comment { place: Some(place), about } => write!(out, "comment on {place}{about}"),
                    Self::Marking(name, about) => write!(out, "{name}{about}"),
                    Self::Formula(area) => write!(out, "formula {}", area.name()),
                    Self::Filled(colour) => write!(out, "filled {colour}"),
                    Self::LinkOn(area) => write!(out, "link on {}", area.name()),
                    Self::Other(name) => out.write_str(&one_line(name)),
                }
            }
        }
    };
}

object_kinds! {
    Picture = "picture",
    Drawing = "drawing",
    Chart = "chart",
    Axes = "axes",
    Diagram = "diagram",
    UnreadChart = "a chart or diagram that could not be read",
    Media = "video or sound",
    Handwriting = "handwriting",
    EmbeddedFile = "embedded file",
    EmbeddedDocument = "embedded document",
    EmbeddedContent = "embedded content",
    UnreadContent = "embedded content that could not be read",
    LinkedDocument = "linked document",
    TextBox = "text box",
    Header = "header",
    Footer = "footer",
    Template = "template",
    Hidden = "hidden",
    FormControl = "form control",
    TickBox = "box",
    NotFilledIn = "not filled in",
    EquationField = "equation",
    AutomaticNumber = "automatic number",
    Arrow = "arrow",
    Line = "line",
    Merged = "merged",
    Missing = "missing",
    PictureOrLinkedData = "picture or linked data",
    PlainForm = "its other form, as plain text",
    OtherOutput = "output that is not text",
}

impl ObjectKind {
    /// An object of this kind, with its description or content.
    pub fn with(self, content: impl Into<Blocks>) -> Object {
        Object {
            kind: self,
            content: content.into(),
        }
    }

    /// An object of this kind that says nothing more.
    pub fn bare(self) -> Object {
        self.with(Blocks::default())
    }
}

/// What is referred to from the text, and listed after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NoteKind {
    /// `[^1]`
    Footnote,
    /// `[^e1]`
    Endnote,
    /// `[^c1]`
    Comment,
}

/// What ties a note to its place in the text.
#[derive(Clone, Debug, PartialEq)]
pub struct NoteId {
    /// What kind of note it is.
    pub kind: NoteKind,
    /// Its number, or the sign that readers cite it by.
    pub label: String,
}

impl fmt::Display for NoteId {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = match self.kind {
            NoteKind::Footnote => "",
            NoteKind::Endnote => "e",
            NoteKind::Comment => "c",
        };
        write!(out, "^{letter}{}", self.label)
    }
}
