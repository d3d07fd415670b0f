//! A PDF, page by page. A page that gives no text, or only a part, says so.

use pdf_inspector::{PdfError, RegionText, extract_pages_markdown_mem, extract_text_in_regions_mem};

use super::Unreadable;

/// In points. No page is larger.
const WHOLE_PAGE: [f32; 4] = [0.0, 0.0, 14_400.0, 14_400.0];

pub fn begins(head: &[u8]) -> bool {
    head.trim_ascii_start().starts_with(b"%PDF-")
}

impl From<PdfError> for Unreadable {
    fn from(error: PdfError) -> Self {
        match error {
            PdfError::Encrypted => Unreadable::Locked,
            other => Unreadable::Damaged(other.to_string()),
        }
    }
}

pub fn text(bytes: &[u8]) -> Result<String, Unreadable> {
    let laid_out = extract_pages_markdown_mem(bytes, None)?.pages;
    // The library withholds a page that is mostly a picture, though it may have a caption or a scanner's text layer.
    let withheld = laid_out.iter().filter(|page| page.needs_ocr).map(|page| (page.page, vec![WHOLE_PAGE]));
    let withheld = Vec::from_iter(withheld);
    let plain = if withheld.is_empty() { Vec::new() } else { extract_text_in_regions_mem(bytes, &withheld)? };
    let mut plain = plain.into_iter().map(|page| page.regions.into_iter().next().and_then(partial_text));
    let pages = laid_out.into_iter().map(|page| if page.needs_ocr { plain.next()? } else { Some(page.markdown) });
    let pages = Vec::from_iter(pages);
    if pages.is_empty() {
        return Err(Unreadable::Damaged("it has no pages".into()));
    }
    if pages.iter().all(Option::is_none) {
        return Err(Unreadable::Scan);
    }
    let headed = pages.iter().zip(1..).map(|(text, number)| {
        let text = text.as_deref().unwrap_or("[No text that can be read: it is blank, a scan or a picture]");
        format!("[Page {number} of {}]\n{}\n", pages.len(), text.trim())
    });
    Ok(Vec::from_iter(headed).join("\n"))
}

fn partial_text(region: RegionText) -> Option<String> {
    let mut text = region.text;
    // The library puts a picture's internal name in its place.
    while let Some((before, after)) = text.split_once("[Image: ") {
        text = format!("{before}{}", after.split_once(']').map_or(after, |(_, rest)| rest));
    }
    let has_words = !region.needs_ocr && !text.trim().is_empty();
    has_words.then(|| format!("[Words in this page's pictures may be missing or wrong]\n{}", text.trim()))
}
