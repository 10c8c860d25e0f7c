//! The Node addon. The TypeScript in `lib/` makes the public API of it.

use filecell_bindings as shared;
use napi::bindgen_prelude::{Buffer, FnArgs, Object, ToNapiValue};
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi::{Env, Error, Result, Status};
use napi_derive::napi;

use std::path::Path;
use std::sync::Arc;

type DeliveryArguments = FnArgs<(String, Buffer, PendingDelivery)>;
/// Weak, so that an idle host does not keep the process alive.
type DeliveryCallback =
    ThreadsafeFunction<DeliveryArguments, (), DeliveryArguments, Status, false, true>;

fn to_js<T>(result: shared::Result<T>) -> Result<T> {
    result.map_err(|error| Error::from_reason(error.to_string()))
}

/// A promise, and what settles it from any thread. Until that is called, the process stays alive.
fn promise<T: ToNapiValue + Send + 'static>(
    env: &Env,
) -> Result<(impl FnOnce(Result<T>) + Send + use<T>, Object<'_>)> {
    let (deferred, promise) = env.create_deferred()?;
    Ok((move |result| deferred.resolve(move |_| result), promise))
}

/// Not on libuv's pool: it has four threads, and an attachment callback that `close` waits for
/// may need one.
fn on_own_thread<T: ToNapiValue + Send + 'static>(
    env: &Env,
    work: impl FnOnce() -> shared::Result<T> + Send + 'static,
) -> Result<Object<'_>> {
    let (settle, promise) = promise(env)?;
    std::thread::Builder::new().spawn(move || {
        settle(to_js(shared::without_panic(work)));
    })?;
    Ok(promise)
}

fn open(options: &str, deliver: Option<DeliveryCallback>) -> shared::Result<Host> {
    let deliver = deliver.map(|deliver| -> shared::Deliver {
        Arc::new(move |description, data, pending| {
            let arguments = (description, data.into(), PendingDelivery { inner: pending });
            deliver.call(arguments.into(), ThreadsafeFunctionCallMode::NonBlocking);
        })
    });
    Ok(Host {
        inner: shared::Host::open(options, deliver)?,
    })
}

#[napi(catch_unwind)]
pub fn open_host(
    env: &Env,
    options: String,
    deliver: Option<DeliveryCallback>,
) -> Result<Object<'_>> {
    on_own_thread(env, move || open(&options, deliver))
}

#[napi(catch_unwind)]
pub fn open_host_sync(options: String, deliver: Option<DeliveryCallback>) -> Result<Host> {
    to_js(open(&options, deliver))
}

#[napi]
pub struct Host {
    inner: Arc<shared::Host>,
}

#[napi]
impl Host {
    #[napi(catch_unwind)]
    pub fn workspace(&self, path: String, options: String) -> Result<Workspace> {
        Ok(Workspace {
            inner: to_js(self.inner.workspace(Path::new(&path), &options))?,
        })
    }

    #[napi(catch_unwind)]
    pub fn close<'env>(&self, env: &'env Env) -> Result<Object<'env>> {
        let host = self.inner.clone();
        host.refuse_new_work();
        on_own_thread(env, move || host.close())
    }
}

#[napi]
pub struct Workspace {
    inner: shared::Workspace,
}

#[napi]
impl Workspace {
    #[napi(catch_unwind)]
    pub fn name(&self) -> Result<String> {
        to_js(self.inner.name())
    }

    #[napi(catch_unwind)]
    pub fn tools(&self) -> Result<String> {
        to_js(self.inner.tools())
    }

    #[napi(catch_unwind)]
    pub fn call<'env>(
        &self,
        env: &'env Env,
        caller: String,
        tool: String,
        arguments: String,
        task: &Task,
    ) -> Result<Object<'env>> {
        let (settle, promise) = promise(env)?;
        let done = move |outcome| settle(Ok(outcome));
        self.inner
            .call(caller, tool, arguments, task.cancel.clone(), done);
        Ok(promise)
    }

    #[napi(catch_unwind)]
    pub fn outbox<'env>(&self, env: &'env Env, request: String) -> Result<Object<'env>> {
        let (settle, promise) = promise(env)?;
        self.inner
            .outbox(&request, move |outcome| settle(Ok(outcome)));
        Ok(promise)
    }

    #[napi(catch_unwind)]
    pub fn ingest<'env>(
        &self,
        env: &'env Env,
        caller: String,
        name: String,
        upload: &Upload,
        task: &Task,
    ) -> Result<Object<'env>> {
        let (settle, promise) = promise(env)?;
        let done = move |outcome| settle(Ok(outcome));
        self.inner
            .ingest(caller, name, &upload.inner, task.cancel.clone(), done);
        Ok(promise)
    }
}

#[napi]
#[derive(Default)]
pub struct Task {
    cancel: shared::CancellationToken,
}

#[napi]
impl Task {
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    #[napi(catch_unwind)]
    pub fn cancel(&self) {
        self.cancel.cancel();
    }
}

#[napi]
#[derive(Default)]
pub struct Upload {
    inner: shared::Upload,
}

#[napi]
impl Upload {
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    #[napi(catch_unwind)]
    pub fn write<'env>(&self, env: &'env Env, chunk: &[u8]) -> Result<Object<'env>> {
        let (settle, promise) = promise(env)?;
        self.inner
            .write(chunk.into(), move |is_taken| settle(Ok(is_taken)));
        Ok(promise)
    }

    #[napi(catch_unwind)]
    pub fn end(&self) {
        self.inner.end();
    }
}

#[napi]
pub struct PendingDelivery {
    inner: shared::PendingDelivery,
}

#[napi]
impl PendingDelivery {
    #[napi(catch_unwind)]
    pub fn succeed(&self, is_queued: bool) {
        self.inner.succeed(is_queued);
    }

    #[napi(catch_unwind)]
    pub fn fail(&self, reason: Option<String>, retryable: bool) {
        self.inner.fail(reason, retryable);
    }
}

#[napi(catch_unwind)]
pub fn run_command_line(arguments: Vec<String>) -> u32 {
    shared::run_command_line(arguments).into()
}
