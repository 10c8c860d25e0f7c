//! Walks a page's elements, and writes its blocks.

mod table;

use crate::style::{Look, Rules};
use crate::{Converted, math};
use filecell_document::{Blocks, Object, ObjectKind, Text, checkbox};
use scraper::{ElementRef, Node};
use std::mem;

/// Below this, elements are no longer told apart, which bounds the stack.
const MAX_DEPTH: usize = 200;
/// In pixels. A smaller picture is a spacer, or tells a sender that their mail was opened.
const MIN_PICTURE_SIDE: f32 = 8.0;
const UNSHOWN: [&str; 9] = [
    "head", "script", "style", "template", "noscript", "rp", "rt", "xml", "datalist",
];
const BLOCKS: [&str; 29] = [
    "address",
    "article",
    "aside",
    "blockquote",
    "body",
    "caption",
    "center",
    "dd",
    "details",
    "dialog",
    "div",
    "dl",
    "dt",
    "fieldset",
    "figcaption",
    "figure",
    "footer",
    "form",
    "header",
    "hr",
    "legend",
    "main",
    "nav",
    "p",
    "section",
    "summary",
    "td",
    "th",
    "tr",
];

/// What holds for the content of an element.
#[derive(Clone, Copy, Default)]
pub struct Context<'a> {
    pub look: Look,
    address: Option<&'a str>,
    heading: Option<usize>,
    depth: usize,
}

struct List {
    /// As [`list::format`] names it. `None` for bullets.
    format: Option<&'static str>,
    next: i64,
    step: i64,
}

/// Text that is being written. A table's cell has its own.
#[derive(Default)]
pub struct Flow {
    pub out: Blocks,
    line: Text,
    lists: Vec<List>,
    /// Of the list item whose first paragraph has not been written yet.
    marker: Option<String>,
}

pub struct Writer<'a> {
    rules: Rules<'a>,
    pub flow: Flow,
    pictures: Vec<String>,
    has_pictures: bool,
}

impl<'a> Writer<'a> {
    pub fn new(rules: Rules<'a>) -> Self {
        Self {
            rules,
            flow: Flow::default(),
            pictures: Vec::new(),
            has_pictures: false,
        }
    }

    pub fn write(mut self, root: ElementRef<'_>) -> Converted {
        let blocks = self.content_of(root, Context::default());
        Converted {
            blocks,
            pictures: self.pictures,
            has_pictures: self.has_pictures,
        }
    }

    /// An element's blocks, apart from what is around it.
    fn content_of(&mut self, element: ElementRef<'_>, context: Context<'_>) -> Blocks {
        let outer = mem::take(&mut self.flow);
        self.element(element, context);
        self.end_block(context);
        mem::replace(&mut self.flow, outer).out
    }

    /// What holds inside an element.
    pub fn inside<'e>(&self, element: ElementRef<'e>, outer: Context<'e>) -> Context<'e> {
        let name = element.value().name();
        let is_outward = |address: &&str| {
            name == "a"
                && !address.starts_with('#')
                && !address.starts_with("javascript:")
                && !address.starts_with("data:")
        };
        Context {
            look: self.rules.look(element, outer.look),
            address: element.attr("href").filter(is_outward).or(outer.address),
            heading: name
                .strip_prefix('h')
                .and_then(|level| level.parse().ok())
                .or(outer.heading),
            depth: outer.depth + 1,
        }
    }

    pub fn element(&mut self, element: ElementRef<'_>, outer: Context<'_>) {
        let (name, context) = (element.value().name(), self.inside(element, outer));
        match name {
            _ if UNSHOWN.contains(&name) => {}
            _ if context.depth > MAX_DEPTH => {
                element.text().for_each(|text| self.text(text, context))
            }
            "br" => self.push("\n", context),
            "img" | "svg" | "image" => self.picture(element, context),
            "iframe" | "frame" | "embed" | "video" | "audio" => {
                let address = element
                    .attr("src")
                    .filter(|address| !address.starts_with("data:"));
                self.add(
                    ObjectKind::EmbeddedContent.with(address.unwrap_or_default()),
                    context,
                );
            }
            "math" => self.add(
                ObjectKind::Equation.with(math::line(element, MAX_DEPTH)),
                context,
            ),
            "input" | "select" => self.push(&form_value(element), context),
            "table" => {
                self.end_block(outer);
                self.table(element, context);
            }
            "ul" | "ol" | "menu" | "li" | "pre" => self.block(element, outer, context),
            _ if BLOCKS.contains(&name) || context.heading != outer.heading => {
                self.block(element, outer, context)
            }
            _ if context.look.is_box => {
                self.text(" ", outer);
                self.children(element, context);
                self.text(" ", outer);
            }
            _ => self.children(element, context),
        }
    }

    fn block(&mut self, element: ElementRef<'_>, outer: Context<'_>, context: Context<'_>) {
        self.end_block(outer);
        let lists = self.flow.lists.len();
        match element.value().name() {
            "ul" | "menu" | "ol" => self.flow.lists.push(list(element)),
            "li" => self.flow.marker = Some(marker(element, self.flow.lists.last_mut())),
            _ => {}
        }
        self.children(element, context);
        self.end_block(context);
        self.flow.lists.truncate(lists);
    }

    fn children(&mut self, parent: ElementRef<'_>, context: Context<'_>) {
        for node in parent.children() {
            if let Node::Text(text) = node.value() {
                self.text(text, context);
            } else if let Some(element) = ElementRef::wrap(node) {
                self.element(element, context);
            }
        }
    }

