//! Each kind of kernel against a plain layer in 64-bit floats, on odd sizes.

use pulp::Scalar;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::dense::{Epilogue, PackedDense};
use crate::matrix::Matrix;
use crate::quantize::Rounded;

type Rows = Vec<Vec<f64>>;

struct Case {
    layer: Layer,
    sentences: Vec<Rows>,
}

fn case(seed: u64) -> Case {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let [heads, size, inner] = [5, 40, 300].map(|most| random.random_range(1..most));
    let width = heads * (size + 4);
    let lengths = [1, random.random_range(2..40), if seed.is_multiple_of(4) { LONGEST } else { 17 }];
    let mut draw =
        |count, reach: f32| (0..count).map(|_| random.random_range(-reach..reach)).collect::<Vec<_>>();
    let mut dense = |inputs: usize, outputs| Dense {
        weights: draw(inputs * outputs, 2.0 / (inputs as f32).sqrt()),
        biases: draw(outputs, 0.5),
    };
    let attention = [(); 4].map(|()| dense(width, width));
    let feed_forward = [dense(width, inner), dense(inner, width)];
    let norms = [(); 2].map(|()| Norm { gains: draw(width, 1.5), biases: draw(width, 0.5), epsilon: 1e-5 });
    let distances = seed.is_multiple_of(2).then(|| draw(heads * 2 * LONGEST, 2.0));
    let mut row = |_| draw(width, 2.0).into_iter().map(f64::from).collect();
    let sentences = lengths.iter().map(|&length| (0..length).map(&mut row).collect()).collect();
    Case { layer: Layer { heads, attention, distances, feed_forward, norms }, sentences }
}

fn apply(Dense { weights, biases }: &Dense, row: &[f64]) -> Vec<f64> {
    let output = |(weights, &bias): (&[f32], &f32)| {
        weights.iter().zip(row).map(|(&weight, value)| f64::from(weight) * value).sum::<f64>()
            + f64::from(bias)
    };
    weights.chunks(row.len()).zip(biases).map(output).collect()
}

fn normalized_sum(norm: &Norm, a: &[f64], b: &[f64]) -> Vec<f64> {
    let sum: Vec<_> = a.iter().zip(b).map(|(a, b)| a + b).collect();
    let mean = sum.iter().sum::<f64>() / sum.len() as f64;
    let variance = sum.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / sum.len() as f64;
    let scale = (variance + f64::from(norm.epsilon)).sqrt();
    let value = |at: usize| (sum[at] - mean) / scale * f64::from(norm.gains[at]) + f64::from(norm.biases[at]);
    (0..sum.len()).map(value).collect()
}

fn plain(layer: &Layer, sentence: &Rows) -> Rows {
    let size = sentence[0].len() / layer.heads;
    let [queries, keys, values] =
        [0, 1, 2].map(|part| sentence.iter().map(|row| apply(&layer.attention[part], row)).collect::<Rows>());
    let attend = |query: usize, head: usize| {
        let columns = head * size..(head + 1) * size;
        let weight = |key: usize| {
            let product: f64 = columns.clone().map(|at| queries[query][at] * keys[key][at]).sum();
            let bias =
                layer.distances.as_ref().map_or(0.0, |all| all[head * 2 * LONGEST + LONGEST + query - key]);
            (product / (size as f64).sqrt() + f64::from(bias)).exp()
        };
        let weights: Vec<_> = (0..sentence.len()).map(weight).collect();
        let total: f64 = weights.iter().sum();
        let mixed =
            |at: usize| weights.iter().zip(&values).map(|(weight, row)| weight * row[at] / total).sum();
        columns.clone().map(mixed).collect::<Vec<f64>>()
    };
    let state = |query: usize| {
        let attended: Vec<_> = (0..layer.heads).flat_map(|head| attend(query, head)).collect();
        let row = normalized_sum(&layer.norms[0], &sentence[query], &apply(&layer.attention[3], &attended));
        let mut widened = apply(&layer.feed_forward[0], &row);
        widened.iter_mut().for_each(|x| *x *= (1.0 + libm::erf(*x / 2f64.sqrt())) / 2.0);
        normalized_sum(&layer.norms[1], &row, &apply(&layer.feed_forward[1], &widened))
    };
    (0..sentence.len()).map(state).collect()
}

