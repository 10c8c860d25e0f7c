//! Putting a [`Text`] together. Files split text into runs at will, so neighbours that share a style
//! become one.

use super::{Change, Object, Run, Text};
use std::rc::Rc;

const OBJECT: &str = "\u{FFFC}";

/// Where text stands on its line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Script {
    /// On the line.
    #[default]
    Normal,
    /// A superscript.
    Raised,
    /// A subscript.
    Lowered,
}

/// The styles that change what text says. Bold and italics do not.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Style {
    /// A reader does not see it.
    pub hidden: bool,
    /// It is struck out.
    pub struck: bool,
    /// Where it stands on the line.
    pub script: Script,
    /// It is no part of the sentence that it stands in, like a line number in the margin.
    pub aside: bool,
}

impl Style {
    /// The plain style, or that of hidden text.
    pub fn hidden_if(hidden: bool) -> Self {
        Self {
            hidden,
            ..Self::default()
        }
    }
}

impl Text {
    /// Adds words.
    pub fn push(&mut self, words: &str, style: Style) {
        self.push_linked(words, style, None);
    }

    /// Adds words that may be a link's label.
    pub fn push_linked(&mut self, words: &str, style: Style, address: Option<&str>) {
        if !words.is_empty() {
            self.push_run(words, style, address, None, None);
        }
    }

    /// Adds an object, or text that has styles of its own. `style` and `address` apply on top of those.
    pub fn add(&mut self, other: impl Into<Self>, style: Style, address: Option<&str>) {
        let other = other.into();
        let is_small_print = other.is_small_print();
        let mut objects = other.objects.into_iter();
        for run in other.runs {
            let own = run.style;
            let style = Style {
                hidden: own.hidden || style.hidden,
                struck: own.struck || style.struck,
                aside: own.aside || style.aside,
                script: match own.script {
                    Script::Raised | Script::Lowered if !is_small_print => own.script,
                    _ => style.script,
                },
            };
            let address = run.link.map(|link| &*other.addresses[link]).or(address);
            let object = run.object.and_then(|_| objects.next());
            self.push_run(
                &other.characters[run.range],
                style,
                address,
                object,
                run.change,
            );
        }
    }

    /// Adds an object, or text as it is.
    pub fn append(&mut self, other: impl Into<Self>) {
        self.add(other, Style::default(), None);
    }

    /// Texts with a separator between each two, such as a line break.
    pub fn join(parts: impl IntoIterator<Item = impl Into<Self>>, separator: &str) -> Self {
        let mut joined = Self::default();
        for (index, part) in parts.into_iter().enumerate() {
            let part: Self = part.into();
            // A link that runs on stays one link.
            let address = |text: &Self, run: Option<&Run>| Some(text.addresses[run?.link?].clone());
            let link = address(&part, part.runs.first())
                .filter(|next| Some(next) == address(&joined, joined.runs.last()).as_ref());
            joined.push_linked(
                if index == 0 { "" } else { separator },
                Style::default(),
                link.as_deref(),
            );
            joined.append(part);
        }
        joined
    }

    /// An object or a text, with a style and a link on top of its own.
    pub fn styled(content: impl Into<Self>, style: Style, address: Option<&str>) -> Self {
        let mut text = Self::default();
        text.add(content, style, address);
        text
    }

    fn push_run(
        &mut self,
        words: &str,
        style: Style,
        address: Option<&str>,
        object: Option<Object>,
        change: Option<Rc<Change>>,
    ) {
        let link = address.map(|address| {
            if self.addresses.last().is_none_or(|last| last != address) {
                self.addresses.push(address.into());
            }
            self.addresses.len() - 1
        });
        let object = object.map(|object| {
            self.objects.push(object);
            self.objects.len() - 1
        });
        let start = self.characters.len();
        self.characters.push_str(words);
        let range = start..self.characters.len();
        match self.runs.last_mut() {
            Some(last)
                if (last.style, last.link, last.object, &last.change)
                    == (style, link, object, &change) =>
            {
                last.range.end = range.end;
            }
            _ => self.runs.push(Run {
                range,
                style,
                link,
                object,
                change,
            }),
        }
    }

    /// Its words with no styles, and U+FFFC for each object.
    pub fn plain(&self) -> &str {
        &self.characters
    }

    /// Whether [`Self::plain`] says all that there is to say.
    pub fn is_plain(&self) -> bool {
        let is_plain = |run: &Run| {
            (run.style, run.link, run.object, &run.change) == (Style::default(), None, None, &None)
        };
        self.runs.iter().all(is_plain)
    }

    /// Whether it is nothing but white space.
    pub fn is_blank(&self) -> bool {
        self.characters.trim().is_empty()
    }

    /// Whether there is nothing in it that a reader would see, once its changes are accepted.
    pub fn is_unseen(&self) -> bool {
        let is_deleted = |run: &Run| run.change.as_ref().is_some_and(|change| change.is_deletion);
        self.words().all(|run| run.style.hidden || is_deleted(run))
    }

    /// Marks all of it as a tracked change. What is deleted already stays so.
    pub fn track(&mut self, change: &Rc<Change>) {
        for run in &mut self.runs {
            let own = run
                .change
                .take()
                .filter(|own| own.is_deletion || !change.is_deletion);
            run.change = own.or_else(|| Some(change.clone()));
        }
    }

    /// Without the white space at its ends.
    #[must_use]
    pub fn trimmed(&self) -> Self {
        let end = self.characters.trim_end().len();
        let start = end - self.characters[..end].trim_start().len();
        let mut trimmed = Self::default();
        for run in &self.runs {
            let range = run.range.start.max(start)..run.range.end.min(end);
            if !range.is_empty() {
                let address = run.link.map(|link| &*self.addresses[link]);
                let object = run.object.map(|object| self.objects[object].clone());
                trimmed.push_run(
                    &self.characters[range],
                    run.style,
                    address,
                    object,
                    run.change.clone(),
                );
            }
        }
        trimmed
    }

    /// Changes the words of each run, for example to normalise them.
    pub fn map_words(&mut self, change: impl Fn(&str) -> String) {
        let old = std::mem::take(&mut self.characters);
        for run in &mut self.runs {
            let start = self.characters.len();
            self.characters += &change(&old[run.range.clone()]);
            run.range = start..self.characters.len();
        }
    }

    pub(super) fn hide(&mut self) {
        self.runs.iter_mut().for_each(|run| run.style.hidden = true);
    }

    /// The runs that are more than white space.
    pub(crate) fn words(&self) -> impl Iterator<Item = &Run> {
        let has_words = |run: &&Run| !self.characters[run.range.clone()].trim().is_empty();
        self.runs.iter().filter(has_words)
    }

    /// With no ordinary text beside it, raised text is only small print.
    pub(crate) fn is_small_print(&self) -> bool {
        let script = self.words().next().map(|run| run.style.script);
        self.words().all(|run| Some(run.style.script) == script)
    }
}

impl From<&str> for Text {
    fn from(words: &str) -> Self {
        let mut text = Self::default();
        text.push(words, Style::default());
        text
    }
}

impl From<String> for Text {
    fn from(words: String) -> Self {
        words.as_str().into()
    }
}

impl From<Object> for Text {
    fn from(object: Object) -> Self {
        let mut text = Self::default();
        text.push_run(OBJECT, Style::default(), None, Some(object), None);
        text
    }
}
