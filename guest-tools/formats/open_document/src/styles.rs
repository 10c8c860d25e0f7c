//! An OpenDocument file's styles, as far as they bear on what its text says.

use super::lists::ListStyle;
use super::number_style;
use filecell_decoder_sdk::DecodeError;
use filecell_document::{Script, Style, SymbolFont};
use filecell_office::number_format::NumberFormat;
use filecell_workbook::Fill;
use filecell_xml_stream::{Tag, XmlStream};
use std::collections::BTreeMap;
use std::rc::Rc;

/// Bounds a chain of styles that are based on each other in a circle.
const MAX_INHERITANCE: usize = 16;

/// What a style says. `None` leaves it to the style below, or to the text around.
#[derive(Clone, Default)]
pub struct Look {
    hidden: Option<bool>,
    struck: Option<bool>,
    script: Option<Script>,
    font: Option<Option<SymbolFont>>,
    is_white: Option<bool>,
    is_filled: Option<bool>,
    pub format: Option<Rc<NumberFormat>>,
    /// Of a cell.
    pub fill: Option<Fill>,
    /// At a line's start and at its end.
    pub arrowheads: [Option<bool>; 2],
}

impl Look {
    /// On a colour, where white text can be read.
    pub fn filled() -> Self {
        Self {
            is_filled: Some(true),
            ..Self::default()
        }
    }

    /// These properties, with what they leave open taken from `base`.
    pub fn over(&self, base: &Self) -> Self {
        Self {
            hidden: self.hidden.or(base.hidden),
            struck: self.struck.or(base.struck),
            script: self.script.or(base.script),
            font: self.font.or(base.font),
            is_white: self.is_white.or(base.is_white),
            is_filled: self.is_filled.or(base.is_filled),
            format: self.format.clone().or(base.format.clone()),
            fill: self.fill.or(base.fill),
            arrowheads: [0, 1].map(|end| self.arrowheads[end].or(base.arrowheads[end])),
        }
    }

    /// Whether it is hidden outright, and not merely by its colour.
    pub fn is_switched_off(&self) -> bool {
        self.hidden == Some(true)
    }

    pub fn hiding_if(mut self, is_hidden: bool) -> Self {
        self.hidden = Some(is_hidden)
            .filter(|is_hidden| *is_hidden)
            .or(self.hidden);
        self
    }

    pub fn style(&self) -> Style {
        let blends_in = self.is_white == Some(true) && self.is_filled != Some(true);
        Style {
            hidden: self.hidden == Some(true) || blends_in,
            struck: self.struck == Some(true),
            script: self.script.unwrap_or_default(),
            aside: false,
        }
    }

    pub fn font(&self) -> Option<SymbolFont> {
        self.font.flatten()
    }

    fn read_properties(&mut self, properties: &Tag) {
        for (name, value) in properties.attrs() {
            match (name, &*value) {
                ("display" | "visibility", value) => {
                    self.hidden = Some(matches!(value, "none" | "false" | "hidden"))
                }
                ("text-line-through-style" | "text-line-through-type", value) => {
                    self.struck = Some(value != "none")
                }

                ("text-position", value) => self.script = Some(script(value)),
                // A font's name here can have a number added, to tell it from another of its family.
                ("font-name" | "font-family", value) => {
                    let family = value.trim_matches('\'');
                    self.font = Some(
                        SymbolFont::named(family)
                            .or(SymbolFont::named(family.trim_end_matches('1'))),
                    );
                }
                ("color", value) => self.is_white = Some(value.eq_ignore_ascii_case("#ffffff")),
                ("marker-start", name) => self.arrowheads[0] = Some(!name.is_empty()),
                ("marker-end", name) => self.arrowheads[1] = Some(!name.is_empty()),
                ("background-color", "transparent") => self.fill = Some(Fill::None),
                ("background-color", value) => {
                    self.fill = Some(Fill::of_hex(value, 0.0));
                    self.is_filled = Some(!value.eq_ignore_ascii_case("#ffffff"));
                }
                _ => {}
            }
        }
    }
}

/// A position is `super`, `sub` or a signed percentage, and then a size.
fn script(position: &str) -> Script {
    let shift = position.split([' ', '%']).next().unwrap_or_default();
    match (shift, shift.parse::<f64>().unwrap_or(0.0)) {
        ("super", _) => Script::Raised,
        ("sub", _) => Script::Lowered,
        (_, shift) if shift > 0.0 => Script::Raised,
        (_, shift) if shift < 0.0 => Script::Lowered,
        _ => Script::Normal,
    }
}

#[derive(Default)]
pub struct Styles {
    /// By name, with the name of the style that each is based on.
    declared: BTreeMap<String, (Look, Option<String>)>,
    /// By the name of a number style.
    codes: BTreeMap<String, String>,
    pub(super) lists: BTreeMap<String, ListStyle>,
    /// How headings are numbered.
    pub(super) outline: ListStyle,
}

impl Styles {
    /// Reads the styles below an element.
    pub fn read(&mut self, xml: &mut XmlStream<'_>, parent: &Tag) -> Result<(), DecodeError> {
        let mut formatted = Vec::new();
        while let Some(node) = xml.child(parent)? {
            let name = node.attr("name").unwrap_or_default().into_owned();
            match node.name() {
                "styles" | "automatic-styles" => self.read(xml, &node)?,
                "number-style" | "percentage-style" | "currency-style" | "text-style" => {
                    let code = number_style::code(xml, &node, &self.codes)?;
                    self.codes.insert(name, code);
                }
                "list-style" => drop(self.lists.insert(name, ListStyle::read(xml, &node)?)),
                "outline-style" => self.outline = ListStyle::read(xml, &node)?,
                "style" => {
                    let mut look = Look::default();
                    while let Some(properties) = xml.child(&node)? {
                        look.read_properties(&properties);
                        // A condition can give the cell another style, and with it a fill.
                        if properties.name() == "map" {
                            look.is_filled = Some(true);
                        }
                    }
                    formatted.extend(
                        node.attr("data-style-name")
                            .map(|code| (name.clone(), code.into_owned())),
                    );
                    self.declared
                        .insert(name, (look, node.attr("parent-style-name").map(Into::into)));
                }
                _ => {}
            }
        }
        // A number style can come after the style that uses it.
        for (name, code) in formatted {
            if let Some(((look, _), code)) = self.declared.get_mut(&name).zip(self.codes.get(&code))
            {
                look.format = Some(NumberFormat::parse(code).into());
            }
        }
        Ok(())
    }

    /// A style, filled in from those that it is based on.
    pub fn look(&self, name: &str) -> Look {
        let chain = std::iter::successors(self.declared.get(name), |(_, base)| {
            self.declared.get(base.as_ref()?)
        });
        chain
            .take(MAX_INHERITANCE)
            .fold(Look::default(), |look, (base, _)| look.over(base))
    }

    /// The look of an element, within the look of what is around it.
    pub fn look_of(&self, element: &Tag, outer: &Look) -> Look {
        match element.attr("style-name") {
            Some(name) => self.look(&name).over(outer),
            None => outer.clone(),
        }
    }
}
