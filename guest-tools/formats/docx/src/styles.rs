//! A Word document's styles, as far as they bear on what its text says.

use filecell_document::{Script, SymbolFont};
use filecell_office::xml::{Element, number};
use filecell_word_processing::{Look, Role};
use roxmltree::Node;
use std::collections::BTreeMap;

/// Bounds a chain of styles that are based on each other in a circle.
const MAX_INHERITANCE: usize = 16;

/// What a run's properties, or a style's, say.
fn look_of(properties: Option<Node<'_, '_>>) -> Look {
    let Some(properties) = properties else {
        return Look::default();
    };
    let font = properties.child("rFonts").and_then(|fonts| {
        ["asciiTheme", "ascii", "hAnsi"]
            .into_iter()
            .find_map(|name| fonts.attr(name))
    });
    Look {
        hidden: properties.switch("vanish"),
        struck: properties.switch("strike"),
        double_struck: properties.switch("dstrike"),
        script: properties.value("vertAlign").map(|place| match place {
            "superscript" => Script::Raised,
            "subscript" => Script::Lowered,
            _ => Script::Normal,
        }),
        shift: number(properties.value("position")),
        size: number(properties.value("sz")),
        is_white: properties.value("color").map(is_white),
        is_shaded: shading(properties),
        font: font.map(SymbolFont::named),
    }
}

fn is_white(colour: &str) -> bool {
    colour.eq_ignore_ascii_case("ffffff")
}

/// Whether properties put a colour behind the text. `None` if they do not say.
pub fn shading(properties: Node<'_, '_>) -> Option<bool> {
    if properties
        .value("highlight")
        .is_some_and(|colour| !matches!(colour, "none" | "white"))
    {
        return Some(true);
    }
    let shading = properties.child("shd")?;
    let is_filled = shading
        .attr("fill")
        .is_some_and(|fill| fill != "auto" && !is_white(fill));
    Some(is_filled || !matches!(shading.attr("val"), Some("clear" | "nil") | None))
}

/// What a paragraph's properties, or a style's, say.
fn role_of(properties: Option<Node<'_, '_>>) -> Role {
    let Some(properties) = properties else {
        return Role::default();
    };
    let list = properties.child("numPr");
    Role {
        heading: number(properties.value("outlineLvl")).map(|level: usize| level.saturating_add(1)),
        list: list.and_then(|list| list.value("numId")).map(Into::into),
        level: list.and_then(|list| number(list.value("ilvl"))),
        list_style: None,
        label: None,
        look: Look {
            is_shaded: shading(properties),
            ..Look::default()
        },
    }
}

#[derive(Default)]
pub struct Styles {
    /// By id, each filled in from the styles that it is based on.
    by_id: BTreeMap<String, Role>,
    /// For a paragraph that names none.
    default_id: String,
    defaults: Look,
}

impl Styles {
    pub fn read(root: Node<'_, '_>) -> Self {
        let mut styles = Self {
            defaults: look_of(root.at(&["docDefaults", "rPrDefault", "rPr"])),
            ..Self::default()
        };
        let mut declared = BTreeMap::new();
        for style in root.children_named("style") {
            let id = style.attr("styleId").unwrap_or_default();
            let mut role = role_of(style.child("pPr"));
            role.look = look_of(style.child("rPr")).over(role.look);
            role.list_style = Some(id.into());
            // The stored name is English whatever the program's language.
            role.heading = match style
                .value("name")
                .unwrap_or_default()
                .to_lowercase()
                .as_str()
            {
                "title" => Some(1),
                name => number(name.strip_prefix("heading ")).or(role.heading),
            };
            if style.attr("type") == Some("paragraph")
                && filecell_office::xml::is_true(style.attr("default"))
            {
                styles.default_id = id.into();
            }
            declared.insert(id, (role, style.value("basedOn")));
        }
        for (id, style) in &declared {
            let chain = std::iter::successors(Some(style), |(_, base)| declared.get((*base)?));
            let role = chain
                .take(MAX_INHERITANCE)
                .fold(Role::default(), |role, (base, _)| role.over(base));
            styles.by_id.insert((*id).into(), role);
        }
        styles
    }

    /// A paragraph's own properties, filled in from its style.
    pub fn role(&self, properties: Option<Node<'_, '_>>) -> Role {
        let id = properties.and_then(|properties| properties.value("pStyle"));
        let mut role = role_of(properties);
        if let Some(style) = self.by_id.get(id.unwrap_or(&self.default_id)) {
            role = role.over(style);
        }
        role
    }

    /// A run's own properties, filled in from its style and its paragraph's.
    pub fn look(&self, properties: Option<Node<'_, '_>>, paragraph: Look) -> Look {
        let style = properties.and_then(|properties| self.by_id.get(properties.value("rStyle")?));
        let mut style = style.map(|style| style.look).unwrap_or_default();
        // Between the two kinds of style a switch toggles: hidden within hidden is shown.
        let toggle =
            |own: Option<bool>, outer: Option<bool>| own.map(|own| own != (outer == Some(true)));
        style.hidden = toggle(style.hidden, paragraph.hidden);
        style.struck = toggle(style.struck, paragraph.struck);
        look_of(properties)
            .over(style)
            .over(paragraph)
            .over(self.defaults)
    }
}
