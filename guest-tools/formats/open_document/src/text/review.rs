//! An OpenDocument text's tracked changes. They are listed first, and the text has marks where they are.

use super::TextReader;
use super::blocks::Writing;
use crate::styles::Look;
use filecell_decoder_sdk::DecodeError;
use filecell_document::{Change, Text};
use filecell_xml_stream::{Tag, XmlStream};
use std::collections::BTreeMap;
use std::rc::Rc;

const MAX_NESTED_CHANGES: usize = 16;

#[derive(Default)]
pub struct Changes {
    /// By id, with the text that a deletion took out.
    listed: BTreeMap<String, (Rc<Change>, Text)>,
    /// Those that have started and not ended.
    open: Vec<(String, Rc<Change>)>,
}

impl Changes {
    /// The one that text at this point is part of.
    pub fn present(&self) -> Option<Rc<Change>> {
        let changes = self.open.iter().map(|(_, change)| change);
        changes.max_by_key(|change| change.is_deletion).cloned()
    }
}

impl TextReader<'_> {
    pub(super) fn list_changes(
        &mut self,
        xml: &mut XmlStream<'_>,
        list: &Tag,
    ) -> Result<(), DecodeError> {
        while let Some(region) = xml.child(list)? {
            while let Some(node) = xml.child(&region)? {
                let make = match node.name() {
                    "insertion" => Change::inserted,
                    "deletion" => Change::deleted,
                    _ => continue,
                };
                let (author, text) = self.author_and_text(xml, &node)?;
                let id = region.attr("id").unwrap_or_default().into();
                // What one person put in and another took out is listed as both, the later change first.
                self.running
                    .changes
                    .listed
                    .entry(id)
                    .or_insert((make(&author).into(), text));
            }
        }
        Ok(())
    }

    fn author_and_text(
        &mut self,
        xml: &mut XmlStream<'_>,
        change: &Tag,
    ) -> Result<(String, Text), DecodeError> {
        let (mut author, mut lines) = (String::new(), Vec::new());
        while let Some(part) = xml.child(change)? {
            if part.name() == "change-info" {
                while let Some(field) = xml.child(&part)? {
                    if field.name() == "creator" {
                        author = xml.text(&field)?;
                    }
                }
                continue;
            }
            let mut writing = Writing::default();
            self.block(xml, &part, &Look::default(), &mut writing)?;
            lines.push(Text::join(writing.out.texts().into_iter().cloned(), "\n"));
        }
        Ok((author, Text::join(lines, "\n")))
    }

    /// Follows one of the [`super::REVIEW_MARKS`], and gives the deleted text that it stands for.
    pub(super) fn review_mark(&mut self, mark: &Tag) -> Text {
        let (changes, id) = (
            &mut self.running.changes,
            mark.attr("change-id").unwrap_or_default(),
        );
        match (mark.name(), changes.listed.get_mut(&*id)) {
            ("annotation-end", _) => self
                .running
                .quotes
                .end(&mark.attr("name").unwrap_or_default()),
            ("change", Some((change, text))) => {
                let mut text = std::mem::take(text);
                self.running.quotes.add(text.plain(), Some(change));
                text.track(change);
                return text;
            }
            ("change-start", Some((change, _))) if changes.open.len() < MAX_NESTED_CHANGES => {
                changes.open.push((id.into(), change.clone()));
            }
            _ => changes.open.retain(|(open, _)| *open != id),
        }
        Text::default()
    }
}
