//! PowerPoint's pptx. [`Slides`] is its reader, and gives each slide with its own notes and comments.

mod arrows;
mod comments;
mod shapes;
mod template;

use filecell_decoder_sdk::{ContainerKind, DecodeError, Overview, corrupt};
use filecell_document::{Blocks, Notice, Notices, Page, Part, Text};
use filecell_office::drawing::text;
use filecell_office::embedded::{Embedded, parts};
use filecell_office::package::{Package, Relations};
use filecell_office::reader::Reader;
use filecell_office::slides::{self, Extent, Place, template_text};
use filecell_office::xml::{Element, number};
use roxmltree::Node;
use std::collections::BTreeMap;
use template::Template;

pub struct Slides {
    package: Package,
    main: String,
    /// In the order shown, which is not that of the parts' names. `None` is one that is missing.
    parts: Vec<Option<String>>,
    bounds: Option<Place>,
    /// By the name of a layout's part, since most slides share a few.
    templates: BTreeMap<String, Template>,
}

impl Slides {
    pub fn open(package: Package, main: &str) -> Result<Self, DecodeError> {
        let relations = package.relations(main)?;
        let (parts, bounds) = package.visit(main, |root| {
            let slides = root
                .child("sldIdLst")
                .into_iter()
                .flat_map(|list| list.children_named("sldId"));
            let part =
                |slide: Node<'_, '_>| relations.target(slide.relation("id")?).map(String::from);
            (slides.map(part).collect(), bounds(root))
        })?;
        Ok(Self {
            package,
            main: main.into(),
            parts,
            bounds,
            templates: BTreeMap::new(),
        })
    }

    fn write(
        &mut self,
        part: &str,
        notices: &mut Notices,
        out: &mut Blocks,
    ) -> Result<(), DecodeError> {
        let package = &self.package;
        let relations = package.relations(part)?;
        let layout = relations.of_kind("slideLayout").next().unwrap_or_default();
        if !layout.is_empty() && !self.templates.contains_key(layout) {
            let template = notices.unless_lost(Part::Layouts, Template::read(package, layout));
            self.templates
                .extend(template.map(|template| (layout.into(), template)));
        }
        let plain = Template::default();
        package.visit(part, |slide| {
            if matches!(slide.attr("show"), Some("0" | "false")) {
                notices.add(Notice::SlideHidden);
            }
            let mut writer = shapes::Writer {
                package,
                relations: &relations,
                template: self.templates.get(layout).unwrap_or(&plain),
                notices,
                out,
            };
            if let Some(tree) = slide.at(&["cSld", "spTree"]) {
                writer.group(tree, self.bounds, false);
                arrows::write(tree, writer.template, writer.out);
            }
            if template::shows_template(slide) {
                writer.out.paragraph(template_text(&writer.template.text));
            }
        })?;
        let found = package.visit_all(&relations, "notesSlide", |root, own| {
            speaker_notes(root, own, out)
        });
        notices.unless_lost(Part::SpeakerNotes, found);
        let found = comments::write(package, &self.main, &relations, out);
        notices.unless_lost(Part::Comments, found);
        Ok(())
    }
}

impl Reader for Slides {
    fn overview(&self) -> Overview {
        Overview::paged("PowerPoint presentation", "slide", self.parts.len())
            .holding(ContainerKind::Document)
    }

    /// A slide that is lost does not cost those after it.
    fn read(&mut self, index: usize, page: &mut Page) -> Result<(), DecodeError> {
        let (notices, mut out) = (&mut page.notices, Blocks::default());
        let part = self.parts.get(index).cloned().flatten();
        let written = part
            .ok_or_else(|| corrupt("a slide is missing"))
            .and_then(|part| self.write(&part, notices, &mut out));
        match written {
            Err(DecodeError::Corrupt(_)) => notices.add(Notice::SlideLost),
            other => other?,
        }
        page.write(&out);
        Ok(())
    }

    fn members(&self) -> Result<Vec<Embedded>, DecodeError> {
        parts::of_open_xml(self.package.reopen()?, &self.main)
    }
}

fn bounds(presentation: Node<'_, '_>) -> Option<Place> {
    let size = presentation.child("sldSz")?;
    let extent = |name| {
        Some(Extent {
            start: 0.0,
            length: number(size.attr(name))?,
        })
    };
    Some(Place {
        across: extent("cx")?,
        down: extent("cy")?,
    })
}

fn speaker_notes(root: Node<'_, '_>, relations: &Relations, out: &mut Blocks) {
    let is_body = |shape: &Node<'_, '_>| {
        template::placeholder(*shape).is_none_or(|own| template::kind(own) == "body")
    };
    let bodies: Vec<_> = root
        .descendants_named("sp")
        .filter(is_body)
        .map(|shape| text::lines(shape, relations, false))
        .collect();
    slides::add_speaker_notes(out, Text::join(bodies, "\n").into());
}
