//! A presentation's slides as Markdown, each with its own notes and comments.

pub mod order;
mod shapes;
mod template;

use crate::drawing::text;
use crate::embedded::{Embedded, parts};
use crate::notes::Notes;
use crate::package::{Package, Relations};
use crate::reader::{Reader, paged};
use crate::xml::{Element, number};
use filecell_decoder_contract::{DecodeError, Outline, Page, corrupt};
use filecell_markup::{Markdown, mark};
use order::{Extent, Place};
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
        notes: &mut Notes,
        out: &mut Markdown,
    ) -> Result<(), DecodeError> {
        let package = &self.package;
        let relations = package.relations(part)?;
        let layout = relations.of_kind("slideLayout").next().unwrap_or_default();
        if !layout.is_empty() && !self.templates.contains_key(layout) {
            let template = notes.unless_lost(
                "layouts, which set the order of reading,",
                Template::read(package, layout),
            );
            self.templates
                .extend(template.map(|template| (layout.into(), template)));
        }
        let plain = Template::default();
        package.visit(part, |slide| {
            if matches!(slide.attr("show"), Some("0" | "false")) {
                notes.add("It is hidden in the show.");
            }
            let mut writer = shapes::Writer {
                package,
                relations: &relations,
                template: self.templates.get(layout).unwrap_or(&plain),
                notes,
                out,
            };
            if let Some(tree) = slide.at(&["cSld", "spTree"]) {
                writer.group(tree, self.bounds, false);
            }
            if template::shows_template(slide) {
                writer.out.paragraph(&template_mark(&writer.template.text));
            }
        })?;
        let found = package.visit_all(&relations, "notesSlide", |root, own| {
            speaker_notes(root, own, out)
        });
        notes.unless_lost("notes", found);
        let found = package.visit_all(&relations, "comments", |root, _| {
            for comment in root.children_named("cm") {
                let words = [comment.texts("text"), comment.texts("t")].concat();
                out.paragraph(&mark("comment", &words.join(" ")));
            }
        });
        notes.unless_lost("comments", found);
        Ok(())
    }
}

impl Reader for Slides {
    fn outline(&self) -> Outline {
        paged("PowerPoint presentation", "slide", self.parts.len())
    }

    /// A slide that is lost does not cost those after it.
    fn read(&mut self, index: usize) -> Result<(Page, String), DecodeError> {
        let (mut notes, mut out) = (Notes::default(), Markdown::default());
        let part = self.parts.get(index).cloned().flatten();
        let written = part
            .ok_or_else(|| corrupt("a slide is missing"))
            .and_then(|part| self.write(&part, &mut notes, &mut out));
        match written {
            Err(DecodeError::Corrupt(_)) => notes.add_loss("This slide is missing or damaged."),
            other => other?,
        }
        Ok((notes.into_page(String::new()), out.finish()))
    }

    fn members(&self) -> Result<Vec<Embedded>, DecodeError> {
        parts::of_open_xml(&self.main)
    }
}

/// For the texts that a slide's template puts on it. Empty if there are none.
pub fn template_mark(texts: &[String]) -> String {
    let texts: Vec<_> = texts
        .iter()
        .map(|text| text.trim())
        .filter(|text| !text.is_empty())
        .collect();
    if texts.is_empty() {
        String::new()
    } else {
        mark("template", &texts.join("; "))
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

fn speaker_notes(root: Node<'_, '_>, relations: &Relations, out: &mut Markdown) {
    let is_body = |shape: &Node<'_, '_>| {
        template::placeholder(*shape).is_none_or(|own| template::kind(own) == "body")
    };
    let bodies: Vec<_> = root
        .descendants_named("sp")
        .filter(is_body)
        .map(|shape| text::lines(shape, relations, false))
        .collect();
    let text = bodies.join("\n");
    if !text.trim().is_empty() {
        out.heading(2, "Notes");
        out.paragraph(&text);
    }
}
