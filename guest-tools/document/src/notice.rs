//! What an answer says about a file besides its text. Every such sentence is worded here.

use crate::place::Area;
use std::fmt;

const MAX_SHEETS_NAMED: usize = 40;
const MAX_NAME_BYTES: usize = 100;
const MAX_TITLE_BYTES: usize = 200;

/// A `loss` says that text is left out, which a search must report too. A `remark` does not.
macro_rules! notices {
    (@is_loss loss) => { true };
    (@is_loss remark) => { false };
    ($($notice:ident, $weight:ident = $sentence:literal,)*) => {
        /// Something that the reader of an answer must know, such as what could not be read.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub enum Notice {
            $(#[doc = $sentence] $notice,)*
            /// One that has figures or names in it.
            Detailed(Detail),
            /// A sentence of a decoder's own.
            Remark(String),
            /// A sentence of a decoder's own that says what text is left out.
            Loss(String),
        }

        impl Notice {
            /// Whether it says that some of the text is left out.
            pub fn is_loss(&self) -> bool {
                match self {
                    $(Self::$notice => notices!(@is_loss $weight),)*
                    Self::Detailed(detail) => detail.is_loss(),
                    Self::Remark(_) => false,
                    Self::Loss(_) => true,
                }
            }
        }

        impl fmt::Display for Notice {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    $(Self::$notice => out.write_str($sentence),)*
                    Self::Detailed(detail) => detail.fmt(out),
                    Self::Remark(sentence) | Self::Loss(sentence) => out.write_str(sentence),
                }
            }
        }
    };
}

