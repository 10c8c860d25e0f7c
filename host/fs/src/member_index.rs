//! The members of a container as a tree of folders.
//!
//! A stored name is any text at all. It is only ever a key in this tree, so the task here is not
//! safety but reach: every member gets a path of its own that a model can write.

use crate::path::MAX_NAME_BYTES;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, HashMap};

/// A member that lies deeper, or has a longer path, goes to the top under its last name.
const MAX_DEPTH: usize = 64;
const MAX_PATH_BYTES: usize = 900;
/// A longer stored name would make judging it by the deny patterns slow.
const MAX_STORED_BYTES: usize = 4096;
/// What a member may take on average, its folders included. It bounds the host's memory.
const BYTES_PER_MEMBER: usize = 1024;
/// Leaves room for the number that tells two members of one name apart.
const MAX_OWN_NAME_BYTES: usize = MAX_NAME_BYTES - 16;
const MAX_EXTENSION_BYTES: usize = 16;

/// A member as its decoder lists it.
pub struct Member {
    pub stored_name: String,
    /// Other names that it is stored with. Each can get it denied. They are not listed, but one that is not
    /// ASCII opens it, since that may be its real name in another encoding.
    pub spellings: Vec<String>,
    /// The decoder's own.
    pub id: u64,
    pub size: Option<u64>,
    pub pages: Vec<u32>,
}

pub(crate) struct Entry {
    pub parent: usize,
    pub name: String,
    pub content: Content,
}

pub(crate) enum Content {
    /// Places in [`MemberIndex::entries`].
    Folder(BTreeMap<String, usize>),
    File(Member),
}

pub struct MemberIndex {
    /// The first is the top folder.
    pub(crate) entries: Vec<Entry>,
    /// The files of each page, in the decoder's order.
    pub(crate) by_page: FxHashMap<u32, Vec<usize>>,
    /// By a folder and another spelling of a name in it.
    aliases: HashMap<(usize, String), usize>,
    pub notes: Vec<String>,
    /// How many the decoder listed.
    pub listed: usize,
    pub memory_bytes: usize,
}

impl MemberIndex {
    /// `None` if there are more than `max_members`, or their names take more room than so many may.
    pub fn new(members: Vec<Member>, notes: Vec<String>, max_members: usize) -> Option<Self> {
        let members = merge_spellings(members);
        if members.len() > max_members {
            return None;
        }
        let top = Entry {
            parent: 0,
            name: String::new(),
            content: Content::Folder(BTreeMap::new()),
        };
        let mut index = Self {
            entries: vec![top],
            by_page: FxHashMap::default(),
            aliases: HashMap::new(),
            memory_bytes: notes.iter().map(String::len).sum(),
            notes,
            listed: members.len(),
        };
        let max_bytes = (max_members + MAX_DEPTH).saturating_mul(BYTES_PER_MEMBER);
        // Folders first, so that a file never takes the name of one.
        let mut files = Vec::new();
        for member in members {
            if member.stored_name.len() > MAX_STORED_BYTES {
                index.note("Members whose names are longer than 4096 bytes are left out.");
                continue;
            }
            let mut names = split(&member.stored_name);
            let is_folder =
                member.stored_name.ends_with(['/', '\\']) && member.size.unwrap_or(0) == 0;
            let file_name = (!is_folder).then(|| names.pop().unwrap_or_else(|| "unnamed".into()));
            let folder = names
                .into_iter()
                .fold(0, |folder, name| index.folder_in(folder, name));
            index.memory_bytes += member.stored_name.len() + size_of_val(&member.pages[..]);
            index.memory_bytes += member.spellings.iter().map(String::len).sum::<usize>();
            files.extend(file_name.map(|name| (folder, name, member)));
            if index.memory_bytes > max_bytes {
                return None;
            }
        }
        let mut last_numbers: HashMap<_, _> = files
            .iter()
            .map(|(folder, name, _)| ((*folder, name.clone()), 1))
            .collect();
        for (folder, name, member) in files {
            let name = index.free_name(folder, name, &mut last_numbers);
            for page in &member.pages {
                index
                    .by_page
                    .entry(*page)
                    .or_default()
                    .push(index.entries.len());
            }
            let spellings = member.spellings.clone();
            let file = index.add(folder, name, Content::File(member));
            spellings
                .iter()
                .for_each(|spelling| index.add_aliases(file, spelling));
        }
        Some(index)
    }

