//! Object reading for several threads, each remembering what it has just unpacked.

use std::sync::{
    Arc, Mutex, MutexGuard,
    atomic::{AtomicUsize, Ordering},
};

use foldhash::HashMap;
use gix_object::Kind;

use crate::{
    Result,
    git::{Entry, ObjectId, Objects},
};

/// More threads than this gain little, and each has caches of its own.
const MAX_THREADS: usize = 6;
const TREE_BYTES: usize = 4 << 20;
const BLOB_BYTES: usize = 32 << 20;
/// Every tip that changed a large file reads the same versions of it, so a cache grows to hold this
/// many of its largest object, up to a limit.
const MIN_OBJECTS: usize = 32;
const MAX_BYTES: usize = 512 << 20;

pub type Bytes = Arc<[u8]>;

/// A cache that is cleared when full. That is enough, as most reads repeat a very recent one.
#[derive(Clone, Default)]
struct Recent {
    objects: gix_hashtable::HashMap<ObjectId, Bytes>,
    bytes: usize,
    largest: usize,
}

impl Recent {
    fn keep(&mut self, id: ObjectId, object: Bytes, room: usize) -> Bytes {
        self.largest = self.largest.max(object.len());
        if self.bytes > (self.largest * MIN_OBJECTS).clamp(room, MAX_BYTES) {
            *self = Self::default();
        }
        self.bytes += object.len();
        self.objects.insert(id, object.clone());
        object
    }
}

#[derive(Clone)]
pub struct Reader {
    pub objects: Objects,
    buffer: Vec<u8>,
    trees: Recent,
    blobs: Arc<Mutex<Recent>>,
    merges: Arc<Mutex<Merges>>,
}

/// Whether the change from the first blob to the second is in the third. A tip that is tried against
/// several targets asks the same again.
type Merges = HashMap<[ObjectId; 3], bool>;

impl Reader {
    pub fn merges(&self) -> MutexGuard<'_, Merges> {
        self.merges.lock().expect("no thread panics while it holds this")
    }

    pub fn tree(&mut self, id: &ObjectId) -> Result<Bytes> {
        if let Some(tree) = self.trees.objects.get(id) {
            return Ok(tree.clone());
        }
        let tree = self.objects.read(id, Kind::Tree, &mut self.buffer)?;
        Ok(self.trees.keep(*id, tree.into(), TREE_BYTES))
    }

    pub fn blob(&mut self, id: &ObjectId) -> Result<Bytes> {
        let shared = || self.blobs.lock().expect("no thread panics while it holds this");
        if let Some(blob) = shared().objects.get(id) {
            return Ok(blob.clone());
        }
        let blob = self.objects.read(id, Kind::Blob, &mut self.buffer)?.into();
        Ok(shared().keep(*id, blob, BLOB_BYTES))
    }

    /// The file, link or submodule that `tree` holds at `path`.
    pub fn file(&mut self, tree: ObjectId, path: &[u8]) -> Result<Option<Entry>> {
        Ok(Entry::at(tree, path, |id| self.tree(id))?.filter(|entry| !entry.is_tree()))
    }
}

/// One reader for each thread.
pub fn readers(objects: &Objects) -> Vec<Reader> {
    let (trees, blobs, merges) = Default::default();
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let reader = Reader { objects: objects.clone(), buffer: Vec::new(), trees, blobs, merges };
    vec![reader; threads]
}

/// `work` for each of `jobs`, in their order, on one thread for each reader.
pub fn in_parallel<J: Sync, R: Send>(
    readers: &mut [Reader],
    jobs: &[J],
    work: impl Fn(&mut Reader, &J) -> R + Sync,
) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let take_jobs = |reader: &mut Reader| -> Vec<(usize, R)> {
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        numbers.map_while(|nth| Some((nth, work(reader, jobs.get(nth)?)))).collect()
    };
    let (own, others) = readers.split_first_mut().expect("there is a reader");
    let mut done = std::thread::scope(|scope| {
        let others = others.iter_mut().take(jobs.len().saturating_sub(1));
        let threads: Vec<_> = others.map(|reader| scope.spawn(|| take_jobs(reader))).collect();
        let mut done = take_jobs(own);
        done.extend(threads.into_iter().flat_map(|it| it.join().expect("a job does not panic")));
        done
    });
    done.sort_unstable_by_key(|(nth, _)| *nth);
    done.into_iter().map(|(_, result)| result).collect()
}
