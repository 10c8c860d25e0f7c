//! Filling in a form.

use crate::appearance;
use crate::fields::{self, Field, PASSWORD, PUSH_BUTTON, READ_ONLY};
use crate::font::Embedded;
use crate::objects::{self, array};
use crate::rewrite;
use filecell_sdk::{Error, fold};
use lopdf::{Dictionary, Document, Object, ObjectId, dictionary};
use std::collections::BTreeSet;
use unicode_normalization::UnicodeNormalization;

pub struct Form {
    path: String,
    document: Document,
    /// The catalog's `AcroForm`.
    form: Dictionary,
    fields: Vec<Field>,
    font: Embedded,
    filled: BTreeSet<ObjectId>,
}

impl Form {
    pub fn open(path: &str, bytes: &[u8]) -> Result<Self, Error> {
        let mut document = objects::load(path, bytes)?;
        let is_whole = rewrite::is_whole(&mut document);
        let catalog = document
            .catalog()
            .map_err(|error| Error::corrupt(path, error))?;
        let form = objects::dictionary(&document, catalog, "AcroForm")
            .cloned()
            .unwrap_or_default();
        let fields = fields::all(&document, &form);
        let refusal = match () {
            () if fields
                .iter()
                .any(|field| field.kind == "Sig" && field.value.is_some()) =>
            {
                "it is signed, and a change would break its signature"
            }
            () if form.has(b"XFA") && (fields.is_empty() || catalog.has(b"NeedsRendering")) => {
                "it is an XFA form, which only Adobe's programs fill in"
            }
            () if fields.is_empty() => "it has no form, and the text of a PDF cannot be changed",
            // Bits 6 and 9 of its permissions.
            () if document
                .encryption_state
                .as_ref()
                .is_some_and(|state| state.permissions().bits() & 0x120 == 0) =>
            {
                "its author does not allow it to be filled in"
            }
            () if !is_whole => "it is damaged, and saving it could lose a part",
            () => {
                let font = Embedded::new(document.new_object_id());
                return Ok(Self {
                    path: path.into(),
                    document,
                    form,
                    fields,
                    font,
                    filled: BTreeSet::new(),
                });
            }
        };
        Err(Error::unsupported(path, refusal))
    }

    /// For an error.
    pub fn names(&self) -> String {
        Vec::from_iter(
            self.fields
                .iter()
                .filter(|field| !field.has(PUSH_BUTTON) || field.kind != "Btn")
                .map(|field| &*field.name),
        )
        .join(", ")
    }

    /// By its whole name, or else by a last part that no other has. Some programs repeat a field.
    fn named(&self, name: &str) -> Vec<usize> {
        let loose = |name: &str| fold(name.trim()).to_lowercase();
        let tests: [&dyn Fn(&str) -> bool; 3] = [
            &|own| own == name,
            &|own| loose(own) == loose(name),
            &|own| loose(own).ends_with(&format!(".{}", loose(name))),
        ];
        let found = tests
            .into_iter()
            .map(|test| {
                Vec::from_iter(
                    (0..self.fields.len()).filter(|place| test(&self.fields[*place].name)),
                )
            })
            .find(|found| !found.is_empty());
        found
            .filter(|found| {
                found
                    .iter()
                    .all(|place| self.fields[*place].name == self.fields[found[0]].name)
            })
            .unwrap_or_default()
    }

    /// Gives the field as it was and as it is. `argument` is the edit, for errors.
    pub fn fill(
        &mut self,
        argument: &str,
        name: &str,
        value: &str,
    ) -> Result<(String, String), Error> {
        let value = String::from_iter(value.replace("\r\n", "\n").nfc());
        let mut change = None;
        for place in self.named(name) {
            let field = self.fields[place].clone();
            let refusal = match &*field.kind {
                "Sig" => Some("is for a signature"),
                "Btn" if field.has(PUSH_BUTTON) => Some("is a button, and has no value"),
                "Tx" if field.has(PASSWORD) => Some("is for a password, which is never stored"),
                _ => field.has(READ_ONLY).then_some("is read-only"),
            };
            if let Some(refusal) = refusal {
                return Err(Error::argument(
                    &format!("{argument}.at"),
                    format!("that field {refusal}"),
                ));
            }
            let shown = self
                .set(&field, &value)
                .map_err(|reason| Error::argument(&format!("{argument}.new_text"), reason))?;
            let line = |value: &str| {
                format!("{value} [field: {}]", field.name)
                    .trim_start()
                    .to_owned()
            };
            change = Some((
                line(field.value.as_deref().unwrap_or_default()),
                line(&shown),
            ));
            self.fields[place].value = Some(shown);
        }
        change.ok_or_else(|| {
            Error::argument(
                &format!("{argument}.at"),
                format!(
                    "it is not the name of one field. The fields: {}",
                    self.names()
                ),
            )
        })
    }

