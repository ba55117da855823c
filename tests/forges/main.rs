//! End-to-end tests: forges.
