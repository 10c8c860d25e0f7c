//! Cutting the strip into pages, and drawing them.

use super::strip::{Colour, Item, Line, Node, Shape, Strip};
use super::text::{self, Fonts, Run};
use crate::model::{Picture, Span};
use crate::page::{MARGIN, Page};
use krilla::action::LinkAction;
use krilla::annotation::{Annotation, LinkAnnotation, Target};
use krilla::color::rgb;
use krilla::destination::XyzDestination;
use krilla::geom::{PathBuilder, Point, Rect, Size, Transform};
use krilla::image::Image;
use krilla::metadata::Metadata;
use krilla::outline::{Outline, OutlineNode};
use krilla::page::PageSettings;
use krilla::paint::Fill;
use krilla::surface::Surface;
use krilla::tagging::{self, Artifact, ArtifactType, ContentTag, SpanTag, TagGroup, TagTree};
use krilla::text::{Font, GlyphId, KrillaGlyph};
use std::collections::HashMap;
use std::rc::Rc;

const GREY: Colour = [0x66; 3];

/// What is on one page, placed from its top left corner.
#[derive(Default)]
struct Sheet {
    items: Vec<Item>,
    bookmarks: Vec<(u8, String, f32)>,
}

impl Sheet {
    fn place(&mut self, items: impl IntoIterator<Item = Item>, top: f32) {
        self.items.extend(items.into_iter().map(|item| Item {
            x: MARGIN + item.x,
            y: MARGIN + top + item.y,
            ..item
        }));
    }
}

fn paginate(mut lines: Vec<Line>, room: f32) -> Vec<Sheet> {
    // For each line, the height down to the end of those that it keeps with.
    let mut needs = vec![0.0; lines.len() + 1];
    for (index, line) in lines.iter().enumerate().rev() {
        needs[index] = line.space_before
            + line.height
            + if line.keeps_with_next {
                needs[index + 1]
            } else {
                0.0
            };
    }
    let (mut sheets, mut sheet, mut top) = (Vec::new(), Sheet::default(), 0.0);
    for index in 0..lines.len() {
        let own = lines[index].space_before + lines[index].height;
        if top > 0.0
            && top
                + if needs[index] <= room {
                    needs[index]
                } else {
                    own
                }
                > room
        {
            sheets.push(std::mem::take(&mut sheet));
            top = 0.0;
            for header in &lines[lines[index].header.clone()] {
                sheet.place(
                    header.items.iter().map(|item| Item {
                        node: None,
                        ..item.clone()
                    }),
                    top,
                );
                top += header.height;
            }
        }
        let line = &mut lines[index];
        top += if top > 0.0 { line.space_before } else { 0.0 };
        sheet.bookmarks.extend(
            line.bookmark
                .take()
                .map(|(level, title)| (level, title, MARGIN + top)),
        );
        // A header is needed again.
        sheet.place(
            if line.header.is_empty() {
                line.items.clone()
            } else {
                std::mem::take(&mut line.items)
            },
            top,
        );
        top += line.height;
    }
    sheets.push(sheet);
    sheets
}

struct Painter {
    fonts: Vec<Font>,
    images: HashMap<*const Picture, Image>,
}

fn set_colour(surface: &mut Surface<'_>, [red, green, blue]: Colour) {
    surface.set_fill(Some(Fill {
        paint: rgb::Color::new(red, green, blue).into(),
        ..Fill::default()
    }));
}

fn rectangle(surface: &mut Surface<'_>, x: f32, y: f32, width: f32, height: f32) {
    let mut path = PathBuilder::new();
    Rect::from_xywh(x, y, width, height)
        .into_iter()
        .for_each(|rect| path.push_rect(rect));
    path.finish()
        .iter()
        .for_each(|path| surface.draw_path(path));
}

impl Painter {
    fn text(&self, surface: &mut Surface<'_>, run: &Run, x: f32, y: f32) {
        let mut text = String::new();
        let glyphs = Vec::from_iter(run.glyphs.iter().map(|(character, glyph)| {
            text.push(*character);
            KrillaGlyph::new(
                GlyphId::new(glyph.id.into()),
                glyph.advance,
                0.0,
                0.0,
                0.0,
                text.len() - character.len_utf8()..text.len(),
                None,
            )
        }));
        surface.draw_glyphs(
            Point::from_xy(x, y),
            &glyphs,
            self.fonts[run.font].clone(),
            &text,
            run.size,
            false,
        );
    }

    fn image(&mut self, picture: &Rc<Picture>) -> Result<Image, String> {
        if let Some(image) = self.images.get(&Rc::as_ptr(picture)) {
            return Ok(image.clone());
        }
        let image = if picture.is_png() {
            Image::from_png
        } else {
            Image::from_jpeg
        }(picture.bytes.clone().into(), true)?;
        self.images.insert(Rc::as_ptr(picture), image.clone());
        Ok(image)
    }

    fn paint(
        &mut self,
        surface: &mut Surface<'_>,
        Item { x, y, shape, .. }: &Item,
    ) -> Result<(), String> {
        match shape {
            Shape::Rectangle(colour, width, height) => {
                set_colour(surface, *colour);
                rectangle(surface, *x, *y, *width, *height);
            }
            Shape::Text(run, style, colour) => {
                set_colour(surface, *colour);
                self.text(surface, run, *x, *y);
                for (_, offset) in [(style.is_struck, -0.3), (style.link.is_some(), 0.12)]
                    .into_iter()
                    .filter(|(has_line, _)| *has_line)
                {
                    rectangle(
                        surface,
                        *x,
                        y + offset * run.size,
                        run.width,
                        0.05 * run.size,
                    );
                }
            }
            Shape::Picture(picture, width, height) => {
                let (image, size) = (
                    self.image(picture)?,
                    Size::from_wh(*width, *height).ok_or("a picture has no size")?,
                );
                surface.push_transform(&Transform::from_translate(*x, *y));
                surface.draw_image(image, size);
                surface.pop();
            }
        }
        Ok(())
    }
}

