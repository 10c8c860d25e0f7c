//! Optional content: which layers a viewer leaves out when it opens the file.

use hayro::hayro_syntax::object::{Array, Dict, Name, ObjRef, Object};
use rustc_hash::FxHashSet;

const MAX_EXPRESSION_DEPTH: u32 = 16;

#[derive(Default)]
pub struct Layers {
    off: FxHashSet<ObjRef>,
}

/// The layers under a key, which holds one or a list.
fn listed(holder: &Dict<'_>, key: &str) -> Vec<ObjRef> {
    match holder.get::<Array<'_>>(key) {
        Some(list) => list
            .raw_iter()
            .filter_map(|layer| layer.as_obj_ref())
            .collect(),
        None => Vec::from_iter(holder.get_ref(key)),
    }
}

impl Layers {
    pub fn of(catalog: &Dict<'_>) -> Option<Self> {
        let all = catalog.get::<Dict<'_>>("OCProperties")?;
        let defaults = all.get::<Dict<'_>>("D")?;
        let mut off = FxHashSet::default();
        if defaults.get::<Name<'_>>("BaseState").as_deref() == Some(b"OFF") {
            off.extend(listed(&all, "OCGs"));
            for layer in listed(&defaults, "ON") {
                off.remove(&layer);
            }
        }
        off.extend(listed(&defaults, "OFF"));
        // A layer can say itself that it is not for the screen, as a watermark for printing does.
        let layers = all.get::<Array<'_>>("OCGs").unwrap_or_default();
        for layer in layers.iter::<Object<'_>>().filter_map(Object::into_dict) {
            let state = || {
                layer
                    .get::<Dict<'_>>("Usage")?
                    .get::<Dict<'_>>("View")?
                    .get::<Name<'_>>("ViewState")
            };
            off.extend(
                layer
                    .obj_id()
                    .filter(|_| state().as_deref() == Some(b"OFF"))
                    .map(ObjRef::from),
            );
        }
        Some(Self { off })
    }

    /// A formula is And, Or or Not, then layers and further formulas.
    fn holds(&self, formula: &Array<'_>, depth_left: u32) -> Option<bool> {
        let terms = formula
            .raw_iter()
            .zip(formula.iter::<Object<'_>>())
            .skip(1)
            .map(|term| match term {
                (_, Object::Array(inner)) => self.holds(&inner, depth_left.checked_sub(1)?),
                (layer, _) => Some(!self.off.contains(&layer.as_obj_ref()?)),
            });
        let terms: Vec<bool> = terms.collect::<Option<_>>()?;
        match &*formula.iter::<Name<'_>>().next()? {
            b"And" => Some(!terms.contains(&false)),
            b"Or" => Some(terms.contains(&true)),
            b"Not" => Some(!*terms.first()?),
            _ => None,
        }
    }

    /// Whether what `holder` has under `key`, a layer or a rule about several, hides its content.
    pub fn hides(&self, holder: &Dict<'_>, key: &[u8]) -> bool {
        let rule = holder.get::<Dict<'_>>(key);
        let Some(rule) =
            rule.filter(|rule| rule.get::<Name<'_>>("Type").as_deref() == Some(b"OCMD"))
        else {
            return holder
                .get_ref(key)
                .is_some_and(|layer| self.off.contains(&layer));
        };
        if let Some(shows) = rule
            .get::<Array<'_>>("VE")
            .and_then(|formula| self.holds(&formula, MAX_EXPRESSION_DEPTH))
        {
            return !shows;
        }
        let members = listed(&rule, "OCGs");
        let off = members
            .iter()
            .filter(|layer| self.off.contains(layer))
            .count();
        !members.is_empty()
            && match rule.get::<Name<'_>>("P").as_deref() {
                Some(b"AllOn") => off > 0,
                Some(b"AnyOff") => off == 0,
                Some(b"AllOff") => off < members.len(),
                _ => off == members.len(),
            }
    }
}
