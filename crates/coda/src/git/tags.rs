//! Lists tags, which [`super::Refs`] leaves out.

use gix_object::{Kind, TagRefIter};

use super::{ObjectId, Objects, Repo};

const PREFIX: &str = "refs/tags/";

/// Each tag whose name is wanted, in order of name, with the commit that it leads to.
pub fn tags(
    repo: &Repo,
    objects: &Objects,
    is_wanted: fn(&str) -> bool,
) -> Vec<(ObjectId, String)> {
    let listed = in_files(repo).unwrap_or_else(|| from_git(repo));
    let wanted = listed.into_iter().filter(|tag| is_wanted(&tag.name));
    wanted.map(|tag| (tag.commit.unwrap_or_else(|| peeled(objects, tag.id)), tag.name)).collect()
}

struct Tag {
    name: String,
    id: ObjectId,
    /// `packed-refs` notes this for an annotated tag, which saves looking the object up.
    commit: Option<ObjectId>,
}

/// `None` where only git can be trusted with them.
fn in_files(repo: &Repo) -> Option<Vec<Tag>> {
    let store = gix_ref::file::Store::at(repo.common_dir.clone(), repo.hash());
    let refs = store.iter().ok().filter(|_| !repo.has_reftable())?;
    let tags = refs.prefixed(PREFIX.try_into().ok()?).ok()?.map(|tag| {
        let tag = tag.ok()?;
        let name = tag.name.to_string().strip_prefix(PREFIX)?.to_owned();
        Some(Tag { name, id: tag.target.try_id()?.into(), commit: tag.peeled })
    });
    tags.collect()
}

fn from_git(repo: &Repo) -> Vec<Tag> {
    let git =
        repo.git().args(["for-each-ref", "--format=%(objectname) %(refname:strip=2)", PREFIX]);
    let tag = |row: &str| {
        let (id, name) = row.split_once(' ')?;
        Some(Tag { name: name.into(), id: id.parse().ok()?, commit: None })
    };
    git.text().unwrap_or_default().lines().filter_map(tag).collect()
}

fn peeled(objects: &Objects, id: ObjectId) -> ObjectId {
    let target = |id: &ObjectId| {
        objects.header(id).filter(|(kind, _)| *kind == Kind::Tag)?;
        let mut buffer = Vec::new();
        let tag = objects.read(id, Kind::Tag, &mut buffer).ok()?;
        TagRefIter::from_bytes(tag, objects.hash).target_id().ok()
    };
    std::iter::successors(Some(id), target).last().unwrap_or(id)
}
