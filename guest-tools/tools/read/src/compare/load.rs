//! One side of a comparison: a file's words, as its reader sees them.

use filecell_compare::{State, Vocabulary, Word, Words};
use filecell_content::{Content, Opened};
use filecell_paging::count;
use filecell_sdk::{Document, Error, File, Mark, MarkKind};
use filecell_text::{Charset, PageText, Text};

const BLOCK: usize = 1 << 20;

/// What is known of a side besides its words.
pub struct Source {
    pub path: String,
    /// Empty for plain text.
    pub format: String,
    pub is_paged: bool,
    pub notes: Vec<String>,
    /// Some of its text is not among the words.
    pub is_partial: bool,
}

/// `room` is the bytes that its words may take.
pub fn load(
    opened: &Opened<'_>,
    encoding: Option<&str>,
    vocabulary: &mut Vocabulary,
    room: usize,
) -> Result<(Source, Words), Error> {
    let path = opened.file().path();
    let mut loader = Loader {
        source: Source {
            path: path.into(),
            format: String::new(),
            is_paged: false,
            notes: Vec::new(),
            is_partial: false,
        },
        words: Words::default(),
        vocabulary,
        room,
    };
    match &opened.content {
        Content::Archive => {
            return Err(Error::argument(
                "compare",
                format!("\"{path}\" is an archive; compare its members by their paths"),
            ));
        }
        Content::Document(document) => loader.document(document)?,
        Content::Plain | Content::Undecoded { .. } => loader.plain(opened.file(), encoding)?,
    }
    opened.notes.iter().for_each(|note| loader.gap(note));
    Ok((loader.source, loader.words))
}

struct Loader<'a> {
    source: Source,
    words: Words,
    vocabulary: &'a mut Vocabulary,
    room: usize,
}

impl Loader<'_> {
    fn gap(&mut self, sentence: &str) {
        self.source.is_partial = true;
        self.source
            .notes
            .push(format!("\"{}\": {sentence}", self.source.path));
    }

    fn add(
        &mut self,
        text: &str,
        place: (u32, u32),
        states: &[(std::ops::Range<usize>, State)],
    ) -> Result<(), Error> {
        self.words.add(self.vocabulary, text, place, states);
        if self.words.list.len() * size_of::<Word>() + self.vocabulary.memory_bytes() > self.room {
            let reason = format!(
                "\"{}\" is too long to compare, past about {} words; use search, or read parts of both",
                self.source.path,
                self.words.list.len()
            );
            return Err(Error::argument("compare", reason));
        }
        Ok(())
    }

    fn plain(&mut self, file: &File, encoding: Option<&str>) -> Result<(), Error> {
        let head = filecell_text::head(file)?;
        let charset = Charset::with_default(&head, filecell_text::encoding_named(encoding)?);
        if filecell_text::has_nul(&head, charset) {
            return Err(crate::plain::binary_file_error(file, &head));
        }
        let text = Text {
            bytes: file,
            charset,
        };
        let (mut offset, mut line, mut is_damaged) = (text.start(), 1, false);
        while offset < file.size() {
            let mut chunk = text.chunk(offset, BLOCK, None)?;
            if charset.has_cr_lines {
                chunk.text = chunk.text.replace('\r', "\n");
            }
            self.add(&chunk.text, (1, line), &[])?;
            (offset, line) = (chunk.end, line.saturating_add(chunk.line_feeds as u32));
            is_damaged |= chunk.damaged;
        }
        if is_damaged {
            self.gap(&format!("Some bytes are not valid {}, and all of those count as U+FFFD. Name its encoding in the encoding argument.", charset.encoding.name()));
        }
        Ok(())
    }

    fn document(&mut self, document: &Document) -> Result<(), Error> {
        let overview = document.overview();
        self.source.format.clone_from(&overview.format);
        self.source.is_paged = overview.unit.is_some();
        self.words.has_printed_pages = overview.unit.as_deref() == Some("page");
        let (mut unread, mut has_changes, mut is_recognised) = (Vec::new(), false, false);
        for number in 1..=overview.page_count {
            let (page, size) = document.page(number)?;
            is_recognised |= page.recognised;
            if (page.pictorial && (!page.recognised || size == 0)) || page.incomplete {
                unread.push(number);
            }
            let text = PageText {
                document,
                number,
                size,
            };
            let (mut offset, mut line) = (0, 1);
            while offset < size {
                let chunk = Text::utf8(&text).chunk(offset, BLOCK, None)?;
                let marks = document.marks(number, offset, chunk.text.len())?;
                has_changes |= marks
                    .iter()
                    .any(|mark| matches!(mark.kind, MarkKind::Deleted | MarkKind::Inserted));
                self.marked(&chunk.text, offset, &marks, (number, line))?;
                (offset, line) = (chunk.end, line.saturating_add(chunk.line_feeds as u32));
            }
        }
        if is_recognised {
            self.source.notes.push(format!(
                "The text of \"{}\" was recognised from a scan, so a difference may be a mistake of that, and a small one may be missed.",
                self.source.path
            ));
        }
        if has_changes {
            self.source.notes.push(format!(
                "\"{}\" has tracked changes, which count as accepted.",
                self.source.path
            ));
        }
        match (unread.first(), &overview.unit) {
            (Some(_), _) if self.words.list.is_empty() => {
                return Err(Error::argument("compare", format!("\"{}\" has no text to compare; read it without compare to see it", self.source.path)));
            }
            (Some(first), Some(unit)) => self.gap(&format!("Text that is only a picture or cannot be read is not compared: {}, the first being {first}.", count(unread.len() as u64, unit))),
            (Some(_), None) => self.gap("Some of its text cannot be read, and is not compared."),
            (None, _) => {}
        }
        Ok(())
    }

    /// `offset` is where the text starts in its page, which the marks count from.
    fn marked(
        &mut self,
        text: &str,
        offset: u64,
        marks: &[Mark],
        place: (u32, u32),
    ) -> Result<(), Error> {
        let within = |at: u32| u64::from(at).saturating_sub(offset).min(text.len() as u64) as usize;
        let (mut reading, mut states, mut done) = (String::new(), Vec::new(), 0);
        for mark in marks {
            let (start, end) = (within(mark.start), within(mark.end));
            reading += &text[done..start];
            let (own, at) = (&text[start..end], reading.len());
            match mark.kind {
                MarkKind::Markup | MarkKind::Deleted | MarkKind::Margin => {
                    reading.extend(own.matches('\n'))
                }
                MarkKind::Space => reading.push(' '),
                _ => reading += own,
            }
            match mark.kind {
                MarkKind::Struck => states.push((at..reading.len(), State::Struck)),
                MarkKind::Hidden => states.push((at..reading.len(), State::Hidden)),
                MarkKind::Margin if own.contains(char::is_alphabetic) => {
                    self.words.add_margin(self.vocabulary, own)
                }
                _ => {}
            }
            done = end;
        }
        self.add(&(reading + &text[done..]), place, &states)
    }
}
