//! A survey as rows, for the text report and for the ritual's first screen.

pub mod outline;
pub mod table;
pub mod words;