notices! {
    Pictures, remark = "See its pictures with view \"image\".",
    MostlyPictures, loss = "It is mostly pictures, and any text in them is not read. For their paths, give list_files its path with \"/\" added.",
    PicturesAndCharts, remark = "See its pictures and charts with view \"image\".",
    PicturesNotShown, remark = "Its pictures are marked, and not shown.",
    WebPictures, remark = "Pictures that it loads from the web are marked, and not fetched.",
    EmbeddedFiles, loss = "It has embedded files; for their paths, give list_files its path with \"/\" added.",
    UnknownSymbols, loss = "Some symbols of a font that is not known here are shown as U+FFFD.",
    ListNumbersInDigits, remark = "Some list numbers are given in digits, where it writes them another way.",
    OldListNumbers, remark = "Some list numbers are stored in an older way, and are not shown.",
    ListsWithDashes, remark = "Its numbered lists are shown with dashes.",
    TextCut, loss = "It is cut or damaged, and some of its text is lost.",
    EndMissing, loss = "It stops short of its end, so some text may be lost.",
    FormattingDamaged, loss = "Some of its formatting is damaged, so tables, list numbers and marks may be missing.",
    Word95, remark = "It is from Word 95 or before, whose formatting is not read: letters that are not ASCII may be wrong, hidden, struck-out and raised text is not marked, list numbers are missing, and a table's cells are separated by tabs.",
    InvalidBytes, loss = "Some bytes are not valid in its encoding and are shown as U+FFFD; view \"source\" takes an encoding.",
    OutputsWithoutText, loss = "Some outputs have no form as text, and are marked.",

    SlideHidden, remark = "It is hidden in the show.",
    SlideLost, loss = "This slide is missing or damaged.",
    SlideCut, loss = "This slide is cut short.",

    SheetHidden, remark = "This sheet is hidden.",
    StruckCells, remark = "Some cells are struck out, and count like the others.",
    SheetLost, loss = "This sheet is missing or damaged.",
    SheetCut, loss = "This sheet is damaged, and any cells after those shown are lost.",
    ChartSheet, remark = "This is a chart, which is not shown. Its numbers are in the other sheets.",
    CellTextsMissing, loss = "The text of some cells is missing from the file.",
    FormulasWithoutResults, remark = "Formulas that have no stored result are shown as they are written.",
    UnreadFormulas, loss = "Some formulas are stored in a way that is not known here; only their results are shown.",
    CalculatedLinks, remark = "Links whose address is calculated are shown without it.",
    UnreadLink, remark = "The address of a link could not be read.",
    MergesAfterRows, remark = "Its merged ranges are listed after its rows.",
    LongSheet, remark = "It is so long that any merged ranges and links are listed after its rows.",
    ConditionalFormats, remark = "Its conditional formats, which may strike out a cell or change its unit, are not applied.",
    OverlaysDamaged, loss = "Some of its comments or drawings are damaged.",

    MessageTooLarge, loss = "This message is past the decode limit, so it is left out.",
    MessageDamaged, loss = "This message is damaged.",
    MessageCut, loss = "It is cut or damaged, so its last part may be incomplete.",
    PartsUnclear, loss = "Its parts cannot be told apart; view \"source\" shows all of it.",
    Sealed, loss = "It is encrypted, and what is sealed in it is not read.",
    Signed, remark = "It is signed; the signature is not checked.",
    SignedAttachment, remark = "It is signed, and its text is in its attachment; the signature is not checked.",
    InvalidBytesInMail, loss = "Some bytes are not valid in the encoding that it states, and are shown as U+FFFD.",
    OutlookItem, loss = "It is a contact, task or appointment, whose own fields, such as a place or a phone number, are not shown.",
    AttachmentsLost, loss = "Some of its attachments are only links, or are damaged.",

    Scan, remark = "It is mostly a picture, with almost no text, so it comes as a picture too.",
    Recognised, remark = "Its text was recognised from a scan and may have mistakes; check with view \"image\".",
    DoubtfulWords, remark = "Some words are doubtful, and have [?] after them in its text.",
    IllegibleWords, loss = "Some words could not be recognised, and are shown as U+FFFD: they are in a script that the OCR models lack, handwritten or unclear.",
    Illegible, loss = "It has writing that could not be recognised: it is in a script that the OCR models lack, handwritten or unclear.",
    NothingRecognised, remark = "No text was recognised in it.",
    DoubtfulTable, remark = "A table's rows or columns may be misplaced; check with view \"image\".",
    FormulaLayout, remark = "Its formulas lose their layout; check with view \"image\".",
    TextOffPage, remark = "Text beyond its edges is left out, as in a viewer.",
    ContentLost, loss = "Its content is damaged and could not be read.",
    ContentDamaged, loss = "Part of its content is damaged and could not be read.",
    FontDamaged, loss = "A font on it could not be read, so some text may be wrong or missing.",
    Misread, loss = "A font on it maps its characters wrongly, so much of its text is rubbish; it comes as a picture too.",
    PartlyMisread, loss = "A font on it maps its characters wrongly, so some of its text is rubbish; check with view \"image\".",
    XfaForm, loss = "It has an XFA form, whose content is not read.",
    PictureUndrawn, remark = "A picture on it could not be decoded, and is missing from the drawing.",
    Preview, loss = "This is only its preview, which shows its first page. For the rest it needs exporting as PDF or as an Office file.",
    DrawingText, remark = "This is its text, in the order of drawing. Its lines and shapes are not shown.",
    GlyphsOnly, loss = "Some of its text is stored only as shapes, and is left out.",
    Recording, loss = "What is said or shown in it cannot be read here.",
    RecordingCut, remark = "It stops short of its end, so less of it may play.",
    Animated, remark = "It is animated; this is its first frame.",

    IndexLost, loss = "It is cut or damaged: its index is lost, so only the members that are still whole or begun are listed.",
    ArchiveCut, loss = "It is cut or damaged: any members after those listed are lost, and the last one stored may be too.",
    MembersLocked, remark = "Some members are locked; read opens them with the password argument.",
    LocalNames, remark = "Some names are not UTF-8, but in the encoding of the Windows that packed them. If they look wrong, give read that encoding, such as \"gbk\", \"big5\", \"shift_jis\", \"euc-kr\" or \"ibm866\". Members also open by their real names.",
    NamesNotInEncoding, remark = "Some names are not valid in the encoding that was given, so it may be another.",
    LinksLeftOut, remark = "Its links and devices are left out.",
    SparseLeftOut, loss = "Members that are stored as sparse files are left out.",
}

