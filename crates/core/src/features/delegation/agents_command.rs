//! `/agents`.

use crate::base::ids::TaskId;
use crate::base::scanner::Scanner;
use crate::state::place::Place;
use crate::step::actor::Step;
use crate::step::command::{Command, Invocation};
use crate::step::sending::Response;
use crate::types::job::Job;
use crate::types::material::Material;
use crate::types::review::Decision;
use crate::types::task::{AgentsAction, Number};
use crate::types::task_request::TaskAction;

/// Format 1's ids are this long. No number is.
const SHORTEST_ID: usize = 8;

pub(crate) enum Agents {
    List,
    StopAll,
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
    const SUMMARY: &str = "See, steer and stop the children that work for this chat";
    const FORMS: &[(&str, &str)] = &[
        ("steer N TEXT", "correct one while it runs. `N` is its number here, or its id from any chat"),
        ("steer N --reopen TEXT", "continue a finished one"),
        ("stop N", "end one, or `all`"),
        ("log N", "read its latest steps"),
        ("result N", "read its whole result"),
        ("diff N", "read its change"),
        ("accept N", "merge its change, or open a pull request"),
        ("discard N", "drop its change, with its branch and worktree"),
        ("retry N [ROUTE]", "run it again"),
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
        } else if words.keyword("retry") {
            let task = TaskName::read(words)?;
            let route = words.option(&["route"]).map(|(_, route)| route).or_else(|| words.next());
            Agents::On(task, TaskAction::Retry { route: route.map(str::to_owned) })
        } else {
            words.keyword("list");
            Agents::List
        })
    }

    fn run(self, place: &mut Step<'_, Place>, invocation: Invocation) -> Result<Response, String> {
        let asker = invocation.asker();
        let Invocation { by, material, .. } = invocation;
        // The child needs what the steer points at, not all the talk around it.
        let material = Material { lookback: None, ..material };
        match self {
            Agents::List => place.manage(AgentsAction::List, &[by], &asker),
            Agents::StopAll => place.manage(AgentsAction::Stop(None), &[by], &asker),
            Agents::On(TaskName::Number(number), action) => {
                return place.act_on_number(&number, action.with(material), &[by], &asker);
            }
            Agents::On(TaskName::Id(id), action) => {
                place.effect(Job::FindTask { id, action: action.with(material), by });
            }
        }
        Ok(Response::Deferred)
    }
}
