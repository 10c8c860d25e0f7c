//! Word's XML, made from its two older formats.
//!
//! doc and RTF say the same things as docx does, in other ways. Translating them means that what a
//! hidden run, a merged cell or a clause number comes to is decided in one place.

mod story;
mod table;

pub use story::{Change, ParagraphProperties, RunProperties, Story};
pub use table::{CellLayout, Merge};

use super::{Aside, Word};
use crate::embedded::Embedded;
use crate::notes::Notes;
use crate::package::Package;
use std::collections::BTreeMap;
use std::fmt::Write;

/// Not in Word's own XML: a paragraph's list number as the file has written it out.
pub(super) const LABEL: &str = "label";
const MAIN: &str = "document";

/// What a document has besides its main story.
#[derive(Default)]
pub struct Translation {
    pub notes: Notes,
    pub members: Vec<Embedded>,
    /// The children of the root of Word's numbering part.
    pub numbering: String,
    /// There are shapes that may lie behind the text, so white text may be seen.
    pub has_backdrop: bool,
    asides: BTreeMap<Aside, (usize, String)>,
    /// The kind of each, and its paragraphs.
    margins: Vec<(&'static str, String)>,
}

impl Translation {
    /// Adds a footnote, an endnote or a comment, and gives the XML that refers to it.
    pub fn add_aside(&mut self, aside: Aside, author: &str, story: Story) -> String {
        let (count, xml) = self.asides.entry(aside).or_default();
        *count += 1;
        let _ = write!(
            xml,
            r#"<note id="{count}" author="{}">{}</note>"#,
            escape(author),
            story.finish()
        );
        let (part, _) = aside.names();
        format!(r#"<{}Reference id="{count}"/>"#, part.trim_end_matches('s'))
    }

    /// `kind` is `header` or `footer`.
    pub fn add_margin(&mut self, kind: &'static str, story: Story) {
        self.margins.push((kind, story.finish()));
    }

    pub fn finish(self, format: &'static str, body: Story) -> Word {
        let asides = self
            .asides
            .into_iter()
            .map(|(aside, (_, xml))| (aside.names().0, xml));
        let related = asides
            .chain(self.margins)
            .chain([("numbering", self.numbering)]);
        let (mut parts, mut relations) = (Vec::new(), String::new());
        for (number, (kind, xml)) in related.enumerate() {
            let _ = write!(
                relations,
                r#"<Relationship Id="{number}" Type="{kind}" Target="{number}"/>"#
            );
            parts.push((number.to_string(), format!("<part>{xml}</part>")));
        }
        let backdrop = if self.has_backdrop {
            "<background/>"
        } else {
            ""
        };
        parts.push((
            MAIN.into(),
            format!("<document>{backdrop}{}</document>", body.finish()),
        ));
        parts.push((
            format!("_rels/{MAIN}.rels"),
            format!("<Relationships>{relations}</Relationships>"),
        ));
        Word {
            format,
            package: Package::of_parts(parts),
            main: MAIN.into(),
            notes: self.notes,
            members: Some(self.members),
        }
    }
}

/// For text or an attribute. What XML cannot hold at all is dropped.
pub fn escape(text: &str) -> String {
    let is_forbidden =
        |c: char| (c < ' ' && !matches!(c, '\t' | '\n')) || matches!(c, '\u{FFFE}' | '\u{FFFF}');
    quick_xml::escape::escape(text.replace(is_forbidden, "")).into()
}

/// What can be in a run besides text.
pub mod object {
    use super::{Story, escape};

    pub const LINE_BREAK: &str = "<br/>";
    pub const FIELD_BEGIN: &str = r#"<fldChar fldCharType="begin"/>"#;
    pub const FIELD_RESULT: &str = r#"<fldChar fldCharType="separate"/>"#;
    pub const FIELD_END: &str = r#"<fldChar fldCharType="end"/>"#;

    pub fn instruction(text: &str) -> String {
        format!("<instrText>{}</instrText>", escape(text))
    }

    pub fn picture(description: &str) -> String {
        format!(
            r#"<pict><docPr descr="{}"/><imagedata/></pict>"#,
            escape(description)
        )
    }

    pub fn embedded_file(program: &str) -> String {
        format!(
            r#"<object><OLEObject ProgID="{}"/></object>"#,
            escape(program)
        )
    }

    pub fn text_box(story: Story) -> String {
        format!("<pict><txbxContent>{}</txbxContent></pict>", story.finish())
    }

    pub fn word_art(text: &str) -> String {
        format!(r#"<pict><textpath string="{}"/></pict>"#, escape(text))
    }
}
