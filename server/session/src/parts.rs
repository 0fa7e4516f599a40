//! State that a feature keeps on a turn, a session, a project or the host, without those knowing the feature.

use std::any::{Any, TypeId};
use std::sync::Arc;

use dashmap::DashMap;

/// At most one value of each type. A clone shares the values made so far.
#[derive(Clone, Default)]
pub struct Parts(DashMap<TypeId, Arc<dyn Any + Send + Sync>>);

impl Parts {
    /// The value of this type. It is made the first time that it is asked for.
    pub fn get<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let part = self.0.entry(TypeId::of::<T>()).or_insert_with(|| Arc::new(T::default())).clone();
        part.downcast().expect("each part is stored under its own type")
    }
}
