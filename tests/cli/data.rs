use std::io::{Cursor, Write};

use r2a_formats::read_rows;
use r2a_learn::progress::Silent;
use r2a_learn::restaurants;
use serde_json::json;
use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;

use crate::server::host;
use crate::support::Folder;

/// A made-up corpus in CEBaB's layout.
fn corpus() -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for name in ["train_inclusive", "train_exclusive", "dev", "test"] {
        let reviews = json!([
            {"id": "a", "description": name, "food_aspect_majority": "Positive", "noise_aspect_majority": "Negative"},
            {"id": "b", "description": "unsure", "food_aspect_majority": "no majority", "noise_aspect_majority": ""},
        ]);
        zip.start_file(format!("CEBaB-v1.1/{name}.json"), SimpleFileOptions::default()).unwrap();
        zip.write_all(reviews.to_string().as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn each_task_takes_the_reviews_with_a_majority_on_its_aspect() {
    let ((_runtime, url), folder) = (host(corpus()), Folder::new());
    let tasks =
        restaurants::fetch(&url, &hex::encode(Sha256::digest(corpus())), &folder.path("out"), &Silent)
            .unwrap();
    assert_eq!(tasks.len(), 4);
    for (file, text, label) in
        [("food/train", "train_inclusive", "positive"), ("noise/dev", "dev", "negative")]
    {
        let rows =
            read_rows(&folder.path(&format!("out/restaurant-{file}.jsonl")), &Default::default()).unwrap();
        let found: Vec<_> =
            rows.iter().map(|row| (row.text.as_str(), row.required_label().unwrap().to_string())).collect();
        assert_eq!(found, [(text, label.into())]);
    }
    assert!(String::from_utf8(folder.read("out/restaurant-food/CREDIT.txt")).unwrap().contains("CC BY 4.0"));
}

#[test]
fn a_wrong_or_missing_download_writes_nothing() {
    let ((_runtime, url), folder) = (host(corpus()), Folder::new());
    folder.refuses(&format!("data restaurants --out out --url {url}"), "is not the expected corpus");
    folder.refuses(&format!("data restaurants --out out --url {url}.gone"), "404");
    assert!(!folder.path("out").exists());
}
