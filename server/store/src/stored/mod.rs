//! The JSON that the database holds, apart from the API's types, so that those can change.
//!
//! To change a form, raise its `VERSION`, and convert the earlier ones in `upgrade`.

mod job_request;
mod question;
mod settings;

use anyhow::ensure;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

const VERSION_KEY: &str = "format_version";

/// One of the API's types that is stored.
pub trait Stored: Clone + From<Self::Form> {
    type Form: Serialize + DeserializeOwned + From<Self>;
    const VERSION: u32;

    /// Converts an earlier version's fields, where their defaults will not do.
    fn upgrade(_version: u32, _fields: &mut Map<String, Value>) {}

    fn to_column(&self) -> String {
        let mut fields = json!(Self::Form::from(self.clone()));
        fields[VERSION_KEY] = Self::VERSION.into();
        fields.to_string()
    }

    fn from_column(column: &str) -> sqlx::Result<Self> {
        let read = || {
            let mut fields: Map<_, _> = serde_json::from_str(column)?;
            // The first release wrote no version.
            let version = fields.remove(VERSION_KEY).map_or(Ok(1), serde_json::from_value)?;
            ensure!(version <= Self::VERSION, "it is in format {version}, from a newer r2a");
            Self::upgrade(version, &mut fields);
            Ok(serde_json::from_value::<Self::Form>(fields.into())?)
        };
        read().map(Self::from).map_err(sqlx::Error::decode)
    }
}

#[cfg(test)]
mod tests {
    use r2a_shared::api::{
        AttentionSetting, Codebook, Completion, JobProgress, JobRequest, JobResult, ProjectState, Settings,
        SignedLinks, TextOrder,
    };

    use super::*;

    /// `column` is the present form, less its version.
    fn check<T: Stored + PartialEq + std::fmt::Debug>(mut column: Value, expected: T) {
        column[VERSION_KEY] = T::VERSION.into();
        assert_eq!(serde_json::from_str::<Value>(&expected.to_column()).unwrap(), column);
        assert_eq!(T::from_column(&column.to_string()).unwrap(), expected);
        column[VERSION_KEY] = 99.into();
        assert!(T::from_column(&column.to_string()).unwrap_err().to_string().contains("in format 99"));
    }

    #[test]
    fn every_setting_keeps_its_stored_name() {
        let ending = |name: &str| Completion { url: Some(format!("{name}-url")), code: Some(name.into()) };
        let mut column = json!({
            "state": "paused", "labels": ["a", "b"], "overlap": 3, "instructions": "Read", "context": ["title"], "consent": "Agree",
            "attention": "after", "require_highlight": true, "worker_limit": 7, "gold_every": 4, "lease_seconds": 60,
            "id_parameter": "id", "session_parameter": "session", "signed_links": {"domain": "d", "workspace": "w"},
            "finished": {"url": "x-url", "code": "x"}, "no_consent": {"url": "y-url", "code": "y"},
            "no_work": {"url": "z-url", "code": "z"},
        });
        let mut settings = Settings {
            state: ProjectState::Paused,
            codebook: Codebook::of_labels(["a".into(), "b".into()]),
            labels: vec!["a".into(), "b".into()],
            overlap: 3,
            double_coding: 0,
            extra_overlap: 1,
            order: TextOrder::Import,
            instructions: "Read".into(),
            language: None,
            context: vec!["title".into()],
            consent: "Agree".into(),
            attention: AttentionSetting::After,
            require_highlight: true,
            worker_limit: Some(7),
            gold_every: 4,
            lease_seconds: 60,
            id_parameter: Some("id".into()),
            session_parameter: Some("session".into()),
            signed_links: Some(SignedLinks { domain: "d".into(), workspace: "w".into() }),
            finished: ending("x"),
            no_consent: ending("y"),
            no_work: ending("z"),
        };
        assert_eq!(Settings::from_column(&column.to_string()).unwrap(), settings);

        let label = json!({"name": "a", "was": ["z"], "definition": "d", "examples": ["e"], "needs_highlight": false});
        let mut question = json!({
            "name": "q", "was": ["p"], "kind": "scale", "prompt": "?", "labels": [label, {"name": "b"}], "retired": true,
            "only_if": {"question": "o", "labels": ["x"]},
        });
        settings.codebook = serde_json::from_value(json!({"questions": [question]})).unwrap();
        question["only_if"] = json!(["o", ["x"]]);
        column.as_object_mut().unwrap().remove("labels");
        settings.order = TextOrder::Random;
        column["order"] = json!("random");
        settings.double_coding = 20;
        column["double_coding"] = json!(20);
        column["extra_overlap"] = json!(1);
        column["codebook"] = json!([question]);
        column[VERSION_KEY] = json!(4);
        assert_eq!(Settings::from_column(&column.to_string()).unwrap(), settings);

        settings.language = Some("es".into());
        column["language"] = json!("es");
        column[VERSION_KEY] = json!(5);
        assert_eq!(Settings::from_column(&column.to_string()).unwrap(), settings);

        settings.attention = AttentionSetting::Random;
        column["attention"] = json!("random");
        column[VERSION_KEY] = json!(6);
        assert_eq!(Settings::from_column(&column.to_string()).unwrap(), settings);

        settings.order = TextOrder::Model;
        column["order"] = json!("model");
        check(column, settings);
    }

