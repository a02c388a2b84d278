//! Tests of the whole `r2a` binary, on small made-up data.

mod access;
mod annotators;
mod attend;
mod auto;
mod backup;
mod compare;
mod convert;
mod data;
mod files;
mod fit;
mod fixtures;
mod gpu;
mod gpu_calls;
mod jobs;
mod layouts;
mod operating;
mod postgres;
mod review;
mod serve;
mod server;
mod stored;
mod study;
mod support;
mod tiny_model;
mod train;
mod workers;
