//! A Word document's styles and list numbers. Contracts cite their clauses by these.

use crate::xml::Element;
use roxmltree::Node;
use std::collections::BTreeMap;

const LEVELS: usize = 9;

/// What a paragraph's properties, or a style's, say about its part in the outline.
#[derive(Clone, Default)]
pub struct Role {
    style: Option<String>,
    pub heading: Option<usize>,
    list: Option<String>,
    level: Option<usize>,
}

/// How one level of a list is numbered.
#[derive(Clone)]
struct Level {
    format: String,
    pattern: String,
    start: u32,
}

/// A document's styles and lists, and how far each list has counted.
#[derive(Default)]
pub struct Numbering {
    styles: BTreeMap<String, Role>,
    /// By list: the definition that it shares its count with, and its levels.
    lists: BTreeMap<String, (String, BTreeMap<usize, Level>)>,
    counts: BTreeMap<String, [Option<u32>; LEVELS]>,
}

fn number<T: std::str::FromStr>(text: Option<&str>) -> Option<T> {
    text?.parse().ok()
}

fn own_role(properties: Node<'_, '_>) -> Role {
    let list = properties.child("numPr");
    Role {
        style: properties.value("pStyle").map(Into::into),
        heading: number::<usize>(properties.value("outlineLvl"))
            .map(|level| level.saturating_add(1)),
        list: list.and_then(|list| list.value("numId")).map(Into::into),
        level: list.and_then(|list| number(list.value("ilvl"))),
    }
}

fn levels<'a>(nodes: impl Iterator<Item = Node<'a, 'a>>) -> impl Iterator<Item = (usize, Level)> {
    nodes.filter_map(|level| {
        let (format, pattern) = (
            level.value("numFmt").unwrap_or("decimal").into(),
            level.value("lvlText").unwrap_or_default().into(),
        );
        Some((
            number(level.attr("ilvl"))?,
            Level {
                format,
                pattern,
                start: number(level.value("start")).unwrap_or(1),
            },
        ))
    })
}

impl Numbering {
    pub fn read_styles(&mut self, root: Node<'_, '_>) {
        for style in root.children_named("style") {
            let mut role = style.child("pPr").map(own_role).unwrap_or_default();
            role.style = style.value("basedOn").map(Into::into);
            // The stored name is English whatever the program's language.
            let name = style.value("name").unwrap_or_default().to_lowercase();
            role.heading = if name == "title" {
                Some(1)
            } else {
                number(name.strip_prefix("heading ")).or(role.heading)
            };
            self.styles
                .insert(style.attr("styleId").unwrap_or_default().into(), role);
        }
    }

    pub fn read_lists(&mut self, root: Node<'_, '_>) {
        let definitions: BTreeMap<_, _> = root
            .children_named("abstractNum")
            .map(|definition| (definition.attr("abstractNumId"), definition))
            .collect();
        for list in root.children_named("num") {
            let (id, shared) = (
                list.attr("numId").unwrap_or_default(),
                list.value("abstractNumId"),
            );
            let own = definitions
                .get(&shared)
                .into_iter()
                .flat_map(|definition| definition.children_named("lvl"));
            let mut levels: BTreeMap<_, _> =
                levels(own.chain(list.descendants_named("lvl"))).collect();
            let mut counter = shared.unwrap_or_default().to_owned();
            for change in list.children_named("lvlOverride") {
                let level =
                    number(change.attr("ilvl")).and_then(|level: usize| levels.get_mut(&level));
                if let Some((level, start)) = level.zip(number(change.value("startOverride"))) {
                    (level.start, counter) = (start, format!("list {id}"));
                }
            }
            self.lists.insert(id.into(), (counter, levels));
        }
    }

    /// A paragraph's own properties, filled in from its style and the styles that it is based on.
    pub fn role(&self, paragraph: Node<'_, '_>) -> Role {
        let own = paragraph.child("pPr").map(own_role).unwrap_or_default();
        let style_of = |role: &Role| self.styles.get(role.style.as_deref()?);
        let styles = std::iter::successors(style_of(&own), |role| style_of(role)).take(16);
        let mut role = styles.fold(own.clone(), |role, base| Role {
            style: None,
            heading: role.heading.or(base.heading),
            list: role.list.or_else(|| base.list.clone()),
            level: role.level.or(base.level),
        });
        role.heading = role.heading.filter(|level| *level <= LEVELS);
        role
    }

    /// Counts a list item, and gives its level and its marker: `-`, `3.` or `2.1(a)`.
    pub fn next_marker(&mut self, role: &Role) -> Option<(usize, String)> {
        let (counter, levels) = self.lists.get(role.list.as_ref()?)?;
        let depth = role.level.unwrap_or(0).min(LEVELS - 1);
        let level = levels.get(&depth)?;
        let counts = self.counts.entry(counter.clone()).or_default();
        counts[depth] = Some(counts[depth].map_or(level.start, |count| count.saturating_add(1)));
        counts[depth + 1..].fill(None);
        if matches!(&*level.format, "bullet" | "none") {
            return Some((depth, "-".into()));
        }
        // A pattern such as `%1.%2` stands for the current count of each level.
        let mut marker = level.pattern.clone();
        for (index, level) in levels.range(..=depth) {
            let count = counts[*index].unwrap_or(level.start);
            marker = marker.replace(
                &format!("%{}", index + 1),
                &format_number(count, &level.format),
            );
        }
        Some((depth, marker))
    }
}

/// A count in one of Word's number formats, such as `lowerRoman`.
fn format_number(count: u32, format: &str) -> String {
    const NUMERALS: [(u32, &str); 13] = [
        (1000, "m"),
        (900, "cm"),
        (500, "d"),
        (400, "cd"),
        (100, "c"),
        (90, "xc"),
        (50, "l"),
        (40, "xl"),
        (10, "x"),
        (9, "ix"),
        (5, "v"),
        (4, "iv"),
        (1, "i"),
    ];
    let lower = match format {
        "lowerLetter" | "upperLetter" if (1..800).contains(&count) => {
            char::from(b'a' + ((count - 1) % 26) as u8)
                .to_string()
                .repeat(count.div_ceil(26) as usize)
        }
        "lowerRoman" | "upperRoman" if (1..4000).contains(&count) => {
            let (mut text, mut left) = (String::new(), count);
            for (value, numeral) in NUMERALS {
                text += &numeral.repeat((left / value) as usize);
                left %= value;
            }
            text
        }
        "decimalZero" => format!("{count:02}"),
        _ => count.to_string(),
    };
    if format.starts_with("upper") {
        lower.to_uppercase()
    } else {
        lower
    }
}
