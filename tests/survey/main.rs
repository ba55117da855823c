//! End-to-end tests: survey.