    #[test]
    fn every_job_request_keeps_its_stored_names() {
        check(
            json!({"kind": "classifier", "method": "auto", "models": "english", "dev": "other", "seed": 3, "distil": true}),
            JobRequest::Classifier {
                method: Some("auto".into()),
                models: Some("english".into()),
                dev: Some("other".into()),
                seed: 3,
                distil: true,
            },
        );
        let fifth_version = r#"{"format_version": 5, "kind": "classifier", "method": null, "models": null, "dev": null, "seed": 1}"#;
        assert_eq!(
            JobRequest::from_column(fifth_version).unwrap(),
            JobRequest::Classifier { method: None, models: None, dev: None, seed: 1, distil: false }
        );
        check(
            json!({"kind": "bundle", "restaurants": true, "sources": ["other"], "adapt": false, "updates": 9}),
            JobRequest::Bundle {
                restaurants: true,
                sources: vec!["other".into()],
                adapt: false,
                updates: Some(9),
            },
        );
        check(
            json!({"kind": "curve", "question": "q", "method": "auto", "models": "none"}),
            JobRequest::Curve {
                question: Some("q".into()),
                method: Some("auto".into()),
                models: Some("none".into()),
            },
        );
        assert_eq!(
            JobRequest::from_column(r#"{"kind": "curve"}"#).unwrap(),
            JobRequest::Curve { question: None, method: Some("r2a".into()), models: None }
        );
        check(json!({"kind": "styles"}), JobRequest::Styles {});
        check(
            json!({"kind": "attention", "models": "none"}),
            JobRequest::Attention { models: Some("none".into()) },
        );
        let labels = |to: Option<&str>, every_item| JobRequest::Labels {
            classifier: Some("1f".into()),
            to: to.map(Into::into),
            every_item: Some(every_item),
            least_certain_first: true,
            jsonl: false,
            min_confidence: to.map(|_| 0.5),
        };
        check(
            json!({"kind": "labels", "classifier": "1f", "to": "xlsx", "every_item": true, "least_certain_first": true, "jsonl": false, "min_confidence": 0.5}),
            labels(Some("xlsx"), true),
        );
        let first_version = json!({"kind": "labels", "classifier": "1f", "least_certain_first": true});
        assert_eq!(JobRequest::from_column(&first_version.to_string()).unwrap(), labels(None, false));
    }

    #[test]
    fn progress_and_results_lose_nothing_that_was_stored() {
        fn check<T: Serialize + DeserializeOwned>(column: Value) {
            assert_eq!(json!(serde_json::from_value::<T>(column.clone()).unwrap()), column);
        }
        check::<JobProgress>(json!({
            "device": "CPU", "stage": "s", "step": 1, "steps": 2, "notes": ["n"],
            "losses": [{"stage": "s", "points": [[1, 0.5]]}],
        }));
        let estimate = json!({"mean": 0.5, "low": 0.25, "high": 0.75});
        for result in [
            json!({"kind": "classifier", "method": "svm", "annotations": 9, "setting": "c=1", "explanation": ["e"], "accuracy": 0.5}),
            json!({"kind": "bundle", "model": "m", "accuracies": {"food": 0.5}}),
            json!({
                "kind": "curve", "highlight_gain": estimate, "doubling_gain": estimate,
                "points": [{"texts": 4, "with_highlights": estimate, "labels_only": estimate}],
            }),
            json!({
                "kind": "attention", "model": "m", "highlighted_texts": 30, "predicted_texts": 9,
                "examples": [{"text": "so", "highlight": [0, 2], "before": [1.0], "after": [1.0]}],
            }),
            json!({"kind": "styles", "styles": {"ann": "sparing"}}),
            json!({"kind": "labels", "items": 3, "blank": 1}),
        ] {
            check::<JobResult>(result);
        }
    }
}
