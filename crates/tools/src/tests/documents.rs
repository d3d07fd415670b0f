use baton_bot_core::ports::workspaces::Preview;

use super::samples::{SCAN, docx, docx_of, other_archive, page, paragraph, pdf, pptx, xlsx};
use super::*;

#[tokio::test]
async fn the_bytes_decide_what_a_document_is() {
    let b = Bench::new();
    b.put("work/lease.txt", pdf(&[page("The rent is 48151 crowns")], ""));
    b.put("work/letter.xlsx", docx("Dear Müller"));
    b.put("work/talk", pptx("Third quarter", "Mention the delay"));
    b.put("work/plain.pdf", "Only words about %PDF-1.4");
    let lease = b.read_file("lease.txt").await;
    assert!(lease.starts_with("[Page 1 of 1]\n") && lease.contains("The rent is 48151 crowns"), "{lease}");
    assert_eq!(b.read_file("letter.xlsx").await.trim(), "Dear Müller");
    let talk = b.read_file("talk").await;
    assert!(talk.contains("Third quarter") && talk.contains("Mention the delay"), "{talk}");
    assert_eq!(b.read_file("plain.pdf").await, "Only words about %PDF-1.4");
    b.fails("edit_file", json!({ "path": "lease.txt", "old": "48151", "new": "1" }), "not plain text").await;
}

#[tokio::test]
async fn a_long_document_comes_in_pages_and_is_read_afresh_once_it_changes() {
    let b = Bench::new();
    let words = "word ".repeat(6000) + "end";
    b.put("work/long.docx", docx(&words));
    let first = b.read_file("long.docx").await;
    let (text, note) = first.rsplit_once("\n[").unwrap();
    assert!(note.ends_with(&format!("offset={}]", text.len())), "{note}");
    let rest = b.ok("read_file", json!({ "path": "long.docx", "offset": text.len() })).await;
    assert_eq!(format!("{text}{rest}").trim(), words);
    b.put("work/long.docx", docx("short"));
    assert_eq!(b.read_file("long.docx").await.trim(), "short");
}

#[tokio::test]
async fn a_scanned_page_is_named_and_its_text_layer_is_read() {
    let b = Bench::new();
    let layer = "The scanner recognised these words on the third page of this contract";
    let recognised = format!("{SCAN} BT 3 Tr /F1 12 Tf 72 720 Td ({layer}) Tj ET");
    b.put("work/mixed.pdf", pdf(&[page("The first page was typed"), SCAN.into(), recognised], ""));
    let text = b.read_file("mixed.pdf").await;
    assert!(text.contains("was typed") && text.contains("[Page 2 of 3]\n[No text") && text.contains(layer), "{text}");
}

#[tokio::test]
async fn a_document_that_gives_no_text_names_itself_and_the_cause() {
    let b = Bench::new();
    let whole = docx("words");
    for (name, bytes, cause) in [
        ("scan.pdf", pdf(&[SCAN.into()], ""), "none of its pages has text"),
        ("locked.pdf", pdf(&[page("words")], "/Encrypt 5 0 R/ID[<00><00>]"), "it is locked with a password"),
        ("broken.pdf", b"%PDF-1.7\nand no more".into(), "it is damaged"),
        ("broken.docx", whole[..whole.len() / 2].into(), "it is damaged"),
        ("other.zip", other_archive(), "it is an archive"),
        ("bomb.docx", docx(&" ".repeat(201_000_000)), "it unpacks to more than"),
    ] {
        b.put(&format!("work/{name}"), bytes);
        b.fails("read_file", json!({ "path": name }), &format!("{name} cannot be read: {cause}")).await;
    }
}

#[tokio::test]
async fn a_workbook_keeps_its_dates_formulas_merges_and_sheets() {
    let sales = "<sheetData>
        <row r='1'><c r='A1' t='inlineStr'><is><t>North | South</t></is></c></row>
        <row r='3'><c r='A3' s='1'><v>45352</v></c><c r='B3' s='2'><v>0.125</v></c><c r='D3' s='3'><v>0.40625</v></c></row>
        <row r='4'><c r='A4'><f>B3*8</f><v>1</v></c><c r='B4'><f>A4+1</f></c><c r='D4' s='4'><v>1.5</v></c></row>
        <row r='5'><c r='A5' s='5'><v>-1234.5</v></c><c r='B5' s='2'><v>0.12345678</v></c><c r='D5' s='6'><v>1067</v></c></row>
        </sheetData><mergeCells><mergeCell ref='A1:B1'/></mergeCells>";
    let rates = "<sheetData><row r='1'><c r='A1' t='e'><v>#N/A</v></c></row></sheetData>";
    let b = Bench::new();
    b.put("work/book.xlsx", xlsx(&[("name='Sales'", sales), ("name='Rates' state='hidden'", rates)]));
    let expected = [
        "## Sheet Sales",
        "Merged, so the first cell stands for all: A1:B1",
        "Row | A | B | D",
        "1 | North \\| South |  | ",
        "3 | 2024-03-01 | 12.50% | 9:45:00",
        "4 | 1 [=B3*8] | [=A4+1] | 36:00:00",
        "5 | -1234.5 (shown as 1,234.50) | 0.12345678 (shown as 12.35%) | 01067",
        "Comment on A1: Up by 5",
        "",
        "## Sheet Rates (hidden)",
        "Row | A",
        "1 | #N/A",
    ];
    assert_eq!(b.read_file("book.xlsx").await, expected.join("\n"));
}

#[tokio::test]
async fn a_cell_after_a_merged_one_stays_in_its_column() {
    let cell = |span: u8, words: &str| {
        format!("<w:tc><w:tcPr><w:gridSpan w:val='{span}'/></w:tcPr>{}</w:tc>", paragraph(words))
    };
    let rows = [cell(1, "Item") + &cell(1, "Count") + &cell(1, "Price"), cell(2, "Both") + &cell(1, "9")];
    let b = Bench::new();
    b.put("work/table.docx", docx_of(&format!("<w:tbl><w:tr>{}</w:tr></w:tbl>", rows.join("</w:tr><w:tr>"))));
    let text = b.read_file("table.docx").await;
    assert!(text.contains("| Both |  | 9 |"), "{text}");
}

#[tokio::test]
async fn only_a_short_text_is_previewed_and_never_a_secret() {
    let b = Bench::new();
    b.put("work/letter", docx("Dear all"));
    b.put("work/program", b"\x7fELF\0");
    b.put("work/prod.env", "TOKEN=hunter2");
    let preview = async |path, max_bytes| b.tools.preview(&b.workspace, &b.session, path, max_bytes).await.unwrap();
    assert!(matches!(preview("letter", 100).await, Preview::Text(text) if text.trim() == "Dear all"));
    assert_eq!(preview("letter", 5).await, Preview::Nothing);
    assert_eq!(preview("program", 100).await, Preview::Nothing);
    assert!(matches!(preview("prod.env", 1000).await, Preview::Text(text) if text.starts_with("TOKEN=[withheld]")));
}