    fn text(&mut self, text: &str, context: Context<'_>) {
        if context.look.is_preformatted {
            return self.push(text, context);
        }
        // Senders pad a mail's preview with characters that draw nothing.
        let is_padding = |c: char| matches!(c, '\u{34F}' | '\u{AD}' | '\u{200B}' | '\u{FEFF}');
        let mut is_after_space = self
            .flow
            .line
            .plain()
            .chars()
            .next_back()
            .is_none_or(char::is_whitespace);
        let mut collapsed = String::with_capacity(text.len());
        for c in text.chars().filter(|c| !is_padding(*c)) {
            let is_space = c.is_ascii_whitespace() || c == '\u{A0}';
            if !(is_space && is_after_space) {
                collapsed.push(if is_space {
                    ' '
                } else {
                    context.look.font.map_or(c, |font| font.character(c))
                });
            }
            is_after_space = is_space;
        }
        self.push(&collapsed, context);
    }

    fn push(&mut self, text: &str, context: Context<'_>) {
        self.flow
            .line
            .push_linked(text, context.look.style(), context.address);
    }

    fn add(&mut self, object: Object, context: Context<'_>) {
        self.flow
            .line
            .add(object, context.look.style(), context.address);
    }

    fn picture(&mut self, element: ElementRef<'_>, context: Context<'_>) {
        let side = |name| {
            element
                .attr(name)
                .and_then(|side| side.trim_end_matches("px").parse::<f32>().ok())
        };
        if ["width", "height"]
            .into_iter()
            .filter_map(side)
            .any(|side| side < MIN_PICTURE_SIDE)
        {
            return;
        }
        // A book's cover is often a picture inside a drawing.
        let addresses = element
            .descendent_elements()
            .flat_map(|part| part.value().attrs())
            .filter(|(name, _)| matches!(*name, "src" | "href"));
        self.pictures.extend(
            addresses
                .map(|(_, address)| address.into())
                .filter(|address: &String| !address.starts_with("data:")),
        );
        self.has_pictures = true;
        let words = element
            .descendent_elements()
            .filter(|part| matches!(part.value().name(), "text" | "title"))
            .flat_map(|part| part.text());
        let description = element
            .attr("alt")
            .map_or_else(|| Vec::from_iter(words).join(" "), String::from);
        self.add(ObjectKind::Picture.with(description), context);
    }

    /// Writes the line so far as the kind of block that `context` is in.
    pub fn end_block(&mut self, context: Context<'_>) {
        let flow = &mut self.flow;
        let text = mem::take(&mut flow.line);
        if text
            .plain()
            .trim_matches(|c: char| c.is_whitespace() || c == '\u{200C}')
            .is_empty()
        {
            return;
        }
        let level = flow.lists.len().saturating_sub(1);
        match (context.heading, flow.marker.take()) {
            _ if context.look.is_preformatted => flow.out.code("", text),
            (Some(heading), Some(number)) if number != "-" => flow
                .out
                .heading(heading, Text::join([number.into(), text], " ")),
            (Some(heading), _) => flow.out.heading(heading, text),
            (None, Some(marker)) => flow.out.item(level, &marker, text),
            (None, None) => flow.out.paragraph(text),
        }
    }
}

fn list(element: ElementRef<'_>) -> List {
    let format = match element.attr("type") {
        Some("a") => "lowerLetter",
        Some("A") => "upperLetter",
        Some("i") => "lowerRoman",
        Some("I") => "upperRoman",
        _ => "decimal",
    };
    let is_reversed = element.attr("reversed").is_some();
    let usual_start = if is_reversed {
        element.child_elements().count() as i64
    } else {
        1
    };
    List {
        format: (element.value().name() == "ol").then_some(format),
        next: filecell_office::xml::number(element.attr("start")).unwrap_or(usual_start),
        step: if is_reversed { -1 } else { 1 },
    }
}

fn marker(item: ElementRef<'_>, list: Option<&mut List>) -> String {
    let Some(List {
        format: Some(format),
        next,
        step,
    }) = list
    else {
        return "-".into();
    };
    let count: i64 = filecell_office::xml::number(item.attr("value")).unwrap_or(*next);
    *next = count.saturating_add(*step);
    let written = count
        .try_into()
        .ok()
        .and_then(|count| filecell_document::list::format(count, format));
    format!("{}.", written.unwrap_or(count.to_string()))
}

fn form_value(element: ElementRef<'_>) -> String {
    let options = || {
        element
            .descendent_elements()
            .filter(|option| option.value().name() == "option")
    };
    if element.value().name() == "select" {
        let mut chosen =
            Vec::from_iter(options().filter(|option| option.attr("selected").is_some()));
        // Where only one can be chosen, the last that claims to be is, or else the first of all.
        if element.attr("multiple").is_none() {
            chosen = Vec::from_iter(chosen.pop().or(options().next()));
        }
        let label = |option: &ElementRef<'_>| option.text().collect::<String>().trim().to_owned();
        return Vec::from_iter(chosen.iter().map(label)).join(", ");
    }
    match element.attr("type").map(str::to_ascii_lowercase).as_deref() {
        Some("checkbox" | "radio") => checkbox(element.attr("checked").is_some()).into(),
        Some("hidden" | "password") => String::new(),
        _ => element.attr("value").unwrap_or_default().into(),
    }
}
