//! RTF. [`read`] reads all of a file.
//!
//! The libraries for it do not keep hidden or raised text apart.

mod embedded;
mod group;
mod tables;
mod token;

use embedded::Blob;
use filecell_document::{Annotation, NoteKind, Notice, ObjectKind, checkbox, list};
use filecell_office::embedded::Embedded;
use filecell_office::reader::Passage;
use filecell_office::review::packed_day;
use filecell_word_processing::{CellLayout, Document, Piece, Story, code_page};
use group::{Destination, Ending, Group};
use std::mem;
use tables::Tables;
use token::{Token, Tokens};

/// Stories can be inside each other, and whoever writes their text recurses with them.
const MAX_STORIES: usize = 8;
/// The choice of a form field that nobody has touched.
const UNSET: i32 = 25;

/// A tick box or a drop-down list.
#[derive(Default)]
struct Form {
    kind: i32,
    choice: Option<i32>,
    default: i32,
    choices: Vec<String>,
}

#[derive(Default)]
struct Parser {
    document: Document,
    members: Vec<Embedded>,
    /// There are shapes that may lie behind the text, so white text may be seen.
    has_backdrop: bool,
    note_count: usize,
    tables: Tables,
    group: Group,
    outer_groups: Vec<Group>,
    story: Story,
    outer_stories: Vec<Story>,
    /// Text that is not decoded yet, since a character can take several bytes or escapes.
    bytes: Vec<u8>,
    units: Vec<u16>,
    /// How much of the fallback for a Unicode character is still to come.
    fallback_left: usize,
    /// The next word may be ignored with its group, if it is not known.
    is_optional: bool,
    /// The layouts of the row's cells, and of a row in a table inside it.
    rows: [Vec<CellLayout>; 2],
    /// The cell that is being defined is a part of the one above.
    is_next_continued: bool,
    label: Option<String>,
    /// Of the comment that is being read.
    comment: Annotation,
    comment_id: Option<String>,
    /// The text so far of a reviewer's name, or of a number.
    value: String,
    program: String,
    form: Form,
    blob: Blob,
}

/// Whether text starts as RTF does.
pub fn is_rtf(start: &str) -> bool {
    start.starts_with("{\\rtf")
}

/// Its text, and its pictures and objects.
pub fn read(bytes: &[u8]) -> (Passage, Vec<Embedded>) {
    let tokens = || Tokens(bytes).skip_while(|token| *token != Token::Open);
    let mut parser = Parser::default();
    // A shape can lie behind text that comes before it.
    let (mut depth, mut is_whole) = (0_usize, false);
    for token in tokens() {
        match token {
            Token::Open => depth += 1,
            Token::Close => depth = depth.saturating_sub(1),
            Token::Word("shp" | "do", _) => parser.has_backdrop = true,
            _ => {}
        }
        // A stray brace can close the file early, and what follows is text all the same.
        is_whole |= depth == 0;
    }
    parser
        .document
        .notices
        .extend((!is_whole).then_some(Notice::EndMissing));
    parser.story = Story::new(parser.has_backdrop);
    parser.group.fallback_length = 1;
    tokens().for_each(|token| parser.take(token));
    parser.flush();
    while !parser.outer_groups.is_empty() {
        parser.close();
    }
    let body = parser.story.finish(&mut parser.document);
    (parser.document.finish(body), parser.members)
}

impl Parser {
    fn take(&mut self, token: Token<'_>) {
        let holds_digits = matches!(
            self.group.destination,
            Destination::Picture | Destination::ObjectData
        );
        match token {
            Token::Text(digits) if holds_digits => self.blob.add_digits(digits),
            Token::Binary(bytes) if holds_digits => self.blob.bytes.extend(bytes),
            Token::Binary(_) => {}
            Token::Text(bytes) => self.add_bytes(bytes),
            Token::Byte(byte) => self.add_bytes(&[byte]),
            Token::Word("u", Some(unit)) => {
                if !self.bytes.is_empty() {
                    self.flush();
                }
                self.units.push(unit as u16);
                self.fallback_left = self.group.fallback_length;
            }
            Token::Word(word, _) if self.fallback_left > 0 && group::character(word).is_some() => {
                self.fallback_left -= 1
            }
            // The two halves of a character can each have this before them.
            Token::Word("uc", number) => self.group.format("uc", number, &self.tables),
            Token::Word(word, number) => {
                self.flush();
                self.word(word, number);
            }
            Token::Open => {
                self.flush();
                let inner = Group {
                    ending: None,
                    ..self.group.clone()
                };
                self.outer_groups.push(mem::replace(&mut self.group, inner));
            }
            Token::Close => {
                self.flush();
                self.close();
            }
        }
    }

