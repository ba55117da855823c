//! The editor's folders and open documents, and which repository each belongs to.

use std::{
    collections::HashMap,
    env,
    path::{Path, PathBuf},
    sync::Arc,
};

use coda::{Error, Result, git::Repo, record::Record, store::Store, thread};
use itertools::Itertools;
use lsp_types::{InitializeParams, Uri, WorkspaceFolders, WorkspaceFoldersChangeEvent};

use crate::{
    document::{Document, file_of},
    repo_view::RepoView,
};

#[derive(Debug, Clone, Default)]
pub struct Workspace {
    pub folders: Vec<PathBuf>,
    pub documents: HashMap<Uri, Document>,
    /// The files with unsaved changes that a plugin has named. Most are not among the documents.
    pub unsaved: Vec<PathBuf>,
    /// The `git-wrapup` program, unless it is the one on `PATH`.
    pub wrapup: Option<PathBuf>,
}

impl Workspace {
    pub fn new(params: InitializeParams) -> Self {
        let mut folders = Vec::new();
        let listed = params.workspace_folders_initialize_params.workspace_folders;
        if let Some(WorkspaceFolders::WorkspaceFolderList(listed)) = listed {
            folders.extend(listed.iter().filter_map(|folder| file_of(&folder.uri)));
        }
        if folders.is_empty() {
            #[expect(deprecated, reason = "an editor without workspace folders sends only this")]
            let root = params.root_uri.as_ref().and_then(file_of);
            folders.extend(root.or_else(|| env::current_dir().ok()));
        }
        let options = params.initialization_options.unwrap_or_default();
        let wrapup = options["wrapupPath"].as_str().map(PathBuf::from);
        Self { folders, wrapup, ..Self::default() }
    }

    /// The files under `root` that have unsaved changes, from there.
    pub fn unsaved_in(&self, root: &Path) -> Vec<String> {
        let edited = self.documents.values().filter(|it| it.is_edited).flat_map(|it| &it.path);
        let files = self.unsaved.iter().chain(edited.sorted());
        files.filter_map(|file| thread::in_checkout(root, file)).unique().collect()
    }

    pub fn change_folders(&mut self, change: &WorkspaceFoldersChangeEvent) {
        let removed = change.removed.iter().filter_map(|it| file_of(&it.uri)).collect_vec();
        self.folders.retain(|folder| !removed.contains(folder));
        self.folders.extend(change.added.iter().filter_map(|folder| file_of(&folder.uri)));
    }

    /// What a command's argument names: a file, an open document, or both.
    pub fn resolve(&self, argument: &str) -> (Option<PathBuf>, Option<&Document>) {
        // `C:\notes.md` parses as a URI too.
        let path = match Uri::parse(argument).ok().filter(|uri| uri.scheme().len() > 1) {
            Some(uri) => match self.documents.get(&uri) {
                Some(document) => return (document.path.clone(), Some(document)),
                None => file_of(&uri),
            },
            None => self.absolute(Path::new(argument)),
        };
        let document = path.as_deref().and_then(|path| self.open_at(path));
        (path, document)
    }

    /// Helix names a file from its working directory, which it does not tell, or else from `~`.
    fn absolute(&self, path: &Path) -> Option<PathBuf> {
        if let Ok(rest) = path.strip_prefix("~") {
            return Some(env::home_dir()?.join(rest));
        } else if path.is_absolute() {
            return Some(path.to_owned());
        }
        let bases = env::var_os("PWD").map(PathBuf::from).into_iter().chain(self.folders.clone());
        let candidates: Vec<_> = bases.map(|base| base.join(path)).collect();
        let open = self.documents.values().filter_map(|document| document.path.as_ref());
        let shortest = open.filter(|it| it.ends_with(path)).min_by_key(|it| it.as_os_str().len());
        let open = candidates.iter().find(|file| self.open_at(file).is_some()).or(shortest);
        open.or_else(|| candidates.iter().find(|file| file.exists())).cloned()
    }

    pub fn open_at(&self, path: &Path) -> Option<&Document> {
        self.documents.values().find(|document| document.path.as_deref() == Some(path))
    }

    /// Runs git. Outside a repository, the view is empty.
    pub fn read_repo_view(&self, document: &Document) -> Arc<RepoView> {
        let (mut view, path) = (RepoView::default(), document.path.as_deref());
        if let Ok(repo) = self.repo_at(path)
            && let Err(error) = view.read(&repo, path, document.has_front_matter_of_record())
        {
            eprintln!("coda-lsp: cannot read the records for {}: {error}", document.uri);
        }
        tracing::debug!(uri = %document.uri, records = view.records.len(), "read the repository");
        Arc::new(view)
    }

    /// The repository that holds `path`, which need not exist; with no path, that of the first folder.
    pub fn repo_at(&self, path: Option<&Path>) -> Result<Repo> {
        let Some(path) = path else {
            let first = self.folders.iter().find_map(|folder| Repo::open(folder).ok());
            return first.ok_or_else(|| Error::new("this workspace is not in a git repository"));
        };
        let folder = path.ancestors().find(|folder| folder.is_dir()).unwrap_or(path);
        let repo = Repo::open(folder).map_err(|cause| {
            Error::new(format!("{} is not in a git repository", folder.display()))
                .hint(cause.message)
        })?;
        let worktree = repo.work_dir.is_none().then(|| self.worktree_for(path, &repo));
        Ok(worktree.flatten().unwrap_or(repo))
    }

    /// A record in the git directory belongs to no one worktree. Its own branch's is the best, then
    /// one that is open in the editor, then the main one.
    fn worktree_for(&self, record: &Path, repo: &Repo) -> Option<Repo> {
        let has_linked_worktrees = repo.common_dir.join("worktrees").is_dir();
        let own = has_linked_worktrees.then(|| {
            let about = Record::parse(&coda::store::read(record).ok()?).about;
            Store::open(repo).ok()?.checkout_of(&about)
        });
        let main = repo.common_dir.parent().map(Path::to_owned);
        let folders = own.flatten().into_iter().chain(self.folders.clone()).chain(main);
        let mut opened = folders.filter_map(|folder| Repo::open(&folder).ok());
        opened.find(|other| other.common_dir == repo.common_dir && other.work_dir.is_some())
    }

    /// The repositories of the folders, and of the open Markdown, each once.
    pub fn repos(&self) -> Vec<Repo> {
        let roots = self.documents.values().filter_map(|it| it.repo_view.as_ref()?.root.as_ref());
        let folders = self.folders.iter().chain(roots.sorted()).unique();
        let repos = folders.filter_map(|folder| Repo::open(folder).ok());
        repos.unique_by(|repo| repo.common_dir.clone()).collect()
    }
}
