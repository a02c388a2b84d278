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
pub(super) use profile::profiles;

use super::linear::{Features, LinearModel, Weighting};
use super::setting::{RATIONALE_WEIGHT, VARIANCE};
use super::{Example, Fit, Learner, Trainer};
use crate::supervised::Trained;

pub struct JointModel<'a>(pub Fit<'a>);

impl Learner for JointModel<'_> {
    fn prepare<'a>(&'a self, train: &'a [&'a Example]) -> Result<Trainer<'a>> {
        let (fit, mut latest) = (self.0, None::<(Arc<Features>, Corpus)>);
        let classes = fit.classes.len();
        Ok(Box::new(move |setting, _| {
            let weighting = Weighting::of(fit.plan.method, setting);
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
