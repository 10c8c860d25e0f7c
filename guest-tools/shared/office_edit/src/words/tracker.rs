//! The tags of tracked changes.

use quick_xml::escape::escape;

pub struct Tracker {
    pub author: &'static str,
    pub date: String,
    last_id: u32,
}

impl Tracker {
    pub fn new(author: &'static str, last_id: u32) -> Self {
        Self {
            author,
            date: jiff::Timestamp::now().strftime("%FT%TZ").to_string(),
            last_id,
        }
    }

    /// The start tag of an `ins` or a `del`, without its end. `w` is the prefix of Word's names.
    pub fn opening(&mut self, w: &str, kind: &str, author: &str, date: &str) -> String {
        self.last_id = self.last_id.wrapping_add(1);
        format!(
            r#"<{w}{kind} {w}id="{}" {w}author="{}" {w}date="{}""#,
            self.last_id,
            escape(author),
            escape(date)
        )
    }

    /// As [`Self::opening`], for a change of ours.
    pub fn own(&mut self, w: &str, kind: &str) -> String {
        self.opening(w, kind, self.author, &self.date.clone())
    }
}
