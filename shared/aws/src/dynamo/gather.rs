//! Collects the calls that are made in one turn of the runtime, so that they can be one request.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::oneshot;
use watchbell_engine::ports::table::TableError;

use super::unavailable;

pub type Reply<T> = oneshot::Sender<Result<T, TableError>>;
pub type Calls<In, Out> = Vec<(In, Reply<Out>)>;

pub struct Gather<Group, In, Out>(Arc<Mutex<HashMap<Group, Calls<In, Out>>>>);

impl<Group, In, Out> Default for Gather<Group, In, Out> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<Group: Clone + Eq + Hash + Send + 'static, In: Send + 'static, Out: Send + 'static> Gather<Group, In, Out> {
    /// The first caller's `serve` answers the whole group. It is a task of its own, so that a caller who gives up does
    /// not take the others' answers with it.
    pub async fn call<F: Future<Output = ()> + Send>(
        &self,
        group: Group,
        input: In,
        serve: impl FnOnce(Calls<In, Out>) -> F + Send + 'static,
    ) -> Result<Out, TableError> {
        let ((reply, answer), groups) = (oneshot::channel(), self.0.clone());
        let is_first = {
            let mut groups = groups.lock().unwrap_or_else(PoisonError::into_inner);
            let calls = groups.entry(group.clone()).or_default();
            calls.push((input, reply));
            calls.len() == 1
        };
        if is_first {
            tokio::spawn(async move {
                tokio::task::yield_now().await;
                let calls = groups.lock().unwrap_or_else(PoisonError::into_inner).remove(&group);
                serve(calls.unwrap_or_default()).await;
            });
        }
        answer.await.map_err(unavailable)?
    }
}

/// For a failure that several callers share.
pub fn copy_of(error: &TableError) -> TableError {
    match error {
        TableError::Conflict(key) => TableError::Conflict(key.clone()),
        TableError::Invalid(fault) => TableError::Invalid(fault),
        TableError::Unavailable(cause) => TableError::Unavailable(cause.to_string().into()),
    }
}
