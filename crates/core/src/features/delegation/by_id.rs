//! Acting on a task from outside its place: its record says where it is, and that place then does it.

use crate::base::ids::SessionId;
use crate::base::text;
use crate::state::place::Place;
use crate::step::actor::Step;
use crate::types::inputs::place::{PlaceInput, SessionUpdate};
use crate::types::inputs::session::{Directive, SessionInput};
use crate::types::person::Requester;
use crate::types::post::{Kind, Post};
use crate::types::reply_to::ReplyTo;
use crate::types::review::review_choices;
use crate::types::task::Number;
use crate::types::task_record::{TaskDetail, TaskRecord};
use crate::types::task_request::{Caller, TaskAction};

impl Step<'_, Place> {
    pub(crate) fn task_found(
        &mut self,
        found: Result<(TaskRecord, TaskDetail), String>,
        action: TaskAction,
        by: Requester,
    ) {
        if let Err(why) = found.and_then(|(task, detail)| self.act_on_record(&task, detail, action, &by)) {
            self.post(&by.place, Post::failure(why));
        }
    }

    fn act_on_record(
        &mut self,
        task: &TaskRecord,
        detail: TaskDetail,
        action: TaskAction,
        by: &Requester,
    ) -> Result<(), String> {
        let is_for_one = self.group && !self.cx.may_see(&Caller::Chat(by.place.clone()), task);
        match action {
            TaskAction::Result | TaskAction::Show => {
                let post = match action {
                    TaskAction::Show => task.in_full(&detail, self.cx.now, &self.cx.zone_of(by)),
                    _ => whole_result(task, detail),
                };
                self.post(&by.place, Post { private_to: is_for_one.then(|| by.user().clone()), ..post });
                if is_for_one {
                    let notice = "That task is not this team's, so the answer goes to your direct chat.";
                    self.post(&by.place, Post::notice(notice));
                }
            }
            action if is_for_one && (action.only_reads() || matches!(action, TaskAction::Decide { .. })) => {
                return Err("That task is not this team's. Ask me in your direct chat.".into());
            }
            action => {
                let by = self.cx.acting_as(&Caller::Person(by.clone()), task, &action);
                let note = SessionUpdate::Act { action, by: by.map_err(|error| error.to_string())?, is_unseen: false };
                self.tell_place(&task.place, PlaceInput::From { session: task.session.clone(), note });
            }
        }
        Ok(())
    }

    pub(crate) fn act_for_program(
        &mut self,
        session: &SessionId,
        action: TaskAction,
        by: Requester,
        asker: &ReplyTo,
    ) -> Result<(), String> {
        match (self.roster.by_session(session).cloned(), action) {
            (Some(child), action) => {
                let notice = notice_of(&action, &by, &child.number);
                self.act_on(&child, action, &[by], asker)?;
                notice.into_iter().for_each(|notice| self.send(Post::notice(notice)));
            }
            (None, TaskAction::Review(decision)) => self.tell_session(session, SessionInput::Review { by, decision }),
            (None, _) => return Err("That task is too old for that.".into()),
        }
        Ok(())
    }

    pub(crate) fn act_from_elsewhere(
        &mut self,
        session: &SessionId,
        action: TaskAction,
        by: Requester,
        is_unseen: bool,
    ) {
        let asker = ReplyTo::Person(by.place.clone());
        let Some(child) = self.roster.by_session(session).cloned() else {
            let input = match action {
                TaskAction::Log => SessionInput::Directive { by, directive: Directive::Log },
                TaskAction::Diff => SessionInput::Diff(asker),
                TaskAction::Review(decision) => SessionInput::Review { by, decision },
                _ => {
                    let id = session.task();
                    let refusal = format!("That task is too old for that. `/agents result {id}` has its result.");
                    return self.answer(&asker, Err(refusal));
                }
            };
            return self.tell_session(session, input);
        };
        let is_news = is_unseen || by.place.channel() != self.here.channel();
        let notice = notice_of(&action, &by, &child.number).filter(|_| is_news);
        let response = self.act_on(&child, action, &[by], &asker);
        if let Some(notice) = notice.filter(|_| response.is_ok()) {
            self.send(Post::notice(notice));
        }
        self.respond(&asker, response);
    }
}

/// What tells a task's chat, unless the action itself does.
fn notice_of(action: &TaskAction, by: &Requester, number: &Number) -> Option<String> {
    let name = text::inline(&by.person.name, 60);
    match action {
        TaskAction::Steer { text, .. } if !text.trim().is_empty() => {
            Some(format!("{name} steered **{number}** from elsewhere: {}", text::inline(text, 300)))
        }
        TaskAction::Retry { .. } | TaskAction::Continue { .. } => {
            Some(format!("{name} retried **{number}** from elsewhere."))
        }
        _ => None,
    }
}

fn whole_result(task: &TaskRecord, detail: TaskDetail) -> Post {
    let goal = text::inline(&task.goal, 70);
    let Some(conclusion) = detail.conclusion else {
        return Post::notice(format!("**{}** {goal} has no result yet. It is {}.", task.number, task.state().name()));
    };
    let ending = conclusion.ending;
    let notes: String = conclusion.notes.iter().map(|note| format!("\n{}", text::inline(note, 800))).collect();
    let header = format!("{} Result of **{}** · {goal} · {}", ending.icon(), task.number, ending.word());
    let change = task.change.as_ref();
    let review = change.and_then(|change| change.review.as_ref());
    let fate =
        review.map(|review| format!("\nIt was {}.", text::inline(&review.fate.words(), 300))).unwrap_or_default();
    let choices = change.filter(|_| review.is_none()).map(|change| review_choices(&task.session, &change.commit));
    Post::new(Kind::Answer, format!("{header}{notes}{fate}\n\n{}", conclusion.result).trim_end())
        .with_choices(choices.into_iter().flatten())
}
