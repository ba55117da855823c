//! Imports run one way: no module of any crate imports one that imports it, however indirectly.

use std::collections::{BTreeMap, BTreeSet};

use end_to_end::project_root;
use syn::visit::{self, Visit};

type ModulePath = Vec<String>;

/// The paths that one file mentions, as it writes them.
#[derive(Default)]
struct File {
    used: Vec<ModulePath>,
    /// Passing a name on is not using it.
    re_exported: Vec<ModulePath>,
}

impl Visit<'_> for File {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        let is_private = matches!(item.vis, syn::Visibility::Inherited);
        flatten(
            &item.tree,
            Vec::new(),
            if is_private { &mut self.used } else { &mut self.re_exported },
        );
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let names: ModulePath = path.segments.iter().map(|it| it.ident.to_string()).collect();
        self.used.extend((names.len() > 1).then_some(names));
        visit::visit_path(self, path);
    }

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        if module.ident != "tests" {
            visit::visit_item_mod(self, module);
        }
    }
}

fn flatten(tree: &syn::UseTree, above: ModulePath, paths: &mut Vec<ModulePath>) {
    let with = |name: String| [above.clone(), vec![name]].concat();
    match tree {
        syn::UseTree::Path(it) => flatten(&it.tree, with(it.ident.to_string()), paths),
        syn::UseTree::Name(it) => paths.push(with(it.ident.to_string())),
        syn::UseTree::Rename(it) => paths.push(with(it.ident.to_string())),
        syn::UseTree::Glob(_) => paths.push(with("*".into())),
        syn::UseTree::Group(it) => it.items.iter().for_each(|it| flatten(it, above.clone(), paths)),
    }
}

struct Crate(BTreeMap<ModulePath, File>);

impl Crate {
    /// Each file is given by its path from `src/`, and its text.
    fn of(files: impl IntoIterator<Item = (String, String)>) -> Self {
        let parse = |(path, text): (String, String)| {
            let mut file = File::default();
            file.visit_file(&syn::parse_file(&text).unwrap());
            let parts = path.trim_end_matches(".rs").split('/').map(str::to_owned);
            (parts.filter(|part| !["mod", "lib", "main"].contains(&&**part)).collect(), file)
        };
        Self(files.into_iter().map(parse).collect())
    }

    fn read(name: &str) -> Self {
        let src = project_root().join("crates").join(name).join("src");
        let paths = walkdir::WalkDir::new(&src).into_iter().flatten().map(|it| it.into_path());
        Self::of(paths.filter(|path| path.extension().is_some_and(|it| it == "rs")).map(|path| {
            let text = std::fs::read_to_string(&path).unwrap();
            (path.strip_prefix(&src).unwrap().display().to_string(), text)
        }))
    }

    /// The module that defines what `path` names. For another crate's, that is `from` itself.
    fn resolve(&self, from: &ModulePath, path: &[String]) -> ModulePath {
        let mut at = from.clone();
        for name in path {
            let child = [at.clone(), vec![name.clone()]].concat();
            match name.as_str() {
                "crate" => at.clear(),
                "super" => drop(at.pop()),
                "self" => {}
                _ if self.0.contains_key(&child) => at = child,
                _ => {
                    let passed_on = || self.0[&at].re_exported.iter().filter(|_| at != *from);
                    let ends_in = |last: &str| passed_on().find(|it| it.last().unwrap() == last);
                    let origin = ends_in(name).or(ends_in("*"));
                    return origin.map_or(at.clone(), |origin| self.resolve(&at, origin));
                }
            }
        }
        at
    }

    /// Each import as one between siblings: a folder stands for all that is in it.
    fn imports(&self) -> BTreeSet<(String, String)> {
        let all = self.0.iter().flat_map(|(from, file)| file.used.iter().map(move |it| (from, it)));
        let between = all.map(|(from, path)| {
            let to = self.resolve(from, path);
            let shared = from.iter().zip(&to).take_while(|(one, other)| one == other).count();
            let name = |path: &ModulePath| path[..path.len().min(shared + 1)].join("::");
            (name(from), name(&to))
        });
        between.filter(|(from, to)| from != to).collect()
    }

    /// The imports that are left once all that begin or end a chain are taken away.
    fn circles(&self) -> BTreeSet<(String, String)> {
        let mut imports = self.imports();
        loop {
            let (importing, imported): (BTreeSet<_>, BTreeSet<_>) = imports.iter().cloned().unzip();
            let before = imports.len();
            imports.retain(|(from, to)| imported.contains(from) && importing.contains(to));
            if imports.len() == before {
                return imports;
            }
        }
    }
}

#[test]
fn no_crate_has_a_circle_of_imports() {
    for entry in std::fs::read_dir(project_root().join("crates")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        let circles = Crate::read(&name).circles();
        assert!(circles.is_empty(), "in {name}: {circles:#?}");
    }
}

#[test]
fn the_model_imports_nothing_and_the_resolver_only_the_model() {
    let imports = Crate::read("git-wrapup").imports();
    let of = |module: &str| -> Vec<&str> {
        imports.iter().filter(|(from, _)| from == module).map(|(_, to)| &**to).collect()
    };
    assert_eq!((of("model"), of("resolve")), (vec![], vec!["model"]));
    assert!(!of("sources").contains(&"resolve") && of("survey").contains(&"resolve"));
}

#[test]
fn a_circle_is_found_through_a_re_export_a_folder_and_a_path_in_code() {
    let circles = |b: &str| {
        let files = [
            ("lib.rs", "mod a; mod c;"),
            ("a/mod.rs", "mod b; mod d; pub use d::D; pub use b::B;"),
            ("a/b.rs", b),
            ("a/d.rs", "use super::B; pub struct D;"),
            ("c.rs", "use crate::a::D;"),
        ];
        Crate::of(files.map(|(path, text)| (path.into(), text.into()))).circles().len()
    };
    assert_eq!(circles("pub struct B;"), 0);
    assert_eq!(circles("use super::D;"), 2);
    assert_eq!(circles("fn f() { crate::c::g() }"), 2);
}
