//! Sizes, modes, dates and tables, written as Hadoop writes them.

pub(crate) use howdah_hdfs_client::mode_text as mode;
use jiff::Timestamp;
use jiff::tz::TimeZone;

const PREFIXES: [char; 6] = ['K', 'M', 'G', 'T', 'P', 'E'];

/// `1.5 K` if `human`, else `1536`.
pub(crate) fn size(count: impl Into<i128>, human: bool) -> String {
    let count = count.into();
    if human { scaled(count, "", 1) } else { count.to_string() }
}

/// `1536 (1.50 KB)`.
pub(crate) fn bytes(count: u64) -> String {
    format!("{count} ({})", scaled(count.into(), "B", 2))
}

fn scaled(count: i128, unit: &str, decimals: u32) -> String {
    let (sign, count) = (if count < 0 { "-" } else { "" }, count.unsigned_abs());
    if count < 1024 {
        return format!("{sign}{count} {unit}").trim_end().to_owned();
    }
    let mut power = (count.ilog2() as usize / 10).min(PREFIXES.len());
    let mut digits = match count % (1 << (10 * power)) {
        0 => (count >> (10 * power)).to_string(),
        _ => quotient(count, 1 << (10 * power), decimals),
    };
    if digits.starts_with("1024") && power < PREFIXES.len() {
        power += 1;
        digits = quotient(count, 1 << (10 * power), decimals);
    }
    format!("{sign}{digits} {}{unit}", PREFIXES[power - 1])
}

/// Rounds halves up, as Java does and Rust's float formatting does not.
fn quotient(dividend: u128, divisor: u128, decimals: u32) -> String {
    let scale = 10u128.pow(decimals);
    let rounded = (2 * dividend * scale + divisor) / (2 * divisor);
    match decimals {
        0 => rounded.to_string(),
        _ => format!("{}.{:02$}", rounded / scale, rounded % scale, decimals as usize),
    }
}

/// `12.50%`. A part of nothing is 0.
pub(crate) fn percent(part: u64, whole: u64, decimals: u32) -> String {
    let part = if whole == 0 { 0 } else { part };
    quotient(u128::from(part) * 100, whole.max(1).into(), decimals) + "%"
}

/// A time in milliseconds since the epoch, by a `strftime` pattern.
pub(crate) fn date(millis: u64, zone: &TimeZone, pattern: &str) -> String {
    let time = i64::try_from(millis).ok().and_then(|ms| Timestamp::from_millisecond(ms).ok());
    time.unwrap_or(Timestamp::MAX).to_zoned(zone.clone()).strftime(pattern).to_string()
}

/// `Sat Jan 02 15:04:05 UTC 2027`, in the local zone.
pub(crate) fn long_date(millis: u64) -> String {
    date(millis, &TimeZone::system(), "%a %b %d %H:%M:%S %Z %Y")
}

/// The width of each column's widest cell.
pub(crate) fn widths<const N: usize>(rows: &[[String; N]]) -> [usize; N] {
    std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
    })
}

/// Lines up rows in columns two spaces apart. The first is flush left, and so are the rest unless
/// `numbers_right`.
pub(crate) fn table<const N: usize>(rows: &[[String; N]], numbers_right: bool) -> String {
    let widths = widths(rows);
    let cell = |(column, text): (usize, &String)| match widths[column] {
        width if numbers_right && column > 0 => format!("{text:>width$}"),
        _ if column + 1 == N => text.clone(),
        width => format!("{text:width$}"),
    };
    rows.iter()
        .map(|row| row.iter().enumerate().map(cell).collect::<Vec<_>>().join("  ") + "\n")
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_are_scaled_and_rounded_as_in_java() {
        for (count, text) in [
            (1023, "1023"),
            (1024, "1 K"),
            (1025, "1.0 K"),
            (1280, "1.3 K"),
            ((1 << 20) - 1, "1.0 M"),
            (-1536, "-1.5 K"),
            (i64::MAX, "8.0 E"),
        ] {
            assert_eq!(size(count, true), text);
        }
        assert_eq!(bytes(0), "0 (0 B)");
        assert_eq!(bytes(1536), "1536 (1.50 KB)");
        assert_eq!(percent(1, 8, 0), "13%");
    }

    #[test]
    fn the_sticky_bit_takes_the_last_letter() {
        assert_eq!(
            [mode(0o754), mode(0o1777), mode(0o1770)],
            ["rwxr-xr--", "rwxrwxrwt", "rwxrwx--T"]
        );
    }
}
