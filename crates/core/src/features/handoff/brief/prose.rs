//! A model's part of a brief, without what belongs in files. Whatever is taken out leaves a note.

use super::compose::{MAX_ROOM, cost};
use crate::base::text;

/// A block up to this size is a command or an error. A longer one is a file's contents.
const SHORT_BLOCK_BYTES: usize = 500;
/// A shorter line may match a file by chance.
const SHORTEST_COPY: usize = 30;
const CODE_LEFT_OUT: &str = "[a long code block is left out]";
const COPY_LEFT_OUT: &str = "[lines copied from a file are left out]";

/// `sources` are the files that the model has seen.
pub(crate) fn own_words(prose: &str, sources: &[&str], room: usize) -> String {
    let is_copied = |line: &str| bare(line).len() >= SHORTEST_COPY && sources.iter().any(|it| it.contains(bare(line)));
    // Each line is looked for in every source, so what cannot fit is not looked at.
    let prose = text::clip(prose, MAX_ROOM);
    let mut lines = prose.lines();
    let mut kept = Vec::new();
    while let Some(line) = lines.next() {
        kept.push(if is_fence(line) {
            let block = Vec::from_iter(lines.by_ref().take_while(|line| !is_fence(line)));
            if block.concat().len() > SHORT_BLOCK_BYTES {
                CODE_LEFT_OUT.into()
            } else if block.len() > 1 && block.iter().any(|line| is_copied(line)) {
                COPY_LEFT_OUT.into()
            } else {
                format!("\n{}\n", indented(block))
            }
        } else if is_copied(line) {
            COPY_LEFT_OUT.into()
        } else {
            // A heading would pass for one of the brief's sections.
            if line.trim_start().starts_with('#') { bare(line) } else { line }.to_owned()
        });
    }
    kept.dedup_by(|line, before| line == before && line == COPY_LEFT_OUT);
    let text = kept.join("\n");
    let fitting = text.len() * room / cost(&text).max(1);
    if fitting >= text.len() { text } else { format!("{}…", &text[..text.floor_char_boundary(fitting)]) }
}

/// As a code block that no line can end.
pub(super) fn indented<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    Vec::from_iter(lines.into_iter().map(|line| format!("    {line}"))).join("\n")
}

fn is_fence(line: &str) -> bool {
    ["```", "~~~"].iter().any(|fence| line.trim_start().starts_with(fence))
}

fn bare(line: &str) -> &str {
    line.trim_start_matches(['-', '*', '>', '#', ' ']).trim_end()
}
