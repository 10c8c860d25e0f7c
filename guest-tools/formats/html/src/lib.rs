//! HTML: a saved page, a mail's body, a chapter of a book. [`read`] reads a file, and [`convert`] text.

mod math;
mod style;
mod writer;

use encoding_rs::{Encoding, UTF_8};
use filecell_document::{Blocks, Notice, Notices};
use filecell_office::reader::Passage;
use scraper::{ElementRef, Html};
use simplecss::StyleSheet;
use writer::Writer;

/// The standard has a page state its encoding in its first kilobyte, but browsers also heed a later one.
const DECLARATION_BYTES: usize = 16 << 10;

pub struct Converted {
    pub blocks: Blocks,
    /// The addresses of its pictures, in order. Inline data is left out.
    pub pictures: Vec<String>,
    /// There is a mark for at least one picture.
    pub has_pictures: bool,
}

/// `linked_styles` are the style sheets that the page refers to, where they are at hand.
pub fn convert(html: &str, linked_styles: &str) -> Converted {
    let page = Html::parse_document(html);
    let root = page.root_element();
    let own = root
        .descendent_elements()
        .filter(|element| element.value().name() == "style");
    // Old pages and Word put their styles in a comment.
    let own = own
        .flat_map(|style| style.text())
        .collect::<String>()
        .replace("<!--", "")
        .replace("-->", "");
    let mut sheet = StyleSheet::parse(linked_styles);
    sheet.parse_more(&own);
    Writer::new(style::Rules::new(sheet)).write(root)
}

/// A file that is one page.
pub fn read(bytes: &[u8]) -> Passage {
    let converted = convert(&decode(bytes), "");
    let mut notices = Notices::default();
    if converted.has_pictures {
        notices.add(Notice::PicturesNotShown);
    }
    if converted
        .blocks
        .strings()
        .iter()
        .any(|text| text.contains(char::REPLACEMENT_CHARACTER))
    {
        notices.add(Notice::InvalidBytes);
    }
    Passage {
        blocks: converted.blocks,
        notices,
    }
}

/// By its byte order mark, or else the encoding that it states, or else as UTF-8.
pub fn decode(bytes: &[u8]) -> String {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(DECLARATION_BYTES)]);
    let after = |text: &str, key: &str| {
        let text = text.to_ascii_lowercase();
        let value = text
            .split_once(key)?
            .1
            .trim_start_matches(['=', '"', '\'', ' ']);
        Encoding::for_label(value.split(['"', '\'', ' ', ';', '?']).next()?.as_bytes())
    };
    let of_meta = |meta: ElementRef<'_>| match meta.attr("charset") {
        Some(label) => Encoding::for_label(label.as_bytes()),
        None if meta
            .attr("http-equiv")?
            .eq_ignore_ascii_case("content-type") =>
        {
            after(meta.attr("content")?, "charset")
        }
        None => None,
    };
    let page = Html::parse_document(&start);
    let metas = page
        .root_element()
        .descendent_elements()
        .filter(|element| element.value().name() == "meta");
    let in_xml = start
        .strip_prefix("<?xml")
        .and_then(|rest| after(rest.split('>').next()?, "encoding"));
    let stated = in_xml.or_else(|| metas.into_iter().find_map(of_meta));
    // A statement that could be read as ASCII is not in UTF-16, whatever it says.
    stated
        .map_or(UTF_8, Encoding::output_encoding)
        .decode(bytes)
        .0
        .into()
}

/// Whether text starts as HTML does. Programs that export "Word" or "Excel" files often write that.
pub fn is_page(start: &str) -> bool {
    let start = start.to_lowercase();
    start.starts_with('<')
        && !start.contains("<?mso-application")
        && ["<html", "<!doctype html", "<table", "<body"]
            .iter()
            .any(|tag| start.contains(tag))
}

#[cfg(test)]
mod tests {
    #[test]
    fn html_says_what_a_browser_shows() {
        for (html, expected) in [
            (
                "<title>T</title><script>x</script><h2>A\n b</h2>c<br>d  &amp; <b>e</b>",
                "## A b\n\nc\nd & e\n",
            ),
            (
                "10<sup>6</sup> <s>old</s> <a href='https://a.org'>here</a> <a href=#top>up</a>",
                "10^6 ~~old~~ [here](https://a.org) up\n",
            ),
            (
                "<style>.x{display:none}</style>a <span class=x>b</span><p hidden>c",
                "a [hidden: b]\n\n[hidden: c]\n",
            ),
            (
                "<ol start=3 type=a><li>x<ul><li><p>y</ul><li value=9>z</ol>",
                "c. x\n   - y\ni. z\n",
            ),
            ("<pre> a\n  b</pre>", "```\n a\n  b\n```\n"),
            (
                "<table><tr><td rowspan=2>A<td>1<td>2<tr><td><td>3</table>",
                "| A | 1 | 2 |\n| --- | --- | --- |\n| A |  | 3 |\n",
            ),
            (
                "<table><tr><td><table><tr><td>only layout</table></table>",
                "only layout\n",
            ),
            (
                "<input type=checkbox checked> yes <select><option>a<option selected>b</select>",
                "☒ yes b\n",
            ),
            (
                "<img src=t.gif width=1 height=1><img src=a.png alt=Map>",
                "[picture: Map]\n",
            ),
            (
                "<math><mn>1</mn><mfrac><mn>1</mn><mn>2</mn></mfrac><mo>+</mo><msup><mn>10</mn><mn>6</mn></msup></math>",
                "$1 1/2 +10^6$\n",
            ),
            (
                "<b style=display:block>12</b><b style=display:block>34</b>",
                "12 34\n",
            ),
            ("5 <font face=Symbol>m</font>g", "5 μg\n"),
        ] {
            assert_eq!(
                super::convert(html, "").blocks.to_markdown(),
                expected,
                "{html}"
            );
        }
    }
}
