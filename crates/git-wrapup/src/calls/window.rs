//! The time during which a call ran.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::session::account::LONGEST_CALL;

/// How long an agent may take between running a call and saying so.
pub const LATENCY: Duration = Duration::from_secs(2);
/// Files are dated by a clock that moves in steps, and can be this far behind.
const FILE_CLOCK_LAG: Duration = Duration::from_millis(10);

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Window {
    /// The earliest time at which it can have begun, if anything tells.
    pub since: Option<Timestamp>,
    /// What is born from this time on was not there when the call was issued.
    pub issued: Option<Timestamp>,
    /// `None` for a call that has ended just now.
    pub until: Option<Timestamp>,
}

impl Window {
    /// For times that an agent noted, to the millisecond.
    pub fn past(issued: Timestamp, ended: Timestamp) -> Self {
        let issued = issued.checked_sub(FILE_CLOCK_LAG).ok();
        Self {
            since: issued,
            issued,
            until: Some(ended.checked_add(Duration::from_millis(1)).unwrap_or(ended)),
        }
    }

    /// For a background command whose end nobody noted. It has the time of the longest call, and no
    /// more than its session had.
    pub fn unended(issued: Timestamp, session_active: Timestamp) -> Self {
        let after = |time: Timestamp, wait| time.checked_add(wait).unwrap_or(time);
        let longest = after(issued, Duration::from_secs(LONGEST_CALL as u64));
        Self::past(issued, longest.min(after(session_active.max(issued), LATENCY)))
    }

    #[must_use]
    pub fn first_minute(self) -> Self {
        let end = self.since.and_then(|since| since.checked_add(Duration::from_secs(60)).ok());
        Self { until: self.until.min(end), ..self }
    }

    pub fn is_past(&self) -> bool {
        self.until.is_some()
    }

    pub fn has(&self, time: Timestamp) -> bool {
        self.overlaps(time, time)
    }

    /// For a time that is known only to the second.
    pub fn has_second(&self, second: i64) -> bool {
        let (start, end) = (Timestamp::new(second, 0), Timestamp::new(second, 999_999_999));
        start.ok().zip(end.ok()).is_some_and(|(start, end)| self.overlaps(start, end))
    }

    fn overlaps(&self, start: Timestamp, end: Timestamp) -> bool {
        self.since.is_some_and(|since| end >= since)
            && self.until.is_none_or(|until| start <= until)
    }
}