/// A [`Notice`] that has figures or names in it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields' names say what they are")]
pub enum Detail {
    /// A part of the file is missing or damaged.
    PartLost(Part),
    /// A part of the file is too large to read.
    PartTooLarge(Part),
    /// The text refers to some that are not there.
    SomeMissing(Part),
    /// A book's title.
    Title(String),
    /// The names of a workbook's sheets.
    Sheets(Vec<String>),
    /// The range that the file claims for a sheet.
    StatedExtent(Area),
    /// Some of a page's characters could not be mapped to text.
    Unmapped {
        count: usize,
        total: usize,
        is_drawn: bool,
    },
    /// So many characters are missing from a drawing.
    UndrawnCharacters(usize),
    /// A picture's size in pixels, and the size at which it or a part of it is shown.
    PictureSize {
        original: (u32, u32),
        shown: (u32, u32),
        is_part: bool,
        is_turned: bool,
    },
    /// The colour that is put behind a picture.
    Transparent(&'static str),
    /// Some of a picture's lines could not be decoded.
    LinesLost { count: usize, total: usize },
}

impl Detail {
    fn is_loss(&self) -> bool {
        matches!(
            self,
            Self::PartLost(_)
                | Self::PartTooLarge(_)
                | Self::SomeMissing(_)
                | Self::Unmapped { .. }
        )
    }
}

impl From<Detail> for Notice {
    fn from(detail: Detail) -> Self {
        Self::Detailed(detail)
    }
}

impl fmt::Display for Detail {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted =
            |text: &str, max_bytes| format!("{:?}", &text[..text.floor_char_boundary(max_bytes)]);
        match self {
            Self::PartLost(part) => write!(out, "Its {part} are missing or damaged."),
            Self::PartTooLarge(part) => write!(out, "Its {part} are too large to read."),
            Self::SomeMissing(part) => write!(out, "Some of its {part} are missing."),
            Self::Title(title) => write!(out, "Its title is {}.", quoted(title, MAX_TITLE_BYTES)),
            Self::Sheets(names) => {
                let numbered = |(number, name): (usize, &String)| {
                    format!("{number} {}", quoted(name, MAX_NAME_BYTES))
                };
                let list =
                    Vec::from_iter((1..=MAX_SHEETS_NAMED).zip(names).map(numbered)).join(", ");
                let more = if names.len() > MAX_SHEETS_NAMED {
                    " and more"
                } else {
                    ""
                };
                write!(out, "The sheets, for the pages argument: {list}{more}.")
            }
            Self::StatedExtent(extent) => write!(out, "The file gives its range as {extent}."),
            Self::Unmapped {
                count,
                total,
                is_drawn,
            } => {
                let picture = if *is_drawn {
                    "so it comes as a picture too"
                } else {
                    "see them with view \"image\""
                };
                write!(
                    out,
                    "{count} of its {total} characters could not be mapped to text, and are guessed or shown as U+FFFD; {picture}."
                )
            }
            Self::UndrawnCharacters(count) => write!(
                out,
                "{count} characters could not be drawn and are blank or wrong, since their font is not in the file; the text view may have them."
            ),
            Self::PictureSize {
                original,
                shown: shown @ (width, height),
                is_part,
                is_turned,
            } => {
                let turned = if *is_turned { ", turned upright" } else { "" };
                write!(out, "{}x{} pixels{turned}", original.0, original.1)?;
                match is_part {
                    true => write!(out, "; a part is shown, at {width}x{height}."),
                    false if shown == original => write!(out, "."),
                    false => write!(out, ", shown at {width}x{height}."),
                }
            }
            Self::Transparent(colour) => write!(out, "Its transparent parts are shown {colour}."),
            Self::LinesLost { count, total } => write!(
                out,
                "{count} of its {total} lines are damaged or missing, and are blank."
            ),
        }
    }
}

