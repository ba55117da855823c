//! The program answers without a repository.

#[test]
fn says_its_version() {
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_git-wrapup"))
        .arg("--version")
        .output()
        .unwrap();
    assert_eq!(output.stdout, format!("git-wrapup {}\n", env!("CARGO_PKG_VERSION")).as_bytes());
}