fn link(item: &Item) -> Option<Annotation> {
    let Shape::Text(run, style, _) = &item.shape else {
        return None;
    };
    let address = style.link.as_deref()?;
    let area = Rect::from_xywh(item.x, item.y - run.size, run.width, 1.3 * run.size)?;
    // An address in a PDF is ASCII.
    let ascii =
        percent_encoding::utf8_percent_encode(address, percent_encoding::CONTROLS).to_string();
    Some(Annotation::new_link(
        LinkAnnotation::new(area, Target::Action(LinkAction::new(ascii).into())),
        Some(address.into()),
    ))
}

/// `children` has, by node, what was drawn for it.
fn tag_tree(nodes: Vec<Node>, mut children: Vec<Vec<tagging::Node>>) -> TagTree {
    // Children come after their parent, so from the end each is complete when it is reached.
    let (mut inner, mut top) = (vec![Vec::new(); nodes.len()], Vec::new());
    for (index, node) in nodes.into_iter().enumerate().rev() {
        let mut own = std::mem::take(&mut children[index]);
        own.extend(std::mem::take(&mut inner[index]).into_iter().rev());
        let siblings = node.parent.map_or(&mut top, |parent| &mut inner[parent]);
        match node.tag {
            Some(tag) => siblings.push(TagGroup::with_children(tag, own).into()),
            None => siblings.extend(own.into_iter().rev()),
        }
    }
    top.reverse();
    top.into()
}

fn outline(entries: Vec<(u8, OutlineNode)>) -> Outline {
    // From the end, each takes the deeper ones that follow it.
    let mut later: Vec<(u8, OutlineNode)> = Vec::new();
    for (level, mut node) in entries.into_iter().rev() {
        while let Some((_, child)) = later.pop_if(|(own, _)| *own > level) {
            node.push_child(child);
        }
        later.push((level, node.with_open(level == 1)));
    }
    let mut outline = Outline::new();
    later
        .into_iter()
        .rev()
        .for_each(|(_, node)| outline.push_child(node));
    outline
}

/// Gives the file, and its number of pages.
pub fn draw(
    strip: Strip,
    page: &Page,
    fonts: &Fonts,
    title: Option<String>,
) -> Result<(Vec<u8>, usize), String> {
    let embedded = fonts
        .0
        .iter()
        .map(|font| Font::new(font.data.into(), 0))
        .collect::<Option<_>>();
    let mut painter = Painter {
        fonts: embedded.ok_or("a font cannot be embedded")?,
        images: HashMap::new(),
    };
    let (mut document, sheets) = (
        krilla::Document::new(),
        paginate(strip.lines, page.text_height()),
    );
    let (mut drawn, mut bookmarks, count) = (
        vec![Vec::new(); strip.nodes.len()],
        Vec::new(),
        sheets.len(),
    );
    for (index, mut sheet) in sheets.into_iter().enumerate() {
        // Fills go under rules, and those under text, which is drawn in the order in which it is read.
        sheet.items.sort_by_key(|item| (!matches!(item.shape, Shape::Rectangle(..)), matches!(item.shape, Shape::Rectangle(_, width, height) if width.min(height) <= 2.0), item.node));
        let mut pdf_page = document.start_page_with(
            PageSettings::from_wh(page.width, page.height).ok_or("a page has no size")?,
        );
        let mut surface = pdf_page.surface();
        for items in sheet.items.chunk_by(|a, b| a.node == b.node) {
            let id = surface.start_tagged(match (items[0].node, &items[0].shape) {
                (None, _) => ContentTag::Artifact(Artifact::with_kind(ArtifactType::Other)),
                (_, Shape::Text(..)) => ContentTag::Span(SpanTag::empty()),
                _ => ContentTag::Other,
            });
            let painted = items
                .iter()
                .try_for_each(|item| painter.paint(&mut surface, item));
            surface.end_tagged();
            painted?;
            items[0]
                .node
                .into_iter()
                .for_each(|node| drawn[node].push(id.into()));
        }
        if count > 1 {
            let number = fonts
                .lines(
                    &[Span {
                        text: (index + 1).to_string(),
                        ..Span::default()
                    }],
                    9.0,
                    false,
                    page.width,
                )?
                .remove(0);
            surface.start_tagged(ContentTag::Artifact(Artifact::with_kind(
                ArtifactType::Footer,
            )));
            set_colour(&mut surface, GREY);
            painter.text(
                &mut surface,
                &number[0],
                (page.width - text::width(&number)) / 2.0,
                page.height - MARGIN / 2.0,
            );
            surface.end_tagged();
        }
        surface.finish();
        for (node, annotation) in sheet
            .items
            .iter()
            .filter_map(|item| item.node.zip(link(item)))
        {
            drawn[node].push(pdf_page.add_tagged_annotation(annotation).into());
        }
        pdf_page.finish();
        bookmarks.extend(sheet.bookmarks.into_iter().map(|(level, title, top)| {
            (
                level,
                OutlineNode::new(title, XyzDestination::new(index, Point::from_xy(0.0, top))),
            )
        }));
    }
    if !bookmarks.is_empty() {
        document.set_outline(outline(bookmarks));
    }
    document.set_tag_tree(tag_tree(strip.nodes, drawn));
    document.set_metadata(
        title
            .into_iter()
            .fold(Metadata::new().producer("filecell".into()), Metadata::title),
    );
    Ok((
        document
            .finish()
            .map_err(|error| format!("it cannot be made a PDF: {error}"))?,
        count,
    ))
}
