//! Tests of the whole `r2a` binary, on small made-up data.

mod annotators;
mod attend;
mod compare;
mod data;
mod files;
mod fit;
mod gpu;
mod layouts;
mod serve;
mod support;
mod train;