    /// The first member that is a file.
    pub fn first_file(&self) -> Option<&Member> {
        self.entries.iter().find_map(|entry| match &entry.content {
            Content::File(member) => Some(member),
            Content::Folder(_) => None,
        })
    }

    pub(crate) fn child(&self, folder: usize, name: &str) -> Option<usize> {
        match &self.entries[folder].content {
            Content::Folder(children) => children.get(name).copied(),
            Content::File(_) => None,
        }
    }

    /// As [`Self::child`], or else by another spelling.
    pub(crate) fn find(&self, folder: usize, name: &str) -> Option<usize> {
        self.child(folder, name)
            .or_else(|| self.aliases.get(&(folder, name.into())).copied())
    }

    fn add_aliases(&mut self, file: usize, spelling: &str) {
        let mut entry = file;
        for name in split(spelling).into_iter().rev() {
            if entry == 0 {
                break;
            }
            let parent = self.entries[entry].parent;
            if !name.is_ascii() {
                self.memory_bytes += size_of::<Entry>() + name.len();
                self.aliases.entry((parent, name)).or_insert(entry);
            }
            entry = parent;
        }
    }

    /// Relative to the top folder.
    pub(crate) fn path(&self, entry: usize) -> String {
        let upwards = std::iter::successors(Some(entry), |entry| Some(self.entries[*entry].parent));
        let mut names: Vec<_> = upwards
            .take_while(|entry| *entry != 0)
            .map(|entry| self.entries[entry].name.as_str())
            .collect();
        names.reverse();
        names.join("/")
    }

    fn folder_in(&mut self, parent: usize, name: String) -> usize {
        match self.child(parent, &name) {
            Some(folder) => folder,
            None => self.add(parent, name, Content::Folder(BTreeMap::new())),
        }
    }

    fn add(&mut self, parent: usize, name: String, content: Content) -> usize {
        let place = self.entries.len();
        self.memory_bytes += 2 * (size_of::<Entry>() + name.len());
        if let Content::Folder(children) = &mut self.entries[parent].content {
            children.insert(name.clone(), place);
        }
        self.entries.push(Entry {
            parent,
            name,
            content,
        });
        place
    }

    /// `last_numbers` has every stored name, which no other member may take, and the last number that
    /// it was given, so that a thousand of one name do not each count up from 2.
    fn free_name(
        &mut self,
        folder: usize,
        name: String,
        last_numbers: &mut HashMap<(usize, String), u64>,
    ) -> String {
        if self.child(folder, &name).is_none() {
            return name;
        }
        self.note("Some members have the same name, so the later ones have a number added.");
        let (stem, extension) = split_extension(&name);
        let mut number = last_numbers[&(folder, name.clone())];
        loop {
            number += 1;
            let numbered = (folder, format!("{stem} ({number}){extension}"));
            if self.child(folder, &numbered.1).is_none() && !last_numbers.contains_key(&numbered) {
                last_numbers.insert((folder, name), number);
                return numbered.1;
            }
        }
    }

    fn note(&mut self, sentence: &str) {
        if !self.notes.iter().any(|said| said == sentence) {
            self.notes.push(sentence.into());
        }
    }
}

