//! XML by local names, so that the Strict and Transitional namespaces read alike.

pub use filecell_xml_stream::{invalid, is_true, number};

use filecell_decoder_sdk::DecodeError;
use roxmltree::{Document, Node, ParsingOptions};

/// `part` is its name, for the error.
pub fn parse<'a>(text: &'a str, part: &str) -> Result<Document<'a>, DecodeError> {
    // Some programs write a line break before the declaration, or a DOCTYPE. Nothing outside the
    // text is ever loaded, and the parser bounds how far entities expand.
    let options = ParsingOptions {
        allow_dtd: true,
        ..ParsingOptions::default()
    };
    Document::parse_with_options(text.trim_start(), options).map_err(|_| invalid(part))
}

/// The form to read of something that is stored in several: the newer one if it holds anything
/// that is known here, or else the one for older programs.
pub fn alternative<'a, 'input>(forms: Node<'a, 'input>) -> Option<Node<'a, 'input>> {
    const KNOWN: [&str; 6] = ["t", "blip", "chart", "relIds", "tbl", "contentPart"];
    let is_known = |choice: &Node<'_, '_>| {
        choice
            .descendants()
            .any(|node| KNOWN.contains(&node.name()))
    };
    forms
        .children_named("Choice")
        .find(is_known)
        .or_else(|| forms.child("Fallback"))
        .or_else(|| forms.child("Choice"))
}

/// Shorthand for the lookups that Office's XML needs.
pub trait Element<'a, 'input: 'a>: Copy {
    fn name(&self) -> &'a str;
    fn children_named(self, name: &'static str) -> impl Iterator<Item = Node<'a, 'input>>;
    fn descendants_named(self, name: &'static str) -> impl Iterator<Item = Node<'a, 'input>>;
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

    /// The element at the end of a chain of children.
    fn at(&self, path: &[&'static str]) -> Option<Node<'a, 'input>> {
        let (first, rest) = path.split_first()?;
        rest.iter()
            .try_fold(self.child(first)?, |node, name| node.child(name))
    }

    /// A child that is a switch, which is on unless it says otherwise. `None` if it is not there.
    fn switch(&self, name: &'static str) -> Option<bool> {
        let value = self.child(name)?.attr("val");
        Some(!matches!(value, Some("0" | "false" | "off")))
    }

    fn is_on(&self, name: &'static str) -> bool {
        self.switch(name) == Some(true)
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

    fn children_named(self, name: &'static str) -> impl Iterator<Item = Self> {
        self.children().filter(move |node| node.name() == name)
    }

    fn descendants_named(self, name: &'static str) -> impl Iterator<Item = Self> {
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
