//! A form's fields, and which values each takes.

use crate::objects::{self, MAX_DEPTH, array, get, inherited, resolved, text};
use lopdf::{Dictionary, Document, Object, ObjectId};
use std::collections::BTreeSet;

pub const READ_ONLY: i64 = 1;
pub const MULTILINE: i64 = 1 << 12;
pub const PASSWORD: i64 = 1 << 13;
pub const RADIO: i64 = 1 << 15;
pub const PUSH_BUTTON: i64 = 1 << 16;
pub const EDITABLE: i64 = 1 << 18;
pub const COMB: i64 = 1 << 24;

#[derive(Clone)]
pub struct Field {
    pub id: ObjectId,
    /// With its parents' names before it, parted by points.
    pub name: String,
    /// `Tx`, `Btn`, `Ch` or `Sig`.
    pub kind: String,
    pub flags: i64,
    pub max_length: Option<usize>,
    pub value: Option<String>,
    /// Each as it is stored and as it is shown.
    pub options: Vec<(String, String)>,
    /// Where it is on the pages, each with its state for "on" if it is a button.
    pub widgets: Vec<(ObjectId, Option<Vec<u8>>)>,
}

pub fn all(document: &Document, form: &Dictionary) -> Vec<Field> {
    let references = |node, key| {
        array(document, node, key)
            .iter()
            .filter_map(|kid| kid.as_reference().ok())
    };
    let (mut fields, mut seen) = (Vec::new(), BTreeSet::new());
    let mut pending = Vec::from_iter(
        references(form, "Fields")
            .rev()
            .map(|id| (id, String::new(), 0)),
    );
    while let Some((id, outer, depth)) = pending.pop() {
        let Some(node) = document
            .get_dictionary(id)
            .ok()
            .filter(|_| seen.insert(id) && depth < MAX_DEPTH)
        else {
            continue;
        };
        let name = match get(document, node, "T").map(text) {
            Some(own) if outer.is_empty() => own,
            Some(own) => format!("{outer}.{own}"),
            None => outer,
        };
        let is_field = |kid: &ObjectId| {
            document
                .get_dictionary(*kid)
                .is_ok_and(|kid| kid.has(b"T") || kid.has(b"Kids"))
        };
        let (inner, mut widgets): (Vec<_>, Vec<_>) = references(node, "Kids").partition(is_field);
        widgets.extend(node.has(b"Rect").then_some(id));
        if inner.is_empty() || !widgets.is_empty() {
            fields.push(Field::new(document, id, node, name.clone(), &widgets));
        }
        pending.extend(
            inner
                .into_iter()
                .rev()
                .map(|kid| (kid, name.clone(), depth + 1)),
        );
    }
    fields
}

impl Field {
    fn new(
        document: &Document,
        id: ObjectId,
        node: &Dictionary,
        name: String,
        widgets: &[ObjectId],
    ) -> Self {
        let number = |key| inherited(document, node, key).and_then(|value| value.as_i64().ok());
        let option = |option: &Object| match resolved(document, option) {
            Object::Array(pair) => Some((
                text(resolved(document, pair.first()?)),
                text(resolved(document, pair.last()?)),
            )),
            one => Some((text(one), text(one))),
        };
        let on_state = |widget: ObjectId| {
            let drawings =
                objects::dictionary(document, document.get_dictionary(widget).ok()?, "AP")?;
            objects::dictionary(document, drawings, "N")?
                .iter()
                .map(|(state, _)| state.clone())
                .find(|state| state != b"Off")
        };
        Self {
            id,
            name,
            kind: inherited(document, node, "FT")
                .map(text)
                .unwrap_or_default(),
            flags: number("Ff").unwrap_or(0),
            max_length: number("MaxLen")
                .and_then(|length| length.try_into().ok())
                .filter(|length| *length > 0),
            value: inherited(document, node, "V").map(text),
            options: inherited(document, node, "Opt")
                .and_then(|options| options.as_array().ok())
                .into_iter()
                .flatten()
                .filter_map(option)
                .collect(),
            widgets: widgets
                .iter()
                .map(|widget| (*widget, on_state(*widget)))
                .collect(),
        }
    }

    pub fn has(&self, flag: i64) -> bool {
        self.flags & flag != 0
    }

    /// A button's state for what the caller wrote. The error is a clause.
    pub fn state(&self, wanted: &str) -> Result<Vec<u8>, String> {
        let is = |words: &[&str]| words.iter().any(|word| word.eq_ignore_ascii_case(wanted));
        let mut states = Vec::from_iter(self.widgets.iter().filter_map(|(_, state)| state.clone()));
        let by_option = self
            .options
            .iter()
            .position(|(_, shown)| is(&[shown]))
            .and_then(|place| self.widgets.get(place)?.1.clone());
        states.dedup();
        if let Some(state) = states
            .iter()
            .find(|state| is(&[&String::from_utf8_lossy(state)]))
            .cloned()
            .or(by_option)
        {
            Ok(state)
        } else if is(&["", "off", "no", "false", "0", "unchecked", "\u{2610}"]) {
            Ok(b"Off".into())
        } else if self.has(RADIO) || states.len() > 1 {
            Err(format!(
                "the field takes one of: {}",
                Vec::from_iter(states.iter().map(|state| String::from_utf8_lossy(state)))
                    .join(", ")
            ))
        } else if is(&[
            "on", "yes", "true", "1", "x", "checked", "\u{2612}", "\u{2611}", "\u{2713}",
        ]) {
            Ok(states.pop().unwrap_or(b"Yes".into()))
        } else {
            Err("the field is a tick box, which takes \"yes\" or \"no\"".into())
        }
    }

    /// What is stored and what is shown, for a field of text or choices. The error is a clause.
    pub fn entry(&self, wanted: &str) -> Result<(String, String), String> {
        let is_same = |own: &String| own.trim().to_lowercase() == wanted.trim().to_lowercase();
        let option = self
            .options
            .iter()
            .find(|(_, shown)| is_same(shown))
            .or_else(|| self.options.iter().find(|(stored, _)| is_same(stored)));
        match (option, self.max_length) {
            (Some(option), _) => Ok(option.clone()),
            _ if self.kind == "Ch" && !self.has(EDITABLE) && !wanted.is_empty() => Err(format!(
                "the field takes one of: {}",
                Vec::from_iter(self.options.iter().map(|(_, shown)| &**shown)).join(", ")
            )),
            (_, Some(most)) if wanted.chars().count() > most => {
                Err(format!("the field holds at most {most} characters"))
            }
            _ if wanted.contains('\n') && !self.has(MULTILINE) => {
                Err("the field holds only one line".into())
            }
            _ => Ok((wanted.into(), wanted.into())),
        }
    }
}
