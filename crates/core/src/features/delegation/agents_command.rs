//! `/agents`.

use crate::base::ids::TaskId;
use crate::base::scanner::Scanner;
use crate::state::place::Place;
use crate::step::actor::Step;
use crate::step::command::{Command, Invocation};
use crate::step::sending::Response;
use crate::types::board::Scope;
use crate::types::job::Job;
use crate::types::material::Material;
use crate::types::person::Requester;
use crate::types::reply_to::ReplyTo;
use crate::types::review::Decision;
use crate::types::task::{AgentsAction, Number};
use crate::types::task_request::TaskAction;

/// Format 1's ids are this long. No number is.
const SHORTEST_ID: usize = 8;

pub(crate) enum Agents {
    List,
    /// With its page.
    Board(Scope, usize),
    StopAll,
    /// The words begin with the person, and go on with the note.
    Give(TaskName, String),
    On(TaskName, TaskAction),
}

pub(crate) enum TaskName {
    Number(Number),
    Id(TaskId),
}

impl TaskName {
    pub(crate) fn as_id(word: &str) -> Option<TaskId> {
        let word = word.trim_matches(['`', '#', ':', ',', '.']);
        let is_id = word.len() >= SHORTEST_ID && word.bytes().all(|byte| byte.is_ascii_alphanumeric());
        is_id.then(|| TaskId::new(word.to_lowercase()))
    }

    fn read(words: &mut Scanner<'_>) -> Result<Self, String> {
        let word = words.next().ok_or("Which child?")?;
        Self::as_id(word).map_or_else(|| word.parse().map(TaskName::Number), |id| Ok(TaskName::Id(id)))
    }
}

impl Command for Agents {
    const NAME: &str = "agents";
    const SUMMARY: &str = "See what the children are doing, and correct, stop or pass on their tasks";
    const FORMS: &[(&str, &str)] = &[
        ("mine [PAGE]", "your tasks in every chat. From a group, the answer is private"),
        ("all [PAGE]", "the team's board"),
        ("steer N TEXT", "correct one while it runs. `N` is its number here, or its id from any chat"),
        ("steer N --reopen TEXT", "continue a finished one"),
        ("stop N", "end one, or `all`"),
        ("log N", "read its latest steps"),
        ("result N", "read its whole result"),
        ("diff N", "read its change"),
        ("accept N", "merge its change, or open a pull request"),
        ("discard N", "drop its change, with its branch and worktree"),
        ("retry N [ROUTE]", "run it again"),
        ("retry N [ROUTE] --continue", "have it go on where it stopped, with its files and findings"),
        ("show N", "who has it, and what it waits for"),
        ("give N PERSON [NOTE]", "offer it to a colleague"),
        ("take N", "make it yours. `decline N` turns an offer down"),
    ];

    fn parse(words: &mut Scanner<'_>) -> Result<Self, String> {
        Ok(if words.keyword("steer") {
            let early = words.flag("reopen");
            let task = TaskName::read(words)?;
            let late = words.flag("reopen");
            Agents::On(task, TaskAction::steer(words.rest().into(), early || late))
        } else if words.keyword("stop") {
            if words.keyword("all") { Agents::StopAll } else { Agents::On(TaskName::read(words)?, TaskAction::Stop) }
        } else if words.keyword("log") {
            Agents::On(TaskName::read(words)?, TaskAction::Log)
        } else if words.keyword("result") {
            Agents::On(TaskName::read(words)?, TaskAction::Result)
        } else if words.keyword("diff") {
            Agents::On(TaskName::read(words)?, TaskAction::Diff)
        } else if words.keyword("accept") {
            let task = TaskName::read(words)?;
            let is_hash = |word: &str| word.len() >= 4 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
            let commit = words.take(|word| is_hash(word).then(|| word.to_owned()));
            match words.flag("reopen") {
                true => Agents::On(task, TaskAction::steer(words.rest().into(), true)),
                false => Agents::On(task, TaskAction::Review(Decision::Accept { commit })),
            }
        } else if words.keyword("discard") {
            Agents::On(TaskName::read(words)?, TaskAction::Review(Decision::Discard))
        } else if words.keyword("mine") {
            Agents::Board(Scope::Mine, words.number().unwrap_or(1))
        } else if words.keyword("all") {
            Agents::Board(Scope::All, words.number().unwrap_or(1))
        } else if words.keyword("show") {
            Agents::On(TaskName::read(words)?, TaskAction::Show)
        } else if words.keyword("give") {
            let task = TaskName::read(words)?;
            words.keyword("to");
            Agents::Give(task, words.required("To whom?")?)
        } else if words.keyword("take") {
            Agents::On(TaskName::read(words)?, TaskAction::Take)
        } else if words.keyword("decline") {
            Agents::On(TaskName::read(words)?, TaskAction::Decline)
        } else if words.keyword("retry") {
            let task = TaskName::read(words)?;
            let early = words.flag("continue");
            let route = words.option(&["route"]).map(|(_, route)| route).or_else(|| words.next()).map(str::to_owned);
            let goes_on = early || words.flag("continue");
            Agents::On(task, if goes_on { TaskAction::Continue { route } } else { TaskAction::Retry { route } })
        } else {
            words.keyword("list");
            Agents::List
        })
    }

    fn run(self, place: &mut Step<'_, Place>, invocation: Invocation) -> Result<Response, String> {
        let asker = invocation.asker();
        let Invocation { by, material, mentions, .. } = invocation;
        // The child needs what the steer points at, not all the talk around it.
        let material = Material { lookback: None, ..material };
        match self {
            Agents::List => place.manage(AgentsAction::List, &[by], &asker),
            Agents::Board(scope, page) => {
                place.ask_for_board(scope, page, by)?;
                if scope == Scope::Mine && place.group {
                    return Ok(Response::Text("Your tasks go to your direct chat.".into()));
                }
            }
            Agents::StopAll => place.manage(AgentsAction::Stop(None), &[by], &asker),
            Agents::Give(task, words) => {
                let (to, note) = place.cx.find_person(&words, &mentions, &place.here)?;
                return place.act_on_name(task, TaskAction::Give { to, note: note.into() }, by);
            }
            Agents::On(task, action) => return place.act_on_name(task, action.with(material), by),
        }
        Ok(Response::Deferred)
    }
}

impl Step<'_, Place> {
    pub(crate) fn act_on_name(
        &mut self,
        task: TaskName,
        action: TaskAction,
        by: Requester,
    ) -> Result<Response, String> {
        match task {
            TaskName::Number(number) => {
                let asker = ReplyTo::Person(by.place.clone());
                self.act_on_number(&number, action, &[by], &asker)
            }
            TaskName::Id(id) => {
                self.effect(Job::FindTask { id, action, by });
                Ok(Response::Deferred)
            }
        }
    }
}
