//! Word, Excel and PowerPoint files. What a file holds decides its format, and its name does not.

use std::io::Cursor;

use office_oxide::cfb::CfbReader;
use office_oxide::core::Error as PackageError;
use office_oxide::core::opc::OpcReader;
use office_oxide::docx::DocxError;
use office_oxide::ir_render::MarkdownOptions;
use office_oxide::pptx::PptxError;
use office_oxide::xlsx::XlsxError;
use office_oxide::{Document, DocumentFormat, OfficeError};

use super::{Unreadable, workbook};

pub const UNPACKED_BYTES: u64 = 200_000_000;
const ZIP: &[u8] = b"PK\x03\x04";
/// The container of the formats before 2007, and of any file that has a password.
const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1";

pub fn begins(head: &[u8]) -> bool {
    head.starts_with(ZIP) || head.starts_with(COMPOUND_FILE)
}

pub fn text(bytes: &[u8]) -> Result<String, Unreadable> {
    if bytes.starts_with(COMPOUND_FILE) {
        return Err(compound_refusal(bytes));
    }
    office_oxide::limits::set_max_package_bytes(UNPACKED_BYTES);
    office_oxide::limits::set_max_part_bytes(UNPACKED_BYTES);
    let package = OpcReader::new(Cursor::new(bytes))?;
    let format = match package.main_document_part()?.directory().trim_matches('/') {
        "word" => DocumentFormat::Docx,
        "xl" => DocumentFormat::Xlsx,
        "ppt" => DocumentFormat::Pptx,
        _ => return Err(Unreadable::OtherArchive),
    };
    let document = Document::from_reader(Cursor::new(bytes.to_vec()), format)?;
    let text = match document.as_xlsx() {
        Some(book) => workbook::text(book, bytes),
        // Unlike `to_markdown`, this keeps a cell in its column after a merged one.
        None if format == DocumentFormat::Docx => document.to_markdown_with(MarkdownOptions::default()),
        None => document.to_markdown(),
    };
    Ok(match package.part_names().iter().filter(|part| part.directory().contains("/media")).count() {
        0 => text,
        pictures => format!("{text}\n\n[Pictures that are not shown: {pictures}]"),
    })
}

fn compound_refusal(bytes: &[u8]) -> Unreadable {
    match CfbReader::new(Cursor::new(bytes)) {
        Ok(file) if file.has_root_entry("EncryptedPackage") => Unreadable::Locked,
        Ok(_) => Unreadable::OlderFormat,
        Err(error) => Unreadable::Damaged(error.to_string()),
    }
}

impl From<PackageError> for Unreadable {
    fn from(error: PackageError) -> Self {
        match error {
            PackageError::DecompressionLimit { .. } | PackageError::PackageLimit(_) => Unreadable::UnpacksTooLarge,
            PackageError::MissingPart(part) if part.contains("Content_Types") => Unreadable::OtherArchive,
            other => Unreadable::Damaged(other.to_string()),
        }
    }
}

impl From<OfficeError> for Unreadable {
    fn from(error: OfficeError) -> Self {
        match error {
            OfficeError::Core(cause)
            | OfficeError::Docx(DocxError::Core(cause))
            | OfficeError::Xlsx(XlsxError::Core(cause))
            | OfficeError::Pptx(PptxError::Core(cause)) => cause.into(),
            other => Unreadable::Damaged(other.to_string()),
        }
    }
}
