//! Reads people's unsifted words back from the journals, and has a model pick the orders from them.

use baton_bot_core::brief::draft;
use baton_bot_core::effect::Reply;
use baton_bot_core::intent::UserMessage;
use baton_bot_core::job::{OrderPicking, Picked};
use baton_bot_core::picking::Unsifted;
use baton_bot_core::ports::store::StoreError;
use baton_bot_core::record;
use futures::TryStreamExt;

use super::handles::Jobs;
use crate::effects::model::unavailable;
use crate::store::loading;

pub async fn pick_orders(jobs: &Jobs, picking: OrderPicking) -> Picked {
    let words = match jobs.store.retry(|| read_words(jobs, &picking)).await {
        Ok(words) if words.is_empty() => return Picked { picking, words, answer: None },
        Ok(words) => words,
        Err(error) => {
            let answer = Some((Err(unavailable(error.to_string())), Default::default()));
            return Picked { picking, words: Vec::new(), answer };
        }
    };
    let text = draft::picking_request(&picking, &words);
    let reply = jobs.models.clone().consult(picking.model.clone(), draft::PICKING.into(), text, false).await;
    let answer = if let Reply::Model { result, took, .. } = reply { Some((result, took)) } else { None };
    Picked { picking, words, answer }
}

async fn read_words(jobs: &Jobs, picking: &OrderPicking) -> Result<Vec<UserMessage>, StoreError> {
    let mut unsifted = Unsifted::new(picking);
    for session in &picking.sessions {
        if !unsifted.next_journal() {
            break;
        }
        let actor = session.actor();
        let mut events = loading::journal(&*jobs.store, &actor);
        while let Some(event) = events.try_next().await?.filter(|_| !unsifted.is_full()) {
            record::decode(&event).into_iter().for_each(|event| unsifted.add(event));
        }
    }
    Ok(unsifted.finish())
}
