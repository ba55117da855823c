//! What a command printed, and questions to ask of it.

use std::process::Command;

use serde_json::Value;

#[derive(Debug)]
pub struct Run {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let run = Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        };
        assert!(!run.stderr.contains("panicked at"), "{}", run.stderr);
        crate::transcript::add(command, &run);
        run
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    /// Asserts that either stream holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let said = format!("{}{}", self.stdout, self.stderr);
        assert!(said.contains(text), "expected {text:?} in:\n{said}");
        self
    }

    /// Asserts that neither stream holds `text`.
    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        let said = format!("{}{}", self.stdout, self.stderr);
        assert!(!said.contains(text), "did not expect {text:?} in:\n{said}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }
}

/// The output of `survey --json`.
#[derive(Debug, PartialEq)]
pub struct Survey(pub Value);

impl Survey {
    pub fn items(&self) -> &[Value] {
        self.0["items"].as_array().unwrap()
    }

    pub fn find(&self, id: &str) -> Option<&Value> {
        self.items().iter().find(|item| item["id"] == id)
    }

    #[track_caller]
    pub fn item(&self, id: &str) -> &Value {
        self.find(id).unwrap_or_else(|| panic!("no item {id} in {:#}", self.0))
    }

    /// Asserts an item's state, and that its reason holds `words`.
    #[track_caller]
    pub fn expect(&self, id: &str, state: &str, words: &str) -> &Value {
        let item = self.item(id);
        let fits = item["state"] == state && item["reason"].as_str().unwrap().contains(words);
        assert!(fits, "expected {state} and {words:?}, found {item:#}");
        item
    }

    /// Asserts that `by` holds the item and that it is not swept. Returns the hold's words.
    #[track_caller]
    pub fn held(&self, id: &str, by: &str) -> &str {
        let item = self.item(id);
        let is_swept = item["state"] == "debris" && item["action"]["by_name"] == false;
        let hold = item["holds"].as_array().unwrap().iter().find(|hold| hold["by"] == by);
        let why = hold.filter(|_| !is_swept).and_then(|hold| hold["why"].as_str());
        why.unwrap_or_else(|| panic!("expected a hold by {by}, found {item:#}"))
    }

    /// Why `what` was not checked, if it was not.
    pub fn unchecked(&self, what: &str) -> Option<&str> {
        let all = self.0["unchecked"].as_array().unwrap();
        all.iter().find(|one| one["what"].as_str().unwrap().contains(what))?["why"].as_str()
    }
}
