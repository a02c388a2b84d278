//! The server's messages are also the commands'. Here they name the page's controls, and no flag or job's file.

use r2a_shared::api::advice;

const PHRASES: [(&str, &str); 17] = [
    (advice::TEXT_COLUMN, "Choose the text column above. If the first row is a text, add a header above it"),
    (advice::EMPTY_TEXT, "tick “Allow rows with no text” to keep it"),
    (advice::NO_QUESTION, "choose the question column, or the question that their labels answer"),
    (advice::UNKNOWN_QUESTION, "If that column means something else, choose None as the question column"),
    (advice::LABEL_COLUMNS, "choose the label column, or say where the earlier coding is"),
    (advice::HIGHLIGHTS_COLUMN, "choose it as the highlights column"),
    (advice::CLASHING_ID, "change the id, or choose None as the id column"),
    (", or name it .gz if it is gzipped", ""),
    (", which `r2a convert` has too", ""),
    ("give --missing ''", "nothing needs doing"),
    ("give --label-separator ''", "set --label-separator to Nothing"),
    ("--label-separator ''", "Nothing under --label-separator"),
    ("--rationales-column ''", "None as the highlights column"),
    ("or with '' none", "or None"),
    ("give --ignore-quotes", "tick --ignore-quotes"),
    ("give --literal-quotes", "tick --literal-quotes"),
    ("--description-rows 0", "0 under --description-rows"),
];

const CONTROLS: [(&str, &str); 15] = [
    ("--from", "Format"),
    ("--sheet", "Sheet"),
    ("--offsets", "Offsets count"),
    ("--rationales-as", "A list of numbers marks"),
    ("--ignore-quotes", "Trust offsets over quotes"),
    ("--literal-quotes", "Quotation marks are only text"),
    ("--missing", "Missing values"),
    ("--label-separator", "Between a cell's labels"),
    ("--where", "Only the rows where"),
    ("--header-row", "The header's row"),
    ("--description-rows", "Rows under it that are no texts"),
    ("--label-column", "Label column"),
    ("--question", "Their labels answer"),
    ("--code-columns", "Earlier coding is in"),
    ("--answer-columns", "Earlier coding is in"),
];

/// Only whoever starts the server can take these steps.
const SERVER_OPTIONS: [(&str, &str); 4] = [
    ("give --pretrained none", "choose “None” as its pretrained models"),
    ("use --device", "start the server with --device"),
    ("check --pretrained", "check the server's --pretrained"),
    ("allow more --rationale-steps, use the default preset, or give rationales", "allow more updates"),
];

/// The files that the server writes for a job.
const OWN_FILES: [(&str, &str); 4] = [
    ("annotations.jsonl", "the annotations"),
    ("dev.jsonl", "the dev set"),
    ("texts.jsonl", "the project's texts"),
    ("train.jsonl", "its annotations"),
];

/// A fault or a warning about an uploaded file.
pub fn about_file(message: &str) -> String {
    CONTROLS.iter().fold(replaced(message, &PHRASES), |message, (flag, control)| {
        let message = message.replace(&format!("give {flag} "), &format!("set {flag} to "));
        message.replace(flag, &format!("“{control}”"))
    })
}

/// A job's error or note.
pub fn about_job(message: &str) -> String {
    let message = replaced(message, &SERVER_OPTIONS)
        .replace("sources/", "the project ")
        .replace("/train.jsonl", ": train.jsonl");
    OWN_FILES.iter().fold(message, |message, (file, words)| without_file(&message, file, words))
}

/// Puts words in the place of a file that the owner never saw, and of its line numbers.
pub fn without_file(message: &str, file: &str, words: &str) -> String {
    let mut parts = message.split(file);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |before, after| {
        let number = after.strip_prefix(", line ");
        let after =
            number.map_or(after, |number| number.trim_start_matches(|digit: char| digit.is_ascii_digit()));
        before + words + after
    })
}

fn replaced(message: &str, pairs: &[(&str, &str)]) -> String {
    pairs.iter().fold(message.into(), |message: String, (old, new)| message.replace(old, new))
}
