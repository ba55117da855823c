//! End-to-end tests: editors.
