//! Markdown as [`Block`]s. What has no meaning here, such as most HTML, stays text.

use crate::model::{Align, Block, Cell, Picture, Refusal, Span, Style, Table, words};
use filecell_sdk::Error;
use pulldown_cmark::{Alignment, Event, OffsetIter, Options, Parser, Tag, TagEnd};
use std::collections::HashMap;
use std::iter::Peekable;
use std::ops::Range;
use std::rc::Rc;

/// Word has nine levels of lists.
const MAX_DEPTH: usize = 9;
/// A shorter line was ended on purpose, as in an address. A longer one was wrapped by an editor.
const WRAPPED_CHARACTERS: usize = 60;

type Load<'a> = &'a mut dyn FnMut(&str) -> Result<Vec<Picture>, Error>;

struct Reader<'a> {
    source: &'a str,
    events: Peekable<OffsetIter<'a>>,
    load: Load<'a>,
    pictures: HashMap<String, Vec<Rc<Picture>>>,
}

/// Refuses what no document can hold.
pub fn check_characters(text: &str) -> Result<(), Refusal> {
    let is_bad =
        |c: char| (c < ' ' && !"\t\r\n".contains(c)) || matches!(c, '\u{FFFE}' | '\u{FFFF}');
    match text.chars().find(|c| is_bad(*c)) {
        Some(bad) => Err(Refusal::Text(format!(
            "it has the control character U+{:04X}, which a document cannot hold",
            u32::from(bad)
        ))),
        None => Ok(()),
    }
}

/// `load` gives the pages of the picture at an address.
pub fn parse(source: &str, load: Load<'_>) -> Result<Vec<Block>, Refusal> {
    check_characters(source)?;
    let source = filecell_table::composed(source.trim_start_matches('\u{FEFF}'))
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    let options =
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    let events = Parser::new_ext(&source, options)
        .into_offset_iter()
        .peekable();
    Reader {
        source: &source,
        events,
        load: &mut |address| load(address),
        pictures: HashMap::new(),
    }
    .blocks(0)
}

fn is_inline(event: &Event<'_>) -> bool {
    match event {
        Event::Start(tag) => matches!(
            tag,
            Tag::Emphasis | Tag::Strong | Tag::Strikethrough | Tag::Link { .. } | Tag::Image { .. }
        ),
        Event::End(tag) => matches!(
            tag,
            TagEnd::Emphasis
                | TagEnd::Strong
                | TagEnd::Strikethrough
                | TagEnd::Link
                | TagEnd::Image
        ),
        Event::Rule => false,
        _ => true,
    }
}

fn push(spans: &mut Vec<Span>, text: &str, style: &Style) {
    match spans.last_mut() {
        Some(last) if last.style == *style => last.text.push_str(text),
        _ => spans.push(Span {
            text: text.into(),
            style: style.clone(),
        }),
    }
}

