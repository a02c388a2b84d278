/// A fault, or a doubt, that another choice of options would mend. The caller says how to give that option.
#[derive(Debug, thiserror::Error)]
pub enum LearnError {
    #[error("the pretrained models are either some models or \"none\", not both")]
    NoneAmongModels,
    #[error("{0:#}. auto needs it")]
    DefaultModelMissing(anyhow::Error),
    /// A classifier's encoder could not be had, as when the hub is away.
    #[error("it needs the pretrained model {0}")]
    NeedsModel(String),
    #[error("{name} names no source task; they are {known:?}")]
    UnknownRegressionTask { name: String, known: Vec<String> },
    #[error("the Wasserstein loss needs unlabelled text")]
    NoUnlabelledText,
    #[error("the paper's clean-up discarded every machine rationale for {task}")]
    NoMachineRationales { task: String },
}
