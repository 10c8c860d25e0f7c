//! `filecell._native`. The package's Python modules make the public API of it.
//!
//! Whatever may wait for a disk or for a call first lets go of the GIL.

#![deny(unsafe_code)]

use filecell_bindings as shared;
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString};
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

pyo3::create_exception!(
    filecell,
    HostError,
    PyException,
    "A host or a workspace could not be set up or used. This is for the developer, not the model."
);

/// Runs `work` without the GIL. A panic becomes an ordinary exception.
fn detached<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> shared::Result<T> + Send,
) -> PyResult<T> {
    py.detach(|| shared::without_panic(work))
        .map_err(|error| HostError::new_err(error.to_string()))
}

/// Calls into Python from one of the host's threads, unless the interpreter is shutting down.
fn call_back(callback: &Py<PyAny>, call: impl FnOnce(&Bound<'_, PyAny>) -> PyResult<()>) {
    Python::try_attach(|py| {
        let callback = callback.bind(py);
        if let Err(error) = call(callback) {
            error.write_unraisable(py, Some(callback));
        }
    });
}

fn on_done(callback: Py<PyAny>) -> impl FnOnce(String) + Send {
    move |outcome| call_back(&callback, |callback| callback.call1((outcome,)).map(drop))
}

/// A name from a chat or from `os.listdir` may hold half a surrogate pair.
fn text(text: &Bound<'_, PyString>) -> String {
    text.to_string_lossy().into()
}

#[pyclass(frozen)]
struct Host(Arc<shared::Host>);

#[pymethods]
impl Host {
    #[new]
    fn new(py: Python<'_>, options: &str, deliver: Option<Py<PyAny>>) -> PyResult<Self> {
        let deliver = deliver.map(|deliver| -> shared::Deliver {
            Arc::new(move |description, data, pending| {
                call_back(&deliver, |deliver| {
                    let data = PyBytes::new(deliver.py(), &data);
                    deliver
                        .call1((description, data, PendingDelivery(pending)))
                        .map(drop)
                });
            })
        });
        detached(py, || shared::Host::open(options, deliver)).map(Self)
    }

    fn workspace(&self, py: Python<'_>, path: PathBuf, options: &str) -> PyResult<Workspace> {
        detached(py, || self.0.workspace(&path, options)).map(Workspace)
    }

    fn close(&self, py: Python<'_>) -> PyResult<()> {
        detached(py, || self.0.close())
    }
}

#[pyclass(frozen)]
struct Workspace(shared::Workspace);

#[pymethods]
impl Workspace {
    fn name(&self, py: Python<'_>) -> PyResult<String> {
        detached(py, || self.0.name())
    }

    fn tools(&self, py: Python<'_>) -> PyResult<String> {
        detached(py, || self.0.tools())
    }

    fn call(
        &self,
        caller: &Bound<'_, PyString>,
        tool: &Bound<'_, PyString>,
        arguments: String,
        done: Py<PyAny>,
    ) -> Task {
        let cancel = shared::CancellationToken::new();
        self.0.call(
            text(caller),
            text(tool),
            arguments,
            cancel.clone(),
            on_done(done),
        );
        Task(cancel)
    }

    fn outbox(&self, request: &str, done: Py<PyAny>) {
        self.0.outbox(request, on_done(done));
    }

    fn ingest(
        &self,
        caller: &Bound<'_, PyString>,
        name: &Bound<'_, PyString>,
        upload: &Upload,
        done: Py<PyAny>,
    ) -> Task {
        let cancel = shared::CancellationToken::new();
        self.0.ingest(
            text(caller),
            text(name),
            &upload.0,
            cancel.clone(),
            on_done(done),
        );
        Task(cancel)
    }
}

#[pyclass(frozen)]
struct Task(shared::CancellationToken);

#[pymethods]
impl Task {
    fn cancel(&self) {
        self.0.cancel();
    }
}

#[pyclass(frozen)]
struct Upload(shared::Upload);

#[pymethods]
impl Upload {
    #[new]
    fn new() -> Self {
        Self(shared::Upload::default())
    }

    fn write(&self, chunk: &[u8], ready: Py<PyAny>) {
        self.0.write(chunk.into(), move |is_taken| {
            call_back(&ready, |ready| ready.call1((is_taken,)).map(drop))
        });
    }

    fn end(&self) {
        self.0.end();
    }
}

#[pyclass(frozen)]
struct PendingDelivery(shared::PendingDelivery);

#[pymethods]
impl PendingDelivery {
    fn succeed(&self, is_queued: bool) {
        self.0.succeed(is_queued);
    }

    fn fail(&self, reason: Option<&Bound<'_, PyString>>, retryable: bool) {
        self.0.fail(reason.map(text), retryable);
    }
}

#[pyfunction]
fn run_command_line(py: Python<'_>, arguments: Vec<OsString>) -> PyResult<u8> {
    detached(py, || Ok(shared::run_command_line(arguments)))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Host, HostError, PendingDelivery, Task, Upload, Workspace, run_command_line};
}
