//! What the input may become: a command, its arguments, or a button's command.

use baton_bot_core::command::COMMANDS;

use super::state::Child;

/// Whole argument strings for a command and what has been typed after it.
pub type Complete<'a> = &'a dyn Fn(&str, &str) -> Vec<String>;

/// Whole inputs, which a key steps through.
#[derive(Default)]
pub struct Choices {
    pub all: Vec<String>,
    pub current: Option<usize>,
}

impl Choices {
    pub fn of(all: impl IntoIterator<Item = String>) -> Self {
        Choices { all: all.into_iter().collect(), current: None }
    }

    pub fn completing(typed: &str, children: &[Child], complete: Complete) -> Self {
        let Some(line) = typed.strip_prefix('/') else { return Choices::default() };
        let names = COMMANDS.iter().map(|spec| spec.name);
        let all: Vec<_> = match line.split_once(' ') {
            None => names.map(|name| format!("/{name} ")).collect(),
            Some(("help", _)) => names.map(|name| format!("/help {name}")).collect(),
            Some(("agents", _)) => children.iter().rev().flat_map(actions).collect(),
            Some((name, rest)) => complete(name, rest).iter().map(|rest| format!("/{name} {rest}")).collect(),
        };
        let typed = typed.to_lowercase();
        Choices::of(all.into_iter().filter(|choice| choice.to_lowercase().starts_with(&typed)))
    }

    pub fn step(&mut self, forward: bool) -> Option<&str> {
        let count = self.all.len();
        let next = self.current.map_or(0, |current| current + if forward { 1 } else { count - 1 });
        self.current = next.checked_rem(count);
        Some(&self.all[self.current?])
    }
}

fn actions(child: &Child) -> [String; 3] {
    let other = if child.finished { "retry" } else { "stop" };
    let number = &child.number;
    [format!("/agents log {number}"), steering(child), format!("/agents {other} {number}")]
}

/// The start of the command that steers it.
pub fn steering(child: &Child) -> String {
    format!("/agents steer {} {}", child.number, if child.finished { "--reopen " } else { "" })
}
