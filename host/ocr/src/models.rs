//! The two networks, loaded and checked.

use crate::network::Network;
use crate::read::{self, Reader};
use crate::{VERSION, folder};
use filecell_util::sha256;
use rten_tensor::NdTensor;
use rten_tensor::prelude::*;
use std::path::{Path, PathBuf};

pub struct Models {
    pub(crate) detector: Network,
    pub(crate) reader: Reader,
    digest: String,
}

/// A network, and where it came from.
struct Loaded {
    path: PathBuf,
    sha256: String,
    network: Network,
    /// Of its answer to a blank picture.
    shape: Vec<usize>,
}

impl Models {
    /// The error is a reason for the operator. Blocks.
    pub fn load(folder: &Path) -> Result<Self, String> {
        let (mut detectors, mut readers) = (Vec::new(), Vec::new());
        for path in folder::onnx_files(folder)? {
            // RapidOCR's folder also has one that tells upside-down lines, which is not needed.
            if path
                .file_name()
                .is_some_and(|name| name.to_string_lossy().contains("_cls"))
            {
                continue;
            }
            let loaded = Loaded::from(path)?;
            match loaded.shape[..] {
                [1, 1, _, _] => detectors.push(loaded),
                [1, _, _] => readers.push(loaded),
                _ => {}
            }
        }
        let detector = only(detectors, "detection (det)")?;
        let reader = only(readers, "recognition (rec)")?;
        let alphabet = match reader.network.metadata("character") {
            Some(lines) => lines.lines().map(String::from).collect(),
            None => folder::alphabet_beside(&reader.path)?,
        };
        // Its classes are "nothing", the alphabet, and a space.
        if reader.shape[2] != alphabet.len() + 2 {
            return Err(format!(
                "{:?} knows {} characters, but its alphabet has {}; take both from one download",
                reader.path,
                reader.shape[2].saturating_sub(2),
                alphabet.len()
            ));
        }
        let parts = [
            VERSION.to_string(),
            detector.sha256,
            reader.sha256,
            alphabet.join("\n"),
        ];
        Ok(Self {
            digest: sha256(parts.join("\n").as_bytes()),
            detector: detector.network,
            reader: Reader::new(reader.network, alphabet),
        })
    }

    /// It changes with anything that shapes the text, besides the pixels.
    pub fn digest(&self) -> &str {
        &self.digest
    }
}

impl Loaded {
    /// Files get renamed, so what a model does is found by running it.
    fn from(path: PathBuf) -> Result<Self, String> {
        let onnx = folder::read(&path)?;
        if onnx.starts_with(b"version https://git-lfs") {
            return Err(format!(
                "{path:?} is only a Git LFS pointer; download the file itself"
            ));
        }
        let sha256 = sha256(&onnx);
        let network = Network::load(onnx)
            .map_err(|cause| format!("{path:?} is cut, damaged or not an ONNX model: {cause}"))?;
        // A detector needs sides that are multiples of 32.
        let run = |height| network.run(NdTensor::zeros([1, 3, height, 32]));
        let output = run(read::HEIGHT)
            .or_else(|_| run(32))
            .map_err(|cause| format!("{path:?} is not a PP-OCR model: {cause}"))?;
        Ok(Self {
            shape: output.shape().to_vec(),
            path,
            sha256,
            network,
        })
    }
}

fn only(mut found: Vec<Loaded>, kind: &str) -> Result<Loaded, String> {
    if let [first, second, ..] = &found[..] {
        return Err(format!(
            "it has more than one {kind} model, {:?} and {:?}; keep one",
            first.path, second.path
        ));
    }
    found.pop().ok_or_else(|| {
        format!(
            "it has no {kind} model; it needs PP-OCR's det and rec models as .onnx files, \
             in it or in folders directly below it"
        )
    })
}
