//! Finding the models' files in a folder.
//!
//! PaddlePaddle publishes each model as a folder with `inference.onnx` and `inference.yml`, which has
//! the alphabet. RapidOCR publishes single files, with the alphabet inside.

use filecell_fs::ambient;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use yaml_rust2::{Yaml, YamlLoader};

/// The ONNX files in a folder and in the folders directly below it.
pub(crate) fn onnx_files(folder: &Path) -> Result<Vec<PathBuf>, String> {
    let paths_in = |folder: &Path| {
        let names = ambient::open_dir(folder)?.names()?;
        // Such as a download's `.cache`, and the `._` files of macOS.
        let shown = names.into_iter().filter(|name| !name.starts_with('.'));
        std::io::Result::Ok(Vec::from_iter(shown.map(|name| folder.join(name))))
    };
    let mut paths = paths_in(folder).map_err(|error| match error.kind() {
        ErrorKind::NotFound => "there is no such folder".into(),
        ErrorKind::NotADirectory => "it is a file; name the folder that has the models".into(),
        _ => error.to_string(),
    })?;
    let below = paths.iter().filter_map(|path| paths_in(path).ok());
    paths.extend(below.flatten().collect::<Vec<_>>());
    paths.retain(|path| path.extension() == Some("onnx".as_ref()));
    paths.sort();
    Ok(paths)
}

pub(crate) fn read(path: &Path) -> Result<Vec<u8>, String> {
    ambient::read(path, u64::MAX).map_err(|error| format!("cannot read {path:?}: {error}"))
}

/// The alphabet in the `.yml` file beside a model.
pub(crate) fn alphabet_beside(model: &Path) -> Result<Vec<String>, String> {
    let path = model.with_extension("yml");
    let bytes =
        read(&path).map_err(|cause| format!("{model:?} has no alphabet inside, and {cause}"))?;
    alphabet_in(&String::from_utf8_lossy(&bytes))
        .ok_or_else(|| format!("{path:?} has no list under PostProcess and character_dict"))
}

fn alphabet_in(yaml: &str) -> Option<Vec<String>> {
    let documents = YamlLoader::load_from_str(yaml).ok()?;
    let entries = documents.first()?["PostProcess"]["character_dict"].as_vec()?;
    let text = |entry: &Yaml| match entry {
        Yaml::String(text) => Some(text.clone()),
        Yaml::Integer(digit) => Some(digit.to_string()),
        _ => None,
    };
    entries.iter().map(text).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_alphabet_is_read_as_its_makers_write_it() {
        let yaml = "Hpi:\n  a: &id001\n  - - 1\n  b: *id001\nPostProcess:\n  name: CTCLabelDecode\n  \
            character_dict:\n  - '!'\n  - ''''\n  - $\n  - '0'\n  - 1\n  - \\\n  - '~'\n  - n\n  - \u{3000}\n  - \u{e4}\n";
        assert_eq!(
            alphabet_in(yaml).unwrap().join(""),
            "!'$01\\~n\u{3000}\u{e4}"
        );
        assert_eq!(alphabet_in("PostProcess:\n  name: DBPostProcess\n"), None);
    }
}
