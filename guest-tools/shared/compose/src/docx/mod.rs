//! A Word file.
//!
//! It is written as XML, since docx-rs can neither repeat a table's header nor describe a picture, and
//! decodes every picture again.

mod body;

use crate::model::{Block, Made, title};
use crate::page::{MARGIN, Page};
use body::{Body, twips};
use quick_xml::escape::escape;
use std::fmt::Write as _;
use std::io::{Cursor, Write};
use zip::write::{SimpleFileOptions, ZipWriter};

const WORD: &str = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";
const RELATIONS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const PACKAGE: &str = "http://schemas.openxmlformats.org/package/2006";
/// Beside `document.xml`. Each is named as its type and its relation are.
const PARTS: [&str; 4] = ["styles", "numbering", "settings", "footer"];
/// In half points.
const HEADING_SIZES: [u8; 6] = [40, 30, 25, 22, 22, 22];
const FOOTER: &str = r#"<w:p><w:pPr><w:pStyle w:val="Footer"/></w:pPr><w:fldSimple w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple></w:p>"#;
/// Without this, Word opens it in compatibility mode.
const SETTINGS: &str = r#"<w:compat><w:compatSetting w:name="compatibilityMode" w:uri="http://schemas.microsoft.com/office/word" w:val="15"/></w:compat>"#;

fn styles() -> String {
    let mut styles = String::from(include_str!("styles.xml"));
    for (level, size) in (1..).zip(HEADING_SIZES) {
        let _ = write!(
            styles,
            r#"<w:style w:type="paragraph" w:styleId="Heading{level}"><w:name w:val="heading {level}"/><w:basedOn w:val="Normal"/><w:next w:val="Normal"/><w:qFormat/><w:pPr><w:keepNext/><w:keepLines/><w:spacing w:before="280" w:after="100" w:line="240" w:lineRule="auto"/><w:outlineLvl w:val="{}"/></w:pPr><w:rPr><w:b/><w:color w:val="1F3552"/><w:sz w:val="{size}"/></w:rPr></w:style>"#,
            level - 1
        );
    }
    styles
}

/// Number 1 is for bullets, and each numbered list has its own.
fn numbering(lists: &[(usize, u64)]) -> String {
    let mut xml = String::new();
    for (id, format) in ["bullet", "decimal"].into_iter().enumerate() {
        let _ = write!(
            xml,
            r#"<w:abstractNum w:abstractNumId="{id}"><w:multiLevelType w:val="hybridMultilevel"/>"#
        );
        for level in 0..9 {
            let label = if id == 0 {
                ["\u{2022}", "\u{2013}"][level % 2].into()
            } else {
                format!("%{}.", level + 1)
            };
            let _ = write!(
                xml,
                r#"<w:lvl w:ilvl="{level}"><w:start w:val="1"/><w:numFmt w:val="{format}"/><w:lvlText w:val="{label}"/><w:lvlJc w:val="left"/><w:pPr><w:ind w:left="{}" w:hanging="{}"/></w:pPr></w:lvl>"#,
                body::indent(level + 1),
                body::indent(1)
            );
        }
        xml += "</w:abstractNum>";
    }
    xml += r#"<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>"#;
    for (id, (level, start)) in (2..).zip(lists) {
        let _ = write!(
            xml,
            r#"<w:num w:numId="{id}"><w:abstractNumId w:val="1"/><w:lvlOverride w:ilvl="{level}"><w:startOverride w:val="{start}"/></w:lvlOverride></w:num>"#
        );
    }
    xml
}

fn content_types() -> String {
    let mut xml = format!(
        r#"<Types xmlns="{PACKAGE}/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/><Default Extension="png" ContentType="image/png"/><Default Extension="jpeg" ContentType="image/jpeg"/><Override PartName="/docProps/core.xml" ContentType="application/vnd.openxmlformats-package.core-properties+xml"/>"#
    );
    for (name, kind) in PARTS
        .into_iter()
        .zip(PARTS)
        .chain([("document", "document.main")])
    {
        let _ = write!(
            xml,
            r#"<Override PartName="/word/{name}.xml" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.{kind}+xml"/>"#
        );
    }
    xml + "</Types>"
}

