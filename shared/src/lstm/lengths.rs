use std::ops::Range;
use std::sync::Arc;

/// Where each text of a packed batch begins and ends. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Lengths {
    boundaries: Arc<[usize]>,
}

impl Lengths {
    /// # Panics
    /// If there is no text, or one is empty: it would have no attention and no last state.
    pub fn new(lengths: impl IntoIterator<Item = usize>) -> Self {
        let mut boundaries = vec![0];
        for length in lengths {
            assert!(length > 0, "a text in a batch needs a token");
            boundaries.push(boundaries[boundaries.len() - 1] + length);
        }
        assert!(boundaries.len() > 1, "a batch needs a text");
        Self { boundaries: boundaries.into() }
    }

    pub fn texts(&self) -> usize {
        self.boundaries.len() - 1
    }

    pub fn tokens(&self) -> usize {
        self.boundaries[self.texts()]
    }

    /// Each text's rows in the batch.
    pub fn ranges(&self) -> impl Iterator<Item = Range<usize>> + Clone {
        self.boundaries.windows(2).map(|pair| pair[0]..pair[1])
    }

    /// Zero, then the row after each text's last.
    pub fn boundaries(&self) -> &[usize] {
        &self.boundaries
    }
}
