//! A new PDF of some pages. It is built from nothing, out of what those pages use, since pages often
//! share their resources, and lead to each other through links, fields and tags.

use crate::objects::{self, MAX_DEPTH, array, get, inherited, resolved};
use filecell_sdk::Error;
use lopdf::{Dictionary, Document, Object, ObjectId, Stream, dictionary};
use std::collections::{BTreeMap, BTreeSet};

const MAX_CONTENT_BYTES: usize = 64 << 20;
const PAGE_KEYS: [&str; 10] = [
    "MediaBox", "CropBox", "BleedBox", "TrimBox", "ArtBox", "Rotate", "UserUnit", "Group",
    "Contents", "Annots",
];
/// They lead to scripts, to the tags, or to an editor's own copy of the whole document.
const DROPPED_KEYS: [&str; 8] = [
    "AA",
    "Metadata",
    "PieceInfo",
    "StructParent",
    "StructParents",
    "Next",
    "AF",
    "Thumb",
];

type Names = BTreeSet<Vec<u8>>;

struct Copier<'a> {
    old: &'a Document,
    new: Document,
    ids: BTreeMap<ObjectId, ObjectId>,
    pending: Vec<ObjectId>,
    /// The other pages, and their annotations and fields.
    left_out: BTreeSet<ObjectId>,
    destinations: BTreeMap<&'a [u8], &'a Object>,
}

/// Every name in a content stream. One inside a string counts too, which only keeps a resource more.
fn names_in(content: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    content.split(|byte| *byte == b'/').skip(1).map(|rest| {
        let end = rest
            .iter()
            .position(|byte| b"\0\t\n\x0C\r ()<>[]{}%".contains(byte))
            .unwrap_or(rest.len());
        let mut parts = rest[..end].split(|byte| *byte == b'#');
        let mut name = parts.next().unwrap_or_default().to_vec();
        for part in parts {
            match part
                .get(..2)
                .and_then(|digits| u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok())
            {
                Some(byte) => name.extend([&[byte], &part[2..]].concat()),
                None => name.extend([b"#", part].concat()),
            }
        }
        name
    })
}

/// A field, and those above it.
fn lineage(document: &Document, id: ObjectId) -> impl Iterator<Item = ObjectId> {
    std::iter::successors(Some(id), |id| {
        document
            .get_dictionary(*id)
            .ok()?
            .get(b"Parent")
            .ok()?
            .as_reference()
            .ok()
    })
    .take(MAX_DEPTH)
}

fn annotations(document: &Document, page: ObjectId) -> impl Iterator<Item = ObjectId> {
    document
        .get_dictionary(page)
        .into_iter()
        .flat_map(|page| array(document, page, "Annots"))
        .filter_map(|annotation| annotation.as_reference().ok())
}

fn named_destinations<'a>(
    document: &'a Document,
    catalog: &'a Dictionary,
) -> BTreeMap<&'a [u8], &'a Object> {
    let mut found = BTreeMap::from_iter(
        objects::dictionary(document, catalog, "Dests")
            .into_iter()
            .flatten()
            .map(|(name, value)| (&name[..], value)),
    );
    let mut nodes = Vec::from_iter(
        objects::dictionary(document, catalog, "Names")
            .and_then(|names| objects::dictionary(document, names, "Dests")),
    );
    let mut seen = BTreeSet::new();
    while let Some(node) = nodes.pop() {
        found.extend(
            array(document, node, "Names")
                .chunks_exact(2)
                .filter_map(|pair| Some((pair[0].as_str().ok()?, &pair[1]))),
        );
        let kids = array(document, node, "Kids")
            .iter()
            .filter_map(|kid| kid.as_reference().ok());
        nodes.extend(
            kids.filter(|kid| seen.insert(*kid))
                .filter_map(|kid| document.get_dictionary(kid).ok()),
        );
    }
    found
}

impl<'a> Copier<'a> {
    fn is_wanted(&self, id: ObjectId) -> bool {
        let kind = self
            .old
            .get_dictionary(id)
            .and_then(Dictionary::get_type)
            .unwrap_or_default();
        let is_whole = [
            &b"Page"[..],
            b"Pages",
            b"Catalog",
            b"StructElem",
            b"StructTreeRoot",
            b"Sig",
        ]
        .contains(&kind);
        self.ids.contains_key(&id)
            || (self.old.has_object(id) && !is_whole && !self.left_out.contains(&id))
    }