    fn add_bytes(&mut self, bytes: &[u8]) {
        let skipped = self.fallback_left.min(bytes.len());
        self.fallback_left -= skipped;
        if skipped < bytes.len() && !self.units.is_empty() {
            self.flush();
        }
        self.bytes.extend(&bytes[skipped..]);
    }

    fn flush(&mut self) {
        self.fallback_left = 0;
        if self.units.is_empty() && self.bytes.is_empty() {
            return;
        }
        let (units, bytes) = (mem::take(&mut self.units), mem::take(&mut self.bytes));
        let text = match self.tables.encoding(self.group.font) {
            encoding if encoding == encoding_rs::X_USER_DEFINED => {
                bytes.iter().map(|byte| char::from(*byte)).collect()
            }
            encoding => encoding.decode_without_bom_handling(&bytes).0,
        };
        self.text(&(String::from_utf16_lossy(&units) + &text));
    }

    fn text(&mut self, text: &str) {
        let run = &self.group.run;
        match self.group.destination {
            Destination::Text => self.story.text(text, run),
            Destination::Instruction => self.story.add(Piece::Instruction(text.into()), run),
            Destination::Fonts => self.tables.font_text(text),
            Destination::Colours => self.tables.colour_text(text),
            Destination::Styles => self.tables.style_text(text),
            Destination::Label => {
                *self.label.get_or_insert_default() +=
                    &run.font.map_or(text.into(), |font| font.text(text));
            }
            Destination::Author => self.comment.author += text,
            Destination::Number => self.value += text,
            Destination::Reviewers => {
                self.value += text;
                if text.contains(';')
                    && let Some((names, rest)) = self.value.rsplit_once(';')
                {
                    self.document
                        .reviewers
                        .extend(names.split(';').map(String::from));
                    self.value = rest.into();
                }
            }
            Destination::Program => self.program += text,
            Destination::Choice => self
                .form
                .choices
                .last_mut()
                .into_iter()
                .for_each(|choice| *choice += text),
            Destination::Ignored
            | Destination::Wrapper
            | Destination::Picture
            | Destination::ObjectData => {}
        }
    }

    fn word(&mut self, word: &str, number: Option<i32>) {
        let is_optional = mem::replace(&mut self.is_optional, word == "*");
        let value = number.unwrap_or(0);
        match (self.group.destination, group::destination(word)) {
            (Destination::Ignored, _) => {}
            (_, Some((destination, ending))) => self.begin(word, destination, ending),
            _ if is_optional => self.group.destination = Destination::Ignored,
            (table @ (Destination::Fonts | Destination::Colours | Destination::Styles), _) => {
                self.tables.word(word, value, table == Destination::Fonts);
            }
            (Destination::Picture, _) => self.blob.word(word),
            _ => match group::character(word) {
                Some(text) => self.text(text),
                None => {
                    self.group.format(word, number, &self.tables);
                    self.structure(word, value);
                }
            },
        }
    }

    /// The words that end something or describe the file, a row or a form field.
    fn structure(&mut self, word: &str, value: i32) {
        let is_text = self.group.destination == Destination::Text;
        // The layout of an inner row is in a wrapper of its own.
        let row = &mut self.rows[usize::from(!is_text)];
        match word {
            "ansicpg" => self.tables.code_page = code_page(value),
            "mac" => self.tables.code_page = Some(encoding_rs::MACINTOSH),
            "deff" => self.tables.default_font = value,
            "ftnalt" if self.group.ending == Some(Ending::Footnote) => {
                self.group.ending = Some(Ending::Endnote)
            }
            "line" if is_text => self.story.add(Piece::LineBreak, &self.group.run),
            "par" | "sect" | "page" if is_text => self.end_paragraph(self.group.paragraph.depth),
            "cell" | "nestcell" if is_text => {
                self.end_paragraph(if word == "cell" {
                    1
                } else {
                    self.group.paragraph.depth.max(2)
                });
                self.story.end_cell();
            }
            "trowd" => row.clear(),
            "clvmgf" | "clvmrg" => self.is_next_continued = word == "clvmrg",
            "cellx" => row.push(CellLayout {
                right: value,
                is_continued: mem::take(&mut self.is_next_continued),
            }),
            "row" => self.story.end_row(1, &self.rows[0]),
            "nestrow" => self
                .story
                .end_row(self.group.paragraph.depth.max(2), &self.rows[1]),
            "fftype" => self.form.kind = value,
            "ffres" => self.form.choice = Some(value).filter(|choice| *choice != UNSET),
            "ffdefres" => self.form.default = value,
            _ => {}
        }
    }

