//! Seeded properties of each dialect. The stand-in enforces the limits, and says what is shown and who is pinged.

use baton_bot_core::ids::UserId;
use baton_bot_core::ports::adapter::{Outgoing, Person};
use baton_bot_render::{Block, Kind, parse};
use fastrand::Rng;

use super::bench::{ANA, Bench, Draft};

on_every_platform! {
    any_markdown_fits_keeps_its_characters_and_pings_no_one,
    escaped_text_shows_exactly_as_it_was_typed,
    long_code_is_cut_between_lines_and_stays_code,
    a_command_in_code_can_be_copied,
}

const SEEDS: u64 = 150;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "word", "two words", " ", " ", "\n", "\n", "\n\n", "名前", "🦀", "👩‍🚀", "e\u{301}", "snake_case", "Vec<String>", "a && b",
    "*", "**", "_", "__", "~~", "`", "``", "```", "\n```rust\n", "\n```\n", "\\", "||", "&amp;", "&lt;", "<", ">", "[", "]",
    "\n> ", "\n- ", "\n  - ", "\n3. ", "\n# ", "\n-# ", "\n---\n", "\n\n| A | B |\n|-|-|\n| ", " | ", "<b>", "</a>", "\"",
    "[label](https://a.example/x_(y)?q=1&r=2)", "https://a.example/_a_", "[x](tg://user?id=7)", "tg://user?id=7", "tg", ":",
    "@", "@someone", "@everyone", "<!channel>", "<@1000000002>", "<@U2>", "/", "/new", "/usr/bin", "a@b.example",
];

fn soup(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    // A few pieces each time, so that some texts are one long word, or all marks.
    let pieces: Vec<_> = (0..rng.usize(1..30)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect();
    let count = if seed.is_multiple_of(5) { 1500 } else { 40 };
    (0..rng.usize(..count)).map(|_| pieces[rng.usize(..pieces.len())]).collect()
}

fn visible(text: &str) -> String {
    text.chars().filter(|c| !c.is_whitespace() && !matches!(c, '\u{2060}' | '\u{200b}')).collect()
}

/// Sends every part, and returns what is shown of each.
async fn show(bench: &Bench, markdown: &str) -> Vec<String> {
    let before = bench.board().posts().len();
    for part in bench.adapter.render(markdown) {
        bench.adapter.send(&Draft::new(bench.place(ANA), part).outgoing()).await.unwrap();
    }
    let posts = bench.board().posts().split_off(before);
    assert_eq!(bench.board().violations(), [""; 0], "{markdown:?}");
    assert_eq!(posts.iter().find(|post| !post.pings.is_empty()), None, "{markdown:?}");
    posts.into_iter().map(|post| post.text).collect()
}

async fn any_markdown_fits_keeps_its_characters_and_pings_no_one(bench: Bench) {
    for seed in 0..SEEDS {
        let markdown = soup(seed);
        let shown = visible(&show(&bench, &markdown).await.concat());
        let meant = visible(&parse(&markdown).iter().map(Block::text).collect::<String>());
        let mut rest = shown.chars();
        assert!(meant.chars().all(|c| rest.any(|seen| seen == c)), "seed {seed}: {markdown:?}\n{meant}\n{shown}");
    }
}

async fn escaped_text_shows_exactly_as_it_was_typed(bench: Bench) {
    for seed in 0..SEEDS {
        let typed = soup(seed).lines().map(str::trim).collect::<Vec<_>>().join("\n");
        let escape = |c: char| if c.is_ascii_punctuation() { format!("\\{c}") } else { c.to_string() };
        let shown = show(&bench, &typed.chars().map(escape).collect::<String>()).await;
        assert_eq!(visible(&shown.concat()), visible(&typed), "seed {seed}");
    }
}

async fn long_code_is_cut_between_lines_and_stays_code(bench: Bench) {
    let lines: Vec<_> = (0..200).map(|number| format!("let v{number} = *a < b && c; // @someone _名前_")).collect();
    let markdown = format!("```rust\n{}\n```", lines.join("\n"));
    assert!(matches!(parse(&markdown)[0].kind, Kind::Code { .. }));
    let shown = show(&bench, &markdown).await;
    assert!(shown.len() > 1);
    assert_eq!(shown.join("\n").lines().collect::<Vec<_>>(), lines);

    // The fullest part still has room for a repeat mark and a mention.
    let id = UserId { realm: bench.adapter.id().platform(), id: bench.platform.user_id(1) };
    let person = Person { id, name: "🦀".repeat(128), anonymous: false };
    let draft = bench.draft(ANA, &"x".repeat(10_000));
    bench.adapter.send(&Outgoing { mention: Some(&person), ..draft.in_doubt() }).await.unwrap();
}

async fn a_command_in_code_can_be_copied(bench: Bench) {
    assert_eq!(show(&bench, "Type `/resume AB_12` there").await, ["Type /resume AB_12 there"]);
}
