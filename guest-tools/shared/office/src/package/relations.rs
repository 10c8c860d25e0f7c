//! How the parts of an Office file refer to each other.

use std::collections::{BTreeMap, BTreeSet};

/// What one part refers to, in the order in which it lists them.
#[derive(Default)]
pub struct Relations {
    pub(super) list: Vec<Relation>,
    /// Places in `list`, by the id that the part's XML uses.
    pub(super) by_id: BTreeMap<String, usize>,
}

pub(super) struct Relation {
    /// The last word of its type, such as `styles`.
    pub kind: String,
    /// A part's name, or an address.
    pub target: String,
    pub is_external: bool,
}

impl Relations {
    fn get(&self, id: &str) -> Option<&Relation> {
        self.list.get(*self.by_id.get(id)?)
    }

    pub fn target(&self, id: &str) -> Option<&str> {
        Some(&self.get(id)?.target)
    }

    /// Where a link leads, if that is outside the file.
    pub fn address(&self, id: &str) -> Option<&str> {
        let relation = self.get(id)?;
        let is_outside = relation.is_external && !relation.target.starts_with('#');
        is_outside.then_some(&relation.target)
    }

    /// The kind and the name of each part that is referred to. Those that `xml` mentions come first,
    /// in that order.
    pub fn in_order_of(&self, xml: &str) -> impl Iterator<Item = (&str, &str)> {
        let mentioned: Vec<_> = xml.split('"').filter_map(|value| self.get(value)).collect();
        let parts = mentioned
            .into_iter()
            .chain(&self.list)
            .filter(|relation| !relation.is_external);
        let mut seen = BTreeSet::new();
        parts
            .map(|relation| (relation.kind.as_str(), relation.target.as_str()))
            .filter(move |(_, name)| seen.insert(*name))
    }

    /// The parts of one kind.
    pub fn of_kind(&self, kind: &'static str) -> impl Iterator<Item = &str> {
        self.list
            .iter()
            .filter(move |relation| relation.kind == kind && !relation.is_external)
            .map(|relation| relation.target.as_str())
    }
}
