//! Where each target starts from: the project's fixtures, and the inputs that once found a fault.

use crate::parts;
use filecell_decoder_sdk::testing;
use flate2::Compression;
use flate2::read::GzEncoder;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

const OFFICE: &[&str] = &[
    "doc", "docx", "ipynb", "odp", "ods", "odt", "ppt", "pptx", "rtf", "xls", "xlsb", "xlsx",
];
const SCANS: [&str; 5] = [
    "!!0(Item\nA!0(Count\n!(0(Tape\nA(0(40\n!/0(Box\nA/0(3",
    "!!0(a long line of running words in a column\n!(0(and the next one of them\nz!0(beside it",
    "!!0xA title\n!A0(some  text\n~AO(a note in the margin",
    "!!o(upside down\n!(o(\u{5d0}\u{5d1}\u{5d2} 12\n!/o(\u{53d1}\u{7968}",
    "!!0( \n!!0(same\n!!0(same",
];
const NUMBER_FORMATS: [&str; 8] = [
    "General",
    "#,##0.00_);[Red](#,##0.00);\"-\";@\" kg\"",
    "[$\u{A3}-809]#,##0.00,,",
    "[>=100]0.0%;[<0]\\-0E+00;# ?/?",
    "000\\-00\\-0000",
    "[$-F800]dddd, mmmm dd, yyyy h:mm:ss.000 AM/PM",
    "[h]:mm:ss",
    "_(* #,##0_);;;",
];

const TEXTS: [&str; 5] = [
    "of:=SUM([.B2:.B3];[$'My. sheet'.$A$1])&\"a\"",
    "msoxl:=_xlfn.XOR(A:A,2:3,Sales[[#This Row],[Q1]],Jan:Mar!XFD1048576)",
    "Lease\nwell-\nknown\n1\x0CLease\n-1,000.5\n2\0well-known \u{2212}1",
    "\u{4E09}\u{AD}\na\u{308}\0\u{E4} it\u{2019}s",
    "a b c d e f g h\0a b x d e f h",
];

const TABLES: [&str; 5] = [
    "Sales\n\nItem,2025,,2026\n,Q1,Q2,Q1\nPen,\"\u{A3}1,200.50\",(3),4%\nTotal,1200.5,-3,4%\n\nSource: us",
    "sep=;\r\nDay;Sum;;Day;N\r\n25.03.26;1.200,5 \u{20AC};;3 May 2026 9:30 PM;=\"007\"\r\n1/2/2026;n/a\r\n",
    "a\tb\n1\t2\n\nc\td\te\n2026-01-05T10:00:00+01:00\t1e3\t12-\n",
    r#"{"a":{"rows":[{"x":1,"y":[2]},{"x":"\ud800","x":1e999}]},"b":[["h","i"],[true,null]]}"#,
    "{\"a\":1}\n\n{\"b\":12345678901234567890}\n7",
];

const MARKDOWN: [&str; 5] = [
    "# Title\n\nSome **bold**, *italic*, ~~struck~~ and `code`,\nwith [a link](https://example.org).\n\n---",
    "7. One\n   - [x] Two\n\n     > Three\n8.\n9. ```\n   a\tb\n   ```",
    "## Costs\n\n| Item | Sum |\n|:-|-:|\n| a<br>b | \u{A3}1,200.50 |\n| 2026-01-05 | [=SUM(B2:B2)*2] |",
    "<div>\n&amp; <x@y.org>\n</div>\n\n![a](b.png) [c](file:///d) \u{3A9}\u{416}",
    "> | a |\n> |-|\n> | 00417 |\n\n###### Small\n\n- - - deep",
];

/// Empty for a target that is not one of this crate's.
pub fn of(target: &str) -> Vec<Vec<u8>> {
    let mut seeds: Vec<_> = match target {
        "pdf" => fixtures(&["pdf"]).flat_map(with_page_contents).collect(),
        "office" => fixtures(OFFICE)
            .map(|file| parts::unzipped(&file).unwrap_or(file))
            .collect(),
        "containers" => fixtures(&["zip", "eml", "dat", "7z", "xz", "zst", "bz2"])
            .chain(tars())
            .collect(),
        "media" => fixtures(&["emf", "pages", "m4a", "mov", "avi"]).collect(),
        "tables" => TABLES.map(Vec::from).into(),
        "writing" => MARKDOWN.map(Vec::from).into(),
        "editing" => fixtures(&["docx", "pptx", "xlsx", "pdf"])
            .map(|file| parts::unzipped(&file).unwrap_or(file))
            .collect(),
        "scans" => SCANS.map(Vec::from).into(),
        "texts" => TEXTS.map(Vec::from).into(),
        "number_formats" => NUMBER_FORMATS
            .map(|code| [&1234.5_f64.to_le_bytes(), code.as_bytes()].concat())
            .into(),
        _ => return Vec::new(),
    };
    seeds.extend(
        files_in(&format!("fuzz/seeds/{target}"))
            .iter()
            .map(|path| fs::read(path).unwrap()),
    );
    seeds
}

