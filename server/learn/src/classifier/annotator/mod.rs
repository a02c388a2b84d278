//! `annotator-crf`, the joint model of Zaidan and Eisner (2008): one set of word weights must explain
//! both the labels and, through each annotator's style, the highlights. Without the highlights it is
//! `loglinear`.

mod chain;
mod minimize;
mod objective;
mod profile;

use std::sync::Arc;

use anyhow::Result;
pub use chain::Style;
use objective::{Corpus, Objective};
pub use profile::Profile;

use super::definition::{Definition, Supervision};
use super::linear::{Features, LinearModel, Weighting};
use super::selection::select;
use super::setting::{MIN_COUNT, RATIONALE_WEIGHT, VARIANCE};
use super::{Example, Fit, Learner, Method, Setting, Trainer};
use crate::supervised::Trained;

pub(super) const LOGLINEAR: Definition = Definition {
    title: Some("words, labels alone"),
    is_neural: false,
    is_random: false,
    needs: Supervision::Labels,
    grid: |_| &[(MIN_COUNT, &[1.0, 4.0]), (VARIANCE, &[0.01, 0.1, 1.0, 10.0])],
    fit: |fit, train, dev| select(fit, &JointModel(fit), train, dev),
    profiles: None,
    load: |reader, setting, classes, _| Ok(Box::new(LinearModel::load(reader, weighting(setting), classes)?)),
};

pub(super) const ANNOTATOR_CRF: Definition = Definition {
    title: Some("words, and each worker's style"),
    needs: Supervision::Rationales { plain: Method::Loglinear },
    grid: |_| {
        &[(MIN_COUNT, &[1.0, 4.0]), (VARIANCE, &[0.01, 0.1, 1.0]), (RATIONALE_WEIGHT, &[0.003, 0.02, 0.1])]
    },
    profiles: Some(|fit, chosen, train| {
        let fitted = (&*chosen.model, &chosen.outcome.setting);
        profile::profiles(&JointModel(fit), fitted, train, &mut fit.run().random("halves", 0))
    }),
    ..LOGLINEAR
};

struct JointModel<'a>(Fit<'a>);

fn weighting(setting: &Setting) -> Weighting {
    Weighting::Presence { min_count: setting.get(&MIN_COUNT) as usize }
}

impl Learner for JointModel<'_> {
    fn prepare<'a>(&'a self, train: &'a [&'a Example]) -> Result<Trainer<'a>> {
        let fit = self.0;
        let mut latest = None::<(Arc<Features>, Corpus)>;
        let classes = fit.classes.len();
        Ok(Box::new(move |setting, _| {
            let weighting = weighting(setting);
            latest.take_if(|(features, _)| features.weighting != weighting);
            let (features, corpus) = latest.get_or_insert_with(|| {
                let texts: Vec<_> = train.iter().map(|example| &example.text.terms[..]).collect();
                let features = Features::fit(&texts, weighting);
                let corpus = Corpus::new(train, &features, classes);
                (features.into(), corpus)
            });
            let objective = Objective {
                corpus,
                variance: setting.get(&VARIANCE),
                rationale_weight: setting.get(&RATIONALE_WEIGHT),
            };
            let weights = objective.optimum()?.into_iter().map(|weight| weight as f32).collect();
            let model = LinearModel { features: features.clone(), weights, biases: vec![0.0; classes] };
            Ok(Trained { model: Box::new(model), steps: 0, dev: None })
        }))
    }
}
