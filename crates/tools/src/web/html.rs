//! A page as Markdown. The parser builds a tree whose depth the page decides, so it runs only in a confined job.

use baton_bot_core::encoding::text_of;
use htmd::element_handler::{HandlerResult, Handlers};
use htmd::node::Node;
use htmd::options::{BulletListMarker, Options};
use htmd::{Element, HtmlToMarkdown};
use url::Url;

use crate::confined::{Confined, JobError, Work};

/// Links can make the text longer than the page.
const TEXT_BYTES: usize = 4_000_000;

pub async fn readable(confined: &Confined, html: &str, address: &Url) -> Result<String, JobError> {
    Ok(text_of(&confined.run(Work::ReadHtml, format!("{address}\n{html}").as_bytes()).await?))
}

/// The confined job's work. The first line of `input` is the page's address.
pub fn convert(input: &str) -> Result<String, String> {
    let (address, html) = input.split_once('\n').unwrap_or((input, ""));
    let address = Url::parse(address).map_err(|error| error.to_string())?;
    let options = Options {
        bullet_list_marker: BulletListMarker::Dash,
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        pad_table_cells: false,
        bare_pre_as_code_block: true,
        ..Options::default()
    };
    let reader = HtmlToMarkdown::builder()
        .options(options)
        .scripting_enabled(false)
        .skip_tags(vec!["script", "style", "svg", "iframe"])
        .add_handler(vec!["a"], move |handlers: &dyn Handlers, link: &Element| with_address(handlers, link, &address))
        .add_handler(vec!["img", "input"], label)
        .add_handler(vec!["sup", "sub", "del", "s", "button", "option"], marked)
        .add_handler(vec!["tr"], row)
        .add_handler(vec!["pre", "code"], code)
        .build();
    let mut text = unescaped(&reader.convert(html).map_err(|error| error.to_string())?);
    if text.len() > TEXT_BYTES {
        text.truncate(text.floor_char_boundary(TEXT_BYTES));
        text += "\n[The rest of the page is left out]";
    }
    Ok(text)
}

/// A model would copy the backslashes of Markdown's escapes into names and addresses.
fn unescaped(markdown: &str) -> String {
    let mut signs = markdown.chars().peekable();
    let next = || match signs.next()? {
        '\\' => signs.next_if(|sign| sign.is_ascii_punctuation() && *sign != '|').or(Some('\\')),
        other => Some(other),
    };
    std::iter::from_fn(next).collect()
}

/// The library escapes nothing in code, so its backslashes need guarding from [`unescaped`].
fn code(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let code = handlers.fallback(element)?;
    let mut ancestors = std::iter::successors(element.node.parent(), Node::parent);
    let is_nested = ancestors.any(|ancestor| matches!(ancestor.tag_name(), Some("pre" | "code")));
    Some(if is_nested { code } else { code.content.replace('\\', "\\\\").into() })
}

fn content(handlers: &dyn Handlers, element: &Element) -> String {
    handlers.walk_children_content(element.node, element.context)
}

/// The address is whole and unescaped, so that a model can fetch it as it stands.
fn with_address(handlers: &dyn Handlers, link: &Element, page: &Url) -> Option<HandlerResult> {
    let words = content(handlers, link);
    let href = link.node.attr("href").filter(|href| !href.starts_with('#') && !link.context.literal);
    let target = href.and_then(|href| page.join(&href).ok());
    Some(match target.filter(|url| matches!(url.scheme(), "http" | "https" | "mailto")) {
        Some(url) => format!("{} <{url}>{}", words.trim_end(), &words[words.trim_end().len()..]).into(),
        None => words.into(),
    })
}

/// The words that stand for a picture, or are on a form's button.
fn label(_: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let is_button = element.node.attr("type").is_some_and(|kind| matches!(&*kind, "submit" | "button"));
    let words = element.node.attr(if is_button { "value" } else { "alt" }).filter(|words| !words.trim().is_empty())?;
    Some(format!("[{}]", words.trim()).into())
}

/// Words that would change their meaning, or run into their neighbours, as plain text.
fn marked(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let words = content(handlers, element);
    let (before, after) = match element.tag {
        _ if words.trim().is_empty() => return Some(words.into()),
        "sup" => ("^(", ")"),
        "sub" => ("_(", ")"),
        "del" | "s" => ("~~", "~~"),
        _ => ("[", "]"),
    };
    Some(format!("{before}{}{after}", words.trim()).into())
}

/// The library makes a table only where there is a header. Without one, cells would lose their rows.
fn row(handlers: &dyn Handlers, row: &Element) -> Option<HandlerResult> {
    let children = row.node.children();
    let cells = children.iter().filter(|cell| cell.tag_name().is_some());
    let cells = Vec::from_iter(cells.map(|cell| handlers.walk_children_content(&cell, row.context).trim().to_owned()));
    Some(format!("\n{}\n", cells.join(" | ")).into())
}
