//! The board: which tasks a request is about, and how they are shown on one phone screen.

use std::fmt;

use crate::base::ids::{EffectId, PlaceId, UserId};
use crate::base::text;
use crate::base::time::{self, Time};
use crate::state::place::{Place, PlaceEvent};
use crate::state::session::{CallState, Session};
use crate::step::actor::{Context, Step};
use crate::types::approval::Matter;
use crate::types::board::{
    Board, BoardQuery, BoardRequest, BoardSection, Cost, Count, DirectChats, Scope, WaitingChat,
};
use crate::types::job::Job;
use crate::types::person::{Person, Requester};
use crate::types::post::{Button, Panel, Post};
use crate::types::review::review_choices;
use crate::types::task_record::{Stage, TaskDetail, TaskRecord, Wait};
use crate::types::task_request::{Caller, TaskFilter};
use crate::types::transcript::CallId;

const ROWS: usize = 6;
const ROWS_FOR_A_MODEL: usize = 40;
const ROWS_AT_HOME: usize = 20;
/// A page costs what all those before it do.
const LAST_PAGE: usize = 80;
/// No call is approved unseen, so a longer one gets only a button that shows it.
const SHOWN_CALL_BYTES: usize = 160;
/// Platforms take five, and the last is for the next page.
const BUTTON_ROWS: usize = 4;

impl BoardRequest {
    pub fn for_home(by: Requester) -> Self {
        BoardRequest { scope: Scope::Mine, page: 1, rows: ROWS_AT_HOME, by, group: false }
    }
}

impl Context<'_> {
    pub fn board_query(&self, request: &BoardRequest) -> BoardQuery {
        let person = Caller::Person(request.by.clone());
        let own = TaskFilter { people: Some(self.accounts_of(&person)), ..TaskFilter::default() };
        let query = |caller, filters| BoardQuery { caller, filters, counts_direct_chats: false };
        match request.scope {
            // All who read the group will see it, so it holds no more for an admin.
            Scope::All if request.group => {
                let team = TaskFilter { chats: Some(self.team_of(&request.by.place)), ..TaskFilter::default() };
                query(Caller::Chat(request.by.place.clone()), vec![team])
            }
            Scope::All if self.is_admin(&request.by) => {
                let groups = TaskFilter { group: Some(true), ..TaskFilter::default() };
                let filters = vec![groups, TaskFilter { group: Some(false), ..own }];
                BoardQuery { counts_direct_chats: true, ..query(person, filters) }
            }
            Scope::All | Scope::Mine => query(person, vec![own]),
        }
    }

    fn is_personal(&self, request: &BoardRequest) -> bool {
        request.scope == Scope::Mine || !(request.group || self.is_admin(&request.by))
    }

    fn board_title(&self, request: &BoardRequest) -> String {
        let team = self.setup_of(&request.by.place).and_then(|setup| setup.team.as_ref());
        let title = match team {
            _ if self.is_personal(request) => "Your tasks".into(),
            _ if !request.group => "All tasks".into(),
            Some(team) => format!("Team {}", text::inline(team, 40)),
            None => "This chat's tasks".into(),
        };
        if request.page == 1 { format!("**{title}**") } else { format!("**{title}**, page {}", request.page) }
    }

    pub fn board_panels(&self, board: &Board, request: &BoardRequest) -> Vec<Panel> {
        let words = |text: String| Panel { text, buttons: Vec::new() };
        let viewer = self.is_personal(request).then(|| request.by.user());
        let mut panels = vec![words(self.board_title(request))];
        let link_to = |to: &PlaceId| board.links.iter().find(|(place, _)| place == to).map(|(_, link)| link.as_str());
        panels.extend(board.waiting_chats.iter().map(|chat| words(chat.row(viewer, link_to(&chat.place)))));
        for BoardSection { stage, count, tasks } in &board.sections {
            let heading = match stage {
                Stage::NeedsPerson if viewer.is_some() => "Waiting for you",
                Stage::NeedsPerson => "Waiting for a person",
                Stage::Active => "Running",
                Stage::Ended => "Ended since yesterday",
            };
            panels.push(words(format!("\n**{heading}** · {count}")));
            panels.extend(tasks.iter().map(|task| task.row(viewer, link_to(&task.place), self.now)));
        }
        if board.sections.is_empty() && board.waiting_chats.is_empty() {
            panels.push(words("Nothing waits, runs or has ended since yesterday.".into()));
        }
        panels.push(words(format!("\nSince yesterday, with chats' own turns: {}", board.cost)));
        if let Some(DirectChats { open, ended, cost }) = &board.direct_chats {
            panels.push(words(format!("Others' direct chats: {open} open · {ended} ended · {cost}")));
        }
        panels
    }

    fn board_post(&self, board: &Board, request: &BoardRequest) -> Post {
        let (texts, rows): (Vec<_>, Vec<_>) =
            self.board_panels(board, request).into_iter().map(|panel| (panel.text, panel.buttons)).unzip();
        let mut post = Post::notice(texts.join("\n"));
        post.buttons = rows.into_iter().filter(|row| !row.is_empty()).take(BUTTON_ROWS).collect();
        if board.has_more {
            let scope = if request.scope == Scope::Mine { "mine" } else { "all" };
            let command = format!("agents {scope} {}", request.page + 1);
            post.text += &format!("\nMore: `/{command}`");
            post.buttons.push(vec![Button { label: "More".into(), command }]);
        }
        post
    }
}

