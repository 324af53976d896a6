//! Cron schedules, with the five fields that a Kubernetes CronJob takes.

use croner::Cron;
use croner::parser::{CronParser, Seconds, Year};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

const FIELDS: [(&str, &str); 5] =
    [("minute", "0-59"), ("hour", "0-23"), ("day", "1-31"), ("month", "1-12"), ("weekday", "0-7")];

/// The times at which a cron expression fires in a time zone.
#[derive(Clone, Debug)]
pub struct Schedule {
    cron: Cron,
    zone: TimeZone,
}

fn read(text: &str) -> Option<Cron> {
    let five_fields = CronParser::builder().seconds(Seconds::Disallowed).year(Year::Disallowed);
    // A CronJob takes `10/30`.
    five_fields.sloppy_ranges(true).build().parse(text).ok()
}

/// The parser's own errors name no field, so each is tried alone.
fn fault(text: &str) -> String {
    let parts: Vec<_> = text.split_whitespace().collect();
    let is_wrong = |&index: &usize| {
        let mut alone = ["*"; FIELDS.len()];
        alone[index] = parts[index];
        read(&alone.join(" ")).is_none()
    };
    match (0..FIELDS.len()).filter(|_| parts.len() == FIELDS.len()).find(is_wrong) {
        Some(index) => {
            let ((what, range), part) = (FIELDS[index], parts[index]);
            format!("the {what} {part} is not a value, range or step within {range}")
        }
        None => "must have five fields: minute, hour, day, month and weekday".to_owned(),
    }
}

impl Schedule {
    /// Reads an expression. The error says which part is wrong.
    pub fn parse(text: &str, zone: TimeZone) -> Result<Self, String> {
        let schedule = Self { cron: read(text).ok_or_else(|| fault(text))?, zone };
        schedule
            .next_after(Timestamp::UNIX_EPOCH)
            .map(|_| schedule)
            .ok_or_else(|| "names a day that never comes".to_owned())
    }

    /// The first firing after `time`.
    pub fn next_after(&self, time: Timestamp) -> Option<Timestamp> {
        let next = self.cron.find_next_occurrence(&time.to_zoned(self.zone.clone()), false);
        Some(next.ok()?.timestamp())
    }

    /// The last firing at or before `time`.
    pub fn latest_by(&self, time: Timestamp) -> Option<Timestamp> {
        let latest = self.cron.find_previous_occurrence(&time.to_zoned(self.zone.clone()), true);
        Some(latest.ok()?.timestamp())
    }

    /// The date of `time` in the schedule's zone.
    pub fn date_of(&self, time: Timestamp) -> Date {
        self.zone.to_datetime(time).date()
    }
}

#[cfg(test)]
mod tests {
    use jiff::ToSpan;

    use super::*;

    fn next(schedule: &str, after: &str) -> String {
        let new_york = TimeZone::posix("EST5EDT,M3.2.0,M11.1.0").unwrap();
        let schedule = Schedule::parse(schedule, new_york).unwrap();
        let next = schedule.next_after(after.parse().unwrap()).unwrap();
        assert_eq!(schedule.latest_by(next + 59.seconds()), Some(next));
        next.to_string()
    }

    #[test]
    fn fields_take_lists_ranges_steps_and_names() {
        assert_eq!(next("*/20 9-17 * * MON-fri", "2027-01-02T12:00:00Z"), "2027-01-04T14:00:00Z");
        assert_eq!(next("5,10/30 * * * *", "2027-01-02T12:10:00Z"), "2027-01-02T12:40:00Z");
        assert_eq!(next("0 0 15 * 7", "2027-01-02T12:00:00Z"), "2027-01-03T05:00:00Z");
        assert_eq!(next("0 0 29 feb *", "2027-01-02T12:00:00Z"), "2028-02-29T05:00:00Z");
    }

    #[test]
    fn a_change_of_the_clocks_neither_skips_nor_repeats_a_daily_run() {
        assert_eq!(next("30 2 * * *", "2027-03-14T00:00:00Z"), "2027-03-14T07:00:00Z");
        assert_eq!(next("30 1 * * *", "2027-11-07T05:30:00Z"), "2027-11-08T06:30:00Z");
    }

    /// The operator wakes at the next firing and then asks for the latest, with fractions of a second.
    #[test]
    fn looking_back_finds_each_firing_that_looking_ahead_does() {
        let new_york = TimeZone::posix("EST5EDT,M3.2.0,M11.1.0").unwrap();
        for text in ["30 2 * * *", "30 1 * * *", "*/20 * * * *", "30 1,2,14 * * *", "@daily"] {
            let schedule = Schedule::parse(text, new_york.clone()).unwrap();
            for start in ["2027-03-13T00:00:00.25Z", "2027-11-06T00:00:00.25Z"] {
                let mut now: Timestamp = start.parse().unwrap();
                let mut fired = schedule.latest_by(now).unwrap();
                for _ in 0..600 {
                    let next = schedule.next_after(now).unwrap();
                    now += 5.minutes();
                    fired = if next <= now { next } else { fired };
                    assert_eq!(schedule.latest_by(now), Some(fired), "{text} at {now}");
                    assert_eq!(fired.subsec_nanosecond(), 0);
                }
            }
        }
    }

    #[test]
    fn a_wrong_schedule_is_refused_by_its_part() {
        for (text, part) in [
            ("* * * *", "five"),
            ("60 * * * *", "minute 60"),
            ("* */0 * * *", "hour"),
            ("* * 9-3 * *", "day"),
            ("0 0 30 2 *", "never"),
        ] {
            assert!(Schedule::parse(text, TimeZone::UTC).unwrap_err().contains(part), "{text}");
        }
    }
}
