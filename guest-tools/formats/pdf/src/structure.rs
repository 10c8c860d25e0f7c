//! What a file says about its own structure: the tags on its text, and its bookmarks.

use crate::strings;
use filecell_decoder_sdk::Bookmark;
use filecell_layout::{Role, Title};
use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::object::{Array, Dict, MaybeRef, Name, Object, ObjectIdentifier};
use hayro::hayro_syntax::xref::XRef;
use rustc_hash::{FxHashMap, FxHashSet};

const MAX_DEPTH: usize = 32;
const MAX_BOOKMARKS: usize = 50_000;
/// More on one page are the entries of an index.
const MAX_TITLES_ON_A_PAGE: usize = 64;

/// The role of each piece of marked content on one page, by its id.
#[derive(Default)]
pub struct Tags(Vec<Role>);

impl Tags {
    pub fn of<'a>(page: &Dict<'a>, catalog: &Dict<'a>, xref: &'a XRef) -> Option<Self> {
        let root = catalog.get::<Dict<'_>>("StructTreeRoot")?;
        let owners = numbered(
            xref,
            &root.get("ParentTree")?,
            page.get("StructParents")?,
            MAX_DEPTH,
        )?;
        let own_names = root.get::<Dict<'_>>("RoleMap").unwrap_or_default();
        let role = |owner: Object<'_>| {
            // A heading's text can be in a link or a span below it.
            let elements = std::iter::successors(owner.into_dict(), |element| element.get("P"));
            elements.take(3).find_map(|element| {
                let names =
                    std::iter::successors(element.get::<Name<'_>>("S"), |name| own_names.get(name));
                names.take(4).find_map(|name| match *name {
                    [b'H', level @ b'1'..=b'6'] => Some(Role::Heading(level - b'0')),
                    [b'H'] | [b'T', b'i', b't', b'l', b'e'] => Some(Role::Heading(1)),
                    _ => None,
                })
            })
        };
        Some(Self(
            owners
                .iter()
                .map(|owner| role(owner).unwrap_or_default())
                .collect(),
        ))
    }

    pub fn role(&self, id: usize) -> Role {
        self.0.get(id).copied().unwrap_or_default()
    }
}

/// Looks a key up in a number tree.
fn numbered<'a>(xref: &'a XRef, node: &Dict<'a>, key: i64, depth_left: usize) -> Option<Array<'a>> {
    if let Some(children) = node.get::<Array<'_>>("Kids") {
        let holds = |child: &Dict<'_>| {
            child
                .get::<[i64; 2]>("Limits")
                .is_none_or(|[low, high]| (low..=high).contains(&key))
        };
        return numbered(
            xref,
            &children.iter().find(holds)?,
            key,
            depth_left.checked_sub(1)?,
        );
    }
    let pairs = node.get::<Array<'_>>("Nums")?;
    // Without resolving the values, of which a long file has thousands.
    let mut raw = pairs.raw_iter().step_by(2);
    let place = raw.position(|number| matches!(number, MaybeRef::NotRef(Object::Number(number)) if number.as_i64() == key))?;
    match pairs.raw_iter().nth(2 * place + 1)? {
        MaybeRef::Ref(reference) => xref.get(reference.into()),
        MaybeRef::NotRef(value) => value.into_array(),
    }
}

/// Bookmarks by the number of their page.
pub fn titles(bookmarks: Vec<Bookmark>) -> FxHashMap<u32, Vec<Title>> {
    let mut by_page = FxHashMap::<_, Vec<_>>::default();
    for Bookmark { level, title, page } in bookmarks {
        let titles = by_page.entry(page).or_default();
        titles
            .extend((titles.len() < MAX_TITLES_ON_A_PAGE).then_some(Title { level, text: title }));
    }
    by_page
}

/// Those that lead to a page, in order.
pub fn bookmarks(pdf: &Pdf, catalog: &Dict<'_>) -> Vec<Bookmark> {
    let mut found = Vec::new();
    let Some(first) = catalog
        .get::<Dict<'_>>("Outlines")
        .and_then(|all| all.get::<Dict<'_>>("First"))
    else {
        return found;
    };
    let places: FxHashMap<ObjectIdentifier, u32> = pdf
        .pages()
        .iter()
        .zip(1..)
        .filter_map(|(page, place)| Some((page.raw().obj_id()?, place)))
        .collect();
    let mut named = None;
    let (mut open, mut seen) = (vec![(first, 1_u8)], FxHashSet::default());
    while let Some((item, level)) = open.pop() {
        if seen.len() == MAX_BOOKMARKS || !seen.insert(item.data().as_ptr()) {
            continue;
        }
        open.extend(item.get("Next").map(|next| (next, level)));
        open.extend(
            item.get("First")
                .map(|child| (child, level.saturating_add(1))),
        );
        let target = item
            .get::<Object<'_>>("Dest")
            .or_else(|| item.get::<Dict<'_>>("A")?.get("D"));
        let mut by_name = |name: &[u8]| {
            named
                .get_or_insert_with(|| destinations(catalog))
                .get(name)
                .copied()
        };
        let page = match target {
            Some(Object::Name(name)) => by_name(&name),
            Some(Object::String(name)) => by_name(name.as_bytes()),
            other => other.and_then(page_of),
        };
        if let Some(place) = page.and_then(|page| places.get(&page))
            && let Some(title) = strings::get(&item, "Title")
        {
            found.push(Bookmark {
                level,
                title,
                page: *place,
            });
        }
    }
    found
}

fn page_of(destination: Object<'_>) -> Option<ObjectIdentifier> {
    let list = match destination {
        Object::Dict(wrapper) => wrapper.get("D")?,
        other => other.into_array()?,
    };
    Some(list.raw_iter().next()?.as_obj_ref()?.into())
}

/// The page of each named destination. Older files list them in the catalog, and newer ones in a tree.
fn destinations(catalog: &Dict<'_>) -> FxHashMap<Vec<u8>, ObjectIdentifier> {
    let listed = catalog.get::<Dict<'_>>("Dests").unwrap_or_default();
    let mut pages: FxHashMap<_, _> = listed
        .keys()
        .filter_map(|name| Some((name.to_vec(), page_of(listed.get(&name)?)?)))
        .collect();
    let top = catalog
        .get::<Dict<'_>>("Names")
        .and_then(|names| names.get::<Dict<'_>>("Dests"));
    let (mut open, mut seen) = (Vec::from_iter(top), FxHashSet::default());
    while let Some(node) = open.pop() {
        if !seen.insert(node.data().as_ptr()) {
            continue;
        }
        open.extend(node.get::<Vec<Dict<'_>>>("Kids").unwrap_or_default());
        let pairs = node.get::<Vec<Object<'_>>>("Names").unwrap_or_default();
        for pair in pairs.chunks_exact(2) {
            if let (Object::String(name), Some(page)) = (&pair[0], page_of(pair[1].clone())) {
                pages.insert(name.as_bytes().into(), page);
            }
        }
    }
    pages
}
