//! Recently unpacked objects, on which their neighbours in a pack are usually deltas.
//!
//! gitoxide's own cache allocates for each object, which is a sixth of a first survey's time.

use std::{hash::Hash, ops::Range};

use foldhash::HashMap;
use gix_object::Kind;
use gix_pack::cache::{DecodeEntry, Id};

const GENERATION_BYTES: usize = 8 << 20;
/// A generation grows to hold this many objects of one size, up to a limit.
const MIN_OBJECTS: usize = 4;
const MAX_GENERATION_BYTES: usize = 64 << 20;

/// When the young generation is full, the old one is forgotten and its memory used again.
pub struct Unpacked<Pack> {
    young: Generation<Pack>,
    old: Generation<Pack>,
}

struct Generation<Pack> {
    bytes: Vec<u8>,
    /// By pack and offset: the object's bytes, its kind and its packed size.
    objects: HashMap<(Pack, u64), (Range<usize>, Kind, usize)>,
}

impl DecodeEntry for Unpacked<Id> {
    fn put(&mut self, pack: Id, offset: u64, data: &[u8], kind: Kind, packed: usize) {
        self.keep(pack, offset, data, kind, packed);
    }

    fn get(&mut self, pack: Id, offset: u64, out: &mut Vec<u8>) -> Option<(Kind, usize)> {
        self.find(pack, offset, out)
    }
}

// Only gitoxide can make an `Id`, so the test names its packs by number.
impl<Pack: Copy + Eq + Hash> Unpacked<Pack> {
    pub fn new() -> Self {
        let empty = || Generation { bytes: Vec::new(), objects: HashMap::default() };
        Self { young: empty(), old: empty() }
    }

    fn keep(&mut self, pack: Pack, offset: u64, data: &[u8], kind: Kind, packed: usize) {
        // A large file has the longest chains to unpack again, so it needs the cache most.
        let room = GENERATION_BYTES.max(data.len() * MIN_OBJECTS).min(MAX_GENERATION_BYTES);
        if data.len() > room {
            return;
        }
        if self.young.bytes.len() + data.len() > room {
            std::mem::swap(&mut self.young, &mut self.old);
            self.young.bytes.clear();
            self.young.objects.clear();
        }
        let Generation { bytes, objects } = &mut self.young;
        // Doubling all the way up would touch twice the memory.
        if bytes.len() + data.len() > room / 32 {
            bytes.reserve_exact(room - bytes.len());
        }
        objects.entry((pack, offset)).or_insert_with(|| {
            bytes.extend_from_slice(data);
            (bytes.len() - data.len()..bytes.len(), kind, packed)
        });
    }

    fn find(&self, pack: Pack, offset: u64, out: &mut Vec<u8>) -> Option<(Kind, usize)> {
        [&self.young, &self.old].into_iter().find_map(|generation| {
            let (range, kind, packed) = generation.objects.get(&(pack, offset))?;
            generation.bytes[range.clone()].clone_into(out);
            Some((*kind, *packed))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_keeps_two_generations_and_never_mixes_objects_up() {
        let object = |nth: u64| vec![nth as u8; GENERATION_BYTES / MIN_OBJECTS];
        let (mut cache, mut out) = (Unpacked::new(), b"left over".to_vec());
        (0..9).for_each(|nth| cache.keep(7, nth, &object(nth), Kind::Blob, 9));
        for nth in 4..9 {
            assert_eq!(cache.find(7, nth, &mut out), Some((Kind::Blob, 9)));
            assert!(out == object(nth));
        }
        assert_eq!([cache.find(7, 3, &mut out), cache.find(8, 4, &mut out)], [None, None]);
    }
}
