use std::cell::Cell;

use crate::{Block, Dialect, Kind, Message, Plain, parse, render};

fn parts(markdown: &str, limit: usize) -> Vec<String> {
    render(markdown, &Plain(limit)).map(|message| message.markup).collect()
}

#[test]
fn markdown_reads_as_plain_text() {
    let cases = [
        ("one\ntwo\n\n# Three", "one\ntwo\n\nThree"),
        ("a Vec<String> and\n\n<b>", "a Vec<String> and\n\n<b>"),
        (r"\*not bold\* 1\. \<x\>", "*not bold* 1. <x>"),
        ("- a\n  - b\n- [x] c\n\nafter", "• a\n   • b\n• ☑ c\n\nafter"),
        ("3. three\n7. seven", "3. three\n7. seven"),
        ("42.", "42."),
        ("**注意：**明天停水。これは**「大事」**です。**(a)**를", "注意：明天停水。これは「大事」です。(a)를"),
        ("`名**（x`と 2**（3", "名**（xと 2**（3"),
        ("> said\n> twice", "> said\n> twice"),
        ("[the **docs**](https://a.example) [x](tg://user?id=1)", "the docs (https://a.example) x (tg://user?id=1)"),
        ("![](https://a.example/i.png)", "https://a.example/i.png"),
        ("[note]: important", "[note]: important"),
        ("```run this now", "run this now"),
        ("red\u{1b}[31m &#27;!", "red[31m !"),
        ("| A | B |\n|-|-|\n| 名前 | x | y |", "A     B\n----  -----\n名前  x | y"),
        (
            "| Name | Note |\n|-|-|\n| a | a remark that is far too wide for a phone |\n| b | c |",
            "Name: a\nNote: a remark that is far too wide for a phone\n\nName: b\nNote: c",
        ),
    ];
    for (markdown, expected) in cases {
        assert_eq!(parts(markdown, usize::MAX), [expected], "{markdown:?}");
    }
}

#[test]
fn nothing_visible_gives_no_message() {
    for markdown in ["", " \n\t", "```\n```", ">", "\u{7}"] {
        assert!(parts(markdown, 10).is_empty(), "{markdown:?}");
    }
}

#[test]
fn a_bare_address_becomes_a_link() {
    let blocks = parse("see (https://a.example/x_y_?z=1).");
    let links: Vec<_> = blocks[0].spans.iter().filter(|span| span.is_address()).map(|span| &span.text).collect();
    assert_eq!(links, ["https://a.example/x_y_?z=1"]);
}

#[test]
fn cuts_fall_between_blocks_then_lines_then_words_then_characters() {
    assert_eq!(parts("one two\n\nthree four", 14), ["one two", "three four"]);
    assert_eq!(parts("one two\nthree four", 14), ["one two", "three four"]);
    assert_eq!(parts("one two three four", 14), ["one two three", "four"]);
    assert_eq!(parts("see:https://a.example", 20), ["see:", "https://a.example"]);
    assert_eq!(parts("👩‍🚀👩‍🚀👩‍🚀", 7), ["👩‍🚀👩‍🚀", "👩‍🚀"]);
}

#[test]
fn code_keeps_its_language_and_indentation() {
    let code = "```rust\nfn a() {\n    b();\n}\n```";
    assert_eq!(parse(code)[0].kind, Kind::Code { language: "rust".into() });
    assert_eq!(parts(code, 11), ["fn a() {", "    b();\n}"]);
}

#[test]
fn a_long_heading_is_not_repeated_for_each_row() {
    let table = format!("| {} | B |\n|-|-|\n{}", "h".repeat(5000), "| a | b |\n".repeat(100));
    assert!(parts(&table, usize::MAX)[0].len() < 3 * table.len());
}

/// Counts the bytes that it is asked to write.
#[derive(Default)]
struct Counting(Cell<usize>);

