//! Optional content: which layers a viewer leaves out when it opens the file.

use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::object::{Array, Dict, Name, ObjRef};
use rustc_hash::FxHashSet;

#[derive(Default)]
pub struct Layers {
    off: FxHashSet<ObjRef>,
}

/// The layers under a key, which holds one or a list.
fn listed(holder: &Dict<'_>, key: &str) -> Vec<ObjRef> {
    match holder.get::<Array<'_>>(key) {
        Some(list) => list.raw_iter().filter_map(|layer| layer.as_obj_ref()).collect(),
        None => Vec::from_iter(holder.get_ref(key)),
    }
}

impl Layers {
    pub fn of(pdf: &Pdf) -> Option<Self> {
        let all = pdf.xref().get::<Dict<'_>>(pdf.xref().root_id())?.get::<Dict<'_>>("OCProperties")?;
        let at_first = all.get::<Dict<'_>>("D")?;
        let mut off = FxHashSet::default();
        if at_first.get::<Name<'_>>("BaseState").as_deref() == Some(b"OFF") {
            off.extend(listed(&all, "OCGs"));
            for layer in listed(&at_first, "ON") {
                off.remove(&layer);
            }
        }
        off.extend(listed(&at_first, "OFF"));
        Some(Self { off })
    }

    /// Whether what `holder` has under `key`, a layer or a rule about several, hides its content.
    pub fn hide(&self, holder: &Dict<'_>, key: &[u8]) -> bool {
        let rule = holder.get::<Dict<'_>>(key);
        let Some(rule) = rule.filter(|rule| rule.get::<Name<'_>>("Type").as_deref() == Some(b"OCMD")) else {
            return holder.get_ref(key).is_some_and(|layer| self.off.contains(&layer));
        };
        let members = listed(&rule, "OCGs");
        let off = members.iter().filter(|layer| self.off.contains(layer)).count();
        !members.is_empty()
            && match rule.get::<Name<'_>>("P").as_deref() {
                Some(b"AllOn") => off > 0,
                Some(b"AnyOff") => off == 0,
                Some(b"AllOff") => off < members.len(),
                _ => off == members.len(),
            }
    }
}
