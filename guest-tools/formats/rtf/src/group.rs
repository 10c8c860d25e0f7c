//! What holds inside one pair of braces, and the control words that change it.

use super::tables::Tables;
use filecell_document::Script;
use filecell_word_processing::{ParagraphProperties, RunProperties};

/// Where a group's text goes.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Destination {
    /// Into the innermost story.
    #[default]
    Text,
    Ignored,
    /// Its own text is ignored, but a group in it may be wanted.
    Wrapper,
    Fonts,
    Colours,
    Styles,
    Instruction,
    /// A list item's number, written out for programs that do not count.
    Label,
    Author,
    /// The names of those who made tracked changes.
    Reviewers,
    /// A comment's id or date, which is written as text.
    Number,
    Program,
    Choice,
    Picture,
    ObjectData,
}

/// What is done when a group ends.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Field,
    Form,
    Picture,
    Object,
    ObjectData,
    Footnote,
    Endnote,
    Comment,
    CommentId,
    CommentDate,
    QuoteBegin,
    QuoteEnd,
    TextBox,
    Header,
    Footer,
}

/// A group starts with what holds in the one around it.
#[derive(Clone, Default)]
pub struct Group {
    pub destination: Destination,
    /// Not passed on to the groups inside.
    pub ending: Option<Ending>,
    pub run: RunProperties,
    pub paragraph: ParagraphProperties,
    pub font: Option<i32>,
    /// How many characters follow a Unicode one, for programs that do not know it.
    pub fallback_length: usize,
}

impl Group {
    pub fn format(&mut self, word: &str, number: Option<i32>, tables: &Tables) {
        let (value, is_on) = (number.unwrap_or(0), number != Some(0));
        let (run, paragraph) = (&mut self.run, &mut self.paragraph);
        match word {
            "plain" => (self.run, self.font) = (RunProperties::default(), None),
            "f" => (run.font, self.font) = (tables.symbol_font(value), Some(value)),
            "fs" => run.size = value.unsigned_abs(),
            "v" => run.is_hidden = is_on,
            "strike" => run.is_struck = is_on,
            "striked" => run.is_double_struck = is_on,
            "super" if is_on => run.script = Script::Raised,
            "sub" if is_on => run.script = Script::Lowered,
            "nosupersub" | "super" | "sub" => run.script = Script::Normal,
            "up" => run.shift = number.unwrap_or(6),
            "dn" => run.shift = number.unwrap_or(6).saturating_neg(),
            "cf" => run.is_white = tables.is_white(value),
            "cb" | "chcbpat" | "highlight" => run.is_shaded = tables.is_shade(value),
            "deleted" => run.is_deleted = is_on,
            "revised" => run.is_inserted = is_on,
            "revauth" => run.inserted_by = value.max(0) as usize,
            "revauthdel" => run.deleted_by = value.max(0) as usize,
            "uc" => self.fallback_length = value.max(0) as usize,
            "pard" => *paragraph = ParagraphProperties::default(),
            "s" => paragraph.outline_level = tables.outline_level(value),
            "outlinelevel" => paragraph.outline_level = value.try_into().ok(),
            "ilvl" => paragraph.list_level = value.try_into().unwrap_or(0),
            "intbl" => paragraph.depth = paragraph.depth.max(1),
            "itap" => paragraph.depth = value.max(0) as usize,
            "cbpat" => paragraph.is_shaded = tables.is_shade(value),
            _ => {}
        }
    }
}

/// The character that a control word stands for.
pub fn character(word: &str) -> Option<&'static str> {
    Some(match word {
        "tab" => "\t",
        "emdash" => "—",
        "endash" => "–",
        "bullet" => "•",
        "lquote" => "‘",
        "rquote" => "’",
        "ldblquote" => "“",
        "rdblquote" => "”",
        "emspace" | "enspace" | "qmspace" => " ",
        "~" => "\u{A0}",
        "_" => "-",
        "zwj" => "\u{200D}",
        "zwnj" => "\u{200C}",
        _ => return None,
    })
}

/// Where the group that a control word begins goes, and what is done at its end.
pub fn destination(word: &str) -> Option<(Destination, Option<Ending>)> {
    use Destination as To;
    let story = |ending| (To::Text, Some(ending));
    Some(match word {
        "fonttbl" => (To::Fonts, None),
        "colortbl" => (To::Colours, None),
        "stylesheet" => (To::Styles, None),
        "field" => (To::Text, Some(Ending::Field)),
        "fldinst" => (To::Instruction, None),
        "formfield" => (To::Wrapper, Some(Ending::Form)),
        "ffl" => (To::Choice, None),
        "listtext" | "pntext" => (To::Label, None),
        "pict" => (To::Picture, Some(Ending::Picture)),
        "object" => (To::Wrapper, Some(Ending::Object)),
        "objclass" => (To::Program, None),
        "objdata" => (To::ObjectData, Some(Ending::ObjectData)),
        "atnauthor" => (To::Author, None),
        "revtbl" => (To::Reviewers, None),
        "atnref" => (To::Number, Some(Ending::CommentId)),
        "atndate" => (To::Number, Some(Ending::CommentDate)),
        "atrfstart" => (To::Number, Some(Ending::QuoteBegin)),
        "atrfend" => (To::Number, Some(Ending::QuoteEnd)),
        "footnote" => story(Ending::Footnote),
        "annotation" => story(Ending::Comment),
        "shptxt" | "dptxbxtext" => story(Ending::TextBox),
        "header" | "headerl" | "headerr" | "headerf" => story(Ending::Header),
        "footer" | "footerl" | "footerr" | "footerf" => story(Ending::Footer),
        "ud" | "fldrslt" => (To::Text, None),
        "upr" | "shp" | "shpgrp" | "shpinst" | "shppict" | "sp" | "sv" | "do"
        | "nesttableprops" | "mmath" | "mmathPict" => (To::Wrapper, None),
        // What is said again for older programs, and what is no part of the text.
        "nonshppict" | "shprslt" | "nonesttables" | "result" | "info" | "pn" | "sn" | "xe"
        | "tc" | "txe" | "listtable" | "ftnsep" | "ftnsepc" | "aftnsep" | "aftnsepc" | "ftncn"
        | "aftncn" => (To::Ignored, None),
        _ => return None,
    })
}
