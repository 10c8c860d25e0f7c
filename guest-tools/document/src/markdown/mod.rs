//! The model as Markdown, with a record of which bytes are markup.

mod marked;
pub(crate) mod sheet;
pub(crate) mod table;
mod text;

pub(crate) use marked::Marked;
pub use marked::{Mark, MarkKind};
pub(crate) use text::text;

use crate::model::{Block, Blocks, NoteKind, Text};

impl Blocks {
    /// All of it as Markdown. A decoder gives its blocks to a [`crate::Page`] instead.
    pub fn to_markdown(&self) -> String {
        blocks(self).text
    }
}

/// Ends in a line break, unless it is empty.
pub(crate) fn blocks(blocks: &Blocks) -> Marked {
    let (mut out, mut flow) = (Marked::default(), Flow::default());
    blocks
        .0
        .iter()
        .for_each(|block| flow.write(&mut out, block));
    out
}

/// Blocks that follow each other, with a blank line between them unless they are one list's items.
#[derive(Default)]
pub(crate) struct Flow {
    pub has_started: bool,
    is_in_list: bool,
}

impl Flow {
    pub fn write(&mut self, out: &mut Marked, block: &Block) {
        let is_item = matches!(block, Block::Item { .. });
        if matches!(block, Block::Continuation(_)) && out.text.ends_with('\n') {
            out.text.pop();
            out.mark("\n\n", MarkKind::Wrap);
        } else if self.has_started && !(is_item && self.is_in_list) {
            out.words("\n");
        }
        write_block(out, block);
        out.words("\n");
        (self.has_started, self.is_in_list) = (true, is_item);
    }
}

/// With no line break at its end.
fn write_block(out: &mut Marked, block: &Block) {
    match block {
        Block::Heading(level, title) => {
            let level = (*level).clamp(1, 6);
            out.mark(&("#".repeat(level) + " "), MarkKind::Heading(level as u8));
            out.append(&text(title).one_line());
        }
        Block::Paragraph(words) | Block::Continuation(words) => {
            write_wrapped(out, &text(words).trimmed());
        }
        Block::Plain(words) => write_wrapped(out, &without_blank_ends(words)),
        Block::Code(language, code) => {
            let code = without_blank_ends(code);
            // The fence must be longer than any in the text.
            let longest = code
                .text
                .split(|c| c != '`')
                .map(str::len)
                .max()
                .unwrap_or(0);
            let fence = "`".repeat((longest + 1).max(3));
            out.words(&format!("{fence}{language}\n"));
            write_wrapped(out, &code);
            out.words(&format!("\n{fence}"));
        }
        Block::Item {
            level,
            marker,
            text: words,
        } => {
            out.words(&format!("{}{marker} ", "   ".repeat((*level).min(8))));
            write_wrapped(out, &text(words).trimmed());
        }
        Block::Table(grid) => table::write(out, grid),
        Block::Note { id, about, body } => {
            let mut note = Marked::default();
            note.markup(&format!("[{id}]: "));
            if id.kind == NoteKind::Comment {
                note.words(&format!("Comment{about}: "));
                note.append(&blocks(body).one_line());
            } else {
                note.append(&blocks(body).trimmed());
            }
            note.drop_headings();
            out.append(&note.trimmed());
        }
        Block::Group(inner) => {
            // A tab at either end is a table's empty cell, and stays.
            let inner = blocks(inner);
            out.append_part(&inner, 0..inner.text.trim_end_matches('\n').len());
        }
        Block::Stack(inner) => {
            for (index, block) in inner.0.iter().enumerate() {
                out.words(if index == 0 { "" } else { "\n" });
                write_block(out, block);
            }
        }
        Block::Anchored(place, inner) => {
            let inner = blocks(inner).trimmed();
            out.append(&inner);
            if !inner.text.contains('\n') {
                out.words(&format!(" at {place}"));
            }
        }
    }
}

/// The first line keeps its indentation.
fn without_blank_ends(words: &Text) -> Marked {
    let (all, mut inner) = (text(words), Marked::default());
    let kept = all.text.trim_end();
    let start = kept.len() - kept.trim_start_matches(['\r', '\n']).len();
    inner.append_part(&all, start..kept.len());
    inner
}

/// Marks the line breaks between two lines of running text. Lines with tabs are a table's rows,
/// though one tab is also what follows a clause's number.
fn write_wrapped(out: &mut Marked, lines: &Marked) {
    if !lines.text.contains('\n') {
        return out.append(lines);
    }
    let tabs = |line: &std::ops::Range<usize>| {
        let line = lines.text[line.clone()].trim();
        (!line.is_empty()).then(|| line.matches('\t').count())
    };
    let mut rest = lines.split_after(&['\n']).peekable();
    while let Some(line) = rest.next() {
        if matches!(
            (tabs(&line), rest.peek().and_then(tabs)),
            (Some(0 | 1), Some(0))
        ) {
            out.append_part(lines, line.start..line.end - 1);
            out.mark("\n", MarkKind::Wrap);
        } else {
            out.append_part(lines, line);
        }
    }
}
