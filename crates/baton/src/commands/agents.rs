//! `baton agents`: the tasks of every chat, from outside the running bot.

use std::io::{self, Write};

use anyhow::{Result, ensure};
use baton_bot_api::operations::{GetTask, ListTasks};
use baton_bot_api::{Client, Task};
use baton_bot_core::access::Access;
use baton_bot_core::ids::{ActorId, ChatId, RouteName, UserId};
use baton_bot_core::ports::store::Store;
use baton_bot_core::tasks::{Caller, Conclusion, Stage, TaskFilter, TaskRecord, TaskState, Wait};
use baton_bot_core::text;
use baton_bot_core::time::{self, Time};
use baton_bot_runtime::inspect::{self, ChildView};
use baton_bot_runtime::tasks::{MAX_PAGE, TaskReader};
use baton_bot_runtime::{Backfill, Clock};
use serde::Serialize;

use crate::client::{list_tasks, split};
use crate::config::Config;

#[derive(clap::Args)]
pub struct Options {
    /// Only those that this person has or is offered, such as slack:U0123
    #[arg(long, value_name = "PERSON")]
    owner: Option<String>,
    /// Only those of this chat and its threads, such as slack:C0123
    #[arg(long, conflicts_with = "team")]
    chat: Option<String>,
    /// Only those of this team's chats
    #[arg(long)]
    team: Option<String>,
    /// Only those in this state
    #[arg(long, value_parser = TaskState::ALL.map(TaskState::name))]
    state: Option<String>,
    /// Leave out those that ended more than so many days ago
    #[arg(long)]
    days: Option<u32>,
    /// Print a JSON array, with each task's result
    #[arg(long)]
    json: bool,
}

/// Scripts rely on these names.
#[derive(Serialize)]
struct TaskView {
    #[serde(flatten)]
    child: ChildView,
    owner: String,
    chat_name: Option<String>,
    waits_for: Option<String>,
    result: Option<String>,
    notes: Vec<String>,
}

pub async fn run(options: Options, config: &Config) -> Result<()> {
    let store = baton_bot_store::open(&config.store).await?;
    let access: Access = inspect::read(&*store, &ActorId::access()).await?;
    let reader = operators_reader(&*store, &access, config);
    let mut tasks = options.tasks(&reader).await?;
    if tasks.is_empty() && !Backfill::is_done(&*store).await? {
        let has_children = store.actors("session/").await?.iter().any(ActorId::is_child);
        ensure!(!has_children, "This store's tasks are listed once `baton run` has started on it.");
    }
    tasks.sort_by(|a, b| (&a.place, &a.number).cmp(&(&b.place, &b.number)));
    if options.json {
        let mut views = Vec::new();
        for task in tasks {
            let conclusion = if task.ended.is_some() { reader.find(&task.id()).await?.1.conclusion } else { None };
            views.push(TaskView::of(task, conclusion, reader.now));
        }
        return Ok(writeln!(io::stdout(), "{}", serde_json::to_string_pretty(&views)?)?);
    }
    let mut out = io::stdout().lock();
    if tasks.is_empty() {
        writeln!(out, "No children to list. `/delegate GOAL` in a chat starts one.")?;
    }
    for of_place in tasks.chunk_by(|one, next| one.place == next.place) {
        let name =
            of_place.iter().find_map(|task| task.chat_name.as_ref()).map(|name| format!("  {}", text::line(name, 60)));
        writeln!(out, "{}{}", of_place[0].place, name.unwrap_or_default())?;
        of_place.iter().try_for_each(|task| write_task(&mut out, task, reader.now))?;
    }
    Ok(())
}

/// The tasks that the token reaches.
pub async fn run_remotely(options: Options, client: &Client) -> Result<()> {
    ensure!(options.team.is_none(), "Over BATON_URL a token reaches its own chats, so use --chat and not --team.");
    let state = options.state().map(Into::into);
    let request = ListTasks { state, chat: options.chat, owner: options.owner, after: None };
    let mut tasks = list_tasks(client, request).await?;
    let now = Clock::system().now();
    let days_old = |task: &Task| {
        Some(now.since(task.ended_at.as_ref()?.parse::<jiff::Timestamp>().ok()?.into()).as_secs() / 86_400)
    };
    tasks.retain(|task| days_old(task).zip(options.days).is_none_or(|(age, days)| age < days.into()));
    tasks.reverse();
    tasks.sort_by(|a, b| a.chat.cmp(&b.chat));
    if options.json {
        let mut views = Vec::new();
        for task in tasks {
            let request = GetTask { id: task.id.clone(), wait: None };
            let whole = if task.state.has_ended() { client.call(request, None).await?.value } else { task.clone() };
            views.push(TaskView::from(Task { goal: task.goal, ..whole }));
        }
        return Ok(writeln!(io::stdout(), "{}", serde_json::to_string_pretty(&views)?)?);
    }
    let mut out = io::stdout().lock();
    if tasks.is_empty() {
        writeln!(out, "No children to list. `baton delegate GOAL` starts one.")?;
    }
    for of_chat in tasks.chunk_by(|one, next| one.chat == next.chat) {
        writeln!(out, "{}", text::line(&of_chat[0].chat, 100))?;
        for task in of_chat {
            let standing =
                task.waits_for.as_ref().map_or(task.state.name().into(), |wait| format!("waiting for {wait}"));
            let elapsed = time::spoken(std::time::Duration::from_secs(task.seconds));
            let facts = text::line(&[&*task.id, &standing, &task.owner, &task.route, &elapsed].join(" · "), 200);
            let number = text::line(task.number.as_deref().unwrap_or_default(), 20);
            writeln!(out, "  {number:<4} {}\n       {facts}", text::line(&task.goal, 100))?;
        }
    }
    Ok(())
}

