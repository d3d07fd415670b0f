//! Markdown to blocks. Whatever a chat cannot show as markup stays as visible text.

use std::collections::HashSet;
use std::mem::take;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use crate::block::{Block, Kind, Span, Style, slice};
use crate::cjk;
use crate::table::{self, Row, Tables};

/// A longer address is shown as text, which can be split.
const LONGEST_ADDRESS: usize = 1000;
/// Each span of a link's label repeats the address, so those past this many are no part of the link.
const MOST_LINKED_SPANS: usize = 32;
const LONGEST_LANGUAGE: usize = 20;
const DEEPEST_INDENT: usize = 6;

pub fn parse(markdown: &str) -> Vec<Block> {
    let source: String = markdown.replace("\r\n", "\n").replace('\r', "\n").chars().filter(is_shown).collect();
    let source = cjk::free_asterisks(&source);
    let mut options = Options::ENABLE_STRIKETHROUGH | Options::ENABLE_TASKLISTS;
    options.set(Options::ENABLE_TABLES, table::cells_are_in_proportion(&source));
    let mut events = Parser::new_ext(&source, options).into_offset_iter();
    let mut reader = Reader { source: &source, tables: Tables::for_text(&source), ..Reader::default() };
    for (event, range) in events.by_ref() {
        reader.read(event, range);
    }

    // `[note]: important` defines a link, and would vanish if nothing used it.
    let definitions = events.reference_definitions().iter().map(|(_, definition)| definition);
    let mut unused: Vec<_> = definitions.filter(|definition| !reader.addresses.contains(&*definition.dest)).collect();
    unused.sort_by_key(|definition| definition.span.start);
    for definition in unused {
        reader.write(&source[definition.span.clone()]);
        reader.end_text();
    }
    reader.blocks
}

fn is_shown(c: &char) -> bool {
    !c.is_control() || matches!(c, '\n' | '\t')
}

#[derive(Default)]
struct Reader<'a> {
    source: &'a str,
    blocks: Vec<Block>,
    /// The block being read.
    spans: Vec<Span>,
    tight: bool,
    /// How many spans so far had more than white space.
    visible_spans: usize,
    /// The open inline styles but for links, innermost last.
    styles: Vec<Style>,
    links: Vec<OpenLink>,
    addresses: HashSet<String>,
    quotes: usize,
    lists: usize,
    /// List markers that wait for their item's first words.
    marker: String,
    fence_info: String,
    rows: Vec<Row>,
    cell_end: usize,
    tables: Tables,
}

struct OpenLink {
    address: String,
    is_safe: bool,
    /// Where in `spans` its label starts.
    first_span: usize,
    visible_spans_before: usize,
}

