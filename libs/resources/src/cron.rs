//! Cron schedules, with the five fields that a Kubernetes CronJob takes.
//!
//! The crates differ from a CronJob. `cron` counts weekdays from 1. `croner` refuses `@midnight`,
//! takes a weekday's name for a month, and searches for seconds on end for a field of just `,`.

use std::ops::RangeInclusive;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: [&str; 7] = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
/// The longest wait for a 29th of February.
const HORIZON_DAYS: usize = 8 * 366;

/// The values that one field allows.
#[derive(Clone, Debug)]
struct Field {
    allowed: Vec<i8>,
    is_wildcard: bool,
}

impl Field {
    fn parse(
        text: &str,
        what: &str,
        range: RangeInclusive<i8>,
        names: &[&str],
    ) -> Result<Self, String> {
        let (least, most) = (*range.start(), *range.end());
        // Sunday is also 7, but an open range does not come round to it again.
        let open_end = if names.is_empty() { most } else { least + names.len() as i8 - 1 };
        let value = |text: &str| {
            let named = names
                .iter()
                .position(|name| name.eq_ignore_ascii_case(text))
                .map(|index| least + index as i8);
            named.or_else(|| text.parse().ok()).filter(|value| range.contains(value))
        };
        let values = |item: &str| {
            let (span, step) =
                item.split_once('/').map_or((item, None), |(span, step)| (span, Some(step)));
            let (first, last) = match span.split_once('-') {
                Some((first, last)) => (value(first)?, value(last)?),
                None if span == "*" || span == "?" => (least, open_end),
                None => (value(span)?, if step.is_some() { open_end } else { value(span)? }),
            };
            let step = step
                .map_or(Some(1), |step| step.parse().ok())
                .filter(|step| *step > 0 && first <= last)?;
            Some((first..=last).step_by(step))
        };
        let mut allowed = Vec::new();
        for item in text.split(',') {
            allowed.extend(values(item).ok_or_else(|| {
                format!("the {what} {item} is not a value, range or step within {least}-{most}")
            })?);
        }
        let is_wildcard = text.split(',').any(|item| ["*", "?", "*/1", "?/1"].contains(&item));
        Ok(Self { allowed, is_wildcard })
    }
}

/// The times at which a cron expression fires in a time zone.
///
/// A time that the clocks skip fires as much later as they jumped, and one that they repeat fires
/// the first time.
#[derive(Clone, Debug)]
pub struct Schedule {
    minutes: Field,
    hours: Field,
    days: Field,
    months: Field,
    weekdays: Field,
    zone: TimeZone,
}

impl Schedule {
    /// Reads an expression. The error says which part is wrong.
    pub fn parse(text: &str, zone: TimeZone) -> Result<Self, String> {
        let text = match text.trim() {
            "@hourly" => "0 * * * *",
            "@daily" | "@midnight" => "0 0 * * *",
            "@weekly" => "0 0 * * 0",
            "@monthly" => "0 0 1 * *",
            "@yearly" | "@annually" => "0 0 1 1 *",
            other => other,
        };
        let [minutes, hours, days, months, weekdays] =
            text.split_whitespace().collect::<Vec<_>>()[..]
        else {
            return Err("must have five fields: minute, hour, day, month and weekday".to_owned());
        };
        let schedule = Self {
            minutes: Field::parse(minutes, "minute", 0..=59, &[])?,
            hours: Field::parse(hours, "hour", 0..=23, &[])?,
            days: Field::parse(days, "day", 1..=31, &[])?,
            months: Field::parse(months, "month", 1..=12, &MONTHS)?,
            weekdays: Field::parse(weekdays, "weekday", 0..=7, &WEEKDAYS)?,
            zone,
        };
        schedule
            .next_after(Timestamp::UNIX_EPOCH)
            .map(|_| schedule)
            .ok_or_else(|| "names a day that never comes".to_owned())
    }

    /// The first firing after `time`.
    pub fn next_after(&self, time: Timestamp) -> Option<Timestamp> {
        let mut dates = self.date_of(time).series(1.day()).take(HORIZON_DAYS);
        dates.find_map(|date| self.firings(date).filter(|firing| *firing > time).min())
    }

    /// The last firing at or before `time`.
    pub fn latest_by(&self, time: Timestamp) -> Option<Timestamp> {
        let mut dates = self.date_of(time).series(-1.day()).take(HORIZON_DAYS);
        dates.find_map(|date| self.firings(date).filter(|firing| *firing <= time).max())
    }

    /// The date of `time` in the schedule's zone.
    pub fn date_of(&self, time: Timestamp) -> Date {
        self.zone.to_datetime(time).date()
    }

    fn firings(&self, date: Date) -> impl Iterator<Item = Timestamp> {
        let hours = if self.fires_on(date) { &self.hours.allowed[..] } else { &[] };
        let times = hours.iter().flat_map(move |hour| {
            self.minutes.allowed.iter().map(move |minute| date.at(*hour, *minute, 0, 0))
        });
        times.filter_map(|time| self.zone.to_timestamp(time).ok())
    }

    fn fires_on(&self, date: Date) -> bool {
        let by_day = self.days.allowed.contains(&date.day());
        let by_weekday = self
            .weekdays
            .allowed
            .iter()
            .any(|weekday| weekday % 7 == date.weekday().to_sunday_zero_offset());
        // As in cron, a day and a weekday that are both given are alternatives.
        let matches = if self.days.is_wildcard || self.weekdays.is_wildcard {
            by_day && by_weekday
        } else {
            by_day || by_weekday
        };
        matches && self.months.allowed.contains(&date.month())
    }
}

#[cfg(test)]
mod tests {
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
        assert_eq!(next("0 0 */1 * mon", "2027-01-02T12:00:00Z"), "2027-01-04T05:00:00Z");
        assert_eq!(next("0 0 * * 1/2", "2027-01-02T12:00:00Z"), "2027-01-04T05:00:00Z");
        assert_eq!(next("0 0 29 feb *", "2027-01-02T12:00:00Z"), "2028-02-29T05:00:00Z");
    }

    #[test]
    fn a_change_of_the_clocks_neither_skips_nor_repeats_a_daily_run() {
        assert_eq!(next("30 2 * * *", "2027-03-14T00:00:00Z"), "2027-03-14T07:30:00Z");
        assert_eq!(next("30 1 * * *", "2027-11-07T05:30:00Z"), "2027-11-08T06:30:00Z");
    }

    #[test]
    fn a_wrong_schedule_is_refused_by_its_part() {
        for (text, part) in [
            ("* * * *", "five"),
            ("60 * * * *", "minute 60"),
            ("* */0 * * *", "hour"),
            ("* * 9-3 * *", "day"),
            (", * * * *", "minute"),
            ("0 9 * MON-FRI *", "month"),
            ("0 0 30 2 *", "never"),
        ] {
            assert!(Schedule::parse(text, TimeZone::UTC).unwrap_err().contains(part), "{text}");
        }
    }
}