pub fn write(blocks: &[Block]) -> Result<Made, String> {
    // A machine that lacks the font shows a wider one.
    let page = Page::for_blocks(blocks, 1.13);
    let body = Body::of(blocks, &page)?;
    let (margin, orientation) = (
        twips(MARGIN),
        if page.width > page.height {
            "landscape"
        } else {
            "portrait"
        },
    );
    let section = format!(
        r#"<w:sectPr><w:footerReference w:type="default" r:id="footer"/><w:pgSz w:w="{}" w:h="{}" w:orient="{orientation}"/><w:pgMar w:top="{margin}" w:right="{margin}" w:bottom="{margin}" w:left="{margin}" w:header="680" w:footer="680" w:gutter="0"/></w:sectPr>"#,
        twips(page.width),
        twips(page.height)
    );

    let relation = |id: &str, kind: &str, target: &str, mode: &str| {
        format!(
            r#"<Relationship Id="{id}" Type="{kind}" Target="{}"{mode}/>"#,
            escape(target)
        )
    };
    let relations = |inner: String| {
        format!(r#"<Relationships xmlns="{PACKAGE}/relationships">{inner}</Relationships>"#)
    };
    let media = Vec::from_iter(body.pictures.iter().enumerate().map(|(index, picture)| {
        format!(
            "media/image{}.{}",
            index + 1,
            if picture.is_png() { "png" } else { "jpeg" }
        )
    }));
    let mut own = String::from_iter(PARTS.map(|part| {
        relation(
            part,
            &format!("{RELATIONS}/{part}"),
            &format!("{part}.xml"),
            "",
        )
    }));
    own.extend(media.iter().enumerate().map(|(index, name)| {
        relation(
            &format!("picture{index}"),
            &format!("{RELATIONS}/image"),
            name,
            "",
        )
    }));
    own.extend(body.links.iter().enumerate().map(|(index, address)| {
        relation(
            &format!("link{index}"),
            &format!("{RELATIONS}/hyperlink"),
            address,
            r#" TargetMode="External""#,
        )
    }));
    let top = relation(
        "main",
        &format!("{RELATIONS}/officeDocument"),
        "word/document.xml",
        "",
    ) + &relation(
        "core",
        &format!("{PACKAGE}/relationships/metadata/core-properties"),
        "docProps/core.xml",
        "",
    );

    let root = |name: &str, inner: &str| {
        format!(r#"<w:{name} xmlns:w="{WORD}" xmlns:r="{RELATIONS}">{inner}</w:{name}>"#)
    };
    let title = title(blocks).unwrap_or_default();
    let parts = [
        ("[Content_Types].xml", content_types()),
        ("_rels/.rels", relations(top)),
        (
            "word/document.xml",
            root(
                "document",
                &format!("<w:body>{}{section}</w:body>", body.xml),
            ),
        ),
        ("word/_rels/document.xml.rels", relations(own)),
        ("word/styles.xml", root("styles", &styles())),
        (
            "word/numbering.xml",
            root("numbering", &numbering(&body.numbered_lists)),
        ),
        ("word/settings.xml", root("settings", SETTINGS)),
        ("word/footer.xml", root("ftr", FOOTER)),
        (
            "docProps/core.xml",
            format!(
                r#"<cp:coreProperties xmlns:cp="{PACKAGE}/metadata/core-properties" xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>{}</dc:title></cp:coreProperties>"#,
                escape(&*title)
            ),
        ),
    ];
    let pack = || {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, xml) in parts {
            zip.start_file(name, SimpleFileOptions::default())?;
            write!(
                zip,
                "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n{xml}"
            )?;
        }
        for (name, picture) in media.iter().zip(&body.pictures) {
            zip.start_file(
                format!("word/{name}"),
                SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored),
            )?;
            zip.write_all(&picture.bytes)?;
        }
        zip.finish()
    };
    Ok(Made {
        bytes: pack().map_err(|error| error.to_string())?.into_inner(),
        notes: Vec::new(),
    })
}
