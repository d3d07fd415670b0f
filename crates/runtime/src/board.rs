//! Reads a board from the records.

use std::time::Duration;

use baton_bot_core::ids::{PlaceId, UserId};
use baton_bot_core::ports::records::Listing;
use baton_bot_core::ports::store::StoreError;
use baton_bot_core::tasks::{
    Board, BoardQuery, BoardRequest, BoardSection, Caller, Cost, Count, DirectChats, Stage, TaskFilter, TaskRecord,
    WaitingChat,
};
use baton_bot_core::time::Time;
use futures::future::{join_all, try_join_all};

use crate::tasks::TaskReader;
use crate::util::services::Adapters;

/// Of each section.
const COUNTED: usize = 99;
/// Such a request lasts only minutes, so there are few.
const WAITING_CHATS: usize = 5;
/// A board does without the links that a platform is slow to give.
const LINK_WITHIN: Duration = Duration::from_secs(1);

impl TaskReader<'_> {
    /// The request says whose rights count, whoever this reader's caller is.
    pub async fn board(&self, request: &BoardRequest) -> Result<Board, StoreError> {
        let BoardQuery { caller, filters, counts_direct_chats } = self.judge(|cx| cx.board_query(request));
        let reader = TaskReader { caller: &caller, ..*self };
        let mut to_skip = request.page.saturating_sub(1) * request.rows;
        let mut room = request.rows;
        let limit = COUNTED.max(to_skip + room);
        let mut board = Board { cost: reader.cost(&filters, &[]).await?, ..Board::default() };
        for filter in filters.iter().filter(|_| request.page == 1) {
            board.waiting_chats.extend(reader.waiting_chats(filter).await?);
        }
        for stage in Stage::ALL {
            let (all, count) = reader.section(&filters, stage, limit, &[]).await?;
            let tasks = Vec::from_iter(all.into_iter().skip(to_skip).take(room));
            board.has_more |= count.goes_on || count.number > to_skip + room;
            to_skip = to_skip.saturating_sub(count.number);
            room -= tasks.len();
            board.sections.extend((count.number > 0).then_some(BoardSection { stage, count, tasks }));
        }
        if counts_direct_chats {
            let own = self.judge(|cx| cx.accounts_of(&caller));
            board.direct_chats = TaskReader { caller: &Caller::Operator, ..*self }.direct_chats(&own).await?;
        }
        Ok(board)
    }

    async fn waiting_chats(&self, filter: &TaskFilter) -> Result<Vec<WaitingChat>, StoreError> {
        let listing = Listing { terms: filter.waiting_chat_terms(), limit: WAITING_CHATS, ..Listing::default() };
        let is_shown = |chat: &WaitingChat| {
            filter.covers(&chat.space, chat.group) && self.judge(|cx| cx.may_see_waiting(self.caller, chat))
        };
        Ok(self.page(listing, |chat| Some(chat).filter(is_shown)).await?.items)
    }

    fn yesterday(&self) -> Time {
        Time::of_day(self.now.day().saturating_sub(1))
    }

    /// The latest, less those that these people own.
    async fn section(
        &self,
        filters: &[TaskFilter],
        stage: Stage,
        limit: usize,
        without: &[UserId],
    ) -> Result<(Vec<TaskRecord>, Count), StoreError> {
        let since = if stage == Stage::Ended { self.yesterday() } else { Time::default() };
        let filters =
            Vec::from_iter(filters.iter().map(|filter| TaskFilter { stage: Some(stage), since, ..filter.clone() }));
        let pages = try_join_all(filters.iter().map(|filter| self.list(filter, None, limit))).await?;
        let goes_on = pages.iter().any(|page| page.next.is_some());
        let mut tasks = Vec::from_iter(pages.into_iter().flat_map(|page| page.items));
        tasks.retain(|task| !without.contains(task.owner.user()));
        tasks.sort_by_key(|task| std::cmp::Reverse(task.changed()));
        let count = Count { number: tasks.len().min(limit), goes_on: goes_on || tasks.len() > limit };
        tasks.truncate(limit);
        Ok((tasks, count))
    }

    async fn cost(&self, filters: &[TaskFilter], without: &[UserId]) -> Result<Cost, StoreError> {
        let mut cost = Cost::default();
        for filter in filters {
            let page = self.spending(&TaskFilter { since: self.yesterday(), ..filter.clone() }, None).await?;
            let lines = page.items.iter().flat_map(|day| &day.lines).filter(|line| !without.contains(&line.person.id));
            cost.spent += lines.map(|line| line.spent).sum();
            cost.goes_on |= page.next.is_some();
        }
        Ok(cost)
    }

    /// `None` if nothing has happened in any but these people's.
    async fn direct_chats(&self, without: &[UserId]) -> Result<Option<DirectChats>, StoreError> {
        let filters = &[TaskFilter { group: Some(false), ..TaskFilter::default() }];
        let mut all = DirectChats { cost: self.cost(filters, without).await?, ..DirectChats::default() };
        for stage in Stage::ALL {
            let (_, count) = self.section(filters, stage, COUNTED, without).await?;
            let sum = if stage == Stage::Ended { &mut all.ended } else { &mut all.open };
            sum.number += count.number;
            sum.goes_on |= count.goes_on;
        }
        Ok((all.open.number + all.ended.number > 0 || all.cost.spent.steps > 0).then_some(all))
    }
}

/// For the groups on this page whose adapter this process has.
pub(crate) async fn with_links(mut board: Board, adapters: &Adapters) -> Board {
    let tasks = board.sections.iter().flat_map(|section| &section.tasks).filter(|task| task.group);
    let waiting = board.waiting_chats.iter().filter(|chat| chat.group).map(|chat| &chat.place);
    let mut places = Vec::from_iter(tasks.map(|task| &task.place).chain(waiting).cloned());
    places.sort();
    places.dedup();
    let link = |place: PlaceId| async move {
        let link = tokio::time::timeout(LINK_WITHIN, adapters.get(&place.adapter)?.link_to(&place)).await.ok()??;
        Some((place, link))
    };
    board.links = join_all(places.into_iter().map(link)).await.into_iter().flatten().collect();
    board
}
