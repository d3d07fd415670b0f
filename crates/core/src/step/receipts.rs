//! A place answers a program with a record, which any replica can read and a repeat of the request finds again.

use crate::base::ids::RequestId;
use crate::base::record;
use crate::ports::records::Record;
use crate::state::place::{Place, PlaceEvent};
use crate::state::programs::ProgramsChange;
use crate::step::actor::Step;
use crate::types::post::Post;
use crate::types::program::{Receipt, Refusal};
use crate::types::reply_to::ReturnAddress;

const MAX_RECEIPTS: usize = 1_000;

impl Step<'_, Place> {
    pub(crate) fn give_receipt(&mut self, address: &ReturnAddress, answer: Result<String, Refusal>) {
        let now = self.cx.now;
        if let Some(refusal) = answer.as_ref().err().filter(|_| address.awaited_until <= now) {
            self.send(Post::failure(format!("A program's request was refused. {}", refusal.why)));
        }
        if now < address.kept_until {
            let row = record::encode(&Receipt { fingerprint: address.fingerprint.clone(), answer });
            self.put_record(Record { key: address.id.key(), at: now, terms: Vec::new(), row, detail: None });
            self.emit(PlaceEvent::Programs(ProgramsChange::Answered(address.id.clone(), address.kept_until)));
        }
    }

    /// Where there are too many, those go that are nearest their end.
    pub(crate) fn drop_old_receipts(&mut self) {
        let receipts = &self.programs.receipts;
        let due = receipts.iter().filter(|(_, until)| *until <= self.cx.now).count();
        let count = due.max(receipts.len().saturating_sub(MAX_RECEIPTS));
        if count > 0 {
            let mut by_end = Vec::from_iter(receipts);
            by_end.sort_by_key(|(_, until)| *until);
            let ids: Vec<RequestId> = by_end.into_iter().take(count).map(|(id, _)| id.clone()).collect();
            ids.iter().for_each(|id| self.delete_record(id.key()));
            self.emit(PlaceEvent::Programs(ProgramsChange::Dropped(ids)));
        }
    }
}
