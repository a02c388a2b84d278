//! Distances between weightings of one text's words, and ways to spoil a highlight.

pub fn as_weights(marks: &[bool]) -> Vec<f32> {
    marks.iter().map(|&mark| f32::from(mark)).collect()
}

/// `None` if either is all zeros, as a highlight of nothing is.
pub fn cosine_distance(a: &[f32], b: &[f32]) -> Option<f64> {
    spread(&[a, b])
}

/// The mean cosine distance over all pairs of those rows that are not all zeros, if there are two.
pub fn spread(rows: &[impl AsRef<[f32]>]) -> Option<f64> {
    // The square of the unit vectors' sum holds every pair's cosine twice, and each row's own 1.
    let mut sum = vec![0.0; rows.first()?.as_ref().len()];
    let mut count = 0.0;
    for row in rows.iter().map(AsRef::as_ref) {
        let norm = row.iter().map(|&value| f64::from(value).powi(2)).sum::<f64>().sqrt();
        if norm > 0.0 {
            sum.iter_mut().zip(row).for_each(|(sum, &value)| *sum += f64::from(value) / norm);
            count += 1.0;
        }
    }
    let square: f64 = sum.iter().map(|sum| sum * sum).sum();
    (count > 1.0).then(|| (1.0 - (square - count) / (count * (count - 1.0))).max(0.0))
}

pub fn mean(rows: &[Vec<f32>]) -> Vec<f32> {
    let column = |word: usize| rows.iter().map(|row| row[word]).sum::<f32>() / rows.len() as f32;
    (0..rows.first().map_or(0, Vec::len)).map(column).collect()
}

/// The marks moved `shift` words on, and then flipped wherever a word's draw is under `noise`.
pub fn disturbed(marks: &[bool], shift: isize, noise: f64, draws: &[f64]) -> Vec<bool> {
    let moved = |word: usize| word.checked_add_signed(-shift).and_then(|from| marks.get(from)) == Some(&true);
    (0..marks.len()).zip(draws).map(|(word, &draw)| moved(word) != (draw < noise)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_spread_is_the_mean_over_pairs_and_leaves_out_empty_rows() {
        let rows = [[3.0, 4.0], [10.0, 0.0], [0.0, 0.0], [0.0, 0.1]];
        assert!((spread(&rows).unwrap() - (0.4 + 0.2 + 1.0) / 3.0).abs() < 1e-9);
        assert_eq!(cosine_distance(&rows[0], &rows[2]), None);
    }

    #[test]
    fn marks_move_off_either_end_and_flip_under_the_noise() {
        let marks = [true, false, true];
        let draws = [0.9, 0.1, 0.5];
        assert_eq!(disturbed(&marks, 1, 0.0, &draws), [false, true, false]);
        assert_eq!(disturbed(&marks, -2, 0.0, &draws), [true, false, false]);
        assert_eq!(disturbed(&marks, 0, 0.6, &draws), [true, true, false]);
    }
}