impl Dialect for Counting {
    fn markup(&self, blocks: &[Block]) -> String {
        let markup = Plain(0).markup(blocks);
        self.0.set(self.0.get() + markup.len());
        markup
    }

    fn fits(&self, message: &Message) -> bool {
        message.plain.len() <= 500
    }
}

fn work(markdown: &str, parts: usize) -> usize {
    let dialect = Counting::default();
    render(markdown, &dialect).take(parts).for_each(drop);
    dialect.0.get()
}

#[test]
fn ten_times_the_text_takes_ten_times_the_work() {
    for unit in ["x", "word ", "a line\n", "*a* b ", "a block\n\n", "e\u{301}\u{301}", "see https://a.example/b "] {
        let text = unit.repeat(10_000 / unit.len());
        let small = work(&text, usize::MAX);
        let large = work(&text.repeat(10), usize::MAX);
        assert!(large < 11 * small, "{unit:?}: {small} and {large}");
    }
}

#[test]
fn parts_that_are_not_asked_for_are_not_written() {
    let text = "A paragraph of some words.\n\n";
    assert_eq!(work(&text.repeat(100), 1), work(&text.repeat(10_000), 1));
    let line = "word ".repeat(100_000);
    assert!(work(&line, 1) < 3 * line.len());
}

#[test]
fn splitting_loses_nothing_and_every_part_fits() {
    let text = "Some *styled* words, https://a.example/path and 名前 ".repeat(40) + "\n\nshort\n\n" + &"y".repeat(700);
    let visible = |parts: &[String]| parts.concat().replace([' ', '\n'], "");
    for limit in (30..900).step_by(37) {
        let split = parts(&text, limit);
        assert!(visible(&split) == visible(&parts(&text, usize::MAX)), "{limit}");
        assert!(split.iter().all(|part| part.chars().count() <= limit), "{limit}");
    }
}

/// These are also large enough that work which grew with their square would not end.
#[test]
fn parsed_text_grows_with_its_source_and_keeps_its_words() {
    let table = |heading: &str, row: &str, rows| {
        format!("{}|\n{}|\n{}", format!("|{heading}").repeat(100), "|-".repeat(100), format!("{row}|\n").repeat(rows))
    };
    let address = format!("https://a.example/{}", "p".repeat(900));
    for (name, markdown) in [
        ("short rows", table(&"h".repeat(150), "|x", 2500)),
        ("many tables of short rows", (table("h", "|x", 2000) + "\n").repeat(50)),
        ("long headings", table(&"h".repeat(150), &"|x".repeat(100), 100)),
        ("padding", table(&"h".repeat(200), &"|x".repeat(100), 100)),
        ("nested images", "![x".repeat(100_000) + &"](u)".repeat(100_000)),
        ("a styled label", format!("[{}]({address})", "*x* b ".repeat(5000))),
        ("definitions", (0..20_000).map(|n| format!("[x](u{n})\n\n[d{n}]: v\n\n")).collect()),
    ] {
        let spans: Vec<_> = parse(&markdown).into_iter().flat_map(|block| block.spans).collect();
        let bytes: usize =
            spans.iter().map(|span| span.text.len() + span.style.link.as_ref().map_or(0, String::len)).sum();
        assert!(bytes < 5 * markdown.len(), "{name}: {} bytes became {bytes}", markdown.len());
        let kept: usize = spans.iter().map(|span| span.text.matches('x').count()).sum();
        assert_eq!(kept, markdown.replace(&address, "").matches('x').count(), "{name}");
    }
}

#[test]
fn a_feature_matrix_keeps_its_headings() {
    let table =
        format!("{}|\n{}|\n", "|Works without a network".repeat(8), "|-".repeat(8)) + &"|y|y|y|y|y|y|y|y|\n".repeat(60);
    assert_eq!(parts(&table, usize::MAX)[0].matches("Works without a network: y").count(), 8 * 60);
}
