//! The R2A authors' clean-up of machine rationales, less the edits that need a parser.

/// Turns a soft mask into marks, or into `None` if the text should be discarded.
/// `ends_sentence` says of a position whether its piece closes a sentence.
pub fn tidy(mask: &[f32], ends_sentence: impl Fn(usize) -> bool) -> Option<Vec<bool>> {
    let length = mask.len() as f32;
    let share = mask.iter().sum::<f32>() / length;
    let variation = mask.windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum::<f32>() / length;
    if share >= 0.6 || variation >= 0.5 {
        return None;
    }
    let mut marks: Vec<bool> = mask.iter().map(|&soft| soft > 0.5).collect();
    follow_neighbours(&mut marks, true);
    follow_neighbours(&mut marks, false);
    let mut start = 0;
    for last in (0..mask.len()).filter(|&at| ends_sentence(at) || at + 1 == mask.len()) {
        let sentence = &mut marks[start..=last];
        let marked = sentence.iter().filter(|&&mark| mark).count();
        if 5 * marked > 4 * sentence.len() {
            sentence.fill(true);
        } else if marked < 2 {
            sentence.fill(false);
        }
        start = last + 1;
    }
    follow_neighbours(&mut marks, true);
    marks.contains(&true).then_some(marks)
}

/// Gives `value` to each piece both of whose neighbours have it.
fn follow_neighbours(marks: &mut [bool], value: bool) {
    for at in 2..marks.len() {
        if marks[at - 2] == value && marks[at] == value {
            marks[at - 1] = value;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `x` is a marked piece, and `.` an unmarked one that ends a sentence.
    fn check(before: &str, after: Option<&str>) {
        let mask: Vec<f32> = before.chars().map(|piece| f32::from(piece == 'x')).collect();
        let expected = after.map(|after| after.chars().map(|piece| piece == 'x').collect());
        assert_eq!(tidy(&mask, |at| before.as_bytes()[at] == b'.'), expected, "{before}");
    }

    #[test]
    fn gaps_close_strays_go_and_sentences_fill() {
        check("--xx-x---x------", Some("--xxxx----------"));
        check("xxxxx.----------x", Some("xxxxxx-----------"));
    }

    #[test]
    fn a_useless_mask_discards_its_text() {
        check("xxxxxxx---", None);
        check("x-x-x-x---", None);
        check("----x-----", None);
    }
}
