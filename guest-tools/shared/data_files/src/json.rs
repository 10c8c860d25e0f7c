//! JSON and JSON Lines. Each list of objects is a table, and what is nested in a row stays JSON.

use crate::stream::Lines;
use crate::values::{Entries, Stored, Str, cells, row};
use crate::{Part, TextFile, memory_limit, past_limit};
use filecell_sdk::Error;
use filecell_table::{Grid, Row, Table};
use filecell_text::Bytes;
use serde_json::value::RawValue;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

/// Lists are looked for under so many keys, one inside the other.
const MAX_DEPTH: usize = 4;
/// The column of a list whose items are not objects.
const VALUE: &str = "value";

enum Items<B> {
    Lines(TextFile<B>),
    /// The whole file's text, and where each item is in it.
    List(Rc<str>, Vec<Range<usize>>),
}

struct Json<B> {
    path: String,
    name: Option<String>,
    items: Items<B>,
    /// The items are lists, so that the first may be a header.
    has_lists: bool,
    columns: RefCell<HashMap<String, u32>>,
    notes: Vec<String>,
}

fn is_named_lines(path: &str) -> bool {
    path.to_lowercase()
        .rsplit('.')
        .take(2)
        .any(|ending| matches!(ending, "jsonl" | "ndjson"))
}

/// By its name, or else by its start. A CSV file may start with a bracket too.
pub fn is_json(path: &str, sample: &str) -> bool {
    if is_named_lines(path) || path.to_lowercase().ends_with(".json") {
        return true;
    }
    let sample = sample.trim();
    let is_alone = |value: &RawValue| {
        sample[value.get().len()..]
            .lines()
            .next()
            .is_none_or(|rest| rest.trim().is_empty())
    };
    let first = serde_json::Deserializer::from_str(sample)
        .into_iter::<&RawValue>()
        .next();
    sample.starts_with(['{', '['])
        && first.is_some_and(|first| first.map_or_else(|error| error.is_eof(), is_alone))
}

pub fn parts<B: Bytes + 'static>(file: TextFile<B>) -> Result<Vec<Box<dyn Part>>, Error> {
    let (path, sample) = (file.path.clone(), file.sample()?);
    let part = |name, items, has_lists, notes| -> Box<dyn Part> {
        Box::new(Json::<B> {
            path: path.clone(),
            name,
            items,
            has_lists,
            columns: RefCell::default(),
            notes,
        })
    };
    let mut lines = sample
        .split(['\r', '\n'])
        .filter(|line| !line.trim().is_empty());
    let starts_with_row = lines
        .next()
        .is_some_and(|line| serde_json::from_str::<&RawValue>(line).is_ok());
    if (starts_with_row && lines.next().is_some())
        || (is_named_lines(&path) && !sample.trim_start().starts_with('['))
    {
        return Ok(vec![part(
            None,
            Items::Lines(file),
            sample.trim_start().starts_with('['),
            Vec::new(),
        )]);
    }
    // It is in memory twice for a moment, and the tables need room too.
    let allowed = memory_limit() / 3;
    if file.size() > allowed {
        return Err(past_limit(
            &path,
            "memory",
            format!(
                "a JSON file may have {} MB; as JSON Lines or CSV it may have more",
                allowed / 1_000_000
            ),
        ));
    }
    let mut text = String::with_capacity(file.size() as usize);
    file.chunks(|chunk| {
        text.push_str(chunk);
        Ok(true)
    })?;
    let text = Rc::<str>::from(text);
    let values = serde_json::Deserializer::from_str(&text)
        .into_iter()
        .collect::<Result<Vec<&RawValue>, _>>();
    let values =
        values.map_err(|error| Error::corrupt(&path, format!("it is not valid JSON: {error}")))?;
    let mut lists = Vec::new();
    if let [root] = values[..] {
        find_lists(root, None, 0, &mut lists);
    }
    if lists.is_empty() {
        lists.push((None, values));
    }
    let range = |item: &&RawValue| {
        let start = item.get().as_ptr().addr() - text.as_ptr().addr();
        start..start + item.get().len()
    };
    let list = |(name, items): (Option<String>, Vec<&RawValue>)| {
        let has_lists = !items.is_empty() && items.iter().all(|item| item.get().starts_with('['));
        part(
            name,
            Items::List(text.clone(), items.iter().map(range).collect()),
            has_lists,
            file.notes(),
        )
    };
    Ok(lists.into_iter().map(list).collect())
}