    fn end_paragraph(&mut self, depth: usize) {
        let mut properties = self.group.paragraph.clone();
        properties.depth = depth;
        properties.label = self.label.take().map(|label| match label.trim() {
            // The second level's bullet is the letter o.
            bullet
                if bullet == "o"
                    || (!bullet.is_empty() && !bullet.contains(char::is_alphanumeric)) =>
            {
                list::bullet(bullet).into()
            }
            number => number.to_owned(),
        });
        properties.label.take_if(|label| label.is_empty());
        self.story
            .end_paragraph(&properties, &self.group.run, &mut self.document);
    }

    fn begin(&mut self, word: &str, destination: Destination, ending: Option<Ending>) {
        let is_story = destination == Destination::Text
            && ending.is_some_and(|ending| ending != Ending::Field);
        if ending.is_some() && self.group.ending.is_some() {
            return;
        }
        // The result of a field inside an instruction is part of that instruction.
        let is_in_instruction = self.group.destination == Destination::Instruction
            && matches!(word, "field" | "fldrslt");
        if !is_in_instruction {
            self.group.destination = destination;
        }
        match word {
            _ if is_story && self.outer_stories.len() == MAX_STORIES => return,
            _ if is_story => {
                let inner = Story::new(self.has_backdrop || ending == Some(Ending::TextBox));
                self.outer_stories
                    .push(mem::replace(&mut self.story, inner));
                (self.group.run, self.group.paragraph) = Default::default();
            }
            "fonttbl" | "colortbl" | "stylesheet" => self.tables.begin(),
            "field" => self.story.add(Piece::FieldBegin, &self.group.run),
            "fldrslt" => self.story.add(Piece::FieldResult, &self.group.run),
            "ffl" => self.form.choices.push(String::new()),
            "listtext" | "pntext" => self.label = None,
            "atnauthor" => self.comment.author.clear(),
            _ if destination == Destination::Number => self.value.clear(),
            _ => {}
        }
        self.group.ending = self.group.ending.or(ending);
    }

    fn close(&mut self) {
        let Some(outer) = self.outer_groups.pop() else {
            return;
        };
        let Some(ending) = mem::replace(&mut self.group, outer).ending else {
            return;
        };
        let number = self.members.len() + 1;
        let piece = match ending {
            Ending::Field => Piece::FieldEnd,
            Ending::QuoteBegin => Piece::QuoteBegin(self.value.trim().into()),
            Ending::QuoteEnd => Piece::QuoteEnd(self.value.trim().into()),
            Ending::CommentId => return self.comment_id = Some(self.value.trim().into()),
            Ending::CommentDate => {
                // Some programs write it with a sign.
                let time = self.value.trim().parse::<i64>().unwrap_or(0);
                return self.comment.date = packed_day(time as u32);
            }
            Ending::Form => {
                let Form {
                    kind,
                    choice,
                    default,
                    choices,
                } = mem::take(&mut self.form);
                let choice = choice.unwrap_or(default);
                let listed = choices.get(choice as usize).map_or("", String::as_str);
                return self.story.text(
                    if kind == 1 {
                        checkbox(choice != 0)
                    } else {
                        listed
                    },
                    &self.group.run,
                );
            }
            Ending::Picture => {
                self.members
                    .extend(mem::take(&mut self.blob).into_picture(number));
                Piece::Picture(String::new())
            }
            Ending::ObjectData => {
                return self
                    .members
                    .extend(mem::take(&mut self.blob).into_object(number));
            }
            Ending::Object => Piece::EmbeddedFile(mem::take(&mut self.program)),
            Ending::Footnote
            | Ending::Endnote
            | Ending::Comment
            | Ending::TextBox
            | Ending::Header
            | Ending::Footer => return self.end_story(ending),
        };
        self.story.add(piece, &self.group.run);
    }

    /// Goes back to the story around the present one.
    fn end_story(&mut self, ending: Ending) {
        let outer = self.outer_stories.pop().unwrap_or_default();
        let blocks = mem::replace(&mut self.story, outer).finish(&mut self.document);
        let kind = match ending {
            Ending::Header => return self.document.add_margin(ObjectKind::Header, blocks),
            Ending::Footer => return self.document.add_margin(ObjectKind::Footer, blocks),
            Ending::TextBox => return self.story.add(Piece::Floating(blocks), &self.group.run),
            Ending::Comment => NoteKind::Comment,
            Ending::Endnote => NoteKind::Endnote,
            _ => NoteKind::Footnote,
        };
        self.note_count += 1;
        let (id, about) = match kind {
            NoteKind::Comment => (self.comment_id.take(), mem::take(&mut self.comment)),
            _ => Default::default(),
        };
        let id = id.unwrap_or_else(|| format!("note {}", self.note_count));
        self.document.add_note(kind, &id, about, blocks);
        self.story.add(Piece::Reference(kind, id), &self.group.run);
    }
}
