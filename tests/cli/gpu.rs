//! `--device gpu` against the CPU. Mesa's software Vulkan stands in where there is no card.

use r2a_learn::device::DeviceChoice;
use serde_json::json;

use crate::support::{assert_same_attention, assert_same_predictions, reviews};
use crate::train::sources;

#[test]
fn training_fitting_and_inference_agree_with_the_cpu() {
    let folder = sources();
    folder.write_rows("plain/train.jsonl", &crate::support::without("rationales", reviews(6, 1)));
    folder.write_rows("plain/dev.jsonl", &reviews(6, 2));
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
    assert_same_predictions(&gpu.2, &cpu.2, 1e-3);
}

#[test]
fn ra_cnn_agrees_with_the_cpu() {
    let folder = sources();
    folder.write_rows("rows.jsonl", &reviews(3, 1));
    let [cpu, gpu] = ["cpu", "gpu"].map(|device| {
        folder.run(&format!(
            "fit --method ra-cnn --train rows.jsonl --dev rows.jsonl --out c --steps 2 --device {device}"
        ));
        folder.run(&format!("predict c rows.jsonl --device {device}")).lines
    });
    assert_same_predictions(&gpu, &cpu, 1e-3);
    // The file is now the one that wgpu fitted.
    assert_same_predictions(&folder.run("predict c rows.jsonl --device cpu").lines, &gpu, 1e-5);
}

#[test]
fn a_long_text_gets_the_cpus_attention() {
    let folder = sources();
    let text = "the soup was cold , and the staff were kind . ".repeat(50);
    folder.write_rows("long.jsonl", &[json!({"text": text, "rationales": [[13, 17]]})]);
    let [cpu, gpu] =
        ["cpu", "gpu"].map(|device| folder.run(&format!("attend long.jsonl --device {device}")).lines);
    assert_same_attention(&gpu, &cpu, 1e-5);
}

#[test]
fn a_batch_that_the_gpu_cannot_hold_is_refused_before_training() {
    let capacity = DeviceChoice::Gpu.open().unwrap().capacity;
    // A batch has 20 texts. Each card has its own limit.
    let words = (1..)
        .map(|thousands| 1000 * thousands)
        .find(|&words| capacity.check([words; 20], 20).is_err())
        .unwrap();
    let row = |number: usize| json!({"text": format!("{}{number}", "a ".repeat(words)), "label": number % 2});
    let folder = sources();
    folder.write_rows("long.jsonl", &(0..20).map(row).collect::<Vec<_>>());
    folder.refuses(
        "fit --method trans --train long.jsonl --out c --device gpu",
        "this GPU can hold; use --device cpu",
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

#[test]
fn the_doctor_holds_each_kind_of_work_to_the_cpu_with_no_download() {
    let report = sources().run("doctor --device gpu --json").lines.remove(0);
    let checks = report["checks"].as_array().unwrap();
    let on = |way: &'static str| checks.iter().filter(move |check| check["way"] == way);
    assert_eq!([on("cpu").count(), on("gpu").count(), on("portable").count().min(1)], [6, 6, 1], "{report}");
    assert!(on("gpu").chain(on("portable")).all(|own| own["difference"].is_f64() && own["seconds"].is_f64()));
    assert!(on("portable").all(|own| own["difference"].as_f64() > Some(1e-4)), "{report}");
    assert!(report.to_string().contains("with random weights"));
}