fn run(kernels: &Kernels, layer: &Layer, sentences: &[Rows]) -> Vec<f64> {
    let [inner, width] = layer.feed_forward.each_ref().map(|dense| dense.biases.len());
    let mut pass = Pass::new(sentences.iter().map(Vec::len).collect(), width, inner);
    let values = sentences.iter().flatten().flatten();
    pass.states_mut().flatten().zip(values).for_each(|(state, &value)| *state = value as f32);
    kernels.pack(layer.clone()).apply(&mut pass);
    pass.states().flatten().map(|&value| value.into()).collect()
}

/// As a share of the length of `expected`.
fn distance(found: &[f64], expected: &[f64]) -> f64 {
    assert_eq!(found.len(), expected.len());
    let squares: f64 = found.iter().zip(expected).map(|(a, b)| (a - b).powi(2)).sum();
    (squares / expected.iter().map(|value| value * value).sum::<f64>()).sqrt()
}

#[test]
fn each_kind_of_kernel_matches_a_plain_layer() {
    for seed in 0..12 {
        let Case { layer, sentences } = case(seed);
        let expected: Vec<_> =
            sentences.iter().flat_map(|sentence| plain(&layer, sentence)).flatten().collect();
        for kernels in [Kernels::floats(), Kernels::of("scalar", Floats::<_, false>(Scalar))] {
            let distance = distance(&run(&kernels, &layer, &sentences), &expected);
            assert!(distance < 2e-6, "{} on case {seed}: {distance}", kernels.name);
        }
        let portable = run(&Kernels::of("scalar", Floats::<_, true>(Scalar)), &layer, &sentences);
        let rounding = distance(&portable, &expected);
        assert!((1e-4..0.02).contains(&rounding), "case {seed}: {rounding}");
        for kernels in Kernels::integers() {
            // A value that lies between two levels may go to either, and two kinds round their inputs to 7 bits.
            let distance = distance(&run(&kernels, &layer, &sentences), &portable);
            let most = if ["avx512", "avx2"].contains(&kernels.name) { 2.5 } else { 0.2 } * rounding;
            assert!(distance < most, "{} on case {seed}: {distance}", kernels.name);
        }
    }
}

#[test]
fn a_sentences_states_do_not_depend_on_its_neighbours() {
    let Case { layer, sentences } = case(0);
    for kernels in Kernels::integers().into_iter().chain([Kernels::floats()]) {
        let apart: Vec<_> = sentences.chunks(1).flat_map(|alone| run(&kernels, &layer, alone)).collect();
        assert_eq!(run(&kernels, &layer, &sentences), apart, "{}", kernels.name);
    }
}

#[test]
fn the_least_and_the_greatest_input_do_not_wrap_around() {
    fn check<A: Arithmetic>(arithmetic: A) {
        for (first, second) in [(0.0, 0.0), (1.0, 0.0), (-1.0, 0.0), (1.0, -1.0), (253.5, -0.5), (1e6, -3e-4)]
        {
            let dense = PackedDense::new(arithmetic, Dense { weights: vec![1.0, -1.0], biases: vec![0.0] });
            let [mut inputs, mut out] = [2, 1].map(|columns| Matrix::zeros(6, columns));
            inputs.row_mut(0)[..2].copy_from_slice(&[first, second]);
            dense.apply(&inputs, &mut Rounded::new(6, 2), Epilogue::Store, &mut out);
            let found: f32 = out.row(0)[0];
            assert!((found - (first - second)).abs() <= 0.02 * (first - second).abs(), "{first}: {found}");
        }
    }
    check(Floats::<_, true>(Scalar));
    #[cfg(target_arch = "x86_64")]
    x86::Avx2::detect().into_iter().for_each(check);
}