/// `folder` is below `tests`, and need not exist.
fn files_in(folder: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(folder);
    let mut paths: Vec<_> = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.sort();
    paths
}

fn fixtures(extensions: &[&str]) -> impl Iterator<Item = Vec<u8>> {
    let paths = ["fixtures", "fixtures/samples"]
        .into_iter()
        .flat_map(files_in);
    paths
        .filter(|path| {
            extensions
                .iter()
                .any(|wanted| path.extension().is_some_and(|own| own == *wanted))
        })
        .map(|path| fs::read(path).unwrap())
}

/// A PDF, and the content of each of its pages, which is compressed in the file.
fn with_page_contents(file: Vec<u8>) -> Vec<Vec<u8>> {
    testing::set_file(file.clone());
    let mut seeds = vec![file];
    if let Ok(pdf) = filecell_pdf::load(None) {
        seeds.extend(
            pdf.pages()
                .iter()
                .filter_map(|page| Some(page.page_stream()?.to_vec())),
        );
    }
    seeds
}

/// A mail under a short and a long name, in a tar and in a compressed one.
fn tars() -> [Vec<u8>; 2] {
    let mail = fixtures(&["eml"]).next().unwrap();
    let mut tar = tar::Builder::new(Vec::new());
    for name in ["a.eml".to_owned(), "long/".repeat(30) + "b.eml"] {
        let mut header = tar::Header::new_gnu();
        header.set_size(200);
        tar.append_data(&mut header, name, &mail[..200]).unwrap();
    }
    let (tar, mut packed) = (tar.into_inner().unwrap(), Vec::new());
    GzEncoder::new(&tar[..], Compression::fast())
        .read_to_end(&mut packed)
        .unwrap();
    [tar, packed]
}

/// One page, with the fonts that the fixtures name, a form that draws itself, a picture and a layer.
pub(crate) fn pdf_with_content(content: &[u8]) -> Vec<u8> {
    const FORM: &[u8] = b"BT /F1 9 Tf 9 9 Td (form) Tj ET /X1 Do";
    let stream = |entries: &str, data: &[u8]| {
        let start = format!("<<{entries}/Length {}>>stream\n", data.len());
        [start.as_bytes(), data, b"\nendstream"].concat()
    };
    let font = |name: &str| format!("<</Type/Font/Subtype/Type1/BaseFont/{name}>>").into_bytes();
    let objects = [
        b"<</Type/Catalog/Pages 2 0 R/OCProperties<</OCGs[9 0 R]/D<</OFF[9 0 R]>>>>>>".to_vec(),
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>".to_vec(),
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<<\
          /Font<</F1 5 0 R/F2 6 0 R/F3 6 0 R>>/XObject<</X1 7 0 R/X2 8 0 R>>\
          /ExtGState<</G1<</ca 0>>>>/Properties<</L1 9 0 R>>>>>>"
            .to_vec(),
        stream("", content),
        font("Helvetica"),
        font("Times-Bold"),
        stream("/Subtype/Form/BBox[0 0 99 99]", FORM),
        stream(
            "/Subtype/Image/Width 1/Height 1/BitsPerComponent 8/ColorSpace/DeviceGray",
            b"a",
        ),
        b"<</Type/OCG/Name(layer)>>".to_vec(),
    ];
    let (mut file, mut index) = (b"%PDF-1.7\n".to_vec(), String::new());
    for (object, number) in objects.iter().zip(1..) {
        index += &format!("{:010} 00000 n \n", file.len());
        file.extend(
            [
                format!("{number} 0 obj\n").as_bytes(),
                object,
                b"\nendobj\n",
            ]
            .concat(),
        );
    }
    let (size, start) = (objects.len() + 1, file.len());
    let end = format!(
        "xref\n0 {size}\n0000000000 65535 f \n{index}trailer\n<</Size {size}/Root 1 0 R>>\nstartxref\n{start}\n%%EOF\n"
    );
    [file, end.into()].concat()
}