pub fn operators_reader<'a>(store: &'a dyn Store, access: &'a Access, config: &'a Config) -> TaskReader<'a> {
    TaskReader { store, settings: &config.settings, access, now: Clock::system().now(), caller: &Caller::Operator }
}

pub async fn all_tasks(reader: &TaskReader<'_>, filter: &TaskFilter) -> Result<Vec<TaskRecord>> {
    let mut page = reader.list(filter, None, MAX_PAGE).await?;
    let mut tasks = page.items;
    while page.next.is_some() {
        page = reader.list(filter, page.next, MAX_PAGE).await?;
        tasks.append(&mut page.items);
    }
    Ok(tasks)
}

impl Options {
    fn state(&self) -> Option<TaskState> {
        TaskState::ALL.into_iter().find(|state| Some(state.name()) == self.state.as_deref())
    }

    async fn tasks(&self, reader: &TaskReader<'_>) -> Result<Vec<TaskRecord>> {
        let mut filter = TaskFilter { state: self.state(), ..TaskFilter::default() };
        if let Some((realm, id)) = self.owner.as_deref().map(split).transpose()? {
            filter.people = Some(vec![UserId { realm, id: id.into() }]);
        }
        if let Some((platform, chat)) = self.chat.as_deref().map(split).transpose()? {
            filter.chats = Some(vec![reader.access.space_of(&platform, &ChatId::new(chat))]);
        }
        if let Some(team) = &self.team {
            let chats = reader.judge(|cx| cx.chats_of_team(team));
            ensure!(!chats.is_empty(), "No chat in the config has the team {team}.");
            filter.chats = Some(chats);
        }
        let mut tasks = Vec::new();
        for stage in Stage::ALL {
            let days = self.days.filter(|_| stage == Stage::Ended);
            let since = days.map_or(0, |days| reader.now.0.saturating_sub(u64::from(days) * 86_400_000));
            tasks.extend(
                all_tasks(reader, &TaskFilter { stage: Some(stage), since: Time(since), ..filter.clone() }).await?,
            );
        }
        // One may have gone on to its next stage meanwhile.
        tasks.reverse();
        tasks.sort_by_key(TaskRecord::id);
        tasks.dedup_by_key(|task| task.id());
        Ok(tasks)
    }
}

impl TaskView {
    fn of(task: TaskRecord, conclusion: Option<Conclusion>, now: Time) -> Self {
        let child = ChildView {
            id: task.id().to_string(),
            number: task.number.to_string(),
            place: task.place.to_string(),
            requester: task.requester().id.to_string(),
            state: task.ended.map_or(task.state().name(), |(ending, _)| ending.word()),
            finished: task.ended.is_some(),
            seconds: task.elapsed(now).as_secs(),
            tokens: task.spent.usage.total(),
            dollars: (!task.spent.unpriced).then(|| task.spent.microdollars as f64 / 1e6),
            estimated: task.spent.estimated,
            goal: task.goal,
            route: task.route,
            activity: task.activity,
        };
        let (result, notes) =
            conclusion.map(|conclusion| (Some(conclusion.result), conclusion.notes)).unwrap_or_default();
        let waits_for = task.waits_for.as_ref().map(Wait::describe);
        TaskView { child, owner: task.owner.user().to_string(), chat_name: task.chat_name, waits_for, result, notes }
    }
}

impl From<Task> for TaskView {
    fn from(task: Task) -> Self {
        let child = ChildView {
            id: task.id,
            number: task.number.unwrap_or_default(),
            place: task.chat.replacen(':', "/", 1)
                + &task.thread.map(|thread| format!("/{thread}")).unwrap_or_default(),
            requester: task.requester,
            state: task.state.name(),
            finished: task.state.has_ended(),
            seconds: task.seconds,
            tokens: task.tokens,
            dollars: task.dollars,
            estimated: task.estimated,
            goal: task.goal,
            route: RouteName::new(task.route),
            activity: task.activity,
        };
        let Task { owner, chat_name, waits_for, result, notes, .. } = task;
        TaskView { child, owner, chat_name, waits_for, result, notes }
    }
}

fn write_task(out: &mut impl Write, task: &TaskRecord, now: Time) -> io::Result<()> {
    let indent = "  ".repeat(task.number.depth());
    let mut facts = vec![
        task.id().to_string(),
        task.standing_words(),
        text::line(&task.owner.person.name, 30),
        task.route.to_string(),
        time::spoken(task.elapsed(now)),
        task.spent.summary(),
    ];
    facts.extend((!task.activity.is_empty()).then(|| text::line(&task.activity, 45)));
    writeln!(out, "{indent}{:<4} {}\n{indent}     {}", task.number, text::line(&task.goal, 100), facts.join(" · "))
}
