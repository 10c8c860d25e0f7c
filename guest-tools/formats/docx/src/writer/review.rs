//! Tracked changes, and what a comment is on.

use super::Writer;
use filecell_decoder_sdk::DecodeError;
use filecell_document::Change;
use filecell_office::package::{Package, Relations};
use filecell_office::xml::{self, Element};
use roxmltree::Node;
use std::collections::BTreeSet;

impl Writer<'_> {
    /// Runs `write` as part of the tracked change that an element stands for, if it stands for one.
    pub(super) fn tracking<T>(
        &mut self,
        node: Option<Node<'_, '_>>,
        write: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.flow.change.clone();
        let is_deleted = outer.as_ref().is_some_and(|outer| outer.is_deletion);
        if let Some(change) = node.and_then(change).filter(|_| !is_deleted) {
            self.flow.change = Some(change.into());
        }
        let written = write(self);
        self.flow.change = outer;
        written
    }

    pub(super) fn comment_range(&mut self, mark: Node<'_, '_>) {
        let id = mark.attr("id").unwrap_or_default();
        if mark.name() == "commentRangeStart" {
            self.flow.quotes.begin(id);
        } else {
            self.flow.quotes.end(id);
            self.document.quotes.extend(self.flow.quotes.take());
        }
    }
}

/// A move is a deletion in one place and an insertion in another.
fn change(node: Node<'_, '_>) -> Option<Change> {
    let author = || node.attr("author").unwrap_or_default();
    match node.name() {
        "del" | "moveFrom" | "cellDel" => Some(Change::deleted(author())),
        "ins" | "moveTo" | "cellIns" => Some(Change::inserted(author())),
        _ => None,
    }
}

/// The element among a row's or a cell's properties that says that it is deleted or inserted.
pub(super) fn change_in<'a, 'input>(
    properties: Option<Node<'a, 'input>>,
) -> Option<Node<'a, 'input>> {
    ["del", "cellDel", "ins", "cellIns"]
        .into_iter()
        .find_map(|name| properties?.child(name))
}

/// The ids of the paragraphs of resolved comments, and of the replies to those.
pub(super) fn resolved(
    package: &Package,
    relations: &Relations,
) -> Result<BTreeSet<String>, DecodeError> {
    let mut ids = BTreeSet::new();
    package.visit_all(relations, "commentsExtended", |root, _| {
        for comment in root.children_named("commentEx") {
            let is_reply = comment
                .attr("paraIdParent")
                .is_some_and(|parent| ids.contains(parent));
            if is_reply || xml::is_true(comment.attr("done")) {
                ids.extend(comment.attr("paraId").map(String::from));
            }
        }
    })?;
    Ok(ids)
}
