//! Sample files, made on the spot. The benchmarks compile this same file.

use super::archives::zip;
use std::fmt::Write;

pub fn lines(count: usize) -> String {
    (1..=count).fold(String::new(), |mut text, number| {
        let _ = writeln!(text, "line {number}");
        text
    })
}

pub fn png(width: u32, height: u32, colour: png::ColorType, pixels: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(colour);
    encoder.set_compression(png::Compression::Fast);
    encoder
        .write_header()
        .unwrap()
        .write_image_data(pixels)
        .unwrap();
    file
}

pub fn grey_png(width: u32, height: u32) -> Vec<u8> {
    png(
        width,
        height,
        png::ColorType::Grayscale,
        &(0..height)
            .map(|row| vec![row as u8; width as usize])
            .collect::<Vec<_>>()
            .concat(),
    )
}

/// Text at a place on a page, in Helvetica.
pub fn at(x: u32, y: u32, text: &str) -> String {
    format!("BT /F 10 Tf {x} {y} Td ({text}) Tj ET\n")
}

/// A page for each content stream. `/F` is Helvetica; `/H` reads A, B and C as Hebrew; `/U` says
/// nothing of its characters.
pub fn pdf(streams: &[String]) -> Vec<u8> {
    let font =
        |more: &str| format!("<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica {more} >>");
    let kids: Vec<_> = (0..streams.len())
        .map(|page| format!("{} 0 R", 5 + 2 * page))
        .collect();
    let fonts = [
        font("/Encoding /WinAnsiEncoding"),
        font("/Encoding /WinAnsiEncoding /ToUnicode 4 0 R"),
        "<< /Type /Font /Subtype /Type0 /BaseFont /X /Encoding /Identity-H /DescendantFonts [<< /Type /Font /Subtype /CIDFontType2 \
         /BaseFont /X /FontDescriptor << /FontName /X /Flags 4 >> /CIDSystemInfo << /Registry (Adobe) /Ordering (Identity) /Supplement 0 >> >>] >>"
            .into(),
    ];
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!(
            "<< /Type /Pages /Count {} /Kids [{}] >>",
            streams.len(),
            kids.join(" ")
        ),
        format!(
            "<< /Font << /F {} /H {} /U {} >> >>",
            fonts[0], fonts[1], fonts[2]
        ),
        stream(
            "",
            "begincmap 1 begincodespacerange <00> <ff> endcodespacerange 1 beginbfrange <41> <43> <05d0> endbfrange endcmap",
        ),
    ];
    for content in streams {
        objects.push(format!(
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources 3 0 R /Contents {} 0 R >>",
            objects.len() + 2
        ));
        objects.push(stream("", content));
    }
    pdf_of(&objects)
}

pub fn stream(entries: &str, content: &str) -> String {
    format!(
        "<< {entries} /Length {} >>\nstream\n{content}\nendstream",
        content.len()
    )
}

/// The objects are numbered from 1, which is the catalogue.
pub fn pdf_of(objects: &[String]) -> Vec<u8> {
    let (mut file, mut index) = (
        "%PDF-1.4\n".to_owned(),
        format!("xref\n0 {}\n0000000000 65535 f \n", objects.len() + 1),
    );
    for (number, object) in objects.iter().enumerate() {
        let _ = writeln!(index, "{:010} 00000 n ", file.len());
        let _ = writeln!(file, "{} 0 obj\n{object}\nendobj", number + 1);
    }
    format!(
        "{file}{index}trailer\n<< /Size {} /Root 1 0 R >>\nstartxref\n{}\n%%EOF\n",
        objects.len() + 1,
        file.len()
    )
    .into()
}

pub fn relation(kind: &str, target: &str) -> String {
    let kind =
        format!("http://schemas.openxmlformats.org/officeDocument/2006/relationships/{kind}");
    format!(
        r#"<Relationships><Relationship Id="r1" Type="{kind}" Target="{target}"/></Relationships>"#
    )
}

/// One sheet, whose row N holds `item N` and N.
pub fn xlsx(rows: usize) -> Vec<u8> {
    xlsx_with(rows, &[])
}

pub fn xlsx_with(rows: usize, more_parts: &[(&str, &str)]) -> Vec<u8> {
    let mut sheet = "<worksheet><sheetData>".to_owned();
    for row in 1..=rows {
        let _ = write!(
            sheet,
            r#"<row r="{row}"><c r="A{row}" t="inlineStr"><is><t>item {row}</t></is></c><c r="B{row}"><v>{row}</v></c></row>"#
        );
    }
    xlsx_of(&(sheet + "</sheetData></worksheet>"), more_parts)
}

/// Of one sheet, named `Long`.
pub fn xlsx_of(sheet: &str, more_parts: &[(&str, &str)]) -> Vec<u8> {
    let namespace = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let workbook = format!(
        r#"<workbook xmlns:r="{namespace}"><sheets><sheet name="Long" sheetId="1" r:id="r1"/></sheets></workbook>"#
    );
    let parts = [
        (
            "_rels/.rels",
            &*relation("officeDocument", "xl/workbook.xml"),
        ),
        ("xl/workbook.xml", &workbook),
        (
            "xl/_rels/workbook.xml.rels",
            &relation("worksheet", "worksheets/sheet1.xml"),
        ),
        ("xl/worksheets/sheet1.xml", sheet),
    ];
    zip(&[&parts, more_parts].concat())
}

/// As [`xlsx`]. Each row has `padding` bytes in a record that means nothing.
pub fn xlsb(rows: u32, padding: usize) -> Vec<u8> {
    let record = |kind: u32, fields: &[&[u8]]| {
        let (body, mut header) = (fields.concat(), Vec::new());
        for mut number in [kind, body.len() as u32] {
            while number >= 0x80 {
                header.push(number as u8 | 0x80);
                number >>= 7;
            }
            header.push(number as u8);
        }
        [header, body].concat()
    };
    let text = |text: &str| {
        let units = text.encode_utf16().flat_map(u16::to_le_bytes);
        Vec::from_iter((text.len() as u32).to_le_bytes().into_iter().chain(units))
    };
    let mut sheet = Vec::new();
    for row in 1..=rows {
        sheet.extend(record(0, &[&(row - 1).to_le_bytes(), &[0; 13]]));
        sheet.extend(record(6, &[&[0; 8], &text(&format!("item {row}"))]));
        sheet.extend(record(
            5,
            &[&1u64.to_le_bytes(), &f64::from(row).to_le_bytes()],
        ));
        sheet.extend(record(1000, &[&vec![0; padding]]));
    }
    zip(&[
        (
            "_rels/.rels",
            relation("officeDocument", "xl/workbook.bin").into(),
        ),
        (
            "xl/workbook.bin",
            record(156, &[&[0; 8], &text("r1"), &text("Long")]),
        ),
        (
            "xl/_rels/workbook.bin.rels",
            relation("worksheet", "sheet.bin").into(),
        ),
        ("xl/sheet.bin", sheet),
    ])
}
