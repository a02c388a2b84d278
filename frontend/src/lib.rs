//! The browser side. Each page and each Web Worker is a module of its own, so that a page loads only what it
//! uses. The pages link no model.

#[cfg(any(feature = "page", feature = "cpu", feature = "webgpu"))]
mod messages;
#[cfg(feature = "page")]
pub mod page;
#[cfg(any(feature = "cpu", feature = "webgpu"))]
pub mod worker;
