//! Finding things in a part's XML, and changing its text.

use roxmltree::Node;
use std::ops::Range;

pub fn name<'a>(node: Node<'a, '_>) -> &'a str {
    node.tag_name().name()
}

pub fn child<'a, 'i>(node: Node<'a, 'i>, wanted: &str) -> Option<Node<'a, 'i>> {
    node.children().find(|child| name(*child) == wanted)
}

pub fn descendants<'a, 'i>(
    node: Node<'a, 'i>,
    wanted: &'static str,
) -> impl Iterator<Item = Node<'a, 'i>> {
    node.descendants()
        .filter(move |inner| name(*inner) == wanted)
}

/// By its local name.
pub fn attribute<'a>(node: Node<'a, '_>, wanted: &str) -> Option<&'a str> {
    node.attributes()
        .find(|own| own.name() == wanted)
        .map(|own| own.value())
}

pub fn is_true(value: Option<&str>) -> bool {
    matches!(value, Some("1" | "true" | "on"))
}

pub fn source<'i>(node: Node<'_, 'i>) -> &'i str {
    &node.document().input_text()[node.range()]
}

/// `w:`, or nothing. `tag` starts with `<`.
pub fn prefix(tag: &str) -> &str {
    let name = tag[1..]
        .split(|c: char| c.is_whitespace() || "/>".contains(c))
        .next()
        .unwrap_or_default();
    &name[..name.find(':').map_or(0, |colon| colon + 1)]
}

/// The start tag without its `>` or `/>`.
pub fn opening<'i>(node: Node<'_, 'i>) -> &'i str {
    let (text, mut quote) = (source(node), None);
    let end = text.find(|c: char| {
        match quote {
            None if "\"'".contains(c) => quote = Some(c),
            Some(open) if open == c => quote = None,
            _ => {}
        }
        quote.is_none() && c == '>'
    });
    text[..end.unwrap_or(text.len())].trim_end_matches('/')
}

/// What lies between its tags. `None` if it is one tag.
pub fn inside(node: Node<'_, '_>) -> Option<Range<usize>> {
    let (start, text) = (node.range().start, source(node));
    let after = opening(node).len() + 1;
    text.rfind("</")
        .filter(|end| *end >= after)
        .map(|end| start + after..start + end)
}

pub fn content<'i>(node: Node<'_, 'i>) -> &'i str {
    inside(node).map_or("", |range| &node.document().input_text()[range])
}

/// An element with some attributes set, which have no prefix.
pub fn with_attributes(node: Node<'_, '_>, set: &[(&str, &str)]) -> String {
    let (mut splices, start) = (Splices::default(), node.range().start);
    for (wanted, value) in set {
        match node.attributes().find(|own| own.name() == *wanted) {
            Some(own) => splices.replace(
                own.range().start - start..own.range().end - start,
                format!("{wanted}=\"{value}\""),
            ),
            None => splices.insert(opening(node).len(), format!(" {wanted}=\"{value}\"")),
        }
    }
    splices.apply(source(node))
}

/// Changes to a text, by its offsets before any of them.
#[derive(Default)]
pub struct Splices(Vec<(Range<usize>, String)>);

impl Splices {
    pub fn replace(&mut self, range: Range<usize>, new: String) {
        self.0.push((range, new));
    }

    pub fn insert(&mut self, offset: usize, new: String) {
        self.replace(offset..offset, new);
    }

    pub fn remove(&mut self, range: Range<usize>) {
        self.replace(range, String::new());
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// One that starts inside what another replaces is dropped with it.
    pub fn apply(mut self, text: &str) -> String {
        self.0.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut out, mut copied) = (String::with_capacity(text.len()), 0);
        for (range, new) in self.0 {
            if range.start >= copied {
                out.extend([&text[copied..range.start], &new]);
                copied = range.end;
            }
        }
        out + &text[copied..]
    }
}
