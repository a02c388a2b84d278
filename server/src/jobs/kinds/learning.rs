//! What a classifier's job and a learning curve's have in common: a method, its models, and what it learns from beside the answers.

use r2a_formats::Label;
use r2a_learn::classifier::ModelSet;
use r2a_learn::{FitOptions, Method};
use r2a_shared::api::Question;
use r2a_store::{Error, Result};
use strum::VariantArray;

use crate::jobs::Order;
use crate::jobs::admission::require;

/// As a request names them.
pub struct Learning {
    pub method: Option<String>,
    pub models: Option<String>,
}

impl Learning {
    /// Refuses names that are not among the choices.
    pub fn method(&self) -> Result<Method> {
        let offered = Method::VARIANTS.iter().copied().filter(|method| method.title().is_some());
        let named = |name: &String| offered.clone().find(|method| method.to_string() == *name);
        let method = self.method.as_ref().map_or(Some(Method::default()), named).ok_or_else(|| {
            let names: Vec<_> = offered.clone().map(|method| method.to_string()).collect();
            Error::Invalid(format!("the method must be one of {names:?}"))
        })?;
        if let Some(name) = &self.models {
            let names = ModelSet::ALL.map(|set| set.name);
            require(names.contains(&&name[..]), &format!("`models` must be one of {names:?}"))?;
            require(method == Method::Auto, "only auto has `models`")?;
        }
        Ok(method)
    }

    /// With the models that it names, or else the server's.
    pub fn options(&self, order: &Order) -> FitOptions {
        let named = self.models.as_deref().and_then(ModelSet::named);
        let models = named.map(|set| set.models.iter().map(|&model| model.into()).collect());
        FitOptions::with_pretrained(models.unwrap_or_else(|| order.pretrained.clone()))
    }
}

/// The unlabelled texts to learn from. A question with a condition gets none, since it may not apply to them.
pub fn unlabelled_for<'a>(question: &Question, texts: &'a [String]) -> &'a [String] {
    if question.only_if.is_some() { &[] } else { texts }
}

pub fn definitions(question: &Question) -> Vec<(Label, String)> {
    question.labels.iter().map(|label| (Label::Text(label.name.clone()), label.definition.clone())).collect()
}
