//! A table's lines, cut up by its columns.

use super::phrase::{Kind, Line, Phrase};
use std::ops::{Range, RangeInclusive};

/// One line of one cell.
#[derive(Clone)]
pub struct Entry {
    pub phrases: Vec<Phrase>,
    pub columns: RangeInclusive<usize>,
}

impl Entry {
    pub fn first(&self) -> &Phrase {
        &self.phrases[0]
    }

    pub fn last(&self) -> &Phrase {
        &self.phrases[self.phrases.len() - 1]
    }

    pub fn across(&self) -> Range<f32> {
        self.first().start..self.last().end
    }

    pub fn centre(&self) -> f32 {
        f32::midpoint(self.first().start, self.last().end)
    }

    pub fn column(&self) -> usize {
        *self.columns.start()
    }

    pub fn is_number(&self) -> bool {
        self.phrases
            .iter()
            .all(|phrase| matches!(phrase.kind, Kind::Number | Kind::Currency))
    }
}

/// A line of the table, by its columns.
pub struct Strip {
    pub entries: Vec<Entry>,
    pub base: f32,
    pub size: f32,
}

impl Strip {
    pub fn new(line: &Line, columns_of: impl Fn(&Phrase) -> RangeInclusive<usize>) -> Self {
        let mut entries: Vec<Entry> = Vec::new();
        for phrase in &line.phrases {
            let own = columns_of(phrase);
            let is_one_cell = |last: &&mut Entry| {
                own.start() <= last.columns.end()
                    || last.last().kind == Kind::Currency && last.phrases.len() == 1
            };
            match entries.last_mut().filter(is_one_cell) {
                Some(last) => {
                    last.columns = last.column()..=*own.end().max(last.columns.end());
                    last.phrases.push(phrase.clone());
                }
                None => entries.push(Entry {
                    phrases: vec![phrase.clone()],
                    columns: own,
                }),
            }
        }
        Self {
            entries,
            base: line.base,
            size: line.size,
        }
    }

    pub fn label(&self) -> Option<&Entry> {
        self.entries.first().filter(|entry| entry.column() == 0)
    }

    pub fn values(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| entry.column() > 0)
    }

    pub fn has_numbers(&self) -> bool {
        self.values().any(Entry::is_number)
    }
}

/// Whether two runs of columns have one in common.
pub fn meet(a: &RangeInclusive<usize>, b: &RangeInclusive<usize>) -> bool {
    a.start() <= b.end() && b.start() <= a.end()
}
