//! The work that is checked. It is seeded, and so the same on each device.

use anyhow::Result;
use burn::prelude::*;
use r2a_shared::bundle::{Output, Task};
use r2a_shared::lstm::{CpuScores, Lengths, PackedBiLstm, Rescore};
use r2a_shared::model::{D_INVARIANT, ENCODER_UNITS, Generator, Init, values};
use r2a_shared::random::seeded;
use rand::RngExt;

use super::{Timed, timed};
use crate::device::Compute;
use crate::document::{Document, Target};
use crate::model_file::open_bundle;
use crate::pretrained::{Layers, Network, Specimen};
use crate::progress::Silent;
use crate::source::{self, Settings, SourceTask};
use crate::{Preset, Run};

/// Its states and its weights' gradients, each at length 1 so that all count alike.
pub fn lstm(lengths: impl IntoIterator<Item = usize>, compute: &Compute) -> Result<Timed> {
    let lengths = Lengths::new(lengths);
    let mut init = Init::new(0, "doctor", &compute.device);
    let encoder = PackedBiLstm::new(128, ENCODER_UNITS, &mut init).train();
    let inputs = init.uniform([lengths.tokens(), 128], 1.7).val();
    let pass = || {
        let states = encoder.forward(inputs.clone(), &lengths);
        (states.clone().sum().backward(), states)
    };
    let (gradients, states) = pass();
    let missing = "each weight has a gradient";
    let parts = [
        values(states),
        values(encoder.input.weight.val().grad(&gradients).expect(missing)),
        values(encoder.recurrent.val().grad(&gradients).expect(missing)),
    ];
    let unit = |part: Vec<f32>| {
        let length = part.iter().map(|value| value * value).sum::<f32>().sqrt();
        part.into_iter().map(move |value| value / length)
    };
    let (_, seconds) = timed(|| {
        let _results = pass();
        compute.device.sync()?;
        Ok(Vec::new())
    })?;
    Ok((parts.into_iter().flat_map(unit).collect(), seconds))
}

pub fn highlight(compute: &Compute) -> Result<Timed> {
    fn with<K: Rescore>(device: &Device) -> Result<Timed> {
        const PIECES: usize = 200;
        let init = &mut Init::new(0, "doctor", device);
        let generator = Generator::new(init);
        let mut kernels =
            K::new(generator.scoring(), generator.prepare(init.uniform([PIECES, D_INVARIANT], 1.0).val()));
        let mut random = seeded(0, "doctor", 0);
        timed(|| {
            let features = (0..PIECES).map(|_| [random.random_bool(0.2).into(), random.random()]);
            futures_executor::block_on(kernels.scores(features.collect())).map_err(anyhow::Error::msg)
        })
    }
    #[cfg(feature = "gpu")]
    if compute.is_gpu {
        return with::<r2a_shared::lstm::GpuScores>(&compute.device);
    }
    with::<CpuScores>(&compute.device)
}

/// Four tasks of texts with 10 to 49 pieces, whose first piece gives the class, and unlabelled texts of 80.
/// The values are the dev figures after one more update than is timed.
pub fn training(batch_size: usize, updates: usize, compute: &Compute) -> Result<Timed> {
    let lexicon = open_bundle(None, &Device::flex())?.0.lexicon;
    let mut random = seeded(0, "doctor", 0);
    let mut text = |length| (0..length).map(|_| random.random_range(2_000..4_000)).collect::<Vec<u32>>();
    let unlabelled = (0..2 * batch_size).map(|_| text(80)).collect();
    let mut document = |number: usize| {
        let ids = [vec![1_000 + number as u32 % 2], text(9 + number % 40)].concat();
        let marks = (0..ids.len()).map(|piece| piece == 0).collect();
        Document { ids, answer: Target::Class(number % 2), marks: Some(marks) }
    };
    let task = |name: &str| SourceTask {
        about: Task { name: name.into(), output: Output::Classes(vec!["even".into(), "odd".into()]) },
        train: (0..5 * batch_size).map(&mut document).collect(),
        dev: (0..batch_size).map(&mut document).collect(),
    };
    let mut settings = Settings { batch_size, ..Settings::new(Preset::Default, true) };
    settings.schedule.max_steps = Some(1 + updates);
    let run = Run::new(&lexicon, compute, 0, &Silent);
    let (times, dev) = source::time_updates(&["a", "b", "c", "d"].map(task), unlabelled, &settings, run)?;
    let figures = vec![
        dev.label_loss,
        dev.attention_distance,
        dev.consistency_distance,
        dev.language_model_loss / 10.0,
    ];
    Ok((figures, times[1..].iter().copied().fold(f64::MAX, f64::min)))
}

/// The sentences have 12, 20, 28 and 36 pieces, a quarter of them each.
pub fn encoder(network: &Network, sentences: usize) -> Result<Timed> {
    let mut random = seeded(0, "doctor", 0);
    let sentence = |place: usize| {
        let words =
            (0..10 + 8 * (4 * place / sentences)).map(|_| random.random_range(2_000..Specimen::PIECES));
        // BERT's opening and closing tokens.
        [101].into_iter().chain(words).chain([102]).collect::<Vec<_>>()
    };
    let sentences: Vec<_> = (0..sentences).map(sentence).collect();
    let sentences: Vec<_> = sentences.iter().map(Vec::as_slice).collect();
    timed(|| Ok(network.read(&sentences, Layers::Mixed, <[f32]>::to_vec).concat()))
}
