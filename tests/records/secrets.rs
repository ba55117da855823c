//! The question before something that looks like a secret is committed.

use end_to_end::TOKEN;

use crate::*;

#[test]
fn something_shaped_like_a_secret_gets_a_question_first() {
    let repo = repo();
    let held =
        repo.wrapup(&["park", "deploy", "--next", &format!("try {TOKEN}"), "--json"]).exits(1);
    assert!(held.json()["question"].as_str().unwrap().contains("GitHub token"));
    assert!(!format!("{held:?}").contains(TOKEN));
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
        "open https://host.test/a?X-Amz-Signature=0123456789abcdef".into(),
        "clone https://0123456789abcdef0123@host.test/a".into(),
        "psql postgres://app:[hunter2@db/x".into(),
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

#[test]
fn a_held_draft_is_private_unprinted_and_out_of_the_working_tree_until_it_is_committed() {
    let key = "9f3c7b1e".repeat(4);
    for (repo, place) in [(repo(), "refs/wrapup/records"), (plugin_repo(), "HEAD")] {
        let (title, next) = (format!("api_key={key} fails"), format!("retry with {TOKEN}"));
        let held = repo.wrapup(&["park", &title, "--next", &next, "--json"]).exits(1);
        let draft = held.never_says(&key[..4]).json()["path"].as_str().unwrap().to_owned();
        assert_eq!(repo.sh(&format!("git status --porcelain; find {draft} -perm 600")), draft);
        for command in
            [&["parked"][..], &["parked", "--json"], &["show", "fails"], &["survey", "--json"]]
        {
            repo.wrapup(command).ok().says("retry with").never_says(&key).never_says(TOKEN);
        }

        repo.write(
            &draft,
            repo.read(&draft).replace(&format!("={key}"), "").replace(TOKEN, "a.rs"),
        );
        repo.wrapup(&["park", "--from", &draft]).ok();
        assert!(repo.git(&["show", place]).contains("retry with a.rs"));
        repo.sh("git wrapup close; git wrapup sync; git push -q origin HEAD");
        let pushed = repo.sandbox.at("billing.git").git(&["log", "-p", "--all"]);
        assert!(pushed.contains("api-key-fails") && !pushed.contains(&key[..8]), "{pushed}");
        assert_eq!(open(&repo, "title"), ["api_key fails"]);
    }
}

#[test]
fn a_draft_that_is_named_after_a_key_is_renamed_when_it_is_committed() {
    let repo = repo();
    let draft = format!("{OWN_FOLDER}/2027-01-01-api-key-{}-fails.md", "9f3c7b1e".repeat(4));
    repo.write(&draft, "---\ntitle: api_key fails\n---\n\n## Next action\n\nfix a.rs\n");
    repo.wrapup(&["park", "--from", &draft]).ok();
    assert_eq!(on_ref(&repo), ["2027-01-01-api-key-hidden-fails.md"]);
    assert_eq!(open(&repo, "name"), on_ref(&repo));
}

#[test]
fn a_draft_that_gains_a_secret_becomes_private_when_it_is_held() {
    let repo = repo();
    let draft = repo.wrapup(&["park", "deploy", "--draft"]).ok().stdout.trim().to_owned();
    repo.write(&draft, repo.read(&draft) + TOKEN);
    repo.wrapup(&["park", "--from", &draft]).exits(1);
    assert_eq!(repo.sh(&format!("find {draft} -perm 600")), draft);
}
