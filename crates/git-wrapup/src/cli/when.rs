//! Reads the WHEN of `--since`, and the AGE of `--older-than`.

use jiff::{Span, Timestamp, ToSpan, ZonedDateTime, civil::DateTime, tz::TimeZone};

const EXPECTED: &str = "give `today`, `yesterday`, a weekday, an age such as `3d` or `12h`, or a date such as 2027-01-31";

/// A day begins at its midnight, in the local time zone.
pub fn parse(text: &str) -> Result<Timestamp, &'static str> {
    at(text, &ZonedDateTime::now()).ok_or(EXPECTED)
}

/// The same, but that `3m` is refused: as minutes, it would select far more than somebody who means months wants.
pub fn parse_age(text: &str) -> Result<Timestamp, &'static str> {
    match text.trim().strip_suffix(['m', 'M']) {
        Some(number) if number.trim().parse::<f64>().is_ok() => {
            Err("write `mo` for months, or `min` for minutes")
        }
        _ => {
            parse(text).or(Err("give an age such as 30d, 6mo or 1y, or a date such as 2027-01-31"))
        }
    }
}

fn at(text: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let word = text.trim().to_lowercase();
    let day = |back: i64| now.checked_sub(back.days()).ok();
    let is_named = |back: &i64| match &*word {
        "today" => *back == 0,
        "yesterday" => *back == 1,
        _ => {
            *back > 0
                && day(*back).is_some_and(|it| it.strftime("%A").to_string().to_lowercase() == word)
        }
    };
    if let Some(back) = (0..=7).find(is_named) {
        return Some(day(back)?.start_of_day().ok()?.timestamp());
    }
    if let Ok(age) = word.parse::<Span>() {
        let then = now.checked_sub(age.abs()).ok()?.timestamp();
        return Timestamp::from_second(then.as_second()).ok();
    }
    let local =
        || TimeZone::to_timestamp(now.time_zone(), text.trim().parse::<DateTime>().ok()?).ok();
    text.trim().parse().ok().or_else(local)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_to_say_when() {
        let noon_on_monday: Timestamp = "2027-01-04T11:00:00Z".parse().unwrap();
        let now = noon_on_monday.to_zoned_datetime(TimeZone::fixed(jiff::tz::offset(1)));
        for (text, expected) in [
            ("today", Some("2027-01-03T23:00:00Z")),
            ("Yesterday", Some("2027-01-02T23:00:00Z")),
            ("friday", Some("2026-12-31T23:00:00Z")),
            ("3d", Some("2027-01-01T11:00:00Z")),
            ("2 hours ago", Some("2027-01-04T09:00:00Z")),
            ("2027-01-02", Some("2027-01-01T23:00:00Z")),
            ("2027-01-02 10:30", Some("2027-01-02T09:30:00Z")),
            ("2027-01-02T10:30:00Z", Some("2027-01-02T10:30:00Z")),
            ("3", None),
            ("2027-02-30", None),
            ("", None),
        ] {
            assert_eq!(at(text, &now).map(|it| it.to_string()).as_deref(), expected, "{text}");
        }
    }
}
