//! Makes one system call fail. A seccomp filter stops each call on files, and a thread outside the
//! filter lets it go on or answers it with an error.

use libc::{c_long, seccomp_notif, seccomp_notif_resp, sock_filter};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::sync::{Arc, Mutex, mpsc};

macro_rules! calls {
    ($($name:ident)*) => { &[$((libc::$name, stringify!($name))),*] };
}

const CALLS: &[(c_long, &str)] = calls!(
    SYS_openat SYS_openat2 SYS_read SYS_pread64 SYS_write SYS_pwrite64 SYS_writev SYS_lseek
    SYS_copy_file_range SYS_sendfile SYS_ftruncate SYS_fsync SYS_fdatasync SYS_flock SYS_getdents64
    SYS_statx SYS_fstat SYS_newfstatat SYS_fstatfs SYS_faccessat SYS_faccessat2 SYS_readlinkat
    SYS_mkdirat SYS_linkat SYS_symlinkat SYS_unlinkat SYS_renameat SYS_renameat2
    SYS_fchmod SYS_fchmodat SYS_fchown SYS_fchownat SYS_utimensat
    SYS_flistxattr SYS_fgetxattr SYS_fsetxattr SYS_fremovexattr
);

#[derive(Default)]
struct Plan {
    /// How many calls still succeed, and the error of the next.
    fault: Option<(usize, i32)>,
    failed: Option<&'static str>,
}

#[derive(Clone, Default)]
pub struct Injector(Arc<Mutex<Plan>>);

impl Injector {
    /// Filters this thread and those that it starts, for good.
    pub fn install() -> Self {
        let (injector, (send, receive)) = (Self::default(), mpsc::channel());
        let supervisor = injector.clone();
        std::thread::spawn(move || receive.recv().map(|listener| supervisor.answer(&listener)));
        send.send(install_filter().expect("the kernel allows no seccomp listener"))
            .unwrap();
        injector
    }

    /// Runs `work`, in which the call of this index fails. Gives its name, if there were so many.
    pub async fn failing<T>(
        &self,
        index: usize,
        errno: i32,
        work: impl Future<Output = T>,
    ) -> (T, Option<&'static str>) {
        self.0.lock().unwrap().fault = Some((index, errno));
        let outcome = work.await;
        (outcome, std::mem::take(&mut *self.0.lock().unwrap()).failed)
    }

    fn answer(&self, listener: &OwnedFd) {
        let listener = listener.as_raw_fd();
        loop {
            // SAFETY: all zeroes are a valid request, and the kernel writes no more than one.
            let mut request: seccomp_notif = unsafe { std::mem::zeroed() };
            if unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_RECV, &mut request) } != 0 {
                return;
            }
            let errno = self.errno_for(&request);
            let response = seccomp_notif_resp {
                id: request.id,
                val: 0,
                error: -errno.unwrap_or(0),
                flags: errno.map_or(libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32, |_| 0),
            };
            // SAFETY: the kernel only reads the response.
            unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_SEND, &response) };
        }
    }

    fn errno_for(&self, request: &seccomp_notif) -> Option<i32> {
        let mut plan = self.0.lock().unwrap();
        let (left, errno) = plan.fault?;
        // The sweeper runs at its own times, and is no part of the change.
        let thread = std::fs::read_to_string(format!("/proc/{}/comm", request.pid));
        if thread.is_ok_and(|name| name.starts_with("filecell-sweep")) {
            return None;
        }
        plan.fault = left.checked_sub(1).map(|left| (left, errno));
        if plan.fault.is_some() {
            return None;
        }
        let call = CALLS
            .iter()
            .find(|(number, _)| *number == c_long::from(request.data.nr));
        plan.failed = call.map(|(_, name)| *name);
        Some(errno)
    }
}

fn install_filter() -> Option<OwnedFd> {
    let step = |code: u32, k: u32, skip_if_equal: usize| sock_filter {
        code: code as u16,
        jt: skip_if_equal as u8,
        jf: 0,
        k,
    };
    let mut steps = vec![step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0)];
    for (index, (number, _)) in CALLS.iter().enumerate() {
        steps.push(step(
            libc::BPF_JMP | libc::BPF_JEQ,
            *number as u32,
            CALLS.len() - index,
        ));
    }
    steps.push(step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0));
    steps.push(step(libc::BPF_RET, libc::SECCOMP_RET_USER_NOTIF, 0));
    let program = libc::sock_fprog {
        len: steps.len() as u16,
        filter: steps.as_mut_ptr(),
    };
    let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
    // SAFETY: the program outlives the call, and the descriptor that comes back is new.
    unsafe {
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
        let listener = libc::syscall(
            libc::SYS_seccomp,
            libc::SECCOMP_SET_MODE_FILTER,
            flags,
            &program,
        );
        (listener >= 0).then(|| OwnedFd::from_raw_fd(listener as i32))
    }
}
