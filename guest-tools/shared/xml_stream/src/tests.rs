use super::*;
use std::io::BufReader;

fn outline(xml: &mut XmlStream<'_>, tag: &Tag) -> Result<String, DecodeError> {
    let mut inner = String::from_iter(tag.attrs().map(|(name, value)| format!("{name}={value};")));
    while let Some(content) = xml.content(tag)? {
        inner += &match content {
            Content::Element(child) if child.name() == "unread" => continue,
            Content::Element(child) => outline(xml, &child)?,
            Content::Text(text) => text,
        };
    }
    Ok(format!("{}({inner})", tag.name()))
}

/// It must be the same wherever the reads cut the bytes.
fn read(bytes: &[u8]) -> Option<String> {
    let in_reads_of = |size| {
        let mut bytes = BufReader::with_capacity(size, bytes);
        let mut xml = XmlStream::new(&mut bytes, "a.xml");
        xml.root().and_then(|root| outline(&mut xml, &root)).ok()
    };
    let whole = in_reads_of(1000);
    (1..20).for_each(|size| assert_eq!(in_reads_of(size), whole));
    whole
}

#[test]
fn every_way_of_writing_it_is_read() {
    for (xml, expected) in [
        ("<a/>", "a()"),
        (
            "\u{FEFF}\n<?xml version='1.0'?><!DOCTYPE a [<!ENTITY b 'c'>]><a></a >",
            "a()",
        ),
        (
            "<x:a x:b = '1>\"' c=\"\"\r\nd='\u{e4}/'/>",
            "a(b=1>\";c=;d=\u{e4}/;)",
        ),
        (
            "<a b='1\r\n2&#10;&amp;'>3\r\n4&#13;&lt;&nbsp;</a>",
            "a(b=1 2\n&;3\n4\r<\u{FFFD})",
        ),
        (
            "<a>1<!-- <b> -->2<![CDATA[<&amp;]]>]]&gt;</a>",
            "a(12<&amp;]]>)",
        ),
        (
            "<a>1<unread>2<b/></unread><b>3</b>R & D</a>",
            "a(1b(3)R & D)",
        ),
    ] {
        assert_eq!(read(xml.as_bytes()).as_deref(), Some(expected));
    }
    let utf16 = "\u{FEFF}<a>\u{1F600}</a>"
        .encode_utf16()
        .flat_map(u16::to_be_bytes);
    assert_eq!(read(&Vec::from_iter(utf16)).unwrap(), "a(\u{1F600})");
}

#[test]
fn what_is_cut_crossed_or_too_deep_is_refused() {
    let whole = "<a b='c'><!--d--><![CDATA[e]]><f/>g</a>";
    let deep = "<a>".repeat(MAX_DEPTH + 1) + &"</a>".repeat(MAX_DEPTH + 1);
    let cuts = (0..whole.len()).map(|length| &whole[..length]);
    for xml in cuts.chain(["<a><b></a></b>", "</a>", &deep]) {
        assert_eq!(read(xml.as_bytes()), None, "{xml}");
    }
}
