//! The files and pictures in a PDF, as members.

use crate::{picture, strings};
use filecell_decoder_sdk::{Contents, DecodeError, Member, corrupt, sink};
use filecell_document::Notices;
use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::content::TypedIter;
use hayro::hayro_syntax::content::ops::TypedInstruction;
use hayro::hayro_syntax::object::{Array, Dict, Object, ObjectIdentifier, Stream};
use hayro::hayro_syntax::page::Resources;
use rustc_hash::FxHashSet;

/// Bounds the trees of names and of forms, which can be circles.
const MAX_DEPTH: usize = 16;
/// In pixels. Anything thinner is a rule or a spacer.
const MIN_PICTURE_SIDE: u32 = 8;

/// A member's id: its stream, and for a picture a page that draws it.
struct Id {
    stream: ObjectIdentifier,
    /// From 1. 0 for a file.
    page: u32,
}

impl Id {
    /// A PDF has fewer than 2^24 objects, and so fewer pages.
    fn pack(&self) -> u64 {
        let (number, generation) = (self.stream.obj_number as u64, self.stream.gen_number as u64);
        u64::from(self.page) << 40 | (generation & 0xFFFF) << 24 | number & 0xFF_FFFF
    }

    fn unpack(id: u64) -> Self {
        Self {
            stream: ObjectIdentifier::new((id & 0xFF_FFFF) as u32, (id >> 24 & 0xFFFF) as i32),
            page: (id >> 40) as u32,
        }
    }
}

#[derive(Default)]
struct Lister {
    members: Vec<Member>,
    /// A stream is listed once, however often it is used.
    seen: FxHashSet<ObjectIdentifier>,
    pictures_on_page: usize,
}

pub fn list(pdf: &Pdf) -> Contents {
    let mut lister = Lister::default();
    let catalog = pdf.xref().get::<Dict<'_>>(pdf.xref().root_id());
    if let Some(tree) = catalog.and_then(|catalog| {
        catalog
            .get::<Dict<'_>>("Names")?
            .get::<Dict<'_>>("EmbeddedFiles")
    }) {
        lister.name_tree(&tree, 0);
    }
    for (page, number) in pdf.pages().iter().zip(1..) {
        for annotation in objects(page.raw(), "Annots").filter_map(Object::into_dict) {
            lister.file(annotation.get("FS"), vec![number]);
        }
        lister.pictures_on_page = 0;
        lister.pictures(
            page.page_stream().unwrap_or_default(),
            page.resources(),
            number,
            0,
        );
    }
    Contents {
        members: lister.members,
        notices: Notices::default(),
    }
}

fn objects<'a>(dict: &Dict<'a>, key: &str) -> impl Iterator<Item = Object<'a>> + use<'a> {
    dict.get::<Array<'a>>(key)
        .into_iter()
        .flat_map(|array| array.iter::<Object<'a>>())
}

impl Lister {
    fn name_tree(&mut self, node: &Dict<'_>, depth: usize) {
        for file in objects(node, "Names") {
            self.file(file.into_dict(), Vec::new());
        }
        for child in objects(node, "Kids").filter_map(Object::into_dict) {
            if depth < MAX_DEPTH && child.obj_id().is_none_or(|id| self.seen.insert(id)) {
                self.name_tree(&child, depth + 1);
            }
        }
    }

    fn file(&mut self, specification: Option<Dict<'_>>, pages: Vec<u32>) -> Option<()> {
        let specification = specification?;
        let streams = specification.get::<Dict<'_>>("EF")?;
        let stream = streams
            .get::<Stream<'_>>("UF")
            .or_else(|| streams.get("F"))?;
        self.seen.insert(stream.obj_id()).then_some(())?;
        let mut names = ["UF", "F"]
            .into_iter()
            .filter_map(|key| strings::get(&specification, key));
        let member = Member {
            name: names.next().unwrap_or_default(),
            id: Id {
                stream: stream.obj_id(),
                page: 0,
            }
            .pack(),
            size: stream
                .dict()
                .get::<Dict<'_>>("Params")
                .and_then(|about| about.get::<u32>("Size"))
                .map(u64::from),
            pages,
        };
        self.members.extend(member.with_spellings(names));
        Some(())
    }

    /// Goes by what is drawn, since pages often share one list of all the file's pictures.
    fn pictures(&mut self, content: &[u8], resources: &Resources<'_>, page: u32, depth: usize) {
        let mut instructions = TypedIter::new(content);
        while let Some(instruction) = instructions.next() {
            let TypedInstruction::XObject(name) = instruction else {
                continue;
            };
            let Some(stream) = resources
                .get_x_object(name.0)
                .filter(|stream| self.seen.insert(stream.obj_id()))
            else {
                continue;
            };
            let side = |key| stream.dict().get::<u32>(key).unwrap_or(0);
            if side("Width").min(side("Height")) >= MIN_PICTURE_SIDE {
                self.picture(&stream, page);
            } else if stream.dict().contains_key("BBox") && depth < MAX_DEPTH {
                let own = stream.dict().get("Resources").map(Resources::new);
                self.pictures(
                    &stream.decoded().unwrap_or_default(),
                    own.as_ref().unwrap_or(resources),
                    page,
                    depth + 1,
                );
            }
        }
    }

    fn picture(&mut self, stream: &Stream<'_>, page: u32) {
        self.pictures_on_page += 1;
        let is_jpeg = picture::is_plain_jpeg(stream);
        self.members.push(Member {
            name: format!(
                "pictures/page-{page}-{}.{}",
                self.pictures_on_page,
                if is_jpeg { "jpg" } else { "png" }
            ),
            id: Id {
                stream: stream.obj_id(),
                page,
            }
            .pack(),
            size: is_jpeg.then(|| stream.raw_data().len() as u64),
            pages: vec![page],
        });
    }
}

pub fn unpack(pdf: &Pdf, id: u64) -> Result<(), DecodeError> {
    let id = Id::unpack(id);
    let damaged = || corrupt("its data in the PDF is damaged");
    let stream = pdf
        .xref()
        .get::<Stream<'_>>(id.stream)
        .ok_or_else(damaged)?;
    let bytes = match (id.page as usize).checked_sub(1) {
        None => stream.decoded().ok(),
        Some(_) if picture::is_plain_jpeg(&stream) => Some(stream.raw_data()),
        Some(index) => pdf
            .pages()
            .get(index)
            .and_then(|page| picture::as_png(page, id.stream))
            .map(Into::into),
    };
    sink::write(&bytes.ok_or_else(damaged)?);
    Ok(())
}
