//! Which token goes where.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::json;

use crate::forge::{Forge, Kind};

on!(github: GitHub, gitlab: GitLab => [
    a_token_goes_only_to_the_host_it_is_for,
    a_token_goes_only_to_a_trusted_certificate,
    a_token_follows_no_redirect,
    a_token_is_never_printed_or_stored,
    a_logged_in_command_line_needs_no_set_up,
]);

fn host(forge: &Forge) -> String {
    format!("127.0.0.1:{}", forge.port)
}

#[track_caller]
fn expect_withheld(forge: &Forge, hint: &str) {
    let survey = forge.repo.survey();
    assert!(
        survey.unchecked("pull requests").is_some_and(|why| why.contains(hint)),
        "{:#}",
        survey.0
    );
    assert_eq!(forge.requests().len(), 0);
}

fn a_token_goes_only_to_the_host_it_is_for(forge: &Forge) {
    let sandbox = &forge.repo.sandbox;
    let variable = if forge.kind == Kind::GitHub { "GH_HOST" } else { "GITLAB_HOST" };
    sandbox.set_env("GH_TOKEN", "for-github.com");
    sandbox.set_env("GITHUB_TOKEN", "for-github.com");
    sandbox.set_env("GITEA_TOKEN", "for-a-gitea");
    sandbox.set_env(variable, "127.0.0.1:1");
    expect_withheld(forge, "may be for another host");

    sandbox.unset_env(variable);
    forge.repo.sh("git config --global wrapup.forge $(git config wrapup.forge); git config --unset wrapup.forge");
    expect_withheld(forge, &format!("{variable}={}", host(forge)));

    forge.repo.git(&["config", "--global", "--unset", "wrapup.forge"]);
    sandbox.set_env(variable, host(forge));
    sandbox.set_env(forge.token_variable(), "two\nlines");
    expect_withheld(forge, "characters that no token has");
    sandbox.unset_env(forge.token_variable());
    expect_withheld(forge, "auth login");

    sandbox.set_env(forge.token_variable(), format!("{}\r\n", forge.me.token));
    assert_eq!(forge.repo.survey().unchecked("pull requests"), None);
    let requests = forge.requests();
    assert!(
        !requests.is_empty() && requests.iter().all(|request| request["token"] == forge.me.token)
    );
}

fn a_token_follows_no_redirect(forge: &Forge) {
    let other = Forge::new(forge.kind).unwrap();
    let location = format!("http://{}/api/graphql", host(&other));
    forge.arrange(json!({"faults": [{"status": 307, "headers": {"location": location}}]}));
    assert!(forge.repo.survey().unchecked("pull requests").unwrap().contains("redirect"));
    assert_eq!(other.requests().len(), 0);
}

fn a_token_is_never_printed_or_stored(forge: &Forge) {
    let issue = forge.issue("Retry", "");
    forge.landed("work", &format!("For #{issue}"));
    let mut runs =
        vec![forge.apply(&format!("issue:{issue}")).ok(), forge.repo.wrapup(&["doctor"])];
    let echo = json!({"status": 403, "body": {"message": format!("No use: {}", forge.me.token)}});
    forge.arrange(json!({"faults": [echo]}));
    runs.push(forge.repo.wrapup(&["survey", "--json"]).ok().says("No use"));
    runs.push(forge.repo.wrapup(&["undo", "--yes"]).exits(1));

    assert!(!format!("{runs:?}").contains(&forge.me.token), "{runs:#?}");
    assert_eq!(forge.repo.sh(&format!("grep -rlF {} .. || true", forge.me.token)), "");
}

