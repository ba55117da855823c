//! End-to-end tests: records.
