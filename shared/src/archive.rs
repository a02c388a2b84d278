//! The container of every r2a file: safetensors, with one JSON header that names the file's kind
//! and format version.

use std::collections::{BTreeMap, HashMap};

use burn::module::{ModuleMapper, ModuleVisitor, Param};
use burn::prelude::*;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::model::values;

const HEADER_KEY: &str = "r2a";

/// The header of one kind of file.
pub trait Header: Serialize + DeserializeOwned {
    const KIND: &str;
    /// The format version that is written, and the newest that is read.
    const VERSION: u32;
}

#[derive(Debug, thiserror::Error)]
pub enum ArchiveError {
    #[error("the file is cut off, damaged or not an r2a {expected} ({cause})")]
    Unreadable { expected: &'static str, cause: String },
    #[error("the file is an r2a {found}, and a {expected} is needed here")]
    WrongKind { found: String, expected: &'static str },
    #[error("the {kind} has format version {found}, and this r2a reads up to {supported}: update r2a")]
    Newer { kind: &'static str, found: u32, supported: u32 },
    #[error("the file is damaged: `{name}` {problem}")]
    Damaged { name: String, problem: String },
}

impl ArchiveError {
    pub fn damaged(name: &str, problem: impl ToString) -> Self {
        Self::Damaged { name: name.into(), problem: problem.to_string() }
    }
}

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    kind: String,
    version: u32,
    content: T,
}

/// Whether a file that starts with these bytes is of `H`'s kind, in any version.
pub fn starts_like<H: Header>(start: &[u8]) -> bool {
    let opening = format!(r#"{{"__metadata__":{{"{HEADER_KEY}":"{{\"kind\":\"{}\""#, H::KIND);
    // The header follows its own length.
    start.get(size_of::<u64>()..).is_some_and(|header| header.starts_with(opening.as_bytes()))
}

#[derive(Default)]
pub struct Writer {
    tensors: BTreeMap<String, (Dtype, Vec<usize>, Vec<u8>)>,
}

impl Writer {
    pub fn bytes(&mut self, name: &str, dtype: Dtype, shape: &[usize], bytes: Vec<u8>) {
        self.tensors.insert(name.into(), (dtype, shape.into(), bytes));
    }

    pub fn floats(&mut self, name: &str, shape: &[usize], values: &[f32]) {
        self.bytes(name, Dtype::F32, shape, values.iter().flat_map(|value| value.to_le_bytes()).collect());
    }

    pub fn tensor<const D: usize>(&mut self, name: &str, tensor: Tensor<D>) {
        self.floats(name, &tensor.dims(), &values(tensor));
    }

    /// Stores each parameter under its field path, such as `prefix.encoder.input.weight`.
    pub fn module(&mut self, prefix: &str, module: &impl Module) {
        module.visit(&mut Saver { writer: self, path: vec![prefix.into()] });
    }

    pub fn finish<H: Header>(self, header: &H) -> Vec<u8> {
        let envelope = Envelope { kind: H::KIND.into(), version: H::VERSION, content: header };
        let header = serde_json::to_string(&envelope).expect("a header is plain data");
        let views = self.tensors.iter().map(|(name, (dtype, shape, bytes))| {
            (name, TensorView::new(*dtype, shape.clone(), bytes).expect("the shape fits the bytes"))
        });
        safetensors::serialize(views, Some(HashMap::from([(HEADER_KEY.into(), header)])))
            .expect("the header is within the format's size")
    }
}

pub struct Reader<'a> {
    tensors: SafeTensors<'a>,
}

impl<'a> Reader<'a> {
    pub fn open<H: Header>(bytes: &'a [u8]) -> Result<(Self, H), ArchiveError> {
        let unreadable =
            |cause: &dyn ToString| ArchiveError::Unreadable { expected: H::KIND, cause: cause.to_string() };
        let (_, metadata) = SafeTensors::read_metadata(bytes).map_err(|error| unreadable(&error))?;
        let header = metadata.metadata().as_ref().and_then(|entries| entries.get(HEADER_KEY));
        let header = header.ok_or_else(|| unreadable(&"it has no r2a header"))?;
        let envelope: Envelope<serde_json::Value> =
            serde_json::from_str(header).map_err(|error| unreadable(&error))?;
        if envelope.kind != H::KIND {
            return Err(ArchiveError::WrongKind { found: envelope.kind, expected: H::KIND });
        }
        if envelope.version > H::VERSION {
            return Err(ArchiveError::Newer {
                kind: H::KIND,
                found: envelope.version,
                supported: H::VERSION,
            });
        }
        let header = serde_json::from_value(envelope.content).map_err(|error| unreadable(&error))?;
        let tensors = SafeTensors::deserialize(bytes).map_err(|error| unreadable(&error))?;
        Ok((Self { tensors }, header))
    }

    pub fn has(&self, name: &str) -> bool {
        self.tensors.tensor(name).is_ok()
    }

    pub fn bytes(&self, name: &str, dtype: Dtype) -> Result<TensorView<'a>, ArchiveError> {
        let view = self.tensors.tensor(name).map_err(|_| ArchiveError::damaged(name, "is missing"))?;
        if view.dtype() != dtype {
            return Err(ArchiveError::damaged(name, format!("is not of type {dtype}")));
        }
        Ok(view)
    }

    pub fn floats(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>, ArchiveError> {
        let view = self.bytes(name, Dtype::F32)?;
        if view.shape() != shape {
            return Err(ArchiveError::damaged(name, format!("has shape {:?}, not {shape:?}", view.shape())));
        }
        let values: Vec<f32> = view.data().as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
        // No trained value comes near this bound, and below it the network cannot overflow to NaN.
        if !values.iter().all(|value| value.abs() < 1e6) {
            return Err(ArchiveError::damaged(name, "holds a value that is not a usable number"));
        }
        Ok(values)
    }

    pub fn tensor<const D: usize>(
        &self,
        name: &str,
        shape: [usize; D],
        device: &Device,
    ) -> Result<Tensor<D>, ArchiveError> {
        Ok(Tensor::from_data(TensorData::new(self.floats(name, &shape)?, shape), device))
    }

    /// Replaces every parameter of `module` with what [`Writer::module`] stored.
    pub fn module<M: Module>(&self, prefix: &str, module: M) -> Result<M, ArchiveError> {
        let mut loader = Loader { reader: self, path: vec![prefix.into()], error: None };
        let module = module.map(&mut loader);
        loader.error.map_or(Ok(module), Err)
    }
}

struct Saver<'a> {
    writer: &'a mut Writer,
    path: Vec<String>,
}

impl ModuleVisitor for Saver<'_> {
    fn enter_module(&mut self, name: &str, _: &str) {
        self.path.push(name.into());
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }

    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        self.writer.tensor(&self.path.join("."), param.val());
    }
}

struct Loader<'a> {
    reader: &'a Reader<'a>,
    path: Vec<String>,
    error: Option<ArchiveError>,
}

impl ModuleMapper for Loader<'_> {
    fn enter_module(&mut self, name: &str, _: &str) {
        self.path.push(name.into());
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }

    fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
        match self.reader.tensor(&self.path.join("."), param.dims(), &param.device()) {
            Ok(tensor) => Param::from_tensor(tensor),
            Err(error) => {
                self.error.get_or_insert(error);
                param
            }
        }
    }
}