fn chat_words(name: Option<&str>, place: &PlaceId, group: bool, link: Option<&str>) -> String {
    let unnamed = format!("{} {}", place.adapter.platform(), if group { "group" } else { "direct chat" });
    let name = text::inline(name.unwrap_or(&unnamed), 30);
    link.map_or(name.clone(), |link| format!("[{name}]({link})"))
}

impl WaitingChat {
    fn row(&self, viewer: Option<&UserId>, link: Option<&str>) -> String {
        let chat = chat_words(self.owner.chat_name.as_deref(), &self.place, self.group, link);
        let name = text::inline(&self.owner.person.name, 30);
        let whose = if viewer == Some(self.owner.user()) { "your".into() } else { format!("{name}'s") };
        format!("\n🔐 In {chat}, the agent waits for {whose} approval: {}", text::inline(&self.call, 80))
    }
}

impl TaskRecord {
    fn icon(&self) -> &'static str {
        match (self.ended, &self.waits_for) {
            _ if self.offer.is_some() => "🤝",
            (Some((ending, _)), _) => ending.icon(),
            (None, Some(Wait::Room | Wait::Task)) => "🕓",
            (None, Some(_)) => "⏸",
            (None, None) => "⏳",
        }
    }

    /// `waiting for an approval`, `done, offered to Ana`.
    pub fn standing_words(&self) -> String {
        let state = match (self.ended, &self.waits_for) {
            (_, Some(Wait::Push(hold))) => format!("pulled by {}", text::line(&hold.holder, 30)),
            (Some((ending, _)), Some(wait)) => format!("{}, waiting for {}", ending.word(), wait.words()),
            (Some((ending, _)), None) => ending.word().into(),
            (None, Some(wait)) => format!("{} for {}", self.state().name(), wait.describe()),
            (None, None) => self.state().name().into(),
        };
        let offered_to = self.offer.as_ref().map(|offer| offer.to.as_ref().map_or("the admins", |person| &person.name));
        offered_to.map_or(state.clone(), |name| format!("{state}, offered to {}", text::line(name, 30)))
    }

    fn chat_words(&self, link: Option<&str>) -> String {
        chat_words(self.chat_name.as_deref(), &self.place, self.group, link)
    }

    fn row(&self, viewer: Option<&UserId>, link: Option<&str>, now: Time) -> Panel {
        let mut facts =
            Vec::from_iter((viewer != Some(self.owner.user())).then(|| text::inline(&self.owner.person.name, 30)));
        facts.push(self.chat_words(link));
        facts.push(text::inline(&self.standing_words(), 100));
        facts.push(if self.ended.is_some() { self.spent.cost() } else { time::spoken(self.elapsed(now)) });
        facts.extend(self.change_facts().iter().map(|fact| text::inline(fact, 40)));
        facts.push(format!("`{}`", self.id()));
        let goal = text::inline(&self.goal, 60);
        let asks = self.asks(SHOWN_CALL_BYTES);
        let mut buttons = asks.buttons;
        // Numbers repeat between chats, so the goal tells one row from another.
        buttons.iter_mut().take(1).for_each(|first| first.label += &format!(": {}", text::line(&self.goal, 16)));
        Panel {
            text: format!("{} **{}** {goal}\n{}{}", self.icon(), self.number, facts.join(" · "), asks.text),
            buttons,
        }
    }

    /// What it wants from a person, with the buttons that answer. A call of more than `room` bytes is left out.
    fn asks(&self, room: usize) -> Panel {
        let id = self.id();
        let button = |label: &str, command: String| Button { label: label.into(), command };
        let (text, buttons) = match (&self.offer, &self.waits_for) {
            (Some(offer), _) => {
                let note = (!offer.note.is_empty()).then(|| format!("\n“{}”", text::inline(&offer.note, room)));
                let buttons =
                    [button("Take", format!("agents take {id}")), button("Decline", format!("agents decline {id}"))];
                (note.unwrap_or_default(), buttons.into())
            }
            (None, Some(Wait::Approval { call: CallId(call), what })) if what.len() <= room => {
                let buttons = vec![
                    button("Approve", format!("approve {id} call={call}")),
                    button("Allow for this task", format!("approve {id} task call={call}")),
                    button("Deny", format!("deny {id} call={call}")),
                ];
                (format!("\n{}", text::block(what)), buttons)
            }
            (None, Some(Wait::Approval { .. })) if room < Wait::MAX_CALL_BYTES => {
                (String::new(), vec![button("Show", format!("agents show {id}"))])
            }
            (None, Some(Wait::Approval { .. })) => {
                ("\nIts request is too long to show here. Its own chat has all of it.".into(), Vec::new())
            }
            (None, Some(Wait::Answer { question })) => {
                (format!("\n❓ {}", text::inline(question, room)), vec![button("Answer", format!("agents steer {id}"))])
            }
            (None, Some(Wait::Review)) => {
                let choices = self.change.iter().flat_map(|change| review_choices(&self.session, &change.commit));
                (String::new(), choices.map(|(label, command)| Button { label, command }).collect())
            }
            _ => Default::default(),
        };
        Panel { text, buttons }
    }

    /// All that its record says, but for the result.
    pub(crate) fn in_full(&self, detail: &TaskDetail, now: Time, zone: &jiff::tz::TimeZone) -> Post {
        let name = |person: &Person| text::inline(&person.name, 60);
        let mut lines = vec![
            format!("{} **{}** {}", self.icon(), self.number, text::inline(&detail.goal, 600)),
            format!("{} · {} · `{}`", name(&self.owner.person), self.chat_words(None), self.id()),
            format!(
                "{} · {} · {}",
                text::inline(&self.standing_words(), 100),
                time::spoken(self.elapsed(now)),
                self.spent.summary()
            ),
        ];
        lines.extend(self.change_facts().iter().map(|fact| text::inline(fact, 200)));
        lines.extend(
            self.earlier_owners.iter().map(|(who, until)| format!("{} had it until {}", name(who), until.stamp(zone))),
        );
        let Panel { text, buttons } = self.asks(Wait::MAX_CALL_BYTES);
        Post {
            buttons: Vec::from_iter((!buttons.is_empty()).then_some(buttons)),
            ..Post::notice(lines.join("\n") + &text)
        }
    }
}