    /// `None` if it leads to what is left out.
    fn copy(&mut self, object: &'a Object) -> lopdf::Result<Option<Object>> {
        Ok(Some(match object {
            Object::Reference(id) if !self.is_wanted(*id) => return Ok(None),
            Object::Reference(id) => Object::Reference(*self.ids.entry(*id).or_insert_with(|| {
                self.pending.push(*id);
                self.new.new_object_id()
            })),
            Object::Array(items) => Object::Array(
                items
                    .iter()
                    .filter_map(|item| self.copy(item).transpose())
                    .collect::<Result<_, _>>()?,
            ),
            Object::Dictionary(entries) => {
                // A Type 3 font's glyphs are content streams.
                let glyphs = objects::dictionary(self.old, entries, "CharProcs")
                    .into_iter()
                    .flatten();
                self.copy_entries(
                    entries,
                    glyphs
                        .filter_map(|(_, glyph)| resolved(self.old, glyph).as_stream().ok())
                        .collect(),
                )?
                .into()
            }
            Object::Stream(stream) => Stream::new(
                self.copy_entries(&stream.dict, vec![stream])?,
                stream.content.clone(),
            )
            .into(),
            other => other.clone(),
        }))
    }

    /// `contents` are what uses its resources, if it has any.
    fn copy_entries(
        &mut self,
        entries: &'a Dictionary,
        contents: Vec<&'a Stream>,
    ) -> lopdf::Result<Dictionary> {
        let mut copy = Dictionary::new();
        for (key, value) in entries.iter().filter(|(key, _)| {
            !DROPPED_KEYS
                .iter()
                .any(|dropped| dropped.as_bytes() == *key)
        }) {
            let is_annotation = entries.has(b"Rect");
            let value = match &key[..] {
                b"Resources" => Some(self.used_resources(value, contents.clone())?),
                b"Dest" if is_annotation => self.destination(value)?,
                b"A" if is_annotation => self.action(value)?,
                _ => self.copy(value)?,
            };
            value
                .into_iter()
                .for_each(|value| copy.set(key.clone(), value));
        }
        Ok(copy)
    }

    fn used_resources(
        &mut self,
        resources: &'a Object,
        mut contents: Vec<&'a Stream>,
    ) -> lopdf::Result<Object> {
        let (old, mut names, mut copy) = (self.old, Names::new(), Dictionary::new());
        let Ok(resources) = resolved(old, resources).as_dict() else {
            return Ok(copy.into());
        };
        while let Some(content) = contents.pop() {
            for name in names_in(&content.get_plain_content_with_limit(MAX_CONTENT_BYTES)?) {
                // A form with no resources of its own uses these.
                let form = objects::dictionary(old, resources, "XObject")
                    .and_then(|all| all.get_deref(&name, old).ok()?.as_stream().ok());
                let is_new = names.insert(name);
                contents.extend(form.filter(|form| {
                    is_new && form.dict.has(b"BBox") && !form.dict.has(b"Resources")
                }));
            }
        }
        for (kind, all) in resources
            .iter()
            .filter_map(|(kind, all)| Some((kind, resolved(old, all).as_dict().ok()?)))
        {
            let mut used = Dictionary::new();
            for (name, value) in all.iter().filter(|(name, _)| {
                names.contains(*name) || (kind == b"ColorSpace" && name.starts_with(b"Default"))
            }) {
                self.copy(value)?
                    .into_iter()
                    .for_each(|value| used.set(name.clone(), value));
            }
            copy.set(kind.clone(), used);
        }
        Ok(copy.into())
    }

    fn destination(&mut self, value: &'a Object) -> lopdf::Result<Option<Object>> {
        let mut value = resolved(self.old, value);
        if let Object::Name(name) | Object::String(name, _) = value {
            value = self
                .destinations
                .get(&name[..])
                .map_or(&Object::Null, |named| resolved(self.old, named));
        }
        let value = value
            .as_dict()
            .ok()
            .and_then(|wrapper| get(self.old, wrapper, "D"))
            .unwrap_or(value);
        let page = value
            .as_array()
            .ok()
            .and_then(|parts| parts.first()?.as_reference().ok());
        if page.is_some_and(|page| self.ids.contains_key(&page)) {
            self.copy(value)
        } else {
            Ok(None)
        }
    }

    /// Only links are kept.
    fn action(&mut self, value: &'a Object) -> lopdf::Result<Option<Object>> {
        let Ok(action) = resolved(self.old, value).as_dict() else {
            return Ok(None);
        };
        let (kind, key) = match get(self.old, action, "S").map(objects::text).as_deref() {
            Some("URI") => ("URI", "URI"),
            Some("GoTo") => ("GoTo", "D"),
            _ => return Ok(None),
        };
        let Some(target) = get(self.old, action, key) else {
            return Ok(None);
        };
        let target = if kind == "URI" {
            self.copy(target)?
        } else {
            self.destination(target)?
        };
        Ok(target.map(|target| dictionary! { "S" => kind, key => target }.into()))
    }

    fn page(&mut self, id: ObjectId, parent: ObjectId) -> lopdf::Result<()> {
        let (old, mut copy) = (
            self.old,
            dictionary! { "Type" => "Page", "Parent" => parent },
        );
        let page = old.get_dictionary(id)?;
        for key in PAGE_KEYS {
            // A stream must stay behind its reference.
            let value = if key == "Contents" {
                page.get(b"Contents").ok()
            } else {
                inherited(old, page, key)
            };
            value
                .map(|value| self.copy(value))
                .transpose()?
                .flatten()
                .into_iter()
                .for_each(|value| copy.set(key, value));
        }
        let contents = old
            .get_page_contents(id)
            .into_iter()
            .filter_map(|id| old.get_object(id).ok()?.as_stream().ok())
            .collect();
        copy.set(
            "Resources",
            self.used_resources(
                inherited(old, page, "Resources").unwrap_or(&Object::Null),
                contents,
            )?,
        );
        self.new.set_object(self.ids[&id], copy);
        Ok(())
    }

