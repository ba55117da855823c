//! Reads what a walk needs of a commit, from git's commit graph where that has it.

use std::{collections::HashSet, fs};

use gix_commitgraph::Graph;
use gix_object::{CommitRefIter, Kind, commit::ref_iter::Token};

use crate::git::{ObjectId, Objects, Repo};

#[derive(Default)]
pub struct Outline {
    /// `None` if the commit cannot be read.
    pub tree: Option<ObjectId>,
    pub time: i64,
    /// `None` if they are not in this clone.
    pub parents: Option<Vec<ObjectId>>,
}

pub struct Commits<'a> {
    objects: &'a Objects,
    graph: Option<Graph>,
    shallow: HashSet<ObjectId>,
    buffer: Vec<u8>,
}

impl<'a> Commits<'a> {
    pub fn open(repo: &Repo, objects: &'a Objects) -> Self {
        let shallow = fs::read_to_string(repo.common_dir.join("shallow")).unwrap_or_default();
        Self {
            objects,
            graph: Graph::from_info_dir(&repo.common_dir.join("objects/info"), objects.hash).ok(),
            shallow: shallow.lines().filter_map(|line| line.parse().ok()).collect(),
            buffer: Vec::new(),
        }
    }

    pub fn outline(&mut self, id: ObjectId) -> Outline {
        let mut outline = self.in_graph(id).or_else(|| self.in_objects(id)).unwrap_or_default();
        if outline.tree.is_none() || self.shallow.contains(&id) {
            outline.parents = None;
        }
        outline
    }

    fn in_graph(&self, id: ObjectId) -> Option<Outline> {
        let graph = self.graph.as_ref()?;
        let commit = graph.commit_by_id(id)?;
        let parents = commit.iter_parents().map(|at| Some(graph.id_at(at.ok()?).into()));
        Some(Outline {
            tree: Some(commit.root_tree_id().into()),
            time: commit.committer_timestamp() as i64,
            parents: Some(parents.collect::<Option<_>>()?),
        })
    }

    fn in_objects(&mut self, id: ObjectId) -> Option<Outline> {
        let bytes = self.objects.read(&id, Kind::Commit, &mut self.buffer).ok()?;
        let (mut tree, mut time, mut parents) = (None, 0, Vec::new());
        // Old histories have commits whose author line does not parse; their parents still count.
        for token in CommitRefIter::from_bytes(bytes, self.objects.hash).map_while(Result::ok) {
            match token {
                Token::Tree { id } => tree = Some(id),
                Token::Parent { id } => parents.push(id),
                Token::Committer { signature } => {
                    time = signature.seconds();
                    break;
                }
                _ => {}
            }
        }
        Some(Outline { tree, time, parents: Some(parents) })
    }
}
