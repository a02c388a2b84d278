//! r2a's command line, training and web server.

pub mod cli;
pub mod data;
pub mod device;
pub mod experiment;
pub mod files;
pub mod frequencies;
pub mod http;
pub mod learn;
pub mod recipe;
pub mod store;
