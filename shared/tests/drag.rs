//! The kernels that follow a drag, against the plain modules that training runs.

use burn::prelude::*;
use r2a_shared::lstm::{CpuScores, GpuScores, Lengths, Rescore};
use r2a_shared::model::{Generator, Init, matrix, values};
use r2a_shared::random::seeded;
use rand::RngExt;

fn scores(kernels: &mut impl Rescore, features: &[[f32; 2]]) -> Vec<f32> {
    futures_executor::block_on(kernels.scores(features.into())).unwrap()
}

fn each_highlight_gets_the_modules_scores<K: Rescore>(device: &Device, cases: usize) {
    for case in 0..cases {
        let random = &mut seeded(0, "drag", case);
        let pieces = if case == 0 { 1 } else { random.random_range(2..200) };
        let [(plain, prepared), (fused, own)] = [&Device::flex(), device].map(|device| {
            let init = &mut Init::new(case as u64, "drag", device);
            (Generator::new(init), init.uniform([pieces, 200], 3.0).val())
        });
        let open = || K::new(fused.scoring(), own.clone());
        let (mut kernels, mut features) = (open(), vec![[0.0; 2]; pieces]);
        for changes in [0, 1, 1, 0, 3, pieces] {
            for _ in 0..changes {
                features[random.random_range(0..pieces)] = [random.random_bool(0.5).into(), random.random()];
            }
            let given = matrix(features.concat(), 2, &Device::flex());
            let expected = values(plain.scores(prepared.clone(), given, &Lengths::new([pieces])));
            let found = scores(&mut kernels, &features);
            assert!(
                found.len() == pieces && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5),
                "{case}"
            );
            assert_eq!(found, scores(&mut open(), &features), "earlier highlights leave no trace");
        }
    }
}

#[test]
fn on_the_cpu() {
    each_highlight_gets_the_modules_scores::<CpuScores>(&Device::flex(), 40);
}

#[test]
fn on_wgpu() {
    let device = Device::wgpu_options()
        .init()
        .expect("this test needs a wgpu adapter; Mesa's software Vulkan will do");
    each_highlight_gets_the_modules_scores::<GpuScores>(&device, 3);
}
