//! Draws the state, at any size.

use baton_bot_core::{text, time};
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, List, ListState};
use unicode_width::UnicodeWidthStr;

use super::markdown::{self, wrap};
use super::state::{Child, Scroll, State};

const PROMPT: &str = "› ";
const WELCOME: &str = "**Baton.** Say anything, or start a child in the background with `/delegate GOAL`. \
                       `/help` lists the commands.";

pub fn draw(state: &mut State, frame: &mut Frame, colour: bool) {
    let [body, foot] = Layout::vertical([Fill(1), Length((frame.area().height > 3).into())]).areas(frame.area());
    if state.roster_is_open {
        roster(state, frame, body);
    } else {
        chat(state, frame, body);
    }
    frame.render_widget(footer(state, foot.width.into()), foot);
    if !colour {
        frame.buffer_mut().content.iter_mut().for_each(|cell| cell.fg = Color::Reset);
    }
}

fn rule<'a>(title: impl Into<Line<'a>>) -> Block<'a> {
    Block::new().borders(Borders::TOP).border_style(Style::new().dim()).title(title)
}

/// So many rows, but at most this share of the area.
fn rows_within(wanted: usize, area: Rect, share: u16) -> u16 {
    u16::try_from(wanted).unwrap_or(u16::MAX).min((area.height / share).max(1))
}

fn chat(state: &mut State, frame: &mut Frame, area: Rect) {
    let width = usize::from(area.width);
    let margin = PROMPT.width();
    let (rows, (cursor_row, cursor_column)) = state.editor.rows(width.saturating_sub(margin));
    let running: Vec<_> = state.children.iter().filter(|child| !child.finished).collect();
    let heights = [rows_within(running.len(), area, 4), rows_within(rows.len(), area, 3)];
    let [messages, strip, divider, input] =
        Layout::vertical([Fill(1), Length(heights[0]), Length((area.height > 3).into()), Length(heights[1])])
            .areas(area);

    let welcome = if state.transcript.is_empty() { WELCOME } else { "" };
    let mut head = markdown::lines(&format!("{welcome}\n\n{}", state.notice), width);
    head.push(Line::default());
    let lines = Vec::from_iter(head.iter().chain(state.transcript.lines(width)));
    window(&lines, &mut state.scroll, frame, messages);

    for (child, row) in running.iter().zip(strip.rows()) {
        frame.render_widget(child_line(child, width), row);
    }
    let hidden = running.len().saturating_sub(strip.height.into());
    let notes = [
        (hidden > 0).then(|| format!("{hidden} more running")),
        state.typing_until.map(|_| "thinking…".into()),
        state.scroll.is_held().then(|| "more below".into()),
    ];
    frame.render_widget(rule(String::from_iter(notes.iter().flatten().map(|note| format!("─ {note} ")))), divider);

    let first = (cursor_row + 1).saturating_sub(input.height.into());
    for ((index, text), row) in rows.iter().enumerate().skip(first).zip(input.rows()) {
        frame.render_widget(Line::from_iter([if index == 0 { PROMPT } else { "  " }.cyan(), text.into()]), row);
        if index == cursor_row && state.outbox.is_some() {
            frame.set_cursor_position((u16::try_from(margin + cursor_column).unwrap_or(row.width), row.y));
        }
    }
}

fn roster(state: &mut State, frame: &mut Frame, area: Rect) {
    let width = usize::from(area.width);
    let [list, log] = Layout::vertical([Length(1 + rows_within(state.children.len(), area, 3)), Fill(1)]).areas(area);
    let children = List::new(state.children.iter().map(|child| child_line(child, width)));
    let children = children.block(rule("─ Children ")).highlight_style(Style::new().reversed());
    frame.render_stateful_widget(children, list, &mut ListState::default().with_selected(state.picked()));

    let (heading, words) = match state.picked().map(|index| &state.children[index]) {
        Some(child) => (rule(format!("─ Log of {} ", child.number)), state.log.trim_end()),
        None => (Block::new(), "No children here yet. /delegate GOAL starts one."),
    };
    frame.render_widget(&heading, log);
    let lines = wrap(&[words.into()], &Span::raw(""), width);
    window(&Vec::from_iter(&lines), &mut state.scroll, frame, heading.inner(log));
}

fn window(lines: &[&Line], scroll: &mut Scroll, frame: &mut Frame, area: Rect) {
    let top = scroll.top(lines.len(), area.height.into());
    lines.iter().skip(top).zip(area.rows()).for_each(|(line, row)| frame.render_widget(*line, row));
}

/// `2 profile the build · 41 s · reading main.rs`
fn child_line(child: &Child, width: usize) -> Line<'static> {
    let doing = if child.finished || child.activity.is_empty() { child.state } else { &child.activity };
    Line::from_iter([
        format!("{} ", child.number).cyan().bold(),
        text::line(&child.goal, (width * 2 / 5).max(4)).into(),
        format!(" · {} · {}", time::spoken(child.elapsed), text::line(doing, width)).dim(),
    ])
}

/// The choices for the input, or else the keys that are of use now.
fn footer(state: &State, width: usize) -> Line<'_> {
    let choices = &state.choices;
    let empty = state.editor.text().is_empty();
    let hints: &[&str] = match () {
        () if state.roster_is_open => &["Esc back", "↑↓ pick", "s steer", "x stop", "PgUp earlier"],
        () if state.outbox.is_none() => &["Finishing…", "Ctrl+C leaves the rest for the next start"],
        () if !choices.all.is_empty() => {
            let shown = choices.all.iter().enumerate().skip(choices.current.unwrap_or_default().saturating_sub(1));
            let mark =
                |index| if Some(index) == choices.current { Style::new().reversed() } else { Style::new().dim() };
            return shown.flat_map(|(index, choice)| [Span::styled(choice.trim(), mark(index)), "  ".into()]).collect();
        }
        () if empty && state.transcript.buttons().next().is_some() => {
            &["Tab buttons", "Ctrl+T children", "Ctrl+C leave"]
        }
        () if empty => &["/ commands", "Ctrl+T children", "Ctrl+C leave"],
        () => &["Enter send", "Ctrl+J new line", "Ctrl+C clear"],
    };
    let mut fitting = (1..=hints.len()).rev().map(|count| hints[..count].join(" · "));
    fitting.find(|line| line.width() <= width).unwrap_or_default().dim().into()
}
