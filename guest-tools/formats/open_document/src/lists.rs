//! The numbers of an OpenDocument's lists and headings, which the file does not store.

use filecell_decoder_sdk::DecodeError;
use filecell_document::list;
use filecell_xml_stream::{Tag, XmlStream};

const LEVELS: usize = 10;

/// How far each level of a list has counted.
pub type Counts = [Option<u32>; LEVELS];

#[derive(Clone)]
enum Level {
    Bullet(String),
    Number {
        /// As [`list::format`] names it.
        format: &'static str,
        prefix: String,
        suffix: String,
        start: u32,
        /// How many levels its label shows, its own included.
        shown: usize,
    },
}

#[derive(Clone, Default)]
pub struct ListStyle([Option<Level>; LEVELS]);

impl ListStyle {
    pub fn read(xml: &mut XmlStream<'_>, style: &Tag) -> Result<Self, DecodeError> {
        let mut levels = Self::default();
        while let Some(node) = xml.child(style)? {
            let text = |name| node.attr(name).unwrap_or_default().into_owned();
            let level = match node.name() {
                "list-level-style-number" | "outline-level-style" => Level::Number {
                    format: match text("num-format").as_str() {
                        "" => "none",
                        "a" => "lowerLetter",
                        "A" => "upperLetter",
                        "i" => "lowerRoman",
                        "I" => "upperRoman",
                        padded if padded.starts_with("01") => "decimalZero",
                        _ => "decimal",
                    },
                    prefix: text("num-prefix"),
                    suffix: text("num-suffix"),
                    start: node.number("start-value").unwrap_or(1),
                    shown: node.number("display-levels").unwrap_or(1),
                },
                _ => Level::Bullet(text("bullet-char")),
            };
            let depth = node
                .number("level")
                .and_then(|level: usize| level.checked_sub(1));
            if let Some(slot) = depth.and_then(|depth| levels.0.get_mut(depth)) {
                *slot = Some(level);
            }
        }
        Ok(levels)
    }

    /// Counts an item at a depth from 0, and gives its marker. `None` if that level has no style.
    pub fn next_marker(
        &self,
        counts: &mut Counts,
        depth: usize,
        restart: Option<u32>,
    ) -> Option<String> {
        let (prefix, suffix, start, shown) = match self.0.get(depth)?.as_ref()? {
            Level::Bullet(drawn) => return Some(list::bullet(drawn).into()),
            Level::Number {
                prefix,
                suffix,
                start,
                shown,
                ..
            } => (prefix, suffix, *start, *shown),
        };
        counts[depth] = Some(
            restart
                .or(counts[depth].map(|count| count.saturating_add(1)))
                .unwrap_or(start),
        );
        counts[depth + 1..].fill(None);
        let written = |index: usize| match &self.0[index] {
            Some(Level::Number { format, start, .. }) if *format != "none" => {
                let count = counts[index].unwrap_or(*start);
                Some(list::format(count, format).unwrap_or(count.to_string()))
            }
            _ => None,
        };
        let numbers: Vec<_> = ((depth + 1).saturating_sub(shown.max(1))..=depth)
            .filter_map(written)
            .collect();
        Some(
            format!("{prefix}{}{suffix}", numbers.join("."))
                .trim()
                .into(),
        )
    }
}
