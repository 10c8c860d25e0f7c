//! Paragraphs, lists and tables as Markdown.

use crate::one_line;
use std::fmt::Write;

/// A document that is written block by block.
#[derive(Default)]
pub struct Markdown {
    text: String,
    in_list: bool,
}

impl Markdown {
    pub fn paragraph(&mut self, text: &str) {
        self.block(text.trim(), false);
    }

    pub fn heading(&mut self, level: usize, text: &str) {
        if !text.trim().is_empty() {
            self.block(
                &format!("{} {}", "#".repeat(level.clamp(1, 6)), one_line(text)),
                false,
            );
        }
    }

    pub fn item(&mut self, level: usize, marker: &str, text: &str) {
        if !text.trim().is_empty() {
            self.block(
                &format!("{}{marker} {}", "   ".repeat(level.min(8)), text.trim()),
                true,
            );
        }
    }

    /// Text whose white space counts.
    pub fn code(&mut self, language: &str, text: &str) {
        let text = text.trim_end().trim_start_matches(['\r', '\n']);
        if !text.is_empty() {
            // The fence must be longer than any in the text.
            let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
            let fence = "`".repeat((longest + 1).max(3));
            self.block(&format!("{fence}{language}\n{text}\n{fence}"), false);
        }
    }

    pub fn table(&mut self, rows: &[Vec<String>]) {
        let width = rows.iter().map(Vec::len).max().unwrap_or(0);
        let mut table = String::new();
        for (index, row) in rows.iter().enumerate().filter(|_| width > 0) {
            for column in 0..width {
                table.push_str("| ");
                push_cell(&mut table, row.get(column).map_or("", String::as_str));
                table.push(' ');
            }
            table.push_str("|\n");
            if index == 0 {
                let _ = writeln!(table, "{}|", "| --- ".repeat(width));
            }
        }
        self.block(table.trim_end(), false);
    }

    /// Blocks are separated by a blank line, except for the items of one list.
    fn block(&mut self, text: &str, is_item: bool) {
        if text.is_empty() {
            return;
        }
        if !(self.text.is_empty() || (is_item && self.in_list)) {
            self.text.push('\n');
        }
        self.text.push_str(text);
        self.text.push('\n');
        self.in_list = is_item;
    }

    pub fn finish(self) -> String {
        self.text
    }
}

/// A cell's text cannot end its cell or its row.
pub fn push_cell(out: &mut String, text: &str) {
    if !text
        .bytes()
        .any(|byte| matches!(byte, b'|' | b'\n' | b'\r'))
    {
        return out.push_str(text);
    }
    let lines: Vec<_> = text
        .split(['\n', '\r'])
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect();
    out.push_str(&lines.join("<br>").replace('|', "\\|"));
}
