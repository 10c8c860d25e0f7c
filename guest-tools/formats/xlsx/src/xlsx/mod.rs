//! The xlsx workbook, and the parts that its sheets share.

mod worksheet;

use crate::escapes::unescaped;
use crate::{Packaged, nth_fill};
use filecell_decoder_sdk::DecodeError;
use filecell_document::{Notices, Part, Script, SymbolFont};
use filecell_office::number_format::Epoch;
use filecell_office::package::Package;
use filecell_office::xml::{self, Element};
use filecell_workbook::SharedStrings;
use filecell_workbook::{Fill, Font, RichText, Tables};
use filecell_workbook::{Tab, Workbook};
use filecell_xml_stream::{Tag, XmlStream};
use roxmltree::Node;
use std::cell::LazyCell;

/// A workbook's further shared texts are read only when a cell asks for one.
const FIRST_STRINGS: usize = 100_000;

/// `main` is the name of the workbook's own part.
pub fn open(package: Package, main: &str) -> Result<Workbook, DecodeError> {
    let relations = package.relations(main)?;
    let (mut tabs, mut sheet_ids, mut tables) = (Vec::new(), Vec::new(), Tables::default());
    package.visit(main, |root| {
        let flag =
            |element, name| xml::is_true(root.child(element).and_then(|node| node.attr(name)));
        tables.epoch = Epoch::from_flag(flag("workbookPr", "date1904"));
        tables.awaits_calculation = flag("calcPr", "fullCalcOnLoad");
        for sheet in root.descendants_named("sheet") {
            tabs.push(Tab {
                name: unescaped(sheet.attr("name").unwrap_or_default().into()),
                is_hidden: sheet.attr("state").is_some_and(|state| state != "visible"),
            });
            sheet_ids.push(sheet.relation("id").unwrap_or_default().into());
        }
    })?;
    let mut notices = Notices::default();
    // Some programs leave these parts unlisted, at their usual names.
    let part = |kind, usual: &'static str| {
        relations
            .of_kind(kind)
            .next()
            .or(Some(usual).filter(|name| package.has(name)))
    };
    if let Some(part) = part("styles", "xl/styles.xml") {
        // Without it, a fill in one of its colours has no name.
        let theme = relations
            .of_kind("theme")
            .next()
            .and_then(|theme| package.visit(theme, theme_colours).ok());
        let found = package.stream_xml(part, |xml| {
            read_styles(xml, &theme.unwrap_or_default(), &mut tables)
        });
        notices.unless_lost(Part::NumberFormats, found);
    }
    if let Some(part) = part("sharedStrings", "xl/sharedStrings.xml") {
        tables.strings = shared_strings(&package, part, FIRST_STRINGS)?;
        if tables.strings.count() == FIRST_STRINGS {
            let (package, part) = (package.reopen()?, part.to_owned());
            let load = move || shared_strings(&package, &part, usize::MAX).unwrap_or_default();
            tables.all_strings = Some(LazyCell::new(Box::new(load)));
        }
    }
    let source = Packaged {
        package,
        relations,
        sheet_ids,
        tables,
        notices,
        max_held_bytes: 64 << 20,
        read_cells: worksheet::read,
    };
    Ok(source.into_workbook(tabs, main))
}

/// As hexadecimal digits, in the order in which styles count them.
fn theme_colours(theme: Node<'_, '_>) -> Vec<String> {
    let scheme = theme
        .descendants_named("clrScheme")
        .take(1)
        .flat_map(|scheme| scheme.children());
    let colours = scheme.filter_map(|entry| entry.first_element_child());
    let mut colours = Vec::from_iter(colours.map(|colour| {
        colour
            .attr("lastClr")
            .or(colour.attr("val"))
            .unwrap_or_default()
            .to_owned()
    }));
    // The theme lists dark before light, and styles count light first.
    colours
        .chunks_exact_mut(2)
        .take(2)
        .for_each(|pair| pair.swap(0, 1));
    colours
}

fn read_fill(xml: &mut XmlStream<'_>, fill: &Tag, theme: &[String]) -> Result<Fill, DecodeError> {
    let Some(pattern) = xml
        .child(fill)?
        .filter(|pattern| !pattern.is("patternType", "none"))
    else {
        return Ok(Fill::None);
    };
    let Some(colour) = xml
        .child(&pattern)?
        .filter(|colour| colour.name() == "fgColor")
    else {
        return Ok(Fill::Plain);
    };
    let themed = colour
        .number("theme")
        .and_then(|index: usize| theme.get(index));
    Ok(
        match colour.attr("rgb").as_deref().or(themed.map(String::as_str)) {
            Some(digits) => Fill::of_hex(digits, colour.number("tint").unwrap_or(0.0)),
            None => colour
                .number("indexed")
                .map_or(Fill::Plain, |index| Fill::of_index(index, &[])),
        },
    )
}

