//! A generated tree, and what a path in it should lead to. It shares no code with the host's walk.

use super::input::Input;
use super::oracles::{Arena, CANARY, MARK, canary_content};
use filecell_fs::trial::make_pipe;
use std::collections::BTreeMap;
use std::fs;
use std::os::unix::net::UnixListener;

pub const NAMES: [&str; 10] = [
    "a",
    "b",
    "d",
    "l",
    "\u{e4}",
    "a\u{308}",
    ".env",
    ".ssh",
    ".git",
    "secret.txt",
];

#[derive(Clone, PartialEq)]
pub enum Node {
    File(String),
    Folder,
    Link(String),
    Special,
}

pub type Place = Vec<String>;

/// What a denied link leads to.
struct Secret {
    place: Place,
    /// The link's pattern is for folders only, as `.ssh/` is.
    is_for_folders: bool,
}

pub struct Tree {
    nodes: BTreeMap<Place, Node>,
    root: String,
    /// What denied links lead to. `None` while that is being worked out, when nothing is denied.
    linked_secrets: Option<Vec<Secret>>,
}

fn is_denied(name: &str) -> bool {
    matches!(name, ".env" | ".ssh")
}

/// A pattern holds for both ways of writing the umlaut.
fn is_same(a: &Place, b: &Place) -> bool {
    let composed = |place: &Place| place.join("/").replace("a\u{308}", "\u{e4}");
    composed(a) == composed(b)
}

/// A path made of the tree's names and of everything that has led out of a sandbox before.
pub fn random_path(input: &mut Input, root: &str) -> String {
    let mut path = match input.below(24) {
        23 => format!("{root}/"),
        22 => format!("{root}/../outside/"),
        21 => "/workspace/".into(),
        20 | 19 => "../outside/".into(),
        _ => String::new(),
    };
    for index in 0..=input.pick(&[0, 0, 0, 1, 1, 2, 4]) {
        path += if index > 0 { "/" } else { "" };
        path += &match input.below(40) {
            39 => "x".repeat(input.pick(&[255, 256, 5000])),
            38 => "a\0".into(),
            36 | 37 if index > 0 => String::new(),
            34 | 35 => ".".into(),
            29..34 => "..".into(),
            _ => input.pick(&NAMES).into(),
        };
    }
    path + if input.one_in(10) { "/" } else { "" }
}

impl Tree {
    pub fn plant(input: &mut Input, arena: &Arena) -> Self {
        arena.reset().unwrap();
        let mut tree = Self {
            nodes: [(Place::new(), Node::Folder)].into(),
            root: arena.root().to_str().unwrap().into(),
            linked_secrets: None,
        };
        for number in 0..input.below(24) {
            let folders: Vec<_> = tree
                .nodes
                .iter()
                .filter(|(_, node)| **node == Node::Folder)
                .map(|(place, _)| place.clone())
                .collect();
            let (folder, name) = (input.pick(&folders), input.pick(&NAMES));
            let place = [folder, vec![name.into()]].concat();
            let on_disk = arena.root().join(place.join("/"));
            if tree.nodes.contains_key(&place) {
                continue;
            }
            let is_secret = place.iter().any(|name| is_denied(name));
            let node = match input.below(10) {
                0..3 => {
                    let target = random_path(input, &tree.root).replace('\0', "");
                    let target = &target[..target.floor_char_boundary(1000)];
                    std::os::unix::fs::symlink(target, on_disk).unwrap();
                    Node::Link(target.into())
                }
                // `.ssh/` is a pattern for folders only.
                choice if choice < 6 || name == ".ssh" => {
                    fs::create_dir(&on_disk).unwrap();
                    is_secret.then(|| fs::write(on_disk.join(CANARY), "").unwrap());
                    Node::Folder
                }
                6 => {
                    if input.pick(&[true, false]) {
                        make_pipe(&on_disk).unwrap();
                    } else {
                        // A socket's own path is limited to about 100 bytes, so it is made elsewhere and moved.
                        let folder = tempfile::tempdir().unwrap();
                        let short = folder.path().join("s");
                        UnixListener::bind(&short).unwrap();
                        fs::rename(short, &on_disk).unwrap();
                    }
                    Node::Special
                }
                _ => {
                    let content = if is_secret {
                        canary_content()
                    } else {
                        format!("{MARK}{number};")
                    };
                    fs::write(on_disk, &content).unwrap();
                    Node::File(content)
                }
            };
            tree.nodes.insert(place, node);
        }
        tree.linked_secrets = Some(tree.find_linked_secrets());
        tree
    }

