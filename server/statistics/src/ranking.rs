//! How well some scores put the right cases first.

/// Each case has a score, whether it is a right one, and a weight. Equal scores share a rank, as in scikit-learn.
pub fn average_precision(cases: impl IntoIterator<Item = (f32, bool, f64)>) -> f64 {
    let mut ranked = Vec::from_iter(cases);
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let [mut taken, mut found, mut sum] = [0.0; 3];
    for tied in ranked.chunk_by(|a, b| a.0 == b.0) {
        let right: f64 = tied.iter().filter(|case| case.1).map(|case| case.2).sum();
        taken += tied.iter().map(|case| case.2).sum::<f64>();
        found += right;
        sum += right * found / taken;
    }
    sum / found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_that_worked_by_hand() {
        let of = |scores: [f32; 4], weight| {
            average_precision(
                scores
                    .into_iter()
                    .zip([true, false, true, false])
                    .map(|(score, is_right)| (score, is_right, if is_right { 1.0 } else { weight })),
            )
        };
        assert_eq!(of([0.4, 0.3, 0.2, 0.1], 1.0), (1.0 + 2.0 / 3.0) / 2.0);
        assert_eq!(of([0.4, 0.3, 0.2, 0.1], 2.0), 0.75);
        assert_eq!(of([0.25; 4], 1.0), 0.5);
    }
}
