//! `--device gpu` against the CPU. Mesa's software Vulkan stands in where there is no card.

use crate::support::{assert_same_attention, reviews};
use crate::train::sources;

#[test]
fn training_fitting_and_inference_agree_with_the_cpu() {
    let folder = sources();
    folder.write_rows("plain/train.jsonl", &crate::support::without("rationales", reviews(6, 1)));
    folder.write_rows("plain/dev.jsonl", &reviews(6, 1));
    folder.write_rows("rows.jsonl", &reviews(6, 1));
    let [cpu, gpu] = ["cpu", "gpu"].map(|device| {
        let run = |arguments: &str| folder.run(&format!("{arguments} --device {device}"));
        let trained =
            run("train --source plain --unlabelled target.jsonl --out b --updates 2 --rationale-steps 2");
        assert_eq!(trained.log.contains("Device: CPU"), device == "cpu", "{}", trained.log);
        run("fit --method r2a --model b --train rows.jsonl --dev rows.jsonl --out c --steps 2 --lambda 1");
        (
            trained.lines[0]["training"]["dev"].clone(),
            run("attend rows.jsonl").lines,
            run("predict c rows.jsonl").lines,
        )
    });
    for figure in [
        "label_loss",
        "attention_distance",
        "consistency_distance",
        "language_model_loss",
        "wasserstein_distance",
    ] {
        let [cpu, gpu] = [&cpu, &gpu].map(|results| results.0[figure].as_f64().unwrap());
        assert!((cpu - gpu).abs() < 1e-3, "{figure}: {cpu} on the CPU, {gpu} on wgpu");
    }
    assert_same_attention(&gpu.1, &cpu.1, 1e-4);
    assert_same_attention(&gpu.2, &cpu.2, 1e-3);
}

#[test]
fn ra_cnn_agrees_with_the_cpu() {
    let folder = sources();
    folder.write_rows("rows.jsonl", &reviews(3, 1));
    let [cpu, gpu] = ["cpu", "gpu"].map(|device| {
        folder.run(&format!(
            "fit --method ra-cnn --train rows.jsonl --dev rows.jsonl --out c --steps 2 --device {device}"
        ));
        let lines = folder.run(&format!("predict c rows.jsonl --device {device}")).lines;
        lines[0]["probabilities"]["bad"].as_f64().unwrap()
    });
    assert!((cpu - gpu).abs() < 1e-2, "{cpu} on the CPU, {gpu} on wgpu");
}

#[test]
fn a_text_of_50_000_words_fits_the_gpu_or_gets_a_message() {
    let folder = sources();
    folder.write_rows("long.jsonl", &[serde_json::json!({"text": "word ".repeat(50_000)})]);
    let output = folder.command("attend long.jsonl --device gpu").output().unwrap();
    let log = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.success() || log.contains("long.jsonl, line 1: a batch of 50000 word pieces"),
        "{log}"
    );
}

#[test]
fn auto_never_takes_a_software_adapter() {
    let folder = sources();
    let log = folder.run("attend target.jsonl --device auto").log;
    assert!(
        (log.contains("Device: CPU") || log.contains("Device: GPU")) && !log.contains("llvmpipe"),
        "{log}"
    );
}
