//! Markdown as a tree for the page to draw. Its tags come from a fixed list, and whatever was written stays text.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde::Serialize;

/// What lies deeper keeps its words and loses its form.
const MAX_DEPTH: usize = 24;
/// A reference can repeat an address any number of times.
const MAX_LINKS: usize = 2_000;
const MAX_LINK_BYTES: usize = 2_000;
/// The page has the first two levels for itself.
const HEADINGS: [&str; 6] = ["h3", "h4", "h5", "h6", "h6", "h6"];

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Node {
    Text(String),
    Element(Element),
}

#[derive(Debug, Default, Serialize)]
pub struct Element {
    tag: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    href: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    start: Option<u64>,
    children: Vec<Node>,
}

#[derive(Default)]
struct Tree {
    roots: Vec<Node>,
    open: Vec<Element>,
    too_deep: usize,
    links: usize,
}

pub fn parse(markdown: &str) -> Vec<Node> {
    let mut options = Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    options.set(Options::ENABLE_TABLES, baton_bot_render::cells_are_in_proportion(markdown));
    let mut tree = Tree::default();
    Parser::new_ext(markdown, options).for_each(|event| tree.read(event));
    tree.roots
}

impl Tree {
    fn read(&mut self, event: Event<'_>) {
        let leaf = |tag, children| Node::Element(Element { tag, children, ..Element::default() });
        let node = match event {
            Event::Start(_) if self.open.len() == MAX_DEPTH => return self.too_deep += 1,
            Event::End(_) if self.too_deep > 0 => return self.too_deep -= 1,
            Event::Start(tag) => return self.begin(tag),
            Event::End(_) => match self.open.pop() {
                Some(element) => Node::Element(element),
                None => return,
            },
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => Node::Text(text.into_string()),
            Event::Code(code) => leaf("code", vec![Node::Text(code.into_string())]),
            Event::SoftBreak | Event::HardBreak => leaf("br", Vec::new()),
            Event::Rule => leaf("hr", Vec::new()),
            Event::TaskListMarker(is_done) => Node::Text(if is_done { "☑ " } else { "☐ " }.into()),
            _ => return,
        };
        self.open.last_mut().map_or(&mut self.roots, |parent| &mut parent.children).push(node);
    }

    fn begin(&mut self, tag: Tag<'_>) {
        let mut element = Element::default();
        element.tag = match tag {
            Tag::Paragraph => "p",
            Tag::Heading { level, .. } => HEADINGS[level as usize - 1],
            Tag::BlockQuote(_) => "blockquote",
            Tag::CodeBlock(_) | Tag::HtmlBlock => "pre",
            Tag::List(None) => "ul",
            Tag::List(start) => {
                element.start = start;
                "ol"
            }
            Tag::Item => "li",
            Tag::Table(_) => "table",
            Tag::TableHead | Tag::TableRow => "tr",
            Tag::TableCell => "td",
            Tag::Emphasis => "em",
            Tag::Strong => "strong",
            Tag::Strikethrough => "del",
            // A picture is never fetched, as its address could carry data away.
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } if is_web(&dest_url) && self.links < MAX_LINKS => {
                self.links += 1;
                element.href = Some(dest_url.into_string());
                "a"
            }
            _ => "span",
        };
        self.open.push(element);
    }
}

pub fn is_web(address: &str) -> bool {
    address.len() <= MAX_LINK_BYTES && (address.starts_with("https://") || address.starts_with("http://"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn markup_stays_text_and_only_web_addresses_are_links() {
        let tree = parse("<b>a</b> [b](javascript:c) ![d](https://example.com/e)");
        let children = json!([
            "<b>", "a", "</b>", " ",
            { "tag": "span", "children": ["b"] }, " ",
            { "tag": "a", "href": "https://example.com/e", "children": ["d"] },
        ]);
        assert_eq!(json!(tree), json!([{ "tag": "p", "children": children }]));
    }

    #[test]
    fn deep_nesting_is_flattened_and_keeps_its_words() {
        let tree = json!(parse(&format!("{} deep\n\nafter", ">".repeat(10_000)))).to_string();
        assert_eq!(tree.matches("blockquote").count(), MAX_DEPTH);
        assert!(tree.contains("deep") && tree.contains("after"));
    }
}