fn find_lists<'a>(
    value: &'a RawValue,
    key: Option<&str>,
    depth: usize,
    lists: &mut Vec<(Option<String>, Vec<&'a RawValue>)>,
) {
    if let Ok(items) = serde_json::from_str::<Vec<&RawValue>>(value.get()) {
        if key.is_none()
            || items
                .first()
                .is_some_and(|item| item.get().starts_with(['{', '[']))
        {
            lists.push((key.map(Into::into), items));
        }
    } else if depth < MAX_DEPTH {
        for (Str(key), inner) in serde_json::from_str::<Entries>(value.get())
            .unwrap_or_default()
            .0
        {
            find_lists(inner, Some(&key), depth + 1, lists);
        }
    }
}

impl<B: Bytes> Json<B> {
    /// Gives each item with its number, until `visit` says false.
    fn items(
        &self,
        mut visit: impl FnMut(u64, &str) -> serde_json::Result<bool>,
    ) -> Result<(), Error> {
        let (mut number, noun) = (
            0,
            if matches!(self.items, Items::Lines(_)) {
                "line"
            } else {
                "item"
            },
        );
        let mut give = |item: &str| {
            number += 1;
            let result = if item.trim().is_empty() {
                Ok(true)
            } else {
                visit(number, item.trim())
            };
            result.map_err(|error| {
                Error::corrupt(
                    &self.path,
                    format!(
                        "its {noun} {number} is not valid JSON, from column {}",
                        error.column()
                    ),
                )
            })
        };
        match &self.items {
            Items::Lines(file) => {
                let (mut lines, mut goes_on) = (Lines::default(), true);
                file.chunks(|chunk| {
                    let with_line_feeds =
                        (!chunk.contains('\n')).then(|| chunk.replace('\r', "\n"));
                    goes_on = lines.add(with_line_feeds.as_deref().unwrap_or(chunk), &mut give)?;
                    Ok(goes_on)
                })?;
                if goes_on {
                    give(&lines.rest())?;
                }
            }
            Items::List(text, ranges) => {
                for range in ranges {
                    if !give(&text[range.clone()])? {
                        break;
                    }
                }
            }
        }
        Ok(())
    }
}

fn entries(item: &str) -> serde_json::Result<Entries<'_>> {
    if item.starts_with('{') {
        serde_json::from_str(item)
    } else {
        Ok(Entries(vec![(
            Str(VALUE.into()),
            serde_json::from_str(item)?,
        )]))
    }
}

impl<B: Bytes> Grid for Json<B> {
    type Error = Error;

    fn scan(&self, _: Option<&[u32]>, visit: &mut dyn FnMut(Row<'_>) -> bool) -> Result<(), Error> {
        let columns = self.columns.borrow();
        self.items(|number, item| {
            let values: Vec<_> = if self.has_lists {
                (0..)
                    .zip(
                        serde_json::from_str::<Vec<&RawValue>>(item)?
                            .into_iter()
                            .map(Stored::of_json),
                    )
                    .collect()
            } else {
                entries(item)?
                    .0
                    .into_iter()
                    .filter_map(|(Str(key), value)| {
                        Some((*columns.get(&*key)?, Stored::of_json(value)))
                    })
                    .collect()
            };
            let cells = cells(&values);
            Ok((self.has_lists && cells.is_empty()) || visit(row(number, &cells)))
        })
    }

    fn has_decimal_point(&self) -> bool {
        true
    }
}

impl<B: Bytes> Part for Json<B> {
    fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    fn tables(&self) -> Result<Vec<Table>, Error> {
        if self.has_lists {
            return filecell_table::find(self);
        }
        let (mut columns, mut names, mut count) = (self.columns.borrow_mut(), Vec::new(), 0);
        self.items(|_, item| {
            for (Str(key), _) in entries(item)?.0 {
                if !columns.contains_key(&*key) {
                    columns.insert(key.to_string(), names.len() as u32);
                    names.push(key.into_owned());
                }
            }
            count += 1;
            Ok(true)
        })?;
        Ok(Vec::from_iter(
            (!names.is_empty()).then(|| filecell_table::with_names(names, count)),
        ))
    }

    fn notes(&self) -> Vec<String> {
        match &self.items {
            Items::Lines(file) => file.notes(),
            Items::List(..) => self.notes.clone(),
        }
    }
}
