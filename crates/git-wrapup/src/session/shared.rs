//! What the surveys of several repositories have in common, and look at only once.

use std::{collections::HashMap, hash::Hash, sync::Mutex};

use super::{account::Session, container, process, scratch};

#[derive(Default)]
pub struct Shared {
    pub(super) caller: Option<Session>,
    pub(super) paths: scratch::Known,
    pub(super) processes: process::Known,
    pub(super) containers: container::Known,
}

/// Answers that are worked out once. Whoever asks meanwhile waits for the first.
pub struct Memo<K, V>(Mutex<HashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    pub fn get(&self, question: K, answer: impl FnOnce() -> V) -> V {
        let mut known = self.0.lock().expect("looking does not panic");
        known.entry(question).or_insert_with(answer).clone()
    }
}
