//! Takes reasoning and tool syntax out of streamed text, wherever the chunks are cut. Markdown code is left alone.

/// What opens a hidden block, and what closes it.
const BLOCKS: &[(&str, &str)] = &[
    ("<think>", THINK_END),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("[THINK]", "[/THINK]"),
    ("<|channel|>analysis", "<|channel|>final<|message|>"),
    ("<tool_call>", CALL_END),
    ("<function_calls>", "</function_calls>"),
    ("<function=", "</function>"),
    ("[TOOL_CALLS]", "</s>"),
    ("<|python_tag|>", "<|eom_id|>"),
    ("<|tool_calls_section_begin|>", "<|tool_calls_section_end|>"),
    ("<｜tool▁calls▁begin｜>", "<｜tool▁calls▁end｜>"),
];
const THINK_END: &str = "</think>";
const CALL_END: &str = "</tool_call>";

#[derive(Default)]
pub struct Visible {
    /// All that may be shown so far. It neither starts nor ends with white space.
    pub text: String,
    /// The insides of each `<tool_call>` block.
    pub leaked_calls: Vec<String>,
    /// Counts the times that `text` turned out to be reasoning, and was emptied.
    pub retractions: usize,
    undecided: String,
    spaces: String,
    /// The end of the hidden block that we are in, and how much of `undecided` is known not to start it.
    hidden: Option<(&'static str, usize)>,
    /// The length of the run of backticks that opened the code that we are in.
    code: Option<usize>,
    had_block: bool,
}

impl Visible {
    pub fn push(&mut self, more: &str) {
        self.undecided.push_str(more);
        self.decide(false);
    }

    pub fn finish(&mut self) {
        self.decide(true);
        if let Some((CALL_END, _)) = self.hidden.take() {
            self.leaked_calls.push(std::mem::take(&mut self.undecided));
        }
    }

    fn decide(&mut self, last: bool) {
        let mut input = std::mem::take(&mut self.undecided);
        let mut done = 0;
        while let Some(taken) = self.step(&input[done..], last) {
            done += taken;
        }
        input.drain(..done);
        self.undecided = input;
    }

    /// Deals with the start of `rest` and returns its length, or `None` if that takes more text.
    fn step(&mut self, rest: &str, last: bool) -> Option<usize> {
        if let Some((end, searched)) = self.hidden {
            let Some(at) = rest[searched..].find(end).map(|at| searched + at) else {
                self.hidden = Some((end, rest.floor_char_boundary(rest.len().saturating_sub(end.len()))));
                return None;
            };
            if end == CALL_END {
                self.leaked_calls.push(rest[..at].to_owned());
            }
            self.hidden = None;
            return Some(at + end.len());
        }
        let first = rest.chars().next()?;
        if first == '`' {
            let run = rest.find(|c| c != '`').or(last.then_some(rest.len()))?;
            self.code = match self.code {
                None => Some(run),
                open => open.filter(|open| *open != run),
            };
            return Some(self.show(&rest[..run]));
        }
        if first == '\n' {
            self.code = self.code.filter(|run| *run >= 3);
        }
        if self.code.is_none() && matches!(first, '<' | '[') {
            if let Some((start, end)) = BLOCKS.iter().find(|(start, _)| rest.starts_with(start)) {
                (self.hidden, self.had_block) = (Some((*end, 0)), true);
                return Some(start.len());
            }
            if rest.starts_with(THINK_END) {
                // Some chat templates open the block themselves, so all before its end was reasoning.
                if !std::mem::replace(&mut self.had_block, true) {
                    self.text.clear();
                    self.retractions += 1;
                }
                return Some(THINK_END.len());
            }
            if !last && BLOCKS.iter().map(|(start, _)| start).chain([&THINK_END]).any(|mark| mark.starts_with(rest)) {
                return None;
            }
        }
        let mut length = first.len_utf8();
        if !first.is_whitespace() {
            // Ordinary text goes as a run, since a whole reply may come in one piece.
            let run = rest[length..].split(['`', '\n', '<', '[']).next().unwrap_or_default();
            length += run.trim_end().len();
        }
        Some(self.show(&rest[..length]))
    }

    fn show(&mut self, piece: &str) -> usize {
        if piece.trim().is_empty() {
            self.spaces.push_str(piece);
        } else {
            if !self.text.is_empty() {
                self.text.push_str(&self.spaces);
            }
            self.spaces.clear();
            self.text.push_str(piece);
        }
        piece.len()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_blocks_never_show_however_the_text_is_cut() {
        for (written, shown) in [
            ("<think>SECRET é</think>\n\nThe answer", "The answer"),
            ("One <thinking>SECRET</thinking>two\n", "One two"),
            ("Looking.<tool_call>{\"name\": \"SECRET\"}</tool_call>", "Looking."),
            ("Hi <｜tool▁calls▁begin｜>SECRET", "Hi"),
            ("<think>SECRET, never closed", ""),
            ("a < b, [x] and <thin", "a < b, [x] and <thin"),
            (
                "Use `<think>` so:\n```\n<tool_call>\n```\n<think>SECRET</think>",
                "Use `<think>` so:\n```\n<tool_call>\n```",
            ),
            ("a stray ` tick\n<think>SECRET</think>b", "a stray ` tick\nb"),
            ("musing</think>The answer", "The answer"),
        ] {
            let chars: Vec<char> = written.chars().collect();
            for size in 1..=chars.len() {
                let mut visible = Visible::default();
                for chunk in chars.chunks(size) {
                    visible.push(&String::from_iter(chunk));
                    assert!(!visible.text.contains("SECRET"), "{written:?} in pieces of {size}");
                }
                visible.finish();
                assert_eq!(visible.text, shown, "{written:?} in pieces of {size}");
            }
        }
    }
}
