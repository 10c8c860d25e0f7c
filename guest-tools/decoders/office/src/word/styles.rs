//! A Word document's styles, as far as they bear on what its text says.

use crate::xml::{Element, number};
use filecell_markup::{Script, Style, SymbolFont};
use roxmltree::Node;
use std::collections::BTreeMap;

/// Bounds a chain of styles that are based on each other in a circle.
const MAX_INHERITANCE: usize = 16;
/// The outline level that stands for body text, counted from 1.
const BODY_TEXT_LEVEL: usize = 10;
/// In half points. Text this small cannot be read on a screen or on paper.
const UNREADABLE_SIZE: f32 = 3.0;
/// In half points. A smaller shift off the line only tidies its look.
const MIN_SHIFT: i32 = 5;

/// What a run's properties, or a style's, say. `None` leaves it to the style below.
#[derive(Clone, Copy, Default)]
pub struct Look {
    hidden: Option<bool>,
    struck: Option<bool>,
    double_struck: Option<bool>,
    script: Option<Script>,
    /// Moved off the line by hand, which some people do in place of a superscript.
    shift: Option<Script>,
    is_tiny: Option<bool>,
    is_white: Option<bool>,
    is_shaded: Option<bool>,
    font: Option<Option<SymbolFont>>,
}

impl Look {
    fn of(properties: Option<Node<'_, '_>>) -> Self {
        let Some(properties) = properties else {
            return Self::default();
        };
        let font = properties.child("rFonts").and_then(|fonts| {
            ["asciiTheme", "ascii", "hAnsi"]
                .into_iter()
                .find_map(|name| fonts.attr(name))
        });
        Self {
            hidden: properties.switch("vanish"),
            struck: properties.switch("strike"),
            double_struck: properties.switch("dstrike"),
            script: properties.value("vertAlign").map(|place| match place {
                "superscript" => Script::Raised,
                "subscript" => Script::Lowered,
                _ => Script::Normal,
            }),
            shift: number(properties.value("position")).map(|shift: i32| match shift {
                MIN_SHIFT.. => Script::Raised,
                _ if shift <= -MIN_SHIFT => Script::Lowered,
                _ => Script::Normal,
            }),
            is_tiny: number(properties.value("sz"))
                .map(|size: f32| size > 0.0 && size <= UNREADABLE_SIZE),
            is_white: properties.value("color").map(is_white),
            is_shaded: shading(properties),
            font: font.map(SymbolFont::named),
        }
    }

    /// These properties, with what they leave open taken from `base`.
    fn over(self, base: Self) -> Self {
        Self {
            hidden: self.hidden.or(base.hidden),
            struck: self.struck.or(base.struck),
            double_struck: self.double_struck.or(base.double_struck),
            script: self.script.or(base.script),
            shift: self.shift.or(base.shift),
            is_tiny: self.is_tiny.or(base.is_tiny),
            is_white: self.is_white.or(base.is_white),
            is_shaded: self.is_shaded.or(base.is_shaded),
            font: self.font.or(base.font),
        }
    }

    pub fn font(self) -> Option<SymbolFont> {
        self.font.flatten()
    }

    /// Whether Word's own switch for hidden text is on.
    pub fn vanishes(self) -> bool {
        self.hidden == Some(true)
    }

    /// The style of what is not text, such as a picture, which no colour or size hides.
    pub fn object_style(self) -> Style {
        Style {
            hidden: self.vanishes(),
            struck: self.struck == Some(true) || self.double_struck == Some(true),
            script: Script::Normal,
        }
    }

    /// `is_on_white` says that nothing but the paper is behind the paragraph.
    pub fn text_style(self, text: &str, is_on_white: bool) -> Style {
        const MAX_SHIFTED_BYTES: usize = 4;
        let blends_in = is_on_white && self.is_white == Some(true) && self.is_shaded != Some(true);
        // Converters shift whole lines to place them.
        let shift = self.shift.filter(|_| text.len() <= MAX_SHIFTED_BYTES);
        let script = self.script.filter(|script| *script != Script::Normal);
        Style {
            hidden: self.vanishes() || blends_in || self.is_tiny == Some(true),
            script: script.or(shift).unwrap_or_default(),
            ..self.object_style()
        }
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
#[derive(Clone, Default)]
pub struct Role {
    pub heading: Option<usize>,
    pub list: Option<String>,
    pub level: Option<usize>,
    /// The style that named the list, which a level of that list may name in turn.
    pub list_style: Option<String>,
    /// What its runs start from.
    pub look: Look,
}

impl Role {
    fn of(properties: Option<Node<'_, '_>>) -> Self {
        let Some(properties) = properties else {
            return Self::default();
        };
        let list = properties.child("numPr");
        Self {
            heading: number(properties.value("outlineLvl"))
                .map(|level: usize| level.saturating_add(1)),
            list: list.and_then(|list| list.value("numId")).map(Into::into),
            level: list.and_then(|list| number(list.value("ilvl"))),
            list_style: None,
            look: Look {
                is_shaded: shading(properties),
                ..Look::default()
            },
        }
    }

    fn over(self, base: &Self) -> Self {
        let (list, list_style) = match self.list {
            Some(list) => (Some(list), self.list_style),
            None => (base.list.clone(), base.list_style.clone()),
        };
        Self {
            heading: self.heading.or(base.heading),
            list,
            level: self.level.or(base.level),
            list_style,
            look: self.look.over(base.look),
        }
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
            defaults: Look::of(root.at(&["docDefaults", "rPrDefault", "rPr"])),
            ..Self::default()
        };
        let mut declared = BTreeMap::new();
        for style in root.children_named("style") {
            let id = style.attr("styleId").unwrap_or_default();
            let mut role = Role::of(style.child("pPr"));
            role.look = Look::of(style.child("rPr")).over(role.look);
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
            if style.attr("type") == Some("paragraph") && crate::xml::is_true(style.attr("default"))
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
        let mut role = Role::of(properties);
        if let Some(style) = self.by_id.get(id.unwrap_or(&self.default_id)) {
            role = role.over(style);
        }
        role.heading = role.heading.filter(|level| *level < BODY_TEXT_LEVEL);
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
        Look::of(properties)
            .over(style)
            .over(paragraph)
            .over(self.defaults)
    }
}
