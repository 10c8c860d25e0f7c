//! What an element's styles say about its text.

use filecell_document::{Script, Style, SymbolFont};
use scraper::ElementRef;
use simplecss::{AttributeOperator, Declaration, DeclarationTokenizer, PseudoClass, StyleSheet};

/// The properties that [`Look::declare`] reads.
const TELLING: [&str; 9] = [
    "display",
    "visibility",
    "opacity",
    "font-size",
    "font-family",
    "text-decoration",
    "text-decoration-line",
    "vertical-align",
    "top",
];
/// Each is matched against every element.
const MAX_RULES: usize = 500;

/// What holds inside an element.
#[derive(Clone, Copy, Default)]
pub struct Look {
    style: Style,
    /// Unlike other ways of hiding, an element inside can undo this one.
    is_unseen: bool,
    pub font: Option<SymbolFont>,
    /// Its white space is kept.
    pub is_preformatted: bool,
    /// The element is set apart from the text around it. This is not inherited.
    pub is_box: bool,
}

impl Look {
    pub fn style(self) -> Style {
        Style {
            hidden: self.style.hidden || self.is_unseen,
            ..self.style
        }
    }

    fn declare(&mut self, Declaration { name, value, .. }: &Declaration<'_>, outer: Self) {
        let value = value.to_ascii_lowercase();
        let is_zero = || {
            value
                .trim_end_matches(|c: char| c.is_alphabetic() || c == '%')
                .parse()
                == Ok(0.0)
        };
        match (name.to_ascii_lowercase().as_str(), value.as_str()) {
            ("display", value) => {
                self.style.hidden = outer.style.hidden || value == "none";
                self.is_box = !matches!(value, "none" | "inline" | "contents");
            }
            ("opacity", _) => self.style.hidden |= is_zero(),
            ("visibility", value) => self.is_unseen = matches!(value, "hidden" | "collapse"),
            ("font-size", _) => self.is_unseen = is_zero(),
            ("font-family", value) => self.font = font(value),
            ("text-decoration" | "text-decoration-line", value) => {
                self.style.struck |= value.contains("line-through")
            }
            // Many style sheets move a superscript by hand, so that it does not spread the lines.
            ("top", value) => match value
                .strip_suffix("em")
                .and_then(|shift| shift.parse().ok())
            {
                Some(-0.8..-0.2) => self.style.script = Script::Raised,
                Some(0.15..0.5) => self.style.script = Script::Lowered,
                _ => {}
            },
            ("vertical-align", "super") => self.style.script = Script::Raised,
            ("vertical-align", "sub") => self.style.script = Script::Lowered,
            _ => {}
        }
    }
}

fn font(families: &str) -> Option<SymbolFont> {
    SymbolFont::named(families.split(',').next()?.trim_matches([' ', '"', '\'']))
}

/// The rules of a page's style sheets that can change what it says.
pub struct Rules<'a>(StyleSheet<'a>);

impl<'a> Rules<'a> {
    pub fn new(mut sheet: StyleSheet<'a>) -> Self {
        sheet.rules.retain(|rule| {
            rule.declarations
                .iter()
                .any(|declaration| TELLING.contains(&declaration.name))
        });
        sheet.rules.truncate(MAX_RULES);
        Self(sheet)
    }

    pub fn look(&self, element: ElementRef<'_>, outer: Look) -> Look {
        let mut look = Look {
            is_box: false,
            ..outer
        };
        look.style.hidden |= element.attr("hidden").is_some();
        match element.value().name() {
            "s" | "strike" | "del" => look.style.struck = true,
            "sup" => look.style.script = Script::Raised,
            "sub" => look.style.script = Script::Lowered,
            "pre" | "textarea" | "xmp" => look.is_preformatted = true,
            "font" => {
                look.font = element.attr("face").map_or(look.font, font);
                look.is_unseen &= element.attr("size").is_none();
            }
            _ => {}
        }
        for rule in self
            .0
            .rules
            .iter()
            .filter(|rule| rule.selector.matches(&Matched(element)))
        {
            rule.declarations
                .iter()
                .for_each(|declaration| look.declare(declaration, outer));
        }
        for declaration in DeclarationTokenizer::from(element.attr("style").unwrap_or_default()) {
            look.declare(&declaration, outer);
        }
        look
    }
}

struct Matched<'a>(ElementRef<'a>);

impl simplecss::Element for Matched<'_> {
    fn parent_element(&self) -> Option<Self> {
        self.0.parent().and_then(ElementRef::wrap).map(Self)
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        self.0.prev_siblings().find_map(ElementRef::wrap).map(Self)
    }

    fn has_local_name(&self, name: &str) -> bool {
        self.0.value().name().eq_ignore_ascii_case(name)
    }

    fn attribute_matches(&self, name: &str, operator: AttributeOperator<'_>) -> bool {
        self.0
            .attr(name)
            .is_some_and(|value| operator.matches(value))
    }

    fn pseudo_class_matches(&self, class: PseudoClass<'_>) -> bool {
        class == PseudoClass::FirstChild && self.prev_sibling_element().is_none()
    }
}
