//! Following a path one name at a time. The kernel never follows a link or a `..` for us, so every
//! name on the way is judged, and a swap in between can only make the walk fail.

use super::{Access, Folder, Refusal, Root, join, kind};
use rustix::fs::{AtFlags, FileType, Stat};
use rustix::io::Errno;
use unicode_normalization::UnicodeNormalization;

const MAX_PATH_BYTES: usize = 4096;
const MAX_NAME_BYTES: usize = 255;
const MOST_LINKS: usize = 40;
/// Bounds the work that links and `..` can multiply one path into.
const MOST_STEPS: usize = 8192;

/// Where a path ends.
pub(crate) struct Spot {
    /// The deepest folder that exists on the way.
    pub folder: Folder,
    /// The folders between that one and `name`, which do not exist.
    pub missing: Vec<Vec<u8>>,
    /// `.` if the path ends at `folder` itself.
    pub name: Vec<u8>,
    /// `None` if nothing is there.
    pub found: Option<Stat>,
}

impl Spot {
    pub fn stat(&self) -> Result<Stat, Refusal> {
        self.found.ok_or(Errno::NOENT.into())
    }

    pub fn path(&self) -> Vec<u8> {
        let names = self
            .missing
            .iter()
            .chain([&self.name])
            .filter(|name| *name != b".");
        names.fold(self.folder.path.clone(), |path, name| join(&path, name))
    }
}

struct Pending {
    name: Vec<u8>,
    /// A link's target must be made as the link spells it.
    from_link: bool,
}

impl Pending {
    fn stored_form(&self, access: Access) -> Vec<u8> {
        match str::from_utf8(&self.name) {
            Ok(name) if access == Access::Write && !self.from_link => {
                name.nfc().collect::<String>().into()
            }
            _ => self.name.clone(),
        }
    }
}

/// Puts a path's names on the stack, the first on top. A trailing slash asks for a folder, as `/.` does.
fn push(stack: &mut Vec<Pending>, path: &[u8], from_link: bool) {
    let names =
        path.rsplit(|byte| *byte == b'/')
            .enumerate()
            .filter_map(|(index, name)| match name {
                b"" | b"." => (index == 0).then_some(&b"."[..]),
                name => Some(name),
            });
    stack.extend(names.map(|name| Pending {
        name: name.into(),
        from_link,
    }));
}

impl Root {
    pub fn locate(
        &self,
        from: &Folder,
        path: &[u8],
        follow: bool,
        access: Access,
    ) -> Result<Spot, Refusal> {
        match path {
            [] => return Err(Errno::NOENT.into()),
            [b'/', ..] => return Err(Refusal::Outside),
            _ if path.len() > MAX_PATH_BYTES => return Err(Errno::NAMETOOLONG.into()),
            _ if path.contains(&0) => return Err(Errno::INVAL.into()),
            _ => {}
        }
        let mut stack = Vec::new();
        push(&mut stack, path, false);
        let (mut folder, mut links) = (from.clone(), 0);
        for _ in 0..MOST_STEPS {
            let next = stack.pop().unwrap_or(Pending {
                name: b".".into(),
                from_link: false,
            });
            match &*next.name {
                b"." if stack.is_empty() => {
                    let found = Some(rustix::fs::fstat(&folder.dir)?);
                    return Ok(Spot {
                        folder,
                        missing: Vec::new(),
                        name: next.name,
                        found,
                    });
                }
                b"." => continue,
                b".." => {
                    folder = self.restart_above(&folder, &mut stack)?;
                    continue;
                }
                _ => {}
            }
            let here = join(&folder.path, &next.name);
            let stat = rustix::fs::statat(&folder.dir, &*next.name, AtFlags::SYMLINK_NOFOLLOW);
            let is_folder = match stat.as_ref().map(kind) {
                Ok(FileType::Directory) => Some(true),
                Ok(FileType::Symlink) | Err(_) => (!stack.is_empty()).then_some(true),
                Ok(_) => Some(false),
            };
            if self.policy.denies(&here, is_folder, access) {
                return Err(Refusal::Denied);
            }
            let stat = match stat {
                Ok(_) if here.len() > MAX_PATH_BYTES => return Err(Errno::NAMETOOLONG.into()),
                Ok(stat) => stat,
                Err(Errno::NOENT | Errno::NAMETOOLONG) if next.stored_form(access) != next.name => {
                    stack.push(Pending {
                        name: next.stored_form(access),
                        ..next
                    });
                    continue;
                }
                Err(Errno::NOENT) => return self.absent(folder, next, stack, access),
                Err(errno) => return Err(errno.into()),
            };
            match kind(&stat) {
                FileType::Symlink if follow || !stack.is_empty() => {
                    links += 1;
                    if links > MOST_LINKS {
                        return Err(Errno::LOOP.into());
                    }
                    self.judge_ahead(here, &stack, access)?;
                    folder = self.expand_link(folder, &next.name, &mut stack)?;
                }
                _ if stack.is_empty() => {
                    return Ok(Spot {
                        folder,
                        missing: Vec::new(),
                        name: next.name,
                        found: Some(stat),
                    });
                }
                FileType::Directory => folder = folder.enter(&next.name)?,
                _ => return Err(Errno::NOTDIR.into()),
            }
        }
        Err(Errno::LOOP.into())
    }