    fn changed(&mut self, id: ObjectId) -> Result<&mut Dictionary, String> {
        self.document
            .get_dictionary_mut(id)
            .map_err(|error| format!("the field is damaged: {error}"))
    }

    fn drawing(&mut self, field: &Field, widget: ObjectId, text: &str) -> Result<ObjectId, String> {
        let document = &self.document;
        let widget = document
            .get_dictionary(widget)
            .map_err(|error| format!("the field is damaged: {error}"))?;
        let drawing = appearance::draw(document, &self.form, field, widget, text, &mut self.font)?;
        Ok(self.document.add_object(drawing))
    }

    /// Gives what is shown. The error is a clause.
    fn set(&mut self, field: &Field, value: &str) -> Result<String, String> {
        self.filled.insert(field.id);
        if field.kind == "Btn" {
            let state = field.state(value.trim())?;
            for (widget, own) in &field.widgets {
                if own.is_none() {
                    let drawings = dictionary! { "Yes" => self.drawing(field, *widget, "\u{2713}")?, "Off" => self.drawing(field, *widget, "")? };
                    self.changed(*widget)?
                        .set("AP", dictionary! { "N" => drawings });
                }
                let is_on = own.as_deref().unwrap_or(b"Yes") == state;
                self.changed(*widget)?.set(
                    "AS",
                    Object::Name(if is_on { state.clone() } else { b"Off".into() }),
                );
            }
            self.changed(field.id)?
                .set("V", Object::Name(state.clone()));
            return Ok(String::from_utf8_lossy(&state).into());
        }
        let (stored, shown) = field.entry(value)?;
        for (widget, _) in &field.widgets {
            let drawing = self.drawing(field, *widget, &shown)?;
            self.changed(*widget)?
                .set("AP", dictionary! { "N" => drawing });
        }
        let entries = self.changed(field.id)?;
        entries.set("V", lopdf::text_string(&stored));
        // Its formatted text, and the places of its choices, would contradict the value.
        entries.remove(b"RV");
        entries.remove(b"I");
        Ok(shown)
    }

    /// A viewer that knows XFA would show that copy of the form, with the old values.
    fn drop_xfa(&mut self) -> Result<(), String> {
        let document = &self.document;
        let root = document
            .trailer
            .get(b"Root")
            .and_then(Object::as_reference)
            .map_err(|error| error.to_string())?;
        let mut form = self.form.clone();
        form.remove(b"XFA");
        self.changed(root)?.set("AcroForm", form);
        Ok(())
    }

    /// Gives the file, and notes.
    pub fn finish(mut self) -> Result<(Vec<u8>, Vec<String>), Error> {
        let (path, mut notes) = (self.path.clone(), Vec::new());
        let damaged = |reason: String| Error::corrupt(&path, reason);
        let calculated = BTreeSet::from_iter(
            array(&self.document, &self.form, "CO")
                .iter()
                .filter_map(|field| field.as_reference().ok()),
        );
        let stale = Vec::from_iter(
            self.fields
                .iter()
                .filter(|field| {
                    field.kind == "Tx"
                        && calculated.contains(&field.id)
                        && !self.filled.contains(&field.id)
                })
                .cloned(),
        );
        for field in stale
            .iter()
            .filter(|field| field.value.as_ref().is_some_and(|value| !value.is_empty()))
        {
            self.set(field, "").map_err(damaged)?;
        }
        if !stale.is_empty() {
            let names = Vec::from_iter(
                stale
                    .iter()
                    .take(20)
                    .map(|field| format!("{:?}", field.name)),
            )
            .join(", ");
            notes.push(format!("The form's scripts are not run, so the fields that they calculate are left empty: {names}."));
        }
        if self.form.has(b"XFA") {
            self.drop_xfa().map_err(damaged)?;
            notes.push(
                "Its second form in XFA is switched off, so that every viewer shows these values."
                    .into(),
            );
        }
        self.font
            .add_to(&mut self.document)
            .map_err(|error| damaged(error.to_string()))?;
        let out = rewrite::save(self.document).map_err(|error| damaged(error.to_string()))?;
        Ok((out, notes))
    }
}