macro_rules! parts {
    ($($part:ident = $name:literal,)*) => {
        /// A part of a file that the rest can be read without.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Part {
            $(#[doc = concat!("Its ", $name)] $part,)*
        }

        impl fmt::Display for Part {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str(match self {
                    $(Self::$part => $name,)*
                })
            }
        }
    };
}

parts! {
    Styles = "styles, which can hide or strike out text,",
    ListNumbers = "list numbers",
    Headers = "headers",
    Footers = "footers",
    Footnotes = "footnotes",
    Endnotes = "endnotes",
    Comments = "comments",
    Passages = "embedded passages",
    ChartsOrDiagrams = "charts or diagrams",
    Charts = "charts",
    Drawings = "drawings",
    Layouts = "layouts, which set the order of reading,",
    SpeakerNotes = "notes",
    NumberFormats = "formats, which tell dates and percentages from plain numbers,",
    Units = "formats, which hold currencies and units,",
    CellTexts = "texts",
    Overlays = "links, comments and drawings",
    FormControls = "form controls",
    Contents = "contents",
}

/// The error with which reading a [`Part`] can end.
pub trait Failure {
    /// Otherwise the part is missing or damaged.
    fn is_too_large(&self) -> bool;
}

/// Each notice once, in the order of first mention.
#[derive(Clone, Debug, Default)]
pub struct Notices {
    list: Vec<Notice>,
    is_incomplete: bool,
}

impl Notices {
    /// Adds one, unless it is there.
    pub fn add(&mut self, notice: impl Into<Notice>) {
        let notice = notice.into();
        self.is_incomplete |= notice.is_loss();
        if !self.list.contains(&notice) {
            self.list.push(notice);
        }
    }

    /// Takes over what is said about a document that is part of this one.
    pub fn append(&mut self, other: Self) {
        self.is_incomplete |= other.is_incomplete;
        self.extend(other.list);
    }

    /// Gives a part that was read. Its failure becomes a notice.
    pub fn unless_lost<T>(&mut self, part: Part, result: Result<T, impl Failure>) -> Option<T> {
        match &result {
            Ok(_) => {}
            Err(error) if error.is_too_large() => self.add(Detail::PartTooLarge(part)),
            Err(_) => self.add(Detail::PartLost(part)),
        }
        result.ok()
    }

    /// Says that a search can miss things here, for a cause that the notices do not call a loss.
    pub fn set_incomplete(&mut self) {
        self.is_incomplete = true;
    }

    /// Whether a search can miss things here.
    pub fn is_incomplete(&self) -> bool {
        self.is_incomplete
    }

    /// Whether that notice has been added.
    pub fn has(&self, notice: &Notice) -> bool {
        self.list.contains(notice)
    }

    /// Drops those that are only about how the text is shown.
    pub(crate) fn keep_for_rows(&mut self, is_pictorial: bool) {
        use Notice::{
            DoubtfulTable, DoubtfulWords, FormulasWithoutResults, Recognised, SheetHidden,
            StruckCells,
        };

        self.list.retain(|notice| {
            notice.is_loss()
                || [
                    DoubtfulTable,
                    DoubtfulWords,
                    FormulasWithoutResults,
                    Recognised,
                    SheetHidden,
                    StruckCells,
                ]
                .contains(notice)
        });
        self.list.extend(is_pictorial.then(|| {
            Notice::Loss(
                "It is a scan or a picture, and a table that is only pictured is not read.".into(),
            )
        }));
    }

    /// Each as a sentence.
    pub fn sentences(&self) -> Vec<String> {
        self.list.iter().map(Notice::to_string).collect()
    }
}

impl Extend<Notice> for Notices {
    fn extend<I: IntoIterator<Item = Notice>>(&mut self, notices: I) {
        notices.into_iter().for_each(|notice| self.add(notice));
    }
}

impl FromIterator<Notice> for Notices {
    fn from_iter<I: IntoIterator<Item = Notice>>(notices: I) -> Self {
        let mut all = Self::default();
        all.extend(notices);
        all
    }
}
