//! The question before something shaped like a secret is committed.

use crate::*;

#[test]
fn something_shaped_like_a_secret_gets_a_question_first() {
    let repo = repo();
    // Joined here, so that no scanner takes this file for a leak.
    let token = ["ghp", "0aB1cD2eF3gH4iJ5kL6mN7oP8qR9sT0uV1wX"].join("_");
    let held =
        repo.wrapup(&["park", "deploy", "--next", &format!("try {token}"), "--json"]).exits(1);
    assert!(held.json()["question"].as_str().unwrap().contains("GitHub token"));
    assert!(!format!("{held:?}").contains(&token));
    assert_eq!(on_ref(&repo), [""; 0]);
    repo.wrapup(&["park", "--from", held.json()["path"].as_str().unwrap(), "--allow-secret"]).ok();
    assert_eq!(on_ref(&repo).len(), 1);
}

#[test]
fn a_secret_is_known_by_its_shape() {
    let secrets = [
        ["AKIA", "ABCDEFGHIJKLMNOP"].concat(),
        ["-----BEGIN OPENSSH", "PRIVATE KEY-----"].join(" "),
        "psql postgres://app:hunter2@db/x".into(),
        "export DB_PASSWORD='c0rrecthorse'".into(),
        "Authorization: Bearer a1b2c3d4e5f6".into(),
        "use Zq8xT2mVb7LpR4sKd9WnY3cHf6JgA1eU5".into(),
    ];
    assert!(secrets.iter().all(|text| coda::secret::question(text).is_some()));
    for harmless in [
        "bisect from 0c1d2e3f4a5b6c7d8e9f0a1b2c3d4e5f6a7b8c9d",
        "rename AbstractSingletonProxyFactoryBeanV2Adapter",
        "the token: src/auth2.rs:12 refreshes it; set TOKEN=$CI_TOKEN_2",
        "clone ssh://git@host:2222/x and see 550e8400-e29b-41d4-a716-446655440000",
    ] {
        assert_eq!(coda::secret::question(harmless), None, "{harmless}");
    }
}

#[test]
fn a_branch_with_a_random_name_is_no_secret_and_hides_none() {
    let repo = repo();
    repo.git(&["switch", "-qc", "agent/add-retry-011CUTxvPBq8oY3mKzN5Wd7e"]);
    park(&repo, "retry", "fix a.rs");
    repo.wrapup(&["park", "deploy", "--next", "set password=c0rrecthorse"]).exits(1);
}

#[test]
fn close_asks_about_all_that_it_is_given() {
    let repo = repo();
    for option in ["--reflection", "--landed"] {
        repo.wrapup(&["close", option, "password=c0rrecthorse"]).exits(1).says("--allow-secret");
    }
    assert_eq!(on_ref(&repo), [""; 0]);
}
