/// Where learning code says how it is getting on.
pub trait Progress {
    /// Starts a stage of at most `steps` steps, if it has a limit.
    fn begin(&self, stage: &str, steps: Option<usize>);
    fn reached(&self, step: usize);
    /// The latest dev figures.
    fn figures(&self, figures: &str);
    fn note(&self, message: &str);
}
