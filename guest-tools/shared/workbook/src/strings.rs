//! The texts that the cells of a workbook refer to by number.

use super::cell::{RichText, Run, Value};
use std::collections::BTreeMap;

/// They are in one string, since there can be millions.
#[derive(Default)]
pub struct SharedStrings {
    text: String,
    ends: Vec<u32>,
    /// For the few whose font changes along the way.
    runs: BTreeMap<usize, Vec<Run>>,
}

impl SharedStrings {
    pub fn push(&mut self, rich: RichText) {
        if !rich.runs.is_empty() {
            self.runs.insert(self.count(), rich.runs);
        }
        self.text += &rich.text;
        self.ends.push(self.text.len() as u32);
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, index: usize) -> Option<Value<'_>> {
        let end = *self.ends.get(index)?;
        let start = self.ends[..index].last().copied().unwrap_or(0);
        let runs = self.runs.get(&index).map_or(&[][..], Vec::as_slice);
        Some(Value::Text(&self.text[start as usize..end as usize], runs))
    }
}
