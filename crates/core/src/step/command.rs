//! The shape of a chat command. Its parser, `/help`, completion and each platform's menu follow from one declaration.

use crate::base::ids::SessionId;
use crate::base::scanner::Scanner;
use crate::base::text;
use crate::state::place::Place;
use crate::step::actor::Step;
use crate::step::sending::Response;
use crate::types::material::Material;
use crate::types::people::Mention;
use crate::types::person::Requester;
use crate::types::reply_to::ReplyTo;
use crate::types::settings::Settings;

/// A command with its arguments read.
pub(crate) trait Command: Sized + 'static {
    /// Lower-case letters, which every platform accepts.
    const NAME: &'static str;
    /// At most 100 characters, which every menu accepts.
    const SUMMARY: &'static str;
    /// Each way to write its arguments, with what that does.
    const FORMS: &'static [(&'static str, &'static str)] = &[];
    const SUGGESTIONS: Option<Suggestions> = None;

    /// Takes the words that it understands. Any that are left are refused.
    fn parse(words: &mut Scanner<'_>) -> Result<Self, String>;

    fn run(self, place: &mut Step<'_, Place>, invocation: Invocation) -> Result<Response, String>;
}

/// Gives whole argument strings.
pub(crate) type Suggestions = fn(&Settings) -> Vec<String>;

/// Any command, ready to run.
pub(crate) type Parsed = Box<dyn FnOnce(&mut Step<'_, Place>, Invocation) -> Result<Response, String>>;

/// Who gave a command, and what came with it.
pub(crate) struct Invocation {
    pub by: Requester,
    pub material: Material,
    /// The child that wrote the message which the command replies to.
    pub about: Option<SessionId>,
    pub mentions: Vec<Mention>,
}

impl Invocation {
    pub fn asker(&self) -> ReplyTo {
        ReplyTo::Person(self.by.place.clone())
    }
}

/// A command as a row of the table.
#[derive(Debug, Clone, Copy)]
pub struct CommandSpec {
    pub name: &'static str,
    pub summary: &'static str,
    /// Each way to write its arguments, with what that does. Empty for a command that takes none.
    pub forms: &'static [(&'static str, &'static str)],
    /// [`crate::ports::adapter::Intake::complete`] has suggestions for its arguments.
    pub completes: bool,
    /// In `/help`, it stands above this command and those after it.
    pub(crate) heading: Option<&'static str>,
    pub(crate) suggestions: Option<Suggestions>,
    pub(crate) parse: fn(&str) -> Result<Parsed, String>,
}

impl CommandSpec {
    pub(crate) const fn of<C: Command>() -> Self {
        CommandSpec {
            name: C::NAME,
            summary: C::SUMMARY,
            forms: C::FORMS,
            completes: C::SUGGESTIONS.is_some(),
            heading: None,
            suggestions: C::SUGGESTIONS,
            parse: |arguments| {
                let command = parse_all::<C>(arguments)?;
                Ok(Box::new(|place, invocation| command.run(place, invocation)))
            },
        }
    }

    pub(crate) const fn under(self, heading: &'static str) -> Self {
        CommandSpec { heading: Some(heading), ..self }
    }

    pub(crate) fn usage(&self) -> String {
        let forms = self.forms.iter().map(|(arguments, does)| format!("\n- `/{} {arguments}` {does}", self.name));
        format!("`/{}` {}{}", self.name, self.summary, forms.collect::<String>())
    }
}

pub(crate) fn parse_all<C: Command>(arguments: &str) -> Result<C, String> {
    let mut words = Scanner::new(arguments);
    let command = C::parse(&mut words)?;
    match words.rest() {
        "" => Ok(command),
        extra => Err(format!("I did not understand “{}”.", text::inline(extra, 60))),
    }
}
