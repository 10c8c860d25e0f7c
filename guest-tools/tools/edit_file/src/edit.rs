//! One edit, as the model gives it.

use filecell_sdk::Error;

#[derive(serde::Deserialize, schemars::JsonSchema)]
pub struct Edit {
    /// The text to find, literally, with its indentation and without line numbers.
    pub old_text: Option<String>,
    /// In place of old_text: a cell, such as "Budget!C3", or the name of a PDF form's field.
    pub at: Option<String>,
    /// The text to put in its place, literally. For a formula write "[=SUM(B2:B3)]".
    pub new_text: String,
    /// Replace every occurrence. Default: false.
    pub replace_all: Option<bool>,
}

impl Edit {
    /// `index` is its place among the edits.
    pub fn old_text(&self, index: usize) -> Result<&str, Error> {
        let (name, reason) = match (
            self.old_text.as_deref().unwrap_or_default(),
            self.at.as_deref().unwrap_or_default(),
        ) {
            (_, at) if !at.is_empty() => (
                "at",
                "it is only for a workbook or a PDF form; give old_text instead",
            ),
            ("", _) => (
                "old_text",
                "it is empty; to add text, replace a neighbouring line with itself and the new text",
            ),
            (text, _) => return Ok(text),
        };
        Err(Error::argument(&format!("edits[{index}].{name}"), reason))
    }

    /// `advice` says what it takes.
    pub fn at(&self, index: usize, advice: impl FnOnce() -> String) -> Result<&str, Error> {
        let at = self.at.as_deref().filter(|at| !at.is_empty());
        at.ok_or_else(|| {
            Error::argument(
                &format!("edits[{index}].at"),
                format!(
                    "it is missing, and this file is not changed by old_text; {}",
                    advice()
                ),
            )
        })
    }
}
