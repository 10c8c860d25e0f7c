//! What a slide's placeholders take from its layout and from the master behind that.

use filecell_decoder_sdk::DecodeError;
use filecell_document::Text;
use filecell_office::drawing::text;
use filecell_office::package::{Package, Relations};
use filecell_office::slides::{Extent, Place};
use filecell_office::xml::{Element, number};
use roxmltree::Node;
use std::collections::BTreeMap;

pub const LEVELS: usize = 9;

#[derive(Clone)]
pub enum Bullet {
    None,
    Dash,
    /// The scheme, such as `alphaLcParenR`, and the first number.
    Numbered(String, u32),
}

impl Bullet {
    /// What a paragraph's properties, or those of a level, say.
    pub fn of(properties: Node<'_, '_>) -> Option<Self> {
        properties.children().find_map(|node| match node.name() {
            "buNone" => Some(Self::None),
            "buChar" | "buBlip" => Some(Self::Dash),
            "buAutoNum" => Some(Self::Numbered(
                node.attr("type").unwrap_or_default().into(),
                number(node.attr("startAt")).unwrap_or(1),
            )),
            _ => None,
        })
    }
}

/// What a shape has, or hands down to the placeholder that fills it.
#[derive(Clone, Default)]
pub struct Traits {
    pub place: Option<Place>,
    pub bullets: [Option<Bullet>; LEVELS],
}

impl Traits {
    fn of(shape: Node<'_, '_>) -> Self {
        let mut traits = Self {
            place: place(shape),
            ..Self::default()
        };
        let levels = shape
            .at(&["txBody", "lstStyle"])
            .into_iter()
            .flat_map(|list| list.children());
        for level in levels {
            let digit = level
                .name()
                .strip_prefix("lvl")
                .and_then(|name| name.strip_suffix("pPr"));
            if let Some(depth @ 1..=LEVELS) = number(digit) {
                traits.bullets[depth - 1] = Bullet::of(level);
            }
        }
        traits
    }

    fn fill_from(&mut self, base: &Self) {
        self.place = self.place.or(base.place);
        for (own, base) in self.bullets.iter_mut().zip(&base.bullets) {
            *own = own.take().or(base.clone());
        }
    }
}

/// What one layout gives its slides.
#[derive(Default)]
pub struct Template {
    by_index: BTreeMap<String, Traits>,
    by_kind: BTreeMap<String, Traits>,
    /// What it says on every slide, such as "Confidential".
    pub text: Vec<Text>,
}

impl Template {
    pub fn read(package: &Package, layout: &str) -> Result<Self, DecodeError> {
        let mut template = Self::default();
        let relations = package.relations(layout)?;
        for part in relations.of_kind("slideMaster").take(1).chain([layout]) {
            template = package.visit(part, |root| template.extended(root))?;
        }
        Ok(template)
    }

    /// The placeholders of a layout, on top of those of its master.
    fn extended(&self, root: Node<'_, '_>) -> Self {
        let mut own = Self {
            by_kind: self.by_kind.clone(),
            text: if shows_template(root) {
                self.text.clone()
            } else {
                Vec::new()
            },
            ..Self::default()
        };
        for shape in root.descendants_named("sp") {
            let Some(placeholder) = placeholder(shape) else {
                own.text
                    .push(text::lines(shape, &Relations::default(), false));
                continue;
            };
            let mut traits = Traits::of(shape);
            if let Some(base) = self.by_kind.get(kind(placeholder)) {
                traits.fill_from(base);
            }
            own.by_kind.insert(kind(placeholder).into(), traits.clone());
            own.by_index
                .extend(placeholder.attr("idx").map(|index| (index.into(), traits)));
        }
        own
    }

    /// A shape's own traits, filled in from the placeholder that it fills.
    pub fn traits(&self, shape: Node<'_, '_>) -> Traits {
        let mut traits = Traits::of(shape);
        if let Some(placeholder) = placeholder(shape) {
            let by_index = placeholder
                .attr("idx")
                .and_then(|index| self.by_index.get(index));
            if let Some(base) = by_index.or(self.by_kind.get(kind(placeholder))) {
                traits.fill_from(base);
            }
        }
        traits
    }
}

/// Whether a slide shows its layout's own shapes, or a layout its master's.
pub fn shows_template(root: Node<'_, '_>) -> bool {
    !matches!(root.attr("showMasterSp"), Some("0" | "false"))
}

/// The element that says what a shape is called, whatever kind of shape it is.
pub fn identity<'a, 'input>(shape: Node<'a, 'input>) -> Option<Node<'a, 'input>> {
    shape.children().find(|node| node.name().starts_with("nv"))
}

pub fn placeholder<'a, 'input>(shape: Node<'a, 'input>) -> Option<Node<'a, 'input>> {
    identity(shape)?.at(&["nvPr", "ph"])
}

pub fn kind<'a>(placeholder: Node<'a, '_>) -> &'a str {
    match placeholder.attr("type") {
        None | Some("obj") => "body",
        Some("ctrTitle") => "title",
        Some(kind) => kind,
    }
}

fn place(shape: Node<'_, '_>) -> Option<Place> {
    let properties = shape.child("spPr").or(shape.child("grpSpPr"));
    let transform = properties.unwrap_or(shape).child("xfrm")?;
    let (offset, size) = (transform.child("off")?, transform.child("ext")?);
    let extent = |start, length| {
        Some(Extent {
            start: number(offset.attr(start))?,
            length: number(size.attr(length))?,
        })
    };
    Some(Place {
        across: extent("x", "cx")?,
        down: extent("y", "cy")?,
    })
}