impl Reader<'_> {
    fn read(&mut self, event: Event, range: Range<usize>) {
        match event {
            Event::Start(tag) => self.start(tag, range),
            Event::End(tag) => self.end(tag, range),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => self.write(&text),
            Event::Code(text) => self.push(&text, Style { code: true, ..self.linked_style() }),
            Event::SoftBreak | Event::HardBreak => self.write("\n"),
            Event::TaskListMarker(done) => self.write(if done { "☑ " } else { "☐ " }),
            Event::Rule => {
                self.end_text();
                self.write("———");
                self.end_text();
            }
            Event::InlineMath(_) | Event::DisplayMath(_) | Event::FootnoteReference(_) => {
                self.write(&self.source[range]);
            }
        }
    }

    fn start(&mut self, tag: Tag, range: Range<usize>) {
        match tag {
            Tag::Emphasis => self.styles.push(Style { italic: true, ..self.style() }),
            Tag::Strong => self.styles.push(Style { bold: true, ..self.style() }),
            Tag::Strikethrough => self.styles.push(Style { struck: true, ..self.style() }),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => self.links.push(OpenLink {
                address: dest_url.to_string(),
                is_safe: is_safe_address(&dest_url),
                first_span: self.spans.len(),
                visible_spans_before: self.visible_spans,
            }),
            Tag::TableHead | Tag::TableRow => {
                self.rows.push(Row::new());
                self.cell_end = range.start;
            }
            Tag::TableCell => {}
            block => {
                self.end_text();
                self.start_block(block, range);
            }
        }
    }

    fn start_block(&mut self, tag: Tag, range: Range<usize>) {
        match tag {
            Tag::Heading { .. } => self.styles.push(Style { bold: true, ..Style::default() }),
            Tag::BlockQuote(_) => self.quotes += 1,
            Tag::List(_) => self.lists += 1,
            Tag::Item => {
                // The writer's own number stays, since it may name something.
                let item = self.source[range].trim_start();
                let digits = item.bytes().take_while(u8::is_ascii_digit).count();
                if self.marker.is_empty() {
                    self.marker = "   ".repeat(self.lists.saturating_sub(1).min(DEEPEST_INDENT));
                }
                self.marker += item.get(..=digits).filter(|_| digits > 0).unwrap_or("•");
                self.marker.push(' ');
            }
            Tag::CodeBlock(kind) => {
                self.end_item();
                if let CodeBlockKind::Fenced(info) = kind {
                    self.fence_info = info.to_string();
                }
            }
            Tag::Table(_) => self.end_item(),
            _ => {}
        }
    }

    fn end(&mut self, tag: TagEnd, range: Range<usize>) {
        match tag {
            TagEnd::Emphasis | TagEnd::Strong | TagEnd::Strikethrough => drop(self.styles.pop()),
            TagEnd::Link | TagEnd::Image => self.end_link(),
            TagEnd::CodeBlock => self.end_code(),
            TagEnd::Item => self.end_item(),
            TagEnd::List(_) => {
                self.lists -= 1;
                self.tight &= self.lists > 0;
            }
            TagEnd::BlockQuote(_) => {
                self.end_text();
                self.quotes -= 1;
            }
            TagEnd::TableCell => {
                let cell = with_addresses(take(&mut self.spans));
                self.rows.last_mut().into_iter().for_each(|row| row.push(cell.clone()));
                self.cell_end = range.end;
            }
            TagEnd::TableRow => {
                // The parser drops cells that have no heading, as after a `|` in a cell's text.
                let rest = self.source.get(self.cell_end..range.end).unwrap_or_default();
                let rest = rest.trim_end().trim_end_matches('|').trim_end();
                let last = self.rows.last_mut().and_then(|row| row.last_mut());
                if let Some(cell) = last.filter(|_| !rest.is_empty()) {
                    cell.push(Span::unstyled(format!(" {rest}").replace(cjk::FILLER, "")));
                }
            }
            TagEnd::Table => self.tables.lay_out(&take(&mut self.rows)).into_iter().for_each(|block| self.add(block)),
            TagEnd::TableHead => {}
            _ => {
                self.styles.clear();
                self.end_text();
            }
        }
    }

    fn style(&self) -> Style {
        self.styles.last().cloned().unwrap_or_default()
    }

    fn linked_style(&self) -> Style {
        let link = self.links.last();
        let link = link.filter(|link| link.is_safe && self.spans.len() < link.first_span + MOST_LINKED_SPANS);
        Style { link: link.map(|link| link.address.clone()), ..self.style() }
    }

    fn write(&mut self, text: &str) {
        self.push(text, self.linked_style());
    }

    fn push(&mut self, text: &str, style: Style) {
        // An entity such as `&#27;` can still make a control character.
        let text: String = text.chars().filter(is_shown).collect();
        if !text.is_empty() {
            self.visible_spans += usize::from(!text.trim().is_empty());
            self.spans.push(Span { text, style });
        }
    }

    fn end_link(&mut self) {
        let Some(OpenLink { address, is_safe, first_span, visible_spans_before }) = self.links.pop() else { return };
        let label = self.spans.iter().skip(first_span).flat_map(|span| span.text.bytes());
        if self.visible_spans == visible_spans_before {
            self.push(&address, Style { link: is_safe.then(|| address.clone()), ..self.style() });
        } else if !is_safe && !address.is_empty() && label.ne(address.bytes()) {
            self.write(&format!(" ({address})"));
        }
        self.addresses.insert(address);
    }

    fn end_item(&mut self) {
        if self.spans.is_empty() && !self.marker.is_empty() {
            self.spans.push(Span::unstyled(take(&mut self.marker)));
        }
        self.end_text();
    }

    fn end_text(&mut self) {
        if self.spans.is_empty() {
            return;
        }
        let marker = Some(take(&mut self.marker)).filter(|marker| !marker.is_empty()).map(Span::unstyled);
        let spans = with_addresses(marker.into_iter().chain(take(&mut self.spans)).collect());
        let kind = if self.quotes > 0 { Kind::Quote } else { Kind::Text };
        self.add(Block { kind, spans, tight: false });
    }

    fn end_code(&mut self) {
        let info: String = take(&mut self.fence_info).chars().filter(is_shown).collect();
        let code: String = take(&mut self.spans).into_iter().map(|span| span.text).collect();
        let word = |c: char| c.is_ascii_alphanumeric() || "+-#.".contains(c);
        let (language, code) = if info.is_empty() || info.len() <= LONGEST_LANGUAGE && info.chars().all(word) {
            (info, code)
        } else {
            (String::new(), format!("{info}\n{code}"))
        };
        self.add(Block { kind: Kind::Code { language }, spans: vec![Span::unstyled(code)], tight: false });
    }

    fn add(&mut self, block: Block) {
        if !block.is_blank() {
            let spans = slice(&block.spans, 0, block.text().trim_end().len());
            self.blocks.push(Block { kind: block.kind, spans, tight: self.tight });
            self.tight = self.lists > 0;
        }
    }
}

fn is_safe_address(address: &str) -> bool {
    let rest = address.strip_prefix("https://").or_else(|| address.strip_prefix("http://"));
    rest.is_some_and(|rest| rest.starts_with(char::is_alphanumeric))
        && address.len() <= LONGEST_ADDRESS
        && !address.contains(ends_address)
}

fn ends_address(c: char) -> bool {
    c.is_whitespace() || c.is_control() || "<>\"`\\".contains(c)
}

/// Joins neighbours of one style, then makes links of bare addresses, which escaping would break.
fn with_addresses(spans: Vec<Span>) -> Vec<Span> {
    let mut found = Vec::new();
    for run in spans.chunk_by(|a, b| a.style == b.style) {
        let text: String = run.iter().map(|span| span.text.as_str()).collect();
        let style = &run[0].style;
        let mut written = 0;
        let mut searched = 0;
        for (start, _) in text.match_indices("http").filter(|_| !style.code && style.link.is_none()) {
            if start < searched {
                continue;
            }
            let word = text[start..].split(ends_address).next().unwrap_or_default();
            searched = start + word.len();
            let paired = word.contains('(');
            let address = word.trim_end_matches(|c| ".,:;!?'*]".contains(c) || c == ')' && !paired);
            if is_safe_address(address) {
                found.push(Span { text: text[written..start].to_owned(), style: style.clone() });
                found.push(Span { text: address.into(), style: Style { link: Some(address.into()), ..style.clone() } });
                written = start + address.len();
            }
        }
        found.push(Span { text: text[written..].to_owned(), style: style.clone() });
    }
    found.retain(|span| !span.text.is_empty());
    found
}
