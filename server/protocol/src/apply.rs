//! Keeping a copy of a session current.

use crate::{Item, ItemId, Snapshot, Update};

impl Snapshot {
    /// Takes in the next update. The caller first deals with a gap in `seq`, with `reset` and with `deleted`.
    /// What the update says of an item that is not loaded is passed over.
    pub fn apply(&mut self, update: Update) {
        self.seq = update.seq;
        if let Some(removed) = update.removed {
            self.items.retain(|item| !removed.contains(&item.id));
        }
        for item in update.items.unwrap_or_default() {
            match self.item_mut(&item.id) {
                Some(old) => *old = item,
                None => self.items.push(item),
            }
        }
        for delta in update.deltas.unwrap_or_default() {
            if let Some(item) = self.item_mut(&delta.id) {
                item.text.push_str(&delta.text);
            }
        }
        for marked in update.marked.unwrap_or_default() {
            if let Some(item) = self.item_mut(&marked.id) {
                item.marks = marked.marks;
                item.actions = marked.actions;
            }
        }
        replace(&mut self.status, update.status);
        replace(&mut self.activity, update.activity);
        replace(&mut self.session, update.session);
        replace(&mut self.gauge, update.gauge);
        replace(&mut self.todos, update.todos);
        replace(&mut self.tasks, update.tasks);
        replace(&mut self.queue, update.queue);
        replace(&mut self.approvals, update.approvals);
    }

    fn item_mut(&mut self, id: &ItemId) -> Option<&mut Item> {
        self.items.iter_mut().rfind(|item| item.id == *id)
    }
}

fn replace<T>(field: &mut T, new: Option<T>) {
    if let Some(new) = new {
        *field = new;
    }
}

#[cfg(test)]
mod tests {
    use crate::{Delta, Item, Snapshot, Update};

    fn item(id: &str, text: &str) -> Item {
        Item { id: id.into(), text: text.into(), ..Item::default() }
    }

    #[test]
    fn an_update_removes_then_replaces_then_appends_text() {
        let items = vec![item("a", "old"), item("b", "old")];
        let mut snapshot = Snapshot { items, activity: "Busy".into(), ..Snapshot::default() };

        snapshot.apply(Update {
            seq: 1,
            removed: Some(vec!["a".into()]),
            items: Some(vec![item("a", "again"), item("b", "new")]),
            deltas: Some(vec![Delta { id: "b".into(), text: "er".into() }]),
            ..Update::default()
        });

        assert_eq!(snapshot.items, [item("b", "newer"), item("a", "again")]);
        assert_eq!((snapshot.seq, snapshot.activity.as_str()), (1, "Busy"));
    }
}
