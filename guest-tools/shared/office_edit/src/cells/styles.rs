//! A workbook's cell formats, and the ones that are added so that a date or a price shows as one.

use crate::package::{Package, parse};
use crate::xml::{
    Splices, attribute, child, content, descendants, prefix, source, with_attributes,
};
use filecell_sdk::Error;
use quick_xml::escape::escape;

/// Lower numbers are built in.
const FIRST_CUSTOM: u32 = 164;

#[derive(Clone, Copy, PartialEq)]
enum Shows {
    Anything,
    Text,
    Number,
    Percentage,
    Date,
}

#[derive(Default)]
pub struct Styles {
    part: String,
    /// By style, what its number format is for, and whether it is locked.
    known: Vec<(Shows, bool)>,
    /// Each a style with another number format.
    added: Vec<(u32, String)>,
}

fn shown_by(code: &str) -> Shows {
    let unquoted = String::from_iter(code.split('"').step_by(2));
    let bare = String::from_iter(
        unquoted
            .split('[')
            .map(|part| part.split_once(']').map_or(part, |(_, rest)| rest)),
    )
    .to_lowercase();
    match &*bare {
        "general" => Shows::Anything,
        "@" => Shows::Text,
        _ if bare.contains('%') => Shows::Percentage,
        _ if !bare.contains(['#', '?']) && bare.contains(['y', 'd', 'h', 'm']) => Shows::Date,
        _ => Shows::Number,
    }
}

impl Styles {
    pub fn read(package: &mut Package, part: String) -> Result<Self, Error> {
        let xml = package.read(&part)?;
        let tree = parse(&package.path, &xml)?;
        let root = tree.root_element();
        let codes = std::collections::HashMap::<_, _>::from_iter(
            child(root, "numFmts")
                .into_iter()
                .flat_map(|all| all.children())
                .filter_map(|own| attribute(own, "numFmtId").zip(attribute(own, "formatCode"))),
        );
        let style = |node| {
            let id = attribute(node, "numFmtId").unwrap_or("0");
            let shows =
                codes
                    .get(id)
                    .copied()
                    .map(shown_by)
                    .unwrap_or(match id.parse().unwrap_or(0) {
                        0 => Shows::Anything,
                        9 | 10 => Shows::Percentage,
                        14..=22 | 27..=36 | 45..=47 | 50..=58 => Shows::Date,
                        49 => Shows::Text,
                        _ => Shows::Number,
                    });
            (
                shows,
                !matches!(
                    child(node, "protection").and_then(|own| attribute(own, "locked")),
                    Some("0" | "false")
                ),
            )
        };
        let known = child(root, "cellXfs")
            .into_iter()
            .flat_map(|all| descendants(all, "xf"))
            .map(style)
            .collect();
        Ok(Self {
            part,
            known,
            added: Vec::new(),
        })
    }

    pub fn is_text(&self, style: u32) -> bool {
        self.known
            .get(style as usize)
            .is_some_and(|(shows, _)| *shows == Shows::Text)
    }

    pub fn is_locked(&self, style: u32) -> bool {
        self.known
            .get(style as usize)
            .is_none_or(|(_, is_locked)| *is_locked)
    }

    /// The cell's own style, unless that would show a value with this `format` as something else.
    pub fn showing(&mut self, style: u32, format: &str) -> u32 {
        let Some((own, _)) = self.known.get(style as usize) else {
            return style;
        };
        let needs_another = match (*own, shown_by(format)) {
            (Shows::Date, wanted) => wanted != Shows::Date,
            (own, wanted @ (Shows::Date | Shows::Percentage)) => own != wanted,
            (own, _) => own == Shows::Anything && format.contains('"'),
        };
        if !needs_another {
            return style;
        }
        let wanted = (style, format.to_owned());
        let place = self
            .added
            .iter()
            .position(|known| *known == wanted)
            .unwrap_or(self.added.len());
        self.added
            .extend((place == self.added.len()).then_some(wanted));
        (self.known.len() + place) as u32
    }

    pub fn write(&self, package: &mut Package) -> Result<(), Error> {
        if self.added.is_empty() {
            return Ok(());
        }
        let (xml, mut splices) = (package.read(&self.part)?, Splices::default());
        let tree = parse(&package.path, &xml)?;
        let (root, x) = (tree.root_element(), prefix(source(tree.root_element())));
        let (formats, Some(all)) = (child(root, "numFmts"), child(root, "cellXfs")) else {
            return Ok(());
        };
        let ids = descendants(root, "numFmt")
            .filter_map(|own| attribute(own, "numFmtId")?.parse::<u16>().ok());
        let first_id = ids.map(|id| u32::from(id) + 1).fold(FIRST_CUSTOM, u32::max);
        let (mut codes, mut styles) = (
            formats.map(content).unwrap_or_default().to_owned(),
            content(all).to_owned(),
        );
        for (id, (base, code)) in (first_id..).zip(&self.added) {
            codes += &format!(
                r#"<{x}numFmt numFmtId="{id}" formatCode="{}"/>"#,
                escape(&**code)
            );
            styles.extend(descendants(all, "xf").nth(*base as usize).map(|base| {
                with_attributes(
                    base,
                    &[("numFmtId", &id.to_string()), ("applyNumberFormat", "1")],
                )
            }));
        }
        let count =
            formats.map_or(0, |formats| descendants(formats, "numFmt").count()) + self.added.len();
        let start = root.first_element_child().unwrap_or(all).range().start;
        splices.replace(
            formats.map_or(start..start, |formats| formats.range()),
            format!(r#"<{x}numFmts count="{count}">{codes}</{x}numFmts>"#),
        );
        splices.replace(
            all.range(),
            format!(
                r#"<{x}cellXfs count="{}">{styles}</{x}cellXfs>"#,
                self.known.len() + self.added.len()
            ),
        );
        package.write(&self.part, Some(splices.apply(&xml)));
        Ok(())
    }
}
