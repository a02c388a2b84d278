//! A time that is only an estimate, in words.

/// Labelling that would take longer is worth a distilled classifier.
pub const LONG_SECONDS: u64 = 3_600;

/// Such as "about 12 minutes".
pub fn rough_time(seconds: u64) -> String {
    let about = |unit: u64, name| format!("about {} {name}", (seconds as f64 / unit as f64).round());
    match seconds {
        0..45 => "under a minute".into(),
        45..90 => "about a minute".into(),
        90..5_400 => about(60, "minutes"),
        5_400..172_800 => about(3_600, "hours"),
        _ => about(86_400, "days"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_unit_is_counted_as_one() {
        assert_eq!(
            [44, 89, 90, 5_399, 5_400, 172_800].map(rough_time),
            [
                "under a minute",
                "about a minute",
                "about 2 minutes",
                "about 90 minutes",
                "about 2 hours",
                "about 2 days"
            ]
        );
    }
}
