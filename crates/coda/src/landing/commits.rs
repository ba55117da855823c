//! Reads what a walk needs of a commit, from git's commit graph where that has it.

use std::{collections::HashSet, fs};

use bstr::ByteSlice;
use gix_commitgraph::Graph;
use gix_object::{CommitRefIter, Kind, commit::ref_iter::Token};

use crate::git::{ObjectId, Objects, Repo};

#[derive(Clone, Default)]
pub struct Header {
    /// `None` if the commit cannot be read.
    pub tree: Option<ObjectId>,
    pub time: i64,
    pub parents: Vec<ObjectId>,
    /// Its parents are not in this clone.
    pub cut: bool,
    /// Its message has the word, or was not read.
    pub may_revert: bool,
}

/// It reads each commit once, however many targets share it.
pub struct Commits<'a> {
    objects: &'a Objects,
    known: gix_hashtable::HashMap<ObjectId, Header>,
    graph: Option<Graph>,
    shallow: HashSet<ObjectId>,
    buffer: Vec<u8>,
}

impl<'a> Commits<'a> {
    pub fn open(repo: &Repo, objects: &'a Objects) -> Self {
        let shallow = fs::read_to_string(repo.common_dir.join("shallow")).unwrap_or_default();
        let shallow = shallow.lines().filter_map(|line| line.parse().ok()).collect();
        let graph = Graph::from_info_dir(&repo.common_dir.join("objects/info"), objects.hash).ok();
        Self { objects, known: Default::default(), graph, shallow, buffer: Vec::new() }
    }

    pub fn header(&mut self, id: ObjectId) -> &Header {
        if !self.known.contains_key(&id) {
            let mut header = self.in_graph(id).or_else(|| self.in_objects(id)).unwrap_or_default();
            if header.tree.is_none() || self.shallow.contains(&id) {
                (header.parents, header.cut) = (Vec::new(), true);
            }
            self.known.insert(id, header);
        }
        &self.known[&id]
    }

    fn in_graph(&self, id: ObjectId) -> Option<Header> {
        let graph = self.graph.as_ref()?;
        let commit = graph.commit_by_id(id)?;
        let parents = commit.iter_parents().map(|at| Some(graph.id_at(at.ok()?).into()));
        Some(Header {
            tree: Some(commit.root_tree_id().into()),
            time: commit.committer_timestamp() as i64,
            parents: parents.collect::<Option<_>>()?,
            cut: false,
            may_revert: true,
        })
    }

    fn in_objects(&mut self, id: ObjectId) -> Option<Header> {
        let bytes = self.objects.read(&id, Kind::Commit, &mut self.buffer).ok()?;
        let mut header = Header { may_revert: bytes.contains_str("evert"), ..Header::default() };
        // Old histories have commits whose author line does not parse; their parents still count.
        for token in CommitRefIter::from_bytes(bytes, self.objects.hash).map_while(Result::ok) {
            match token {
                Token::Tree { id } => header.tree = Some(id),
                Token::Parent { id } => header.parents.push(id),
                Token::Committer { signature } => {
                    header.time = signature.seconds();
                    break;
                }
                _ => {}
            }
        }
        Some(header)
    }
}
