//! Initial weights and dropout, drawn from [seeded](crate::random) generators.

use burn::module::Param;
use burn::nn::Linear;
use burn::prelude::*;
use rand::{Rng, RngExt, SeedableRng};

use crate::random::{Random, seeded};

/// Draws initial weights as PyTorch does, which the papers' settings assume.
pub struct Init {
    random: Random,
    device: Device,
}

impl Init {
    pub fn new(seed: u64, purpose: &str, device: &Device) -> Self {
        Self { random: seeded(seed, purpose, 0), device: device.clone() }
    }

    pub fn uniform<const D: usize>(&mut self, shape: [usize; D], bound: f32) -> Param<Tensor<D>> {
        let count = shape.iter().product();
        let values: Vec<f32> = (0..count).map(|_| self.random.random_range(-bound..bound)).collect();
        Param::from_tensor(Tensor::from_data(TensorData::new(values, shape), &self.device))
    }

    /// Uniform within `1 / sqrt(fan)` of zero.
    pub fn by_fan<const D: usize>(&mut self, shape: [usize; D], fan: usize) -> Param<Tensor<D>> {
        self.uniform(shape, (fan as f32).sqrt().recip())
    }

    pub fn linear(&mut self, d_input: usize, d_output: usize) -> Linear {
        self.linear_with_fan(d_input, d_output, d_input)
    }

    pub fn linear_with_fan(&mut self, d_input: usize, d_output: usize, fan: usize) -> Linear {
        Linear { weight: self.by_fan([d_input, d_output], fan), bias: Some(self.by_fan([d_output], fan)) }
    }
}

/// One random byte decides each value, which is dropped if the byte is under a threshold.
pub struct Dropout(Option<(Random, u8)>);

impl Dropout {
    /// At R2A's rate, 0.1.
    pub fn on(random: Random) -> Self {
        Self::at(0.1, random)
    }

    /// The rate is rounded to a multiple of 1 / 256, and stays under 1.
    pub fn at(rate: f32, random: Random) -> Self {
        Self(Some((random, (rate * 256.0).round() as u8)))
    }

    pub fn off() -> Self {
        Self(None)
    }

    pub fn is_off(&self) -> bool {
        self.0.is_none()
    }

    /// The dropout for the next `count` values, to use later or on another thread. This one moves past them.
    pub fn split(&mut self, count: usize) -> Self {
        let next = Self(self.0.as_ref().map(|(random, dropped)| {
            let mut twin = Random::from_seed(random.get_seed());
            twin.set_word_pos(random.get_word_pos());
            (twin, *dropped)
        }));
        self.apply_to(&mut vec![0.0; count]);
        next
    }

    pub fn apply_to(&mut self, values: &mut [f32]) {
        let Some((random, dropped)) = &mut self.0 else { return };
        let scale = 256.0 / (256.0 - f32::from(*dropped));
        let mut draws = vec![0; values.len()];
        random.fill_bytes(&mut draws);
        for (value, draw) in values.iter_mut().zip(draws) {
            *value *= if draw < *dropped { 0.0 } else { scale };
        }
    }

    pub fn forward(&mut self, input: Tensor<2>) -> Tensor<2> {
        if self.is_off() {
            return input;
        }
        let [rows, columns] = input.dims();
        let mut mask = vec![1.0; rows * columns];
        self.apply_to(&mut mask);
        let mask = super::matrix(mask, columns, &input.device());
        input * mask
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_split_changes_no_draw() {
        let draw = |dropout: &mut Dropout, count| {
            let mut values = vec![1.0; count];
            dropout.apply_to(&mut values);
            values
        };
        let [mut whole, mut rest] = [0; 2].map(|_| Dropout::on(seeded(1, "test", 0)));
        let expected = [301, 150, 200].map(|count| draw(&mut whole, count));
        let first = draw(&mut rest, 301);
        let mut part = rest.split(150);
        let last = draw(&mut rest, 200);
        assert_eq!([first, draw(&mut part, 150), last], expected);
    }

    #[test]
    fn dropout_drops_a_tenth_and_keeps_the_mean() {
        let mut values = vec![1.0; 100_000];
        Dropout::on(seeded(1, "test", 0)).apply_to(&mut values);
        let dropped = values.iter().filter(|&&value| value == 0.0).count();
        assert!((9_700..10_500).contains(&dropped), "{dropped}");
        assert!((values.iter().sum::<f32>() / 100_000.0 - 1.0).abs() < 0.01);
    }
}
