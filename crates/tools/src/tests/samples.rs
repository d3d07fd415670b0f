//! Small documents, made here.

use std::io::{Cursor, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use office_oxide::core::opc::{OpcWriter, PartName};

const RELATIONSHIPS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const TYPES: &str = "application/vnd.openxmlformats-officedocument";
const SHEETS: &str = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";

/// A page that is all one picture.
pub const SCAN: &str = "q 612 0 0 792 0 0 cm /Im1 Do Q";

pub fn page(words: &str) -> String {
    format!("BT /F1 12 Tf 72 720 Td ({words}) Tj ET")
}

/// `trailer` adds to the file's trailer.
pub fn pdf(pages: &[String], trailer: &str) -> Vec<u8> {
    let stream = |keys: &str, data: &str| format!("<<{keys}/Length {}>>\nstream\n{data}\nendstream", data.len());
    let kids = String::from_iter((0..pages.len()).map(|page| format!("{} 0 R ", 6 + 2 * page)));
    let zeros = "00".repeat(32);
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        format!("<</Type/Pages/Kids[{kids}]/Count {}>>", pages.len()),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>".to_owned(),
        stream("/Subtype/Image/Width 1/Height 1/ColorSpace/DeviceGray/BitsPerComponent 8", "x"),
        format!("<</Filter/Standard/V 1/R 2/P -4/O <{zeros}>/U <{zeros}>>>"),
    ];
    for content in pages {
        let resources = "/Resources<</Font<</F1 3 0 R>>/XObject<</Im1 4 0 R>>>>";
        let contents = objects.len() + 2;
        objects.push(format!("<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents {contents} 0 R{resources}>>"));
        objects.push(stream("", content));
    }
    let size = objects.len() + 1;
    let mut file = "%PDF-1.4\n".to_owned();
    let mut index = format!("xref\n0 {size}\n0000000000 65535 f \n");
    for (object, number) in objects.iter().zip(1..) {
        index += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    format!("{file}{index}trailer\n<</Size {size}/Root 1 0 R{trailer}>>\nstartxref\n{}\n%%EOF\n", file.len()).into()
}

fn package(main: &str, kind: &str, xml: &str) -> (OpcWriter<Cursor<Vec<u8>>>, PartName) {
    let mut package = OpcWriter::new(Cursor::new(Vec::new())).unwrap();
    let part = PartName::new(main).unwrap();
    package.add_package_rel(&format!("{RELATIONSHIPS}/officeDocument"), &main[1..]);
    package.add_part(&part, &format!("{TYPES}.{kind}.main+xml"), xml.as_bytes()).unwrap();
    (package, part)
}

pub fn paragraph(words: &str) -> String {
    format!("<w:p><w:r><w:t>{words}</w:t></w:r></w:p>")
}

pub fn docx(words: &str) -> Vec<u8> {
    docx_of(&paragraph(words))
}

pub fn docx_of(body: &str) -> Vec<u8> {
    let namespace = "http://schemas.openxmlformats.org/wordprocessingml/2006/main";
    let xml = format!("<w:document xmlns:w='{namespace}'><w:body>{body}</w:body></w:document>");
    package("/word/document.xml", "wordprocessingml.document", &xml).0.finish().unwrap().into_inner()
}

pub fn other_archive() -> Vec<u8> {
    package("/drawing/main.xml", "drawing", "<a/>").0.finish().unwrap().into_inner()
}

pub fn pptx(title: &str, notes: &str) -> Vec<u8> {
    let mut deck = office_oxide::pptx::write::PptxWriter::new();
    deck.add_slide().set_title(title).set_notes(notes);
    let mut file = Cursor::new(Vec::new());
    deck.write_to(&mut file).unwrap();
    file.into_inner()
}

/// Each sheet's attributes and content. The first has a comment as LibreOffice writes it.
/// Styles 1 to 6 are a date, a percentage, a time of day, an elapsed time, red for a loss, and a postal code.
pub fn xlsx(sheets: &[(&str, &str)]) -> Vec<u8> {
    let listed =
        sheets.iter().zip(1..).map(|((sheet, _), id)| format!("<sheet {sheet} sheetId='{id}' r:id='rId{id}'/>"));
    let listed = String::from_iter(listed);
    let book = format!("<workbook xmlns='{SHEETS}' xmlns:r='{RELATIONSHIPS}'><sheets>{listed}</sheets></workbook>");
    let (mut package, book) = package("/xl/workbook.xml", "spreadsheetml.sheet", &book);
    let mut add = |kind: &str, name: &str, xml: String| {
        package.add_part_rel(&book, &format!("{RELATIONSHIPS}/{kind}"), name);
        let part = PartName::new(&format!("/xl/{name}")).unwrap();
        package.add_part(&part, &format!("{TYPES}.spreadsheetml.{kind}+xml"), xml.as_bytes()).unwrap();
    };
    for ((_, content), id) in sheets.iter().zip(1..) {
        add("worksheet", &format!("sheet{id}.xml"), format!("<worksheet xmlns='{SHEETS}'>{content}</worksheet>"));
    }
    let styles = String::from_iter([0, 14, 10, 20, 46, 164, 165].map(|format| format!("<xf numFmtId='{format}'/>")));
    let formats = "<numFmts><numFmt numFmtId='164' formatCode='#,##0.00;[Red]#,##0.00'/>\
        <numFmt numFmtId='165' formatCode='00000'/></numFmts>";
    add(
        "styles",
        "styles.xml",
        format!("<styleSheet xmlns='{SHEETS}'>{formats}<cellXfs>{styles}</cellXfs></styleSheet>"),
    );
    let comment =
        "<comment ref='A1'><text><t>Up by 5</t></text><commentPr><anchor><col>2</col></anchor></commentPr></comment>";
    let comments = format!("<comments xmlns='{SHEETS}'><commentList>{comment}</commentList></comments>");
    let part = PartName::new("/xl/comments1.xml").unwrap();
    package.add_part(&part, &format!("{TYPES}.spreadsheetml.comments+xml"), comments.as_bytes()).unwrap();
    package.add_part_rel(
        &PartName::new("/xl/sheet1.xml").unwrap(),
        &format!("{RELATIONSHIPS}/comments"),
        "comments1.xml",
    );
    package.finish().unwrap().into_inner()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

/// With its byte-order mark, as Excel and PowerShell write it.
pub fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}
