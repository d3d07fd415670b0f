//! How a one-shot run came out.

use baton_bot_core::post::{Kind, Post};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Settled {
    /// Every child's result, then the last word if the model had it.
    pub answers: Vec<String>,
    /// The turn failed, or a child did and the model said nothing after that.
    pub failed: bool,
    ends_with_model: bool,
}

impl Settled {
    pub(crate) fn note(&mut self, post: Post) {
        let from_child = post.author.is_some();
        let failed = post.kind == Kind::Failure;
        if !failed && post.kind != Kind::Answer {
            return;
        }
        // What the model said before, such as "on it", was only on the way to the answer.
        self.answers.pop_if(|_| self.ends_with_model);
        self.answers.extend((!failed).then_some(post.text));
        self.failed = failed || (from_child && self.failed);
        self.ends_with_model = !from_child && !failed;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(posts: &[(&str, Kind)]) -> (Vec<String>, bool) {
        let mut settled = Settled::default();
        for (text, kind) in posts {
            settled.note(Post {
                author: text.starts_with("child").then(Default::default),
                ..Post::new(kind.clone(), *text)
            });
        }
        (settled.answers, settled.failed)
    }

    #[test]
    fn every_result_is_part_of_the_answer_and_no_failure_is_hidden_by_another_result() {
        let on_it = ("on it", Kind::Answer);
        let one = ("child 1", Kind::Answer);
        let broken = ("child 2", Kind::Failure);
        assert_eq!(after(&[on_it.clone(), broken.clone(), one.clone()]), (vec!["child 1".into()], true));
        assert_eq!(
            after(&[on_it, one, broken, ("in short", Kind::Answer)]),
            (vec!["child 1".into(), "in short".into()], false)
        );
    }
}
