use crate::{Board, Post};

/// Who types, and where. Each stand-in turns these small numbers into ids of its platform's shape.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Place {
    pub user: u32,
    /// `None`: that person's direct chat.
    pub group: Option<u32>,
    pub thread: Option<u32>,
}

impl Place {
    pub const fn direct(user: u32) -> Self {
        Place { user, group: None, thread: None }
    }

    pub const fn group(group: u32, user: u32) -> Self {
        Place { user, group: Some(group), thread: None }
    }

    pub const fn thread(self, thread: u32) -> Self {
        Place { thread: Some(thread), ..self }
    }
}

/// What a test can do on any platform. Person `N` is called `UserN`.
pub trait Platform: Send + Sync {
    /// As the config names it.
    fn name(&self) -> &'static str;

    /// The config's table for this platform, with its tokens and `api_url`. More keys may follow it.
    fn config(&self) -> String;

    /// What the bot has done, and how to make things go wrong for it.
    fn board(&self) -> &Board;

    /// As an allow-list names this person.
    fn user_id(&self, user: u32) -> String;

    /// The ids of the chat and the thread.
    fn address(&self, place: Place) -> (String, Option<String>);

    /// Types a message, and returns its id.
    fn say(&self, place: Place, text: &str) -> String;

    /// Types a message that starts by mentioning the bot.
    fn mention(&self, place: Place, text: &str) -> String;

    /// Types a message that starts by mentioning person number `other`.
    fn say_to(&self, place: Place, other: u32, text: &str) -> String;

    /// Its author changes a message's text.
    fn edit(&self, id: &str, text: &str);

    /// The platform changes a message and leaves its text alone, as for a link's preview.
    fn touch(&self, id: &str);

    fn send_file(&self, place: Place, name: &str, bytes: &[u8]);

    /// Records a voice note, in the platform's own format.
    fn send_voice(&self, place: Place, bytes: &[u8]);

    /// Runs a slash command the platform's own way. `line` has no slash.
    fn command(&self, place: Place, line: &str);

    fn press(&self, place: Place, post: &Post, label: &str);

    /// The bot can neither see nor write in this chat, though its commands are still offered there.
    fn shut_out(&self, _place: Place) {
        panic!("{} sends nothing from such a chat", self.name());
    }

    /// Delivers the latest event once more, as a platform's retry does.
    fn repeat(&self);

    /// How many events the platform still waits for the bot to acknowledge.
    fn unacknowledged(&self) -> usize;
}

impl dyn Platform + '_ {
    /// What the bot has posted in this place so far.
    pub fn posts(&self, place: Place) -> Vec<Post> {
        let (chat, thread) = self.address(place);
        self.board().posts().into_iter().filter(|post| post.chat == chat && post.thread == thread).collect()
    }

    /// Waits for a post in this place whose text holds `words`.
    pub async fn expect(&self, place: Place, words: &str) -> Post {
        let found = || self.posts(place).into_iter().find(|post| post.text.contains(words));
        let missing = || format!("{}: no post with {words:?} among {:#?}", self.name(), self.board().posts());
        crate::eventually(found, missing).await
    }
}