fn read_styles(
    xml: &mut XmlStream<'_>,
    theme: &[String],
    tables: &mut Tables,
) -> Result<(), DecodeError> {
    let mut fills = Vec::new();
    let root = xml.root()?;
    while let Some(list) = xml.child(&root)? {
        while let Some(item) = xml.child(&list)? {
            match list.name() {
                "numFmts" => {
                    let code = item.attr("formatCode").unwrap_or_default();
                    tables.add_format(item.number("numFmtId").unwrap_or(0), &code);
                }
                "fonts" => tables.fonts.push(read_font(xml, &item)?),
                "fills" => fills.push(read_fill(xml, &item, theme)?),
                "cellXfs" => {
                    tables.add_style(
                        item.number("numFmtId").unwrap_or(0),
                        item.number("fontId").unwrap_or(0),
                        nth_fill(&fills, item.number("fillId").unwrap_or(0)),
                    );
                }
                "dxfs" => {
                    while let Some(change) = xml.child(&item)? {
                        tables.has_telling_conditions |= match change.name() {
                            "font" => read_font(xml, &change)?.style.struck,
                            name => name == "numFmt",
                        };
                    }
                }
                _ => {}
            }
        }
    }
    Ok(())
}

fn read_font(xml: &mut XmlStream<'_>, parent: &Tag) -> Result<Font, DecodeError> {
    let mut font = Font::default();
    while let Some(property) = xml.child(parent)? {
        match (property.name(), property.attr("val").as_deref()) {
            ("strike", value) => font.style.struck = value.is_none() || xml::is_true(value),
            ("vertAlign", Some("superscript")) => font.style.script = Script::Raised,
            ("vertAlign", Some("subscript")) => font.style.script = Script::Lowered,
            ("name" | "rFont", Some(name)) => font.symbols = SymbolFont::named(name),
            ("color", _) => {
                let is_exact = property
                    .attr("rgb")
                    .is_some_and(|rgb| rgb.to_ascii_uppercase().ends_with("FFFFFF"));
                let is_background = property.is("theme", "0") && property.attr("tint").is_none();
                font.is_white = is_exact || is_background || property.is("indexed", "9");
            }
            _ => {}
        }
    }
    Ok(font)
}

fn shared_strings(package: &Package, part: &str, max: usize) -> Result<SharedStrings, DecodeError> {
    let mut strings = SharedStrings::default();
    let read = package.stream_xml(part, |xml| {
        let root = xml.root()?;
        while strings.count() < max
            && let Some(item) = xml.child(&root)?
        {
            if item.name() == "si" {
                strings.push(read_text(xml, &item)?);
            }
        }
        Ok(())
    });
    match read {
        // A cell whose text is not there says so itself.
        Ok(()) | Err(DecodeError::Corrupt(_)) => Ok(strings),
        Err(error) => Err(error),
    }
}

/// Leaves out the readings that stand over Japanese words.
fn read_text(xml: &mut XmlStream<'_>, parent: &Tag) -> Result<RichText, DecodeError> {
    let mut rich = RichText::default();
    while let Some(node) = xml.child(parent)? {
        match node.name() {
            "t" => append_unescaped(xml, &node, &mut rich.text)?,
            "r" => {
                let (mut font, start) = (None, rich.text.len());
                while let Some(part) = xml.child(&node)? {
                    match part.name() {
                        "rPr" => font = Some(read_font(xml, &part)?),
                        "t" => append_unescaped(xml, &part, &mut rich.text)?,
                        _ => {}
                    }
                }
                // A first run with no font of its own has the cell's.
                if font.is_some() || start > 0 {
                    rich.runs.push((start, font.unwrap_or_default()));
                }
            }
            _ => {}
        }
    }
    Ok(rich)
}

fn append_unescaped(
    xml: &mut XmlStream<'_>,
    tag: &Tag,
    text: &mut String,
) -> Result<(), DecodeError> {
    let start = text.len();
    xml.append_text(tag, text)?;
    if text.bytes().skip(start).any(|byte| byte == b'_') {
        let stored = text.split_off(start);
        *text += &unescaped(stored);
    }
    Ok(())
}
