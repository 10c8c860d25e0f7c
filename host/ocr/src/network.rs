//! One ONNX network, run on one core.

use filecell_util::lock;
use rten::{Model, ModelOptions, RunOptions, ThreadPool};
use rten_tensor::{NdTensor, Tensor};
use std::sync::{Arc, Mutex};

pub(crate) struct Network {
    model: Model,
    /// Each has one thread. rten would otherwise spread every run over all cores, which is slower than
    /// running several side by side, and would leave none for other calls.
    idle_pools: Mutex<Vec<Arc<ThreadPool>>>,
}

impl Network {
    pub fn load(onnx: Vec<u8>) -> Result<Self, String> {
        let model = ModelOptions::with_all_ops()
            .load(onnx)
            .map_err(|error| error.to_string())?;
        Ok(Self {
            model,
            idle_pools: Mutex::default(),
        })
    }

    pub fn metadata(&self, name: &str) -> Option<&str> {
        self.model.metadata().get(name)
    }

    pub fn run(&self, input: NdTensor<f32, 4>) -> Result<Tensor, String> {
        let idle = lock(&self.idle_pools).pop();
        let pool = idle.unwrap_or_else(|| ThreadPool::with_num_threads(1).into());
        let options = RunOptions::default().with_thread_pool(Some(pool.clone()));
        let output = self.model.run_one(input.into(), Some(options));
        lock(&self.idle_pools).push(pool);
        Tensor::<f32>::try_from(output.map_err(|error| error.to_string())?)
            .map_err(|error| error.to_string())
    }
}