    /// Goes up by walking down from the root again.
    fn restart_above(&self, folder: &Folder, stack: &mut Vec<Pending>) -> Result<Folder, Refusal> {
        let mut names: Vec<_> = folder
            .path
            .split(|byte| *byte == b'/')
            .filter(|name| !name.is_empty())
            .collect();
        names.pop().ok_or(Refusal::Outside)?;
        while stack.pop_if(|next| next.name == b"..").is_some() {
            names.pop().ok_or(Refusal::Outside)?;
        }
        stack.extend(names.iter().rev().map(|name| Pending {
            name: name.to_vec(),
            from_link: true,
        }));
        Ok(self.top.clone())
    }

    fn expand_link(
        &self,
        folder: Folder,
        name: &[u8],
        stack: &mut Vec<Pending>,
    ) -> Result<Folder, Refusal> {
        // The link was there a moment ago, so "not a link" is a passing state.
        let swapped = |errno| {
            if errno == Errno::INVAL {
                Errno::AGAIN
            } else {
                errno
            }
        };
        let target = rustix::fs::readlinkat(&folder.dir, name, Vec::new())
            .map_err(swapped)?
            .into_bytes();
        if target.starts_with(b"/") {
            push(
                stack,
                self.strip_host(&target).ok_or(Refusal::Outside)?,
                true,
            );
            return Ok(self.top.clone());
        }
        push(stack, &target, true);
        Ok(folder)
    }

    /// Judges the rest of the path as it is spelled, before a link gives it another spelling.
    fn judge_ahead(
        &self,
        mut path: Vec<u8>,
        stack: &[Pending],
        access: Access,
    ) -> Result<(), Refusal> {
        for (left, next) in stack
            .iter()
            .enumerate()
            .rev()
            .take_while(|(_, next)| next.name != b"..")
        {
            if next.name != b"." && path.len() <= MAX_PATH_BYTES {
                path = join(&path, &next.name);
                if self
                    .policy
                    .denies(&path, (left > 0).then_some(true), access)
                {
                    return Err(Refusal::Denied);
                }
            }
        }
        Ok(())
    }

    fn absent(
        &self,
        folder: Folder,
        first: Pending,
        stack: Vec<Pending>,
        access: Access,
    ) -> Result<Spot, Refusal> {
        self.judge_ahead(join(&folder.path, &first.name), &stack, access)?;
        if stack.first().is_some_and(|last| last.name == b".")
            || stack.iter().any(|next| next.name == b"..")
        {
            return Err(Errno::NOENT.into());
        }
        let rest = stack.iter().rev().filter(|next| next.name != b".");
        let mut missing: Vec<_> = [&first]
            .into_iter()
            .chain(rest)
            .map(|next| next.stored_form(access))
            .collect();
        let too_long = missing.iter().any(|name| name.len() > MAX_NAME_BYTES);
        let spot = Spot {
            name: missing.pop().unwrap_or_default(),
            folder,
            missing,
            found: None,
        };
        if too_long || spot.path().len() > MAX_PATH_BYTES {
            return Err(Errno::NAMETOOLONG.into());
        }
        Ok(spot)
    }
}
