//! A page's comments and highlights, each with the words that it is on.

use crate::strings;
use filecell_document::{Annotation, Object, ObjectKind};
use filecell_layout::{PageContent, words_in};
use hayro::hayro_syntax::object::{Dict, ObjectIdentifier};
use hayro::kurbo::Rect;
use rustc_hash::FxHashMap;

/// Each quotation takes a pass over the page.
const MAX_QUOTED: usize = 500;

#[derive(Default)]
pub struct Comments {
    /// Whether the latest review of a comment says that it is dealt with.
    is_resolved: FxHashMap<ObjectIdentifier, bool>,
    quoted: usize,
}

/// A review is a reply that only sets the state of a comment.
pub fn is_review(annotation: &Dict<'_>) -> bool {
    annotation.contains_key("IRT") && annotation.contains_key("State")
}

impl Comments {
    pub fn of_page<'a>(annotations: impl Iterator<Item = &'a Dict<'a>>) -> Self {
        let state = |review: &Dict<'_>| {
            let state = strings::get(review, "State")
                .filter(|state| !matches!(&**state, "Marked" | "Unmarked"))?;
            Some((review.get_ref("IRT")?.into(), state != "None"))
        };
        Self {
            is_resolved: annotations.filter_map(state).collect(),
            quoted: 0,
        }
    }

    /// `areas` are those that it marks. `None` if it says nothing.
    pub fn describe(
        &mut self,
        annotation: &Dict<'_>,
        areas: &[Rect],
        content: &PageContent,
    ) -> Option<Object> {
        let text = strings::get(annotation, "Contents").unwrap_or_default();
        let kind = strings::get(annotation, "Subtype").unwrap_or_default();
        let marking = match &*kind {
            "Highlight" => Some("highlight"),
            "Underline" | "Squiggly" => Some("underlined"),
            _ => None,
        };
        if is_review(annotation) || (text.trim().is_empty() && marking.is_none()) {
            return None;
        }
        let thread = annotation
            .get_ref("IRT")
            .map(Into::into)
            .or(annotation.obj_id());
        let date =
            strings::get(annotation, "CreationDate").or_else(|| strings::get(annotation, "M"));
        let about = Annotation {
            is_resolved: thread.is_some_and(|id| self.is_resolved.get(&id) == Some(&true)),
            quote: self.quote(areas, annotation.contains_key("QuadPoints"), content),
            ..Annotation::by(strings::get(annotation, "T").as_deref())
                .dated(date.as_deref().and_then(day).as_deref())
        };
        Some(match marking.filter(|_| text.trim().is_empty()) {
            Some(name) => ObjectKind::Marking(name, about).bare(),
            None => ObjectKind::Comment { place: None, about }.with(text),
        })
    }

    /// A note that marks no words is on the lines that it stands beside.
    fn quote(&mut self, areas: &[Rect], marks_words: bool, content: &PageContent) -> String {
        let areas = &areas[..areas.len().min(MAX_QUOTED - self.quoted)];
        self.quoted += areas.len();
        let words = |area: &Rect| match marks_words {
            true => words_in(content, *area),
            false => words_in(
                content,
                Rect {
                    x0: f64::MIN,
                    x1: f64::MAX,
                    ..*area
                },
            ),
        };
        Vec::from_iter(areas.iter().map(words)).join(" ")
    }
}

/// From `D:20250301093000Z`.
fn day(date: &str) -> Option<String> {
    let digits = date.trim_start_matches("D:");
    Some(format!(
        "{}-{}-{}",
        digits.get(..4)?,
        digits.get(4..6)?,
        digits.get(6..8)?
    ))
}
