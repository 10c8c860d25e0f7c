//! How much memory this process can count on.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

/// The machine's memory, or the limit of a control group that the process is in if that is less.
pub static MEMORY_BYTES: LazyLock<u64> = LazyLock::new(|| {
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limit = cgroup_limit(&groups, Path::new("/sys/fs/cgroup"));
    limit
        .into_iter()
        .chain(physical_memory())
        .min()
        .unwrap_or(u64::MAX)
});

fn physical_memory() -> Option<u64> {
    // SAFETY: `sysconf` takes a plain number, and has no other requirement.
    #[allow(unsafe_code)]
    let [pages, page_bytes] =
        [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
    u64::try_from(pages)
        .ok()?
        .checked_mul(page_bytes.try_into().ok()?)
}

/// The lowest limit of the process's groups and of those above them. The usual crates look only at
/// the top, and so miss the limit of a systemd service.
fn cgroup_limit(groups: &str, mounted_at: &Path) -> Option<u64> {
    let limit_of = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let file = match controllers {
            "" => "memory.max",
            "memory" => "memory.limit_in_bytes",
            _ => return None,
        };
        let read = |group: &Path| {
            let path = mounted_at.join(controllers).join(group).join(file);
            fs::read_to_string(path).ok()?.trim().parse().ok()
        };
        Path::new(group).ancestors().filter_map(read).min()
    };
    groups.lines().filter_map(limit_of).min()
}

/// A reload frees the old tools and caches, and compiling frees much too. glibc would keep those pages
/// for the threads that had used them, while later work fills other threads' heaps.
pub fn release_freed_memory() {
    // SAFETY: `malloc_trim` takes a plain number, and any thread may call it at any time.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[allow(unsafe_code)]
    unsafe {
        libc::malloc_trim(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_limit_above_the_process_holds_in_either_version() {
        let top = tempfile::tempdir().unwrap();
        for (path, limit) in [
            ("a/memory.max", "500\n"),
            ("a/b/memory.max", "max\n"),
            ("memory/memory.limit_in_bytes", "300\n"),
        ] {
            let path = top.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, limit).unwrap();
        }
        let limits = ["0::/a/b\n", "5:cpu:/a\n4:memory:/docker/1\n", "0::/\n"]
            .map(|groups| cgroup_limit(groups, top.path()));
        assert_eq!(limits, [Some(500), Some(300), None]);
    }
}