fn a_logged_in_command_line_needs_no_set_up(forge: &Forge) {
    let sandbox = &forge.repo.sandbox;
    let (program, answers) = match forge.kind {
        Kind::GitHub => {
            ("gh", format!("test \"$*\" = 'auth token --hostname {}' && echo ", host(forge)))
        }
        // Only as git's helper does glab renew a browser login.
        _ => (
            "glab",
            format!(
                "test \"$*\" = 'auth git-credential get' && grep -qx host={} && echo oauth_refresh_token=other && echo password=",
                host(forge)
            ),
        ),
    };
    let install = |script: &str| {
        let path = sandbox.path("bin").join(program);
        sandbox.at("bin").write(program, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    };
    sandbox.prepend_path(&sandbox.path("bin"));
    // Like the real ones, it would prefer a variable to what it has stored for the host.
    sandbox
        .set_env(if forge.kind == Kind::GitHub { "GH_HOST" } else { "GITLAB_HOST" }, "127.0.0.1:1");
    sandbox.set_env(forge.token_variable(), "for-another-host");
    let (variable, token) = (forge.token_variable(), &forge.me.token);
    install(&format!("{answers}${{{variable}:-{token}}}"));
    if forge.kind == Kind::GitLab {
        expect_withheld(forge, "no token");
        sandbox
            .at("home")
            .write(".config/glab-cli/config.yml", format!("hosts:\n    {}:\n", host(forge)));
    }
    assert_eq!(forge.repo.survey().unchecked("pull requests"), None);

    install("exec sleep 60");
    forge.repo.git(&["config", "wrapup.forgeTimeout", "1"]);
    assert!(forge.repo.survey().unchecked("pull requests").unwrap().contains("no token"));
}

#[test]
fn github_s_narrower_tokens_lose_nothing_that_matters() {
    let Some(forge) = Forge::new(Kind::GitHub) else { return };
    let (done, _) = forge.landed("done", "");
    let linking =
        json!({"title": "Old", "body": forge.link("done", ""), "updated": "2020-01-01T00:00:00Z"});
    forge.seed([vec![linking], vec![json!({"title": "Newer"}); 20]].concat());
    forge.comment(done, &forge.link("done", ""));
    forge.branch("work");
    let pull = forge.pull("work", "");
    forge.api(
        "POST",
        &format!("/pulls/{pull}/requested_reviewers"),
        json!({"reviewers": ["team-core"]}),
    );
    let id = format!("pr:{pull}");
    assert_eq!(forge.repo.survey().item(&id)["waiting_on"], "team-core");

    forge.repo.sandbox.set_env(forge.token_variable(), format!("ghu_{}", forge.me.token));
    let survey = forge.repo.survey();
    assert_eq!(survey.item(&id)["waiting_on"], "a team");
    survey.expect("links:done", "debris", "2 links");
    assert_eq!(survey.unchecked("links"), None);
}

/// With `--offline` nothing is sent, and the survey still says which forge it did not ask.
#[test]
fn a_remote_s_url_says_which_forge_it_is() {
    let sandbox = end_to_end::Sandbox::new();
    let repo = sandbox.repo("project");
    sandbox.at("home").write(".ssh/config", "Host work\n  HostName ssh.github.com\n  Port 443\n");
    sandbox.at("home").write(".config/gh/hosts.yml", "code.corp.test:\n    user: me\n");
    repo.git(&["config", "url.git@gitlab.com:.insteadOf", "lab:"]);
    sandbox.set_env("GITLAB_HOST", "gitlab.company.test/code");
    let why = || repo.survey_with(&["--offline"]).unchecked("pull requests").unwrap().to_owned();
    for (url, forge) in [
        ("git@work:o/r.git", "github.com"),
        ("lab:group/sub/r", "gitlab.com"),
        ("https://gitlab.com/o/r", "gitlab.com"),
        ("https://gitlab.company.test/code/o/r", "gitlab.company.test"),
        ("ssh://git@codeberg.org/o/r", "codeberg.org"),
        ("https://me:password@code.corp.test/o/r", "code.corp.test"),
    ] {
        repo.git(&["config", "remote.origin.url", url]);
        assert_eq!(why(), format!("{forge} is not asked with --offline"), "{url}");
    }
    repo.git(&["config", "remote.origin.url", "git@server.test:srv/r.git"]);
    assert!(why().starts_with("if server.test is a forge, set wrapup.forge"));
}

fn a_token_goes_only_to_a_trusted_certificate(forge: &Forge) {
    let Some(openssl) = end_to_end::tool("gitea", "openssl") else { return };
    let home = forge.repo.sandbox.at("home");
    home.sh(&format!(
        "{} req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=forge \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE",
        openssl.display()
    ));
    let port = forge.over_tls(&home.read("key"), &home.read("cert"));
    forge.repo.git(&[
        "config",
        "wrapup.forgeUrl",
        &format!("https://127.0.0.1:{port}/{}/project", forge.me.name),
    ]);
    expect_withheld(forge, "cannot");
    if cfg!(target_os = "linux") {
        forge.repo.sandbox.set_env("SSL_CERT_FILE", home.path.join("cert"));
        assert_eq!(forge.repo.survey().unchecked("pull requests"), None);
    }
}
