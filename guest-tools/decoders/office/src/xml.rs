//! XML by local names, so that the Strict and Transitional namespaces read alike.

use filecell_decoder_contract::{DecodeError, corrupt};
use roxmltree::{Document, Node};

pub fn parse(text: &str) -> Result<Document<'_>, DecodeError> {
    Document::parse(text)
        .map_err(|error| corrupt(format!("a part of it is not valid XML: {error}")))
}

/// Whether a node is in the second copy of something, which is there for older programs.
pub fn is_fallback(node: Node<'_, '_>) -> bool {
    node.ancestors().any(|node| node.name() == "Fallback")
}

/// Shorthand for the lookups that Office's XML needs.
pub trait Element<'a, 'input: 'a>: Sized {
    fn name(&self) -> &'a str;
    fn children_named(&self, name: &'static str) -> impl Iterator<Item = Node<'a, 'input>>;
    fn descendants_named(&self, name: &'static str) -> impl Iterator<Item = Node<'a, 'input>>;
    fn attr(&self, name: &str) -> Option<&'a str>;
    /// An attribute that names a relation, such as `r:id` beside a plain `id`.
    fn relation(&self, name: &str) -> Option<&'a str>;

    fn child(&self, name: &'static str) -> Option<Node<'a, 'input>> {
        self.children_named(name).next()
    }

    /// The `val` of a child, which is how most properties are written.
    fn value(&self, name: &'static str) -> Option<&'a str> {
        self.child(name)?.attr("val")
    }

    /// Whether a switch is there and not turned off.
    fn is_on(&self, name: &'static str) -> bool {
        self.child(name)
            .is_some_and(|switch| !matches!(switch.attr("val"), Some("0" | "false" | "off")))
    }

    /// The text of every element of this name below.
    fn texts(&self, name: &'static str) -> Vec<&'a str> {
        self.descendants_named(name)
            .filter_map(|node| node.text())
            .collect()
    }
}

impl<'a, 'input: 'a> Element<'a, 'input> for Node<'a, 'input> {
    fn name(&self) -> &'a str {
        self.tag_name().name()
    }

    fn children_named(&self, name: &'static str) -> impl Iterator<Item = Self> {
        self.children().filter(move |node| node.name() == name)
    }

    fn descendants_named(&self, name: &'static str) -> impl Iterator<Item = Self> {
        self.descendants().filter(move |node| node.name() == name)
    }

    fn attr(&self, name: &str) -> Option<&'a str> {
        self.attributes()
            .find(|attribute| attribute.name() == name)
            .map(|attribute| attribute.value())
    }

    fn relation(&self, name: &str) -> Option<&'a str> {
        self.attributes()
            .find(|attribute| attribute.name() == name && attribute.namespace().is_some())
            .map(|attribute| attribute.value())
    }
}