/// A decoder lists a file again, with the same id, for each other name that it is stored with.
fn merge_spellings(listed: Vec<Member>) -> Vec<Member> {
    let is_file = |member: &Member| !member.stored_name.ends_with(['/', '\\']);
    let mut members = Vec::<Member>::with_capacity(listed.len());
    let mut places = FxHashMap::default();
    for member in listed {
        let place = is_file(&member).then(|| *places.entry(member.id).or_insert(members.len()));
        match place.and_then(|place| members.get_mut(place)) {
            Some(_) if member.stored_name.len() > MAX_STORED_BYTES => {}
            Some(first) => first.spellings.push(member.stored_name),
            None => members.push(member),
        }
    }
    members
}

/// The names in a stored one, without those that would lead upwards or to a root.
pub(crate) fn stored_names(stored: &str) -> impl Iterator<Item = &str> {
    let below_drive = match stored.as_bytes() {
        [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic() => &stored[2..],
        _ => stored,
    };
    below_drive
        .split(['/', '\\'])
        .filter(|name| !matches!(*name, "" | "." | ".."))
}

fn split(stored: &str) -> Vec<String> {
    let mut names: Vec<_> = stored_names(stored).map(usable).collect();
    let length: usize = names.iter().map(|name| name.len() + 1).sum();
    if names.len() > MAX_DEPTH || length > MAX_PATH_BYTES {
        names.drain(..names.len() - 1);
    }
    names
}

/// A name that can be part of a path.
fn usable(name: &str) -> String {
    let name = name.replace('\0', "\u{FFFD}");
    let (stem, extension) = split_extension(&name);
    let stem = &stem[..stem.floor_char_boundary(MAX_OWN_NAME_BYTES - extension.len())];
    format!("{stem}{extension}")
}

/// The extension has its dot.
fn split_extension(name: &str) -> (&str, &str) {
    match name.rfind('.') {
        Some(dot @ 1..) if name.len() - dot <= MAX_EXTENSION_BYTES => name.split_at(dot),
        _ => (name, ""),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn index(names: &[&str], max_members: usize) -> Option<MemberIndex> {
        let member = |(name, id): (&&str, u64)| Member {
            stored_name: (*name).into(),
            spellings: Vec::new(),
            id,
            size: None,
            pages: vec![1],
        };
        MemberIndex::new(
            names.iter().zip(0..).map(member).collect(),
            Vec::new(),
            max_members,
        )
    }

    #[test]
    fn every_member_gets_a_path_of_its_own() {
        let (deep, long) = ("d/".repeat(100) + "x.txt", "é".repeat(200) + ".pdf");
        let shortened = "é".repeat(117) + ".pdf";
        let cases: [(&[&str], &[&str]); 8] = [
            (&["/etc/passwd", "C:\\a\\b.txt"], &["etc/passwd", "a/b.txt"]),
            (&["../../x", "./y/../z"], &["x", "y/z"]),
            (
                &["a.txt", "a.txt", "../a.txt"],
                &["a.txt", "a (2).txt", "a (3).txt"],
            ),
            (&["a", "a", "a (2)"], &["a", "a (3)", "a (2)"]),
            (&["a", "a/b"], &["a (2)", "a/b"]),
            (
                &["", "..", "a\0b"],
                &["unnamed", "unnamed (2)", "a\u{FFFD}b"],
            ),
            (&[&deep], &["x.txt"]),
            (&[&long], &[&shortened]),
        ];
        for (stored, expected) in cases {
            let index = index(stored, 10).unwrap();
            let paths: Vec<_> = index.by_page[&1]
                .iter()
                .map(|entry| index.path(*entry))
                .collect();
            assert_eq!(paths, expected);
        }
    }

    #[test]
    fn neither_members_nor_the_folders_that_they_imply_pass_the_limit() {
        assert!(index(&["a", "b"], 2).is_some() && index(&["a", "b", "c"], 2).is_none());
        let deep: Vec<_> = (0..100)
            .map(|top| format!("{top}/{}x", "d/".repeat(60)))
            .collect();
        assert!(index(&Vec::from_iter(deep.iter().map(String::as_str)), 100).is_none());
    }
}
