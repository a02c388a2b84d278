//! Errors and warnings as users read them. A library says what is wrong, and this adds which option would mend it.

use std::error::Error;

use r2a_files::WouldReplace;
use r2a_formats::{BadRows, FormatError, Warnings};
use r2a_learn::LearnError;
use r2a_learn::device::GpuError;
use r2a_shared::api::{Imported, advice};
use r2a_store::{Added, ClashingId, EmptyText, NetworkDisk};

/// The error with all its causes, and any advice.
pub fn explain(error: &anyhow::Error) -> String {
    let mut causes: Vec<_> = error.chain().map(with_advice).collect();
    // sqlx's errors quote their causes.
    causes.dedup_by(|cause, effect| effect.ends_with(&cause[..]));
    causes.join(": ")
}

/// Explains each warning, and leaves none behind.
pub fn warnings(warnings: &Warnings) -> Vec<String> {
    warnings.take().iter().map(explain).collect()
}

/// The report of an import, with its warnings explained.
pub fn imported(added: Added, collected: &Warnings) -> Imported {
    let Added { rows, items, annotations, unattributed_labels } = added;
    Imported { rows, items, annotations, unattributed_labels, warnings: warnings(collected) }
}

fn with_advice(cause: &(dyn Error + 'static)) -> String {
    if let Some(error) = cause.downcast_ref() {
        return on_store(error);
    }
    if let Some(rows) = cause.downcast_ref() {
        return listed(rows);
    }
    let advice = (cause.downcast_ref().map(on_format))
        .or_else(|| cause.downcast_ref().map(on_learning))
        .or_else(|| cause.downcast_ref().map(on_output))
        .or_else(|| cause.is::<GpuError>().then(|| "; use --device cpu".into()))
        .or_else(|| cause.is::<ClashingId>().then(|| format!("; {}", advice::CLASHING_ID)))
        .or_else(|| cause.is::<EmptyText>().then(|| format!("; {}", advice::EMPTY_TEXT)))
        .or_else(|| cause.is::<NetworkDisk>().then(|| LOCAL_DISK.into()));
    format!("{cause}{}", advice.unwrap_or_default())
}

const LOCAL_DISK: &str = ". Give --data-dir a folder on this machine's own disk, or use PostgreSQL. \
    `r2a restore FILE --data-dir DIR` moves a study there";

fn listed(rows: &BadRows) -> String {
    format!("{}:\n{}", rows.summary(), rows.0.iter().map(explain).collect::<Vec<_>>().join("\n"))
}

fn on_store(error: &r2a_store::Error) -> String {
    use r2a_store::Error::{Input, Internal, NotOwner, Rows, SignInExpired};
    match error {
        // These stand in the chain for the first of their own causes.
        Input(cause) | Internal(cause) => with_advice(cause.as_ref()),
        Rows(rows) => format!("nothing was imported: {}", listed(rows)),
        SignInExpired | NotOwner => format!("{error}; `r2a owner-token` makes a new one"),
        _ => error.to_string(),
    }
}

fn on_format(error: &FormatError) -> String {
    match error {
        FormatError::NoTextColumn { .. } | FormatError::NoTextKey { .. } => {
            format!(". {}", advice::TEXT_COLUMN)
        }
        FormatError::NoQuestion(_) => format!("; {}", advice::NO_QUESTION),
        FormatError::UnknownQuestion { .. } => format!(". {}", advice::UNKNOWN_QUESTION),
        FormatError::SeveralQuestions(_) => {
            format!("; choose one with --question, which `r2a convert` has too. {}", advice::UNKNOWN_QUESTION)
        }
        FormatError::SeveralSheets(_) => "; choose one with --sheet".into(),
        FormatError::NotPlainText { looks_like, .. } => {
            format!("; rename it, or give --from {looks_like} or --from text")
        }
        FormatError::SpanOutsideText { .. } => {
            "; if the offsets count something else, say so with --offsets".into()
        }
        FormatError::SpanCutsCharacter { .. } => "; check --offsets".into(),
        FormatError::QuotesDisagree { agreeing: Some(unit), .. } => {
            format!("; the quotes agree with --offsets {unit}")
        }
        FormatError::QuotesDisagree { agreeing: None, .. } => "; --ignore-quotes trusts the offsets".into(),
        FormatError::UnitAssumed => {
            "; give --offsets utf16, its default, or --offsets graphemes for a project that counts those"
                .into()
        }
        FormatError::OtherUnitFits(unit) => {
            format!("; give --offsets {unit}, or --ignore-quotes to trust them as they are")
        }
        FormatError::OtherFormFits(_) => ", or give --ignore-quotes to trust the offsets".into(),
        FormatError::HeaderAmongRows { row, .. } => {
            format!(". {}. If that row is the header, give --header-row {row}", advice::TEXT_COLUMN)
        }
        FormatError::RowsAboveHeader => "; --header-row chooses another".into(),
        FormatError::DescriptionRows(_) => "; --description-rows 0 reads them as texts".into(),
        FormatError::StrayQuote(_) => {
            ". If the file's quotation marks are only text, give --literal-quotes".into()
        }
        FormatError::SeveralLabelColumns(_) => format!("; {}", advice::LABEL_COLUMNS),
        FormatError::UnreadLabels(_) => format!("; to read them, {}", advice::LABEL_COLUMNS),
        FormatError::UnreadHighlights(_) => format!("; to read one, {}", advice::HIGHLIGHTS_COLUMN),
        FormatError::NotYesOrNo(_) => "; mend it, or name it with --missing".into(),
        FormatError::RepeatedCode(_) => {
            "; name it with --missing if it means no, or read each column as a question with --answer-columns"
                .into()
        }
        FormatError::TagsAssumed(_) => "; --label-separator '' reads one label a row".into(),
        FormatError::HighlightsAssumed(_) => "; --rationales-column '' leaves it unread".into(),
        FormatError::LabelColumnAssumed(_) => "; --label-column chooses another, or with '' none".into(),
        FormatError::MaybeMissing { code, .. } => {
            format!(". If so, give --missing {code}. If it is a label, give --missing ''")
        }
        FormatError::MaybeSeveralLabels { separator, .. } => {
            format!(". If so, give --label-separator '{separator}'. If it is one, give --label-separator ''")
        }
        FormatError::RivalLabels(_) => {
            " For the first, name their column with --code-columns. For the second, give --label-separator ''"
                .into()
        }
        FormatError::AnotherBinaryLabel(label) => {
            format!("; read one label at a time, as with --where 'label={label}'")
        }
        FormatError::UnknownIndices => {
            "; write a span as [[0, 4]], or give --rationales-as characters, words, words-from-1 or mask"
                .into()
        }
        FormatError::QuoteHasNoPlace { .. } => {
            "; quote more or mend it, or give --ignore-quotes to leave out such rows' highlights".into()
        }
        FormatError::OffsetsCountTokens => ", so --offsets cannot apply".into(),
        FormatError::OneUnit => ", so --to-offsets cannot apply".into(),
        FormatError::TooLargeForWorkbook { .. } => {
            "; Excel holds 1,048,576 rows, and 32,767 characters in a cell, so choose CSV or Parquet".into()
        }
        FormatError::UnnamedInput => ", and does not start like JSON; give --from, as in --from csv".into(),
        FormatError::ReadsFolder(_) => ": `r2a convert` makes one file of it".into(),
        FormatError::WritesFolder(_) => ", so it needs a command with --out FOLDER".into(),
    }
}

fn on_learning(error: &LearnError) -> String {
    match error {
        LearnError::NoneAmongModels => "; check --pretrained".into(),
        LearnError::DefaultModelMissing(_) => {
            ". To use the built-in methods alone, which are less accurate, \
             give --pretrained none"
                .into()
        }
        LearnError::NeedsModel(_) => String::new(),
        LearnError::UnknownRegressionTask { .. } => "; check --regression".into(),
        LearnError::NoUnlabelledText => "; give it with --unlabelled".into(),
        LearnError::NoMachineRationales { .. } => {
            "; allow more --rationale-steps, use the default preset, or give rationales".into()
        }
    }
}

fn on_output(error: &WouldReplace) -> String {
    match error {
        WouldReplace::Database(_) | WouldReplace::Input(_) | WouldReplace::ReadOnly(_) => {
            "; choose another --out"
        }
        WouldReplace::OtherKind { .. } => "; choose another --out, or remove it first",
    }
    .into()
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use r2a_formats::{Needs, ReadOptions};
    use serde_json::json;

    use super::*;

    fn fault(name: &str, contents: String) -> anyhow::Error {
        let rows = ReadOptions::default().read(
            Cursor::new(contents),
            name.as_ref(),
            Needs::Labels,
            &Warnings::default(),
        );
        rows.and_then(Iterator::collect::<anyhow::Result<Vec<_>>>).unwrap_err()
    }

    #[test]
    fn advice_follows_a_fault_however_it_is_wrapped() {
        let fault = || fault("f.csv", "review\nfine\n".into());
        assert!(!format!("{:#}", fault()).contains("--"));
        for error in [
            fault(),
            r2a_store::Error::invalid(fault()).into(),
            BadRows(vec![fault()]).into(),
            r2a_store::Error::Rows(BadRows(vec![fault()])).into(),
        ] {
            let expected = format!(
                "f.csv: there is no column \"text\"; the headers seen are [\"review\"]. {}",
                advice::TEXT_COLUMN
            );
            assert!(explain(&error).ends_with(&expected), "{}", explain(&error));
        }
    }

    #[test]
    fn a_wrong_quote_names_the_unit_that_would_agree() {
        for (start, end, advice) in [(3, 5, "--offsets utf16"), (0, 1, "--ignore-quotes trusts the offsets")]
        {
            let row = json!({"text": "😀 ok then", "spans": [{"start": start, "end": end, "text": "ok"}]});
            let message = explain(&fault("f.jsonl", row.to_string()));
            assert!(message.ends_with(advice), "{message}");
        }
    }
}