    fn copy_pending(&mut self) -> lopdf::Result<()> {
        while let Some(id) = self.pending.pop() {
            let copy = self.copy(self.old.objects.get(&id).unwrap_or(&Object::Null))?;
            self.new
                .set_object(self.ids[&id], copy.unwrap_or(Object::Null));
        }
        Ok(())
    }
}

fn build(old: &Document, kept: &[ObjectId]) -> lopdf::Result<Document> {
    let catalog = old.catalog()?;
    let own = BTreeSet::from_iter(
        kept.iter()
            .flat_map(|page| annotations(old, *page))
            .flat_map(|id| lineage(old, id)),
    );
    let is_field_or_annotation = |object: &Object| {
        object.as_dict().is_ok_and(|entries| {
            ["Rect", "FT", "T"]
                .iter()
                .any(|key| entries.has(key.as_bytes()))
        })
    };
    let others = old
        .objects
        .iter()
        .filter(|(_, object)| is_field_or_annotation(object))
        .map(|(id, _)| *id)
        .chain(old.page_iter());
    let left_out = others.filter(|id| !own.contains(id)).collect();
    let mut copier = Copier {
        old,
        new: Document::with_version(&old.version),
        ids: BTreeMap::new(),
        pending: Vec::new(),
        left_out,
        destinations: named_destinations(old, catalog),
    };
    let tree = copier.new.new_object_id();
    copier.ids = kept
        .iter()
        .map(|page| (*page, copier.new.new_object_id()))
        .collect();
    kept.iter().try_for_each(|page| copier.page(*page, tree))?;
    let kids = Vec::from_iter(kept.iter().map(|page| Object::Reference(copier.ids[page])));
    copier.new.set_object(
        tree,
        dictionary! { "Type" => "Pages", "Count" => kids.len() as i64, "Kids" => kids },
    );

    let mut root = dictionary! { "Type" => "Catalog", "Pages" => tree };
    let has_fields = own.iter().any(|id| {
        old.get_dictionary(*id)
            .is_ok_and(|entries| entries.has(b"FT"))
    });
    if let Some(form) = objects::dictionary(old, catalog, "AcroForm").filter(|_| has_fields) {
        let mut copy = Dictionary::new();
        for key in ["Fields", "DA", "Q", "NeedAppearances"] {
            get(old, form, key)
                .map(|value| copier.copy(value))
                .transpose()?
                .flatten()
                .into_iter()
                .for_each(|value| copy.set(key, value));
        }
        let fonts =
            objects::dictionary(old, form, "DR").and_then(|resources| get(old, resources, "Font"));
        fonts
            .map(|fonts| copier.copy(fonts))
            .transpose()?
            .flatten()
            .into_iter()
            .for_each(|fonts| copy.set("DR", dictionary! { "Font" => fonts }));
        root.set("AcroForm", copy);
    }
    copier.copy_pending()?;
    // Without this, a layer that is off would show. Only the layers that the pages have met are named.
    let layers = old.objects.iter().filter(|(id, object)| {
        object.type_name().is_ok_and(|kind| kind == b"OCG") && !copier.ids.contains_key(id)
    });
    copier
        .left_out
        .extend(Vec::from_iter(layers.map(|(id, _)| *id)));
    for key in ["OCProperties", "Lang", "OutputIntents"] {
        get(old, catalog, key)
            .map(|value| copier.copy(value))
            .transpose()?
            .flatten()
            .into_iter()
            .for_each(|value| root.set(key, value));
    }
    copier.copy_pending()?;
    let root = copier.new.add_object(root);
    copier.new.trailer.set("Root", root);
    Ok(copier.new)
}

/// `wanted` count from 1, among the `page_count` that the decoder found.
pub fn take_pages(
    path: &str,
    bytes: &[u8],
    wanted: &[u32],
    page_count: u32,
) -> Result<Vec<u8>, Error> {
    let old = objects::load(path, bytes)?;
    let pages = old.get_pages();
    let kept = wanted
        .iter()
        .map(|number| pages.get(number).copied())
        .collect::<Option<Vec<_>>>();
    let kept = kept
        .filter(|_| pages.len() == page_count as usize)
        .ok_or_else(|| {
            Error::corrupt(
                path,
                "its list of pages is damaged, so the wrong ones might be taken",
            )
        })?;
    let mut out = Vec::new();
    build(&old, &kept)
        .and_then(|mut new| Ok(new.save_to(&mut out)?))
        .map_err(|error| Error::corrupt(path, error))?;
    Ok(out)
}
