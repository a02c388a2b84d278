//! Tests of the whole `r2a` binary, on small made-up data.

mod attend;
mod data;
mod files;
mod fit;
mod gpu;
mod serve;
mod support;
mod train;