impl Reader<'_> {
    fn refusal(&self, offset: usize, reason: &str) -> Refusal {
        Refusal::Text(format!(
            "in its line {}, {reason}",
            1 + self.source[..offset].matches('\n').count()
        ))
    }

    /// Up to the end of what they are in.
    fn blocks(&mut self, depth: usize) -> Result<Vec<Block>, Refusal> {
        let mut blocks = Vec::new();
        loop {
            // A tight list's items have no paragraphs around their text.
            blocks.extend(self.inlines()?);
            let Some((event, range)) = self.events.next() else {
                return Ok(blocks);
            };
            match event {
                Event::End(_) => return Ok(blocks),
                Event::Start(Tag::List(_) | Tag::BlockQuote(_)) if depth >= MAX_DEPTH => {
                    return Err(
                        self.refusal(range.start, "lists and quotes lie more than nine deep")
                    );
                }
                Event::Start(Tag::List(start)) => {
                    let mut items = Vec::new();
                    while let Some((Event::Start(_), _)) = self.events.next() {
                        items.push(self.blocks(depth + 1)?);
                    }
                    blocks.push(Block::List(start, items));
                }
                Event::Start(Tag::BlockQuote(_)) => {
                    blocks.push(Block::Quote(self.blocks(depth + 1)?))
                }
                Event::Start(Tag::Heading { level, .. }) => {
                    blocks.push(Block::Heading(level as u8, self.spans(range.start)?))
                }
                Event::Start(Tag::CodeBlock(_)) => blocks.push(Block::Code(
                    words(&self.spans(range.start)?)
                        .trim_end_matches('\n')
                        .into(),
                )),
                Event::Start(Tag::Table(aligns)) => blocks.push(Block::Table(self.table(&aligns)?)),
                Event::Start(_) => blocks.extend(self.blocks(depth)?),
                _ => blocks.push(Block::Rule),
            }
        }
    }

    /// The content of what holds only text, and its end.
    fn spans(&mut self, offset: usize) -> Result<Vec<Span>, Refusal> {
        let blocks = self.inlines()?;
        self.events.next();
        match <[Block; 1]>::try_from(blocks) {
            Ok([Block::Paragraph(spans)]) => Ok(spans),
            Err(blocks) if blocks.is_empty() => Ok(Vec::new()),
            _ => Err(self.refusal(
                offset,
                "a picture is in a heading or a table; give it a line of its own",
            )),
        }
    }

    /// Paragraphs, and the pictures between them.
    fn inlines(&mut self) -> Result<Vec<Block>, Refusal> {
        let (mut blocks, mut spans, mut styles) = (
            Vec::new(),
            Vec::new(),
            Vec::<(Style, Option<String>)>::new(),
        );
        let end_paragraph = |blocks: &mut Vec<Block>, spans: Vec<Span>| {
            blocks.extend(
                spans
                    .iter()
                    .any(|span| !span.text.trim().is_empty())
                    .then_some(Block::Paragraph(spans)),
            );
        };
        while let Some((event, range)) = self.events.next_if(|(event, _)| is_inline(event)) {
            let mut style = styles
                .last()
                .map(|(style, _)| style.clone())
                .unwrap_or_default();
            match event {
                Event::Start(Tag::Image { dest_url, .. }) => {
                    end_paragraph(&mut blocks, std::mem::take(&mut spans));
                    blocks.extend(self.picture(&dest_url, range)?);
                }
                Event::Start(tag) => {
                    let mut after = None;
                    match tag {
                        Tag::Emphasis => style.is_italic = true,
                        Tag::Strong => style.is_bold = true,
                        Tag::Link {
                            link_type: pulldown_cmark::LinkType::Email,
                            dest_url,
                            ..
                        } => style.link = Some(format!("mailto:{dest_url}").into()),
                        Tag::Link { dest_url, .. } if is_safe_link(&dest_url) => {
                            style.link = Some(dest_url.replace(' ', "%20").into())
                        }
                        // Another kind could start a program, or give away a password to a file server.
                        Tag::Link { dest_url, .. } => {
                            after = (!dest_url.is_empty() && !dest_url.starts_with('#'))
                                .then(|| format!(" ({dest_url})"))
                        }
                        _ => style.is_struck = true,
                    }
                    styles.push((style, after));
                }
                Event::End(_) => styles
                    .pop()
                    .and_then(|(_, after)| after)
                    .iter()
                    .for_each(|after| push(&mut spans, after, &style)),
                Event::Code(text) => push(
                    &mut spans,
                    &text,
                    &Style {
                        is_code: true,
                        ..style
                    },
                ),
                Event::InlineHtml(tag) | Event::Html(tag)
                    if ["<br>", "<br/>", "<br />"].contains(&&*tag.trim().to_lowercase()) =>
                {
                    push(&mut spans, "\n", &style)
                }
                Event::Text(text) | Event::InlineHtml(text) | Event::Html(text) => {
                    push(&mut spans, &text, &style)
                }
                Event::TaskListMarker(is_done) => push(
                    &mut spans,
                    if is_done { "\u{2612} " } else { "\u{2610} " },
                    &style,
                ),
                Event::SoftBreak => {
                    let line = self.source[..range.start]
                        .chars()
                        .rev()
                        .take_while(|c| *c != '\n')
                        .take(WRAPPED_CHARACTERS);
                    push(
                        &mut spans,
                        if line.count() < WRAPPED_CHARACTERS {
                            "\n"
                        } else {
                            " "
                        },
                        &style,
                    );
                }
                _ => push(&mut spans, "\n", &style),
            }
        }
        // An entity such as `&#1;` can stand for what the source may not have.
        spans.iter().try_for_each(|span| {
            check_characters(&span.text).and(check_characters(
                span.style.link.as_deref().unwrap_or_default(),
            ))
        })?;
        end_paragraph(&mut blocks, spans);
        Ok(blocks)
    }

    fn picture(&mut self, address: &str, range: Range<usize>) -> Result<Vec<Block>, Refusal> {
        let (mut description, mut open) = (String::new(), 1);
        while open > 0
            && let Some((event, _)) = self.events.next()
        {
            match event {
                Event::Start(_) => open += 1,
                Event::End(_) => open -= 1,
                Event::Text(text) | Event::Code(text) => description.push_str(&text),
                _ => description.push(' '),
            }
        }
        check_characters(&description)?;
        if address.starts_with("data:")
            || address.starts_with("//")
            || (address.contains("://") && !address.starts_with("file://"))
        {
            return Err(self.refusal(range.start, "a picture is not in the workspace, and nothing is fetched; give a file's path, or make it a link"));
        }
        if !self.pictures.contains_key(address) {
            let pages = (self.load)(address).map_err(Refusal::Other)?;
            self.pictures
                .insert(address.into(), pages.into_iter().map(Rc::new).collect());
        }
        Ok(self.pictures[address]
            .iter()
            .map(|page| Block::Picture(page.clone(), description.clone()))
            .collect())
    }

    fn table(&mut self, aligns: &[Alignment]) -> Result<Table, Refusal> {
        let align = |align: &Alignment| match align {
            Alignment::None => None,
            Alignment::Left => Some(Align::Left),
            Alignment::Center => Some(Align::Centre),
            Alignment::Right => Some(Align::Right),
        };
        let mut table = Table {
            aligns: aligns.iter().map(align).collect(),
            ..Table::default()
        };
        while let Some((Event::Start(_), row)) = self.events.next() {
            let (mut cells, mut end) = (Vec::new(), row.start);
            while let Some((Event::Start(_), range)) = self.events.next() {
                // From the source, since the stars in `[=A1*B1*C1]` are no emphasis.
                let formula = self.source[range.clone()]
                    .trim()
                    .strip_prefix("[=")
                    .and_then(|rest| rest.strip_suffix(']'));
                let formula = formula
                    .map(|formula| format!("={}", formula.replace("\\|", "|").replace("\\*", "*")));
                let spans = self.spans(range.start)?;
                let spans = formula.as_ref().map_or(spans, |formula| {
                    vec![Span {
                        text: format!("[{formula}]"),
                        ..Span::default()
                    }]
                });
                cells.push(Cell { spans, formula });
                end = range.end;
            }
            // The parser drops such cells without a word.
            if self
                .source
                .get(end..row.end)
                .is_some_and(|rest| rest.contains(|c: char| c != '|' && !c.is_whitespace()))
            {
                return Err(self.refusal(
                    row.start,
                    "a row has more cells than its header; write a | in a cell as \\|",
                ));
            }
            cells.resize_with(aligns.len(), Cell::default);
            table.rows.push(cells);
        }
        Ok(table)
    }
}

fn is_safe_link(address: &str) -> bool {
    ["http://", "https://", "mailto:", "tel:"]
        .iter()
        .any(|scheme| {
            address
                .get(..scheme.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(scheme))
        })
}