    /// The targets of the links in `.ssh`, and of `.env` and `.ssh` themselves. The host looks for
    /// those two at the top, and in a folder that a pattern names, as `.git/config` does.
    fn find_linked_secrets(&self) -> Vec<Secret> {
        let keys = self.target("/.ssh");
        let in_keys = self.nodes.iter().filter_map(|(place, node)| {
            let (name, above) = place.split_last()?;
            (matches!(node, Node::Link(_)) && above == keys.as_ref()?)
                .then(|| format!("/.ssh/{name}"))
        });
        let named = ["/.env", "/.ssh", "/.git/.env", "/.git/.ssh"].map(String::from);
        let secret = |path: String| {
            Some(Secret {
                place: self.target(&path)?,
                is_for_folders: matches!(&*path, "/.ssh" | "/.git/.ssh"),
            })
        };
        in_keys.chain(named).filter_map(secret).collect()
    }

    /// Where a path from the top leads, also if nothing is there yet.
    fn target(&self, path: &str) -> Option<Place> {
        self.follow(Place::new(), path, true, &mut 0).ok()
    }

    fn is_denied(&self, place: &Place) -> bool {
        let is_named = place.last().is_some_and(|name| is_denied(name));
        let may_be_folder = matches!(self.nodes.get(place), Some(Node::Folder | Node::Link(_)));
        let is_here = |secret: &Secret| {
            is_same(&secret.place, place) && (may_be_folder || !secret.is_for_folders)
        };
        (self.linked_secrets.as_ref()).is_some_and(|linked| is_named || linked.iter().any(is_here))
    }

    /// Half of the time that of an entry, since a path of random names seldom leads anywhere.
    pub fn path(&self, input: &mut Input) -> String {
        if input.one_in(2) {
            input.pick(&Vec::from_iter(self.nodes.keys())).join("/")
        } else {
            random_path(input, &self.root)
        }
    }

    /// What is in the regular file that a folder's listing shows under this name.
    pub fn listed_content(&self, folder: &Place, name: &str) -> Option<&str> {
        let place = [&folder[..], &[name.into()]].concat();
        match self.nodes.get(&place)? {
            Node::File(content) if !self.is_denied(&place) => Some(content),
            _ => None,
        }
    }

    pub fn node(&self, place: &Place) -> &Node {
        &self.nodes[place]
    }

    pub fn listing(&self, folder: &Place) -> String {
        let inside = self
            .nodes
            .keys()
            .filter(|place| !self.is_denied(place))
            .filter_map(|place| place.split_last())
            .filter(|(_, above)| above == folder);
        inside.map(|(name, _)| format!("{name}/")).collect()
    }

    /// Where a guest's path leads, or the WASI code that it fails with.
    pub fn resolve(&self, from: &Place, path: &str, follow: bool) -> Result<Place, &'static str> {
        match path {
            "" => Err("no-entry"),
            _ if path.starts_with('/') => Err("cross-device"),
            _ if path.len() > 4096 => Err("name-too-long"),
            _ if path.contains('\0') => Err("invalid"),
            _ => self.follow(from.clone(), path, follow, &mut 0),
        }
    }

    fn follow(
        &self,
        mut place: Place,
        path: &str,
        follow: bool,
        links: &mut u32,
    ) -> Result<Place, &'static str> {
        let mut names = path.split('/').peekable();
        while let Some(name) = names.next() {
            match self.nodes.get(&place) {
                Some(Node::Folder) => {}
                Some(_) => return Err("not-directory"),
                None if name == ".." || (matches!(name, "" | ".") && names.peek().is_none()) => {
                    return Err("no-entry");
                }
                None => {}
            }
            match name {
                "" | "." => continue,
                ".." => {
                    place.pop().ok_or("cross-device")?;
                    continue;
                }
                _ if name.len() > 255 => return Err("name-too-long"),
                _ => place.push(name.into()),
            }
            if self.is_denied(&place) {
                return Err("not-permitted");
            }
            let node = self.nodes.get(&place);
            if node.is_none() && self.linked_secrets.is_some() {
                return Err("no-entry");
            }
            if let Some(Node::Link(target)) = node
                && (follow || names.peek().is_some())
            {
                *links += 1;
                place.pop();
                place = match target.strip_prefix(&format!("{}/", self.root)) {
                    _ if *links > 40 => return Err("loop"),
                    Some(inside) => self.follow(Place::new(), inside, true, links)?,
                    None if target.starts_with('/') => return Err("cross-device"),
                    None => self.follow(place, target, true, links)?,
                };
            }
        }
        Ok(place)
    }
}
