//! The text of a shape, as slides, charts and the text boxes of sheets store it.

use super::equation;
use crate::package::Relations;
use crate::xml::{self, Element, number};
use filecell_document::{Script, Style, SymbolFont, Text};
use roxmltree::Node;

/// In hundredths of a point. Text this small cannot be read.
const UNREADABLE_SIZE: u32 = 150;

/// Every paragraph below an element, a line each.
pub fn lines(parent: Node<'_, '_>, relations: &Relations, is_hidden: bool) -> Text {
    let paragraphs = parent.descendants_named("p");
    Text::join(
        paragraphs.map(|paragraph| line(paragraph, relations, is_hidden)),
        "\n",
    )
}

pub fn line(paragraph: Node<'_, '_>, relations: &Relations, is_hidden: bool) -> Text {
    let mut out = Text::default();
    runs(paragraph, relations, is_hidden, &mut out);
    out
}

fn runs(parent: Node<'_, '_>, relations: &Relations, is_hidden: bool, out: &mut Text) {
    let plain = Style::hidden_if(is_hidden);
    for node in parent.children() {
        match node.name() {
            "br" => out.push("\n", plain),
            "m" => out.add(equation(node), plain, None),
            "AlternateContent" => {
                if let Some(form) = xml::alternative(node) {
                    runs(form, relations, is_hidden, out);
                }
            }
            "r" | "fld" => {
                let text = node.texts("t").concat();
                let Some(properties) = node.child("rPr") else {
                    out.push(&text, plain);
                    continue;
                };
                let mut style = style(properties);
                style.hidden |= is_hidden;
                out.push_linked(
                    &with_symbols(&text, properties),
                    style,
                    address(properties, relations),
                );
            }
            _ => {}
        }
    }
}

/// Where a click on a run or a shape leads.
pub fn address<'a>(properties: Node<'_, '_>, relations: &'a Relations) -> Option<&'a str> {
    relations.address(properties.child("hlinkClick")?.relation("id")?)
}

fn style(properties: Node<'_, '_>) -> Style {
    let alpha = properties
        .child("solidFill")
        .and_then(|fill| fill.descendants_named("alpha").next());
    let is_unfilled = properties.child("noFill").is_some()
        || alpha.is_some_and(|alpha| matches!(alpha.attr("val"), Some("0" | "0%")));
    let is_outlined = properties
        .child("ln")
        .is_some_and(|line| line.child("noFill").is_none());
    let is_tiny = number(properties.attr("sz")).is_some_and(|size: u32| size <= UNREADABLE_SIZE);
    // In thousandths of a percent, or in Strict files with a percent sign.
    let shift = properties
        .attr("baseline")
        .map(|shift| shift.trim_end_matches('%'));
    Style {
        aside: false,
        hidden: is_tiny || (is_unfilled && !is_outlined),
        struck: properties
            .attr("strike")
            .is_some_and(|strike| strike != "noStrike"),
        script: match number::<f64>(shift) {
            Some(shift) if shift > 0.0 => Script::Raised,
            Some(shift) if shift < 0.0 => Script::Lowered,
            _ => Script::Normal,
        },
    }
}

/// A run has one font for letters, and one for the characters of the private range.
fn with_symbols(text: &str, properties: Node<'_, '_>) -> String {
    let font = |name| SymbolFont::named(properties.child(name)?.attr("typeface")?);
    let (letters, symbols) = (font("latin"), font("sym"));
    let shown = |c: char| {
        let font = symbols.filter(|_| SymbolFont::is_private(c)).or(letters);
        font.map_or(c, |font| font.character(c))
    };
    text.chars().map(shown).collect()
}
