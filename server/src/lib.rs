//! r2a's command line, training and web server.

pub mod cli;
pub mod data;
pub mod demo;
pub mod device;
pub mod experiment;
pub mod files;
pub mod frequencies;
pub mod http;
pub mod jobs;
pub mod learn;
pub mod learning_curve;
pub mod models;
pub mod predictor;
pub mod pretrained;
pub mod prolific;
pub mod recipe;
pub mod report;
pub mod store;
pub mod web_app;