impl fmt::Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.number, if self.goes_on { "+" } else { "" })
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.goes_on { "at least " } else { "" }, self.spent.summary())
    }
}

impl Step<'_, Place> {
    /// Comes last in each commit. A child's request is on its task's record.
    pub(crate) fn record_waiting(&mut self) {
        let bears_on_it = |event: &PlaceEvent| {
            matches!(event, PlaceEvent::Requested(_) | PlaceEvent::Settled(_) | PlaceEvent::Left { .. })
        };
        if !self.has_erased() && !self.emitted().iter().any(bears_on_it) {
            return;
        }
        let waiting = self.requests.iter().find_map(|request| match &request.matter {
            Matter::Call { session, what, .. } if !session.is_child() => Some(WaitingChat {
                place: self.here.clone(),
                space: self.space_id(),
                group: self.group,
                owner: request.owner.clone(),
                call: text::line(what, 80),
            }),
            _ => None,
        });
        match waiting {
            Some(waiting) => self.put_record(waiting.to_record(self.cx.now)),
            None => self.delete_record(WaitingChat::key(&self.here)),
        }
    }

    pub(crate) fn ask_for_board(&mut self, scope: Scope, page: usize, by: Requester) -> Result<(), String> {
        if !(1..=LAST_PAGE).contains(&page) {
            return Err(format!("The board has pages from 1 to {LAST_PAGE}. `baton agents` lists every task."));
        }
        self.effect(Job::ReadBoard(BoardRequest { scope, page, rows: ROWS, by, group: self.group }));
        Ok(())
    }

    pub(crate) fn board_read(&mut self, found: Result<Board, String>, request: &BoardRequest) {
        let private_to = (request.group && request.scope == Scope::Mine).then(|| request.by.user().clone());
        let post = match found {
            Ok(board) => Post { private_to, ..self.cx.board_post(&board, request) },
            Err(why) => Post::failure(format!("I could not read the board: {}", text::inline(&why, 200))),
        };
        self.post(&request.by.place, post);
    }
}

impl Step<'_, Session> {
    /// The model knows what `/agents all` would show here.
    pub(crate) fn list_team(&mut self) -> CallState {
        let by = Requester { place: self.home.clone(), ..self.people().first().cloned().unwrap_or_default() };
        let request = BoardRequest { scope: Scope::All, page: 1, rows: ROWS_FOR_A_MODEL, by, group: self.group };
        CallState::Running(self.effect(Job::ReadBoard(request)))
    }

    pub(crate) fn team_listed(&mut self, effect: EffectId, found: Result<Board, String>, request: &BoardRequest) {
        let Some(call) = self.call_running(effect) else { return };
        let listed = |board: Board| {
            let panels = self.cx.board_panels(&Board { links: Vec::new(), ..board.clone() }, request);
            let more = board.has_more.then(|| "There are more, which `/agents all` pages through.".to_owned());
            Vec::from_iter(panels.into_iter().map(|panel| panel.text).chain(more)).join("\n")
        };
        let answer = found.map(listed);
        self.end_call(call.id, answer);
    }
}
